//! The QR factors of a matrix that has been scaled into range, kept where they were computed.

use std::sync::OnceLock;

use tephrite_core::internal::*;
use tephrite_core::placement::Work;
use tephrite_core::{Context, DeviceMatrix, Error, MatMut, MatRef, Op, Result, Scalar, Triangle};

use super::factor::BlockedQr;
use super::factors::{Form, Reflecting, Reflectors};
use super::rank::{RankCheck, for_judging_rank};
use crate::factors::{Factors, Kind};
use crate::flushing::clear_of_flushing_once_scaled;
use crate::range::bring_in;
use crate::site::{Site, any_on_device};
use crate::{Determinant, Factorization, Magnitude, OwnedMatrix};

#[derive(Debug)]
pub(crate) struct Householder<T> {
    pub factors: OwnedMatrix<T>,
    pub tau: Vec<T>,
    pub magnitude: Magnitude,
    /// Whether it is the transpose of the system's matrix that was factored.
    is_transposed: bool,
    rank_tolerance: Option<f64>,
    /// What the first solve finds out.
    dependent_column: OnceLock<Option<usize>>,
}

impl<T: Scalar> Householder<T> {
    /// The factors that solve with `a`: its own, or if it is wide those of its transpose.
    pub fn for_solving(cx: &Context, a: MatRef<T>) -> Result<Self> {
        let is_transposed = a.rows() < a.cols();
        Ok(Self { is_transposed, ..Self::of_copy(cx, if is_transposed { a.t() } else { a })? })
    }

    pub fn of_copy(cx: &Context, a: MatRef<T>) -> Result<Self> {
        let cx = &for_judging_rank(&*clear_of_flushing_once_scaled(cx, (None, a), None)?);
        let work = Work::qr::<T>(a.shape()).on_device(any_on_device(cx, &[a])?);
        Site::run::<T, _>(cx, work, |site| Self::at(cx, site, &mut Some(site.copy_of(a)?.into())))
    }

    /// Spares the copy if the matrix is already where the work is done.
    pub fn of_owned(cx: &Context, a: OwnedMatrix<T>) -> Result<Self> {
        let cx = &for_judging_rank(&*clear_of_flushing_once_scaled(cx, (None, a.view()), None)?);
        let work = Work::qr::<T>(a.view().shape()).on_device(any_on_device(cx, &[a.view()])?);
        let mut given = Some(a);
        let factored =
            Site::run::<T, _>(cx, work, |site| match given.as_ref().filter(|a| !site.holds(a.view())) {
                Some(a) => Self::at(cx, site, &mut Some(site.copy_of(a.view())?.into())),
                None => Self::at(cx, site, &mut given)
                    .map_err(|e| if given.is_some() { e } else { e.after_writing() }),
            });
        factored.map_err(Error::in_a_copy)
    }

    /// The square part of `R`, with the reflectors below it.
    pub fn r(&self) -> MatRef<'_, T> {
        self.factors.view().part(..self.tau.len(), ..self.tau.len())
    }

    /// The estimated reciprocal of the condition number of that, in the 1-norm.
    pub fn rcond_of_r(&self, cx: &Context) -> Result<f64> {
        Factors::of_triangle(cx, Triangle::Upper, self.r())?.rcond_in(cx)
    }

    /// Takes the matrix once it has the workspace.
    fn at(cx: &Context, site: Site, a: &mut Option<OwnedMatrix<T>>) -> Result<Self> {
        let (rows, cols) = a.as_ref().expect("nothing is tried again after writing").view().shape();
        let (qr, mut tau) = (BlockedQr::new(cx, site, (rows, cols))?, site.scratch(rows.min(cols), 1)?);
        let mut factors = a.take().expect("it was just there");
        let magnitude = bring_in(site.queue, None, factors.view_mut())?;
        qr.run(site, factors.view_mut(), &mut tau)?;
        let (tau, rank_tolerance) = (tau.to_host(site.queue)?.into_vec(), cx.settings().rank_tolerance);
        Ok(Self {
            factors,
            tau,
            magnitude,
            is_transposed: false,
            rank_tolerance,
            dependent_column: OnceLock::new(),
        })
    }
}

impl<T: Scalar> Factorization<T> for Householder<T> {
    fn shape(&self) -> (usize, usize) {
        let factors = self.factors.view();
        if self.is_transposed { factors.t().shape() } else { factors.shape() }
    }

    fn magnitude(&self) -> Magnitude {
        self.magnitude
    }

    fn used_device(&self) -> bool {
        self.factors.view().is_on_device()
    }

    fn divide(&self, cx: &Context, op: Op, mut b: MatMut<T>) -> Result<()> {
        let (a, form) =
            (self.factors.view(), if self.is_transposed { Form::of(op).t() } else { Form::of(op) });
        let cx = &clear_of_flushing_once_scaled(cx, (Some(Triangle::Upper), self.r()), Some(b.view()))?;
        let work = Work::reflecting::<T>(a.shape(), b.cols()).on_device(any_on_device(cx, &[a, b.view()])?);
        Site::run::<T, _>(cx, work, |site| {
            let tau: DeviceMatrix<T> = site.copy_of(self.tau.as_slice().into())?;
            site.reading(a, |a| {
                let reflectors = Reflectors { a, tau: tau.view() };
                let dependent = match self.dependent_column.get() {
                    Some(&known) => known,
                    None => {
                        RankCheck::new(site, a.cols())?.dependent_column(reflectors, self.rank_tolerance)?
                    }
                };
                if let Some(index) = *self.dependent_column.get_or_init(|| dependent) {
                    return Err(Error::rank_deficient(index, form.transposed));
                }
                let mut reflecting = Reflecting::new(cx, site, a.shape(), b.cols())?;
                site.changing((None, b.view_mut()), |b| reflecting.solve(reflectors, form, b))
            })
        })
    }

    fn scaled_determinant(&self, cx: &Context) -> Result<Determinant<T>> {
        let diagonal = Factors::new(Kind::Lu(&[]), self.factors.view()).diagonal(cx)?;
        let of_reflectors =
            self.tau.iter().filter(|&&tau| tau != T::ZERO).map(|&tau| -tau.divide(tau.conj()));
        Ok(Determinant::product(diagonal.into_iter().chain(of_reflectors)))
    }
}
