// Reduces a vector, or two, to one number. The order of the operations is fixed, so every run gives the same bits.
//
// Each of several work-groups leaves a Partial for its `share` of the elements, and a second launch, with one
// work-group, merges the `pending` ones. A launch of one work-group writes the result.

#define PAIRED (REDUCTION <= WIDE_DOT_ROUNDED)
// A long share is summed in stretches, or its last terms would be rounded away.
#define STRETCH (64 * TILE)

INLINE Partial reduce_stretch(Vector x, Vector y, Span mine, Real parameter) {
  Tally tally = NOTHING;
  const int packed_end = end_of_packs(mine);
  Pack xs[DEPTH], ys[DEPTH];
  UNROLL for (int d = 0; d < DEPTH; d++) xs[d] = ys[d] = ZEROS;
  ROLLED for (int tile = mine.begin; tile - TILE < packed_end; tile += TILE) {
    UNROLL for (int d = 0; d < DEPTH; d++) {
      const int i = tile - TILE + place_in_tile(d);
      tally = absorb(tally, conjugates_if(PAIRED && x.conjugated, xs[d]), conjugates_if(y.conjugated, ys[d]), i,
                     mine.begin <= i && i < packed_end ? PER_PACK : 0, parameter);
    }
    UNROLL for (int d = 0; d < DEPTH; d++) {
      const int i = tile + place_in_tile(d);
      xs[d] = i < packed_end ? pack_at(x, i) : ZEROS;
      ys[d] = i < packed_end && PAIRED ? pack_at(y, i) : ZEROS;
    }
  }
  ROLLED for (int i = packed_end + get_local_id(0); i < mine.end; i += THREADS)
    tally = absorb(tally, pack_of_one(item(x, i)), pack_of_one(PAIRED ? item(y, i) : ZERO), i, 1, parameter);
  return condense(tally);
}

KERNEL(THREADS) reduce(VECTOR(x), VECTOR(y), const Real parameter, const int share, const int pending,
                       NUMBER(Partial, partials), NUMBER(Outcome, result)) {
  OPEN_VECTOR(x); OPEN_VECTOR(y);
  const int id = get_local_id(0);
  const Span mine = share_of(up_to(x.len), get_group_id(0), share);
  const Tally nothing = NOTHING;
  Partial total = condense(nothing);
  ROLLED for (long begin = mine.begin; begin < mine.end; begin += STRETCH)
    total = merged(total, reduce_stretch(x, y, cut(mine, begin, begin + STRETCH), parameter));
  _Pragma("unroll 8") for (int i = id; i < pending; i += THREADS) total = merged(total, partials_buffer[i]);
#if !SERIAL
  __local Partial totals[THREADS];
  for (int distance = THREADS / 2; distance > 0; distance /= 2) {
    if (distance <= id && id < 2 * distance) totals[id] = total;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id < distance) total = merged(total, totals[id + distance]);
  }
#endif
  if (id == 0 && get_num_groups(0) > 1) partials_buffer[get_group_id(0)] = total;
  if (id == 0 && get_num_groups(0) == 1) VALUE(result) = outcome(total, x, parameter);
}
