// Times cuBLAS and cuSOLVER on random data that is already on the GPU. peer.py describes requests and replies.
#include <cublas_v2.h>
#include <cuda_runtime.h>
#include <curand.h>
#include <cusolverDn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define OK(call) check((int)(call), #call)
enum { FEWEST_RUNS = 3, MOST_RUNS = 51, MOST_ALLOCATIONS = 8 };
static const double ENOUGH_SECONDS = 0.2;

static cublasHandle_t blas;
static cusolverDnHandle_t solver;
static cusolverDnParams_t params;
static curandGenerator_t generator;

typedef struct {
  int n, k, is_update, is_double, is_complex;
  size_t entry_bytes;
  cudaDataType type;
  cublasOperation_t op_a, op_b;
  void *a, *b, *c, *device_work, *host_work;
  size_t device_work_bytes, host_work_bytes;
  int64_t *pivots;
  int *info;
  void *allocations[MOST_ALLOCATIONS];
  int allocation_count;
} Job;

static void check(int status, const char *call) {
  if (!status) return;
  fprintf(stderr, "status %d from %.60s\n", status, call);
  exit(1);
}

static void *allocate(Job *job, size_t bytes) {
  void **slot = &job->allocations[job->allocation_count++];
  // cuRAND draws normal numbers in pairs, so it may write one past the end.
  OK(cudaMalloc(slot, bytes + sizeof(double)));
  return *slot;
}

static void fill(Job *job, void *matrix, size_t cols) {
  size_t count = job->n * cols * (job->is_complex ? 2 : 1);
  count += count % 2;
  if (job->is_double) OK(curandGenerateNormalDouble(generator, matrix, count, 0, 1));
  else OK(curandGenerateNormal(generator, matrix, count, 0, 1));
}

static void *random_matrix(Job *job, size_t cols) {
  void *matrix = allocate(job, job->n * cols * job->entry_bytes);
  fill(job, matrix, cols);
  return matrix;
}

static void keep(Job *job) { (void)job; }
static void refill_a(Job *job) { fill(job, job->a, job->n); }
static void refill_b(Job *job) { fill(job, job->b, job->k); }

// With 4n on the diagonal, either triangle is positive definite.
static void refill_a_definite(Job *job) {
  size_t n = job->n, size = job->entry_bytes;
  char *diagonal = calloc(n, size);
  for (size_t i = 0; i < n; i++) {
    if (job->is_double) *(double *)(diagonal + i * size) = 4.0 * n;
    else *(float *)(diagonal + i * size) = 4.0f * n;
  }
  refill_a(job);
  OK(cudaMemcpy2D(job->a, (n + 1) * size, diagonal, size, size, n, cudaMemcpyHostToDevice));
  free(diagonal);
}

static void gemm(Job *job) {
  int n = job->n, k = job->k;
  int lda = job->op_a == CUBLAS_OP_N ? n : k, ldb = job->op_b == CUBLAS_OP_N ? k : n;
  // A real routine reads only the first part of these.
  cuDoubleComplex alpha = {1, 0}, beta = {job->is_update, 0};
  cuComplex alpha_single = {1, 0}, beta_single = {job->is_update, 0};
#define GEMM(routine, alpha, beta) \
  OK(routine(blas, job->op_a, job->op_b, n, n, k, alpha, job->a, lda, job->b, ldb, beta, job->c, n))
  if (job->type == CUDA_R_32F) GEMM(cublasSgemm, &alpha_single.x, &beta_single.x);
  if (job->type == CUDA_R_64F) GEMM(cublasDgemm, &alpha.x, &beta.x);
  if (job->type == CUDA_C_32F) GEMM(cublasCgemm, &alpha_single, &beta_single);
  if (job->type == CUDA_C_64F) GEMM(cublasZgemm, &alpha, &beta);
}

static void dtrsm(Job *job) {
  double one = 1;
  OK(cublasDtrsm(blas, CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_LOWER, job->op_a, CUBLAS_DIAG_NON_UNIT, job->n, job->k,
                 &one, job->a, job->n, job->b, job->n));
}

static void dtranspose(Job *job) {
  double one = 1, zero = 0;
  int n = job->n;
  OK(cublasDgeam(blas, CUBLAS_OP_T, CUBLAS_OP_N, n, n, &one, job->a, n, &zero, job->c, n, job->c, n));
}

static void getrf(Job *job) {
  OK(cusolverDnXgetrf(solver, params, job->n, job->n, job->type, job->a, job->n, job->pivots, job->type,
                      job->device_work, job->device_work_bytes, job->host_work, job->host_work_bytes, job->info));
}

static void getrs(Job *job) {
  OK(cusolverDnXgetrs(solver, params, job->op_a, job->n, job->k, job->type, job->a, job->n, job->pivots,
                      job->type, job->b, job->n, job->info));
}

static void potrf(Job *job) {
  OK(cusolverDnXpotrf(solver, params, CUBLAS_FILL_MODE_LOWER, job->n, job->type, job->a, job->n, job->type,
                      job->device_work, job->device_work_bytes, job->host_work, job->host_work_bytes, job->info));
}

