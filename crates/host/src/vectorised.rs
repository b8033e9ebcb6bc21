//! Plain loops, compiled a second time for the wider vectors that a CPU may have.

use tephrite_core::Scalar;

/// Enough independent sums to fill the vectors.
pub(crate) const LANES: usize = 8;

/// Runs `job`, which must be inlined with all of its loops to gain.
#[inline(always)]
pub(crate) fn vectorised<R>(job: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        fn with_avx2<R>(job: impl FnOnce() -> R) -> R {
            job()
        }
        // SAFETY: the instruction set was just detected.
        return unsafe { with_avx2(job) };
    }
    job()
}

/// `y += factor x`, as far as both reach.
#[inline(always)]
pub(crate) fn add_multiple<T: Scalar>(y: &mut [T], factor: T, x: &[T]) {
    for (y, &x) in y.iter_mut().zip(x) {
        *y += factor * x;
    }
}

/// `x' y`, where `y` is no shorter than `x`.
#[inline(always)]
pub(crate) fn inner_product<T: Scalar>(x: &[T], y: &[T]) -> T {
    let ((x, x_rest), (y, y_rest)) = (x.as_chunks::<LANES>(), y[..x.len()].as_chunks::<LANES>());
    let mut sums = [T::ZERO; LANES];
    for (x, y) in x.iter().zip(y) {
        for lane in 0..LANES {
            sums[lane] += x[lane].conj() * y[lane];
        }
    }
    let mut sum = ((sums[0] + sums[4]) + (sums[2] + sums[6])) + ((sums[1] + sums[5]) + (sums[3] + sums[7]));
    for (&x, &y) in x_rest.iter().zip(y_rest) {
        sum += x.conj() * y;
    }
    sum
}
