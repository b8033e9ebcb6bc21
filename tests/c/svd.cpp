// The SVD, pivoted QR and least squares of any rank of tephrite.h, held to their equations.

#include <cmath>

#include "forms.hpp"

constexpr double ROUNDINGS = 300;

template <class T> Matrix<T> recomposed(Matrix<T> a, Matrix<T> &u, const Real<T> *s, Matrix<T> &vt, size_t member = 0) {
  return a.with([&](auto i, auto j) {
    T sum = 0;
    for (size_t l = 0; l < std::min(a.rows, a.cols); l++) sum += u(i, l, member) * s[l] * vt(l, j, member);
    return sum;
  }, member);
}

template <class T> void decomposition(size_t m, size_t n, char job) {
  size_t k = std::min(m, n);
  Matrix<T> a(m, n), given = a, u(m, job == 'A' ? m : k), vt(job == 'A' ? n : k, n), unused = u;
  std::vector<Real<T>> s(k), alone(k);
  OK(CALL(gesvd, 'N', 'N', m, n, a, alone.data(), u, vt));
  CHECK(u.is(unused));
  OK(CALL(gesvd, job, job, m, n, a, s.data(), u, vt));
  CHECK(a.is(given) && recomposed(a, u, s.data(), vt).is(a, ROUNDINGS) && agree(alone, s, ROUNDINGS) && s[0] > s[1]);
  REFUSED(TEPHRITE_INVALID_ARGUMENT, "jobu is 'O'", CALL(gesvd, 'O', job, m, n, a, s.data(), u, vt));
  a(1, 1) = INFINITY;
  REFUSED(TEPHRITE_INVALID_ARGUMENT, "not finite", CALL(gesvd, job, job, m, n, a, s.data(), u, vt));
}

// Of three matrices, the second has a NaN.
template <class T> void batch() {
  constexpr size_t m = 6, n = 4, count = 3;
  Matrix<T> a(m, n, count), u(m, n, count), vt(n, n, count);
  Vector<Real<T>> s(n * count);
  Vector<int> info(count);
  a(0, 0, 1) = NAN;
  OK(CALL(gesvd_batch, 'S', 'S', m, n, a, a.stride, s, u, u.stride, vt, vt.stride, info, count));
  CHECK(info[0] == 0 && info[1] == 1 && info[2] == 0 && info[3] == -7);
  a(0, 0, 1) = 0;
  for (size_t member : {0, 2}) CHECK(recomposed(a, u, &s[member * n], vt, member).is(a, ROUNDINGS));
}

// Column j has the length of about 4 to the j. Q keeps the lengths, so those of R tell the columns apart.
template <class T> void pivoted(int leading, std::vector<int> expected) {
  constexpr size_t m = 7, n = 4;
  Matrix<T> a(m, n);
  a = a.with([&](auto i, auto j) { return (a(i, j) + T(i == j ? 20 : 0)) * Real<T>(1 << 2 * j); });
  Matrix<T> r = a;
  std::vector<int> jpvt = {0, leading, 0, 0};
  T tau[n];
  OK(CALL(geqp3, m, n, r, jpvt.data(), +tau));
  CHECK(jpvt == expected);
  std::vector<Real<T>> found(n), lengths(n);
  for (size_t j = 0; j < n; j++)
    for (size_t i = 0; i < m; i++) found[j] += i <= j ? std::norm(r(i, j)) : 0, lengths[j] += std::norm(a(i, jpvt[j] - 1));
  Real<T> rcond;
  OK(CALL(trcon, 'U', n, r, &rcond));
  CHECK(agree(found, lengths, ROUNDINGS) && 0.003 < rcond && rcond < 0.03);
}

// Two equal columns share their coefficient, and a third of another size keeps its own unless a cutoff drops it.
template <class T> void any_rank() {
  constexpr size_t m = 4, n = 3;
  Matrix<T> a(m, n), b(m, 1);
  a = a.with([](auto i, auto j) { return T(j < 2 ? i == 0 : i == 1 ? 0x1p-70 : 0); });
  b = b.with([](auto i, auto) { return T(i == 1 ? 0x1p-70 : 2); });
  Matrix<T> x = b;
  Real<T> s[n];
  int rank;
  OK(CALL(gelsd, m, n, 1, a, x, nullptr, -1, &rank));
  CHECK(rank == 2 && agree<T>({x(0, 0), x(1, 0), x(2, 0), std::abs(x(3, 0))}, {1, 1, 1, T(std::sqrt(8))}, ROUNDINGS));
  OK(CALL(gelsd, m, n, 1, a, x = b, +s, 1e-3f, &rank));
  CHECK(rank == 1 && agree<T>({x(0, 0), x(1, 0), x(2, 0), s[0] * s[0]}, {1, 1, 0, 2}, ROUNDINGS));
}

template <class T> void all() {
  decomposition<T>(9, 5, 'S'), decomposition<T>(4, 7, 'A'), batch<T>(), any_rank<T>();
  pivoted<T>(0, {4, 3, 2, 1}), pivoted<T>(7, {2, 4, 3, 1});
}

int main() {
  in_every_form([] { IN_EACH_PRECISION(all); });
}
