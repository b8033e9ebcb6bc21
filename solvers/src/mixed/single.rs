//! Single-precision factors of a matrix, and the matrix itself where residuals are fastest.

use tephrite_blas::matcopy::{convert, lacpy};
use tephrite_blas::{Engine, blocks, placed};
use tephrite_core::internal::*;
use tephrite_core::placement::{Place, Work};
use tephrite_core::{
    Context, DeviceMatrix, Error, MatMut, MatRef, Matrix, Op, Real, Result, Scalar, Symmetry, Triangle,
};

use super::iteration::Iteration;
use super::{Fallback, MixedReport, MixedRoute};
use crate::elimination::{Eliminated, Elimination};
use crate::host_matrix::{deliver, host_copy, largest, refined_together};
use crate::range::unjudged;
use crate::residual::solve_ratio_limit;
use crate::site::if_room;
use crate::system::System;
use crate::trust::scaling::reciprocal_power;
use crate::{Factorization, OwnedMatrix};

/// The fewest steps that are allowed, however cheap a factorization is: LAPACK's limit.
const FEWEST_STEPS: usize = 30;

pub(super) struct SingleFactors<'a, T: Scalar> {
    /// All of the matrix, or the lower triangle of a Hermitian one.
    given: MatRef<'a, T>,
    symmetry: Option<Symmetry>,
    uploaded: Option<DeviceMatrix<T>>,
    /// The infinity norm of the matrix.
    norm: f64,
    pub factors: Eliminated<T::Single>,
}

impl<'a, T: Scalar> SingleFactors<'a, T> {
    pub fn new(cx: &Context, a: MatRef<'a, T>, method: Elimination) -> Result<Result<Self, Fallback>> {
        let (given, is_hermitian) =
            (if method.part() == Some(Triangle::Upper) { a.adjoint() } else { a }, method.part().is_some());
        let (part, symmetry) = is_hermitian.then_some((Triangle::Lower, Symmetry::Hermitian)).unzip();
        // Residuals repay a copy on the device if the factorization goes there, and both fit.
        let work =
            Work::factorization::<T::Single>(a.shape(), 1.0).streaming(a.rows()).on_device(a.is_on_device());
        let work = work.with_workspace(
            1.2 * (a.rows() as f64).powi(2) * (size_of::<T>() / size_of::<T::Single>()) as f64,
        );
        let uploaded = placed::<T::Single, _>(cx.queue(), work, |place| {
            if place != Place::Device || a.is_on_device() || cx.device_for::<T>().is_none() {
                return Ok(None);
            }
            let mut copy =
                DeviceMatrix::aligned_scratch(cx.queue(), a.rows(), a.cols(), given.is_row_major())?;
            lacpy(cx.queue(), part, given, &mut copy).map(|()| Some(copy))
        })?;
        let system = System { cx, a: uploaded.as_ref().map_or(given, DeviceMatrix::view), symmetry };

        let norm = system.infinity_norm()?;
        if !f64::from(norm as f32).is_finite() {
            return Ok(Err(Fallback::OutOfRange));
        }
        let rough = cx.adjusted(|settings| settings.has_rough_products = true);
        match part
            .map_or(Elimination::Lu, Elimination::Cholesky)
            .of_owned(&rough, rounded(&system)?)?
            .checked(true)
        {
            Ok(factors) => Ok(Ok(Self { given, symmetry, uploaded, norm, factors })),
            Err(Error::Singular { .. } | Error::NotPositiveDefinite { .. }) => {
                Ok(Err(Fallback::FactorizationFailed))
            }
            Err(error) => Err(error),
        }
    }

