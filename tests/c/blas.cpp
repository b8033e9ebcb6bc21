// Every routine of clBLAS.h against CBLAS, on the test's own context, queue and buffers.
//
// Each call is made while its input has yet to arrive: that waits for a gate, which opens only once the call has
// returned. The queue is out of order where the device allows, so nothing but the wait list and the event orders the work.

#include <cblas.h>

#include <functional>

#include "typed.hpp"

using std::tuple;

static cl_context context;
static cl_command_queue queue, supply_queue;

constexpr int LD = 9, LENGTH = 80, m = 5, n = 7, k = 4;

// An argument as clBLAS and as CBLAS take it.
template <class Ours, class Theirs> struct Argument {
  Ours ours;
  Theirs theirs;
};
template <class Ours, class Theirs> Argument(Ours, Theirs) -> Argument<Ours, Theirs>;

template <class Ours, class Theirs> auto flag(int value, int first_in_cblas) {
  return Argument{tuple(Ours(value)), tuple(Theirs(first_in_cblas + value))};
}

static auto expand(int size) { return Argument{tuple(size), tuple(size)}; }
static auto expand(float factor) { return Argument{tuple(factor), tuple(factor)}; }
static auto expand(double factor) { return Argument{tuple(factor), tuple(factor)}; }
static auto expand(const std::complex<float> &z) { return Argument{tuple(floatComplex(z.real(), z.imag())), tuple(&z)}; }
static auto expand(const std::complex<double> &z) { return Argument{tuple(doubleComplex(z.real(), z.imag())), tuple(&z)}; }
template <class Ours, class Theirs> auto expand(const Argument<Ours, Theirs> &argument) { return argument; }

template <class T> struct Operands {
  static constexpr int COUNT = 3;
  std::vector<T> values[COUNT];
  cl_mem buffers[COUNT];

  Operands() {
    for (int i = 0; i < COUNT; i++) {
      values[i] = random_values<T>(LENGTH);
      buffers[i] = new_buffer(context, LENGTH * sizeof(T), values[i].data());
    }
  }

  ~Operands() {
    for (cl_mem buffer : buffers) OK(clReleaseMemObject(buffer));
  }

  // CBLAS takes complex arrays as `void *`, or as pointers to the real type.
  auto at(int which, int offset) {
    return Argument{tuple(buffers[which], offset), tuple(reinterpret_cast<Real<T> *>(&values[which][offset]))};
  }

  auto spaced(int which, int offset, int spacing) {
    auto start = at(which, offset);
    return Argument{std::tuple_cat(start.ours, tuple(spacing)), std::tuple_cat(start.theirs, tuple(spacing))};
  }

  template <class Ours, class Theirs, class... Arguments>
  void compare(const char *name, Ours ours, Theirs theirs, const Arguments &...arguments) {
    auto on_device = std::tuple_cat(expand(arguments).ours...);
    check(name, [&](cl_event *ready, cl_event *done) {
      return std::apply([&](auto... all) { return ours(all..., 1, &queue, COUNT, ready, done); }, on_device);
    }, [&] { std::apply(theirs, std::tuple_cat(expand(arguments).theirs...)); });
  }

  void check(const char *name, std::function<int(cl_event *, cl_event *)> ours, std::function<void()> theirs) {
    snprintf(current_case, sizeof current_case, "%c%s, flags %d", "sdcz"[precision<T>], name, flags);
    cl_event gate = clCreateUserEvent(context, nullptr), ready[COUNT], done;
    cl_mem sources[COUNT];
    for (int i = 0; i < COUNT; i++) {
      auto fresh = random_values<T>(LENGTH);
      // rotmg's weights, and rotm's flag for a full matrix.
      fresh[0] = std::abs(fresh[0]), fresh[70] = -1;
      std::copy(fresh.begin(), fresh.end(), values[i].begin());
      sources[i] = new_buffer(context, LENGTH * sizeof(T), fresh.data());
      OK(clEnqueueCopyBuffer(supply_queue, sources[i], buffers[i], 0, 0, LENGTH * sizeof(T), 1, &gate, &ready[i]));
    }
    OK(clFlush(supply_queue));
    OK(ours(ready, &done));
    OK(clFlush(queue));
    CHECK(!has_ended(done));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    theirs();
    for (int i = 0; i < COUNT; i++) {
      std::vector<T> actual(LENGTH);
      OK(clEnqueueReadBuffer(supply_queue, buffers[i], CL_TRUE, 0, LENGTH * sizeof(T), actual.data(), 1, &done, nullptr));
      CHECK(agree(actual, values[i], 200) && (!must_be_exact || !memcmp(&actual[2], &values[i][2], sizeof(T))));
      OK(clReleaseMemObject(sources[i]) | clReleaseEvent(ready[i]));
    }
    OK(clReleaseEvent(gate) | clReleaseEvent(done));
  }

  int flags = 0;
  bool must_be_exact = false;
};

