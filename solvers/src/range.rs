//! Keeping work away from both ends of the floating-point range, by powers of two, which round nothing.

use tephrite_blas::{Finiteness, Fold, flushes, fold_rows, is_finite, scale_lines};
use tephrite_core::internal::*;
use tephrite_core::{Error, MatMut, MatRef, Matrix, Queue, Real, Result, Scalar, Triangle};

use crate::Magnitude;
use crate::slabs::SlabRef;

/// The bits that are left for entries to grow in an elimination.
const HEADROOM: i32 = 12;

/// The exponent that brings a matrix or a column of this size into range: 0 unless it is near an end.
///
/// Scaling down can lose the smallest entries, so it goes no further than it must. A size that has overflowed is taken
/// for a sum of up to `terms` moduli. The exponent is even, so that a Cholesky factor scales exactly too.
pub(crate) fn exponent_for<T: Scalar>(size: f64, terms: usize) -> i32 {
    let (least, roundoff): (f64, f64) = (T::Real::MIN_POSITIVE.into(), T::Real::UNIT_ROUNDOFF.into());
    let highest = -libm::ilogb(least) - HEADROOM;
    let exponent = match size {
        f64::INFINITY => -HEADROOM - 4 - terms.max(1).ilog2() as i32,
        _ if size > libm::scalbn(1.0, highest) => highest - 1 - libm::ilogb(size),
        _ if size > 0.0 && size < least / roundoff / roundoff => -libm::ilogb(size),
        _ => 0,
    };
    exponent & !1
}

/// The same for a matrix, or a triangle, of this norm. Unless that has overflowed, it stops short of costing an entry any
/// of its digits: an overflow later on is reported, and that loss would not be.
pub(crate) fn exponent_of<T: Scalar>(
    queue: &Queue,
    part: Option<Triangle>,
    a: MatRef<T>,
    norm: f64,
) -> Result<i32> {
    let exponent = exponent_for::<T>(norm, a.rows());
    if exponent >= 0 || norm.is_infinite() {
        return Ok(exponent);
    }
    let mut copy = Matrix::zeros(a.rows(), a.cols())?;
    SlabRef::whole(a).copy_to(queue, part, copy.view_mut())?;
    let sizes = copy.as_slice().iter().map(|entry| entry.abs1().into()).filter(|&size: &f64| size > 0.0);
    let room = libm::ilogb(sizes.fold(norm, f64::min)) - libm::ilogb(T::Real::MIN_POSITIVE.into());
    Ok(exponent.max(-(room.max(0) & !1)))
}

/// The exponents that raise each column to about the size of the largest, which rounds nothing. There are none unless
/// the columns are so far apart that their ratios could leave the range.
pub(crate) fn lifts_of_columns<T: Scalar>(queue: &Queue, a: MatRef<T>) -> Result<Option<Vec<i32>>> {
    let (sizes, reach) =
        (fold_rows(queue, Fold::Largest, None, a.t(), None)?, -libm::ilogb(T::Real::MIN_POSITIVE.into()));
    let largest = Fold::Largest.all(&sizes);
    let lift = |&size: &f64| match size > 0.0 && largest.is_finite() {
        true => (libm::ilogb(largest) - libm::ilogb(size) - 1).clamp(0, 2 * reach),
        false => 0,
    };
    Ok(Some(sizes.iter().map(lift).collect::<Vec<_>>())
        .filter(|lifts| lifts.iter().any(|&lift| lift > reach / 2)))
}

/// Whether the rows or the columns have such lifts.
pub(crate) fn has_distant_lines<T: Scalar>(queue: &Queue, a: MatRef<T>) -> Result<bool> {
    Ok(lifts_of_columns(queue, a)?.is_some() || lifts_of_columns(queue, a.t())?.is_some())
}

/// The same, or nearly so, for a matrix whose smallest line has this ratio to its norm, as a sum of moduli.
pub(crate) fn may_have_distant_lines<T: Scalar>(order: usize, ratio: f64) -> bool {
    ratio < order as f64 * T::Real::MIN_POSITIVE.into().sqrt()
}

/// Multiplies each column of a matrix in any memory, or of a triangle, by two to its exponent.
pub(crate) fn shift_columns<T: Scalar>(
    queue: &Queue,
    part: Option<Triangle>,
    mut a: MatMut<T>,
    exponents: &[i32],
) -> Result<()> {
    // The whole power may lie outside the range.
    let halves: [fn(i32) -> i32; 2] = [|exponent| exponent / 2, |exponent| exponent - exponent / 2];
    for half in halves.into_iter().filter(|_| exponents.iter().any(|&exponent| exponent != 0)) {
        let power = |&exponent: &i32| T::Real::round_from(libm::scalbn(1.0, half(exponent)));
        let powers: Vec<_> = exponents.iter().map(power).collect();
        scale_lines(queue, part, (&vec![T::Real::ONE; a.rows()], &powers), a.view_mut())?;
    }
    Ok(())
}

/// Multiplies all columns by one power of two.
pub(crate) fn shift<T: Scalar>(
    queue: &Queue,
    part: Option<Triangle>,
    a: MatMut<T>,
    exponent: i32,
) -> Result<()> {
    let exponents = vec![exponent; if exponent == 0 { 0 } else { a.cols() }];
    shift_columns(queue, part, a, &exponents)
}

