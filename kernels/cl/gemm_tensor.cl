// C = alpha A B + beta C on the FP64 tensor cores of compute capability 8.0 and later. C is column-major, and k is positive.
//
// Each warp computes WARP_M x WARP_N entries of a tile. A slice of `feed.cl` is STEPS fragments deep. With WIDE, one
// instruction of `sm90.cl` multiplies two fragments, and otherwise four of `sm80.cl` do.
//
// Real: a lane takes rows 2g, 2g + 1 and depths 2t, 2t + 1 in place of the instruction's g, g + 8 and t, t + 4, so
// that two 16-byte reads fill a fragment of A in either layout.
// Complex: the instruction's rows g, g + 8 are the real and imaginary parts of row g, and its depths t, t + 4 those
// of depth t. An entry x + iy of A thus acts as the real block [x -y; y x].

#define WARPS_M (TILE_M / WARP_M)
#define STEPS (LINE_BYTES / 64)
// The slices that a tile starts with. A short slice's place is refilled as soon as it has been read.
#define AHEAD (STEPS == 1 ? STAGES : STAGES - 1)
#define READ_AHEAD (FRAGMENTS_M == 2 && !COMPLEX ? FRAGMENTS_N : 1)
#define FRAGMENT_M (COMPLEX ? 8 : 16)
#define FRAGMENTS_M (WARP_M / FRAGMENT_M)
#define FRAGMENTS_N (WARP_N / 8)

// The exclusive or gives the eight lanes that read together different banks.
INLINE int place(Operand x, int line, int along) {
  const int swizzle = COMPLEX ? (x.along_depth ? (line & 1) * 4 : (line & 3) * 2)
                              : (x.along_depth ? (x.start ? (line & 1) * 8 : (line & 2) * 4) : (line & 6) * 2);
  // Two short lines fill the banks, so only lines that are read two apart need to change places.
  if (STEPS == 1 && x.along_depth) return x.start + (COMPLEX || x.start ? line : line ^ (line >> 1 & 1)) * DEPTH + along;
  return x.start + line * line_length(x) + (along ^ swizzle);
}

INLINE int lane_g(void) { return (uint)get_local_id(0) % 32 / 4; }
INLINE int lane_t(void) { return (uint)get_local_id(0) % 4; }

// `first` is a warp's first row or column; `ahead`, a constant multiple of 8 or 16, ends up in the instruction.
INLINE double2 read_chunk(Operand x, __local const T *stage, int first, int ahead, int depth) {
  const int at = x.along_depth ? place(x, first, depth) + ahead * DEPTH : place(x, depth, first) + ahead;
  return *(__local const double2 *)(stage + at);
}

// The bits to flip in the second column of a complex entry's block. The zeros among them are unknown to the assembler,
// which would otherwise see a fragment as copies of what was read, and make them again for every product.
typedef int4 Signs;

#if COMPLEX
INLINE double4 read_a(__local const T *stage, int first, int i, int step, Signs signs) {
  const double2 z = read_chunk(A_OPERAND, stage, first + lane_g(), 8 * i, 4 * step + lane_t());
  return (double4)(z, as_double2(as_int4(z.yx) ^ signs));
}

INLINE void read_b(__local const T *stage, int first, int step, double2 *fragments) {
  UNROLL for (int j = 0; j < FRAGMENTS_N; j++)
    fragments[j] = read_chunk(B_OPERAND, stage, first + lane_g(), 8 * j, 4 * step + lane_t());
}

INLINE int result_row(int i) { return 8 * i + lane_g(); }
#else
// Rows 2g, 2g + 1 at depth 2t, then at depth 2t + 1.
INLINE double4 read_a(__local const T *stage, int first, int i, int step, Signs signs) {
  const int row = first + 2 * lane_g(), depth = 8 * step + 2 * lane_t();
  const double2 p = read_chunk(A_OPERAND, stage, row, 16 * i, depth);
  const double2 q = read_chunk(A_OPERAND, stage, row + A_ALONG_DEPTH, 16 * i, depth + !A_ALONG_DEPTH);
  return A_ALONG_DEPTH ? as_double4(as_int8((double4)(p.x, q.x, p.y, q.y)) ^ (WIDE ? signs.x : 0)) : (double4)(p, q);
}

