//! Choosing the method for a square system, and carrying it out.

use std::cell::RefCell;
use std::time::Instant;

use tephrite_blas::matcopy::geam;
use tephrite_blas::{blocks, is_finite};
use tephrite_core::Triangle::Lower;
use tephrite_core::internal::*;
use tephrite_core::placement::Work;
use tephrite_core::{
    Context, Error, MatMut, MatRef, Matrix, Op, Result, Scalar, Symmetry, Triangle, ensure_shape,
};

use super::diagonal::DiagonalMatrix;
use super::structure::{ROUNDOFFS_OF_ASYMMETRY, STRIP, find_asymmetry, scratch_beside};
use super::{Effort, MARGIN, Method, Report, SolveOptions, Structure};
use crate::elimination::Elimination;
use crate::factors::Factors;
use crate::flushing::clear_of_flushing_once_scaled;
use crate::host_matrix::{host_copy, largest, on_host};
use crate::inverse::mirror_lower;
use crate::ldl::{LdlFactors, Pivoted};
use crate::qr::Householder;
use crate::range::{bring_in, exponent_for, has_underflowed};
use crate::residual::{inverse_ratio, irregular, solve_ratio, solve_ratio_limit, unit_roundoff, widen};
use crate::site::{in_one_turn, on_a_device_copy};
use crate::trust::refine::Refinement;
use crate::{Diagnosis, Factorization, Ldl, MixedSolver, Operand, OwnedMatrix, lapack};

#[derive(Clone, Copy)]
pub(super) enum Task<'a, T> {
    Solve(MatRef<'a, T>),
    Invert,
}

pub(super) struct Square<'a, T: Scalar> {
    cx: &'a Context,
    a: Operand<'a, T>,
    task: Task<'a, T>,
    /// Where the result goes, in any memory. It is written while factors borrow `a`.
    x: RefCell<MatMut<'a, T>>,
    options: &'a SolveOptions,
    /// The share of the arithmetic that is the factorization's.
    factoring: f64,
    /// Whether `a` is still the caller's matrix.
    is_intact: bool,
}

impl<T: Scalar> Task<'_, T> {
    /// That of the result, for a matrix of this order.
    pub fn shape(self, order: usize) -> (usize, usize) {
        (order, if let Self::Solve(b) = self { b.cols() } else { order })
    }
}

