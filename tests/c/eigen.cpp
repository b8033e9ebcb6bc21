// The eigensolvers of tephrite.h, held to their equations.

#include <cmath>

#include "forms.hpp"

constexpr size_t n = 9;
constexpr double ROUNDINGS = 300;

#define HERMITIAN(name) pick<T>(tephrite_ssy##name, tephrite_dsy##name, tephrite_che##name, tephrite_zhe##name)
#define CALL_HERMITIAN(name, ...) in_current_form(HERMITIAN(name), HERMITIAN(name##_device), __VA_ARGS__)

template <class T> Matrix<T> hermitian(Real<T> shift) {
  Matrix<T> a(n, n);
  return a.with([&](auto i, auto j) { return i == j ? T(std::real(a(i, i)) + shift) : i > j ? a(i, j) : conjugate(a(j, i)); });
}

// One triangle, with rubbish in the other.
template <class T> Matrix<T> only(char uplo, Matrix<T> a) {
  return a.with([&](auto i, auto j) { return (uplo == 'L' ? i >= j : i <= j) ? a(i, j) : T(7); });
}

// op(A) X, in a copy of X.
template <class T> Matrix<T> product(Matrix<T> a, Matrix<T> x, char trans = 'N') {
  return x.with([&](auto i, auto j) {
    T sum = 0;
    for (size_t l = 0; l < n; l++) sum += a.at(trans, i, l) * x(l, j);
    return sum;
  });
}

// Whether the first `count` columns of A X are those of B X times their values, and none of them is zero.
template <class T> bool are_pairs(Matrix<T> ax, Matrix<T> bx, const Real<T> *w, size_t count) {
  std::vector<T> left, right;
  for (size_t j = 0; j < count; j++) {
    Real<T> size = 0;
    for (size_t i = 0; i < n; i++) left.push_back(ax(i, j)), right.push_back(bx(i, j) * w[j]), size += std::abs(bx(i, j));
    if (!(size > 0.01) || (j > 0 && !(w[j] > w[j - 1]))) return false;
  }
  return agree(left, right, ROUNDINGS);
}

template <class R> bool same_values(const R *found, const R *expected, size_t count) {
  return agree(std::vector(found, found + count), std::vector(expected, expected + count), ROUNDINGS);
}

template <class T> void ordinary(char uplo) {
  Matrix<T> a = hermitian<T>(0), given = only(uplo, a), x = given;
  Real<T> w[n], part[n];
  int m = -1;
  OK(CALL_HERMITIAN(evd, 'N', uplo, n, x, +part));
  CHECK(x.is(given));
  OK(CALL_HERMITIAN(evd, 'V', uplo, n, x, +w));
  CHECK(are_pairs(product(a, x), x, w, n) && same_values(part, w, n) && given.with(x).is(x));

  OK(CALL_HERMITIAN(evdx, 'V', 'I', uplo, n, x = given, 0, 0, 2, 4, &m, +part));
  CHECK(m == 3 && same_values(part, w + 1, 3) && are_pairs(product(a, x), x, part, 3));
  OK(CALL_HERMITIAN(evdx, 'V', 'V', uplo, n, x = given, (w[6] + w[7]) / 2, INFINITY, 0, 0, &m, +part));
  CHECK(m == 2 && same_values(part, w + 7, 2) && are_pairs(product(a, x), x, part, 2));
  OK(CALL_HERMITIAN(evdx, 'V', 'V', uplo, n, x = given, 100, 200, 0, 0, &m, +part));
  CHECK(m == 0 && x.is(given));
  OK(CALL_HERMITIAN(evdx, 'V', 'I', uplo, 0, x, 0, 0, 1, 0, &(m = -1), +part));
  CHECK(m == 0);

  REFUSED(TEPHRITE_INVALID_ARGUMENT, "jobz is 'X'", CALL_HERMITIAN(evd, 'X', uplo, n, x, +w));
  REFUSED(TEPHRITE_INVALID_ARGUMENT, "il is 0", CALL_HERMITIAN(evdx, 'V', 'I', uplo, n, x, 0, 0, 0, 4, &m, +w));
  REFUSED(TEPHRITE_INVALID_ARGUMENT, "iu is 10", CALL_HERMITIAN(evdx, 'V', 'I', uplo, n, x, 0, 0, 1, 10, &m, +w));
  REFUSED(TEPHRITE_INVALID_ARGUMENT, "no number", CALL_HERMITIAN(evdx, 'V', 'V', uplo, n, x, 1, 1, 0, 0, &m, +w));
  CHECK(x.is(given));
  x(4, 4) = NAN;
  REFUSED(TEPHRITE_INVALID_ARGUMENT, "not finite", CALL_HERMITIAN(evd, 'V', uplo, n, x, +w));
}

template <class T> void generalized(int itype, char uplo) {
  Matrix<T> a = hermitian<T>(0), b = hermitian<T>(40), x = only(uplo, a), factor = only(uplo, b), expected = factor;
  Real<T> w[n], part[n];
  int m = -1;
  auto solves = [&](const Real<T> *values, size_t count) {
    if (itype == 1) return are_pairs(product(a, x), product(b, x), values, count);
    return are_pairs(itype == 2 ? product(a, product(b, x)) : product(b, product(a, x)), x, values, count);
  };
  OK(CALL_HERMITIAN(gvd, itype, 'V', uplo, n, x, factor, +w));
  OK(CALL(potrf, uplo, n, expected));
  CHECK(solves(w, n) && factor.is(expected, ROUNDINGS));
  OK(CALL_HERMITIAN(gvdx, itype, 'V', 'I', uplo, n, x = only(uplo, a), factor = b, 0, 0, 8, 9, &m, +part));
  CHECK(m == 2 && same_values(part, w + 7, 2) && solves(part, 2));

  b(5, 5) = -1;
  REFUSED(TEPHRITE_INVALID_ARGUMENT, "itype", CALL_HERMITIAN(gvd, 4, 'V', uplo, n, x, factor, +w));
  EXPECT(TEPHRITE_NOT_POSITIVE_DEFINITE, CALL_HERMITIAN(gvd, itype, 'V', uplo, n, x = a, factor = b, +w));
  CHECK(tephrite_last_info() == 6 && x.is(a) && factor.is(b));
}

// Of three matrices, the second has a NaN.
template <class T> void batch() {
  constexpr size_t count = 3;
  std::vector members{hermitian<T>(0), hermitian<T>(NAN), hermitian<T>(0)};
  Matrix<T> a(n, n, count);
  for (size_t member = 0; member < count; member++) a = a.with(only('U', members[member]), member);
  Vector<Real<T>> w(n * count);
  Vector<int> info(count);
  OK(CALL_HERMITIAN(ev_batch, 'V', 'U', n, a, a.stride, w, info, count));
  CHECK(info[0] == 0 && info[1] == 1 && info[2] == 0 && info[3] == -7 && std::isnan(w[n]));
  for (size_t member : {0, 2}) {
    Matrix<T> x = members[member].with([&](auto i, auto j) { return a(i, j, member); });
    CHECK(are_pairs(product(members[member], x), x, &w[member * n], n));
  }
}

template <class T> void eigensolvers() {
  ordinary<T>('L'), ordinary<T>('U'), batch<T>();
  generalized<T>(1, 'L'), generalized<T>(2, 'U'), generalized<T>(3, 'L');
}

int main() {
  in_every_form([] { IN_EACH_PRECISION(eigensolvers); });
}
