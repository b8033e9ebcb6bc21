// The powers of two that bring the operands of an emulated product to whole numbers. Both come as (lines) x (depth).

#define SAMPLES 64
// Rounding in single precision, and the 16 bits of a size, err by far less than this.
#define SAFE_FACTOR 1.002f

INLINE int largest_size(T x) { return max(size_of(bits_of(x, 0)), size_of(bits_of(x, COMPLEX))); }

// The sum of the exponents at this depth, over a thread's share of the sampled lines, and how many there are.
INLINE int2 sampled(Matrix x, int depth, int share) {
  int2 found = 0;
  UNROLL for (int i = 0; i < SAMPLES / 8; i++) {
    const int size = largest_size(AT(x, (long)(8 * i + share) * x.rows / SAMPLES, depth));
    if (size != SIZE_OF_ZERO && size < SIZE_OF_INFINITY) found += (int2)(size >> 8, 1);
  }
  return found;
}

// Finds for each depth the power of two that moves from B to A, so that both are as far from their usual size there.
// Eight threads share a depth, and all compare it with the first.
KERNEL(THREADS) modular_balance(MATRIX(a), MATRIX(b), INDICES(shifts)) {
  __local int4 found[2][THREADS];
  OPEN(a); OPEN(b);
  const int id = get_local_id(0), depth = min((int)get_global_id(0) / 8, a.cols - 1);
  UNROLL for (int i = 0; i < 2; i++) found[i][id] = (int4)(sampled(a, i * depth, id % 8), sampled(b, i * depth, id % 8));
  barrier(CLK_LOCAL_MEM_FENCE);
  if (id % 8 || get_global_id(0) / 8 >= a.cols) return;
  int excess[2];
  bool is_known = false;
  UNROLL for (int i = 0; i < 2; i++) {
    int4 sum = 0;
    UNROLL for (int share = 0; share < 8; share++) sum += found[i][id + share];
    is_known = sum.y && sum.w;
    excess[i] = is_known ? sum.z / sum.w - sum.x / sum.y : 0;
  }
  INDEX(shifts, depth) = is_known ? (excess[1] - excess[0]) / 512 : 0;
}

// Sums of magnitudes and of their squares, relative to an exponent field that no entry exceeds.
typedef struct {
  int field;
  float sum, squares;
} Norms;

INLINE Norms raised(Norms norms, int field) {
  const float ratio = relative(norms.field * 0x10000, field);
  const Norms result = {field, norms.sum * ratio, norms.squares * ratio * ratio};
  return result;
}

// Eight threads share a line. `sign` is 1 for A and -1 for B.
KERNEL(THREADS) modular_scales(MATRIX(x), INDICES(shifts), const int sign, INDICES(lines)) {
  __local Norms shares[THREADS];
  OPEN(x);
  const int id = get_local_id(0), line = min((int)(get_global_id(0) / 8), x.rows - 1), empty = SIZE_OF_ZERO >> 16;
  Norms norms = {empty, 0, 0};
  for (int first = id % 8; first < x.cols; first += DEPTH_UNIT) {
    T entries[16];
    UNROLL for (int i = 0; i < 16; i++) entries[i] = first + 8 * i < x.cols ? AT(x, line, first + 8 * i) : ZERO;
    int sizes[16 * PARTS], largest = SIZE_OF_ZERO;
    UNROLL for (int i = 0; i < 16 * PARTS; i++) {
      const int size = size_of(bits_of(entries[i / PARTS], i % PARTS));
      const int shift = sign * (int)INDEX(shifts, min(first + 8 * (i / PARTS), x.cols - 1));
      if (size >= SIZE_OF_INFINITY) norms.sum = NAN;
      sizes[i] = size == SIZE_OF_ZERO ? size : size + shift * 0x10000;
      largest = max(largest, sizes[i]);
    }
    norms = raised(norms, max(norms.field, largest >> 16));
    UNROLL for (int i = 0; i < 16 * PARTS; i++) {
      const float magnitude = relative(sizes[i], norms.field);
      norms.sum += magnitude;
      norms.squares += magnitude * magnitude;
    }
  }
  shares[id] = norms;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (id % 8 || get_global_id(0) / 8 >= x.rows) return;
  for (int share = 1; share < 8; share++) {
    const Norms other = raised(shares[id + share], max(norms.field, shares[id + share].field));
    norms = raised(norms, other.field);
    norms.sum += other.sum;
    norms.squares += other.squares;
  }
  Line found = {0, 0, 0, 0};
  if (norms.field != empty) {
    const int bits = ilogb(norm_limit / (SAFE_FACTOR * sqrt(norms.squares)));
    found.unit = norms.field - BIAS - bits;
    found.coarseness = bits - 7;
    found.weight = SAFE_FACTOR * (ldexp(norms.sum, bits - 1) + x.cols * PARTS / 8.0f);
  }
  ((__global Line *)WORDS_OF(lines))[line] = found;
}