    /// Writes `x`, unless it reports that a fallback is needed.
    pub fn solve(&self, cx: &Context, b: MatRef<T>, x: MatMut<T>) -> Result<MixedReport> {
        let (cx, order, roundoff): (_, _, f64) = (&cx.quiet(), b.rows(), T::Real::UNIT_ROUNDOFF.into());
        let a = self.uploaded.as_ref().map_or(self.given, DeviceMatrix::view);
        let magnitude = self.factors.magnitude;
        // Half of the limit leaves room for a residual that is rounded differently.
        let own_bound =
            libm::scalbn(magnitude.norm, -magnitude.exponent) * roundoff * solve_ratio_limit(order) / 2.0;
        let iteration = Iteration {
            system: System { cx, a, symmetry: self.symmetry },
            precondition: &|r| self.precondition(cx, r),
            tolerance: self.norm * (order as f64).sqrt() * roundoff,
            summed_tolerance: if cx.settings().stops_as_lapack { f64::INFINITY } else { own_bound },
            budget: self.steps_for_a_factorization(cx, b.cols()),
        };
        let mut solution = Matrix::zeros(order, b.cols())?;
        let mut report = MixedReport { route: MixedRoute::Refinement, steps: 0 };
        for cols in refined_together(b) {
            let (part, MixedReport { route, steps }) =
                iteration.run(&host_copy(cx, b.part(.., cols.clone()))?)?;
            report.steps = report.steps.max(steps);
            match route {
                MixedRoute::Refinement => {}
                MixedRoute::Gmres => report.route = route,
                MixedRoute::Fallback(_) => return Ok(MixedReport { route, ..report }),
            }
            cx.queue().copy(&part, solution.view_mut().part(.., cols))?;
        }
        deliver(cx, solution.view(), x).map(|()| report)
    }

    /// Solves in single precision. Each column is scaled first, as residuals soon fall below its range.
    fn precondition(&self, cx: &Context, r: &Matrix<T>) -> Result<Matrix<T>> {
        cx.settings().ensure_wanted()?;
        let factors: Vec<f64> =
            (0..r.cols()).map(|col| reciprocal_power::<T::Real>(largest(r, col))).collect();
        let mut z = Matrix::from_fn(r.rows(), r.cols(), |row, col| scaled(r[(row, col)], factors[col]))?;
        unjudged(self.factors.factors(None).divide(cx, Op::None, z.view_mut()))?;
        let back = |col: usize| libm::scalbn(1.0 / factors[col], self.factors.magnitude.exponent);
        Matrix::from_fn(r.rows(), r.cols(), |row, col| scaled(z[(row, col)], back(col)))
    }

    /// About how many steps take as long as factoring in full precision: a step is bound by memory, and that by
    /// arithmetic.
    fn steps_for_a_factorization(&self, cx: &Context, columns: usize) -> usize {
        let rows_for_a_step =
            Engine::of::<T>(cx.queue()).filter(|_| self.factors.used_device).map_or(100.0, |engine| {
                let rates = engine.gpu.profile().rates;
                27.0 * rates.unit_flops[1] / rates.unit_bandwidth
            });
        let work = if T::PRECISION.is_complex() { 2.0 } else { 1.0 }
            / if self.symmetry.is_some() { 2.0 } else { 1.0 };
        ((self.given.rows() as f64 * work / rows_for_a_step) as usize / columns.div_ceil(8).max(1))
            .max(FEWEST_STEPS)
    }
}

/// The matrix in single precision: on the device if it is there and there is room, and else in host memory.
fn rounded<T: Scalar>(system: &System<T>) -> Result<OwnedMatrix<T::Single>> {
    let (queue, a, order) = (system.cx.queue(), system.a, system.a.rows());
    if a.is_on_device()
        && let Some(mut single) =
            if_room(DeviceMatrix::aligned_scratch(queue, order, order, system.symmetry.is_none()))?
    {
        return convert(queue, a, &mut single).map(|()| single.into());
    }
    let mut single = Matrix::zeros(order, order)?;
    for cols in blocks(order, 1024) {
        let fetched = a.is_on_device().then(|| host_copy(system.cx, a.part(.., cols.clone()))).transpose()?;
        let from = fetched.as_ref().map_or(a.part(.., cols.clone()), Matrix::view);
        convert(queue, from, single.view_mut().part(.., cols))?;
    }
    Ok(single.into())
}

fn scaled<S: Scalar, T: Scalar>(x: S, factor: f64) -> T {
    T::from_f64(x.re().into() * factor, x.im().into() * factor)
}
