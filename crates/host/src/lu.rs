//! Blocked LU with partial pivoting and look-ahead.

use std::ops::{ControlFlow, Range};

use tephrite_core::{Diagonal, MatMut, MatRef, Scalar};

use crate::gemm::Update;
use crate::swap::Swaps;
use crate::tasks::{self, Grain, halfway, in_runs, product_work, threads_for};
use crate::trsm::Triangular;
use crate::{PanelBackend, PanelTeam, Report};

/// Matrices up to this size are factored as a single panel.
const SINGLE_PANEL_BYTES: usize = 160 << 10;
/// Panels are factored in a copy, and cannot be cancelled, so very tall ones are narrowed to this size.
const LARGEST_PANEL_BYTES: usize = 64 << 20;
/// Shorter panels do not repay starting a team.
const SHORTEST_TEAM_PANEL: usize = 8192;
/// Each task of an update packs the panel anew, which narrower ones would not repay.
const NARROWEST_TASK: usize = 128;

/// Factors `P A = L U` in place, as LAPACK's `?getrf` does, with pivots that count from 0.
///
/// `pivots` needs room for the smaller dimension of `A`. A singular matrix is factored to the end, and the column of its first zero pivot returned.
pub fn getrf<T: Scalar>(
    a: MatMut<T>,
    pivots: &mut [u32],
    backend: PanelBackend,
    progress: Report,
) -> Option<usize> {
    let (rows, cols) = a.shape();
    let pivots = &mut pivots[..rows.min(cols)];
    if pivots.is_empty() {
        return None;
    }
    let work = product_work::<T>(rows, cols, pivots.len()) / 8;
    let threads = threads_for(work);
    let width = block_width::<T>(rows, pivots.len(), threads);
    let mut first_zero = None;
    tasks::run(work, || first_zero = Factorization { backend, width, threads }.run(a, pivots, progress));
    first_zero
}

/// Wide blocks speed up the updates, and narrow ones the panels, which more threads have to wait for.
fn block_width<T: Scalar>(rows: usize, steps: usize, threads: usize) -> usize {
    let column_bytes = rows * size_of::<T>();
    if column_bytes * steps <= SINGLE_PANEL_BYTES {
        return steps;
    }
    let balanced = (steps / (2 * threads).max(12)).next_multiple_of(32).clamp(32, 256);
    balanced.min(LARGEST_PANEL_BYTES / column_bytes).clamp(1, steps)
}

struct Factorization {
    backend: PanelBackend,
    width: usize,
    threads: usize,
}

impl Factorization {
    fn run<T: Scalar>(&self, mut a: MatMut<T>, pivots: &mut [u32], progress: Report) -> Option<usize> {
        let steps = pivots.len();
        let mut first_zero = self.factor_panel(a.part_mut(.., ..self.width), pivots, 0);
        if self.width * a.rows() * size_of::<T>() > LARGEST_PANEL_BYTES / 2 && progress(0).is_break() {
            return first_zero;
        }
        for start in (0..steps).step_by(self.width) {
            let end = steps.min(start + self.width);
            let (panel, trailing) = a.part_mut(start.., start..).split_cols(end - start);
            let (panel_pivots, later_pivots) = pivots[start..].split_at_mut(end - start);
            let panel = Panel { factors: panel.view(), pivots: panel_pivots };
            let (mut next, mut rest) = trailing.split_cols(self.width.min(steps - end));

            let grain = self.grain(panel.work(next.cols()));
            panel.update(next.view_mut(), grain);

            // Look ahead: one thread factors the next panel while the others update the rest.
            let (next, rest_cols, work) =
                (next.part(end - start.., ..), rest.cols(), panel.work(rest.cols()));
            let (mut zero, mut flow) = (None, ControlFlow::Continue(()));
            let update = |cols: Range<usize>| {
                let grain = self.grain(panel.work(cols.len()));
                panel.update(rest.part_mut(.., cols), grain);
            };
            self.grain(work).join(
                work,
                || zero = self.factor_panel(next, later_pivots, rest_cols),
                || flow = in_runs(rest_cols, work / rest_cols.max(1), || progress(start), update),
            );
            first_zero = first_zero.or(zero.map(|col| end + col));

            panel_pivots.iter_mut().for_each(|pivot| *pivot += start as u32);
            if flow.is_break() || progress(end).is_break() {
                return first_zero;
            }
        }
        let swap_work = Swaps::forward(pivots, 0).work(self.width) / 2;
        let _ = in_runs(
            steps.div_ceil(self.width),
            swap_work,
            || progress(steps),
            |panels| {
                let cols = panels.start * self.width..steps.min(panels.end * self.width);
                let grain = self.grain(panels.len() * swap_work);
                self.swap_behind_panels(a.part_mut(.., cols.clone()), cols.start, pivots, grain);
            },
        );
        first_zero
    }

    fn grain(&self, work: usize) -> Grain {
        if self.threads == 1 { Grain::SERIAL } else { Grain::of(work) }
    }

    /// A tall panel takes a team, unless the update of `cols_beside` columns lasts long enough to hide it.
    fn factor_panel<T: Scalar>(
        &self,
        panel: MatMut<T>,
        pivots: &mut [u32],
        cols_beside: usize,
    ) -> Option<usize> {
        let exposed = panel.rows() >= SHORTEST_TEAM_PANEL && 4 * cols_beside < self.threads * self.width;
        PanelTeam::with_size(self.backend, if exposed { self.threads } else { 1 }).getrf(panel, pivots)
    }

    /// Applies to each panel of `a`, which starts at column `start`, the swaps of all later panels.
    ///
    /// Left to the end, this takes one pass over each column and not one for each panel.
    fn swap_behind_panels<T: Scalar>(&self, a: MatMut<T>, start: usize, pivots: &[u32], grain: Grain) {
        let end = start + a.cols().min(self.width);
        let swaps = Swaps::forward(&pivots[end..], end);
        if a.cols() <= self.width {
            return swaps.apply(a, grain);
        }
        let (cut, work) = (a.cols().div_ceil(self.width) / 2 * self.width, swaps.work(a.cols()));
        let (left, right) = a.split_cols(cut);
        grain.join(
            work,
            || self.swap_behind_panels(left, start, pivots, grain),
            || self.swap_behind_panels(right, start + cut, pivots, grain),
        );
    }
}

/// A factored panel, with pivots that count from its first row.
#[derive(Clone, Copy)]
struct Panel<'a, T> {
    factors: MatRef<'a, T>,
    pivots: &'a [u32],
}

impl<T: Scalar> Panel<'_, T> {
    fn work(self, cols: usize) -> usize {
        product_work::<T>(self.factors.rows(), cols, self.factors.cols())
    }

    /// Eliminates with this panel in columns to its right.
    fn update(self, mut a: MatMut<T>, grain: Grain) {
        let (cols, work) = (a.cols(), self.work(a.cols()));
        if cols == 0 {
            return;
        }
        if grain.splits(work) && cols >= 3 * NARROWEST_TASK {
            let (left, right) = a.split_cols(halfway(cols));
            return grain.join(work, || self.update(left, grain), || self.update(right, grain));
        }
        Swaps::forward(self.pivots, 0).apply(a.view_mut(), grain);
        let (l11, l21) = self.factors.split_rows(self.pivots.len());
        let (mut a12, a22) = a.split_rows(self.pivots.len());
        Triangular::lower(l11, Diagonal::Unit).solve(a12.view_mut(), grain);
        Update::subtract(grain).full(l21, a12.view(), a22);
    }
}
