// LU of a narrow panel that stays in the registers of NVIDIA's multiprocessors, with one exchange for each column.
//
// The panel is the columns of `wide` from `left`, one for each pivot. A thread holds ROWS of its rows. They never move:
// each only tracks its position, and goes there at the end. A row's finished columns are shifted out to local memory,
// so the current one is always in the first register. Only that one is updated at once; the others catch up while the
// next pivot is on its way. The kernel then swaps the rows of the other columns of `wide`, and solves with the panel's
// unit triangle for those between the panel and `solved_end`. The rows of `wide` start on 16-byte boundaries.
//
// With SPILLS, the finished columns go to `spill` in global memory instead, and the kernel keeps within 48 KB.

#define WARPS (THREADS / 32)
#define GROUP_ROWS (THREADS * ROWS)
#define PHASE (WIDTH / 2)
#define STRIP 4
#define RETIRED -1

typedef struct {
  T outgoing[WIDTH], offers[2][WARPS][WIDTH];  // an offer starts after its pivot, and wraps round to end with it
#if !SPILLS
  T tile[GROUP_ROWS][WIDTH + PER_CHUNK];
#endif
  T top[WIDTH][WIDTH + 1], outgoing_multiplier;
  Claim claims[WARPS], offered[WARPS];
  int pivots[WIDTH], positions[GROUP_ROWS];
  uint verdict;
  StepScratch alone;
} __attribute__((aligned(16))) Shared;

// A finished entry of one of the work-group's rows. In `spill`, neighbouring rows have neighbouring chunks.
#if SPILLS
#define FINISHED_SPACE __global
#define FINISHED(row, col) spill[((uint)(col) / PER_CHUNK * GROUP_ROWS + (row)) * PER_CHUNK + (uint)(col) % PER_CHUNK]
#else
#define FINISHED_SPACE __local
#define FINISHED(row, col) shared->tile[row][col]
#endif

// A thread's rows. From `entries`, the last pivot row `u` times `multipliers` is still to be subtracted.
typedef struct {
  T entries[ROWS][WIDTH], current[ROWS], multipliers[ROWS];
  int positions[ROWS];
  __local const T *u;
} Rows;

INLINE Claim claim_of(Letter letter) {
  const Claim claim = {letter.row == INT_MAX ? 0 : rank_of(letter.value), letter.row};
  return claim;
}

