//! Level 1, in which no argument is bad.

use std::slice;

use tephrite::{Complex32 as C32, Complex64 as C64, MatMut, Placement, Scalar, VecMut, VecRef, blas};
use tephrite_blas::level1::threads_for_copy;
use tephrite_core::internal::*;

use crate::device;
use crate::dispatch::Call;
use crate::process::Settings;

/// As in level 1, a negative length is none, and `lowest` is the last element if the step is negative. A step of zero
/// repeats one element, which only the CPU's loops can take.
///
/// # Safety
/// The elements must be valid while the view is used, and writable if they are set.
#[inline]
pub unsafe fn vector<'a, T: Scalar>(lowest: *const T, len: isize, step: isize) -> VecMut<'a, T> {
    // SAFETY: as the caller promises.
    let upwards =
        unsafe { MatMut::foreign(lowest.cast_mut(), 1, len.max(0) as usize, step.unsigned_abs()) }.row(0);
    if step < 0 { upwards.reversed() } else { upwards }
}

/// Views `x` and `y` for the call of a routine, which also gets the queue.
macro_rules! with_vectors {
    ($n:expr; $($x:ident: $step:expr),+; |$queue:ident| $body:expr) => {
        Ok(Call::light::<T>($($step != 0)&&+).of(move |cx| {
            let ($queue, $($x),+) = (cx.queue(), $(vector($x, $n, $step)),+);
            $body
        }))
    };
}

/// NumPy divides a negative stride in bytes as if it had no sign, and counts on addresses to wrap around. This gives the
/// lowest element and the step of the vector that it means.
#[inline]
fn unwrapped<T>(first: *const T, len: isize, step: isize) -> (*const T, isize) {
    match step.wrapping_mul(size_of::<T>() as isize) / size_of::<T>() as isize {
        meant if step > 0 && meant < 0 => {
            (first.wrapping_offset(meant.wrapping_mul((len - 1).max(0))), meant)
        }
        _ => (first, step),
    }
}

/// The routines of one vector take a step that is not positive as its end.
fn ascending(n: isize, step: isize) -> isize {
    if step > 0 { n } else { 0 }
}

/// # Safety
/// There must be so many numbers, which are writable if they are set.
unsafe fn numbers<'a, T: Scalar>(first: *const T, len: isize) -> VecMut<'a, T> {
    // SAFETY: as the caller promises.
    unsafe { vector(first, len, 1) }
}

