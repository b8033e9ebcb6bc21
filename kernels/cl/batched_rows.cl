// What the batched eigensolver and SVD share. A work-group has a matrix, and each of its threads a row.

#define BUNCH 8
#define PATIENT_STEPS 8
#define MOST_STEPS 60
#define NOT_FINITE 1
#define OUT_OF_RANGE 2
#define NOT_CONVERGED 3

// The larger of two sizes, or infinity for an entry that is not finite. Halving keeps a complex number's size finite.
INLINE Real at_least(Real size, T entry) {
  const Real own = abs1(entry) > 1 ? abs1(entry / 2) : abs1(entry);
  return isfinite(own) ? fmax(size, own) : INFINITY;
}

// The whole power may lie outside the range.
INLINE T shifted_by(int exponent, T x) { return x * ldexp((Real)1, exponent / 2) * ldexp((Real)1, exponent - exponent / 2); }

// A GPU's single-precision `rsqrt` errs more to one side, which would add up over thousands of rotations.
INLINE Real inverse_root(Real x) {
  const Real rough = rsqrt(x);
  return DOUBLE ? rough : fma(fma(-x * rough, rough, 1), rough / 2, rough);
}

INLINE T row_times(Matrix a, int row, int first, __local const T *x) {
  T sum = ZERO;
  _Pragma("unroll 8") for (int col = first; col < a.cols; col++) sum = add_product(sum, AT(a, row, col), x[col]);
  return sum;
}

// Subtracts p x' + q y' from a row. Loads come in bunches, as a compiler cannot move one before a store.
INLINE void update_row(Matrix a, int row, int first, T p, __local const T *x, T q, __local const T *y) {
  for (int left = first; left < a.cols; left += BUNCH) {
    T held[BUNCH];
    UNROLL for (int i = 0; i < BUNCH; i++) held[i] = AT(a, row, min(left + i, a.cols - 1));
    UNROLL for (int i = 0; i < BUNCH; i++)
      if (left + i < a.cols) AT(a, row, left + i) = sub_product(sub_product(held[i], p, conjugate(x[left + i])), q, conjugate(y[left + i]));
  }
}

// Two diagonals, and the block low..=high of them that an iteration works on.
typedef struct {
  Real diagonal[THREADS], beside[THREADS];
  int low, high, steps;
  uint status;
} Diagonals;

// The largest entry was near 1, so what is not negligible is safe to square.
INLINE bool is_negligible(__local const Diagonals *t, int i, Real roundoffs) {
  return fabs(t->beside[i]) <= roundoffs * ROUNDOFF * fmax(fabs(t->diagonal[i]) + fabs(t->diagonal[i + 1]), 1);
}

// Moves on to the first block that is not yet diagonal. If there is none, it has one row.
INLINE void find_block(__local Diagonals *t, int order, Real roundoffs) {
  // In a tight cluster, each step's rounding errors can renew the entries that it is to remove.
  roundoffs *= max(t->steps - PATIENT_STEPS, 1);
  int low = t->low;
  while (low < order - 1 && is_negligible(t, low, roundoffs)) low++;
  int high = low;
  while (high < order - 1 && !is_negligible(t, high, roundoffs)) high++;
  t->steps = low == t->low ? t->steps + 1 : 1;
  if (t->steps > MOST_STEPS) {
    t->status = NOT_CONVERGED;
    high = low;
  }
  t->low = low;
  t->high = high;
}

// How far the nearer eigenvalue of a symmetric 2 x 2 matrix lies from its first diagonal entry, which is `gap` below the other.
INLINE Real wilkinson_shift(Real gap, Real beside) {
  const Real slope = gap / (2 * beside);
  return -beside / (slope + copysign(sqrt(slope * slope + 1), slope));
}

// Rotation i acts on the entries i and i + 1, and the last comes first.
INLINE void rotate_row(Matrix a, int row, int low, int high, __local const T *cosines, __local const T *sines) {
  T carried = AT(a, row, high);
  for (int right = high - 1; right >= low; right -= BUNCH) {
    T held[BUNCH];
    UNROLL for (int i = 0; i < BUNCH; i++) held[i] = AT(a, row, max(right - i, low));
    UNROLL for (int i = 0; i < BUNCH; i++) {
      if (right - i < low) continue;
      const Real cosine = real_part(cosines[right - i]), sine = real_part(sines[right - i]);
      AT(a, row, right - i + 1) = held[i] * sine + carried * cosine;
      carried = held[i] * cosine - carried * sine;
    }
  }
  AT(a, row, low) = carried;
}

// Makes the diagonal rise. Beside each entry it notes the place that it was swapped with.
INLINE void sort_diagonal(__local Diagonals *t, int order) {
  for (int i = 0; i < order; i++) {
    int place = i;
    Real least = t->diagonal[i];
    for (int k = i + 1; k < order; k++) {
      place = t->diagonal[k] < least ? k : place;
      least = fmin(least, t->diagonal[k]);
    }
    t->diagonal[place] = t->diagonal[i];
    t->diagonal[i] = least;
    t->beside[i] = place;
  }
}

// Makes the same swaps in a row.
INLINE void sort_row(Matrix a, int row, __local const Diagonals *t, int order) {
  for (int col = 0; col < order; col++) {
    const int place = t->beside[col];
    const T entry = AT(a, row, place);
    AT(a, row, place) = AT(a, row, col);
    AT(a, row, col) = entry;
  }
}
