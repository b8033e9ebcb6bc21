//! `y = alpha A x + beta y`.

use tephrite::{Complex32 as C32, Complex64 as C64, Context, Scalar, Triangle, blas};

use super::stored::{Stored, View, one_sided};
use crate::arguments::{Checked, op, size, triangle};
use crate::cost::Work;
use crate::dispatch::{Call, Refusal};
use crate::vector::{Vector, change_on_device};

routines! {
    #[level2(f32: sgemv, f64: dgemv, C32: cgemv, C64: zgemv)]
    fn gemv<T: Scalar>[order](
        trans: letter, m: int, n: int, alpha: scalar, a: input, lda: int, x: input, incx: int,
        beta: scalar, y: output, incy: int
    ) {
        let (op, shape) = (op(trans, 1)?, (size(m, 2)?, size(n, 3)?));
        let a = Stored::dense(order, (a, lda), shape, None, 6)?.under(op);
        Product::new(None, (alpha, a, (x, incx)), (beta, (y, incy)), 8)
    }

    #[level2(f32: sgbmv, f64: dgbmv, C32: cgbmv, C64: zgbmv)]
    fn gbmv<T: Scalar>[order](
        trans: letter, m: int, n: int, kl: int, ku: int, alpha: scalar, a: input, lda: int, x: input, incx: int,
        beta: scalar, y: output, incy: int
    ) {
        let (op, shape) = (op(trans, 1)?, (size(m, 2)?, size(n, 3)?));
        let a = Stored::band(order, (a, lda), shape, (size(kl, 4)?, size(ku, 5)?), 8)?.under(op);
        Product::new(None, (alpha, a, (x, incx)), (beta, (y, incy)), 10)
    }

    #[level2(f32: ssymv, f64: dsymv, C32: chemv, C64: zhemv)]
    fn hemv<T: Scalar>[order](
        uplo: letter, n: int, alpha: scalar, a: input, lda: int, x: input, incx: int,
        beta: scalar, y: output, incy: int
    ) {
        let (triangle, n) = (Some(triangle(uplo, 1)?), size(n, 2)?);
        let a = Stored::dense(order, (a, lda), (n, n), triangle, 5)?;
        Product::new(triangle, (alpha, a, (x, incx)), (beta, (y, incy)), 7)
    }

    #[level2(f32: ssbmv, f64: dsbmv, C32: chbmv, C64: zhbmv)]
    fn hbmv<T: Scalar>[order](
        uplo: letter, n: int, k: int, alpha: scalar, a: input, lda: int, x: input, incx: int,
        beta: scalar, y: output, incy: int
    ) {
        let (triangle, n) = (triangle(uplo, 1)?, size(n, 2)?);
        let a = Stored::band(order, (a, lda), (n, n), one_sided(triangle, size(k, 3)?), 6)?;
        Product::new(Some(triangle), (alpha, a, (x, incx)), (beta, (y, incy)), 8)
    }

    #[level2(f32: sspmv, f64: dspmv, C32: chpmv, C64: zhpmv)]
    fn hpmv<T: Scalar>[order](
        uplo: letter, n: int, alpha: scalar, a: input, x: input, incx: int, beta: scalar, y: output, incy: int
    ) {
        let triangle = triangle(uplo, 1)?;
        let a = Stored::packed(order, a, size(n, 2)?, triangle);
        Product::new(Some(triangle), (alpha, a, (x, incx)), (beta, (y, incy)), 6)
    }
}

#[derive(Clone, Copy)]
struct Product<T> {
    /// The triangle that stands for a Hermitian matrix.
    triangle: Option<Triangle>,
    alpha: T,
    a: Stored<T>,
    x: Vector<T>,
    beta: T,
    y: Vector<T>,
}

impl<T: Scalar> Product<T> {
    /// `incx` has this position, and `incy` the third after it.
    ///
    /// # Safety
    /// `x` and `y` must be valid for the lengths that `a` gives them, and `y` writable.
    unsafe fn new(
        triangle: Option<Triangle>,
        (alpha, a, x): (T, Stored<T>, (*const T, isize)),
        (beta, y): (T, (*const T, isize)),
        position: usize,
    ) -> Checked<Self> {
        let (rows, cols) = a.shape();
        // SAFETY: these are BLAS's arguments.
        let (x, y) =
            unsafe { (Vector::checked(x, cols, position)?, Vector::checked(y, rows, position + 3)?) };
        // In level 2, an empty matrix leaves `y` unscaled.
        Ok(Self { triangle, alpha, a, x, beta, y: y.unless(cols == 0 || alpha == T::ZERO && beta == T::ONE) })
    }
}

impl<T: Scalar> Call for Product<T> {
    type Output = ();

    fn work(&self) -> Work {
        Work::new::<T>(0.0, 0.0)
    }

    fn on_device(&mut self, cx: &Context) -> Result<(), Refusal> {
        let (Self { triangle, alpha, a, x, beta, y }, queue) = (*self, cx.queue());
        if y.len() == 0 {
            return Ok(());
        }
        let (copy, x) = (a.upload(cx, alpha != T::ZERO)?, &x.upload(cx)?);
        change_on_device(cx, [y], |[y]| match (a.view(&copy)?, triangle) {
            (View::Dense(a), None) => blas::gemv(queue, alpha, a, x, beta, y),
            (View::Band(a), None) => blas::gbmv(queue, alpha, a, x, beta, y),
            (View::Dense(a), Some(triangle)) => blas::hemv(queue, triangle, alpha, a, x, beta, y),
            (View::Band(a), Some(triangle)) => blas::hbmv(queue, triangle, alpha, a, x, beta, y),
            (View::Packed(a), _) => blas::hpmv(queue, alpha, a, x, beta, y),
        })
    }

    fn on_cpu(self) {
        let Self { triangle, alpha, a, x, beta, y } = self;
        if beta != T::ONE {
            y.change(|_, y| if beta == T::ZERO { T::ZERO } else { beta * y });
        }
        if alpha == T::ZERO || y.len() == 0 {
            return;
        }
        let add = |row, col, entry: T| y.set(row, y.get(row) + entry * (alpha * x.get(col)));
        for (row, col, entry) in a.entries() {
            if triangle.is_none() {
                add(row, col, entry.get());
            } else if row == col {
                add(row, col, T::from_real(entry.get().re()));
            } else {
                add(row, col, entry.get());
                add(col, row, entry.get().conj());
            }
        }
    }
}
