//! From a band to two diagonals, and back.

use std::ops::Range;

use tephrite_core::internal::*;
use tephrite_core::{DeviceMatrix, Launch, MatMut, MatRef, Matrix, Result, Scalar};
use tephrite_host::BandKind;
use tephrite_kernels::{CHASE_CHAINED, CHASE_GATHER, CHASE_PORTABLE, PAIR_UP, TAKE_BAND};

use crate::{Engine, NarrowQr};

/// The threads for each row of a step: `SHARES` in `chase_step.cl`.
const SHARES: usize = 4;
/// Counters that are polled lie this far apart, so that few share a line of the cache.
const SPACING: usize = 8;

impl Engine<'_> {
    /// The width of the band, which is that of a narrow panel.
    pub fn band_width<T: Scalar>(&self) -> usize {
        NarrowQr::<T>::width(self)
    }

    /// Writes `(V Z)` and `(Z V)`.
    pub fn pair_up<T: Scalar>(
        &self,
        v: MatRef<T>,
        z: MatRef<T>,
        [left, right]: [MatMut<T>; 2],
    ) -> Result<()> {
        let both = (v.rows(), 2 * v.cols());
        assert!(z.shape() == v.shape() && left.shape() == both && right.shape() == both);
        let kernel = self.gpu.kernel::<T>(&PAIR_UP, &[])?;
        // SAFETY: these are the kernel's arguments, and their shapes were just checked.
        unsafe {
            self.for_each_entry(Launch::new(&kernel).reads(v).reads(z).writes(left).writes(right), v.shape())
        }
    }

    /// The band below the diagonal of a square matrix, in the storage that [`chase`](Self::chase) takes.
    pub fn take_band<T: Scalar>(&self, kind: BandKind, a: MatRef<T>) -> Result<DeviceMatrix<T>> {
        assert_eq!(a.rows(), a.cols());
        let (width, kernel) = (self.band_width::<T>(), self.gpu.kernel::<T>(&TAKE_BAND, &[])?);
        let shape = kind.storage(a.rows(), width);
        let mut band = DeviceMatrix::scratch(self.queue, shape.0, shape.1)?;
        let launch = Launch::new(&kernel).reads(a).writes(&mut band);
        let launch = launch.value(kind.diagonal_row(width) as u32).value(width as u32);
        // SAFETY: these are the kernel's arguments, and it reads only within the square.
        unsafe { self.for_each_entry(launch, shape) }.map(|()| band)
    }

    /// Enqueues some sweeps, after all those before them.
    pub fn chase<T: Scalar>(
        &self,
        band: (BandKind, MatMut<T>),
        kept: [Option<MatMut<T>>; 2],
        sweeps: Range<usize>,
    ) -> Result<()> {
        let check = |engine: Engine| engine.chain_keeps_the_norm::<T>(band.0);
        let is_chained = self.gpu.profile().instructions.warp
            && self.passes_self_check("the chained bulge chase", (T::PRECISION, band.0), check);
        self.launch_chase(is_chained, band, kept, sweeps)
    }

    fn launch_chase<T: Scalar>(
        &self,
        is_chained: bool,
        (kind, band): (BandKind, MatMut<T>),
        kept: [Option<MatMut<T>>; 2],
        sweeps: Range<usize>,
    ) -> Result<()> {
        let width = self.band_width::<T>();
        let order = band.cols() - width;
        assert!(band.shape() == kind.storage(order, width));
        assert!(kept.iter().flatten().all(|kept| kept.shape() == (order, order)));
        assert!(sweeps.start > 0 && sweeps.end <= order && !sweeps.is_empty());
        let (threads, steps_of) = (SHARES * width, |sweep: usize| (order - sweep).div_ceil(width));
        let defines =
            [("BAND", width), ("GENERAL", (kind == BandKind::General).into()), ("SPACING", SPACING)];
        let kernel = match is_chained {
            true => self.gpu.kernel::<T>(&CHASE_CHAINED, &defines),
            false => self.gpu.kernel::<T>(&CHASE_PORTABLE, &defines[..2]),
        }?;
        let launch = kept.into_iter().fold(Launch::new(&kernel).writes(band), |launch, kept| match kept {
            Some(kept) => launch.writes(kept),
            None => launch.no_matrix(),
        });
        if is_chained {
            let progress = self.queue.counters((sweeps.len() + 1) * SPACING)?;
            let launch =
                launch.value(sweeps.start as u32).value(sweeps.len() as u32).counters(Some(&progress));
            // SAFETY: these are the kernel's arguments, with a counter for each sweep. The spare columns take the last step.
            return unsafe { launch.run(self.queue, steps_of(sweeps.start) / 2 + 1, threads) };
        }
        let mut carried = DeviceMatrix::<T>::scratch(self.queue, width, sweeps.len())?;
        let (launch, mut first) = (launch.writes(&mut carried), sweeps.start);
        for time in 0.. {
            // A sweep has at most one step fewer than the one before, so they finish in order.
            let step_of = |sweep: usize| time - 2 * (sweep - sweeps.start);
            let end = sweeps.end.min(sweeps.start + time / 2 + 1);
            first += (first..end).take_while(|&sweep| step_of(sweep) >= steps_of(sweep)).count();
            if first == sweeps.end {
                break;
            }
            if first < end {
                let launch = launch.clone().value(first as u32).value(step_of(first) as u32);
                // SAFETY: these are the kernel's arguments, and each step starts within the matrix.
                unsafe { launch.run(self.queue, end - first, threads) }?;
            }
        }
        Ok(())
    }

    /// Steps that run too early would not be unitary transformations.
    fn chain_keeps_the_norm<T: Scalar>(self, kind: BandKind) -> Result<bool> {
        let (order, width) = (200, self.band_width::<T>());
        let entry =
            |i: usize, j: usize| T::from_f64(((i * i * 7 + j * 3) % 19) as f64 - 9.0, f64::from(i != j));
        let mut band = self.take_band(kind, self.upload(&Matrix::from_fn(order, order, entry)?)?.view())?;
        let squares = |band: Matrix<T>, rows: usize| -> f64 {
            let times = |row| if row > 0 && kind == BandKind::Hermitian { 2.0 } else { 1.0 };
            let square =
                |(row, col)| band[(kind.diagonal_row(width) + row, col)].abs().into().powi(2) * times(row);
            (0..order).flat_map(|col| (0..rows).map(move |row| (row, col))).map(square).sum()
        };
        let before = squares(band.to_host(self.queue)?, 2 * width);
        self.launch_chase(true, (kind, band.view_mut()), [None, None], 1..order)?;
        Ok((squares(band.to_host(self.queue)?, 2) / before - 1.0).abs() < 1e-4)
    }

    /// Multiplies the kept reflectors of a pass of sweeps out into square blocks, which lie side by side and transposed.
    ///
    /// With blocks of order `2 g`, a pass has `g` sweeps, and block `i` has their steps from `i g` rows below the first.
    pub fn gather_reflectors<T: Scalar>(
        &self,
        kept: MatRef<T>,
        first_sweep: usize,
        blocks: MatMut<T>,
    ) -> Result<()> {
        let (width, (side, cols)) = (self.band_width::<T>(), blocks.shape());
        assert!(kept.rows() == kept.cols() && side.is_multiple_of(2 * width) && cols.is_multiple_of(side));
        let sweeps = if self.gpu.is_serial() { 2 } else { width.min(16) };
        let kernel = self.gpu.kernel::<T>(&CHASE_GATHER, &[("BAND", width), ("SWEEPS", sweeps)])?;
        let launch = Launch::new(&kernel).reads(kept).writes(blocks).value(first_sweep as u32);
        // SAFETY: these are the kernel's arguments, each column of a block has a thread, and it reads within `kept`.
        unsafe { launch.run(self.queue, cols / (2 * width), 2 * width) }
    }
}
