//! Multiplying and solving with a triangle, in place.

use tephrite_core::internal::*;
use tephrite_core::{
    BandRef, DeviceMatrix, Diagonal, MatRef, PackedRef, Queue, Result, Scalar, Triangle, VecMut,
};

use self::Action::{Multiply, Solve};
use super::matvec::{AddedDiagonal, Term};
use super::on_host;
use super::stored::Stored;
use crate::Engine;
use crate::level1::copy;
use crate::staging::staged;
use crate::vectors::{directed_mut, is_reversed};

#[derive(Clone, Copy)]
pub(super) enum Action {
    Multiply,
    Solve,
}

impl Action {
    fn apply<T: Scalar>(
        self,
        queue: &Queue,
        form: (Triangle, Diagonal),
        a: Stored<T>,
        x: VecMut<T>,
    ) -> Result<()> {
        a.pattern.ensure_square()?;
        a.pattern.ensure_fits(x.len(), x.len())?;
        let falls = is_reversed(x.view());
        staged(queue, [a.storage], ([x.into_column()], None), |engine, [storage], [x]| {
            let (a, x) = (Stored { storage, ..a }, directed_mut(x, falls));
            match (engine.filter(|_| !x.is_empty()), self) {
                (Some(engine), Multiply) => return multiply(engine, form, a, x),
                (Some(engine), Solve) => return solve(engine, form, a, x),
                (None, _) if x.is_empty() => {}
                (None, _) => on_host::triangular(self, form, a, x),
            }
            Ok(())
        })
    }
}

fn scratch_copy<T: Scalar>(queue: &Queue, x: &VecMut<T>) -> Result<DeviceMatrix<T>> {
    let mut scratch = DeviceMatrix::scratch(queue, x.len(), 1)?;
    copy(queue, x, scratch.view_mut().col(0))?;
    Ok(scratch)
}

fn multiply<T: Scalar>(
    engine: Engine,
    (triangle, diagonal): (Triangle, Diagonal),
    a: Stored<T>,
    x: VecMut<T>,
) -> Result<()> {
    let (before, unit) = (scratch_copy(engine.queue, &x)?, diagonal == Diagonal::Unit);
    let added = if unit { AddedDiagonal::Unit } else { AddedDiagonal::None };
    let term = Term::new(&engine, a.triangle(triangle, !unit), added, before.view().col(0))?;
    engine.add_terms(T::ONE, &[term], T::ZERO, x)
}

fn solve<T: Scalar>(
    engine: Engine,
    (triangle, diagonal): (Triangle, Diagonal),
    a: Stored<T>,
    x: VecMut<T>,
) -> Result<()> {
    // On a CPU, the many small launches of the solver for dense matrices cost more than their work.
    let Some(a) = a.as_dense().filter(|_| !engine.gpu.is_serial()) else {
        return engine.solve_in_panels(triangle, diagonal, a.triangle(triangle, true), x);
    };
    if !is_reversed(x.view()) {
        return engine.solve(triangle, diagonal, a, x.into_column());
    }
    let mut in_order = scratch_copy(engine.queue, &x)?;
    engine.solve(triangle, diagonal, a, in_order.view_mut())?;
    copy(engine.queue, in_order.view().col(0), x)
}

/// `x = A x`, where only `triangle` of `A` is read. On the device, the workspace includes a copy of `x`.
pub fn trmv<'a, T: Scalar>(
    queue: &Queue,
    triangle: Triangle,
    diagonal: Diagonal,
    a: impl Into<MatRef<'a, T>>,
    x: impl Into<VecMut<'a, T>>,
) -> Result<()> {
    Multiply.apply(queue, (triangle, diagonal), Stored::dense(a.into()), x.into())
}

/// [`trmv`] with a band matrix.
pub fn tbmv<'a, T: Scalar>(
    queue: &Queue,
    triangle: Triangle,
    diagonal: Diagonal,
    a: BandRef<'a, T>,
    x: impl Into<VecMut<'a, T>>,
) -> Result<()> {
    Multiply.apply(queue, (triangle, diagonal), Stored::banded(a), x.into())
}

/// [`trmv`] with a packed triangle.
pub fn tpmv<'a, T: Scalar>(
    queue: &Queue,
    diagonal: Diagonal,
    a: PackedRef<'a, T>,
    x: impl Into<VecMut<'a, T>>,
) -> Result<()> {
    Multiply.apply(queue, (a.triangle(), diagonal), Stored::packed(a), x.into())
}

/// Overwrites `x` with the solution of `A y = x`, where only `triangle` of `A` is read.
///
/// As in BLAS, a zero on the diagonal is not looked for, and gives infinities or NaN.
pub fn trsv<'a, T: Scalar>(
    queue: &Queue,
    triangle: Triangle,
    diagonal: Diagonal,
    a: impl Into<MatRef<'a, T>>,
    x: impl Into<VecMut<'a, T>>,
) -> Result<()> {
    Solve.apply(queue, (triangle, diagonal), Stored::dense(a.into()), x.into())
}

/// [`trsv`] with a band matrix.
pub fn tbsv<'a, T: Scalar>(
    queue: &Queue,
    triangle: Triangle,
    diagonal: Diagonal,
    a: BandRef<'a, T>,
    x: impl Into<VecMut<'a, T>>,
) -> Result<()> {
    Solve.apply(queue, (triangle, diagonal), Stored::banded(a), x.into())
}

/// [`trsv`] with a packed triangle.
pub fn tpsv<'a, T: Scalar>(
    queue: &Queue,
    diagonal: Diagonal,
    a: PackedRef<'a, T>,
    x: impl Into<VecMut<'a, T>>,
) -> Result<()> {
    Solve.apply(queue, (a.triangle(), diagonal), Stored::packed(a), x.into())
}
