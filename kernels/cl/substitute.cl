// Solves with a banded or packed triangle, or its transpose, in one work-group: BLOCK rows at a time, with SHARES
// threads to a row. It substitutes forward. For an upper triangle, the matrix is read `backward` and x is reversed.

INLINE T coefficient(Stored a, bool transposes, bool backward, int row, int col) {
  const int i = backward ? a.rows - 1 - row : row, j = backward ? a.rows - 1 - col : col;
  return conjugate_if(a.conjugated, column_of(a, transposes ? i : j)[transposes ? j : i]);
}
#define COEFFICIENT(row, col) coefficient(a, transposes, backward, row, col)

#if BLOCK * SHARES == 1
#define MEET
#else
#define MEET barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#endif

KERNEL(BLOCK * SHARES) substitute(STORED(a), const int transposes, const int backward, const int unit, VECTOR(x)) {
  __local T triangle[BLOCK][BLOCK + 1], sums[SHARES][BLOCK], solved[BLOCK];
  OPEN_STORED(a); OPEN_VECTOR(x);
  const int id = get_local_id(0), reach = max(a.below, a.above);
  // Neighbouring threads read neighbouring addresses.
  const int member = transposes ? id / SHARES : id % BLOCK, share = transposes ? id % SHARES : id / BLOCK;

  for (int top = 0; top < x.len; top += BLOCK) {
    const int height = min(BLOCK, x.len - top), row = top + member;
    T value = id < height ? ITEM(x, top + id) : ZERO, sum = ZERO;
    const Divisor divisor = divisor_of(id < height && !unit ? COEFFICIENT(top + id, top + id) : from_real(1));
    if (member < height) {
      UNROLL for (int k = 0; k < BLOCK; k += SHARES)
        if (k + share < member && member - (k + share) <= reach)
          triangle[member][k + share] = COEFFICIENT(row, top + k + share);
      _Pragma("unroll 4") for (int col = max(top - reach, 0) + share; col < top; col += SHARES)
        if (row - col <= reach) sum = add_product(sum, COEFFICIENT(row, col), ITEM(x, col));
    }
    sums[share][member] = sum;
    MEET;
    if (id < height) UNROLL for (int s = 0; s < SHARES; s++) value -= sums[s][id];
    for (int k = 0; k < height; k++) {
      if (id == k) solved[k] = value = unit ? value : over(value, divisor);
      MEET;
      if (k < id && id < height && id - k <= reach) value = sub_product(value, triangle[id][k], solved[k]);
    }
    if (id < height) ITEM(x, top + id) = value;
    MEET;
  }
}
