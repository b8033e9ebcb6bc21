// Steps begin..end of an LDL panel. Several work-groups take one step to a launch; one can take them all.
// Launches pass the state on in the two columns of `saved`, and those after the panel's last step do nothing else.

KERNEL(THREADS) ldl_portable(PANEL_ARGUMENTS, INDICES(saved), const int begin, const int end) {
  __local Shared shared;
  OPEN_PANEL;
  const int id = get_local_id(0), words = sizeof(State) / 4;
  shared.retired[id] = false;
  if (begin == 0) START;
  for (int word = id; begin > 0 && word < words; word += THREADS) shared.words[word] = INDEX_AT(saved, word, begin % 2);
  barrier(CLK_LOCAL_MEM_FENCE);

  for (int step = begin; step < end && shared.state.done < width; step++) {
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (step > 0) absorb(&shared, &panel, step - 1);
    const int chunks = shared.state.done < width ? panel.chunks : 0;
    for (int chunk = get_group_id(0); chunk < chunks; chunk += get_num_groups(0)) update_chunk(&shared, &panel, step, chunk);
  }
  if (get_group_id(0) > 0) return;
  if (end > 2 * width)
    PUBLISH;
  else
    for (int word = id; word < words; word += THREADS) INDEX_AT(saved, word, end % 2) = shared.words[word];
}
