//! The one operation behind the matcopy family.

use std::any::TypeId;

use tephrite_core::internal::*;
use tephrite_core::{Error, Float, Queue, Result, Scalar, Triangle, ensure_shape};

use super::grid::Grid;
use crate::Engine;

/// `C = alpha A + beta B`, where `A` may have another type. `B` may be `C` itself, and so may `A` or its transpose.
#[derive(Clone, Copy)]
pub(super) struct Sum<'a, S, T: Float> {
    pub alpha: T::Wide,
    /// Without `A` there is no `B` either: `part` of `C` becomes `alpha`, with `beta` on the diagonal.
    pub a: Option<Grid<'a, S>>,
    pub beta: T::Wide,
    pub b: Option<Grid<'a, T>>,
    pub c: Grid<'a, T>,
    pub part: Option<Triangle>,
    /// Whether `A` is the transpose of `C`.
    pub is_mirrored: bool,
}

/// A sum whose operands fit together and lie within the queue's reach.
pub(super) struct Checked<'a, S, T: Float> {
    sum: Sum<'a, S, T>,
    queue: &'a Queue,
    engine: Option<Engine<'a>>,
}

impl<'a, S: Float, T: Float> Sum<'a, S, T> {
    /// `C = alpha A`.
    pub fn scaling(alpha: T::Wide, a: Grid<'a, S>, c: Grid<'a, T>) -> Self {
        Self { alpha, a: Some(a), beta: T::Wide::ZERO, b: None, c, part: None, is_mirrored: false }
    }

    pub fn converts(&self) -> bool {
        TypeId::of::<S>() != TypeId::of::<T>()
    }

    pub fn check(self, queue: &'a Queue) -> Result<Checked<'a, S, T>> {
        let Self { a, b, c, .. } = self;
        if S::Wide::PRECISION.is_complex() && !T::Wide::PRECISION.is_complex() {
            return Err(Error::InvalidArgument(
                "converting to a real type would lose the imaginary parts".into(),
            ));
        }
        assert!(c.is_writable, "the result came from an exclusive view");
        let engine = Engine::for_operands(queue, &[b.unwrap_or(c).view.first(), c.view.first()])?;
        if let Some(a) = a {
            ensure_shape!(a.extent == c.extent, "{} does not fit {}", a.describe(), c.describe());
            if Engine::for_operands(queue, &[a.view.first()])?.is_some() != engine.is_some() {
                return Err(Error::WrongMemory(
                    "one operand is in host memory and another on the device".into(),
                ));
            }
        }
        if let Some(b) = b {
            ensure_shape!(b.extent == c.extent, "{} does not fit {}", b.describe(), c.describe());
        }
        Ok(Checked { sum: self, queue, engine })
    }

    /// The same sum with `C`'s entries running down, in the longest columns that the layouts allow.
    fn straightened(mut self) -> Self {
        if self.c.runs_across() {
            (self.a, self.b, self.c) = (self.a.map(Grid::t), self.b.map(Grid::t), self.c.t());
            self.part = self.part.map(Triangle::transposed);
        }
        for direction in [2, 1] {
            if self.a.is_some_and(|a| a.continues(direction))
                && self.b.is_none_or(|b| b.continues(direction))
                && self.c.continues(direction)
                && !self.is_mirrored
            {
                self.a = self.a.map(|a| a.joined(direction));
                self.b = self.b.map(|b| b.joined(direction));
                self.c = self.c.joined(direction);
            }
        }
        self
    }
}

impl<'a, T: Float> Sum<'a, T, T> {
    /// `C = alpha A + beta B`.
    pub fn adding(alpha: T::Wide, a: Grid<'a, T>, beta: T::Wide, b: Grid<'a, T>, c: Grid<'a, T>) -> Self {
        Self { beta, b: Some(b), ..Self::scaling(alpha, a, c) }
    }

    pub fn setting(part: Option<Triangle>, elsewhere: T::Wide, diagonal: T::Wide, c: Grid<'a, T>) -> Self {
        Self { alpha: elsewhere, a: None, beta: diagonal, b: None, c, part, is_mirrored: false }
    }

    /// Leaves out the terms whose factor is zero, and puts first a term that lies across `C`.
    fn simplified(self) -> Self {
        let zero = T::Wide::ZERO;
        let Some(a) = self.a else { return self };
        let turns = |x: Grid<T>| x.runs_across() != self.c.runs_across();
        match self.b.filter(|_| self.beta != zero) {
            None if self.alpha == zero => Self::setting(None, zero, zero, self.c),
            None => Self { b: None, ..self },
            Some(b) if self.alpha == zero => Self::scaling(self.beta, b, self.c),
            Some(b) if turns(b) && !turns(a) => Self::adding(self.beta, b, self.alpha, a, self.c),
            Some(_) => self,
        }
    }

    pub fn run(self, queue: &'a Queue) -> Result<()> {
        self.check(queue)?.simplified().run()
    }

    /// Checks every sum before it starts the first.
    pub fn run_all(queue: &'a Queue, sums: impl IntoIterator<Item = Result<Self>>) -> Result<()> {
        let checked: Vec<_> = sums.into_iter().map(|sum| sum?.check(queue)).collect::<Result<_>>()?;
        checked.into_iter().try_for_each(|sum| sum.simplified().run())
    }
}

impl<T: Float> Checked<'_, T, T> {
    fn simplified(self) -> Self {
        Self { sum: self.sum.simplified(), ..self }
    }
}

impl<S: Float, T: Float> Checked<'_, S, T> {
    pub fn run(self) -> Result<()> {
        match self.engine {
            _ if self.sum.c.is_empty() => Ok(()),
            Some(engine) => self.sum.straightened().launch(&engine),
            None => self.sum.straightened().run_on_host(self.queue),
        }
    }
}
