//! The register-blocked product `C += alpha A B`.

use tephrite_core::Scalar;

use super::vector::Vector;
use super::{Factor, parts};

/// `A`, or the transpose of `B`, as a sequence of strips that are each one tile across. Strides count elements.
#[derive(Clone, Copy)]
pub(super) struct Strips<T> {
    pub start: *const T,
    pub strip_stride: usize,
    /// Across a strip. It must be 1 in `A`.
    pub line_stride: usize,
    pub depth_stride: usize,
    pub conjugated: bool,
}

/// The operands of one product. `C` is column-major.
pub(super) struct Product<T> {
    pub rows: usize,
    pub cols: usize,
    pub depth: usize,
    pub alpha: T,
    pub a: Strips<T>,
    pub b: Strips<T>,
    pub c: *mut T,
    pub ldc: usize,
}

/// Adds the product, in tiles that keep `WIDTH` columns of `HEIGHT` vectors of sums in registers. A complex column takes two.
///
/// # Safety
/// The CPU must support `V`, the operands must be valid for their shapes, and `C` must overlap no other.
#[inline(always)]
pub(super) unsafe fn add_product<
    T: Scalar,
    V: Vector<Real = T::Real>,
    const HEIGHT: usize,
    const WIDTH: usize,
>(
    p: &Product<T>,
) {
    let tile_cols = WIDTH / parts::<T>();
    let mut col = 0;
    while col < p.cols {
        let b =
            p.b.start.wrapping_add(col / tile_cols * p.b.strip_stride + col % tile_cols * p.b.line_stride);
        let c = p.c.wrapping_add(col * p.ldc);
        let left = (p.cols - col) * parts::<T>();
        // SAFETY: each arm covers no more columns than are left, all in one strip of B.
        col += unsafe {
            match left {
                _ if left >= WIDTH => add_columns::<T, V, HEIGHT, WIDTH>(p, b, c),
                4.. if WIDTH > 4 => add_columns::<T, V, HEIGHT, 4>(p, b, c),
                1 if parts::<T>() == 1 => add_columns::<T, V, HEIGHT, 1>(p, b, c),
                _ => add_columns::<T, V, HEIGHT, 2>(p, b, c),
            }
        };
    }
}

/// Runs down the columns of `C` that start at `c`, and returns how many they are.
#[inline(always)]
unsafe fn add_columns<T: Scalar, V: Vector<Real = T::Real>, const HEIGHT: usize, const WIDTH: usize>(
    p: &Product<T>,
    b: *const T,
    mut c: *mut T,
) -> usize {
    let per_vector = V::LANES / parts::<T>();
    let (mut a, mut rows) = (p.a.start, p.rows);
    while rows >= HEIGHT * per_vector {
        // SAFETY: a whole tile of rows is left.
        unsafe { add_tile::<T, V, HEIGHT, WIDTH>(p, a, b, c, V::LANES) };
        a = a.wrapping_add(p.a.strip_stride);
        c = c.wrapping_add(HEIGHT * per_vector);
        rows -= HEIGHT * per_vector;
    }
    while rows > 0 {
        let count = rows.min(per_vector);
        // SAFETY: only the lanes of the `count` rows are touched, which lie in the last strip of A.
        unsafe { add_tile::<T, V, 1, WIDTH>(p, a, b, c, count * parts::<T>()) };
        (a, c, rows) = (a.wrapping_add(count), c.wrapping_add(count), rows - count);
    }
    WIDTH / parts::<T>()
}

/// One tile, `HEIGHT` vectors tall. One of a single vector touches only its first `lanes` lanes.
#[inline(always)]
#[allow(clippy::needless_range_loop, reason = "plain counted loops unroll reliably")]
unsafe fn add_tile<T: Scalar, V: Vector<Real = T::Real>, const HEIGHT: usize, const WIDTH: usize>(
    p: &Product<T>,
    mut a: *const T,
    mut b: *const T,
    c: *mut T,
    lanes: usize,
) {
    let parts = parts::<T>();
    let in_c = |vector: usize, col: usize| {
        c.wrapping_add(col * p.ldc).cast::<T::Real>().wrapping_add(vector * V::LANES)
    };
    // SAFETY: every address lies in the tile's rows of A and C and its columns of B and C.
    unsafe {
        if HEIGHT > 1 && p.depth >= 32 {
            for col in 0..WIDTH / parts {
                for vector in 0..HEIGHT {
                    V::prefetch(in_c(vector, col));
                }
                V::prefetch(in_c(HEIGHT, col).wrapping_sub(1));
            }
        }

        let zero = V::splat(T::Real::ZERO);
        let mut sums = [[zero; HEIGHT]; WIDTH];
        for _ in 0..p.depth {
            let mut column = [zero; HEIGHT];
            for vector in 0..HEIGHT {
                let from = a.cast::<T::Real>().add(vector * V::LANES);
                column[vector] = if HEIGHT == 1 { V::load_first(from, lanes) } else { V::load(from) };
            }
            for sum in 0..WIDTH {
                let factor =
                    V::splat(*b.add(sum / parts * p.b.line_stride).cast::<T::Real>().add(sum % parts));
                for vector in 0..HEIGHT {
                    sums[sum][vector] = column[vector].mul_add(factor, sums[sum][vector]);
                }
            }
            (a, b) = (a.wrapping_add(p.a.depth_stride), b.wrapping_add(p.b.depth_stride));
        }

        // Conjugation only changes the signs with which the sums by Re B and by Im B combine.
        let sign = |negative: bool| if negative { -T::Real::ONE } else { T::Real::ONE };
        let signs_by_re = V::alternate(T::Real::ONE, sign(p.a.conjugated));
        let signs_by_im = V::alternate(sign(p.a.conjugated == p.b.conjugated), sign(p.b.conjugated));
        let alpha = Factor::<T, V>::new(p.alpha);
        for col in 0..WIDTH / parts {
            for vector in 0..HEIGHT {
                let mut sum = sums[col * parts][vector];
                if parts == 2 {
                    sum = sums[col * 2 + 1][vector].swap_pairs().mul_add(signs_by_im, sum.mul(signs_by_re));
                }
                let place = in_c(vector, col);
                if HEIGHT == 1 {
                    alpha.times_plus(sum, V::load_first(place, lanes)).store_first(place, lanes);
                } else {
                    alpha.times_plus(sum, V::load(place)).store(place);
                }
            }
        }
    }
}
