/* An extension module, as an interpreter would open it. */
#include "check.h"

void cblas_dscal(int, double, double *, int);

void run(void) {
  double x = 1;
  cblas_dscal(1, 2, &x, 1);
  printf("x = %g\n", x);
  dgemm_("?", "N", I32(1), I32(1), I32(1), &x, &x, I32(1), &x, I32(1), &x, &x, I32(1));
}
