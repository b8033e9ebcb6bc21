//! Copies within host memory.

use super::Mask;
use crate::internal::*;
use crate::settings::Settings;
use crate::{Element, MatMut, MatRef, Result, threads};

/// One thread's share: enough to pay for waking it.
const SHARE_BYTES: usize = 512 << 10;
/// A transposing copy goes by squares whose lines stay in the first-level cache.
const SQUARE: usize = 32;

/// Both views are ready for the CPU, and have one shape.
pub(super) fn copy<T: Element>(
    settings: &Settings,
    from: MatRef<'_, T>,
    mut to: MatMut<'_, T>,
    mask: Mask,
) -> Result<()> {
    if to.is_row_major() {
        return copy(settings, from.t(), to.t(), mask.transposed());
    }
    if is_one_share(from) {
        copy_serially(from, to, mask, false);
        return Ok(());
    }
    settings.in_blocks(to.shape(), |rows, cols| {
        let mask = mask.shifted(rows.start, cols.start);
        let (from, to) = (from.part(rows.clone(), cols.clone()), to.part_mut(rows, cols));
        match threads::count() {
            1 => copy_serially(from, to, mask, false),
            _ => threads::pool().install(|| copy_in_parallel(from, to, mask)),
        }
        Ok(())
    })
}

fn is_one_share<T: Element>(matrix: MatRef<'_, T>) -> bool {
    matrix.rows() * matrix.cols() * size_of::<T>() <= SHARE_BYTES
}

fn copy_in_parallel<T: Element>(from: MatRef<'_, T>, to: MatMut<'_, T>, mask: Mask) {
    if is_one_share(from) {
        return copy_serially(from, to, mask, false);
    }
    let by_columns = if from.is_row_major() { from.cols() >= from.rows() } else { from.cols() > 1 };
    let (rows, cols) = if by_columns { (0, from.cols() / 2) } else { (from.rows() / 2, 0) };
    let (from, to) = if by_columns {
        (from.split_cols(cols), to.split_cols(cols))
    } else {
        (from.split_rows(rows), to.split_rows(rows))
    };
    rayon::join(
        || copy_in_parallel(from.0, to.0, mask),
        || copy_in_parallel(from.1, to.1, mask.shifted(rows, cols)),
    );
}

/// Copies on this thread into a column-major matrix, past the caches if it is part of a large transfer.
pub(super) fn copy_serially<T: Element>(
    from: MatRef<'_, T>,
    mut to: MatMut<'_, T>,
    mask: Mask,
    bypass_caches: bool,
) {
    if let (None, 2.., Some(from), Some(to)) =
        (mask.triangle, from.cols(), from.in_one_column(), to.view().in_one_column())
    {
        return copy_serially(from, MatMut::new(to), mask, bypass_caches);
    }
    let (rows, cols) = from.shape();
    let adjust = |value: T| if from.is_conjugated() { value.conjugated() } else { value };
    if !from.is_row_major() {
        for col in 0..cols {
            let wanted = mask.rows_in(col..col + 1, rows);
            let (source, target) =
                (&from.column_slice(col)[wanted.clone()], &mut to.column_slice_mut(col)[wanted]);
            if from.is_conjugated() {
                target.iter_mut().zip(source).for_each(|(place, value)| *place = value.conjugated());
            } else if bypass_caches {
                stream(bytemuck::cast_slice(source), bytemuck::cast_slice_mut(target));
            } else {
                target.copy_from_slice(source);
            }
        }
        return;
    }
    let mut lines: Vec<&[T]> = Vec::with_capacity(SQUARE);
    for first in (0..rows).step_by(SQUARE) {
        lines.clear();
        lines.extend((first..rows.min(first + SQUARE)).map(|row| from.t().column_slice(row)));
        for col in 0..cols {
            let wanted = mask.shifted(first, 0).rows_in(col..col + 1, lines.len());
            let target = &mut to.column_slice_mut(col)[first..][wanted.clone()];
            target.iter_mut().zip(&lines[wanted]).for_each(|(place, line)| *place = adjust(line[col]));
        }
    }
}

/// Ordinary stores would first read every line of the target, which costs a third of the memory's bandwidth.
#[cfg(target_arch = "x86_64")]
fn stream(from: &[u8], to: &mut [u8]) {
    use std::arch::x86_64::{__m128i, _mm_sfence, _mm_stream_si128};

    let (head, body, tail) = bytemuck::pod_align_to_mut::<u8, __m128i>(to);
    let (before, rest) = from.split_at(head.len());
    let (words, after) = rest.split_at(size_of_val(body));
    head.copy_from_slice(before);
    tail.copy_from_slice(after);
    // SAFETY: every x86-64 has these instructions, the places are aligned, and the fence precedes any other access.
    unsafe {
        for (place, word) in body.iter_mut().zip(words.chunks_exact(16)) {
            _mm_stream_si128(place, bytemuck::pod_read_unaligned(word));
        }
        _mm_sfence();
    }
}

#[cfg(not(target_arch = "x86_64"))]
fn stream(from: &[u8], to: &mut [u8]) {
    to.copy_from_slice(from);
}
