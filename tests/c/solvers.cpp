// The solvers of tephrite.h, on systems whose solutions are known.

#include "forms.hpp"

constexpr size_t n = 9, nrhs = 2;
constexpr double ROUNDINGS = 100;

// op(A) X, in a copy of `like`.
template <class T> Matrix<T> product(char trans, Matrix<T> a, Matrix<T> x, const Matrix<T> &like) {
  return like.with([&](auto i, auto j) {
    T sum = 0;
    for (size_t l = 0; l < x.rows; l++) sum += a.at(trans, i, l) * x(l, j);
    return sum;
  });
}

template <class T> Matrix<T> identity(const Matrix<T> &like) {
  return like.with([](auto i, auto j) { return T(i == j); });
}

// Its large entries lie on a cycle, so it is well conditioned, and its pivots are known.
template <class T> Matrix<T> general() {
  Matrix<T> a(n, n);
  for (size_t j = 0; j < n; j++) a((j + 1) % n, j) *= 40;
  return a;
}

template <class T> Matrix<T> definite() {
  Matrix<T> a(n, n);
  return a.with([&](auto i, auto j) { return i == j ? T(40) : i > j ? a(i, j) : conjugate(a(j, i)); });
}

static bool lies_in(char uplo, size_t i, size_t j) { return uplo == 'L' ? i >= j : i <= j; }

// One triangle, with rubbish in the other.
template <class T> Matrix<T> only(char uplo, Matrix<T> a) {
  return a.with([&](auto i, auto j) { return lies_in(uplo, i, j) ? a(i, j) : T(7); });
}

template <class T> void lu() {
  Matrix<T> a = general<T>(), x(n, nrhs), factors = a, b = product('N', a, x, x);
  int pivots[n], again[n];
  OK(CALL(gesv, n, nrhs, factors, +pivots, b));
  CHECK(b.is(x, ROUNDINGS));
  for (size_t j = 0; j < n; j++) CHECK(pivots[j] == int(std::min(j + 2, n)));

  Matrix<T> alone = a;
  OK(CALL(getrf, n, n, alone, +again));
  CHECK(alone.is(factors, ROUNDINGS) && !memcmp(again, pivots, sizeof pivots));
  for (char trans : {'N', 'T', 'C'}) {
    b = product(trans, a, x, x);
    OK(CALL(getrs, trans, n, nrhs, factors, +pivots, b));
    CHECK(b.is(x, ROUNDINGS));
  }
  OK(CALL(getri, n, factors, +pivots));
  CHECK(product('N', a, factors, a).is(identity(a), ROUNDINGS));

  again[n - 1] = n + 1;
  REFUSED(TEPHRITE_INVALID_ARGUMENT, "the pivot 10", CALL(getrs, 'N', n, nrhs, alone, +again, b));

  // A tall matrix has as many pivots as columns.
  alone = a, again[2] = -1;
  OK(CALL(getrf, n, 2, alone, +again));
  CHECK(again[1] == 3 && again[2] == -1 && alone(0, 0) == a(1, 0) && alone(0, 2) == a(0, 2));

  Matrix<T> singular = a.with([&](auto i, auto j) { return j == 3 ? T(0) : a(i, j); }), before = b;
  REFUSED(TEPHRITE_SINGULAR, "column 4", CALL(gesv, n, nrhs, singular, +again, b));
  CHECK(tephrite_last_info() == 4 && b.is(before) && again[n - 1] == n && again[2] == 4);
}

template <class T> void cholesky(char uplo) {
  Matrix<T> a = definite<T>(), x(n, nrhs), factor = only(uplo, a), alone = factor, b = product('N', a, x, x), c = b;
  OK(CALL(posv, uplo, n, nrhs, factor, b));
  CHECK(b.is(x, ROUNDINGS) && factor.is(only(uplo, factor)));
  OK(CALL(potrf, uplo, n, alone));
  OK(CALL(potrs, uplo, n, nrhs, alone, c));
  CHECK(c.is(x, ROUNDINGS));

  Matrix<T> triangle = a.with([&](auto i, auto j) { return lies_in(uplo, i, j) ? factor(i, j) : T(0); }), inverse = triangle;
  OK(CALL(trtri, uplo, 'N', n, inverse));
  CHECK(product('N', triangle, inverse, a).is(identity(a), ROUNDINGS));
  OK(CALL(potri, uplo, n, factor));
  inverse = a.with([&](auto i, auto j) { return lies_in(uplo, i, j) ? factor(i, j) : conjugate(factor(j, i)); });
  CHECK(product('N', a, inverse, a).is(identity(a), ROUNDINGS));

  a(5, 5) = -1;
  EXPECT(TEPHRITE_NOT_POSITIVE_DEFINITE, CALL(potrf, uplo, n, a));
  CHECK(tephrite_last_info() == 6);
}

