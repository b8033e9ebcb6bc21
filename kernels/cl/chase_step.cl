// One step of reducing a Hermitian band to a tridiagonal. `band.rs` of the host's routines describes the storage.
//
// Sweep number s clears column s - 1. Its steps take BAND rows each, from row s down. A step applies the last step's
// reflector to the square left of the diagonal, clears that square's first column, and applies the new reflector to
// the square and to the diagonal block.

#define SHARES 4
#define THREADS (SHARES * BAND)
#define HELD (BAND / SHARES)
#define CHASE_ARGUMENTS MATRIX(band), MATRIX(kept)
#define IN_BAND(row, col) AT(band, (row) - (col), col)
#define KEPT(sweep, nth) AT(kept, nth, kept.cols - 1 - (sweep))

typedef struct {
  T v[BAND], products[BAND], steps[BAND];
  T square[BAND][BAND + 1];  // by columns
  T shares[2][SHARES][BAND];
  Real terms[BAND];
} Shared;

INLINE T sum_of_shares(__local const Shared *shared, int which, int at) {
  return (shared->shares[which][0][at] + shared->shares[which][1][at]) + (shared->shares[which][2][at] + shared->shares[which][3][at]);
}

// After the first step, `shared->v` must hold the last reflector. It returns the new one's tau, and leaves its v there.
INLINE T chase(__local Shared *shared, Matrix band, Matrix kept, int sweep, int step, T last_tau) {
  const int row = get_local_id(0) % BAND, share = get_local_id(0) / BAND;
  const int top = sweep + step * BAND, left = step > 0 ? top - BAND : top - 1, width = top - left;

  T beside[HELD], diagonal[HELD], last[HELD], along_last = ZERO;
  UNROLL for (int i = 0; i < HELD; i++) {
    const int col = share + i * SHARES;
    beside[i] = col < width ? IN_BAND(top + row, left + col) : ZERO;
    diagonal[i] = IN_BAND(top + max(row, col), top + min(row, col));
    last[i] = step > 0 ? shared->v[col] : ZERO;
  }
  UNROLL for (int i = 0; i < HELD; i++) {
    const int col = share + i * SHARES;
    diagonal[i] = row == col ? from_real(real_part(diagonal[i])) : conjugate_if(row < col, diagonal[i]);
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
    across = add_product(across, diagonal[i], x);
  }
  shared->shares[0][share][row] = down;
  shared->shares[1][share][row] = across;
  barrier(CLK_LOCAL_MEM_FENCE);

  const Reflector h = reflector_of(shared->square[0][0], real_part(sum_of_shares(shared, 0, 0)));
  const T v = row > 0 ? mul(h.scale, shared->square[0][row]) : from_real(1);
  if (share == 0) {
    const T product = add_product(diagonal[0], h.scale, sum_of_shares(shared, 1, row));
    shared->v[row] = v;
    shared->products[row] = mul(h.tau, product);
    shared->terms[row] = real_part(mul(conjugate(v), product));
  }
  if (share == 1) shared->steps[row] = mul(conjugate(h.tau), add_product(shared->square[row][0], conjugate(h.scale), sum_of_shares(shared, 0, row)));
  if (share == 2 && top + row < kept.rows) KEPT(sweep, step * BAND + row) = row > 0 ? v : h.tau;
  barrier(CLK_LOCAL_MEM_FENCE);

  Real sums[4] = {0, 0, 0, 0};
  UNROLL for (int k = 0; k < BAND; k++) sums[k % 4] += shared->terms[k];
  const Real shift = -square_of(h.tau) / 2 * ((sums[0] + sums[1]) + (sums[2] + sums[3]));
  const T w = shared->products[row] + v * shift;
  UNROLL for (int i = 0; i < HELD; i++) {
    const int col = share + i * SHARES;
    const T its_v = shared->v[col], its_w = shared->products[col] + its_v * shift;
    if (row >= col) IN_BAND(top + row, top + col) = sub_product(sub_product(diagonal[i], v, conjugate(its_w)), w, conjugate(its_v));
    if (col < width) IN_BAND(top + row, left + col) = col > 0 ? sub_product(beside[i], v, shared->steps[col]) : from_real(row > 0 ? 0 : h.beta);
  }
  return h.tau;
}
