/* The routines of levels 1 to 3, which return a clblasStatus. Include clBLAS.h instead.
 *
 * CLBLAS_T            the element type: cl_float, cl_double, FloatComplex or DoubleComplex
 * CLBLAS_R            the type of its real part
 * CLBLAS_ELEMENTS(a)  cl_mem a, size_t a_offset
 * CLBLAS_VECTOR(x)    cl_mem x, size_t x_offset, int incx
 * CLBLAS_MATRIX(a)    cl_mem a, size_t a_offset, size_t lda
 * CLBLAS_QUEUES       cl_uint queue_count, cl_command_queue *queues,
 *                     cl_uint wait_count, const cl_event *waits, cl_event *events
 *
 * Offsets count elements. `scratch` is not used, and may be NULL. */

/* Level 1 */

/* x and y exchanged */
CLBLAS_ONE_OF(clblasSswap, clblasDswap, clblasCswap, clblasZswap)
  (size_t n, CLBLAS_VECTOR(x), CLBLAS_VECTOR(y), CLBLAS_QUEUES);

/* x = alpha x */
CLBLAS_ONE_OF(clblasSscal, clblasDscal, clblasCscal, clblasZscal)
  (size_t n, CLBLAS_T alpha, CLBLAS_VECTOR(x), CLBLAS_QUEUES);

/* y = x */
CLBLAS_ONE_OF(clblasScopy, clblasDcopy, clblasCcopy, clblasZcopy)
  (size_t n, CLBLAS_VECTOR(x), CLBLAS_VECTOR(y), CLBLAS_QUEUES);

/* y = alpha x + y */
CLBLAS_ONE_OF(clblasSaxpy, clblasDaxpy, clblasCaxpy, clblasZaxpy)
  (size_t n, CLBLAS_T alpha, CLBLAS_VECTOR(x), CLBLAS_VECTOR(y), CLBLAS_QUEUES);

/* x^T y */
CLBLAS_ONE_OF(clblasSdot, clblasDdot, clblasCdotu, clblasZdotu)
  (size_t n, CLBLAS_ELEMENTS(result), CLBLAS_VECTOR(x), CLBLAS_VECTOR(y), cl_mem scratch, CLBLAS_QUEUES);

/* The Euclidean norm, and the sum of abs(re) + abs(im). The results are real. */
CLBLAS_ONE_OF(clblasSnrm2, clblasDnrm2, clblasScnrm2, clblasDznrm2)
  (size_t n, CLBLAS_ELEMENTS(result), CLBLAS_VECTOR(x), cl_mem scratch, CLBLAS_QUEUES);
CLBLAS_ONE_OF(clblasSasum, clblasDasum, clblasScasum, clblasDzasum)
  (size_t n, CLBLAS_ELEMENTS(result), CLBLAS_VECTOR(x), cl_mem scratch, CLBLAS_QUEUES);

/* The index from 1 of the first largest abs(re) + abs(im), as a cl_uint */
CLBLAS_ONE_OF(clblasiSamax, clblasiDamax, clblasiCamax, clblasiZamax)
  (size_t n, CLBLAS_ELEMENTS(result), CLBLAS_VECTOR(x), cl_mem scratch, CLBLAS_QUEUES);

/* Making and applying a plane rotation. c is real. */
CLBLAS_ONE_OF(clblasSrotg, clblasDrotg, clblasCrotg, clblasZrotg)
  (CLBLAS_ELEMENTS(a), CLBLAS_ELEMENTS(b), CLBLAS_ELEMENTS(c), CLBLAS_ELEMENTS(s), CLBLAS_QUEUES);
CLBLAS_ONE_OF(clblasSrot, clblasDrot, clblasCsrot, clblasZdrot)
  (size_t n, CLBLAS_VECTOR(x), CLBLAS_VECTOR(y), CLBLAS_R c, CLBLAS_R s, CLBLAS_QUEUES);

#ifdef CLBLAS_IS_COMPLEX

/* x = alpha x, for a real alpha */
CLBLAS_ONE_OF(_, _, clblasCsscal, clblasZdscal)
  (size_t n, CLBLAS_R alpha, CLBLAS_VECTOR(x), CLBLAS_QUEUES);

