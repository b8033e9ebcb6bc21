//! The vectorised inner loops, behind a safe table that is filled for the CPU at run time.
//!
//! The tables are statics, so the loops are compiled once, here, and not in each crate that calls a generic
//! routine.

mod column;
mod pack;
#[cfg(test)]
mod tests;
mod tile;
mod vector;
#[cfg(target_arch = "x86_64")]
mod x86;

use std::any::Any;
use std::sync::LazyLock;

use tephrite_core::{Complex32, Complex64, MatMut, MatRef, Precision, Real, Scalar};

use self::column::Factor;
use self::tile::{Product, Strips};
use self::vector::Vector;
use crate::scratch::Scratch;

/// How many reals make one `T`. The `const` blocks here keep calls out of the loops in a build for tests.
#[inline(always)]
const fn parts<T: Scalar>() -> usize {
    if const { T::PRECISION.is_complex() } { 2 } else { 1 }
}

/// The kernels for one precision. A table exists only if the CPU supports its instruction set.
pub(crate) struct Kernels<T> {
    tile_rows: usize,
    tile_cols: usize,
    add_product: unsafe fn(&Product<T>),
    pack_left: unsafe fn(MatRef<T>, &mut [T]),
    pack_right: unsafe fn(MatRef<T>, &mut [T]),
    scale: unsafe fn(T, &mut [T]),
    first_largest: unsafe fn(&[T]) -> Option<usize>,
    transpose: fn(MatRef<T>, MatMut<T>),
}

