// C = alpha A B + beta C for any OpenCL 1.2 device. C is column-major, and k is positive.
//
// A work-group of THREADS_M x THREADS_N threads computes a tile, each thread PER_M x PER_N entries of it. Slices
// DEPTH deep go through local memory, and the next is fetched into registers while one is multiplied.

#define THREADS (THREADS_M * THREADS_N)
#define PER_M (TILE_M / THREADS_M)
#define PER_N (TILE_N / THREADS_N)
#define FETCHES(tile) ((tile) * DEPTH / THREADS)
#define PAIR (THREADS_N > 1 ? 2 : 1)
// The depths within a slice at which the next is fetched, and at which it goes into the other buffer.
#define FETCH_AT (DEPTH / 8)
#define DEPOSIT_AT (DEPTH - 1 - DEPTH / 8)
// The padding spreads a slice's depths over the banks.
#define LINE(tile) ((tile) / PER_CHUNK + 1)

// A thread's share in moving slices of one operand, seen as (tile direction) x (depth).
typedef struct {
  __global const T *from;
  long fetch_stride, slice_stride;
  int outer, depth, outer_step, depth_step, outer_left;
} Feed;

INLINE Feed start_feed(Matrix x, int first, int tile, bool along_depth) {
  const int id = get_local_id(0);
  Feed feed;
  feed.outer = along_depth ? id / DEPTH : id % tile;
  feed.depth = along_depth ? id % DEPTH : id / tile;
  feed.outer_step = along_depth ? THREADS / DEPTH : 0;
  feed.depth_step = along_depth ? 0 : THREADS / tile;
  feed.outer_left = x.rows - first - feed.outer;
  feed.from = &AT(x, (long)first + feed.outer, feed.depth);
  feed.fetch_stride = feed.outer_step * x.row_stride + feed.depth_step * x.col_stride;
  feed.slice_stride = DEPTH * x.col_stride;
  return feed;
}

INLINE void fetch(Feed *feed, T *held, int count, int depth_left, bool whole) {
  if (whole) {
    UNROLL for (int i = 0; i < count; i++) held[i] = feed->from[i * feed->fetch_stride];
  } else {
    UNROLL for (int i = 0; i < count; i++) {
      const bool inside = i * feed->outer_step < feed->outer_left && feed->depth + i * feed->depth_step < depth_left;
      held[i] = inside ? feed->from[i * feed->fetch_stride] : ZERO;
    }
  }
  feed->from += feed->slice_stride;
}

INLINE void deposit(const Feed *feed, const T *held, int tile, bool conjugated, __local Chunk *slice) {
  UNROLL for (int i = 0; i < FETCHES(tile); i++) {
    const int outer = feed->outer + i * feed->outer_step, depth = feed->depth + i * feed->depth_step;
    ((__local T *)slice)[depth * LINE(tile) * PER_CHUNK + outer] = conjugate_if(conjugated, held[i]);
  }
}

// A thread's rows (or columns) come in chunks, with the other threads' chunks in between.
INLINE int spread(int thread, int threads, int i) {
  return (i / PER_CHUNK * threads + thread) * PER_CHUNK + i % PER_CHUNK;
}

INLINE void read_line(__local const Chunk *line, int threads, T *values, int count) {
  UNROLLED(i, 0, count / PER_CHUNK, (PER_M + PER_N) / PER_CHUNK) {
    Chunk chunk;
    chunk.whole = line[i * threads].whole;
    UNROLL for (int e = 0; e < PER_CHUNK; e++) values[i * PER_CHUNK + e] = chunk.element[e];
  }
}

// Going back and forth, each product shares a factor with the one before, which spares a read of the registers.
INLINE void add_products(T sum[PER_M][PER_N], const T *x, const T *y) {
  UNROLL for (int i = 0; i < PER_M; i++)
    UNROLL for (int nth = 0; nth < PER_N; nth++) {
      const int j = i % 2 ? PER_N - 1 - nth : nth;
      sum[i][j] = add_product(sum[i][j], x[i], y[j]);
    }
}

// With beta = 0, C is not read.
INLINE void update_entry(Matrix c, int row, int col, int part, T alpha, T product, T beta) {
  if (row >= c.rows || col >= c.cols || !in_part(part, row, col)) return;
  __global T *place = c.first + row + col * c.col_stride;
  *place = add_product(is_zero(beta) ? ZERO : scaled(beta, *place), alpha, product);
}

