/* clBLAS's complex numbers, which are OpenCL's pairs. Include clBLAS.h instead. */

#ifndef CLBLAS_COMPLEX_H_
#define CLBLAS_COMPLEX_H_

#include <CL/cl.h>

typedef cl_float2 FloatComplex;
typedef cl_double2 DoubleComplex;

#define CREAL(z) ((z).s[0])
#define CIMAG(z) ((z).s[1])

static __inline FloatComplex floatComplex(float re, float im) {
  FloatComplex pair = {{re, im}};
  return pair;
}

static __inline DoubleComplex doubleComplex(double re, double im) {
  DoubleComplex pair = {{re, im}};
  return pair;
}

#endif
