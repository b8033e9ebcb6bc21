//! Updates of rank one and two.

use tephrite::{Complex32 as C32, Complex64 as C64, Context, Scalar, Triangle, blas};

use super::stored::{Stored, Target};
use crate::arguments::Symmetry::{self, Hermitian, Symmetric};
use crate::arguments::{size, triangle};
use crate::cost::Work;
use crate::dispatch::{Call, Refusal};
use crate::vector::Vector;

routines! {
    #[level2(f32: sger, f64: dger, C32: cgeru, C64: zgeru)]
    fn ger<T: Scalar>[order](
        m: int, n: int, alpha: scalar, x: input, incx: int, y: input, incy: int, a: output, lda: int
    ) {
        let (m, n) = (size(m, 1)?, size(n, 2)?);
        let (x, y) = (Vector::checked((x, incx), m, 5)?, Vector::checked((y, incy), n, 7)?);
        Ok(Update { form: Form::General(Symmetric), alpha, x, y, a: Stored::dense(order, (a, lda), (m, n), None, 9)? })
    }

    #[level2(C32: cgerc, C64: zgerc)]
    fn gerc<T: Scalar>[order](
        m: int, n: int, alpha: scalar, x: input, incx: int, y: input, incy: int, a: output, lda: int
    ) {
        let (m, n) = (size(m, 1)?, size(n, 2)?);
        let (x, y) = (Vector::checked((x, incx), m, 5)?, Vector::checked((y, incy), n, 7)?);
        Ok(Update { form: Form::General(Hermitian), alpha, x, y, a: Stored::dense(order, (a, lda), (m, n), None, 9)? })
    }

    #[level2(f32: ssyr, f64: dsyr, C32: cher, C64: zher)]
    fn her<T: Scalar>[order](uplo: letter, n: int, alpha: real, x: input, incx: int, a: output, lda: int) {
        let (triangle, n) = (triangle(uplo, 1)?, size(n, 2)?);
        let (x, a) = (Vector::checked((x, incx), n, 5)?, Stored::dense(order, (a, lda), (n, n), Some(triangle), 7)?);
        Ok(Update { form: Form::RankOne(triangle), alpha: T::from_real(alpha), x, y: x, a })
    }

    #[level2(f32: sspr, f64: dspr, C32: chpr, C64: zhpr)]
    fn hpr<T: Scalar>[order](uplo: letter, n: int, alpha: real, x: input, incx: int, a: output) {
        let (triangle, n) = (triangle(uplo, 1)?, size(n, 2)?);
        let (x, a) = (Vector::checked((x, incx), n, 5)?, Stored::packed(order, a, n, triangle));
        Ok(Update { form: Form::RankOne(triangle), alpha: T::from_real(alpha), x, y: x, a })
    }

    #[level2(f32: ssyr2, f64: dsyr2, C32: cher2, C64: zher2)]
    fn her2<T: Scalar>[order](
        uplo: letter, n: int, alpha: scalar, x: input, incx: int, y: input, incy: int, a: output, lda: int
    ) {
        let (triangle, n) = (triangle(uplo, 1)?, size(n, 2)?);
        let (x, y) = (Vector::checked((x, incx), n, 5)?, Vector::checked((y, incy), n, 7)?);
        let a = Stored::dense(order, (a, lda), (n, n), Some(triangle), 9)?;
        Ok(Update { form: Form::RankTwo(triangle), alpha, x, y, a })
    }

    #[level2(f32: sspr2, f64: dspr2, C32: chpr2, C64: zhpr2)]
    fn hpr2<T: Scalar>[order](
        uplo: letter, n: int, alpha: scalar, x: input, incx: int, y: input, incy: int, a: output
    ) {
        let (triangle, n) = (triangle(uplo, 1)?, size(n, 2)?);
        let (x, y) = (Vector::checked((x, incx), n, 5)?, Vector::checked((y, incy), n, 7)?);
        Ok(Update { form: Form::RankTwo(triangle), alpha, x, y, a: Stored::packed(order, a, n, triangle) })
    }
}

#[derive(Clone, Copy)]
enum Form {
    /// `alpha x y^T`, or `alpha x y^H`.
    General(Symmetry),
    /// `alpha x x^H`.
    RankOne(Triangle),
    /// `alpha x y^H` and its adjoint.
    RankTwo(Triangle),
}

#[derive(Clone, Copy)]
struct Update<T> {
    form: Form,
    alpha: T,
    x: Vector<T>,
    y: Vector<T>,
    a: Stored<T>,
}

impl<T: Scalar> Call for Update<T> {
    type Output = ();

    fn work(&self) -> Work {
        Work::new::<T>(0.0, 0.0)
    }

    fn on_device(&mut self, cx: &Context) -> Result<(), Refusal> {
        let (Self { form, alpha, x, y, a }, queue) = (*self, cx.queue());
        if alpha == T::ZERO || x.len() == 0 || y.len() == 0 {
            return Ok(());
        }
        let (x, y) = (&x.upload(cx)?, &y.upload(cx)?);
        Ok(a.change_on_device(cx, |a| match (form, a) {
            (Form::General(Symmetric), Target::Dense(a)) => blas::ger(queue, alpha, x, y, a),
            (Form::General(Hermitian), Target::Dense(a)) => blas::gerc(queue, alpha, x, y, a),
            (Form::RankOne(triangle), Target::Dense(a)) => blas::her(queue, triangle, alpha.re(), x, a),
            (Form::RankTwo(triangle), Target::Dense(a)) => blas::her2(queue, triangle, alpha, x, y, a),
            (Form::RankOne(_), Target::Packed(a)) => blas::hpr(queue, alpha.re(), x, a),
            (_, Target::Packed(a)) => blas::hpr2(queue, alpha, x, y, a),
        })?)
    }

    fn on_cpu(self) {
        let Self { form, alpha, x, y, a } = self;
        if alpha == T::ZERO {
            return;
        }
        let term = |row, col| x.get(row) * (alpha * y.get(col).conj());
        for (row, col, entry) in a.entries() {
            let sum = entry.get()
                + match form {
                    Form::General(symmetry) => x.get(row) * (alpha * symmetry.across(y.get(col))),
                    Form::RankOne(_) => term(row, col),
                    Form::RankTwo(_) => term(row, col) + term(col, row).conj(),
                };
            entry.set(if row != col || matches!(form, Form::General(_)) {
                sum
            } else {
                T::from_real(sum.re())
            });
        }
    }
}
