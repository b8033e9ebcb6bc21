/* Compares level 3 with OpenBLAS, on operands with NaN wherever nothing may be read or written.
 * With no arguments it runs every variant of every routine, and with two, one variant of one. */
#include <cblas.h>
#include <dlfcn.h>

#include "check.h"

enum { M = 150, N = 70, K = 165, LD = 170, LEN = LD * LD };
enum { GEMM, HEMM, SYMM, HERK, HER2K, SYR2K, TRMM, TRSM, ROUTINES };
static double complex a[LEN], b[LEN], ours[LEN], theirs[LEN];
static void *openblas;

static void fill(double complex *matrix, int order, int rows, int cols, int uplo, double scale) {
  static unsigned seed;
  for (int i = 0; i < LEN; i++) {
    int row = order == CblasColMajor ? i % LD : i / LD, col = order == CblasColMajor ? i / LD : i % LD;
    int is_used = row < rows && col < cols && (!uplo || (uplo == CblasLower ? row >= col : row <= col));
    matrix[i] = is_used ? scale * CMPLX(uniform(&seed), uniform(&seed)) + (row == col) : CMPLX(NAN, NAN);
  }
}

/* Calls both libraries, with `c` for the result. */
#define BOTH(name, ...)                                                \
  do {                                                                 \
    double complex *c = memcpy(theirs, ours, sizeof ours);             \
    ((__typeof__(&name))dlsym(openblas, #name))(order, __VA_ARGS__);   \
    c = ours;                                                          \
    name(order, __VA_ARGS__);                                          \
  } while (0)

static void compare(int routine, int variant) {
  int order = variant & 1 ? CblasRowMajor : CblasColMajor, uplo = variant & 2 ? CblasUpper : CblasLower;
  int side = variant & 4 ? CblasRight : CblasLeft, is_other = variant & 8;
  int m = side == CblasLeft ? M : N, n = side == CblasLeft ? N : M;
  int trans = !is_other ? CblasNoTrans : routine == SYR2K ? CblasTrans : CblasConjTrans;
  int diag = variant % 3 ? CblasNonUnit : CblasUnit, depth = side == CblasLeft ? K : 40;
  double complex alpha = CMPLX(0.7, -0.4), beta = variant % 3 ? CMPLX(1.3, 0.2) : 0;
  if (routine == GEMM) {
    int trans_b = uplo == CblasUpper ? CblasTrans : CblasNoTrans;
    fill(a, order, is_other ? K : m, is_other ? m : K, 0, 1);
    fill(b, order, trans_b == CblasTrans ? n : K, trans_b == CblasTrans ? K : n, 0, 1);
    fill(ours, order, beta ? m : 0, n, 0, 1);
    BOTH(cblas_zgemm, trans, trans_b, m, n, K, &alpha, a, LD, b, LD, &beta, c, LD);
  } else if (routine <= SYMM) {
    fill(a, order, M, M, uplo, 1), fill(b, order, m, n, 0, 1), fill(ours, order, beta ? m : 0, n, 0, 1);
    if (routine == HEMM) BOTH(cblas_zhemm, side, uplo, m, n, &alpha, a, LD, b, LD, &beta, c, LD);
    if (routine == SYMM) BOTH(cblas_zsymm, side, uplo, m, n, &alpha, a, LD, b, LD, &beta, c, LD);
  } else if (routine <= SYR2K) {
    fill(a, order, is_other ? depth : M, is_other ? M : depth, 0, 1);
    fill(b, order, is_other ? depth : M, is_other ? M : depth, 0, 1);
    fill(ours, order, beta ? M : 0, M, uplo, 1);
    if (routine == HERK) BOTH(cblas_zherk, uplo, trans, M, depth, creal(alpha), a, LD, creal(beta), c, LD);
    if (routine == HER2K) BOTH(cblas_zher2k, uplo, trans, M, depth, &alpha, a, LD, b, LD, creal(beta), c, LD);
    if (routine == SYR2K) BOTH(cblas_zsyr2k, uplo, trans, M, depth, &alpha, a, LD, b, LD, &beta, c, LD);
  } else {
    fill(a, order, M, M, uplo, 0.05), fill(ours, order, m, n, 0, 1);
    for (int i = 0; diag == CblasUnit && i < M; i++) a[i + i * LD] = NAN;
    if (routine == TRMM) BOTH(cblas_ztrmm, side, uplo, trans, diag, m, n, &alpha, a, LD, c, LD);
    if (routine == TRSM) BOTH(cblas_ztrsm, side, uplo, trans, diag, m, n, &alpha, a, LD, c, LD);
  }
  int numbers = 0;
  for (int i = 0; i < LEN; i++) {
    numbers += !isnan(creal(theirs[i]));
    if (isnan(creal(theirs[i])) ? isnan(creal(ours[i])) : cabs(ours[i] - theirs[i]) < 1e-11) continue;
    fprintf(stderr, "routine %d, variant %d: element %d differs\n", routine, variant, i);
    _Exit(1);
  }
  CHECK(numbers >= M * N);
}

int main(int count, char **arguments) {
  CHECK((openblas = dlopen("libopenblas.so.0", RTLD_LAZY)));
  if (count == 3) compare(atoi(arguments[1]), atoi(arguments[2]));
  for (int job = 0; count == 1 && job < 16 * ROUTINES; job++) compare(job / 16, job % 16);
}
