// The steps that can run at once: one of each sweep from `first` on, and each two behind the one before.

KERNEL(THREADS) chase_portable(CHASE_ARGUMENTS, const int first, const int first_step) {
  __local Shared shared;
  OPEN(band); OPEN(kept);
  const int id = get_local_id(0), sweep = first + get_group_id(0), step = first_step - 2 * (int)get_group_id(0);
  if (step > 0 && id < BAND) shared.v[id] = id > 0 ? KEPT(sweep, (step - 1) * BAND + id) : from_real(1);
  const T last_tau = step > 0 ? KEPT(sweep, (step - 1) * BAND) : ZERO;
  barrier(CLK_LOCAL_MEM_FENCE);
  chase(&shared, band, kept, sweep, step, last_tau);
}
