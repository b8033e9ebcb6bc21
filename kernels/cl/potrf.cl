// Cholesky of a lower triangle of order up to SIDE * PER, in the registers of one work-group.
//
// Rows and columns are dealt out in turn over a square of SIDE x SIDE threads. SLAB columns at a time go to local
// memory, where one thread finishes each row, and then all subtract their product from the later columns.
// If a pivot is not positive and `status` is still zero, it becomes that pivot's column, counted from origin + 1.

#define ORDER (SIDE * PER)

// For AMD's compiler, pairs would make the loop around them too long to unroll, which puts the entries in memory.
#ifdef __AMDGCN__
#define IN_PAIRS ROLLED
#else
#define IN_PAIRS _Pragma("unroll 2")
#endif

// Finishes one row of a slab, and returns how many of its pivots are positive before any is not. Each thread factors
// the slab's small triangle for itself, which needs no barriers.
INLINE int finish_row(__local T slab[SLAB][ORDER], int left, int row, T entries[SLAB]) {
  T triangle[SLAB][SLAB];
  UNROLL for (int k = 0; k < SLAB; k++) {
    entries[k] = slab[k][row];
    UNROLLED(i, k, SLAB, SLAB) triangle[i][k] = slab[k][left + i];
  }
  int good = 0;
  UNROLL for (int k = 0; k < SLAB; k++) {
    const Real pivot = real_part(triangle[k][k]), scale = rsqrt(pivot);
    good += good == k && pivot > 0;
    entries[k] *= scale;
    UNROLLED(i, k + 1, SLAB, SLAB) triangle[i][k] *= scale;
    UNROLLED(j, k + 1, SLAB, SLAB) {
      entries[j] = sub_product(entries[j], entries[k], conjugate(triangle[j][k]));
      UNROLLED(i, j, SLAB, SLAB) triangle[i][j] = sub_product(triangle[i][j], triangle[i][k], conjugate(triangle[j][k]));
    }
    if (row == left + k) entries[k] = from_real(pivot);
  }
  return good;
}

// Stores one row of a finished slab, up to the diagonal. A pivot that is not positive stays as it is.
INLINE void store_row(Matrix a, __local T slab[SLAB][ORDER], int left, int row, int failed) {
  if (row < left || row >= a.rows) return;
  UNROLL for (int k = 0; k < SLAB; k++)
    if (left + k < min(row, failed)) AT(a, row, left + k) = slab[k][row];
  if (row < left + SLAB && row <= failed)
    AT(a, row, row) = row < failed ? from_real(sqrt(real_part(slab[row - left][row]))) : slab[row - left][row];
}

KERNEL(SIDE * SIDE) potrf(MATRIX(a), INDICES(status), const int origin) {
  __local T slab[SLAB][ORDER] __attribute__((aligned(16))), finished[2][SLAB][ORDER];
  __local int failed;
  OPEN(a);
  const uint id = get_local_id(0), own_row = id % SIDE, own_col = id / SIDE;

  T held[PER][PER];
  UNROLL for (int j = 0; j < PER; j++)
    UNROLLED(i, j, PER, PER) {
      const int row = own_row + i * SIDE, col = own_col + j * SIDE;
      held[i][j] = col <= row && row < a.rows ? AT(a, row, col) : ZERO;
    }
  if (own_col < SLAB) {
    UNROLL for (int i = 0; i < PER; i++) slab[own_col][own_row + i * SIDE] = held[i][0];
  }

  // While the first ORDER threads finish a slab, the next ORDER store the one before.
  int own_failed = INT_MAX;
  ROLLED for (int left = 0; left < a.rows + SLAB; left += SLAB) {
    const int turn = left / SLAB % 2, known_failed = left > 0 ? failed : INT_MAX;
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (left <= id && id < ORDER && left < a.rows) {
      T entries[SLAB];
      const int good = finish_row(slab, left, id, entries);
      UNROLL for (int k = 0; k < SLAB; k++) finished[turn][k][id] = entries[k];
      if (good < SLAB) own_failed = min(own_failed, left + good);
      if (id == ORDER - 1) failed = own_failed;
    }
    if (id >= ORDER && left > 0) store_row(a, finished[1 - turn], left - SLAB, id - ORDER, known_failed);
    barrier(CLK_LOCAL_MEM_FENCE);

    // A branch for each block of columns keeps the indices constant, and so the entries in registers.
    const int next = left + SLAB;
    UNROLL for (int block = 0; block < PER; block++)
      if (next / SIDE == block && next < a.rows) {
        IN_PAIRS for (int k = 0; k < SLAB; k++)
          UNROLLED(j, block, PER, PER)
            UNROLLED(i, j, PER, PER)
              held[i][j] = sub_product(held[i][j], finished[turn][k][own_row + i * SIDE],
                                       conjugate(finished[turn][k][own_col + j * SIDE]));
        if (own_col / SLAB == next % SIDE / SLAB) {
          UNROLLED(i, block, PER, PER) slab[own_col % SLAB][own_row + i * SIDE] = held[i][block];
        }
      }
  }

  if (id == 0 && failed < a.rows && INDEX(status, 0) == 0) INDEX(status, 0) = origin + failed + 1;
}