#define BY_NAME(real, complex) \
  #real, pick<T>(clblasS##real, clblasD##real, clblasC##complex, clblasZ##complex), \
  pick<T>(cblas_s##real, cblas_d##real, cblas_c##complex, cblas_z##complex)
#define ALL(name) BY_NAME(name, name)
#define COMPLEX(name) #name, pick<T>(0, 0, clblasC##name, clblasZ##name), pick<T>(0, 0, cblas_c##name, cblas_z##name)
#define REAL(name) #name, pick<T>(clblasS##name, clblasD##name), pick<T>(cblas_s##name, cblas_d##name)

static const auto scratch = Argument{tuple(nullptr), tuple()};

template <class T> void level_1() {
  using R = Real<T>;
  Operands<T> on;
  const T alpha = number<T>(0.75, -0.5);
  for (int incy : {1, -3}) {
    auto x = on.spaced(0, 3, 2), y = on.spaced(1, 5, incy);
    auto result = on.at(2, 2);
    on.compare(ALL(swap), n, x, y);
    on.compare(ALL(scal), n, alpha, x);
    on.compare(ALL(copy), n, x, y);
    on.compare(ALL(axpy), n, alpha, x, y);
    on.compare("rot", pick<T>(clblasSrot, clblasDrot, clblasCsrot, clblasZdrot),
               pick<T>(cblas_srot, cblas_drot, cblas_csrot, cblas_zdrot), n, x, y, R(0.6), R(0.8));

    auto returning = [](auto routine) { return [=](int len, R *place, auto... rest) { *place = routine(len, rest...); }; };
    auto storing = [](auto routine) { return [=](int len, R *place, auto... rest) { routine(len, rest..., place); }; };
    on.compare("nrm2", pick<T>(clblasSnrm2, clblasDnrm2, clblasScnrm2, clblasDznrm2),
               returning(pick<T>(cblas_snrm2, cblas_dnrm2, cblas_scnrm2, cblas_dznrm2)),
               n, Argument{tuple(on.buffers[2], 2 * sizeof(T) / sizeof(R)), result.theirs}, x, scratch);
    on.compare("asum", pick<T>(clblasSasum, clblasDasum, clblasScasum, clblasDzasum),
               returning(pick<T>(cblas_sasum, cblas_dasum, cblas_scasum, cblas_dzasum)), n, on.at(2, 0), x, scratch);
    auto from_one = [](int len, R *place, auto... rest) {
      cl_uint index = 1 + pick<T>(cblas_isamax, cblas_idamax, cblas_icamax, cblas_izamax)(len, rest...);
      memcpy(place, &index, sizeof index);
    };
    on.must_be_exact = true;
    on.compare("iamax", pick<T>(clblasiSamax, clblasiDamax, clblasiCamax, clblasiZamax), from_one,
               n, Argument{tuple(on.buffers[2], 2 * sizeof(T) / sizeof(cl_uint)), result.theirs}, x, scratch);
    on.must_be_exact = false;
    on.compare(ALL(rotg), on.at(0, 1), on.at(0, 2), on.at(1, 0), on.at(2, 4));

    if constexpr (is_complex<T>) {
      on.compare("real scal", pick<T>(0, 0, clblasCsscal, clblasZdscal), pick<T>(0, 0, cblas_csscal, cblas_zdscal), n, R(3), x);
      on.compare("dotu", pick<T>(0, 0, clblasCdotu, clblasZdotu), storing(pick<T>(0, 0, cblas_cdotu_sub, cblas_zdotu_sub)),
                 n, result, x, y, scratch);
      on.compare("dotc", pick<T>(0, 0, clblasCdotc, clblasZdotc), storing(pick<T>(0, 0, cblas_cdotc_sub, cblas_zdotc_sub)),
                 n, result, x, y, scratch);
    } else {
      on.compare("dot", pick<T>(clblasSdot, clblasDdot), returning(pick<T>(cblas_sdot, cblas_ddot)), n, result, x, y, scratch);
      on.compare(REAL(rotm), n, x, y, on.at(2, 70));
      auto rotmg = [](T *d1, T *d2, T *x1, T *y1, T *param) { pick<T>(cblas_srotmg, cblas_drotmg)(d1, d2, x1, *y1, param); };
      on.compare("rotmg", pick<T>(clblasSrotmg, clblasDrotmg), rotmg,
                 on.at(0, 0), on.at(1, 0), on.at(0, 4), on.at(1, 4), on.at(2, 6));
    }
  }
}

template <class T> void levels_2_and_3() {
  using R = Real<T>;
  Operands<T> on;
  const T alpha = number<T>(0.75, -0.5), beta = number<T>(-1.25, 0.25);
  for (int flags = 0; flags < 48; flags++) {
    on.flags = flags;
    const int op = flags / 16, is_unit = flags / 4 % 2, is_right = flags / 8 % 2;
    auto order = flag<clblasOrder, CBLAS_ORDER>(flags % 2, CblasRowMajor);
    auto uplo = flag<clblasUplo, CBLAS_UPLO>(flags / 2 % 2, CblasUpper);
    auto diag = Argument{tuple(is_unit ? clblasUnit : clblasNonUnit), tuple(is_unit ? CblasUnit : CblasNonUnit)};
    auto side = flag<clblasSide, CBLAS_SIDE>(is_right, CblasLeft);
    auto transposing = [](int value) { return flag<clblasTranspose, CBLAS_TRANSPOSE>(value, CblasNoTrans); };
    auto trans = transposing(op);
    auto a = on.spaced(0, 3, LD), b = on.spaced(1, 1, LD + 1), c = on.spaced(2, 2, LD - 1);
    auto x = on.spaced(1, 3, is_right ? -2 : 2), y = on.spaced(2, 5, is_unit ? -3 : 3);
    auto packed = on.at(0, 3);

    on.compare(ALL(gemv), order, trans, m, n, alpha, a, x, beta, y);
    on.compare(ALL(gbmv), order, trans, m, n, 1, 2, alpha, a, x, beta, y);
    on.compare(BY_NAME(symv, hemv), order, uplo, n, alpha, a, x, beta, y);
    on.compare(BY_NAME(sbmv, hbmv), order, uplo, n, k, alpha, a, x, beta, y);
    on.compare(BY_NAME(spmv, hpmv), order, uplo, n, alpha, packed, x, beta, y);
    on.compare(ALL(trmv), order, uplo, trans, diag, n, a, x, scratch);
    on.compare(ALL(tbmv), order, uplo, trans, diag, n, k, a, x, scratch);
    on.compare(ALL(tpmv), order, uplo, trans, diag, n, packed, x, scratch);
    on.compare(ALL(trsv), order, uplo, trans, diag, n, a, x);
    on.compare(ALL(tbsv), order, uplo, trans, diag, n, k, a, x);
    on.compare(ALL(tpsv), order, uplo, trans, diag, n, packed, x);
    on.compare(BY_NAME(ger, geru), order, m, n, alpha, x, y, a);
    on.compare(BY_NAME(syr, her), order, uplo, n, R(0.75), x, a);
    on.compare(BY_NAME(spr, hpr), order, uplo, n, R(0.75), x, packed);
    on.compare(BY_NAME(syr2, her2), order, uplo, n, alpha, x, y, a);
    on.compare(BY_NAME(spr2, hpr2), order, uplo, n, alpha, x, y, packed);

    on.compare(ALL(gemm), order, trans, transposing(flags / 2 % 3), m, n, k, alpha, a, b, beta, c);
    on.compare(ALL(symm), order, side, uplo, m, n, alpha, a, b, beta, c);
    on.compare(ALL(trmm), order, side, uplo, trans, diag, m, n, alpha, a, b);
    on.compare(ALL(trsm), order, side, uplo, trans, diag, m, n, alpha, a, b);
    if (!is_complex<T> || op != clblasConjTrans) {
      on.compare(ALL(syrk), order, uplo, trans, n, k, alpha, a, beta, c);
      on.compare(ALL(syr2k), order, uplo, trans, n, k, alpha, a, b, beta, c);
    }
    if constexpr (is_complex<T>) {
      on.compare(COMPLEX(gerc), order, m, n, alpha, x, y, a);
      on.compare(COMPLEX(hemm), order, side, uplo, m, n, alpha, a, b, beta, c);
      if (op == clblasTrans) continue;
      on.compare(COMPLEX(herk), order, uplo, trans, n, k, R(0.75), a, R(-1.25), c);
      on.compare(COMPLEX(her2k), order, uplo, trans, n, k, alpha, a, b, R(-1.25), c);
    }
  }
}

template <class T> void all_levels() { level_1<T>(), levels_2_and_3<T>(); }

int main() {
  context = new_context();
  queue = new_queue(context, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  supply_queue = new_queue(context, 0);
  IN_EACH_PRECISION(all_levels);
}
