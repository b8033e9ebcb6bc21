// Cholesky of lower triangles, each by one work-group with a thread for each row.
//
// WIDTH columns at a time are held in registers. They first catch up with all earlier columns, and then are finished
// and shifted out one by one. `status` becomes the column of the first pivot that is not positive, counted from 1.
// A zero is stored in its place, and nothing is stored after it.

#define AHEAD 4

KERNEL(THREADS) batched_cholesky(MATRICES(a), INDICES(status)) {
  // Columns of the factor, in the rows of the current diagonal block. Shifted reads run past a column's end.
  __local T earlier[AHEAD][WIDTH] __attribute__((aligned(16))), current[2][2 * WIDTH];
  const int id = get_local_id(0), member = get_group_id(0);
  OPEN_MEMBER(a, member);
  const int order = a.rows;
  int failed = 0;
  if (id < WIDTH) current[0][WIDTH + id] = current[1][WIDTH + id] = ZERO;

  ROLLED for (int left = 0; left < order; left += WIDTH) {
    const bool has_row = left <= id && id < order, in_block = left <= id && id < left + WIDTH;
    T entries[WIDTH], ahead[AHEAD];
    UNROLL for (int k = 0; k < WIDTH; k++) entries[k] = has_row && left + k <= id ? AT(a, id, left + k) : ZERO;
    UNROLL for (int i = 0; i < AHEAD; i++) ahead[i] = has_row && left > 0 ? AT(a, id, i) : ZERO;
    ROLLED for (int start = 0; start < left; start += AHEAD) {
      if (in_block) {
        UNROLL for (int i = 0; i < AHEAD; i++) earlier[i][id - left] = conjugate(ahead[i]);
      }
      barrier(CLK_LOCAL_MEM_FENCE);
      if (has_row) {
        UNROLL for (int i = 0; i < AHEAD; i++) {
          UNROLL for (int k = 0; k < WIDTH; k++) entries[k] = sub_product(entries[k], ahead[i], earlier[i][k]);
          if (start + AHEAD < left) ahead[i] = AT(a, id, start + AHEAD + i);
        }
      }
      barrier(CLK_LOCAL_MEM_FENCE);
    }

    ROLLED for (int col = left; col < min(left + WIDTH, order); col++) {
      if (in_block) current[col & 1][id - left] = conjugate(entries[0]);
      barrier(CLK_LOCAL_MEM_FENCE);
      __local const T *column = current[col & 1] + (col - left);
      const Real pivot = real_part(column[0]), root = sqrt(pivot), scale = 1 / root;
      const T finished = entries[0] * scale, multiplier = finished * scale;
      if (failed == 0 && id == col) AT(a, id, col) = from_real(pivot > 0 ? root : 0);
      if (failed == 0 && !(pivot > 0)) failed = col + 1;
      if (failed == 0 && has_row && id > col) {
        AT(a, id, col) = finished;
        UNROLLED(k, 1, WIDTH, WIDTH) entries[k - 1] = sub_product(entries[k], multiplier, column[k]);
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (id == 0) INDEX(status, member) = failed;
}
