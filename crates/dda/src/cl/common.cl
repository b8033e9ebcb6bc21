// Complex arithmetic for all the kernels. T is double2.

#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")
#define ZERO ((T)(0, 0))
#define ONE ((T)(1, 0))

INLINE T times(T a, T b) { return (T)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }
INLINE T conjugate(T a) { return (T)(a.x, -a.y); }
INLINE double squared(T a) { return a.x * a.x + a.y * a.y; }
INLINE T over(T a, T b) { return times(a, conjugate(b) / squared(b)); }

INLINE T cis(double angle) {
  double cosine;
  const double sine = sincos(angle, &cosine);
  return (T)(cosine, sine);
}
