//! Scaled residuals, as LAPACK's testers define them. They are computed on the CPU.

use tephrite_blas::gemm;
use tephrite_core::internal::*;
use tephrite_core::{Complex64, Context, MatRef, Matrix, Queue, Real, Result, Scalar, threads};

pub use crate::fit::fit_ratio;

/// A ratio passes below this.
pub const RATIO_LIMIT: f64 = 30.0;

/// The ratio of any LU grows with the order.
pub fn solve_ratio_limit(n: usize) -> f64 {
    RATIO_LIMIT.max(n as f64 / RATIO_LIMIT)
}

/// That of `T`.
pub fn unit_roundoff<T: Scalar>() -> f64 {
    T::Real::UNIT_ROUNDOFF.into()
}

/// The same number in double precision.
#[inline]
pub fn widen<T: Scalar>(value: T) -> Complex64 {
    Complex64::new(value.re().into(), value.im().into())
}

/// Whether it is free of infinities and NaN.
pub fn is_finite<T: Scalar>(matrix: &Matrix<T>) -> bool {
    tephrite_blas::is_finite(Context::host().queue(), None, matrix.view()) == Ok(true)
}

/// An entry between -1 and 1 of a vector that no ordinary matrix is blind to.
pub(crate) fn irregular(index: usize) -> f64 {
    ((index % 1013 * (index % 1013) % 1013) as f64 + 0.7 * index as f64 + 1.0).sin()
}

/// The larger of two ratios, where NaN counts as infinite.
pub fn worse(one: f64, other: f64) -> f64 {
    if one.is_nan() || other.is_nan() { f64::INFINITY } else { one.max(other) }
}

/// The largest `|b - A x| / (eps |A| |x|)` among the columns, in 1-norms. `a` is finite and in host memory.
pub fn solve_ratio<T: Scalar>(cx: &Context, a: MatRef<'_, T>, x: &Matrix<T>, b: &Matrix<T>) -> Result<f64> {
    const COLUMNS_AT_ONCE: usize = 256;
    if !is_finite(x) {
        return Ok(f64::INFINITY);
    }
    // Scaling x to about 1 / sqrt(|A|) keeps every product far from both ends of the range, with no copy of A.
    let (queue, shift) = (&on_cpu(cx), -exponent_of_largest(a) / 2);
    queue.settings().ensure_wanted()?;
    let norm_of_a = one_norm(a, shift);
    let mut ratio = 0.0;
    for first in (0..x.cols()).step_by(COLUMNS_AT_ONCE) {
        let shifts: Vec<i32> = (first..x.cols().min(first + COLUMNS_AT_ONCE))
            .map(|col| shift - exponent_of_largest(x.view().part(.., col..=col)))
            .collect();
        let scaled = |matrix: &Matrix<T>| {
            Matrix::from_fn(matrix.rows(), shifts.len(), |row, col| {
                times_power_of_two(matrix[(row, first + col)], shifts[col])
            })
        };
        let (x, mut residual) = (scaled(x)?, scaled(b)?);
        gemm(queue, -T::ONE, a, &x, T::ONE, &mut residual)?;
        for col in 0..shifts.len() {
            let norm_of_residual = sum_of_moduli(residual.view().column_slice(col), shift);
            let norm_of_x = sum_of_moduli(x.view().column_slice(col), 0);
            if norm_of_residual != 0.0 {
                ratio = worse(ratio, norm_of_residual / (norm_of_a * norm_of_x) / unit_roundoff::<T>());
            }
        }
    }
    Ok(ratio)
}

/// A queue that works on the CPU and reports nothing, and that the context's caller can cancel.
pub(crate) fn on_cpu(cx: &Context) -> Queue {
    Context::host().queue().adjusted(|settings| settings.cancel_when.clone_from(&cx.settings().cancel_when))
}

pub(crate) fn times_power_of_two<T: Scalar>(value: T, exponent: i32) -> T {
    T::from_f64(libm::scalbn(widen(value).re, exponent), libm::scalbn(widen(value).im, exponent))
}

/// The [`solve_ratio`] of a product with the inverse, over the order: LAPACK's testers allow an inverse that much more.
pub fn inverse_ratio<T: Scalar>(cx: &Context, a: MatRef<'_, T>, inverse: MatRef<'_, T>) -> Result<f64> {
    let order = a.rows().max(1) as f64;
    // So small a vector cannot make the product overflow.
    let b = Matrix::from_fn(a.rows(), 1, |row, _| T::from_f64(irregular(row) * 0.5 / order, 0.0))?;
    let mut x = Matrix::zeros(a.rows(), 1)?;
    gemm(&on_cpu(cx), T::ONE, inverse, &b, T::ZERO, &mut x)?;
    Ok(solve_ratio(cx, a, &x, &b)? / order)
}

