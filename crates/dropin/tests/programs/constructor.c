/* A module that makes large calls while it is being loaded, and another when it is run. */
#include <unistd.h>

#include "check.h"

void dsgesv_(), dgetrf_();

__attribute__((constructor)) static void start(void) {
  alarm(60);
  check_product(300, 0);
  int n = 600, pivots[n], iter, info;
  unsigned seed = 1;
  double *a = malloc(n * n * sizeof *a), *b = calloc(n, sizeof *b), x[n];
  for (int i = 0; i < n * n; i++) b[i % n] += a[i] = uniform(&seed);
  dsgesv_(&n, I32(1), a, &n, pivots, b, &n, x, &n, NULL, NULL, &iter, &info);
  CHECK(info == 0 && fabs(x[0] - 1) < 1e-8);
  dgetrf_(I32(n * n / 20), I32(20), a, I32(n * n / 20), pivots, &info);
  CHECK(info == 0);
}

void run(void) { check_product(40, 0); }
