//! Reducing vectors, which on the device is `reduce.cl`.

use tephrite_core::internal::*;
use tephrite_core::{DeviceMatrix, Element, Error, Launch, Queue, Result, Scalar, VecMut, VecRef};
use tephrite_kernels::REDUCE;

use super::on_host::{self, extreme, sum};
use crate::Engine;
use crate::items::Items;
use crate::packing::Packing;
use crate::staging::staged;
use crate::vectors::{Vector, VectorArguments, directed, ensure_numbers, ensure_same_length, is_reversed};

/// The size of the largest `Partial`, in words.
const PARTIAL_WORDS: usize = 8;

/// `REDUCTION` in `reductions.cl`.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Dot,
    WideDot,
    WideDotRounded,
    AbsoluteSum,
    Norm,
    Extreme,
    ExtremeFromOne,
}

/// A reduction of vectors of `T` to an `R`, which its constructor pairs as the kernel does.
#[derive(Clone, Copy)]
pub(super) struct Reduction<'a, T: Scalar, R> {
    kind: Kind,
    x: VecRef<'a, T>,
    y: Option<VecRef<'a, T>>,
    parameter: T::Real,
    on_host: OnHost<T, R>,
}

/// Takes `x`, `y` or `x` again, and the parameter.
type OnHost<T, R> = fn(Items<T>, Items<T>, <T as Scalar>::Real) -> R;

pub(super) fn dot<'a, T: Scalar>(x: VecRef<'a, T>, y: VecRef<'a, T>) -> Reduction<'a, T, T> {
    Reduction::new(Kind::Dot, x, Some(y), |x, y, _| sum(0..x.len, &|i| x.get(i) * y.get(i)))
}

pub(super) fn wide_dot<'a>(x: VecRef<'a, f32>, y: VecRef<'a, f32>) -> Reduction<'a, f32, f64> {
    Reduction::new(Kind::WideDot, x, Some(y), |x, y, _| wide_sum(x, y))
}

fn wide_sum(x: Items<f32>, y: Items<f32>) -> f64 {
    sum(0..x.len, &|i| f64::from(x.get(i)) * f64::from(y.get(i)))
}

pub(super) fn rounded_wide_dot<'a>(
    addend: f32,
    x: VecRef<'a, f32>,
    y: VecRef<'a, f32>,
) -> Reduction<'a, f32, f32> {
    let on_host: OnHost<f32, f32> = |x, y, addend| (f64::from(addend) + wide_sum(x, y)) as f32;
    Reduction { parameter: addend, ..Reduction::new(Kind::WideDotRounded, x, Some(y), on_host) }
}

pub(super) fn absolute_sum<T: Scalar>(x: VecRef<T>) -> Reduction<T, T::Real> {
    Reduction::new(Kind::AbsoluteSum, x, None, |x, _, _| sum(0..x.len, &|i| x.get(i).abs1()))
}

pub(super) fn norm<T: Scalar>(x: VecRef<T>) -> Reduction<T, T::Real> {
    Reduction::new(Kind::Norm, x, None, |x, _, _| on_host::norm(x))
}

pub(super) fn largest<T: Scalar>(x: VecRef<T>) -> Reduction<T, u32> {
    Reduction {
        parameter: T::Real::ONE,
        ..Reduction::new(Kind::Extreme, x, None, |x, _, sign| extreme(x, sign))
    }
}

pub(super) fn largest_from_one<T: Scalar>(x: VecRef<T>) -> Reduction<T, u32> {
    Reduction {
        kind: Kind::ExtremeFromOne,
        on_host: |x, _, sign| extreme(x, sign).wrapping_add(1),
        ..largest(x)
    }
}

pub(super) fn smallest<T: Scalar>(x: VecRef<T>) -> Reduction<T, u32> {
    Reduction { parameter: -T::Real::ONE, ..largest(x) }
}