/// The 1-norm of a matrix, or of a triangle.
pub(crate) fn one_norm<T: Scalar>(queue: &Queue, part: Option<Triangle>, a: MatRef<T>) -> Result<f64> {
    if a.is_empty() {
        return Ok(0.0);
    }
    Ok(Fold::Largest.all(&fold_rows(queue, Fold::Sum, part.map(Triangle::transposed), a.t(), None)?))
}

/// Scales a matrix, or a triangle, into range.
pub(crate) fn bring_in<T: Scalar>(
    queue: &Queue,
    part: Option<Triangle>,
    mut a: MatMut<T>,
) -> Result<Magnitude> {
    let norm = one_norm(queue, part, a.view())?;
    let exponent = exponent_of(queue, part, a.view(), norm)?;
    shift(queue, part, a.view_mut(), exponent)?;
    Ok(Magnitude { norm: if exponent == 0 { norm } else { one_norm(queue, part, a.view())? }, exponent })
}

/// Has `divide` solve with the factors of a matrix of this magnitude, for right-hand sides that are scaled into range.
///
/// These fill the first `given` rows of `b`, and the solutions the first `found`. Any rows below those are residuals.
pub(crate) fn solve_in_range<T: Scalar>(
    queue: &Queue,
    magnitude: Magnitude,
    (mut b, given, found): (MatMut<T>, usize, usize),
    divide: impl FnOnce(MatMut<T>) -> Result<()>,
) -> Result<()> {
    if b.is_empty() {
        return divide(b);
    }
    let sides = b.view().part(..given, ..);
    let sizes = fold_rows(queue, Fold::Largest, None, sides.t(), None)?;
    // The modulus of a finite complex number can overflow.
    let was_finite = sizes.iter().all(|size| size.is_finite()) || is_finite(queue, None, sides)?;
    let of_column = |(col, &size): (usize, &f64)| match size > 0.0 && size.is_finite() && flushes::<T>(queue)
    {
        // The solution too must stay clear of the subnormal numbers.
        true if magnitude.norm.is_normal() && size < 1e-24 * magnitude.norm => {
            Ok(libm::ilogb(magnitude.norm.sqrt()) - libm::ilogb(size))
        }
        _ => exponent_of(queue, None, sides.part(.., col..=col), size),
    };
    let exponents = sizes.iter().enumerate().map(of_column).collect::<Result<Vec<i32>>>()?;
    let back = |offset: i32| exponents.iter().map(|exponent| offset - exponent).collect::<Vec<_>>();

    shift_columns(queue, None, b.part_mut(..given, ..), &exponents)?;
    if let Err(error) = divide(b.view_mut()) {
        let restored = shift_columns(queue, None, b.part(..given, ..), &back(0));
        return Err(if restored.is_ok() { error } else { error.after_writing() });
    }
    let (mut x, residuals) = b.split_rows(found);
    let scale_back = || {
        shift_columns(queue, None, x.view_mut(), &back(magnitude.exponent))?;
        shift_columns(queue, None, residuals, &back(0))?;
        // Only so small a ratio can underflow. With any other, a zero is the best fit.
        let least =
            libm::scalbn(magnitude.norm, libm::ilogb(T::Real::MIN_POSITIVE.into()) - magnitude.exponent);
        for col in (0..x.cols()).filter(|&col| found > 0 && sizes[col] > 0.0 && sizes[col] < least) {
            if least.is_finite() && one_norm(queue, None, x.view().part(.., col..=col))? == 0.0 {
                return Err(Error::Overflow);
            }
        }
        ensure_in_range(queue, None, x.view(), || Ok(was_finite && magnitude.norm.is_finite()))
    };
    scale_back().map_err(Error::after_writing)
}

/// Whether the solution of a square system has a column of zeros where `b` has none.
pub(crate) fn has_underflowed<T: Scalar>(queue: &Queue, x: MatRef<T>, b: MatRef<T>) -> Result<bool> {
    let sizes = fold_rows(queue, Fold::Largest, None, x.t(), None)?;
    (0..x.cols())
        .filter(|&col| sizes[col] == 0.0)
        .try_fold(false, |found, col| Ok(found || one_norm(queue, None, b.part(.., col..=col))? > 0.0))
}

/// [`Error::Overflow`] if a result is not finite, although its input was.
pub(crate) fn ensure_in_range<T: Scalar>(
    queue: &Queue,
    part: Option<Triangle>,
    result: MatRef<T>,
    input_was_finite: impl FnOnce() -> Result<bool>,
) -> Result<()> {
    if !is_finite(queue, part, result)? && input_was_finite()? { Err(Error::Overflow) } else { Ok(()) }
}

/// Has `change` overwrite `a`, and reports if that leaves the range. `others_are_finite` is asked only then.
pub(crate) fn watching_range<T: Scalar>(
    queue: &Queue,
    (part, mut a): (Option<Triangle>, MatMut<T>),
    others_are_finite: impl FnOnce() -> Result<bool>,
    change: impl FnOnce(MatMut<T>) -> Result<()>,
) -> Result<()> {
    let mut before = Finiteness::default();
    before.add(queue, part, a.view())?;
    change(a.view_mut())?;
    ensure_in_range(queue, part, a.view(), || Ok(before.holds(queue)? && others_are_finite()?))
        .map_err(Error::after_writing)
}

/// For an iteration that judges its own results, to which an overflow is only another bad one.
pub(crate) fn unjudged(outcome: Result<()>) -> Result<()> {
    outcome.or_else(|error| if error == Error::Overflow { Ok(()) } else { Err(error.in_a_copy()) })
}
