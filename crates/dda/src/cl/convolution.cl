// The product with Green's tensor, in five passes: z, y, then x there and back, y, z. Arrays are ordered by z, y, x
// and component. Padding is never stored or loaded, and lines that are all padding are never transformed.

#define GROUP __kernel __attribute__((reqd_work_group_size(THREADS, 1, 1))) void
#define EMPTY 0xffffffffu

// Runs `use` on each value that `load` gives, with several loads in flight.
#define STREAM(i, count, load, use)                                                       \
  ROLLED for (int start = get_local_id(0); start < (count); start += 4 * THREADS) {       \
    T values[4];                                                                          \
    UNROLL for (int k = 0; k < 4; k++) {                                                  \
      const int i = start + k * THREADS;                                                  \
      values[k] = i < (count) ? load : ZERO;                                              \
    }                                                                                     \
    UNROLL for (int k = 0; k < 4; k++) {                                                  \
      const int i = start + k * THREADS;                                                  \
      const T value = values[k];                                                          \
      if (i < (count)) use;                                                               \
    }                                                                                     \
  }

// The passes along z and y see an array as slabs of rows of `width` elements. A work-group has `lanes` columns.
typedef struct {
  int slab, first, width;
} Strip;

INLINE Strip my_strip(Axis axis, int width) {
  const uint across = (width + axis.lanes - 1) / axis.lanes, group = get_group_id(0);
  const Strip strip = {group / across, group % across * axis.lanes, width};
  return strip;
}

// Where an element of the tile lies in slabs of `rows` rows, or -1.
INLINE long place(Strip strip, Axis axis, int rows, int i) {
  const int row = quotient(i, axis.by_lanes), col = strip.first + i - row * axis.lanes;
  return row < rows && col < strip.width ? ((long)strip.slab * rows + row) * strip.width + col : -1;
}

INLINE T load(__global const T *array, long at) { return at < 0 ? ZERO : array[at]; }

// The first stage, on a line whose second half is zero.
INLINE void split(__local T *element, int apart, T root, T value) {
  element[0] = value;
  element[apart] = times(value, root);
}

// The last stage, for the first half of a line.
INLINE T merged(__local const T *element, int apart, T root) { return element[0] + times(element[apart], root); }

INLINE void transform_and_store(__local T *tile, Axis axis, Strip strip, __global T *to) {
  const int size = 2 * axis.half_length * axis.lanes;
  transform(tile, size, axis, false);
  FOR_MY(i, size) {
    const long at = place(strip, axis, 2 * axis.half_length, i);
    if (at >= 0) to[at] = tile[i];
  }
}

INLINE void load_and_transform(__local T *tile, Axis axis, Strip strip, __global const T *from) {
  const int size = 2 * axis.half_length * axis.lanes;
  STREAM(i, size, load(from, place(strip, axis, 2 * axis.half_length, i)), tile[i] = value)
  transform(tile, size, axis, true);
}

// For an element of the box, the elements of a vector and of a table by domain. `occupants` has each cell's dipole and
// domain, or EMPTY.
INLINE uint2 occupant(__global const uint *occupants, long at) {
  if (at < 0) return (uint2)(EMPTY, EMPTY);
  const uint2 found = vload2((uint)at / 3, occupants);
  return found.x == EMPTY ? found : 3 * found + (uint)at % 3;
}

INLINE T scaled(__global const T *vector, __global const T *scales, uint2 element) {
  return element.x == EMPTY ? ZERO : times(vector[element.x], scales[element.y]);
}

#define ROOT(i) axis.roots[quotient(i, axis.by_lanes)]

GROUP forth_z(AXIS, const int width, MATRIX_OF(uint, occupants), MATRIX(scales), MATRIX(vector), MATRIX(to)) {
  __local T tile[TILE];
  OPEN_AXIS;
  const Strip strip = my_strip(axis, width);
  const int apart = half_length * lanes;
  STREAM(i, apart, scaled(FIRST(vector), FIRST(scales), occupant(FIRST(occupants), place(strip, axis, cells, i))),
         split(tile + i, apart, ROOT(i), value))
  transform_and_store(tile, axis, strip, FIRST(to));
}

GROUP forth_y(AXIS, const int width, MATRIX(from), MATRIX(to)) {
  __local T tile[TILE];
  OPEN_AXIS;
  const Strip strip = my_strip(axis, width);
  const int apart = half_length * lanes;
  STREAM(i, apart, load(FIRST(from), place(strip, axis, cells, i)), split(tile + i, apart, ROOT(i), value))
  transform_and_store(tile, axis, strip, FIRST(to));
}

