// The batched solvers in double precision: LU by cuBLAS, and Cholesky by cuSOLVER.
#include <cusolverDn.h>

#include "job.h"

static cublasHandle_t blas;
static cusolverDnHandle_t solver;
static double **a_members, **b_members, *spare;
static int *pivots, *statuses;

static void getrf(Job *job) { OK(cublasDgetrfBatched(blas, job->n, a_members, job->n, pivots, statuses, job->batch)); }

static void getrs(Job *job) {
  int n = job->n, info;
  OK(cublasDgetrsBatched(blas, job->op_a, n, job->k, (const double *const *)a_members, n, pivots, b_members, n, &info,
                         job->batch));
  check(info, "the routine's info");
}

static void potrf(Job *job) {
  OK(cusolverDnDpotrfBatched(solver, CUBLAS_FILL_MODE_LOWER, job->n, a_members, job->n, statuses, job->batch));
}

static void potrs(Job *job) {
  int n = job->n;
  OK(cusolverDnDpotrsBatched(solver, CUBLAS_FILL_MODE_LOWER, n, job->k, a_members, n, b_members, n, job->info,
                             job->batch));
}

static size_t batch_bytes(const Job *job, size_t cols) { return sizeof(double) * job->n * cols * job->batch; }
static void restore_a(Job *job) { OK(cudaMemcpy(job->a, spare, batch_bytes(job, job->n), cudaMemcpyDeviceToDevice)); }
static void restore_b(Job *job) { OK(cudaMemcpy(job->b, spare, batch_bytes(job, job->k), cudaMemcpyDeviceToDevice)); }

static double **addresses(Job *job, double *first, size_t cols) {
  size_t bytes = job->batch * sizeof first;
  double **on_host = malloc(bytes), **on_device = allocate(job, bytes);
  for (size_t i = 0; i < (size_t)job->batch; i++) on_host[i] = first + i * job->n * cols;
  OK(cudaMemcpy(on_device, on_host, bytes, cudaMemcpyHostToDevice));
  free(on_host);
  return on_device;
}

// With 4n + 20 on the diagonal, each lower triangle is positive definite.
static void make_definite(const Job *job) {
  size_t n = job->n, count = job->batch;
  double *values = malloc(count * sizeof *values);
  for (size_t i = 0; i < count; i++) values[i] = 4.0 * n + 20;
  for (size_t i = 0; i < n; i++)
    OK(cudaMemcpy2D(spare + i * (n + 1), n * n * sizeof *values, values, sizeof *values, sizeof *values, count,
                    cudaMemcpyHostToDevice));
  free(values);
}

static void check_statuses(const Job *job) {
  int *found = malloc(job->batch * sizeof *found);
  OK(cudaMemcpy(found, statuses, job->batch * sizeof *found, cudaMemcpyDeviceToHost));
  for (int i = 0; i < job->batch; i++) check(found[i], "a member's info");
  free(found);
}

double time_batched(Job *job) {
  if (!blas) OK(cublasCreate(&blas));
  if (!solver) OK(cusolverDnCreate(&solver));
  if (!job->k) job->k = 1;
  check(job->type != CUDA_R_64F || job->k > job->n, "a batch that is not timed");
  int is_lu = is_routine(job, "getrf-batched") || is_routine(job, "getrs-batched");
  size_t n = job->n, count = job->batch;
  spare = random_matrix(job, n * count);
  if (!is_lu) make_definite(job);
  a_members = addresses(job, job->a = allocate(job, batch_bytes(job, n)), n);
  b_members = addresses(job, job->b = allocate(job, batch_bytes(job, job->k)), job->k);
  pivots = allocate(job, (n + 1) * count * sizeof *pivots);
  statuses = pivots + n * count;

  double seconds = median_seconds(job, restore_a, is_lu ? getrf : potrf);
  check_statuses(job);
  if (is_routine(job, "getrf-batched") || is_routine(job, "potrf-batched")) return seconds;
  return median_seconds(job, restore_b, is_lu ? getrs : potrs);
}
