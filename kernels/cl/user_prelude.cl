// Starts the programs of `Kernel::build`. Users rely on what it defines, and on what it does not: a new name must begin
// with `tephrite_`.

#if defined(ELEMENT_F64) || defined(ELEMENT_C64)
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#if defined(ELEMENT_F32)
typedef float T;
#elif defined(ELEMENT_F64)
typedef double T;
#elif defined(ELEMENT_C32)
typedef float2 T;
#elif defined(ELEMENT_C64)
typedef double2 T;
#elif defined(ELEMENT_F16)
typedef ushort T;
#else
typedef uint T;
#endif

typedef struct {
  long offset, row_stride, col_stride;
  int rows, cols, conjugated, zero;
} tephrite_shape;

typedef struct {
  __global T *first;
  long row_stride, col_stride;
  int rows, cols, conjugated;
} tephrite_matrix;

#define MATRIX_OF(Type, a) __global Type *tephrite_buffer_##a, const tephrite_shape tephrite_shape_##a
#define FIRST(a) (tephrite_buffer_##a + tephrite_shape_##a.offset)
#define MATRIX(a) __global T *tephrite_buffer_##a, const tephrite_shape tephrite_shape_##a
#define MATRICES(a) MATRIX(a), const long tephrite_stride_##a
#define tephrite_open(a, start, s) \
  const tephrite_matrix a = {start + s.offset, s.row_stride, s.col_stride, s.rows, s.cols, s.conjugated}
#define OPEN(a) tephrite_open(a, tephrite_buffer_##a, tephrite_shape_##a)
#define OPEN_MEMBER(a, index) tephrite_open(a, tephrite_buffer_##a + (index) * tephrite_stride_##a, tephrite_shape_##a)
#define AT(a, row, col) (a).first[(row) * (a).row_stride + (col) * (a).col_stride]

static inline T entry(tephrite_matrix a, int row, int col) {
  T stored = AT(a, row, col);
#if defined(ELEMENT_C32) || defined(ELEMENT_C64)
  if (a.conjugated) stored.y = -stored.y;
#endif
  return stored;
}
