// Every line of NVIDIA assembly that the kernels use. It needs compute capability 8.0, and 9.0 for the product of doubles.
#if PTX

// Starts copying 8 or 16 bytes to local memory. When `valid` is false it writes zeros and reads nothing.
INLINE void copy_async(__local T *to, __global const T *from, int bytes, bool valid) {
  const uint address = (uint)(size_t)to;
  if (bytes == 16)
    __asm__ volatile("{ .reg .pred skip; setp.eq.u32 skip, %2, 0; cp.async.cg.shared.global [%0], [%1], 16, skip; }"
                     ::"r"(address), "l"(from), "r"((uint)valid) : "memory");
  else
    __asm__ volatile("{ .reg .pred skip; setp.eq.u32 skip, %2, 0; cp.async.ca.shared.global [%0], [%1], 8, skip; }"
                     ::"r"(address), "l"(from), "r"((uint)valid) : "memory");
}
// Starts copying up to 16 bytes, and fills the rest of the 16 with zeros.
INLINE void copy_async_padded(__local T *to, __global const T *from, int bytes) {
  __asm__ volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"((uint)(size_t)to), "l"(from), "r"(bytes) : "memory");
}
INLINE void commit_copies(void) { __asm__ volatile("cp.async.commit_group;" ::: "memory"); }
#define AWAIT_COPIES(still_pending) __asm__ volatile("cp.async.wait_group %0;" ::"n"(still_pending) : "memory")

INLINE void prefetch_to_l2(__global const T *at) { __asm__ volatile("prefetch.global.L2 [%0];" ::"l"(at)); }

// Hides a value from the compiler, which would otherwise use it to index an array and so move that out of registers.
INLINE int opaque(int x) {
  __asm__ volatile("" : "+r"(x));
  return x;
}

// All 32 lanes of a warp call these together.
INLINE uint warp_max(uint x) {
  __asm__ volatile("redux.sync.max.u32 %0, %0, -1;" : "+r"(x));
  return x;
}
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

#if defined(ELEMENT_F16)
// One warp reads four 8 x 8 matrices, each lane naming one of their 32 lines. A lane gets two entries of each.
INLINE uint4 read_matrices(__local const T *line, bool transposing) {
  uint x, y, z, w;
  if (transposing)
    __asm__ volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3}, [%4];"
                     : "=r"(x), "=r"(y), "=r"(z), "=r"(w) : "r"((uint)(size_t)line) : "memory");
  else
    __asm__ volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                     : "=r"(x), "=r"(y), "=r"(z), "=r"(w) : "r"((uint)(size_t)line) : "memory");
  return (uint4)(x, y, z, w);
}

// One warp adds a 16 x 16 by 16 x 8 product. A lane's sums lie as they do for doubles, below.
INLINE void multiply_fragments(float sum[4], uint4 a, uint2 b) {
  __asm__ volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
                   : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
                   : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y));
}
#elif defined(WARP_M)
// One warp adds a 16 x 8 by 8 x 8 product. With g = lane / 4 and t = lane % 4, a lane holds
// A(g, t), A(g + 8, t), A(g, t + 4), A(g + 8, t + 4); B(t, g), B(t + 4, g); and rows g, g + 8 by columns 2t, 2t + 1 of the sum.
INLINE void multiply_fragments(double sum[4], double4 a, double2 b) {
  __asm__ volatile("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
                   : "+d"(sum[0]), "+d"(sum[1]), "+d"(sum[2]), "+d"(sum[3])
                   : "d"(a.x), "d"(a.y), "d"(a.z), "d"(a.w), "d"(b.x), "d"(b.y));
}
#endif
#endif
