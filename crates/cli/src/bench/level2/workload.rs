//! Calling and checking each routine of level 2, with factors of one.

use tephrite::{
    BandRef, Complex64, Diagonal, MatMut, Op, PackedMut, PackedRef, Scalar, Triangle, VecMut, VecRef, blas,
};

use super::matrix::{Form, Structure};
use super::{Action, Routine};
use crate::bench::case::{B, C, Case, Check, Overwritten, Work, Workload, random};
use crate::bench::sums::Sum;
use crate::failure::Result;
use tephrite_solvers::residual::{RATIO_LIMIT, widen, worse};

const LOWER: Triangle = Triangle::Lower;

pub struct Level2<'a, T> {
    case: Case<'a>,
    routine: Routine,
    form: Form,
    op: Op,
    a: Overwritten<T>,
    /// As long as a row of op(A).
    x: Overwritten<T>,
    /// As long as a column of it. The triangular routines work in this one.
    y: Overwritten<T>,
}

/// The first and last indices, and some between.
fn sample(len: usize) -> impl Iterator<Item = usize> {
    (0..len).step_by((len / 61) | 1).chain([len - 1])
}

impl<'a, T: Scalar> Level2<'a, T> {
    pub fn new(routine: Routine, case: Case<'a>) -> Result<Self> {
        let (form, op) = (Form::new(case, routine.storage(), routine.structure()), case.arguments.op(0));
        let (rows, cols) = if op == Op::None { (form.rows, form.cols) } else { (form.cols, form.rows) };
        let a = Overwritten::new(case, form.stored()?)?;
        let vector = |source, len| Overwritten::new(case, random(source, (len, 1))?);
        Ok(Self { case, routine, form, op, a, x: vector(B, cols)?, y: vector(C, rows)? })
    }

    fn updates_matrix(&self) -> bool {
        matches!(self.routine.action(), Action::AddOne | Action::AddTwo)
    }

    fn apply_matrix(&mut self) -> tephrite::Result<()> {
        let (queue, form, op, stored) = (self.case.queue(), self.form, self.op, self.a.working.view());
        let (x, y): (VecRef<T>, VecMut<T>) = (self.x.working.view().col(0), self.y.working.view_mut().col(0));
        let (one, diagonal, dense) = (T::ONE, Diagonal::NonUnit, stored.under(op));
        let stored = if op == Op::Adjoint { stored.conj() } else { stored };
        let transposed = op != Op::None;
        let triangle = if transposed { Triangle::Upper } else { LOWER };
        let band = || {
            BandRef::new(stored, form.rows, form.below, form.above)
                .map(|a| if transposed { a.t() } else { a })
        };
        let packed =
            || PackedRef::new(stored.col(0), LOWER, form.rows).map(|a| if transposed { a.t() } else { a });
        match self.routine {
            Routine::Gemv => blas::gemv(queue, one, dense, x, one, y),
            Routine::Gbmv => blas::gbmv(queue, one, band()?, x, one, y),
            Routine::Symv => blas::symv(queue, triangle, one, dense, x, one, y),
            Routine::Sbmv => blas::sbmv(queue, triangle, one, band()?, x, one, y),
            Routine::Spmv => blas::spmv(queue, one, packed()?, x, one, y),
            Routine::Hemv => blas::hemv(queue, triangle, one, dense, x, one, y),
            Routine::Hbmv => blas::hbmv(queue, triangle, one, band()?, x, one, y),
            Routine::Hpmv => blas::hpmv(queue, one, packed()?, x, one, y),
            Routine::Trmv => blas::trmv(queue, triangle, diagonal, dense, y),
            Routine::Tbmv => blas::tbmv(queue, triangle, diagonal, band()?, y),
            Routine::Tpmv => blas::tpmv(queue, diagonal, packed()?, y),
            Routine::Trsv => blas::trsv(queue, triangle, diagonal, dense, y),
            Routine::Tbsv => blas::tbsv(queue, triangle, diagonal, band()?, y),
            Routine::Tpsv => blas::tpsv(queue, diagonal, packed()?, y),
            _ => unreachable!("the others update the matrix"),
        }
    }

