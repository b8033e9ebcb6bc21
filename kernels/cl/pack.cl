// Packs: consecutive elements that a thread loads and computes with at once.
//
// On a GPU, neighbouring threads take neighbouring packs of 16 bytes. ALIGNED promises that each is consecutive in
// memory and starts on such a boundary. On a CPU, a work-group is one thread, which runs through whole cache lines.

#define SERIAL (THREADS == 1)

// Integers has an Integer for each Real of a Pack, as comparisons do.
#if DOUBLE
typedef long Integer;
#else
typedef int Integer;
#endif
#if !SERIAL && DOUBLE
typedef double2 Pack;
typedef long2 Integers;
#elif !SERIAL
typedef float4 Pack;
typedef int4 Integers;
#elif DOUBLE
typedef double8 Pack;
typedef long8 Integers;
#define VLOAD vload8
#define VSTORE vstore8
#else
typedef float16 Pack;
typedef int16 Integers;
#define VLOAD vload16
#define VSTORE vstore16
#endif

#define PER_PACK (SERIAL ? 4 * PER_CHUNK : PER_CHUNK)
#define ZEROS ((Pack)(0))

typedef union {
  Pack whole;
  T element[PER_PACK];
} Unpacked;

INLINE Pack load_pack(__global const T *first, long stride) {
#if ALIGNED
  return *(__global const Pack *)first;
#elif SERIAL
  if (stride == 1) return VLOAD(0, (__global const Real *)first);
#endif
  Unpacked pack;
  UNROLL for (int i = 0; i < PER_PACK; i++) pack.element[i] = first[i * stride];
  return pack.whole;
}

INLINE void store_pack(Pack whole, __global T *first, long stride) {
#if ALIGNED
  *(__global Pack *)first = whole;
#else
#if SERIAL
  if (stride == 1) {
    VSTORE(whole, 0, (__global Real *)first);
    return;
  }
#endif
  const Unpacked pack = {whole};
  UNROLL for (int i = 0; i < PER_PACK; i++) first[i * stride] = pack.element[i];
#endif
}

// The pack that starts at element i, as it is stored.
INLINE Pack pack_at(Vector x, int i) { return load_pack(&ITEM(x, i), x.stride); }

INLINE Pack pack_of_one(T first) {
  Unpacked pack = {ZEROS};
  pack.element[0] = first;
  return pack.whole;
}

INLINE T first_of(Pack whole) {
  const Unpacked pack = {whole};
  return pack.element[0];
}

INLINE T sum_of(Pack whole) {
  const Unpacked pack = {whole};
  T sum = pack.element[0];
  UNROLL for (int i = 1; i < PER_PACK; i++) sum += pack.element[i];
  return sum;
}

#if COMPLEX
INLINE Pack conjugates_if(bool wanted, Pack a) {
  a.odd = wanted ? -a.odd : a.odd;
  return a;
}
INLINE Pack times_i(Pack a) {
  Pack turned = a;
  turned.even = -a.odd;
  turned.odd = a.even;
  return turned;
}
// In both parts of each element.
INLINE Pack abs1_of_each(Pack a) { return fabs(a) + fabs(times_i(a)); }
INLINE Pack add_multiple(Pack sum, Pack a, T factor) { return times_i(a) * factor.y + (a * factor.x + sum); }
INLINE Pack add_products(Pack sum, Pack a, Pack b) {
  Pack real_parts = b, imaginary_parts = b;
  real_parts.odd = b.even;
  imaginary_parts.even = b.odd;
  return times_i(a) * imaginary_parts + (a * real_parts + sum);
}
// As in `scaled`, a real factor keeps the parts apart.
INLINE Pack multiple(T factor, Pack a) { return factor.y == 0 ? a * factor.x : times_i(a) * factor.y + a * factor.x; }
#else
INLINE Pack conjugates_if(bool wanted, Pack a) { return a; }
INLINE Pack abs1_of_each(Pack a) { return fabs(a); }
INLINE Pack add_multiple(Pack sum, Pack a, T factor) { return a * factor + sum; }
INLINE Pack add_products(Pack sum, Pack a, Pack b) { return a * b + sum; }
INLINE Pack multiple(T factor, Pack a) { return a * factor; }
#endif

// A thread has DEPTH packs in flight. In the loops that only read, each pass uses what the one before loaded:
// otherwise NVIDIA's compiler saves registers by waiting for each load in turn.
#define TILE (THREADS * DEPTH * PER_PACK)
INLINE int place_in_tile(int nth) { return (nth * THREADS + (int)get_local_id(0)) * PER_PACK; }
// Where the elements begin that do not fill a pack. `span` begins at a whole pack, or is empty.
INLINE int end_of_packs(Span span) { return span.end - (span.end - span.begin) % PER_PACK; }
