// Substitution in one small triangle, for SET right-hand sides, with a thread for each row.

#define AHEAD 8

// Rows are solved in the order of `turn`, and the entry of the row's `turn`-th column is at `row[turn * stride]`.
INLINE void sweep(__local T solved[2][SET], T x[SET], __global const T *row, long stride, bool conjugated, bool is_unit,
                  int own_turn, int order) {
  const Divisor divisor = divisor_of(is_unit || own_turn < 0 ? from_real(1) : conjugate_if(conjugated, row[own_turn * stride]));
  T ahead[AHEAD];
  UNROLL for (int i = 0; i < AHEAD; i++) ahead[i] = i < own_turn ? row[i * stride] : ZERO;
  ROLLED for (int start = 0; start < order; start += AHEAD) {
    UNROLL for (int i = 0; i < AHEAD; i++) {
      const int turn = start + i;
      if (turn == own_turn) {
        UNROLL for (int j = 0; j < SET; j++) solved[i % 2][j] = x[j] = is_unit ? x[j] : over(x[j], divisor);
      }
      barrier(CLK_LOCAL_MEM_FENCE);
      if (turn < own_turn) {
        UNROLL for (int j = 0; j < SET; j++) x[j] = sub_product(x[j], conjugate_if(conjugated, ahead[i]), solved[i % 2][j]);
        if (turn + AHEAD < own_turn) ahead[i] = row[(turn + AHEAD) * stride];
      }
    }
  }
}
