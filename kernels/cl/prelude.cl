// Starts every program: the element type T, its arithmetic, and matrix arguments.

#if defined(ELEMENT_F64) || defined(ELEMENT_C64)
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double Real;
typedef double2 RealPair;
typedef double2 Real16Bytes;
#define DOUBLE 1
#define REAL_MIN DBL_MIN
#define REAL_MAX DBL_MAX
#else
typedef float Real;
typedef float2 RealPair;
typedef float4 Real16Bytes;
#define DOUBLE 0
#define REAL_MIN FLT_MIN
#define REAL_MAX FLT_MAX
#endif

#if defined(ELEMENT_C32) || defined(ELEMENT_C64)
typedef RealPair T;
#define COMPLEX 1
#elif defined(ELEMENT_U32)
typedef uint T;
#define COMPLEX 0
#else
typedef Real T;
#define COMPLEX 0
#endif

#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("unroll")
#define KERNEL(threads) __kernel __attribute__((reqd_work_group_size(threads, 1, 1))) void
#define ZERO ((T)(0))

// The widest access that GPUs make in one instruction.
#define PER_CHUNK (16 / (4 << (DOUBLE + COMPLEX)))
typedef union {
  Real16Bytes whole;
  T element[PER_CHUNK];
} Chunk;

#if COMPLEX
INLINE T from_real(Real x) { return (T)(x, 0); }
INLINE Real real_part(T x) { return x.x; }
INLINE T conjugate(T x) { return (T)(x.x, -x.y); }
INLINE Real abs1(T x) { return fabs(x.x) + fabs(x.y); }
INLINE bool is_zero(T x) { return x.x == 0 && x.y == 0; }
INLINE T mul(T a, T b) { return (T)(fma(a.x, b.x, -a.y * b.y), fma(a.x, b.y, a.y * b.x)); }
INLINE T add_product(T sum, T a, T b) {
  return (T)(fma(-a.y, b.y, fma(a.x, b.x, sum.x)), fma(a.y, b.x, fma(a.x, b.y, sum.y)));
}
// Smith's formula; halving first keeps its sums finite near the top of the range.
INLINE T divide(T a, T b) {
  if (fmax(fmax(fabs(a.x), fabs(a.y)), fmax(fabs(b.x), fabs(b.y))) > REAL_MAX / 2) {
    a *= (Real)0.5f;
    b *= (Real)0.5f;
  }
  if (fabs(b.x) < fabs(b.y)) {
    a = (T)(a.y, -a.x);
    b = (T)(b.y, -b.x);
  }
  const Real ratio = b.y / b.x;
  return (T)(fma(a.y, ratio, a.x), fma(-a.x, ratio, a.y)) / fma(b.y, ratio, b.x);
}
#else
INLINE T from_real(Real x) { return x; }
INLINE Real real_part(T x) { return x; }
INLINE T conjugate(T x) { return x; }
INLINE Real abs1(T x) { return fabs((Real)x); }
INLINE bool is_zero(T x) { return x == 0; }
INLINE T mul(T a, T b) { return a * b; }
INLINE T add_product(T sum, T a, T b) { return fma((Real)a, (Real)b, (Real)sum); }
INLINE T divide(T a, T b) { return a / b; }
#endif

INLINE T sub_product(T sum, T a, T b) { return add_product(sum, -a, b); }
INLINE T conjugate_if(bool wanted, T x) { return wanted ? conjugate(x) : x; }

// Whether multiplying by 1 / x is as good as dividing by x: the reciprocal neither overflows nor underflows.
INLINE bool has_reciprocal(T x) { return abs1(x) >= 2 * REAL_MIN && abs1(x) <= 1 / (2 * REAL_MIN); }
INLINE T reciprocal(T x) { return divide(from_real(1), x); }

// A matrix view is passed as two arguments: declare them with MATRIX(a), then OPEN(a) defines `Matrix a`.
typedef struct {
  long offset, row_stride, col_stride;
  int rows, cols, conjugated, unused;
} MatrixShape;

typedef struct {
  __global T *first;
  long row_stride, col_stride;
  int rows, cols;
  bool conjugated;
} Matrix;

INLINE Matrix open_matrix(__global T *buffer, MatrixShape s) {
  const Matrix a = {buffer + s.offset, s.row_stride, s.col_stride, s.rows, s.cols, s.conjugated != 0};
  return a;
}

INLINE Matrix transposed(Matrix a) {
  const Matrix t = {a.first, a.col_stride, a.row_stride, a.cols, a.rows, a.conjugated};
  return t;
}

#define MATRIX(a) __global T *a##_buffer, const MatrixShape a##_shape
#define OPEN(a) const Matrix a = open_matrix(a##_buffer, a##_shape)

// AT is the stored element; `entry` also applies the view's conjugation.
#define AT(a, row, col) (a).first[(row) * (a).row_stride + (col) * (a).col_stride]
INLINE T entry(Matrix a, int row, int col) { return conjugate_if(a.conjugated, AT(a, row, col)); }

// The entries of a matrix that a kernel works on.
#define WHOLE 0
#define LOWER 1
#define UPPER 2
INLINE bool in_part(int part, int row, int col) {
  return part == WHOLE || (part == LOWER ? row >= col : row <= col);
}
