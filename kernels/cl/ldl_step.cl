// Bunch and Kaufman's pivoting in a panel of up to WIDEST columns, which starts at the top left of the triangle `a`.
//
// A step brings one column up to date: the next to be eliminated, or the candidate that it may be paired with or give
// way to. It does so in chunks of `height` rows, writes the result to a column of W of its own, and posts each chunk's
// largest entry to the log. From the log, every work-group then comes to the same decision for itself.
//
// `a` is only read, and no row moves: the state says where each would be. So no entry is written twice.

#define BATCH (sizeof(T) == 16 ? 8 : 16)
// (1 + sqrt(17)) / 8, with which the entries grow least.
#if DOUBLE
#define ALPHA 0.6403882032022076
INLINE Real size_of(Rank rank) { return as_double(rank); }
#else
#define ALPHA 0.6403882f
INLINE Real size_of(Rank rank) { return as_float(rank); }
#endif
#define NO_CANDIDATE -1
// A claim names a row's position, and in its low bits the row itself plus 1 if that is among the first WIDEST.
#define TAG_BITS 9
#define LAST_POSITION ((1 << 22) - 2)
// A rank has no sign, and this bit shows that it has been posted.
#define POSTED (1ul << 63)

typedef struct {
  Real diagonal, largest;  // the sizes in the column that has a candidate
  int begin, done, candidate, position;
  // For each position the row there, for each row its position, and for each column its slot in W and its pivot.
  int sources[WIDEST], places[WIDEST], slots[WIDEST], pivots[WIDEST];
} State;

typedef struct {
  union {
    State state;
    uint words[sizeof(State) / 4];
  };
  T multipliers[WIDEST], sums[THREADS];
  Claim claims[THREADS];
  Rank diagonal;
  int retired[THREADS];
} Shared;

typedef struct {
  Matrix a, w;
  __global uint *log;
  long log_stride;
  int width, height, chunks;
  bool hermitian, prefers_last;
} Panel;

#define PANEL_ARGUMENTS \
  MATRIX(a), MATRIX(w), INDICES(log), INDICES(plan), INDICES(sources), INDICES(pivots), const int origin, const int width, \
  const int height, const int hermitian, const int prefers_last
#define OPEN_PANEL \
  const Panel panel = {open_matrix(a_buffer, a_shape), open_matrix(w_buffer, w_shape), &INDEX(log, 0), log_shape.col_stride, \
                       width, height, (a_shape.rows - 1) / height + 1, hermitian != 0, prefers_last != 0}

// A step's part of the log has the rank of each chunk's claim, that of the diagonal entry, and then each claim's row.
INLINE volatile __global ulong *ranks_of(const Panel *panel, int step) {
  return (volatile __global ulong *)(panel->log + step * panel->log_stride);
}
INLINE volatile __global uint *rows_of(const Panel *panel, int step) {
  return panel->log + step * panel->log_stride + 2 * (panel->chunks + 1);
}

#if CHAINED
// Only the first warp gets the result.
INLINE Claim choose(Claim own, __local Claim *claims) {
  if (own_lane() == best_lane(own)) claims[own_warp()] = own;
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  return own_warp() == 0 ? claims[min(best_of(claims, THREADS / 32), THREADS / 32 - 1)] : own;
}
#else
INLINE Claim choose(Claim own, __local Claim *claims) { return elect(own, claims); }
// A barrier or the end of a launch lies between each store and its loads.
INLINE void store_release(volatile __global uint *at, uint x) { *at = x; }
INLINE uint load_acquire(volatile __global uint *at) { return *at; }
#endif

// The last panel may have taken the first column, as the second of a pair.
INLINE void start(__local State *state, bool is_first_taken) {
  for (int i = get_local_id(0); i < WIDEST; i += THREADS) state->sources[i] = state->places[i] = i;
  if (get_local_id(0) == 0) {
    state->begin = state->done = is_first_taken;
    state->candidate = NO_CANDIDATE;
  }
}

INLINE int wanted_row(__local const State *state) {
  return state->candidate == NO_CANDIDATE ? state->sources[state->done] : state->candidate;
}

// Makes the row at this position the next pivot.
INLINE void take(__local State *state, int row, int position, int slot, int kind) {
  const int col = state->done++, displaced = state->sources[col];
  state->places[displaced] = position;
  if (position < WIDEST) state->sources[position] = displaced;
  if (row < WIDEST) state->places[row] = col;
  state->sources[col] = row;
  state->slots[col] = slot;
  state->pivots[col] = position * 4 + kind;
  state->candidate = NO_CANDIDATE;
}

INLINE void decide(__local State *state, const Panel *panel, int step, Real diagonal, Claim claim) {
  const int col = state->done, row = state->sources[col], candidate = state->candidate;
  if (candidate == NO_CANDIDATE) {
    const int key = claim.row >> TAG_BITS, tag = claim.row & ((1 << TAG_BITS) - 1);
    state->diagonal = diagonal;
    state->largest = size_of(claim.rank);
    state->position = panel->prefers_last ? LAST_POSITION - key : key;
    state->candidate = tag ? tag - 1 : state->position;
    if (!(diagonal < ALPHA * size_of(claim.rank))) take(state, row, col, step, SINGLE);
    return;
  }
  // The two columns share an entry, which they may have rounded differently.
  const Real first = state->diagonal, largest = state->largest, widest = fmax(size_of(claim.rank), largest);
  if (first > 0 && first >= ALPHA * largest * (largest / widest)) {
    take(state, row, col, step - 1, SINGLE);
  } else if (diagonal >= ALPHA * widest) {
    take(state, candidate, state->position, step, SINGLE);
  } else {
    take(state, row, col, step - 1, FIRST);
    take(state, candidate, state->position, step, SECOND);
  }
}

