// Starts every program: the element type T, its arithmetic, and matrix arguments.

#if defined(ELEMENT_F64) || defined(ELEMENT_C64)
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double Real;
typedef double2 RealPair;
typedef double2 Real16Bytes;
#define DOUBLE 1
#define REAL_MIN DBL_MIN
#else
typedef float Real;
typedef float2 RealPair;
typedef float4 Real16Bytes;
#define DOUBLE 0
#define REAL_MIN FLT_MIN
#endif

#if defined(ELEMENT_C32) || defined(ELEMENT_C64)
typedef RealPair T;
#define COMPLEX 1
#elif defined(ELEMENT_U32)
typedef uint T;
#define COMPLEX 0
#elif defined(ELEMENT_F16)
// Only the bits, as few devices have cl_khr_fp16: compute with `widened` values.
typedef ushort T;
#define COMPLEX 0
#else
typedef Real T;
#define COMPLEX 0
#endif

#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("unroll")
#define KERNEL(threads) __kernel __attribute__((reqd_work_group_size(threads, 1, 1))) void
// An unrolled loop over begin..end within 0..count. Constant bounds let it unroll before the loops around it do, which
// compilers need in order to keep arrays in registers.
#define UNROLLED(i, begin, end, count) UNROLL for (int i = 0; i < (count); i++) if ((begin) <= i && i < (end))
#define ROLLED _Pragma("unroll 1")
#define ZERO ((T)(0))
#define ROUNDOFF (DOUBLE ? 0x1p-53f : 0x1p-24f)

// Between a stored element and the type that it is computed in.
#ifdef ELEMENT_F16
#define ELEMENT_BYTES 2
typedef float Wide;
INLINE Wide widened(T x) { return vload_half(0, (const half *)&x); }
INLINE T narrowed(Wide x) {
  T bits;
  vstore_half_rte(x, 0, (half *)&bits);
  return bits;
}
#else
#define ELEMENT_BYTES (4 << (DOUBLE + COMPLEX))
typedef T Wide;
INLINE Wide widened(T x) { return x; }
INLINE T narrowed(Wide x) { return x; }
#endif

// The widest access that GPUs make in one instruction.
#define PER_CHUNK (16 / ELEMENT_BYTES)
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
// A real factor, such as one, keeps a NaN or an infinity in its own part.
INLINE T scaled(T factor, T x) { return factor.y == 0 ? x * factor.x : mul(factor, x); }
INLINE T add_product(T sum, T a, T b) {
  return (T)(fma(-a.y, b.y, fma(a.x, b.x, sum.x)), fma(a.y, b.x, fma(a.x, b.y, sum.y)));
}
// Smith's formula, for values well inside the range.
INLINE T reciprocal(T b) {
  const bool upright = fabs(b.x) < fabs(b.y);
  const Real larger = upright ? b.y : b.x, smaller = upright ? b.x : b.y;
  const Real ratio = smaller / larger, size = 1 / fma(smaller, ratio, larger);
  return upright ? (T)(ratio * size, -size) : (T)(size, -ratio * size);
}
#else
INLINE T from_real(Real x) { return x; }
INLINE Real real_part(T x) { return x; }
INLINE T conjugate(T x) { return x; }
INLINE Real abs1(T x) { return fabs((Real)x); }
INLINE bool is_zero(T x) { return x == 0; }
INLINE T mul(T a, T b) { return a * b; }
INLINE T scaled(T factor, T x) { return factor * x; }
INLINE T add_product(T sum, T a, T b) { return fma((Real)a, (Real)b, (Real)sum); }
INLINE T reciprocal(T b) { return 1 / b; }
#endif

INLINE T sub_product(T sum, T a, T b) { return add_product(sum, -a, b); }
INLINE bool is_finite(T x) { return is_zero(x * (Real)0); }
INLINE T conjugate_if(bool wanted, T x) { return wanted ? conjugate(x) : x; }

// Dividing by multiplication. A power of two, applied to both sides, keeps the reciprocal inside the range.
typedef struct {
  T inverse;
  Real scale;
} Divisor;

INLINE Divisor divisor_of(T x) {
  const Real size = abs1(x), scale = size < 2 * REAL_MIN ? 0x1p60f : size > 1 / (2 * REAL_MIN) ? 0x1p-60f : 1;
  const Divisor divisor = {reciprocal(x * scale), scale};
  return divisor;
}
INLINE T over(T x, Divisor divisor) { return mul(x * divisor.scale, divisor.inverse); }

// A matrix view is passed as two arguments: declare them with MATRIX(a), then OPEN(a) defines `Matrix a`.
typedef struct {
  long offset, row_stride, col_stride;
  int rows, cols, conjugated, zero;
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

// A build parameter that tells a layout, or with ANY_LAYOUT, what is found when the kernel runs.
#define ANY_LAYOUT 2
#define LAYOUT(parameter, found) ((parameter) == ANY_LAYOUT ? (found) : (parameter))

// A strided batch is its first matrix and the distance to the next. OPEN_MEMBER(a, index) defines `Matrix a`.
#define MATRICES(a) MATRIX(a), const long a##_stride
#define OPEN_MEMBER(a, index) const Matrix a = open_matrix(a##_buffer + (long)(index) * a##_stride, a##_shape)

// AT is the stored element; `entry` also applies the view's conjugation.
#define AT(a, row, col) (a).first[(row) * (a).row_stride + (col) * (a).col_stride]
INLINE T entry(Matrix a, int row, int col) { return conjugate_if(a.conjugated, AT(a, row, col)); }

// A column or a matrix of 32-bit indices, and zeroed words for one launch's atomics.
#define INDICES(p) __global uint *p##_buffer, const MatrixShape p##_shape
#define INDEX(p, i) p##_buffer[p##_shape.offset + (i) * p##_shape.row_stride]
#define INDEX_AT(p, i, col) (&INDEX(p, i))[(col) * p##_shape.col_stride]
#define COUNTERS(c) volatile __global uint *c##_buffer, const int c##_index
#define COUNTER(c, i) (c##_buffer + c##_index + (i))

// The entries of a matrix that a kernel works on.
#define WHOLE 0
#define LOWER 1
#define UPPER 2
INLINE bool in_part(int part, int row, int col) {
  return part == WHOLE || (part == LOWER ? row >= col : row <= col);
}
