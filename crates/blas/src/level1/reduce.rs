//! Launching `reduce.cl`.

use std::marker::PhantomData;

use tephrite_core::internal::*;
use tephrite_core::{DeviceMatrix, Element, Launch, Queue, Result, Scalar, VecMut, VecRef};
use tephrite_kernels::REDUCE;

use super::map::engine_for_pair;
use crate::Engine;
use crate::packing::Packing;
use crate::vectors::{Vector, VectorArguments, ensure_numbers, is_reversed};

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
pub(super) struct Reduction<'a, T: Scalar, R> {
    kind: Kind,
    x: VecRef<'a, T>,
    y: Option<VecRef<'a, T>>,
    parameter: T::Real,
    outcome: PhantomData<R>,
}

pub(super) fn dot<'a, T: Scalar>(x: VecRef<'a, T>, y: VecRef<'a, T>) -> Reduction<'a, T, T> {
    Reduction::new(Kind::Dot, x, Some(y))
}

pub(super) fn wide_dot<'a>(x: VecRef<'a, f32>, y: VecRef<'a, f32>) -> Reduction<'a, f32, f64> {
    Reduction::new(Kind::WideDot, x, Some(y))
}

pub(super) fn rounded_wide_dot<'a>(
    addend: f32,
    x: VecRef<'a, f32>,
    y: VecRef<'a, f32>,
) -> Reduction<'a, f32, f32> {
    Reduction { parameter: addend, ..Reduction::new(Kind::WideDotRounded, x, Some(y)) }
}

pub(super) fn absolute_sum<T: Scalar>(x: VecRef<T>) -> Reduction<T, T::Real> {
    Reduction::new(Kind::AbsoluteSum, x, None)
}

pub(super) fn norm<T: Scalar>(x: VecRef<T>) -> Reduction<T, T::Real> {
    Reduction::new(Kind::Norm, x, None)
}

pub(super) fn largest<T: Scalar>(x: VecRef<T>) -> Reduction<T, u32> {
    Reduction { parameter: T::Real::ONE, ..Reduction::new(Kind::Extreme, x, None) }
}

pub(super) fn largest_from_one<T: Scalar>(x: VecRef<T>) -> Reduction<T, u32> {
    Reduction { kind: Kind::ExtremeFromOne, ..largest(x) }
}

pub(super) fn smallest<T: Scalar>(x: VecRef<T>) -> Reduction<T, u32> {
    Reduction { parameter: -T::Real::ONE, ..largest(x) }
}

impl<'a, T: Scalar, R: Element> Reduction<'a, T, R> {
    fn new(kind: Kind, x: VecRef<'a, T>, y: Option<VecRef<'a, T>>) -> Self {
        // Going up in memory is faster, and only an index depends on the direction.
        let (x, y) = match is_reversed(x) && !matches!(kind, Kind::Extreme | Kind::ExtremeFromOne) {
            true => (x.reversed(), y.map(VecRef::reversed)),
            false => (x, y),
        };
        Self { kind, x, y, parameter: T::Real::ZERO, outcome: PhantomData }
    }

    /// Waits for the outcome.
    pub fn value(self, queue: &Queue) -> Result<R> {
        let engine = self.engine(queue)?;
        let (mut on_device, mut value) = (DeviceMatrix::scratch(queue, 1, 1)?, [R::default()]);
        self.enqueue(engine, on_device.view_mut().col(0))?;
        queue.copy(&on_device, value.as_mut_slice())?;
        Ok(value[0])
    }

    pub fn store(self, queue: &Queue, result: VecMut<R>) -> Result<()> {
        let engine = self.engine(queue)?;
        ensure_numbers(queue, "the result", result.view(), 1)?;
        self.enqueue(engine, result)
    }

    fn engine<'q>(&self, queue: &'q Queue) -> Result<Engine<'q>> {
        if matches!(self.kind, Kind::WideDot | Kind::WideDotRounded) {
            Engine::computing::<f64>(queue)?;
        }
        engine_for_pair(queue, self.x, self.y.unwrap_or(self.x))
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
