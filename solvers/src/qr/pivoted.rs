//! QR with column pivoting: each step takes the column of which most is left.

use tephrite_blas::{Fold, PivotedColumns, blocks, fold_rows, permutation_of};
use tephrite_core::internal::*;
use tephrite_core::{Context, DeviceMatrix, MatMut, Matrix, Result, Scalar};

use crate::progress::Progress;
use crate::site::Site;

/// Every column reads all the others anyway, so wider panels would gain little.
const WIDTH: usize = 32;

/// One factorization, with all the memory that it needs beside the matrix.
pub(super) struct PivotedQr<T> {
    width: usize,
    /// Those of [`tephrite_host::pivoted_column`].
    notes: DeviceMatrix<T>,
    on_device: Option<PivotedColumns<T>>,
    cx: Context,
}

impl<T: Scalar> PivotedQr<T> {
    pub fn new(cx: &Context, site: Site, shape: (usize, usize)) -> Result<Self> {
        let width = cx.settings().forced_width()?.unwrap_or(WIDTH).min(shape.0).min(shape.1).max(1);
        let on_device = site.engine.map(|engine| PivotedColumns::new(&engine, shape)).transpose()?;
        Ok(Self { width, notes: site.scratch(shape.1, 2 + width)?, on_device, cx: cx.clone() })
    }

    /// Overwrites `a` as LAPACK's `geqp3` does. It returns where each column came from, and `tau`.
    pub fn run(mut self, site: Site, mut a: MatMut<T>) -> Result<(Vec<u32>, Vec<T>)> {
        let (steps, mut notes) = (a.rows().min(a.cols()), self.notes.view_mut());
        let norms = fold_rows(site.queue, Fold::Euclidean, None, a.view().t(), None)?;
        let start = |col: usize, nth| T::from_f64(if nth < 2 { norms[col] } else { 0.0 }, 0.0);
        site.queue.copy(&Matrix::from_fn(notes.rows(), notes.cols(), start)?, notes.view_mut())?;
        let (mut pivots, mut tau) = (vec![0; steps], vec![T::ZERO; steps]);
        let mut progress = Progress::new(&self.cx, a.shape()).at(site);

        for panel in blocks(steps, self.width) {
            for k in panel.clone() {
                let (a, notes) = (a.view_mut(), notes.view_mut());
                match site.engine.zip(self.on_device.as_mut()) {
                    Some((engine, columns)) => columns.factor(&engine, (a, notes), panel.start, k)?,
                    None => {
                        (pivots[k], tau[k]) = tephrite_host::pivoted_column(a, notes, panel.start, k);
                        progress.reached(k)?;
                    }
                }
            }
            let (v, trailing) = a.part_mut(panel.end.., panel.start..).split_cols(panel.len());
            site.multiply(
                -T::ONE,
                v.view(),
                notes.view().part(panel.end.., 2..2 + panel.len()).t(),
                T::ONE,
                trailing,
            )?;
            progress.queued(site.queue, panel.end)?;
        }
        if let Some(columns) = &self.on_device {
            site.queue.copy(&columns.pivots, pivots.as_mut_slice())?;
            site.queue.copy(&columns.tau, tau.as_mut_slice())?;
        }
        progress.finish();
        Ok((permutation_of(a.cols(), &pivots, 0, false), tau))
    }
}
