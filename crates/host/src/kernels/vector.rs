//! The few vector operations that the kernels are written in.

use tephrite_core::{Real, Scalar};

/// A register of reals. Complex numbers take two neighbouring lanes.
///
/// # Safety
/// Every method needs the instruction set of the implementing type. Those that take an address need the lanes
/// that they touch to be valid there; no alignment is required beyond the real type's.
pub(super) trait Vector: Copy {
    type Real: Real;
    const LANES: usize;

    /// `even` and `odd` in alternate lanes.
    unsafe fn alternate(even: Self::Real, odd: Self::Real) -> Self;
    unsafe fn splat(value: Self::Real) -> Self;
    unsafe fn load(from: *const Self::Real) -> Self;
    unsafe fn store(self, to: *mut Self::Real);
    /// Loads the first `lanes` lanes, at most all, and zeroes the others.
    unsafe fn load_first(from: *const Self::Real, lanes: usize) -> Self;
    unsafe fn store_first(self, to: *mut Self::Real, lanes: usize);
    unsafe fn add(self, other: Self) -> Self;
    unsafe fn mul(self, other: Self) -> Self;
    /// `self * factor + addend`.
    unsafe fn mul_add(self, factor: Self, addend: Self) -> Self;
    unsafe fn abs(self) -> Self;
    /// The larger in each lane, or `other` where either is NaN.
    unsafe fn max(self, other: Self) -> Self;
    /// Exchanges real and imaginary parts.
    unsafe fn swap_pairs(self) -> Self;
    /// One bit for each lane that is equal in both.
    unsafe fn equal_lanes(self, other: Self) -> u32;
    /// Hints that the cache line at `address`, which need not be valid, is wanted soon.
    #[inline(always)]
    unsafe fn prefetch(_address: *const Self::Real) {}
}

/// Plain arrays, which the compiler maps to whatever vectors every CPU of the target has.
impl<R: Real, const N: usize> Vector for [R; N] {
    type Real = R;
    const LANES: usize = N;

    #[inline(always)]
    unsafe fn alternate(even: R, odd: R) -> Self {
        std::array::from_fn(|lane| if lane % 2 == 0 { even } else { odd })
    }
    #[inline(always)]
    unsafe fn splat(value: R) -> Self {
        [value; N]
    }
    #[inline(always)]
    unsafe fn load(from: *const R) -> Self {
        // SAFETY: the caller vouches for all lanes.
        unsafe { from.cast::<Self>().read() }
    }
    #[inline(always)]
    unsafe fn store(self, to: *mut R) {
        // SAFETY: the caller vouches for all lanes.
        unsafe { to.cast::<Self>().write(self) }
    }
    #[inline(always)]
    unsafe fn load_first(from: *const R, lanes: usize) -> Self {
        // SAFETY: the caller vouches for the first `lanes` lanes.
        std::array::from_fn(|lane| if lane < lanes { unsafe { *from.add(lane) } } else { R::ZERO })
    }
    #[inline(always)]
    unsafe fn store_first(self, to: *mut R, lanes: usize) {
        for (lane, value) in self.into_iter().enumerate().take(lanes) {
            // SAFETY: the caller vouches for the first `lanes` lanes.
            unsafe { *to.add(lane) = value };
        }
    }
    #[inline(always)]
    unsafe fn add(self, other: Self) -> Self {
        std::array::from_fn(|lane| self[lane] + other[lane])
    }
    #[inline(always)]
    unsafe fn mul(self, other: Self) -> Self {
        std::array::from_fn(|lane| self[lane] * other[lane])
    }
    #[inline(always)]
    unsafe fn mul_add(self, factor: Self, addend: Self) -> Self {
        std::array::from_fn(|lane| self[lane] * factor[lane] + addend[lane])
    }
    #[inline(always)]
    unsafe fn abs(self) -> Self {
        self.map(Scalar::abs)
    }
    #[inline(always)]
    unsafe fn max(self, other: Self) -> Self {
        std::array::from_fn(|lane| if self[lane] > other[lane] { self[lane] } else { other[lane] })
    }
    #[inline(always)]
    unsafe fn swap_pairs(self) -> Self {
        std::array::from_fn(|lane| self[lane ^ 1])
    }
    #[inline(always)]
    unsafe fn equal_lanes(self, other: Self) -> u32 {
        (0..N).map(|lane| u32::from(self[lane] == other[lane]) << lane).sum()
    }
}
