// Recovers the sums of the tiles that were emulated from their residues, exactly, and updates C with them.
//
// By the Chinese remainder theorem a sum is that of its residues times their weights, less a multiple of the product
// of the moduli. The weights come in 16-bit digits, and one more digit, their fraction of that product, gives the multiple.

#define PAIRS ((PLANES + 1) / 2)

// The number with these digits, which overlap, in two's complement, times 2^unit and rounded to nearest.
INLINE Real real_of(const uint digits[DIGITS], int unit) {
  uint words[4];
  ulong carried = 0;
  UNROLL for (int i = 0; i < DIGITS; i += 2) {
    carried += digits[i] + (i + 1 < DIGITS ? (ulong)digits[min(i + 1, DIGITS - 1)] << 16 : 0);
    words[i / 2] = carried;
    carried >>= 32;
  }
  ulong low = upsample(words[1], words[0]);
#if DOUBLE
  ulong high = upsample((int)(short)words[3], words[2]);
  const bool is_negative = (long)high < 0;
  if (is_negative) {
    low = -low;
    high = ~high + (low == 0);
  }
  if (high) {
    const int up = clz(high);
    low = high << up | low >> (64 - up);
    unit += 64 - up;
  }
#else
  const bool is_negative = (long)low < 0;
  low = abs((long)low);
#endif
  const int up = clz(low);
  const Bits mantissa = ((Bits)(low << up >> (62 - FRACTION)) + 1) / 2;
  // The mantissa's leading bit raises the exponent field by one.
  const Bits magnitude = ((Bits)(unit + 62 - up + BIAS) << FRACTION) + mantissa;
  return FROM_BITS(low ? magnitude | (Bits)is_negative << TOP_BIT : 0);
}

// One part of four entries. `mixed` has for each pair of planes the residues of the first two entries, and of the others.
INLINE void recover(const uint mixed[PAIRS][2], int part, const int units[4], Real found[4]) {
  uint digits[4][DIGITS + 1];
  UNROLL for (int digit = 0; digit <= DIGITS; digit++) {
    UNROLL for (int e = 0; e < 4; e++) digits[e][digit] = digit == DIGITS ? 0x8000 : 0;
    UNROLL_ON_NVIDIA for (int pair = 0; pair < PAIRS; pair++) {
      const uint weights = digit_weights[(part * (DIGITS + 1) + digit) * PAIRS + pair];
      UNROLL for (int e = 0; e < 4; e++) digits[e][digit] = add_pair_products(digits[e][digit], weights, mixed[pair][e / 2], e % 2);
    }
  }
  UNROLL for (int e = 0; e < 4; e++) {
    UNROLL for (int digit = 0; digit < DIGITS; digit++) digits[e][digit] += (digits[e][DIGITS] >> 16) * negated_product[digit];
    found[e] = real_of(digits[e], units[e]);
  }
}

KERNEL(THREADS) modular_combine(INDICES(sums), INDICES(rows), INDICES(cols), const Window window, INDICES(verdicts),
                                const T alpha, const T beta, const int adds, MATRIX(c)) {
  OPEN(c);
  for (uint turn = get_group_id(0); turn < window.rows * window.cols * (TILE_WORDS / THREADS); turn += get_num_groups(0)) {
    const uint tile = turn / (TILE_WORDS / THREADS), word = turn % (TILE_WORDS / THREADS) * THREADS + get_local_id(0);
    const int tile_row = tile % window.rows, tile_col = tile / window.rows;
    const int top = (window.first_row + tile_row) * TILE_ROWS + word % ROWS_APART;
    const int col = (window.first_col + tile_col) * TILE_COLS + word / ROWS_APART;
    if (INDEX_AT(verdicts, tile_row, tile_col) != EMULATED || col >= c.cols) continue;

    uint residues[2 * PAIRS], mixed[PAIRS][2];
    __global const uint *first = WORDS_OF(sums) + sums_of(window, tile_row, tile_col, 0) + word;
    UNROLL for (int plane = 0; plane < 2 * PAIRS; plane++) residues[plane] = plane < PLANES ? first[plane * TILE_WORDS] : 0;
    __global T *column = c.first + col * c.col_stride;
    int units[4];
    bool is_wanted[4];
    T old[4];
    UNROLL for (int e = 0; e < 4; e++) {
      const int row = top + e * ROWS_APART;
      is_wanted[e] = row < c.rows && in_part(window.part, row, col);
      old[e] = is_wanted[e] && adds ? column[row] : ZERO;
      units[e] = ((__global const Line *)WORDS_OF(rows))[min(row, c.rows - 1)].unit + ((__global const Line *)WORDS_OF(cols))[col].unit;
    }
    UNROLL for (int i = 0; i < 2 * PAIRS; i++)
      mixed[i / 2][i % 2] = picked_bytes(residues[i / 2 * 2], residues[i / 2 * 2 + 1], i % 2 ? 0x7362 : 0x5140);

    Real found[PARTS][4];
    UNROLL for (int part = 0; part < PARTS; part++) recover(mixed, part, units, found[part]);
    UNROLL for (int e = 0; e < 4; e++) {
#if COMPLEX
      const T sum = (T)(found[0][e], found[1][e]);
#else
      const T sum = found[0][e];
#endif
      if (is_wanted[e]) column[top + e * ROWS_APART] = add_product(scaled(beta, old[e]), alpha, sum);
    }
  }
}
