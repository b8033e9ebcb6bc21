//! Making and applying plane rotations.

use tephrite_core::{Element, Launch, MatMut, Queue, Real, Result, Scalar, VecMut, VecRef};
use tephrite_kernels::{ROTG, ROTMG};

use super::map::{Map, engine_for_pair};
use crate::Engine;
use crate::vectors::{VectorArguments, ensure_numbers};

/// The flag and the four entries of a modified rotation.
const PARAMETERS: usize = 5;

fn number<'a, T: Element>(
    queue: &Queue,
    name: &str,
    place: impl Into<VecMut<'a, T>>,
) -> Result<MatMut<'a, T>> {
    let place = place.into();
    ensure_numbers(queue, name, place.view(), 1)?;
    Ok(place.into_column())
}

fn rotate<'a, T: Scalar>(queue: &Queue, map: Map<'a, T>, x: VecMut<'a, T>, y: VecMut<'a, T>) -> Result<()> {
    engine_for_pair(queue, x.view(), y.view())?.map(map, x.into(), y)
}

/// Finds the `c` and `s` with which [`rot_from`] takes `(a, b)` to `(r, 0)`, and overwrites `a` with `r`.
///
/// Each operand is one element on the device. A real `b` is overwritten with the reference BLAS's `z`.
pub fn rotg<'a, T: Scalar>(
    queue: &Queue,
    a: impl Into<VecMut<'a, T>>,
    b: impl Into<VecMut<'a, T>>,
    c: impl Into<VecMut<'a, T::Real>>,
    s: impl Into<VecMut<'a, T>>,
) -> Result<()> {
    let (a, b) = (number(queue, "a", a)?, number(queue, "b", b)?);
    let (c, s) = (number(queue, "c", c)?, number(queue, "s", s)?);
    let kernel = Engine::holding(queue, &[a.view()])?.gpu.kernel::<T>(&ROTG, &[])?;
    // SAFETY: these are the kernel's arguments, each with its one element.
    unsafe { Launch::new(&kernel).writes(a).writes(b).writes(c).writes(s).run(queue, 1, 1) }
}

/// `(x, y) = (c x + s y, c y - conj(s) x)`. With a complex `s`, this is LAPACK's `crot` or `zrot`.
pub fn rot<'a, T: Scalar>(
    queue: &Queue,
    x: impl Into<VecMut<'a, T>>,
    y: impl Into<VecMut<'a, T>>,
    c: T::Real,
    s: T,
) -> Result<()> {
    rotate(queue, Map::Rotate { cosine: c, sine: s }, x.into(), y.into())
}

/// [`rot`] with a real sine: `csrot` and `zdrot`.
pub fn rot_real<'a, T: Scalar>(
    queue: &Queue,
    x: impl Into<VecMut<'a, T>>,
    y: impl Into<VecMut<'a, T>>,
    c: T::Real,
    s: T::Real,
) -> Result<()> {
    rot(queue, x, y, c, T::from_real(s))
}

/// [`rot`] with `c` and `s` on the device, as [`rotg`] leaves them.
pub fn rot_from<'a, T: Scalar>(
    queue: &Queue,
    x: impl Into<VecMut<'a, T>>,
    y: impl Into<VecMut<'a, T>>,
    c: impl Into<VecRef<'a, T::Real>>,
    s: impl Into<VecRef<'a, T>>,
) -> Result<()> {
    let (cosine, sine) = (c.into(), s.into());
    ensure_numbers(queue, "c", cosine, 1)?;
    ensure_numbers(queue, "s", sine, 1)?;
    rotate(queue, Map::RotateFrom { cosine, sine }, x.into(), y.into())
}

/// Finds the modified rotation that zeroes the second part of `(sqrt(d1) x1, sqrt(d2) y1)`, and updates `d1`, `d2`
/// and `x1`.
///
/// All operands are on the device. `parameters` has five elements, as [`rotm`] takes them, and the others have one.
pub fn rotmg<'a, T: Real>(
    queue: &Queue,
    d1: impl Into<VecMut<'a, T>>,
    d2: impl Into<VecMut<'a, T>>,
    x1: impl Into<VecMut<'a, T>>,
    y1: impl Into<VecRef<'a, T>>,
    parameters: impl Into<VecMut<'a, T>>,
) -> Result<()> {
    let (d1, d2, x1) = (number(queue, "d1", d1)?, number(queue, "d2", d2)?, number(queue, "x1", x1)?);
    let (y1, parameters) = (y1.into(), parameters.into());
    ensure_numbers(queue, "y1", y1, 1)?;
    ensure_numbers(queue, "the parameters", parameters.view(), PARAMETERS)?;
    let kernel = Engine::holding(queue, &[d1.view()])?.gpu.kernel::<T>(&ROTMG, &[])?;
    let launch =
        Launch::new(&kernel).writes(d1).writes(d2).writes(x1).reads(y1.as_column()).vector(parameters);
    // SAFETY: these are the kernel's arguments, with the lengths that it expects.
    unsafe { launch.run(queue, 1, 1) }
}

/// `(x, y) = (h11 x + h12 y, h21 x + h22 y)`, where `parameters` is `[flag, h11, h21, h12, h22]` on the device.
///
/// A flag of -1 uses all four entries; 0 takes `h11 = h22 = 1`; 1 takes `h12 = 1` and `h21 = -1`; -2 does nothing.
pub fn rotm<'a, T: Real>(
    queue: &Queue,
    x: impl Into<VecMut<'a, T>>,
    y: impl Into<VecMut<'a, T>>,
    parameters: impl Into<VecRef<'a, T>>,
) -> Result<()> {
    let parameters = parameters.into();
    ensure_numbers(queue, "the parameters", parameters, PARAMETERS)?;
    rotate(queue, Map::Modified(parameters), x.into(), y.into())
}
