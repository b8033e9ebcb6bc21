// LU with partial pivoting of square matrices, each by one work-group with a thread for each row.
//
// WIDTH columns at a time are held in registers. They first catch up with all earlier steps, and then take their own.
// Until the end, rows stay where they are and only track their positions. Finished columns are shifted out, so the
// current one is always in the first register. `status` becomes the column of the first zero pivot, counted from 1,
// or else RESULT_NOT_FINITE: whatever overflows reaches the diagonal.

#define RESULT_NOT_FINITE 0xfffffffeu
// The multipliers that are fetched together.
#define AHEAD 4
// The columns whose rows move together at the end.
#define MOVED (WIDTH < 16 ? WIDTH : 16)

// Keeps the compiler from holding every multiple of a stride in registers throughout a loop.
INLINE long unhoisted(long stride) {
#if PTX
  return stride + opaque(0);
#else
  return stride;
#endif
}

INLINE void fetch(T *entries, int room, __global const T *from, long stride, int count) {
  UNROLL for (int k = 0; k < WIDTH; k++, from += stride)
    if (k < room) entries[k] = k < count ? *from : ZERO;
}

typedef struct {
  T pivot_rows[2][WIDTH];
  Claim claims[PTX ? THREADS / 32 : THREADS];
  int pivots[THREADS], sources[THREADS];
} __attribute__((aligned(16))) Shared;

INLINE bool wins(Claim claim, __local Claim *claims) {
#if PTX
  const bool leads_warp = own_lane() == best_lane(claim);
  if (THREADS == 32) return leads_warp;
  if (leads_warp) claims[own_warp()] = claim;
  barrier(CLK_LOCAL_MEM_FENCE);
  return (own_warp() == best_of(claims, THREADS / 32)) & leads_warp;
#else
  return elect(claim, claims).row == claim.row;
#endif
}

// Repeats the steps before `left` on later columns. `row` is the thread's own, and holds its multipliers.
INLINE void catch_up(__local Shared *shared, T entries[WIDTH], __global const T *row, long stride, int position, int left) {
  T ahead[AHEAD];
  UNROLL for (int i = 0; i < AHEAD; i++) ahead[i] = left > 0 ? row[i * stride] : ZERO;
  ROLLED for (int start = 0; start < left; start += AHEAD) {
    UNROLL for (int i = 0; i < AHEAD; i++) {
      const int step = start + i;
      __local T *u = shared->pivot_rows[i % 2];
      if (position == step) {
        UNROLL for (int k = 0; k < WIDTH; k++) u[k] = entries[k];
      }
      barrier(CLK_LOCAL_MEM_FENCE);
      if (position > step) {
        UNROLL for (int k = 0; k < WIDTH; k++) entries[k] = sub_product(entries[k], ahead[i], u[k]);
        if (step + AHEAD < left) ahead[i] = row[(step + AHEAD) * stride];
      }
    }
  }
}

KERNEL(THREADS) batched_lu(MATRICES(a), INDICES(pivots), INDICES(status)) {
  __local Shared shared;
  const int id = get_local_id(0), member = get_group_id(0);
  OPEN_MEMBER(a, member);
  const int order = a.rows;
  const bool has_row = id < order;
  __global T *row = &AT(a, has_row ? id : 0, 0);
  int position = has_row ? id : -1, first_zero = 0;

  ROLLED for (int left = 0; left < (THREADS > WIDTH ? order : 1); left += WIDTH) {
    T entries[WIDTH];
    __global T *column = row + left * a.col_stride;
    fetch(entries, WIDTH, column, unhoisted(a.col_stride), has_row ? order - left : 0);
    if (THREADS > WIDTH) catch_up(&shared, entries, row, a.col_stride, position, left);

    // Each phase knows how many registers can still hold columns.
    UNROLL for (int done = 0; done < WIDTH; done += PHASE)
      ROLLED for (int step = left + done; step < min(left + done + PHASE, order); step++, column += a.col_stride) {
        __local T *u = shared.pivot_rows[step & 1];
        const Claim claim = {position >= step ? rank_of(entries[0]) : 0, position >= step ? position : INT_MAX};
        const bool is_pivot = wins(claim, shared.claims);
        if (is_pivot) {
          UNROLLED(k, 0, WIDTH - done, WIDTH) u[k] = entries[k];
          shared.pivots[step] = position;
        }
        barrier(CLK_LOCAL_MEM_FENCE);

        position = is_pivot ? step : position == step ? shared.pivots[step] : position;
        const T pivot = u[0];
        if (is_zero(pivot) && first_zero == 0) first_zero = step + 1;
        const T quotient = over(entries[0], divisor_of(is_zero(pivot) ? from_real(1) : pivot));
        if (has_row) *column = position > step ? quotient : entries[0];
        const T multiplier = position > step ? quotient : ZERO;
        UNROLLED(k, 1, WIDTH - done, WIDTH) entries[k - 1] = sub_product(entries[k], multiplier, u[k]);
      }
    barrier(CLK_LOCAL_MEM_FENCE);
  }

  if (has_row) shared.sources[position] = id;
  if (id == 0) INDEX(status, member) = first_zero;
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  const int source = has_row ? shared.sources[id] : id;
  ROLLED for (int left = 0; left < order; left += MOVED) {
    const long stride = unhoisted(a.col_stride);
    const int count = source != id ? order - left : 0;
    T entries[MOVED];
    fetch(entries, MOVED, &AT(a, source, left), stride, count);
    barrier(CLK_GLOBAL_MEM_FENCE);
    __global T *to = row + left * stride;
    UNROLL for (int k = 0; k < MOVED; k++, to += stride)
      if (k < count) *to = entries[k];
  }
  if (has_row) INDEX_AT(pivots, id, member) = shared.pivots[id];
  if (has_row && first_zero == 0 && !is_finite(AT(a, id, id))) atomic_max(&INDEX(status, member), RESULT_NOT_FINITE);
}
