//! Copying, exchanging, scaling and adding vectors.

use tephrite::{Complex32 as C32, Complex64 as C64, Scalar, blas};

use crate::dispatch::light;
use crate::vector::{Vector, change_on_device};

routines! {
    #[unordered(f32: scopy, f64: dcopy, C32: ccopy, C64: zcopy)]
    fn copy<T: Scalar>(n: int, x: input, incx: int, y: output, incy: int) {
        let (x, y) = (Vector::new(x, n, incx), Vector::new(y, n, incy));
        light::<T, _>(
            move |cx| change_on_device(cx, [y], |[y]| blas::copy(cx.queue(), &x.upload(cx)?, y)),
            move || (0..y.len()).for_each(|i| y.set(i, x.get(i))),
        )
    }

    #[unordered(f32: sswap, f64: dswap, C32: cswap, C64: zswap)]
    fn swap<T: Scalar>(n: int, x: output, incx: int, y: output, incy: int) {
        let (x, y) = (Vector::new(x, n, incx), Vector::new(y, n, incy));
        light::<T, _>(
            move |cx| change_on_device(cx, [x, y], |[x, y]| blas::swap(cx.queue(), x, y)),
            move || change_pairs(x, y, |x, y| (y, x)),
        )
    }

    #[unordered(f32: sscal, f64: dscal, C32: cscal, C64: zscal)]
    fn scal<T: Scalar>(n: int, alpha: scalar, x: output, incx: int) {
        let x = Vector::ascending(x, n, incx).unless(alpha == T::ONE);
        light::<T, _>(
            move |cx| change_on_device(cx, [x], |[x]| blas::scal(cx.queue(), alpha, x)),
            move || x.change(|_, x| alpha * x),
        )
    }

    #[unordered(C32: csscal, C64: zdscal)]
    fn scal_real<T: Scalar>(n: int, alpha: real, x: output, incx: int) {
        let x = Vector::ascending(x, n, incx);
        light::<T, _>(
            move |cx| change_on_device(cx, [x], |[x]| blas::scal_real(cx.queue(), alpha, x)),
            move || x.change(|_, x| times_real(alpha, x)),
        )
    }

    #[unordered(f32: saxpy, f64: daxpy, C32: caxpy, C64: zaxpy)]
    fn axpy<T: Scalar>(n: int, alpha: scalar, x: input, incx: int, y: output, incy: int) {
        let n = if alpha == T::ZERO { 0 } else { n };
        let (x, y) = (Vector::new(x, n, incx), Vector::new(y, n, incy));
        light::<T, _>(
            move |cx| change_on_device(cx, [y], |[y]| blas::axpy(cx.queue(), alpha, &x.upload(cx)?, y)),
            move || y.change(|i, y| y + alpha * x.get(i)),
        )
    }
}

pub(super) fn change_pairs<T: Scalar>(x: Vector<T>, y: Vector<T>, new: impl Fn(T, T) -> (T, T)) {
    for i in 0..x.len() {
        let (new_x, new_y) = new(x.get(i), y.get(i));
        y.set(i, new_y);
        x.set(i, new_x);
    }
}

/// An infinite part does not make the other NaN.
pub(super) fn times_real<T: Scalar>(factor: T::Real, value: T) -> T {
    T::from_parts(factor * value.re(), factor * value.im())
}
