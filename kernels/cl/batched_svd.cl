// The SVD of each matrix of a batch, by a work-group with a thread for each row. No matrix has more columns than rows.
//
// Reflectors from both sides reduce it to a bidiagonal, and QR steps diagonalise that. One thread finds the rotations of
// a step, and all apply them. The result is A = U S W^T, so W is to the transpose of A what U is to A. Either may be empty.

typedef struct {
  T x[THREADS], y[THREADS];            // a column and the conjugate of its reflector; then the cosines and sines for U
  T cosines[THREADS], sines[THREADS];  // for W
  Diagonals t;
} Shared;

// Multiplies a column by I - tau v v', from the row `top` down.
INLINE void reflect_column(__local const Shared *shared, Matrix a, int top, int col, T tau) {
  const T step = mul(tau, row_times(transposed(a), col, top, shared->y));
  update_row(transposed(a), col, top, step, shared->y, ZERO, shared->y);
}

// Clears a column below the row `top`, and returns the entry that stays. The reflector takes their place, led by its tau.
INLINE Real clear_column(__local Shared *shared, Matrix a, int top, int col, int id) {
  const bool has_entry = top <= id && id < a.rows;
  const T x = has_entry ? AT(a, id, col) : ZERO;
  shared->x[id] = x;
  barrier(CLK_LOCAL_MEM_FENCE);
  Real squares = 0;
  for (int i = top + 1; i < a.rows; i++) squares += square_of(shared->x[i]);
  const Reflector h = reflector_of(shared->x[top], squares);
  const T v = mul(h.scale, x);
  shared->y[id] = id == top ? from_real(1) : conjugate(v);
  if (has_entry) AT(a, id, col) = id == top ? h.tau : v;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (col < id && id < a.cols) reflect_column(shared, a, top, id, conjugate(h.tau));
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  return h.beta;
}

typedef struct {
  Real cosine, sine, length;
} Rotation;

// The one that takes (f, g) to (length, 0).
INLINE Rotation rotation_of(Real f, Real g) {
  const Real squares = f * f + g * g, inverse = inverse_root(squares);
  const bool is_done = squares < NEGLIGIBLE;
  const Rotation turn = {is_done ? 1 : f * inverse, is_done ? 0 : g * inverse, is_done ? f : squares * inverse};
  return turn;
}

INLINE void note_rotations(__local Shared *shared, int i, Rotation of_u, Rotation of_w) {
  shared->x[i] = from_real(of_u.cosine);
  shared->y[i] = from_real(of_u.sine);
  shared->cosines[i] = from_real(of_w.cosine);
  shared->sines[i] = from_real(of_w.sine);
}

// Golub and Kahan's step, from the bottom up. The shift is held in two parts, as in a tight cluster it would round away.
INLINE void shifted_step(__local Shared *shared, __local Real *d, __local Real *e, int low, int high) {
  const Real shift = wilkinson_shift((d[low + 1] - d[low]) * (d[low + 1] + d[low]) + e[low] * e[low], e[low] * d[low]);
  Real f = (d[high] - d[low]) * (d[high] + d[low]) - shift, g = d[high] * e[high - 1], below = d[high], beside = e[high - 1];
  for (int i = high - 1; i >= low; i--) {
    const Rotation one = rotation_of(f, g);
    if (i < high - 1) e[i + 1] = one.length;
    const Real mixed = one.cosine * beside - one.sine * below, own = one.cosine * d[i], next = i > low ? e[i - 1] : 0;
    const Rotation other = rotation_of(one.cosine * below + one.sine * beside, one.sine * d[i]);
    d[i + 1] = other.length;
    f = other.cosine * mixed + other.sine * own;
    g = other.sine * next;
    below = other.cosine * own - other.sine * mixed;
    beside = other.cosine * next;
    note_rotations(shared, i, one, other);
  }
  d[low] = below;
  e[low] = f;
}

// Demmel and Kahan's step with no shift, which takes a zero on the diagonal to the top and cuts it off.
INLINE void unshifted_step(__local Shared *shared, __local Real *d, __local Real *e, int low, int high) {
  Rotation one = {1, 0, 0}, other = one;
  for (int i = high - 1; i >= low; i--) {
    one = rotation_of(d[i + 1] * one.cosine, e[i]);
    if (i < high - 1) e[i + 1] = other.sine * one.length;
    other = rotation_of(other.cosine * one.length, d[i] * one.sine);
    d[i + 1] = other.length;
    note_rotations(shared, i, one, other);
  }
  e[low] = d[low] * one.cosine * other.sine;
  d[low] = d[low] * one.cosine * other.cosine;
}

