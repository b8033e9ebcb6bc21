/* The solvers, such as tephrite_dgesv and tephrite_dgesv_device. tephrite-precisions.h explains the macros. Include
 * tephrite.h instead.
 *
 * Their arguments follow LAPACKE's. They leave LAPACK's factors, and return when the work is done. Pivots count from 1.
 * `trans` is 'N', 'T' or 'C', and `uplo` is 'U' or 'L'. B is n x nrhs, and is overwritten with X unless there is an x. */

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

/* A = L D L^T or U D U^T for a symmetric matrix, the solve with those factors, and both. The other triangle is not used.
 * A block of order 2 has negative pivots. With TEPHRITE_SINGULAR, the factors are still complete, and B is as it was. */
TEPHRITE_ROUTINE(sytrf)
  (tephrite_context *cx, tephrite_order order, char uplo, size_t n, TEPHRITE_INOUT(a), size_t lda, int pivots[]);
TEPHRITE_ROUTINE(sytrs)
  (tephrite_context *cx, tephrite_order order, char uplo, size_t n, size_t nrhs, TEPHRITE_IN(a), size_t lda,
   const int pivots[], TEPHRITE_INOUT(b), size_t ldb);
TEPHRITE_ROUTINE(sysv)
  (tephrite_context *cx, tephrite_order order, char uplo, size_t n, size_t nrhs, TEPHRITE_INOUT(a), size_t lda,
   int pivots[], TEPHRITE_INOUT(b), size_t ldb);

#ifdef TEPHRITE_IS_COMPLEX
/* The same for a Hermitian matrix. */
TEPHRITE_ROUTINE(hetrf)
  (tephrite_context *cx, tephrite_order order, char uplo, size_t n, TEPHRITE_INOUT(a), size_t lda, int pivots[]);
TEPHRITE_ROUTINE(hetrs)
  (tephrite_context *cx, tephrite_order order, char uplo, size_t n, size_t nrhs, TEPHRITE_IN(a), size_t lda,
   const int pivots[], TEPHRITE_INOUT(b), size_t ldb);
TEPHRITE_ROUTINE(hesv)
  (tephrite_context *cx, tephrite_order order, char uplo, size_t n, size_t nrhs, TEPHRITE_INOUT(a), size_t lda,
   int pivots[], TEPHRITE_INOUT(b), size_t ldb);
#endif

/* The numbers of positive, negative and zero eigenvalues, in three `counts`, from a real sytrf's factors or hetrf's. */
#ifdef TEPHRITE_IS_COMPLEX
TEPHRITE_ROUTINE(heinertia)
#else
TEPHRITE_ROUTINE(syinertia)
#endif
  (tephrite_context *cx, tephrite_order order, char uplo, size_t n, TEPHRITE_IN(a), size_t lda, const int pivots[],
   int counts[]);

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

/* The 1-norm of a Hermitian matrix, from one triangle. */
TEPHRITE_ROUTINE(lanhe)
  (tephrite_context *cx, tephrite_order order, char uplo, size_t n, TEPHRITE_IN(a), size_t lda, TEPHRITE_R *value);

/* Estimate the reciprocal condition number, from the factors and the norm of A itself. `norm` is '1', 'O' or 'I'. */
TEPHRITE_ROUTINE(gecon)
  (tephrite_context *cx, tephrite_order order, char norm, size_t n, TEPHRITE_IN(a), size_t lda, TEPHRITE_R anorm,
   TEPHRITE_R *rcond);
TEPHRITE_ROUTINE(pocon)
  (tephrite_context *cx, tephrite_order order, char uplo, size_t n, TEPHRITE_IN(a), size_t lda, TEPHRITE_R anorm,
   TEPHRITE_R *rcond);

/* The same for a triangle, such as the R of QR, in the 1-norm. */
TEPHRITE_ROUTINE(trcon)
  (tephrite_context *cx, tephrite_order order, char uplo, size_t n, TEPHRITE_IN(a), size_t lda, TEPHRITE_R *rcond);

/* Powers of two that bring the largest modulus of each row and column to between 1 and 2, or the diagonal of a positive
 * definite matrix to between 1 and 4. A line that cannot be brought there has the factor 1. */
TEPHRITE_ROUTINE(geequ)
  (tephrite_context *cx, tephrite_order order, size_t m, size_t n, TEPHRITE_IN(a), size_t lda, TEPHRITE_R r[],
   TEPHRITE_R c[]);
