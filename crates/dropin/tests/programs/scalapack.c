/* Holds ScaLAPACK's LU and Cholesky to the textbook's, which every rank works out for the whole matrix.
 *
 *   scalapack PRECISIONS "ROUTINE LETTER GRID_ROWS GRID_COLS M N BLOCK OFFSET NRHS FLAW"...
 *
 * ROUTINE is gesv, getrf, posv or potrf. The last two take the LETTER for their triangle, and after getrf and potrf
 * come their solves, with that LETTER. The matrix starts OFFSET rows and columns into a larger one. If FLAW is not 0,
 * the pivot of that column fails. Without the drop-in, it passes too. */
#define _GNU_SOURCE
#include <complex.h>
#include <dlfcn.h>
#include <math.h>
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void Cblacs_get(int, int, int *), Cblacs_gridinit(int *, const char *, int, int), Cblacs_gridexit(int);
void Cblacs_gridinfo(int, int *, int *, int *, int *);
void Czgsum2d(int, const char *, const char *, int, int, void *, int, int, int);

typedef double complex Number;
typedef void (*Routine)();

static const char *title;
static char precision;
static int context, sides[2], here[2], block, offset;

#define REQUIRE(claim) \
  (void)((claim) || (fprintf(stderr, "%c %s: not so that %s\n", precision, title, #claim), MPI_Abort(MPI_COMM_WORLD, 1)))
#define EACH(i, j, rows, cols) \
  for (int j = 0; j < (cols); j++) \
    for (int i = 0; i < (rows); i++)

static int is_complex(void) { return precision == 'c' || precision == 'z'; }
static int is_double(void) { return precision == 'd' || precision == 'z'; }
static double roundoff(void) { return is_double() ? 0x1p-53 : 0x1p-24; }

static Routine routine(const char *name) {
  char symbol[16];
  snprintf(symbol, sizeof symbol, "p%c%.5s_", precision, name);
  return (Routine)dlsym(RTLD_DEFAULT, symbol);
}

/* Any precision holds it exactly. */
static Number draw(uint64_t *state) {
  double parts[2];
  for (int i = 0; i < 2; i++) parts[i] = ((int64_t)(*state = *state * 6364136223846793005 + 1) >> 44) * 0x1p-19;
  return CMPLX(parts[0], is_complex() ? parts[1] : 0);
}

/* The first block lies on the last rank. */
static int holds(int side, int global) { return (global / block + sides[side] - 1) % sides[side] == here[side]; }
static int local(int side, int global) { return global / block / sides[side] * block + global % block; }

typedef struct {
  int rows, cols, descriptor[9];
  void *share;
} Dealt;

static size_t place(Dealt *a, int i, int j) { return local(0, i) + (size_t)local(1, j) * a->descriptor[8]; }

static Number load(Dealt *a, size_t at) {
  if (is_double()) return is_complex() ? ((Number *)a->share)[at] : ((double *)a->share)[at];
  return is_complex() ? ((float complex *)a->share)[at] : ((float *)a->share)[at];
}

static int is_inside(Dealt *a, int i, int j) {
  return i >= offset && i < offset + a->rows && j >= offset && j < offset + a->cols;
}

/* What surrounds the matrix is NaN. */
static Dealt deal(const Number *whole, int rows, int cols) {
  int all_rows = offset + rows + 3, all_cols = offset + cols + 2, ld = local(0, all_rows) + block + 1;
  Dealt a = {rows, cols, {1, context, all_rows, all_cols, block, block, sides[0] - 1, sides[1] - 1, ld},
             calloc((size_t)ld * all_cols, sizeof(Number))};
  EACH(i, j, all_rows, all_cols) if (holds(0, i) && holds(1, j)) {
    Number entry = is_inside(&a, i, j) ? whole[i - offset + (j - offset) * rows] : NAN;
    size_t at = place(&a, i, j);
    if (precision == 's') ((float *)a.share)[at] = entry;
    if (precision == 'd') ((double *)a.share)[at] = entry;
    if (precision == 'c') ((float complex *)a.share)[at] = entry;
    if (precision == 'z') ((Number *)a.share)[at] = entry;
  }
  return a;
}

static Number *collect(Dealt *a) {
  Number *whole = calloc(a->rows * a->cols + 1, sizeof *whole);
  EACH(i, j, a->descriptor[2], a->descriptor[3]) if (holds(0, i) && holds(1, j)) {
    Number entry = load(a, place(a, i, j));
    if (is_inside(a, i, j)) whole[i - offset + (j - offset) * a->rows] = entry;
    else REQUIRE(isnan(creal(entry)));
  }
  if (a->cols) Czgsum2d(context, "All", " ", a->rows, a->cols, whole, a->rows, -1, -1);
  return whole;
}

static double abs1(Number x) { return fabs(creal(x)) + fabs(cimag(x)); }

static void lu(Number *a, int m, int n, int *pivots) {
  for (int k = 0; k < m && k < n; k++) {
    int best = k;
    for (int i = k; i < m; i++) best = abs1(a[i + k * m]) > abs1(a[best + k * m]) ? i : best;
    pivots[k] = best;
    for (int j = 0; j < n; j++) {
      Number held = a[k + j * m];
      a[k + j * m] = a[best + j * m], a[best + j * m] = held;
    }
    if (a[k + k * m] == 0) continue;
    for (int i = k + 1; i < m; i++) a[i + k * m] /= a[k + k * m];
    EACH(i, j, m, n) if (i > k && j > k) a[i + j * m] -= a[i + k * m] * a[k + j * m];
  }
}

/* It leaves L, and above that its adjoint. */
static void cholesky(Number *a, int n) {
  for (int k = 0; k < n; k++) {
    double root = sqrt(creal(a[k + k * n]));
    for (int i = k; i < n; i++) a[i + k * n] /= root, a[k + i * n] = conj(a[i + k * n]);
    EACH(i, j, n, n) if (i > k && j > k) a[i + j * n] -= a[i + k * n] * a[k + j * n];
  }
}

static void check_solution(const Number *a, char op, const Number *x, const Number *b, int n, int nrhs) {
  for (int col = 0; col < nrhs; col++, x += n, b += n) {
    double residual = 0, scale = 0;
    for (int i = 0; i < n; i++) {
      Number rest = b[i];
      for (int j = 0; j < n; j++) {
        Number term = (op == 'T' ? a[j + i * n] : op == 'C' ? conj(a[j + i * n]) : a[i + j * n]) * x[j];
        rest -= term, scale += cabs(term);
      }
      residual += cabs(rest);
    }
    REQUIRE(residual < 30 * roundoff() * scale);
  }
}

static void check(const char *name, char letter, int m, int n, int nrhs, int flaw) {
  int is_lu = name[0] == 'g', solves = name[2] == 's', at = offset + 1, info = 99;
  Number *a = malloc(sizeof(Number[3][m * n])), *given = a + m * n, *factors = given + m * n, b[n * nrhs + 1];
  uint64_t state = 1;
  int pivots[m], ipiv[offset + m + 3 + block];
  EACH(i, j, m, n) a[i + j * m] = is_lu && j == flaw - 1 ? 0 : draw(&state);
  EACH(i, j, n, nrhs) b[i + j * n] = draw(&state);
  if (!is_lu) EACH(i, j, n, n) a[i + j * n] = i != j ? i < j ? conj(a[j + i * n]) : a[i + j * n] : j == flaw - 1 ? -1 : 2 * n;
  EACH(i, j, m, n) given[i + j * m] = !is_lu && (letter == 'L' ? i < j : i > j) ? NAN : a[i + j * m];
  memcpy(factors, a, sizeof(Number[m * n]));
  if (is_lu) lu(factors, m, n, pivots);
  else cholesky(factors, n);

  Dealt da = deal(given, m, n), db = deal(b, n, nrhs);
#define A da.share, &at, &at, da.descriptor
#define B db.share, &at, &at, db.descriptor
  if (is_lu && solves) routine(name)(&n, &nrhs, A, ipiv, B, &info);
  else if (is_lu) routine(name)(&m, &n, A, ipiv, &info);
  else if (solves) routine(name)(&letter, &n, &nrhs, A, B, &info, 1);
  else routine(name)(&letter, &n, A, &info, 1);
  int is_legal = offset % block == 0;
  REQUIRE(is_legal ? info == flaw : info < 0);
  if (!solves && nrhs && !info) {
    if (is_lu) routine("getrs")(&letter, &n, &nrhs, A, ipiv, B, &info, 1);
    else routine("potrs")(&letter, &n, &nrhs, A, B, &info, 1);
    REQUIRE(info == 0);
  }

  Number *found = collect(&da), *x = collect(&db), *expected = is_legal ? factors : given;
  EACH(i, j, m, n) {
    Number entry = found[i + j * m], wanted = expected[i + j * m];
    if (isnan(creal(given[i + j * m]))) REQUIRE(isnan(creal(entry)));
    else if (is_lu || !flaw || (i < flaw - 1 && j < flaw - 1)) REQUIRE(cabs(entry - wanted) < 1000 * roundoff() * n);
  }
  for (int i = 0; is_lu && is_legal && i < m && i < n; i++)
    if (holds(0, offset + i)) REQUIRE(ipiv[local(0, offset + i)] == at + pivots[i]);
  if (info) REQUIRE(!memcmp(x, b, n * nrhs * sizeof *x));
  else check_solution(a, is_lu ? letter : 'N', x, b, n, nrhs);
  free(a), free(found), free(x), free(da.share), free(db.share);
}

int main(int count, char **arguments) {
  MPI_Init(&count, &arguments);
  for (const char *next = arguments[1]; (precision = *next); next++)
    for (int nth = 2; nth < count; nth++) {
      char name[6], letter;
      int m, n, nrhs, flaw;
      title = arguments[nth];
      REQUIRE(sscanf(title, "%5s %c %d %d %d %d %d %d %d %d", name, &letter, sides, sides + 1, &m, &n, &block, &offset,
                     &nrhs, &flaw) == 10);
      Cblacs_get(-1, 0, &context);
      Cblacs_gridinit(&context, "Column", sides[0], sides[1]);
      Cblacs_gridinfo(context, sides, sides + 1, here, here + 1);
      if (here[0] >= 0) check(name, letter, m, n, nrhs, flaw), Cblacs_gridexit(context);
    }
  MPI_Finalize();
}
