// C = alpha A B + beta C for half precision on NVIDIA's tensor cores, summed in single precision. C is column-major,
// in half or single precision. The lines of A and B start on 16-byte boundaries. THREADS is TILE_M.
//
// With SPLIT, A and B hold bfloat16, each entry of C is REALS floats, and there is one product, whose tiles any number
// of work-groups take in turn.
//
// With WARPGROUPS the tensor cores read the slices of `feed.cl` in local memory; otherwise each warp loads its fragments.
// The instructions form the transposed product, so that the two sums that a lane holds side by side are neighbours in C.

#define WARP_ROWS (WARPGROUPS ? 256 : 64)
#define WARP_COLS (WARPGROUPS ? 16 : 64)
#define FRAGMENTS_M (WARP_ROWS / 8)
#define FRAGMENTS_N (WARP_COLS / 16)
#define ROW(i) ((i) / 2 * 8 + (i) % 2)
#define LINE 64
#define STEPS (DEPTH / 16)

#if SPLIT
#define OPERAND_TYPE "bf16"
#else
#define OPERAND_TYPE "f16"
#endif

#if SINGLE_C
typedef float Result;
#define READ(at) (*(at))
#define WRITE(at, x) (*(at) = (x))
#else
typedef half Result;
#define READ(at) vload_half(0, at)
#define WRITE(at, x) vstore_half_rte(x, 0, at)
#endif

// Where a chunk lies in a stage. Longer lines are cut into pieces of LINE, and the exclusive or gives the eight that are
// read together different banks.
INLINE int place_of_chunk(Operand x, uint line, uint chunk) {
  if (DEPTH < LINE && x.along_depth) return x.start + line * DEPTH + (chunk ^ line / 2 % 4) * PER_CHUNK;
  return x.start + (chunk / 8 * DEPTH + line) * LINE + (chunk % 8 ^ line % 8) * PER_CHUNK;
}
INLINE int place(Operand x, int line, int along) { return place_of_chunk(x, line, (uint)along / PER_CHUNK); }

INLINE int warp_row(void) { return (uint)get_local_id(0) / 32 % (TILE_M / WARP_ROWS) * WARP_ROWS; }
INLINE int warp_col(void) { return (uint)get_local_id(0) / 32 / (TILE_M / WARP_ROWS) * WARP_COLS; }

#if WARPGROUPS
// One slice is still being multiplied while the next starts, so the ring is a place shorter.
#define AHEAD (STAGES - 2)

INLINE ulong describe_step(Operand x, __local const T *stage, int step) {
  return describe_lines(stage + x.start + step * 16 * (x.along_depth ? 1 : LINE));
}

INLINE void multiply_slices(__local T *ring, Feed *a_feed, Feed *b_feed, int k, float sums[FRAGMENTS_N][FRAGMENTS_M][4]) {
  float (*sum)[4] = sums[0];
  ROLLED for (uint slice = 0; slice * DEPTH < k; slice++) {
    __local const T *stage = ring + slice % STAGES * STAGE;
    AWAIT_COPIES(AHEAD - 1);
    publish_copies();
    barrier(CLK_LOCAL_MEM_FENCE);
    BEGIN_PRODUCTS("+f", sum);
    UNROLL for (int step = 0; step < STEPS; step++)
      START_HALF_PRODUCT(OPERAND_TYPE, sum, describe_step(B_OPERAND, stage + warp_col() / LINE * LINE * DEPTH, step),
                         describe_step(A_OPERAND, stage, step), !B_ALONG_DEPTH, !A_ALONG_DEPTH);
    copy_slice(a_feed, b_feed, ring + (slice + AHEAD) % STAGES * STAGE, k - (int)(slice + AHEAD) * DEPTH);
    AWAIT_PRODUCTS(1);
  }
  AWAIT_PRODUCTS(0);
  TAKE_SUMS("+f", sum);
}
#else
// A short slice's place is refilled as soon as it has been read, and a long one's during the next slice.
#define IS_SHORT (DEPTH < LINE)
#define AHEAD (IS_SHORT ? STAGES : STAGES - 1)

INLINE void multiply_fragments(float sum[4], uint4 a, uint2 b) { MULTIPLY_HALVES(OPERAND_TYPE, sum, a, b); }

// A warp's four 16 x 16 squares at one step. Each comes as four quarters, the depth changing first or last.
INLINE void read_squares(Operand x, __local const T *stage, int first, int step, bool depth_first, uint4 squares[4]) {
  const uint lane = (uint)get_local_id(0) % 32, early = lane / 8 % 2, late = lane / 16;
  const uint outer = first / 8 + (depth_first ? late : early), depth = 2 * step + (depth_first ? early : late);
  UNROLL for (int i = 0; i < 4; i++) {
    const int at = x.along_depth ? place_of_chunk(x, 8 * outer + lane % 8, depth) + 16 * i * DEPTH
                                 : place_of_chunk(x, 8 * depth + lane % 8, outer + 2 * i);
    squares[i] = read_matrices(stage + at, !x.along_depth);
  }
}

