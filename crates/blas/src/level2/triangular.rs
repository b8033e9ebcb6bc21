//! Multiplying and solving with a triangle, in place.

use tephrite_core::internal::*;
use tephrite_core::{
    BandRef, DeviceMatrix, Diagonal, MatRef, PackedRef, Queue, Result, Scalar, Triangle, VecMut,
};

use super::matvec::{AddedDiagonal, Term};
use super::stored::Stored;
use crate::Engine;
use crate::level1::copy;
use crate::vectors::is_reversed;

/// `None` if there is nothing to do.
fn engine_for<'q, T: Scalar>(queue: &'q Queue, a: Stored<T>, x: &VecMut<T>) -> Result<Option<Engine<'q>>> {
    a.pattern.ensure_square()?;
    a.pattern.ensure_fits(x.len(), x.len())?;
    let engine = Engine::holding(queue, &[a.storage, x.view().as_column()])?;
    Ok((!x.is_empty()).then_some(engine))
}

fn scratch_copy<T: Scalar>(queue: &Queue, x: &VecMut<T>) -> Result<DeviceMatrix<T>> {
    let mut scratch = DeviceMatrix::scratch(queue, x.len(), 1)?;
    copy(queue, x, scratch.view_mut().col(0))?;
    Ok(scratch)
}

fn multiply<T: Scalar>(
    queue: &Queue,
    triangle: Triangle,
    diagonal: Diagonal,
    a: Stored<T>,
    x: VecMut<T>,
) -> Result<()> {
    let Some(engine) = engine_for(queue, a, &x)? else { return Ok(()) };
    let (before, unit) = (scratch_copy(queue, &x)?, diagonal == Diagonal::Unit);
    let added = if unit { AddedDiagonal::Unit } else { AddedDiagonal::None };
    let term = Term::new(&engine, a.triangle(triangle, !unit), added, before.view().col(0))?;
    engine.add_terms(T::ONE, &[term], T::ZERO, x)
}

fn solve<T: Scalar>(
    queue: &Queue,
    triangle: Triangle,
    diagonal: Diagonal,
    a: Stored<T>,
    x: VecMut<T>,
) -> Result<()> {
    let Some(engine) = engine_for(queue, a, &x)? else { return Ok(()) };
    // On a CPU, the many small launches of the solver for dense matrices cost more than their work.
    if !a.pattern.is_dense() || engine.gpu.is_serial() {
        return engine.solve_in_panels(triangle, diagonal, a.triangle(triangle, true), x);
    }
    let a = if a.pattern.transposed { a.storage.t() } else { a.storage };
    if !is_reversed(x.view()) {
        return engine.solve(triangle, diagonal, a, x.into_column());
    }
    let mut in_order = scratch_copy(queue, &x)?;
    engine.solve(triangle, diagonal, a, in_order.view_mut())?;
    copy(queue, in_order.view().col(0), x)
}

/// `x = A x`, where only `triangle` of `A` is read. The workspace includes a copy of `x`.
pub fn trmv<'a, T: Scalar>(
    queue: &Queue,
    triangle: Triangle,
    diagonal: Diagonal,
    a: impl Into<MatRef<'a, T>>,
    x: impl Into<VecMut<'a, T>>,
) -> Result<()> {
    multiply(queue, triangle, diagonal, Stored::dense(a.into()), x.into())
}

/// [`trmv`] with a band matrix.
pub fn tbmv<'a, T: Scalar>(
    queue: &Queue,
    triangle: Triangle,
    diagonal: Diagonal,
    a: BandRef<'a, T>,
    x: impl Into<VecMut<'a, T>>,
) -> Result<()> {
    multiply(queue, triangle, diagonal, Stored::banded(a), x.into())
}

/// [`trmv`] with a packed triangle.
pub fn tpmv<'a, T: Scalar>(
    queue: &Queue,
    diagonal: Diagonal,
    a: PackedRef<'a, T>,
    x: impl Into<VecMut<'a, T>>,
) -> Result<()> {
    multiply(queue, a.triangle(), diagonal, Stored::packed(a), x.into())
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
    solve(queue, triangle, diagonal, Stored::dense(a.into()), x.into())
}

/// [`trsv`] with a band matrix.
pub fn tbsv<'a, T: Scalar>(
    queue: &Queue,
    triangle: Triangle,
    diagonal: Diagonal,
    a: BandRef<'a, T>,
    x: impl Into<VecMut<'a, T>>,
) -> Result<()> {
    solve(queue, triangle, diagonal, Stored::banded(a), x.into())
}

/// [`trsv`] with a packed triangle.
pub fn tpsv<'a, T: Scalar>(
    queue: &Queue,
    diagonal: Diagonal,
    a: PackedRef<'a, T>,
    x: impl Into<VecMut<'a, T>>,
) -> Result<()> {
    solve(queue, a.triangle(), diagonal, Stored::packed(a), x.into())
}
