// The eigenvalues of diag(poles) + w w', and what their vectors need. `secular.rs` of the host's routines has the same
// three steps, with the reasons. A work-group takes one root or one pole, and a row of `table` is its own.

#define POLE(i) AT(table, i, 0)
#define WEIGHT(i) AT(table, i, 1)
#define END(i, which) AT(table, i, 2 + (which))
#define EXACT_WEIGHT(i) AT(table, i, 4)
#define ORIGIN(j) AT(table, j, 5)
#define OFFSET(j) AT(table, j, 6)
#define FACTOR(j) AT(table, j, 7)
#define NEW_END(j, which) AT(table, j, 8 + (which))

#define SECULAR_ARGUMENTS MATRIX(table), const Real total_weight, const int are_squared
#define MOST_STEPS 200
#define FOR_OWN(i) for (int i = get_local_id(0); i < table.rows; i += THREADS)

// Every thread gets the same four sums, or products, of all the threads' own.
INLINE void combine(Real own[4], bool multiplies, __local Real all[4][THREADS + 1]) {
  const int id = get_local_id(0);
  barrier(CLK_LOCAL_MEM_FENCE);
  UNROLL for (int k = 0; k < 4; k++) all[k][id] = own[k];
  barrier(CLK_LOCAL_MEM_FENCE);
  if (id < 4) {
    Real total = all[id][0];
    UNROLL for (int i = 1; i < THREADS; i++) total = multiplies ? total * all[id][i] : total + all[id][i];
    all[id][THREADS] = total;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  UNROLL for (int k = 0; k < 4; k++) own[k] = all[k][THREADS];
}

// The root in 0..gap of constant - near / x + far / (gap - x).
INLINE Real root_of_model(Real constant_term, Real near, Real far, Real gap) {
  const Real middle = constant_term * gap + far, sum = middle + near;
  const Real spread = sqrt((middle - near) * (middle - near) + 4 * near * far);
  return sum > 0 ? 2 * near * (gap / (sum + spread)) : (sum - spread) / (2 * constant_term);
}

KERNEL(THREADS) secular_roots(SECULAR_ARGUMENTS) {
  __local Real all[4][THREADS + 1];
  OPEN(table);
  const int j = get_group_id(0);
  const bool is_last = j == table.rows - 1;
  const Real gap = is_last ? 2 * total_weight : apart(are_squared, POLE(j + 1), POLE(j));
  Real origin = POLE(j), side = 1, size = gap / 2, low = 0, high = gap;

  for (int steps = 0; steps < MOST_STEPS; steps++) {
    const Real to_left = side > 0 ? -size : size - gap, to_right = side > 0 ? gap - size : size;
    Real sums[4] = {0, 0, 0, 0};
    FOR_OWN(i) {
      const Real ratio = WEIGHT(i) / (apart(are_squared, POLE(i), origin) - side * size), term = WEIGHT(i) * ratio;
      const Real weighed = ratio * (i <= j ? to_left : to_right);
      sums[0] += i <= j ? term : 0;
      sums[1] += i <= j ? 0 : term;
      sums[2] += i <= j ? weighed * weighed : 0;
      sums[3] += i <= j ? 0 : weighed * weighed;
    }
    combine(sums, false, all);
    const Real value = 1 + sums[0] + sums[1];
    if (steps == 0 && value < 0 && !is_last) {
      origin = POLE(j + 1);
      side = -1;
    }
    low = side * value < 0 ? size : low;
    high = side * value < 0 ? high : size;
    const Real rest = side * (value - sums[2] / to_left - sums[3] / to_right);
    const Real next = is_last ? sums[2] / rest : root_of_model(rest, side > 0 ? sums[2] : sums[3], side > 0 ? sums[3] : sums[2], gap);
    const bool is_inside = low < next && next < high;
    const bool is_done = fabs(value) <= 8 * ROUNDOFF * (1 - sums[0] + sums[1]) || high - low <= 4 * ROUNDOFF * high;
    size = is_inside ? next : is_done ? size : (low + high) / 2;
    if (is_done) break;
  }
  if (get_local_id(0) == 0) {
    ORIGIN(j) = origin;
    OFFSET(j) = side * size;
  }
}

KERNEL(THREADS) secular_weights(SECULAR_ARGUMENTS) {
  __local Real all[4][THREADS + 1];
  OPEN(table);
  const int i = get_group_id(0);
  const Real pole = POLE(i);
  Real products[4] = {1, 1, 1, 1};
  FOR_OWN(j) products[0] *= (apart(are_squared, ORIGIN(j), pole) + OFFSET(j)) / (j == i ? 1 : apart(are_squared, POLE(j), pole));
  combine(products, true, all);
  if (get_local_id(0) == 0) EXACT_WEIGHT(i) = copysign(sqrt(products[0]), WEIGHT(i));
}

KERNEL(THREADS) secular_norms(SECULAR_ARGUMENTS) {
  __local Real all[4][THREADS + 1];
  OPEN(table);
  const int j = get_group_id(0);
  const Real origin = ORIGIN(j), offset = OFFSET(j);
  Real sums[4] = {0, 0, 0, 0};
  FOR_OWN(i) {
    const Real entry = EXACT_WEIGHT(i) * (offset / (apart(are_squared, POLE(i), origin) - offset));
    sums[0] += END(i, 0) * entry;
    sums[1] += END(i, 1) * entry;
    sums[2] += entry * entry;
  }
  combine(sums, false, all);
  if (get_local_id(0) == 0) {
    const Real norm = sqrt(sums[2]);
    FACTOR(j) = offset / norm;
    NEW_END(j, 0) = sums[0] / norm;
    NEW_END(j, 1) = sums[1] / norm;
  }
}
