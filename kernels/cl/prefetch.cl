// Prefetching, for the kernels that run on a CPU.

// A square block's lines are too short for the CPU to see them coming. Compilers ignore OpenCL's own `prefetch`.
#if defined(__clang__) && (defined(__x86_64__) || defined(__aarch64__))
#define PREFETCH(address) __builtin_prefetch(address, 0, 2)
#else
#define PREFETCH(address)
#endif
#define PREFETCH_LINES(first, lines, ld, length) \
  for (int line = 0; line < (lines); line++) \
    for (int i = 0; i < (length); i += 64 / ELEMENT_BYTES) PREFETCH((first) + line * (ld) + i)
