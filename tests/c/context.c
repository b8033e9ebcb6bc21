/* tephrite.h's contexts, memory, options and errors. */

#define _POSIX_C_SOURCE 200112L

#include "check.h"

#include <complex.h>
#include <math.h>
#include <pthread.h>

#define BY_COLUMNS TEPHRITE_COLUMN_MAJOR

enum { N = 96 };

/* A system whose solution is all ones. */
static void make_system(double *a, double *b) {
  memset(b, 0, N * sizeof *b);
  for (int i = 0; i < N * N; i++) b[i % N] += a[i] = sin((double)i * i) + (i % (N + 1) ? 0 : N);
}

static void check_solution(const double *x) {
  for (int i = 0; i < N; i++) CHECK(fabs(x[i] - 1) < 1e-13);
}

static void the_cpu_alone_has_no_device_memory(void) {
  tephrite_context *cx;
  cl_mem memory;
  OK(tephrite_create(&cx, "host", 0, 0));
  CHECK(!strcmp(tephrite_device_name(cx), "host") && !tephrite_cl_queue(cx) && !tephrite_cl_context(cx));
  REFUSED(TEPHRITE_UNSUPPORTED, "needs a context with an OpenCL device", tephrite_alloc(cx, 8, &memory));
  CHECK(!memory);
  OK(tephrite_destroy(cx));
  REFUSED(TEPHRITE_NO_DEVICE, "no such thing", tephrite_create(&cx, "no such thing", 0, 0));
  CHECK(!cx);
  EXPECT(TEPHRITE_NO_DEVICE, tephrite_create(&cx, "host", TEPHRITE_REQUIRE_OPENCL, 0));
  EXPECT(TEPHRITE_INVALID_ARGUMENT, tephrite_create(&cx, NULL, 64, 0));
  EXPECT(TEPHRITE_INVALID_ARGUMENT, tephrite_create_on_queue(&cx, NULL, 0, 0));
  OK(tephrite_destroy(NULL));
}

static void *fail_elsewhere(void *unused) {
  CHECK(!*tephrite_last_error());
  REFUSED(TEPHRITE_INVALID_ARGUMENT, "cx is NULL", tephrite_finish(NULL));
  return unused;
}

static void bad_arguments_are_named(tephrite_context *cx) {
  double a[4] = {1, 2, 3, 4}, b[2] = {5, 6};
  int pivots[2];
  cl_mem memory;
  OK(tephrite_alloc(cx, sizeof a, &memory));
#define INVALID(words, call) REFUSED(TEPHRITE_INVALID_ARGUMENT, words, call)
  INVALID("order is 1", tephrite_dgesv(cx, (tephrite_order)clblasColumnMajor, 2, 1, a, 2, pivots, b, 2));
  INVALID("nrhs is -1", tephrite_dgesv(cx, BY_COLUMNS, 2, -1, a, 2, pivots, b, 2));
  INVALID("b: the leading dimension 1", tephrite_dgesv(cx, BY_COLUMNS, 2, 1, a, 2, pivots, b, 1));
  INVALID("b is NULL", tephrite_dgesv(cx, BY_COLUMNS, 2, 1, a, 2, pivots, NULL, 2));
  INVALID("pivots is NULL", tephrite_dgesv(cx, BY_COLUMNS, 2, 1, a, 2, NULL, b, 2));
  INVALID("uplo is 'X'", tephrite_dpotrf(cx, BY_COLUMNS, 'X', 2, a, 2));
  INVALID("a: the matrix needs", tephrite_dpotrf(cx, BY_COLUMNS, 'L', SIZE_MAX / 2, a, SIZE_MAX / 2));
  INVALID("a: the buffer is NULL", tephrite_dpotrf_device(cx, BY_COLUMNS, 'L', 2, NULL, 0, 2));
  INVALID("a: the matrix needs 5 elements", tephrite_dpotrf_device(cx, BY_COLUMNS, 'L', 2, memory, 1, 2));
  INVALID("x: the increment is zero", tephrite_dgetvector(cx, 2, memory, 0, 0, b, 1));
  INVALID("another OpenCL context", tephrite_dgetvector(cx, 2, new_buffer(new_context(), sizeof a, a), 0, 1, b, 1));
  CHECK(a[0] == 1 && a[1] == 2 && b[0] == 5);

  OK(tephrite_dgesv(cx, BY_COLUMNS, 0, 0, NULL, 0, NULL, NULL, 0));
  OK(tephrite_dgesv_device(cx, BY_COLUMNS, 0, 3, NULL, 0, 1, NULL, NULL, 0, 1));
  OK(tephrite_domatcopy_device(cx, BY_COLUMNS, 'T', 0, 3, 1, NULL, 0, 1, NULL, 0, 3));
  OK(tephrite_domatcopy_batch_device(cx, BY_COLUMNS, 'T', 2, 2, 1, NULL, 0, 2, 4, NULL, 0, 2, 4, 0));

  OK(tephrite_free(cx, memory));
  OK(tephrite_free(cx, NULL));
  INVALID("freed it already", tephrite_free(cx, memory));
  pthread_t thread;
  OK(pthread_create(&thread, NULL, fail_elsewhere, NULL) || pthread_join(thread, NULL));
  CHECK(strstr(tephrite_last_error(), "freed it already"));
}

