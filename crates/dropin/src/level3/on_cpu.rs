//! Level 3 without a library: everything is GEMM or a triangular solve.

use std::cmp::Ordering;

use tephrite::{Context, Diagonal, Matrix, Result, Scalar};

use super::job::{Form, Job};

/// A symmetric or triangular matrix up to this order is written out in full.
const FULL_ORDER: usize = 64;

/// The only way in which [`run`] fails, and one that BLAS cannot report.
pub const FAILURE: &str = "the host lacks the memory for a few rows of a level-3 operand";

pub fn run<T: Scalar>(job: Job<T>) -> Result<()> {
    let (cx, a) = (Context::host(), job.a);
    match job.form {
        Form::Mirrored(_) | Form::Multiply(..) if a.rows() > FULL_ORDER => job.split(&mut run),
        Form::Mirrored(symmetry) => {
            let full = Matrix::from_fn(a.rows(), a.cols(), |row, col| match row.cmp(&col) {
                Ordering::Greater => a.get(row, col),
                Ordering::Equal => symmetry.on_diagonal(a.get(row, col)),
                Ordering::Less => symmetry.across(a.get(col, row)),
            })?;
            Job { form: Form::General, a: full.view(), ..job }.enqueue(cx.queue())
        }
        Form::Multiply(triangle, diagonal) => {
            let full = Matrix::from_fn(a.rows(), a.cols(), |row, col| match triangle.contains(row, col) {
                true if row == col && diagonal == Diagonal::Unit => T::ONE,
                true => a.get(row, col),
                false => T::ZERO,
            })?;
            let mut b = Matrix::zeros(job.c.rows(), job.c.cols())?;
            cx.queue().copy(&job.c, &mut b)?;
            Job { form: Form::General, a: full.view(), b: b.view(), ..job }.enqueue(cx.queue())
        }
        _ => job.enqueue(cx.queue()),
    }
}
