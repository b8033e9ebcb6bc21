// The scalars of an iteration, as fft/scalars.rs places them. They are doubles, whatever the type of the vectors'
// elements, which the host defines as ITEM, with TO_ITEM to convert to it.

// What the vector routines write and read.
typedef struct {
  ITEM dots[2];
  // For each of the next updates y = a x + b y, its a and b.
  ITEM factors[4][2];
} Exchange;

typedef struct {
  // The norms are squared.
  double norm, target, iterations, has_stopped;
  T rho;
  double tau, theta;
  T alpha, omega;
} Scalars;

enum { QMR_ALPHA, QMR_UPDATE, QMR_END, BICGSTAB_ALPHA, BICGSTAB_OMEGA, BICGSTAB_END };

INLINE void set(__global Exchange *e, int update, T a, T b) {
  e->factors[update][0] = TO_ITEM(a);
  e->factors[update][1] = TO_ITEM(b);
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
__kernel void advance(const int step, MATRIX_OF(ITEM, exchange), MATRIX(scalars)) {
  if (get_global_id(0) > 0) return;
  __global Exchange *e = (__global Exchange *)FIRST(exchange);
  __global Scalars *s = (__global Scalars *)FIRST(scalars);
  for (int update = 0; update < 4; update++) set(e, update, ZERO, ONE);
  if (s->has_stopped != 0) return;
  const T first = convert_double2(e->dots[0]), second = convert_double2(e->dots[1]);

  if (step == QMR_ALPHA || step == BICGSTAB_ALPHA) {
    s->alpha = over(s->rho, first);
    if (!is_usable(s, s->alpha)) return;
    set(e, 0, s->alpha, ONE);
    set(e, 1, -s->alpha, ONE);
  } else if (step == QMR_UPDATE) {
    const double theta = first.x / s->tau, c = 1 / (1 + theta);
    if (!is_usable(s, c * s->alpha)) return;
    set(e, 0, c * s->alpha, c * s->theta * ONE);
    set(e, 1, ONE, ONE);
    set(e, 2, c * ONE, c * theta * ONE);
    set(e, 3, ONE, over(second, s->rho));
    s->rho = second;
    s->tau *= theta * c;
    s->theta = theta;
  } else if (step == QMR_END) {
    end_iteration(s, first.x);
  } else if (step == BICGSTAB_OMEGA) {
    s->omega = second.x > 0 ? first / second.x : ZERO;
    set(e, 0, s->omega, ONE);
    set(e, 1, -s->omega, ONE);
  } else {
    end_iteration(s, second.x);
    const T beta = times(over(first, s->rho), over(s->alpha, s->omega));
    if (!is_usable(s, beta)) return;
    set(e, 0, -s->omega, ONE);
    set(e, 1, ONE, beta);
    s->rho = first;
  }
}
