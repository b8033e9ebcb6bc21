/* Solves a system of the given order by the named driver. */
#include "check.h"

void dposv_(const char *, int *, int *, double *, int *, double *, int *, int *);

int main(int count, char **arguments) {
  CHECK(count == 3);
  int n = atoi(arguments[2]), is_general = !strcmp(arguments[1], "dgesv"), info = 1, *pivots = malloc(n * sizeof n);
  double *a = malloc(n * n * sizeof *a), *b = calloc(n, sizeof *b);
  unsigned seed = 1;
  for (int col = 0; col < n; col++)
    for (int row = 0; row < n; row++) {
      double entry = row < col && !is_general ? a[col + row * n] : uniform(&seed);
      a[row + col * n] = entry + (row == (is_general ? n - 1 - col : col) ? n : 0);
      b[row] += a[row + col * n] * col;
    }
  if (is_general) dgesv_(&n, I32(1), a, &n, pivots, b, &n, &info);
  else dposv_("L", &n, I32(1), a, &n, b, &n, &info);
  CHECK(info == 0);
  for (int row = 0; row < n; row++) CHECK(fabs(b[row] - row) < 1e-9);
  puts("solved");
  /* This needs no memory, so it counts as the device's unless that has been given up. */
  check_product(0, 0);
}
