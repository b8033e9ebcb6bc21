// Replaces each pair (x[i], y[i]) by a 2 x 2 matrix times it: copy, swap, scal, axpby and the rotations.

// The bits of `steps`. What is not read counts as absent, not as zero, so its NaNs have no effect.
#define READS_X 1
#define READS_Y 2
#define WRITES_X 4
#define ONLY_MOVES 8

typedef struct {
  T xx, xy, yx, yy;
} Coefficients;

INLINE Pack new_x(int steps, Coefficients h, Pack x, Pack y) {
  return steps & ONLY_MOVES ? y : multiple(h.xx, x) + multiple(h.xy, y);
}

INLINE Pack new_y(int steps, Coefficients h, Pack x, Pack y) {
  if (steps & ONLY_MOVES) return x;
  if (!(steps & READS_X)) return multiple(h.yy, y);
  return steps & READS_Y ? multiple(h.yx, x) + multiple(h.yy, y) : multiple(h.yx, x);
}

// `rotation` is absent, or the sine that goes with `cosine`, or the two factors of axpby, or the five parameters of a
// modified rotation.
KERNEL(THREADS) vector_map(VECTOR(x), VECTOR(y), int steps, const int share, const T xx, const T xy, const T yx,
                           const T yy, NUMBER(Real, cosine), VECTOR(rotation)) {
  OPEN_VECTOR(x); OPEN_VECTOR(y); OPEN_VECTOR(rotation);
  Coefficients h = {xx, xy, yx, yy};
  if (rotation.len == 1) {
    h.xx = h.yy = from_real(VALUE(cosine));
    h.xy = item(rotation, 0);
    h.yx = -conjugate(h.xy);
  }
  if (rotation.len == 2) {
    h.yx = item(rotation, 0);
    h.yy = item(rotation, 1);
    // With `is_zero` the compiler compares vectors here, which Oclgrind gets wrong.
    steps = (abs1(h.yx) == 0 ? 0 : READS_X) | (abs1(h.yy) == 0 ? 0 : READS_Y);
  }
#if !COMPLEX
  if (rotation.len == 5) {
    const Real flag = ITEM(rotation, 0);
    if (flag == -2) return;
    h.xx = flag == 0 ? 1 : ITEM(rotation, 1);
    h.yx = flag > 0 ? -1 : ITEM(rotation, 2);
    h.xy = flag > 0 ? 1 : ITEM(rotation, 3);
    h.yy = flag == 0 ? 1 : ITEM(rotation, 4);
  }
#endif

  const Span mine = share_of(up_to(y.len), get_group_id(0), share);
  const int packed_end = end_of_packs(mine);
  ROLLED for (int tile = mine.begin; tile < packed_end; tile += TILE) {
    Pack xs[DEPTH], ys[DEPTH];
    UNROLL for (int d = 0; d < DEPTH; d++) {
      const int i = tile + place_in_tile(d);
      xs[d] = i < packed_end && steps & READS_X ? pack_at(x, i) : ZEROS;
      ys[d] = i < packed_end && steps & READS_Y ? pack_at(y, i) : ZEROS;
    }
    UNROLL for (int d = 0; d < DEPTH; d++) {
      const int i = tile + place_in_tile(d);
      const Pack from_x = conjugates_if(x.conjugated, xs[d]);
      if (i < packed_end) store_pack(new_y(steps, h, from_x, ys[d]), &ITEM(y, i), y.stride);
      if (i < packed_end && steps & WRITES_X) store_pack(new_x(steps, h, from_x, ys[d]), &ITEM(x, i), x.stride);
    }
  }
  ROLLED for (int i = packed_end + get_local_id(0); i < mine.end; i += THREADS) {
    const Pack from_x = pack_of_one(steps & READS_X ? item(x, i) : ZERO);
    const Pack from_y = pack_of_one(steps & READS_Y ? ITEM(y, i) : ZERO);
    ITEM(y, i) = first_of(new_y(steps, h, from_x, from_y));
    if (steps & WRITES_X) ITEM(x, i) = first_of(new_x(steps, h, from_x, from_y));
  }
}
