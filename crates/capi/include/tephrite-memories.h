/* Declares one precision's routines for host and for device memory. Include tephrite.h instead. */

#include "tephrite-transfers.h"

#define TEPHRITE_ROUTINE(name) tephrite_status TEPHRITE_LETTER(name)
#define TEPHRITE_IN(name) const TEPHRITE_T name[]
#define TEPHRITE_INOUT(name) TEPHRITE_T name[]
#define TEPHRITE_INTS_IN(name) const int name[]
#define TEPHRITE_INTS_OUT(name) int name[]
#define TEPHRITE_REALS_OUT(name) TEPHRITE_R name[]
#include "tephrite-matcopy.h"
#include "tephrite-solvers.h"
#undef TEPHRITE_ROUTINE
#undef TEPHRITE_IN
#undef TEPHRITE_INOUT
#undef TEPHRITE_INTS_IN
#undef TEPHRITE_INTS_OUT
#undef TEPHRITE_REALS_OUT

#define TEPHRITE_ROUTINE(name) tephrite_status TEPHRITE_LETTER(name##_device)
#define TEPHRITE_IN TEPHRITE_ON_DEVICE
#define TEPHRITE_INOUT TEPHRITE_ON_DEVICE
#define TEPHRITE_INTS_IN TEPHRITE_ON_DEVICE
#define TEPHRITE_INTS_OUT TEPHRITE_ON_DEVICE
#define TEPHRITE_REALS_OUT TEPHRITE_ON_DEVICE
#include "tephrite-matcopy.h"
#include "tephrite-solvers.h"
#undef TEPHRITE_ROUTINE
#undef TEPHRITE_IN
#undef TEPHRITE_INOUT
#undef TEPHRITE_INTS_IN
#undef TEPHRITE_INTS_OUT
#undef TEPHRITE_REALS_OUT

#undef TEPHRITE_LETTER
#undef TEPHRITE_T
#undef TEPHRITE_S
#undef TEPHRITE_R
