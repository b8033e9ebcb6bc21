/* What netlib's testers leave out: the other names, matcopy, gemmtr, and the ends of the range. */
#include <cblas.h>

#include "check.h"

void dgemm_64_(), scipy_dgemm_(), scipy_dgesv_64_(), dgetrf_(), dgetrs_(), dgetri_(), dpotrf_(), zgesv_(), dgemmtr_();
void domatcopy_(), zimatcopy_(), zrotg_(), drotg_(), dsgesv_(), dsposv_(), zcgesv_(), zcposv_();
void scipy_cblas_dgemm64_(int, int, int, int64_t, int64_t, int64_t, double, double *, int64_t, double *, int64_t,
                          double, double *, int64_t);
double complex zdotu_(), zdotc_();
float complex cdotc_();

#define I64(value) AT(int64_t, value)
#define ONE AT(double, 1)
#define ZERO AT(double, 0)
#define EQUAL(values, ...) CHECK(!memcmp(values, (__typeof__(*values)[]){__VA_ARGS__}, sizeof values))
#define NEAR(value, wanted) CHECK(cabs((value) - (wanted)) <= 1e-6 * cabs(wanted))

static char complaint[40];

void xerbla_(const char *name, const int *position, size_t length) {
  snprintf(complaint, sizeof complaint, "%.*s:%d", (int)length, name, *position);
}

static void other_names(void) {
  double a[] = {1, 2, 3, 4}, c[4], b[] = {7, 10};
  dgemm_64_("N", "T", I64(2), I64(2), I64(2), ONE, a, I64(2), a, I64(2), ZERO, c, I64(2));
  EQUAL(c, 10, 14, 14, 20);
  scipy_dgemm_("T", "N", I32(2), I32(2), I32(2), ONE, a, I32(2), a, I32(2), ZERO, c, I32(2));
  EQUAL(c, 5, 11, 11, 25);
  scipy_cblas_dgemm64_(CblasRowMajor, CblasNoTrans, CblasNoTrans, 2, 2, 2, 1, a, 2, a, 2, 0, c, 2);
  EQUAL(c, 7, 10, 15, 22);
  int64_t pivots[] = {-1, -1}, info = -1;
  scipy_dgesv_64_(I64(2), I64(1), a, I64(2), pivots, b, I64(2), &info);
  CHECK(info == 0);
  EQUAL(pivots, 2, 2);
  EQUAL(b, 1, 2);
}

static void copies_and_triangles(void) {
  double a[] = {1, 2, 3, 4, 5, 6}, b[6], c[] = {1, 1, 1, 1};
  domatcopy_("C", "T", I32(3), I32(2), AT(double, 2), a, I32(3), b, I32(2));
  EQUAL(b, 2, 8, 4, 10, 6, 12);
  dgemmtr_("U", "N", "N", I32(2), I32(1), ONE, a, I32(2), a + 2, I32(1), ONE, c, I32(2));
  EQUAL(c, 4, 1, 5, 9);
  cblas_dimatcopy(CblasRowMajor, CblasTrans, 2, 3, 1, a, 3, 2);
  EQUAL(a, 1, 4, 2, 5, 3, 6);
  double complex z[] = {1 + I, 2 + I, 3 + I, 4 + I}, w[4], two = 2;
  cblas_zomatcopy(CblasColMajor, CblasConjNoTrans, 2, 2, (double *)&two, (double *)z, 2, (double *)w, 2);
  EQUAL(w, 2 - 2 * I, 4 - 2 * I, 6 - 2 * I, 8 - 2 * I);
  zimatcopy_("c", "c", I32(2), I32(2), &two, z, I32(2), I32(2));
  EQUAL(z, 2 - 2 * I, 6 - 2 * I, 4 - 2 * I, 8 - 2 * I);
}

static void vectors(void) {
  double complex z[] = {1 + I, 1 + I, 1 + I}, a = 3e200 * I, s;
  CHECK(zdotu_(I32(3), z, I32(1), z, I32(1)) == 6 * I && zdotc_(I32(3), z, I32(1), z, I32(1)) == 6);
  CHECK(cdotc_(I32(1), AT(float complex, 1 + 2 * I), I32(1), AT(float complex, 1), I32(1)) == 1 - 2 * I);
  NEAR(cblas_snrm2(1, AT(float, 2e20f), 1), 2e20);
  NEAR(cblas_dnrm2(2, (double[]){3e-300, 4e-300}, 1), 5e-300);
  CHECK(cblas_dnrm2(2, (double[]){0, -INFINITY}, 1) == INFINITY);
  CHECK(cblas_idamax(5, (double[]){8, -7, 9, 5, 9}, 1) == 2);
  double y[3] = {0}, sum[] = {0}, c, r = -3e-200, b = 4e-200, sine;
  cblas_daxpy(3, 1, (double[]){1, 2, 3}, -1, y, 1);
  EQUAL(y, 3, 2, 1);
  cblas_daxpy(3, 1, y, 1, sum, 0);
  EQUAL(sum, 6);
  zrotg_(&a, AT(double complex, 4e200), &c, &s);
  NEAR(a, 5e200 * I), NEAR(c, 0.6), NEAR(s, 0.8 * I);
  drotg_(&r, &b, &c, &sine);
  NEAR(r, 5e-200), NEAR(c, -0.6), NEAR(sine, 0.8), NEAR(b, -1 / 0.6);
}

