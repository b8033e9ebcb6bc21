//! Making and applying plane rotations.

use tephrite_core::{Launch, Queue, Real, Result, Scalar, VecMut, VecRef};
use tephrite_kernels::{ROTG, ROTMG};

use super::map::Map;
use super::on_host;
use crate::Engine;
use crate::items::{Items, ItemsMut};
use crate::vectors::{
    Vector, VectorArguments, directed_mut, ensure_numbers, ensure_same_length, is_reversed,
};

/// The flag and the four entries of a modified rotation.
const PARAMETERS: usize = 5;

fn store<T: Scalar>(place: VecMut<T>, value: T) -> Result<()> {
    place.into_column().on_host().map(|mut place| place.set(0, 0, value))
}

fn load<T: Scalar>(place: VecRef<T>) -> Result<T> {
    Ok(Items::waiting_for(place)?.get(0))
}

/// Finds the `c` and `s` with which [`rot_from`] takes `(a, b)` to `(r, 0)`, and overwrites `a` with `r`.
///
/// Each operand is one element. A real `b` is overwritten with the reference BLAS's `z`.
pub fn rotg<'a, T: Scalar>(
    queue: &Queue,
    a: impl Into<VecMut<'a, T>>,
    b: impl Into<VecMut<'a, T>>,
    c: impl Into<VecMut<'a, T::Real>>,
    s: impl Into<VecMut<'a, T>>,
) -> Result<()> {
    let (a, b, c, s) = (a.into(), b.into(), c.into(), s.into());
    for (name, number) in [("a", &a), ("b", &b), ("s", &s)] {
        ensure_numbers(queue, (name, 1), number.view(), a.view())?;
    }
    ensure_numbers(queue, ("c", 1), c.view(), a.view())?;
    let Some(engine) = Engine::for_operands(queue, &[a.view().as_column()])? else {
        let (r, z, cosine, sine) = on_host::rotation(load(a.view())?, load(b.view())?);
        // A complex `b` is an input only, and may be a C caller's constant.
        if !T::PRECISION.is_complex() {
            store(b, z)?;
        }
        return store(a, r).and(store(c, cosine)).and(store(s, sine));
    };
    let (kernel, c) = (engine.gpu.kernel::<T>(&ROTG, &[])?, c.into_column());
    let [a, b, s] = [a, b, s].map(VecMut::into_column);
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
    Map::Turn([T::from_real(c), s, -s.conj(), T::from_real(c)]).apply(
        queue,
        Vector::Written(x.into()),
        y.into(),
    )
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

/// [`rot`] with `c` and `s` in the vectors' memory, as [`rotg`] leaves them.
pub fn rot_from<'a, T: Scalar>(
    queue: &Queue,
    x: impl Into<VecMut<'a, T>>,
    y: impl Into<VecMut<'a, T>>,
    c: impl Into<VecRef<'a, T::Real>>,
    s: impl Into<VecRef<'a, T>>,
) -> Result<()> {
    let (x, y, cosine, sine) = (x.into(), y.into(), c.into(), s.into());
    ensure_numbers(queue, ("c", 1), cosine, x.view())?;
    ensure_numbers(queue, ("s", 1), sine, x.view())?;
    match sine.as_column().is_on_device() {
        true => Map::RotateFrom { cosine, sine }.apply(queue, x.into(), y),
        false => rot(queue, x, y, load(cosine)?, load(sine)?),
    }
}

/// Finds the modified rotation that zeroes the second part of `(sqrt(d1) x1, sqrt(d2) y1)`, and updates `d1`, `d2`
/// and `x1`.
///
/// `parameters` has five elements, as [`rotm`] takes them, and the others have one.
pub fn rotmg<'a, T: Real>(
    queue: &Queue,
    d1: impl Into<VecMut<'a, T>>,
    d2: impl Into<VecMut<'a, T>>,
    x1: impl Into<VecMut<'a, T>>,
    y1: impl Into<VecRef<'a, T>>,
    parameters: impl Into<VecMut<'a, T>>,
) -> Result<()> {
    let (numbers, y1, parameters) = ([d1.into(), d2.into(), x1.into()], y1.into(), parameters.into());
    for (name, number) in ["d1", "d2", "x1"].into_iter().zip(&numbers) {
        ensure_numbers(queue, (name, 1), number.view(), y1)?;
    }
    ensure_numbers(queue, ("y1", 1), y1, y1)?;
    ensure_numbers(queue, ("the parameters", PARAMETERS), parameters.view(), y1)?;
    let Some(engine) = Engine::for_operands(queue, &[y1.as_column()])? else {
        let (falls, [d1, d2, x1]) =
            (is_reversed(parameters.view()), numbers.each_ref().map(|x| load(x.view())));
        let h = ItemsMut::of(directed_mut(parameters.into_column().on_host()?, falls));
        let values = on_host::modified_rotation([d1?, d2?, x1?], load(y1)?, h);
        return numbers.into_iter().zip(values).try_for_each(|(place, value)| store(place, value));
    };
    let (kernel, [d1, d2, x1]) = (engine.gpu.kernel::<T>(&ROTMG, &[])?, numbers.map(VecMut::into_column));
    let launch =
        Launch::new(&kernel).writes(d1).writes(d2).writes(x1).reads(y1.as_column()).vector(parameters);
    // SAFETY: these are the kernel's arguments, with the lengths that it expects.
    unsafe { launch.run(queue, 1, 1) }
}

/// `(x, y) = (h11 x + h12 y, h21 x + h22 y)`, where `parameters` is `[flag, h11, h21, h12, h22]`.
///
/// A flag of -1 uses all four entries; 0 takes `h11 = h22 = 1`; 1 takes `h12 = 1` and `h21 = -1`; -2 does nothing.
pub fn rotm<'a, T: Real>(
    queue: &Queue,
    x: impl Into<VecMut<'a, T>>,
    y: impl Into<VecMut<'a, T>>,
    parameters: impl Into<VecRef<'a, T>>,
) -> Result<()> {
    let (x, y, parameters) = (x.into(), y.into(), parameters.into());
    ensure_numbers(queue, ("the parameters", PARAMETERS), parameters, x.view())?;
    if parameters.as_column().is_on_device() {
        return Map::Modified(parameters).apply(queue, x.into(), y);
    }
    match on_host::modified_matrix(Items::waiting_for(parameters)?) {
        Some(matrix) => Map::Turn(matrix).apply(queue, x.into(), y),
        None => ensure_same_length(x.view(), y.view()),
    }
}
