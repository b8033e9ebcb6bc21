// The eigenvalues and vectors of each Hermitian matrix of a batch, in place, by a work-group with a thread for each row.
//
// Reflectors reduce the matrix to a tridiagonal, and QL steps diagonalise that. One thread finds the rotations of a
// step, and all apply them. Between the transpositions, a thread touches no row but its own.

typedef struct {
  T x[THREADS], v[THREADS], w[THREADS];  // in QL steps, v has the cosines and w the sines
  Diagonals t;
} Shared;

INLINE void transpose_square(Matrix a, int row, bool is_wanted) {
  barrier(CLK_GLOBAL_MEM_FENCE);
  for (int col = 0; is_wanted && col < row && row < a.rows; col++) {
    const T entry = AT(a, row, col);
    AT(a, row, col) = AT(a, col, row);
    AT(a, col, row) = entry;
  }
  barrier(CLK_GLOBAL_MEM_FENCE);
}

// Leaves each reflector below the subdiagonal, and its tau on the diagonal.
INLINE void reduce_to_tridiagonal(__local Shared *shared, Matrix a, int row) {
  const int order = a.rows;
  for (int j = 0; j < order - 1; j++) {
    const bool is_below = j < row && row < order;
    const T x = is_below ? AT(a, row, j) : ZERO;
    shared->x[row] = x;
    barrier(CLK_LOCAL_MEM_FENCE);
    Real squares = 0;
    for (int i = j + 2; i < order; i++) squares += square_of(shared->x[i]);
    const Reflector h = reflector_of(shared->x[j + 1], squares);
    const T v = row == j + 1 ? from_real(1) : mul(h.scale, x);
    const T product = is_below ? mul(h.tau, add_product(AT(a, row, j + 1), h.scale, row_times(a, row, j + 2, shared->x))) : ZERO;
    shared->v[row] = v;
    shared->w[row] = product;
    if (row == j) {
      shared->t.diagonal[j] = real_part(AT(a, j, j));
      shared->t.beside[j] = h.beta;
      AT(a, j, j) = h.tau;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    T overlap = ZERO;
    for (int i = j + 1; i < order; i++) overlap = add_product(overlap, conjugate(shared->w[i]), shared->v[i]);
    if (is_below) {
      AT(a, row, j) = v;
      update_row(a, row, j + 1, v, shared->w, product - v * real_part(mul(h.tau, overlap)), shared->v);
    }
  }
  if (row == order - 1) shared->t.diagonal[row] = real_part(AT(a, row, row));
  barrier(CLK_LOCAL_MEM_FENCE);
}

// Overwrites the reflectors with the transpose of their product.
INLINE void multiply_reflectors(__local Shared *shared, Matrix a, int row) {
  for (int j = a.rows - 2; j >= -1; j--) {
    if (0 <= j && j <= row && row < a.rows) shared->v[row] = conjugate_if(row > j, AT(a, row, j));
    barrier(CLK_LOCAL_MEM_FENCE);
    if (j < row && row < a.rows) {
      for (int col = j + 2; row == j + 1 && col < a.cols; col++) AT(a, row, col) = ZERO;
      AT(a, row, j + 1) = from_real(row == j + 1);
      if (j >= 0) update_row(a, row, j + 1, mul(shared->v[j], row_times(a, row, j + 1, shared->v)), shared->v, ZERO, shared->v);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}

// One QL step on the first block that is not yet diagonal. Wilkinson's shift is held in two parts, as in a tight
// cluster it would round to the diagonal entry.
INLINE void find_rotations(__local Shared *shared, int order) {
  __local Real *d = shared->t.diagonal, *e = shared->t.beside;
  find_block(&shared->t, order, 1);
  const int low = shared->t.low, high = shared->t.high;
  if (high == low) return;

  const Real base = d[low], shift = wilkinson_shift(d[low + 1] - d[low], e[low]);
  Real pivot = (d[high] - base) - shift, cosine = 1, sine = 0;
  for (int i = high - 1; i >= low; i--) {
    const Real beside = e[i], shifted = (d[i] - base) - shift, g = cosine * beside, h = cosine * pivot;
    const Real squares = pivot * pivot + beside * beside, inverse = inverse_root(squares);
    e[i + 1] = sine * (squares * inverse);
    sine = beside * inverse;
    cosine = pivot * inverse;
    pivot = cosine * shifted - sine * g;
    d[i + 1] = h + sine * (cosine * g + sine * shifted) + shift + base;
    shared->v[i] = from_real(cosine);
    shared->w[i] = from_real(sine);
  }
  e[low] = sine * pivot;
  d[low] = cosine * pivot + shift + base;
}

KERNEL(THREADS) batched_eigen(MATRICES(given), __global Real *values_buffer, const MatrixShape values_shape, INDICES(status),
                              const int part, const int wants_vectors) {
  __local Shared shared;
  const int member = get_group_id(0), row = get_local_id(0);
  OPEN_MEMBER(given, member);
  const int order = given.rows;
  const bool is_turned = given.row_stride > given.col_stride, has_row = row < order;
  const Matrix a = is_turned ? transposed(given) : given, lower = part == LOWER ? given : transposed(given);

  Real largest = 0;
  for (int col = 0; has_row && col <= row; col++)
    largest = at_least(largest, col < row ? AT(lower, row, col) : from_real(real_part(AT(lower, row, col))));
  shared.t.diagonal[row] = largest;
  if (row == 0) shared.t.low = shared.t.steps = shared.t.status = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int i = 0; i < order; i++) largest = fmax(largest, shared.t.diagonal[i]);
  const bool is_finite = isfinite(largest);
  const int exponent = is_finite && largest > 0 ? ilogb(largest) : 0;
  for (int col = 0; has_row && col <= row; col++) {
    const T entry = is_finite ? shifted_by(-exponent, conjugate_if(part != LOWER, AT(lower, row, col))) : ZERO;
    AT(a, row, col) = entry;
    AT(a, col, row) = col < row ? conjugate(entry) : from_real(real_part(entry));
  }
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

  reduce_to_tridiagonal(&shared, a, row);
  if (wants_vectors) multiply_reflectors(&shared, a, row);
  transpose_square(a, row, wants_vectors);
  for (;;) {
    if (row == 0) find_rotations(&shared, order);
    barrier(CLK_LOCAL_MEM_FENCE);
    const int low = shared.t.low, high = shared.t.high;
    if (wants_vectors && has_row && low < high) rotate_row(a, row, low, high, shared.v, shared.w);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (low == high) break;
  }

  if (row == 0) sort_diagonal(&shared.t, order);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (wants_vectors && has_row) sort_row(a, row, &shared.t, order);
  transpose_square(a, row, wants_vectors && is_turned);
  if (has_row) INDEX_AT(values, row, member) = is_finite ? ldexp(shared.t.diagonal[row], exponent) : NAN;
  if (row == 0) {
    const bool fits = isfinite(ldexp(fmax(-shared.t.diagonal[0], shared.t.diagonal[order - 1]), exponent));
    INDEX(status, member) = !is_finite ? NOT_FINITE : !fits ? OUT_OF_RANGE : shared.t.status;
  }
}
