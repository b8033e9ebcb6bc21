// Moving a row of a narrow panel between a thread's registers and global memory, where it starts on a 16-byte boundary.

// What lies outside the panel is zero.
INLINE void read_row(Matrix panel, int row, T entries[WIDTH]) {
  __global const T *from = panel.first + row * panel.row_stride;
  const int count = row < panel.rows ? panel.cols : 0;
  if (count == WIDTH) {
    UNROLL for (int k = 0; k < WIDTH; k += PER_CHUNK) {
      Chunk chunk;
      chunk.whole = *(__global const Real16Bytes *)(from + k);
      UNROLL for (int e = 0; e < PER_CHUNK; e++) entries[k + e] = chunk.element[e];
    }
  } else {
    UNROLL for (int k = 0; k < WIDTH; k++) entries[k] = k < count ? from[k] : ZERO;
  }
}

// The row's first column is in `entries[WIDTH - panel.cols]`.
INLINE void write_row(Matrix panel, int row, const T entries[WIDTH]) {
  __global T *to = panel.first + row * panel.row_stride;
  if (panel.cols == WIDTH) {
    UNROLL for (int k = 0; k < WIDTH; k += PER_CHUNK) {
      Chunk chunk;
      UNROLL for (int e = 0; e < PER_CHUNK; e++) chunk.element[e] = entries[k + e];
      *(__global Real16Bytes *)(to + k) = chunk.whole;
    }
  } else {
    UNROLL for (int k = 0; k < WIDTH; k++)
      if (k >= WIDTH - panel.cols) to[k - (WIDTH - panel.cols)] = entries[k];
  }
}
