//! Seeing whether a matrix is diagonal, triangular, symmetric or Hermitian, and writing out one that is only declared so.

use tephrite_blas::matcopy::{laset, omatadd};
use tephrite_blas::{Fold, blocks, fold_rows, is_finite};
use tephrite_core::Triangle::{Lower, Upper};
use tephrite_core::internal::*;
use tephrite_core::{
    Context, DeviceMatrix, Error, MatMut, MatRef, Result, Scalar, Symmetry, Triangle, threads,
};

use crate::checks::ensure_square;
use crate::host_matrix::{host_copy, on_host};
use crate::inverse::mirror_lower;
use crate::residual::{unit_roundoff, widen};

/// A product such as `Q D Q'` is Hermitian only up to its rounding errors.
pub(super) const ROUNDOFFS_OF_ASYMMETRY: f64 = 256.0;
/// The columns that meet their mirror image at a time, which bounds the workspace.
pub(super) const STRIP: usize = 1024;

/// What is known of a square matrix. Entries that a structure rules out, or mirrors, are not read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Structure {
    /// Nothing yet: the solver looks whether it is exactly diagonal, triangular, Hermitian or symmetric.
    #[default]
    Unknown,
    /// It is to be treated as having none.
    General,
    /// It is its diagonal.
    Diagonal,
    /// It is this triangle.
    Triangular(Triangle),
    /// It is this triangle and the transpose of that.
    Symmetric(Triangle),
    /// It is this triangle and the adjoint of that, with a real diagonal.
    Hermitian(Triangle),
    /// It is Hermitian, and it is an error if Cholesky fails.
    PositiveDefinite(Triangle),
}

impl Structure {
    /// That of a square matrix. Its first row and column nearly always show that it has none.
    pub(crate) fn of<T: Scalar>(cx: &Context, a: MatRef<T>) -> Result<Self> {
        if a.is_empty() {
            return Ok(Self::General);
        }
        let (col, row) = (host_copy(cx, a.part(.., ..1))?, host_copy(cx, a.part(..1, ..).t())?);
        let is_clear = |first: &[T], a: MatRef<T>| -> Result<bool> {
            let largest = || fold_rows(cx.queue(), Fold::Largest, Some(Lower), a.part(1.., ..), None);
            Ok(first[1..].iter().all(|&entry| entry == T::ZERO) && Fold::Largest.all(&largest()?) == 0.0)
        };
        let is_mirrored = |symmetry: Symmetry| -> Result<bool> {
            let starts_so = col.as_slice().iter().zip(row.as_slice()).all(|(&x, &y)| x == symmetry.across(y));
            match a.is_on_device() {
                true => Ok(starts_so && is_exactly_mirrored(cx, symmetry, a)?),
                false => Ok(starts_so && find_asymmetry(cx, symmetry, a, 0.0)?.is_none()),
            }
        };
        Ok(match (is_clear(col.as_slice(), a)?, is_clear(row.as_slice(), a.t())?) {
            (true, true) => Self::Diagonal,
            (true, false) => Self::Triangular(Upper),
            (false, true) => Self::Triangular(Lower),
            _ if is_mirrored(Symmetry::Hermitian)? => Self::Hermitian(Lower),
            _ if T::PRECISION.is_complex() && is_mirrored(Symmetry::Symmetric)? => Self::Symmetric(Lower),
            _ => Self::General,
        })
    }

    /// The triangle that it mirrors, and how.
    pub(crate) fn mirroring(self) -> Option<(Symmetry, Triangle)> {
        match self {
            Self::Symmetric(triangle) => Some((Symmetry::Symmetric, triangle)),
            Self::Hermitian(triangle) | Self::PositiveDefinite(triangle) => {
                Some((Symmetry::Hermitian, triangle))
            }
            _ => None,
        }
    }

    /// One that holds all of the matrix.
    pub(crate) fn triangle(self) -> Option<Triangle> {
        match self {
            Self::Diagonal => Some(Lower),
            Self::Triangular(triangle) => Some(triangle),
            _ => None,
        }
    }

    /// Gives the entries that are not read the values that the structure implies.
    pub(crate) fn write_out<T: Scalar>(self, cx: &Context, mut a: MatMut<T>) -> Result<()> {
        let clear_above = |a: MatMut<T>| {
            let skipped = a.cols().min(1);
            laset(cx.queue(), Some(Upper), T::ZERO, T::ZERO, a.part(.., skipped..))
        };
        fn as_lower<T: Scalar>(triangle: Triangle, a: MatMut<T>) -> MatMut<T> {
            if triangle == Lower { a } else { a.t() }
        }
        match self {
            Self::Unknown | Self::General => Ok(()),
            Self::Diagonal => clear_above(a.view_mut()).and_then(|()| clear_above(a.t())),
            Self::Triangular(triangle) => clear_above(as_lower(triangle, a)),
            Self::Symmetric(triangle) => mirror_lower(cx, as_lower(triangle, a), false),
            Self::Hermitian(triangle) | Self::PositiveDefinite(triangle) => {
                mirror_lower(cx, as_lower(triangle, a), true)
            }
        }
    }
}

