/* Declares clBLAS-routines.h in each precision. Include clBLAS.h instead. */

#define CLBLAS_ELEMENTS(name) cl_mem name, size_t name##_offset
#define CLBLAS_VECTOR(name) CLBLAS_ELEMENTS(name), int inc##name
#define CLBLAS_MATRIX(name) CLBLAS_ELEMENTS(name), size_t ld##name
#define CLBLAS_QUEUES \
  cl_uint queue_count, cl_command_queue *queues, cl_uint wait_count, const cl_event *waits, cl_event *events

#define CLBLAS_ONE_OF(s, d, c, z) clblasStatus s
#define CLBLAS_T cl_float
#define CLBLAS_R cl_float
#include "clBLAS-routines.h"

#define CLBLAS_ONE_OF(s, d, c, z) clblasStatus d
#define CLBLAS_T cl_double
#define CLBLAS_R cl_double
#include "clBLAS-routines.h"

#define CLBLAS_IS_COMPLEX

#define CLBLAS_ONE_OF(s, d, c, z) clblasStatus c
#define CLBLAS_T FloatComplex
#define CLBLAS_R cl_float
#include "clBLAS-routines.h"

#define CLBLAS_ONE_OF(s, d, c, z) clblasStatus z
#define CLBLAS_T DoubleComplex
#define CLBLAS_R cl_double
#include "clBLAS-routines.h"

#undef CLBLAS_IS_COMPLEX
#undef CLBLAS_ELEMENTS
#undef CLBLAS_VECTOR
#undef CLBLAS_MATRIX
#undef CLBLAS_QUEUES
