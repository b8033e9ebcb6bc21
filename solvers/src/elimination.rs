//! LU and Cholesky of a matrix in any memory, wherever the placement rule puts them.

use tephrite_blas::{placed, transpose_in_place};
use tephrite_core::internal::*;
use tephrite_core::placement::{Place, Routine, Work};
use tephrite_core::{Context, Error, MatMut, MatRef, Matrix, Result, Scalar, Triangle};

use crate::checks::ensure_square;
use crate::cholesky::DeviceCholesky;
use crate::factors::{Factors, Kind};
use crate::flushing::clear_of_flushing_once_scaled;
use crate::host_matrix::host_copy;
use crate::lu::DeviceLu;
use crate::owned::{Operand, Stored};
use crate::range::{exponent_for, exponent_of, shift};
use crate::slabs::{Outcome, SlabRef, Slabwise, deliver, in_core, out_of_core};
use crate::survey::Survey;
use crate::{Magnitude, OwnedMatrix};

/// An upper triangle is factored as the lower one of the transpose: `A' = L L^H` gives `A = U^H U` with `U = L'`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Elimination {
    Lu,
    Cholesky(Triangle),
}

/// A factorization that has run to its end, or in Cholesky to a pivot that is not positive.
#[derive(Debug)]
pub(crate) struct Eliminated<T> {
    method: Elimination,
    /// The factors, unless they have taken the place of the matrix.
    copy: Option<Stored<T>>,
    /// Whether what is stored is their transpose.
    is_transposed: bool,
    pub outcome: Outcome,
    pub magnitude: Magnitude,
    pub used_device: bool,
}

impl Elimination {
    pub fn work<T: Scalar>(self, a: MatRef<T>) -> Work {
        let (share, routine) = if self == Self::Lu { (1.0, Routine::Lu) } else { (0.5, Routine::Cholesky) };
        Work::factorization::<T>(a.shape(), share).of(routine).streaming(a.rows()).on_device(a.is_on_device())
    }

    /// The part of the matrix that it uses.
    pub fn part(self) -> Option<Triangle> {
        if let Self::Cholesky(triangle) = self { Some(triangle) } else { None }
    }

    fn transposes(self) -> bool {
        self == Self::Cholesky(Triangle::Upper)
    }

    /// Factors a matrix that is the factor object's to keep.
    pub fn of_owned<T: Scalar>(self, cx: &Context, mut a: OwnedMatrix<T>) -> Result<Eliminated<T>> {
        let mut done = self.in_range(cx, Operand::disposable(a.view_mut())).map_err(Error::in_a_copy)?;
        done.copy.get_or_insert_with(|| a.into());
        Ok(done)
    }

    /// Factors the matrix, or if its norm turns out to lie near an end of the range, a multiple of it.
    pub fn in_range<T: Scalar>(self, cx: &Context, mut a: Operand<T>) -> Result<Eliminated<T>> {
        let cx = &clear_of_flushing_once_scaled(cx, (self.part(), a.view()), None)?;
        let (queue, rows) = (cx.queue(), a.view().rows());
        let mut survey = Survey::of_norm(self, a.view().shape(), true);
        let first = self.attempt(cx, a.reborrow(), &mut survey)?;
        if let Some(done) = first.filter(|_| exponent_for::<T>(survey.norm(), rows) == 0) {
            return Ok(Eliminated { magnitude: Magnitude { norm: survey.norm(), exponent: 0 }, ..done });
        }
        let exponent = exponent_of(queue, self.part(), a.view(), survey.norm())?;

        let mut spare = None;
        let mut scaled = a.into_mut(cx, &mut spare)?;
        shift(queue, self.part(), scaled.view_mut(), exponent).map_err(Error::after_writing)?;
        let mut survey = Survey::of_norm(self, scaled.shape(), false);
        let second = self.as_it_is(cx, scaled, &mut survey);
        let done = second.map_err(if spare.is_some() { Error::in_a_copy } else { Error::after_writing })?;
        let copy = done.copy.or(spare.map(Stored::from));
        Ok(Eliminated { copy, magnitude: Magnitude { norm: survey.norm(), exponent }, ..done })
    }

    /// Factors the matrix with no scaling.
    pub fn as_it_is<T: Scalar>(
        self,
        cx: &Context,
        a: MatMut<T>,
        survey: &mut Survey,
    ) -> Result<Eliminated<T>> {
        Ok(self.attempt(cx, Operand::disposable(a), survey)?.expect("this survey objects to nothing"))
    }

    /// `None` if the survey objects before the matrix is overwritten.
    fn attempt<T: Scalar>(
        self,
        cx: &Context,
        a: Operand<T>,
        survey: &mut Survey,
    ) -> Result<Option<Eliminated<T>>> {
        cx.queue().ensure_reachable(a.view())?;
        let mut a = if self.transposes() { a.t() } else { a };
        let attempt = match self {
            Self::Lu => Self::attempt_at::<T, DeviceLu<T>>,
            Self::Cholesky(_) => {
                ensure_square(a.view()).map(|()| Self::attempt_at::<T, DeviceCholesky<T>>)?
            }
        };
        let work = self.work(a.view());
        let mut done =
            placed::<T, _>(cx.queue(), work, |place| attempt(self, cx, place, a.reborrow(), survey))?;
        if let Some(done) = done.as_mut().filter(|_| self == Self::Lu) {
            let zero_pivot = done.factors_as(Some(a.view()), None).first_zero_pivot(cx);
            let is_written = done.copy.is_none();
            done.outcome.failure = zero_pivot.map_err(|e| if is_written { e.after_writing() } else { e })?;
        }
        Ok(done)
    }

