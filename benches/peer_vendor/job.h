// One request to cuBLAS or cuSOLVER, and what the files of this peer offer each other.
#pragma once

#include <cublas_v2.h>
#include <cuda_runtime.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define OK(call) check((int)(call), #call)
enum { MOST_ALLOCATIONS = 8 };

typedef struct {
  // The precision's letter and the routine, as in dgetrf.
  char name[32];
  int n, k, beta, batch, is_double, is_complex;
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

static inline void check(int status, const char *call) {
  if (!status) return;
  fprintf(stderr, "status %d from %.60s\n", status, call);
  exit(1);
}

static inline int is_routine(const Job *job, const char *routine) { return !strcmp(job->name + 1, routine); }
static inline int is_eigen(const Job *job) { return !strncmp(job->name + 1, "heev", 4); }
static inline int is_svd(const Job *job) { return !strncmp(job->name + 1, "gesvd", 5); }
static inline size_t columns_of_a(const Job *job) {
  return is_svd(job) ? (size_t)job->k : (size_t)job->n * (job->batch ? job->batch : 1);
}

typedef void Step(Job *job);

// operands.c. A matrix has n rows.
void *allocate(Job *job, size_t bytes);
void *random_matrix(Job *job, size_t cols);
Step keep, refill_a, refill_a_definite, refill_b;

// timing.c
double median_seconds(Job *job, Step *restore, Step *work);

// batched.c, blas.c and solvers.c
double time_batched(Job *job);
double time_blas(Job *job);
double time_solver(Job *job);
