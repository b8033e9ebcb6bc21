//! Hager's and Higham's estimate of the 1-norm of a matrix that is known only by its products.

use tephrite_blas::Fold;
use tephrite_core::{MatMut, Matrix, Op, Result, Scalar};

use crate::host_matrix::moduli;

const MOST_STEPS: usize = 5;

/// Lower bounds on the norms of `count` matrices of one order, seldom too low by more than a factor of three.
///
/// `multiply` replaces column `j` by its product with matrix `j % count`, or with the adjoint. All advance together,
/// so that each step is one solve. A bound is infinite if a product has overflowed.
pub(super) fn estimate_norms<T: Scalar>(
    order: usize,
    count: usize,
    mut multiply: impl FnMut(Op, MatMut<T>) -> Result<()>,
) -> Result<Vec<f64>> {
    let size = order as f64;
    // The second vector, of alternating signs, guards against the matrices that mislead the iteration.
    let mut x = Matrix::from_fn(order, 2 * count, |row, col| {
        let ramp = (1.0 + row as f64 / (size - 1.0).max(1.0)) * if row % 2 == 0 { 1.0 } else { -1.0 };
        T::from_f64(if col < count { 1.0 / size } else { ramp / (1.5 * size) }, 0.0)
    })?;
    multiply(Op::None, x.view_mut())?;
    let norm = |x: &Matrix<T>, col| {
        Some(Fold::Sum.all(&moduli(x, col))).filter(|sum| !sum.is_nan()).unwrap_or(f64::INFINITY)
    };
    let guards: Vec<f64> = (count..2 * count).map(|col| norm(&x, col)).collect();
    let mut bounds: Vec<f64> = (0..count).map(|col| norm(&x, col)).collect();

    let mut tried: Vec<Option<usize>> = vec![None; count];
    for _ in 1..MOST_STEPS {
        let mut gradient = Matrix::from_fn(order, count, |row, col| sign(x[(row, col)]))?;
        multiply(Op::Adjoint, gradient.view_mut())?;
        let steepest: Vec<_> = (0..count).map(|col| steepest(&moduli(&gradient, col), tried[col])).collect();
        if steepest == tried {
            break;
        }
        tried = steepest;
        x = Matrix::from_fn(order, count, |row, col| if tried[col] == Some(row) { T::ONE } else { T::ZERO })?;
        multiply(Op::None, x.view_mut())?;
        let raised: Vec<f64> = (0..count).map(|col| norm(&x, col).max(bounds[col])).collect();
        if std::mem::replace(&mut bounds, raised) == bounds {
            break;
        }
    }
    Ok(bounds.into_iter().zip(guards).map(|(bound, guard)| bound.max(guard)).collect())
}

fn sign<T: Scalar>(x: T) -> T {
    let size = x.abs();
    if size.into() > 0.0 { T::from_parts(x.re() / size, x.im() / size) } else { T::ONE }
}

/// The position of the largest size, which stays at `last` on a tie.
fn steepest(sizes: &[f64], last: Option<usize>) -> Option<usize> {
    (0..sizes.len()).fold(last, |best, i| best.filter(|&best| sizes[best] >= sizes[i]).or(Some(i)))
}
