// What the two matrix-vector products share. Each share of the inner dimension has its own column of y.

// What the diagonal adds, when the matrix itself leaves it out.
#define NO_DIAGONAL 0
#define UNIT_DIAGONAL 1
#define REAL_DIAGONAL 2

#define PRODUCT_ARGUMENTS const T alpha, STORED(a), const int diagonal, VECTOR(x), const T beta, VECTOR(y), GRID
#define OPEN_PRODUCT \
  OPEN_STORED(a); OPEN_VECTOR(x); OPEN_VECTOR(y); \
  /* conj(a) x is conj(a conj(x)), which leaves the matrix as it is loaded. */ \
  const bool conjugates_x = a.conjugated != x.conjugated; \
  const Output output = {alpha, beta, SHARE_INDEX == 0 ? diagonal : NO_DIAGONAL, \
                         y.first + SHARE_INDEX * y_shape.col_stride, y.stride}

typedef struct {
  T alpha, beta;
  int diagonal;
  __global T *first;
  long stride;
} Output;

INLINE void put(Output y, int i, T sum, Stored a, Vector x) {
  sum = conjugate_if(a.conjugated, sum);
  if (y.diagonal != NO_DIAGONAL) sum += item(x, i) * (y.diagonal == UNIT_DIAGONAL ? 1 : real_part(column_of(a, i)[i]));
  ITEM(y, i) = is_zero(y.beta) ? scaled(y.alpha, sum) : scaled(y.alpha, sum) + scaled(y.beta, ITEM(y, i));
}

// Adds up the `count` sums of `members` threads that lie `apart`, and leaves the totals with member 0.
#if SERIAL
#define ADD_UP(sums, count, member, members, apart)
#else
#define ADD_UP(sums, count, member, members, apart) \
  for (int distance = (members) / 2; distance > 0; distance /= 2) { \
    if (distance <= (member) && (member) < 2 * distance) \
      UNROLL for (int i = 0; i < (count); i++) exchange[i][get_local_id(0)] = (sums)[i]; \
    barrier(CLK_LOCAL_MEM_FENCE); \
    if ((member) < distance) \
      UNROLL for (int i = 0; i < (count); i++) (sums)[i] += exchange[i][get_local_id(0) + distance * (apart)]; \
  }
#endif
