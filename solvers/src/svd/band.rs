//! The first stage: from a square matrix to a lower band, by Householder panels of rows and of columns in turn.
//!
//! A panel of rows is a panel of columns of the transpose, so one step serves both *sides*. As in the eigensolver, the
//! updates of many panels are held back, and until they are made together, each use of `A` allows for them.

use tephrite_core::{Context, DeviceMatrix, MatMut, MatRef, Result, Scalar};

use crate::progress::Progress;
use crate::qr::{Block, Panels};
use crate::site::Site;
use crate::spectral::held_columns;

/// The matrix for the left side, which is 0, and its transpose for the right.
pub(super) fn seen_from<T: Scalar>(side: usize, a: MatMut<T>) -> MatMut<T> {
    if side == 0 { a } else { a.t() }
}

/// The row in which the reflectors of each side start.
pub(super) fn tops(order: usize, width: usize) -> [usize; 2] {
    [width.min(order), 0]
}

/// Reduces `a`, and returns for each side the `tau` of the reflectors that it leaves outside the band.
pub(super) fn reduce_to_band<T: Scalar>(
    cx: &Context,
    site: Site,
    mut a: MatMut<T>,
    width: usize,
) -> Result<[DeviceMatrix<T>; 2]> {
    let (order, tops) = (a.rows(), tops(a.rows(), width));
    let mut taus = [site.scratch(order - tops[0], 1)?, site.scratch(order, 1)?];
    let (mut panels, mut block) = (Panels::new(site, order, width)?, Block::new(site, order, width)?);
    let mut updates = Updates::new(site, order, width, held_columns(cx, site, order, width)?)?;
    let mut progress = Progress::new(cx, (order, order)).at(site);

    for start in (0..order).step_by(width) {
        for side in [1, 0].into_iter().filter(|&side| start + tops[side] < order) {
            let rest = seen_from(side, a.view_mut()).part(start + tops[side].., start..);
            let count = width.min(rest.rows());
            let (mut panel, trailing) = rest.split_cols(count);
            updates.apply(side, start, panel.view_mut())?;
            let tau = taus[side].view_mut().part(start..start + count, ..);
            panels.factor(site, panel.view_mut(), tau, &mut block, !trailing.is_empty())?;
            if !trailing.is_empty() {
                updates.add(side, block.parts(panel.shape()), trailing.view())?;
            }
            // A panel of fewer rows leaves columns that no later one takes.
            if count < width || updates.depth == updates.factors[0].cols() {
                updates.apply(side, start + count, trailing)?;
                updates.depth = 0;
            }
        }
        progress.queued(site.queue, start + width)?;
    }
    Ok(taus)
}

/// The updates that are held back. Seen from either side, they are `A -= own other^T`.
struct Updates<'q, T> {
    site: Site<'q>,
    factors: [DeviceMatrix<T>; 2],
    depth: usize,
    /// The conjugate of the last panel's `V T`, and its products with a factor.
    y: DeviceMatrix<T>,
    overlaps: DeviceMatrix<T>,
}

impl<'q, T: Scalar> Updates<'q, T> {
    fn new(site: Site<'q>, order: usize, width: usize, held: usize) -> Result<Self> {
        let factors = [site.scratch(order, 2 * held)?, site.scratch(order, 2 * held)?];
        Ok(Self {
            site,
            factors,
            depth: 0,
            y: site.scratch(order, width)?,
            overlaps: site.scratch(2 * held, width)?,
        })
    }

    /// Brings some columns up to date, which start with the column `first` and end in the last row.
    fn apply(&self, side: usize, first: usize, columns: MatMut<T>) -> Result<()> {
        let [own, other] = [side, 1 - side].map(|side| self.factors[side].view().part(.., ..self.depth));
        let (own, other) =
            (own.part(own.rows() - columns.rows().., ..), other.part(first..first + columns.cols(), ..));
        self.site.multiply(-T::ONE, own, other.t(), T::ONE, columns)
    }

    /// Adds what the adjoint of `I - V T V'` does to `trailing`, which is to subtract `V W^T`.
    fn add(&mut self, side: usize, (v, t): (MatRef<T>, MatRef<T>), trailing: MatRef<T>) -> Result<()> {
        let (site, (rows, width), depth) = (self.site, v.shape(), self.depth);
        self.depth += width;
        let [own, other] = self.factors.get_disjoint_mut([side, 1 - side]).expect("there are two sides");
        let order = own.rows();
        let (own, new_v) = own.view_mut().part(order - rows.., ..self.depth).split_cols(depth);
        let (other, mut w) = other.view_mut().part(order - trailing.cols().., ..self.depth).split_cols(depth);
        let (mut y, mut overlaps) =
            (self.y.view_mut().part(..rows, ..width), self.overlaps.view_mut().part(..depth, ..width));

        site.multiply(T::ONE, v.conj(), t.conj(), T::ZERO, y.view_mut())?;
        site.multiply(T::ONE, trailing.t(), y.view(), T::ZERO, w.view_mut())?;
        site.inner_products(own.view().conj(), y.view(), overlaps.view_mut())?;
        site.multiply(-T::ONE, other.view(), overlaps.view(), T::ONE, w)?;
        site.queue.copy(v, new_v)
    }
}
