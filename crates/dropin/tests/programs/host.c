/* A stand-in for a host library, which says its NAME. As in the reference, its CBLAS calls its Fortran BLAS. */
#include <stdio.h>

void dscal_(int *n, double *alpha, double *x, int *step) { printf("dscal of %s\n", NAME); }

void cblas_dscal(int n, double alpha, double *x, int step) { dscal_(&n, &alpha, x, &step); }

void xerbla_(const char *name, int *position, size_t length) {
  printf("xerbla of %s: %.*s %d\n", NAME, (int)length, name, *position);
}