pub(crate) fn exponent_of_largest<T: Scalar>(a: MatRef<'_, T>) -> i32 {
    // Zero counts as the smallest number, so that b is scaled up and shows when x has underflowed.
    const SMALLEST: f64 = f64::from_bits(1);
    let stored = if a.is_conjugated() { a.conj() } else { a };
    let stored = if a.is_row_major() { stored.t() } else { stored };
    let largest_part = |&entry: &T| widen(entry).re.abs().max(widen(entry).im.abs());
    let largest = |col| stored.column_slice(col).iter().map(largest_part).fold(0.0, f64::max);
    libm::frexp(
        threads::map(stored.cols(), a.rows() * a.cols(), largest).into_iter().fold(SMALLEST, f64::max),
    )
    .1
}

/// The 1-norm times `2^shift`, where `shift` takes the largest entry about half-way to 1.
pub fn one_norm<T: Scalar>(a: MatRef<'_, T>, shift: i32) -> f64 {
    const BAND: usize = 512;
    let half = libm::scalbn(1.0, shift);
    // Near 1 the squares are safe, and much cheaper than hypot.
    let modulus = |&entry: &T| match widen(entry) * half * half {
        entry if T::PRECISION.is_complex() => entry.norm_sqr().sqrt(),
        entry => entry.re.abs(),
    };
    let norm_of_band = |nth: usize| {
        let band =
            if a.is_conjugated() { a.conj() } else { a }.part(.., nth * BAND..a.cols().min((nth + 1) * BAND));
        let mut sums = vec![0.0; band.cols()];
        if band.is_row_major() {
            for row in 0..band.rows() {
                sums.iter_mut().zip(band.t().column_slice(row)).for_each(|(sum, x)| *sum += modulus(x));
            }
        } else {
            for (col, sum) in sums.iter_mut().enumerate() {
                *sum = band.column_slice(col).iter().map(modulus).sum();
            }
        }
        sums.into_iter().fold(0.0, f64::max)
    };
    threads::map(a.cols().div_ceil(BAND), a.rows() * a.cols(), norm_of_band).into_iter().fold(0.0, f64::max)
        / half
}

/// The sum of the moduli, times `2^shift`.
pub fn sum_of_moduli<T: Scalar>(entries: &[T], shift: i32) -> f64 {
    libm::scalbn(entries.iter().map(|&entry| widen(entry).norm()).sum(), shift)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A = [[1, 3], [2, 4]] and x = [1, 1] leave a residual of [0, 1/2], and the norms are 7 and 2.
    fn ratio_in_roundoffs<T: Scalar>(unit: T, a_exponent: i32, x_exponent: i32, row_major: bool) -> f64 {
        let scaled = |values: &[f64], exponent, unit: T| -> Vec<T> {
            values.iter().map(|&value| unit * T::from_f64(libm::scalbn(value, exponent), 0.0)).collect()
        };
        let a = match row_major {
            true => Matrix::from_row_major(scaled(&[1.0, 3.0, 2.0, 4.0], a_exponent, unit), 2, 2),
            false => Matrix::from_column_major(scaled(&[1.0, 2.0, 3.0, 4.0], a_exponent, unit), 2, 2),
        };
        let x = Matrix::from_column_major(scaled(&[1.0, 1.0], x_exponent, T::ONE), 2, 1).unwrap();
        let b = Matrix::from_column_major(scaled(&[4.0, 6.5], a_exponent + x_exponent, unit), 2, 1).unwrap();
        solve_ratio(&Context::host(), a.unwrap().view(), &x, &b).unwrap() * unit_roundoff::<T>()
    }

    #[test]
    fn the_ratio_is_the_same_at_both_ends_of_the_range() {
        let mut ratios = Vec::new();
        for row_major in [false, true] {
            for (a, x) in
                [(0, 0), (1021, 0), (1021, -1070), (-1070, 0), (-1070, 1023), (-530, -530), (-2, 1023)]
            {
                ratios.push(ratio_in_roundoffs(1.0_f64, a, x, row_major));
                ratios.push(ratio_in_roundoffs(Complex64::new(1.0, -1.0), a, x, row_major));
            }
            for (a, x) in [(125, 0), (-145, 0), (-145, 127), (0, -145)] {
                ratios.push(ratio_in_roundoffs(1.0_f32, a, x, row_major));
            }
        }
        assert!(ratios.iter().all(|ratio| (ratio * 28.0 - 1.0).abs() < 1e-12), "{ratios:?}");
    }

    #[test]
    fn the_worst_column_counts_and_nan_never_passes() {
        let one = Matrix::from_fn(1, 1, |_, _| 1.0).unwrap();
        let b = Matrix::from_fn(1, 300, |_, col| col as f64).unwrap();
        let mut x = b.clone();
        assert_eq!(solve_ratio(&Context::host(), one.view(), &x, &b).unwrap(), 0.0);
        for (wrong, ratio) in
            [(598.0, 0.5 / unit_roundoff::<f64>()), (0.0, f64::INFINITY), (f64::NAN, f64::INFINITY)]
        {
            x[(0, 299)] = wrong;
            assert_eq!(solve_ratio(&Context::host(), one.view(), &x, &b).unwrap(), ratio);
        }
    }
}
