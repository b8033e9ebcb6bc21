/* The matcopy family, such as tephrite_domatcopy_device. tephrite-precisions.h explains the macros. Include tephrite.h
 * instead.
 *
 * `trans` is 'N', 'T', 'C' for the conjugate transpose, or 'R' for the conjugate. An operand whose factor is zero is not
 * read. A batch is `count` matrices that start a stride of elements apart, and a stride of 0 repeats an input. The device
 * forms return once their work is in the context's queue, except lange and laswp. */

/* B = alpha op(A), where A is m x n. */
TEPHRITE_ROUTINE(omatcopy)
  (tephrite_context *cx, tephrite_order order, char trans, size_t m, size_t n, TEPHRITE_S alpha,
   TEPHRITE_IN(a), size_t lda, TEPHRITE_INOUT(b), size_t ldb);
TEPHRITE_ROUTINE(omatcopy_batch)
  (tephrite_context *cx, tephrite_order order, char trans, size_t m, size_t n, TEPHRITE_S alpha,
   TEPHRITE_IN(a), size_t lda, size_t stride_a, TEPHRITE_INOUT(b), size_t ldb, size_t stride_b, size_t count);

/* The same, with neighbours in a column (in a row, if row-major) a step of elements apart. */
TEPHRITE_ROUTINE(omatcopy2)
  (tephrite_context *cx, tephrite_order order, char trans, size_t m, size_t n, TEPHRITE_S alpha,
   TEPHRITE_IN(a), size_t lda, size_t step_a, TEPHRITE_INOUT(b), size_t ldb, size_t step_b);

/* A = alpha op(A) where it lies, with a new leading dimension. A is m x n at first. */
TEPHRITE_ROUTINE(imatcopy)
  (tephrite_context *cx, tephrite_order order, char trans, size_t m, size_t n, TEPHRITE_S alpha,
   TEPHRITE_INOUT(a), size_t lda, size_t new_lda);
TEPHRITE_ROUTINE(imatcopy_batch)
  (tephrite_context *cx, tephrite_order order, char trans, size_t m, size_t n, TEPHRITE_S alpha,
   TEPHRITE_INOUT(a), size_t lda, size_t new_lda, size_t stride, size_t count);

/* C = alpha op(A) + beta op(B), where C is m x n. As in cuBLAS's geam, an input with 'N' and C's layout may be C. */
TEPHRITE_ROUTINE(omatadd)
  (tephrite_context *cx, tephrite_order order, char trans_a, char trans_b, size_t m, size_t n,
   TEPHRITE_S alpha, TEPHRITE_IN(a), size_t lda, TEPHRITE_S beta, TEPHRITE_IN(b), size_t ldb,
   TEPHRITE_INOUT(c), size_t ldc);
TEPHRITE_ROUTINE(omatadd_batch)
  (tephrite_context *cx, tephrite_order order, char trans_a, char trans_b, size_t m, size_t n,
   TEPHRITE_S alpha, TEPHRITE_IN(a), size_t lda, size_t stride_a, TEPHRITE_S beta, TEPHRITE_IN(b), size_t ldb,
   size_t stride_b, TEPHRITE_INOUT(c), size_t ldc, size_t stride_c, size_t count);

/* B = A, in the triangle 'U' or 'L', or in all of it for 'A'. */
TEPHRITE_ROUTINE(lacpy)
  (tephrite_context *cx, tephrite_order order, char uplo, size_t m, size_t n, TEPHRITE_IN(a), size_t lda,
   TEPHRITE_INOUT(b), size_t ldb);

/* Sets the diagonal, and the other entries in 'U', 'L' or 'A'. */
TEPHRITE_ROUTINE(laset)
  (tephrite_context *cx, tephrite_order order, char uplo, size_t m, size_t n, TEPHRITE_S off_diagonal,
   TEPHRITE_S diagonal, TEPHRITE_INOUT(a), size_t lda);

/* `norm` is '1' or 'O', 'I', 'F' or 'E', or 'M' for the largest modulus. */
TEPHRITE_ROUTINE(lange)
  (tephrite_context *cx, tephrite_order order, char norm, size_t m, size_t n, TEPHRITE_IN(a), size_t lda,
   TEPHRITE_R *value);

#ifndef TEPHRITE_IS_HALF
/* Swaps rows k and pivots[k - 1] for k from k1 to k2, or from k2 to k1 if `direction` is -1. Rows count from 1. */
TEPHRITE_ROUTINE(laswp)
  (tephrite_context *cx, tephrite_order order, size_t m, size_t n, TEPHRITE_INOUT(a), size_t lda, size_t k1, size_t k2,
   const int pivots[], int direction);
#endif
