/* clBLAS.h beyond the arithmetic: statuses, queues, shared buffers and the untyped transfers. */

#include "check.h"

#include <clBLAS.version.h>
#include <complex.h>
#include <math.h>
#include <pthread.h>

static cl_context context;
static cl_command_queue queue;

#define IN_QUEUE 1, &queue, 0, NULL, NULL
#define BLOCKING queue, 0, NULL

static void read_back(cl_mem buffer, size_t bytes, void *place) {
  OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, bytes, place, 0, NULL, NULL));
}

static cl_uint references_to(cl_mem buffer) {
  cl_uint count;
  OK(clGetMemObjectInfo(buffer, CL_MEM_REFERENCE_COUNT, sizeof count, &count, NULL));
  return count;
}

/* The calls of ADDA's BiCG: set-up again and again, a new buffer for each number, and one buffer as both X and Y. */
static void as_adda_calls_it(void) {
  cl_uint major, minor, patch;
  OK(clblasGetVersion(&major, &minor, &patch));
  CHECK(major == clblasVersionMajor && minor == clblasVersionMinor && patch == clblasVersionPatch);
  CHECK(major == 2 && minor >= 12);

  enum { N = 1001 };
  double complex r[N], result;
  for (int i = 0; i < N; i++) r[i] = sin(i) + I * cos(3 * i);
  cl_mem on_device = new_buffer(context, sizeof r, r), scratch = new_buffer(context, sizeof r, r);
  for (int step = 0; step < 3; step++) {
    OK(clblasSetup());
    cl_double2 factor = {.s = {0.5, -0.25}};
    OK(clblasZscal(N, factor, on_device, 0, 1, IN_QUEUE));
    OK(clblasZaxpy(N, factor, on_device, 0, 1, on_device, 0, 1, IN_QUEUE));
    double complex square = 0, modulus = 0;
    for (int i = 0; i < N; i++) {
      r[i] *= (0.5 - 0.25 * I) * (1.5 - 0.25 * I);
      square += r[i] * r[i];
      modulus += conj(r[i]) * r[i];
    }
    cl_mem number = new_buffer(context, sizeof result, r);
    OK(clblasZdotu(N, number, 0, on_device, 0, 1, on_device, 0, 1, scratch, IN_QUEUE));
    read_back(number, sizeof result, &result);
    CHECK(cabs(result - square) < 1e-11);
    OK(clblasZdotc(N, number, 0, on_device, 0, 1, on_device, 0, 1, scratch, IN_QUEUE));
    read_back(number, sizeof result, &result);
    CHECK(cabs(result - modulus) < 1e-10);
    OK(clblasDznrm2(N, number, 0, on_device, 0, 1, scratch, IN_QUEUE));
    read_back(number, sizeof result, &result);
    CHECK(fabs(creal(result) - sqrt(creal(modulus))) < 1e-12);
    OK(clReleaseMemObject(number));
  }
}