// A real symmetric matrix is Hermitian.
#define HERMITIAN(name) pick<T>(tephrite_ssy##name, tephrite_dsy##name, tephrite_che##name, tephrite_zhe##name)
#define CALL_HERMITIAN(name, ...) in_current_form(HERMITIAN(name), HERMITIAN(name##_device), __VA_ARGS__)

// Large entries on the other diagonal give four pairs of eigenvalues, and a negative one in the middle.
template <class T> void indefinite(char uplo) {
  Matrix<T> entries(n, n), x(n, nrhs);
  Matrix<T> a = entries.with([&](auto i, auto j) { return i + j == n - 1 ? T(-60) : entries(std::max(i, j), std::min(i, j)); });
  Matrix<T> factors = only(uplo, a), alone = factors, b = product('N', a, x, x), c = b;
  int pivots[n], again[n], counts[3];
  OK(CALL(sysv, uplo, n, nrhs, factors, +pivots, b));
  CHECK(b.is(x, ROUNDINGS) && factors.is(only(uplo, factors)) && pivots[uplo == 'L' ? 0 : n - 1] == (uplo == 'L' ? -9 : -1));
  OK(CALL(sytrf, uplo, n, alone, +again));
  OK(CALL(sytrs, uplo, n, nrhs, alone, +again, c));
  CHECK(c.is(x, ROUNDINGS) && !memcmp(again, pivots, sizeof pivots));

  a = a.with([&](auto i, auto j) { return i == j ? T(std::real(a(i, i))) : i > j ? a(i, j) : conjugate(a(i, j)); });
  factors = only(uplo, a), b = c = product('N', a, x, x);
  OK(CALL_HERMITIAN(sv, uplo, n, nrhs, factors, +pivots, b));
  OK(CALL_HERMITIAN(trs, uplo, n, nrhs, factors, +pivots, c));
  OK(CALL_HERMITIAN(inertia, uplo, n, factors, +pivots, +counts));
  CHECK(b.is(x, ROUNDINGS) && c.is(x, ROUNDINGS) && counts[0] == 4 && counts[1] == 5 && counts[2] == 0);

  Matrix<T> singular = a.with([&](auto i, auto j) { return i == 4 || j == 4 ? T(0) : a(i, j); });
  EXPECT(TEPHRITE_SINGULAR, CALL_HERMITIAN(trf, uplo, n, singular, +pivots));
  OK(CALL_HERMITIAN(inertia, uplo, n, singular, +pivots, +counts));
  CHECK(counts[0] == 4 && counts[1] == 4 && counts[2] == 1);
}

template <class T> void determinants() {
  Matrix<T> a(2, 2);
  a(0, 0) = 1, a(0, 1) = number<T>(2, 1), a(1, 0) = 3, a(1, 1) = 4;
  const T expected = T(4) - T(3) * a(0, 1);
  int pivots[2];
  T sign;
  Real<T> log_abs;
  OK(CALL(getrf, 2, 2, a, +pivots));
  OK(CALL(gedet, 2, a, +pivots, &sign, &log_abs));
  CHECK(std::abs(sign * std::exp(log_abs) - expected) < 1e-5);

  a(0, 0) = 4, a(1, 0) = 2, a(1, 1) = 10;
  OK(CALL(potrf, 'L', 2, a));
  OK(CALL(podet, 2, a, &log_abs));
  CHECK(std::abs(log_abs - std::log(36.0)) < 1e-5);
}

template <class T> void condition_and_scaling() {
  using R = Real<T>;
  // It is its own factor L, and its inverse is {{1, 0, 0}, {-2, 1, 0}, {-2, 0, 1}}.
  Matrix<T> a(3, 3), lower = a.with([](auto i, auto j) { return T(i == j ? 1 : j == 0 ? 2 : 0); });
  R norm, rcond, r[3], c[3];
  OK(CALL(gecon, '1', 3, lower, 5, &rcond));
  CHECK(std::abs(rcond - 1.0 / 25) < 1e-6);
  OK(CALL(gecon, 'I', 3, lower, 3, &rcond));
  CHECK(std::abs(rcond - 1.0 / 9) < 1e-6);
  // L L^H is {{1, 2, 2}, {2, 5, 4}, {2, 4, 5}}, whose inverse has the norm 13.
  a = only('L', a.with([](auto i, auto j) { return T(j == 0 ? 1 + (i > 0) : 4 + (i == j)); }));
  OK(CALL(lanhe, 'L', 3, a, &norm));
  OK(CALL(pocon, 'L', 3, lower, norm, &rcond));
  CHECK(norm == 11 && std::abs(rcond - 1.0 / 143) < 1e-6);

  OK(CALL(poequ, 3, a, +r));
  CHECK(r[0] == 1 && r[1] == 0.5 && r[2] == 0.5);
  a = a.with([](auto i, auto j) { return T((1 << 3 * i) * (j == 1 ? 0.25 : 1)); });
  OK(CALL(geequ, 2, 3, a, +r, +c));
  CHECK(r[0] == 1 && r[1] == 0.125 && r[2] == 0.5 && c[0] == 1 && c[1] == 4 && c[2] == 1);
  Matrix<T> expected = a.with([&](auto i, auto j) { return i < 2 ? T(1) : a(i, j); });
  OK(CALL(laqge, 'A', 2, 3, a, +r, +c));
  CHECK(a.is(expected));
}