INLINE void multiply_slices(__local T *ring, Feed *a_feed, Feed *b_feed, int k, float sums[FRAGMENTS_N][FRAGMENTS_M][4]) {
  uint4 x[2][4], y[2][4];
  AWAIT_COPIES(AHEAD - 1);
  barrier(CLK_LOCAL_MEM_FENCE);
  read_squares(A_OPERAND, ring, warp_row(), 0, true, x[0]);
  read_squares(B_OPERAND, ring, warp_col(), 0, false, y[0]);
  int stage = 0, free_stage = STAGES - 1;
  ROLLED for (int left = k; left > 0; left -= DEPTH) {
    UNROLL for (int step = 0; step < STEPS; step++) {
      // The last step reads ahead into the next slice.
      if (step == STEPS - 1) {
        if (!IS_SHORT) commit_copies();
        AWAIT_COPIES(STAGES - 2);
        barrier(CLK_LOCAL_MEM_FENCE);
        free_stage = stage;
        stage = next_stage(stage);
      }
      read_squares(A_OPERAND, ring + stage * STAGE, warp_row(), (step + 1) % STEPS, true, x[(step + 1) % 2]);
      read_squares(B_OPERAND, ring + stage * STAGE, warp_col(), (step + 1) % STEPS, false, y[(step + 1) % 2]);
      UNROLL for (int j = 0; j < 4; j++) {
        UNROLL for (int i = 0; i < 8; i++) multiply_fragments(sums[j][i], y[step % 2][j], i % 2 ? x[step % 2][i / 2].hi : x[step % 2][i / 2].lo);
        __local T *refill = ring + free_stage * STAGE;
        if (IS_SHORT && step == STEPS - 1 && j == 0) copy_slice(a_feed, b_feed, refill, left - AHEAD * DEPTH);
        if (!IS_SHORT && step < STEPS - 1 && j == 0) copy_share(A_OPERAND, a_feed, refill, left - AHEAD * DEPTH, step, STEPS - 1);
        if (!IS_SHORT && step < STEPS - 1 && j == 2) copy_share(B_OPERAND, b_feed, refill, left - AHEAD * DEPTH, step, STEPS - 1);
      }
    }
  }
}
#endif

// Only the shape and the column stride of `c` are used; its entries are at `results`.
INLINE void multiply_tile(Tile tile, __local T *ring, float alpha, Matrix a, Matrix b, float beta, Matrix c, __global Result *results) {
  Feed a_feed = start_feed(A_OPERAND, a, tile.row), b_feed = start_feed(B_OPERAND, transposed(b), tile.col);
  fill_ring(&a_feed, &b_feed, ring, 0, AHEAD, a.cols);
  float sums[FRAGMENTS_N][FRAGMENTS_M][4];
  UNROLL for (int j = 0; j < FRAGMENTS_N; j++)
    UNROLL for (int i = 0; i < FRAGMENTS_M; i++)
      UNROLL for (int e = 0; e < 4; e++) sums[j][i][e] = 0;
  multiply_slices(ring, &a_feed, &b_feed, a.cols, sums);

  const int row = tile.row + warp_row() + (uint)get_local_id(0) % 4 * 2, col = tile.col + warp_col() + (uint)get_local_id(0) % 32 / 4;
  __global Result *corner = results + row + col * c.col_stride;
  UNROLL for (int across = 0; across < 2 * FRAGMENTS_N; across++) {
    __global Result *column = corner + 8 * across * c.col_stride;
    const int rows_left = col + 8 * across < c.cols ? c.rows - row : 0;
    float values[2 * FRAGMENTS_M];
    UNROLL for (int i = 0; i < 2 * FRAGMENTS_M; i++) values[i] = alpha * sums[across / 2][i / 2][across % 2 * 2 + i % 2];
    if (beta != 0) {
      UNROLL for (int i = 0; i < 2 * FRAGMENTS_M; i++)
        if (ROW(i) < rows_left) values[i] = fma(beta, READ(column + ROW(i)), values[i]);
    }
    UNROLL for (int i = 0; i < 2 * FRAGMENTS_M; i++)
      if (ROW(i) < rows_left) WRITE(column + ROW(i), values[i]);
  }
}

KERNEL(THREADS) gemm_half(const float alpha, MATRICES(a), MATRICES(b), const float beta, MATRICES(c), const int tiles) {
  __local uint4 chunks[STAGES * STAGE / PER_CHUNK] __attribute__((aligned(1024)));
  __local T *ring = (__local T *)chunks;
  const int member = get_group_id(0) / tiles;
  OPEN_MEMBER(a, member); OPEN_MEMBER(b, member);
  const Matrix c = {c_buffer, 1, REALS * c_shape.col_stride, REALS * c_shape.rows, c_shape.cols, false};
  __global Result *results = (__global Result *)c_buffer + REALS * (c_shape.offset + member * c_stride);
#if SPLIT
  ROLLED for (int ticket = get_group_id(0); ticket < tiles; ticket += get_num_groups(0)) {
    multiply_tile(tile_of(ticket, c, WHOLE), ring, alpha, a, b, beta, c, results);
    // The copies that ran past the depth are still writing zeros to the ring.
    commit_copies();
    AWAIT_COPIES(0);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
#else
  multiply_tile(tile_of(get_group_id(0) % tiles, c, WHOLE), ring, alpha, a, b, beta, c, results);
#endif
}
