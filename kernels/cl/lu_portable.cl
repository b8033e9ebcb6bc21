// Steps begin..end of a narrow panel's LU. Several work-groups take one step to a launch; one can take them all.
// Pivots are stored plus `origin`.

KERNEL(THREADS) lu_portable(MATRIX(a), INDICES(pivots), const int origin, MATRIX(entries), INDICES(rows),
                            const int begin, const int end) {
  __local StepScratch scratch;
  OPEN(a); OPEN(entries);
  const Nominees nominees = {entries, &INDEX(rows, 0), get_group_id(0), get_num_groups(0)};
  for (int step = begin; step < end; step++) {
    const int pivot = lu_step(a, step, nominees, &scratch);
    if (step > 0 && get_global_id(0) == 0) INDEX(pivots, step - 1) = origin + pivot;
  }
}