INLINE void find_rotations(__local Shared *shared, int order) {
  __local Real *d = shared->t.diagonal, *e = shared->t.beside;
  find_block(&shared->t, order, 2);
  const int low = shared->t.low, high = shared->t.high;
  if (high == low) return;
  bool is_singular = false;
  for (int i = low; i <= high; i++) {
    if (fabs(d[i]) <= 2 * ROUNDOFF) d[i] = 0;
    is_singular |= d[i] == 0;
  }
  if (is_singular)
    unshifted_step(shared, d, e, low, high);
  else
    shifted_step(shared, d, e, low, high);
}

KERNEL(THREADS) batched_svd(MATRICES(a), MATRICES(u), MATRICES(w), __global Real *values_buffer, const MatrixShape values_shape,
                            INDICES(status)) {
  __local Shared shared;
  const int member = get_group_id(0), id = get_local_id(0);
  OPEN_MEMBER(a, member); OPEN_MEMBER(u, member); OPEN_MEMBER(w, member);
  const int order = a.cols;

  Real largest = 0;
  for (int col = 0; id < a.rows && col < order; col++) largest = at_least(largest, AT(a, id, col));
  shared.t.diagonal[id] = largest;
  if (id == 0) shared.t.low = shared.t.steps = shared.t.status = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int i = 0; i < a.rows; i++) largest = fmax(largest, shared.t.diagonal[i]);
  const bool is_finite = isfinite(largest);
  const int exponent = is_finite && largest > 0 ? ilogb(largest) : 0;
  for (int col = 0; id < a.rows && col < order; col++) AT(a, id, col) = is_finite ? shifted_by(-exponent, AT(a, id, col)) : ZERO;
  for (int row = 0; id < u.cols && row < u.rows; row++) AT(u, row, id) = from_real(row == id);
  for (int row = 0; id < w.cols && row < w.rows; row++) AT(w, row, id) = from_real(row == id);
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

  // Even steps clear a column, and odd ones a row.
  for (int step = 0; step < 2 * order - 1; step++) {
    const Real entry = clear_column(&shared, step % 2 ? transposed(a) : a, (step + 1) / 2, step / 2, id);
    if (id == 0) (step % 2 ? shared.t.beside : shared.t.diagonal)[step / 2] = entry;
  }
  for (int step = u.cols + w.cols > 0 ? 2 * order - 2 : -1; step >= 0; step--) {
    const Matrix kept = step % 2 ? transposed(a) : a, vectors = step % 2 ? w : u;
    const int top = (step + 1) / 2;
    if (top <= id && id < kept.rows) shared.y[id] = id == top ? from_real(1) : conjugate(AT(kept, id, step / 2));
    barrier(CLK_LOCAL_MEM_FENCE);
    if (top <= id && id < vectors.cols) reflect_column(&shared, vectors, top, id, AT(kept, top, step / 2));
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  }

  for (;;) {
    if (id == 0) find_rotations(&shared, order);
    barrier(CLK_LOCAL_MEM_FENCE);
    const int low = shared.t.low, high = shared.t.high;
    if (id < u.rows && low < high) rotate_row(u, id, low, high, shared.x, shared.y);
    if (id < w.rows && low < high) rotate_row(w, id, low, high, shared.cosines, shared.sines);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (low == high) break;
  }

  for (int col = 0; id < w.rows && col < order; col++) AT(w, id, col) *= copysign((Real)1, shared.t.diagonal[col]);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (id < order) shared.t.diagonal[id] = -fabs(shared.t.diagonal[id]);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (id == 0) sort_diagonal(&shared.t, order);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (id < u.rows) sort_row(u, id, &shared.t, order);
  if (id < w.rows) sort_row(w, id, &shared.t, order);
  if (id < order) INDEX_AT(values, id, member) = is_finite ? ldexp(fabs(shared.t.diagonal[id]), exponent) : NAN;
  if (id == 0) INDEX(status, member) = !is_finite ? NOT_FINITE : isinf(ldexp(shared.t.diagonal[0], exponent)) ? OUT_OF_RANGE : shared.t.status;
}
