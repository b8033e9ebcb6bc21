// A vector view is passed as three arguments: declare them with VECTOR(x), then OPEN_VECTOR(x) defines `Vector x`.
// One that is left out has no elements.

typedef struct {
  __global T *first;
  long stride;
  int len;
  bool conjugated;
} Vector;

INLINE Vector open_vector(Matrix column, bool reversed) {
  const Vector x = {&AT(column, reversed ? column.rows - 1 : 0, 0), reversed ? -column.row_stride : column.row_stride,
                    column.rows, column.conjugated};
  return x;
}

#define VECTOR(x) MATRIX(x), const int x##_reversed
#define OPEN_VECTOR(x) const Vector x = open_vector(open_matrix(x##_buffer, x##_shape), x##_reversed)

// ITEM is the stored element; `item` also applies the view's conjugation.
#define ITEM(x, i) (x).first[(i) * (x).stride]
INLINE T item(Vector x, int i) { return conjugate_if(x.conjugated, ITEM(x, i)); }

// One number in device memory, of any type.
#define NUMBER(Type, name) __global Type *name##_buffer, const MatrixShape name##_shape
#define VALUE(name) name##_buffer[name##_shape.offset]

// The indices begin..end. It is empty unless begin < end.
typedef struct {
  int begin, end;
} Span;

// The part of `whole` that lies in begin..end, which may overshoot 32 bits.
INLINE Span cut(Span whole, long begin, long end) {
  const Span part = {min(max(begin, (long)whole.begin), (long)whole.end), max(min(end, (long)whole.end), (long)whole.begin)};
  return part;
}
INLINE Span up_to(int end) {
  const Span all = {0, end};
  return all;
}
// One of the consecutive shares of `whole`.
INLINE Span share_of(Span whole, int nth, int length) {
  return cut(whole, whole.begin + (long)nth * length, whole.begin + (nth + 1L) * length);
}
