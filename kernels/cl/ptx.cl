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

#if SPLIT
#define OPERAND_TYPES ".bf16.bf16"
#else
#define OPERAND_TYPES ".f16.f16"
#endif

#if WARPGROUPS
// Source builds cannot target sm_90a. The host uncomments lines that start like this in the PTX, and builds it again.
#define SM_90A "\n//sm_90a "
#define SUMS_4(i) "+f"(sum[i][0]), "+f"(sum[i][1]), "+f"(sum[i][2]), "+f"(sum[i][3])
#define SUMS_16(i) SUMS_4(i), SUMS_4(i + 1), SUMS_4(i + 2), SUMS_4(i + 3)
#define SUMS SUMS_16(0), SUMS_16(4), SUMS_16(8), SUMS_16(12), SUMS_16(16), SUMS_16(20), SUMS_16(24), SUMS_16(28)

// Describes an operand in swizzled lines of 128 bytes, whose sets of 64 lines follow each other.
INLINE ulong describe_lines(__local const T *first) {
  return 1ul << 62 | (ulong)(8 * 128 / 16) << 32 | (64 * 128 / 16) << 16 | ((uint)(size_t)first & 0x3ffff) / 16;
}

// Four warps start adding a 64 x 16 by 16 x 256 product. Each holds 16 rows of the sum, as 32 fragments side by side.
#define START_PRODUCT(a, b, a_across_depth, b_across_depth) \
  __asm__ volatile(SM_90A "wgmma.mma_async.sync.aligned.m64n256k16.f32" OPERAND_TYPES " {" \
      "%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15," \
      "%16,%17,%18,%19,%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30,%31," \
      "%32,%33,%34,%35,%36,%37,%38,%39,%40,%41,%42,%43,%44,%45,%46,%47," \
      "%48,%49,%50,%51,%52,%53,%54,%55,%56,%57,%58,%59,%60,%61,%62,%63," \
      "%64,%65,%66,%67,%68,%69,%70,%71,%72,%73,%74,%75,%76,%77,%78,%79," \
      "%80,%81,%82,%83,%84,%85,%86,%87,%88,%89,%90,%91,%92,%93,%94,%95," \
      "%96,%97,%98,%99,%100,%101,%102,%103,%104,%105,%106,%107,%108,%109,%110,%111," \
      "%112,%113,%114,%115,%116,%117,%118,%119,%120,%121,%122,%123,%124,%125,%126,%127" \
      "}, %128, %129, 1, 1, 1, %130, %131;" : SUMS : "l"(a), "l"(b), "n"(a_across_depth), "n"(b_across_depth) : "memory")
#define BEGIN_PRODUCTS __asm__ volatile(SM_90A "wgmma.fence.sync.aligned;" : SUMS :: "memory")
#define AWAIT_PRODUCTS(still_pending) \
  __asm__ volatile(SM_90A "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned %0;" ::"n"(still_pending) : "memory")
#define TAKE_SUMS __asm__ volatile("" : SUMS :: "memory")

// Lets those products see what this thread has copied to local memory.
INLINE void publish_copies(void) { __asm__ volatile("fence.proxy.async.shared::cta;" ::: "memory"); }
#elif defined(ELEMENT_F16)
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
  __asm__ volatile("mma.sync.aligned.m16n8k16.row.col.f32" OPERAND_TYPES ".f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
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
