// Cholesky of a lower triangle of order up to SIDE * PER, in the registers of one work-group.
//
// Rows and columns are dealt out in turn over a square of SIDE x SIDE threads. If a pivot is not positive and `status`
// is still zero, it becomes that pivot's column, counted from origin + 1.

KERNEL(SIDE * SIDE) potrf(MATRIX(a), INDICES(status), const int origin) {
  __local T columns[2][SIDE * PER];
  OPEN(a);
  const int own_row = get_local_id(0) % SIDE, own_col = get_local_id(0) / SIDE;

  T held[PER][PER];
  UNROLL for (int j = 0; j < PER; j++)
    UNROLLED(i, j, PER, PER) {
      const int row = own_row + i * SIDE, col = own_col + j * SIDE;
      held[i][j] = col <= row && row < a.rows ? AT(a, row, col) : ZERO;
    }

  int failed = INT_MAX;
  UNROLL for (int block = 0; block < PER; block++) {
    ROLLED for (int turn = 0; turn < min(SIDE, a.rows - block * SIDE); turn++) {
      __local T *column = columns[turn % 2];
      if (own_col == turn) {
        UNROLLED(i, block, PER, PER) column[own_row + i * SIDE] = held[i][block];
      }
      barrier(CLK_LOCAL_MEM_FENCE);
      const Real pivot = real_part(column[block * SIDE + turn]), scale = rsqrt(pivot);
      if (!(pivot > 0)) failed = min(failed, block * SIDE + turn);

      T down[PER], across[PER];
      UNROLLED(i, block, PER, PER) {
        down[i] = column[own_row + i * SIDE] * scale;
        across[i] = conjugate(column[own_col + i * SIDE] * scale);
      }
      // The diagonal keeps its pivot, whose root is taken at the end.
      UNROLLED(i, block, PER, PER) {
        if (own_col > turn) held[i][block] = sub_product(held[i][block], down[i], across[block]);
        if (own_col == turn && (i > block || own_row > turn)) held[i][block] = down[i];
      }
      UNROLLED(j, block + 1, PER, PER)
        UNROLLED(i, j, PER, PER) held[i][j] = sub_product(held[i][j], down[i], across[j]);
    }
  }

  UNROLL for (int j = 0; j < PER; j++)
    UNROLLED(i, j, PER, PER) {
      const int row = own_row + i * SIDE, col = own_col + j * SIDE;
      if (col < row && row < a.rows && col < failed) AT(a, row, col) = held[i][j];
      if (i == j && col == row && row < a.rows && col <= failed)
        AT(a, row, col) = from_real(col < failed ? sqrt(real_part(held[i][j])) : real_part(held[i][j]));
    }
  if (get_local_id(0) == 0 && failed != INT_MAX && INDEX(status, 0) == 0) INDEX(status, 0) = origin + failed + 1;
}
