//! Reducing vectors to a number.

use tephrite_core::{Queue, Result, Scalar, VecMut, VecRef};

use super::reduce;

/// The sum of `x[i] y[i]`, with no conjugation: `dot` and `dotu`.
pub fn dot<'a, T: Scalar>(
    queue: &Queue,
    x: impl Into<VecRef<'a, T>>,
    y: impl Into<VecRef<'a, T>>,
) -> Result<T> {
    reduce::dot(x.into(), y.into()).value(queue)
}

/// [`dot`] into one element in the same memory. On the device, it does not wait.
pub fn dot_into<'a, T: Scalar>(
    queue: &Queue,
    x: impl Into<VecRef<'a, T>>,
    y: impl Into<VecRef<'a, T>>,
    result: impl Into<VecMut<'a, T>>,
) -> Result<()> {
    reduce::dot(x.into(), y.into()).store(queue, result.into())
}

/// The sum of `conj(x[i]) y[i]`.
pub fn dotc<'a, T: Scalar>(
    queue: &Queue,
    x: impl Into<VecRef<'a, T>>,
    y: impl Into<VecRef<'a, T>>,
) -> Result<T> {
    reduce::dot(x.into().conj(), y.into()).value(queue)
}

/// [`dotc`] into one element in the same memory. On the device, it does not wait.
pub fn dotc_into<'a, T: Scalar>(
    queue: &Queue,
    x: impl Into<VecRef<'a, T>>,
    y: impl Into<VecRef<'a, T>>,
    result: impl Into<VecMut<'a, T>>,
) -> Result<()> {
    reduce::dot(x.into().conj(), y.into()).store(queue, result.into())
}

/// The sum of `x[i] y[i]`, formed in double precision, which a device that holds them must have.
pub fn dsdot<'a>(queue: &Queue, x: impl Into<VecRef<'a, f32>>, y: impl Into<VecRef<'a, f32>>) -> Result<f64> {
    reduce::wide_dot(x.into(), y.into()).value(queue)
}

/// [`dsdot`] into one element in the same memory. On the device, it does not wait.
pub fn dsdot_into<'a>(
    queue: &Queue,
    x: impl Into<VecRef<'a, f32>>,
    y: impl Into<VecRef<'a, f32>>,
    result: impl Into<VecMut<'a, f64>>,
) -> Result<()> {
    reduce::wide_dot(x.into(), y.into()).store(queue, result.into())
}

/// `addend` plus [`dsdot`], rounded to single precision.
pub fn sdsdot<'a>(
    queue: &Queue,
    addend: f32,
    x: impl Into<VecRef<'a, f32>>,
    y: impl Into<VecRef<'a, f32>>,
) -> Result<f32> {
    reduce::rounded_wide_dot(addend, x.into(), y.into()).value(queue)
}

/// [`sdsdot`] into one element in the same memory. On the device, it does not wait.
pub fn sdsdot_into<'a>(
    queue: &Queue,
    addend: f32,
    x: impl Into<VecRef<'a, f32>>,
    y: impl Into<VecRef<'a, f32>>,
    result: impl Into<VecMut<'a, f32>>,
) -> Result<()> {
    reduce::rounded_wide_dot(addend, x.into(), y.into()).store(queue, result.into())
}

/// The Euclidean norm. It overflows or underflows only if the result does.
pub fn nrm2<'a, T: Scalar>(queue: &Queue, x: impl Into<VecRef<'a, T>>) -> Result<T::Real> {
    reduce::norm(x.into()).value(queue)
}

/// [`nrm2`] into one element in the same memory. On the device, it does not wait.
pub fn nrm2_into<'a, T: Scalar>(
    queue: &Queue,
    x: impl Into<VecRef<'a, T>>,
    result: impl Into<VecMut<'a, T::Real>>,
) -> Result<()> {
    reduce::norm(x.into()).store(queue, result.into())
}

/// The sum of `|re| + |im|`.
pub fn asum<'a, T: Scalar>(queue: &Queue, x: impl Into<VecRef<'a, T>>) -> Result<T::Real> {
    reduce::absolute_sum(x.into()).value(queue)
}

/// [`asum`] into one element in the same memory. On the device, it does not wait.
pub fn asum_into<'a, T: Scalar>(
    queue: &Queue,
    x: impl Into<VecRef<'a, T>>,
    result: impl Into<VecMut<'a, T::Real>>,
) -> Result<()> {
    reduce::absolute_sum(x.into()).store(queue, result.into())
}

/// The index, from 0, of the first element with the largest `|re| + |im|`, or `None` if there are none.
///
/// As in the reference BLAS, a NaN is chosen only if it is the first element.
pub fn iamax<'a, T: Scalar>(queue: &Queue, x: impl Into<VecRef<'a, T>>) -> Result<Option<usize>> {
    reduce::largest(x.into()).value(queue).map(found)
}

/// [`iamax`] into one element in the same memory. On the device, it does not wait. `None` is `u32::MAX`.
pub fn iamax_into<'a, T: Scalar>(
    queue: &Queue,
    x: impl Into<VecRef<'a, T>>,
    result: impl Into<VecMut<'a, u32>>,
) -> Result<()> {
    reduce::largest(x.into()).store(queue, result.into())
}

/// [`iamax_into`] as Fortran counts: from 1, with 0 for `None`.
pub fn iamax_from_one_into<'a, T: Scalar>(
    queue: &Queue,
    x: impl Into<VecRef<'a, T>>,
    result: impl Into<VecMut<'a, u32>>,
) -> Result<()> {
    reduce::largest_from_one(x.into()).store(queue, result.into())
}

/// Like [`iamax`], for the smallest.
pub fn iamin<'a, T: Scalar>(queue: &Queue, x: impl Into<VecRef<'a, T>>) -> Result<Option<usize>> {
    reduce::smallest(x.into()).value(queue).map(found)
}

/// [`iamin`] into one element in the same memory. On the device, it does not wait. `None` is `u32::MAX`.
pub fn iamin_into<'a, T: Scalar>(
    queue: &Queue,
    x: impl Into<VecRef<'a, T>>,
    result: impl Into<VecMut<'a, u32>>,
) -> Result<()> {
    reduce::smallest(x.into()).store(queue, result.into())
}

fn found(index: u32) -> Option<usize> {
    (index != u32::MAX).then_some(index as usize)
}
