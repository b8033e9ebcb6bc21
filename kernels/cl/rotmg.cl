// Makes the modified rotation H that zeroes the second part of (sqrt(d1) x1, sqrt(d2) y1).

// The flags, which say what entries of H are stored.
#define IDENTITY -2
#define FULL -1
#define OFF_DIAGONAL 0
#define DIAGONAL 1

#define GAMMA 0x1p12f

// The power of GAMMA by whose square a weight has to be divided to come within GAMMA^-2..GAMMA^2.
INLINE Real excess_of(Real weight) {
  Real excess = 1;
  for (Real size = fabs(weight); size > 0 && isfinite(size) && (size <= 1 / (GAMMA * GAMMA) || size >= GAMMA * GAMMA);) {
    const Real step = size < 1 ? 1 / GAMMA : GAMMA;
    size /= step * step;
    excess *= step;
  }
  return excess;
}

KERNEL(1) rotmg(NUMBER(Real, d1), NUMBER(Real, d2), NUMBER(Real, x1), NUMBER(Real, y1), VECTOR(parameters)) {
  OPEN_VECTOR(parameters);
  const Real d1 = VALUE(d1), d2 = VALUE(d2), x1 = VALUE(x1), y1 = VALUE(y1);
  const Real p1 = d1 * x1, p2 = d2 * y1, q1 = p1 * x1, q2 = p2 * y1;
  if (!(d1 < 0) && p2 == 0) {
    ITEM(parameters, 0) = IDENTITY;
    return;
  }
  const bool first_leads = fabs(q1) > fabs(q2);
  RealPair top = first_leads ? (RealPair)(1, p2 / p1) : (RealPair)(p1 / p2, 1);
  RealPair bottom = first_leads ? (RealPair)(-y1 / x1, 1) : (RealPair)(-1, x1 / y1);
  const Real determinant = top.x * bottom.y - top.y * bottom.x;
  RealPair weights = (first_leads ? (RealPair)(d1, d2) : (RealPair)(d2, d1)) / determinant;
  Real x = (first_leads ? x1 : y1) * determinant;

  const bool impossible = d1 < 0 || (first_leads ? determinant <= 0 : q2 < 0);
  if (impossible) {
    top = bottom = weights = 0;
    x = 0;
  }
  const RealPair excess = (RealPair)(excess_of(weights.x), excess_of(weights.y));
  const int flag = impossible || excess.x != 1 || excess.y != 1 ? FULL : first_leads ? OFF_DIAGONAL : DIAGONAL;
  VALUE(d1) = weights.x / excess.x / excess.x;
  VALUE(d2) = weights.y / excess.y / excess.y;
  VALUE(x1) = x * excess.x;
  ITEM(parameters, 0) = flag;
  if (flag != OFF_DIAGONAL) {
    ITEM(parameters, 1) = top.x * excess.x;
    ITEM(parameters, 4) = bottom.y * excess.y;
  }
  if (flag != DIAGONAL) {
    ITEM(parameters, 2) = bottom.x * excess.y;
    ITEM(parameters, 3) = top.y * excess.x;
  }
}
