//! Dot products, norms, and the search for the largest element.

use std::convert::identity;

use tephrite::{Complex32 as C32, Complex64 as C64, Real, Scalar, blas};

use crate::arguments::Checked;
use crate::arguments::Symmetry::{self, Hermitian, Symmetric};
use crate::dispatch::{Call, light};
use crate::vector::Vector;

routines! {
    #[unordered(f32: sdot, f64: ddot)]
    fn dot<T: Scalar>(n: int, x: input, incx: int, y: input, incy: int) -> scalar {
        product(Symmetric, Vector::new(x, n, incx), Vector::new(y, n, incy), identity)
    }

    #[fortran(C32: cdotu, C64: zdotu)]
    fn dotu<T: Scalar>(n: int, x: input, incx: int, y: input, incy: int) -> scalar {
        dot(n, x, incx, y, incy)
    }

    #[fortran(C32: cdotc, C64: zdotc)]
    fn dotc<T: Scalar>(n: int, x: input, incx: int, y: input, incy: int) -> scalar {
        product(Hermitian, Vector::new(x, n, incx), Vector::new(y, n, incy), identity)
    }

    #[cblas_sub(C32: cdotu, C64: zdotu)]
    fn dotu_into<T: Scalar>(n: int, x: input, incx: int, y: input, incy: int, result: output) {
        product(Symmetric, Vector::new(x, n, incx), Vector::new(y, n, incy), move |sum| *result = sum)
    }

    #[cblas_sub(C32: cdotc, C64: zdotc)]
    fn dotc_into<T: Scalar>(n: int, x: input, incx: int, y: input, incy: int, result: output) {
        product(Hermitian, Vector::new(x, n, incx), Vector::new(y, n, incy), move |sum| *result = sum)
    }

    #[unordered(f32: dsdot)]
    fn dsdot<T: Real>(n: int, x: input, incx: int, y: input, incy: int) -> double {
        double_product(Vector::new(x.cast(), n, incx), Vector::new(y.cast(), n, incy), identity)
    }

    #[unordered(f32: sdsdot)]
    fn sdsdot<T: Real>(n: int, addend: scalar, x: input, incx: int, y: input, incy: int) -> scalar {
        let add = move |sum| T::round_from(addend.into() + sum);
        double_product(Vector::new(x.cast(), n, incx), Vector::new(y.cast(), n, incy), add)
    }

    #[unordered(f32: snrm2, f64: dnrm2, C32: scnrm2, C64: dznrm2)]
    fn nrm2<T: Scalar>(n: int, x: input, incx: int) -> real {
        let x = Vector::new(x, n, incx);
        light::<T, _>(move |cx| Ok(blas::nrm2(cx.queue(), &x.upload(cx)?)?), move || norm(x))
    }

    #[unordered(f32: sasum, f64: dasum, C32: scasum, C64: dzasum)]
    fn asum<T: Scalar>(n: int, x: input, incx: int) -> real {
        let x = Vector::ascending(x, n, incx);
        light::<T, _>(
            move |cx| Ok(blas::asum(cx.queue(), &x.upload(cx)?)?),
            move || x.values().fold(T::Real::ZERO, |sum, x| sum + x.abs1()),
        )
    }

    #[unordered(f32: isamax, f64: idamax, C32: icamax, C64: izamax)]
    fn iamax<T: Scalar>(n: int, x: input, incx: int) -> index {
        let x = Vector::ascending(x, n, incx);
        light::<T, _>(
            move |cx| Ok(blas::iamax(cx.queue(), &x.upload(cx)?)?),
            move || (0..x.len()).reduce(|best, i| if x.get(i).abs1() > x.get(best).abs1() { i } else { best }),
        )
    }
}

fn product<T: Scalar, O: Default>(
    symmetry: Symmetry,
    x: Vector<T>,
    y: Vector<T>,
    finish: impl Fn(T) -> O + Copy,
) -> Checked<impl Call<Output = O>> {
    light::<T, _>(
        move |cx| {
            let (x, y, queue) = (&x.upload(cx)?, &y.upload(cx)?, cx.queue());
            Ok(finish(if symmetry == Hermitian { blas::dotc(queue, x, y) } else { blas::dot(queue, x, y) }?))
        },
        move || finish(x.values().zip(y.values()).fold(T::ZERO, |sum, (x, y)| sum + symmetry.across(x) * y)),
    )
}

fn double_product<O: Default>(
    x: Vector<f32>,
    y: Vector<f32>,
    finish: impl Fn(f64) -> O + Copy,
) -> Checked<impl Call<Output = O>> {
    light::<f64, _>(
        move |cx| Ok(finish(blas::dsdot(cx.queue(), &x.upload(cx)?, &y.upload(cx)?)?)),
        move || finish(x.values().zip(y.values()).fold(0.0, |sum, (x, y)| sum + f64::from(x) * f64::from(y))),
    )
}

fn norm<T: Scalar>(x: Vector<T>) -> T::Real {
    let parts = x.values().flat_map(|x| [x.re(), x.im()]).map(Into::<f64>::into);
    // A power of two keeps the squares that matter within the range.
    let scale = match parts.clone().fold(0.0, |largest, part| part.abs().max(largest)) {
        ..1e-100 => 2f64.powi(600),
        1e100.. => 2f64.powi(-600),
        _ => 1.0,
    };
    T::Real::round_from(parts.fold(0.0, |sum, part| sum + (part * scale).powi(2)).sqrt() / scale)
}
