// What the triangular solves share. They substitute forward: an upper triangle is a lower one read backwards.

#define SOLVE_ARGUMENTS MATRIX(a), MATRIX(b), const int upper, const int unit
#define OPEN_SYSTEM \
  const Matrix a = transposed(flipped_if(upper, transposed(flipped_if(upper, open_matrix(a_buffer, a_shape))))); \
  const Matrix b = flipped_if(upper, open_matrix(b_buffer, b_shape))

INLINE Matrix flipped_if(bool wanted, Matrix a) {
  if (wanted) {
    a.first += (a.rows - 1) * a.row_stride;
    a.row_stride = -a.row_stride;
  }
  return a;
}

INLINE bool runs_down_columns(Matrix a) { return a.row_stride == 1 || a.row_stride == -1; }

// Past its last row, the matrix goes on as the identity.
INLINE T below_diagonal(Matrix a, int row, int col) { return col < row && row < a.rows ? entry(a, row, col) : ZERO; }
INLINE Divisor diagonal_divisor(Matrix a, int row, bool unit) {
  return divisor_of(unit || row >= a.rows ? from_real(1) : entry(a, row, row));
}
