// LU of a narrow panel that stays in the registers of NVIDIA's multiprocessors, with one exchange for each column.
//
// The panel is the columns of `wide` from `left`, one for each pivot. A thread holds ROWS of its rows. They never move:
// each only tracks its position, and goes there at the end. A row's finished columns are shifted out to local memory,
// so the current one is always in the first register. The kernel then swaps the rows of the other columns of `wide`,
// and solves with the panel's unit triangle for those between the panel and `solved_end`.

#define WARPS (THREADS / 32)
#define GROUP_ROWS (THREADS * ROWS)
#define PHASE 8
#define RETIRED -1

typedef struct {
  T outgoing[WIDTH], offers[WARPS][WIDTH];  // from the current column on
  Claim claims[WARPS], offered[WARPS];
  T top[WIDTH][WIDTH], tile[GROUP_ROWS][WIDTH + 1];
  int pivots[WIDTH], sources[WIDTH], targets[WIDTH], positions[GROUP_ROWS];
  uint verdict;
  StepScratch alone;
} __attribute__((aligned(16))) Shared;

INLINE int own_lane(void) { return (uint)get_local_id(0) % 32; }
INLINE int own_warp(void) { return (uint)get_local_id(0) / 32; }

// The high bits nearly always decide.
INLINE int best_lane(Claim claim) {
  const uint high = claim.rank >> (DOUBLE ? 32 : 0);
  bool tied = high == warp_max(high);
  uint lanes = warp_ballot(tied);
  if (lanes & (lanes - 1)) {
    const uint low = tied ? (uint)claim.rank : 0;
    tied &= low == warp_max(low);
    const uint earliness = tied ? ~claim.row : 0;
    lanes = warp_ballot(earliness == warp_max(earliness));
  }
  return 31 - clz(lanes);
}

INLINE int best_of(__local const Claim *claims, int count) {
  Claim claim = NO_CLAIM;
  if (own_lane() < count) claim = claims[own_lane()];
  return best_lane(claim);
}

INLINE Claim claim_of(Letter letter) {
  const Claim claim = {letter.row == INT_MAX ? 0 : rank_of(letter.value), letter.row};
  return claim;
}

// A warp puts forward a whole row, of which each lane holds one entry.
INLINE void offer(__local Shared *shared, int nth, int col, Letter letter) {
  if (own_lane() < WIDTH) shared->offers[nth][(uint)(own_lane() - col) % WIDTH] = letter.value;
  if (own_lane() == col) shared->offered[nth] = claim_of(letter);
}

// Each warp looks after every WARPS-th work-group. With several, it first reads only their entries in this column.
INLINE void gather(__local Shared *shared, Mailbox *mailbox, int origin, int col) {
  const int groups = get_num_groups(0);
  int group = own_warp();
  if (group + WARPS < groups) {
    const int polled = group + WARPS * own_lane();
    const Letter head = receive(mailbox, origin + col, polled < groups ? polled : group, col);
    Claim claim = NO_CLAIM;
    if (polled < groups) claim = claim_of(head);
    const int best = group + WARPS * best_lane(claim);
    group = best < groups ? best : group;
  }
  offer(shared, own_warp(), col, receive(mailbox, origin + col, group, own_lane() % WIDTH));
}

