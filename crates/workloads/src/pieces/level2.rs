//! BLAS level 2, with factors of one.

use tephrite::Diagonal::NonUnit;
use tephrite::{
    BandRef, Complex64, MatMut, MatRef, Op, PackedMut, PackedRef, Result, Scalar, Triangle, VecRef, blas,
};

use self::Storage::{Banded, Dense, Packed};
use self::Structure::{General, Hermitian, Symmetric, Triangular};
use super::LOWER;
use crate::check::{Coverage, Sum, conjugate_if, untouched, widen};
use crate::operand::{Operand, Place};
use crate::random::{A, B, C};
use crate::workload::{Prepared, workload};
use crate::{Case, Check, Work};

const USUAL_BANDWIDTH: usize = 32;

#[derive(Clone, Copy, PartialEq)]
pub enum Storage {
    Dense,
    Banded,
    Packed,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Structure {
    General,
    Symmetric,
    Hermitian,
    Triangular,
}

/// A matrix of `case.n` rows: its entries, and where they are stored.
#[derive(Clone, Copy)]
struct Form<'a> {
    case: Case<'a>,
    structure: Structure,
    storage: Storage,
    cols: usize,
    /// The numbers of stored diagonals on each side.
    below: usize,
    above: usize,
}

impl<'a> Form<'a> {
    fn new(case: Case<'a>, structure: Structure, storage: Storage) -> Self {
        let (rows, k) = (case.n, case.k);
        let cols = if (structure, storage) == (General, Dense) { k.unwrap_or(rows) } else { rows };
        let below = if storage == Banded { k.unwrap_or(USUAL_BANDWIDTH).min(rows) } else { rows.max(cols) };
        Self { case, structure, storage, cols, below, above: if structure == General { below } else { 0 } }
    }

    fn entry<T: Scalar>(self, row: usize, col: usize) -> T {
        match self.structure {
            General => self.case.entry(A, row, col),
            Symmetric => A.entry(row.max(col), row.min(col)),
            Triangular if row < col => T::ZERO,
            Triangular | Hermitian => A.definite_entry(self.below, row, col),
        }
    }

    /// The row and column of the entry that is stored in this place. Some corners of a band have none.
    fn held_at(self, [row, col, _]: Place) -> Option<(usize, usize)> {
        let last = self.case.n - 1;
        match self.storage {
            Dense => Some((row, col)),
            Banded => (row + col).checked_sub(self.above).filter(|&row| row <= last).map(|row| (row, col)),
            Packed => {
                // Counted from the end, the columns have 1, 2, 3, ... entries.
                let from_end = (last + 1) * (last + 2) / 2 - 1 - row;
                let later = ((8 * from_end + 1).isqrt() - 1) / 2;
                Some((last - (from_end - later * (later + 1) / 2), last - later))
            }
        }
    }

    /// A, an x as long as a row of op(A), and a y as long as a column of it.
    fn operands<T: Scalar>(self) -> Result<[Operand<'a, T>; 3]> {
        let Self { case, cols, .. } = self;
        let extent = match self.storage {
            Dense => [case.n, cols, 1],
            Banded => [self.below.saturating_add(self.above).saturating_add(1), cols, 1],
            Packed => [cols.saturating_mul(cols.saturating_add(1)) / 2, 1, 1],
        };
        let stored = move |place| self.held_at(place).map_or(T::ZERO, |(row, col)| self.entry(row, col));
        let (rows, cols) = if case.ops[0] == Op::None { (case.n, cols) } else { (cols, case.n) };
        let vector = |source, len| case.random(source, [len, 1, 1], Op::None);
        Ok([case.operand(extent, Op::None, stored)?, vector(B, cols)?, vector(C, rows)?])
    }

    fn moved(self, passes: f64) -> Work {
        let rows_of = |col: usize| col.saturating_sub(self.above)..self.case.n.min(col + self.below + 1);
        Work::EntriesMoved(passes * (0..self.cols).map(|col| rows_of(col).len()).sum::<usize>() as f64)
    }

