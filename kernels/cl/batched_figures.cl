// Finds what is needed to judge each solved system of a batch, in one work-group with a thread for each row. That
// includes the estimate of `trust/estimate.rs`, which here takes all of its steps.
//
// Without `is_lu`, A is Hermitian, and only its lower triangle is read. With `inverts`, X is made as symmetric as A is.

// The rows of `figures`, as in `Figures`. Each is the largest that any thread finds, so the least is stored negated.
#define NORM 0
#define LARGEST_IN_U 1
#define LEAST_LINE 2
#define LARGEST_SIDE 3
#define LEAST_SIDE 4
#define IS_LOST 5
#define HAS_BELOW 6
#define HAS_ABOVE 7
#define NOT_HERMITIAN 8
#define NOT_SYMMETRIC 9
#define RCOND 10

#define SOLVES 10

#if COMPLEX
INLINE Real modulus(T x) { return hypot(x.x, x.y); }
#else
INLINE Real modulus(T x) { return fabs(x); }
#endif

INLINE Real larger(Real x, Real y) { return x > y || isnan(x) ? x : y; }
INLINE Real negated_unless_zero(Real size) { return size == 0 ? -INFINITY : -size; }

INLINE void survey_line(Real own[RCOND], Matrix a, Matrix factors, bool is_lu, int line) {
  Real in_column = 0, in_row = 0;
  for (int k = 0; k < a.rows; k++) {
    const bool is_below = k > line;
    const T lower = entry(a, max(k, line), min(k, line));
    const T upper = is_lu ? entry(a, min(k, line), max(k, line)) : conjugate(lower);
    in_column += !is_lu && k == line ? fabs(real_part(lower)) : modulus(is_below ? lower : upper);
    in_row += modulus(is_below ? upper : lower);
    if (is_below && !is_zero(lower)) own[HAS_BELOW] = 1;
    if (is_below && !is_zero(upper)) own[HAS_ABOVE] = 1;
    if (is_lu && !is_zero(lower - conjugate(upper))) own[NOT_HERMITIAN] = 1;
    if (!is_zero(lower - upper)) own[NOT_SYMMETRIC] = 1;
    if (is_lu && !is_below) own[LARGEST_IN_U] = larger(own[LARGEST_IN_U], modulus(AT(factors, k, line)));
  }
  own[NORM] = in_column;
  own[LEAST_LINE] = larger(negated_unless_zero(in_column), negated_unless_zero(in_row));
}

INLINE void survey_side(Real own[RCOND], Matrix b, Matrix x, int col) {
  Real given = 0, found = 0;
  for (int k = 0; k < b.rows; k++) {
    given += modulus(AT(b, k, col));
    found += modulus(AT(x, k, col));
  }
  own[LARGEST_SIDE] = larger(own[LARGEST_SIDE], given);
  own[LEAST_SIDE] = larger(own[LEAST_SIDE], negated_unless_zero(given));
  if (!isfinite(found) || (found == 0 && given != 0)) own[IS_LOST] = 1;
}

KERNEL(THREADS) batched_figures(MATRICES(a), MATRICES(factors), const int is_lu, MATRICES(b), MATRICES(x), const int inverts,
                                MATRIX(figures)) {
  __local T solved[2][SET];
  __local Real sizes[THREADS], found[RCOND];
  const int id = get_local_id(0), member = get_group_id(0);
  OPEN_MEMBER(a, member); OPEN_MEMBER(factors, member); OPEN_MEMBER(b, member); OPEN_MEMBER(x, member); OPEN(figures);
  const int order = a.rows, last = order - 1;
  const bool has_row = id < order;

  Real own[RCOND] = {0, 0, -INFINITY, 0, -INFINITY, 0, 0, 0, 0, 0};
  if (has_row) survey_line(own, a, factors, is_lu, id);
  for (int col = id; col < x.cols; col += THREADS) survey_side(own, b, x, col);
  ROLLED for (int figure = 0; figure < RCOND; figure++) {
    sizes[id] = own[figure];
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (id == 0) {
      Real largest = sizes[0];
      for (int k = 1; k < THREADS; k++) largest = larger(largest, sizes[k]);
      found[figure] = largest;
      AT(figures, figure, member) = from_real(largest);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }

  const bool is_hermitian = found[NOT_HERMITIAN] == 0;
  if (inverts && has_row && (is_hermitian || found[NOT_SYMMETRIC] == 0)) {
    for (int col = 0; col <= id; col++) {
      const T mean = AT(x, id, col) * (Real)0.5f + conjugate_if(is_hermitian, AT(x, col, id)) * (Real)0.5f;
      AT(x, col, id) = conjugate_if(is_hermitian, mean);
      AT(x, id, col) = is_hermitian && col == id ? from_real(real_part(mean)) : mean;
    }
  }

  // The first probe has alternating signs, and the second is flat. Then the adjoint and the matrix take turns.
  const Real scale = sqrt(found[NORM]);
  const Real ramp = (1 + (Real)id / max(last, 1)) * (id % 2 ? -1 : 1) / (1.5f * order);
  Real estimate = 0;
  T probe[SET] = {from_real(ramp)};
  ROLLED for (int step = 0; step < SOLVES; step++) {
    const bool is_adjoint = step > 0 && step % 2 == 0;
    probe[0] *= scale;
    ROLLED for (int up = 0; up < 2; up++) {
      const bool is_turned = is_lu ? is_adjoint : up;
      const long down = is_turned ? factors.col_stride : factors.row_stride;
      const long across = is_turned ? factors.row_stride : factors.col_stride;
      sweep(solved, probe, factors.first + min(id, last) * down + (up ? last * across : 0), up ? -across : across,
            factors.conjugated != is_turned, is_lu && up == is_adjoint, !has_row ? -1 : up ? last - id : id, order);
      barrier(CLK_LOCAL_MEM_FENCE);
    }
    const Real size = modulus(probe[0]);
    sizes[id] = size;
    barrier(CLK_LOCAL_MEM_FENCE);
    Real sum = 0;
    int steepest = 0;
    for (int k = 0; k < order; k++) {
      sum += sizes[k];
      if (sizes[k] > sizes[steepest]) steepest = k;
    }
    if (!is_adjoint) estimate = larger(estimate, sum);
    const T direction = size > 0 ? probe[0] / size : from_real(1);
    probe[0] = step == 0 ? from_real((Real)1 / order) : is_adjoint ? from_real(id == steepest) : direction;
  }
  if (id == 0) AT(figures, RCOND, member) = from_real(1 / (estimate * scale));
}