TEPHRITE_ROUTINE(poequ)
  (tephrite_context *cx, tephrite_order order, size_t n, TEPHRITE_IN(a), size_t lda, TEPHRITE_R s[]);

/* A = diag(r) A diag(c), in the triangle 'U' or 'L', or in all of it for 'A'. */
TEPHRITE_ROUTINE(laqge)
  (tephrite_context *cx, tephrite_order order, char uplo, size_t m, size_t n, TEPHRITE_INOUT(a), size_t lda,
   const TEPHRITE_R r[], const TEPHRITE_R c[]);

/* Improve X, given A and its factors af. Each column gets a bound on its relative error in ferr, and its componentwise
 * backward error in berr. */
TEPHRITE_ROUTINE(gerfs)
  (tephrite_context *cx, tephrite_order order, char trans, size_t n, size_t nrhs, TEPHRITE_IN(a), size_t lda,
   TEPHRITE_IN(af), size_t ldaf, const int pivots[], TEPHRITE_IN(b), size_t ldb, TEPHRITE_INOUT(x), size_t ldx,
   TEPHRITE_R ferr[], TEPHRITE_R berr[]);
TEPHRITE_ROUTINE(porfs)
  (tephrite_context *cx, tephrite_order order, char uplo, size_t n, size_t nrhs, TEPHRITE_IN(a), size_t lda,
   TEPHRITE_IN(af), size_t ldaf, TEPHRITE_IN(b), size_t ldb, TEPHRITE_INOUT(x), size_t ldx,
   TEPHRITE_R ferr[], TEPHRITE_R berr[]);

/* Equilibrate, factor, estimate rcond, solve and refine, and leave A and B as they are. `growth` is the largest modulus
 * in U over that in the scaled A. The status is TEPHRITE_ILL_CONDITIONED if rcond is NaN or below the unit roundoff. */
TEPHRITE_ROUTINE(gesvx)
  (tephrite_context *cx, tephrite_order order, char trans, size_t n, size_t nrhs, TEPHRITE_IN(a), size_t lda,
   TEPHRITE_IN(b), size_t ldb, TEPHRITE_INOUT(x), size_t ldx, TEPHRITE_R *rcond, TEPHRITE_R ferr[], TEPHRITE_R berr[],
   TEPHRITE_R *growth);
TEPHRITE_ROUTINE(posvx)
  (tephrite_context *cx, tephrite_order order, char uplo, size_t n, size_t nrhs, TEPHRITE_IN(a), size_t lda,
   TEPHRITE_IN(b), size_t ldb, TEPHRITE_INOUT(x), size_t ldx, TEPHRITE_R *rcond, TEPHRITE_R ferr[], TEPHRITE_R berr[]);

#ifdef TEPHRITE_IS_DOUBLE
/* A X = B to double precision, with factors in single. A stays as it is, unless a negative route leaves its factors there.
 * `steps` counts the solves with the single-precision factors, after the first. */
TEPHRITE_ROUTINE(gesv_mixed)
  (tephrite_context *cx, tephrite_order order, size_t n, size_t nrhs, TEPHRITE_INOUT(a), size_t lda, int pivots[],
   TEPHRITE_IN(b), size_t ldb, TEPHRITE_INOUT(x), size_t ldx, tephrite_route *route, int *steps);
TEPHRITE_ROUTINE(posv_mixed)
  (tephrite_context *cx, tephrite_order order, char uplo, size_t n, size_t nrhs, TEPHRITE_INOUT(a), size_t lda,
   TEPHRITE_IN(b), size_t ldb, TEPHRITE_INOUT(x), size_t ldx, tephrite_route *route, int *steps);
#endif

/* A = Q R, with R and the Householder vectors left in A, and their min(m, n) factors in tau. */
TEPHRITE_ROUTINE(geqrf)
  (tephrite_context *cx, tephrite_order order, size_t m, size_t n, TEPHRITE_INOUT(a), size_t lda, TEPHRITE_T tau[]);

/* The same for A P, where each step takes the column of which most is left, so that the diagonal of R falls. Column j of
 * A P is column jpvt[j] of A, counted from 1. Set all n to 0 beforehand: a column with any other entry comes first. */
TEPHRITE_ROUTINE(geqp3)
  (tephrite_context *cx, tephrite_order order, size_t m, size_t n, TEPHRITE_INOUT(a), size_t lda, int jpvt[],
   TEPHRITE_T tau[]);

