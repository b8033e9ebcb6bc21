// What the FFT solver needs beside the convolution.

// One component of Green's tensor, for all distances with no negative coordinate.
__kernel void tabulate(const int nx, const int ny, const int row, const int col, const double kd, const int filtered,
                       MATRIX(table)) {
  OPEN(table);
  const uint cell = get_global_id(0);
  if (cell >= table.rows) return;
  const double d[3] = {cell % nx, cell / nx % ny, cell / nx / ny};
  const Green g = green((double3)(d[0], d[1], d[2]), kd, filtered);
  AT(table, cell, 0) = (row == col ? g.isotropic : ZERO) + g.radial * (d[row] * d[col]);
}

// The scalars of an iteration, as fft/scalars.rs places them.
typedef struct {
  T dots[2];
  // For each of the next updates y = a x + b y, its a and b.
  T factors[4][2];
  // The norms are squared.
  double norm, target, iterations, has_stopped;
  T rho;
  double tau, theta;
  T alpha, omega;
} Scalars;

enum { QMR_ALPHA, QMR_UPDATE, QMR_END, BICGSTAB_ALPHA, BICGSTAB_OMEGA, BICGSTAB_END };

INLINE void set(__global Scalars *s, int update, T a, T b) {
  s->factors[update][0] = a;
  s->factors[update][1] = b;
}

// Stops at a breakdown, from which the host starts afresh.
INLINE bool is_usable(__global Scalars *s, T factor) {
  if (!isfinite(squared(factor)) || squared(factor) == 0) s->has_stopped = 1;
  return s->has_stopped == 0;
}

INLINE void end_iteration(__global Scalars *s, double norm) {
  s->norm = norm;
  s->iterations += 1;
  if (!(norm > s->target)) s->has_stopped = 1;
}

// Turns dot products into factors. Once it has stopped, the updates that are already queued change nothing.
__kernel void advance(const int step, MATRIX(scalars)) {
  if (get_global_id(0) > 0) return;
  __global Scalars *s = (__global Scalars *)FIRST(scalars);
  for (int update = 0; update < 4; update++) set(s, update, ZERO, ONE);
  if (s->has_stopped != 0) return;
  const T first = s->dots[0], second = s->dots[1];

  if (step == QMR_ALPHA || step == BICGSTAB_ALPHA) {
    s->alpha = over(s->rho, first);
    if (!is_usable(s, s->alpha)) return;
    set(s, 0, s->alpha, ONE);
    set(s, 1, -s->alpha, ONE);
  } else if (step == QMR_UPDATE) {
    const double theta = first.x / s->tau, c = 1 / (1 + theta);
    if (!is_usable(s, c * s->alpha)) return;
    set(s, 0, c * s->alpha, c * s->theta * ONE);
    set(s, 1, ONE, ONE);
    set(s, 2, c * ONE, c * theta * ONE);
    set(s, 3, ONE, over(second, s->rho));
    s->rho = second;
    s->tau *= theta * c;
    s->theta = theta;
  } else if (step == QMR_END) {
    end_iteration(s, first.x);
  } else if (step == BICGSTAB_OMEGA) {
    s->omega = second.x > 0 ? first / second.x : ZERO;
    set(s, 0, s->omega, ONE);
    set(s, 1, -s->omega, ONE);
  } else {
    end_iteration(s, second.x);
    const T beta = times(over(first, s->rho), over(s->alpha, s->omega));
    if (!is_usable(s, beta)) return;
    set(s, 0, -s->omega, ONE);
    set(s, 1, ONE, beta);
    s->rho = first;
  }
}
