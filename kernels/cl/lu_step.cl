// One step of LU with partial pivoting on a narrow panel in global memory, by any number of work-groups.
//
// Step j eliminates column j - 1 and nominates each work-group's best row for column j, so only the steps need
// ordering. Nominees are copied aside, as is row j: the next step reads them while their owners overwrite them.

// Rows that pass between steps: two sets, used in turn, of each work-group's nominee and then the diagonal row.
typedef struct {
  Matrix entries;
  __global uint *rows;
  int group, groups;
} Nominees;

INLINE int seat(Nominees nominees, int step, int group) { return step % 2 * (nominees.groups + 1) + group; }

typedef struct {
  Claim claims[THREADS];
  T pivot_row[WIDTH], diagonal_row[WIDTH];
} StepScratch;

// Returns the pivot row of column step - 1. The first step has none.
INLINE int lu_step(Matrix a, int step, Nominees nominees, __local StepScratch *scratch) {
  const int id = get_local_id(0), col = step - 1;
  Claim claim = NO_CLAIM;
  for (int group = id; step > 0 && group < nominees.groups; group += THREADS) {
    const int place = seat(nominees, col, group), row = nominees.rows[place];
    const Claim nominee = {row == INT_MAX ? 0 : rank_of(AT(nominees.entries, place, col)), row};
    if (beats(nominee, claim)) claim = nominee;
  }
  const int pivot = elect(claim, scratch->claims).row;
  if (step > 0 && id < a.cols) {
    scratch->pivot_row[id] = AT(nominees.entries, seat(nominees, col, pivot / THREADS % nominees.groups), id);
    scratch->diagonal_row[id] = AT(nominees.entries, seat(nominees, col, nominees.groups), id);
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  const T pivot_value = step > 0 ? scratch->pivot_row[col] : ZERO;
  const Divisor divisor = divisor_of(is_zero(pivot_value) ? from_real(1) : pivot_value);
  claim = NO_CLAIM;
  for (long row = nominees.group * THREADS + id; row < a.rows; row += nominees.groups * THREADS) {
    if (step > 0 && (row == col || row == pivot))
      for (int k = 0; k < a.cols; k++) AT(a, row, k) = row == col ? scratch->pivot_row[k] : scratch->diagonal_row[k];
    if (step > 0 && row > col) {
      const T multiplier = AT(a, row, col) = over(AT(a, row, col), divisor);
      for (int k = step; k < a.cols; k++) AT(a, row, k) = sub_product(AT(a, row, k), multiplier, scratch->pivot_row[k]);
    }
    if (row >= step && step < a.cols) {
      const Claim own = {rank_of(AT(a, row, step)), row};
      if (beats(own, claim)) claim = own;
    }
  }

  const int nominee = elect(claim, scratch->claims).row, place = seat(nominees, step, nominees.group);
  if (id == 0) nominees.rows[place] = nominee;
  if (id < a.cols && nominee != INT_MAX) AT(nominees.entries, place, id) = AT(a, nominee, id);
  if (id < a.cols && nominees.group == 0 && step < a.cols)
    AT(nominees.entries, seat(nominees, step, nominees.groups), id) = AT(a, step, id);
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  return pivot;
}
