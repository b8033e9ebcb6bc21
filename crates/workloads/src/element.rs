//! The five types of element, as values.

use tephrite::blas::{self, KernelPath};
use tephrite::{Complex32, Complex64, Context, Device, Precision, f16};

/// What a workload's matrices hold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ElementType {
    /// `f64`.
    Double,
    /// `f32`.
    Single,
    /// `Complex64`.
    DoubleComplex,
    /// `Complex32`.
    Complex,
    /// `f16`, with arithmetic in single precision.
    Half,
}

impl ElementType {
    /// The most used first.
    pub const ALL: [Self; 5] = [Self::Double, Self::Single, Self::DoubleComplex, Self::Complex, Self::Half];

    /// The type that a letter names, in either case.
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        let is_named = |element: &Self| text.eq_ignore_ascii_case(&element.letter().to_string());
        Self::ALL.into_iter().find(is_named).ok_or("use h, s, d, c or z")
    }

    /// Its letter in the names of the BLAS.
    pub fn letter(self) -> char {
        if self == Self::Half { 'h' } else { self.arithmetic().letter() }
    }

    /// The precision that it is computed in.
    pub fn arithmetic(self) -> Precision {
        match self {
            Self::Double => Precision::F64,
            Self::Single | Self::Half => Precision::F32,
            Self::DoubleComplex => Precision::C64,
            Self::Complex => Precision::C32,
        }
    }

    /// The size of an element.
    pub fn bytes(self) -> usize {
        match self {
            Self::Half => 2,
            Self::Single => 4,
            Self::Double | Self::Complex => 8,
            Self::DoubleComplex => 16,
        }
    }

    /// The context's device, if it can hold this type.
    pub fn device(self, cx: &Context) -> Option<&Device> {
        if self.arithmetic().is_double() { cx.device_for::<f64>() } else { cx.device_for::<f32>() }
    }

    /// The kernels that multiply this type.
    pub fn kernel_path(self, cx: &Context) -> KernelPath {
        match self {
            Self::Double => blas::kernel_path::<f64>(cx),
            Self::Single => blas::kernel_path::<f32>(cx),
            Self::DoubleComplex => blas::kernel_path::<Complex64>(cx),
            Self::Complex => blas::kernel_path::<Complex32>(cx),
            Self::Half => blas::kernel_path::<f16>(cx),
        }
    }
}
