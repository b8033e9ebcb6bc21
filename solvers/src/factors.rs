//! Solving with triangular factors, wherever they and the right-hand sides lie.

use tephrite_blas::matcopy::laset;
use tephrite_blas::{Fold, fold_rows, gemm, swap_rows, trsm, unswap_rows};
use tephrite_core::Diagonal::{NonUnit, Unit};
use tephrite_core::Triangle::{Lower, Upper};
use tephrite_core::internal::*;
use tephrite_core::{
    Context, Diagonal, Error, MatMut, MatRef, Matrix, Op, Queue, Result, Scalar, Side, Triangle, ensure_shape,
};

use crate::checks::ensure_system_of;
use crate::host_matrix::host_copy;
use crate::inverse::{Inverting, mirror_lower};
use crate::range::{one_norm, shift};
use crate::slabs::SlabRef;
use crate::substitution::divide_with;
use crate::trust::condition::rcond;
use crate::{Determinant, Doubt, Factorization, Magnitude, OwnedMatrix};

/// What the stored triangles multiply to.
#[derive(Clone, Copy)]
pub(crate) enum Kind<'a> {
    /// `P' L U` with these pivots, or with none `L U`.
    Lu(&'a [u32]),
    /// `L L^H`.
    Cholesky,
    /// The triangle itself.
    Triangle(Triangle),
}

/// Triangular factors, in at least one slab.
#[derive(Clone)]
pub(crate) struct Factors<'a, T> {
    pub slabs: Vec<SlabRef<'a, T>>,
    pub kind: Kind<'a>,
    /// The column of the first zero on the diagonal, if that is known, which spares fetching it.
    pub zero_pivot: Option<Option<usize>>,
    pub magnitude: Magnitude,
    pub used_device: bool,
}

/// The solution of one triangular system.
#[derive(Clone, Copy)]
struct Sweep(Triangle, Diagonal, Op);

impl<'a, T: Scalar> Factors<'a, T> {
    /// Those that a caller has stored.
    pub fn new(kind: Kind<'a>, stored: MatRef<'a, T>) -> Self {
        let (slabs, used_device) = (vec![SlabRef::whole(stored)], stored.is_on_device());
        Self { slabs, kind, zero_pivot: None, magnitude: Magnitude::default(), used_device }
    }

    /// A triangle, with its norm.
    pub fn of_triangle(cx: &Context, triangle: Triangle, a: MatRef<'a, T>) -> Result<Self> {
        let magnitude = Magnitude { norm: one_norm(cx.queue(), Some(triangle), a)?, exponent: 0 };
        Ok(Self { magnitude, ..Self::new(Kind::Triangle(triangle), a) })
    }

    pub fn of_cholesky(triangle: Triangle, factor: MatRef<'a, T>) -> Self {
        let l = if triangle == Lower { factor } else { factor.adjoint() };
        Self { zero_pivot: Some(None), ..Self::new(Kind::Cholesky, l) }
    }

    pub fn is_on_device(&self) -> bool {
        self.slabs[0].columns.is_on_device()
    }

    pub fn diagonal(&self, cx: &Context) -> Result<Vec<T>> {
        let mut diagonal = vec![T::ZERO; self.shape().0.min(self.shape().1)];
        for slab in &self.slabs {
            let rows = slab.diagonal_rows();
            let to = &mut diagonal[rows.clone()];
            cx.queue().copy(slab.columns.part(rows, ..).diagonal().as_column(), to)?;
        }
        Ok(diagonal)
    }

    pub fn first_zero_pivot(&self, cx: &Context) -> Result<Option<usize>> {
        self.zero_pivot.map_or_else(|| Ok(self.diagonal(cx)?.iter().position(|pivot| *pivot == T::ZERO)), Ok)
    }

    pub fn ensure_regular(&self, cx: &Context) -> Result<()> {
        self.first_zero_pivot(cx)?.map_or(Ok(()), |column| Err(Error::singular(column)))
    }

    /// Copies a triangle into as many rows and columns as `to` has.
    fn copy_to(&self, queue: &Queue, triangle: Triangle, mut to: MatMut<T>) -> Result<()> {
        let (rows, cols) = to.shape();
        self.slabs.iter().filter(|slab| slab.start < cols).try_for_each(|slab| {
            let columns = slab.columns.part(..rows, ..slab.columns.cols().min(cols - slab.start));
            let from = SlabRef { columns, ..*slab };
            from.copy_to(queue, Some(triangle), to.part_mut(.., from.cols()))
        })
    }

