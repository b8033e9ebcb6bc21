// The steps that can run at once: one of each sweep from `first` on, and each two behind the one before. A sweep passes
// its reflector to the next launch in its own column of `carried`, with tau in place of the leading 1.

KERNEL(THREADS) chase_portable(CHASE_ARGUMENTS, MATRIX(carried), const int first, const int first_step) {
  __local Shared shared;
  OPEN_CHASE; OPEN(carried);
  const int id = get_local_id(0), sweep = first + get_group_id(0), step = first_step - 2 * (int)get_group_id(0);
  const int own = sweep % carried.cols;
  if (step > 0 && id < BAND) shared.v[id] = id > 0 ? AT(carried, id, own) : from_real(1);
  const T last_tau = step > 0 ? AT(carried, 0, own) : ZERO;
  barrier(CLK_LOCAL_MEM_FENCE);
  const T tau = chase(&shared, band, kept, kept_of_rows, sweep, step, last_tau);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (id < BAND) AT(carried, id, own) = id > 0 ? shared.v[id] : tau;
}
