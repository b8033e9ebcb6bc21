// Solves A X = B in place by substitution, for a large triangle and a few right-hand sides.
//
// A work-group takes BLOCK rows and a set of SET columns of B. It subtracts the blocks of A to the left of the
// diagonal, times their parts of X, and then solves with the diagonal block.
//
// Portable: launch number `step` subtracts block column step - 1 from all rows below it, and solves block `step`.
// NVIDIA: one launch does it all, each work-group waiting for the parts of X as it comes to them. Blocks are handed
// out in order to work-groups that have started, so none can wait for one that is not running.

#define SHARES 4
#define THREADS (SHARES * BLOCK)
// With fewer columns, a thread has the registers for more ROWS. So more LANES share a row, and read whole lines of the
// cache however A is stored.
#define ROWS (BLOCK < 16 ? 1 : 4 / SET)
#define LANES (SHARES * ROWS)
#define SLAB 8
#define SQUARE (SLAB * SLAB)

// The diagonal block is stored as its squares on and below the diagonal, so that a slab is read at constant offsets.
INLINE uint packed(uint row, uint col) { return row / SLAB * (row / SLAB + 1) / 2 * SQUARE + col * SLAB + row % SLAB; }

// Each thread solves a slab's small triangle for itself, which leaves one barrier to a slab. Every work-group below waits
// for this loop, and its time goes with the instructions of all its warps.
INLINE T substitute(T value, uint row, bool busy, __local T *x, __local T *solved, __local const T *triangle, __local const Divisor *divisors) {
  ROLLED for (uint left = 0; left < BLOCK; left += SLAB) {
    if (busy && row - left < SLAB) x[row * SET] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (busy && left <= row) {
      __local const T *corner = triangle + packed(left, left), *own = triangle + packed(row, left);
      T y[SLAB];
      UNROLL for (int k = 0; k < SLAB; k++) y[k] = (x + left * SET)[k * SET];
      UNROLL for (int k = 0; k < SLAB; k++) {
        y[k] = over(y[k], (divisors + left)[k]);
        UNROLLED(i, k + 1, SLAB, SLAB) y[i] = sub_product(y[i], corner[k * SLAB + i], y[k]);
        value = sub_product(value, own[k * SLAB], y[k]);
      }
      if (row == left) {
        UNROLL for (int k = 0; k < SLAB; k++) (solved + left * SET)[k * SET] = y[k];
      }
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  return busy ? solved[row * SET] : value;
}

KERNEL(THREADS) trsv(SOLVE_ARGUMENTS, const int step, COUNTERS(progress)) {
  __local T triangle[BLOCK * (BLOCK + SLAB) / 2] __attribute__((aligned(16))), x[BLOCK * SET] __attribute__((aligned(16)));
  __local T sums[LANES][BLOCK * SET + 1] __attribute__((aligned(16)));
  __local Divisor divisors[BLOCK] __attribute__((aligned(16)));
  OPEN_SYSTEM;
  const uint id = get_local_id(0), sets = (b.cols - 1) / SET + 1;
#if PTX
  __local uint ticket;
  if (id == 0) ticket = atomic_inc(COUNTER(progress, sets));
  barrier(CLK_LOCAL_MEM_FENCE);
  const int set = ticket % sets, top = ticket / sets * BLOCK, begin = 0, end = top;
  uint known_rows = 0;
#else
  const int set = get_group_id(0) % sets, end = step * BLOCK, top = end + get_group_id(0) / sets * BLOCK;
  const int begin = max(end - BLOCK, 0);
#endif
  // A thread reads some entries of ROWS rows of A, and holds one entry of B. Neighbours hold the same row of B, so
  // whole warps fall idle as the substitution passes them.
  const int a_row = runs_down_columns(a) ? id % (BLOCK / ROWS) : id / LANES, lane = runs_down_columns(a) ? id / (BLOCK / ROWS) : id % LANES;
  const int row = id / SET, member = id % SET, col = set * SET + member;
  const bool has_column = row < BLOCK && col < b.cols, has_entry = has_column && top + row < b.rows;

  if (top == end) {
    ROLLED for (int i = a_row; i < BLOCK; i += BLOCK / ROWS) {
      _Pragma("unroll 8") for (int k = lane; k < BLOCK; k += LANES)
        if (k / SLAB <= i / SLAB) triangle[packed(i, k)] = below_diagonal(a, top + i, top + k);
    }
    if (id < BLOCK) divisors[id] = diagonal_divisor(a, top + id, unit);
  }
  T value = has_entry ? AT(b, top + row, col) : ZERO, sum[ROWS * SET];
  UNROLL for (int s = 0; s < ROWS * SET; s++) sum[s] = ZERO;

  for (int left = begin; left < end; left += BLOCK) {
    T held[ROWS][BLOCK / LANES];
    UNROLL for (int r = 0; r < ROWS; r++) {
      __global const T *from = &AT(a, min(top + a_row + r * (BLOCK / ROWS), a.rows - 1), left + lane);
      UNROLL for (int i = 0; i < BLOCK / LANES; i++, from += LANES * a.col_stride) held[r][i] = *from;
    }
#if PTX
    while (id == 0 && known_rows <= left) known_rows = load_acquire(COUNTER(progress, set));
#endif
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (row < BLOCK) x[id] = has_column ? AT(b, left + row, col) : ZERO;
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL for (int i = 0; i < BLOCK / LANES; i++)
      UNROLL for (int s = 0; s < ROWS * SET; s++)
        sum[s] = add_product(sum[s], conjugate_if(a.conjugated, held[s / SET][i]), x[(lane + i * LANES) * SET + s % SET]);
  }
  UNROLL for (int s = 0; s < ROWS * SET; s++) sums[lane][(a_row + s / SET * (BLOCK / ROWS)) * SET + s % SET] = sum[s];
  barrier(CLK_LOCAL_MEM_FENCE);
  if (row < BLOCK) {
    UNROLL for (int i = 0; i < LANES; i += 4) value -= (sums[i][id] + sums[i + 1][id]) + (sums[i + 2][id] + sums[i + 3][id]);
  }

  value = substitute(value, row, has_column && top == end, x + member, sums[0] + member, triangle, divisors);
  if (has_entry) AT(b, top + row, col) = value;
#if PTX
  barrier(CLK_GLOBAL_MEM_FENCE);
  if (id == 0) store_release(COUNTER(progress, set), top + BLOCK);
#endif
}
