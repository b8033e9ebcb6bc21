// C = alpha A B + beta C for half precision on NVIDIA's tensor cores, summed in single precision. C is column-major,
// in half or single precision. The lines of A and B start on 16-byte boundaries.
//
// Each warp computes 64 x 64 entries of a tile. Slices pass through a ring of STAGES places in local memory, in the
// layout that they have in global memory. The instruction forms the transposed product, so that the two sums that a lane
// holds side by side are neighbours in C.

#define THREADS TILE_N
#define DEPTH 64
#define STEPS (DEPTH / 16)
#define STAGE ((TILE_M + TILE_N) * DEPTH)

#if SINGLE_C
typedef float Result;
#define READ(at) (*(at))
#define WRITE(at, x) (*(at) = (x))
#else
typedef half Result;
#define READ(at) vload_half(0, at)
#define WRITE(at, x) vstore_half_rte(x, 0, at)
#endif

// An operand, seen as (tile direction) x (depth).
typedef struct {
  int tile, start;
  bool along_depth;
} Operand;

#define A_OPERAND ((Operand){TILE_M, 0, A_ALONG_DEPTH})
#define B_OPERAND ((Operand){TILE_N, TILE_M * DEPTH, B_ALONG_DEPTH})

INLINE uint line_chunks(Operand x) { return (x.along_depth ? DEPTH : x.tile) / PER_CHUNK; }
INLINE int passes(Operand x) { return x.tile * DEPTH / (THREADS * PER_CHUNK); }
INLINE int own_line(Operand x) { return (uint)get_local_id(0) / line_chunks(x); }
INLINE int own_chunk(Operand x) { return (uint)get_local_id(0) % line_chunks(x); }

// Where a chunk lies in a stage. The exclusive or gives the eight lines that are read together different banks.
INLINE int place(Operand x, uint line, uint chunk) { return x.start + (line * line_chunks(x) + (chunk ^ line % 8)) * PER_CHUNK; }

typedef struct {
  __global const T *from;
  long ld;
  int outer_left;
} Feed;

INLINE Feed start_feed(Operand x, Matrix source, int first) {
  const int outer = first + (x.along_depth ? own_line(x) : own_chunk(x) * PER_CHUNK);
  const int depth = x.along_depth ? own_chunk(x) * PER_CHUNK : own_line(x);
  const Feed feed = {&AT(source, outer, depth), x.along_depth ? source.row_stride : source.col_stride, source.rows - outer};
  return feed;
}

// Starts share number `share` of a slice's copies. A chunk may reach past the edge along the tile, which only affects
// sums that are not stored.
INLINE void copy_share(Operand x, Feed *feed, __local T *stage, int depth_left, int share, int shares) {
  const int bytes = x.along_depth ? clamp(depth_left - own_chunk(x) * PER_CHUNK, 0, PER_CHUNK) * 2 : feed->outer_left > 0 ? 16 : 0;
  const int lines_left = x.along_depth ? feed->outer_left : depth_left - own_line(x);
  UNROLLED(pass, passes(x) * share / shares, passes(x) * (share + 1) / shares, passes(x)) {
    const int lines = pass * (THREADS / line_chunks(x));
    copy_async_padded(stage + place(x, own_line(x) + lines, own_chunk(x)), feed->from + lines * feed->ld, lines < lines_left ? bytes : 0);
  }
  if (share == shares - 1) feed->from += x.along_depth ? DEPTH : DEPTH * feed->ld;
}

// A warp's four 16 x 16 squares at one step. Each comes as four quarters, the depth changing first or last.
INLINE void read_squares(Operand x, __local const T *stage, int first, int step, bool depth_first, uint4 squares[4]) {
  const uint lane = (uint)get_local_id(0) % 32, early = lane / 8 % 2, late = lane / 16;
  const uint outer = first / 8 + (depth_first ? late : early), depth = 2 * step + (depth_first ? early : late);
  UNROLL for (int i = 0; i < 4; i++) {
    const int at = x.along_depth ? place(x, 8 * outer + lane % 8, depth) + 16 * i * DEPTH : place(x, 8 * depth + lane % 8, outer + 2 * i);
    squares[i] = read_matrices(stage + at, !x.along_depth);
  }
}

