// The transfers and the matcopy family of tephrite.h, against their definitions.

#include "forms.hpp"

constexpr size_t m = 5, n = 3;

static bool transposes(char trans) { return strchr("TC", trans); }

template <class T> Matrix<T> turned(char trans, size_t count = 1) {
  return transposes(trans) ? Matrix<T>(n, m, count) : Matrix<T>(m, n, count);
}

template <class T> void transfers(char trans) {
  Matrix<T> a(m, n), b = turned<T>(trans), back(m, n);
  auto expected = b.with([&](auto i, auto j) { return a.at(trans, i, j); });
  std::vector<T> x = random_values<T>(5), y(3);
  {
    Uploads uploads;
    cl_mem buffer = std::get<0>(in_device_form(uploads, b));
    OK(TYPED(setmatrix)(cx, order, trans, m, n, &a(0, 0), a.ld, buffer, b.OFFSET, b.ld));
    OK(TYPED(getmatrix)(cx, order, trans, b.rows, b.cols, buffer, b.OFFSET, b.ld, &back(0, 0), back.ld));
    OK(TYPED(setvector)(cx, 2, x.data(), 4, buffer, 0, 2));
    OK(TYPED(getvector)(cx, 2, buffer, 1, 1, y.data(), 2));
  }
  expected.values[0] = x[0], expected.values[2] = x[4];
  CHECK(b.is(expected) && back.is(back.with(a)));
  CHECK(y[0] == b.values[1] && y[1] == T(0) && y[2] == x[4]);
}

template <class T> void copies(char trans) {
  const T alpha = number<T>(2, -1);
  Matrix<T> a(m, n, 2), b = turned<T>(trans, 2);
  auto scaled = [&](size_t member) { return [&, member](auto i, auto j) { return alpha * a.at(trans, i, j, member); }; };
  auto expected = b.with(scaled(0));
  OK(CALL(omatcopy, char(tolower(trans)), m, n, alpha, a, b));
  CHECK(b.is(expected, 4));
  OK(CALL(omatcopy_batch, trans, m, n, alpha, a, a.stride, b, b.stride, 2));
  CHECK(b.is(expected.with(scaled(1), 1), 4));

  // Every second element of a line goes to every third.
  const bool by_rows = order == TEPHRITE_ROW_MAJOR;
  auto widened = [&](auto &like, int step) {
    return Matrix<T>(like.rows * (by_rows ? 1 : step), like.cols * (by_rows ? step : 1));
  };
  auto entry = [&](auto &wide, int step, size_t i, size_t j) -> T & { return by_rows ? wide(i, j * step) : wide(i * step, j); };
  Matrix<T> from = widened(a, 2), to = widened(b, 3), spread = to;
  Matrix<T> picked = a.with([&](auto i, auto j) { return entry(from, 2, i, j); });
  for (size_t i = 0; i < b.rows; i++)
    for (size_t j = 0; j < b.cols; j++) entry(spread, 3, i, j) = alpha * picked.at(trans, i, j);
  OK(CALL(omatcopy2, trans, m, n, alpha, from, 2, to, 3));
  CHECK(to.is(spread, 4));

  for (size_t count : {1, 2}) {
    Matrix<T> moved = a;
    moved.values.resize(3 * a.stride);
    const size_t new_ld = by_rows ? b.cols : b.rows;
    OK(count == 1 ? CALL(imatcopy, trans, m, n, alpha, moved, new_ld)
                  : CALL(imatcopy_batch, trans, m, n, alpha, moved, new_ld, a.stride, count));
    moved.ld = new_ld;
    CHECK(b.with([&](auto i, auto j) { return moved(i, j, count - 1); }).is(b.with(scaled(count - 1)), 4));
  }
}

