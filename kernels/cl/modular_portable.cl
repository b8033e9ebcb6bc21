// Multiplies planes on any device. It is there to test the other stages, and is slower than an ordinary product.

KERNEL(THREADS) modular_portable(PRODUCT_ARGUMENTS) {
  __local Task shared_task;
  OPEN_TASKS;
  for (bool is_first = true;; is_first = false) {
    if (get_local_id(0) == 0) shared_task = task_from(tasks, is_first ? get_group_id(0) : draw_ticket(tasks));
    barrier(CLK_LOCAL_MEM_FENCE);
    const Task task = shared_task;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (task.plane < 0) return;

    for (int run = get_local_id(0); run < TILE_WORDS / 4; run += THREADS) {
      const int col = run / (TILE_ROWS / 16), first = run % (TILE_ROWS / 16) * 16;
      uint sums[16];
      ROLLED for (int i = 0; i < 16; i++) {
        uint16 sum = 0;
        for (int slice = 0; slice < slices_of(tasks); slice++) {
          UNROLL for (int chunk = 0; chunk < SLICE_CHUNKS; chunk++) {
            const uint4 x = left_slice(tasks, task, slice)[chunk_in_slice(line_of_byte(first + i), chunk)];
            const uint4 y = right_slice(tasks, task, slice)[chunk_in_slice(col, chunk)];
            sum += convert_uint16(convert_ushort16(as_uchar16(x)) * convert_ushort16(as_uchar16(y)));
          }
        }
        const uint4 quarters = sum.lo.lo + sum.lo.hi + sum.hi.lo + sum.hi.hi;
        sums[i] = quarters.x + quarters.y + quarters.z + quarters.w;
      }
      store_run(tasks, task, col, first, sums);
    }
  }
}
