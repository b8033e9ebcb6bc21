/* Tephrite's C interface: contexts, device memory, transfers, the matcopy family and the solvers.
 *
 * The typed routines are in tephrite-transfers.h, tephrite-matcopy.h and tephrite-solvers.h, and docs/c.md is the manual.
 * It is C99 and C++11, and needs no OpenCL headers. The BLAS is in clBLAS.h. */

#ifndef TEPHRITE_H
#define TEPHRITE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C++" { /* The includer may have opened an extern "C". */
#include <complex>
}
typedef std::complex<float> tephrite_complex_float;
typedef std::complex<double> tephrite_complex_double;
extern "C" {
#else
typedef float _Complex tephrite_complex_float;
typedef double _Complex tephrite_complex_double;
#endif

/* The bits of an IEEE binary16 number. */
typedef uint16_t tephrite_half;

/* These are OpenCL's cl_mem and cl_command_queue. */
typedef struct _cl_mem *tephrite_memory;
typedef struct _cl_command_queue *tephrite_queue;

/* Later versions may add statuses and routes. The _RESERVED values keep both types as wide as an int, and never occur. */
typedef enum {
  TEPHRITE_SUCCESS = 0,
  TEPHRITE_INVALID_ARGUMENT = 1,      /* Nothing has been changed. */
  TEPHRITE_SINGULAR = 2,              /* A pivot is exactly zero: see tephrite_last_info. */
  TEPHRITE_NOT_POSITIVE_DEFINITE = 3, /* See tephrite_last_info. */
  TEPHRITE_OUT_OF_MEMORY = 4,
  TEPHRITE_NO_DEVICE = 5,
  TEPHRITE_UNSUPPORTED = 6,           /* The call needs a device, or one with double precision. */
  TEPHRITE_DEVICE_FAILURE = 7,
  TEPHRITE_CANCELLED = 8,             /* The operands that the call writes hold arbitrary values. */
  TEPHRITE_PARTLY_OVERWRITTEN = 9,    /* The device or its memory failed after a solver had begun to write. */
  TEPHRITE_INTERNAL_ERROR = 10,
  TEPHRITE_RANK_DEFICIENT = 11,       /* tephrite_last_info is a column (a row, if A is wide) that depends on others. */
  TEPHRITE_ILL_CONDITIONED = 12,      /* A warning: all results are there, but rcond is below the unit roundoff. */
  TEPHRITE_OVERFLOW = 13,             /* The result is there, but it is not finite although the input was. */
  TEPHRITE_STATUS_RESERVED = 0x7fffffff
} tephrite_status;

/* The values are those of CBLAS and LAPACKE. */
typedef enum { TEPHRITE_ROW_MAJOR = 101, TEPHRITE_COLUMN_MAJOR = 102 } tephrite_order;

/* How a mixed-precision solve came to its answer. A negative route is the reason for factoring in double precision. */
typedef enum {
  TEPHRITE_ROUTE_REFINEMENT = 0,
  TEPHRITE_ROUTE_GMRES = 1,
  TEPHRITE_ROUTE_OUT_OF_RANGE = -1,
  TEPHRITE_ROUTE_FACTORIZATION_FAILED = -2,
  TEPHRITE_ROUTE_SLOW_PROGRESS = -3,
  TEPHRITE_ROUTE_RESERVED = 0x7fffffff
} tephrite_route;

/* The cause of this thread's latest failure, here or in clBLAS.h. The text is valid until its next one. */
const char *tephrite_last_error(void);

/* LAPACK's positive `info` for that failure, such as the column of a zero pivot counted from 1, or else 0. */
size_t tephrite_last_info(void);

/* The version of the library that is loaded, as MAJOR.MINOR.PATCH. */
const char *tephrite_version(void);

/* Notices tell of something that costs time but not accuracy, such as a device without double precision. Each is given
 * once, on standard error or else to `handler`, which may be called on any thread. NULL removes it. */
typedef void (*tephrite_notice_handler)(const char *text, void *user);
void tephrite_set_notice_handler(tephrite_notice_handler handler, void *user);

/* Contexts. Each is an OpenCL device with a queue, or the CPU alone. Any number of threads may use one at once. */

typedef struct tephrite_context tephrite_context;

/* Without a GPU, takes a CPU OpenCL device, and fails if there is none. Device memory then always works. */
#define TEPHRITE_REQUIRE_OPENCL 1u
/* Uses only the kernels that run on any device. */
#define TEPHRITE_PORTABLE_KERNELS 2u

/* `device` is "host", an index from `tephrite devices`, or part of a name. NULL takes what TEPHRITE_DEVICE names, else
 * the best GPU, else the CPU alone. `memory_cap` bounds the bytes of device memory that the context holds at one time,
 * and 0 leaves that to TEPHRITE_DEVICE_MEMORY. */
tephrite_status tephrite_create(tephrite_context **cx, const char *device, unsigned flags, uint64_t memory_cap);

/* Works in your queue, which may be out of order, and on any buffer of its cl_context. It retains the queue. */
tephrite_status tephrite_create_on_queue(tephrite_context **cx, tephrite_queue queue, unsigned flags,
                                         uint64_t memory_cap);

/* Waits for the queue, and frees the context with all its allocations. NULL is allowed. */
tephrite_status tephrite_destroy(tephrite_context *cx);

/* Waits for all commands in the queue. */
tephrite_status tephrite_finish(tephrite_context *cx);

/* "host" for the CPU alone. */
const char *tephrite_device_name(const tephrite_context *cx);

/* The OpenCL objects, lent for the context's life, or NULL for the CPU alone. */
tephrite_queue tephrite_cl_queue(const tephrite_context *cx);
struct _cl_context *tephrite_cl_context(const tephrite_context *cx);
struct _cl_device_id *tephrite_cl_device(const tephrite_context *cx);

/* Device memory. Its contents are arbitrary at first. Commands that are queued may still use memory that is freed. */

tephrite_status tephrite_alloc(tephrite_context *cx, size_t bytes, tephrite_memory *memory);
tephrite_status tephrite_free(tephrite_context *cx, tephrite_memory memory);

/* The most that the context has held, and what is left of its cap or else of the device. Your own buffers do not count. */
uint64_t tephrite_peak_device_bytes(const tephrite_context *cx);
uint64_t tephrite_available_device_bytes(const tephrite_context *cx);

/* Options for the context's calls from now on. docs/solvers.md says what they do. */

/* Where solvers on host memory run. This overrides the variable TEPHRITE_PLACEMENT. */
typedef enum { TEPHRITE_PLACEMENT_AUTO = 0, TEPHRITE_PLACEMENT_HOST = 1, TEPHRITE_PLACEMENT_DEVICE = 2 } tephrite_placement;
tephrite_status tephrite_set_placement(tephrite_context *cx, tephrite_placement placement);

/* Whether the device emulates products on its integer tensor cores. This overrides the variable TEPHRITE_PRODUCTS. */
typedef enum { TEPHRITE_PRODUCTS_AUTO = 0, TEPHRITE_PRODUCTS_NATIVE = 1, TEPHRITE_PRODUCTS_EMULATED = 2 } tephrite_products;
tephrite_status tephrite_set_products(tephrite_context *cx, tephrite_products products);

typedef enum { TEPHRITE_PANEL_AUTO = 0, TEPHRITE_PANEL_CPU = 1, TEPHRITE_PANEL_GPU = 2 } tephrite_panel;
tephrite_status tephrite_set_panel(tephrite_context *cx, tephrite_panel panel);

typedef enum { TEPHRITE_PRODUCT_STANDARD = 0, TEPHRITE_PRODUCT_3M = 1 } tephrite_complex_product;
tephrite_status tephrite_set_complex_product(tephrite_context *cx, tephrite_complex_product product);

/* 0 leaves the choice to Tephrite. */
tephrite_status tephrite_set_block_size(tephrite_context *cx, size_t width);

/* gels refuses a matrix whose smallest singular value is at most this, with its columns scaled to length 1. With 0 it
 * refuses only exact zeros, as LAPACK does. A negative value restores the default, the size of rounding errors. */
tephrite_status tephrite_set_rank_tolerance(tephrite_context *cx, double tolerance);

/* `report` is called now and then during any long call, on any thread, with the fraction that is done. If it returns
 * anything but 0, the call ends with TEPHRITE_CANCELLED. It must not throw or jump out. NULL removes it. */
typedef int (*tephrite_progress)(double fraction, void *user);
tephrite_status tephrite_set_progress(tephrite_context *cx, tephrite_progress report, void *user);

#include "tephrite-precisions.h"

#ifdef __cplusplus
}
#endif

#endif
