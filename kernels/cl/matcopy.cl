// What both matcopy kernels share: C = alpha A + beta B for a batch, with `terms` of the two terms.
//
// With no terms, C's `part` becomes alpha, with beta on the diagonal. Unless SOURCE_BYTES is 0, A has another
// type. With MIRRORED, A is the transpose of C itself, and a work-group exchanges two blocks.

#define SLOTS (TILE * TILE)
#define SIDES (1 + MIRRORED)

// Where the entries of a batch lie, counted from the start of a view.
typedef struct {
  long offset, row_stride, col_stride, member_stride, conjugated;
} Grid;

// A work-group's block has SLOTS places, in powers of two along rows, columns and members that suit the shape.
typedef struct {
  long rows, cols, members;
  int row_bits, col_bits;
  uint row_blocks, col_blocks;
} Blocks;

// The first entry, and how far the batch goes on from there.
typedef struct {
  long row, col, member;
  int rows, cols, members;
} Block;

#if SOURCE_BYTES
#if SOURCE_BYTES == 8
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double Source;
#elif SOURCE_BYTES == 4
typedef float Source;
#else
typedef half Source;
#endif

// Each part is rounded once.
INLINE T read_source(__global const Source *buffer, long at) {
#if SOURCE_BYTES == 2
  return from_real(vload_half(at, buffer));
#elif defined(ELEMENT_F16)
  T bits;
  vstore_half_rte(buffer[at], 0, (half *)&bits);
  return bits;
#elif SOURCE_COMPLEX
  return (T)((Real)buffer[2 * at], (Real)buffer[2 * at + 1]);
#else
  return from_real(buffer[at]);
#endif
}
#else
typedef T Source;
INLINE T read_source(__global const Source *buffer, long at) { return buffer[at]; }
#endif

#define GRID(type, x) __global type *x##_buffer, const MatrixShape x##_view, const Grid x
#define MATCOPY_ARGUMENTS \
  const Wide alpha, GRID(Source, a), const Wide beta, GRID(T, b), GRID(T, c), const Blocks blocks, const int terms, \
  const int part

INLINE long distance_in(Grid x, long row, long col, long member) {
  return row * x.row_stride + col * x.col_stride + member * x.member_stride;
}
#define START(x, block) (x##_view.offset + x.offset + distance_in(x, (block).row, (block).col, (block).member))

// Mirrored blocks pair each column of blocks with the half of the rows that follow it, going round at the end.
INLINE Block block_of(Blocks blocks, int side) {
  const uint group = get_group_id(0), line = group / blocks.row_blocks, count = blocks.col_blocks;
  const uint nth = group % blocks.row_blocks, across = line % count;
  const uint down = !MIRRORED ? nth : nth + across < count ? nth + across : nth + across - count;
  const bool repeated = MIRRORED && 2 * nth == count && across >= nth;
  const int members = SLOTS >> (blocks.row_bits + blocks.col_bits);
  Block block;
  block.row = (long)(side ? across : down) << blocks.row_bits;
  block.col = (long)(side ? down : across) << blocks.col_bits;
  block.member = (long)(line / count) * members;
  block.rows = min(blocks.rows - block.row, 1L << blocks.row_bits);
  block.cols = min(blocks.cols - block.col, 1L << blocks.col_bits);
  block.members = repeated ? 0 : min(blocks.members - block.member, (long)members);
  return block;
}

#ifdef ELEMENT_F16
#define TIMES(factor, x) ((factor) * widened(x))
#define IS_ONE(factor) ((factor) == 1)
#else
#define TIMES(factor, x) scaled(factor, x)
#define IS_ONE(factor) is_zero((factor) - from_real(1))
#endif

// A factor of one copies exactly, even where the device flushes subnormal numbers. Subtracting the absent term's
// zero changes nothing, but without it LLVM merges both cases into one product.
INLINE T one_term(Wide alpha, T x, Wide zero) { return IS_ONE(alpha) ? x : narrowed(TIMES(alpha, x) - fabs(zero)); }
INLINE T two_terms(Wide alpha, T x, Wide beta, T y) { return narrowed(TIMES(alpha, x) + TIMES(beta, y)); }

INLINE void set_entry(__global T *place, long row, long col, int part, Wide elsewhere, Wide diagonal) {
  if (in_part(part, row > col, col > row)) *place = narrowed(row == col ? diagonal : elsewhere);
}
