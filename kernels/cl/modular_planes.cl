// How the lines of one side of a tile lie in a plane: in slices of SLICE bytes of depth, line after line, with the
// 16-byte chunks of each line shuffled so that eight lines can be read at once from local memory.

#define SLICE_CHUNKS (SLICE / 16)

INLINE int chunk_in_slice(uint line, uint chunk) {
  return line * SLICE_CHUNKS + (chunk ^ line / (8 / SLICE_CHUNKS) % SLICE_CHUNKS);
}

// The first chunk of a plane of the nth block of `lines` lines.
INLINE long plane_of(int block, int lines, int plane, int depth) {
  return ((long)block * (PLANES + PARTS) + plane) * lines * (depth / 16);
}

// The tensor cores leave a thread the lines 2t, 2t + 1 of every eight. These are to be 16 neighbouring bytes of the sums.
INLINE uint line_of_byte(uint byte) { return byte / 64 * 64 + byte % 16 / 2 * 8 + byte % 64 / 16 * 2 + byte % 2; }
INLINE uint line_of_row(uint row) { return line_of_byte(row % ROWS_APART * 4 + row / ROWS_APART); }
