// y = alpha A x + beta y, as a sum of columns. Without x, the columns are simply added.
//
// A thread has a pack of rows, or on a CPU a `run` of them, and the teams take the columns in turn. The columns in
// which all of a thread's rows have entries go by packs, and the fringe entry by entry.

INLINE T factor_of(Vector x, int col) { return x.len == 0 ? from_real(1) : ITEM(x, col); }

// The last pack moves up to end with the matrix, and so repeats some rows.
INLINE int row_of(Stored a, int top, int pack) { return max(min(top + pack * PER_PACK, a.rows - PER_PACK), 0); }

#define SUM_COLUMNS \
  INLINE void sum_columns(Pack *sums, int packs, Stored a, int top, Span core, Vector x, bool conjugates_x, \
                          int team, int teams)

#if SERIAL
SUM_COLUMNS {
  for (int p = 0; p < packs; p++) sums[p] = ZEROS;
  for (int left = core.begin; left < core.end; left += DEPTH) {
    T factors[DEPTH];
    __global const T *columns[DEPTH];
    UNROLL for (int d = 0; d < DEPTH; d++) {
      const int col = min(left + d, core.end - 1);
      columns[d] = column_of(a, col);
      factors[d] = conjugate_if(conjugates_x, factor_of(x, col));
    }
    for (int p = 0; p < packs; p++) {
      Pack sum = sums[p];
      UNROLLED(d, 0, core.end - left, DEPTH)
        sum = add_multiple(sum, load_pack(columns[d] + row_of(a, top, p), 1), factors[d]);
      sums[p] = sum;
    }
  }
}
#else
SUM_COLUMNS {
  const int row = row_of(a, top, 0), batch = teams * DEPTH;
  Pack held[DEPTH], sum = ZEROS;
  T factors[DEPTH];
  UNROLL for (int d = 0; d < DEPTH; d++) {
    held[d] = ZEROS;
    factors[d] = ZERO;
  }
  // Starting on a common grid keeps neighbouring threads in the same columns.
  ROLLED for (int left = (core.begin & -batch) + team; left - batch < core.end; left += batch) {
    UNROLL for (int d = 0; d < DEPTH; d++) sum = add_multiple(sum, held[d], conjugate_if(conjugates_x, factors[d]));
    UNROLL for (int d = 0; d < DEPTH; d++) {
      const int col = left + d * teams;
      const bool wanted = core.begin <= col && col < core.end;
      held[d] = wanted ? load_pack(column_of(a, col) + row, 1) : ZEROS;
      factors[d] = wanted ? factor_of(x, col) : ZERO;
    }
  }
  sums[0] = sum;
}
#endif

KERNEL(THREADS) matvec_n(PRODUCT_ARGUMENTS, const int run) {
  __local T exchange[PER_PACK][THREADS];
  OPEN_PRODUCT;
  const int packs = SERIAL ? run : 1, height = packs * PER_PACK, team = TEAM, teams = TEAMS;
  const int group_top = BLOCK_INDEX * lanes * height, top = group_top + LANE * height;
  const Span reach = cols_of_any(a, up_to(a.cols), group_top, group_top + lanes * height - 1);
  const Span cols = share_of(reach, SHARE_INDEX, top < a.rows ? share : 0);
  Span core = cols_of_all(a, cols, row_of(a, top, 0), min(top + height, a.rows) - 1);
  if (a.rows < PER_PACK || core.end <= core.begin) core = up_to(0);

  Pack sums[LONGEST_RUN];
  sum_columns(sums, packs, a, top, core, x, conjugates_x, team, teams);

  for (int p = 0; p < packs; p++) {
    Unpacked total = {sums[p]};
    const int first = row_of(a, top, p);
    const Span own = cut(up_to(a.rows), top + p * PER_PACK, top + height);
#if !SERIAL
    UNROLL
#endif
    for (int i = 0; i < PER_PACK; i++) {
      const int row = first + i;
      if (row < own.begin || row >= own.end) continue;
      const Span entries = cols_of_any(a, cols, row, row);
      T sum = total.element[i];
      FOR_FRINGE(col, entries, core, team, teams)
        sum = add_product(sum, column_of(a, col)[row], conjugate_if(conjugates_x, factor_of(x, col)));
      total.element[i] = sum;
    }
    ADD_UP(total.element, PER_PACK, team, teams, lanes);
    UNROLLED(i, own.begin - first, own.end - first, PER_PACK) if (team == 0) put(output, first + i, total.element[i], a, x);
  }
}
