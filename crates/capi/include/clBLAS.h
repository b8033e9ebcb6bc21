/* clBLAS's C interface, served by Tephrite. The routines are in clBLAS-routines.h, and docs/c.md is the manual.
 * After a failure, tephrite_last_error() in tephrite.h gives its cause in words. */

#ifndef CLBLAS_H_
#define CLBLAS_H_

#include <CL/cl.h>

#include "clBLAS-complex.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum clblasOrder_ { clblasRowMajor, clblasColumnMajor } clblasOrder;
typedef enum clblasTranspose_ { clblasNoTrans, clblasTrans, clblasConjTrans } clblasTranspose;
typedef enum clblasUplo_ { clblasUpper, clblasLower } clblasUplo;
typedef enum clblasDiag_ { clblasUnit, clblasNonUnit } clblasDiag;
typedef enum clblasSide_ { clblasLeft, clblasRight } clblasSide;

/* A status may also be any other of OpenCL's error codes. */
typedef enum clblasStatus_ {
  clblasSuccess = CL_SUCCESS,
  clblasInvalidValue = CL_INVALID_VALUE,
  clblasInvalidCommandQueue = CL_INVALID_COMMAND_QUEUE,
  clblasInvalidContext = CL_INVALID_CONTEXT,
  clblasInvalidMemObject = CL_INVALID_MEM_OBJECT,
  clblasInvalidDevice = CL_INVALID_DEVICE,
  clblasInvalidEventWaitList = CL_INVALID_EVENT_WAIT_LIST,
  clblasOutOfResources = CL_OUT_OF_RESOURCES,
  clblasOutOfHostMemory = CL_OUT_OF_HOST_MEMORY,
  clblasInvalidOperation = CL_INVALID_OPERATION,
  clblasCompilerNotAvailable = CL_COMPILER_NOT_AVAILABLE,
  clblasBuildProgramFailure = CL_BUILD_PROGRAM_FAILURE,

  clblasNotImplemented = -1024,
  clblasNotInitialized,
  clblasInvalidMatA, clblasInvalidMatB, clblasInvalidMatC, clblasInvalidVecX, clblasInvalidVecY,
  clblasInvalidDim,
  clblasInvalidLeadDimA, clblasInvalidLeadDimB, clblasInvalidLeadDimC,
  clblasInvalidIncX, clblasInvalidIncY,
  clblasInsufficientMemMatA, clblasInsufficientMemMatB, clblasInsufficientMemMatC,
  clblasInsufficientMemVecX, clblasInsufficientMemVecY
} clblasStatus;

clblasStatus clblasGetVersion(cl_uint *major, cl_uint *minor, cl_uint *patch);

/* It may be called any number of times, or never. */
clblasStatus clblasSetup(void);

/* Waits for the queues that routines have used, and lets go of them and of their kernels. */
void clblasTeardown(void);

#include "clBLAS-precisions.h"

/* Vectors and matrices with elements of any size. Sizes, offsets and leading dimensions count elements. */

#define CLBLAS_QUEUE cl_command_queue queue, cl_uint wait_count, const cl_event *waits

/* A matrix has `padding` spare elements after each line. `ld` and `bytes` may be NULL. */
clblasStatus clblasMatrixSizeInfo(clblasOrder order, size_t rows, size_t cols, size_t element_size, size_t padding,
                                  size_t *ld, size_t *bytes);
cl_mem clblasCreateMatrix(cl_context context, clblasOrder order, size_t rows, size_t cols, size_t element_size,
                          size_t padding, size_t *ld, size_t *bytes, cl_int *status);
cl_mem clblasCreateMatrixWithLd(cl_context context, clblasOrder order, size_t rows, size_t cols, size_t element_size,
                                size_t ld, size_t *bytes, cl_int *status);
cl_mem clblasCreateMatrixFromHost(cl_context context, clblasOrder order, size_t rows, size_t cols,
                                  size_t element_size, size_t ld, void *host, size_t host_offset, size_t host_ld,
                                  CLBLAS_QUEUE, cl_int *status);

