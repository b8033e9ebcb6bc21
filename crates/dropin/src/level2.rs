//! Level 2.

use tephrite::{BandRef, Complex32 as C32, Complex64 as C64, Diagonal, Op, PackedMut, Result, Scalar};
use tephrite::{Triangle, VecMut, blas};

use crate::arguments::{Bad, Checked, Order, diagonal, op, size, triangle};
use crate::dispatch::Call;
use crate::level1::vector;

/// The call of a routine with these arguments after the queue.
macro_rules! call {
    ($routine:ident($($argument:expr),+)) => {
        Ok(Call::light::<T>(true).of(move |cx| blas::$routine(cx.queue(), $($argument),+)))
    };
}

routines! {
    #[level2(f32: sgemv, f64: dgemv, C32: cgemv, C64: zgemv)]
    fn gemv<T: Scalar>[order](
        trans: letter, m: int, n: int, alpha: scalar, a: input, lda: int, x: input, incx: int,
        beta: scalar, y: output, incy: int
    ) {
        let (op, shape) = (op(trans, 1)?, (size(m, 2)?, size(n, 3)?));
        let a = order.input(Op::None, (a, lda), shape, 6)?.under(op);
        let (x, mut y) = (strided((x, incx), a.cols(), 8)?, strided((y, incy), a.rows(), 11)?);
        call!(gemv(alpha, a, &x, unless_empty(&x, beta), &mut y))
    }

    #[level2(f32: sgbmv, f64: dgbmv, C32: cgbmv, C64: zgbmv)]
    fn gbmv<T: Scalar>[order](
        trans: letter, m: int, n: int, kl: int, ku: int, alpha: scalar, a: input, lda: int, x: input, incx: int,
        beta: scalar, y: output, incy: int
    ) {
        let (op, shape) = (op(trans, 1)?, (size(m, 2)?, size(n, 3)?));
        let a = under!(op, band(order, (a, lda), shape, (size(kl, 4)?, size(ku, 5)?), 8)?);
        let (x, mut y) = (strided((x, incx), a.shape().1, 10)?, strided((y, incy), a.shape().0, 13)?);
        call!(gbmv(alpha, a, &x, unless_empty(&x, beta), &mut y))
    }

    #[level2(f32: ssymv, f64: dsymv, C32: chemv, C64: zhemv)]
    fn hemv<T: Scalar>[order](
        uplo: letter, n: int, alpha: scalar, a: input, lda: int, x: input, incx: int,
        beta: scalar, y: output, incy: int
    ) {
        let (triangle, n) = (triangle(uplo, 1)?, size(n, 2)?);
        let a = order.input(Op::None, (a, lda), (n, n), 5)?;
        let (x, mut y) = (strided((x, incx), n, 7)?, strided((y, incy), n, 10)?);
        call!(hemv(triangle, alpha, a, &x, beta, &mut y))
    }

    #[level2(f32: ssbmv, f64: dsbmv, C32: chbmv, C64: zhbmv)]
    fn hbmv<T: Scalar>[order](
        uplo: letter, n: int, k: int, alpha: scalar, a: input, lda: int, x: input, incx: int,
        beta: scalar, y: output, incy: int
    ) {
        let (triangle, n) = (triangle(uplo, 1)?, size(n, 2)?);
        let a = band(order, (a, lda), (n, n), one_sided(triangle, size(k, 3)?), 6)?;
        let (x, mut y) = (strided((x, incx), n, 8)?, strided((y, incy), n, 11)?);
        call!(hbmv(triangle, alpha, a, &x, beta, &mut y))
    }

    #[level2(f32: sspmv, f64: dspmv, C32: chpmv, C64: zhpmv)]
    fn hpmv<T: Scalar>[order](
        uplo: letter, n: int, alpha: scalar, a: input, x: input, incx: int, beta: scalar, y: output, incy: int
    ) {
        let (triangle, n) = (triangle(uplo, 1)?, size(n, 2)?);
        let (x, mut y) = (strided((x, incx), n, 6)?, strided((y, incy), n, 9)?);
        call!(hpmv(alpha, packed(order, a, triangle, n)?.view(), &x, beta, &mut y))
    }

    #[level2(f32: sger, f64: dger, C32: cgeru, C64: zgeru)]
    fn ger<T: Scalar>[order](
        m: int, n: int, alpha: scalar, x: input, incx: int, y: input, incy: int, a: output, lda: int
    ) {
        let (m, n) = (size(m, 1)?, size(n, 2)?);
        let (x, y, mut a) = (strided((x, incx), m, 5)?, strided((y, incy), n, 7)?, order.output((a, lda), (m, n), 9)?);
        call!(ger(alpha, &x, &y, &mut a))
    }

    #[level2(C32: cgerc, C64: zgerc)]
    fn gerc<T: Scalar>[order](
        m: int, n: int, alpha: scalar, x: input, incx: int, y: input, incy: int, a: output, lda: int
    ) {
        let (m, n) = (size(m, 1)?, size(n, 2)?);
        let (x, y, mut a) = (strided((x, incx), m, 5)?, strided((y, incy), n, 7)?, order.output((a, lda), (m, n), 9)?);
        call!(gerc(alpha, &x, &y, &mut a))
    }

    #[level2(f32: ssyr, f64: dsyr, C32: cher, C64: zher)]
    fn her<T: Scalar>[order](uplo: letter, n: int, alpha: real, x: input, incx: int, a: output, lda: int) {
        let (triangle, n) = (triangle(uplo, 1)?, size(n, 2)?);
        let (x, mut a) = (strided((x, incx), n, 5)?, order.output((a, lda), (n, n), 7)?);
        call!(her(triangle, alpha, &x, &mut a))
    }

    #[level2(f32: sspr, f64: dspr, C32: chpr, C64: zhpr)]
    fn hpr<T: Scalar>[order](uplo: letter, n: int, alpha: real, x: input, incx: int, a: output) {
        let (triangle, n) = (triangle(uplo, 1)?, size(n, 2)?);
        let x = strided((x, incx), n, 5)?;
        call!(hpr(alpha, &x, packed(order, a, triangle, n)?))
    }

    #[level2(f32: ssyr2, f64: dsyr2, C32: cher2, C64: zher2)]
    fn her2<T: Scalar>[order](
        uplo: letter, n: int, alpha: scalar, x: input, incx: int, y: input, incy: int, a: output, lda: int
    ) {
        let (triangle, n) = (triangle(uplo, 1)?, size(n, 2)?);
        let (x, y, mut a) = (strided((x, incx), n, 5)?, strided((y, incy), n, 7)?, order.output((a, lda), (n, n), 9)?);
        call!(her2(triangle, alpha, &x, &y, &mut a))
    }

    #[level2(f32: sspr2, f64: dspr2, C32: chpr2, C64: zhpr2)]
    fn hpr2<T: Scalar>[order](
        uplo: letter, n: int, alpha: scalar, x: input, incx: int, y: input, incy: int, a: output
    ) {
        let (triangle, n) = (triangle(uplo, 1)?, size(n, 2)?);
        let (x, y) = (strided((x, incx), n, 5)?, strided((y, incy), n, 7)?);
        call!(hpr2(alpha, &x, &y, packed(order, a, triangle, n)?))
    }
}

