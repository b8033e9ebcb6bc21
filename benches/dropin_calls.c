/* Times dgemm_ or dgesv_ as a program gets it, which is from a preloaded library if there is one.
 *
 *   dropin_calls dgemm|dgesv alone|beside ORDER...
 *
 * With "beside", each call takes turns with the same call of OpenBLAS. For each order, it prints a line of JSON with
 * the fastest times. The macros LIBRARY and PREFIX are strings: OpenBLAS's file, and what its symbols start with.
 */
#include <dlfcn.h>
#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef void Gemm(char *, char *, int *, int *, int *, double *, double *, int *, double *, int *, double *, double *,
                  int *, size_t, size_t);
typedef void Gesv(int *, int *, double *, int *, int *, double *, int *, int *);
Gemm dgemm_ __asm__(PREFIX "dgemm_");
Gesv dgesv_ __asm__(PREFIX "dgesv_");

enum { FEWEST_RUNS = 3, MOST_RUNS = 20001 };
static double *a, *b, *c, *x;
static int *pivots, is_gemm;

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + 1e-9 * time.tv_nsec;
}

/* C = A B, or x = inv(A) times the first column of B, with the factors in C. */
static double time_call(void *function, int n) {
  int info = 0;
  if (!is_gemm) memcpy(c, a, sizeof *c * n * n), memcpy(x, b, sizeof *x * n);
  double start = now();
  if (is_gemm) ((Gemm *)function)("N", "N", &n, &n, &n, &(double){1}, a, &n, b, &n, &(double){0}, c, &n, 1, 1);
  else ((Gesv *)function)(&n, &(int){1}, c, &n, pivots, x, &n, &info);
  double seconds = now() - start;
  if (info) fprintf(stderr, "info is %d\n", info), exit(1);
  return seconds;
}

/* |y - A v| / (eps |A| |v|) in 1-norms, for the solution or for the last column of the product. */
static double residual(size_t n) {
  double *v = is_gemm ? b + (n - 1) * n : x, *y = is_gemm ? c + (n - 1) * n : b, norm_a = 0, norm_v = 0, error = 0;
  double *rest = memcpy(malloc(sizeof *y * n), y, sizeof *y * n);
  for (size_t col = 0; col < n; col++) {
    double sum = 0;
    for (size_t row = 0; row < n; row++) rest[row] -= a[row + col * n] * v[col], sum += fabs(a[row + col * n]);
    norm_a = fmax(norm_a, sum), norm_v += fabs(v[col]);
  }
  for (size_t row = 0; row < n; row++) error += fabs(rest[row]);
  free(rest);
  return error / (DBL_EPSILON / 2 * norm_a * norm_v);
}

int main(int count, char **arguments) {
  size_t largest = 0;
  for (int i = 3; i < count; i++) largest = fmax(largest, atoi(arguments[i]));
  if (!largest) return fputs("usage: dropin_calls dgemm|dgesv alone|beside ORDER...\n", stderr), 2;
  is_gemm = !strcmp(arguments[1], "dgemm");
  void *given = is_gemm ? (void *)dgemm_ : (void *)dgesv_, *host = NULL;
  if (!strcmp(arguments[2], "beside"))
    host = dlsym(dlopen(LIBRARY, RTLD_LAZY), is_gemm ? PREFIX "dgemm_" : PREFIX "dgesv_");

  size_t len = largest * largest, b_len = is_gemm ? len : largest;
  a = malloc(sizeof *a * (2 * len + b_len + largest)), pivots = malloc(sizeof *pivots * largest);
  if (!a || !pivots) return fputs("out of memory\n", stderr), 1;
  b = a + len, c = b + b_len, x = c + len;
  for (uint64_t i = 0, bits = 1; i < len + b_len; i++) {
    bits ^= bits << 13, bits ^= bits >> 7, bits ^= bits << 17;
    a[i] = (int64_t)(bits * 0x9e3779b97f4a7c15) * 0x1p-63;
  }

  for (int i = 3; i < count; i++) {
    int n = atoi(arguments[i]);
    double ours = time_call(given, n), theirs = host ? INFINITY : 0, start = now();
    for (int runs = 0; runs < FEWEST_RUNS || (runs < MOST_RUNS && now() - start < 0.5); runs++) {
      if (host) theirs = fmin(theirs, time_call(host, n));
      ours = fmin(ours, time_call(given, n));
    }
    double ratio = residual(n);
    printf("{\"n\": %d, \"seconds\": %.4e, \"host_seconds\": %.4e, \"residual\": %.3g}\n", n, ours, theirs,
           isfinite(ratio) ? ratio : 1e300);
    fflush(stdout);
  }
}
