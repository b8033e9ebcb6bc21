// Swaps rows first + i and pivots[i], for i ascending or descending. A pivot outside the matrix swaps nothing.
//
// A work-group takes STRIP columns. It composes THREADS / 2 swaps at a time into one permutation of the rows that
// they touch, reads all of those, and writes them to their places.

#define BATCH (THREADS / 2)

KERNEL(THREADS) swap_rows(MATRIX(a), INDICES(pivots), const int first, const int descending) {
  __local int2 swaps[BATCH], moves[THREADS];
  OPEN(a);
  const int id = get_local_id(0), count = pivots_shape.rows, col = get_group_id(0) * STRIP + id % STRIP;

  for (int done = 0; done < count; done += BATCH) {
    if (id < BATCH) {
      const int i = descending ? count - 1 - done - id : done + id;
      const uint pivot = done + id < count ? INDEX(pivots, i) : UINT_MAX;
      swaps[id] = pivot < a.rows ? (int2)(first + i, pivot) : (int2)(-1);
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

    // Undoing the swaps leads from a row's place to where its contents start.
    const int target = id < BATCH ? swaps[id].x : swaps[id - BATCH].y;
    int source = target;
    _Pragma("unroll 8") for (int i = BATCH - 1; i >= 0; i--) {
      const int2 swap = swaps[i];
      source = source == swap.x ? swap.y : source == swap.y ? swap.x : source;
    }
    moves[id] = (int2)(source, target);
    barrier(CLK_LOCAL_MEM_FENCE);

    T held[STRIP];
    UNROLL for (int i = 0; i < STRIP; i++) {
      const int2 move = moves[id / STRIP + i * (THREADS / STRIP)];
      held[i] = move.x != move.y && col < a.cols ? AT(a, move.x, col) : ZERO;
    }
    barrier(CLK_GLOBAL_MEM_FENCE);
    UNROLL for (int i = 0; i < STRIP; i++) {
      const int2 move = moves[id / STRIP + i * (THREADS / STRIP)];
      if (move.x != move.y && col < a.cols) AT(a, move.y, col) = held[i];
    }
  }
}
