// The vectors of a merge in divide and conquer, which are real. These follow `entrywise.cl`.

// They are written transposed. `Merge` in the host's routines says what the tables hold.
__kernel void merge_vectors(MATRIX(poles), MATRIX(roots), MATRIX(vectors), const int are_squared) {
  OPEN(poles); OPEN(roots); OPEN(vectors); LOCATE(vectors);
  const T pole = AT(poles, col, 0), weight = AT(poles, col, 1), factor = AT(roots, row, 2);
  const T distance = are_squared && pole < 0 ? 1 : apart(are_squared, pole, AT(roots, row, 0)) - AT(roots, row, 1);
  AT(vectors, row, col) = factor == 0 ? AT(roots, row, 0) == col : weight == 0 ? 0 : weight * (factor / distance);
}

// Undoes the rotations of a merge, from the last to the first. A thread takes one of its transposed vectors.
__kernel void merge_rotations(MATRIX(rotations), MATRIX(vectors)) {
  OPEN(rotations); OPEN(vectors);
  const int row = get_global_id(0);
  for (int nth = rotations.rows - 1; nth >= 0 && row < vectors.rows; nth--) {
    __global T *one = &AT(vectors, row, clamp((int)AT(rotations, nth, 0), 0, vectors.cols - 1));
    __global T *other = &AT(vectors, row, clamp((int)AT(rotations, nth, 1), 0, vectors.cols - 1));
    const T cosine = AT(rotations, nth, 2), sine = AT(rotations, nth, 3), x = *one, y = *other;
    *one = cosine * x + sine * y;
    *other = cosine * y - sine * x;
  }
}
