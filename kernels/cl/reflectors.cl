// Small steps between the products of QR. These follow `entrywise.cl`.

// Writes out the reflectors that lie below the diagonal of `factors`, with their ones and zeros.
__kernel void unpack_reflectors(MATRIX(factors), MATRIX(v)) {
  OPEN(factors); OPEN(v); LOCATE(v);
  AT(v, row, col) = row > col ? entry(factors, row, col) : from_real(row == col);
}

// T = diag(tau), and each row of V'V is multiplied by its tau.
__kernel void weigh_overlaps(MATRIX(tau), MATRIX(overlaps), MATRIX(t)) {
  OPEN(tau); OPEN(overlaps); OPEN(t); LOCATE(t);
  const T weight = entry(tau, row, 0);
  AT(t, row, col) = row == col ? weight : ZERO;
  if (row < col) AT(overlaps, row, col) = mul(weight, AT(overlaps, row, col));
}

// The Euclidean norm of each column of an upper triangle, to a few digits.
__kernel void triangle_norms(MATRIX(r), MATRIX(norms)) {
  OPEN(r); OPEN(norms); LOCATE(norms);
  Real largest = REAL_MIN, squares = 0;
  for (int i = 0; i <= row; i++) largest = fmax(largest, abs1(AT(r, i, row) / 2));
  const Real scale = 1 / largest;
  for (int i = 0; i <= row; i++) {
    const T x = AT(r, i, row) * scale;
    squares += real_part(mul(conjugate(x), x));
  }
  AT(norms, row, 0) = from_real(largest * sqrt(squares));
}
