// The field of one dipole at another, with lengths in cells. green/ has the CPU's form.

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

// The tensor between two cells. `means` has its six components for the distances in a box, where it is integrated.
#define GREEN const double kd, const int filtered, const int reach_x, const int reach_y, const int reach_z, \
              MATRIX(means)
#define COUPLING(distance) coupling(distance, kd, filtered, reach_x, reach_y, reach_z, FIRST(means))

typedef struct {
  Green point;
  double3 distance;
  // Unless it is null, this replaces `point`.
  __global const T *mean;
} Coupling;

INLINE Coupling coupling(double3 distance, double kd, int filtered, int nx, int ny, int nz, __global const T *means) {
  const int3 cell = convert_int3(fabs(distance));
  Coupling c = {green(distance, kd, filtered), distance, 0};
  if (cell.x < nx && cell.y < ny && cell.z < nz) c.mean = means + 6 * (cell.x + nx * (cell.y + (long)ny * cell.z));
  return c;
}

INLINE double along_axis(double3 vector, int axis) { return axis == 0 ? vector.x : axis == 1 ? vector.y : vector.z; }

INLINE T component(Coupling c, int row, int col) {
  const double dyad = along_axis(c.distance, row) * along_axis(c.distance, col);
  if (c.mean) return row == col ? c.mean[row] : clamp(dyad, -1.0, 1.0) * c.mean[6 - row - col];
  return (row == col ? c.point.isotropic : ZERO) + c.point.radial * dyad;
}

// The distance that a row of a table over a box stands for.
INLINE double3 distance_at(uint row, int nx, int ny) {
  return (double3)((double)(row % nx), (double)(row / nx % ny), (double)(row / nx / ny));
}
