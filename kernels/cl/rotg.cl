// Makes the plane rotation that takes (a, b) to (r, 0), with the reference BLAS's signs.

#if COMPLEX
INLINE Real modulus(T x) { return hypot(x.x, x.y); }
#else
INLINE Real modulus(T x) { return fabs(x); }
#endif

// A power of two that brings a number away from both ends of the range.
INLINE Real safe_scale(Real size) { return size < 0x1p-60f ? 0x1p60f : size > 0x1p60f ? 0x1p-60f : 1; }

INLINE T phase_of(T x) {
  const T safe = x * safe_scale(abs1(x));
  return COMPLEX ? safe / modulus(safe) : from_real(copysign((Real)1, real_part(x)));
}

KERNEL(1) rotg(NUMBER(T, a), NUMBER(T, b), NUMBER(Real, c), NUMBER(T, s)) {
  const T a = VALUE(a), b = VALUE(b);
  Real c = 1;
  T s = ZERO, r = a;
  if (is_zero(a) && !is_zero(b)) {
    c = 0;
    s = COMPLEX ? conjugate(phase_of(b)) : from_real(1);
    r = COMPLEX ? from_real(modulus(b)) : b;
  } else if (!is_zero(b)) {
    const Real scale = safe_scale(fmax(abs1(a), abs1(b))), norm = hypot(modulus(a * scale), modulus(b * scale));
    const T phase = phase_of(COMPLEX || abs1(a) > abs1(b) ? a : b);
    c = (COMPLEX ? modulus(a * scale) : real_part(a * scale) * real_part(phase)) / norm;
    s = mul(phase, conjugate(b * scale) / norm);
    r = phase * norm / scale;
  }
  VALUE(a) = r;
  VALUE(c) = c;
  VALUE(s) = s;
#if !COMPLEX
  // One number from which both c and s can be recovered.
  VALUE(b) = b == 0 || fabs(a) > fabs(b) ? s : c != 0 ? 1 / c : 1;
#endif
}
