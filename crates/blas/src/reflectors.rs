//! Launching the small steps between the products of QR.

use tephrite_core::{Launch, MatMut, MatRef, Result, Scalar};
use tephrite_kernels::{TRIANGLE_NORMS, UNPACK_REFLECTORS, WEIGH_OVERLAPS};

use crate::Engine;

impl Engine<'_> {
    /// Writes out the reflectors that lie below the diagonal of `factors`, with their ones and zeros.
    pub fn unpack_reflectors<T: Scalar>(&self, factors: MatRef<T>, v: MatMut<T>) -> Result<()> {
        assert_eq!(factors.shape(), v.shape());
        let kernel = self.gpu.kernel::<T>(&UNPACK_REFLECTORS, &[])?;
        // SAFETY: these are the kernel's arguments, and their shapes were just checked.
        unsafe { self.for_each_entry(Launch::new(&kernel).reads(factors).writes(v), factors.shape()) }
    }

    /// Multiplies each row of `overlaps`, above the diagonal, by its `tau`, and makes `t` the diagonal matrix of these.
    pub fn weigh_overlaps<T: Scalar>(&self, tau: MatRef<T>, overlaps: MatMut<T>, t: MatMut<T>) -> Result<()> {
        let shape = (tau.rows(), tau.rows());
        assert!(tau.cols() == 1 && overlaps.shape() == shape && t.shape() == shape);
        let kernel = self.gpu.kernel::<T>(&WEIGH_OVERLAPS, &[])?;
        // SAFETY: these are the kernel's arguments, and their shapes were just checked.
        unsafe { self.for_each_entry(Launch::new(&kernel).reads(tau).writes(overlaps).writes(t), shape) }
    }

    /// The Euclidean norm of each column of an upper triangle.
    pub fn triangle_norms<T: Scalar>(&self, r: MatRef<T>, norms: MatMut<T>) -> Result<()> {
        let shape = norms.shape();
        assert!(r.rows() == r.cols() && shape == (r.cols(), 1));
        let kernel = self.gpu.kernel::<T>(&TRIANGLE_NORMS, &[])?;
        // SAFETY: these are the kernel's arguments, and their shapes were just checked.
        unsafe { self.for_each_entry(Launch::new(&kernel).reads(r).writes(norms), shape) }
    }
}
