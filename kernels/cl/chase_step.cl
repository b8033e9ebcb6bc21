// One step of reducing a band to two diagonals. `band.rs` of the host's routines describes the storage.
//
// Sweep number s clears column s - 1. Its steps take BAND rows each, from row s down. A step applies the reflector that
// the last step left to the square left of the diagonal, and clears that square's first column. In a Hermitian band, the
// new reflector acts on both sides of the diagonal block. In a GENERAL one, a second clears that block's first row.

#define SHARES 4
#define THREADS (SHARES * BAND)
#define HELD (BAND / SHARES)
#define CHASE_ARGUMENTS MATRIX(band), MATRIX(kept), MATRIX(kept_of_rows)
#define OPEN_CHASE OPEN(band); OPEN(kept); OPEN(kept_of_rows)
#define ORDER (band.cols - BAND)
#define IN_BAND(row, col) AT(band, GENERAL * BAND + (row) - (col), col)

typedef struct {
  T v[BAND], products[BAND], steps[BAND];
  T square[BAND][BAND + 1];  // by columns
  T shares[2][SHARES][BAND];
#if GENERAL
  T block[BAND][BAND + 1];  // by columns
  T first_row[BAND], first_column[BAND];
#else
  Real terms[BAND];
#endif
} Shared;

INLINE T sum_of_shares(__local const Shared *shared, int which, int at) {
  return (shared->shares[which][0][at] + shared->shares[which][1][at]) + (shared->shares[which][2][at] + shared->shares[which][3][at]);
}

// A matrix with no rows keeps nothing.
INLINE void keep(Matrix kept, int sweep, int nth, T entry) {
  if (sweep + nth < kept.rows) AT(kept, nth, kept.cols - 1 - sweep) = entry;
}

