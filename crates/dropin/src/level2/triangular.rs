//! `x = A x` and `x = inv(A) x` for a triangular `A`.

use tephrite::{Complex32 as C32, Complex64 as C64, Context, Diagonal, Op, Scalar, Triangle, blas};

use self::Action::{Multiply, Solve};
use super::stored::{Entry, Stored, View, one_sided};
use crate::arguments::{Checked, Order, diagonal, op, size, triangle};
use crate::cost::Work;
use crate::dispatch::{Call, Refusal};
use crate::vector::{Vector, change_on_device};

routines! {
    #[level2(f32: strmv, f64: dtrmv, C32: ctrmv, C64: ztrmv)]
    fn trmv<T: Scalar>[order](
        uplo: letter, trans: letter, diag: letter, n: int, a: input, lda: int, x: output, incx: int
    ) {
        Options::new(Multiply, order, [uplo, trans, diag], n)?.dense((a, lda), (x, incx))
    }

    #[level2(f32: strsv, f64: dtrsv, C32: ctrsv, C64: ztrsv)]
    fn trsv<T: Scalar>[order](
        uplo: letter, trans: letter, diag: letter, n: int, a: input, lda: int, x: output, incx: int
    ) {
        Options::new(Solve, order, [uplo, trans, diag], n)?.dense((a, lda), (x, incx))
    }

    #[level2(f32: stbmv, f64: dtbmv, C32: ctbmv, C64: ztbmv)]
    fn tbmv<T: Scalar>[order](
        uplo: letter, trans: letter, diag: letter, n: int, k: int, a: input, lda: int, x: output, incx: int
    ) {
        Options::new(Multiply, order, [uplo, trans, diag], n)?.band(k, (a, lda), (x, incx))
    }

    #[level2(f32: stbsv, f64: dtbsv, C32: ctbsv, C64: ztbsv)]
    fn tbsv<T: Scalar>[order](
        uplo: letter, trans: letter, diag: letter, n: int, k: int, a: input, lda: int, x: output, incx: int
    ) {
        Options::new(Solve, order, [uplo, trans, diag], n)?.band(k, (a, lda), (x, incx))
    }

    #[level2(f32: stpmv, f64: dtpmv, C32: ctpmv, C64: ztpmv)]
    fn tpmv<T: Scalar>[order](uplo: letter, trans: letter, diag: letter, n: int, a: input, x: output, incx: int) {
        Options::new(Multiply, order, [uplo, trans, diag], n)?.packed(a, (x, incx))
    }

    #[level2(f32: stpsv, f64: dtpsv, C32: ctpsv, C64: ztpsv)]
    fn tpsv<T: Scalar>[order](uplo: letter, trans: letter, diag: letter, n: int, a: input, x: output, incx: int) {
        Options::new(Solve, order, [uplo, trans, diag], n)?.packed(a, (x, incx))
    }
}

#[derive(Clone, Copy)]
enum Action {
    Multiply,
    Solve,
}

#[derive(Clone, Copy)]
struct Options {
    action: Action,
    order: Order,
    triangle: Triangle,
    op: Op,
    diagonal: Diagonal,
    n: usize,
}

type Strided<T> = (*const T, isize);

/// The `unsafe` methods need a matrix and a writable vector of order `n`, stored as BLAS describes.
impl Options {
    fn new(action: Action, order: Order, [uplo, trans, diag]: [u8; 3], n: isize) -> Checked<Self> {
        let (triangle, op, diagonal) = (triangle(uplo, 1)?, op(trans, 2)?, diagonal(diag, 3)?);
        Ok(Self { action, order, triangle, op, diagonal, n: size(n, 4)? })
    }

    unsafe fn dense<T: Scalar>(self, a: Strided<T>, x: Strided<T>) -> Checked<Triangular<T>> {
        // SAFETY: as the caller promises.
        unsafe { self.call(Stored::dense(self.order, a, (self.n, self.n), Some(self.triangle), 6)?, x, 8) }
    }

    unsafe fn band<T: Scalar>(self, k: isize, a: Strided<T>, x: Strided<T>) -> Checked<Triangular<T>> {
        let bandwidths = one_sided(self.triangle, size(k, 5)?);
        // SAFETY: as the caller promises.
        unsafe { self.call(Stored::band(self.order, a, (self.n, self.n), bandwidths, 7)?, x, 9) }
    }

    unsafe fn packed<T: Scalar>(self, a: *const T, x: Strided<T>) -> Checked<Triangular<T>> {
        // SAFETY: as the caller promises.
        unsafe { self.call(Stored::packed(self.order, a, self.n, self.triangle), x, 7) }
    }

    unsafe fn call<T: Scalar>(self, a: Stored<T>, x: Strided<T>, position: usize) -> Checked<Triangular<T>> {
        let Self { action, op, diagonal, .. } = self;
        let triangle = if op == Op::None { self.triangle } else { self.triangle.transposed() };
        // SAFETY: as the caller promises.
        let x = unsafe { Vector::checked(x, self.n, position) }?;
        Ok(Triangular { action, triangle, diagonal, a: a.under(op), x })
    }
}

#[derive(Clone, Copy)]
struct Triangular<T> {
    action: Action,
    /// That of the view.
    triangle: Triangle,
    diagonal: Diagonal,
    a: Stored<T>,
    x: Vector<T>,
}

impl<T: Scalar> Call for Triangular<T> {
    type Output = ();

    fn work(&self) -> Work {
        Work::new::<T>(0.0, 0.0)
    }

    fn on_device(&mut self, cx: &Context) -> Result<(), Refusal> {
        let (Self { action, triangle, diagonal, a, x }, queue) = (*self, cx.queue());
        if x.len() == 0 {
            return Ok(());
        }
        let copy = a.upload(cx, true)?;
        change_on_device(cx, [x], |[x]| match (action, a.view(&copy)?) {
            (Multiply, View::Dense(a)) => blas::trmv(queue, triangle, diagonal, a, x),
            (Multiply, View::Band(a)) => blas::tbmv(queue, triangle, diagonal, a, x),
            (Multiply, View::Packed(a)) => blas::tpmv(queue, diagonal, a, x),
            (Solve, View::Dense(a)) => blas::trsv(queue, triangle, diagonal, a, x),
            (Solve, View::Band(a)) => blas::tbsv(queue, triangle, diagonal, a, x),
            (Solve, View::Packed(a)) => blas::tpsv(queue, diagonal, a, x),
        })
    }

    fn on_cpu(self) {
        let Self { action, triangle, diagonal, a, x } = self;
        let step = |(row, col, entry): (usize, usize, Entry<T>)| match action {
            _ if row == col && diagonal == Diagonal::Unit => {}
            Multiply if row == col => x.set(row, x.get(row) * entry.get()),
            Multiply => x.set(row, x.get(row) + entry.get() * x.get(col)),
            Solve if row == col => x.set(row, x.get(row).divide(entry.get())),
            Solve => x.set(row, x.get(row) - entry.get() * x.get(col)),
        };
        // By rows or by columns alike, a solve starts at the corner that depends on nothing, and a product ends there.
        match (action, triangle) {
            (Solve, Triangle::Lower) | (Multiply, Triangle::Upper) => a.entries().for_each(step),
            _ => a.entries().rev().for_each(step),
        }
    }
}
