// Copies between `dense` and the entries of `spread` in the listed rows and columns. A list counts from its origin,
// and a negative origin stands for all lines in their order. A work-group takes a stretch of one row.
__kernel void move_picked(MATRIX(spread), MATRIX(dense), INDICES(rows), const int row_origin, INDICES(cols),
                          const int col_origin, const int scatters) {
  OPEN(spread); OPEN(dense);
  const uint threads = get_local_size(0), stretches = (dense.cols + threads - 1) / threads, group = get_group_id(0);
  const int row = group / stretches, col = group % stretches * threads + get_local_id(0);
  if (row >= dense.rows || col >= dense.cols) return;
  const uint far_row = row_origin < 0 ? row : INDEX(rows, row) - row_origin;
  const uint far_col = col_origin < 0 ? col : INDEX(cols, col) - col_origin;
  if (far_row >= spread.rows || far_col >= spread.cols) return;
  if (scatters) AT(spread, far_row, far_col) = AT(dense, row, col);
  else AT(dense, row, col) = AT(spread, far_row, far_col);
}