impl<T: Scalar> Square<'_, T> {
    /// The result in host memory.
    pub fn run(
        cx: &Context,
        a: Operand<T>,
        task: Task<T>,
        options: &SolveOptions,
    ) -> Result<(Matrix<T>, Report)> {
        let (rows, cols) = task.shape(a.view().rows());
        let mut x = Matrix::zeros(rows, cols)?;
        Self::run_into(cx, a, task, x.view_mut(), options).map(|report| (x, report))
    }

    pub fn run_into(
        cx: &Context,
        a: Operand<T>,
        task: Task<T>,
        mut x: MatMut<T>,
        options: &SolveOptions,
    ) -> Result<Report> {
        cx.queue().ensure_reachable(a.view())?;
        cx.queue().ensure_reachable(x.view())?;
        cx.settings().forced_width()?;
        if (options.method, options.effort) == (Method::Ldl, Effort::Mixed) {
            return Err(Error::InvalidArgument("LDL takes no mixed precision".into()));
        }
        let (order, columns) = task.shape(a.view().rows());
        ensure_shape!(x.shape() == (order, columns), "a result of {order} x {columns} does not fit {x:?}");
        let cx = &clear_of_flushing_once_scaled(
            cx,
            (None, a.view()),
            if let Task::Solve(b) = task { Some(b) } else { None },
        )?;
        let solving = Work::new::<T>((order as f64).powi(2) * columns as f64, 0.0);
        let work = Elimination::Lu.work(a.view()).then(solving);
        let factoring = 1.0 - solving.flops() / work.flops().max(1.0);

        // Refinement and the residual need all of the matrix, to the end.
        let is_needed_later = options.measures_residual || options.effort != Effort::Plain;
        let is_written_out = match options.structure {
            Structure::Unknown | Structure::General => false,
            Structure::Symmetric(_) | Structure::Hermitian(_) => true,
            Structure::Diagonal if a.view().is_on_device() => true,
            _ => is_needed_later || options.method != Method::Auto,
        };
        let mut solve = |mut given: Operand<T>| {
            let (mut spare, mut a) = (None, given.reborrow());
            if is_written_out {
                let mut whole = a.into_mut(cx, &mut spare)?;
                options.structure.write_out(cx, whole.view_mut())?;
                a = Operand::disposable(whole);
            }
            let a = if is_needed_later { a.view().into() } else { a.reborrow() };
            Square { cx, a, task, x: x.view_mut().into(), options, factoring, is_intact: true }
                .by_best_method()
        };
        let report = in_one_turn::<T, _>(cx, work, || {
            // A triangle that is going to the device anyway is written out there, in a fraction of the time.
            let mirroring = options.structure.mirroring().filter(|_| is_written_out && !is_needed_later);
            let there = mirroring.filter(|_| !a.view().is_on_device()).map(|(_, triangle)| {
                on_a_device_copy(cx, work, (triangle, a.view()), |copy| solve(Operand::disposable(copy)))
            });
            there.and_then(Result::transpose).unwrap_or_else(|| solve(a))
        })?;
        cx.settings().report(1.0);
        Ok(report.judged::<T>(order))
    }

    fn by_best_method(&mut self) -> Result<Report> {
        let (cx, method, start) = (self.cx, self.options.method, Instant::now());
        let structure = match self.options.structure {
            Structure::Unknown => Structure::of(cx, self.a.view())?,
            Structure::Symmetric(triangle) if !T::PRECISION.is_complex() => Structure::Hermitian(triangle),
            declared => declared,
        };
        let outcome = match (method, structure) {
            (Method::Lu, _) => self.by(Elimination::Lu),
            (Method::Ldl, _) => {
                let declared = structure.mirroring().map(|(symmetry, _)| Ok(symmetry));
                self.by_ldl(declared.unwrap_or_else(|| self.rough_symmetry())?)
            }
            (_, Structure::PositiveDefinite(triangle)) => self.by(Elimination::Cholesky(triangle)),
            (Method::Cholesky, _) => {
                self.asymmetry(Symmetry::Hermitian)?
                    .map_or(Ok(()), |place| Err(Error::not_hermitian(place, T::PRECISION.is_complex())))?;
                self.by(Elimination::Cholesky(Lower))
            }
            (_, Structure::Diagonal) if self.a.view().is_on_device() => self.by_substitution(Lower),
            (_, Structure::Diagonal) => {
                let diagonal = DiagonalMatrix::of(cx, self.a.view())?;
                self.with(&diagonal, Method::Substitution)
            }
            (_, Structure::Triangular(triangle)) => self.by_substitution(triangle),
            (_, Structure::Hermitian(_)) => self.by_cholesky_if_definite(),
            (_, Structure::Symmetric(_)) => self.by_ldl_or_lu(Symmetry::Symmetric),
            _ => self.by(Elimination::Lu),
        };
        let outcome = outcome.and_then(|report| self.finished(report, structure, start));

        // The factors of LU can grow until they are useless, or overflow. Those of QR cannot.
        let limit = solve_ratio_limit(self.a.view().rows());
        let is_inaccurate = |report: &Report| report.residual.is_some_and(|ratio| ratio >= limit);
        if outcome.as_ref().map_or_else(|error| *error == Error::Overflow, is_inaccurate)
            && (method, self.options.effort, self.is_intact) == (Method::Auto, Effort::Plain, true)
            && matches!(structure, Structure::General | Structure::Symmetric(_) | Structure::Hermitian(_))
        {
            self.factoring = 1.0;
            let first =
                outcome.is_ok().then(|| OwnedMatrix::copy_of(cx, self.x.borrow().view())).transpose()?;
            let again = Householder::of_copy(&cx.stage(1.0..1.0), self.a.view())
                .and_then(|qr| self.finished(self.with(&qr, Method::Qr)?, structure, start));
            if again.as_ref().map_or_else(|error| *error == Error::Cancelled, |x| !is_inaccurate(x)) {
                return again;
            }
            first.map_or(Ok(()), |first| cx.queue().copy(first.view(), self.x.get_mut()))?;
        }
        outcome
    }

    /// Gives an inverse its symmetry, and measures the residual if that is asked for or can settle a doubt.
    fn finished(&self, mut report: Report, structure: Structure, start: Instant) -> Result<Report> {
        let (cx, mut x) = (self.cx, self.x.borrow_mut());
        if let Task::Solve(b) = self.task
            && report.rcond > Some(0.0)
            && has_underflowed(cx.queue(), x.view(), b)?
        {
            return Err(Error::Overflow);
        }
        if let (Task::Invert, Method::Lu | Method::Qr, Structure::Hermitian(_) | Structure::Symmetric(_)) =
            (self.task, report.method, structure)
        {
            make_symmetric(cx, x.view_mut(), matches!(structure, Structure::Hermitian(_)))?;
        }
        report.seconds = start.elapsed().as_secs_f64();
        let is_wanted = self.options.measures_residual || !report.doubts.is_empty() && self.is_intact;
        if is_wanted && is_finite(cx.queue(), None, x.view())? {
            report.doubts.clear();
            report.residual = Some(on_host(cx, self.a.view(), |a| match self.task {
                Task::Solve(b) => solve_ratio(cx, a, &host_copy(cx, x.view())?, &host_copy(cx, b)?),
                Task::Invert => on_host(cx, x.view(), |x| inverse_ratio(cx, a, x)),
            })?);
        }
        Ok(report)
    }

    /// Cholesky takes half the time, if it works. It uses the lower triangle, which the upper one can restore.
    fn by_cholesky_if_definite(&mut self) -> Result<Report> {
        let (cx, diagonal) = (self.cx, host_copy(self.cx, self.a.view().diagonal().as_column())?);
        if diagonal.as_slice().iter().all(|&entry| widen(entry).re > 0.0) {
            match self.by(Elimination::Cholesky(Lower)) {
                Ok(report) if report.method == Method::Cholesky => return Ok(report),
                Ok(_) | Err(Error::NotPositiveDefinite { .. } | Error::Overflow) => {}
                Err(error) => return Err(error),
            }
        }
        if let Some(mut a) = self.a.as_mut() {
            cx.queue().copy(&diagonal, a.view_mut().diagonal().into_column())?;
            mirror_lower(cx, a.t(), true)?;
            self.is_intact = true;
        }
        self.by_ldl_or_lu(Symmetry::Hermitian)
    }

    /// Only LU equilibrates, and has a mixed precision.
    fn by_ldl_or_lu(&mut self, symmetry: Symmetry) -> Result<Report> {
        let takes_ldl = self.options.effort == Effort::Plain && Ldl::beats_lu(self.cx, self.a.view());
        if takes_ldl { self.by_ldl(symmetry) } else { self.by(Elimination::Lu) }
    }

    fn by_ldl(&mut self, symmetry: Symmetry) -> Result<Report> {
        let (rest, copy) =
            Pivoted::in_range(&self.cx.stage(0.0..self.factoring), symmetry, self.a.reborrow())?;
        self.is_intact &= copy.is_some();
        let l = copy.as_ref().map_or(self.a.view(), OwnedMatrix::view);
        let mut report = self.with(&LdlFactors { l, rest: &rest }, Method::Ldl)?;
        report.doubts.extend(rest.growth());
        Ok(Report { inertia: rest.inertia(), ..report })
    }

    fn asymmetry(&self, symmetry: Symmetry) -> Result<Option<(usize, usize)>> {
        find_asymmetry(self.cx, symmetry, self.a.view(), ROUNDOFFS_OF_ASYMMETRY * unit_roundoff::<T>())
    }

    fn rough_symmetry(&self) -> Result<Symmetry> {
        let Some((row, col)) = self.asymmetry(Symmetry::Hermitian)? else { return Ok(Symmetry::Hermitian) };
        if T::PRECISION.is_complex() && self.asymmetry(Symmetry::Symmetric)?.is_none() {
            return Ok(Symmetry::Symmetric);
        }
        let (wanted, this) =
            if T::PRECISION.is_complex() { (" or Hermitian", "Hermitian") } else { ("", "symmetric") };
        let place = format!("row {}, column {}", row + 1, col + 1);
        Err(Error::InvalidArgument(format!(
            "LDL needs a symmetric{wanted} matrix, but this is not {this} in {place}"
        )))
    }

    /// A Cholesky that was not asked for, and may have passed a zero pivot, reports the method `Auto`.
    fn by(&mut self, elimination: Elimination) -> Result<Report> {
        let (cx, is_lu) = (self.cx, elimination == Elimination::Lu);
        let method = if is_lu { Method::Lu } else { Method::Cholesky };
        let is_tentative = !is_lu
            && self.options.method != Method::Cholesky
            && !matches!(self.options.structure, Structure::PositiveDefinite(_));
        if let (Task::Solve(b), Effort::Refined | Effort::Mixed) = (self.task, self.options.effort) {
            let report = self.with_more_effort(elimination, b)?;
            let is_doubtful = is_tentative && report.is_near_singular::<T>();
            return Ok(Report { method: if is_doubtful { Method::Auto } else { method }, ..report });
        }

        let diagonal =
            is_tentative.then(|| host_copy(cx, self.a.view().diagonal().as_column())).transpose()?;
        let eliminated = elimination.in_range(&cx.stage(0.0..self.factoring), self.a.reborrow())?;
        self.is_intact &=
            self.a.as_mut().is_none() || !eliminated.is_in_place() && eliminated.magnitude.exponent == 0;
        self.options.ensure_finite(eliminated.magnitude.norm.is_finite())?;
        let eliminated = eliminated.checked(true)?;
        let factors = eliminated.factors(Some(self.a.view()));
        let mut report = self.with(&factors, method)?;
        report.doubts.extend(factors.growth(cx)?);
        if let Some(diagonal) = diagonal.filter(|_| report.is_near_singular::<T>())
            && is_singular_when_scaled(cx, &diagonal, &factors)?
        {
            report.method = Method::Auto;
        }
        Ok(report)
    }

    fn by_substitution(&mut self, triangle: Triangle) -> Result<Report> {
        let (cx, a) = (self.cx, self.a.view());
        let (mut factors, mut spare) = (Factors::of_triangle(cx, triangle, a)?, None);
        if exponent_for::<T>(factors.magnitude.norm, a.rows()) != 0 {
            let mut scaled = Operand::from(a).into_mut(cx, &mut spare)?;
            let magnitude = bring_in(cx.queue(), Some(triangle), scaled.view_mut())?;
            factors = Factors { magnitude, ..Factors::new(factors.kind, scaled.into_view()) };
        }
        self.with(&factors, Method::Substitution)
    }

    fn with(&self, factors: &dyn Factorization<T>, method: Method) -> Result<Report> {
        let start = if method == Method::Substitution { 0.0 } else { self.factoring };
        let (cx, mut refinement) = (&self.cx.stage(start..1.0), None);
        self.options.ensure_finite(factors.magnitude().norm.is_finite())?;
        let mut x = self.x.borrow_mut();
        match self.task {
            Task::Solve(b) => {
                cx.queue().copy(b, x.view_mut())?;
                factors.solve_in(cx, Op::None, x.view_mut()).map_err(Error::in_a_copy)?;
                if self.options.effort == Effort::Refined {
                    let refining = Refinement::general(cx, factors, Op::None, self.a.view());
                    refinement = Some(refining.improve(b, x.view_mut())?);
                }
            }
            Task::Invert => factors.inverse_into(cx, x.view_mut())?,
        }
        let (rcond, used_device) = (factors.rcond_in(cx)?, factors.used_device());
        let (scaled_rows, scaled_cols, pivot_growth) = (false, false, 1.0);
        let refinement = refinement.map(|bounds| Diagnosis {
            rcond,
            bounds,
            scaled_rows,
            scaled_cols,
            pivot_growth,
            used_device,
        });
        Ok(Report { method, used_device, rcond: Some(rcond), refinement, ..Report::default() })
    }

    fn with_more_effort(&self, elimination: Elimination, b: MatRef<T>) -> Result<Report> {
        let (cx, a, mut x) = (self.cx, self.a.view(), self.x.borrow_mut());
        self.options.ensure_finite(is_finite(cx.queue(), None, a)?)?;
        let mut report = Report::default();
        if self.options.effort == Effort::Mixed {
            let mut solver = MixedSolver::new(cx.clone(), a, elimination)?;
            report.mixed = Some(solver.solve(b, x.view_mut())?);
            (report.rcond, report.used_device) = (Some(solver.rcond()?.into()), solver.device().is_some());
        } else {
            let found = match elimination.part() {
                None => lapack::gesvx(cx, Op::None, a, b, x.view_mut(), &Default::default()),
                Some(triangle) => lapack::posvx(cx, triangle, a, b, x.view_mut(), &Default::default()),
            }?;
            (report.rcond, report.used_device) = (Some(found.rcond), found.used_device);
            report.refinement = Some(found);
        }
        Ok(report)
    }
}

