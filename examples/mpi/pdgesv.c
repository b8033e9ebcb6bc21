/* Solves a random system with ScaLAPACK, over any number of MPI ranks. Nothing in it knows of Tephrite.
 *
 *   mpicc -O2 pdgesv.c -o pdgesv -lscalapack-openmpi -lm
 *   mpirun -n 4 -x LD_PRELOAD=libtephrite_blas.so ./pdgesv ORDER BLOCK [GRID_ROWS GRID_COLUMNS [RUNS]]
 *
 * A smaller system is solved first, so that the times leave out what a process does only once.
 */
#include <float.h>
#include <math.h>
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

/* ScaLAPACK has no header. */
void Cblacs_get(int, int, int *);
void Cblacs_gridinit(int *, const char *, int, int);
void Cblacs_gridinfo(int, int *, int *, int *, int *);
void Cblacs_gridexit(int);
int numroc_(int *, int *, int *, int *, int *);
void descinit_(int *, int *, int *, int *, int *, int *, int *, int *, int *, int *);
void pdgesv_(int *, int *, double *, int *, int *, int *, int *, double *, int *, int *, int *, int *);
void pdgemv_(const char *, int *, int *, double *, double *, int *, int *, int *, double *, int *, int *, int *, int *,
             double *, double *, int *, int *, int *, int *);
double pdlange_(const char *, int *, int *, double *, int *, int *, int *, double *, size_t);

static int zero = 0, one = 1;

/* The ranks as a grid, this rank's place in it, and the order of the blocks that are dealt round it. */
typedef struct {
  int context, rows, cols, row, col, block;
} Grid;

/* This rank's share of a matrix. */
typedef struct {
  int rows, cols, descriptor[9];
  double *entries;
} Matrix;

static void *allocate(size_t count, size_t size) {
  void *memory = calloc(count + 1, size);
  if (!memory) fputs("pdgesv: out of memory\n", stderr), MPI_Abort(MPI_COMM_WORLD, 1);
  return memory;
}

static Matrix new_matrix(Grid *grid, int rows, int cols) {
  Matrix m = {.rows = numroc_(&rows, &grid->block, &grid->row, &zero, &grid->rows),
              .cols = numroc_(&cols, &grid->block, &grid->col, &zero, &grid->cols)};
  int ld = m.rows > 0 ? m.rows : 1, info;
  descinit_(m.descriptor, &rows, &cols, &grid->block, &grid->block, &zero, &zero, &grid->context, &ld, &info);
  m.entries = allocate((size_t)m.rows * m.cols, sizeof(double));
  return m;
}

/* An entry depends only on the seed and its place in the whole matrix, so every grid gets the same system. */
static void fill(Grid *grid, Matrix *m, uint64_t seed) {
  uint64_t block = grid->block;
  for (int j = 0; j < m->cols; j++) {
    uint64_t col = (j / block * grid->cols + grid->col) * block + j % block;
    for (int top = 0; top < m->rows; top += block) {
      uint64_t row = (top / block * grid->rows + grid->row) * block;
      for (int i = top; i < m->rows && i < top + grid->block; i++, row++) {
        uint64_t bits = (row << 32 | col) + (seed << 62);
        for (int round = 0; round < 3; round++) bits = (bits ^ bits >> 31) * 0x9e3779b97f4a7c15;
        m->entries[i + (size_t)j * m->rows] = (int64_t)bits * 0x1p-63;
      }
    }
  }
}

static double norm(Matrix *m) {
  double *work = allocate(m->cols, sizeof *work);
  double value = pdlange_("1", m->descriptor + 2, m->descriptor + 3, m->entries, &one, &one, m->descriptor, work, 1);
  free(work);
  return value;
}

/* Prints the time and the residual under this title, and returns whether the solution is right. */
static int solve(Grid *grid, int n, const char *title) {
  Matrix a = new_matrix(grid, n, n), x = new_matrix(grid, n, 1), b = new_matrix(grid, n, 1);
  int *pivots = allocate(a.rows + grid->block, sizeof *pivots), info;
  fill(grid, &a, 1), fill(grid, &x, 2), fill(grid, &b, 2);
  MPI_Barrier(MPI_COMM_WORLD);
  double start = MPI_Wtime();
  pdgesv_(&n, &one, a.entries, &one, &one, a.descriptor, pivots, x.entries, &one, &one, x.descriptor, &info);
  MPI_Barrier(MPI_COMM_WORLD);
  double seconds = MPI_Wtime() - start;

  /* The factors have replaced A. With A made again, b becomes b - A x. */
  fill(grid, &a, 1);
  pdgemv_("N", &n, &n, &(double){-1}, a.entries, &one, &one, a.descriptor, x.entries, &one, &one, x.descriptor, &one,
          &(double){1}, b.entries, &one, &one, b.descriptor, &one);
  double residual = norm(&b);
  residual /= norm(&a);
  residual /= norm(&x) * DBL_EPSILON / 2;
  int is_solved = info == 0 && residual < fmax(30, n / 30.0);
  if (grid->row == 0 && grid->col == 0)
    printf("%s: order %d on %d x %d ranks in %.3f s, %.1f Gflop/s, residual %.2f\n", is_solved ? title : "FAILED", n,
           grid->rows, grid->cols, seconds, 2e-9 / 3 * pow(n, 3) / seconds, residual);
  fflush(stdout);
  free(a.entries), free(x.entries), free(b.entries), free(pivots);
  return is_solved;
}

int main(int count, char **arguments) {
  int rank, ranks, sides[2] = {0, 0};
  MPI_Init(&count, &arguments);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  MPI_Dims_create(ranks, 2, sides);
  int given[5] = {0, 0, sides[1], sides[0], 1}, is_valid = count == 3 || count == 5 || count == 6;
  for (int i = 1; is_valid && i < count; i++) is_valid = (given[i - 1] = atoi(arguments[i])) > 0;
  if (!is_valid || (long)given[2] * given[3] != ranks) {
    if (rank == 0) fputs("usage: pdgesv ORDER BLOCK [GRID_ROWS GRID_COLUMNS [RUNS]], with all ranks in the grid\n", stderr);
    MPI_Finalize();
    return 2;
  }
  Grid grid = {.block = given[1]};
  Cblacs_get(-1, 0, &grid.context);
  Cblacs_gridinit(&grid.context, "Row", given[2], given[3]);
  Cblacs_gridinfo(grid.context, &grid.rows, &grid.cols, &grid.row, &grid.col);

  int n = given[0], is_solved = solve(&grid, n < 16384 ? (n + 3) / 4 : 4096, "warmed up");
  for (int run = 0; run < given[4]; run++) is_solved &= solve(&grid, n, "solved");
  Cblacs_gridexit(grid.context);
  MPI_Finalize();
  return !is_solved;
}
