/* Transfers, such as tephrite_dsetmatrix. tephrite-precisions.h explains the macros. Include tephrite.h instead.
 *
 * They follow the commands that are in the context's queue, and are done with the host's memory when they return. */

/* y = x. Increments are positive. */
tephrite_status TEPHRITE_LETTER(setvector)
  (tephrite_context *cx, size_t n, const TEPHRITE_T x[], size_t incx, TEPHRITE_ON_DEVICE(y), size_t incy);
tephrite_status TEPHRITE_LETTER(getvector)
  (tephrite_context *cx, size_t n, TEPHRITE_ON_DEVICE(x), size_t incx, TEPHRITE_T y[], size_t incy);

/* B = op(A), where A is m x n. `trans` is 'N', 'T', 'C' for the conjugate transpose, or 'R' for the conjugate. */
tephrite_status TEPHRITE_LETTER(setmatrix)
  (tephrite_context *cx, tephrite_order order, char trans, size_t m, size_t n, const TEPHRITE_T a[], size_t lda,
   TEPHRITE_ON_DEVICE(b), size_t ldb);
tephrite_status TEPHRITE_LETTER(getmatrix)
  (tephrite_context *cx, tephrite_order order, char trans, size_t m, size_t n, TEPHRITE_ON_DEVICE(a), size_t lda,
   TEPHRITE_T b[], size_t ldb);
