// What follows an LDL panel, and what works on the finished factors.

INLINE Column planned(INDICES(plan), INDICES(sources), int col) {
  const Column column = {INDEX_AT(plan, col, SLOT), INDEX(sources, col)};
  return column;
}
#define PLANNED(col) planned(plan_buffer, plan_shape, sources_buffer, sources_shape, col)

// Puts the panel's rows in their new order: L with the blocks of D in `l`, and the mirror image of L D in `mirrored`.
// It also makes the swaps in the rest of `a`. All that they bring there comes from the panel's columns, which stay.
__kernel void ldl_arrange(MATRIX(a), MATRIX(w), INDICES(plan), INDICES(sources), MATRIX(l), MATRIX(mirrored),
                          const int width, const int hermitian) {
  OPEN(a); OPEN(w); OPEN(l); OPEN(mirrored); LOCATE(l);
  const int kind = INDEX_AT(plan, col, KIND), source = INDEX(sources, row);
  if (kind == ABSENT || row < col) {
    AT(l, row, col) = AT(mirrored, row, col) = ZERO;
    return;
  }
  const Column own = PLANNED(col);
  const T product = AT(w, source, own.slot);
  const bool is_in_d = row <= col + (kind == FIRST);
  AT(l, row, col) = is_in_d ? product : multiplier(w, hermitian, source, kind, own, PLANNED(partner_of(col, kind)));
  AT(mirrored, row, col) = conjugate_if(hermitian, product);

  const int end = width + (INDEX_AT(plan, width, KIND) != ABSENT), place = INDEX_AT(plan, col, PLACE);
  // Where two moved rows cross, the earlier one writes.
  if (place >= end && row >= end && (source == row || row >= place))
    AT(a, max(row, place), min(row, place)) = conjugate_if(hermitian && row < place, symmetric_entry(a, hermitian, source, col));
}

// Stores the panel, and resets what the next one starts from.
__kernel void ldl_store(MATRIX(l), INDICES(plan), MATRIX(a), INDICES(sources), INDICES(log)) {
  for (size_t word = get_global_id(0); word < log_shape.rows * log_shape.cols; word += get_global_size(0)) INDEX(log, word) = 0;
  OPEN(l); OPEN(a); LOCATE(l);
  if (row >= col && INDEX_AT(plan, col, KIND) != ABSENT) AT(a, row, col) = AT(l, row, col);
  if (col == 0) INDEX(sources, row) = row;
}

// Each column takes the swaps from its first entry of `spans` up to its second, in that order or the reverse.
__kernel void ldl_swap(MATRIX(a), INDICES(pivots), INDICES(spans), const int descending) {
  OPEN(a);
  const int col = get_global_id(0);
  if (col >= a.cols) return;
  const int begin = INDEX_AT(spans, col, 0), end = INDEX_AT(spans, col, 1);
  for (int nth = begin; nth < end; nth++) {
    const int row = descending ? begin + end - 1 - nth : nth, pivot = INDEX(pivots, row);
    if (pivot == row) continue;
    const T held = AT(a, row, col);
    AT(a, row, col) = AT(a, pivot, col);
    AT(a, pivot, col) = held;
  }
}

// Reflects a lower triangle in its other diagonal, which reverses the order of the rows and columns.
__kernel void ldl_reverse(MATRIX(a)) {
  OPEN(a); LOCATE(a);
  const int last = a.rows - 1;
  if (row < col || row + col >= last) return;
  const T held = AT(a, row, col);
  AT(a, row, col) = AT(a, last - col, last - row);
  AT(a, last - col, last - row) = held;
}

// Solves D X = B. The columns of `d` are its diagonal and the entries below that, which are zero outside pairs.
__kernel void ldl_divide(MATRIX(d), MATRIX(b), const int hermitian) {
  OPEN(d); OPEN(b); LOCATE(b);
  if (row > 0 && !is_zero(AT(d, row - 1, 1))) return;
  const T x = AT(b, row, col), own_pivot = AT(d, row, 0), link = AT(d, row, 1);
  if (is_zero(link)) {
    AT(b, row, col) = over(x, divisor_of(own_pivot));
    return;
  }
  const T y = AT(b, row + 1, col), other_pivot = AT(d, row + 1, 0);
  AT(b, row, col) = over_pair(hermitian, x, y, own_pivot, other_pivot, conjugate_if(hermitian, link));
  AT(b, row + 1, col) = over_pair(hermitian, y, x, other_pivot, own_pivot, link);
}
