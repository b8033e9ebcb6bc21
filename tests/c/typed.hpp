// Writing one test for all four precisions.

#pragma once

#include <complex>
#include <limits>
#include <random>
#include <tuple>
#include <vector>

#include "check.h"

template <class T> using Real = decltype(std::abs(T()));
template <class T> constexpr bool is_complex = !std::is_same_v<T, Real<T>>;
template <class T> constexpr int precision = 2 * is_complex<T> + std::is_same_v<Real<T>, double>;

template <class T, class... Choices> auto pick(Choices... choices) {
  return std::get<precision<T>>(std::tuple(choices...));
}

#define IN_EACH_PRECISION(test) (test<float>(), test<double>(), test<std::complex<float>>(), test<std::complex<double>>())

template <class T> T number(double re, double im) {
  if constexpr (is_complex<T>) return T(re, im);
  else return T(re);
}

template <class T> T conjugate(T value) { return number<T>(std::real(value), -std::imag(value)); }

// Each part lies from 1 to 2 in size, so small triangular matrices are well conditioned.
template <class T> std::vector<T> random_values(size_t count) {
  if constexpr (std::is_integral_v<T>) return std::vector<T>(count, -7);
  static std::mt19937 source;
  auto part = [] { return (source() % 2 ? 1 : -1) * (1 + source() % 1000 / 1000.0); };
  std::vector<T> values(count);
  for (T &value : values) value = number<T>(part(), part());
  return values;
}

// Whether they agree to `roundings` units in the last place of the largest.
template <class T> bool agree(const std::vector<T> &actual, const std::vector<T> &expected, double roundings) {
  Real<T> largest = 0;
  for (T value : expected) largest = std::max(largest, std::abs(value));
  for (size_t i = 0; i < expected.size(); i++)
    if (!(std::abs(actual[i] - expected[i]) <= roundings * std::numeric_limits<Real<T>>::epsilon() * largest)) return false;
  return true;
}
