// What the three kernels that multiply planes have in common. A task is one plane of one tile, and work-groups draw
// tasks from a counter. First come the products of the magnitudes, in a launch of their own, and then those of the
// residues, for the tiles that the guard has passed.

#define PRODUCT_ARGUMENTS \
  INDICES(left), INDICES(right), const Window window, const int is_guard, INDICES(verdicts), INDICES(sums), COUNTERS(counter)
#define OPEN_TASKS \
  const Tasks tasks = {window, is_guard, WORDS_OF(verdicts), verdicts_shape.col_stride, COUNTER(counter, 0), \
                       (__global const uint4 *)WORDS_OF(left), (__global const uint4 *)WORDS_OF(right), \
                       (__global uint4 *)WORDS_OF(sums)}

// Tasks run down bands of this many tile rows, so that concurrent ones share operands in the cache.
#define BAND 8
#define LEFT_CHUNKS (TILE_ROWS * SLICE_CHUNKS)
#define RIGHT_CHUNKS (TILE_COLS * SLICE_CHUNKS)

typedef struct {
  Window window;
  bool is_guard;
  __global const uint *verdicts;
  long verdicts_apart;
  volatile __global uint *counter;
  __global const uint4 *left, *right;
  __global uint4 *sums;
} Tasks;

// The plane is negative once the tasks have run out.
typedef struct {
  int row, col, plane;
} Task;

INLINE uint draw_ticket(Tasks tasks) { return get_num_groups(0) + atomic_inc(tasks.counter); }

// The first task that is wanted, from this ticket on.
INLINE Task task_from(Tasks tasks, uint ticket) {
  const Window window = tasks.window;
  const uint tiles = window.rows * window.cols;
  for (; ticket < tiles * (tasks.is_guard ? PARTS : PLANES); ticket = draw_ticket(tasks)) {
    const uint band = ticket % tiles / (BAND * window.cols) * BAND, nth = ticket % tiles - band * window.cols;
    const uint height = min((uint)BAND, window.rows - band);
    const Task task = {band + nth % height, nth / height, ticket / tiles};
    if (tasks.is_guard ? is_touched(window, task.row, task.col)
                       : tasks.verdicts[task.row + task.col * tasks.verdicts_apart] == EMULATED)
      return task;
  }
  const Task none = {0, 0, -1};
  return none;
}

// A part of the guard runs through the magnitudes of both parts. For the imaginary one, those of B change places.
INLINE int slices_of(Tasks tasks) { return tasks.window.depth / SLICE * (tasks.is_guard ? PARTS : 1); }

INLINE __global const uint4 *left_slice(Tasks tasks, Task task, int slice) {
  return tasks.left + plane_of(task.row, TILE_ROWS, tasks.is_guard ? PLANES : task.plane, tasks.window.depth) + slice * LEFT_CHUNKS;
}

INLINE __global const uint4 *right_slice(Tasks tasks, Task task, int slice) {
  const int in_plane = tasks.window.depth / SLICE;
  if (COMPLEX && tasks.is_guard && task.plane) slice += slice < in_plane ? in_plane : -in_plane;
  return tasks.right + plane_of(task.col, TILE_COLS, tasks.is_guard ? PLANES : task.plane, tasks.window.depth) + slice * RIGHT_CHUNKS;
}

// Stores 16 sums of a column as bytes, from the byte `first` on.
INLINE void store_run(Tasks tasks, Task task, int col, int first, const uint sums[16]) {
  uint bytes[16];
  if (tasks.is_guard) {
    UNROLL for (int i = 0; i < 16; i++) bytes[i] = compressed(sums[i]);
  } else {
    const uint modulus = moduli[task.plane], reciprocal = reciprocals[task.plane];
    UNROLL for (int i = 0; i < 16; i++) {
      // The quotient may be one too large.
      const uint rest = sums[i] - mul_hi(sums[i], reciprocal) * modulus;
      bytes[i] = min(rest, rest + modulus);
    }
  }
  tasks.sums[sums_of(tasks.window, task.row, task.col, task.plane) / 4 + (col * TILE_ROWS + first) / 16] = packed(bytes);
}

// Stores the eight fragments of a warp's product that make 16 columns, from `col` on, and 64 bytes of each.
INLINE void store_fragments(Tasks tasks, Task task, int col, int first, uint (*fragments)[4]) {
  const uint lane = (uint)get_local_id(0) % 32;
  UNROLL for (int lower = 0; lower < 2; lower++) {
    uint run[16];
    UNROLL for (int i = 0; i < 16; i++) run[i] = fragments[i / 2][2 * lower + i % 2];
    store_run(tasks, task, col + 8 * lower + lane / 4, first + lane % 4 * 16, run);
  }
}
