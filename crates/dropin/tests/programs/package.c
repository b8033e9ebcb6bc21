/* A package that brings its own BLAS, with integers of the type INT. */
#include <stdio.h>

void dgemm_(), zdotu_(), cblas_dscal(INT, double, double *, INT);

void run(void) {
  /* To 64-bit integers, this is 2^32 + 1. */
  INT size = (INT)0x100000001, one = 1;
  double x[2] = {1, 1}, product[2] = {0};
  dgemm_("N", "N", &size, &one, &one, x, x, &size, x, &one, x, product, &size);
  cblas_dscal(size, 0.5, x, 1);
  zdotu_(product, &one, x, &one, x, &one);
  printf("%g\n", *product);
}
