//! `?omatcopy` and `?imatcopy`, as OpenBLAS spells them.

use tephrite::{
    Complex32 as C32, Complex64 as C64, Context, DeviceMatrix, MatMut, MatRef, Matrix, Op, Scalar, blas,
};

use crate::arguments::{Checked, Order, one_of, size};
use crate::cost::Work;
use crate::dispatch::{Call, Refusal};

routines! {
    #[unordered(f32: somatcopy, f64: domatcopy, C32: comatcopy, C64: zomatcopy)]
    fn omatcopy<T: Scalar>(
        order: letter, trans: letter, rows: int, cols: int, alpha: scalar, a: input, lda: int, b: output, ldb: int
    ) {
        let (order, a) = source([order, trans], (rows, cols), (a, lda))?;
        Ok(Copying { alpha, a, b: order.output((b, ldb), a.shape(), 9)?, overlaps: false })
    }

    #[unordered(f32: simatcopy, f64: dimatcopy, C32: cimatcopy, C64: zimatcopy)]
    fn imatcopy<T: Scalar>(
        order: letter, trans: letter, rows: int, cols: int, alpha: scalar, ab: output, lda: int, ldb: int
    ) {
        // The views share memory, but one is read to the end before the other is written.
        let (order, a) = source([order, trans], (rows, cols), (ab, lda))?;
        Ok(Copying { alpha, a, b: order.output((ab, ldb), a.shape(), 8)?, overlaps: true })
    }
}

/// The view of `op(A)`.
///
/// # Safety
/// The arguments must be those of `omatcopy`.
unsafe fn source<'a, T: Scalar>(
    [order, trans]: [u8; 2],
    (rows, cols): (isize, isize),
    a: (*const T, isize),
) -> Checked<(Order, MatRef<'a, T>)> {
    let order = Order::new(order, 1)?;
    let meanings =
        [(b'N', (false, false)), (b'T', (true, false)), (b'R', (false, true)), (b'C', (true, true))];
    let (transposes, conjugates) = one_of(trans, meanings, 2)?;
    // SAFETY: as the caller promises.
    let a = unsafe { order.input(Op::None, a, (size(rows, 3)?, size(cols, 4)?), 7) }?;
    let a = if transposes { a.t() } else { a };
    Ok((order, if conjugates { a.conj() } else { a }))
}

struct Copying<'a, T> {
    alpha: T,
    a: MatRef<'a, T>,
    b: MatMut<'a, T>,
    overlaps: bool,
}

impl<T: Scalar> Call for Copying<'_, T> {
    type Output = ();

    fn work(&self) -> Work {
        Work::new::<T>(0.0, 0.0)
    }

    fn on_device(&mut self, cx: &Context) -> Result<(), Refusal> {
        let (queue, (rows, cols)) = (cx.queue(), self.a.shape());
        let mut b = DeviceMatrix::zeros(cx, rows, cols)?;
        if self.alpha != T::ZERO {
            blas::omatcopy(queue, self.alpha, &DeviceMatrix::copy_of(cx, self.a)?, &mut b)?;
        }
        Ok(queue.copy(&b.to_host(queue)?, &mut self.b)?)
    }

    fn on_cpu(self) {
        let (cx, Self { alpha, a, b, overlaps }) = (Context::host(), self);
        let copy = || {
            if !overlaps {
                return blas::omatcopy(cx.queue(), alpha, a, b);
            }
            let mut result = Matrix::zeros(a.rows(), a.cols())?;
            blas::omatcopy(cx.queue(), alpha, a, &mut result)?;
            cx.queue().copy(&result, b)
        };
        copy().expect("the CPU lacks memory for imatcopy's copy of the matrix");
    }
}
