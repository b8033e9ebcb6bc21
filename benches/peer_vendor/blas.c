// The routines of cuBLAS, with the options that `tephrite bench` takes: the left side, and lower triangles.
#include "job.h"

#define LEFT CUBLAS_SIDE_LEFT
#define LOWER CUBLAS_FILL_MODE_LOWER
#define NON_UNIT CUBLAS_DIAG_NON_UNIT

static cublasHandle_t blas;
static const double ONE = 1, ZERO = 0;

static void daxpy(Job *job) { OK(cublasDaxpy(blas, job->n, &ONE, job->a, 1, job->b, 1)); }
static void ddot(Job *job) { OK(cublasDdot(blas, job->n, job->a, 1, job->b, 1, job->c)); }
static void dnrm2(Job *job) { OK(cublasDnrm2(blas, job->n, job->a, 1, job->c)); }

static void dgemv(Job *job) {
  OK(cublasDgemv(blas, job->op_a, job->n, job->n, &ONE, job->a, job->n, job->b, 1, &ONE, job->c, 1));
}

static void dtranspose(Job *job) {
  int n = job->n;
  OK(cublasDgeam(blas, CUBLAS_OP_T, CUBLAS_OP_N, n, n, &ONE, job->a, n, &ZERO, job->c, n, job->c, n));
}

static int lda(const Job *job) { return job->op_a == CUBLAS_OP_N ? job->n : job->k; }
static int ldb(const Job *job) { return job->op_b == CUBLAS_OP_N ? job->k : job->n; }

static void gemm(Job *job) {
  int n = job->n, k = job->k;
  // A real routine reads only the first part of these.
  cuDoubleComplex alpha = {1, 0}, beta = {job->beta, 0};
  cuComplex alpha_single = {1, 0}, beta_single = {job->beta, 0};
#define GEMM(routine, alpha, beta) \
  OK(routine(blas, job->op_a, job->op_b, n, n, k, alpha, job->a, lda(job), job->b, ldb(job), beta, job->c, n))
  if (job->type == CUDA_R_32F) GEMM(cublasSgemm, &alpha_single.x, &beta_single.x);
  if (job->type == CUDA_R_64F) GEMM(cublasDgemm, &alpha.x, &beta.x);
  if (job->type == CUDA_C_32F) GEMM(cublasCgemm, &alpha_single, &beta_single);
  if (job->type == CUDA_C_64F) GEMM(cublasZgemm, &alpha, &beta);
  if (job->type == CUDA_R_16F)
    OK(cublasGemmEx(blas, job->op_a, job->op_b, n, n, k, &alpha_single.x, job->a, CUDA_R_16F, lda(job), job->b,
                    CUDA_R_16F, ldb(job), &beta_single.x, job->c, CUDA_R_16F, n, CUBLAS_COMPUTE_32F,
                    CUBLAS_GEMM_DEFAULT));
}

static void batched_dgemm(Job *job) {
  long long n = job->n, k = job->k;
  double beta = job->beta;
  OK(cublasDgemmStridedBatched(blas, job->op_a, job->op_b, n, n, k, &ONE, job->a, lda(job), n * k, job->b, ldb(job),
                               n * k, &beta, job->c, n, n * n, job->batch));
}

static void dsyrk(Job *job) {
  double beta = job->beta;
  OK(cublasDsyrk(blas, LOWER, job->op_a, job->n, job->k, &ONE, job->a, lda(job), &beta, job->c, job->n));
}

static void dsymm(Job *job) {
  int n = job->n;
  double beta = job->beta;
  OK(cublasDsymm(blas, LEFT, LOWER, n, job->k, &ONE, job->a, n, job->b, n, &beta, job->c, n));
}

// Out of place, which cuBLAS recommends for speed. Tephrite's works in place.
static void dtrmm(Job *job) {
  int n = job->n;
  OK(cublasDtrmm(blas, LEFT, LOWER, job->op_a, NON_UNIT, n, job->k, &ONE, job->a, n, job->b, n, job->c, n));
}

static void dtrsm(Job *job) {
  OK(cublasDtrsm(blas, LEFT, LOWER, job->op_a, NON_UNIT, job->n, job->k, &ONE, job->a, job->n, job->b, job->n));
}

// Takes the number of columns of each operand, which is zero if there is none.
static void make_operands(Job *job, size_t a_cols, size_t b_cols, size_t c_cols) {
  size_t members = job->batch ? job->batch : 1;
  job->a = random_matrix(job, a_cols * members);
  if (b_cols) job->b = random_matrix(job, b_cols * members);
  if (c_cols) job->c = random_matrix(job, c_cols * members);
}

static double time_step(Job *job, Step *work, size_t a_cols, size_t b_cols, size_t c_cols) {
  make_operands(job, a_cols, b_cols, c_cols);
  return median_seconds(job, keep, work);
}

// The result stays on the GPU, as Tephrite's does.
static double time_reduction(Job *job, Step *work, size_t b_cols) {
  job->c = allocate(job, job->entry_bytes);
  OK(cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_DEVICE));
  double seconds = time_step(job, work, 1, b_cols, 0);
  OK(cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_HOST));
  return seconds;
}

double time_blas(Job *job) {
  if (!blas) OK(cublasCreate(&blas));
  if (!job->k) job->k = job->n;
  size_t n = job->n, k = job->k;
  if (is_routine(job, "gemm") && !job->batch) return time_step(job, gemm, k, k, n);
  check(job->type != CUDA_R_64F, "a routine that is timed only in double precision");
  if (is_routine(job, "gemm")) return time_step(job, batched_dgemm, k, k, n);
  if (is_routine(job, "axpy")) return time_step(job, daxpy, 1, 1, 0);
  if (is_routine(job, "dot")) return time_reduction(job, ddot, 1);
  if (is_routine(job, "nrm2")) return time_reduction(job, dnrm2, 0);
  if (is_routine(job, "gemv")) return time_step(job, dgemv, n, 1, 1);
  if (is_routine(job, "transpose")) return time_step(job, dtranspose, n, 0, n);
  if (is_routine(job, "syrk")) return time_step(job, dsyrk, k, 0, n);
  if (is_routine(job, "symm")) return time_step(job, dsymm, n, k, k);
  if (is_routine(job, "trmm")) return time_step(job, dtrmm, n, k, k);
  check(!is_routine(job, "trsm"), "an unknown routine");
  make_operands(job, n, k, 0);
  refill_a_definite(job);
  return median_seconds(job, refill_b, dtrsm);
}