static void refusals_name_their_cause_and_leave_no_trace(void) {
  float values[16] = {1, 2, 3, 4}, after[16];
  cl_mem v = new_buffer(context, sizeof values, values);
  cl_uint references = references_to(v);
  cl_event never = clCreateUserEvent(context, NULL), event = NULL;
  cl_command_queue no_queue = NULL;
#define HELD 1, &queue, 1, &never, &event
#define GEMM(a, lda, b, ldb, c, ldc) \
  clblasSgemm(clblasRowMajor, clblasNoTrans, clblasTrans, 2, 3, 4, 1, a, 0, lda, b, 0, ldb, 0, c, 0, ldc, HELD)
  REFUSED(clblasInvalidMatA, "a: the buffer is NULL", GEMM(NULL, 4, v, 4, v, 3));
  EXPECT(clblasInvalidMatB, GEMM(v, 4, NULL, 4, v, 3));
  EXPECT(clblasInvalidMatC, GEMM(v, 4, v, 4, NULL, 3));
  REFUSED(clblasInvalidLeadDimA, "must be at least 4", GEMM(v, 3, v, 4, v, 3));
  EXPECT(clblasInvalidLeadDimB, GEMM(v, 4, v, 3, v, 3));
  EXPECT(clblasInvalidLeadDimC, GEMM(v, 4, v, 4, v, 2));
  REFUSED(clblasInsufficientMemMatA, "needs 17 elements", GEMM(v, 13, v, 4, v, 3));
  EXPECT(clblasInsufficientMemMatB, GEMM(v, 4, v, 7, v, 3));
  EXPECT(clblasInsufficientMemMatC, GEMM(v, 4, v, 4, v, SIZE_MAX));
  REFUSED(clblasInvalidValue, "c overlaps a", GEMM(v, 4, v, 4, v, 3));
  REFUSED(clblasInvalidValue, "y overlaps x", clblasSaxpy(2, 1, v, 0, 1, v, 1, 1, HELD));
  REFUSED(clblasInvalidValue, "y overlaps x", clblasSswap(2, v, 0, 1, v, 0, -1, HELD));
  REFUSED(clblasInvalidValue, "y overlaps x",
          clblasSgemv(clblasRowMajor, clblasNoTrans, 2, 2, 1, v, 4, 2, v, 0, 1, 0, v, 0, 1, HELD));
  EXPECT(clblasInvalidVecX, clblasSaxpy(2, 1, NULL, 0, 1, v, 0, 1, HELD));
  EXPECT(clblasInvalidVecY, clblasSaxpy(2, 1, v, 0, 1, NULL, 0, 1, HELD));
  EXPECT(clblasInvalidIncX, clblasSaxpy(2, 1, v, 0, 0, v, 0, 1, HELD));
  EXPECT(clblasInvalidIncY, clblasSaxpy(2, 1, v, 0, 1, v, 0, 0, HELD));
  EXPECT(clblasInsufficientMemVecX, clblasSaxpy(2, 1, v, SIZE_MAX, 1, v, 0, 1, HELD));
  EXPECT(clblasInsufficientMemVecY, clblasSaxpy(2, 1, v, 0, 1, v, 0, -16, HELD));
  EXPECT(clblasInsufficientMemMatA, clblasSspr(clblasRowMajor, clblasUpper, 6, 1, v, 0, 1, v, 0, HELD));
  REFUSED(clblasInvalidValue, "102 is not a clblasOrder", clblasSspr(102, clblasUpper, 2, 1, v, 0, 1, v, 4, HELD));
  EXPECT(clblasInvalidValue, clblasCherk(clblasRowMajor, clblasUpper, clblasTrans, 1, 1, 1, v, 0, 1, 1, v, 1, 1, HELD));
  EXPECT(clblasInvalidValue, clblasSscal(2, 2, v, 0, 1, 0, &queue, 0, NULL, NULL));
  EXPECT(clblasInvalidCommandQueue, clblasSscal(2, 2, v, 0, 1, 1, &no_queue, 0, NULL, NULL));
  EXPECT(clblasInvalidEventWaitList, clblasSscal(2, 2, v, 0, 1, 1, &queue, 1, NULL, NULL));
  EXPECT(clblasInvalidContext, clblasSscal(2, 2, new_buffer(new_context(), sizeof values, values), 0, 1, HELD));

  CHECK(references_to(v) == references);
  /* This would wait for ever if a refused call had put its wait list in the queue. */
  read_back(v, sizeof after, after);
  CHECK(!event && !memcmp(after, values, sizeof after));
  OK(clSetUserEventStatus(never, CL_COMPLETE));
}

static void empty_operands_still_give_results_and_events(void) {
  float values[2] = {7, 7};
  cl_mem v = new_buffer(context, sizeof values, values);
  cl_event event;
  OK(clblasSaxpy(0, 1, NULL, 0, 1, NULL, 0, 1, 1, &queue, 0, NULL, &event));
  OK(clWaitForEvents(1, &event));
  OK(clblasSdot(0, v, 0, v, 0, 1, v, 0, 1, NULL, IN_QUEUE));
  /* A negative increment leaves a routine of one vector nothing to work on. */
  OK(clblasiSamax(2, v, 1, v, 0, -1, NULL, IN_QUEUE));
  read_back(v, sizeof values, values);
  CHECK(values[0] == 0 && values[1] == 0);
}

