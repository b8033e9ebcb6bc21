//! Solving with `L`, `D` and the swaps, wherever they and the right-hand sides lie.

use tephrite_blas::matcopy::laset;
use tephrite_blas::{divide_by_blocks, swap_rows, trsm, unswap_rows};
use tephrite_core::Triangle::{Lower, Upper};
use tephrite_core::internal::*;
use tephrite_core::{Context, Diagonal, Error, MatMut, MatRef, Matrix, Op, Result, Scalar, Side, Symmetry};
use tephrite_host::Pivoting;

use super::factor::{Factoring, Panels, work};
use super::middle::Middle;
use crate::checks::{ensure_square, ensure_system_of};
use crate::flushing::clear_of_flushing_once_scaled;
use crate::range::{exponent_of, shift};
use crate::site::{Site, any_on_device};
use crate::solve::make_symmetric;
use crate::substitution::divide_with;
use crate::system::System;
use crate::{Determinant, Doubt, Factorization, Inertia, Magnitude, Operand, OwnedMatrix, host_matrix};

/// All of a factorization but `L`.
#[derive(Clone, Debug)]
pub(crate) struct Pivoted<T> {
    pub(super) middle: Middle<T>,
    pub(super) swaps: Vec<u32>,
    /// Whether these are the factors of the matrix with its rows and columns backwards, as LAPACK's upper ones are.
    pub(super) is_reversed: bool,
    pub(super) magnitude: Magnitude,
    pub(super) used_device: bool,
}

/// Factors whose `L` lies below the diagonal of a matrix in any memory.
#[derive(Clone, Copy)]
pub(crate) struct LdlFactors<'a, T> {
    pub l: MatRef<'a, T>,
    pub rest: &'a Pivoted<T>,
}

impl<T: Scalar> Pivoted<T> {
    /// Factors a lower triangle, scaled into range. `L` is in the matrix that it returns, or else in place of `a`.
    pub fn in_range(
        cx: &Context,
        symmetry: Symmetry,
        mut a: Operand<T>,
    ) -> Result<(Self, Option<OwnedMatrix<T>>)> {
        ensure_square(a.view()).and_then(|()| any_on_device(cx, &[a.view()]))?;
        let cx = &*clear_of_flushing_once_scaled(cx, (Some(Lower), a.view()), None)?;
        let (order, pivoting) = (a.view().rows(), Pivoting { symmetry, prefers_last: false });
        Site::run::<T, _>(cx, work(a.view()), |site| {
            let factoring = Factoring::new(cx, site, pivoting, order)?;
            let factor = |mut a: MatMut<T>| {
                let norm = |a: MatRef<T>| System::mirrored(cx, symmetry, Lower, a).infinity_norm();
                let first = norm(a.view())?;
                let exponent = exponent_of(site.queue, Some(Lower), a.view(), first)?;
                shift(site.queue, Some(Lower), a.view_mut(), exponent)?;
                let magnitude =
                    Magnitude { norm: if exponent == 0 { first } else { norm(a.view())? }, exponent };
                let panels = factoring.run(site.queue, a.view_mut())?;
                Ok(Self { magnitude, ..Self::completing(site, symmetry, &panels, a)? })
            };
            if let Some(a) = a.as_mut().filter(|a| site.holds(a.view())) {
                let a = if a.is_on_device() { a } else { a.on_host()? };
                return Ok((factor(a).map_err(Error::after_writing)?, None));
            }
            let mut copy = copy_of_lower(site, a.view())?;
            Ok((factor(copy.view_mut())?, Some(copy)))
        })
    }

    /// Turns what the panels have left into `L`, and returns the rest.
    pub(super) fn completing(
        site: Site,
        symmetry: Symmetry,
        panels: &Panels,
        factors: MatMut<T>,
    ) -> Result<Self> {
        let middle = Middle::of(site.queue, symmetry, factors.view(), &panels.pivots)?;
        panels.complete(site, factors)?;
        let (magnitude, used_device) = (Magnitude::default(), site.engine.is_some());
        Ok(Self { middle, swaps: panels.swaps(), is_reversed: false, magnitude, used_device })
    }

