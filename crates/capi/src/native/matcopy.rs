//! The matcopy family. A routine for one matrix is that for a batch of one.

use std::ffi::c_int;

use tephrite::blas::{self, Norm, Rearrangement};
use tephrite::{BatchRef, Complex32, Complex64, Context, Float, Result, f16};

use super::arrays::{ALONE, Array, Call, Spacing};
use super::flags::{ElementType, Order, Part, Turn, turned};
use super::solvers::pivots_from_zero;
use super::status::invalid;
use crate::overlap::Use;

type Shape = (usize, usize);

/// `factor op(A)`, for each matrix of a batch.
struct Term<'a, T: Float> {
    factor: T::Wide,
    turn: Turn,
    array: Array<'a, T>,
    ld: usize,
    spacing: Spacing,
}

impl<'a, T: Float> Term<'a, T> {
    /// `op(A)`, which has this shape.
    fn view(&self, order: Order, shape: Shape) -> Result<BatchRef<'a, T>> {
        let stored = self.array.batch(order, self.turn.shape(shape), self.ld, self.spacing)?;
        Ok(turned!(self.turn, stored))
    }

    /// Whether the result overwrites this very operand.
    fn is_overwritten(&self, (array, ld, spacing): Target<T>) -> Result<bool> {
        let is_plain = !self.turn.transposes && !self.turn.conjugates;
        match self.array.starts_with(array) {
            true if is_plain && (self.ld, self.spacing) == (ld, spacing) => Ok(true),
            true => {
                Err(self.array.blame(invalid("it is also the result, so needs 'N' and the result's layout")))
            }
            false => Ok(false),
        }
    }
}

/// A result, with its leading dimension.
type Target<'a, T> = (Array<'a, T>, usize, Spacing);

fn omatcopy<T: Float>(call: &Call, order: Order, shape: Shape, a: Term<T>, b: Target<T>) -> Result<()> {
    let shape = a.turn.shape(shape);
    if a.array.starts_with(b.0) && b.2.1 > 0 && shape.0.min(shape.1) > 0 {
        return Err(invalid("a and b are the same array: imatcopy works in place"));
    }
    let (from, to) = (a.view(order, shape)?, b.0.batch_mut(order, shape, b.1, b.2)?);
    blas::omatcopy(call.queue(), a.factor, from, to)
}

fn imatcopy<T: Float>(call: &Call, order: Order, shape: Shape, a: Term<T>, new_ld: usize) -> Result<()> {
    let ((length, lines), (stride, count)) = (order.as_stored(shape), a.spacing);
    if length == 0 || lines == 0 || count == 0 {
        return Ok(());
    }
    let (buffer, offset) = a.array.buffer(false)?;
    let change =
        turned!(a.turn, Rearrangement::new(offset, length, lines, a.ld, new_ld)).batch(stride, count);
    let cx = if a.array.is_on_device() { call.cx.clone() } else { Context::host() };
    blas::imatcopy(cx.queue(), a.factor, buffer, change).map_err(|error| a.array.blame(error))
}

fn omatadd<T: Float>(
    call: &Call,
    order: Order,
    shape: Shape,
    [a, b]: [Term<T>; 2],
    c: Target<T>,
) -> Result<()> {
    let (queue, sum) = (call.queue(), c.0.batch_mut(order, shape, c.1, c.2)?);
    if sum.is_empty() || shape.0 == 0 || shape.1 == 0 {
        return Ok(());
    }
    match (a.is_overwritten(c)?, b.is_overwritten(c)?) {
        (true, true) => imatcopy(call, order, shape, Term { factor: a.factor + b.factor, ..a }, c.1),
        (true, false) => blas::geam(queue, b.factor, b.view(order, shape)?, a.factor, sum),
        (false, true) => blas::geam(queue, a.factor, a.view(order, shape)?, b.factor, sum),
        (false, false) => {
            blas::omatadd(queue, a.factor, a.view(order, shape)?, b.factor, b.view(order, shape)?, sum)
        }
    }
}

routine! {
    [h s d c z] omatcopy,
    |call, order: Order, trans: Turn, m: usize, n: usize, alpha: S, a: Array, lda: usize, b: Array, ldb: usize| {
        let a = Term { factor: alpha, turn: trans, array: a, ld: lda, spacing: ALONE };
        omatcopy(call, order, (m, n), a, (b, ldb, ALONE))
    }
}

routine! {
    [h s d c z] omatcopy_batch,
    |call, order: Order, trans: Turn, m: usize, n: usize, alpha: S, a: Array, lda: usize, stride_a: usize,
     b: Array, ldb: usize, stride_b: usize, count: usize| {
        let a = Term { factor: alpha, turn: trans, array: a, ld: lda, spacing: (stride_a, count) };
        omatcopy(call, order, (m, n), a, (b, ldb, (stride_b, count)))
    }
}

routine! {
    [h s d c z] imatcopy,
    |call, order: Order, trans: Turn, m: usize, n: usize, alpha: S, a: Array, lda: usize, new_lda: usize| {
        imatcopy(call, order, (m, n), Term { factor: alpha, turn: trans, array: a, ld: lda, spacing: ALONE }, new_lda)
    }
}

