//! Eigenvalues and vectors of real symmetric and complex Hermitian matrices.

mod band;
mod driver;
pub(crate) mod lapack;
mod pencil;
mod wanted;

use tephrite_core::internal::*;
use tephrite_core::{Context, Device, DeviceMatrix, EigenOptions, MatRef, Matrix, Result, Scalar, Triangle};

use self::driver::{Pairs, eigenpairs};
pub use self::pencil::Pencil;
use self::pencil::generalized_pairs;
pub use self::wanted::Wanted;

/// Eigenvalues of a real symmetric or complex Hermitian matrix, with their vectors if those were [`Wanted`].
///
/// The vectors stay on the device, unless the CPU computed them.
///
/// ```
/// # mod tephrite { pub use tephrite_core::*; pub use tephrite_solvers::*; }
/// use tephrite::{Context, Eigen, EigenOptions, Matrix, Triangle, Wanted};
///
/// let (cx, a) = (Context::auto()?, Matrix::from_row_major(vec![2.0_f64, 1.0, 1.0, 2.0], 2, 2)?);
/// let largest = Wanted::VECTORS.indices(1..2);
/// let eigen = Eigen::factor(&cx, &largest, Triangle::Lower, &a, &EigenOptions::default())?;
/// assert!((eigen.values()[0] - 3.0).abs() < 1e-14);
/// let vectors = eigen.vectors_on_host()?.expect("they were wanted");
/// assert!((vectors[(0, 0)] - vectors[(1, 0)]).abs() < 1e-14);
/// # Ok::<(), tephrite::Error>(())
/// ```
#[derive(Debug)]
pub struct Eigen<T: Scalar> {
    cx: Context,
    values: Vec<T::Real>,
    vectors: Option<DeviceMatrix<T>>,
    used_device: bool,
}

impl<T: Scalar> Eigen<T> {
    /// Solves `A x = λ x` for a matrix in any memory, and leaves it as it is. Only `triangle` is used, and of the
    /// diagonal only the real part.
    ///
    /// An entry that is not finite is [`Error::NotFinite`](tephrite_core::Error::NotFinite).
    pub fn factor<'a>(
        cx: &Context,
        wanted: &Wanted,
        triangle: Triangle,
        a: impl Into<MatRef<'a, T>>,
        options: &EigenOptions,
    ) -> Result<Self> {
        Ok(Self::of(cx, eigenpairs(&cx.for_call(options)?, triangle, a.into(), wanted)?))
    }

    /// The same for a generalized problem. A `B` that is not definite is
    /// [`Error::NotPositiveDefinite`](tephrite_core::Error::NotPositiveDefinite).
    pub fn generalized<'a>(
        cx: &Context,
        pencil: Pencil,
        wanted: &Wanted,
        triangle: Triangle,
        a: impl Into<MatRef<'a, T>>,
        b: impl Into<MatRef<'a, T>>,
        options: &EigenOptions,
    ) -> Result<Self> {
        let (pairs, _) =
            generalized_pairs(&cx.for_call(options)?, (pencil, triangle), [a.into(), b.into()], wanted)?;
        Ok(Self::of(cx, pairs))
    }

    fn of(cx: &Context, Pairs { values, vectors, used_device }: Pairs<T>) -> Self {
        Self { cx: cx.clone(), values, vectors, used_device }
    }

    /// The values, in rising order.
    pub fn values(&self) -> &[T::Real] {
        &self.values
    }

    /// A column for each value, where they lie. Those of an ordinary problem are orthonormal.
    pub fn vectors(&self) -> Option<MatRef<'_, T>> {
        self.vectors.as_ref().map(DeviceMatrix::view)
    }

    /// A copy of the vectors in host memory.
    pub fn vectors_on_host(&self) -> Result<Option<Matrix<T>>> {
        self.vectors.as_ref().map(|vectors| vectors.to_host(self.cx.queue())).transpose()
    }

    /// The device that did the work, or `None` if the CPU did.
    pub fn device(&self) -> Option<&Device> {
        self.cx.device().filter(|_| self.used_device)
    }
}