/// A place in the lower triangle that is not the mirror image of the one across.
///
/// The tolerance is relative to the two diagonal entries, which bound the pair in a definite matrix, or else to the
/// entry itself.
pub(super) fn find_asymmetry<T: Scalar>(
    cx: &Context,
    symmetry: Symmetry,
    a: MatRef<T>,
    tolerance: f64,
) -> Result<Option<(usize, usize)>> {
    if a.is_on_device() && is_exactly_mirrored(cx, symmetry, a)? {
        return Ok(None);
    }
    on_host(cx, a, |a| {
        first_asymmetry(cx, symmetry, a, tolerance, |index| widen(a.get(index, index)).norm().sqrt())
    })
}

/// Whether a matrix on the device is finite and its own mirror image.
fn is_exactly_mirrored<T: Scalar>(cx: &Context, symmetry: Symmetry, a: MatRef<T>) -> Result<bool> {
    for cols in blocks(a.rows(), STRIP) {
        let (below, beside) = (a.part(cols.start.., cols.clone()), a.part(cols.clone(), cols.start..));
        let mut difference = scratch_beside(cx, a, below.shape())?;
        omatadd(cx.queue(), T::ONE, below, -T::ONE, beside.under(symmetry.op()), &mut difference)?;
        if Fold::Largest.all(&fold_rows(cx.queue(), Fold::Largest, None, difference.view().t(), None)?) != 0.0
        {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Arbitrary entries, in the memory of `a`.
pub(super) fn scratch_beside<T: Scalar>(
    cx: &Context,
    a: MatRef<T>,
    (rows, cols): (usize, usize),
) -> Result<DeviceMatrix<T>> {
    DeviceMatrix::scratch(if a.is_on_device() { cx.clone() } else { Context::host() }.queue(), rows, cols)
}

/// Checks that a matrix in host memory is finite, and Hermitian within rounding errors.
///
/// Those are relative to the largest entries of the two rows, as the diagonal bounds nothing in an indefinite matrix.
pub fn ensure_hermitian<T: Scalar>(a: MatRef<T>) -> Result<()> {
    ensure_square(a)?;
    let (cx, a) = (Context::host(), a.on_host()?);
    if !is_finite(cx.queue(), None, a)? {
        return Err(Error::NotFinite);
    }
    let largest = fold_rows(cx.queue(), Fold::Largest, None, a, None)?;
    let tolerance = ROUNDOFFS_OF_ASYMMETRY * unit_roundoff::<T>();
    first_asymmetry(&cx, Symmetry::Hermitian, a, tolerance, |row| largest[row].sqrt())?
        .map_or(Ok(()), |place| Err(Error::not_hermitian(place, T::PRECISION.is_complex())))
}

/// The tolerance is relative to the product of the scales of the row and the column, or else to the entry itself.
fn first_asymmetry<T: Scalar>(
    cx: &Context,
    symmetry: Symmetry,
    a: MatRef<T>,
    tolerance: f64,
    scale: impl Fn(usize) -> f64 + Sync,
) -> Result<Option<(usize, usize)>> {
    // Narrow bands keep the strided side in cache.
    const BAND: usize = 32;
    let n = a.rows();
    let stored = if a.is_conjugated() { a.conj() } else { a };
    let stored = if stored.is_row_major() { stored.t() } else { stored };
    let in_band = |band: usize| {
        let first = band * BAND;
        let columns: Vec<&[T]> = (first..n.min(first + BAND)).map(|col| stored.column_slice(col)).collect();
        (first..n).find_map(|row| {
            let mut pairs = columns.iter().zip(&stored.column_slice(row)[first..=row]).zip(first..);
            pairs.find_map(|((column, mirror), col)| {
                let (entry, mirror) = (widen(column[row]), widen(symmetry.across(*mirror)));
                let size = || (scale(row) * scale(col)).max(entry.norm().min(mirror.norm()));
                let is_close = entry == mirror || (entry - mirror).norm() <= tolerance * size();
                (!is_close).then_some((row, col))
            })
        })
    };
    let mut found = None;
    cx.settings().in_runs(n.div_ceil(BAND), n * BAND / 2, |bands| {
        let look = || threads::map(bands.len(), bands.len() * n * BAND, |nth| in_band(bands.start + nth));
        found = found.or_else(|| look().into_iter().flatten().next());
        Ok(())
    })?;
    Ok(found)
}

#[cfg(test)]
mod tests {
    use tephrite_core::{Complex64, Matrix};

    use super::*;

    #[test]
    fn one_wrong_entry_is_found_wherever_it_lies() {
        let (cx, n) = (Context::host(), 70);
        let entry =
            |row: usize, col: usize| Complex64::new(((row + col) % 7 + 9) as f64, row as f64 - col as f64);
        let hermitian = Matrix::from_fn(n, n, entry).unwrap();
        assert_eq!(Structure::of(&cx, hermitian.view()), Ok(Structure::Hermitian(Lower)));
        for (row, col) in [(0, 0), (31, 32), (32, 31), (69, 0), (63, 64), (69, 69)] {
            let mut a = hermitian.clone();
            a[(row, col)].im += 1e-9;
            assert_eq!(
                find_asymmetry(&cx, Symmetry::Hermitian, a.view(), 0.0),
                Ok(Some((row.max(col), row.min(col))))
            );
            assert_eq!(find_asymmetry(&cx, Symmetry::Hermitian, a.view().t(), 1e-9), Ok(None));
            assert_eq!(Structure::of(&cx, a.view()), Ok(Structure::General));
        }
    }
}
