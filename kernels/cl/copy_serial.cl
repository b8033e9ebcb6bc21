// As copy.cl, for a CPU: one thread takes a square, in plain loops that the compiler vectorises.

KERNEL(1) copy_serial(MATRIX(from), MATRIX(to), const int part, const int origin_row, const int origin_col) {
  T square[TILE][TILE + 1];
  OPEN(from); OPEN(to);
  const int tile_rows = (to.rows - 1) / TILE + 1;
  const int top = get_group_id(0) % tile_rows * TILE, left = get_group_id(0) / tile_rows * TILE;
  const int rows = min(TILE, to.rows - top), cols = min(TILE, to.cols - left);
  // The diagonal of `part` meets the square's first column in this row.
  const long diagonal = (long)origin_col + left - origin_row - top;
  __global const T *source = &AT(from, top, left);
  __global T *target = to.first + top + left * to.col_stride;
  PREFETCH_LINES(target, cols, to.col_stride, rows);
  if (from.row_stride == 1) PREFETCH_LINES(source, cols, from.col_stride, rows);

  // Rows that lie a power of two apart would evict each other from the cache if they were read side by side.
  const bool turns = from.col_stride == 1 && from.row_stride != 1;
  if (turns) {
    PREFETCH_LINES(source, rows, from.row_stride, cols);
    for (int row = 0; row < rows; row++)
      for (int col = 0; col < cols; col++) square[col][row] = source[row * from.row_stride + col];
  }
  for (int col = 0; col < cols; col++, source += from.col_stride, target += to.col_stride) {
    const int begin = part == LOWER ? clamp(diagonal + col, 0L, (long)rows) : 0;
    const int end = part == UPPER ? clamp(diagonal + col + 1, 0L, (long)rows) : rows;
    for (int row = begin; row < end; row++)
      target[row] = conjugate_if(from.conjugated, turns ? square[col][row] : source[row * from.row_stride]);
  }
}