/// The product or the solve with a triangle, in each storage.
macro_rules! triangular {
    ($dense:ident $dense_names:tt, $band:ident $band_names:tt, $packed:ident $packed_names:tt) => {
        routines! {
            #[level2 $dense_names]
            fn $dense<T: Scalar>[order](
                uplo: letter, trans: letter, diag: letter, n: int, a: input, lda: int, x: output, incx: int
            ) {
                let (triangle, op, diagonal, n) = options([uplo, trans, diag], n)?;
                let (a, mut x) = (order.input(op, (a, lda), (n, n), 6)?, strided((x, incx), n, 8)?);
                call!($dense(after(op, triangle), diagonal, a, &mut x))
            }

            #[level2 $band_names]
            fn $band<T: Scalar>[order](
                uplo: letter, trans: letter, diag: letter, n: int, k: int, a: input, lda: int, x: output, incx: int
            ) {
                let (triangle, op, diagonal, n) = options([uplo, trans, diag], n)?;
                let a = band(order, (a, lda), (n, n), one_sided(triangle, size(k, 5)?), 7)?;
                let mut x = strided((x, incx), n, 9)?;
                call!($band(after(op, triangle), diagonal, under!(op, a), &mut x))
            }

            #[level2 $packed_names]
            fn $packed<T: Scalar>[order](
                uplo: letter, trans: letter, diag: letter, n: int, a: input, x: output, incx: int
            ) {
                let (triangle, op, diagonal, n) = options([uplo, trans, diag], n)?;
                let mut x = strided((x, incx), n, 7)?;
                call!($packed(diagonal, under!(op, packed(order, a, triangle, n)?.view()), &mut x))
            }
        }
    };
}

