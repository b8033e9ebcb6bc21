//! Whether a least-squares solution is the best fit. This is computed on the CPU.

use tephrite_blas::gemm;
use tephrite_core::{Context, MatRef, Matrix, Result, Scalar};

use crate::host_matrix::tabulated;
use crate::residual::{
    exponent_of_largest, is_finite, on_cpu, one_norm, sum_of_moduli, times_power_of_two, unit_roundoff, worse,
};

/// With `r = b - A x`, the largest `|A' r| / (eps |A'| (|A| |x| + |r|))` among the columns, in 1-norms.
///
/// `a` and `b` are finite and in host memory.
pub fn fit_ratio<T: Scalar>(cx: &Context, a: MatRef<'_, T>, x: &Matrix<T>, b: &Matrix<T>) -> Result<f64> {
    if !is_finite(x) {
        return Ok(f64::INFINITY);
    }
    // A multiplies only vectors of about 1 / sqrt(|A|), which keeps products far from both ends of the range.
    let (queue, shift) = (&on_cpu(cx), -exponent_of_largest(a) / 2);
    let (norm_of_a, norm_of_adjoint) = (one_norm(a, shift), one_norm(a.t(), shift));
    let shifts: Vec<i32> =
        (0..b.cols()).map(|col| -shift - exponent_of_largest(b.view().part(.., col..=col))).collect();
    let scaled = |matrix: &Matrix<T>| {
        tabulated(cx, matrix.shape(), |row, col| times_power_of_two(matrix[(row, col)], shifts[col]))
    };
    let (x, mut residuals) = (scaled(x)?, scaled(b)?);
    gemm(queue, -T::ONE, a, &x, T::ONE, &mut residuals)?;
    residuals.as_mut_slice().iter_mut().for_each(|entry| *entry = times_power_of_two(*entry, 2 * shift));
    let mut gradients = Matrix::zeros(x.rows(), x.cols())?;
    gemm(queue, T::ONE, a.adjoint(), &residuals, T::ZERO, &mut gradients)?;

    let mut ratio = 0.0;
    for col in 0..b.cols() {
        let size = |matrix: &Matrix<T>, shift| sum_of_moduli(matrix.view().column_slice(col), shift);
        let (gradient, terms) = (size(&gradients, 0), norm_of_a * size(&x, 0) + size(&residuals, -shift));
        if gradient != 0.0 {
            ratio = worse(ratio, gradient / norm_of_adjoint / terms / unit_roundoff::<T>());
        }
    }
    Ok(ratio)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A = [1, 1]', b = [1, 4]' and x = 2 leave r = [-1, 2]' and A' r = 1, against 1 (2 x 2 + 3).
    #[test]
    fn the_fit_is_the_same_at_both_ends_of_the_range() {
        for (a_exponent, x_exponent) in
            [(0, 0), (1001, 0), (1000, -1000), (-1000, 0), (-1001, 1000), (0, -1000)]
        {
            let column = |values: &[f64], exponent| {
                Matrix::from_fn(values.len(), 1, |row, _| libm::scalbn(values[row], exponent)).unwrap()
            };
            let (a, b) = (column(&[1.0, 1.0], a_exponent), column(&[1.0, 4.0], a_exponent + x_exponent));
            let ratio = fit_ratio(&Context::host(), a.view(), &column(&[2.0], x_exponent), &b).unwrap();
            assert!((ratio * unit_roundoff::<f64>() * 7.0 - 1.0).abs() < 1e-12, "{ratio}");
        }
    }
}
