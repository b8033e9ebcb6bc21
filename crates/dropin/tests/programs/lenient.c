/* Calls that OpenBLAS accepts and the reference refuses, and one that both refuse. */
#include "check.h"

void zgemm_();

int main(void) {
  double a[4] = {0}, c[] = {9, 9, 9, 9};
  dgemm_("T", "N", I32(2), I32(2), I32(0), AT(double, 1), a, I32(0), a, I32(0), AT(double, 0), c, I32(2));
  double complex x = I, one = 1, zero = 0, product = 9;
  zgemm_("R", "N", I32(1), I32(1), I32(1), &one, &x, I32(1), &x, I32(1), &zero, &product, I32(1));
  int info = 0;
  dgesv_(I32(-1), I32(1), a, I32(1), NULL, a, I32(1), &info);
  printf("%g %g %d\n", c[3], creal(product), info);
}
