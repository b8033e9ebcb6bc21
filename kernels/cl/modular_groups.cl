// Multiplies planes on the tensor cores of compute capability 9.0. Two groups of four warps multiply, each taking half
// of a tile's columns, while one thread of a ninth warp draws the tasks and has their slices copied. SLICE is 128,
// and THREADS is 288.

#define STAGES 4
#define STAGE (LEFT_CHUNKS + RIGHT_CHUNKS)

typedef struct {
  uint4 slices[STAGES][STAGE];
  ulong filled[STAGES], emptied[STAGES];
  // The task to which each slice belongs.
  Task task[STAGES];
} Ring;

INLINE void feed(Tasks tasks, __local Ring *ring) {
  uint turn = 0;
  for (Task task = task_from(tasks, get_group_id(0));;) {
    const uint ticket = draw_ticket(tasks);
    ROLLED for (int slice = 0; slice < slices_of(tasks); slice++, turn++) {
      const uint stage = turn % STAGES;
      await_phase(&ring->emptied[stage], turn / STAGES % 2 ^ 1);
      if (slice == 0) ring->task[stage] = task;
      arrive_expecting(&ring->filled[stage], task.plane < 0 ? 0 : 16 * STAGE);
      if (task.plane < 0) return;
      copy_bulk(ring->slices[stage], left_slice(tasks, task, slice), 16 * LEFT_CHUNKS, &ring->filled[stage]);
      copy_bulk(ring->slices[stage] + LEFT_CHUNKS, right_slice(tasks, task, slice), 16 * RIGHT_CHUNKS, &ring->filled[stage]);
    }
    task = task_from(tasks, ticket);
  }
}

INLINE void multiply(Tasks tasks, __local Ring *ring) {
  const uint id = get_local_id(0);
  uint sums[32][4];
  UNROLL for (int i = 0; i < 32 * 4; i++) sums[i / 4][i % 4] = 0;
  for (uint turn = 0;;) {
    await_phase(&ring->filled[turn % STAGES], turn / STAGES % 2);
    const Task task = ring->task[turn % STAGES];
    if (task.plane < 0) return;
    ROLLED for (int slice = 0; slice < slices_of(tasks); slice++, turn++) {
      __local const uint4 *stage = ring->slices[turn % STAGES];
      const ulong rows = describe_lines((__local const T *)stage);
      const ulong cols = describe_lines((__local const T *)(stage + LEFT_CHUNKS + id / 128 * (RIGHT_CHUNKS / 2)));
      await_phase(&ring->filled[turn % STAGES], turn / STAGES % 2);
      BEGIN_PRODUCTS("+r", sums);
      UNROLL for (int step = 0; step < SLICE / 32; step++) START_BYTE_PRODUCT(sums, cols + 2 * step, rows + 2 * step, slice + step);
      AWAIT_PRODUCTS(1);
      if (slice && id % 32 == 0) arrive(&ring->emptied[(turn - 1) % STAGES]);
    }
    AWAIT_PRODUCTS(0);
    TAKE_SUMS("+r", sums);
    if (id % 32 == 0) arrive(&ring->emptied[(turn - 1) % STAGES]);
    UNROLL for (int i = 0; i < 4; i++) store_fragments(tasks, task, id / 32 * 16, 64 * i, sums + 8 * i);
  }
}

KERNEL(THREADS) modular_groups(PRODUCT_ARGUMENTS) {
  __local Ring ring __attribute__((aligned(1024)));
  OPEN_TASKS;
  const uint id = get_local_id(0);
  if (id < STAGES) {
    start_phases(&ring.filled[id], 1);
    start_phases(&ring.emptied[id], 8);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (id < 256) multiply(tasks, &ring);
  else if (id == 256) feed(tasks, &ring);
}
