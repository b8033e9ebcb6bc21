// A matrix whose columns are consecutive in memory: dense, banded and packed ones differ only in where each starts.
// Its entries are those with -above <= row - col <= below, which also describes triangles. No others may be touched.

#define DENSE 0
#define BANDED 1
#define PACKED_UPPER 2
#define PACKED_LOWER 3

typedef struct {
  __global T *origin;
  long step;
  int growth, left, rows, cols, below, above;
  bool conjugated;
} Stored;

// `extent` is the row of the diagonal in banded storage, and the order in packed storage. The matrix is the part of
// what is stored that begins at (top, left).
#define STORED(a) \
  MATRIX(a), const int a##_scheme, const int a##_extent, const int a##_top, const int a##_left, const int a##_rows, \
      const int a##_cols, const int a##_below, const int a##_above
#define OPEN_STORED(a) \
  const Stored a = {a##_buffer + a##_shape.offset + a##_top + (a##_scheme == BANDED ? a##_extent : 0), \
                    column_step(a##_scheme, a##_shape.col_stride, a##_extent), \
                    (a##_scheme == PACKED_UPPER) - (a##_scheme == PACKED_LOWER), \
                    a##_left, a##_rows, a##_cols, a##_below, a##_above, a##_shape.conjugated != 0}

INLINE long column_step(int scheme, long ld, int order) {
  return scheme == DENSE ? ld : scheme == BANDED ? ld - 1 : scheme == PACKED_LOWER ? order : 0;
}

// Where row 0 of a column is, or would be.
INLINE __global T *column_of(Stored a, int col) {
  const uint stored = a.left + col;
  // Only dense matrices are ever aligned, and those kernels are spared the second term.
  return a.origin + stored * a.step + (ALIGNED ? 0 : a.growth * (long)((ulong)stored * (stored + 1) / 2));
}

// The part of `within` in which any, or all, of the columns first..=last have entries; and likewise for rows.
INLINE Span rows_of_any(Stored a, Span within, int first, int last) {
  return cut(within, (long)first - a.above, (long)last + a.below + 1);
}
INLINE Span rows_of_all(Stored a, Span within, int first, int last) { return rows_of_any(a, within, last, first); }
INLINE Span cols_of_any(Stored a, Span within, int first, int last) {
  return cut(within, (long)first - a.below, (long)last + a.above + 1);
}
INLINE Span cols_of_all(Stored a, Span within, int first, int last) { return cols_of_any(a, within, last, first); }

// Visits every `step`th index of `whole` that lies outside `core`, which is empty or a part of it.
#define FOR_FRINGE(i, whole, core, start, step) \
  ROLLED for (int side = 0; side < 2; side++) \
    for (int i = (side ? fringe_resumes(whole, core) : (whole).begin) + (start), \
             stop = side || (core).begin >= (core).end ? (whole).end : (core).begin; i < stop; i += (step))
INLINE int fringe_resumes(Span whole, Span core) { return core.begin < core.end ? core.end : whole.end; }

// How the work is laid out. `lanes` neighbouring threads go along a column. The output is cut into `blocks`, and the
// other dimension into shares of length `share`, with a work-group for each pair.
#define GRID const int lanes, const int blocks, const int share
#define LANE ((int)get_local_id(0) & (lanes - 1))
#define TEAM ((int)get_local_id(0) >> (31 - clz(lanes)))
#define TEAMS (THREADS >> (31 - clz(lanes)))
#define BLOCK_INDEX ((int)((uint)get_group_id(0) % blocks))
#define SHARE_INDEX ((int)((uint)get_group_id(0) / blocks))