/* x^H y */
CLBLAS_ONE_OF(_, _, clblasCdotc, clblasZdotc)
  (size_t n, CLBLAS_ELEMENTS(result), CLBLAS_VECTOR(x), CLBLAS_VECTOR(y), cl_mem scratch, CLBLAS_QUEUES);
#else
/* Making and applying a modified rotation, which has five parameters */
CLBLAS_ONE_OF(clblasSrotmg, clblasDrotmg, _, _)
  (CLBLAS_ELEMENTS(d1), CLBLAS_ELEMENTS(d2), CLBLAS_ELEMENTS(x1), CLBLAS_ELEMENTS(y1), CLBLAS_ELEMENTS(param),
   CLBLAS_QUEUES);
CLBLAS_ONE_OF(clblasSrotm, clblasDrotm, _, _)
  (size_t n, CLBLAS_VECTOR(x), CLBLAS_VECTOR(y), CLBLAS_ELEMENTS(param), CLBLAS_QUEUES);
#endif

/* Level 2. Each group has its dense, banded and packed forms in that order. */

/* y = alpha op(A) x + beta y */
CLBLAS_ONE_OF(clblasSgemv, clblasDgemv, clblasCgemv, clblasZgemv)
  (clblasOrder order, clblasTranspose trans, size_t m, size_t n, CLBLAS_T alpha, CLBLAS_MATRIX(a), CLBLAS_VECTOR(x),
   CLBLAS_T beta, CLBLAS_VECTOR(y), CLBLAS_QUEUES);
CLBLAS_ONE_OF(clblasSgbmv, clblasDgbmv, clblasCgbmv, clblasZgbmv)
  (clblasOrder order, clblasTranspose trans, size_t m, size_t n, size_t kl, size_t ku, CLBLAS_T alpha,
   CLBLAS_MATRIX(a), CLBLAS_VECTOR(x), CLBLAS_T beta, CLBLAS_VECTOR(y), CLBLAS_QUEUES);

/* y = alpha A x + beta y, for a Hermitian A */
CLBLAS_ONE_OF(clblasSsymv, clblasDsymv, clblasChemv, clblasZhemv)
  (clblasOrder order, clblasUplo uplo, size_t n, CLBLAS_T alpha, CLBLAS_MATRIX(a), CLBLAS_VECTOR(x), CLBLAS_T beta,
   CLBLAS_VECTOR(y), CLBLAS_QUEUES);
CLBLAS_ONE_OF(clblasSsbmv, clblasDsbmv, clblasChbmv, clblasZhbmv)
  (clblasOrder order, clblasUplo uplo, size_t n, size_t k, CLBLAS_T alpha, CLBLAS_MATRIX(a), CLBLAS_VECTOR(x),
   CLBLAS_T beta, CLBLAS_VECTOR(y), CLBLAS_QUEUES);
CLBLAS_ONE_OF(clblasSspmv, clblasDspmv, clblasChpmv, clblasZhpmv)
  (clblasOrder order, clblasUplo uplo, size_t n, CLBLAS_T alpha, CLBLAS_ELEMENTS(a), CLBLAS_VECTOR(x), CLBLAS_T beta,
   CLBLAS_VECTOR(y), CLBLAS_QUEUES);

/* x = op(A) x, for a triangular A */
CLBLAS_ONE_OF(clblasStrmv, clblasDtrmv, clblasCtrmv, clblasZtrmv)
  (clblasOrder order, clblasUplo uplo, clblasTranspose trans, clblasDiag diag, size_t n, CLBLAS_MATRIX(a),
   CLBLAS_VECTOR(x), cl_mem scratch, CLBLAS_QUEUES);
CLBLAS_ONE_OF(clblasStbmv, clblasDtbmv, clblasCtbmv, clblasZtbmv)
  (clblasOrder order, clblasUplo uplo, clblasTranspose trans, clblasDiag diag, size_t n, size_t k, CLBLAS_MATRIX(a),
   CLBLAS_VECTOR(x), cl_mem scratch, CLBLAS_QUEUES);