GROUP back_y(AXIS, const int width, MATRIX(from), MATRIX(to)) {
  __local T tile[TILE];
  OPEN_AXIS;
  const Strip strip = my_strip(axis, width);
  load_and_transform(tile, axis, strip, FIRST(from));
  FOR_MY(i, cells * lanes) {
    const long at = place(strip, axis, cells, i);
    if (at >= 0) FIRST(to)[at] = merged(tile + i, half_length * lanes, ROOT(i));
  }
}

// Finishes product = vector - scales G scales vector.
GROUP back_z(AXIS, const int width, MATRIX_OF(uint, occupants), MATRIX(scales), MATRIX(vector), MATRIX(from),
             MATRIX(product)) {
  __local T tile[TILE];
  OPEN_AXIS;
  const Strip strip = my_strip(axis, width);
  load_and_transform(tile, axis, strip, FIRST(from));
  FOR_MY(i, cells * lanes) {
    const uint2 element = occupant(FIRST(occupants), place(strip, axis, cells, i));
    if (element.x == EMPTY) continue;
    const T field = conjugate(merged(tile + i, half_length * lanes, ROOT(i)));
    FIRST(product)[element.x] = FIRST(vector)[element.x] - times(FIRST(scales)[element.y], field);
  }
}

// A frequency's fold is twice its index in the spectrum's octant, plus 1 if it is the mirror image of the one there.
// The spectrum's columns are xx, yy, zz, yz, xz and xy; each of the last three is odd along its two axes. The
// derivative of the tensor along an axis has the other parity there, and that axis's bit set in `derived`.
INLINE void multiply(__local T *field, __global const T *spectrum, long column, uint3 folds, uint derived) {
  const bool flips = (((folds.x & 1) | (folds.y & 1) << 1 | (folds.z & 1) << 2) & derived) != 0;
  const T x = flips ? -field[0] : field[0], y = flips ? -field[1] : field[1], z = flips ? -field[2] : field[2];
  const T yz = (folds.y ^ folds.z) & 1 ? -spectrum[3 * column] : spectrum[3 * column];
  const T xz = (folds.x ^ folds.z) & 1 ? -spectrum[4 * column] : spectrum[4 * column];
  const T xy = (folds.x ^ folds.y) & 1 ? -spectrum[5 * column] : spectrum[5 * column];
  field[0] = conjugate(times(spectrum[0], x) + times(xy, y) + times(xz, z));
  field[1] = conjugate(times(xy, x) + times(spectrum[column], y) + times(yz, z));
  field[2] = conjugate(times(xz, x) + times(yz, y) + times(spectrum[2 * column], z));
}

// Along x the lanes are the three components, and a tile has up to `most_lines` lines, one after another. `folds` has
// those of x, y and z in turn. The array holds `slabs` of the frequencies along z, from `first_slab` on.
GROUP convolve_x(AXIS, const int most_lines, const uint by_width, const uint by_length, const int length_y,
                 const int length_z, const int first_slab, const int slabs, const uint derived,
                 MATRIX_OF(uint, folds), MATRIX(spectrum), MATRIX(array)) {
  __local T tile[TILE];
  OPEN_AXIS;
  const int first_line = get_group_id(0) * most_lines, lines = min(most_lines, length_y * slabs - first_line);
  const int length = 2 * half_length, width = 3 * cells, apart = 3 * half_length, padding = apart - width;
  const long column = (long)(half_length + 1) * (length_y / 2 + 1) * (length_z / 2 + 1);
  __global T *mine = FIRST(array) + (long)first_line * width;

#define WITHIN(i) (i - quotient(i, by_width) * width)
#define IN_TILE(i) (tile + quotient(i, by_width) * 2 * apart + WITHIN(i))
  STREAM(i, lines * width, mine[i], split(IN_TILE(i), apart, axis.roots[WITHIN(i) / 3], value))
  FOR_MY(i, 2 * lines * padding) tile[i / padding * apart + width + i % padding] = ZERO;
  transform(tile, 3 * lines * length, axis, false);
  FOR_MY(i, lines * length) {
    const int own_line = quotient(i, by_length);
    const uint line = first_line + own_line;
    const uint3 fold = (uint3)(FIRST(folds)[i - own_line * length], FIRST(folds)[length + line % length_y],
                               FIRST(folds)[length + length_y + first_slab + line / length_y]);
    const long at = ((long)(fold.z / 2) * (length_y / 2 + 1) + fold.y / 2) * (half_length + 1) + fold.x / 2;
    multiply(tile + 3 * i, FIRST(spectrum) + at, column, fold, derived);
  }
  transform(tile, 3 * lines * length, axis, true);
  FOR_MY(i, lines * width) mine[i] = merged(IN_TILE(i), apart, axis.roots[WITHIN(i) / 3]);
}