// Only the first `live` registers of a row still hold columns.
INLINE void eliminate(__local Shared *shared, Mailbox *mailbox, T rows[ROWS][WIDTH], int positions[ROWS], int origin,
                      int col, int live) {
  const int id = get_local_id(0), groups = get_num_groups(0), entry = own_lane() % WIDTH;
  Claim claim = NO_CLAIM;
  int claimant = 0;
  UNROLL for (int r = 0; r < ROWS; r++) {
    const Claim own = {rank_of(rows[r][0]), positions[r]};
    if ((uint)positions[r] < INT_MAX && beats(own, claim)) claim = own, claimant = r;
  }
  const int lane = best_lane(claim);
  if (own_lane() == lane) shared->claims[own_warp()] = claim;
  barrier(CLK_LOCAL_MEM_FENCE);

  if (own_warp() == best_of(shared->claims, WARPS)) {
    UNROLL for (int r = 0; r < ROWS; r++)
      if (own_lane() == lane && r == claimant) {
        UNROLLED(k, 0, live, WIDTH) shared->outgoing[k] = rows[r][k];
      }
    const int tile_row = warp_broadcast(claimant * THREADS + id, lane), row = warp_broadcast(claim.row, lane);
    warp_barrier();
    const Letter letter = {*(entry < col ? &shared->tile[tile_row][entry] : &shared->outgoing[entry - col]), row};
    if (groups == 1)
      offer(shared, 0, col, letter);
    else if (own_lane() < WIDTH)
      post(mailbox, origin + col, entry, letter);
  }
  if (groups > 1 && own_warp() < groups) gather(shared, mailbox, origin, col);
  barrier(CLK_LOCAL_MEM_FENCE);

  const int winner = groups == 1 ? 0 : best_of(shared->offered, min(groups, WARPS));
  __local const T *u = shared->offers[winner % WARPS];
  const int pivot = shared->offered[winner % WARPS].row;
  const Divisor divisor = divisor_of(is_zero(u[0]) ? from_real(1) : u[0]);
  T multipliers[ROWS];
  UNROLL for (int r = 0; r < ROWS; r++) multipliers[r] = over(rows[r][0], divisor);
  UNROLLED(k, 1, live, WIDTH)
    UNROLL for (int r = 0; r < ROWS; r++) rows[r][k - 1] = sub_product(rows[r][k], multipliers[r], u[k]);
  UNROLL for (int r = 0; r < ROWS; r++) {
    shared->tile[r * THREADS + id][col] = multipliers[r];
    positions[r] = positions[r] == pivot ? RETIRED : positions[r] == col ? pivot : positions[r];
  }
  if (id >= THREADS - WIDTH) {
    shared->top[col][entry] = u[(uint)(entry - col) % WIDTH];
    shared->pivots[col] = pivot;
  }
}

INLINE void factor_together(__local Shared *shared, Mailbox *mailbox, Matrix panel, int origin) {
  const int id = get_local_id(0), first = get_group_id(0) * GROUP_ROWS, entry = (uint)id % WIDTH;
  _Pragma("unroll 8") for (int row = (uint)id / WIDTH; row < GROUP_ROWS; row += THREADS / WIDTH)
    copy_async(&shared->tile[row][entry], &AT(panel, first + row, entry), sizeof(T),
               first + row < panel.rows && entry < panel.cols);
  commit_copies();
  AWAIT_COPIES(0);
  barrier(CLK_LOCAL_MEM_FENCE);

  T rows[ROWS][WIDTH];
  int positions[ROWS];
  UNROLL for (int r = 0; r < ROWS; r++) {
    UNROLL for (int k = 0; k < WIDTH; k++) rows[r][k] = shared->tile[r * THREADS + id][k];
    positions[r] = first + r * THREADS + id < panel.rows ? first + r * THREADS + id : INT_MAX;
  }
  // Unrolling every column would overflow the instruction cache.
  UNROLL for (int done = 0; done < WIDTH; done += PHASE)
    ROLLED for (int col = done; col < min(done + PHASE, panel.cols); col++)
      eliminate(shared, mailbox, rows, positions, origin, col, WIDTH - done);
  UNROLL for (int r = 0; r < ROWS; r++) shared->positions[r * THREADS + id] = positions[r];
}

INLINE void store_rows(__local const Shared *shared, Matrix panel) {
  const int entry = (uint)get_local_id(0) % WIDTH, first = (uint)get_local_id(0) / WIDTH;
  if (entry >= panel.cols) return;
  _Pragma("unroll 8") for (int row = first; row < GROUP_ROWS; row += THREADS / WIDTH)
    if ((uint)shared->positions[row] < INT_MAX) AT(panel, shared->positions[row], entry) = shared->tile[row][entry];
  if (get_group_id(0) == get_num_groups(0) - 1)
    for (int row = first; row < panel.cols; row += THREADS / WIDTH) AT(panel, row, entry) = shared->top[row][entry];
}