routine! {
    [h s d c z] imatcopy_batch,
    |call, order: Order, trans: Turn, m: usize, n: usize, alpha: S, a: Array, lda: usize, new_lda: usize,
     stride: usize, count: usize| {
        let a = Term { factor: alpha, turn: trans, array: a, ld: lda, spacing: (stride, count) };
        imatcopy(call, order, (m, n), a, new_lda)
    }
}

routine! {
    [h s d c z] omatadd,
    |call, order: Order, trans_a: Turn, trans_b: Turn, m: usize, n: usize, alpha: S, a: Array, lda: usize,
     beta: S, b: Array, ldb: usize, c: Array, ldc: usize| {
        let a = Term { factor: alpha, turn: trans_a, array: a, ld: lda, spacing: ALONE };
        let b = Term { factor: beta, turn: trans_b, array: b, ld: ldb, spacing: ALONE };
        omatadd(call, order, (m, n), [a, b], (c, ldc, ALONE))
    }
}

routine! {
    [h s d c z] omatadd_batch,
    |call, order: Order, trans_a: Turn, trans_b: Turn, m: usize, n: usize, alpha: S, a: Array, lda: usize,
     stride_a: usize, beta: S, b: Array, ldb: usize, stride_b: usize, c: Array, ldc: usize, stride_c: usize,
     count: usize| {
        let a = Term { factor: alpha, turn: trans_a, array: a, ld: lda, spacing: (stride_a, count) };
        let b = Term { factor: beta, turn: trans_b, array: b, ld: ldb, spacing: (stride_b, count) };
        omatadd(call, order, (m, n), [a, b], (c, ldc, (stride_c, count)))
    }
}

routine! {
    [h s d c z] omatcopy2,
    |call, order: Order, trans: Turn, m: usize, n: usize, alpha: S, a: Array, lda: usize, step_a: usize,
     b: Array, ldb: usize, step_b: usize| {
        let a = a.spread(Use::Read, order, (m, n), (step_a, lda))?.into_view();
        let b = b.spread(Use::Written, order, trans.shape((m, n)), (step_b, ldb))?;
        let [a_steps, b_steps] = [step_a, step_b].map(|step| order.as_stored((step, 1)));
        blas::omatcopy2(call.queue(), alpha, turned!(trans, a), trans.shape(a_steps), b, b_steps)
    }
}

routine! {
    [h s d c z] lacpy,
    |call, order: Order, uplo: Part, m: usize, n: usize, a: Array, lda: usize, b: Array, ldb: usize| {
        blas::lacpy(call.queue(), uplo, a.matrix(order, (m, n), lda)?, b.matrix_mut(order, (m, n), ldb)?)
    }
}

routine! {
    [h s d c z] laset,
    |call, order: Order, uplo: Part, m: usize, n: usize, off_diagonal: S, diagonal: S, a: Array, lda: usize| {
        let a = a.matrix_mut(order, (m, n), lda)?;
        blas::laset(call.queue(), uplo, T::narrowed(off_diagonal), T::narrowed(diagonal), a)
    }
}

routine! {
    [h s d c z] lange,
    |call, order: Order, norm: Norm, m: usize, n: usize, a: Array, lda: usize, value: Host| {
        *value.of::<R>().place()? = blas::lange(call.queue(), norm, a.matrix(order, (m, n), lda)?)?;
        Ok(())
    }
}

routine! {
    [s d c z] laswp,
    |call, order: Order, m: usize, n: usize, a: Array, lda: usize, k1: usize, k2: usize, pivots: Host,
     direction: c_int| {
        if k1 == 0 || k2 > m || direction.unsigned_abs() != 1 {
            return Err(invalid("k1 and k2 must lie from 1 to m, and direction be 1 or -1").into());
        }
        let (a, first) = (a.matrix_mut(order, (m, n), lda)?, k2.min(k1 - 1));
        let pivots = pivots_from_zero(&pivots.of().slice(k2)?[first..], m)?;
        match direction {
            1 => blas::swap_rows(call.queue(), a, pivots.as_slice(), first),
            _ => blas::unswap_rows(call.queue(), a, pivots.as_slice(), first),
        }
    }
}

/// Evaluates an expression with the alias standing for a type that is known only now.
macro_rules! with_type {
    ($alias:ident = $choice:expr, $expression:expr) => {
        with_type!($alias, $choice, $expression;
            Half f16, Single f32, Double f64, Complex Complex32, DoubleComplex Complex64)
    };
    ($alias:ident, $choice:expr, $expression:expr; $($variant:ident $type:ty),*) => {
        match $choice {
            $(ElementType::$variant => {
                type $alias = $type;
                $expression
            })*
        }
    };
}

routine! {
    [any] convert,
    |call, order: Order, trans: Turn, m: usize, n: usize, type_a: ElementType, a: Array, lda: usize,
     type_b: ElementType, b: Array, ldb: usize| {
        with_type!(A = type_a, {
            let a = a.of::<A>().matrix(order, (m, n), lda)?;
            let a = turned!(trans, a);
            with_type!(B = type_b, blas::convert(call.queue(), a, b.of::<B>().matrix_mut(order, a.shape(), ldb)?))
        })
    }
}
