// The instructions that NVIDIA's GPUs have from compute capability 8.0 on.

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

// All 32 lanes of a warp call this together.
INLINE uint warp_max(uint x) {
  __asm__ volatile("redux.sync.max.u32 %0, %0, -1;" : "+r"(x));
  return x;
}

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

// One warp adds a 16 x 16 by 16 x 8 product of `type`, "f16" or "bf16", to four floats in each lane. With g = lane / 4
// and t = lane % 4, those are rows g, g + 8 by columns 2t, 2t + 1.
#define MULTIPLY_HALVES(type, sum, a, b) \
  __asm__ volatile("mma.sync.aligned.m16n8k16.row.col.f32." type "." type ".f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};" \
                   : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3]) \
                   : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y))

// One warp adds an 8 x 4 by 4 x 8 product of doubles. A lane holds A(g, t), B(t, g), and row g by columns 2t, 2t + 1.
#define MULTIPLY_8_BY_8(sum, a, b) \
  __asm__ volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};" \
                   : "+d"((sum)[0]), "+d"((sum)[1]) : "d"(a), "d"(b))

// The same as for halves, for 16 x 32 by 32 x 8 unsigned bytes.
INLINE void multiply_bytes(uint sum[4], uint4 a, uint2 b) {
  __asm__ volatile("mma.sync.aligned.m16n8k32.row.col.s32.u8.u8.s32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
                   : "+r"(sum[0]), "+r"(sum[1]), "+r"(sum[2]), "+r"(sum[3])
                   : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y));
}
