// How the GEMM kernels share out the TILE_M x TILE_N tiles of C.
//
// Work-groups stay resident and draw tickets from a counter, so a launch can leave multiprocessors free, and a
// second launch on another queue can join in. A tile's result does not depend on who computes it.
// Tickets run down bands of BAND tile rows, so that concurrent tiles share operands in the cache.

// A BATCHED launch has a work-group for each of the `first_drawn` tickets of each member. If `slice` is not zero, the
// members are slices of one product's depth, and their results lie side by side in C.
#define GEMM_ARGUMENTS \
  const T alpha, MATRICES(a), MATRICES(b), const T beta, MATRICES(c), const int part, const int slice, \
  COUNTERS(counter), const int first_drawn, const int joining MASK_ARGUMENTS

// A MASKED launch takes only what the guard of an emulated product has rejected. Its verdicts are for the last columns
// of C, from `first_col` on, in blocks of 256 x 128.
#if MASKED
#define MASK_ARGUMENTS , INDICES(verdicts), const int first_col, COUNTERS(rejections)
#define MASK &INDEX(verdicts, 0), verdicts_shape.col_stride, first_col
#define HAS_NO_WORK (*COUNTER(rejections, 0) == 0)
#else
#define MASK_ARGUMENTS
#define MASK 0, 0, 0
#define HAS_NO_WORK false
#endif

#define OPEN_TICKETS \
  __local Tile shared_tile; \
  const Tickets tickets = {counter_index < 0 ? 0 : COUNTER(counter, 0), first_drawn, &shared_tile, MASK}

#define OPEN_OPERANDS \
  const int member = BATCHED && counter_index < 0 ? get_group_id(0) / first_drawn : 0; \
  const Matrix a = columns_of(open_matrix(a_buffer + member * a_stride, a_shape), member, BATCHED ? slice : 0); \
  const Matrix b = \
      transposed(columns_of(transposed(open_matrix(b_buffer + member * b_stride, b_shape)), member, BATCHED ? slice : 0)); \
  const Matrix c = columns_of(open_matrix(c_buffer + member * c_stride, c_shape), member, BATCHED && slice ? b.cols : 0)

// The nth run of `width` columns, or with a width of zero, all.
INLINE Matrix columns_of(Matrix a, int nth, int width) {
  a.first += nth * width * a.col_stride;
  a.cols = width ? min(width, a.cols - nth * width) : a.cols;
  return a;
}

typedef struct {
  int row, col;
} Tile;

// The tile's first entry, or a negative row once the tickets have run out.
INLINE Tile tile_of(int ticket, Matrix c, int part) {
  const int tile_rows = (c.rows - 1) / TILE_M + 1, tile_cols = (c.cols - 1) / TILE_N + 1;
  int band = part == WHOLE ? ticket / (BAND * tile_cols) * BAND : 0;
  ticket -= band * tile_cols;
  for (; band < tile_rows; band += BAND) {
    const int height = min(BAND, tile_rows - band);
    const int first = part == UPPER ? min(band * TILE_M / TILE_N, tile_cols) : 0;
    const int end = part == LOWER ? min(((band + height) * TILE_M - 1) / TILE_N + 1, tile_cols) : tile_cols;
    if (ticket < height * (end - first)) {
      const Tile tile = {(band + ticket % height) * TILE_M, (first + ticket / height) * TILE_N};
      return tile;
    }
    ticket -= height * (end - first);
  }
  const Tile none = {-1, 0};
  return none;
}

INLINE bool touches_part(Tile tile, int part) {
  return in_part(part, tile.row + TILE_M - 1, tile.col) || in_part(part, tile.row, tile.col + TILE_N - 1);
}

// Whether every entry of the tile is to be written.
INLINE bool is_interior(Tile tile, Matrix c, int part) {
  return c.rows - tile.row >= TILE_M && c.cols - tile.col >= TILE_N &&
         in_part(part, tile.row + TILE_M - 1, tile.col) && in_part(part, tile.row, tile.col + TILE_N - 1);
}

typedef struct {
  volatile __global uint *counter;  // null when each work-group has one tile
  int first_drawn;                  // the tickets below this are the first launch's group numbers
  __local Tile *shared;
  __global const uint *verdicts;
  int verdicts_apart, first_col;
} Tickets;

INLINE bool is_rejected(Tickets tickets, Tile tile) {
  const int col = tile.col - tickets.first_col;
  return col >= 0 && tickets.verdicts[tile.row / 256 + col / 128 * tickets.verdicts_apart] == 1;
}

INLINE int draw(Tickets tickets) {
  if (!tickets.counter || get_local_id(0) != 0) return INT_MAX;
  return tickets.first_drawn + atomic_inc(tickets.counter);
}

// Tells the work-group the tile of the first thread's ticket. A barrier must lie between two calls.
INLINE Tile announce(Tickets tickets, int ticket, Matrix c, int part) {
  if (get_local_id(0) == 0) {
    Tile tile = {-1, 0};
    for (; ticket != INT_MAX; ticket = draw(tickets)) {
      tile = tile_of(ticket, c, part);
      if (tile.row < 0 || (touches_part(tile, part) && (!MASKED || is_rejected(tickets, tile)))) break;
      tile.row = -1;
    }
    *tickets.shared = tile;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  return *tickets.shared;
}
