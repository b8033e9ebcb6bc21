// A += alpha x y^T, and + beta u v^T if those are given. With `hermitian`, the diagonal is left real.

KERNEL(THREADS) rank_update(const T alpha, VECTOR(x), VECTOR(y), const T beta, VECTOR(u), VECTOR(v), STORED(a),
                            const int hermitian, GRID) {
  OPEN_STORED(a); OPEN_VECTOR(x); OPEN_VECTOR(y); OPEN_VECTOR(u); OPEN_VECTOR(v);
  const Walk walk = plan_walk(a, lanes, blocks, share, hermitian);
  const int width = a.cols - walk.left, stride = lanes * PER_PACK;
  const bool twice = u.len > 0;

  __global T *columns[SET];
  T of_x[SET], of_u[SET];
  UNROLL for (int s = 0; s < SET; s++) {
    const int col = min(walk.left + s, a.cols - 1);
    columns[s] = column_of(a, col);
    of_x[s] = scaled(alpha, item(y, col));
    of_u[s] = twice ? scaled(beta, item(v, col)) : ZERO;
  }
  ROLLED for (int row = walk.core.begin + LANE * PER_PACK; row < walk.core.end; row += stride) {
    Pack held[SET];
    UNROLL for (int s = 0; s < SET; s++) held[s] = s < width ? load_pack(columns[s] + row, 1) : ZEROS;
    const Pack xs = conjugates_if(x.conjugated, pack_at(x, row));
    const Pack us = twice ? conjugates_if(u.conjugated, pack_at(u, row)) : ZEROS;
    UNROLLED(s, 0, width, SET) {
      const Pack once = add_multiple(held[s], xs, of_x[s]);
      store_pack(twice ? add_multiple(once, us, of_u[s]) : once, columns[s] + row, 1);
    }
  }
  UNROLLED(s, 0, width, SET) {
    const int col = walk.left + s;
    const Span entries = rows_of_any(a, walk.rows, col, col);
    FOR_FRINGE(row, entries, walk.core, LANE, lanes) {
      T sum = add_product(columns[s][row], item(x, row), of_x[s]);
      if (twice) sum = add_product(sum, item(u, row), of_u[s]);
      columns[s][row] = hermitian && row == col ? from_real(real_part(sum)) : sum;
    }
  }
}
