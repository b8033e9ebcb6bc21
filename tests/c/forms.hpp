// Calling a routine of tephrite.h in its host or its device form, on matrices with padding around them.

#pragma once

#include <functional>

#include "typed.hpp"

inline tephrite_context *cx;
inline tephrite_order order;
inline bool on_device;

// `count` matrices, stored in the current order. The host's values are current between calls.
template <class T> struct Matrix {
  static constexpr size_t OFFSET = 3;
  size_t rows, cols, ld, stride;
  std::vector<T> values;

  Matrix(size_t rows, size_t cols, size_t count = 1) : rows(rows), cols(cols) {
    ld = 2 + (order == TEPHRITE_ROW_MAJOR ? cols : rows);
    stride = ld * (order == TEPHRITE_ROW_MAJOR ? rows : cols) + 5;
    values = random_values<T>(OFFSET + stride * count);
  }

  T &operator()(size_t i, size_t j, size_t member = 0) {
    return values[OFFSET + member * stride + (order == TEPHRITE_ROW_MAJOR ? i * ld + j : i + j * ld)];
  }

  // An entry of op(A).
  T at(char trans, size_t i, size_t j, size_t member = 0) {
    T entry = strchr("TC", trans) ? (*this)(j, i, member) : (*this)(i, j, member);
    return strchr("CR", trans) ? conjugate(entry) : entry;
  }

  // A copy with other entries, and the same padding.
  Matrix with(std::function<T(size_t, size_t)> entry, size_t member = 0) const {
    Matrix changed = *this;
    for (size_t i = 0; i < rows; i++)
      for (size_t j = 0; j < cols; j++) changed(i, j, member) = entry(i, j);
    return changed;
  }

  bool is(const Matrix &expected, double roundings = 0) const { return agree(values, expected.values, roundings); }
};

// Stands for a vector where a Matrix is passed: it has no leading dimension.
template <class T> struct Vector : Matrix<T> {
  explicit Vector(size_t len) : Matrix<T>(order == TEPHRITE_ROW_MAJOR ? 1 : len, order == TEPHRITE_ROW_MAJOR ? len : 1) {}
  T &operator[](size_t i) { return this->values[this->OFFSET + i]; }
};

// The buffers of one call. Their contents go back to the host when it ends.
struct Uploads {
  std::vector<std::tuple<void *, size_t, cl_mem>> all;

  cl_mem of(void *values, size_t bytes) {
    for (auto [known, _, buffer] : all)
      if (known == values) return buffer;
    return std::get<2>(all.emplace_back(values, bytes, new_buffer(tephrite_cl_context(cx), bytes, values)));
  }

  ~Uploads() {
    for (auto [values, bytes, buffer] : all) {
      OK(clEnqueueReadBuffer(tephrite_cl_queue(cx), buffer, CL_TRUE, 0, bytes, values, 0, nullptr, nullptr));
      OK(clReleaseMemObject(buffer));
    }
  }
};

template <class V> auto in_host_form(const V &value) { return std::tuple(value); }
template <class T> auto in_host_form(Matrix<T> &a) { return std::tuple(&a(0, 0), a.ld); }
template <class T> auto in_host_form(Vector<T> &x) { return std::tuple(&x[0]); }
template <class V> auto in_device_form(Uploads &, const V &value) { return std::tuple(value); }
template <class T> auto in_device_form(Uploads &uploads, Matrix<T> &a) {
  return std::tuple(uploads.of(a.values.data(), a.values.size() * sizeof(T)), a.OFFSET, a.ld);
}
template <class T> auto in_device_form(Uploads &uploads, Vector<T> &x) {
  return std::tuple(uploads.of(x.values.data(), x.values.size() * sizeof(T)), x.OFFSET);
}

template <class Host, class Device, class... Arguments> int in_current_form(Host host, Device device, Arguments &&...arguments) {
  if (!on_device) return std::apply(host, std::tuple_cat(std::tuple(cx, order), in_host_form(arguments)...));
  Uploads uploads;
  return std::apply(device, std::tuple_cat(std::tuple(cx, order), in_device_form(uploads, arguments)...));
}

#define TYPED(name) pick<T>(tephrite_s##name, tephrite_d##name, tephrite_c##name, tephrite_z##name)
#define CALL(name, ...) in_current_form(TYPED(name), TYPED(name##_device), __VA_ARGS__)

// Runs a test in both orders: in host memory with and without a device, and in device memory.
inline void in_every_form(std::function<void()> test) {
  for (int form = 0; form < 3; form++) {
    OK(tephrite_create(&cx, form ? nullptr : "host", form ? TEPHRITE_REQUIRE_OPENCL : 0, 0));
    on_device = form == 2;
    for (auto each : {TEPHRITE_ROW_MAJOR, TEPHRITE_COLUMN_MAJOR}) {
      order = each;
      snprintf(current_case, sizeof current_case, "form %d, order %d", form, order);
      test();
    }
    OK(tephrite_destroy(cx));
  }
}
