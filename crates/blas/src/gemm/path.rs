//! Which GEMM kernel a device gets.

use std::fmt;

use tephrite_core::{Context, Float, Matrix, Result, Scalar, f16};

use super::Product;
use crate::Engine;

/// The code that multiplies matrices of one type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum KernelPath {
    /// The CPU, without OpenCL.
    Host,
    /// The kernel for any OpenCL 1.2 device.
    Portable,
    /// NVIDIA's tensor cores: for double precision on the A100, H100 and B200, and for half from compute capability 8.0 on.
    TensorCore,
}

impl fmt::Display for KernelPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Host => "host",
            Self::Portable => "portable",
            Self::TensorCore => "tensor-core",
        })
    }
}

/// The code that multiplies matrices of `T` in this context. Tensor cores are taken after a self-check.
pub fn kernel_path<T: Float>(cx: &Context) -> KernelPath {
    let path = |engine: Engine| {
        if size_of::<T>() == size_of::<f16>() {
            engine.half_tensor_cores().map_or(KernelPath::Portable, |_| KernelPath::TensorCore)
        } else {
            engine.kernel_path::<T::Wide>()
        }
    };
    Engine::of::<T>(cx.queue()).map_or(KernelPath::Host, path)
}

impl Engine<'_> {
    /// As [`kernel_path`].
    pub fn kernel_path<T: Scalar>(&self) -> KernelPath {
        let is_candidate = T::PRECISION.is_double() && self.gpu.profile().instructions.fp64_products;
        let check = |engine: Engine| engine.tensor_cores_are_right::<T>();
        if is_candidate && self.passes_self_check("the tensor-core GEMM", T::PRECISION, check) {
            KernelPath::TensorCore
        } else {
            KernelPath::Portable
        }
    }

    /// Small whole numbers make the right product exact.
    fn tensor_cores_are_right<T: Scalar>(&self) -> Result<bool> {
        let whole = |rows, cols| {
            Matrix::from_fn(rows, cols, |i, j| {
                T::from_f64(((7 * i + 3 * j) % 11) as f64 - 5.0, ((i * j) % 5) as f64)
            })
        };
        let (a, b, mut expected) = (whole(134, 104)?, whole(104, 131)?, whole(134, 131)?);
        let (device_a, device_b, mut found) = (self.upload(&a)?, self.upload(&b)?, self.upload(&expected)?);
        let product = Product::subtracting(device_a.view(), device_b.view(), found.view_mut());
        // On one multiprocessor it takes the large tiles, which ask the most of the driver.
        self.within(1).open_product(product, KernelPath::TensorCore)?;
        tephrite_host::gemm(-T::ONE, a.view(), b.view(), T::ONE, expected.view_mut());
        Ok(found.to_host(self.queue)? == expected)
    }
}