    /// One entry of op(A) times a vector of length `len`.
    fn row_times<T: Scalar>(self, row: usize, len: usize, x: impl Fn(usize) -> Complex64 + Sync) -> Sum {
        let op = self.case.ops[0];
        Sum::over(row.saturating_sub(self.below)..len.min(row + self.below + 1), &|col| {
            let entry: T = if op == Op::None { self.entry(row, col) } else { self.entry(col, row) };
            conjugate_if(op == Op::Adjoint, widen(entry)) * x(col)
        })
    }

    /// op(A), and its triangle.
    fn view<T: Scalar>(self, stored: MatRef<'_, T>) -> Result<(View<'_, T>, Triangle)> {
        let (op, rows) = (self.case.ops[0], self.case.n);
        let entries = if op == Op::Adjoint { stored.conj() } else { stored };
        let view = match self.storage {
            Dense => Ok(View::Dense(stored.under(op))),
            Banded => BandRef::new(entries, rows, self.below, self.above)
                .map(|a| View::Banded(if op == Op::None { a } else { a.t() })),
            Packed => PackedRef::new(entries.col(0), LOWER, rows)
                .map(|a| View::Packed(if op == Op::None { a } else { a.t() })),
        };
        view.map(|view| (view, if op == Op::None { LOWER } else { Triangle::Upper }))
    }
}