// After the first step, `shared->v` must hold the reflector that the last one left. It returns the tau of its own, and
// leaves its v there.
INLINE T chase(__local Shared *shared, Matrix band, Matrix kept, Matrix kept_of_rows, int sweep, int step, T last_tau) {
  const int row = get_local_id(0) % BAND, share = get_local_id(0) / BAND;
  const int top = sweep + step * BAND, left = step > 0 ? top - BAND : top - 1, width = top - left;

  T beside[HELD], diagonal[HELD], last[HELD], along_last = ZERO;
  UNROLL for (int i = 0; i < HELD; i++) {
    const int col = share + i * SHARES;
    beside[i] = col < width ? IN_BAND(top + row, left + col) : ZERO;
    diagonal[i] = GENERAL ? IN_BAND(top + row, top + col) : IN_BAND(top + max(row, col), top + min(row, col));
    last[i] = step > 0 ? shared->v[col] : ZERO;
  }
  UNROLL for (int i = 0; i < HELD; i++) {
    const int col = share + i * SHARES;
#if GENERAL
    shared->block[col][row] = diagonal[i];
#else
    diagonal[i] = row == col ? from_real(real_part(diagonal[i])) : conjugate_if(row < col, diagonal[i]);
#endif
    along_last = add_product(along_last, beside[i], last[i]);
  }
  shared->shares[0][share][row] = along_last;
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

  along_last = mul(last_tau, sum_of_shares(shared, 0, row));
  UNROLL for (int i = 0; i < HELD; i++) {
    beside[i] = sub_product(beside[i], along_last, conjugate(last[i]));
    shared->square[share + i * SHARES][row] = beside[i];
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  // Both products are taken with the first column as it is, so that they need not wait for its norm.
  T down = ZERO, across = ZERO;
  UNROLL for (int i = 0; i < HELD; i++) {
    const int k = share + i * SHARES;
    const T x = k > 0 ? shared->square[0][k] : ZERO;
    down = add_product(down, conjugate(x), shared->square[row][k]);
#if GENERAL
    across = add_product(across, conjugate(x), shared->block[row][k]);
#else
    across = add_product(across, diagonal[i], x);
#endif
  }
  shared->shares[0][share][row] = down;
  shared->shares[1][share][row] = across;
  barrier(CLK_LOCAL_MEM_FENCE);

  const Reflector h = reflector_of(shared->square[0][0], real_part(sum_of_shares(shared, 0, 0)));
  const T v = row > 0 ? mul(h.scale, shared->square[0][row]) : from_real(1);
  if (share == 0) {
#if GENERAL
    const T product = mul(conjugate(h.tau), add_product(shared->block[row][0], conjugate(h.scale), sum_of_shares(shared, 1, row)));
    shared->products[row] = product;
    shared->first_row[row] = shared->block[row][0] - product;
#else
    const T product = add_product(diagonal[0], h.scale, sum_of_shares(shared, 1, row));
    shared->v[row] = v;
    shared->products[row] = mul(h.tau, product);
    shared->terms[row] = real_part(mul(conjugate(v), product));
#endif
  }
  if (share == 1) shared->steps[row] = mul(conjugate(h.tau), add_product(shared->square[row][0], conjugate(h.scale), sum_of_shares(shared, 0, row)));
  if (share == 2) keep(kept, sweep, step * BAND + row, row > 0 ? v : h.tau);
  barrier(CLK_LOCAL_MEM_FENCE);

  UNROLL for (int i = 0; i < HELD; i++) {
    const int col = share + i * SHARES;
    if (col < width) IN_BAND(top + row, left + col) = col > 0 ? sub_product(beside[i], v, shared->steps[col]) : from_real(row > 0 ? 0 : h.beta);
  }
#if GENERAL
  across = ZERO;
  UNROLL for (int i = 0; i < HELD; i++) {
    const int col = share + i * SHARES;
    diagonal[i] = row > 0 ? sub_product(diagonal[i], v, shared->products[col]) : shared->first_row[col];
    across = add_product(across, diagonal[i], col > 0 ? conjugate(shared->first_row[col]) : ZERO);
  }
  shared->shares[1][share][row] = across;
  if (share == 0) shared->first_column[row] = diagonal[0];
  barrier(CLK_LOCAL_MEM_FENCE);

  // This is the reflector of the transposed band. The band itself is multiplied by its conjugate.
  const Reflector g = reflector_of(shared->first_row[0], real_part(sum_of_shares(shared, 1, 0)));
  const T along = mul(conjugate(g.tau), add_product(shared->first_column[row], conjugate(g.scale), sum_of_shares(shared, 1, row)));
  UNROLL for (int i = 0; i < HELD; i++) {
    const int col = share + i * SHARES;
    const T its_v = col > 0 ? mul(g.scale, shared->first_row[col]) : from_real(1);
    IN_BAND(top + row, top + col) = row > 0 ? sub_product(diagonal[i], along, its_v) : from_real(col > 0 ? 0 : g.beta);
  }
  const T own_v = row > 0 ? mul(g.scale, shared->first_row[row]) : from_real(1);
  if (share == 1) shared->v[row] = conjugate(own_v);
  if (share == 2) keep(kept_of_rows, sweep, step * BAND + row, row > 0 ? own_v : g.tau);
  return conjugate(g.tau);
#else
  Real sums[4] = {0, 0, 0, 0};
  UNROLL for (int k = 0; k < BAND; k++) sums[k % 4] += shared->terms[k];
  const Real shift = -square_of(h.tau) / 2 * ((sums[0] + sums[1]) + (sums[2] + sums[3]));
  const T w = shared->products[row] + v * shift;
  UNROLL for (int i = 0; i < HELD; i++) {
    const int col = share + i * SHARES;
    const T its_v = shared->v[col], its_w = shared->products[col] + its_v * shift;
    if (row >= col) IN_BAND(top + row, top + col) = sub_product(sub_product(diagonal[i], v, conjugate(its_w)), w, conjugate(its_v));
  }
  return h.tau;
#endif
}