/* The product of ones, added to ones, in the first of the queues. */
static cl_mem start_product(cl_uint count, cl_command_queue *queues, const cl_event *gate, cl_event *events) {
  enum { DEPTH = 3000 };
  float ones[DEPTH];
  for (int i = 0; i < DEPTH; i++) ones[i] = 1;
  cl_mem a = new_buffer(context, sizeof ones, ones), c = new_buffer(context, sizeof(float), ones);
  OK(clblasSgemm(clblasColumnMajor, clblasNoTrans, clblasNoTrans, 1, 1, DEPTH / 2, 1, a, 0, 1, a, 0, DEPTH, 1, c, 0, 1,
                 count, queues, gate != NULL, gate, NULL));
  OK(clblasSdot(DEPTH - 1, a, DEPTH - 1, a, 0, 1, a, 0, 1, NULL, count, queues, 0, NULL, NULL));
  OK(clblasSaxpy(1, 1, a, DEPTH - 1, 1, c, 0, 1, count, queues, 0, NULL, events));
  OK(clReleaseMemObject(a));
  return c;
}

static void check_product(cl_mem c, cl_event event, cl_command_queue reader) {
  float value;
  OK(clWaitForEvents(1, &event));
  OK(clEnqueueReadBuffer(reader, c, CL_TRUE, 0, sizeof value, &value, 0, NULL, NULL));
  CHECK(value == 1 + 1500 + 2999);
  OK(clReleaseMemObject(c) | clReleaseEvent(event));
}

static void a_queue_that_is_held_up_holds_up_no_other(cl_command_queue first) {
  cl_command_queue held[2] = {first, new_queue(context, 0)};
  cl_event gate = clCreateUserEvent(context, NULL), late[2], early;
  cl_mem waiting = start_product(2, held, &gate, late);
  for (int round = 0; round < 20; round++) {
    cl_mem c = start_product(1, &queue, NULL, &early);
    check_product(c, early, queue);
  }
  CHECK(!has_ended(late[0]) && !has_ended(late[1]));
  OK(clSetUserEventStatus(gate, CL_COMPLETE));
  check_product(waiting, late[1], held[1]);
}

static void *use_many_queues(void *unused) {
  for (int round = 0; round < 40; round++) {
    cl_command_queue own = new_queue(context, 0);
    cl_event event;
    cl_mem c = start_product(1, &own, NULL, &event);
    check_product(c, event, own);
    OK(clReleaseCommandQueue(own));
  }
  return unused;
}

static void threads_and_queues_come_and_go(void) {
  pthread_t threads[3];
  for (int i = 0; i < 3; i++) OK(pthread_create(&threads[i], NULL, use_many_queues, NULL));
  for (int i = 0; i < 3; i++) OK(pthread_join(threads[i], NULL));
  clblasTeardown();
  use_many_queues(NULL);
}

static void a_buffer_over_unaligned_host_memory_works(void) {
  static float values[132] __attribute__((aligned(64)));
  float after[128];
  for (int i = 0; i < 132; i++) values[i] = i;
  cl_mem v = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, sizeof after, values + 1, NULL);
  OK(clblasSscal(128, 2, v, 0, 1, IN_QUEUE));
  read_back(v, sizeof after, after);
  for (int i = 0; i < 128; i++) CHECK(after[i] == 2 * (i + 1));
}