INLINE void factor_alone(__local Shared *shared, Matrix panel, Nominees nominees) {
  const int id = get_local_id(0);
  for (int step = 0; step <= panel.cols; step++) {
    const int pivot = lu_step(panel, step, nominees, &shared->alone);
    if (step > 0 && id == 0) shared->pivots[step - 1] = pivot;
  }
  for (int row = 0; id < panel.cols && row < panel.cols; row++) shared->top[row][id] = AT(panel, row, id);
  barrier(CLK_LOCAL_MEM_FENCE);
}

// Where each top row's final contents start, and where its first contents end.
INLINE void compose_swaps(__local Shared *shared, int width) {
  const int id = get_local_id(0);
  if (id >= 2 * WIDTH) return;
  const bool backwards = id < WIDTH;
  int row = (uint)id % WIDTH;
  UNROLL for (int i = 0; i < WIDTH; i++) {
    const int k = backwards ? WIDTH - 1 - i : i, pivot = k < width ? shared->pivots[k] : k;
    row = row == k ? pivot : row == pivot ? k : row;
  }
  (backwards ? shared->sources : shared->targets)[(uint)id % WIDTH] = row;
}

INLINE void finish_column(__local const Shared *shared, Matrix wide, int width, int col, bool solves) {
  T x[WIDTH], displaced[WIDTH];
  UNROLL for (int k = 0; k < WIDTH; k++) {
    x[k] = k < width ? AT(wide, shared->sources[k], col) : ZERO;
    displaced[k] = k < width ? AT(wide, k, col) : ZERO;
  }
  UNROLL for (int k = 0; k < WIDTH; k++)
    if (k < width && shared->targets[k] >= width) AT(wide, shared->targets[k], col) = displaced[k];
  if (solves) {
    forget_memory();  // or the whole triangle is read into registers ahead of the caller's loop
    UNROLL for (int i = 1; i < WIDTH; i++)
      UNROLLED(k, 0, i, WIDTH) x[i] = sub_product(x[i], shared->top[i][k], x[k]);
  }
  UNROLL for (int k = 0; k < WIDTH; k++)
    if (k < width) AT(wide, k, col) = x[k];
}

KERNEL(THREADS) lu_resident(MATRIX(wide), INDICES(pivots), const int origin, MATRIX(entries), INDICES(rows),
                            const int left, const int solved_end, INDICES(slots), COUNTERS(verdict), const int patience) {
  __local Shared shared;
  OPEN(entries);
  Matrix wide = open_matrix(wide_buffer, wide_shape);
  wide.col_stride = 1;
  const int id = get_local_id(0), width = pivots_shape.rows;
  const Matrix panel = {wide.first + left, wide.row_stride, 1, wide.rows, width, false};
  Mailbox mailbox = {(__global ulong2 *)&INDEX(slots, 0), COUNTER(verdict, 0), patience, false};
  int group = get_group_id(0), groups = get_num_groups(0);

  factor_together(&shared, &mailbox, panel, origin);
  if (id == 0) shared.verdict = groups == 1 ? COMMITTED : settle(&mailbox, COMMITTED);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (shared.verdict == TAKEN_OVER_BY(group)) {
    const Nominees nominees = {entries, &INDEX(rows, 0), group = 0, groups = 1};
    factor_alone(&shared, panel, nominees);
  } else if (shared.verdict != COMMITTED) {
    return;
  }

  compose_swaps(&shared, width);
  if (group == 0 && id < width) INDEX(pivots, id) = origin + shared.pivots[id];
  if (shared.verdict == COMMITTED) store_rows(&shared, panel);
  barrier(CLK_LOCAL_MEM_FENCE);
  ROLLED for (int nth = (own_warp() * groups + group) * 32 + own_lane(); nth < wide.cols - width; nth += groups * THREADS) {
    const int col = nth < left ? nth : nth + width;
    finish_column(&shared, wide, width, col, col >= left && col < solved_end);
  }
}
