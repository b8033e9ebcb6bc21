//! Single-precision factors of a matrix, and the matrix itself where residuals are fastest.

use tephrite_blas::matcopy::{convert, lacpy};
use tephrite_blas::{Engine, blocks};
use tephrite_core::internal::*;
use tephrite_core::{Context, DeviceMatrix, Error, MatMut, MatRef, Matrix, Real, Result, Scalar, Triangle};

use super::iteration::Iteration;
use super::{Fallback, MixedReport, MixedRoute};
use crate::OwnedMatrix;
use crate::factorization::{Factorization, Method};
use crate::host_matrix::{deliver, host_copy, largest};
use crate::options::Settings;
use crate::route::{factors_on_device, has_fast_fp64, if_room};
use crate::system::System;
use crate::trust::scaling::reciprocal_power;

/// The order from which residuals are worth a copy on the device.
const LEAST_DEVICE_ORDER: usize = 200;
/// The fewest steps that are allowed, however cheap a factorization is: LAPACK's limit.
const FEWEST_STEPS: usize = 30;

pub(super) struct SingleFactors<'a, T: Scalar> {
    given: System<'a, T>,
    uploaded: Option<DeviceMatrix<T>>,
    /// The infinity norm of the matrix.
    norm: f64,
    pub factors: Factorization<T::Single>,
    settings: Settings,
}

impl<'a, T: Scalar> SingleFactors<'a, T> {
    pub fn new(
        cx: &'a Context,
        a: MatRef<'a, T>,
        method: Method,
        settings: &Settings,
    ) -> Result<Result<Self, Fallback>> {
        let given = method.system(cx, a);
        let bytes = (a.rows() as u128).pow(2) * (size_of::<T>() + size_of::<T::Single>()) as u128;
        let is_worth_uploading = factors_on_device(cx, a, settings, LEAST_DEVICE_ORDER)?
            && !a.is_on_device()
            && bytes + bytes / 8 <= cx.plannable_device_bytes().into();
        let upload = || {
            let mut copy =
                DeviceMatrix::aligned_scratch(cx.queue(), a.rows(), a.cols(), given.a.is_row_major())?;
            lacpy(cx.queue(), given.part(), given.a, &mut copy).map(|()| copy)
        };
        let uploaded = if is_worth_uploading { if_room(upload())? } else { None };
        let system = System { a: uploaded.as_ref().map_or(given.a, DeviceMatrix::view), ..given };

        let norm = system.infinity_norm()?;
        if !f64::from(norm as f32).is_finite() {
            return Ok(Err(Fallback::OutOfRange));
        }
        let method = if method == Method::Lu { method } else { Method::Cholesky(Triangle::Lower) };
        let mut rough = settings.clone();
        rough.splits_products = true;
        match method.factor_owned(cx, rounded(&system)?, rough) {
            Ok(factors) => Ok(Ok(Self { given, uploaded, norm, factors, settings: settings.clone() })),
            Err(Error::Singular { .. } | Error::NotPositiveDefinite { .. }) => {
                Ok(Err(Fallback::FactorizationFailed))
            }
            Err(error) => Err(error.in_a_copy()),
        }
    }

    /// Writes `x`, unless it reports that a fallback is needed.
    pub fn solve(&self, b: MatRef<T>, x: MatMut<T>) -> Result<MixedReport> {
        let (cx, order) = (self.given.cx, b.rows());
        let iteration = Iteration {
            system: System {
                a: self.uploaded.as_ref().map_or(self.given.a, DeviceMatrix::view),
                ..self.given
            },
            precondition: &|r| self.precondition(r),
            tolerance: self.norm * (order as f64).sqrt() * T::Real::UNIT_ROUNDOFF.into(),
            budget: self.steps_for_a_factorization(b.cols()),
        };
        let (solution, report) = iteration.run(&host_copy(cx, b)?)?;
        if !matches!(report.route, MixedRoute::Fallback(_)) {
            deliver(cx, solution.view(), x)?;
        }
        Ok(report)
    }

    /// Solves in single precision. Each column is scaled first, as residuals soon fall below its range.
    fn precondition(&self, r: &Matrix<T>) -> Result<Matrix<T>> {
        self.settings.ensure_wanted()?;
        let factors: Vec<f64> =
            (0..r.cols()).map(|col| reciprocal_power::<T::Real>(largest(r, col))).collect();
        let mut z = Matrix::from_fn(r.rows(), r.cols(), |row, col| scaled(r[(row, col)], factors[col]))?;
        self.factors.solve_in_place(z.view_mut()).map_err(Error::in_a_copy)?;
        Matrix::from_fn(r.rows(), r.cols(), |row, col| scaled(z[(row, col)], 1.0 / factors[col]))
    }

    /// About how many steps take as long as factoring in full precision: a step is bound by memory, and that by
    /// arithmetic.
    fn steps_for_a_factorization(&self, columns: usize) -> usize {
        let rows_for_a_step = match Engine::of::<T>(self.given.cx.queue()) {
            Some(engine) if engine.gpu.is_cpu() => 100,
            Some(engine) if has_fast_fp64(&engine) => 400,
            Some(_) => 25,
            None => 100,
        };
        let work =
            if T::PRECISION.is_complex() { 4 } else { 2 } / if self.given.is_hermitian { 2 } else { 1 };
        (self.given.a.rows() * work / 2 / rows_for_a_step / columns.div_ceil(8).max(1)).max(FEWEST_STEPS)
    }
}

/// The matrix in single precision: on the device if it is there and there is room, and else in host memory.
fn rounded<T: Scalar>(system: &System<T>) -> Result<OwnedMatrix<T::Single>> {
    let (queue, a, order) = (system.cx.queue(), system.a, system.a.rows());
    if a.is_on_device()
        && let Some(mut single) =
            if_room(DeviceMatrix::aligned_scratch(queue, order, order, !system.is_hermitian))?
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