/* The first of each pair returns when it is done. The second returns at once, with an event unless that is NULL. */
#define CLBLAS_PAIR(blocking, eventful, parameters) \
  clblasStatus blocking(parameters, CLBLAS_QUEUE); \
  clblasStatus eventful(parameters, CLBLAS_QUEUE, cl_event *event)

/* From a to b. */
#define CLBLAS_VECTORS(From, To) size_t n, size_t element_size, From a, size_t a_offset, To b, size_t b_offset
CLBLAS_PAIR(clblasWriteVector, clblasWriteVectorAsync, CLBLAS_VECTORS(const void *, cl_mem));
CLBLAS_PAIR(clblasReadVector, clblasReadVectorAsync, CLBLAS_VECTORS(cl_mem, void *));
CLBLAS_PAIR(clblasCopyVector, clblasCopyVectorAsync, CLBLAS_VECTORS(cl_mem, cl_mem));

#define CLBLAS_MATRICES(From, To) \
  clblasOrder order, size_t rows, size_t cols, size_t element_size, \
  From a, size_t a_offset, size_t lda, To b, size_t b_offset, size_t ldb
CLBLAS_PAIR(clblasWriteMatrix, clblasWriteMatrixAsync, CLBLAS_MATRICES(const void *, cl_mem));
CLBLAS_PAIR(clblasReadMatrix, clblasReadMatrixAsync, CLBLAS_MATRICES(cl_mem, void *));
CLBLAS_PAIR(clblasCopyMatrix, clblasCopyMatrixAsync, CLBLAS_MATRICES(cl_mem, cl_mem));

/* A block of rows x cols, from its corner (a_row, a_col) in a to (b_row, b_col) in b. */
#define CLBLAS_BLOCKS(From, To) \
  clblasOrder order, size_t element_size, \
  From a, size_t a_offset, size_t lda, size_t a_rows, size_t a_cols, size_t a_row, size_t a_col, \
  To b, size_t b_offset, size_t ldb, size_t b_rows, size_t b_cols, size_t b_row, size_t b_col, size_t rows, size_t cols
CLBLAS_PAIR(clblasWriteSubMatrix, clblasWriteSubMatrixAsync, CLBLAS_BLOCKS(const void *, cl_mem));
CLBLAS_PAIR(clblasReadSubMatrix, clblasReadSubMatrixAsync, CLBLAS_BLOCKS(cl_mem, void *));
CLBLAS_PAIR(clblasCopySubMatrix, clblasCopySubMatrixAsync, CLBLAS_BLOCKS(cl_mem, cl_mem));

/* Each element becomes a copy of `pattern`, whose size is a power of two up to 128. */
clblasStatus clblasFillVector(size_t n, size_t element_size, cl_mem a, size_t a_offset, const void *pattern,
                              CLBLAS_QUEUE);
clblasStatus clblasFillVectorAsync(size_t n, size_t element_size, cl_mem a, size_t a_offset, const void *pattern,
                                   CLBLAS_QUEUE, cl_event *event);

#define CLBLAS_FILLED \
  clblasOrder order, size_t element_size, cl_mem a, size_t a_offset, size_t lda, size_t a_rows, size_t a_cols
clblasStatus clblasFillMatrix(CLBLAS_FILLED, const void *pattern, CLBLAS_QUEUE);
clblasStatus clblasFillSubMatrix(CLBLAS_FILLED, size_t row, size_t col, size_t rows, size_t cols,
                                 const void *pattern, CLBLAS_QUEUE);
clblasStatus clblasFillSubMatrixAsync(CLBLAS_FILLED, int row, int col, size_t rows, size_t cols,
                                      const void *pattern, CLBLAS_QUEUE, cl_event *event);

#undef CLBLAS_QUEUE
#undef CLBLAS_PAIR
#undef CLBLAS_VECTORS
#undef CLBLAS_MATRICES
#undef CLBLAS_BLOCKS
#undef CLBLAS_FILLED

#ifdef __cplusplus
}
#endif

#endif