    /// A triangle of the leading rows and columns, times two to the `exponent`, in host memory.
    pub fn triangle(
        &self,
        cx: &Context,
        part: Triangle,
        shape: (usize, usize),
        exponent: i32,
    ) -> Result<Matrix<T>> {
        let mut copy = Matrix::zeros(shape.0, shape.1)?;
        self.write_triangle(cx, (part, shape), exponent, copy.view_mut()).map(|()| copy)
    }

    /// The same, written to a matrix in any memory, which must have that shape.
    pub fn write_triangle(
        &self,
        cx: &Context,
        (part, shape): (Triangle, (usize, usize)),
        exponent: i32,
        mut to: MatMut<T>,
    ) -> Result<()> {
        ensure_shape!(to.shape() == shape, "a factor of {} x {} does not fit {to:?}", shape.0, shape.1);
        laset(cx.queue(), Some(part.transposed()), T::ZERO, T::ZERO, to.view_mut())?;
        self.copy_to(cx.queue(), part, to.view_mut())?;
        shift(cx.queue(), Some(part), to, exponent)
    }

    /// The largest modulus in `U`.
    pub fn largest_in_u(&self, cx: &Context) -> Result<f64> {
        let mut sizes = Vec::new();
        for slab in &self.slabs {
            let (above, rest) = slab.columns.split_rows(slab.start);
            for (part, block) in [(None, above), (Some(Lower), rest)] {
                sizes.extend(fold_rows(cx.queue(), Fold::Largest, part, block.t(), None)?);
            }
        }
        Ok(Fold::Largest.all(&sizes))
    }

    /// The doubt that a large entry in the `U` of LU gives.
    pub fn growth(&self, cx: &Context) -> Result<Option<Doubt>> {
        let Kind::Lu(_) = self.kind else { return Ok(None) };
        Ok(Doubt::of_growth(self.largest_in_u(cx)? / self.magnitude.norm))
    }

    /// The `X` of `A X = B`, in host memory.
    pub fn solution(&self, cx: &Context, b: MatRef<T>) -> Result<Matrix<T>> {
        ensure_system_of(self.shape(), b.shape())?;
        let mut x = host_copy(cx, b)?;
        self.solve_in(cx, Op::None, x.view_mut()).map(|()| x).map_err(Error::in_a_copy)
    }

    /// As [`Factorization::rcond_in`], of `A` or, with any other `op`, of its adjoint, which has this norm.
    pub fn rcond(&self, cx: &Context, op: Op, norm: f64) -> Result<f64> {
        // Pivots do not change the norm.
        let kind = if let Kind::Lu(_) = self.kind { Kind::Lu(&[]) } else { self.kind };
        let zero_pivot = Some(self.first_zero_pivot(cx)?);
        let (unpivoted, quiet) = (Self { kind, zero_pivot, ..self.clone() }, cx.quiet());
        rcond(self.shape(), norm, op, &|op, x| unpivoted.divide(&quiet, op, x))
    }

    /// Solves for a `b` in the memory of the factors, without waiting for the device.
    pub fn substitute(&self, cx: &Context, op: Op, mut b: MatMut<T>) -> Result<()> {
        let (sweeps, pivots): (&[Sweep], &[u32]) = match (self.kind, op) {
            (Kind::Triangle(triangle), _) => (&[Sweep(triangle, NonUnit, op)], &[]),
            // The transpose of a Hermitian matrix is its conjugate.
            (Kind::Cholesky, Op::Transpose) if T::PRECISION.is_complex() => {
                let conjugate = |slab: &SlabRef<'a, T>| SlabRef { columns: slab.columns.conj(), ..*slab };
                let slabs = self.slabs.iter().map(conjugate).collect();
                return Self { slabs, ..*self }.substitute(cx, Op::None, b);
            }
            (Kind::Cholesky, _) => {
                (&[Sweep(Lower, NonUnit, Op::None), Sweep(Lower, NonUnit, Op::Adjoint)], &[])
            }
            (Kind::Lu(pivots), Op::None) => (&[Sweep(Lower, Unit, op), Sweep(Upper, NonUnit, op)], pivots),
            (Kind::Lu(pivots), _) => (&[Sweep(Upper, NonUnit, op), Sweep(Lower, Unit, op)], pivots),
        };
        if op == Op::None {
            swap_rows(cx.queue(), &mut b, pivots, 0)?;
        }
        for (nth, &sweep) in sweeps.iter().enumerate() {
            let share = if self.is_on_device() { 0.0 } else { 1.0 / sweeps.len() as f64 };
            let stage = cx.stage(nth as f64 * share..(nth + 1) as f64 * share);
            let mut through = |slab: &SlabRef<T>| sweep.through(stage.queue(), *slab, &mut b);
            match (sweep.0 == Lower) == (sweep.2 == Op::None) {
                true => self.slabs.iter().try_for_each(&mut through),
                false => self.slabs.iter().rev().try_for_each(&mut through),
            }?;
        }
        if op == Op::None { Ok(()) } else { unswap_rows(cx.queue(), &mut b, pivots, 0) }
    }
}

