// Matcopy on a GPU. C's rows are its fast direction. An operand whose columns are (A_TURNS, B_TURNS) is read in its own
// order and passes through local memory. B turns only if A does.

#define PASSES (SLOTS / THREADS)

typedef struct {
  int row, col, member;
} Place;

INLINE Place place_of(int slot, Blocks blocks, bool turned) {
  const int fast_bits = turned ? blocks.col_bits : blocks.row_bits, member_shift = blocks.row_bits + blocks.col_bits;
  const int fast = slot & ((1 << fast_bits) - 1), slow = (slot & ((1 << member_shift) - 1)) >> fast_bits;
  const Place place = {turned ? slow : fast, turned ? fast : slow, slot >> member_shift};
  return place;
}

// A slot's thread and pass take different bits, so places, addresses and the index below are each a sum of two parts.
// The pass's part is the same for all threads, and costs next to nothing.
#define OWN(turned) place_of(get_local_id(0), blocks, turned)
#define STEP(turned) place_of(pass * THREADS, blocks, turned)
#define FOR_PASSES UNROLL for (int pass = 0; pass < PASSES; pass++)

INLINE long distance_to(Grid x, Place place) { return distance_in(x, place.row, place.col, place.member); }
#define POSITION(x, turned) (START(x, block) + distance_to(x, OWN(turned)) + distance_to(x, STEP(turned)))

INLINE bool is_inside(Block block, Place own, Place step) {
  return step.row < block.rows - own.row && step.col < block.cols - own.col && step.member < block.members - own.member;
}
#define INSIDE(turned) is_inside(block, OWN(turned), STEP(turned))

// The padding spreads a row of the block over the banks.
INLINE int staged_index(Place place, Blocks blocks) {
  const int slot = (((place.member << blocks.col_bits) + place.col) << blocks.row_bits) + place.row;
  return slot + (slot >> max(blocks.row_bits, 4));
}
#define STAGED(turned) staged[staged_index(OWN(turned), blocks) + staged_index(STEP(turned), blocks)]

KERNEL(THREADS) matcopy_parallel(MATCOPY_ARGUMENTS) {
  __local T staged[A_TURNS ? SLOTS + SLOTS / 16 : 1];
  T x[SIDES][PASSES], y[PASSES];
  UNROLL for (int side = 0; side < SIDES; side++) {
    const Block block = block_of(blocks, side);
    FOR_PASSES x[side][pass] = TERMS > 0 && INSIDE(A_TURNS) ? read_source(a_buffer, POSITION(a, A_TURNS)) : ZERO;
    FOR_PASSES y[pass] = TERMS > 1 && INSIDE(B_TURNS) ? b_buffer[POSITION(b, B_TURNS)] : ZERO;
  }

#define SUM(x) \
  (TERMS > 1 ? two_terms(alpha, conjugate_if(a.conjugated, x), beta, conjugate_if(b.conjugated, y[pass])) \
             : one_term(alpha, conjugate_if(a.conjugated, x), beta))
  UNROLL for (int side = 0; side < SIDES; side++) {
    const Block block = block_of(blocks, side);
#if A_TURNS
    if (side > 0) barrier(CLK_LOCAL_MEM_FENCE);
    FOR_PASSES STAGED(true) = B_TURNS ? SUM(x[side][pass]) : x[side][pass];
    barrier(CLK_LOCAL_MEM_FENCE | (MIRRORED ? CLK_GLOBAL_MEM_FENCE : 0));
    FOR_PASSES x[side][pass] = STAGED(false);
#endif
    FOR_PASSES {
      if (!INSIDE(false)) continue;
      __global T *place = c_buffer + POSITION(c, false);
      const Place own = OWN(false), step = STEP(false);
      if (TERMS == 0)
        set_entry(place, block.row + own.row + step.row, block.col + own.col + step.col, part, alpha, beta);
      else
        *place = B_TURNS ? x[side][pass] : SUM(x[side][pass]);
    }
  }
}