INLINE void read_b(__local const T *stage, int first, int step, double2 *fragments) {
  UNROLL for (int j = 0; j < FRAGMENTS_N; j++) {
    const int col = first + 8 * (j % 2) + lane_g(), depth = 2 * lane_t();
    __local const double *at = stage + place(B_OPERAND, depth, col) + 16 * (j / 2) + 8 * step * TILE_N;
    fragments[j] = B_ALONG_DEPTH ? read_chunk(B_OPERAND, stage, first + lane_g(), 8 * j, 8 * step + depth)
                                 : (double2)(at[0], at[TILE_N]);
  }
}

INLINE int result_row(int i) { return 16 * i + 2 * lane_g(); }
#endif

INLINE void multiply_row(double sums[FRAGMENTS_N][4], double4 a, const double2 *b) {
#if WIDE
  UNROLL for (int j = 0; j < FRAGMENTS_N; j++) multiply_doubles(sums[j], a, b[j]);
#else
  UNROLL for (int late = 0; late < 2; late++)
    UNROLL for (int j = 0; j < FRAGMENTS_N; j++) {
      MULTIPLY_8_BY_8(sums[j], late ? a.z : a.x, late ? b[j].y : b[j].x);
      MULTIPLY_8_BY_8(sums[j] + 2, late ? a.w : a.y, late ? b[j].y : b[j].x);
    }
#endif
}

// A lane's results in fragment (i, j) are one chunk in each of two columns, e = 0 and 1.
INLINE int result_col(int j, int e) { return 8 * j + 2 * lane_t() + e; }

INLINE Chunk result_chunk(const double sum[4], int e) {
  Chunk chunk;
  chunk.whole = (double2)(sum[e], sum[2 + e]);
  return chunk;
}

// C is read for READ_AHEAD fragment columns at once, so that its latency is paid less often.
INLINE void write_interior(Matrix c, int row, int col, T alpha, double sum[FRAGMENTS_M][FRAGMENTS_N][4], T beta) {
  __global T *corner = c.first + row + result_row(0) + (col + result_col(0, 0)) * c.col_stride;
  // With an odd leading dimension, every other column is aligned.
  const bool aligned[2] = {C_ALIGNED || (size_t)corner % 16 == 0, C_ALIGNED || (size_t)(corner + c.col_stride) % 16 == 0};
  UNROLL for (int first = 0; first < FRAGMENTS_N; first += READ_AHEAD) {
    Chunk old[READ_AHEAD][2][FRAGMENTS_M];
    UNROLL for (int writing = 0; writing < 2; writing++)
      UNROLL for (int j = 0; j < READ_AHEAD; j++)
        UNROLL for (int e = 0; e < 2; e++)
          UNROLL for (int i = 0; i < FRAGMENTS_M; i++) {
            __global double *at = (__global double *)(corner + FRAGMENT_M * i + (8 * (first + j) + e) * c.col_stride);
            if (!writing) {
              old[j][e][i].whole = is_zero(beta) ? (double2)(0) : aligned[e] ? *(__global double2 *)at : (double2)(at[0], at[1]);
              continue;
            }
            Chunk chunk = result_chunk(sum[i][first + j], e);
            UNROLL for (int p = 0; p < PER_CHUNK; p++)
              chunk.element[p] = add_product(scaled(beta, old[j][e][i].element[p]), alpha, chunk.element[p]);
            if (aligned[e]) {
              *(__global double2 *)at = chunk.whole;
            } else {
              at[0] = chunk.whole.x;
              at[1] = chunk.whole.y;
            }
          }
  }
}

