// How the work-groups of one NVIDIA launch pass rows to each other, and what they do if one never turns up.
//
// Every 64-bit word holds 32 bits of data with a label: the column that it is for, and the row that it is from. A word
// thus proves its own arrival, with no fence or flag. Columns use two sets of slots in turn.
//
// Nothing promises that work-groups run together, so waits are bounded, and one shared word holds the verdict.
// Whoever first completes the exchanges commits: all that the others need has been sent. Whoever first loses patience
// takes the work over, and the others, which have written nothing, leave.

#define ROW_BITS 18
#define NO_ROW ((1 << ROW_BITS) - 1)
#define PAIRS ((int)(sizeof(T) + 7) / 8)
#define UNDECIDED 0
#define COMMITTED 1
#define TAKEN_OVER_BY(group) (2 + (uint)(group))

typedef struct {
  __global ulong2 *slots;
  volatile __global uint *verdict;
  int patience;  // in polls
  bool abandoned;
} Mailbox;

typedef struct {
  T value;
  int row;
} Letter;

typedef union {
  T value;
  uint words[2 * PAIRS];
} Words;

INLINE uint stamp_of(int column) { return 1 + (uint)column % 8192; }

INLINE __global ulong2 *slot_of(const Mailbox *mailbox, int column, int group, int entry) {
  return mailbox->slots + ((group * 2 + column % 2) * WIDTH + entry) * PAIRS;
}

INLINE void post(const Mailbox *mailbox, int column, int entry, Letter letter) {
  const ulong label = (ulong)(stamp_of(column) << ROW_BITS | min(letter.row, NO_ROW)) << 32;
  Words content = {.words = {0}};
  content.value = letter.value;
  UNROLL for (int i = 0; i < PAIRS; i++)
    store_pair(slot_of(mailbox, column, get_group_id(0), entry) + i,
               (ulong2)(label | content.words[2 * i], label | content.words[2 * i + 1]));
}

// Proposes a verdict, and returns the one that stands.
INLINE uint settle(const Mailbox *mailbox, uint proposal) {
  const uint earlier = atomic_cmpxchg(mailbox->verdict, UNDECIDED, proposal);
  return earlier == UNDECIDED ? proposal : earlier;
}

// A warp waits for one letter in each lane. Once the exchange is abandoned, the letters are meaningless.
INLINE Letter receive(Mailbox *mailbox, int column, int group, int entry) {
  Words content;
  uint label;
  for (int polls = 0;; polls++) {
    bool missing = false;
    UNROLL for (int i = 0; i < PAIRS; i++) {
      const ulong2 pair = load_pair(slot_of(mailbox, column, group, entry) + i);
      content.words[2 * i] = pair.x;
      content.words[2 * i + 1] = pair.y;
      label = pair.x >> 32;
      missing |= label >> ROW_BITS != stamp_of(column) || pair.y >> 32 != label;
    }
    if (!warp_ballot(missing) || mailbox->abandoned) break;
    if (polls >= mailbox->patience || polls % 256 == 255) {
      const uint verdict = settle(mailbox, polls >= mailbox->patience ? TAKEN_OVER_BY(get_group_id(0)) : UNDECIDED);
      mailbox->abandoned = warp_ballot(verdict > COMMITTED);
    }
  }
  const Letter letter = {content.value, (label & NO_ROW) == NO_ROW ? INT_MAX : label & NO_ROW};
  return letter;
}
