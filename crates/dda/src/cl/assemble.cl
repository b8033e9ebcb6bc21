// Writes the system's columns for the dipoles from `first` on. Each thread has a block of 3 x 3.
__kernel void assemble(GREEN, MATRIX_OF(uint, voxels), MATRIX(diagonal), const long first, MATRIX(a)) {
  OPEN(a);
  const long dipoles = a.rows / 3, i = get_global_id(0) % dipoles, j = get_global_id(0) / dipoles;
  if (j >= a.cols / 3) return;
  const uint4 target = vload4(i, FIRST(voxels)), source = vload4(first + j, FIRST(voxels));
  const double3 distance = convert_double3(target.xyz) - convert_double3(source.xyz);
  const Coupling c = COUPLING(distance);
  UNROLL for (int col = 0; col < 3; col++) {
    UNROLL for (int row = 0; row < 3; row++)
      AT(a, 3 * i + row, 3 * j + col) =
          i == first + j && row == col ? FIRST(diagonal)[3 * target.w + col] : -component(c, row, col);
  }
}
