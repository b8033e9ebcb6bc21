// Copies a matrix into a column-major one, a TILE x TILE square for each work-group. Only entries in `part` are
// copied, judged as if the matrices began at (origin_row, origin_col).

#define PASSES (TILE * TILE / THREADS)

KERNEL(THREADS) copy(MATRIX(from), MATRIX(to), const int part, const int origin_row, const int origin_col) {
  __local T square[TILE][TILE + 1];
  OPEN(from); OPEN(to);
  const int tile_rows = (to.rows - 1) / TILE + 1;
  const int top = get_group_id(0) % tile_rows * TILE, left = get_group_id(0) / tile_rows * TILE;
  const int along = get_local_id(0) % TILE, across = get_local_id(0) / TILE;
  const bool turns = from.row_stride != 1;

  // Neighbouring threads read neighbouring addresses, whichever way `from` lies.
  T held[PASSES];
  UNROLL for (int pass = 0; pass < PASSES; pass++) {
    const int line = across + pass * (THREADS / TILE);
    const int row = top + (turns ? line : along), col = left + (turns ? along : line);
    const bool wanted = row < to.rows && col < to.cols && in_part(part, origin_row + row, origin_col + col);
    held[pass] = wanted ? entry(from, row, col) : ZERO;
  }
  if (turns) {
    UNROLL for (int pass = 0; pass < PASSES; pass++) square[along][across + pass * (THREADS / TILE)] = held[pass];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  UNROLL for (int pass = 0; pass < PASSES; pass++) {
    const int line = across + pass * (THREADS / TILE), row = top + along, col = left + line;
    if (row < to.rows && col < to.cols && in_part(part, origin_row + row, origin_col + col))
      to.first[row + col * to.col_stride] = turns ? square[line][along] : held[pass];
  }
}