static void factorizations(void) {
  double ones[9] = {1, 1, 1, 1, 1, 1, 1, 1, 1}, b[] = {1, 2, 3}, a[] = {1, 3, 2, 4}, work[2];
  int pivots[3], info;
  dgetrf_(I32(3), I32(3), ones, I32(3), pivots, &info);
  CHECK(info == 2);
  EQUAL(pivots, 1, 2, 3);
  dgetrs_("N", I32(3), I32(1), ones, I32(3), pivots, b, I32(3), &info);
  CHECK(info == 0 && !isfinite(b[2]));
  dpotrf_("U", I32(2), (double[]){1, 1, 1, 1}, I32(2), &info);
  CHECK(info == 2);
  dgetrf_(I32(2), I32(2), a, I32(2), pivots, &info);
  dgetri_(I32(2), a, I32(2), pivots, work, I32(-1), &info);
  CHECK(info == 0 && work[0] >= 2 && a[0] == 3);
  dgetri_(I32(2), a, I32(2), pivots, work, I32(2), &info);
  NEAR(a[0], -2), NEAR(a[1], 1.5), NEAR(a[2], 1), NEAR(a[3], -0.5);
  double complex huge = 1e200 + 1e200 * I, x = huge;
  zgesv_(I32(1), I32(1), &huge, I32(1), pivots, &x, I32(1), &info);
  NEAR(x, 1);
  dgemm_("N", "N", I32(0), I32(2), I32(2), ONE, NULL, I32(1), a, I32(2), ZERO, NULL, I32(1));
  dgesv_(I32(0), I32(1), NULL, I32(1), NULL, NULL, I32(1), &info);
  CHECK(info == 0);
}

/* Solves by the driver, where A is the identity of order n but for a symmetric corner, and returns iter. */
static int mixed_solve(char driver, int n, double first, double beside, double second, int is_factored) {
  double a[64] = {0}, b[8] = {first, beside}, x[8];
  int pivots[8], iter = -9, info = -9;
  for (int i = 0; i < n; i++) a[i + i * n] = 1;
  a[0] = first, a[1] = a[n] = beside, a[n + 1] = second;
  if (driver == 'G') dsgesv_(&n, I32(1), a, &n, pivots, b, &n, x, &n, NULL, NULL, &iter, &info);
  else dsposv_("L", &n, I32(1), a, &n, b, &n, x, &n, NULL, NULL, &iter, &info);
  CHECK(info == 0 && fabs(x[0] - 1) + fabs(x[1]) < 1e-14 && b[0] == first);
  CHECK((a[n + 1] != second) == is_factored && (driver != 'G' || pivots[1] == 2));
  return iter;
}

static void mixed_precision(void) {
  for (const char *driver = "GP"; *driver; driver++) {
    CHECK(mixed_solve(*driver, 2, 3.1, 1.3, 2.7, 1) == -1 && mixed_solve(*driver, 7, 3.1, 1.3, 2.7, 1) == -1);
    CHECK(mixed_solve(*driver, 8, 3.1, 1.3, 2.7, 0) > 0);
    CHECK(mixed_solve(*driver, 8, 1e300, 1e299, 1e300, 1) == -2);
    CHECK(mixed_solve(*driver, 8, 1, 1, 1 + 0x1p-40, 1) == -3);
  }
  double complex x;
  int pivot, iter[2], info[2];
  zcgesv_(I32(1), I32(1), AT(double complex, 2), I32(1), &pivot, AT(double complex, 6 * I), I32(1), &x, I32(1), NULL, NULL,
          NULL, iter, info);
  NEAR(x, 3 * I);
  zcposv_("U", I32(1), I32(1), AT(double complex, 4), I32(1), AT(double complex, 8 * I), I32(1), &x, I32(1), NULL, NULL,
          NULL, iter + 1, info + 1);
  NEAR(x, 2 * I);
  EQUAL(iter, -1, -1), EQUAL(info, 0, 0);
}

/* Every value but those of an enum's own is illegal, even one that has the same letter in Fortran. */
static void illegal_enums(void) {
  const int firsts[] = {CblasRowMajor, CblasLeft, CblasUpper, CblasNoTrans, CblasNonUnit};
  for (int which = 0; which < 5; which++)
    for (int value = 0; value < 400; value++) {
      if (value >= firsts[which] && value < firsts[which] + 2 + (which == 3)) continue;
      int options[5];
      memcpy(options, firsts, sizeof options), options[which] = value, *complaint = 0;
      double b = 3;
      cblas_dtrmm(options[0], options[1], options[2], options[3], options[4], 1, 1, 2, ONE, 1, &b, 1);
      CHECK(b == 3 && !strncmp(complaint, "CBLAS_DTRMM:", 12) && atoi(complaint + 12) == which + 1);
    }
}

static void bad_arguments(void) {
  double a[4] = {0};
  int64_t info = 0;
  CHECK(!*complaint);
  dgemm_("N", "N", I32(2), I32(2), I32(2), ONE, a, I32(2), a, I32(1), ZERO, a, I32(2));
  CHECK(!strcmp(complaint, "DGEMM :10"));
  scipy_dgesv_64_(I64(2), I64(1), a, I64(1), NULL, a, I64(2), &info);
  CHECK(!strcmp(complaint, "DGESV :4") && info == -4);
  cblas_dgemv(CblasRowMajor, CblasNoTrans, 1, 2, 1, a, 1, a, 1, 0, a, 1);
  CHECK(!strcmp(complaint, "CBLAS_DGEMV:7"));
  cblas_domatcopy(CblasColMajor, CblasTrans, 1, 2, 1, a, 1, a + 2, 1);
  CHECK(!strcmp(complaint, "CBLAS_DOMATCOPY:9"));
  illegal_enums();
}

int main(void) { other_names(), copies_and_triangles(), vectors(), factorizations(), mixed_precision(), bad_arguments(); }