static void a_result_may_not_overlap_another_operand(tephrite_context *cx) {
  double a[] = {2, 0, 4, 0, 4, 8}, x[2], rcond, bounds[3];
  int pivots[2];
  INVALID("b overlaps a", tephrite_dgesv(cx, BY_COLUMNS, 2, 1, a, 3, pivots, a, 2));
  INVALID("b overlaps a", tephrite_dposv(cx, BY_COLUMNS, 'L', 2, 1, a, 3, a + 2, 2));
  INVALID("pivots overlaps a", tephrite_dgetrf(cx, BY_COLUMNS, 2, 2, a, 3, (int *)(a + 4)));
  INVALID("x overlaps b", tephrite_dgesvx(cx, BY_COLUMNS, 'N', 2, 1, a, 3, x, 2, x, 2, &rcond, bounds, bounds + 1, bounds + 2));
  /* The right-hand sides lie between the columns. */
  OK(tephrite_dgesv(cx, BY_COLUMNS, 1, 2, a, 3, pivots, a + 2, 3));
  CHECK(a[0] == 2 && a[2] == 2 && a[5] == 4);

  cl_mem whole, part;
  OK(tephrite_alloc(cx, 8192, &whole));
  part = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){4096, 4096}, NULL);
  INVALID("b overlaps a", tephrite_dgesv_device(cx, BY_COLUMNS, 2, 1, whole, 510, 2, pivots, part, 1, 2));
  OK(clReleaseMemObject(part) || tephrite_free(cx, whole));
}

/* Copies between random strided matrices in one array, and compares the verdict with a count of shared elements. */
static void only_shared_elements_count_as_overlap(tephrite_context *cx) {
  int refusals = 0;
  for (int round = 0; round < 4000; round++) {
    float all[200] = {0};
    size_t m = 1 + rand() % 4, n = 1 + rand() % 4, count = round % 2 ? 1 : 1 + rand() % 3, first[2], ld[2], step[2], stride[2];
    int uses[200] = {0}, is_shared = 0;
    for (int which = 0; which < 2; which++) {
      first[which] = rand() % 20, step[which] = round % 2 ? 1 + rand() % 3 : 1;
      ld[which] = (m - 1) * step[which] + 1 + rand() % 6, stride[which] = ld[which] * n + rand() % 6;
      for (size_t i = 0; i < m * n * count; i++)
        is_shared |= uses[first[which] + i % m * step[which] + i / m % n * ld[which] + i / m / n * stride[which]]++;
    }
    float *a = all + first[0], *b = all + first[1];
    if (a == b) continue;
    refusals += is_shared;
    EXPECT(is_shared ? TEPHRITE_INVALID_ARGUMENT : 0,
           round % 2 ? tephrite_somatcopy2(cx, BY_COLUMNS, 'N', m, n, 1, a, ld[0], step[0], b, ld[1], step[1])
                     : tephrite_somatcopy_batch(cx, BY_COLUMNS, 'N', m, n, 1, a, ld[0], stride[0], b, ld[1], stride[1], count));
  }
  CHECK(refusals > 1000 && refusals < 3000);
}

