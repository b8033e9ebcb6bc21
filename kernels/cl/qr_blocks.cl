// Householder QR of blocks of up to LANES * DEPTH rows and WIDTH columns, each in the registers of one work-group.
//
// A block is left as LAPACK's geqrf leaves it, and its T goes to `t`, beside those of the blocks before it. Without a
// `stack`, the block is all of `a`, and `tau` takes T's diagonal. With one, the blocks lie below the top square of `a`,
// and `stack` takes that square, followed by each block's R.
//
// Rows are dealt out in turn to LANES threads, and columns to CREWS crews of them. As LANES is at least WIDTH, the
// diagonal lies in each thread's first row. Columns rotate through the registers, so the current one is in the first.

#define CREWS (WIDTH / SPAN)
#define THREADS (LANES * CREWS)
#define BLOCK_ROWS (LANES * DEPTH)

// A power of two brings each column's largest entry to 2^TOP_EXPONENT, where sums of squares just cannot overflow.
#define TOP_EXPONENT (DOUBLE ? 500 : 54)
#define MOST_EXPONENT (DOUBLE ? 1022 : 126)

typedef struct {
  T below[2][BLOCK_ROWS];       // the current column below the diagonal, and zeros above
  T terms[WIDTH][LANES + 1];    // each thread's share of that column's product with every column
  T products[WIDTH], diagonal_row[WIDTH];
  T overlaps[WIDTH];            // the last reflector's product with each before it, times -tau
  T t[WIDTH][WIDTH + 1];
  Real scales[WIDTH], unscales[WIDTH];
} Shared;