KERNEL(THREADS) gemm_half(const float alpha, MATRICES(a), MATRICES(b), const float beta, MATRICES(c), const int tiles) {
  __local uint4 chunks[STAGES * STAGE / PER_CHUNK] __attribute__((aligned(128)));
  __local T *ring = (__local T *)chunks;
  const int member = get_group_id(0) / tiles;
  OPEN_MEMBER(a, member); OPEN_MEMBER(b, member); OPEN(c);
  const Tile tile = tile_of(get_group_id(0) % tiles, c, WHOLE);
  const uint warp = (uint)get_local_id(0) / 32, warp_row = warp % 2 * 64, warp_col = warp / 2 * 64;

  Feed a_feed = start_feed(A_OPERAND, a, tile.row), b_feed = start_feed(B_OPERAND, transposed(b), tile.col);
  ROLLED for (int slice = 0; slice < STAGES - 1; slice++) {
    copy_share(A_OPERAND, &a_feed, ring + slice * STAGE, a.cols - slice * DEPTH, 0, 1);
    copy_share(B_OPERAND, &b_feed, ring + slice * STAGE, a.cols - slice * DEPTH, 0, 1);
    commit_copies();
  }
  float sum[4][8][4];
  UNROLL for (int j = 0; j < 4; j++)
    UNROLL for (int i = 0; i < 8; i++)
      UNROLL for (int e = 0; e < 4; e++) sum[j][i][e] = 0;

  uint4 x[2][4], y[2][4];
  AWAIT_COPIES(STAGES - 2);
  barrier(CLK_LOCAL_MEM_FENCE);
  read_squares(A_OPERAND, ring, warp_row, 0, true, x[0]);
  read_squares(B_OPERAND, ring, warp_col, 0, false, y[0]);
  int stage = 0, free_stage = STAGES - 1;
  ROLLED for (int left = a.cols; left > 0; left -= DEPTH) {
    UNROLL for (int step = 0; step < STEPS; step++) {
      // The last step reads ahead into the next slice.
      if (step == STEPS - 1) {
        commit_copies();
        AWAIT_COPIES(STAGES - 2);
        barrier(CLK_LOCAL_MEM_FENCE);
        free_stage = stage;
        stage = stage + 1 == STAGES ? 0 : stage + 1;
      }
      read_squares(A_OPERAND, ring + stage * STAGE, warp_row, (step + 1) % STEPS, true, x[(step + 1) % 2]);
      read_squares(B_OPERAND, ring + stage * STAGE, warp_col, (step + 1) % STEPS, false, y[(step + 1) % 2]);
      UNROLL for (int j = 0; j < 4; j++) {
        UNROLL for (int i = 0; i < 8; i++) multiply_fragments(sum[j][i], y[step % 2][j], i % 2 ? x[step % 2][i / 2].hi : x[step % 2][i / 2].lo);
        if (step < STEPS - 1 && j == 0) copy_share(A_OPERAND, &a_feed, ring + free_stage * STAGE, left - (STAGES - 1) * DEPTH, step, STEPS - 1);
        if (step < STEPS - 1 && j == 2) copy_share(B_OPERAND, &b_feed, ring + free_stage * STAGE, left - (STAGES - 1) * DEPTH, step, STEPS - 1);
      }
    }
  }

  const int row = tile.row + warp_row + (uint)get_local_id(0) % 4 * 2, col = tile.col + warp_col + (uint)get_local_id(0) % 32 / 4;
  __global Result *corner = (__global Result *)c_buffer + c_shape.offset + member * c_stride + row + col * c.col_stride;
  UNROLL for (int across = 0; across < 8; across++)
    UNROLL for (int down = 0; down < 16; down++) {
      const int rows = down / 2 * 8 + down % 2;
      __global Result *at = corner + rows + 8 * across * c.col_stride;
      if (row + rows < c.rows && col + 8 * across < c.cols)
        WRITE(at, fma(alpha, sum[across / 2][down / 2][across % 2 * 2 + down % 2], beta == 0 ? 0 : beta * READ(at)));
    }
}
