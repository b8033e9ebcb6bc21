// Transposes a square column-major matrix in place. Each work-group exchanges two mirrored TILE x TILE squares.

#define PASSES (TILE * TILE / THREADS)

KERNEL(THREADS) transpose(MATRIX(a)) {
  __local T square[TILE][TILE + 1];
  OPEN(a);
  // The lower triangle's first and last columns of tiles together have tiles + 1, and so on inwards.
  const int tiles = (a.rows - 1) / TILE + 1, pair = get_group_id(0) / (tiles + 1), nth = get_group_id(0) % (tiles + 1);
  const bool second = nth >= tiles - pair;
  const bool repeated = second && 2 * pair + 1 == tiles;
  const int corner[2] = {(second ? nth - 1 : pair + nth) * TILE, (second ? tiles - 1 - pair : pair) * TILE};
  const int along = get_local_id(0) % TILE, across = get_local_id(0) / TILE, order = repeated ? 0 : a.rows;

  T held[2][PASSES];
  UNROLL for (int side = 0; side < 2; side++)
    UNROLL for (int pass = 0; pass < PASSES; pass++) {
      const int row = corner[side] + along, col = corner[1 - side] + across + pass * (THREADS / TILE);
      held[side][pass] = max(row, col) < order ? a.first[row + col * a.col_stride] : ZERO;
    }
  UNROLL for (int side = 0; side < 2; side++) {
    UNROLL for (int pass = 0; pass < PASSES; pass++) square[along][across + pass * (THREADS / TILE)] = held[side][pass];
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    UNROLL for (int pass = 0; pass < PASSES; pass++) {
      const int line = across + pass * (THREADS / TILE), row = corner[1 - side] + along, col = corner[side] + line;
      if (max(row, col) < order) a.first[row + col * a.col_stride] = square[line][along];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}
