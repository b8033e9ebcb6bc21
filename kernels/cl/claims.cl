// Choosing a pivot among the rows of a work-group of THREADS.

// Magnitudes are ranked by their bits, an order in which NaN too has a place.
#if DOUBLE
typedef ulong Rank;
INLINE Rank rank_of(T x) { return as_ulong(abs1(x)); }
#else
typedef uint Rank;
INLINE Rank rank_of(T x) { return as_uint(abs1(x)); }
#endif

typedef struct {
  Rank rank;
  int row;
} Claim;

#define NO_CLAIM ((Claim){0, INT_MAX})

// LAPACK's rule: of equal magnitudes, the first.
INLINE bool beats(Claim a, Claim b) { return (a.rank > b.rank) | ((a.rank == b.rank) & (a.row < b.row)); }

INLINE Claim elect(Claim own, __local Claim *claims) {
  const int id = get_local_id(0);
  claims[id] = own;
  for (int others = THREADS / 2; others > 0; others /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id < others && beats(claims[id + others], claims[id])) claims[id] = claims[id + others];
  }
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  return claims[0];
}
