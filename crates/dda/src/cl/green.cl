// The field of one dipole at another, with lengths in cells. green.rs is the CPU's form.

// E1(i x) = -Ci(x) + i (Si(x) - pi / 2), by its series or its continued fraction.
static T exponential_integral(double x) {
  if (x < 2) {
    T sum = (T)(-0.5772156649015329 - log(x), -M_PI_2), power = ONE;
    ROLLED for (int k = 1; k < 25; k++) {
      power = times(power, (T)(0, -x / k));
      sum -= power / k;
    }
    return sum;
  }
  T tail = ZERO;
  ROLLED for (int k = 4 + (int)(200 / x); k > 0; k--) tail = over((T)(k * k, 0), (T)(2 * k + 1, x) - tail);
  return over(cis(-x), (T)(1, x) - tail);
}

// Green's tensor is isotropic I + radial d d^T at the distance d.
typedef struct {
  T isotropic, radial;
} Green;

// It is zero at no distance.
INLINE Green green(double3 distance, double kd, int filtered) {
  Green g = {ZERO, ZERO};
  const double r2 = dot(distance, distance), r = sqrt(r2), x = kd * r;
  if (r2 == 0) return g;
  const T wave = cis(x);
  g.isotropic = times(wave, (T)(x * x - 1, x));
  g.radial = times(wave, (T)(3 - x * x, -3 * x));
  if (filtered) {
    const double y = M_PI * r;
    const T above = exponential_integral(y + x), below = exponential_integral(y - x), cut = cis(y);
    const double a = below.x - above.x, b = -above.y - below.y;
    const double g0 = (a * wave.y + b * wave.x) / M_PI;
    const double g2 = (x * (a * wave.x - b * wave.y) + 2.0 / 3.0 * (y * cut.x - 4 * cut.y)) / M_PI - g0;
    g.isotropic.x -= g2 + x * x * g0;
    g.radial.x += 3 * g2 + x * x * g0;
  }
  g.isotropic /= r2 * r;
  g.radial /= r2 * r2 * r;
  return g;
}
