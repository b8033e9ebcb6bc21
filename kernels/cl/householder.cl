// Making a Householder reflector. The sum of its column's squares must be far from overflow.

// A smaller sum of squares has lost digits to underflow, and is far below the rounding errors of its column.
#define NEGLIGIBLE (REAL_MIN * (DOUBLE ? 0x1p53f : 0x1p24f))

// H = I - tau v v', with v = (1, scale x), takes (alpha, x) to (beta, 0) by its adjoint.
typedef struct {
  T tau, scale;
  Real beta;
} Reflector;

INLINE Real square_of(T x) { return real_part(mul(conjugate(x), x)); }

INLINE Reflector reflector_of(T alpha, Real squares_below) {
  const Real re = real_part(alpha), squares = squares_below + square_of(alpha);
  const bool is_done = (squares_below == 0 && (!COMPLEX || is_zero(alpha - from_real(re)))) || squares < NEGLIGIBLE;
  const Real beta = -copysign(sqrt(squares), re);
  const T gap = alpha - from_real(beta);
  const Reflector h = {is_done ? ZERO : -gap / beta, is_done ? ZERO : reciprocal(gap), is_done ? re : beta};
  return h;
}