routines! {
    #[numpy(f32: scopy, f64: dcopy, C32: ccopy, C64: zcopy)]
    fn copy<T: Scalar>(n: int, x: input, incx: int, y: output, incy: int) {
        let ((x, incx), (y, incy)) = (unwrapped(x, n, incx), unwrapped(y, n, incy));
        let is_shared = Settings::get().placement == Placement::Auto
            && threads_for_copy(vector(x, n, incx).view(), vector(y, n, incy).view(), || device::host().cores) > 1;
        with_vectors!(n; x: incx, y: incy; |queue| blas::copy(queue, &x, y)).map(|call| Call { beats_host: is_shared, ..call })
    }

    #[unordered(f32: sswap, f64: dswap, C32: cswap, C64: zswap)]
    fn swap<T: Scalar>(n: int, x: output, incx: int, y: output, incy: int) {
        with_vectors!(n; x: incx, y: incy; |queue| blas::swap(queue, x, y))
    }

    #[unordered(f32: sscal, f64: dscal, C32: cscal, C64: zscal)]
    fn scal<T: Scalar>(n: int, alpha: scalar, x: output, incx: int) {
        with_vectors!(ascending(n, incx); x: incx; |queue| blas::scal(queue, alpha, x))
    }

    #[unordered(C32: csscal, C64: zdscal)]
    fn scal_real<T: Scalar>(n: int, alpha: real, x: output, incx: int) {
        scal(n, T::from_real(alpha), x, incx)
    }

    #[unordered(f32: saxpy, f64: daxpy, C32: caxpy, C64: zaxpy)]
    fn axpy<T: Scalar>(n: int, alpha: scalar, x: input, incx: int, y: output, incy: int) {
        with_vectors!(n; x: incx, y: incy; |queue| blas::axpy(queue, alpha, &x, y))
    }

    #[unordered(f32: sdot, f64: ddot)]
    fn dot<T: Scalar>(n: int, x: input, incx: int, y: input, incy: int) -> scalar {
        with_vectors!(n; x: incx, y: incy; |queue| blas::dot(queue, &x, &y))
    }

    #[fortran(C32: cdotu, C64: zdotu)]
    fn dotu<T: Scalar>(n: int, x: input, incx: int, y: input, incy: int) -> scalar {
        dot(n, x, incx, y, incy)
    }

    #[fortran(C32: cdotc, C64: zdotc)]
    fn dotc<T: Scalar>(n: int, x: input, incx: int, y: input, incy: int) -> scalar {
        with_vectors!(n; x: incx, y: incy; |queue| blas::dotc(queue, &x, &y))
    }

    #[cblas_sub(C32: cdotu, C64: zdotu)]
    fn dotu_into<T: Scalar>(n: int, x: input, incx: int, y: input, incy: int, result: output) {
        with_vectors!(n; x: incx, y: incy; |queue| blas::dot_into(queue, &x, &y, numbers(result, 1)))
    }

    #[cblas_sub(C32: cdotc, C64: zdotc)]
    fn dotc_into<T: Scalar>(n: int, x: input, incx: int, y: input, incy: int, result: output) {
        with_vectors!(n; x: incx, y: incy; |queue| blas::dotc_into(queue, &x, &y, numbers(result, 1)))
    }

    #[unordered(f32: dsdot)]
    fn dsdot<T: Real>(n: int, x: input, incx: int, y: input, incy: int) -> double {
        let (x, y) = (x.cast::<f32>(), y.cast::<f32>());
        with_vectors!(n; x: incx, y: incy; |queue| blas::dsdot(queue, &x, &y))
    }

    #[unordered(f32: sdsdot)]
    fn sdsdot<T: Real>(n: int, addend: scalar, x: input, incx: int, y: input, incy: int) -> scalar {
        let (x, y, add) = (x.cast::<f32>(), y.cast::<f32>(), move |sum| T::round_from(addend.into() + sum));
        with_vectors!(n; x: incx, y: incy; |queue| blas::dsdot(queue, &x, &y).map(add))
    }

    #[unordered(f32: snrm2, f64: dnrm2, C32: scnrm2, C64: dznrm2)]
    fn nrm2<T: Scalar>(n: int, x: input, incx: int) -> real {
        with_vectors!(n; x: incx; |queue| blas::nrm2(queue, &x))
    }

    #[unordered(f32: sasum, f64: dasum, C32: scasum, C64: dzasum)]
    fn asum<T: Scalar>(n: int, x: input, incx: int) -> real {
        with_vectors!(ascending(n, incx); x: incx; |queue| blas::asum(queue, &x))
    }

    #[unordered(f32: isamax, f64: idamax, C32: icamax, C64: izamax)]
    fn iamax<T: Scalar>(n: int, x: input, incx: int) -> index {
        with_vectors!(ascending(n, incx); x: incx; |queue| blas::iamax(queue, &x))
    }

    #[unordered(f32: srot, f64: drot, C32: csrot, C64: zdrot)]
    fn rot<T: Scalar>(n: int, x: output, incx: int, y: output, incy: int, c: real, s: real) {
        with_vectors!(n; x: incx, y: incy; |queue| blas::rot_real(queue, x, y, c, s))
    }

    #[unordered(f32: srotm, f64: drotm)]
    fn rotm<T: Real>(n: int, x: output, incx: int, y: output, incy: int, h: input) {
        with_vectors!(n; x: incx, y: incy; |queue| blas::rotm(queue, x, y, &numbers(h, 5)))
    }

    #[unordered(f32: srotg, f64: drotg, C32: crotg, C64: zrotg)]
    fn rotg<T: Scalar>(a: output, b: output, c: reals, s: output) {
        Ok(Call::light::<T>(false)
            .of(move |cx| blas::rotg(cx.queue(), numbers(a, 1), numbers(b, 1), numbers(c, 1), numbers(s, 1))))
    }

    #[unordered(f32: srotmg, f64: drotmg)]
    fn rotmg<T: Real>(d1: output, d2: output, x1: output, y1: scalar, h: output) {
        Ok(Call::light::<T>(false).of(move |cx| {
            let ([d1, d2, x1], y1) = ([d1, d2, x1].map(|at| numbers(at, 1)), VecRef::from(slice::from_ref(&y1)));
            blas::rotmg(cx.queue(), d1, d2, x1, y1, numbers(h, 5))
        }))
    }
}