KERNEL(THREADS) gemm_portable(GEMM_ARGUMENTS) {
  __local Chunk a_slices[BUFFERS][DEPTH * LINE(TILE_M)], b_slices[BUFFERS][DEPTH * LINE(TILE_N)];
  OPEN_OPERANDS;
  OPEN_TICKETS;
  if (HAS_NO_WORK) return;
  // Neighbouring threads form blocks 8 high, which read fewer distinct chunks than a column of threads would. Within
  // four neighbours each chunk is read twice, which lets NVIDIA's local memory serve twice as many at once.
  const int id = get_local_id(0), block = id / (8 * THREADS_N);
  const int thread_m = block * 8 + id / PAIR % 8, thread_n = id / (8 * PAIR) * PAIR % THREADS_N + id % PAIR;

  Tile tile = announce(tickets, joining ? draw(tickets) : (int)get_group_id(0) - member * first_drawn, c, part);
  while (tile.row >= 0) {
    const int next_ticket = draw(tickets);
    const bool full_tile = c.rows - tile.row >= TILE_M && c.cols - tile.col >= TILE_N;
    Feed a_feed = start_feed(a, tile.row, TILE_M, LAYOUT(A_ALONG_DEPTH, a.row_stride != 1));
    Feed b_feed = start_feed(transposed(b), tile.col, TILE_N, LAYOUT(B_ALONG_DEPTH, b.col_stride != 1));
    T a_held[FETCHES(TILE_M)], b_held[FETCHES(TILE_N)], sum[PER_M][PER_N];
    UNROLL for (int i = 0; i < PER_M; i++)
      UNROLL for (int j = 0; j < PER_N; j++) sum[i][j] = ZERO;

    fetch(&a_feed, a_held, FETCHES(TILE_M), a.cols, false);
    fetch(&b_feed, b_held, FETCHES(TILE_N), a.cols, false);
    deposit(&a_feed, a_held, TILE_M, a.conjugated, a_slices[0]);
    deposit(&b_feed, b_held, TILE_N, b.conjugated, b_slices[0]);
    // Products lag one step behind reads, so a thread has work at hand when it leaves the barrier.
    T x[PER_M] = {ZERO}, y[PER_N] = {ZERO};
    for (int left = a.cols, buffer = 0; left > 0; buffer = (buffer + 1) % BUFFERS) {
      barrier(CLK_LOCAL_MEM_FENCE);
      left -= DEPTH;
      UNROLL for (int depth = 0; depth < DEPTH; depth++) {
        if (depth == FETCH_AT) {
          fetch(&a_feed, a_held, FETCHES(TILE_M), left, full_tile && left >= DEPTH);
          fetch(&b_feed, b_held, FETCHES(TILE_N), left, full_tile && left >= DEPTH);
        }
        add_products(sum, x, y);
        read_line(a_slices[buffer] + depth * LINE(TILE_M) + thread_m, THREADS_M, x, PER_M);
        read_line(b_slices[buffer] + depth * LINE(TILE_N) + thread_n, THREADS_N, y, PER_N);
        if (BUFFERS == 2 && depth == DEPOSIT_AT) {
          deposit(&a_feed, a_held, TILE_M, a.conjugated, a_slices[(buffer + 1) % BUFFERS]);
          deposit(&b_feed, b_held, TILE_N, b.conjugated, b_slices[(buffer + 1) % BUFFERS]);
        }
      }
#if BUFFERS == 1
      barrier(CLK_LOCAL_MEM_FENCE);
      deposit(&a_feed, a_held, TILE_M, a.conjugated, a_slices[0]);
      deposit(&b_feed, b_held, TILE_N, b.conjugated, b_slices[0]);
#endif
    }
    add_products(sum, x, y);

    if (is_interior(tile, c, part) && !is_zero(beta)) {
      // Reading a column's entries before writing any keeps several reads in flight.
      UNROLL for (int j = 0; j < PER_N; j++) {
        __global T *column = c.first + tile.row + (tile.col + spread(thread_n, THREADS_N, j)) * c.col_stride;
        T old[PER_M];
        UNROLL for (int i = 0; i < PER_M; i++) old[i] = column[spread(thread_m, THREADS_M, i)];
        UNROLL for (int i = 0; i < PER_M; i++)
          column[spread(thread_m, THREADS_M, i)] = add_product(scaled(beta, old[i]), alpha, sum[i][j]);
      }
    } else {
      UNROLL for (int j = 0; j < PER_N; j++)
        UNROLL for (int i = 0; i < PER_M; i++)
          update_entry(c, tile.row + spread(thread_m, THREADS_M, i), tile.col + spread(thread_n, THREADS_N, j), part,
                       alpha, sum[i][j], beta);
    }
    tile = announce(tickets, next_ticket, c, part);
  }
}