    fn update_matrix(&mut self) -> tephrite::Result<()> {
        let (queue, one, a) = (self.case.queue(), T::ONE, self.a.working.view_mut());
        let [x, y] = [&self.x, &self.y].map(|vector| vector.working.view().col(0));
        let order = self.form.rows;
        let packed = |a| PackedMut::new(MatMut::col(a, 0), LOWER, order);
        match self.routine {
            Routine::Ger | Routine::Geru => blas::ger(queue, one, y, x, a),
            Routine::Gerc => blas::gerc(queue, one, y, x, a),
            Routine::Syr => blas::syr(queue, LOWER, one, y, a),
            Routine::Spr => blas::spr(queue, one, y, packed(a)?),
            Routine::Her => blas::her(queue, LOWER, one.re(), y, a),
            Routine::Hpr => blas::hpr(queue, one.re(), y, packed(a)?),
            Routine::Syr2 => blas::syr2(queue, LOWER, one, y, x, a),
            Routine::Spr2 => blas::spr2(queue, one, y, x, packed(a)?),
            Routine::Her2 => blas::her2(queue, LOWER, one, y, x, a),
            Routine::Hpr2 => blas::hpr2(queue, one, y, x, packed(a)?),
            _ => unreachable!("the others only read the matrix"),
        }
    }

    /// One entry of op(A) times `vector`.
    fn row_times(&self, row: usize, vector: &[T]) -> Sum {
        let (form, op) = (self.form, self.op);
        Sum::over(form.neighbours(row, vector.len()), &|col| {
            let entry = widen::<T>(if op == Op::None { form.entry(row, col) } else { form.entry(col, row) });
            widen(vector[col]) * if op == Op::Adjoint { entry.conj() } else { entry }
        })
    }

    fn worst_of_vector(&self) -> Result<f64> {
        let (result, x, before) =
            (self.y.result(self.case)?, self.x.on_host.as_slice(), self.y.on_host.as_slice());
        let after = result.as_slice();
        let ratio = |row: usize| match (self.routine.action(), self.routine.structure()) {
            (Action::Solve, _) => self.row_times(row, after).ratio(before[row]),
            (_, Structure::Triangular) => self.row_times(row, before).ratio(after[row]),
            _ => self.row_times(row, x).plus(Sum::of([widen(before[row])])).ratio(after[row]),
        };
        Ok(sample(after.len()).map(ratio).fold(0.0, worse))
    }

    fn worst_of_matrix(&self) -> Result<f64> {
        let (after, form, structure) = (self.a.result(self.case)?, self.form, self.routine.structure());
        let (x, y, two) =
            (self.x.on_host.as_slice(), self.y.on_host.as_slice(), self.routine.action() == Action::AddTwo);
        let partner = if two || structure == Structure::General { x } else { y };
        let conjugates = structure == Structure::Hermitian || self.routine == Routine::Gerc;
        let outer = |left: T, right: T| widen(left) * widen(if conjugates { right.conj() } else { right });
        let ratio = |(row, col): (usize, usize)| {
            let mirrored = if two { outer(x[row], y[col]) } else { Complex64::ZERO };
            let sum = Sum::of([widen::<T>(form.entry(row, col)), outer(y[row], partner[col]), mirrored]);
            sum.ratio(after.as_slice()[form.place(row, col)])
        };
        let places = sample(form.cols).flat_map(|col| form.stored_rows(col).map(move |row| (row, col)));
        Ok(places.map(ratio).fold(0.0, worse))
    }
}

impl<T: Scalar> Workload for Level2<'_, T> {
    fn restore(&mut self) -> Result<()> {
        if self.updates_matrix() { self.a.restore(self.case) } else { self.y.restore(self.case) }
    }

    fn run(&mut self) -> Result<()> {
        Ok(if self.updates_matrix() { self.update_matrix() } else { self.apply_matrix() }?)
    }

    fn check(&self) -> Result<Check> {
        Ok(Check::below(
            RATIO_LIMIT,
            if self.updates_matrix() { self.worst_of_matrix() } else { self.worst_of_vector() }?,
        ))
    }

    fn work(&self) -> Work {
        let stored: usize = (0..self.form.cols).map(|col| self.form.stored_rows(col).len()).sum();
        Work::EntriesMoved(stored as f64 * if self.updates_matrix() { 2.0 } else { 1.0 })
    }
}
