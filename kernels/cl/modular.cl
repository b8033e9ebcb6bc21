// What the stages of an emulated product share. docs/accuracy.md explains the method and proves its bound.
//
// A line is a row of A or a column of B. Each is scaled to whole numbers, and these are stored as planes of bytes: one
// plane of residues for each modulus (two if complex), and then one of magnitudes for each part.
// The tables that are used here without a definition come from `moduli.rs`.

#define PARTS (1 + COMPLEX)
#define PLANES (MODULI * PARTS)
#define TILE_ROWS 256
#define TILE_COLS 128
#define TILE_WORDS (TILE_ROWS * TILE_COLS / 4)
// Planes are padded with zeros to a multiple of this depth.
#define DEPTH_UNIT 128
#define WORDS_OF(p) (&INDEX(p, 0))

#if DOUBLE
typedef ulong Bits;
#define AS_BITS as_ulong
#define FROM_BITS as_double
#define FRACTION 52
#define BIAS 1023
#else
typedef uint Bits;
#define AS_BITS as_uint
#define FROM_BITS as_float
#define FRACTION 23
#define BIAS 127
#endif
#define TOP_BIT (32 * DOUBLE + 31)
// The 16-bit digits that hold a sum of products.
#define DIGITS (DOUBLE ? 7 : 4)

#if COMPLEX
INLINE Bits bits_of(T x, int part) { return AS_BITS(part ? x.y : x.x); }
#else
INLINE Bits bits_of(T x, int part) { return AS_BITS(x); }
#endif

// A magnitude as its exponent field and 16 bits of its fraction, so that no instruction in double precision is needed.
#define SIZE_OF_ZERO (-(1 << 30))
#define SIZE_OF_INFINITY ((2 * BIAS + 1) << 16)
INLINE int size_of(Bits x) { return x << 1 ? (int)(x << 1 >> (FRACTION - 15)) : SIZE_OF_ZERO; }
// Its value over that of the exponent field `field`, up to 2^100. A subnormal number comes out too large.
INLINE float relative(int size, int field) {
  return as_float(clamp(size - (field - 127) * 0x10000, 0, 227 << 16) << 7);
}

typedef struct __attribute__((aligned(16))) {
  // Its entries are rounded to multiples of 2^unit, and their magnitudes down to multiples of 2^(unit + coarseness).
  int unit, coarseness;
  // What it adds, in units, to the error bound of each product with another line: 0 if it is zero, NaN if not finite.
  float weight;
  int unused;
} Line;

// The tiles of C that one round of launches takes.
typedef struct {
  int first_row, first_col, rows, cols, part, depth;
} Window;

// What becomes of a tile.
#define EMULATED 0
#define REJECTED 1
#define UNTOUCHED 2

INLINE bool is_touched(Window window, int row, int col) {
  const int top = (window.first_row + row) * TILE_ROWS, left = (window.first_col + col) * TILE_COLS;
  return in_part(window.part, top + TILE_ROWS - 1, left) || in_part(window.part, top, left + TILE_COLS - 1);
}

// The bytes of a tile's sums lie plane by plane. A word holds four entries of a column, which are 64 rows apart.
#define ROWS_APART (TILE_ROWS / 4)
INLINE long sums_of(Window window, int row, int col, int plane) {
  return ((long)(row + col * window.rows) * PLANES + plane) * TILE_WORDS;
}

// A byte for a sum of magnitudes: its exponent and three bits, rounded down.
INLINE uint compressed(uint sum) { return sum ? (as_uint(convert_float_rtz(sum)) >> 20) - (126 << 3) : 0; }
// That sum over 2^126. The `coarse_unit` of both lines brings it to the units of their product.
INLINE float expanded(uint code) { return as_float(code << 20); }
INLINE float coarse_unit(Line line) { return as_float((127 + 63 + line.coarseness) << 23); }

// Unrolling puts the tables into the instructions, but elsewhere it only makes the compiler slow.
#if PTX
#define UNROLL_ON_NVIDIA UNROLL
#else
#define UNROLL_ON_NVIDIA ROLLED
INLINE uint add_byte_products(uint sum, uint a, uint b) {
  const uint4 products = convert_uint4(as_uchar4(a)) * convert_uint4(as_uchar4(b));
  return sum + products.x + products.y + products.z + products.w;
}
INLINE uint add_pair_products(uint sum, uint halves, uint bytes, bool upper) {
  bytes >>= upper ? 16 : 0;
  return sum + (halves & 0xffff) * (bytes & 0xff) + (halves >> 16) * (bytes >> 8 & 0xff);
}
INLINE uint picked_bytes(uint a, uint b, uint picks) {
  uint picked = 0;
  UNROLL for (int i = 0; i < 4; i++) picked |= (uint)(upsample(b, a) >> 8 * (picks >> 4 * i & 7) & 0xff) << 8 * i;
  return picked;
}
#endif

INLINE uint lowest_bytes(const uint x[4]) {
  return picked_bytes(picked_bytes(x[0], x[1], 0x40), picked_bytes(x[2], x[3], 0x40), 0x5410);
}
INLINE uint4 packed(const uint x[16]) {
  return (uint4)(lowest_bytes(x), lowest_bytes(x + 4), lowest_bytes(x + 8), lowest_bytes(x + 12));
}