triangular! {
    trmv(f32: strmv, f64: dtrmv, C32: ctrmv, C64: ztrmv),
    tbmv(f32: stbmv, f64: dtbmv, C32: ctbmv, C64: ztbmv),
    tpmv(f32: stpmv, f64: dtpmv, C32: ctpmv, C64: ztpmv)
}

triangular! {
    trsv(f32: strsv, f64: dtrsv, C32: ctrsv, C64: ztrsv),
    tbsv(f32: stbsv, f64: dtbsv, C32: ctbsv, C64: ztbsv),
    tpsv(f32: stpsv, f64: dtpsv, C32: ctpsv, C64: ztpsv)
}

#[inline]
fn options([uplo, trans, diag]: [u8; 3], n: isize) -> Checked<(Triangle, Op, Diagonal, usize)> {
    Ok((triangle(uplo, 1)?, op(trans, 2)?, diagonal(diag, 3)?, size(n, 4)?))
}

/// Where a triangle of `A` lies in `op(A)`.
#[inline]
pub fn after(op: Op, triangle: Triangle) -> Triangle {
    if op == Op::None { triangle } else { triangle.transposed() }
}

/// The bandwidths of a triangle with `width` diagonals beside the main one.
#[inline]
fn one_sided(triangle: Triangle, width: usize) -> (usize, usize) {
    if triangle == Triangle::Lower { (width, 0) } else { (0, width) }
}

/// In the reference, a matrix with no columns leaves `y` unscaled.
fn unless_empty<T: Scalar>(x: &VecMut<T>, beta: T) -> T {
    if x.is_empty() { T::ONE } else { beta }
}

/// # Safety
/// As for [`vector`].
#[inline]
unsafe fn strided<'a, T: Scalar>(
    (x, step): (*const T, isize),
    len: usize,
    position: usize,
) -> Checked<VecMut<'a, T>> {
    // SAFETY: as the caller promises.
    if step == 0 { Err(Bad(position)) } else { Ok(unsafe { vector(x, len as isize, step) }) }
}

/// # Safety
/// As for [`Order::input`], with BLAS's storage of a band.
#[inline]
unsafe fn band<'a, T: Scalar>(
    order: Order,
    a: (*const T, isize),
    shape: (usize, usize),
    bandwidths: (usize, usize),
    position: usize,
) -> Checked<BandRef<'a, T>> {
    let ((rows, cols), (below, above)) = (order.lines(shape), order.lines(bandwidths));
    // SAFETY: as the caller promises.
    let storage = unsafe { Order::Columns.input(Op::None, a, (below + 1 + above, cols), position) }?;
    let a = BandRef::new(storage, rows, below, above).map_err(|_| Bad(position))?;
    Ok(if order == Order::Rows { a.t() } else { a })
}

/// # Safety
/// As for [`vector`], with the elements of a packed triangle.
unsafe fn packed<'a, T: Scalar>(
    order: Order,
    a: *const T,
    triangle: Triangle,
    n: usize,
) -> Result<PackedMut<'a, T>> {
    // SAFETY: as the caller promises.
    let elements = unsafe { vector(a, (n * (n + 1) / 2) as isize, 1) };
    match order {
        Order::Columns => PackedMut::new(elements, triangle, n),
        Order::Rows => PackedMut::new(elements, triangle.transposed(), n).map(PackedMut::t),
    }
}
