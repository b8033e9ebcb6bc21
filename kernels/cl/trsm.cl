// Solves A X = B in place by substitution, for a triangle of up to SLABS slabs of SLAB rows and many right-hand sides.
//
// A work-group takes COLS columns of B, and each thread keeps PER of them in one row of every slab. Slab by slab, the
// rows go to local memory, one thread solves for each column, and all subtract the result from the later slabs.

#define ORDER (SLABS * SLAB)
#define ACROSS (COLS / PER)
#define THREADS (SLAB * ACROSS)
#define FETCHES (SLAB * ORDER / THREADS)

#define A_RUNS_DOWN LAYOUT(A_DOWN, runs_down_columns(a))
#define B_RUNS_DOWN LAYOUT(B_DOWN, runs_down_columns(b))

// A thread's share in moving A, a slab's columns at a time, to local memory.
typedef struct {
  __global const T *from;
  long stride;
  int row, col, row_step, col_step;
} Feed;

INLINE Feed start_feed(Matrix a) {
  const uint id = get_local_id(0);
  const int row = A_RUNS_DOWN ? id % ORDER : id / SLAB, col = A_RUNS_DOWN ? id / ORDER : id % SLAB;
  const int row_step = A_RUNS_DOWN ? 0 : THREADS / SLAB, col_step = A_RUNS_DOWN ? THREADS / ORDER : 0;
  const Feed feed = {&AT(a, row, col), row_step * a.row_stride + col_step * a.col_stride, row, col, row_step, col_step};
  return feed;
}

INLINE void fetch(Feed *feed, Matrix a, int left, T *held) {
  __global const T *from = feed->from;
  UNROLL for (int i = 0; i < FETCHES; i++, from += feed->stride) {
    const int row = feed->row + i * feed->row_step;
    held[i] = (left + feed->col + i * feed->col_step < row) & (row < a.rows) ? *from : ZERO;
  }
  feed->from += SLAB * a.col_stride;
}

KERNEL(THREADS) trsm(SOLVE_ARGUMENTS) {
  __local T columns[SLAB][ORDER + PER_CHUNK] __attribute__((aligned(16))), slab[SLAB][COLS + 1];
  __local Divisor divisors[ORDER] __attribute__((aligned(16)));
  OPEN_SYSTEM;
  const uint id = get_local_id(0), own_row = B_RUNS_DOWN ? id % SLAB : id / ACROSS, own_col = B_RUNS_DOWN ? id / SLAB : id % ACROSS;
  const int first_col = get_group_id(0) * COLS + own_col, cols_left = b.cols - first_col;
  __global T *own = &AT(b, own_row, first_col);

  Feed feed = start_feed(a);
  T held[FETCHES], x[SLABS][PER];
  fetch(&feed, a, 0, held);
  const T diagonal = id < a.rows && !unit ? entry(a, id, id) : from_real(1);
  __global const T *from = own;
  UNROLL for (int s = 0; s < SLABS; s++, from += SLAB * b.row_stride)
    UNROLL for (int j = 0; j < PER; j++)
      x[s][j] = (s * SLAB + own_row < b.rows) & (j * ACROSS < cols_left) ? from[j * ACROSS * b.col_stride] : ZERO;
  if (id < ORDER) divisors[id] = divisor_of(diagonal);
  UNROLL for (int j = 0; j < PER; j++) slab[own_row][own_col + j * ACROSS] = x[0][j];

  ROLLED for (int top = 0; top < a.rows; top += SLAB) {
    UNROLL for (int i = 0; i < FETCHES; i++)
      columns[feed.col + i * feed.col_step][feed.row + i * feed.row_step] = conjugate_if(a.conjugated, held[i]);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id < COLS) {
      T y[SLAB];
      UNROLL for (int k = 0; k < SLAB; k++) y[k] = slab[k][id];
      UNROLL for (int k = 0; k < SLAB; k++) {
        const T divided = over(y[k], divisors[top + k]);
        y[k] = unit ? y[k] : divided;
        UNROLLED(i, k + 1, SLAB, SLAB) y[i] = sub_product(y[i], columns[k][top + i], y[k]);
      }
      UNROLL for (int k = 0; k < SLAB; k++) slab[k][id] = y[k];
    }
    fetch(&feed, a, top + SLAB, held);
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL for (int j = 0; j < PER; j++)
      if ((top + own_row < b.rows) & (j * ACROSS < cols_left)) own[j * ACROSS * b.col_stride] = slab[own_row][own_col + j * ACROSS];
    own += SLAB * b.row_stride;

    // A branch for each slab keeps the indices constant, and so the rows in registers.
    T next[PER];
    UNROLL for (int first = 1; first < SLABS; first++)
      if (first * SLAB == top + SLAB && top + SLAB < a.rows) {
        _Pragma("unroll 4") for (int k = 0; k < SLAB; k++)
          UNROLLED(s, first, SLABS, SLABS)
            UNROLL for (int j = 0; j < PER; j++) x[s][j] = sub_product(x[s][j], columns[k][s * SLAB + own_row], slab[k][own_col + j * ACROSS]);
        UNROLL for (int j = 0; j < PER; j++) next[j] = x[first][j];
      }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (top + SLAB < a.rows) {
      UNROLL for (int j = 0; j < PER; j++) slab[own_row][own_col + j * ACROSS] = next[j];
    }
  }
}
