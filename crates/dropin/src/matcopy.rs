//! `?omatcopy` and `?imatcopy`, as OpenBLAS spells them.

use tephrite::{
    Complex32 as C32, Complex64 as C64, Context, DeviceMatrix, MatMut, MatRef, Op, Result, Scalar, blas,
};

use crate::arguments::{Checked, Order, one_of, size};
use crate::dispatch::Call;

routines! {
    #[unordered(f32: somatcopy, f64: domatcopy, C32: comatcopy, C64: zomatcopy)]
    fn omatcopy<T: Scalar>(
        order: letter, trans: letter, rows: int, cols: int, alpha: scalar, a: input, lda: int, b: output, ldb: int
    ) {
        let (order, a) = source([order, trans], (rows, cols), (a, lda))?;
        let mut b = order.output((b, ldb), a.shape(), 9)?;
        Ok(Call::light::<T>(true).of(move |cx| match cx.device() {
            Some(_) => through_a_copy(cx, alpha, a, &mut b),
            None => blas::omatcopy(cx.queue(), alpha, a, &mut b),
        }))
    }

    #[unordered(f32: simatcopy, f64: dimatcopy, C32: cimatcopy, C64: zimatcopy)]
    fn imatcopy<T: Scalar>(
        order: letter, trans: letter, rows: int, cols: int, alpha: scalar, ab: output, lda: int, ldb: int
    ) {
        // The views share memory, but one is read to the end before the other is written.
        let (order, a) = source([order, trans], (rows, cols), (ab, lda))?;
        let mut b = order.output((ab, ldb), a.shape(), 8)?;
        Ok(Call::light::<T>(true).of(move |cx| through_a_copy(cx, alpha, a, &mut b)))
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
    // 114 is OpenBLAS's `CblasConjNoTrans`.
    let meanings = [
        (b'N', 111, (false, false)),
        (b'T', 112, (true, false)),
        (b'C', 113, (true, true)),
        (b'R', 114, (false, true)),
    ];
    let (transposes, conjugates) = one_of(trans, meanings, 2)?;
    // SAFETY: as the caller promises.
    let a = unsafe { order.input(Op::None, a, (size(rows, 3)?, size(cols, 4)?), 7) }?;
    let a = if transposes { a.t() } else { a };
    Ok((order, if conjugates { a.conj() } else { a }))
}

/// `B = alpha A`, by way of the context's own memory.
fn through_a_copy<T: Scalar>(cx: &Context, alpha: T, a: MatRef<T>, b: &mut MatMut<T>) -> Result<()> {
    let (queue, mut result) = (cx.queue(), DeviceMatrix::zeros(cx, a.rows(), a.cols())?);
    let copy =
        (alpha != T::ZERO && cx.device().is_some()).then(|| DeviceMatrix::copy_of(cx, a)).transpose()?;
    if alpha != T::ZERO {
        blas::omatcopy(queue, alpha, copy.as_ref().map_or(a, DeviceMatrix::view), &mut result)?;
    }
    if cx.device().is_some() { queue.copy(&result.to_host(queue)?, b) } else { queue.copy(&result, b) }
}
