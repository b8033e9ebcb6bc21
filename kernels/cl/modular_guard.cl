// Decides for each tile whether every entry's error bound is within what an ordinary product guarantees.

// Both sides of the test are divided by `abs1(alpha)`, and all of these are rounded to make it stricter.
typedef struct {
  // The bound, over the sum of magnitudes.
  float tolerance;
  // The magnitudes of the parts of alpha and of beta.
  float alpha[2], beta[2];
} Bound;

INLINE bool is_within(Bound bound, Line x, Line y, const uint codes[PARTS], __global const T *old) {
  if (x.weight * y.weight == 0) return true;
  // Nothing may leave the range of normal numbers, in this product or in an ordinary one.
  const int unit = x.unit + y.unit;
  if (unit < 1 - BIAS || unit > BIAS - 16 * DIGITS) return false;

  const float error = x.weight + y.weight, coarse = as_float((127 + x.coarseness + y.coarseness) << 23);
  bool is_met = true;
  UNROLL for (int part = 0; part < PARTS; part++) {
    const int other = COMPLEX - part;
    float size = coarse * (bound.alpha[0] * expanded(codes[part]) + bound.alpha[1] * expanded(codes[other]));
    if (!(error <= bound.tolerance * size) && bound.beta[0] + bound.beta[1] > 0) {
      UNROLL for (int i = 0; i < PARTS; i++) {
        const int old_size = size_of(bits_of(*old, i ? other : part));
        if (old_size >> 16 > 0) size += bound.beta[i] * relative(old_size, unit + BIAS);
      }
    }
    is_met &= error <= bound.tolerance * size;
  }
  return is_met;
}

// `rejections` counts the tiles that fail, and `tally`, if it has rows, the real multiplications of the others.
KERNEL(THREADS) modular_guard(INDICES(sums), INDICES(rows), INDICES(cols), const Window window, const Bound bound, MATRIX(c),
                              INDICES(verdicts), COUNTERS(rejections), const uint depth, INDICES(tally)) {
  __local uint failures, entries;
  OPEN(c);
  for (int tile = get_group_id(0); tile < window.rows * window.cols; tile += get_num_groups(0)) {
    const int tile_row = tile % window.rows, tile_col = tile / window.rows;
    const bool is_wanted = is_touched(window, tile_row, tile_col);
    if (get_local_id(0) == 0) failures = entries = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    __global const uint *words = WORDS_OF(sums) + sums_of(window, tile_row, tile_col, 0);
    bool is_met = true;
    uint judged = 0;
    for (int first = get_local_id(0); is_wanted && is_met && first < TILE_WORDS; first += 4 * THREADS) {
      uint fetched[4][PARTS];
      UNROLL for (int i = 0; i < 4 * PARTS; i++) fetched[i / PARTS][i % PARTS] = words[i % PARTS * TILE_WORDS + first + i / PARTS * THREADS];
      UNROLL for (int i = 0; i < 16; i++) {
        const uint word = first + i / 4 * THREADS;
        const int row = (window.first_row + tile_row) * TILE_ROWS + word % ROWS_APART + i % 4 * ROWS_APART;
        const int col = (window.first_col + tile_col) * TILE_COLS + word / ROWS_APART;
        if (row >= c.rows || col >= c.cols || !in_part(window.part, row, col)) continue;
        judged++;
        uint codes[PARTS];
        UNROLL for (int part = 0; part < PARTS; part++) codes[part] = fetched[i / 4][part] >> i % 4 * 8 & 0xff;
        is_met &= is_within(bound, ((__global const Line *)WORDS_OF(rows))[row], ((__global const Line *)WORDS_OF(cols))[col], codes, &AT(c, row, col));
      }
    }
    if (!is_met) atomic_inc(&failures);
    if (tally_shape.rows) atomic_add(&entries, judged);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) {
      INDEX_AT(verdicts, tile_row, tile_col) = !is_wanted ? UNTOUCHED : failures ? REJECTED : EMULATED;
      if (failures) atomic_inc(COUNTER(rejections, 0));
      const uint count = failures ? 0 : entries * depth * PARTS * PARTS;
      if (count && atomic_add(&INDEX(tally, 0), count) > ~count) atomic_inc(&INDEX(tally, 1));
    }
  }
}
