// Random operands on the GPU.
#include <curand.h>

#include "job.h"

void *allocate(Job *job, size_t bytes) {
  void **slot = &job->allocations[job->allocation_count++];
  // cuRAND draws normal numbers in pairs, so it may write one past the end.
  OK(cudaMalloc(slot, bytes + sizeof(double)));
  return *slot;
}

// cuRAND has no halves. These are uniform between -1 and 1 as Tephrite's are, since the bits sway the power drawn.
static void fill_halves(uint16_t *matrix, size_t count) {
  enum { BLOCK = 1000003, ONE_EXPONENT = 15, FRACTION_BITS = 10 };
  static uint16_t block[BLOCK];
  for (int i = 0; i < BLOCK; i++) {
    int exponent = ONE_EXPONENT - 1;
    while (exponent > 0 && rand() % 2) exponent--;
    block[i] = rand() % 2 << 15 | exponent << FRACTION_BITS | rand() % (1 << FRACTION_BITS);
  }
  for (size_t done = 0; done < count; done += BLOCK) {
    size_t length = count - done < BLOCK ? count - done : BLOCK;
    OK(cudaMemcpy(matrix + done, block, length * sizeof *block, cudaMemcpyHostToDevice));
  }
}

static void fill(Job *job, void *matrix, size_t cols) {
  static curandGenerator_t generator;
  if (!generator) OK(curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_DEFAULT));
  size_t count = job->n * cols * (job->is_complex ? 2 : 1);
  if (job->type == CUDA_R_16F) {
    fill_halves(matrix, count);
    return;
  }
  count += count % 2;
  if (job->is_double) OK(curandGenerateNormalDouble(generator, matrix, count, 0, 1));
  else OK(curandGenerateNormal(generator, matrix, count, 0, 1));
}

void *random_matrix(Job *job, size_t cols) {
  void *matrix = allocate(job, job->n * cols * job->entry_bytes);
  fill(job, matrix, cols);
  return matrix;
}

void keep(Job *job) { (void)job; }
void refill_a(Job *job) { fill(job, job->a, columns_of_a(job)); }
void refill_b(Job *job) { fill(job, job->b, job->k); }

// With 4n on the diagonal, either triangle is positive definite.
void refill_a_definite(Job *job) {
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