/* C = op(Q) C for the side 'L', or C op(Q) for 'R', where C is m x n, and Q is made of geqrf's first k reflectors. */
#ifdef TEPHRITE_IS_COMPLEX
TEPHRITE_ROUTINE(unmqr)
#else
TEPHRITE_ROUTINE(ormqr)
#endif
  (tephrite_context *cx, tephrite_order order, char side, char trans, size_t m, size_t n, size_t k,
   TEPHRITE_IN(a), size_t lda, const TEPHRITE_T tau[], TEPHRITE_INOUT(c), size_t ldc);

/* Overwrites those k reflectors with the first n columns of Q, where k <= n <= m. */
#ifdef TEPHRITE_IS_COMPLEX
TEPHRITE_ROUTINE(ungqr)
#else
TEPHRITE_ROUTINE(orgqr)
#endif
  (tephrite_context *cx, tephrite_order order, size_t m, size_t n, size_t k, TEPHRITE_INOUT(a), size_t lda,
   const TEPHRITE_T tau[]);

/* op(A) X = B, by least squares if op(A) is tall, and with the least norm if it is wide. A is m x n, and is overwritten
 * with its factors. b has max(m, n) rows, and B and X start in the first. With TEPHRITE_RANK_DEFICIENT, B is as it was. */
TEPHRITE_ROUTINE(gels)
  (tephrite_context *cx, tephrite_order order, char trans, size_t m, size_t n, size_t nrhs,
   TEPHRITE_INOUT(a), size_t lda, TEPHRITE_INOUT(b), size_t ldb);

/* The same for A X = B of any rank, where A stays as it is. Of the best fits, X has the least norm. Singular values up to
 * rcond times the largest count as zero. With a negative rcond, the rank is judged on columns of unit length instead, so
 * that their units do not matter. s takes the min(m, n) singular values, or is NULL to save their time. */
TEPHRITE_ROUTINE(gelsd)
  (tephrite_context *cx, tephrite_order order, size_t m, size_t n, size_t nrhs, TEPHRITE_IN(a), size_t lda,
   TEPHRITE_INOUT(b), size_t ldb, TEPHRITE_R s[], TEPHRITE_R rcond, int *rank);

/* A = U diag(s) V^H, with the min(m, n) values in falling order. A stays as it is. A job is 'A' for a square matrix of
 * vectors, 'S' for one vector for each value, or 'N' for none, whose array is then not used. vt takes V^H. An infinity or
 * a NaN is TEPHRITE_INVALID_ARGUMENT. With TEPHRITE_OVERFLOW, nothing is written. */
TEPHRITE_ROUTINE(gesvd)
  (tephrite_context *cx, tephrite_order order, char jobu, char jobvt, size_t m, size_t n, TEPHRITE_IN(a), size_t lda,
   TEPHRITE_R s[], TEPHRITE_INOUT(u), size_t ldu, TEPHRITE_INOUT(vt), size_t ldvt);

/* Batches of `count` small systems, whose matrices start a stride of elements apart. The work is done where they lie.
 *
 * Each has n consecutive pivots, and an entry in `info`: 0, or LAPACK's positive info, or -1 for a pivot outside its
 * rows. A system that fails so keeps its B. -2 stands for a result with an infinity or a NaN. No system spoils another,
 * and the call still returns TEPHRITE_SUCCESS. */
TEPHRITE_ROUTINE(getrf_batch)
  (tephrite_context *cx, tephrite_order order, size_t n, TEPHRITE_INOUT(a), size_t lda, size_t stride_a,
   TEPHRITE_INTS_OUT(pivots), TEPHRITE_INTS_OUT(info), size_t count);
TEPHRITE_ROUTINE(getrs_batch)
  (tephrite_context *cx, tephrite_order order, char trans, size_t n, size_t nrhs, TEPHRITE_IN(a), size_t lda,
   size_t stride_a, TEPHRITE_INTS_IN(pivots), TEPHRITE_INOUT(b), size_t ldb, size_t stride_b,
   TEPHRITE_INTS_OUT(info), size_t count);
TEPHRITE_ROUTINE(potrf_batch)
  (tephrite_context *cx, tephrite_order order, char uplo, size_t n, TEPHRITE_INOUT(a), size_t lda, size_t stride_a,
   TEPHRITE_INTS_OUT(info), size_t count);
