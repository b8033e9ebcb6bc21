//! Applying pivots to the rows of a matrix.

use tephrite_core::internal::*;
use tephrite_core::{
    DeviceMatrix, Error, Launch, MatMut, MatRef, Matrix, Queue, Result, Scalar, ensure_shape,
};
use tephrite_kernels::SWAP_ROWS;

use crate::{Engine, List, Picks};

/// With so few columns, the swap kernel would leave most of the device idle.
const FEW_COLUMNS: usize = 32;

/// Swaps rows `first + i` and `pivots[i]` for each `i` in turn, as LAPACK's `laswp` does, counting from 0.
///
/// `pivots` is one column, in host or device memory. A pivot outside `a` is an error in host memory, and swaps
/// nothing in device memory. It is fastest when `a` is row-major.
pub fn swap_rows<'a, T: Scalar>(
    queue: &Queue,
    a: impl Into<MatMut<'a, T>>,
    pivots: impl Into<MatRef<'a, u32>>,
    first: usize,
) -> Result<()> {
    apply(queue, a.into(), pivots.into(), first, false)
}

/// Undoes [`swap_rows`]: the same swaps, last first.
pub fn unswap_rows<'a, T: Scalar>(
    queue: &Queue,
    a: impl Into<MatMut<'a, T>>,
    pivots: impl Into<MatRef<'a, u32>>,
    first: usize,
) -> Result<()> {
    apply(queue, a.into(), pivots.into(), first, true)
}

/// For each of `rows` rows, the one whose contents the swaps bring to it.
pub fn permutation_of(rows: usize, pivots: &[u32], first: usize, descending: bool) -> Vec<u32> {
    let mut sources: Vec<u32> = (0..rows as u32).collect();
    for nth in 0..pivots.len() {
        let i = if descending { pivots.len() - 1 - nth } else { nth };
        sources.swap(first + i, pivots[i] as usize);
    }
    sources
}

fn apply<T: Scalar>(
    queue: &Queue,
    a: MatMut<T>,
    pivots: MatRef<u32>,
    first: usize,
    descending: bool,
) -> Result<()> {
    let count = pivots.rows();
    ensure_shape!(pivots.cols() == 1, "the pivots must be one column, not {pivots:?}");
    ensure_shape!(
        first.saturating_add(count) <= a.rows(),
        "{a:?} lacks {count} rows to swap from row {first}"
    );
    queue.ensure_reachable(pivots)?;
    let engine = Engine::for_operands(queue, &[a.view()])?;
    if let Some(engine) = engine.filter(|_| pivots.is_on_device()) {
        return engine.launch_swaps(a, pivots, first, descending);
    }
    let mut listed = Matrix::zeros(count, 1)?;
    queue.copy(pivots, &mut listed)?;
    let pivots = listed.as_slice();
    if let Some(pivot) = pivots.iter().find(|&&pivot| pivot as usize >= a.rows()) {
        return Err(Error::InvalidArgument(format!("the pivot {pivot} is not a row of {a:?}")));
    }
    match engine {
        _ if count == 0 || a.is_empty() => Ok(()),
        None => {
            let mut a = a.on_host()?;
            queue.settings().in_runs(a.cols(), count, |cols| {
                tephrite_host::swap_rows(a.part_mut(.., cols), pivots, first, descending);
                Ok(())
            })
        }
        Some(engine) if a.cols() <= FEW_COLUMNS && 4 * count > a.rows() => {
            let sources = permutation_of(a.rows(), pivots, first, descending);
            engine.permute(a, engine.upload(sources.as_slice())?.view())
        }
        Some(engine) => engine.launch_swaps(a, engine.upload(pivots)?.view(), first, descending),
    }
}

impl Engine<'_> {
    /// [`swap_rows`], with the pivots on the device.
    pub fn swap_rows<T: Scalar>(&self, a: MatMut<T>, pivots: MatRef<u32>, first: usize) -> Result<()> {
        self.launch_swaps(a, pivots, first, false)
    }

    fn launch_swaps<T: Scalar>(
        &self,
        a: MatMut<T>,
        pivots: MatRef<u32>,
        first: usize,
        descending: bool,
    ) -> Result<()> {
        assert!(first + pivots.rows() <= a.rows(), "{pivots:?} from row {first} overrun {a:?}");
        if a.is_empty() || pivots.is_empty() {
            return Ok(());
        }
        let threads = self.gpu.group_size(self.gpu.profile().blocks.panel_threads);
        let strip = if self.gpu.is_serial() { 4 } else { 128 / size_of::<T>() };
        let kernel = self.gpu.kernel::<T>(&SWAP_ROWS, &[("THREADS", threads), ("STRIP", strip)])?;
        let groups = a.cols().div_ceil(strip);
        let launch =
            Launch::new(&kernel).writes(a).reads(pivots).value(first as u32).value(u32::from(descending));
        // SAFETY: these are the kernel's arguments. Its first rows were checked above, and it checks the pivots.
        unsafe { launch.run(self.queue, groups, threads) }
    }

    fn permute<T: Scalar>(&self, a: MatMut<T>, sources: MatRef<u32>) -> Result<()> {
        let mut before = DeviceMatrix::scratch(self.queue, a.rows(), a.cols())?;
        self.queue.copy(&a, &mut before)?;
        Picks::Rows(List(sources, 0)).gather(self.queue, before.view(), a)
    }
}