static void the_placement_holds_at_any_size(void) {
  tephrite_context *cx;
  double a = 4;
  OK(tephrite_create(&cx, NULL, TEPHRITE_REQUIRE_OPENCL, 0));
  EXPECT(TEPHRITE_INVALID_ARGUMENT, tephrite_set_products(cx, (tephrite_products)3));
  OK(tephrite_set_products(cx, TEPHRITE_PRODUCTS_NATIVE));
  EXPECT(TEPHRITE_INVALID_ARGUMENT, tephrite_set_placement(cx, (tephrite_placement)3));
  OK(tephrite_set_placement(cx, TEPHRITE_PLACEMENT_HOST) || tephrite_dpotrf(cx, BY_COLUMNS, 'L', 1, &a, 1));
  CHECK(a == 2 && tephrite_peak_device_bytes(cx) == 0);
  a = 9;
  OK(tephrite_set_placement(cx, TEPHRITE_PLACEMENT_DEVICE) || tephrite_dpotrf(cx, BY_COLUMNS, 'L', 1, &a, 1));
  CHECK(a == 3 && tephrite_peak_device_bytes(cx) > 0);
  OK(tephrite_destroy(cx));
}

static void overflow_has_a_status(tephrite_context *cx) {
  double a = 1e-300, b = 1e300;
  int pivot = 0;
  EXPECT(TEPHRITE_OVERFLOW, tephrite_dgesv(cx, BY_COLUMNS, 1, 1, &a, 1, &pivot, &b, 1));
  CHECK(pivot == 1 && isinf(b));
}

static void complex_factors_pass_by_value(tephrite_context *cx) {
  float complex c = 1 + 2 * I;
  double complex z = 1 + 2 * I;
  OK(tephrite_cimatcopy(cx, BY_COLUMNS, 'R', 1, 1, 3 * I, &c, 1, 1));
  OK(tephrite_zimatcopy(cx, BY_COLUMNS, 'R', 1, 1, 3 * I, &z, 1, 1));
  CHECK(c == 6 + 3 * I && z == 6 + 3 * I);
}

static void the_cap_counts_allocations(void) {
  tephrite_context *cx;
  cl_mem first, second;
  OK(tephrite_create(&cx, NULL, TEPHRITE_REQUIRE_OPENCL, 1000));
  OK(tephrite_alloc(cx, 600, &first));
  CHECK(tephrite_available_device_bytes(cx) == 400);
  REFUSED(TEPHRITE_OUT_OF_MEMORY, "capped", tephrite_alloc(cx, 600, &second));
  OK(tephrite_free(cx, first));
  OK(tephrite_alloc(cx, 700, &second));
  CHECK(tephrite_peak_device_bytes(cx) == 700);
  OK(tephrite_destroy(cx));
}

/* A and b share a buffer, which is still being written when the solver is called. */
static void a_solver_keeps_its_place_in_the_callers_queue(cl_command_queue_properties properties) {
  static double system[N * N + N];
  double x[N];
  int pivots[N];
  cl_context context = new_context();
  cl_command_queue queue = new_queue(context, properties);
  cl_mem buffer = new_buffer(context, sizeof system, memset(system, 0, sizeof system));
  tephrite_context *cx;
  OK(tephrite_create_on_queue(&cx, queue, 0, 0));
  CHECK(tephrite_cl_queue(cx) == queue && tephrite_cl_context(cx) == context);
  OK(tephrite_set_block_size(cx, 32));
  make_system(system, system + N * N);
  OK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, sizeof system, system, 0, NULL, NULL));
  OK(tephrite_dgesv_device(cx, BY_COLUMNS, N, 1, buffer, 0, N, pivots, buffer, N * N, N));
  OK(tephrite_destroy(cx));
  OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, N * N * sizeof *x, sizeof x, x, 0, NULL, NULL));
  check_solution(x);
}

static void a_host_matrix_may_exceed_the_cap(void) {
  enum { LARGE = 600, CAP = 2 << 20 };
  static double a[LARGE * LARGE], b[LARGE];
  int pivots[LARGE];
  for (int i = 0; i < LARGE * LARGE; i++) b[i % LARGE] += a[i] = sin((double)i * i) + (i % (LARGE + 1) ? 0 : LARGE);
  tephrite_context *cx;
  OK(tephrite_create(&cx, NULL, TEPHRITE_REQUIRE_OPENCL, CAP));
  OK(tephrite_dgesv(cx, BY_COLUMNS, LARGE, 1, a, LARGE, pivots, b, LARGE));
  for (int i = 0; i < LARGE; i++) CHECK(fabs(b[i] - 1) < 1e-13);
  CHECK(tephrite_peak_device_bytes(cx) > CAP / 4 && tephrite_peak_device_bytes(cx) <= CAP);
  OK(tephrite_destroy(cx));
}

