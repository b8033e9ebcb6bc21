// Splits single-precision entries into two bfloat16 each, a head and a tail, and lays them out for a real product.
//
// `parts` is (outer) x (depth). Along the depth, the left operand has tail, head, head and the right one head, tail,
// head. A complex entry of the left one becomes the block [re, -im; im, re], and one of the right the column [re; im].

INLINE uint nearest_bfloat(float x) { return isnan(x) ? 0x7fc0 : (as_uint(x) + 0x7fff + (as_uint(x) >> 16 & 1)) >> 16; }

INLINE void put(__global ushort *at, long plane, bool is_left, float x) {
  const uint head = nearest_bfloat(x), tail = nearest_bfloat(x - as_float(head << 16));
  at[0] = is_left ? tail : head;
  at[plane] = is_left ? head : tail;
  at[2 * plane] = head;
}

// A is column-major, and either its rows or its columns are the outer direction. Work-groups go down its columns.
KERNEL(THREADS) split_floats(MATRIX(a), __global ushort *parts_buffer, const MatrixShape parts, const int is_left,
                             const int outer_is_rows) {
  OPEN(a);
  const uint runs = (a.rows - 1) / (PER_THREAD * THREADS) + 1, col = (uint)get_group_id(0) / runs;
  const int first = (uint)get_group_id(0) % runs * PER_THREAD * THREADS + get_local_id(0);
  T held[PER_THREAD];
  UNROLL for (int i = 0; i < PER_THREAD; i++) held[i] = entry(a, min(first + i * THREADS, a.rows - 1), col);
  UNROLL for (int i = 0; i < PER_THREAD; i++) {
    const int row = first + i * THREADS;
    if (row >= a.rows) continue;
    const long outer = (outer_is_rows ? row : col) * (COMPLEX && is_left ? 2 : 1), depth = outer_is_rows ? col : row;
    const long plane = parts.cols / 3 * parts.col_stride;
    __global ushort *at = parts_buffer + parts.offset + outer * parts.row_stride + depth * parts.col_stride;
#if COMPLEX
    put(at, plane, is_left, held[i].x);
    put(at + plane / 2, plane, is_left, is_left ? -held[i].y : held[i].y);
    if (is_left) {
      put(at + parts.row_stride, plane, true, held[i].y);
      put(at + parts.row_stride + plane / 2, plane, true, held[i].x);
    }
#else
    put(at, plane, is_left, held[i]);
#endif
  }
}
