// Kernels with a thread for each entry of a column-major result.

#define LOCATE(a) \
  const int row = get_global_id(0) % (a).rows; \
  const long col = get_global_id(0) / (a).rows; \
  if (col >= (a).cols) return

// With a factor of zero, A is not read.
__kernel void scale(const T factor, MATRIX(a), const int part) {
  OPEN(a); LOCATE(a);
  if (in_part(part, row, col)) AT(a, row, col) = is_zero(factor) ? ZERO : scaled(factor, AT(a, row, col));
}

// A = diag(left) A diag(right), with the real parts of the two columns.
__kernel void scale_lines(MATRIX(left), MATRIX(a), MATRIX(right), const int part) {
  OPEN(left); OPEN(a); OPEN(right); LOCATE(a);
  if (in_part(part, row, col)) AT(a, row, col) = AT(a, row, col) * real_part(AT(left, row, 0)) * real_part(AT(right, col, 0));
}

// Copies between `dense` and the entries of `spread` in the listed rows and columns. A list counts from its origin,
// and a negative origin stands for all lines in their order.
__kernel void move_picked(MATRIX(spread), MATRIX(dense), INDICES(rows), const int row_origin, INDICES(cols),
                          const int col_origin, const int scatters) {
  OPEN(spread); OPEN(dense); LOCATE(dense);
  const uint far_row = row_origin < 0 ? row : INDEX(rows, row) - row_origin;
  const uint far_col = col_origin < 0 ? col : INDEX(cols, col) - col_origin;
  if (far_row >= spread.rows || far_col >= spread.cols) return;
  if (scatters) AT(spread, far_row, far_col) = entry(dense, row, col);
  else AT(dense, row, col) = entry(spread, far_row, far_col);
}

// C = alpha S + beta C, where S is the sum of the matrices that lie side by side in `terms`.
__kernel void add_terms(const T alpha, MATRIX(terms), const T beta, MATRIX(c), const int part) {
  OPEN(terms); OPEN(c); LOCATE(c);
  if (!in_part(part, row, col)) return;
  T sum = ZERO;
  _Pragma("unroll 16") for (int nth = 0; nth < terms.cols / c.cols; nth++) sum += AT(terms, row, col + nth * c.cols);
  AT(c, row, col) = add_product(is_zero(beta) ? ZERO : scaled(beta, AT(c, row, col)), alpha, sum);
}

// Mends C = alpha A B, where the triangle `part` of A was multiplied with its zeros. Those take an infinity or NaN in B
// to every entry of its column, so a thread looks at the first entry of a column, and only then does the column again.
__kernel void mend_triangular(const T alpha, MATRIX(a), MATRIX(b), MATRIX(c), const int part) {
  OPEN(a); OPEN(b); OPEN(c);
  const long col = get_global_id(0);
  if (col >= c.cols || isfinite(abs1(AT(c, 0, col)))) return;
  for (int row = 0; row < c.rows; row++) {
    T sum = scaled(AT(a, row, row), AT(b, row, col));
    for (int k = part == LOWER ? 0 : row + 1; k < (part == LOWER ? row : c.rows); k++)
      sum = add_product(sum, AT(a, row, k), AT(b, k, col));
    AT(c, row, col) = scaled(alpha, sum);
  }
}

#if COMPLEX
__kernel void make_real(MATRIX(a)) {
  OPEN(a); LOCATE(a);
  AT(a, row, col) = from_real(real_part(AT(a, row, col)));
}

// The 3M product's real matrices: three of one shape, side by side.
#define PLANES(p) __global Real *p##_buffer, const MatrixShape p##_shape
#define PLANE(p, which, row, col) p##_buffer[p##_shape.offset + (row) + ((col) + (which) * (p##_shape.cols / 3)) * p##_shape.col_stride]

__kernel void split_parts(MATRIX(a), PLANES(parts)) {
  OPEN(a); LOCATE(a);
  const T z = entry(a, row, col);
  PLANE(parts, 0, row, col) = z.x;
  PLANE(parts, 1, row, col) = z.y;
  PLANE(parts, 2, row, col) = z.x + z.y;
}

__kernel void join_products(const T alpha, PLANES(products), const T beta, MATRIX(c), const int part) {
  OPEN(c); LOCATE(c);
  if (!in_part(part, row, col)) return;
  const Real reals = PLANE(products, 0, row, col), imaginaries = PLANE(products, 1, row, col);
  const T product = (T)(reals - imaginaries, PLANE(products, 2, row, col) - reals - imaginaries);
  AT(c, row, col) = add_product(is_zero(beta) ? ZERO : scaled(beta, AT(c, row, col)), alpha, product);
}
#endif

// Sets the flag if an entry is infinite or NaN. A thread takes four rows, a quarter of the height apart.
__kernel void flag_not_finite(MATRIX(a), const int part, INDICES(flag)) {
  OPEN(a);
  const int height = (a.rows + 3) / 4, first = get_global_id(0) % height;
  const long col = get_global_id(0) / height;
  T zeros = ZERO;
  for (int nth = 0; nth < 4; nth++) {
    const long row = first + (long)nth * height;
    if (col < a.cols && row < a.rows && in_part(part, row, col)) zeros += AT(a, row, col) * (Real)0;
  }
  if (!is_zero(zeros)) atomic_or(&INDEX(flag, 0), 1u);
}
