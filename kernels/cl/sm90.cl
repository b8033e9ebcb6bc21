// The instructions that NVIDIA's GPUs have from compute capability 9.0 on. Only 9.0 itself has those marked SM_90A.

#pragma OPENCL EXTENSION cl_khr_fp64 : enable

// One warp adds a 16 x 8 by 8 x 8 product. With g = lane / 4 and t = lane % 4, a lane holds
// A(g, t), A(g + 8, t), A(g, t + 4), A(g + 8, t + 4); B(t, g), B(t + 4, g); and rows g, g + 8 by columns 2t, 2t + 1 of the sum.
INLINE void multiply_doubles(double sum[4], double4 a, double2 b) {
  __asm__ volatile("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
                   : "+d"(sum[0]), "+d"(sum[1]), "+d"(sum[2]), "+d"(sum[3])
                   : "d"(a.x), "d"(a.y), "d"(a.z), "d"(a.w), "d"(b.x), "d"(b.y));
}

// Source builds cannot target sm_90a. The host uncomments lines that start like this in the PTX, and builds it again.
#define SM_90A "\n//sm_90a "

// A thread's sums in a product of four warps, `sum[32][4]`, as the operands %0 to %127. `kind` is "+f" or "+r".
#define SUMS_4(kind, sum, i) kind(sum[i][0]), kind(sum[i][1]), kind(sum[i][2]), kind(sum[i][3])
#define SUMS_16(kind, sum, i) SUMS_4(kind, sum, i), SUMS_4(kind, sum, i + 1), SUMS_4(kind, sum, i + 2), SUMS_4(kind, sum, i + 3)
#define SUMS_64(kind, sum, i) SUMS_16(kind, sum, i), SUMS_16(kind, sum, i + 4), SUMS_16(kind, sum, i + 8), SUMS_16(kind, sum, i + 12)
#define SUMS(kind, sum) SUMS_64(kind, sum, 0), SUMS_64(kind, sum, 16)
#define TEN(t) "%" #t "0,%" #t "1,%" #t "2,%" #t "3,%" #t "4,%" #t "5,%" #t "6,%" #t "7,%" #t "8,%" #t "9,"
#define SUM_REGISTERS \
  "{%0,%1,%2,%3,%4,%5,%6,%7,%8,%9," TEN(1) TEN(2) TEN(3) TEN(4) TEN(5) TEN(6) TEN(7) TEN(8) TEN(9) TEN(10) TEN(11) \
  "%120,%121,%122,%123,%124,%125,%126,%127}"

// Describes an operand in swizzled lines of 128 bytes, whose sets of 64 lines follow each other.
INLINE ulong describe_lines(__local const T *first) {
  return 1ul << 62 | (ulong)(8 * 128 / 16) << 32 | (64 * 128 / 16) << 16 | ((uint)(size_t)first & 0x3ffff) / 16;
}

// Four warps start adding a 64 x 16 by 16 x 256 product of `type`, "f16" or "bf16". Each holds 16 rows of the sum, as
// 32 fragments side by side.
#define START_HALF_PRODUCT(type, sum, a, b, a_across_depth, b_across_depth) \
  __asm__ volatile(SM_90A "wgmma.mma_async.sync.aligned.m64n256k16.f32." type "." type " " SUM_REGISTERS \
                   ", %128, %129, 1, 1, 1, %130, %131;" \
                   : SUMS("+f", sum) : "l"(a), "l"(b), "n"(a_across_depth), "n"(b_across_depth) : "memory")
// The same for 64 x 32 by 32 x 256 unsigned bytes, both along the depth. Unless `adds`, the sums start from zero.
#define START_BYTE_PRODUCT(sum, a, b, adds) \
  __asm__ volatile(SM_90A "{ .reg .pred p; setp.ne.u32 p, %130, 0; wgmma.mma_async.sync.aligned.m64n256k32.s32.u8.u8 " \
                   SUM_REGISTERS ", %128, %129, p; }" : SUMS("+r", sum) : "l"(a), "l"(b), "r"((uint)(adds)) : "memory")
#define BEGIN_PRODUCTS(kind, sum) __asm__ volatile(SM_90A "wgmma.fence.sync.aligned;" : SUMS(kind, sum) :: "memory")
#define AWAIT_PRODUCTS(still_pending) \
  __asm__ volatile(SM_90A "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned %0;" ::"n"(still_pending) : "memory")
#define TAKE_SUMS(kind, sum) __asm__ volatile("" : SUMS(kind, sum) :: "memory")

// Lets those products see what this thread has copied to local memory.
INLINE void publish_copies(void) { __asm__ volatile("fence.proxy.async.shared::cta;" ::: "memory"); }

// A barrier in local memory, whose phase ends when so many have arrived, and all bytes that they expect.
INLINE void start_phases(__local ulong *barrier, uint arrivals) {
  __asm__ volatile(SM_90A "mbarrier.init.shared::cta.b64 [%0], %1; fence.mbarrier_init.release.cluster;"
                   ::"r"((uint)(size_t)barrier), "r"(arrivals) : "memory");
}
INLINE void arrive(__local ulong *barrier) {
  __asm__ volatile(SM_90A "mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"((uint)(size_t)barrier) : "memory");
}
INLINE void arrive_expecting(__local ulong *barrier, uint bytes) {
  __asm__ volatile(SM_90A "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"((uint)(size_t)barrier), "r"(bytes) : "memory");
}
INLINE void await_phase(__local ulong *barrier, uint parity) {
  uint has_ended;
  do {
    __asm__ volatile(SM_90A "{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }"
                     : "=r"(has_ended) : "r"((uint)(size_t)barrier), "r"(parity) : "memory");
  } while (!has_ended);
}
// Starts a copy whose bytes count towards a barrier.
INLINE void copy_bulk(__local uint4 *to, __global const uint4 *from, uint bytes, __local ulong *barrier) {
  __asm__ volatile(SM_90A "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];"
                   ::"r"((uint)(size_t)to), "l"(from), "r"(bytes), "r"((uint)(size_t)barrier) : "memory");
}
