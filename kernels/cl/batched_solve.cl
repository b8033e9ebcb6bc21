// Substitutes down one triangle and up another, for SET right-hand sides of one member in each work-group, with a
// thread for each row. A member with a bad diagonal or bad pivots keeps its right-hand sides, and `status` says why.
// With several sets, the statuses must be zero beforehand.
//
// `sweeps` and `units` have a bit for the way down and one for the way up: whether it is taken, and with a unit diagonal.

// Which factors these are.
#define LU 0
#define TRANSPOSED_LU 1
#define UNPIVOTED 2

#define BAD_PIVOTS 0xffffffffu
#define RESULT_NOT_FINITE 0xfffffffeu

KERNEL(THREADS) batched_solve(MATRICES(lower), MATRICES(upper), const int kind, INDICES(pivots), MATRICES(b), INDICES(status),
                              const int sets, const int sweeps, const int units) {
  __local T solved[2][SET];
  __local uint swaps[THREADS], first_bad;
  const int id = get_local_id(0), member = get_group_id(0) / sets, first_col = get_group_id(0) % sets * SET;
  OPEN_MEMBER(lower, member); OPEN_MEMBER(upper, member); OPEN_MEMBER(b, member);
  const int order = b.rows, last = order - 1;
  const bool has_row = id < order;

  if (id == 0) first_bad = BAD_PIVOTS;
  swaps[id] = has_row && kind != UNPIVOTED ? INDEX_AT(pivots, id, member) : 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (has_row && units != sweeps && is_zero(AT(lower, id, id))) atomic_min(&first_bad, id + 1);
  if (swaps[id] >= order) atomic_min(&first_bad, 0);
  barrier(CLK_LOCAL_MEM_FENCE);
  const bool is_solved = has_row && first_bad == BAD_PIVOTS;
  if (id == 0 && first_col == 0 && (sets == 1 || !is_solved))
    INDEX(status, member) = first_bad == 0 ? BAD_PIVOTS : first_bad == BAD_PIVOTS ? 0 : first_bad;

  // The row of A that the swaps bring here.
  uint source = id;
  for (int k = kind == UNPIVOTED ? -1 : last; k >= 0; k--) source = source == k ? swaps[k] : source == swaps[k] ? k : source;

  T x[SET];
  UNROLL for (int j = 0; j < SET; j++) x[j] = is_solved && first_col + j < b.cols ? AT(b, kind == LU ? source : id, first_col + j) : ZERO;
  ROLLED for (int up = !(sweeps & 1); up <= sweeps >> 1; up++) {
    __global const T *row = up ? &AT(upper, min(id, last), last) : &AT(lower, min(id, last), 0);
    sweep(solved, x, row, up ? -upper.col_stride : lower.col_stride, up ? upper.conjugated : lower.conjugated,
          units >> up & 1, !is_solved ? -1 : up ? last - id : id, order);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  }
  UNROLL for (int j = 0; j < SET; j++)
    if (is_solved && first_col + j < b.cols) {
      AT(b, kind == LU ? id : source, first_col + j) = x[j];
      if (!is_finite(x[j])) atomic_max(&INDEX(status, member), RESULT_NOT_FINITE);
    }
}
