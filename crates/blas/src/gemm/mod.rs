//! Matrix products.

mod emulated;
mod half;
mod launch;
mod path;
mod product;
mod shape;
mod short_sums;
mod split;
mod three_m;
mod tiling;
mod watchdog;
mod ways;

use tephrite_core::{BatchMut, BatchRef, MatMut, MatRef, Queue, Result, Scalar, Triangle};

pub use self::half::gemm_f16;
pub use self::path::{KernelPath, kernel_path};
pub use self::product::Product;
pub use self::short_sums::DEPTH_OF_LARGEST_ERROR;
use self::three_m::ThreeM;
pub(crate) use self::ways::Way;
pub use self::ways::{Multiplier, Sharing};

/// `C = alpha A B + beta C`, for matrices or for strided batches of one length.
///
/// Transpose or conjugate through the views. With `beta = 0`, `C` is not read; with `alpha = 0`, nor are `A` and `B`.
pub fn gemm<'a, T: Scalar>(
    queue: &Queue,
    alpha: T,
    a: impl Into<BatchRef<'a, T>>,
    b: impl Into<BatchRef<'a, T>>,
    beta: T,
    c: impl Into<BatchMut<'a, T>>,
) -> Result<()> {
    Product::new(alpha, a, b, beta, c).run(queue)
}

/// [`gemm`] for each group `(alpha, A, B, beta, C)`, whose shapes may differ. All are checked before any is enqueued.
pub fn gemm_grouped<
    'a,
    T: Scalar,
    A: Into<BatchRef<'a, T>>,
    B: Into<BatchRef<'a, T>>,
    C: Into<BatchMut<'a, T>>,
>(
    queue: &Queue,
    groups: impl IntoIterator<Item = (T, A, B, T, C)>,
) -> Result<()> {
    let products: Vec<_> =
        groups.into_iter().map(|(alpha, a, b, beta, c)| Product::new(alpha, a, b, beta, c)).collect();
    products.iter().try_for_each(|product| product.check(queue).map(drop))?;
    products.into_iter().try_for_each(|product| product.run(queue))
}

/// [`gemm`] for the entries of `C` in `triangle`. The others are neither read nor written. `C` need not be square.
pub fn gemmt<'a, T: Scalar>(
    queue: &Queue,
    triangle: Triangle,
    alpha: T,
    a: impl Into<MatRef<'a, T>>,
    b: impl Into<MatRef<'a, T>>,
    beta: T,
    c: impl Into<MatMut<'a, T>>,
) -> Result<()> {
    Product::new(alpha, a.into(), b.into(), beta, c.into()).only(Some(triangle)).run(queue)
}

/// [`gemm`] with three real products in place of a complex one's four. Real types, and the CPU, use `gemm` itself.
///
/// To first order, each part of an entry errs by at most `2 (k + 4) u (|Re A| + |Im A|) (|Re B| + |Im B|)`, where
/// `u` is the unit roundoff. That is small beside the entry's scale, but an imaginary part that is much smaller
/// than the real one loses relative accuracy, which `gemm` keeps. The workspace is at most 9 x 4096² real numbers.
pub fn gemm_3m<'a, T: Scalar>(
    queue: &Queue,
    alpha: T,
    a: impl Into<MatRef<'a, T>>,
    b: impl Into<MatRef<'a, T>>,
    beta: T,
    c: impl Into<MatMut<'a, T>>,
) -> Result<()> {
    let product = Product::new(alpha, a.into(), b.into(), beta, c.into());
    match product.check(queue)? {
        Some(engine) if T::PRECISION.is_complex() && !product.only_scales() => {
            ways::multiply_by(&mut ThreeM::new(&engine, product.shape(), product.depth())?, &engine, product)
        }
        _ => product.run(queue),
    }
}

/// `0..len` in runs of `size`.
pub fn blocks(len: usize, size: usize) -> impl DoubleEndedIterator<Item = std::ops::Range<usize>> {
    (0..len).step_by(size).map(move |start| start..len.min(start + size))
}
