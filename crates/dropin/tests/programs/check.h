/* What the test programs share. Each ends with status 0 only if all its checks hold. */
#include <complex.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(holds) ((holds) ? (void)0 : (fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #holds), _Exit(1)))
#define AT(type, value) (&(type){value})
#define I32(value) AT(int, value)

/* Fortran's routines, which take only addresses. */
void dgemm_(const char *, const char *, int *, int *, int *, double *, double *, int *, double *, int *, double *,
            double *, int *);
void dgesv_(int *, int *, double *, int *, int *, double *, int *, int *);

static inline double uniform(unsigned *seed) { return 2.0 * rand_r(seed) / RAND_MAX - 1; }

/* Multiplies two matrices of order n, and checks the last row of the product. */
static inline void check_product(int n, unsigned seed) {
  double *a = malloc(3 * n * n * sizeof *a), *b = a + n * n, *c = b + n * n;
  for (int i = 0; i < 2 * n * n; i++) a[i] = uniform(&seed);
  int ld = n ? n : 1;
  dgemm_("N", "n", &n, &n, &n, AT(double, 1), a, &ld, b, &ld, AT(double, 0), c, &ld);
  for (int col = 0; col < n; col++) {
    double sum = 0;
    for (int k = 0; k < n; k++) sum += a[n - 1 + k * n] * b[k + col * n];
    CHECK(fabs(c[n - 1 + col * n] - sum) < 1e-11);
  }
  free(a);
}
