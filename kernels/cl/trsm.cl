// Solves A X = B in place by substitution, for a triangle of order up to ORDER and many right-hand sides.
//
// A work-group takes LANES columns of B, and a thread keeps SLAB rows of one. A passes through local memory SLAB
// columns at a time: the threads that hold those rows solve for them, and the threads below subtract the result.

#define THREADS (LANES * ORDER / SLAB)
#define FETCHES (SLAB * ORDER / THREADS)

INLINE int2 fetched_place(Matrix a, int i) {
  const int nth = get_local_id(0) + i * THREADS;
  return runs_down_columns(a) ? (int2)(nth % ORDER, nth / ORDER) : (int2)(nth / SLAB, nth % SLAB);
}

INLINE void fetch_slab(Matrix a, int left, T *held) {
  UNROLL for (int i = 0; i < FETCHES; i++) held[i] = below_diagonal(a, fetched_place(a, i).x, left + fetched_place(a, i).y);
}

KERNEL(THREADS) trsm(SOLVE_ARGUMENTS) {
  __local T slab[SLAB][ORDER + PER_CHUNK] __attribute__((aligned(16)));
  __local T solved[SLAB][LANES];
  __local Divisor divisors[ORDER];
  OPEN_SYSTEM;
  const uint id = get_local_id(0), lane = id % LANES, top = id / LANES * SLAB, col = get_group_id(0) * LANES + lane;

  T held[FETCHES], x[SLAB];
  fetch_slab(a, 0, held);
  UNROLL for (int i = 0; i < SLAB; i++) x[i] = top + i < b.rows && col < b.cols ? AT(b, top + i, col) : ZERO;
  if (id < ORDER) divisors[id] = diagonal_divisor(a, id, unit);

  for (int left = 0; left < a.rows; left += SLAB) {
    UNROLL for (int i = 0; i < FETCHES; i++) slab[fetched_place(a, i).y][fetched_place(a, i).x] = held[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    fetch_slab(a, left + SLAB, held);
    if (top == left) {
      UNROLL for (int k = 0; k < SLAB; k++) {
        if (!unit) x[k] = over(x[k], divisors[top + k]);
        UNROLLED(i, k + 1, SLAB, SLAB) x[i] = sub_product(x[i], slab[k][top + i], x[k]);
      }
      UNROLL for (int k = 0; k < SLAB; k++) solved[k][lane] = x[k];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (left < top && top < a.rows) {
      UNROLL for (int k = 0; k < SLAB; k++)
        UNROLL for (int i = 0; i < SLAB; i++) x[i] = sub_product(x[i], slab[k][top + i], solved[k][lane]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  UNROLL for (int i = 0; i < SLAB; i++)
    if (top + i < b.rows && col < b.cols) AT(b, top + i, col) = x[i];
}
