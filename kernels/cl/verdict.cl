// What the work-groups of one launch, which wait for each other, do if one never turns up.
//
// Nothing promises that work-groups run together, so waits are bounded, and one shared word holds the verdict.
// Whoever first completes the exchanges commits: all that the others need has been sent. Whoever first loses patience
// takes the work over, and the others, which have written nothing, leave.

#define UNDECIDED 0
#define COMMITTED 1
#define TAKEN_OVER_BY(group) (2 + (uint)(group))

typedef struct {
  __global uint *slots;
  volatile __global uint *verdict;
  int patience;  // in polls
  bool abandoned;
} Mailbox;

// If work-groups keep failing to meet, waiting long for them is no use.
INLINE Mailbox open_mailbox(__global uint *slots, volatile __global uint *verdict, int patience, uint recoveries) {
  const Mailbox mailbox = {slots, verdict, patience >> min(recoveries, 8u), false};
  return mailbox;
}

// Proposes a verdict, and returns the one that stands.
INLINE uint settle(const Mailbox *mailbox, uint proposal) {
  const uint earlier = atomic_cmpxchg(mailbox->verdict, UNDECIDED, proposal);
  return earlier == UNDECIDED ? proposal : earlier;
}

INLINE bool is_time_to_ask(const Mailbox *mailbox, int polls) { return polls >= mailbox->patience || polls % 256 == 255; }

// Takes the work over if patience has run out, and tells whether anyone has.
INLINE bool is_taken_over(const Mailbox *mailbox, int polls) {
  return settle(mailbox, polls >= mailbox->patience ? TAKEN_OVER_BY(get_group_id(0)) : UNDECIDED) > COMMITTED;
}
