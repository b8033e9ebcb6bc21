//! The merges of divide and conquer.

use tephrite_core::{Launch, MatMut, Matrix, Real, Result};
use tephrite_host::{BandKind, Merge, Root, Secular};
use tephrite_kernels::{MERGE_ROTATIONS, MERGE_VECTORS, SECULAR_NORMS, SECULAR_ROOTS, SECULAR_WEIGHTS};

use crate::Engine;

/// The columns of `table` in `secular.cl`, of which so many are given.
const FIELDS: usize = 10;
const GIVEN: usize = 4;

impl Engine<'_> {
    /// [`Secular::solve`], in the precision of `R`. It waits for the result.
    pub fn solve_secular<R: Real>(&self, problem: &mut Secular) -> Result<Vec<Root>> {
        let (count, threads) =
            (problem.poles.len(), self.gpu.group_size(if self.gpu.is_serial() { 8 } else { 64 }));
        let given = [&problem.poles, &problem.weights, &problem.ends[0], &problem.ends[1]];
        let entry = |row: usize, field: usize| R::round_from(given.get(field).map_or(0.0, |list| list[row]));
        let mut table = self.upload(&Matrix::from_fn(count, FIELDS, entry)?)?;
        for source in [&SECULAR_ROOTS, &SECULAR_WEIGHTS, &SECULAR_NORMS] {
            let kernel = self.gpu.kernel::<R>(source, &[("THREADS", threads)])?;
            let launch = Launch::new(&kernel).writes(&mut table).value(R::round_from(problem.total_weight()));
            let launch = launch.value(u32::from(problem.kind == BandKind::General));
            // SAFETY: these are the arguments of all three kernels, and each work-group has its row.
            unsafe { launch.run(self.queue, count, threads) }?;
        }
        let table = table.to_host(self.queue)?;
        let found = |row: usize| {
            let [weight, origin, offset, factor, first, last] =
                std::array::from_fn(|field| table[(row, GIVEN + field)].into());
            problem.weights[row] = weight;
            Root { origin, offset, factor, ends: [first, last] }
        };
        Ok((0..count).map(found).collect())
    }

    /// [`Merge::write`], for tables on the device. Row-major vectors are the fastest.
    pub fn write_merge<R: Real>(&self, merge: Merge<R>, vectors: MatMut<R>) -> Result<()> {
        let Merge { kind, poles, roots, rotations } = merge;
        assert!(
            poles.shape() == (vectors.rows(), 2)
                && roots.shape() == (vectors.cols(), 3)
                && rotations.cols() == 4
        );
        let (mut vectors, kernel) = (vectors.t(), self.gpu.kernel::<R>(&MERGE_VECTORS, &[])?);
        let shape = vectors.shape();
        let launch = Launch::new(&kernel).reads(poles).reads(roots).writes(&mut vectors);
        // SAFETY: these are the kernel's arguments, and their shapes were just checked.
        unsafe { self.for_each_entry(launch.value(u32::from(kind == BandKind::General)), shape) }?;
        if rotations.is_empty() {
            return Ok(());
        }
        let kernel = self.gpu.kernel::<R>(&MERGE_ROTATIONS, &[])?;
        // SAFETY: these are the kernel's arguments, and it checks the rows that the rotations name.
        unsafe { self.for_each_entry(Launch::new(&kernel).reads(rotations).writes(vectors), (shape.0, 1)) }
    }
}
