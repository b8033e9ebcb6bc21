//! Measuring the solved systems of a batch on the device, so that none need come back to be judged.

use tephrite_core::internal::*;
use tephrite_core::{BatchMut, BatchRef, DeviceMatrix, Launch, Result, Scalar};
use tephrite_kernels::BATCHED_FIGURES;

use crate::Engine;

/// How many `batched_figures.cl` finds.
const COUNT: usize = 11;

/// What is known of one system `A X = B`. Sizes of lines are sums of moduli, and NaN if an entry is.
#[derive(Clone, Copy, Debug)]
pub struct Figures {
    /// The 1-norm of `A`.
    pub norm: f64,
    /// The largest modulus in the `U` of LU.
    pub largest_in_u: f64,
    /// The smallest row or column of `A` that is not zero.
    pub least_line: f64,
    /// The largest column of `B`, and the smallest that is not zero.
    pub sides: [f64; 2],
    /// Whether `X` is not finite, or has a column of zeros where `B` has none.
    pub is_lost: bool,
    /// Whether `A` has an entry below its diagonal.
    pub has_below: bool,
    /// Whether it has one above.
    pub has_above: bool,
    /// The estimated reciprocal of its condition number.
    pub rcond: f64,
}

impl Engine<'_> {
    /// Those of each member, given the factors of LU, or else the lower triangles of `A` and of Cholesky's factors.
    ///
    /// Without `B`, each `X` is an inverse, and is made exactly Hermitian or symmetric if its `A` is.
    pub fn batched_figures<T: Scalar>(
        &self,
        a: BatchRef<T>,
        (factors, is_lu): (BatchRef<T>, bool),
        b: Option<BatchRef<T>>,
        x: BatchMut<T>,
    ) -> Result<Vec<Figures>> {
        let ((order, _), count, sides) = (a.shape(), a.len(), b.unwrap_or(a));
        assert!(
            (1..=self.batched_order()).contains(&order)
                && [a.shape(), factors.shape()] == [(order, order); 2]
        );
        assert!([factors.len(), sides.len(), x.len()] == [count; 3] && sides.shape() == (order, x.shape().1));
        assert_eq!(x.shape().0, order);
        let (threads, mut found) =
            (self.row_threads(order, false), DeviceMatrix::scratch(self.queue, COUNT, count)?);
        let kernel = self.gpu.kernel::<T>(&BATCHED_FIGURES, &[("THREADS", threads), ("SET", 1)])?;
        let launch = Launch::new(&kernel).reads_batch(a).reads_batch(factors).value(u32::from(is_lu));
        let launch =
            launch.reads_batch(sides).writes_batch(x).value(u32::from(b.is_none())).writes(&mut found);
        // SAFETY: these are the kernel's arguments, their shapes were checked, and each row has a thread.
        unsafe { launch.run(self.queue, count, threads) }?;
        let of_member = |column: &[T]| {
            let figure = |row: usize| -> f64 { column[row].re().into() };
            Figures {
                norm: figure(0),
                largest_in_u: figure(1),
                least_line: -figure(2),
                sides: [figure(3), -figure(4)],
                is_lost: figure(5) != 0.0,
                has_below: figure(6) != 0.0,
                has_above: figure(7) != 0.0,
                rcond: figure(10),
            }
        };
        Ok(found.to_host(self.queue)?.as_slice().chunks(COUNT).map(of_member).collect())
    }
}
