//! Making rotations. A column holds the operands of one call, so this times the launches.

use tephrite::{Buffer, Complex64, Queue, Real, Scalar, VecMut, blas};

use super::Prepared;
use crate::bench::case::{A, Case, Check, Overwritten, Work, Workload, generate};
use crate::bench::sums::Sum;
use crate::failure::Result;
use tephrite_solvers::residual::{RATIO_LIMIT, widen, worse};

type Call<T, R> = fn(&Queue, VecMut<T>, VecMut<R>) -> tephrite::Result<()>;

struct Generator<'a, T: Scalar> {
    case: Case<'a>,
    operands: Overwritten<T>,
    cosines: Buffer<T::Real>,
    call: Call<T, T::Real>,
    /// From a column before and after, and its cosine: the matrix, the pair that it takes, and what is left of it.
    rotation: fn(&[T], &[T], T) -> Rotation<T>,
}

struct Rotation<T> {
    matrix: [[T; 2]; 2],
    from: [T; 2],
    to: T,
}

impl<T: Scalar> Workload for Generator<'_, T> {
    fn restore(&mut self) -> Result<()> {
        self.operands.restore(self.case)
    }

    fn run(&mut self) -> Result<()> {
        for nth in 0..self.case.n {
            let column = self.operands.working.view_mut().col(nth);
            (self.call)(self.case.queue(), column, self.cosines.vector_mut(nth, 1, 1)?)?;
        }
        Ok(())
    }

    fn check(&self) -> Result<Check> {
        let (after, cosines) = (self.operands.result(self.case)?, self.cosines.to_vec(self.case.queue())?);
        let ratios = cosines.into_iter().enumerate().flat_map(|(nth, cosine)| {
            let [before, after] = [&self.operands.on_host, &after].map(|all| all.view().column_slice(nth));
            let Rotation { matrix, from, to } = (self.rotation)(before, after, T::from_real(cosine));
            let terms = |row: [T; 2]| -> [Complex64; 2] { [0, 1].map(|i| widen(row[i]) * widen(from[i])) };
            [Sum::of(terms(matrix[0])).ratio(to), Sum::of(terms(matrix[1])).ratio(T::ZERO)]
        });
        Ok(Check::below(RATIO_LIMIT, ratios.fold(0.0, worse)))
    }

    fn work(&self) -> Work {
        Work::EntriesMoved(self.operands.on_host.as_slice().len() as f64)
    }
}

/// A column is a, b and s.
pub fn rotg<T: Scalar>(case: Case<'_>) -> Prepared<'_> {
    Ok(Box::new(Generator::<T> {
        case,
        operands: Overwritten::new(case, generate((3, case.n), |row, col| A.entry(row, col))?)?,
        cosines: Buffer::zeros(case.cx, case.n)?,
        call: |queue, column, c| {
            let (a, rest) = column.split_at(1);
            let (b, s) = rest.split_at(1);
            blas::rotg(queue, a, b, c, s)
        },
        rotation: |before, after, c| Rotation {
            matrix: [[c, after[2]], [-after[2].conj(), c]],
            from: [before[0], before[1]],
            to: after[0],
        },
    }))
}

/// A column is d1, d2, x1, y1 and the parameters. These start as the ones that a flag can imply.
pub fn rotmg<T: Real>(case: Case<'_>) -> Prepared<'_> {
    let entry = |row, col| match row {
        0..4 => A.entry::<T>(row, col).abs(),
        6 => -T::ONE,
        _ => T::ONE,
    };
    Ok(Box::new(Generator::<T> {
        case,
        operands: Overwritten::new(case, generate((9, case.n), entry)?)?,
        cosines: Buffer::zeros(case.cx, case.n)?,
        call: |queue, column, _| {
            let (weights, rest) = column.split_at(2);
            let (pair, parameters) = rest.split_at(2);
            let ((d1, d2), (x1, y1)) = (weights.split_at(1), pair.split_at(1));
            blas::rotmg(queue, d1, d2, x1, &y1, parameters)
        },
        rotation: |before, after, _| Rotation {
            matrix: [[after[5], after[7]], [after[6], after[8]]],
            from: [before[2], before[3]],
            to: after[2],
        },
    }))
}
