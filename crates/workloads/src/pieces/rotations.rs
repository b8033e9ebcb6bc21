//! Making rotations. A column holds the operands of one call, so this times the launches.

use tephrite::{Buffer, Complex64, Op, Real, Result, Scalar, VecMut, blas};

use crate::check::{Coverage, Sum, widen};
use crate::operand::Operand;
use crate::random::A;
use crate::workload::{Prepared, workload};
use crate::{Case, Check, Work};

/// The `matrix` of a rotation is made from a column afterwards, and its cosine. It must take the elements `first`
/// and `first + 1` of the column as it was, to element `first` as it is and a zero.
fn generator<'a, T: Scalar>(
    (case, columns, first): (Case<'a>, Operand<'a, T>, usize),
    call: impl Fn(VecMut<T>, VecMut<T::Real>) -> Result<()> + 'a,
    matrix: fn(&[T], T) -> [[T; 2]; 2],
) -> Prepared<'a> {
    workload(
        Work::EntriesMoved(columns.buffer.len() as f64),
        (columns.overwritten()?, Buffer::zeros(case.cx, case.n)?),
        move |(columns, cosines)| {
            (0..case.n).try_for_each(|nth| call(columns.view_mut().col(nth), cosines.vector_mut(nth, 1, 1)?))
        },
        move |(columns, cosines)| {
            let (result, cosines) = (columns.result()?, cosines.to_vec(case.queue())?);
            Ok(Check::of_worst([2, case.n, 1], Coverage::All, &|[row, nth, _]| {
                let after = result.view().column_slice(nth);
                let factors = matrix(after, T::from_real(cosines[nth]))[row];
                let terms: [Complex64; 2] =
                    [0, 1].map(|i| widen(factors[i]) * columns.at([first + i, nth, 0]));
                Sum::of(terms).ratio([after[first], T::ZERO][row])
            }))
        },
    )
}

/// A column is a, b and s.
pub fn rotg<T: Scalar>(case: Case<'_>) -> Prepared<'_> {
    generator(
        (case, case.random::<T>(A, [3, case.n, 1], Op::None)?, 0),
        move |column, c| {
            let (a, rest) = column.split_at(1);
            let (b, s) = rest.split_at(1);
            blas::rotg(case.queue(), a, b, c, s)
        },
        |after, c| [[c, after[2]], [-after[2].conj(), c]],
    )
}

/// A column is d1, d2, x1, y1 and the parameters. These start as the ones that a flag can imply.
pub fn rotmg<T: Real>(case: Case<'_>) -> Prepared<'_> {
    let columns = case.operand([9, case.n, 1], Op::None, |[row, col, _]| match row {
        0..4 => A.entry::<T>(row, col).abs(),
        6 => -T::ONE,
        _ => T::ONE,
    })?;
    generator(
        (case, columns, 2),
        move |column, _| {
            let (weights, rest) = column.split_at(2);
            let (pair, parameters) = rest.split_at(2);
            let ((d1, d2), (x1, y1)) = (weights.split_at(1), pair.split_at(1));
            blas::rotmg(case.queue(), d1, d2, x1, &y1, parameters)
        },
        |after, _| [[after[5], after[7]], [after[6], after[8]]],
    )
}
