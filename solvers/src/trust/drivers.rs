//! The solvers that say how far their answer can be trusted.

use tephrite_blas::Fold;
use tephrite_core::internal::*;
use tephrite_core::{CholeskyOptions, Context, LuOptions, MatMut, MatRef, Op, Result, Scalar, Triangle};

use super::refine::{ErrorBounds, Refinement};
use super::scaling::{Scaling, geequ, poequ};
use crate::checks::ensure_solution;
use crate::system::System;
use crate::{Cholesky, Factorization, Lu, OwnedMatrix};

/// What [`gesvx`] and [`posvx`] find out about a system and its solution.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Diagnosis {
    /// The estimated reciprocal condition number, in the 1-norm, of `op(A)` as it was scaled. Below the unit roundoff,
    /// the matrix is singular to working precision.
    pub rcond: f64,
    /// The bounds of each column of `X`.
    pub bounds: Vec<ErrorBounds>,
    /// Whether the rows were scaled.
    pub scaled_rows: bool,
    /// Whether the columns were scaled.
    pub scaled_cols: bool,
    /// The largest modulus in `U` over that in the scaled `A`, and 1 for Cholesky. Where it is large, the factors are
    /// inaccurate, and `rcond` and the forward bounds may be too.
    pub pivot_growth: f64,
    /// Whether the device computed the factors.
    pub used_device: bool,
}

/// Solves `op(A) X = B` with equilibration, a condition estimate, refinement and error bounds.
///
/// `A` and `B` stay as they are. Only an exactly zero pivot is an error: look at [`Diagnosis::rcond`].
///
/// ```
/// # mod tephrite { pub use tephrite_core::*; pub use tephrite_solvers::*; }
/// use tephrite::{Context, LuOptions, Matrix, Op, lapack};
///
/// let hilbert = Matrix::from_fn(6, 6, |row, col| 1.0 / (row + col + 1) as f64)?;
/// let (cx, mut x) = (Context::auto()?, Matrix::zeros(6, 1)?);
/// let diagnosis = lapack::gesvx(&cx, Op::None, &hilbert, [1.0; 6].as_slice(), &mut x, &LuOptions::default())?;
/// assert!(diagnosis.rcond < 1e-6 && diagnosis.bounds[0].forward < 1e-6);
/// # Ok::<(), tephrite::Error>(())
/// ```
pub fn gesvx<'a, T: Scalar>(
    cx: &Context,
    op: Op,
    a: impl Into<MatRef<'a, T>>,
    b: impl Into<MatRef<'a, T>>,
    x: impl Into<MatMut<'a, T>>,
    options: &LuOptions,
) -> Result<Diagnosis> {
    let (a, b, x) = (a.into(), b.into(), x.into());
    ensure_solution(cx, a, b, x.view())?;
    let later = &cx.for_call(options)?.quiet();
    let mut scaling = geequ(cx, a)?;
    let (scaled_rows, scaled_cols) = scaling.worthwhile(false);
    for (factors, is_applied) in [(&mut scaling.rows, scaled_rows), (&mut scaling.cols, scaled_cols)] {
        factors.iter_mut().filter(|_| !is_applied).for_each(|factor| *factor = T::Real::ONE);
    }
    let scaled = (scaled_rows || scaled_cols).then(|| scaled_copy(cx, None, a, &scaling)).transpose()?;
    let system = System::general(cx, scaled.as_ref().map_or(a, OwnedMatrix::view));
    let largest_entry = Fold::Largest.all(&system.fold_rows(Fold::Largest, None)?);
    let norm_of_transpose = (op != Op::None).then(|| system.infinity_norm()).transpose()?;
    let lu = match scaled {
        Some(scaled) => Lu::factor_owned(cx, scaled, options)?,
        None => Lu::factor(cx, a, options)?,
    };
    let mut refinement = Refinement::general(later, &lu, op, a);
    refinement.scaling = Some(&scaling);
    let (factors, as_factored) = (lu.factors(), |size| libm::scalbn(size, lu.magnitude().exponent));
    Ok(Diagnosis {
        rcond: factors.rcond(later, op, norm_of_transpose.map_or(lu.magnitude().norm, as_factored))?,
        pivot_growth: if a.is_empty() { 1.0 } else { factors.largest_in_u(cx)? / as_factored(largest_entry) },
        bounds: refinement.solve(b, x)?,
        scaled_rows,
        scaled_cols,
        used_device: lu.device().is_some(),
    })
}

/// [`gesvx`] for a Hermitian positive definite matrix, of which only `triangle` is used.
pub fn posvx<'a, T: Scalar>(
    cx: &Context,
    triangle: Triangle,
    a: impl Into<MatRef<'a, T>>,
    b: impl Into<MatRef<'a, T>>,
    x: impl Into<MatMut<'a, T>>,
    options: &CholeskyOptions,
) -> Result<Diagnosis> {
    let (a, b, x) = (a.into(), b.into(), x.into());
    ensure_solution(cx, a, b, x.view())?;
    let later = &cx.for_call(options)?.quiet();
    let scaling = Some(poequ(cx, a)?).filter(|scaling| scaling.worthwhile(true).0);
    let cholesky = match &scaling {
        Some(scaling) => {
            Cholesky::factor_owned(cx, triangle, scaled_copy(cx, Some(triangle), a, scaling)?, options)?
        }
        None => Cholesky::factor(cx, triangle, a, options)?,
    };
    let mut refinement = Refinement::hermitian(later, &cholesky, triangle, a);
    refinement.scaling = scaling.as_ref();
    Ok(Diagnosis {
        rcond: cholesky.rcond_in(later)?,
        pivot_growth: 1.0,
        bounds: refinement.solve(b, x)?,
        scaled_rows: scaling.is_some(),
        scaled_cols: scaling.is_some(),
        used_device: cholesky.device().is_some(),
    })
}

/// A scaled copy, on the device if `a` is there and there is room.
fn scaled_copy<T: Scalar>(
    cx: &Context,
    part: Option<Triangle>,
    a: MatRef<T>,
    scaling: &Scaling<T::Real>,
) -> Result<OwnedMatrix<T>> {
    let mut copy = OwnedMatrix::copy_of(cx, a)?;
    scaling.apply(cx, part, copy.view_mut()).map(|()| copy)
}