template <class T> void refinement() {
  using R = Real<T>;
  constexpr R EPSILON = std::numeric_limits<R>::epsilon();
  Matrix<T> a = general<T>(), p = definite<T>(), upper = only('U', p), factors = a, exact(n, nrhs), x = exact;
  Matrix<T> b = product('C', a, exact, exact), c = product('N', p, exact, exact);
  R rcond, growth, ferr[nrhs], berr[nrhs];
  int pivots[n];
  auto check_and_spoil = [&] {
    CHECK(x.is(exact, ROUNDINGS));
    CHECK(berr[1] >= 0 && berr[1] < 4 * EPSILON && ferr[1] > 4 * EPSILON && ferr[1] < ROUNDINGS * EPSILON);
    x = x.with([&](auto i, auto j) { return exact(i, j) + T(0.01); }), ferr[1] = berr[1] = -1;
  };
  x = x.with([](auto, auto) { return T(0); });
  OK(CALL(gesvx, 'C', n, nrhs, a, b, x, &rcond, +ferr, +berr, &growth));
  check_and_spoil();
  CHECK(rcond > 0.1 && rcond < 0.9 && growth > 0.9 && growth < 1.2);
  OK(CALL(posvx, 'U', n, nrhs, upper, c, x, &(rcond = 0), +ferr, +berr));
  check_and_spoil();
  CHECK(rcond > 0.1 && rcond < 0.9);
  OK(CALL(getrf, n, n, factors, +pivots));
  OK(CALL(gerfs, 'C', n, nrhs, a, factors, +pivots, b, x, +ferr, +berr));
  check_and_spoil();
  OK(CALL(potrf, 'U', n, factors = upper));
  OK(CALL(porfs, 'U', n, nrhs, upper, factors, c, x, +ferr, +berr));
  check_and_spoil();

  a(0, 0) = a(0, 1) = a(1, 0) = b(0, 0) = b(1, 0) = 1, a(1, 1) = 1 + EPSILON;
  REFUSED(TEPHRITE_ILL_CONDITIONED, "working precision", CALL(gesvx, 'N', 2, 1, a, b, x, &rcond, +ferr, +berr, &growth));
  CHECK(tephrite_last_info() == 3 && rcond < EPSILON / 2 && x(0, 0) == T(1) && x(1, 0) == T(0));
}

