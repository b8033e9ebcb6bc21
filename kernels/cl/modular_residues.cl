// Writes the planes of some lines of an operand, which comes as (lines) x (depth).
//
// A thread takes every eighth entry of DEPTH_UNIT, as one chunk of each plane: the order along the depth does not
// matter, as long as it is the same for both operands.

#define WORDS (1 + DOUBLE)

// A number as a whole multiple of the line's unit, plus a quarter of the range so that it is positive, and the byte
// of its magnitude.
INLINE Bits rounded(Bits x, int shift, Line line, uint *magnitude) {
  const int field = x << 1 >> (FRACTION + 1);
  const Bits mantissa = (x & (((Bits)1 << FRACTION) - 1)) | (Bits)(field != 0) << FRACTION;
  const int down = TOP_BIT - 2 - (max(field, 1) + shift - BIAS - line.unit);
  const Bits doubled = mantissa << (TOP_BIT - 1 - FRACTION) >> clamp(down, 0, TOP_BIT), whole = (doubled + 1) / 2;
  *magnitude = doubled >> (line.coarseness + 1);
  return ((Bits)1 << (TOP_BIT - 1)) + (x >> TOP_BIT ? -whole : whole);
}

// `block_lines` is TILE_ROWS for A, and TILE_COLS for B.
KERNEL(THREADS) modular_residues(MATRIX(x), INDICES(shifts), INDICES(lines), const int block_lines, INDICES(planes)) {
  OPEN(x);
  const bool is_left = block_lines == TILE_ROWS;
  const uint steps = (x.cols - 1) / DEPTH_UNIT + 1, runs = get_num_groups(0) / steps, group = get_group_id(0);
  // Neighbouring work-groups read neighbouring memory.
  const uint step = x.row_stride == 1 ? group / runs : group % steps, run = x.row_stride == 1 ? group % runs : group / steps;
  const int row = run * (THREADS / 8) + get_local_id(0) / 8, first = step * DEPTH_UNIT + get_local_id(0) % 8;

  T entries[16];
  UNROLL for (int i = 0; i < 16; i++) entries[i] = row < x.rows && first + 8 * i < x.cols ? AT(x, row, first + 8 * i) : ZERO;
  const Line line = ((__global const Line *)WORDS_OF(lines))[min(row, x.rows - 1)];
  const uint chunk = step * 8 + get_local_id(0) % 8, place = is_left ? line_of_row(row % TILE_ROWS) : row % TILE_COLS;
  const int depth = steps * DEPTH_UNIT;
  __global uint4 *out = (__global uint4 *)WORDS_OF(planes) + plane_of(row / block_lines, block_lines, 0, depth) +
                        chunk / SLICE_CHUNKS * SLICE_CHUNKS * block_lines + chunk_in_slice(place, chunk % SLICE_CHUNKS);
  const int apart = plane_of(0, block_lines, 1, depth);

  Bits wholes[16][PARTS];
  uint bytes[16];
  UNROLL for (int part = 0; part < PARTS; part++) {
    UNROLL for (int i = 0; i < 16; i++) {
      const int shift = INDEX(shifts, min(first + 8 * i, x.cols - 1));
      const Bits bits = bits_of(entries[i], part) ^ (Bits)(part && x.conjugated) << TOP_BIT;
      wholes[i][part] = rounded(bits, is_left ? shift : -shift, line, &bytes[i]);
    }
    out[(PLANES + part) * apart] = packed(bytes);
  }
  UNROLL_ON_NVIDIA for (int plane = 0; plane < PLANES; plane++) {
    UNROLL for (int i = 0; i < 16; i++) {
      uint sum = biases[plane];
      UNROLL for (int word = 0; word < PARTS * WORDS; word++)
        sum = add_byte_products(sum, wholes[i][word / WORDS] >> 32 * (word % WORDS), byte_weights[plane * PARTS * WORDS + word]);
      // The quotient is exact, as the sum is below 2^24.
      bytes[i] = sum - mul_hi(sum, reciprocals[plane]) * moduli[plane];
    }
    out[plane * apart] = packed(bytes);
  }
}
