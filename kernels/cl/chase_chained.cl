// Many whole sweeps in one launch, on NVIDIA's GPUs. Each stays two steps behind the one before.
//
// Sweeps are handed out in order to work-groups that are running, so it cannot hang, however few run at once. The
// counters are SPACING apart: first the tickets, and then the steps that each sweep has finished.

KERNEL(THREADS) chase_chained(CHASE_ARGUMENTS, const int first, const int count, COUNTERS(progress)) {
  __local Shared shared;
  __local int drawn;
  OPEN_CHASE;
  const int id = get_local_id(0);
  for (;;) {
    if (id == 0) drawn = atomic_inc(COUNTER(progress, 0));
    barrier(CLK_LOCAL_MEM_FENCE);
    const int nth = drawn, sweep = first + nth, steps = (ORDER - sweep + BAND - 1) / BAND;
    if (nth >= count) return;

    uint ahead = nth == 0 ? UINT_MAX : 0;
    T tau = ZERO;
    for (int step = 0; step < steps; step++) {
      while (id == 0 && ahead < step + 2) ahead = load_acquire(COUNTER(progress, nth * SPACING));
      barrier(CLK_GLOBAL_MEM_FENCE);
      tau = chase(&shared, band, kept, kept_of_rows, sweep, step, tau);
      barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
      if (id == THREADS - 1) store_release(COUNTER(progress, (nth + 1) * SPACING), step + 1 < steps ? step + 1 : UINT_MAX);
    }
  }
}
