//! The singular value decomposition, and what follows from it.

mod band;
mod driver;
pub(crate) mod lapack;

use tephrite_blas::{Engine, scale_lines};
use tephrite_core::internal::*;
use tephrite_core::{
    Context, Device, DeviceMatrix, Error, MatRef, Matrix, Real, Result, Scalar, Side, SvdOptions,
};

pub(crate) use self::driver::{Triplets, singular_triplets};
use crate::host_matrix::host_copy;
use crate::inverse::mirror_lower;
use crate::range::ensure_in_range;
use crate::site::Site;

/// Which of the left or of the right singular vectors are wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SingularVectors {
    /// None. The values alone are a third of the work.
    None,
    /// One for each value: as many as the smaller dimension of the matrix.
    Thin,
    /// A whole basis, which makes a square matrix.
    Full,
}

impl SingularVectors {
    /// How many there are of this length, given the number of values, if any are wanted.
    pub fn count(self, length: usize, values: usize) -> Option<usize> {
        match self {
            Self::None => None,
            Self::Thin => Some(values),
            Self::Full => Some(length),
        }
    }
}

/// The singular values of a matrix, and those of the vectors in `A = U S V^H` that were wanted.
///
/// The vectors stay on the device, unless the CPU computed them.
///
/// ```
/// # mod tephrite { pub use tephrite_core::*; pub use tephrite_solvers::*; }
/// use tephrite::SingularVectors::Thin;
/// use tephrite::{Context, Matrix, Svd, SvdOptions};
///
/// let (cx, a) = (Context::auto()?, Matrix::from_row_major(vec![3.0_f64, 6.0, 4.0, 8.0, 0.0, 0.0], 3, 2)?);
/// let svd = Svd::factor(&cx, Thin, Thin, &a, &SvdOptions::default())?;
/// assert!((svd.values()[0] - 125f64.sqrt()).abs() < 1e-13);
/// assert_eq!(svd.rank(None), 1);
/// let inverse = svd.pseudo_inverse(1)?.to_host(cx.queue())?;
/// assert!((inverse[(1, 1)] - 8.0 / 125.0).abs() < 1e-15);
/// # Ok::<(), tephrite::Error>(())
/// ```
#[derive(Debug)]
pub struct Svd<T: Scalar> {
    cx: Context,
    shape: (usize, usize),
    found: Triplets<T>,
}