/// A rounded square root can get Cholesky past the zero pivot of a matrix like [[2, 2], [2, 2]], which LU finds.
///
/// One solve tells that from mere bad scaling: with a unit diagonal, the inverse magnifies a vector by about 1 / eps.
fn is_singular_when_scaled<T: Scalar>(
    cx: &Context,
    diagonal: &Matrix<T>,
    factors: &Factors<T>,
) -> Result<bool> {
    let scale =
        |row: usize| libm::scalbn(widen(diagonal[(row, 0)]).re.sqrt(), factors.magnitude.exponent / 2);
    let mut probe =
        Matrix::from_fn(diagonal.rows(), 1, |row, _| T::from_f64(scale(row) * irregular(row), 0.0))?;
    factors.divide(&cx.quiet(), Op::None, probe.view_mut())?;
    let image = Matrix::from_fn(probe.rows(), 1, |row, _| widen(probe[(row, 0)]) * scale(row))?;
    let growth = largest(&image, 0);
    Ok(growth.is_nan() || growth * unit_roundoff::<T>() * MARGIN > 1.0)
}

/// Replaces a matrix in any memory by the mean of it and its adjoint, or its transpose.
pub(crate) fn make_symmetric<T: Scalar>(cx: &Context, mut x: MatMut<T>, is_hermitian: bool) -> Result<()> {
    let (half, op) = (T::from_f64(0.5, 0.0), if is_hermitian { Op::Adjoint } else { Op::Transpose });
    // Only the lower triangle takes the mean, as the two sums might be rounded in different orders.
    for cols in blocks(x.rows(), STRIP) {
        let mut mirror = scratch_beside(cx, x.view(), (x.rows() - cols.start, cols.len()))?;
        cx.queue().copy(x.view().part(cols.clone(), cols.start..).under(op), &mut mirror)?;
        geam(cx.queue(), half, &mirror, half, x.part_mut(cols.start.., cols))?;
    }
    mirror_lower(cx, x, is_hermitian)
}
