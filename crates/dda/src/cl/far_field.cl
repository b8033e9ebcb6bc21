// The steps around the far field's GEMM. far_field/host.rs is the CPU's form.

// A frame is X, Y and the direction of the wave. A direction is a column of exp(i theta), exp(i alpha) and
// the weight.
#define FRAME const double xx, const double xy, const double xz, const double yx, const double yy, const double yz, \
              const double sx, const double sy, const double sz

typedef struct {
  double3 towards, parallel, perpendicular;
} Observer;

INLINE Observer observer(double3 x, double3 y, double3 s, T theta, T alpha) {
  const double3 in_plane = alpha.y * x + alpha.x * y;
  const Observer o = {theta.x * s + theta.y * in_plane, theta.x * in_plane - theta.y * s, alpha.x * x - alpha.y * y};
  return o;
}

#define OBSERVER(direction) \
  observer((double3)(xx, xy, xz), (double3)(yx, yy, yz), (double3)(sx, sy, sz), AT(directions, 0, direction), \
           AT(directions, 1, direction))

// Puts the moments for X and Y at their sites and layers. A `width` of zero gives each dipole a site of its own.
__kernel void arrange(MATRIX_OF(uint, voxels), const long width, MATRIX(moments), MATRIX(arranged)) {
  OPEN(moments); OPEN(arranged);
  const long dipole = get_global_id(0);
  if (dipole >= moments.rows / 3) return;
  const uint4 voxel = vload4(dipole, FIRST(voxels));
  const long site = width ? voxel.x + width * voxel.y : dipole, layer = width ? voxel.z : 0;
  UNROLL for (int i = 0; i < 6; i++) AT(arranged, site, 6 * layer + i) = AT(moments, 3 * dipole + i % 3, i / 3);
}

__kernel void find_phases(MATRIX(directions), FRAME, const double kd, MATRIX_OF(double, sites), MATRIX(phases)) {
  OPEN(directions); OPEN(phases);
  const long direction = get_global_id(0) % phases.rows, site = get_global_id(0) / phases.rows;
  if (site >= phases.cols) return;
  AT(phases, direction, site) = cis(-kd * dot(OBSERVER(direction).towards, vload3(site, FIRST(sites))));
}

INLINE T along(double3 axis, const T *field) { return axis.x * field[0] + axis.y * field[1] + axis.z * field[2]; }

// Adds up the layers, and resolves the fields into [[S2, S3], [S4, S1]], but for their common factor.
INLINE void resolve(Observer o, T alpha, double kd, __global const T *sums, long stride, int count, T jones[2][2]) {
  T fields[6] = {ZERO, ZERO, ZERO, ZERO, ZERO, ZERO};
  for (int layer = 0; layer < count; layer++) {
    const T phase = cis(-kd * o.towards.z * (layer - 0.5 * (count - 1)));
    UNROLL for (int i = 0; i < 6; i++) fields[i] += times(phase, sums[(6 * layer + i) * stride]);
  }
  UNROLL for (int row = 0; row < 2; row++) {
    const double3 axis = row ? o.perpendicular : o.parallel;
    const T x = along(axis, fields), y = along(axis, fields + 3);
    jones[row][0] = alpha.y * x + alpha.x * y;
    jones[row][1] = alpha.x * x - alpha.y * y;
  }
}

#define RESOLVE(direction, jones)                                                                           \
  resolve(OBSERVER(direction), AT(directions, 1, direction), kd, &AT(layers, direction, 0), layers.col_stride, \
          layers.cols / 6, jones)

// Stores each direction's amplitude matrix, by rows.
__kernel void store(MATRIX(directions), FRAME, const double kd, MATRIX(layers), MATRIX(amplitudes)) {
  OPEN(directions); OPEN(layers); OPEN(amplitudes);
  const long direction = get_global_id(0);
  if (direction >= layers.rows) return;
  T jones[2][2];
  RESOLVE(direction, jones);
  UNROLL for (int i = 0; i < 4; i++) AT(amplitudes, i, direction) = jones[i / 2][i % 2];
}

// Adds the Kronecker product of the amplitude matrix and its conjugate to `coherency`.
__kernel void accumulate(MATRIX(directions), FRAME, const double kd, const double weight, MATRIX(layers),
                         MATRIX(coherency)) {
  OPEN(directions); OPEN(layers); OPEN(coherency);
  const long direction = get_global_id(0);
  if (direction >= layers.rows) return;
  T jones[2][2];
  RESOLVE(direction, jones);
  const double share = weight * AT(directions, 2, direction).x;
  UNROLL for (int i = 0; i < 16; i++)
    AT(coherency, i, direction) += share * times(jones[i / 8][i / 2 % 2], conjugate(jones[i / 4 % 2][i % 2]));
}