TEPHRITE_ROUTINE(potrs_batch)
  (tephrite_context *cx, tephrite_order order, char uplo, size_t n, size_t nrhs, TEPHRITE_IN(a), size_t lda,
   size_t stride_a, TEPHRITE_INOUT(b), size_t ldb, size_t stride_b, TEPHRITE_INTS_OUT(info), size_t count);

/* The n eigenvalues w of a real symmetric or complex Hermitian matrix, in rising order, from one triangle. With the `jobz`
 * 'V', its eigenvectors overwrite the columns of A, and with 'N', A stays as it is. An infinity or a NaN is
 * TEPHRITE_INVALID_ARGUMENT. With TEPHRITE_OVERFLOW, nothing is written. */
#ifdef TEPHRITE_IS_COMPLEX
TEPHRITE_ROUTINE(heevd)
#else
TEPHRITE_ROUTINE(syevd)
#endif
  (tephrite_context *cx, tephrite_order order, char jobz, char uplo, size_t n, TEPHRITE_INOUT(a), size_t lda,
   TEPHRITE_R w[]);

/* The same for a `range`: 'A' for all, 'V' for those above vl and up to vu, or 'I' for numbers il to iu, counted from 1.
 * The m that are found go to the start of w, which needs room for n, and their vectors to the first columns of A. */
#ifdef TEPHRITE_IS_COMPLEX
TEPHRITE_ROUTINE(heevdx)
#else
TEPHRITE_ROUTINE(syevdx)
#endif
  (tephrite_context *cx, tephrite_order order, char jobz, char range, char uplo, size_t n, TEPHRITE_INOUT(a), size_t lda,
   TEPHRITE_R vl, TEPHRITE_R vu, size_t il, size_t iu, int *m, TEPHRITE_R w[]);

/* Those two for A x = w B x, A B x = w x or B A x = w x, as `itype` is 1, 2 or 3. The triangle of B is overwritten with its
 * Cholesky factor. With TEPHRITE_NOT_POSITIVE_DEFINITE, both are as they were, and tephrite_last_info is a column of B. */
#ifdef TEPHRITE_IS_COMPLEX
TEPHRITE_ROUTINE(hegvd)
#else
TEPHRITE_ROUTINE(sygvd)
#endif
  (tephrite_context *cx, tephrite_order order, int itype, char jobz, char uplo, size_t n, TEPHRITE_INOUT(a), size_t lda,
   TEPHRITE_INOUT(b), size_t ldb, TEPHRITE_R w[]);
#ifdef TEPHRITE_IS_COMPLEX
TEPHRITE_ROUTINE(hegvdx)
#else
TEPHRITE_ROUTINE(sygvdx)
#endif
  (tephrite_context *cx, tephrite_order order, int itype, char jobz, char range, char uplo, size_t n,
   TEPHRITE_INOUT(a), size_t lda, TEPHRITE_INOUT(b), size_t ldb, TEPHRITE_R vl, TEPHRITE_R vu, size_t il, size_t iu,
   int *m, TEPHRITE_R w[]);

/* The eigenvalues of a batch, n consecutive ones for each matrix. The vectors overwrite it, and with the `jobz` 'N' it
 * becomes arbitrary. Its `info` is 0, or 1 if an entry is not finite, 2 if a value overflows, and 3 if none converges. */
#ifdef TEPHRITE_IS_COMPLEX
TEPHRITE_ROUTINE(heev_batch)
#else
TEPHRITE_ROUTINE(syev_batch)
#endif
  (tephrite_context *cx, tephrite_order order, char jobz, char uplo, size_t n, TEPHRITE_INOUT(a), size_t lda,
   size_t stride_a, TEPHRITE_REALS_OUT(w), TEPHRITE_INTS_OUT(info), size_t count);

/* The SVDs of a batch, with min(m, n) consecutive values for each matrix, and the same `info`. */
TEPHRITE_ROUTINE(gesvd_batch)
  (tephrite_context *cx, tephrite_order order, char jobu, char jobvt, size_t m, size_t n, TEPHRITE_IN(a), size_t lda,
   size_t stride_a, TEPHRITE_REALS_OUT(s), TEPHRITE_INOUT(u), size_t ldu, size_t stride_u, TEPHRITE_INOUT(vt),
   size_t ldvt, size_t stride_vt, TEPHRITE_INTS_OUT(info), size_t count);

#endif
