//! An array that exists twice: on the device for us, and on the host for the system's BLAS.

use std::cell::Cell;

use tephrite::{Buffer, Context, MatMut, MatRef, Scalar, VecMut, VecRef};
use tephrite_testing::{nan, same_bits};

/// A column-major matrix among NaNs. A vector is a matrix of one row.
pub struct Twin<T> {
    cx: &'static Context,
    on_device: Buffer<T>,
    on_host: Vec<Cell<T>>,
    offset: usize,
    shape: (usize, usize),
    /// The leading dimension, or the increment.
    pub step: i32,
}

impl<T: Scalar> Twin<T> {
    pub fn matrix(
        cx: &'static Context,
        offset: usize,
        shape: (usize, usize),
        ld: usize,
        entry: impl Fn(usize, usize) -> T,
    ) -> Self {
        let mut values = vec![nan(); offset + ld * shape.1 + 20];
        for col in 0..shape.1 {
            (0..shape.0).for_each(|row| values[offset + row + col * ld] = entry(row, col));
        }
        let on_device = Buffer::from_slice(cx, &values).unwrap();
        Self {
            cx,
            on_device,
            on_host: values.into_iter().map(Cell::new).collect(),
            offset,
            shape,
            step: super::int(ld),
        }
    }

    /// `values` are in the order of their addresses.
    pub fn vector(cx: &'static Context, offset: usize, step: i32, values: Vec<T>) -> Self {
        Self {
            step,
            ..Self::matrix(cx, offset, (1, values.len()), step.unsigned_abs() as usize, |_, i| values[i])
        }
    }

    pub fn as_vector(&self) -> VecRef<'_, T> {
        self.on_device.vector(self.offset, self.shape.1, self.step as isize).unwrap()
    }

    pub fn as_vector_mut(&mut self) -> VecMut<'_, T> {
        self.on_device.vector_mut(self.offset, self.shape.1, self.step as isize).unwrap()
    }

    pub fn as_matrix(&self) -> MatRef<'_, T> {
        self.on_device.matrix(self.offset, self.shape.0, self.shape.1, self.step as usize).unwrap()
    }

    pub fn as_matrix_mut(&mut self) -> MatMut<'_, T> {
        self.on_device.matrix_mut(self.offset, self.shape.0, self.shape.1, self.step as usize).unwrap()
    }

    /// What Fortran takes, and may write through.
    pub fn array(&self) -> &[Cell<T>] {
        &self.on_host[self.offset..]
    }

    /// The host's elements of a vector, in its own order.
    pub fn elements(&self) -> Vec<T> {
        let stored =
            self.array().iter().step_by(self.step.unsigned_abs() as usize).take(self.shape.1).map(Cell::get);
        if self.step < 0 { stored.rev().collect() } else { stored.collect() }
    }

    /// Conjugates the host's copy, where Fortran has no option for it.
    pub fn conjugate_host_if(&self, wanted: bool) {
        self.on_host.iter().filter(|_| wanted).for_each(|value| value.set(value.get().conj()));
    }

    /// Panics unless the two copies are equal, and the NaNs in both untouched.
    #[track_caller]
    pub fn assert_agrees(&self) {
        let found = self.on_device.to_vec(self.cx.queue()).unwrap();
        for (at, (found, expected)) in found.into_iter().zip(self.on_host.iter().map(Cell::get)).enumerate() {
            assert!(
                found == expected || same_bits(&[found], &[expected]),
                "element {at} is {found}, not {expected}"
            );
        }
    }
}
