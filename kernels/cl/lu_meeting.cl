// LU of a narrow panel in one launch on any GPU. Its work-groups keep their rows in registers, and meet for each column.
//
// A thread holds ROWS rows. They never move: each only tracks its position, and goes there at the end. A row's entries
// turn round by one place for each column, so the current one is always in the first register.
//
// Work-groups see each other's writes only through atomics. So a letter travels in words that each hold 16 of its bits
// and a stamp of the column, and thus prove their own arrival. Columns use two sets of slots in turn.

#define GROUP_ROWS (THREADS * ROWS)
#define PIECES(bytes) ((bytes) / 2)
// A letter's head is its claim, and its body the row.
#define HEAD 8
#define BODY PIECES(WIDTH * ELEMENT_BYTES)
#define FAN 8

typedef union {
  Claim claim;
  ushort pieces[HEAD];
} Head;

typedef union {
  T entries[WIDTH];
  ushort pieces[BODY];
} Body;

typedef struct {
  Body outgoing, pivot_row;
  Head own, heads[THREADS];
  Claim claims[THREADS], finalists[THREADS / FAN];
  int winner;
  uint verdict;
  StepScratch alone;
} __attribute__((aligned(16))) Shared;

INLINE Claim better(Claim a, Claim b) {
  const bool takes_b = beats(b, a);
  const Claim claim = {takes_b ? b.rank : a.rank, takes_b ? b.row : a.row};
  return claim;
}

// The best of the claims of the first `count` threads, in two rounds.
INLINE Claim best_claim(__local Shared *shared, Claim own, int count) {
  const int id = get_local_id(0), finalists = (count - 1) / (2 * FAN) + 1;
  shared->claims[id] = own;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (id < finalists) {
    Claim best[2] = {NO_CLAIM, NO_CLAIM};
    UNROLL for (int i = 0; i < 2 * FAN; i++) best[i % 2] = better(best[i % 2], shared->claims[i * finalists + id]);
    shared->finalists[id] = better(best[0], best[1]);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  Claim best = shared->finalists[0];
  for (int i = 1; i < finalists; i++) best = better(best, shared->finalists[i]);
  return best;
}

INLINE uint stamp_of(int column) { return 1 + (uint)column % 32768; }

INLINE volatile __global uint *slot_of(const Mailbox *mailbox, int column, int group) {
  return mailbox->slots + (group * 2 + column % 2) * (HEAD + BODY);
}

// Once the exchange is abandoned, the piece is meaningless.
INLINE ushort receive(Mailbox *mailbox, int column, int group, int nth) {
  for (int polls = 0;; polls++) {
    const uint word = atomic_or(slot_of(mailbox, column, group) + nth, 0);
    if (word >> 16 == stamp_of(column) || mailbox->abandoned) return word;
    if (is_time_to_ask(mailbox, polls)) mailbox->abandoned = is_taken_over(mailbox, polls);
  }
}

// Sends out this work-group's best row, and leaves the best of all in `pivot_row`. Returns its position.
INLINE int meet(__local Shared *shared, Mailbox *mailbox, int column) {
  const int id = get_local_id(0), groups = get_num_groups(0);
  for (int nth = id; nth < HEAD + BODY; nth += THREADS) {
    const uint piece = nth < HEAD ? shared->own.pieces[nth] : shared->outgoing.pieces[nth - HEAD];
    atomic_xchg(slot_of(mailbox, column, get_group_id(0)) + nth, stamp_of(column) << 16 | piece);
  }
  // No thread may start to wait while another still has to send.
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint nth = id; nth < groups * HEAD; nth += THREADS)
    shared->heads[nth / HEAD].pieces[nth % HEAD] = receive(mailbox, column, nth / HEAD, nth % HEAD);
  barrier(CLK_LOCAL_MEM_FENCE);

  Claim nominee = NO_CLAIM;
  if (id < groups) nominee = shared->heads[id].claim;
  const int pivot = best_claim(shared, nominee, groups).row;
  if (id < groups && nominee.row == pivot) atomic_xchg(&shared->winner, id);
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int nth = id; nth < BODY; nth += THREADS) shared->pivot_row.pieces[nth] = receive(mailbox, column, shared->winner, HEAD + nth);
  barrier(CLK_LOCAL_MEM_FENCE);
  return pivot;
}