struct watch {
  double latest, limit;
  int calls;
};

static int watch_progress(double fraction, void *user) {
  struct watch *watch = user;
  CHECK(fraction >= watch->latest);
  watch->latest = fraction, watch->calls++;
  return fraction > watch->limit;
}

static void progress_is_reported_and_can_cancel(tephrite_context *cx) {
  static double a[N * N], b[N];
  int pivots[N];
  OK(tephrite_set_block_size(cx, 8) || tephrite_set_panel(cx, TEPHRITE_PANEL_CPU));
  OK(tephrite_set_complex_product(cx, TEPHRITE_PRODUCT_3M));
  EXPECT(TEPHRITE_INVALID_ARGUMENT, tephrite_set_panel(cx, (tephrite_panel)3));

  struct watch watch = {.limit = 0.3};
  OK(tephrite_set_progress(cx, watch_progress, &watch));
  make_system(a, b);
  EXPECT(TEPHRITE_CANCELLED, tephrite_dgesv(cx, BY_COLUMNS, N, 1, a, N, pivots, b, N));
  CHECK(watch.latest < 1);

  watch = (struct watch){.limit = 2};
  make_system(a, b);
  OK(tephrite_dgesv(cx, BY_COLUMNS, N, 1, a, N, pivots, b, N));
  check_solution(b);
  CHECK(watch.latest == 1 && watch.calls > 5);

  /* So it is with a call that factors nothing. */
  watch = (struct watch){.limit = 2};
  OK(tephrite_dgetrs(cx, BY_COLUMNS, 'N', N, 1, a, N, pivots, b, N));
  CHECK(watch.latest == 1);

  watch.calls = 0;
  OK(tephrite_set_progress(cx, NULL, NULL));
  OK(tephrite_dgetrf(cx, BY_COLUMNS, N, N, a, N, pivots));
  CHECK(watch.calls == 0);
}

static void count_notices(const char *text, void *count) { *(int *)count += !!strstr(text, "has no FP64"); }

static void without_fp64_only_the_host_forms_work_in_double(void) {
  tephrite_context *cx;
  cl_mem memory;
  double a = 4;
  int notices = 0;
  tephrite_set_notice_handler(count_notices, &notices);
  OK(setenv("TEPHRITE_TEST_HIDE_FP64", "1", 1));
  OK(tephrite_create(&cx, NULL, TEPHRITE_REQUIRE_OPENCL, 0) || tephrite_alloc(cx, sizeof a, &memory));
  OK(tephrite_dpotrf(cx, BY_COLUMNS, 'L', 1, &a, 1));
  CHECK(a == 2);
  REFUSED(TEPHRITE_UNSUPPORTED, "no double precision", tephrite_dpotrf_device(cx, BY_COLUMNS, 'L', 1, memory, 0, 1));
  cl_command_queue queue = tephrite_cl_queue(cx);
  EXPECT(clblasInvalidDevice, clblasDscal(1, 2, memory, 0, 1, 1, &queue, 0, NULL, NULL));
  OK(tephrite_destroy(cx));
  CHECK(notices == 1);
  tephrite_set_notice_handler(NULL, NULL);
}

int main(int argc, char **argv) {
  CHECK(argc == 2 && !strcmp(tephrite_version(), argv[1]));
  the_cpu_alone_has_no_device_memory();
  the_cap_counts_allocations();
  the_placement_holds_at_any_size();
  a_host_matrix_may_exceed_the_cap();
  a_solver_keeps_its_place_in_the_callers_queue(0);
  a_solver_keeps_its_place_in_the_callers_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);

  tephrite_context *cx;
  OK(tephrite_create(&cx, NULL, TEPHRITE_REQUIRE_OPENCL, 0));
  bad_arguments_are_named(cx);
  a_result_may_not_overlap_another_operand(cx);
  only_shared_elements_count_as_overlap(cx);
  overflow_has_a_status(cx);
  complex_factors_pass_by_value(cx);
  progress_is_reported_and_can_cancel(cx);
  OK(tephrite_destroy(cx));
  without_fp64_only_the_host_forms_work_in_double();
}