INLINE void write_edge(Matrix c, int row, int col, int part, T alpha, double sum[FRAGMENTS_M][FRAGMENTS_N][4], T beta) {
  const int top = row + result_row(0);
  UNROLL for (int j = 0; j < FRAGMENTS_N; j++) {
    T old[2][FRAGMENTS_M][PER_CHUNK];
    UNROLL for (int writing = 0; writing < 2; writing++)
      UNROLL for (int e = 0; e < 2; e++) {
        const int s = col + result_col(j, e), first = part == LOWER ? s : 0, end = part == UPPER ? min(s + 1, c.rows) : c.rows;
        const uint count = s < c.cols && (writing || !is_zero(beta)) ? max(end - first, 0) : 0;
        __global T *column = c.first + top + s * c.col_stride;
        UNROLL for (int i = 0; i < FRAGMENTS_M; i++)
          UNROLL for (int p = 0; p < PER_CHUNK; p++) {
            const int r = FRAGMENT_M * i + p;
            if (!writing)
              old[e][i][p] = load_if_below(top + r - first, count, column + r);
            else
              store_if_below(top + r - first, count, column + r,
                             add_product(scaled(beta, old[e][i][p]), alpha, result_chunk(sum[i][j], e).element[p]));
          }
      }
  }
}

// Draws a tile of C into the cache, so that its update does not wait for memory.
INLINE void prefetch_tile(Matrix c, Tile tile) {
  const int per_line = 128 / sizeof(T), lines = TILE_M / per_line;
  UNROLL for (int first = 0; first < lines * TILE_N; first += THREADS) {
    const int line = first + get_local_id(0), row = tile.row + line % lines * per_line, col = tile.col + line / lines;
    if (row < c.rows && col < c.cols) prefetch_to_l2(c.first + row + col * c.col_stride);
  }
}

