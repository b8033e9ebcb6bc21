// Turns the factored stack of `qr_blocks.cl` into the factors of the whole panel.
//
// Each block of `a` holds the reflectors Y of its own Q = I - Y T Y', and becomes Q times its square S of the stack,
// padded with zeros. The stack's top square, which has R, goes back to the top of `a`.

#define EACH_IN_SQUARE(row, col) \
  for (uint at = get_local_id(0), row = at % WIDTH, col = at / WIDTH; at < WIDTH * WIDTH; at += THREADS, col = at / WIDTH)

INLINE T reflector_entry(Matrix a, int first, int row, int col) {
  if (col >= a.cols || first + row >= a.rows || row < col) return ZERO;
  return row == col ? from_real(1) : AT(a, first + row, col);
}

// `to` = `left` `right`, all stored by columns.
INLINE void multiply_squares(__local T to[WIDTH][WIDTH], __local T left[WIDTH][WIDTH], __local T right[WIDTH][WIDTH]) {
  EACH_IN_SQUARE(row, col) {
    T sum = ZERO;
    UNROLL for (int k = 0; k < WIDTH; k++) sum = add_product(sum, left[k][row], right[col][k]);
    to[col][row] = sum;
  }
}

KERNEL(THREADS) qr_expand(MATRIX(a), MATRIX(t), MATRIX(stack)) {
  __local T left[WIDTH][WIDTH], right[WIDTH][WIDTH] __attribute__((aligned(16))), middle[WIDTH][WIDTH];
  OPEN(a); OPEN(t); OPEN(stack);
  const int group = get_group_id(0), width = a.cols, first = width + group * BLOCK_ROWS;

  EACH_IN_SQUARE(row, col) {
    const bool inside = row < width && col < width;
    left[col][row] = inside ? conjugate(reflector_entry(a, first, col, row)) : ZERO;
    right[col][row] = inside ? AT(stack, (group + 1) * width + row, col) : ZERO;
    if (inside && group == 0) AT(a, row, col) = AT(stack, row, col);
  }
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  multiply_squares(middle, left, right);
  barrier(CLK_LOCAL_MEM_FENCE);
  EACH_IN_SQUARE(row, col) left[col][row] = row < width && col < width ? AT(t, row, group * width + col) : ZERO;
  barrier(CLK_LOCAL_MEM_FENCE);
  multiply_squares(right, left, middle);
  barrier(CLK_LOCAL_MEM_FENCE);

  ROLLED for (int row = get_local_id(0); row < min(BLOCK_ROWS, a.rows - first); row += THREADS) {
    T y[WIDTH];
    UNROLL for (int k = 0; k < WIDTH; k++) y[k] = reflector_entry(a, first, row, k);
    ROLLED for (int start = 0; start < width; start += 4) {
      T sums[4];
      UNROLL for (int j = 0; j < 4; j++) {
        const T own = row < width && start + j < width ? AT(stack, (group + 1) * width + row, start + j) : ZERO;
        sums[j] = ZERO;
        UNROLL for (int k = 0; k < WIDTH; k++) sums[j] = add_product(sums[j], y[k], right[start + j][k]);
        sums[j] = own - sums[j];
      }
      UNROLL for (int j = 0; j < 4; j++)
        if (start + j < width) AT(a, first + row, start + j) = sums[j];
    }
  }
}
