// Passes each thread's number through the far end of a static array of WORDS, to see whether the driver allows so many.

KERNEL(THREADS) local_trial(INDICES(numbers)) {
  volatile __local uint words[WORDS];
  const uint id = get_local_id(0);
  for (uint nth = id; nth < WORDS; nth += THREADS) words[nth] = nth;
  barrier(CLK_LOCAL_MEM_FENCE);
  INDEX(numbers, id) = WORDS - 1 - words[WORDS - 1 - id];
}
