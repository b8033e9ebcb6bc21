// y = alpha A^T x + beta y, as a dot product for each column.

KERNEL(THREADS) matvec_t(PRODUCT_ARGUMENTS) {
  __local T exchange[SET][THREADS];
  OPEN_PRODUCT;
  const Walk walk = plan_walk(a, lanes, blocks, share, 0);
  const int lane = LANE, stride = lanes * PER_PACK;

  __global const T *columns[SET];
  Pack sums[SET];
  UNROLL for (int s = 0; s < SET; s++) {
    // Past the last column, that one is repeated.
    columns[s] = column_of(a, min(walk.left + s, a.cols - 1));
    sums[s] = ZEROS;
  }
  Pack held[DEPTH][SET], factors[DEPTH];
  UNROLL for (int d = 0; d < DEPTH; d++) {
    UNROLL for (int s = 0; s < SET; s++) held[d][s] = ZEROS;
    factors[d] = ZEROS;
  }
  ROLLED for (int top = walk.core.begin + lane * PER_PACK; top - DEPTH * stride < walk.core.end; top += DEPTH * stride) {
    UNROLL for (int d = 0; d < DEPTH; d++)
      UNROLL for (int s = 0; s < SET; s++)
        sums[s] = add_products(sums[s], held[d][s], conjugates_if(conjugates_x, factors[d]));
    UNROLL for (int d = 0; d < DEPTH; d++) {
      const int row = top + d * stride;
      UNROLL for (int s = 0; s < SET; s++) held[d][s] = row < walk.core.end ? load_pack(columns[s] + row, 1) : ZEROS;
      factors[d] = row < walk.core.end ? pack_at(x, row) : ZEROS;
    }
  }

  T totals[SET];
  UNROLL for (int s = 0; s < SET; s++) {
    totals[s] = sum_of(sums[s]);
    if (walk.left + s >= a.cols) continue;
    const Span entries = rows_of_any(a, walk.rows, walk.left + s, walk.left + s);
    FOR_FRINGE(row, entries, walk.core, lane, lanes)
      totals[s] = add_product(totals[s], columns[s][row], conjugate_if(conjugates_x, ITEM(x, row)));
  }
  ADD_UP(totals, SET, lane, lanes, 1);
  UNROLLED(s, 0, a.cols - walk.left, SET) if (lane == 0) put(output, walk.left + s, totals[s], a, x);
}
