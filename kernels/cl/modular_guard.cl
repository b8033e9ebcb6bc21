// Decides for each tile whether every entry's error bound is within what an ordinary product guarantees.

// Both sides of the test are divided by `abs1(alpha)`, and all of these are rounded to make it stricter.
typedef struct {
  // The bound, over the sum of magnitudes.
  float tolerance;
  // The magnitudes of the parts of alpha and of beta.
  float alpha[2], beta[2];
} Bound;

// Nothing may leave the range of normal numbers, in this product or in an ordinary one.
INLINE bool is_in_range(int unit) { return (uint)(unit - (1 - BIAS)) <= 2 * BIAS - 1 - 16 * DIGITS; }

INLINE bool is_within(Bound bound, Line x, Line y, const uint codes[PARTS], __global const T *old) {
  if (x.weight * y.weight == 0) return true;
  const int unit = x.unit + y.unit;
  bool is_met = is_in_range(unit);
  UNROLL for (int part = 0; part < PARTS; part++) {
    const int other = COMPLEX - part;
    const float own = expanded(codes[part]) * coarse_unit(x), mixed = expanded(codes[other]) * coarse_unit(x);
    float size = bound.alpha[0] * (own * coarse_unit(y)) + bound.alpha[1] * (mixed * coarse_unit(y));
    UNROLL for (int i = 0; i < PARTS; i++) {
      const int old_size = bound.beta[i] > 0 ? size_of(bits_of(*old, i ? other : part)) : 0;
      if (old_size >> 16 > 0) size += bound.beta[i] * relative(old_size, unit + BIAS);
    }
    is_met &= x.weight + y.weight <= bound.tolerance * size;
  }
  return is_met;
}

// A quicker and stricter test, which leaves out C and takes the smaller part.
INLINE bool is_plainly_within(Bound bound, Line x, Line y, const uint codes[PARTS]) {
  const float size = expanded(min(codes[0], codes[COMPLEX])) * coarse_unit(x);
  return is_in_range(x.unit + y.unit) & (x.weight + y.weight <= size * (bound.tolerance * coarse_unit(y)));
}

// The columns that a thread fetches at once.
#define RUN 8

// A thread keeps to the rows of one word, so THREADS is a multiple of ROWS_APART. `rejections` counts the tiles that
// fail, and `tally`, if it has rows, the real multiplications of the others.
KERNEL(THREADS) modular_guard(INDICES(sums), INDICES(rows), INDICES(cols), const Window window, const Bound bound, MATRIX(c),
                              INDICES(verdicts), COUNTERS(rejections), const uint depth, INDICES(tally)) {
  __local uint failures, entries;
  OPEN(c);
  const uint id = get_local_id(0);
  for (int tile = get_group_id(0); tile < window.rows * window.cols; tile += get_num_groups(0)) {
    const int tile_row = tile % window.rows, tile_col = tile / window.rows;
    const int top = (window.first_row + tile_row) * TILE_ROWS + id % ROWS_APART, left = (window.first_col + tile_col) * TILE_COLS;
    const bool is_wanted = is_touched(window, tile_row, tile_col);
    if (id == 0) failures = entries = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    __global const Line *row_lines = (__global const Line *)WORDS_OF(rows), *col_lines = (__global const Line *)WORDS_OF(cols);
    __global const uint *words = WORDS_OF(sums) + sums_of(window, tile_row, tile_col, 0) + id % ROWS_APART;
    Line x[4];
    UNROLL for (int e = 0; e < 4; e++) x[e] = row_lines[min(top + e * ROWS_APART, c.rows - 1)];
    bool is_met = true;
    uint judged = 0;
    for (int first = id / ROWS_APART * RUN; is_wanted && is_met && first < TILE_COLS; first += THREADS / ROWS_APART * RUN) {
      const int bottom = top + 3 * ROWS_APART, last = left + first + RUN - 1;
      bool is_plain = bottom < c.rows && last < c.cols && in_part(window.part, top, last) && in_part(window.part, bottom, left + first);
      if (is_plain) {
        UNROLL for (int j = 0; j < RUN; j++) {
          const Line y = col_lines[left + first + j];
          UNROLL for (int e = 0; e < 4; e++) {
            uint codes[PARTS];
            UNROLL for (int part = 0; part < PARTS; part++) codes[part] = words[part * TILE_WORDS + (first + j) * ROWS_APART] >> 8 * e & 0xff;
            is_plain &= is_plainly_within(bound, x[e], y, codes);
          }
        }
      }
      judged += is_plain ? 4 * RUN : 0;
      ROLLED for (int col = left + first; !is_plain && col <= min(last, c.cols - 1); col++) {
        UNROLL for (int e = 0; e < 4; e++) {
          const int row = top + e * ROWS_APART;
          if (row >= c.rows || !in_part(window.part, row, col)) continue;
          uint codes[PARTS];
          UNROLL for (int part = 0; part < PARTS; part++) codes[part] = words[part * TILE_WORDS + (col - left) * ROWS_APART] >> 8 * e & 0xff;
          is_met &= is_within(bound, x[e], col_lines[col], codes, &AT(c, row, col));
          judged++;
        }
      }
    }
    if (!is_met) atomic_inc(&failures);
    if (tally_shape.rows) atomic_add(&entries, judged);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id == 0) {
      INDEX_AT(verdicts, tile_row, tile_col) = !is_wanted ? UNTOUCHED : failures ? REJECTED : EMULATED;
      if (failures) atomic_inc(COUNTER(rejections, 0));
      const uint count = failures ? 0 : entries * depth * PARTS * PARTS;
      if (count && atomic_add(&INDEX(tally, 0), count) > ~count) atomic_inc(&INDEX(tally, 1));
    }
  }
}