impl<'a, T: Scalar, R: Element> Reduction<'a, T, R> {
    fn new(kind: Kind, x: VecRef<'a, T>, y: Option<VecRef<'a, T>>, on_host: OnHost<T, R>) -> Self {
        // Going up in memory is faster, and only an index depends on the direction.
        let (x, y) = match is_reversed(x) && !matches!(kind, Kind::Extreme | Kind::ExtremeFromOne) {
            true => (x.reversed(), y.map(VecRef::reversed)),
            false => (x, y),
        };
        Self { kind, x, y, parameter: T::Real::ZERO, on_host }
    }

    /// Waits for the outcome.
    pub fn value(self, queue: &Queue) -> Result<R> {
        let other = self.y.unwrap_or(self.x);
        ensure_same_length(self.x, other)?;
        staged(queue, [self.x.as_column(), other.as_column()], ([], None), |engine, [x, y], []| {
            let (x, y) = (directed(x, is_reversed(self.x)), directed(y, is_reversed(other)));
            let Some(engine) = engine else {
                return Ok((self.on_host)(Items::of(x), Items::of(y), self.parameter));
            };
            self.ensure_precision(queue)?;
            let (mut on_device, mut value) = (DeviceMatrix::scratch(queue, 1, 1)?, [R::default()]);
            Reduction { x, y: self.y.and(Some(y)), ..self }.enqueue(engine, on_device.view_mut().col(0))?;
            queue.copy(&on_device, value.as_mut_slice()).map(|()| value[0])
        })
    }

    pub fn store(self, queue: &Queue, result: VecMut<R>) -> Result<()> {
        let other = self.y.unwrap_or(self.x);
        ensure_same_length(self.x, other)?;
        let engine = Engine::for_operands(queue, &[self.x.as_column(), other.as_column()])?;
        engine.map_or(Ok(()), |_| self.ensure_precision(queue))?;
        ensure_numbers(queue, ("the result", 1), result.view(), self.x)?;
        match engine {
            Some(engine) => self.enqueue(engine, result),
            None => queue.copy([self.value(queue)?].as_slice(), result.into_column()),
        }
    }

    fn ensure_precision(&self, queue: &Queue) -> Result<()> {
        if matches!(self.kind, Kind::WideDot | Kind::WideDotRounded) && Engine::of::<f64>(queue).is_none() {
            return Err(Error::Unsupported("this routine needs a device with double precision".into()));
        }
        Ok(())
    }

    fn enqueue(self, engine: Engine, result: VecMut<R>) -> Result<()> {
        let Self { kind, x, y, parameter, .. } = self;
        let packing = Packing::<T>::new(engine.gpu, if y.is_some() { "dot" } else { "nrm2" }, 4);
        let aligned = x.is_aligned() && Vector::from(y).is_aligned();
        let kernel = packing.kernel(&REDUCE, aligned, &[("REDUCTION", kind as usize)])?;
        let most_groups = packing.enough_groups(32);
        // A few tiles take less time than a second launch.
        let least = if x.len() <= 4 * packing.least_work() { x.len().max(1) } else { packing.least_work() };
        let share = x.len().div_ceil(most_groups).max(least).next_multiple_of(packing.tile());
        let groups = x.len().div_ceil(share);
        let start = |share: usize, pending| {
            // The merging launch has no share of the elements.
            Launch::new(&kernel).vector(x).vector(y).value(parameter).integers([share, pending])
        };
        // SAFETY: each launch below has the kernel's arguments, and room for the partial result of each work-group.
        let run = |launch: Launch, groups| unsafe { launch.run(engine.queue, groups, packing.threads) };
        if groups <= 1 {
            return run(start(share, 0).no_matrix().writes(result.into_column()), 1);
        }
        let mut partials = DeviceMatrix::<u32>::scratch(engine.queue, PARTIAL_WORDS, groups)?;
        run(start(share, 0).writes(&mut partials).no_matrix(), groups)?;
        run(start(0, groups).reads(&partials).writes(result.into_column()), 1)
    }
}