#define MIXED(name, ...) \
  in_current_form(pick<T>(0, tephrite_d##name, 0, tephrite_z##name), \
                  pick<T>(0, tephrite_d##name##_device, 0, tephrite_z##name##_device), __VA_ARGS__)

template <class T> void mixed_precision() {
  for (double size : {1.0, 1e60}) {
    auto sized = [&](Matrix<T> a) { return a.with([&](auto i, auto j) { return size * a(i, j); }); };
    Matrix<T> a = sized(general<T>()), p = sized(definite<T>()), exact(n, nrhs);
    for (bool is_definite : {false, true}) {
      Matrix<T> given = is_definite ? only('U', p) : a, before = given;
      Matrix<T> b = product('N', is_definite ? p : a, exact, exact), x = b;
      tephrite_route route;
      int pivots[n], steps;
      OK(is_definite ? MIXED(posv_mixed, 'U', n, nrhs, given, b, x, &route, &steps)
                     : MIXED(gesv_mixed, n, nrhs, given, +pivots, b, x, &route, &steps));
      CHECK(x.is(exact, ROUNDINGS) && given.is(before) == (size == 1) && (is_definite || pivots[0] == 2));
      CHECK(size == 1 ? route == TEPHRITE_ROUTE_REFINEMENT && steps > 0 : route == TEPHRITE_ROUTE_OUT_OF_RANGE);
    }
  }
}

#define WITH_Q(real, complex, ...) \
  in_current_form(pick<T>(tephrite_s##real, tephrite_d##real, tephrite_c##complex, tephrite_z##complex), \
                  pick<T>(tephrite_s##real##_device, tephrite_d##real##_device, tephrite_c##complex##_device, \
                          tephrite_z##complex##_device), __VA_ARGS__)

template <class T> void least_squares() {
  constexpr size_t k = 4;
  Matrix<T> square = general<T>(), a = Matrix<T>(n, k).with(square), factors = a;
  T tau[k];
  OK(CALL(geqrf, n, k, factors, +tau));
  Matrix<T> r = a.with([&](auto i, auto j) { return i <= j ? factors(i, j) : T(0); }), rebuilt = r;
  Matrix<T> q = square.with([&](auto i, auto j) { return j < k ? factors(i, j) : T(7); });
  OK(WITH_Q(orgqr, ungqr, n, n, k, q, +tau));
  CHECK(product('N', q, r, a).is(a, ROUNDINGS) && product('C', q, q, q).is(identity(q), ROUNDINGS));
  OK(WITH_Q(ormqr, unmqr, 'L', 'N', n, k, k, factors, +tau, rebuilt));
  CHECK(rebuilt.is(a, ROUNDINGS));
  Matrix<T> top = Matrix<T>(2, n).with(q);
  OK(WITH_Q(ormqr, unmqr, 'R', 'C', 2, n, k, factors, +tau, top));
  CHECK(top.is(identity(top), ROUNDINGS));

  // The residual is a column of Q that lies outside the range of A.
  Matrix<T> x(k, nrhs), b = product('N', a, x, Matrix<T>(n, nrhs));
  b = b.with([&](auto i, auto j) { return b(i, j) + q(i, k + j); });
  OK(CALL(gels, 'N', n, k, nrhs, factors = a, b));
  CHECK(x.with(b).is(x, ROUNDINGS));

  // A solution in the range of A has the least norm.
  Matrix<T> shortest = product('N', a, x, b), right = product('C', a, shortest, x);
  b = b.with([&](auto i, auto j) { return i < k ? right(i, j) : T(7); });
  OK(CALL(gels, 'C', n, k, nrhs, factors = a, b));
  CHECK(b.is(shortest, ROUNDINGS));

  factors = a.with([&](auto i, auto j) { return j == 2 ? T(0) : a(i, j); });
  REFUSED(TEPHRITE_RANK_DEFICIENT, "column 3", CALL(gels, 'N', n, k, nrhs, factors, b));
  CHECK(tephrite_last_info() == 3);
}

// Of three systems, the second has a zero column, and keeps its right-hand side.
template <class T> void batch(bool is_definite) {
  constexpr size_t count = 3;
  const char trans = is_definite ? 'N' : 'C';
  Matrix<T> a(n, n, count), b(n, nrhs, count), expected = b;
  for (size_t member = 0; member < count; member++) {
    Matrix<T> one = is_definite ? definite<T>() : general<T>(), x(n, nrhs);
    for (size_t i = 0; member == 1 && i < n; i++) one(i, 4) = 0;
    a = a.with(is_definite ? only('U', one) : one, member);
    if (member != 1) expected = expected.with(x, member), b = b.with(product(trans, one, x, x), member);
  }
  Vector<int> pivots(n * count), info(count);
  OK(is_definite ? CALL(potrf_batch, 'U', n, a, a.stride, info, count) : CALL(getrf_batch, n, a, a.stride, pivots, info, count));
  CHECK(info[0] == 0 && info[1] == 5 && info[2] == 0 && info[3] == -7);
  auto solve = [&] {
    info = Vector<int>(count);
    OK(is_definite ? CALL(potrs_batch, 'U', n, nrhs, a, a.stride, b, b.stride, info, count)
                   : CALL(getrs_batch, trans, n, nrhs, a, a.stride, pivots, b, b.stride, info, count));
  };
  solve();
  CHECK(b.is(expected, ROUNDINGS) && info[0] == 0 && info[1] == 5 && info[2] == 0);
  if (is_definite) return;
  for (size_t j = 0; j < n; j++) CHECK(pivots[2 * n + j] == int(std::min(j + 2, n)));
  pivots[0] = 0;
  solve();
  CHECK(info[0] == -1 && info[2] == 0);
}

template <class T> void solvers() {
  lu<T>(), cholesky<T>('L'), cholesky<T>('U'), indefinite<T>('L'), indefinite<T>('U'), determinants<T>();
  condition_and_scaling<T>(), refinement<T>();
  if constexpr (std::is_same_v<Real<T>, double>) mixed_precision<T>();
  least_squares<T>(), batch<T>(false), batch<T>(true);
}

int main() {
  in_every_form([] { IN_EACH_PRECISION(solvers); });
}
