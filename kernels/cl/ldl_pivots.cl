// The blocks of D in P A P' = L D L', and how a panel tells the kernels after it what it has done.

// What a column is in D. A pivot is stored as its row times 4, plus this.
#define SINGLE 0
#define FIRST 1
#define SECOND 2
#define ABSENT 3

// The columns of a plan, which has a row for each column of the panel: where W holds the column, where the row of that
// number has gone, and its kind.
#define SLOT 0
#define PLACE 1
#define KIND 2

INLINE T on_diagonal(bool hermitian, T x) { return hermitian ? from_real(real_part(x)) : x; }

// An entry of the matrix whose lower triangle is `a`.
INLINE T symmetric_entry(Matrix a, bool hermitian, int row, int col) {
  const T stored = AT(a, max(row, col), min(row, col));
  return row == col ? on_diagonal(hermitian, stored) : conjugate_if(hermitian && row < col, stored);
}

// The first entry of (x, y) times the inverse of [own_pivot, link'; link, other_pivot]. Dividing by the link first avoids overflow.
INLINE T over_pair(bool hermitian, T x, T y, T own_pivot, T other_pivot, T link) {
  const Divisor below = divisor_of(link), above = {conjugate_if(hermitian, below.inverse), below.scale};
  const T ratio = over(other_pivot, below), product = on_diagonal(hermitian, mul(ratio, over(own_pivot, above)));
  return mul(reciprocal(product - from_real(1)), over(add_product(-y, ratio, x), above));
}

// A column of W = L D: where W holds it, and the row of W that has its pivot.
typedef struct {
  int slot, row;
} Column;

INLINE int partner_of(int col, int kind) { return col + (kind == FIRST) - (kind == SECOND); }

// An entry of L. A single pivot is its own partner, so that all loads can be on their way at once.
INLINE T multiplier(Matrix w, bool hermitian, int row, int kind, Column own, Column partner) {
  const T x = AT(w, row, own.slot), y = AT(w, row, partner.slot);
  const T own_pivot = AT(w, own.row, own.slot), other_pivot = AT(w, partner.row, partner.slot);
  const T link = AT(w, kind == FIRST ? partner.row : own.row, kind == FIRST ? own.slot : partner.slot);
  if (kind != SINGLE) return over_pair(hermitian, x, y, own_pivot, other_pivot, conjugate_if(hermitian && kind == SECOND, link));
  // Below a zero pivot there are only zeros.
  return over(x, divisor_of(is_zero(own_pivot) ? from_real(1) : own_pivot));
}
