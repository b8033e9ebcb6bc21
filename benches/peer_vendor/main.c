// Times cuBLAS and cuSOLVER on random data that is already on the GPU. peer.py describes requests and replies.
#include "job.h"

static cublasOperation_t operation(char letter) {
  return letter == 'T' ? CUBLAS_OP_T : letter == 'C' ? CUBLAS_OP_C : CUBLAS_OP_N;
}

static void set_precision(Job *job, char letter) {
  static const char LETTERS[] = "hsdcz";
  static const cudaDataType TYPES[] = {CUDA_R_16F, CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F};
  static const size_t BYTES[] = {2, 4, 8, 8, 16};
  const char *found = strchr(LETTERS, letter);
  check(!found, "an unknown precision");
  job->type = TYPES[found - LETTERS];
  job->entry_bytes = BYTES[found - LETTERS];
  job->is_double = letter == 'd' || letter == 'z';
  job->is_complex = letter == 'c' || letter == 'z';
}

static double serve(const char *request) {
  char library[16], trans[3] = "";
  Job job = {0};
  int fields = sscanf(request, "%15s %31s %d %d %2s %d %d", library, job.name, &job.n, &job.k, trans, &job.beta,
                      &job.batch);
  check(fields != 7, "a malformed request");
  set_precision(&job, job.name[0]);
  job.op_a = operation(trans[0]);
  job.op_b = operation(trans[1]);
  job.info = allocate(&job, sizeof(int));
  OK(cudaMemset(job.info, 0, sizeof(int)));

  double (*timer)(Job *) = strcmp(library, "cuBLAS") ? time_solver : time_blas;
  double seconds = strstr(job.name, "-batched") && !is_eigen(&job) ? time_batched(&job) : timer(&job);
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
  for (int i = 1; i < argc; i++) {
    printf("{\"seconds\": %.9f, \"device\": \"%s, CUDA %d.%d\"}\n", serve(argv[i]), device.name,
           CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10);
    fflush(stdout);
  }
}