KERNEL(THREADS) gemm_tensor(GEMM_ARGUMENTS) {
  __local double2 chunks[STAGES * STAGE / PER_CHUNK] __attribute__((aligned(128)));  // static: an argument stops at 48 KB
  __local T *ring = (__local T *)chunks;
  OPEN_OPERANDS;
  OPEN_TICKETS;
  if (HAS_NO_WORK) return;
  const uint warp = (uint)get_local_id(0) / 32;
  const int warp_row = warp % WARPS_M * WARP_M, warp_col = warp / WARPS_M * WARP_N, k = a.cols;

  // The block's signs conjugate B. The sums are conjugated in place of A, since conj(A) B = conj(A conj(B)).
  const bool flips = a.conjugated != b.conjugated;
  const Signs signs = (int4)(a_shape.zero, !flips << 31, a_shape.zero, flips << 31);

  Tile tile = announce(tickets, joining ? draw(tickets) : (int)get_group_id(0) - member * first_drawn, c, part);
  if (tile.row < 0) return;
  Feed a_feed = start_feed(A_OPERAND, a, tile.row), b_feed = start_feed(B_OPERAND, transposed(b), tile.col);
  int stage = 0, free_stage = STAGES - 1;
  fill_ring(&a_feed, &b_feed, ring, stage, AHEAD, k);

  while (tile.row >= 0) {
    const int next_ticket = draw(tickets);
    double sum[FRAGMENTS_M][FRAGMENTS_N][4];
    UNROLL for (int i = 0; i < FRAGMENTS_M; i++)
      UNROLL for (int j = 0; j < FRAGMENTS_N; j++)
        UNROLL for (int e = 0; e < 4; e++) sum[i][j][e] = 0;

    double4 a_fragment[2];
    double2 b_fragments[2][FRAGMENTS_N];
    AWAIT_COPIES(AHEAD - 1);
    barrier(CLK_LOCAL_MEM_FENCE);
    a_fragment[0] = read_a(ring + stage * STAGE, warp_row, 0, 0, signs);
    read_b(ring + stage * STAGE, warp_col, 0, b_fragments[0]);

    // Work-groups prefetch at different times, or they would all crowd the memory at once.
    int until_prefetch = is_zero(beta) ? -1 : max((k - 1) / DEPTH - 4 - (int)(get_group_id(0) % 16), 0);
    ROLLED for (int left = k; left > 0; left -= DEPTH) {
      if (until_prefetch-- == 0) prefetch_tile(c, (Tile){opaque(tile.row), opaque(tile.col)});
      __local T *current = ring + stage * STAGE;
#if STEPS == 1
      stage = next_stage(stage);
      UNROLL for (int i = 0; i < FRAGMENTS_M - 1; i++) {
        a_fragment[(i + 1) % 2] = read_a(current, warp_row, i + 1, 0, signs);
        multiply_row(sum[i], a_fragment[i % 2], b_fragments[0]);
      }
      AWAIT_COPIES(STAGES - 2);
      barrier(CLK_LOCAL_MEM_FENCE);
      a_fragment[0] = read_a(ring + stage * STAGE, warp_row, 0, 0, signs);
      read_b(ring + stage * STAGE, warp_col, 0, b_fragments[1]);
      copy_slice(&a_feed, &b_feed, current, left - STAGES * DEPTH);
      multiply_row(sum[FRAGMENTS_M - 1], a_fragment[1], b_fragments[0]);
      UNROLL for (int j = 0; j < FRAGMENTS_N; j++) b_fragments[0][j] = b_fragments[1][j];
#else
      __local T *refill = ring + free_stage * STAGE;
      free_stage = stage;
      stage = next_stage(stage);
      UNROLL for (int unit = 0; unit < STEPS * FRAGMENTS_M; unit++) {
        const int step = unit / FRAGMENTS_M, i = unit % FRAGMENTS_M, shares = STEPS * FRAGMENTS_M - 1;
        // Waiting for the next slice this early lets reads run on into it with no barrier in their way.
        if (unit == 1) {
          AWAIT_COPIES(STAGES - 3);
          barrier(CLK_LOCAL_MEM_FENCE);
        }
        __local const T *following = step + 1 < STEPS ? current : ring + stage * STAGE;
        a_fragment[(unit + 1) % 2] = i + 1 < FRAGMENTS_M ? read_a(current, warp_row, i + 1, step, signs)
                                                         : read_a(following, warp_row, 0, (step + 1) % STEPS, signs);
        if (i == FRAGMENTS_M - 2) read_b(following, warp_col, (step + 1) % STEPS, b_fragments[(step + 1) % 2]);
        multiply_row(sum[i], a_fragment[unit % 2], b_fragments[step % 2]);
        if (unit >= 1) {
          copy_share(A_OPERAND, &a_feed, refill, left - (STAGES - 1) * DEPTH, unit - 1, shares);
          copy_share(B_OPERAND, &b_feed, refill, left - (STAGES - 1) * DEPTH, unit - 1, shares);
        }
      }
      commit_copies();
#endif
    }

    // The next tile's first slices travel while this one is written.
    AWAIT_COPIES(0);
    const Tile done = tile;
    tile = announce(tickets, next_ticket, c, part);
    if (tile.row >= 0) {
      a_feed = start_feed(A_OPERAND, a, tile.row);
      b_feed = start_feed(B_OPERAND, transposed(b), tile.col);
      fill_ring(&a_feed, &b_feed, ring, stage, AHEAD, k);
    }
    UNROLL for (int i = 0; i < FRAGMENTS_M; i++)
      UNROLL for (int j = 0; j < FRAGMENTS_N; j++)
        UNROLL for (int e = 2; e < 4; e++)
          if (COMPLEX && a.conjugated) sum[i][j][e] = -sum[i][j][e];
    if (is_interior(done, c, part))
      write_interior(c, done.row + warp_row, done.col + warp_col, alpha, sum, beta);
    else
      write_edge(c, done.row + warp_row, done.col + warp_col, part, alpha, sum, beta);
  }
}
