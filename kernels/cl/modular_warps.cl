// Multiplies planes on the tensor cores of compute capability 8.0 and later, in 36 KB of local memory. Each of eight
// warps takes 64 x 64 sums of a tile, and holds one slice in registers while it reads the next. SLICE is 32,
// and THREADS is 256.

#define STAGES 3
#define STAGE (LEFT_CHUNKS + RIGHT_CHUNKS)

INLINE void copy_slice(Tasks tasks, Task task, int slice, __local uint4 *stage) {
  const uint id = get_local_id(0);
  if (slice < slices_of(tasks)) {
    __global const uint4 *left = left_slice(tasks, task, slice) + id;
    UNROLL for (int i = 0; i < LEFT_CHUNKS; i += THREADS)
      copy_async((__local T *)(stage + id + i), (__global const T *)(left + i), 16, true);
    copy_async((__local T *)(stage + LEFT_CHUNKS + id), (__global const T *)(right_slice(tasks, task, slice) + id), 16, true);
  }
  commit_copies();
}

// 64 lines in four sets of 16. Each set comes as four quarters, the lines changing first.
INLINE void read_lines(__local const uint4 *first, uint4 sets[4]) {
  const uint lane = (uint)get_local_id(0) % 32;
  UNROLL for (int i = 0; i < 4; i++)
    sets[i] = read_matrices((__local const T *)(first + 16 * SLICE_CHUNKS * i + chunk_in_slice(lane % 16, lane / 16)), false);
}

KERNEL(THREADS) modular_warps(PRODUCT_ARGUMENTS) {
  __local uint4 ring[STAGES * STAGE] __attribute__((aligned(128)));
  __local Task shared_task;
  OPEN_TASKS;
  const uint warp = (uint)get_local_id(0) / 32, first_line = warp % 4 * 64, first_col = warp / 4 * 64;
  const int left = first_line * SLICE_CHUNKS, right = LEFT_CHUNKS + first_col * SLICE_CHUNKS;
  for (uint ticket = get_group_id(0);;) {
    if (get_local_id(0) == 0) shared_task = task_from(tasks, ticket);
    barrier(CLK_LOCAL_MEM_FENCE);
    const Task task = shared_task;
    if (task.plane < 0) return;
    if (get_local_id(0) == 0) ticket = draw_ticket(tasks);
    UNROLL for (int slice = 0; slice < STAGES; slice++) copy_slice(tasks, task, slice, ring + slice * STAGE);

    uint sums[32][4];
    UNROLL for (int i = 0; i < 32 * 4; i++) sums[i / 4][i % 4] = 0;
    uint4 x[2][4], y[2][4];
    AWAIT_COPIES(STAGES - 1);
    barrier(CLK_LOCAL_MEM_FENCE);
    read_lines(ring + left, x[0]);
    read_lines(ring + right, y[0]);
    ROLLED for (int slice = 0, stage = 0; slice < slices_of(tasks); slice += 2) {
      UNROLL for (int turn = 0; turn < 2; turn++) {
        // Behind the barrier the next slice has arrived, and all have read this one.
        AWAIT_COPIES(STAGES - 2);
        barrier(CLK_LOCAL_MEM_FENCE);
        __local uint4 *emptied = ring + stage * STAGE;
        stage = stage + 1 == STAGES ? 0 : stage + 1;
        UNROLL for (int j = 0; j < 4; j++) {
          UNROLL for (int i = 0; i < 8; i++)
            multiply_bytes(sums[8 * j + i], y[turn][j], i % 2 ? x[turn][i / 2].yw : x[turn][i / 2].xz);
          if (j == 0) copy_slice(tasks, task, slice + turn + STAGES, emptied);
          if (j == 0) read_lines(ring + stage * STAGE + left, x[!turn]);
          if (j == 1) read_lines(ring + stage * STAGE + right, y[!turn]);
        }
      }
    }
    UNROLL for (int j = 0; j < 4; j++) store_fragments(tasks, task, first_col + 16 * j, first_line, sums + 8 * j);
  }
}
