// Matcopy on a CPU, where one thread takes a block in plain loops that the compiler vectorises. Operands pass through
// column-major buffers that stay in the cache, so that each is read along its own lines.

#define FOR_COLUMNS for (int col = 0; col < block.cols; col++)
#define FOR_ROWS for (int row = 0; row < block.rows; row++)
#define FOR_4_BY_4 UNROLL for (int i = 0; i < 4; i++) UNROLL for (int j = 0; j < 4; j++)

#define PREFETCH_BLOCK(x) \
  if (x.col_stride == 1) PREFETCH_LINES(x##_buffer + START(x, block), block.rows, x.row_stride, block.cols); \
  else if (x.row_stride == 1) PREFETCH_LINES(x##_buffer + START(x, block), block.cols, x.col_stride, block.rows)

#define STAGE(staged, x, read) \
  { \
    const long start = START(x, block) + member * x.member_stride; \
    if (x.row_stride == 1) \
      FOR_COLUMNS FOR_ROWS staged[row + col * pitch] = read(x##_buffer, start + row + col * x.col_stride); \
    else if (x.col_stride == 1 && (block.rows | block.cols) % 4 == 0) \
      for (int row = 0; row < block.rows; row += 4) \
        for (int col = 0; col < block.cols; col += 4) { \
          T turned_in_registers[4][4]; \
          FOR_4_BY_4 turned_in_registers[j][i] = read(x##_buffer, start + (row + i) * x.row_stride + col + j); \
          FOR_4_BY_4 staged[row + j + (col + i) * pitch] = turned_in_registers[i][j]; \
        } \
    else \
      FOR_ROWS FOR_COLUMNS staged[row + col * pitch] = read(x##_buffer, start + distance_in(x, row, col, 0)); \
  }
#define READ_PLAIN(buffer, at) buffer[at]

KERNEL(1) matcopy_serial(MATCOPY_ARGUMENTS) {
  T x[SIDES][SLOTS + SLOTS / 16], y[SLOTS + SLOTS / 16];
  const int pitch = (1 << blocks.row_bits) + (blocks.row_bits >= 4);
  const Block both[2] = {block_of(blocks, 0), block_of(blocks, MIRRORED)};
  if (both[0].members == 1 && both[0].cols >= 8) {
    const Block block = both[0];
    if (terms > 0) { PREFETCH_BLOCK(a); }
    if (terms > 1) { PREFETCH_BLOCK(b); }
    PREFETCH_BLOCK(c);
  }
  for (int member = 0; member < both[0].members; member++) {
    for (int side = 0; side < SIDES; side++) {
      const Block block = both[side];
      if (terms > 0) STAGE(x[side], a, read_source);
      if (!MIRRORED && terms > 1) STAGE(y, b, READ_PLAIN);
    }
    for (int side = 0; side < SIDES; side++) {
      const Block block = both[side];
      FOR_COLUMNS {
        __global T *restrict to = c_buffer + START(c, block) + distance_in(c, 0, col, member);
        const T *first = x[side] + col * pitch, *second = y + col * pitch;
        if (MIRRORED || terms == 1)
          FOR_ROWS to[row * c.row_stride] = one_term(alpha, conjugate_if(a.conjugated, first[row]), beta);
        else if (terms == 2)
          FOR_ROWS to[row * c.row_stride] =
              two_terms(alpha, conjugate_if(a.conjugated, first[row]), beta, conjugate_if(b.conjugated, second[row]));
        else
          FOR_ROWS set_entry(to + row * c.row_stride, block.row + row, block.col + col, part, alpha, beta);
      }
    }
  }
}
