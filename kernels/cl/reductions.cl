// What each REDUCTION computes. A thread `absorb`s packs into a Tally and `condense`s that into a Partial; Partials
// are `merged`; and the last one gives the `outcome`. Past the first `count` elements, a pack holds zeros.

#define DOT 0
#define WIDE_DOT 1
#define WIDE_DOT_ROUNDED 2
#define ABSOLUTE_SUM 3
#define NORM 4
#define EXTREME 5
#define EXTREME_FROM_ONE 6

#define ABSORB INLINE Tally absorb(Tally tally, Pack x, Pack y, int first, int count, Real parameter)
#define OUTCOME INLINE Outcome outcome(Partial total, Vector x, Real parameter)

INLINE Real sum_of_parts(Pack pack) { return abs1(sum_of(pack)); }

#if REDUCTION == DOT
typedef Pack Tally;
typedef T Partial;
typedef T Outcome;
ABSORB { return add_products(tally, x, y); }
INLINE Partial condense(Tally tally) { return sum_of(tally); }
OUTCOME { return total; }

#elif REDUCTION == WIDE_DOT || REDUCTION == WIDE_DOT_ROUNDED
// `parameter` is added to the sum.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double4 Tally;
typedef double Partial;
#if REDUCTION == WIDE_DOT
typedef double Outcome;
#else
typedef float Outcome;
#endif
ABSORB {
  const union {
    Pack whole;
    float4 quad[PER_PACK / 4];
  } xs = {x}, ys = {y};
  UNROLL for (int i = 0; i < PER_PACK / 4; i++) tally += convert_double4(xs.quad[i]) * convert_double4(ys.quad[i]);
  return tally;
}
INLINE Partial condense(Tally tally) { return (tally.x + tally.y) + (tally.z + tally.w); }
OUTCOME { return total + parameter; }

#elif REDUCTION == ABSOLUTE_SUM
typedef Pack Tally;
typedef Real Partial;
typedef Real Outcome;
ABSORB { return tally + fabs(x); }
INLINE Partial condense(Tally tally) { return sum_of_parts(tally); }
OUTCOME { return total; }

#elif REDUCTION == NORM
// Blue's method: small and large numbers are scaled, and have sums of squares of their own. These bounds keep 2^32
// squares inside the range. A NaN counts as middling.
#if DOUBLE
#define LARGE 0x1p480
#define SMALL 0x1p-480
#define GROW 0x1p600
#define SHRINK 0x1p-600
typedef double4 Partial;
#else
#define LARGE 0x1p46f
#define SMALL 0x1p-46f
#define GROW 0x1p86f
#define SHRINK 0x1p-86f
typedef float4 Partial;
#endif
typedef struct {
  Pack small, middling, large;
} Tally;
typedef Real Outcome;
#define NOTHING {ZEROS, ZEROS, ZEROS}
ABSORB {
  const Pack size = fabs(x), small = (size < SMALL ? x : ZEROS) * GROW, large = (size > LARGE ? x : ZEROS) * SHRINK;
  const Pack middling = (size < SMALL) | (size > LARGE) ? ZEROS : x;
  tally.small += small * small;
  tally.middling += middling * middling;
  tally.large += large * large;
  return tally;
}
INLINE Partial condense(Tally tally) {
  return (Partial)(sum_of_parts(tally.small), sum_of_parts(tally.middling), sum_of_parts(tally.large), 0);
}
OUTCOME {
  const Real small = total.x, middling = total.y, large = total.z;
  if (large > 0) return sqrt(large + middling * SHRINK * SHRINK) * GROW;
  return middling == 0 ? sqrt(small) * SHRINK : sqrt(middling + small * SHRINK * SHRINK);
}

#elif REDUCTION >= EXTREME
// The first element with the largest `parameter * abs1`. As in the reference BLAS, a NaN wins only if it comes first.
typedef struct {
  Real rank;
  uint index;
} Partial;
// For each place in a pack: the best rank so far, and where that pack starts.
typedef struct {
  Pack ranks;
  Integers starts;
} Tally;
typedef uint Outcome;
#define NOTHING {(Pack)(-INFINITY), (Integers)(0)}
ABSORB {
  Unpacked ranks = {abs1_of_each(x) * parameter};
  UNROLLED(i, count, PER_PACK, PER_PACK) ranks.element[i] = (T)(-INFINITY);
  const Integers better = ranks.whole > tally.ranks;
  tally.ranks = better ? ranks.whole : tally.ranks;
  tally.starts = better ? (Integers)(first) : tally.starts;
  return tally;
}
INLINE Partial merged(Partial a, Partial b) { return b.rank > a.rank || (b.rank == a.rank && b.index < a.index) ? b : a; }
INLINE Partial condense(Tally tally) {
  const Unpacked ranks = {tally.ranks};
  const union {
    Integers whole;
    Integer part[PER_PACK][1 + COMPLEX];
  } starts = {tally.starts};
  Partial best = {-INFINITY, 0};
  UNROLL for (int i = 0; i < PER_PACK; i++) {
    const Partial candidate = {real_part(ranks.element[i]), starts.part[i][0] + i};
    best = merged(best, candidate);
  }
  return best;
}
OUTCOME { return (x.len == 0 ? UINT_MAX : isnan(abs1(ITEM(x, 0))) ? 0 : total.index) + (REDUCTION == EXTREME_FROM_ONE); }
#endif

#ifndef NOTHING
#define NOTHING 0
#endif
#if REDUCTION < EXTREME
INLINE Partial merged(Partial a, Partial b) { return a + b; }
#endif