    fn attempt_at<T: Scalar, F: Slabwise<T>>(
        self,
        cx: &Context,
        place: Place,
        mut a: Operand<T>,
        survey: &mut Survey,
    ) -> Result<Option<Eliminated<T>>> {
        let (queue, (rows, cols)) = (cx.queue(), a.view().shape());
        survey.clear();
        let is_in_place = |a: &MatMut<T>| match place {
            Place::Device => a.is_on_device() && F::works_in_place(a.view()),
            _ => !a.is_on_device(),
        };
        let (mut copy, mut is_transposed) = (None, false);
        let outcome = match (place, a.as_mut().filter(is_in_place)) {
            (_, Some(a)) if survey.objects_to(queue, a.view(), place == Place::Streamed)? => return Ok(None),
            (Place::Device, Some(a)) => {
                is_transposed = F::ROW_MAJOR && !a.is_row_major();
                F::in_place(cx, a)?
            }
            (Place::Streamed, Some(a)) => out_of_core::<T, F>(cx, None, a, survey)?,
            (Place::Host, Some(a)) => F::on_host(cx, a, 0, Outcome::default())?,
            (Place::Device, None) => {
                let (stored, outcome) = in_core::<T, F>(cx, a.view(), survey)?;
                copy = Some(stored);
                outcome
            }
            (_, None) => {
                let is_streamed = place == Place::Streamed;
                let mut on_host =
                    if is_streamed { Matrix::zeros(rows, cols) } else { host_copy(cx, a.view()) }?;
                let outcome = match is_streamed {
                    true => out_of_core::<T, F>(cx, Some(a.view()), on_host.view_mut(), survey)?,
                    false if survey.objects_to(queue, on_host.view(), false)? => return Ok(None),
                    false => F::on_host(cx, on_host.view_mut(), 0, Outcome::default())?,
                };
                copy = Some(OwnedMatrix::from(on_host).into());
                outcome
            }
        };
        is_transposed |= copy.is_none() && self.transposes();
        let (magnitude, used_device) = (Magnitude::default(), place != Place::Host);
        Ok(Some(Eliminated { method: self, copy, is_transposed, outcome, magnitude, used_device }))
    }
}

impl<T: Scalar> Eliminated<T> {
    /// Fails for a Cholesky that has stopped, and if `refuses_singular` for an LU with a zero pivot.
    pub fn checked(self, refuses_singular: bool) -> Result<Self> {
        match (self.method, self.outcome.failure) {
            (Elimination::Cholesky(_), Some(column)) => Err(Error::not_positive_definite(column)),
            (Elimination::Lu, Some(column)) if refuses_singular => Err(Error::singular(column)),
            _ => Ok(self),
        }
    }

    /// Whether the factors have taken the place of the matrix.
    pub fn is_in_place(&self) -> bool {
        self.copy.is_none()
    }

    /// `matrix` is the one that was factored, unless it was the factor object's to keep.
    pub fn factors<'a>(&'a self, matrix: Option<MatRef<'a, T>>) -> Factors<'a, T> {
        self.factors_as(matrix, Some(self.outcome.failure))
    }

    fn factors_as<'a>(
        &'a self,
        matrix: Option<MatRef<'a, T>>,
        zero_pivot: Option<Option<usize>>,
    ) -> Factors<'a, T> {
        let arranged = |slab: SlabRef<'a, T>| {
            let columns = if self.is_transposed { slab.columns.t() } else { slab.columns };
            SlabRef { columns: if self.method.transposes() { columns.conj() } else { columns }, ..slab }
        };
        let slabs = match &self.copy {
            Some(copy) => copy.slabs().map(arranged).collect(),
            None => matrix.into_iter().map(SlabRef::whole).map(arranged).collect(),
        };
        let kind =
            if self.method == Elimination::Lu { Kind::Lu(&self.outcome.pivots) } else { Kind::Cholesky };
        Factors { slabs, kind, zero_pivot, magnitude: self.magnitude, used_device: self.used_device }
    }

    /// Leaves the factors in place of `a`, as LAPACK lays them out. A copy on the device stays, unless that fails.
    pub fn overwrite(&mut self, cx: &Context, a: MatMut<T>) -> Result<()> {
        let (queue, transposes) = (cx.queue(), self.method.transposes());
        let Some(copy) = &self.copy else {
            if self.is_transposed && !transposes {
                transpose_in_place(queue, a).and_then(|()| queue.finish()).map_err(Error::after_writing)?;
                self.is_transposed = false;
            }
            return Ok(());
        };
        let (mut a, slabs) = (if transposes { a.t() } else { a }, copy.slabs().collect::<Vec<_>>());
        let redone = match self.method {
            Elimination::Lu => deliver::<T, DeviceLu<T>>(cx, &slabs, a.view_mut(), &self.outcome),
            Elimination::Cholesky(_) => {
                deliver::<T, DeviceCholesky<T>>(cx, &slabs, a.view_mut(), &self.outcome)
            }
        };
        if let Some(outcome) = redone? {
            (self.copy, self.is_transposed, self.outcome) = (None, transposes, outcome);
            if self.method == Elimination::Lu {
                self.outcome.failure = self.factors_as(Some(a.view()), None).first_zero_pivot(cx)?;
            }
        }
        Ok(())
    }
}