enum View<'a, T> {
    Dense(MatRef<'a, T>),
    Banded(BandRef<'a, T>),
    Packed(PackedRef<'a, T>),
}

/// `y += op(A) x`, or for a triangle `y = op(A) y`.
pub fn multiply<T: Scalar>(case: Case<'_>, structure: Structure, storage: Storage) -> Prepared<'_> {
    let (form, queue, one) = (Form::new(case, structure, storage), case.queue(), T::ONE);
    let [a, x, y] = form.operands::<T>()?;
    let run = move |[a, x, y]: &mut [Operand<T>; 3]| {
        let ((a, triangle), x, y) = (form.view(a.view())?, x.view().col(0), y.view_mut().col(0));
        match (structure, a) {
            (General, View::Dense(a)) => blas::gemv(queue, one, a, x, one, y),
            (General, View::Banded(a)) => blas::gbmv(queue, one, a, x, one, y),
            (Symmetric, View::Dense(a)) => blas::symv(queue, triangle, one, a, x, one, y),
            (Symmetric, View::Banded(a)) => blas::sbmv(queue, triangle, one, a, x, one, y),
            (Symmetric | General, View::Packed(a)) => blas::spmv(queue, one, a, x, one, y),
            (Hermitian, View::Dense(a)) => blas::hemv(queue, triangle, one, a, x, one, y),
            (Hermitian, View::Banded(a)) => blas::hbmv(queue, triangle, one, a, x, one, y),
            (Hermitian, View::Packed(a)) => blas::hpmv(queue, one, a, x, one, y),
            (Triangular, View::Dense(a)) => blas::trmv(queue, triangle, NonUnit, a, y),
            (Triangular, View::Banded(a)) => blas::tbmv(queue, triangle, NonUnit, a, y),
            (Triangular, View::Packed(a)) => blas::tpmv(queue, NonUnit, a, y),
        }
    };
    workload(form.moved(1.0), [a, x, y.overwritten()?], run, move |[_, x, y]| {
        let (factor, added) = if structure == Triangular { (&*y, 0.0) } else { (&*x, 1.0) };
        y.check_ratios(Coverage::Sample, &|at, computed| {
            let product = form.row_times::<T>(at[0], factor.extent[0], |col| factor.at([col, 0, 0]));
            product.plus(added * y.at(at)).ratio(computed)
        })
    })
}

pub fn solve<T: Scalar>(case: Case<'_>, storage: Storage) -> Prepared<'_> {
    let form = Form::new(case, Triangular, storage);
    let [a, _, y] = form.operands::<T>()?;
    let run = move |[a, y]: &mut [Operand<T>; 2]| match (form.view(a.view())?, y.view_mut().col(0)) {
        ((View::Dense(a), triangle), y) => blas::trsv(case.queue(), triangle, NonUnit, a, y),
        ((View::Banded(a), triangle), y) => blas::tbsv(case.queue(), triangle, NonUnit, a, y),
        ((View::Packed(a), _), y) => blas::tpsv(case.queue(), NonUnit, a, y),
    };
    workload(form.moved(1.0), [a, y.overwritten()?], run, move |[_, y]| {
        let (x, b) = (y.result()?, y.given()?);
        Ok(Check::of_worst(y.extent, Coverage::Sample, &|[row, ..]| {
            form.row_times::<T>(row, case.n, |col| widen(x[(col, 0)])).ratio(b[(row, 0)])
        }))
    })
}

pub fn add_one<T: Scalar>(case: Case<'_>, structure: Structure, storage: Storage) -> Prepared<'_> {
    let (queue, one, is_hermitian) = (case.queue(), T::ONE, structure == Hermitian);
    update(
        Form::new(case, structure, storage),
        move |a, x, y| match (structure, storage) {
            (General, _) => blas::ger(queue, one, y, x, a),
            (Hermitian, Packed) => blas::hpr(queue, one.re(), y, packed(case, a)?),
            (Hermitian, _) => blas::her(queue, LOWER, one.re(), y, a),
            (_, Packed) => blas::spr(queue, one, y, packed(case, a)?),
            _ => blas::syr(queue, LOWER, one, y, a),
        },
        move |[_, x], [y_row, y]| {
            [y_row * if structure == General { x } else { conjugate_if(is_hermitian, y) }]
        },
    )
}

pub fn gerc<T: Scalar>(case: Case<'_>) -> Prepared<'_> {
    update(
        Form::new(case, General, Dense),
        move |a, x, y| blas::gerc(case.queue(), T::ONE, y, x, a),
        |[_, x], [y, _]| [y * x.conj()],
    )
}

pub fn add_two<T: Scalar>(case: Case<'_>, structure: Structure, storage: Storage) -> Prepared<'_> {
    let (queue, one, is_hermitian) = (case.queue(), T::ONE, structure == Hermitian);
    update(
        Form::new(case, structure, storage),
        move |a, x, y| match (is_hermitian, storage) {
            (true, Packed) => blas::hpr2(queue, one, y, x, packed(case, a)?),
            (true, _) => blas::her2(queue, LOWER, one, y, x, a),
            (false, Packed) => blas::spr2(queue, one, y, x, packed(case, a)?),
            (false, _) => blas::syr2(queue, LOWER, one, y, x, a),
        },
        move |x, y| [y[0] * conjugate_if(is_hermitian, x[1]), x[0] * conjugate_if(is_hermitian, y[1])],
    )
}

fn packed<'a, T: Scalar>(case: Case<'_>, stored: MatMut<'a, T>) -> Result<PackedMut<'a, T>> {
    PackedMut::new(stored.col(0), LOWER, case.n)
}

/// `call` takes A, x and y. It adds `terms` to an entry, which take x and y, each at the entry's row and column.
fn update<'a, T: Scalar, const RANK: usize>(
    form: Form<'a>,
    call: impl Fn(MatMut<T>, VecRef<T>, VecRef<T>) -> Result<()> + 'a,
    terms: impl Fn([Complex64; 2], [Complex64; 2]) -> [Complex64; RANK] + Sync + 'a,
) -> Prepared<'a> {
    let [a, x, y] = form.operands::<T>()?;
    let run = move |[a, x, y]: &mut [Operand<T>; 3]| call(a.view_mut(), x.view().col(0), y.view().col(0));
    workload(form.moved(2.0), [a.overwritten()?, x, y], run, move |[a, x, y]| {
        a.check_ratios(Coverage::All, &|at, computed| match form.held_at(at) {
            Some((row, col)) if row + form.above >= col => {
                let [x, y] = [&x, &y].map(|vector| [row, col].map(|i| vector.at([i, 0, 0])));
                Sum::of(terms(x, y)).plus(a.at(at)).ratio(computed)
            }
            _ => untouched(a.at(at), computed),
        })
    })
}
