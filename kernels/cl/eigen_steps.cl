// Small steps between the products of the eigensolver. These follow `entrywise.cl`.

// Writes (V Z) and (Z V), whose product is the update of a Hermitian matrix.
__kernel void pair_up(MATRIX(v), MATRIX(z), MATRIX(left), MATRIX(right)) {
  OPEN(v); OPEN(z); OPEN(left); OPEN(right); LOCATE(v);
  AT(left, row, col) = AT(right, row, v.cols + col) = AT(v, row, col);
  AT(right, row, col) = AT(left, row, v.cols + col) = AT(z, row, col);
}

// Each column of `band` takes the diagonal entry and those that lie within the band below it, and then zeros.
__kernel void take_band(MATRIX(a), MATRIX(band)) {
  OPEN(a); OPEN(band); LOCATE(band);
  AT(band, row, col) = 2 * row <= band.rows && col + row < a.rows ? AT(a, col + row, col) : ZERO;
}
