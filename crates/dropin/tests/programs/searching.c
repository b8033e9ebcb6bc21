/* A stand-in for a host library whose plain names take integers of the type INT. It says what it is given. */
#include <stdio.h>

INT idamax_(INT *n, double *x, INT *step) { return *n < 1 ? 0 : *n; }

void dgemm_(char *a, char *b, INT *m) { printf("%s multiplies %ld rows\n", NAME, (long)*m); }

void cblas_dscal(INT n, double alpha, double *x, INT step) { printf("%s scales %ld by %g\n", NAME, (long)n, alpha); }

/* It returns its value as f2c and Intel's compiler do. */
void zdotu_(double *result, INT *n, double *x, INT *x_step, double *y, INT *y_step) { *result = *n + *y_step; }