CLBLAS_ONE_OF(clblasStpmv, clblasDtpmv, clblasCtpmv, clblasZtpmv)
  (clblasOrder order, clblasUplo uplo, clblasTranspose trans, clblasDiag diag, size_t n, CLBLAS_ELEMENTS(a),
   CLBLAS_VECTOR(x), cl_mem scratch, CLBLAS_QUEUES);

/* x = op(A)^-1 x, for a triangular A */
CLBLAS_ONE_OF(clblasStrsv, clblasDtrsv, clblasCtrsv, clblasZtrsv)
  (clblasOrder order, clblasUplo uplo, clblasTranspose trans, clblasDiag diag, size_t n, CLBLAS_MATRIX(a),
   CLBLAS_VECTOR(x), CLBLAS_QUEUES);
CLBLAS_ONE_OF(clblasStbsv, clblasDtbsv, clblasCtbsv, clblasZtbsv)
  (clblasOrder order, clblasUplo uplo, clblasTranspose trans, clblasDiag diag, size_t n, size_t k, CLBLAS_MATRIX(a),
   CLBLAS_VECTOR(x), CLBLAS_QUEUES);
CLBLAS_ONE_OF(clblasStpsv, clblasDtpsv, clblasCtpsv, clblasZtpsv)
  (clblasOrder order, clblasUplo uplo, clblasTranspose trans, clblasDiag diag, size_t n, CLBLAS_ELEMENTS(a),
   CLBLAS_VECTOR(x), CLBLAS_QUEUES);

/* A += alpha x y^T */
CLBLAS_ONE_OF(clblasSger, clblasDger, clblasCgeru, clblasZgeru)
  (clblasOrder order, size_t m, size_t n, CLBLAS_T alpha, CLBLAS_VECTOR(x), CLBLAS_VECTOR(y), CLBLAS_MATRIX(a),
   CLBLAS_QUEUES);

/* A += alpha x x^H */
CLBLAS_ONE_OF(clblasSsyr, clblasDsyr, clblasCher, clblasZher)
  (clblasOrder order, clblasUplo uplo, size_t n, CLBLAS_R alpha, CLBLAS_VECTOR(x), CLBLAS_MATRIX(a), CLBLAS_QUEUES);
CLBLAS_ONE_OF(clblasSspr, clblasDspr, clblasChpr, clblasZhpr)
  (clblasOrder order, clblasUplo uplo, size_t n, CLBLAS_R alpha, CLBLAS_VECTOR(x), CLBLAS_ELEMENTS(a), CLBLAS_QUEUES);

/* A += alpha x y^H + conj(alpha) y x^H */
CLBLAS_ONE_OF(clblasSsyr2, clblasDsyr2, clblasCher2, clblasZher2)
  (clblasOrder order, clblasUplo uplo, size_t n, CLBLAS_T alpha, CLBLAS_VECTOR(x), CLBLAS_VECTOR(y), CLBLAS_MATRIX(a),
   CLBLAS_QUEUES);
CLBLAS_ONE_OF(clblasSspr2, clblasDspr2, clblasChpr2, clblasZhpr2)
  (clblasOrder order, clblasUplo uplo, size_t n, CLBLAS_T alpha, CLBLAS_VECTOR(x), CLBLAS_VECTOR(y),
   CLBLAS_ELEMENTS(a), CLBLAS_QUEUES);

#ifdef CLBLAS_IS_COMPLEX

/* A += alpha x y^H */
CLBLAS_ONE_OF(_, _, clblasCgerc, clblasZgerc)
  (clblasOrder order, size_t m, size_t n, CLBLAS_T alpha, CLBLAS_VECTOR(x), CLBLAS_VECTOR(y), CLBLAS_MATRIX(a),
   CLBLAS_QUEUES);
#endif

/* Level 3 */