    pub fn inertia(&self) -> Option<Inertia> {
        self.middle.inertia()
    }

    /// The doubt that a large entry of `D` gives.
    pub fn growth(&self) -> Option<Doubt> {
        Doubt::of_growth(self.middle.largest() / self.magnitude.norm)
    }

    pub fn first_zero_pivot(&self) -> Option<usize> {
        self.middle.first_zero().map(|col| if self.is_reversed { self.swaps.len() - 1 - col } else { col })
    }
}

/// A column-major copy at the site, whose upper triangle is arbitrary.
pub(super) fn copy_of_lower<T: Scalar>(site: Site, a: MatRef<T>) -> Result<OwnedMatrix<T>> {
    let mut copy: OwnedMatrix<T> = match site.engine {
        Some(_) => site.scratch(a.rows(), a.cols())?.into(),
        None => Matrix::zeros(a.rows(), a.cols())?.into(),
    };
    site.queue.copy_triangle(Lower, a, copy.view_mut()).map(|()| copy)
}

impl<T: Scalar> LdlFactors<'_, T> {
    /// Solves for a `b` in the memory of `L`, without waiting for the device.
    fn substitute(&self, cx: &Context, op: Op, mut b: MatMut<T>) -> Result<()> {
        let Pivoted { middle, swaps, is_reversed, .. } = self.rest;
        let (queue, symmetry, order) = (cx.queue(), middle.symmetry, swaps.len());
        // The transpose and the adjoint are the matrix itself and its conjugate, one way or the other.
        let conjugate = (op != Op::None && op != symmetry.op() && T::PRECISION.is_complex())
            .then(|| host_matrix::host_copy(cx, middle.entries.view().conj()))
            .transpose()?;
        let l = if conjugate.is_some() { self.l.conj() } else { self.l };
        let reversal: Vec<u32> =
            (0..order as u32).rev().take(if *is_reversed { order / 2 } else { 0 }).collect();
        let (forth, back) = if l.is_on_device() { (0.0..0.0, 0.0..0.0) } else { (0.0..0.5, 0.5..1.0) };

        [&reversal, swaps].into_iter().try_for_each(|swaps| swap_rows(queue, &mut b, swaps.as_slice(), 0))?;
        trsm(cx.stage(forth).queue(), Side::Left, Lower, Diagonal::Unit, T::ONE, l, &mut b)?;
        divide_by_blocks(queue, symmetry, conjugate.as_ref().unwrap_or(&middle.entries), b.view_mut())?;
        trsm(
            cx.stage(back).queue(),
            Side::Left,
            Upper,
            Diagonal::Unit,
            T::ONE,
            l.under(symmetry.op()),
            &mut b,
        )?;
        [swaps, &reversal].into_iter().try_for_each(|swaps| unswap_rows(queue, &mut b, swaps.as_slice(), 0))
    }
}

impl<T: Scalar> Factorization<T> for LdlFactors<'_, T> {
    fn shape(&self) -> (usize, usize) {
        self.l.shape()
    }

    fn magnitude(&self) -> Magnitude {
        self.rest.magnitude
    }

    fn used_device(&self) -> bool {
        self.rest.used_device
    }

    fn divide(&self, cx: &Context, op: Op, b: MatMut<T>) -> Result<()> {
        ensure_system_of(self.shape(), b.shape())?;
        any_on_device(cx, &[self.l, b.view()])?;
        self.rest.first_zero_pivot().map_or(Ok(()), |column| Err(Error::singular(column)))?;
        divide_with(cx, self.l.is_on_device(), b, &|cx, b| self.substitute(cx, op, b))
    }

    fn scaled_determinant(&self, _: &Context) -> Result<Determinant<T>> {
        Ok(self.rest.middle.determinant())
    }

    fn scaled_inverse(&self, cx: &Context, mut x: MatMut<T>) -> Result<()> {
        laset(cx.queue(), None, T::ZERO, T::ONE, x.view_mut())?;
        self.divide(cx, Op::None, x.view_mut())?;
        make_symmetric(cx, x, self.rest.middle.symmetry == Symmetry::Hermitian)
    }
}
