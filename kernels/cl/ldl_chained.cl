// A whole LDL panel in one launch, on NVIDIA's GPUs. The log must be zeros beforehand.
//
// The chunks of all steps are handed out in order to work-groups that are running, and a chunk waits only for earlier
// ones. So it cannot hang, however few work-groups run at once. One that starts late catches up from the log.

KERNEL(THREADS) ldl_chained(PANEL_ARGUMENTS, COUNTERS(tickets)) {
  __local Shared shared;
  __local uint drawn;
  OPEN_PANEL;
  // The last thread has least to do while its next ticket is on the way.
  const bool draws = get_local_id(0) == THREADS - 1;
  uint ticket = draws ? atomic_inc(COUNTER(tickets, 0)) : 0;
  shared.retired[get_local_id(0)] = false;
  START;

  for (int absorbed = 0;;) {
    if (draws) drawn = ticket;
    barrier(CLK_LOCAL_MEM_FENCE);
    const int step = drawn / panel.chunks, chunk = drawn % panel.chunks;
    for (; absorbed < step && shared.state.done < width; absorbed++) absorb(&shared, &panel, absorbed);
    if (shared.state.done >= width) {
      if (step == absorbed && chunk == 0) PUBLISH;
      return;
    }
    if (draws) ticket = atomic_inc(COUNTER(tickets, 0));
    update_chunk(&shared, &panel, step, chunk);
  }
}
