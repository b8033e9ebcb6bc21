// The routines of cuSOLVER.
#include <cusolverDn.h>

#include "job.h"

static cusolverDnHandle_t solver;
static cusolverDnParams_t params;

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

// Its tau is in c.
static void geqrf(Job *job) {
  OK(cusolverDnXgeqrf(solver, params, job->n, job->n, job->type, job->a, job->n, job->type, job->c, job->type,
                      job->device_work, job->device_work_bytes, job->host_work, job->host_work_bytes, job->info));
}

// It has only the older interface, with a routine for each precision and 32-bit pivots.
static void sytrf(Job *job) {
  int n = job->n, length = job->device_work_bytes / job->entry_bytes, *pivots = (int *)job->pivots;
  if (job->is_complex)
    OK(cusolverDnZsytrf(solver, CUBLAS_FILL_MODE_LOWER, n, job->a, n, pivots, job->device_work, length, job->info));
  else
    OK(cusolverDnDsytrf(solver, CUBLAS_FILL_MODE_LOWER, n, job->a, n, pivots, job->device_work, length, job->info));
}

static cusolverEigMode_t eigen_mode(const Job *job) {
  return is_routine(job, "heev-values") ? CUSOLVER_EIG_MODE_NOVECTOR : CUSOLVER_EIG_MODE_VECTOR;
}

// The values are in c, and the members of a batch follow each other in a.
#define EIGEN_ARGUMENTS \
  solver, params, eigen_mode(job), CUBLAS_FILL_MODE_LOWER, job->n, job->type, job->a, job->n, \
      job->is_double ? CUDA_R_64F : CUDA_R_32F, job->c, job->type
#define WORKSPACE job->device_work, job->device_work_bytes, job->host_work, job->host_work_bytes

static void heev(Job *job) {
  if (job->batch) OK(cusolverDnXsyevBatched(EIGEN_ARGUMENTS, WORKSPACE, (int *)job->pivots, job->batch));
  else OK(cusolverDnXsyevd(EIGEN_ARGUMENTS, WORKSPACE, job->info));
}

// By the polar decomposition, its fastest way. A has k columns, the values are in c, and U and then V in b.
#define SVD_ARGUMENTS \
  solver, params, is_routine(job, "gesvd") ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR, 1, job->n, job->k, \
      job->type, job->a, job->n, job->is_double ? CUDA_R_64F : CUDA_R_32F, job->c, job->type, job->b, job->n, job->type, \
      (char *)job->b + (size_t)job->n * job->k * job->entry_bytes, job->k, job->type

static void gesvd(Job *job) {
  double perturbation;
  OK(cusolverDnXgesvdp(SVD_ARGUMENTS, WORKSPACE, job->info, &perturbation));
}

static size_t sytrf_work_bytes(Job *job) {
  int n = job->n, length;
  check(!job->is_double, "sytrf in single precision");
  if (job->is_complex) OK(cusolverDnZsytrf_bufferSize(solver, n, job->a, n, &length));
  else OK(cusolverDnDsytrf_bufferSize(solver, n, job->a, n, &length));
  return length * job->entry_bytes;
}

static void allocate_workspace(Job *job, int for_cholesky) {
  size_t *on_device = &job->device_work_bytes, *on_host = &job->host_work_bytes;
  int n = job->n;
  if (for_cholesky)
    OK(cusolverDnXpotrf_bufferSize(solver, params, CUBLAS_FILL_MODE_LOWER, n, job->type, job->a, n, job->type,
                                   on_device, on_host));
  else if (is_routine(job, "heev-batched"))
    OK(cusolverDnXsyevBatched_bufferSize(EIGEN_ARGUMENTS, on_device, on_host, job->batch));
  else if (is_eigen(job))
    OK(cusolverDnXsyevd_bufferSize(EIGEN_ARGUMENTS, on_device, on_host));
  else if (is_svd(job))
    OK(cusolverDnXgesvdp_bufferSize(SVD_ARGUMENTS, on_device, on_host));
  else if (is_routine(job, "sytrf"))
    *on_device = sytrf_work_bytes(job);
  else if (is_routine(job, "geqrf"))
    OK(cusolverDnXgeqrf_bufferSize(solver, params, n, n, job->type, job->a, n, job->type,
                                   job->c = allocate(job, n * job->entry_bytes), job->type, on_device, on_host));
  else
    OK(cusolverDnXgetrf_bufferSize(solver, params, n, n, job->type, job->a, n, job->type, on_device, on_host));
  job->device_work = allocate(job, *on_device);
  job->host_work = malloc(*on_host + 1);
  job->pivots = allocate(job, (n + job->batch) * sizeof(int64_t));
}

double time_solver(Job *job) {
  if (!solver) {
    OK(cusolverDnCreate(&solver));
    OK(cusolverDnCreateParams(&params));
  }
  if (!job->k) job->k = is_svd(job) ? job->n : 1;
  job->a = random_matrix(job, columns_of_a(job));
  if (is_eigen(job) || is_svd(job)) job->c = allocate(job, columns_of_a(job) * job->entry_bytes);
  if (is_svd(job)) job->b = allocate(job, ((size_t)job->n + job->k) * job->k * job->entry_bytes);
  allocate_workspace(job, is_routine(job, "potrf"));
  if (is_routine(job, "potrf")) return median_seconds(job, refill_a_definite, potrf);
  if (is_eigen(job)) return median_seconds(job, refill_a, heev);
  if (is_svd(job)) return median_seconds(job, refill_a, gesvd);
  if (is_routine(job, "getrf")) return median_seconds(job, refill_a, getrf);
  if (is_routine(job, "sytrf")) return median_seconds(job, refill_a, sytrf);
  if (is_routine(job, "geqrf")) return median_seconds(job, refill_a, geqrf);
  check(!is_routine(job, "getrs"), "an unknown routine");
  getrf(job);
  job->b = random_matrix(job, job->k);
  return median_seconds(job, refill_b, getrs);
}
