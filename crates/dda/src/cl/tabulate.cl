// One component of Green's tensor, for all distances with no negative coordinate.
__kernel void tabulate(GREEN, const int nx, const int ny, const int row, const int col, MATRIX(table)) {
  OPEN(table);
  const uint cell = get_global_id(0);
  if (cell < table.rows) AT(table, cell, 0) = component(COUPLING(distance_at(cell, nx, ny)), row, col);
}