/* C = alpha op(A) op(B) + beta C */
CLBLAS_ONE_OF(clblasSgemm, clblasDgemm, clblasCgemm, clblasZgemm)
  (clblasOrder order, clblasTranspose trans_a, clblasTranspose trans_b, size_t m, size_t n, size_t k, CLBLAS_T alpha,
   CLBLAS_MATRIX(a), CLBLAS_MATRIX(b), CLBLAS_T beta, CLBLAS_MATRIX(c), CLBLAS_QUEUES);

/* C = alpha A B + beta C or alpha B A + beta C, for a symmetric A */
CLBLAS_ONE_OF(clblasSsymm, clblasDsymm, clblasCsymm, clblasZsymm)
  (clblasOrder order, clblasSide side, clblasUplo uplo, size_t m, size_t n, CLBLAS_T alpha, CLBLAS_MATRIX(a),
   CLBLAS_MATRIX(b), CLBLAS_T beta, CLBLAS_MATRIX(c), CLBLAS_QUEUES);

/* B = alpha op(A) B or alpha B op(A), for a triangular A; and the same with its inverse */
CLBLAS_ONE_OF(clblasStrmm, clblasDtrmm, clblasCtrmm, clblasZtrmm)
  (clblasOrder order, clblasSide side, clblasUplo uplo, clblasTranspose trans, clblasDiag diag, size_t m, size_t n,
   CLBLAS_T alpha, CLBLAS_MATRIX(a), CLBLAS_MATRIX(b), CLBLAS_QUEUES);
CLBLAS_ONE_OF(clblasStrsm, clblasDtrsm, clblasCtrsm, clblasZtrsm)
  (clblasOrder order, clblasSide side, clblasUplo uplo, clblasTranspose trans, clblasDiag diag, size_t m, size_t n,
   CLBLAS_T alpha, CLBLAS_MATRIX(a), CLBLAS_MATRIX(b), CLBLAS_QUEUES);

/* C = alpha op(A) op(A)^T + beta C; C = alpha op(A) op(B)^T + alpha op(B) op(A)^T + beta C */
CLBLAS_ONE_OF(clblasSsyrk, clblasDsyrk, clblasCsyrk, clblasZsyrk)
  (clblasOrder order, clblasUplo uplo, clblasTranspose trans, size_t n, size_t k, CLBLAS_T alpha, CLBLAS_MATRIX(a),
   CLBLAS_T beta, CLBLAS_MATRIX(c), CLBLAS_QUEUES);
CLBLAS_ONE_OF(clblasSsyr2k, clblasDsyr2k, clblasCsyr2k, clblasZsyr2k)
  (clblasOrder order, clblasUplo uplo, clblasTranspose trans, size_t n, size_t k, CLBLAS_T alpha, CLBLAS_MATRIX(a),
   CLBLAS_MATRIX(b), CLBLAS_T beta, CLBLAS_MATRIX(c), CLBLAS_QUEUES);

#ifdef CLBLAS_IS_COMPLEX

/* The Hermitian forms of symm, syrk and syr2k */
CLBLAS_ONE_OF(_, _, clblasChemm, clblasZhemm)
  (clblasOrder order, clblasSide side, clblasUplo uplo, size_t m, size_t n, CLBLAS_T alpha, CLBLAS_MATRIX(a),
   CLBLAS_MATRIX(b), CLBLAS_T beta, CLBLAS_MATRIX(c), CLBLAS_QUEUES);
CLBLAS_ONE_OF(_, _, clblasCherk, clblasZherk)
  (clblasOrder order, clblasUplo uplo, clblasTranspose trans, size_t n, size_t k, CLBLAS_R alpha, CLBLAS_MATRIX(a),
   CLBLAS_R beta, CLBLAS_MATRIX(c), CLBLAS_QUEUES);
CLBLAS_ONE_OF(_, _, clblasCher2k, clblasZher2k)
  (clblasOrder order, clblasUplo uplo, clblasTranspose trans, size_t n, size_t k, CLBLAS_T alpha, CLBLAS_MATRIX(a),
   CLBLAS_MATRIX(b), CLBLAS_R beta, CLBLAS_MATRIX(c), CLBLAS_QUEUES);
#endif

#undef CLBLAS_ONE_OF
#undef CLBLAS_T
#undef CLBLAS_R
