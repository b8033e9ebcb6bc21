// Every line of NVIDIA assembly that the kernels use.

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
INLINE void commit_copies(void) { __asm__ volatile("cp.async.commit_group;" ::: "memory"); }
#define AWAIT_COPIES(still_pending) __asm__ volatile("cp.async.wait_group %0;" ::"n"(still_pending) : "memory")

INLINE void prefetch_to_l2(__global const T *at) { __asm__ volatile("prefetch.global.L2 [%0];" ::"l"(at)); }

#if DOUBLE
// One warp adds a 16 x 8 by 8 x 8 product. With g = lane / 4 and t = lane % 4, a lane holds
// A(g, t), A(g + 8, t), A(g, t + 4), A(g + 8, t + 4); B(t, g), B(t + 4, g); and rows g, g + 8 by columns 2t, 2t + 1 of the sum.
INLINE void multiply_fragments(double sum[4], double4 a, double2 b) {
#if MMA_K == 4
  __asm__ volatile("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
                   : "+d"(sum[0]), "+d"(sum[1]), "+d"(sum[2]), "+d"(sum[3]) : "d"(a.x), "d"(a.y), "d"(b.x));
  __asm__ volatile("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
                   : "+d"(sum[0]), "+d"(sum[1]), "+d"(sum[2]), "+d"(sum[3]) : "d"(a.z), "d"(a.w), "d"(b.y));
#else
  __asm__ volatile("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
                   : "+d"(sum[0]), "+d"(sum[1]), "+d"(sum[2]), "+d"(sum[3])
                   : "d"(a.x), "d"(a.y), "d"(a.z), "d"(a.w), "d"(b.x), "d"(b.y));
#endif
}
#endif
