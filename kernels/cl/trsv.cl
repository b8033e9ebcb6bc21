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
#define SLAB 8

// The diagonal block is stored without its upper triangle.
INLINE int packed(int row, int col) { return col * BLOCK - col * (col + 1) / 2 + row; }

// Each thread solves a slab's small triangle for itself, which leaves one barrier to a slab.
INLINE T substitute(T value, int row, bool busy, __local T *x, __local const T *triangle, __local const Divisor *divisors) {
  ROLLED for (int left = 0; left < BLOCK; left += SLAB) {
    if (busy && left <= row && row < left + SLAB) x[row] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (busy && left <= row) {
      T y[SLAB];
      UNROLL for (int k = 0; k < SLAB; k++) y[k] = x[left + k];
      UNROLL for (int k = 0; k < SLAB; k++) {
        y[k] = over(y[k], divisors[left + k]);
        UNROLLED(i, k + 1, SLAB, SLAB) y[i] = sub_product(y[i], triangle[packed(left + i, left + k)], y[k]);
        const T reduced = sub_product(value, triangle[packed(max(row, left + k), left + k)], y[k]);
        value = row > left + k ? reduced : row == left + k ? y[k] : value;
      }
    }
  }
  return value;
}

KERNEL(THREADS) trsv(SOLVE_ARGUMENTS, const int step, COUNTERS(progress)) {
  __local T triangle[BLOCK * (BLOCK + 1) / 2], x[SET][BLOCK], sums[SHARES][SET][BLOCK];
  __local Divisor divisors[BLOCK];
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
  // A thread reads every fourth entry of one row of A, and holds one entry of B.
  const int a_row = runs_down_columns(a) ? id % BLOCK : id / SHARES, share = runs_down_columns(a) ? id / BLOCK : id % SHARES;
  const int row = id % BLOCK, member = id / BLOCK, col = set * SET + member;
  const bool has_column = member < SET && col < b.cols, has_entry = has_column && top + row < b.rows;

  if (top == end) {
    _Pragma("unroll 8") for (int k = share; k < BLOCK; k += SHARES)
      if (k <= a_row) triangle[packed(a_row, k)] = below_diagonal(a, top + a_row, top + k);
    if (id < BLOCK) divisors[id] = diagonal_divisor(a, top + id, unit);
  }
  T value = has_entry ? AT(b, top + row, col) : ZERO, sum[SET];
  UNROLL for (int s = 0; s < SET; s++) sum[s] = ZERO;

  for (int left = begin; left < end; left += BLOCK) {
    T held[BLOCK / SHARES];
    __global const T *from = &AT(a, min(top + a_row, a.rows - 1), left + share);
    UNROLL for (int i = 0; i < BLOCK / SHARES; i++, from += SHARES * a.col_stride) held[i] = *from;
#if PTX
    while (id == 0 && known_rows <= left) known_rows = load_acquire(COUNTER(progress, set));
#endif
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (member < SET) x[member][row] = has_column ? AT(b, left + row, col) : ZERO;
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL for (int i = 0; i < BLOCK / SHARES; i++)
      UNROLL for (int s = 0; s < SET; s++)
        sum[s] = add_product(sum[s], conjugate_if(a.conjugated, held[i]), x[s][share + i * SHARES]);
  }
  UNROLL for (int s = 0; s < SET; s++) sums[share][s][a_row] = sum[s];
  barrier(CLK_LOCAL_MEM_FENCE);
  if (member < SET) value -= (sums[0][member][row] + sums[1][member][row]) + (sums[2][member][row] + sums[3][member][row]);

  value = substitute(value, row, has_column && top == end, x[member % SET], triangle, divisors);
  if (has_entry) AT(b, top + row, col) = value;
#if PTX
  barrier(CLK_GLOBAL_MEM_FENCE);
  if (id == 0) store_release(COUNTER(progress, set), top + BLOCK);
#endif
}
