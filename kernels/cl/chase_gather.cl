// Multiplies the reflectors of one pass of sweeps out into square blocks, which lie side by side and transposed.
//
// A thread takes one column of a block. It holds as many rows as SWEEPS successive sweeps touch in one step.

#define THREADS (2 * BAND)

KERNEL(THREADS) chase_gather(MATRIX(kept), MATRIX(blocks), const int first_sweep) {
  __local T reflectors[SWEEPS][BAND] __attribute__((aligned(16)));
  OPEN(kept); OPEN(blocks);
  const int side = blocks.rows, slab = side / 2, col = get_global_id(0) % side, nth = get_group_id(0) * THREADS / side;
  __global T *column = &AT(blocks, col, (long)nth * side);
  const long stride = blocks.col_stride;
  for (int row = 0; row < side; row++) column[row * stride] = from_real(row == col);

  for (int low = slab - SWEEPS; low >= 0; low -= SWEEPS) {
    for (int down = 0; down < slab; down += BAND) {
      T held[BAND + SWEEPS - 1];
      __global T *rows = column + (low + down) * stride;
      UNROLL for (int i = 0; i < BAND + SWEEPS - 1; i++) held[i] = rows[i * stride];
      barrier(CLK_LOCAL_MEM_FENCE);
      UNROLL for (int i = 0; i < SWEEPS / 2; i++) {
        const int s = 2 * i + get_local_id(0) / BAND, entry = get_local_id(0) % BAND;
        const int sweep = first_sweep + low + s, at = nth * slab + down + entry;
        reflectors[s][entry] = sweep > 0 && sweep + at < kept.rows ? AT(kept, at, kept.cols - 1 - sweep) : ZERO;
      }
      barrier(CLK_LOCAL_MEM_FENCE);

      UNROLL for (int s = SWEEPS - 1; s >= 0; s--) {
        T sums[4] = {held[s], ZERO, ZERO, ZERO};
        UNROLL for (int i = BAND - 1; i > 0; i--) sums[i % 4] = add_product(sums[i % 4], conjugate(reflectors[s][i]), held[s + i]);
        const T step = mul(reflectors[s][0], (sums[0] + sums[1]) + (sums[2] + sums[3]));
        held[s] -= step;
        UNROLL for (int i = 1; i < BAND; i++) held[s + i] = sub_product(held[s + i], reflectors[s][i], step);
      }
      UNROLL for (int i = 0; i < BAND + SWEEPS - 1; i++) rows[i * stride] = held[i];
    }
  }
}