static void allocate_workspace(Job *job, int for_cholesky) {
  size_t *on_device = &job->device_work_bytes, *on_host = &job->host_work_bytes;
  int n = job->n;
  if (for_cholesky)
    OK(cusolverDnXpotrf_bufferSize(solver, params, CUBLAS_FILL_MODE_LOWER, n, job->type, job->a, n, job->type,
                                   on_device, on_host));
  else
    OK(cusolverDnXgetrf_bufferSize(solver, params, n, n, job->type, job->a, n, job->type, on_device, on_host));
  job->device_work = allocate(job, *on_device);
  job->host_work = malloc(*on_host + 1);
  job->pivots = allocate(job, n * sizeof(int64_t));
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + 1e-9 * time.tv_nsec;
}

static double run_once(Job *job, void (*restore)(Job *), void (*work)(Job *)) {
  restore(job);
  OK(cudaDeviceSynchronize());
  double start = now();
  work(job);
  OK(cudaDeviceSynchronize());
  return now() - start;
}

static int ascending(const void *one, const void *other) {
  double x = *(const double *)one, y = *(const double *)other;
  return (x > y) - (x < y);
}

// Times as `tephrite bench` does: a warm-up, then at least three runs, and more of short work.
static double median_seconds(Job *job, void (*restore)(Job *), void (*work)(Job *)) {
  double runs[MOST_RUNS], total = 0;
  int count = 0;
  run_once(job, restore, work);
  while (count < FEWEST_RUNS || (count < MOST_RUNS && total < ENOUGH_SECONDS))
    total += runs[count++] = run_once(job, restore, work);
  qsort(runs, count, sizeof *runs, ascending);
  return (runs[(count - 1) / 2] + runs[count / 2]) / 2;
}

static double measure(Job *job, const char *name) {
  const char *routine = name + 1;
  if (!job->k) job->k = strcmp(routine, "getrs") ? job->n : 1;
  job->a = random_matrix(job, strcmp(routine, "gemm") ? job->n : job->k);
  if (!strcmp(routine, "gemm")) {
    job->b = random_matrix(job, job->k);
    job->c = random_matrix(job, job->n);
    return median_seconds(job, keep, gemm);
  }
  if (!strcmp(name, "dtrsm")) {
    refill_a_definite(job);
    job->b = random_matrix(job, job->k);
    return median_seconds(job, refill_b, dtrsm);
  }
  if (!strcmp(name, "dtranspose")) {
    job->c = random_matrix(job, job->n);
    return median_seconds(job, keep, dtranspose);
  }
  allocate_workspace(job, !strcmp(routine, "potrf"));
  if (!strcmp(routine, "potrf")) return median_seconds(job, refill_a_definite, potrf);
  if (!strcmp(routine, "getrf")) return median_seconds(job, refill_a, getrf);
  check(strcmp(routine, "getrs"), "an unknown routine");
  getrf(job);
  job->b = random_matrix(job, job->k);
  return median_seconds(job, refill_b, getrs);
}

static cublasOperation_t operation(char letter) {
  return letter == 'T' ? CUBLAS_OP_T : letter == 'C' ? CUBLAS_OP_C : CUBLAS_OP_N;
}

static double serve(const char *request) {
  char name[32], trans[3] = "";
  Job job = {0};
  check(sscanf(request, "%*s %31s %d %d %2s", name, &job.n, &job.k, trans) != 4, "a malformed request");
  job.is_update = job.k > 0;
  job.is_double = name[0] == 'd' || name[0] == 'z';
  job.is_complex = name[0] == 'c' || name[0] == 'z';
  job.entry_bytes = sizeof(float) << (job.is_double + job.is_complex);
  job.type = job.is_complex ? (job.is_double ? CUDA_C_64F : CUDA_C_32F) : (job.is_double ? CUDA_R_64F : CUDA_R_32F);
  job.op_a = operation(trans[0]);
  job.op_b = operation(trans[1]);
  job.info = allocate(&job, sizeof(int));
  OK(cudaMemset(job.info, 0, sizeof(int)));

  double seconds = measure(&job, name);
  int info;
  OK(cudaMemcpy(&info, job.info, sizeof info, cudaMemcpyDeviceToHost));
  check(info, "the routine's info");
  while (job.allocation_count) OK(cudaFree(job.allocations[--job.allocation_count]));
  free(job.host_work);
  return seconds;
}

int main(int argc, char **argv) {
  struct cudaDeviceProp device;
  OK(cudaGetDeviceProperties(&device, 0));
  OK(cublasCreate(&blas));
  OK(cusolverDnCreate(&solver));
  OK(cusolverDnCreateParams(&params));
  OK(curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_DEFAULT));
  for (int i = 1; i < argc; i++) {
    printf("{\"seconds\": %.9f, \"device\": \"%s, CUDA %d.%d\"}\n", serve(argv[i]), device.name,
           CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10);
    fflush(stdout);
  }
}
