/* Declares the typed routines in each precision, for host and for device memory. Include tephrite.h instead.
 *
 * Letter  TEPHRITE_T, the elements  TEPHRITE_S, their factors  TEPHRITE_R, their sizes
 * h       tephrite_half             float                      float                    (no solvers)
 * s       float                     float                      float
 * d       double                    double                     double
 * c       tephrite_complex_float    tephrite_complex_float     float
 * z       tephrite_complex_double   tephrite_complex_double    double
 *
 * TEPHRITE_ROUTINE(gesv) stands for two functions in each, such as tephrite_dgesv and tephrite_dgesv_device:
 *
 *                       in tephrite_dgesv   in tephrite_dgesv_device
 * TEPHRITE_IN(a)        const double a[]    tephrite_memory a, size_t a_offset
 * TEPHRITE_INOUT(a)     double a[]          tephrite_memory a, size_t a_offset
 * TEPHRITE_INTS_IN(p)   const int p[]       tephrite_memory p, size_t p_offset
 * TEPHRITE_INTS_OUT(p)  int p[]             tephrite_memory p, size_t p_offset
 * TEPHRITE_REALS_OUT(w) double w[]          tephrite_memory w, size_t w_offset
 *
 * Offsets count elements. Any other array is in host memory in both. */

#define TEPHRITE_ON_DEVICE(name) tephrite_memory name, size_t name##_offset

#define TEPHRITE_LETTER(name) tephrite_h##name
#define TEPHRITE_T tephrite_half
#define TEPHRITE_S float
#define TEPHRITE_R float
#define TEPHRITE_IS_HALF
#include "tephrite-memories.h"
#undef TEPHRITE_IS_HALF

#define TEPHRITE_LETTER(name) tephrite_s##name
#define TEPHRITE_T float
#define TEPHRITE_S float
#define TEPHRITE_R float
#include "tephrite-memories.h"

#define TEPHRITE_LETTER(name) tephrite_d##name
#define TEPHRITE_T double
#define TEPHRITE_S double
#define TEPHRITE_R double
#define TEPHRITE_IS_DOUBLE
#include "tephrite-memories.h"
#undef TEPHRITE_IS_DOUBLE

#define TEPHRITE_IS_COMPLEX

#define TEPHRITE_LETTER(name) tephrite_c##name
#define TEPHRITE_T tephrite_complex_float
#define TEPHRITE_S tephrite_complex_float
#define TEPHRITE_R float
#include "tephrite-memories.h"

#define TEPHRITE_LETTER(name) tephrite_z##name
#define TEPHRITE_T tephrite_complex_double
#define TEPHRITE_S tephrite_complex_double
#define TEPHRITE_R double
#define TEPHRITE_IS_DOUBLE
#include "tephrite-memories.h"
#undef TEPHRITE_IS_DOUBLE

#undef TEPHRITE_IS_COMPLEX

/* B = op(A) in another precision, where A is m x n and the types are letters from above. Each part is rounded once, to
 * nearest. Complex does not convert to real. */
tephrite_status tephrite_convert(tephrite_context *cx, tephrite_order order, char trans, size_t m, size_t n,
                                 char type_a, const void *a, size_t lda, char type_b, void *b, size_t ldb);
tephrite_status tephrite_convert_device(tephrite_context *cx, tephrite_order order, char trans, size_t m, size_t n,
                                        char type_a, TEPHRITE_ON_DEVICE(a), size_t lda,
                                        char type_b, TEPHRITE_ON_DEVICE(b), size_t ldb);

#undef TEPHRITE_ON_DEVICE
