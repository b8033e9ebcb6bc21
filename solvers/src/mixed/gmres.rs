//! Flexible GMRES for several right-hand sides, each with its own basis, that advance together.
//!
//! It keeps the preconditioned vectors, since rounding to single precision makes the preconditioner not quite linear.

use tephrite_blas::Fold;
use tephrite_core::{Matrix, Real, Result, Scalar};

use crate::host_matrix::moduli;

pub(super) struct Gmres<T> {
    /// The orthonormal vectors, and what the preconditioner made of each but the newest.
    basis: Vec<Matrix<T>>,
    preconditioned: Vec<Matrix<T>>,
    problems: Vec<LeastSquares<T>>,
}

/// The small problem of one right-hand side, kept triangular by rotations.
struct LeastSquares<T> {
    start: f64,
    triangle: Vec<Vec<T>>,
    rotations: Vec<(T, T)>,
    /// The rotated first unit vector, whose last entry is what remains of the residual.
    target: Vec<T>,
}

impl<T: Scalar> Gmres<T> {
    pub fn new(r: &Matrix<T>) -> Result<Self> {
        let mut first = Matrix::from_fn(r.rows(), r.cols(), |row, col| r[(row, col)])?;
        let problem = |col| LeastSquares {
            start: normalize(&mut first, col),
            triangle: vec![],
            rotations: vec![],
            target: vec![T::ONE],
        };
        let problems = (0..r.cols()).map(problem).collect();
        Ok(Self { basis: vec![first], preconditioned: Vec::new(), problems })
    }

    /// What is to be preconditioned next.
    pub fn newest(&self) -> &Matrix<T> {
        &self.basis[self.preconditioned.len()]
    }

    /// Takes the preconditioned vectors `Z`, and `-A Z`.
    pub fn extend(&mut self, z: Matrix<T>, mut w: Matrix<T>) {
        for (col, problem) in self.problems.iter_mut().enumerate() {
            let mut coefficients = Vec::new();
            for v in &self.basis {
                let (v, mut w) = (v.view().column_slice(col), w.view_mut());
                let w = w.column_slice_mut(col);
                let along: T = v.iter().zip(&*w).map(|(v, w)| v.conj() * *w).sum();
                w.iter_mut().zip(v).for_each(|(w, v)| *w -= along * *v);
                coefficients.push(along);
            }
            problem.add_column(coefficients, normalize(&mut w, col));
        }
        self.preconditioned.push(z);
        self.basis.push(w);
    }

    /// Each residual's length over what it was at first.
    pub fn reductions(&self) -> impl Iterator<Item = f64> {
        self.problems.iter().map(|problem| problem.target[problem.triangle.len()].abs().into())
    }

    pub fn solution(&self) -> Result<Matrix<T>> {
        let mut x = Matrix::zeros(self.basis[0].rows(), self.problems.len())?;
        for (col, problem) in self.problems.iter().enumerate() {
            for (z, weight) in self.preconditioned.iter().zip(problem.solution()) {
                // The products came negated.
                let weight = weight * T::from_f64(-problem.start, 0.0);
                (0..x.rows()).for_each(|row| x[(row, col)] += weight * z[(row, col)]);
            }
        }
        Ok(x)
    }
}

impl<T: Scalar> LeastSquares<T> {
    /// Takes a column of the Hessenberg matrix, unless the residual is already zero.
    fn add_column(&mut self, mut column: Vec<T>, below: f64) {
        let last = self.triangle.len();
        if self.target[last] == T::ZERO {
            return;
        }
        for (i, &(cosine, sine)) in self.rotations.iter().enumerate() {
            (column[i], column[i + 1]) =
                (cosine.conj() * column[i] + sine * column[i + 1], cosine * column[i + 1] - sine * column[i]);
        }
        let length = T::from_f64(below.hypot(column[last].abs().into()), 0.0);
        let (cosine, sine) = (column[last].divide(length), T::from_f64(below, 0.0).divide(length));
        column[last] = length;
        self.target.push(-sine * self.target[last]);
        self.target[last] *= cosine.conj();
        self.rotations.push((cosine, sine));
        self.triangle.push(column);
    }

    fn solution(&self) -> Vec<T> {
        let mut y = self.target[..self.triangle.len()].to_vec();
        for (col, column) in self.triangle.iter().enumerate().rev() {
            let solved = y[col].divide(column[col]);
            y.iter_mut().zip(&column[..col]).for_each(|(y, above)| *y -= *above * solved);
            y[col] = solved;
        }
        y
    }
}

/// Brings a column that is not zero to unit length, and returns the length that it had.
fn normalize<T: Scalar>(a: &mut Matrix<T>, col: usize) -> f64 {
    let sizes = moduli(a, col);
    let largest = Fold::Largest.all(&sizes);
    if largest == 0.0 {
        return 0.0;
    }
    let length = largest * sizes.iter().map(|size| (size / largest).powi(2)).sum::<f64>().sqrt();
    let divisor = T::Real::round_from(length);
    a.view_mut()
        .column_slice_mut(col)
        .iter_mut()
        .for_each(|x| *x = T::from_parts(x.re() / divisor, x.im() / divisor));
    length
}
