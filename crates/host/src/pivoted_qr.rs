//! One column of QR with column pivoting.
//!
//! The updates of a panel's reflectors `V` are held back, as `A -= V W^T`, in all but the finished rows. The `notes` have
//! a row for each column of `A`: the norm of its unfinished part, that norm when it was last computed and not just
//! shortened, and then its row of `W`.

use tephrite_core::{MatMut, Scalar};

use crate::copy::copy;
use crate::qr::make_reflector;
use crate::scratch::Scratch;
use crate::{euclidean_norm, gemm, inner_products, swap_rows};

/// Shortening a norm to less than this share loses too many of its digits.
const LEAST_SHARE_LEFT: f64 = 1.0 / 32.0;

/// Factors column `k`, in a panel that starts at column `start`. It returns the column that took its place, and its tau.
pub fn pivoted_column<T: Scalar>(mut a: MatMut<T>, mut notes: MatMut<T>, start: usize, k: usize) -> (u32, T) {
    let note = |notes: &MatMut<T>, col, which| -> f64 { notes.view().get(col, which).re().into() };
    let longest = (k..a.cols()).rev().max_by(|&i, &j| note(&notes, i, 0).total_cmp(&note(&notes, j, 0)));
    let pivot = longest.expect("column k is there") as u32;
    swap_rows(a.view_mut().t(), &[pivot], k, false);
    swap_rows(notes.view_mut(), &[pivot], k, false);

    let (done, (rows, cols)) = (k - start, (a.rows() - k, a.cols() - k - 1));
    let (mut panel, mut rest) = a.part(k.., start..).split_cols(done + 1);
    let (mut norms, weights) = notes.part(k.., ..done + 3).split_cols(2);
    let (own_weights, mut weights) = weights.split_rows(1);
    let (earlier, mut column) = panel.view_mut().split_cols(done);
    let (mut v, mut overlaps) = (Scratch::new(rows, 1), Scratch::new(done, 1));
    copy(column.view(), v.view_mut());
    gemm(-T::ONE, earlier.view(), own_weights.view().part(.., ..done).t(), T::ONE, v.view_mut());
    let (beta, tau) = make_reflector(v.column_mut(0));
    copy(v.view(), column.view_mut());

    let (old_weights, mut new_weights) = weights.view_mut().split_cols(done);
    inner_products(v.view(), earlier.view(), overlaps.view_mut().t());
    inner_products(v.view(), rest.view(), new_weights.view_mut().t());
    gemm(-tau.conj(), old_weights.view(), overlaps.view(), tau.conj(), new_weights);
    let (heads, below) = panel.view().split_rows(1);
    gemm(-T::ONE, heads, weights.view().t(), T::ONE, rest.part_mut(..1, ..));

    for col in 0..cols {
        let (norm, exact) = (note(&norms, col + 1, 0), note(&norms, col + 1, 1));
        let finished: f64 = rest.view().get(0, col).abs().into();
        let mut shorter = norm * (1.0 - (finished / norm).powi(2)).max(0.0).sqrt();
        if shorter < LEAST_SHARE_LEFT * exact {
            // The column takes its updates now, so that the new norm is that of the very rounding errors that it keeps.
            let mut unfinished = v.view_mut().part(1.., ..);
            copy(rest.view().part(1.., col..=col), unfinished.view_mut());
            gemm(-T::ONE, below, weights.view().part(col..=col, ..).t(), T::ONE, unfinished.view_mut());
            copy(unfinished.view(), rest.part_mut(1.., col..=col));
            (0..=done).for_each(|nth| weights.set(col, nth, T::ZERO));
            shorter = euclidean_norm(&v.column_mut(0)[1..]);
            norms.set(col + 1, 1, T::from_f64(shorter, 0.0));
        }
        norms.set(col + 1, 0, T::from_f64(shorter, 0.0));
    }
    panel.set(0, done, T::from_real(beta));
    (pivot, tau)
}