impl<T: Scalar> Svd<T> {
    /// Decomposes a matrix of any shape and rank, in any memory, and leaves it as it is.
    ///
    /// An entry that is not finite is [`Error::NotFinite`], and a value beyond the range [`Error::Overflow`].
    pub fn factor<'a>(
        cx: &Context,
        left: SingularVectors,
        right: SingularVectors,
        a: impl Into<MatRef<'a, T>>,
        options: &SvdOptions,
    ) -> Result<Self> {
        let a = a.into();
        Ok(Self {
            cx: cx.clone(),
            shape: a.shape(),
            found: singular_triplets(&cx.for_call(options)?, a, [left, right])?,
        })
    }

    /// The values, in falling order.
    pub fn values(&self) -> &[T::Real] {
        &self.found.values
    }

    /// `U`, whose columns are the left vectors, where it lies.
    pub fn u(&self) -> Option<MatRef<'_, T>> {
        self.found.sides[0].as_ref().map(DeviceMatrix::view)
    }

    /// `V^H`, whose rows are the conjugates of the right vectors, where it lies. It is row-major.
    pub fn vh(&self) -> Option<MatRef<'_, T>> {
        self.found.sides[1].as_ref().map(|w| w.view().t())
    }

    /// A copy of `U` in host memory.
    pub fn u_on_host(&self) -> Result<Option<Matrix<T>>> {
        self.u().map(|u| host_copy(&self.cx, u)).transpose()
    }

    /// A copy of `V^H` in host memory.
    pub fn vh_on_host(&self) -> Result<Option<Matrix<T>>> {
        self.vh().map(|vh| host_copy(&self.cx, vh)).transpose()
    }

    /// How many values are above `cutoff` times the largest.
    ///
    /// The default is the size of rounding errors as NumPy takes it: the larger dimension times twice the unit roundoff.
    pub fn rank(&self, cutoff: Option<f64>) -> usize {
        rank_of(self.values(), cutoff.unwrap_or(Self::default_cutoff(self.shape)))
    }

    /// What [`rank`](Self::rank) takes for a matrix of this shape.
    pub fn default_cutoff((rows, cols): (usize, usize)) -> f64 {
        rows.max(cols) as f64 * 2.0 * T::Real::UNIT_ROUNDOFF.into()
    }

    /// The pseudo-inverse with all but the first `rank` values taken as zeros, beside the vectors. It needs both sides.
    pub fn pseudo_inverse(&self, rank: usize) -> Result<DeviceMatrix<T>> {
        let ((site, u, vh), count) = (self.thin()?, self.values().len());
        if rank > count {
            return Err(Error::InvalidArgument(format!(
                "the rank {rank} exceeds the {count} singular values"
            )));
        }
        let reciprocals = Vec::from_iter(self.values()[..rank].iter().map(|&value| T::Real::ONE / value));
        let x = weighted(site, vh.part(..rank, ..).adjoint(), &reciprocals, u.part(.., ..rank).adjoint())?;
        ensure_in_range(site.queue, None, x.view(), || Ok(true)).map(|()| x)
    }

    /// The `Q` with orthonormal columns or rows, and the positive semidefinite `P`, beside the vectors. It needs both sides.
    ///
    /// With `P` on the right side `A = Q P`, and on the left `A = P Q`.
    pub fn polar(&self, side: Side) -> Result<(DeviceMatrix<T>, DeviceMatrix<T>)> {
        let (site, u, vh) = self.thin()?;
        let mut q = site.scratch(u.rows(), vh.cols())?;
        site.multiply(T::ONE, u, vh, T::ZERO, q.view_mut())?;
        let basis = if side == Side::Left { u } else { vh.adjoint() };
        let mut p = weighted(site, basis, self.values(), basis.adjoint())?;
        mirror_lower(&self.cx, p.view_mut(), true).map(|()| (q, p))
    }

    /// The device that did the work, or `None` if the CPU did.
    pub fn device(&self) -> Option<&Device> {
        self.cx.device().filter(|_| self.found.used_device)
    }

    /// Where the vectors lie, and those of `U` and `V^H` that have a value.
    fn thin(&self) -> Result<(Site<'_>, MatRef<'_, T>, MatRef<'_, T>)> {
        let lack =
            || Error::InvalidArgument("this needs both the left and the right singular vectors".into());
        let ((u, vh), count, queue) =
            (self.u().zip(self.vh()).ok_or_else(lack)?, self.values().len(), self.cx.queue());
        let site = Site { queue, engine: Engine::of::<T>(queue).filter(|_| self.found.used_device) };
        Ok((site, u.part(.., ..count), vh.part(..count, ..)))
    }
}

/// How many of the falling values are above `cutoff` times the first.
pub(crate) fn rank_of<R: Real>(values: &[R], cutoff: f64) -> usize {
    values.partition_point(|&value| value.into() > cutoff.max(0.0) * values[0].into())
}

/// `left diag(weights) right`.
fn weighted<T: Scalar>(
    site: Site,
    left: MatRef<T>,
    weights: &[T::Real],
    right: MatRef<T>,
) -> Result<DeviceMatrix<T>> {
    let (mut scaled, mut product) = (site.copy_of(left)?, site.scratch(left.rows(), right.cols())?);
    scale_lines(site.queue, None, (&vec![T::Real::ONE; left.rows()], weights), scaled.view_mut())?;
    site.multiply(T::ONE, scaled.view(), right, T::ZERO, product.view_mut()).map(|()| product)
}
