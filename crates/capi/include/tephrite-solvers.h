/* The solvers, such as tephrite_dgesv and tephrite_dgesv_device. tephrite-precisions.h explains the macros. Include
 * tephrite.h instead.
 *
 * They take LAPACKE's arguments, leave LAPACK's factors, and return when the work is done. Pivots count from 1. `trans` is
 * 'N', 'T' or 'C', and `uplo` is 'U' or 'L'. B is n x nrhs, and is overwritten with X. */

#ifndef TEPHRITE_IS_HALF

/* P A = L U. With TEPHRITE_SINGULAR, the factors and the min(m, n) pivots are still complete. */
TEPHRITE_ROUTINE(getrf)
  (tephrite_context *cx, tephrite_order order, size_t m, size_t n, TEPHRITE_INOUT(a), size_t lda, int pivots[]);

/* op(A) X = B, from getrf's factors. With TEPHRITE_SINGULAR, B is as it was. */
TEPHRITE_ROUTINE(getrs)
  (tephrite_context *cx, tephrite_order order, char trans, size_t n, size_t nrhs, TEPHRITE_IN(a), size_t lda,
   const int pivots[], TEPHRITE_INOUT(b), size_t ldb);

/* getrf, then getrs. */
TEPHRITE_ROUTINE(gesv)
  (tephrite_context *cx, tephrite_order order, size_t n, size_t nrhs, TEPHRITE_INOUT(a), size_t lda, int pivots[],
   TEPHRITE_INOUT(b), size_t ldb);

/* A = L L^H or U^H U. The other triangle is not used. */
TEPHRITE_ROUTINE(potrf)
  (tephrite_context *cx, tephrite_order order, char uplo, size_t n, TEPHRITE_INOUT(a), size_t lda);

/* A X = B, from potrf's factor. */
TEPHRITE_ROUTINE(potrs)
  (tephrite_context *cx, tephrite_order order, char uplo, size_t n, size_t nrhs, TEPHRITE_IN(a), size_t lda,
   TEPHRITE_INOUT(b), size_t ldb);

/* potrf, then potrs. */
TEPHRITE_ROUTINE(posv)
  (tephrite_context *cx, tephrite_order order, char uplo, size_t n, size_t nrhs, TEPHRITE_INOUT(a), size_t lda,
   TEPHRITE_INOUT(b), size_t ldb);

/* Overwrite getrf's factors with the inverse of A, potrf's with the same triangle of it, and a triangle with its own.
 * `diag` is 'U' for a unit diagonal, or 'N'. With TEPHRITE_SINGULAR, nothing is changed. */
TEPHRITE_ROUTINE(getri)
  (tephrite_context *cx, tephrite_order order, size_t n, TEPHRITE_INOUT(a), size_t lda, const int pivots[]);
TEPHRITE_ROUTINE(potri)
  (tephrite_context *cx, tephrite_order order, char uplo, size_t n, TEPHRITE_INOUT(a), size_t lda);
TEPHRITE_ROUTINE(trtri)
  (tephrite_context *cx, tephrite_order order, char uplo, char diag, size_t n, TEPHRITE_INOUT(a), size_t lda);

/* det A = sign exp(log_abs), from getrf's factors. For a singular A, they are 0 and minus infinity. */
TEPHRITE_ROUTINE(gedet)
  (tephrite_context *cx, tephrite_order order, size_t n, TEPHRITE_IN(a), size_t lda, const int pivots[],
   TEPHRITE_T *sign, TEPHRITE_R *log_abs);

/* log det A, from potrf's factor. */
TEPHRITE_ROUTINE(podet)
  (tephrite_context *cx, tephrite_order order, size_t n, TEPHRITE_IN(a), size_t lda, TEPHRITE_R *log_det);

#endif
