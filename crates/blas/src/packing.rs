//! The build parameters of the kernels that use `pack.cl`.

use std::marker::PhantomData;

use tephrite_core::device::Gpu;
use tephrite_core::{Kernel, Result, Scalar};
use tephrite_kernels::Source;

/// How a family of kernels, such as `gemv.n`, runs through memory.
pub(crate) struct Packing<'q, T> {
    gpu: &'q Gpu,
    family: &'static str,
    /// A power of two.
    pub threads: usize,
    /// The packs that a thread has in flight: a power of two.
    pub depth: usize,
    element: PhantomData<T>,
}

impl<'q, T: Scalar> Packing<'q, T> {
    pub fn new(gpu: &'q Gpu, family: &'static str, depth: usize) -> Self {
        let mut packing = Self {
            gpu,
            family,
            threads: gpu.profile().blocks.streaming_threads,
            depth,
            element: PhantomData,
        };
        // A tile must stay well within the margin that `Launch` leaves below 2^31.
        packing.threads = gpu.group_size(packing.tuned_power("threads", packing.threads, 512));
        packing.depth = packing.tuned_power("depth", depth, 16).min(4096 / packing.threads);
        packing
    }

    /// A parameter of this family and precision, as a power of two up to `most`.
    pub fn tuned_power(&self, name: &str, built_in: usize, most: usize) -> usize {
        1 << self.tuned(name, built_in).min(most).ilog2()
    }

    fn tuned(&self, name: &str, built_in: usize) -> usize {
        self.gpu.tuned(format_args!("{}{}.{name}", T::PRECISION.letter(), self.family), built_in).max(1)
    }

    /// How many work-groups keep the device busy to the end.
    pub fn enough_groups(&self, per_unit: usize) -> usize {
        self.gpu.device().compute_units() * self.tuned("groups_per_unit", per_unit).min(1 << 12)
    }

    /// Whether a work-group is one thread, as suits a CPU.
    pub fn is_serial(&self) -> bool {
        self.threads == 1
    }

    pub fn per_pack(&self) -> usize {
        (if self.is_serial() { 64 } else { 16 }) / size_of::<T>()
    }

    /// The elements that a work-group has in flight.
    pub fn tile(&self) -> usize {
        self.threads * self.depth * self.per_pack()
    }

    /// The fewest elements that are worth a work-group of their own.
    pub fn least_work(&self) -> usize {
        if self.is_serial() { (128 << 10) / size_of::<T>() } else { self.tile() }
    }

    /// `aligned` promises what `ALIGNED` does.
    pub fn kernel(&self, source: &Source, aligned: bool, more: &[(&'static str, usize)]) -> Result<Kernel> {
        // Where it would gain nothing, a second variant is not worth compiling.
        let aligned = aligned && !self.is_serial() && self.per_pack() > 1;
        let defines = [("THREADS", self.threads), ("DEPTH", self.depth), ("ALIGNED", aligned.into())];
        self.gpu.kernel::<T>(source, &[&defines, more].concat())
    }
}
