// Complex arithmetic for all the kernels. The host defines REAL as the type of the parts of T.

#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")
#define ZERO ((T)(0, 0))
#define ONE ((T)(1, 0))

INLINE T times(T a, T b) { return (T)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }
INLINE T conjugate(T a) { return (T)(a.x, -a.y); }
INLINE REAL squared(T a) { return a.x * a.x + a.y * a.y; }
INLINE T over(T a, T b) { return times(a, conjugate(b) / squared(b)); }

INLINE T cis(REAL angle) {
  REAL cosine;
  const REAL sine = sincos(angle, &cosine);
  return (T)(cosine, sine);
}