/// Defines a function that makes the table for one instruction set, whose registers hold so many vectors of sums.
macro_rules! instruction_set {
    ($name:ident, $height:literal x $width:literal $(, $features:literal)?) => {
        /// # Safety
        /// The CPU must support this instruction set, and `V` must need no other.
        unsafe fn $name<T: Scalar, V: Vector<Real = T::Real>>() -> Kernels<T> {
            $(#[target_feature(enable = $features)])?
            unsafe fn add_product<T: Scalar, V: Vector<Real = T::Real>>(product: &Product<T>) {
                // SAFETY: the caller's contract is the same.
                unsafe { tile::add_product::<T, V, $height, $width>(product) }
            }
            $(#[target_feature(enable = $features)])?
            unsafe fn pack_left<T: Scalar, V: Vector>(a: MatRef<T>, packed: &mut [T]) {
                pack::pack(a, $height * V::LANES / parts::<T>(), packed);
            }
            $(#[target_feature(enable = $features)])?
            unsafe fn pack_right<T: Scalar>(b: MatRef<T>, packed: &mut [T]) {
                pack::pack(b.t(), $width / parts::<T>(), packed);
            }
            $(#[target_feature(enable = $features)])?
            unsafe fn scale<T: Scalar, V: Vector<Real = T::Real>>(factor: T, x: &mut [T]) {
                // SAFETY: the caller's contract is the same.
                unsafe { column::scale::<T, V>(factor, x) }
            }
            $(#[target_feature(enable = $features)])?
            unsafe fn first_largest<T: Scalar, V: Vector<Real = T::Real>>(x: &[T]) -> Option<usize> {
                // SAFETY: the caller's contract is the same.
                unsafe { column::first_largest::<T, V>(x) }
            }
            Kernels {
                tile_rows: $height * V::LANES / parts::<T>(),
                tile_cols: $width / parts::<T>(),
                add_product: add_product::<T, V>,
                pack_left: pack_left::<T, V>,
                pack_right: pack_right::<T>,
                scale: scale::<T, V>,
                first_largest: first_largest::<T, V>,
                transpose: pack::transpose::<T>,
            }
        }
    };
}

instruction_set!(portable, 3 x 4);
// 3 x 4 would need every register, and the compiler would keep a sum in memory.
#[cfg(target_arch = "x86_64")]
instruction_set!(avx2, 2 x 6, "avx2,fma");
#[cfg(target_arch = "x86_64")]
instruction_set!(avx512, 3 x 8, "avx512f");

/// Every table that this CPU can run, the quickest first.
macro_rules! supported {
    ($portable:ty, $avx2:ident, $avx512:ident) => {
        LazyLock::new(|| {
            // SAFETY: arrays need no special instructions.
            let fallback = unsafe { portable::<_, $portable>() };
            #[cfg(target_arch = "x86_64")]
            let tables = [
                is_x86_feature_detected!("avx512f")
                    // SAFETY: the instruction set was just detected.
                    .then(|| unsafe { avx512::<_, std::arch::x86_64::$avx512>() }),
                (is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma"))
                    // SAFETY: both instruction sets were just detected.
                    .then(|| unsafe { avx2::<_, std::arch::x86_64::$avx2>() }),
                Some(fallback),
            ];
            #[cfg(not(target_arch = "x86_64"))]
            let tables = [Some(fallback)];
            tables.into_iter().flatten().collect()
        })
    };
}

static F32: LazyLock<Vec<Kernels<f32>>> = supported!([f32; 4], __m256, __m512);
static F64: LazyLock<Vec<Kernels<f64>>> = supported!([f64; 2], __m256d, __m512d);
static C32: LazyLock<Vec<Kernels<Complex32>>> = supported!([f32; 4], __m256, __m512);
static C64: LazyLock<Vec<Kernels<Complex64>>> = supported!([f64; 2], __m256d, __m512d);

/// A factor of a product as the kernel reads it: the view itself, or a packed copy.
pub(crate) struct Operand<'a, T> {
    view: MatRef<'a, T>,
    packed: Option<Scratch<T>>,
}

impl<'a, T> From<MatRef<'a, T>> for Operand<'a, T> {
    fn from(view: MatRef<'a, T>) -> Self {
        Self { view, packed: None }
    }
}

impl<T: Scalar> Operand<'_, T> {
    /// The strips of `lines`, which is the view or its transpose.
    #[inline]
    fn strips(&self, lines: MatRef<T>, height: usize) -> Strips<T> {
        let (start, strip_stride, (line_stride, depth_stride)) = match &self.packed {
            Some(packed) => {
                assert!(packed.len() >= lines.rows().next_multiple_of(height) * lines.cols());
                (packed.as_ptr(), height * lines.cols(), (1, height))
            }
            None => (lines.as_ptr(), height.wrapping_mul(lines.strides().0), lines.strides()),
        };
        Strips { start, strip_stride, line_stride, depth_stride, conjugated: lines.is_conjugated() }
    }
}

impl<T: Scalar> Kernels<T> {
    /// The quickest kernels for this CPU.
    #[inline]
    pub fn get() -> &'static Self {
        &Self::supported()[0]
    }

    #[inline]
    fn supported() -> &'static [Self] {
        let tables: &dyn Any = match T::PRECISION {
            Precision::F32 => &*F32,
            Precision::F64 => &*F64,
            Precision::C32 => &*C32,
            _ => &*C64,
        };
        tables.downcast_ref::<Vec<Self>>().expect("each precision has its tables")
    }

    /// Packs the left factor of a product, which must not be empty.
    pub fn pack_left<'a>(&self, a: MatRef<'a, T>) -> Operand<'a, T> {
        let mut packed = Scratch::packed(a.rows().next_multiple_of(self.tile_rows), a.cols());
        // SAFETY: the CPU supports this table.
        unsafe { (self.pack_left)(a, &mut packed) };
        Operand { view: a, packed: Some(packed) }
    }

    /// Packs the right factor of a product, which must not be empty.
    pub fn pack_right<'a>(&self, b: MatRef<'a, T>) -> Operand<'a, T> {
        let mut packed = Scratch::packed(b.cols().next_multiple_of(self.tile_cols), b.rows());
        // SAFETY: the CPU supports this table.
        unsafe { (self.pack_right)(b, &mut packed) };
        Operand { view: b, packed: Some(packed) }
    }

    /// `C += alpha A B` with no blocking for the caches. `C`, and `A` unless packed, must be column-major.
    #[inline]
    pub fn add_product(&self, alpha: T, a: &Operand<T>, b: &Operand<T>, mut c: MatMut<T>) {
        let ((rows, cols), depth) = (c.shape(), a.view.cols());
        assert!(a.view.rows() == rows && b.view.shape() == (depth, cols));
        let (a, b) = (a.strips(a.view, self.tile_rows), b.strips(b.view.t(), self.tile_cols));
        let (c_row_stride, ldc) = c.view().strides();
        assert!(a.line_stride == 1 && c_row_stride == 1);
        // SAFETY: the CPU supports this table, the shapes and strides were checked, and C is exclusive.
        unsafe { (self.add_product)(&Product { rows, cols, depth, alpha, a, b, c: c.as_mut_ptr(), ldc }) }
    }

    /// `x := factor x`.
    pub fn scale(&self, factor: T, x: &mut [T]) {
        // SAFETY: the CPU supports this table.
        unsafe { (self.scale)(factor, x) }
    }

    /// `x := x / divisor`, through the reciprocal where that neither overflows nor loses digits.
    pub fn divide(&self, x: &mut [T], divisor: T) {
        let (size, smallest) = (divisor.abs1(), T::Real::MIN_POSITIVE);
        if size >= smallest && size * smallest <= T::Real::ONE {
            self.scale(T::ONE.divide(divisor), x);
        } else {
            x.iter_mut().for_each(|entry| *entry = entry.divide(divisor));
        }
    }

    /// The index of the first entry with the largest `abs1`, unless there is nothing but NaN.
    pub fn first_largest(&self, x: &[T]) -> Option<usize> {
        // SAFETY: the CPU supports this table.
        unsafe { (self.first_largest)(x) }
    }

    /// `target := source'`, for column-major views and without conjugation.
    pub fn transpose(&self, source: MatRef<T>, target: MatMut<T>) {
        (self.transpose)(source, target);
    }
}