static void untyped_transfers(clblasOrder order) {
  enum { ROWS = 4, COLS = 5, LD = 7, ALL = 40 };
  const size_t size = sizeof(short);
#define AT(i, j) (order == clblasRowMajor ? (i) * LD + (j) : (i) + (j) * LD)
  short source[ALL], expected[ALL] = {0}, actual[ALL], pattern = -1;
  for (int i = 0; i < ALL; i++) source[i] = 100 + i;

  size_t ld, bytes, padding = LD - (order == clblasRowMajor ? COLS : ROWS);
  cl_int status;
  OK(clblasMatrixSizeInfo(order, ROWS, COLS, size, padding, &ld, &bytes));
  CHECK(ld == LD && bytes == size * LD * (order == clblasRowMajor ? ROWS : COLS));
  cl_mem spare = clblasCreateMatrix(context, order, ROWS, COLS, size, padding, NULL, NULL, &status);
  OK(status);
  cl_mem a = clblasCreateMatrixFromHost(context, order, ROWS, COLS, size, LD, source, 2, LD, BLOCKING, &status);
  OK(status);
  CHECK(!clblasCreateMatrixWithLd(context, order, ROWS, COLS, size, 3, NULL, &status) && status == clblasInvalidValue);

  cl_mem b = new_buffer(context, sizeof source, source);
  cl_event event;
  OK(clblasFillVector(ALL, size, b, 0, &expected[0], BLOCKING));
  OK(clblasCopyMatrixAsync(order, ROWS, COLS, size, a, 0, LD, spare, 0, LD, BLOCKING, &event));
  OK(clblasCopySubMatrix(order, size, spare, 0, LD, ROWS, COLS, 1, 2, b, 1, LD, ROWS, COLS, 2, 0, 2, 3, queue, 1, &event));
  for (int i = 0; i < 2; i++)
    for (int j = 0; j < 3; j++) expected[1 + AT(2 + i, j)] = source[2 + AT(1 + i, 2 + j)];
  OK(clblasFillSubMatrixAsync(order, size, b, 1, LD, ROWS, COLS, 0, 3, 3, 2, &pattern, BLOCKING, NULL));
  for (int i = 0; i < 3; i++) expected[1 + AT(i, 3)] = expected[1 + AT(i, 4)] = pattern;
  OK(clblasWriteSubMatrix(order, size, source, 3, LD, ROWS, COLS, 1, 1, b, 1, LD, ROWS, COLS, 0, 0, 2, 2, BLOCKING));
  for (int i = 0; i < 4; i++) expected[1 + AT(i / 2, i % 2)] = source[3 + AT(1 + i / 2, 1 + i % 2)];
  OK(clblasWriteVector(2, size, source, 5, b, ALL - 2, BLOCKING));
  memcpy(&expected[ALL - 2], &source[5], 2 * size);

  EXPECT(clblasInvalidValue, clblasFillSubMatrix(order, size, b, 0, LD, ROWS, COLS, 3, 0, 2, 1, &pattern, BLOCKING));
  EXPECT(clblasInvalidValue, clblasFillMatrix(order, 3, b, 0, LD, 1, 1, source, BLOCKING));
  EXPECT(clblasInvalidValue, clblasWriteVector(ALL, size, source, 0, b, 1, BLOCKING));
  OK(clblasReadVector(ALL, size, b, 0, actual, 0, BLOCKING));
  CHECK(!memcmp(actual, expected, sizeof actual));

  memset(actual, 0, sizeof actual);
  OK(clblasReadMatrixAsync(order, ROWS, COLS, size, b, 1, LD, actual, 1, LD, BLOCKING, &event));
  OK(clWaitForEvents(1, &event));
  CHECK(!memcmp(actual, expected, (ALL - 2) * size));
}

int main(void) {
  context = new_context();
  queue = new_queue(context, 0);
  as_adda_calls_it();
  refusals_name_their_cause_and_leave_no_trace();
  empty_operands_still_give_results_and_events();
  threads_and_queues_come_and_go();
  a_buffer_over_unaligned_host_memory_works();
  untyped_transfers(clblasRowMajor);
  untyped_transfers(clblasColumnMajor);

  fputs("clblas: holding queues up\n", stderr);
  a_queue_that_is_held_up_holds_up_no_other(new_queue(context, 0));
  tephrite_context *cx;
  OK(tephrite_create(&cx, NULL, TEPHRITE_REQUIRE_OPENCL, 0));
  context = tephrite_cl_context(cx);
  queue = new_queue(context, 0);
  a_queue_that_is_held_up_holds_up_no_other(tephrite_cl_queue(cx));
}
