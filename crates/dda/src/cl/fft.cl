// Mixed-radix FFTs of a tile in local memory, in place. The host defines THREADS and TILE.
//
// A tile has `lanes` interleaved lines. The way there leaves the frequencies in digit-reversed order, and the way back
// starts from that order, so nothing is ever sorted. Both use the same roots: the product in between conjugates.

// A stage is a uint4 of its radix, the distance between a butterfly's elements, that distance's reciprocal, and the
// step through the roots. The first stage of all, of radix 2, is done while loading or storing.
#define AXIS MATRIX_OF(uint, stages), MATRIX(roots), const int stage_count, const int cells, const int half_length, \
             const int lanes, const uint by_lanes
#define OPEN_AXIS const Axis axis = {FIRST(stages), FIRST(roots), stage_count, cells, half_length, lanes, by_lanes}

typedef struct {
  __global const uint *stages;
  __global const T *roots;
  int stage_count, cells, half_length, lanes;
  uint by_lanes;
} Axis;

#define SQRT_HALF ((REAL)0.7071067811865476)
#define FOR_MY(i, count) for (int i = get_local_id(0); i < (count); i += THREADS)

INLINE int quotient(int index, uint reciprocal) { return mul_hi(2 * (uint)index, reciprocal); }
INLINE T times_minus_i(T a) { return (T)(a.y, -a.x); }

INLINE void dft2(T *a, T *b) {
  const T sum = *a + *b;
  *b = *a - *b;
  *a = sum;
}

INLINE void dft4(T *v) {
  dft2(v, v + 2);
  dft2(v + 1, v + 3);
  const T sum = v[1], turned = times_minus_i(v[3]), difference = v[2];
  v[2] = v[0] - sum;
  v[0] += sum;
  v[1] = difference + turned;
  v[3] = difference - turned;
}

INLINE void dft8(T *v) {
  T even[4], odd[4];
  UNROLL for (int i = 0; i < 4; i++) {
    even[i] = v[i] + v[i + 4];
    odd[i] = v[i] - v[i + 4];
  }
  odd[1] = SQRT_HALF * (times_minus_i(odd[1]) + odd[1]);
  odd[2] = times_minus_i(odd[2]);
  odd[3] = SQRT_HALF * (times_minus_i(odd[3]) - odd[3]);
  dft4(even);
  dft4(odd);
  UNROLL for (int i = 0; i < 4; i++) {
    v[2 * i] = even[i];
    v[2 * i + 1] = odd[i];
  }
}

// exp(2 pi i k / radix) for a radix of 3, 5 or 7. The compiler knows both numbers.
INLINE T odd_root(int radix, int k) {
  const int folded = 2 * k < radix ? k : radix - k;
  const T root = radix == 3    ? (T)(-0.5, 0.8660254037844386)
                 : radix == 5  ? (folded == 1 ? (T)(0.30901699437494745, 0.9510565162951535)
                                              : (T)(-0.8090169943749475, 0.5877852522924731))
                 : folded == 1 ? (T)(0.6234898018587335, 0.7818314824680298)
                 : folded == 2 ? (T)(-0.2225209339563144, 0.9749279121818236)
                               : (T)(-0.9009688679024191, 0.4338837391175581);
  return folded == k ? root : conjugate(root);
}

INLINE void odd_dft(const int radix, T *v) {
  T sums[4], differences[4];
  sums[0] = v[0];
  UNROLL for (int p = 1; p < 4; p++) if (2 * p < radix) {
    sums[p] = v[p] + v[radix - p];
    differences[p] = times_minus_i(v[p] - v[radix - p]);
    v[0] += sums[p];
  }
  UNROLL for (int q = 1; q < 4; q++) if (2 * q < radix) {
    T even = sums[0], odd = ZERO;
    UNROLL for (int p = 1; p < 4; p++) if (2 * p < radix) {
      const T root = odd_root(radix, p * q % radix);
      even += root.x * sums[p];
      odd += root.y * differences[p];
    }
    v[q] = even + odd;
    v[radix - q] = even - odd;
  }
}

INLINE void butterflies(const int radix, __local T *tile, int size, Axis axis, uint4 stage, bool is_back) {
  const int distance = stage.y;
  const bool has_twiddles = distance > axis.lanes;
  ROLLED FOR_MY(i, size / radix) {
    const int block = quotient(i, stage.z), within = i - block * distance;
    const int step = quotient(within, axis.by_lanes) * stage.w;
    __local T *first = tile + block * distance * radix + within;
    T v[8];
    UNROLL for (int q = 0; q < 8; q++) if (q < radix) v[q] = first[q * distance];
    if (has_twiddles && is_back) {
      UNROLL for (int q = 1; q < 8; q++) if (q < radix) v[q] = times(v[q], axis.roots[q * step]);
    }
    if (radix == 8) dft8(v);
    else if (radix == 4) dft4(v);
    else if (radix == 2) dft2(v, v + 1);
    else odd_dft(radix, v);
    if (has_twiddles && !is_back) {
      UNROLL for (int q = 1; q < 8; q++) if (q < radix) v[q] = times(v[q], axis.roots[q * step]);
    }
    UNROLL for (int q = 0; q < 8; q++) if (q < radix) first[q * distance] = v[q];
  }
}

// Transforms the halves of every line in the first `size` elements. It begins and ends with a barrier.
INLINE void transform(__local T *tile, int size, Axis axis, bool is_back) {
  barrier(CLK_LOCAL_MEM_FENCE);
  ROLLED for (int s = 0; s < axis.stage_count; s++) {
    const uint4 stage = vload4(is_back ? axis.stage_count - 1 - s : s, axis.stages);
    switch (stage.x) {
      case 8: butterflies(8, tile, size, axis, stage, is_back); break;
      case 4: butterflies(4, tile, size, axis, stage, is_back); break;
      case 2: butterflies(2, tile, size, axis, stage, is_back); break;
      case 3: butterflies(3, tile, size, axis, stage, is_back); break;
      case 5: butterflies(5, tile, size, axis, stage, is_back); break;
      default: butterflies(7, tile, size, axis, stage, is_back);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}
