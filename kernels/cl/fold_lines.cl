// One stage of a matrix norm: each row of A, in stretches of `folders` x `run` entries, folds into a row of `folded`.
// Entries outside `part` are not read. If WEIGHTED, each counts times the weight of its column.
//
// `folders` threads share a stretch, and are neighbours where its entries are. The order of the operations depends only
// on the shape and the layout, so the result is the same every time.

#define LARGEST 0
#define SUM 1
#define EUCLIDEAN 2

// A sum of squares below LEAST_SAFE may have lost digits to underflow. RESCALE brings either extreme into range.
#if DOUBLE
#define LEAST_SAFE 0x1p-900
#define RESCALE 0x1p600
#else
#define LEAST_SAFE 0x1p-90f
#define RESCALE 0x1p90f
#endif

// Unlike `fmax` and `hypot`, this never drops a NaN.
INLINE Real fold(int kind, Real x, Real y) {
  if (kind == LARGEST) return x > y || isnan(x) ? x : y;
  return kind == SUM || isnan(x + y) ? x + y : hypot(x, y);
}

#if COMPLEX
INLINE Real modulus(Wide x) { return fold(EUCLIDEAN, fabs(x.x), fabs(x.y)); }
INLINE Real squared(Wide x) { return fma(x.x, x.x, x.y * x.y); }
#else
INLINE Real modulus(Wide x) { return fabs(x); }
INLINE Real squared(Wide x) { return x * x; }
#endif

#if WEIGHTED
#define READ(nth) first[(nth) * step] * real_part(weight[(nth) * folders])
#else
#define READ(nth) first[(nth) * step]
#endif

// Each pass uses what the one before read, which keeps AHEAD reads in flight. The last pass leaves zeros.
#define AHEAD 8
#define FOR_ENTRIES(statement) \
  ROLLED for (int done = 0; done < count + AHEAD; done += AHEAD) { \
    UNROLL for (int i = 0; i < AHEAD; i++) { \
      const Wide x = widened(held[i]); \
      statement; \
    } \
    UNROLL for (int i = 0; i < AHEAD; i++) held[i] = done + i < count ? READ(done + i) : ZERO; \
  }

INLINE Real fold_run(int kind, __global const T *first, long step, __global const T *weight, int folders, int count) {
  T held[AHEAD];
  UNROLL for (int i = 0; i < AHEAD; i++) held[i] = ZERO;
  Real total = 0;
  if (kind != EUCLIDEAN) {
    FOR_ENTRIES(total = fold(kind == SUM ? SUM : LARGEST, total, modulus(x)));
    return total;
  }
  FOR_ENTRIES(total += squared(x));
  if (!(total < LEAST_SAFE || isinf(total))) return sqrt(total);
  const Real scale = isinf(total) ? 1 / RESCALE : RESCALE;
  total = 0;
  FOR_ENTRIES(total += squared(x * scale));
  return sqrt(total) / scale;
}

KERNEL(THREADS) fold_lines(MATRIX(a), const int part, MATRIX(weights), __global Real *folded_buffer,
                           const MatrixShape folded, const int kind, const int folders, const int run,
                           const int are_neighbours) {
  OPEN(a); OPEN(weights);
  const int id = get_local_id(0), teams = THREADS / folders, apart = are_neighbours ? 1 : teams;
  const int folder = id / apart % folders;
  const long team = (long)get_group_id(0) * teams + (are_neighbours ? id / folders : id % teams);
  const long row = team % a.rows, stretch = team / a.rows, start = stretch * folders * run + folder;
  const long end = min(start + folders * run, part == LOWER ? min((long)a.cols, row + 1) : (long)a.cols);
  const long col = part == UPPER && start < row ? start + ((int)(row - start - 1) / folders + 1) * folders : start;
  const int count = col < end ? (int)(end - 1 - col) / folders + 1 : 0;
  Real total = fold_run(kind, &AT(a, row, col), folders * a.col_stride, weights.first + col, folders, count);

#if !SERIAL
  __local Real totals[THREADS];
  for (int remaining = folders / 2; remaining > 0; remaining /= 2) {
    if (remaining <= folder && folder < 2 * remaining) totals[id] = total;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (folder < remaining) total = fold(kind, total, totals[id + remaining * apart]);
  }
#endif
  if (folder == 0 && stretch < folded.cols)
    folded_buffer[folded.offset + row * folded.row_stride + stretch * folded.col_stride] = total;
}
