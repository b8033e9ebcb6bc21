// The steps around the convolutions that give the forces between dipoles. green/point.rs has the CPU's form.

// One component of the derivative of the plain tensor along an axis, for all distances with no negative coordinate.
__kernel void tabulate_derivative(const double kd, const int axis, const int nx, const int ny, const int row,
                                  const int col, MATRIX(table)) {
  OPEN(table);
  const uint cell = get_global_id(0);
  if (cell >= table.rows) return;
  const double3 distance = distance_at(cell, nx, ny);
  // No distance has no direction, and so gets zero.
  const double r2 = fmax(dot(distance, distance), 1.0), r = sqrt(r2), x = kd * r;
  const double a = along_axis(distance, row) / r, b = along_axis(distance, col) / r, c = along_axis(distance, axis) / r;
  const double same = row == col ? 1.0 : 0.0, mixed = (row == axis ? b : 0.0) + (col == axis ? a : 0.0);
  const T close = (T)(3 - x * x, -3 * x) * (mixed + (same - 5 * a * b) * c);
  const T distant = (T)(-x * x, x * x * x) * ((same - a * b) * c);
  AT(table, cell, 0) = times(cis(x), close + distant) / (r2 * r2);
}

// One component of each dipole's force. The convolution has left the moments less the field's derivative in `product`.
__kernel void push(const int axis, MATRIX(moments), MATRIX(product), MATRIX_OF(double, forces)) {
  OPEN(moments); OPEN(product);
  const long dipole = get_global_id(0);
  if (dipole >= moments.rows / 3) return;
  double sum = 0;
  UNROLL for (int i = 0; i < 3; i++) {
    const T moment = AT(moments, 3 * dipole + i, 0);
    sum += dot(moment, moment - AT(product, 3 * dipole + i, 0));
  }
  FIRST(forces)[3 * dipole + axis] = sum / 2;
}
