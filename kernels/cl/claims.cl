// Choosing a pivot among the rows of a work-group of THREADS.

// Magnitudes are ranked by their bits, an order in which NaN too has a place.
#if DOUBLE
typedef ulong Rank;
INLINE Rank rank_of(T x) { return as_ulong(abs1(x)); }
#else
typedef uint Rank;
INLINE Rank rank_of(T x) { return as_uint(abs1(x)); }
#endif

typedef struct {
  Rank rank;
  int row;
} Claim;

#define NO_CLAIM ((Claim){0, INT_MAX})

// LAPACK's rule: of equal magnitudes, the first.
INLINE bool beats(Claim a, Claim b) { return (a.rank > b.rank) | ((a.rank == b.rank) & (a.row < b.row)); }

INLINE Claim elect(Claim own, __local Claim *claims) {
  const int id = get_local_id(0);
  claims[id] = own;
  for (int others = THREADS / 2; others > 0; others /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id < others && beats(claims[id + others], claims[id])) claims[id] = claims[id + others];
  }
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  return claims[0];
}

#if PTX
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
#endif
