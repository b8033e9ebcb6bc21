//! Transposing a square matrix where it lies.

use tephrite_core::{Element, Launch, MatMut, Queue, Result, ensure_shape};
use tephrite_kernels::TRANSPOSE;

use crate::Engine;

/// Replaces a square matrix by its transpose, with no workspace. [`Queue::copy`] transposes out of place.
pub fn transpose_in_place<'a, T: Element>(queue: &Queue, a: impl Into<MatMut<'a, T>>) -> Result<()> {
    let a = a.into();
    ensure_shape!(a.rows() == a.cols(), "only a square matrix transposes in place, not {a:?}");
    let mut a = if a.is_row_major() { a.t() } else { a };
    let Some(Engine { gpu, .. }) = Engine::for_operands(queue, &[a.view()])? else {
        transpose_on_host(a.on_host()?);
        return Ok(());
    };
    gpu.with_transposition_tile::<T>(|tile, threads| {
        let kernel = gpu.kernel::<T>(&TRANSPOSE, &[("TILE", tile), ("THREADS", threads)])?;
        let tiles = a.rows().div_ceil(tile);
        // SAFETY: `transpose` takes one square column-major matrix, and checks each entry against its order.
        unsafe { Launch::new(&kernel).writes(&mut a).run(queue, (tiles + 1) * tiles.div_ceil(2), threads) }
    })
}

fn transpose_on_host<T: Element>(a: MatMut<T>) {
    if a.rows() > 1 {
        let half = a.rows() / 2;
        let (a11, a12, a21, a22) = a.split_at(half, half);
        exchange(a12.t(), a21);
        transpose_on_host(a11);
        transpose_on_host(a22);
    }
}

/// Swaps two matrices entry by entry, halving them until both fit in the cache.
fn exchange<T: Element>(mut a: MatMut<T>, mut b: MatMut<T>) {
    if a.rows().max(a.cols()) > 32 {
        let (a, b) = if a.rows() < a.cols() { (a.t(), b.t()) } else { (a, b) };
        let half = a.rows() / 2;
        let ((a1, a2), (b1, b2)) = (a.split_rows(half), b.split_rows(half));
        exchange(a1, b1);
        return exchange(a2, b2);
    }
    for col in 0..a.cols() {
        for row in 0..a.rows() {
            let held = a.view().get(row, col);
            a.set(row, col, b.view().get(row, col));
            b.set(row, col, held);
        }
    }
}
