// Choosing a pivot with NVIDIA's warp instructions.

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
