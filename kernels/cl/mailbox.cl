// How the work-groups of one NVIDIA launch pass rows to each other.
//
// Every 64-bit word holds 32 bits of data with a label: the column that it is for, and the row that it is from. A word
// thus proves its own arrival, with no fence or flag. Columns use two sets of slots in turn.

#define ROW_BITS 18
#define NO_ROW ((1 << ROW_BITS) - 1)
#define PAIRS ((int)(sizeof(T) + 7) / 8)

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
  return (__global ulong2 *)mailbox->slots + ((group * 2 + column % 2) * WIDTH + entry) * PAIRS;
}

INLINE void post(const Mailbox *mailbox, int column, int entry, Letter letter) {
  const ulong label = (ulong)(stamp_of(column) << ROW_BITS | min(letter.row, NO_ROW)) << 32;
  Words content = {.words = {0}};
  content.value = letter.value;
  UNROLL for (int i = 0; i < PAIRS; i++)
    store_pair(slot_of(mailbox, column, get_group_id(0), entry) + i,
               (ulong2)(label | content.words[2 * i], label | content.words[2 * i + 1]));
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
    if (is_time_to_ask(mailbox, polls)) mailbox->abandoned = warp_ballot(is_taken_over(mailbox, polls));
  }
  const Letter letter = {content.value, (label & NO_ROW) == NO_ROW ? INT_MAX : label & NO_ROW};
  return letter;
}
