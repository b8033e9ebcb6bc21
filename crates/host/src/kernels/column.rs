//! Passes over one column: scaling and the pivot search.

use std::marker::PhantomData;

use tephrite_core::Scalar;

use super::parts;
use super::vector::Vector;

/// A scalar, laid out to multiply vectors. Its methods need a CPU that supports `V`.
pub(super) struct Factor<T, V> {
    re: V,
    /// The imaginary part, negated in the real lanes.
    im: V,
    scalar: PhantomData<T>,
}

impl<T: Scalar, V: Vector<Real = T::Real>> Factor<T, V> {
    #[inline(always)]
    pub unsafe fn new(value: T) -> Self {
        // SAFETY: the caller vouches for the CPU.
        unsafe {
            Self { re: V::splat(value.re()), im: V::alternate(-value.im(), value.im()), scalar: PhantomData }
        }
    }

    #[inline(always)]
    unsafe fn times(&self, x: V) -> V {
        // SAFETY: the caller vouches for the CPU.
        unsafe { self.plus_imaginary_term(x, x.mul(self.re)) }
    }

    #[inline(always)]
    pub unsafe fn times_plus(&self, x: V, addend: V) -> V {
        // SAFETY: the caller vouches for the CPU.
        unsafe { self.plus_imaginary_term(x, x.mul_add(self.re, addend)) }
    }

    #[inline(always)]
    unsafe fn plus_imaginary_term(&self, x: V, sum: V) -> V {
        // SAFETY: the caller vouches for the CPU.
        if parts::<T>() == 2 { unsafe { x.swap_pairs().mul_add(self.im, sum) } } else { sum }
    }
}

/// `x := factor x`.
///
/// # Safety
/// The CPU must support `V`.
#[inline(always)]
pub(super) unsafe fn scale<T: Scalar, V: Vector<Real = T::Real>>(factor: T, x: &mut [T]) {
    let mut chunks = bytemuck::cast_slice_mut::<T, T::Real>(x).chunks_exact_mut(V::LANES);
    // SAFETY: each access covers exactly one chunk.
    unsafe {
        let factor = Factor::<T, V>::new(factor);
        for chunk in &mut chunks {
            factor.times(V::load(chunk.as_ptr())).store(chunk.as_mut_ptr());
        }
        let rest = chunks.into_remainder();
        if !rest.is_empty() {
            factor.times(V::load_first(rest.as_ptr(), rest.len())).store_first(rest.as_mut_ptr(), rest.len());
        }
    }
}

/// The index of the first entry with the largest `abs1`, passing over NaN.
///
/// # Safety
/// The CPU must support `V`.
#[inline(always)]
pub(super) unsafe fn first_largest<T: Scalar, V: Vector<Real = T::Real>>(x: &[T]) -> Option<usize> {
    /// Independent maxima, to hide the latency of each.
    const CHAINS: usize = 4;
    const MOST_LANES: usize = 16;
    let per_vector = V::LANES / parts::<T>();
    let (bulk, tail) = x.split_at(x.len() - x.len() % (CHAINS * per_vector));
    let (mut largest, mut index) = (-T::Real::ONE, None);

    // Finding the maximum and then its place is quicker than carrying indices along.
    if !bulk.is_empty() {
        // SAFETY: every load covers one chunk of `per_vector` entries, and `lanes` holds any vector.
        unsafe {
            let mut maxima = [V::splat(largest); CHAINS];
            for group in bulk.chunks_exact(CHAINS * per_vector) {
                for (chain, maximum) in maxima.iter_mut().enumerate() {
                    *maximum = sizes::<T, V>(group[chain * per_vector..].as_ptr()).max(*maximum);
                }
            }
            let mut lanes = [largest; MOST_LANES];
            maxima[0].max(maxima[1]).max(maxima[2].max(maxima[3])).store(lanes.as_mut_ptr());
            largest = lanes[..V::LANES].iter().fold(largest, |a, &b| if b > a { b } else { a });

            for (number, chunk) in bulk.chunks_exact(per_vector).enumerate() {
                let hits = sizes::<T, V>(chunk.as_ptr()).equal_lanes(V::splat(largest));
                if hits != 0 {
                    index = Some(number * per_vector + hits.trailing_zeros() as usize / parts::<T>());
                    break;
                }
            }
        }
    }
    for (offset, entry) in tail.iter().enumerate() {
        if entry.abs1() > largest {
            (largest, index) = (entry.abs1(), Some(bulk.len() + offset));
        }
    }
    index
}

/// The `abs1` of one vector of entries, in each of an entry's lanes.
#[inline(always)]
unsafe fn sizes<T: Scalar, V: Vector<Real = T::Real>>(entries: *const T) -> V {
    // SAFETY: the caller vouches for the CPU and for a whole vector at `entries`.
    unsafe {
        let moduli = V::load(entries.cast()).abs();
        if parts::<T>() == 2 { moduli.add(moduli.swap_pairs()) } else { moduli }
    }
}
