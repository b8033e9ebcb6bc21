// How NVIDIA's GEMM kernels bring A and B to local memory. Slices DEPTH deep pass through a ring of STAGES places,
// filled asynchronously in the layout that they have in global memory.
//
// Each of THREADS threads copies pieces of WIDTH elements, which are 8 or 16 aligned bytes. A piece may reach past the
// edge along the tile, which only affects sums that are not stored.

// LINE_BYTES is 128, or 64 where local memory ends at 48 KB.
#define DEPTH (LINE_BYTES / ELEMENT_BYTES)
#define STAGE ((TILE_M + TILE_N) * DEPTH)

// An operand, seen as (tile direction) x (depth). Its lines are the runs of elements that are adjacent in memory.
typedef struct {
  int tile, start;
  bool along_depth;
} Operand;

#define A_OPERAND ((Operand){TILE_M, 0, A_ALONG_DEPTH})
#define B_OPERAND ((Operand){TILE_N, TILE_M * DEPTH, B_ALONG_DEPTH})

// Where an element lies in a stage. Each kernel defines this to suit the way that it reads.
INLINE int place(Operand x, int line, int along);

INLINE int line_length(Operand x) { return x.along_depth ? DEPTH : x.tile; }
INLINE int lines_per_pass(Operand x) { return THREADS * WIDTH / line_length(x); }
INLINE int passes(Operand x) { return x.tile * DEPTH / (THREADS * WIDTH); }
INLINE int own_line(Operand x) { return (uint)get_local_id(0) * WIDTH / line_length(x); }
INLINE int own_along(Operand x) { return (uint)get_local_id(0) * WIDTH % line_length(x); }

typedef struct {
  __global const T *from;
  long ld;
  int outer_left;
} Feed;

INLINE Feed start_feed(Operand x, Matrix source, int first) {
  const int outer = first + (x.along_depth ? own_line(x) : own_along(x));
  const int depth = x.along_depth ? own_along(x) : own_line(x);
  const Feed feed = {&AT(source, outer, depth), x.along_depth ? source.row_stride : source.col_stride, source.rows - outer};
  return feed;
}

// Starts the passes of share number `share` out of `shares`, so that copies can be spread between products.
INLINE void copy_share(Operand x, Feed *feed, __local T *stage, int depth_left, int share, int shares) {
  UNROLL for (int pass = passes(x) * share / shares; pass < passes(x) * (share + 1) / shares; pass++) {
    const int lines = pass * lines_per_pass(x);
#if WIDTH > 2
    // The depth may end inside such a piece. Pairs are whole, as the host has checked.
    const int count = x.along_depth ? clamp(depth_left - own_along(x), 0, WIDTH) : 0 < feed->outer_left ? WIDTH : 0;
    const bool valid = lines < (x.along_depth ? feed->outer_left : depth_left - own_line(x));
    copy_async_padded(stage + place(x, own_line(x) + lines, own_along(x)), feed->from + lines * feed->ld, valid ? count * ELEMENT_BYTES : 0);
#else
    const bool valid = x.along_depth ? lines < feed->outer_left && own_along(x) < depth_left
                                     : 0 < feed->outer_left && lines < depth_left - own_line(x);
    copy_async(stage + place(x, own_line(x) + lines, own_along(x)), feed->from + lines * feed->ld, WIDTH * ELEMENT_BYTES, valid);
#endif
  }
  if (share == shares - 1) feed->from += x.along_depth ? DEPTH : DEPTH * feed->ld;
}

INLINE void copy_slice(Feed *a_feed, Feed *b_feed, __local T *stage, int depth_left) {
  copy_share(A_OPERAND, a_feed, stage, depth_left, 0, 1);
  copy_share(B_OPERAND, b_feed, stage, depth_left, 0, 1);
  commit_copies();
}

INLINE int next_stage(int stage) { return stage + 1 == STAGES ? 0 : stage + 1; }

// Starts a tile's first slices, from `stage` on.
INLINE void fill_ring(Feed *a_feed, Feed *b_feed, __local T *ring, int stage, int slices, int k) {
  ROLLED for (int slice = 0; slice < slices; slice++, stage = next_stage(stage))
    copy_slice(a_feed, b_feed, ring + stage * STAGE, k - slice * DEPTH);
}
