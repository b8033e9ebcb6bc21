/* What netlib's testers do not ask of the SVD, least squares and pivoted QR. */
#include "check.h"

void dgesdd_(), dgesvd_(), dgelsd_(), dgels_(), dgeqp3_(), zgelsd_();

static double work[200];
static int iwork[100], info;

static void what_is_not_finite_is_an_error(void) {
  for (int kind = 0; kind < 2; kind++) {
    double a[] = {1, kind ? NAN : INFINITY, 2, 3}, s[2], u[4], vt[4], b[] = {1, 1};
    dgesdd_("A", I32(2), I32(2), a, I32(2), s, u, I32(2), vt, I32(2), work, I32(200), iwork, &info);
    CHECK(info == -4 && isnan(s[0]));
    dgesvd_("A", "N", I32(2), I32(2), a, I32(2), s, u, I32(2), NULL, I32(1), work, I32(200), &info);
    CHECK(info == 1);
    dgelsd_(I32(2), I32(2), I32(1), a, I32(2), b, I32(2), s, AT(double, -1), iwork, work, I32(200), iwork + 1, &info);
    CHECK(info == 1 && b[0] == 1);
    int jpvt[] = {0, 0};
    dgeqp3_(I32(2), I32(2), a, I32(2), jpvt, s, work, I32(200), &info);
    CHECK(info == 0 && isnan(a[0]) && jpvt[0] + jpvt[1] == 3);
  }
}

static void only_an_exact_zero_stops_gels(void) {
  double a[] = {1, 0, 1, 1e-20}, b[] = {2, 1e-20};
  dgels_("N", I32(2), I32(2), I32(1), a, I32(2), b, I32(2), work, I32(200), &info);
  CHECK(info == 0 && fabs(b[0] - 1) + fabs(b[1] - 1) < 1e-14 && work[0] == 200);
  dgels_("N", I32(2), I32(2), I32(1), (double[]){1, 0, 1, 0}, I32(2), b, I32(2), work, I32(200), &info);
  CHECK(info == 2);
}

static void a_query_of_gelsd_fills_all_three(void) {
  double complex length;
  work[0] = iwork[0] = -1;
  zgelsd_(I32(9), I32(5), I32(1), NULL, I32(9), NULL, I32(9), NULL, NULL, NULL, &length, I32(-1), work, iwork, &info);
  CHECK(info == 0 && creal(length) >= 1 && work[0] >= 1 && iwork[0] >= 1);
}

int main(void) {
  what_is_not_finite_is_an_error();
  only_an_exact_zero_stops_gels();
  a_query_of_gelsd_fills_all_three();
}