impl<T: Scalar> Factorization<T> for Factors<'_, T> {
    fn shape(&self) -> (usize, usize) {
        (self.slabs[0].columns.rows(), self.slabs.iter().map(|slab| slab.columns.cols()).sum())
    }

    fn magnitude(&self) -> Magnitude {
        self.magnitude
    }

    fn used_device(&self) -> bool {
        self.used_device
    }

    fn divide(&self, cx: &Context, op: Op, b: MatMut<T>) -> Result<()> {
        ensure_system_of(self.shape(), b.shape())?;
        cx.queue().ensure_reachable(self.slabs[0].columns)?;
        cx.queue().ensure_reachable(b.view())?;
        self.ensure_regular(cx)?;
        divide_with(cx, self.is_on_device(), b, &|cx, b| self.substitute(cx, op, b))
    }

    fn scaled_determinant(&self, cx: &Context) -> Result<Determinant<T>> {
        let diagonal = self.diagonal(cx)?.into_iter();
        Ok(match self.kind {
            Kind::Lu(pivots) => Determinant::of_lu(diagonal, pivots),
            Kind::Cholesky => Determinant::product(diagonal.flat_map(|entry| [T::from_real(entry.re()); 2])),
            Kind::Triangle(_) => Determinant::product(diagonal),
        })
    }

    fn scaled_inverse(&self, cx: &Context, mut to: MatMut<T>) -> Result<()> {
        self.ensure_regular(cx)?;
        let (queue, is_apart) = (cx.queue(), self.is_on_device() != to.is_on_device());
        let beside = is_apart.then(|| OwnedMatrix::zeros_beside(cx, self.slabs[0].columns, self.shape()));
        let mut beside = beside.transpose()?.filter(|x| x.view().is_on_device() != to.is_on_device());
        let mut x = beside.as_mut().map_or(to.view_mut(), OwnedMatrix::view_mut);
        let triangle = if let Kind::Triangle(triangle) = self.kind { triangle } else { Lower };
        self.write_triangle(cx, (triangle, self.shape()), 0, x.view_mut())?;
        match self.kind {
            Kind::Triangle(_) => Inverting::Triangle(triangle, NonUnit).run(cx, x.view_mut())?,
            Kind::Cholesky => Inverting::Cholesky(Lower).run(cx, x.view_mut())?,
            // This is the solution for the identity, without the products with its zeros.
            Kind::Lu(pivots) => {
                laset(queue, None, T::ONE, T::ONE, x.view_mut().diagonal().into_column())?;
                Inverting::Triangle(Lower, Unit).run(&cx.stage(0.0..0.25), x.view_mut())?;
                let u = Self { kind: Kind::Triangle(Upper), ..self.clone() };
                u.divide(&cx.stage(0.25..1.0), Op::None, x.view_mut())?;
                unswap_rows(queue, x.view_mut().t(), pivots, 0)?;
            }
        }
        beside.map_or(Ok(()), |x| queue.copy(x.view(), &mut to))?;
        if let Kind::Cholesky = self.kind { mirror_lower(cx, to, true) } else { Ok(()) }
    }

    fn rcond_in(&self, cx: &Context) -> Result<f64> {
        self.rcond(cx, Op::None, self.magnitude.norm)
    }
}

impl Sweep {
    /// Finds the unknowns that belong to one slab.
    fn through<T: Scalar>(self, queue: &Queue, slab: SlabRef<T>, b: &mut MatMut<T>) -> Result<()> {
        let (Self(triangle, diagonal, op), rows) = (self, slab.diagonal_rows());
        let (above, rest) = b.view_mut().split_rows(rows.start);
        let (mut here, below) = rest.split_rows(rows.len());
        let (beside, others) = match triangle {
            Lower => (slab.columns.part(rows.end.., ..), below),
            Upper => (slab.columns.part(..rows.start, ..), above),
        };
        let block = slab.columns.part(rows, ..);
        if op == Op::None {
            trsm(queue, Side::Left, triangle, diagonal, T::ONE, block, &mut here)?;
            return if beside.is_empty() {
                Ok(())
            } else {
                gemm(queue, -T::ONE, beside, &here, T::ONE, others)
            };
        }
        if !beside.is_empty() {
            gemm(queue, -T::ONE, beside.under(op), others.view(), T::ONE, &mut here)?;
        }
        trsm(queue, Side::Left, triangle.transposed(), diagonal, T::ONE, block.under(op), here)
    }
}