KERNEL(THREADS) lu_meeting(MATRIX(a), INDICES(pivots), const int origin, MATRIX(entries), INDICES(rows), INDICES(slots),
                           COUNTERS(verdict), const int patience) {
  __local Shared shared;
  __local int found[WIDTH];
  OPEN(a); OPEN(entries);
  const int id = get_local_id(0), group = get_group_id(0);
  __global uint *recoveries = &INDEX(slots, slots_shape.rows - 1);
  Mailbox mailbox = open_mailbox(&INDEX(slots, 0), COUNTER(verdict, 0), patience, atomic_or(recoveries, 0));

  T held[ROWS][WIDTH];
  int positions[ROWS];
  UNROLL for (int r = 0; r < ROWS; r++) {
    const int row = group * GROUP_ROWS + r * THREADS + id;
    read_row(a, row, held[r]);
    positions[r] = row < a.rows ? row : -1;
  }
  if (id == 0) shared.winner = 0;

  ROLLED for (int col = 0; col < a.cols; col++) {
    Claim claim = NO_CLAIM;
    UNROLL for (int r = 0; r < ROWS; r++)
      if (positions[r] >= col) claim = better(claim, (Claim){rank_of(held[r][0]), positions[r]});
    claim = best_claim(&shared, claim, THREADS);
    UNROLL for (int r = 0; r < ROWS; r++)
      if (positions[r] == claim.row) {
        UNROLL for (int k = 0; k < WIDTH; k++) shared.outgoing.entries[k] = held[r][k];
      }
    if (id == 0) shared.own.claim = claim;
    barrier(CLK_LOCAL_MEM_FENCE);
    const int pivot = meet(&shared, &mailbox, origin + col);

    __local const T *u = shared.pivot_row.entries;
    const Divisor divisor = divisor_of(is_zero(u[0]) ? from_real(1) : u[0]);
    T finished[ROWS];
    UNROLL for (int r = 0; r < ROWS; r++) {
      positions[r] = positions[r] == pivot ? col : positions[r] == col ? pivot : positions[r];
      finished[r] = positions[r] > col ? over(held[r][0], divisor) : held[r][0];
    }
    UNROLL for (int k = 1; k < WIDTH; k++) {
      const T above = u[k];
      UNROLL for (int r = 0; r < ROWS; r++)
        held[r][k - 1] = (positions[r] > col) & (col + k < WIDTH) ? sub_product(held[r][k], finished[r], above) : held[r][k];
    }
    UNROLL for (int r = 0; r < ROWS; r++) held[r][WIDTH - 1] = finished[r];
    if (id == 0) found[col] = pivot;
  }

  if (id == 0) shared.verdict = settle(&mailbox, COMMITTED);
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  if (shared.verdict == COMMITTED) {
    UNROLL for (int r = 0; r < ROWS; r++)
      if (positions[r] >= 0) write_row(a, positions[r], held[r]);
    if (group == 0 && id < a.cols) INDEX(pivots, id) = origin + found[id];
  }
  const Nominees nominees = {entries, &INDEX(rows, 0), 0, 1};
  const int steps_alone = shared.verdict == TAKEN_OVER_BY(group) ? a.cols + 1 : 0;
  for (int step = 0; step < steps_alone; step++) {
    const int pivot = lu_step(a, step, nominees, &shared.alone);
    if (step > 0 && id == 0) INDEX(pivots, step - 1) = origin + pivot;
  }
  if (steps_alone > 0 && id == 0) atomic_inc(recoveries);
}