// A warp puts forward a whole row, of which each lane holds one entry.
INLINE void offer(__local Shared *shared, int nth, int col, Letter letter) {
  if (own_lane() < WIDTH) shared->offers[col % 2][nth][(uint)(own_lane() - col - 1) % WIDTH] = letter.value;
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

// The warp with the work-group's best row brings it up to date, an entry to a lane, and sends it out.
INLINE void nominate(__local Shared *shared, __global T *spill, Mailbox *mailbox, const Rows *rows, int origin, int col, int live) {
  const int entry = own_lane() % WIDTH;
  Claim claim = NO_CLAIM;
  int claimant = 0;
  UNROLL for (int r = 0; r < ROWS; r++) {
    const Claim own = {rank_of(rows->current[r]), rows->positions[r]};
    const bool better = ((uint)own.row < INT_MAX) & (r == 0 || beats(own, claim));
    claim.rank = better ? own.rank : claim.rank;
    claim.row = better ? own.row : claim.row;
    claimant = better ? r : claimant;
  }
  const int lane = best_lane(claim);
  if (own_lane() == lane) shared->claims[own_warp()] = claim;
#if SPILLS
  // Global memory is slow to answer, so each warp asks before it knows whether it has won.
  warp_barrier();
  const T finished = FINISHED(warp_broadcast(claimant * THREADS + get_local_id(0), lane), entry);
#endif
  barrier(CLK_LOCAL_MEM_FENCE);
  if (own_warp() != best_of(shared->claims, WARPS)) return;

  UNROLL for (int r = 0; r < ROWS; r++)
    if (own_lane() == lane && r == opaque(claimant)) {
      UNROLLED(k, 0, live, WIDTH) shared->outgoing[k] = rows->entries[r][k];
      shared->outgoing_multiplier = rows->multipliers[r];
    }
  const int tile_row = warp_broadcast(claimant * THREADS + get_local_id(0), lane), row = warp_broadcast(claim.row, lane);
  warp_barrier();
  const int k = (uint)(entry - col) % WIDTH;
#if !SPILLS
  const T finished = FINISHED(tile_row, entry);
#endif
  const T updated = sub_product(shared->outgoing[k], shared->outgoing_multiplier, rows->u[k]);
  const Letter letter = {entry < col ? finished : updated, row};
  if (get_num_groups(0) == 1)
    offer(shared, 0, col, letter);
  else if (own_lane() < WIDTH)
    post(mailbox, origin + col, entry, letter);
}

// Only the first `live` entries of a row still hold columns.
INLINE void eliminate(__local Shared *shared, __global T *spill, Mailbox *mailbox, Rows *rows, int origin, int col, int live) {
  const int id = get_local_id(0), groups = get_num_groups(0);
  nominate(shared, spill, mailbox, rows, origin, col, live);
  UNROLLED(k, 1, live, WIDTH)
    UNROLL for (int r = 0; r < ROWS; r++) rows->entries[r][k - 1] = sub_product(rows->entries[r][k], rows->multipliers[r], rows->u[k]);
  if (groups > 1 && own_warp() < groups) gather(shared, mailbox, origin, col);
  barrier(CLK_LOCAL_MEM_FENCE);

  const uint winner = groups == 1 ? 0 : (uint)best_of(shared->offered, min(groups, WARPS)) % WARPS;
  __local const T *u = rows->u = shared->offers[col % 2][winner];
  const int pivot = shared->offered[winner].row;
  const T beside_pivot = u[0];
  const Divisor divisor = divisor_of(is_zero(u[WIDTH - 1]) ? from_real(1) : u[WIDTH - 1]);
  UNROLL for (int r = 0; r < ROWS; r++) {
    FINISHED(r * THREADS + id, col) = rows->multipliers[r] = over(rows->current[r], divisor);
    rows->current[r] = sub_product(rows->entries[r][0], rows->multipliers[r], beside_pivot);
    rows->positions[r] = rows->positions[r] == pivot ? RETIRED : rows->positions[r] == col ? pivot : rows->positions[r];
  }
  if (id >= THREADS - WIDTH) {
    shared->top[col][(uint)id % WIDTH] = u[(uint)(id - col - 1) % WIDTH];
    shared->pivots[col] = pivot;
  }
}

// Rows move between global and local memory a chunk to a thread.
#define ROW_CHUNKS (WIDTH / PER_CHUNK)
#define ROWS_AT_ONCE (THREADS / ROW_CHUNKS)
INLINE int own_chunk_row(void) { return (uint)get_local_id(0) / ROW_CHUNKS; }
INLINE int own_chunk_col(void) { return (uint)get_local_id(0) % ROW_CHUNKS * PER_CHUNK; }

INLINE void factor_together(__local Shared *shared, __global T *spill, Mailbox *mailbox, Matrix panel, int origin) {
  const int id = get_local_id(0), first = get_group_id(0) * GROUP_ROWS;
#if !SPILLS
  const int rows_left = own_chunk_col() < panel.cols ? panel.rows - first - own_chunk_row() : 0;
  __global const T *from = &AT(panel, first + own_chunk_row(), own_chunk_col());
  UNROLL for (int row = 0; row < GROUP_ROWS; row += ROWS_AT_ONCE, from += ROWS_AT_ONCE * panel.row_stride)
    copy_async(&shared->tile[own_chunk_row() + row][own_chunk_col()], from, 16, row < rows_left);
  commit_copies();
  AWAIT_COPIES(0);
#endif
  if (id < WIDTH) shared->offers[1][0][id] = ZERO;
  barrier(CLK_LOCAL_MEM_FENCE);

  Rows rows;
  rows.u = shared->offers[1][0];
  UNROLL for (int r = 0; r < ROWS; r++) {
#if SPILLS
    read_row(panel, first + r * THREADS + id, rows.entries[r]);
#else
    UNROLL for (int k = 0; k < WIDTH; k++) rows.entries[r][k] = shared->tile[r * THREADS + id][k];
#endif
    rows.current[r] = rows.entries[r][0];
    rows.multipliers[r] = ZERO;
    rows.positions[r] = first + r * THREADS + id < panel.rows ? first + r * THREADS + id : INT_MAX;
  }
  // Unrolling every column would overflow the instruction cache.
  UNROLL for (int done = 0; done < WIDTH; done += PHASE)
    ROLLED for (int col = done; col < min(done + PHASE, panel.cols); col++)
      eliminate(shared, spill, mailbox, &rows, origin, col, WIDTH - done);
  UNROLL for (int r = 0; r < ROWS; r++) shared->positions[r * THREADS + id] = rows.positions[r];
}

INLINE void store_rows(__local const Shared *shared, __global const T *spill, Matrix panel) {
  const int col = own_chunk_col();
  if (col + PER_CHUNK <= panel.cols) {
    _Pragma("unroll 8") for (int row = own_chunk_row(); row < GROUP_ROWS; row += ROWS_AT_ONCE) {
      const int position = shared->positions[row];
      const Real16Bytes chunk = *(FINISHED_SPACE const Real16Bytes *)&FINISHED(row, col);
      if ((uint)position < INT_MAX) *(__global Real16Bytes *)&AT(panel, position, col) = chunk;
    }
  } else {
    ROLLED for (int k = col; k < panel.cols; k++)
      ROLLED for (int row = own_chunk_row(); row < GROUP_ROWS; row += ROWS_AT_ONCE)
        if ((uint)shared->positions[row] < INT_MAX) AT(panel, shared->positions[row], k) = FINISHED(row, k);
  }
  if (get_group_id(0) == get_num_groups(0) - 1 && own_lane() < panel.cols)
    for (int row = own_warp(); row < panel.cols; row += WARPS) AT(panel, row, own_lane()) = shared->top[row][own_lane()];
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

INLINE T broadcast(T x, int lane) {
  Words words = {x};
  UNROLL for (int i = 0; i < sizeof(T) / 4; i++) words.words[i] = warp_broadcast(words.words[i], lane);
  return words.value;
}

// A warp takes STRIP of the other columns at a time, and each lane one of the top rows.
INLINE void finish_columns(__local const Shared *shared, Matrix wide, int left, int width, int solved_end, int group, int groups) {
  const int row = own_lane(), others = wide.cols - width, first = (own_warp() * groups + group) * STRIP;
  if (first >= others) return;
  // Where the row's final contents start, and where its first contents end.
  int source = row, target = row;
  _Pragma("unroll 8") for (int k = 0; k < width; k++) {
    const int early = shared->pivots[k], back = width - 1 - k, late = shared->pivots[back];
    target = target == k ? early : target == early ? k : target;
    source = source == back ? late : source == late ? back : source;
  }
  ROLLED for (int nth = first; nth < others; nth += groups * WARPS * STRIP) {
    const int col = nth < left ? nth : nth + width, count = row < width ? others - nth : 0;
    T x[STRIP], displaced[STRIP];
    UNROLL for (int j = 0; j < STRIP; j++) {
      x[j] = j < count ? AT(wide, source, col + j) : ZERO;
      displaced[j] = j < count ? AT(wide, row, col + j) : ZERO;
    }
    warp_barrier();
    if (col >= left && col < solved_end) {
      _Pragma("unroll 4") for (int k = 0; k < width - 1; k++) {
        const T multiplier = shared->top[row % WIDTH][k];
        UNROLL for (int j = 0; j < STRIP; j++) {
          const T reduced = sub_product(x[j], multiplier, broadcast(x[j], k));
          x[j] = row > k ? reduced : x[j];
        }
      }
    }
    UNROLL for (int j = 0; j < STRIP; j++) {
      if (j < count && target >= width) AT(wide, target, col + j) = displaced[j];
      if (j < count) AT(wide, row, col + j) = x[j];
    }
  }
}

KERNEL(THREADS) lu_resident(MATRIX(wide), INDICES(pivots), const int origin, MATRIX(entries), INDICES(rows),
                            const int left, const int solved_end, INDICES(slots), COUNTERS(verdict), const int patience,
                            MATRIX(spills)) {
  __local Shared shared;
  OPEN(entries);
  Matrix wide = open_matrix(wide_buffer, wide_shape);
  wide.col_stride = 1;
  const int id = get_local_id(0), width = pivots_shape.rows;
  const Matrix panel = {wide.first + left, wide.row_stride, 1, wide.rows, width, false};
  __global uint *recoveries = &INDEX(slots, slots_shape.rows - 1);
  Mailbox mailbox = open_mailbox(&INDEX(slots, 0), COUNTER(verdict, 0), patience, *recoveries);
  int group = get_group_id(0), groups = get_num_groups(0);
  __global T *spill = spills_buffer + spills_shape.offset + group * (GROUP_ROWS * WIDTH);

  factor_together(&shared, spill, &mailbox, panel, origin);
  if (id == 0) shared.verdict = groups == 1 ? COMMITTED : settle(&mailbox, COMMITTED);
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  if (shared.verdict == TAKEN_OVER_BY(group)) {
    const Nominees nominees = {entries, &INDEX(rows, 0), group = 0, groups = 1};
    factor_alone(&shared, panel, nominees);
    if (id == 0) ++*recoveries;
  } else if (shared.verdict != COMMITTED) {
    return;
  }

  if (group == 0 && id < width) INDEX(pivots, id) = origin + shared.pivots[id];
  if (shared.verdict == COMMITTED) store_rows(&shared, spill, panel);
  finish_columns(&shared, wide, left, width, solved_end, group, groups);
}
