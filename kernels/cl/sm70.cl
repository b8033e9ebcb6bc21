// The instructions that every NVIDIA GPU has from compute capability 7.0 on.

INLINE void prefetch_to_l2(__global const T *at) { __asm__ volatile("prefetch.global.L2 [%0];" ::"l"(at)); }

// Hides a value from the compiler, which would otherwise use it to index an array and so move that out of registers.
INLINE int opaque(int x) {
  __asm__ volatile("" : "+r"(x));
  return x;
}

// All 32 lanes of a warp call these together.
INLINE uint warp_ballot(bool vote) {
  uint lanes = vote;
  __asm__ volatile("{ .reg .pred p; setp.ne.u32 p, %0, 0; vote.sync.ballot.b32 %0, p, -1; }" : "+r"(lanes));
  return lanes;
}
INLINE uint warp_broadcast(uint x, int lane) {
  __asm__ volatile("shfl.sync.idx.b32 %0, %0, %1, 31, -1;" : "+r"(x) : "r"(lane));
  return x;
}
INLINE void warp_barrier(void) { __asm__ volatile("bar.warp.sync -1;" ::: "memory"); }

// Accesses that other work-groups see while the kernel runs. Each of a pair's words is atomic on its own.
INLINE void store_pair(__global ulong2 *at, ulong2 pair) {
  __asm__ volatile("st.relaxed.gpu.global.v2.u64 [%0], {%1, %2};" ::"l"(at), "l"(pair.x), "l"(pair.y) : "memory");
}
INLINE ulong2 load_pair(__global const ulong2 *at) {
  ulong x, y;
  __asm__ volatile("ld.relaxed.gpu.global.v2.u64 {%0, %1}, [%2];" : "=l"(x), "=l"(y) : "l"(at) : "memory");
  return (ulong2)(x, y);
}
INLINE void store_release(volatile __global uint *at, uint x) {
  __asm__ volatile("st.release.gpu.global.u32 [%0], %1;" ::"l"(at), "r"(x) : "memory");
}
INLINE uint load_acquire(volatile __global uint *at) {
  uint x;
  __asm__ volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(x) : "l"(at) : "memory");
  return x;
}

// Adds the products of the four bytes of two words.
INLINE uint add_byte_products(uint sum, uint a, uint b) {
  __asm__("dp4a.u32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
  return sum;
}
// Adds the products of the halves of one word with the lower or upper two bytes of another.
INLINE uint add_pair_products(uint sum, uint halves, uint bytes, bool upper) {
  if (upper) __asm__("dp2a.hi.u32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(halves), "r"(bytes));
  else __asm__("dp2a.lo.u32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(halves), "r"(bytes));
  return sum;
}
// Each of the four hexadecimal digits of `picks` names one of the eight bytes.
INLINE uint picked_bytes(uint a, uint b, uint picks) {
  __asm__("prmt.b32 %0, %0, %1, %2;" : "+r"(a) : "r"(b), "r"(picks));
  return a;
}

#if DOUBLE
// These have no branch: one for each entry of a tile would make a kernel much slower to compile.
INLINE T load_if_below(uint nth, uint count, __global const T *at) {
  double re = 0, im = 0;
#if COMPLEX
  __asm__ volatile("{ .reg .pred p; setp.lt.u32 p, %2, %3; @p ld.global.v2.f64 {%0, %1}, [%4]; }" : "+d"(re), "+d"(im) : "r"(nth), "r"(count), "l"(at));
  return (T)(re, im);
#else
  __asm__ volatile("{ .reg .pred p; setp.lt.u32 p, %1, %2; @p ld.global.f64 %0, [%3]; }" : "+d"(re) : "r"(nth), "r"(count), "l"(at));
  return re;
#endif
}

INLINE void store_if_below(uint nth, uint count, __global T *at, T x) {
#if COMPLEX
  __asm__ volatile("{ .reg .pred p; setp.lt.u32 p, %0, %1; @p st.global.v2.f64 [%2], {%3, %4}; }" ::"r"(nth), "r"(count), "l"(at), "d"(x.x), "d"(x.y));
#else
  __asm__ volatile("{ .reg .pred p; setp.lt.u32 p, %0, %1; @p st.global.f64 [%2], %3; }" ::"r"(nth), "r"(count), "l"(at), "d"(x));
#endif
}
#endif