template <class T> void sums(char trans) {
  const T alpha = number<T>(2, -1), beta = number<T>(-3, 0.5);
  Matrix<T> a = turned<T>(trans, 2), b(m, n, 2), c(m, n, 2);
  auto sum = [&](size_t member, Matrix<T> &second) {
    return [&, member](auto i, auto j) { return alpha * a.at(trans, i, j, member) + beta * second(i, j); };
  };
  auto expected = c.with(sum(0, b));
  OK(CALL(omatadd, trans, 'N', m, n, alpha, a, beta, b, c));
  CHECK(c.is(expected, 8));
  OK(CALL(omatadd_batch, 'N', trans, m, n, beta, b, 0, alpha, a, a.stride, c, c.stride, 2));
  CHECK(c.is(expected.with(sum(1, b), 1), 8));

  expected = c.with(sum(0, c));
  OK(CALL(omatadd, trans, 'N', m, n, alpha, a, beta, c, c));
  CHECK(c.is(expected, 8));
  expected = c.with(sum(0, c));
  OK(CALL(omatadd, 'N', trans, m, n, beta, c, alpha, a, c));
  CHECK(c.is(expected, 8));
  expected = c.with([&](auto i, auto j) { return (alpha + beta) * c(i, j); });
  OK(CALL(omatadd, 'N', 'N', m, n, alpha, c, beta, c, c));
  CHECK(c.is(expected, 8));
  REFUSED(TEPHRITE_INVALID_ARGUMENT, "also the result", CALL(omatadd, 'T', 'N', n, n, alpha, c, beta, b, c));
  REFUSED(TEPHRITE_INVALID_ARGUMENT, "imatcopy", CALL(omatcopy, 'T', n, n, alpha, c, c));
}

template <class T> void lapack_helpers() {
  Matrix<T> a(m, n), b(m, n);
  auto expected = b.with([&](auto i, auto j) { return i <= j ? a(i, j) : b(i, j); });
  OK(CALL(lacpy, 'U', m, n, a, b));
  CHECK(b.is(expected));

  const int pivots[] = {0, 5, 2};
  const size_t source[] = {0, 2, 4, 3, 1};
  expected = a.with([&](auto i, auto j) { return a(source[i], j); });
  b = a;
  OK(CALL(laswp, m, n, b, 2, 3, +pivots, 1));
  CHECK(b.is(expected));
  OK(CALL(laswp, m, n, b, 2, 3, +pivots, -1));
  CHECK(b.is(a));
  REFUSED(TEPHRITE_INVALID_ARGUMENT, "the pivot 0", CALL(laswp, m, n, b, 1, 3, +pivots, 1));

  expected = a.with([&](auto i, auto j) { return i == j ? T(-4) : T(1); });
  OK(CALL(laset, 'A', m, n, T(1), T(-4), a));
  CHECK(a.is(expected));
  for (auto [letter, norm] : {std::pair('1', 8.0), {'I', 6.0}, {'M', 4.0}, {'F', std::sqrt(60.0)}}) {
    Real<T> value;
    OK(CALL(lange, letter, m, n, a, &value));
    CHECK(std::abs(value - norm) < 1e-5);
  }
}

template <class T> void family() {
  for (char trans : {'N', 'T', 'C', 'R'}) {
    if (on_device) transfers<T>(trans);
    copies<T>(trans), sums<T>(trans);
  }
  lapack_helpers<T>();
}

static void half_precision_and_conversion() {
  Matrix<double> a(m, n);
  Matrix<std::complex<float>> back(n, m);
  // Single precision only lends the halves their room.
  Matrix<float> halves(n, m);
  a = a.with([](auto i, auto j) { return i + 8.0 * j + 1; });
  auto convert = [](auto &&...arguments) { return in_current_form(tephrite_convert, tephrite_convert_device, arguments...); };
  auto scale_on_host = [](auto cx, auto order, char trans, size_t m, size_t n, float alpha, float *a, size_t ld, size_t new_ld) {
    return tephrite_himatcopy(cx, order, trans, m, n, alpha, reinterpret_cast<tephrite_half *>(a), ld, new_ld);
  };
  OK(convert('T', m, n, 'd', a, 'h', halves));
  OK(in_current_form(scale_on_host, tephrite_himatcopy_device, 'N', n, m, 0.5f, halves, halves.ld));
  OK(convert('N', n, m, 'h', halves, 'c', back));
  CHECK(back.is(back.with([&](auto i, auto j) { return float(a(j, i) / 2); })));
  REFUSED(TEPHRITE_INVALID_ARGUMENT, "imaginary", convert('T', n, m, 'c', back, 'd', a));
}

int main() {
  in_every_form([] { IN_EACH_PRECISION(family), half_precision_and_conversion(); });
}
