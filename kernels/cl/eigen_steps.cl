// Small steps between the products of the eigensolver. These follow `entrywise.cl`.

// Writes (V Z) and (Z V), whose product is the update of a Hermitian matrix.
__kernel void pair_up(MATRIX(v), MATRIX(z), MATRIX(left), MATRIX(right)) {
  OPEN(v); OPEN(z); OPEN(left); OPEN(right); LOCATE(v);
  AT(left, row, col) = AT(right, row, v.cols + col) = AT(v, row, col);
  AT(right, row, col) = AT(left, row, v.cols + col) = AT(z, row, col);
}

// From the row `diagonal` on, each column of `band` takes the diagonal entry and `width` below it. All else is zero.
__kernel void take_band(MATRIX(a), MATRIX(band), const int diagonal, const int width) {
  OPEN(a); OPEN(band); LOCATE(band);
  const int below = row - diagonal;
  AT(band, row, col) = 0 <= below && below <= width && col + below < a.rows ? AT(a, col + below, col) : ZERO;
}