INLINE T sum_of_terms(__local const T *terms) {
  T sums[4] = {ZERO, ZERO, ZERO, ZERO};
  UNROLL for (int i = 0; i < LANES; i++) sums[i % 4] += terms[i];
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

INLINE void extend_t(__local Shared *shared, int row, int col) {
  T sums[2] = {ZERO, ZERO};
  UNROLL for (int k = 0; k < WIDTH; k++) sums[k % 2] = add_product(sums[k % 2], shared->t[row][k], shared->overlaps[k]);
  if (row < col) shared->t[row][col] = sums[0] + sums[1];
}

INLINE int column_at(int crew, int place, int turns) { return crew + (uint)(place + turns) % SPAN * CREWS; }

// Makes the reflector of column j, and applies it to the later columns.
INLINE void reflect(__local Shared *shared, T held[SPAN][DEPTH], int j, int turns) {
  const int id = get_local_id(0), lane = (uint)id % LANES, crew = (uint)id / LANES;
  const bool owns_column = crew == (uint)j % CREWS;
  __local T *below = shared->below[j & 1] + lane;
  if (owns_column) {
    UNROLL for (int i = 0; i < DEPTH; i++) below[i * LANES] = i > 0 || lane > j ? held[0][i] : ZERO;
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  T x[DEPTH], terms[SPAN];
  UNROLL for (int i = 0; i < DEPTH; i++) {
    x[i] = below[i * LANES];
    UNROLL for (int c = 0; c < SPAN; c++) terms[c] = add_product(i > 0 ? terms[c] : ZERO, conjugate(x[i]), held[c][i]);
  }
  UNROLL for (int c = 0; c < SPAN; c++) {
    shared->terms[column_at(crew, c, turns)][lane] = terms[c];
    if (lane == j) shared->diagonal_row[column_at(crew, c, turns)] = held[c][0];
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  // One crew adds up, and another meanwhile finishes the last column's part of T.
  if (id < WIDTH) shared->products[id] = sum_of_terms(shared->terms[id]);
  if (crew == 1 && lane < WIDTH && j > 0) extend_t(shared, lane, j - 1);
  barrier(CLK_LOCAL_MEM_FENCE);

  const Reflector h = reflector_of(shared->diagonal_row[j], real_part(shared->products[j]));
  UNROLL for (int c = 0; c < SPAN; c++) {
    const int col = column_at(crew, c, turns);
    const T along_v = add_product(shared->diagonal_row[col], conjugate(h.scale), shared->products[col]);
    const T step = mul(conjugate(h.tau), along_v), step_below = mul(h.scale, step);
    if (lane == 0) shared->overlaps[col] = col < j ? -conjugate(step) : ZERO;
    if (col > j) {
      UNROLL for (int i = 0; i < DEPTH; i++) held[c][i] = sub_product(held[c][i], x[i], step_below);
      if (lane == j) held[c][0] -= step;
    }
  }
  if (owns_column) {
    UNROLLED(i, 1, DEPTH, DEPTH) held[0][i] = mul(x[i], h.scale);
    held[0][0] = lane > j ? mul(x[0], h.scale) : lane == j ? from_real(h.beta) : held[0][0];
    if (lane == 0) shared->t[j][j] = h.tau;
  }
}

KERNEL(THREADS) qr_blocks(MATRIX(a), MATRIX(t), MATRIX(tau), MATRIX(stack)) {
  __local Shared shared;
  OPEN(a); OPEN(t); OPEN(tau); OPEN(stack);
  const int id = get_local_id(0), lane = (uint)id % LANES, crew = (uint)id / LANES, group = get_group_id(0), width = a.cols;
  const int first = (stack.rows > 0 ? width : 0) + group * BLOCK_ROWS + lane;

  T held[SPAN][DEPTH];
  UNROLL for (int c = 0; c < SPAN; c++) {
    const int col = column_at(crew, c, 0);
    Real largest = 0;
    UNROLL for (int i = 0; i < DEPTH; i++) {
      held[c][i] = col < width && first + i * LANES < a.rows ? AT(a, first + i * LANES, col) : ZERO;
      largest = fmax(largest, abs1(held[c][i]));
    }
    shared.terms[col][lane] = from_real(largest);
    if (lane < WIDTH) shared.t[col][lane] = ZERO;
    if (group == 0 && stack.rows > 0 && max(lane, col) < width) AT(stack, lane, col) = AT(a, lane, col);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (id < WIDTH) {
    Real largest = REAL_MIN;
    UNROLL for (int i = 0; i < LANES; i++) largest = fmax(largest, real_part(shared.terms[id][i]));
    const int exponent = min(TOP_EXPONENT - min(ilogb(largest), MOST_EXPONENT + 2), MOST_EXPONENT);
    shared.scales[id] = ldexp((Real)1, exponent);
    shared.unscales[id] = ldexp((Real)1, -exponent);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  UNROLL for (int c = 0; c < SPAN; c++)
    UNROLL for (int i = 0; i < DEPTH; i++) held[c][i] *= shared.scales[column_at(crew, c, 0)];

  ROLLED for (int turns = 0; turns * CREWS < width; turns++) {
    ROLLED for (int j = turns * CREWS; j < min((turns + 1) * CREWS, width); j++) reflect(&shared, held, j, turns);
    UNROLL for (int i = 0; i < DEPTH; i++) {
      const T finished = held[0][i];
      UNROLLED(c, 1, SPAN, SPAN) held[c - 1][i] = held[c][i];
      held[SPAN - 1][i] = finished;
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  if (crew == 1 && lane < WIDTH) extend_t(&shared, lane, width - 1);
  barrier(CLK_LOCAL_MEM_FENCE);

  UNROLL for (int c = 0; c < SPAN; c++) {
    const int col = column_at(crew, c, (width + CREWS - 1) / CREWS);
    if (lane <= col) held[c][0] *= shared.unscales[col];
    __global T *to = &AT(a, first, col);
    const int rows_left = col < width ? a.rows - first : 0;
    UNROLL for (int i = 0; i < DEPTH; i++, to += LANES * a.row_stride)
      if (i * LANES < rows_left) *to = held[c][i];
    if (max(lane, col) < width) {
      AT(t, lane, group * width + col) = shared.t[lane][col];
      if (stack.rows > 0) AT(stack, (group + 1) * width + lane, col) = lane <= col ? held[c][0] : ZERO;
    }
  }
  if (id < tau.rows) AT(tau, id, 0) = shared.t[id][id];
}
