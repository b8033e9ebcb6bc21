//! What is asked of a square matrix, by either factorization.

use tephrite::{Cholesky, Context, Diagnosis, Lu, Matrix, MixedSolver, Op, Result, Scalar, Triangle, lapack};

use super::solution::{Factorization, MARGIN, Refinement, Solution, Trust};
use crate::accuracy::{unit_roundoff, widen, worse};
use crate::console::Progress;
use crate::random::Random;
use crate::settings::{Settings, device_name};

/// Each holds the right-hand sides.
#[derive(Clone, Copy)]
pub enum Task<'a, T> {
    Solve(&'a Matrix<T>),
    Refine(&'a Matrix<T>),
    Mixed(&'a Matrix<T>),
    Invert,
}

impl<T: Scalar> Task<'_, T> {
    pub fn by_lu(self, cx: &Context, a: &Matrix<T>, settings: &Settings) -> Result<Solution<T>> {
        let progress = Progress::new("LU");
        let options = settings.lu_options().progress(progress.callback());
        let (x, device, trust) = match self {
            Self::Refine(b) => refined(cx, b, |x| lapack::gesvx(cx, Op::None, a, b, x, &options))?,
            Self::Mixed(b) => mixed(MixedSolver::lu(cx, a, &options)?, b)?,
            Self::Solve(_) | Self::Invert => {
                let lu = Lu::factor(cx, a, &options)?;
                let x = if let Self::Solve(b) = self { lu.solve(b) } else { lu.inverse() }?;
                (x, device_name(lu.device()), Trust::of(lu.rcond()?))
            }
        };
        Ok(Solution { x, method: Factorization::Lu, device, trust })
    }

    /// It also tells whether the matrix may well be singular.
    pub fn by_cholesky(
        self,
        cx: &Context,
        a: &Matrix<T>,
        settings: &Settings,
    ) -> Result<(Solution<T>, bool)> {
        let progress = Progress::new("Cholesky");
        let (options, lower) = (settings.cholesky_options().progress(progress.callback()), Triangle::Lower);
        let mut is_only_badly_scaled = false;
        let (x, device, trust) = match self {
            Self::Refine(b) => refined(cx, b, |x| lapack::posvx(cx, lower, a, b, x, &options))?,
            Self::Mixed(b) => mixed(MixedSolver::cholesky(cx, lower, a, &options)?, b)?,
            Self::Solve(_) | Self::Invert => {
                let cholesky = Cholesky::factor(cx, lower, a, &options)?;
                let trust = Trust::of(cholesky.rcond()?);
                is_only_badly_scaled =
                    trust.is_near_singular::<T>() && !is_singular_when_scaled(a, &cholesky)?;
                let x = if let Self::Solve(b) = self { cholesky.solve(b) } else { cholesky.inverse() }?;
                (x, device_name(cholesky.device()), trust)
            }
        };
        let may_be_singular = trust.is_near_singular::<T>() && !is_only_badly_scaled;
        Ok((Solution { x, method: Factorization::Cholesky, device, trust }, may_be_singular))
    }
}

fn refined<T: Scalar>(
    cx: &Context,
    b: &Matrix<T>,
    solve: impl FnOnce(&mut Matrix<T>) -> Result<Diagnosis>,
) -> Result<(Matrix<T>, String, Trust)> {
    let mut x = Matrix::zeros(b.rows(), b.cols())?;
    let found = solve(&mut x)?;
    let refinement = Refinement {
        scaled_rows: found.scaled_rows,
        scaled_columns: found.scaled_cols,
        pivot_growth: found.pivot_growth,
        steps: found.bounds.iter().map(|bounds| bounds.steps).collect(),
        backward_errors: found.bounds.iter().map(|bounds| bounds.backward).collect(),
        forward_errors: found.bounds.iter().map(|bounds| bounds.forward).collect(),
    };
    let trust = Trust { refinement: Some(refinement), ..Trust::of(found.rcond) };
    Ok((x, device_name(cx.device().filter(|_| found.used_device)), trust))
}

fn mixed<T: Scalar>(mut solver: MixedSolver<T>, b: &Matrix<T>) -> Result<(Matrix<T>, String, Trust)> {
    let mut x = Matrix::zeros(b.rows(), b.cols())?;
    let route = solver.solve(b, &mut x)?.into();
    Ok((x, device_name(solver.device()), Trust { mixed: Some(route), ..Trust::of(solver.rcond()?) }))
}

/// A rounded square root can get Cholesky past the zero pivot of a matrix like [[2, 2], [2, 2]], which LU finds.
///
/// One solve shows that: scaled to a unit diagonal, the inverse magnifies a random vector by about 1 / eps.
fn is_singular_when_scaled<T: Scalar>(a: &Matrix<T>, cholesky: &Cholesky<T>) -> Result<bool> {
    let scale = |row: usize| widen(a[(row, row)]).re.sqrt();
    let probe =
        Matrix::from_fn(a.rows(), 1, |row, _| T::from_f64(scale(row), 0.0) * Random(0).entry(row, 0))?;
    let image = cholesky.solve(&probe)?;
    let growth = (0..a.rows()).map(|row| widen(image[(row, 0)]).norm() * scale(row)).fold(0.0, worse);
    Ok(growth * unit_roundoff::<T>() * MARGIN > 1.0)
}