// Reads a step's log, once that is complete, and decides what follows.
INLINE void absorb(__local Shared *shared, const Panel *panel, int step) {
  const int owner = wanted_row(&shared->state) / panel->height;
  Claim best = NO_CLAIM;
  for (int chunk = get_local_id(0); chunk < panel->chunks; chunk += THREADS) {
    ulong rank, diagonal = POSTED;
    uint row;
    do {
      rank = ranks_of(panel, step)[chunk];
      if (chunk == owner) diagonal = ranks_of(panel, step)[panel->chunks];
      row = load_acquire(rows_of(panel, step) + chunk);
    } while (CHAINED && (row == 0 || !(rank & diagonal & POSTED)));
    if (chunk == owner) shared->diagonal = diagonal & ~POSTED;
    const Claim claim = {rank & ~POSTED, row - 1};
    if (beats(claim, best)) best = claim;
  }
  best = choose(best, shared->claims);
  if (get_local_id(0) == 0) decide(&shared->state, panel, step, size_of(shared->diagonal), best);
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}

INLINE Column column_of(__local const State *state, int col) {
  const Column column = {state->slots[col], state->sources[col]};
  return column;
}

INLINE void fetch(T held[BATCH], __global const T *row, long stride, __local const State *state, int col, int end, int apart) {
  UNROLL for (int i = 0; i < BATCH; i++, col += apart) held[i] = col < end ? row[state->slots[col] * stride] : ZERO;
}

// The threads of a row each take a share of the columns so far.
INLINE void update_chunk(__local Shared *shared, const Panel *panel, int step, int chunk) {
  __local const State *state = &shared->state;
  const Matrix a = panel->a, w = panel->w;
  const int id = get_local_id(0), height = panel->height, shares = THREADS / height, share = id / height;
  const int top = chunk * height, row = top + id % height, wanted = wanted_row(state), begin = state->begin, done = state->done;
  const bool is_inside = share < shares && row >= begin && row < a.rows, finishes = is_inside && share == 0;

  T value = finishes ? symmetric_entry(a, panel->hermitian, row, wanted) : ZERO, held[BATCH], sum = ZERO;
  const int end = is_inside ? done : 0;
  fetch(held, &AT(w, row, 0), w.col_stride, state, begin + share, end, shares);
  for (int col = begin + id; col < done; col += THREADS) {
    const int kind = state->pivots[col] % 4;
    const Column own = column_of(state, col), partner = column_of(state, partner_of(col, kind));
    shared->multipliers[col] = conjugate_if(panel->hermitian, multiplier(w, panel->hermitian, wanted, kind, own, partner));
    if ((uint)(own.row - top) < (uint)height) shared->retired[own.row - top] = true;
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  for (int col = begin + share; col < end;) {
    UNROLL for (int i = 0; i < BATCH; i++, col += shares)
      if (col < end) sum = add_product(sum, held[i], shared->multipliers[col]);
    if (col < end) fetch(held, &AT(w, row, 0), w.col_stride, state, col, end, shares);
  }
  shared->sums[id] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);

  Claim claim = NO_CLAIM;
  if (finishes) {
    for (int other = 1; other < shares; other++) sum += shared->sums[other * height + id];
    value = on_diagonal(panel->hermitian && row == wanted, value - sum);
    AT(w, row, step) = value;
    if (row == wanted) {
      ranks_of(panel, step)[panel->chunks] = POSTED | rank_of(value);
    } else if (!shared->retired[id]) {
      const int position = row < WIDEST ? state->places[row] : row;
      claim.rank = rank_of(value);
      claim.row = (panel->prefers_last ? LAST_POSITION - position : position) << TAG_BITS | (row < WIDEST ? row + 1 : 0);
    }
  }
  shared->retired[id] = false;
  claim = choose(claim, shared->claims);
  if (id == 0) {
    ranks_of(panel, step)[chunk] = POSTED | claim.rank;
    store_release(rows_of(panel, step) + chunk, (uint)claim.row + 1);
  }
}

// `sources` holds each row's own number beforehand.
INLINE void publish(__local const State *state, INDICES(plan), INDICES(sources), INDICES(pivots), int origin) {
  for (int col = get_local_id(0); col < plan_shape.rows; col += THREADS) {
    const bool is_present = state->begin <= col && col < state->done;
    INDEX_AT(plan, col, KIND) = is_present ? state->pivots[col] % 4 : ABSENT;
    if (is_present) {
      INDEX_AT(plan, col, SLOT) = state->slots[col];
      INDEX_AT(plan, col, PLACE) = state->places[col];
      INDEX(pivots, origin + col) = state->pivots[col] + 4 * origin;
      INDEX(sources, col) = state->sources[col];
      if (state->places[col] >= state->done) INDEX(sources, state->places[col]) = col;
    }
  }
}

#define START start(&shared.state, origin > 0 && INDEX(pivots, origin - 1) % 4 == FIRST)
#define PUBLISH publish(&shared.state, plan_buffer, plan_shape, sources_buffer, sources_shape, pivots_buffer, pivots_shape, origin)
