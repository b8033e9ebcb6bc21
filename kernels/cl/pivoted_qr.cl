// Column k of QR with column pivoting, in a panel that starts at column `start`. `pivoted_qr.rs` of the host's routines
// does the same, and says what `notes` holds. Between the two kernels, `products` becomes A' x.
//
// `x` takes the part of the column below the diagonal, over a power of two that brings its norm near 1. After the last
// row come the diagonal entry, likewise, and that power.

#define NORM(col) AT(notes, col, 0)
#define EXACT_NORM(col) AT(notes, col, 1)
#define WEIGHT(col, nth) AT(notes, col, 2 + (nth))
#define PIVOTED_ARGUMENTS MATRIX(a), MATRIX(notes), MATRIX(x), INDICES(pivots), const int start, const int k
#define LEAST_SHARE_LEFT 0x1p-5f

// These kernels take as long as their waits for memory. So loads go in whole runs, of which the last repeats its end.
#define RUN 16

// `entry`, less the products of `count` factors with the weights of a column.
INLINE T less_weighted(T entry, __global const T *factors, long step, bool conjugates, int count, Matrix notes, int col) {
  ROLLED for (int first = 0; first < count; first += RUN) {
    T terms[RUN];
    UNROLL for (int i = 0; i < RUN; i++) {
      const int nth = min(first + i, count - 1);
      terms[i] = mul(conjugate_if(conjugates, factors[nth * step]), WEIGHT(col, nth));
    }
    UNROLL for (int i = 0; i < RUN; i++) entry -= terms[i] * (Real)(first + i < count);
  }
  return entry;
}

// An entry with the updates that the panel has held back from it so far.
INLINE T current(Matrix a, Matrix notes, int start, int k, int row, int col) {
  return less_weighted(AT(a, row, col), &AT(a, row, start), a.col_stride, false, k - start, notes, col);
}

INLINE int exponent_of(Real size) { return ilogb(clamp(size, REAL_MIN, 1 / REAL_MIN)); }

// Swaps the longest column into place, and brings it up to date. A thread takes a row.
KERNEL(THREADS) take_pivot(PIVOTED_ARGUMENTS) {
  __local Claim claims[THREADS];
  OPEN(a); OPEN(notes); OPEN(x);
  Claim own = NO_CLAIM;
  ROLLED for (long first = k + get_local_id(0); first < a.cols; first += RUN * THREADS) {
    UNROLL for (int i = 0; i < RUN; i++) {
      const int col = min(first + i * THREADS, (long)a.cols - 1);
      const Claim claim = {rank_of(NORM(col)), col};
      if (beats(claim, own)) own = claim;
    }
  }
  const int pivot = elect(own, claims).row, row = get_global_id(0), exponent = exponent_of(real_part(NORM(pivot)));
  if (row >= a.rows) return;
  const T entry = row < k ? AT(a, row, pivot) : current(a, notes, start, k, row, pivot) * ldexp((Real)1, -exponent);
  AT(a, row, pivot) = AT(a, row, k);
  AT(a, row, k) = entry;
  AT(x, row, 0) = row > k ? entry : ZERO;
  if (row == k) {
    INDEX(pivots, k) = pivot;
    AT(x, a.rows, 0) = entry;
    AT(x, a.rows + 1, 0) = from_real(ldexp((Real)1, exponent));
  }
}

// Every thread gets the largest, or the sum, of all the threads' own.
INLINE Real of_all(Real own, bool adds, __local Real *all) {
  const int id = get_local_id(0);
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  all[id] = own;
  for (int others = THREADS / 2; others > 0; others /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id < others) all[id] = adds ? all[id] + all[id + others] : fmax(all[id], all[id + others]);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  return all[0];
}

// Makes the reflector, finishes row k, and shortens the norms. A work-group takes so many COLUMNS, a thread for each.
KERNEL(THREADS) finish_row(PIVOTED_ARGUMENTS, MATRIX(products), MATRIX(tau)) {
  __local Real all[THREADS];
  __local int has_cancelled[COLUMNS];
  OPEN(a); OPEN(notes); OPEN(x); OPEN(products); OPEN(tau);
  const int id = get_local_id(0), first = k + 1 + get_group_id(0) * COLUMNS, pivot = INDEX(pivots, k), j = k - start;
  const Reflector h = reflector_of(AT(x, a.rows, 0), real_part(AT(products, k, 0)));
  for (int i = id; first <= pivot && pivot < first + COLUMNS && i < 2 + j; i += THREADS) AT(notes, pivot, i) = AT(notes, k, i);
  for (long row = k + 1 + get_global_id(0); row < a.rows; row += get_global_size(0)) AT(a, row, k) = mul(h.scale, AT(x, row, 0));
  if (get_global_id(0) == 0) {
    AT(a, k, k) = AT(x, a.rows + 1, 0) * h.beta;
    AT(tau, k, 0) = h.tau;
  }
  if (id < COLUMNS) has_cancelled[id] = false;
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

  if (id < COLUMNS && first + id < a.cols) {
    const int col = first + id;
    const T head = current(a, notes, start, k, k, col);
    const T below = less_weighted(conjugate(AT(products, col, 0)), &AT(products, start, 0), 1, true, j, notes, col);
    const T weight = mul(conjugate(h.tau), add_product(head, conjugate(h.scale), below));
    const Real norm = real_part(NORM(col)), exact = real_part(EXACT_NORM(col));
    const Real shorter = norm > 0 ? norm * sqrt(fmax(1 - square_of((head - weight) / norm), 0)) : 0;
    AT(a, k, col) = head - weight;
    WEIGHT(col, j) = weight;
    NORM(col) = from_real(shorter);
    has_cancelled[id] = shorter < LEAST_SHARE_LEFT * exact;
  }
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

  for (int nth = 0;; nth++) {
    while (nth < COLUMNS && !has_cancelled[nth]) nth++;
    if (nth == COLUMNS) return;
    const int col = first + nth;
    Real largest = 0, squares = 0;
    for (int row = k + 1 + id; row < a.rows; row += THREADS) {
      const T entry = sub_product(current(a, notes, start, k, row, col), mul(h.scale, AT(x, row, 0)), WEIGHT(col, j));
      AT(a, row, col) = entry;
      largest = fmax(largest, abs1(entry));
    }
    const int exponent = exponent_of(of_all(largest, false, all));
    for (int row = k + 1 + id; row < a.rows; row += THREADS) squares += square_of(AT(a, row, col) * ldexp((Real)1, -exponent));
    const Real norm = ldexp(sqrt(of_all(squares, true, all)), exponent);
    for (int i = id; i <= 2 + j; i += THREADS) AT(notes, col, i) = from_real(i < 2 ? norm : 0);
  }
}
