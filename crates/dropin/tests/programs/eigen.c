/* What netlib's testers do not ask of the eigensolvers. */
#include "check.h"

void ssyevd_(), dsyevd_(), dsyevr_(), dsygvd_(), zheevd_64_();

static double work[200];
static int iwork[100], info;

static void queries_touch_nothing_else(void) {
  /* The nearest single-precision number is smaller than this length. */
  float length;
  ssyevd_("V", "L", I32(4096), NULL, I32(4096), NULL, &length, I32(-1), iwork, I32(0), &info);
  CHECK(info == 0 && (double)length >= 1 + 6 * 4096 + 2 * 4096 * 4096 && iwork[0] == 3 + 5 * 4096);
  double complex complex_length;
  int64_t n = 10, integers, wide_info = -1;
  zheevd_64_("V", "U", &n, NULL, &n, NULL, &complex_length, &n, work, AT(int64_t, -1), &integers, &n, &wide_info);
  CHECK(wide_info == 0 && complex_length == 120 && work[0] == 251 && integers == 53);
}

static void only_what_the_range_needs_is_used(void) {
  double a[] = {2, 1, 7, 2}, w[2], z[] = {9, 9, 9, 9};
  int m, supports[] = {0, 0, 0, 0, 9};
  dsyevr_("V", "I", "L", I32(2), a, I32(2), NULL, NULL, I32(2), I32(2), work, &m, w, z, I32(2), NULL, work, I32(200), iwork,
          I32(100), &info);
  CHECK(info == 0 && m == 1 && fabs(w[0] - 3) + fabs(z[0] * z[1] - 0.5) < 1e-14 && z[2] == 9);
  dsyevr_("V", "A", "L", I32(2), a, I32(2), NULL, NULL, NULL, NULL, work, &m, w, z, I32(2), supports, work, I32(200), iwork,
          I32(100), &info);
  CHECK(info == 0 && m == 2 && !memcmp(supports, (int[]){1, 2, 1, 2, 9}, sizeof supports));
}

static void failures_have_a_positive_info(void) {
  double w[2];
  for (int kind = 0; kind < 3; kind++) {
    double entry = (double[]){NAN, INFINITY, 1e308}[kind], a[] = {entry, entry, entry, entry};
    dsyevd_("V", "L", I32(2), a, I32(2), w, work, I32(200), iwork, I32(100), &info);
    CHECK(info == 1 && isnan(w[0]) && isnan(w[1]));
  }
  double a[] = {2, 1, 1, 2}, b[] = {1, 0, 0, -1};
  dsygvd_(I32(1), "V", "L", I32(2), a, I32(2), b, I32(2), w, work, I32(200), iwork, I32(100), &info);
  CHECK(info == 2 + 2);
}

int main(void) {
  queries_touch_nothing_else();
  only_what_the_range_needs_is_used();
  failures_have_a_positive_info();
}
