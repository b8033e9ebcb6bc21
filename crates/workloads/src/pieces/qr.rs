//! QR, its Q, and least squares.

use tephrite::{Context, Error, MatRef, Matrix, Op, Options, Result, Scalar, Side, Triangle, blas, lapack};
use tephrite_solvers::residual::{fit_ratio, solve_ratio};

use crate::Work::MultiplyAdds;
use crate::check::{unit_roundoff, widen};
use crate::operand::{Operand, generate, on_host};
use crate::random::{A, B, C};
use crate::workload::{Prepared, State, workload};
use crate::{Case, Check};

pub fn geqrf<T: Scalar>(case: Case<'_>) -> Prepared<'_> {
    let (a, tau) = matrix::<T>(case, case.k.unwrap_or(case.n))?;
    workload(
        MultiplyAdds(factoring(&a)),
        (a.overwritten()?, tau),
        move |(a, tau)| lapack::geqrf(case.cx, a.view_mut(), tau, &Options::default()),
        move |(a, tau)| {
            check_factors(case, a, None, |y| lapack::unmqr(case.cx, Side::Left, Op::None, a.view(), tau, y))
        },
    )
}

/// The diagonal of R may not grow by more than the error of the norms that chose the pivots.
pub fn geqp3<T: Scalar>(case: Case<'_>) -> Prepared<'_> {
    let (a, tau) = matrix::<T>(case, case.k.unwrap_or(case.n))?;
    let columns = vec![0; a.extent[1]];
    workload(
        MultiplyAdds(factoring(&a)),
        (a.overwritten()?, (columns, tau)),
        move |(a, (columns, tau))| lapack::geqp3(case.cx, a.view_mut(), columns, tau, &Options::default()),
        move |(a, (columns, tau))| {
            let mut diagonal = tau.clone();
            case.queue().copy(a.view().diagonal().as_column(), diagonal.as_mut_slice())?;
            let slack = 1.0 + 10.0 * unit_roundoff::<T>().sqrt();
            let falls = diagonal.is_sorted_by(|&one, &next| widen(next).norm() <= slack * widen(one).norm());
            let apply_q = |y: &mut Matrix<T>| lapack::unmqr(case.cx, Side::Left, Op::None, a.view(), tau, y);
            let order = Check::of_ratio(if falls { 0.0 } else { f64::INFINITY });
            Ok(check_factors(case, a, Some(columns), apply_q)?.and(order))
        },
    )
}

pub fn ungqr<T: Scalar>(case: Case<'_>) -> Prepared<'_> {
    let (rows, cols) = (case.n, case.k.unwrap_or(case.n));
    if cols > rows {
        return Err(Error::Shape(format!("-k {cols} is too large: Q has {rows} columns")));
    }
    let (a, tau) = factors::<T>(case, cols)?;
    workload(
        MultiplyAdds(factoring(&a)),
        a.overwritten()?,
        move |a| lapack::ungqr(case.cx, a.view_mut(), &tau),
        move |a| {
            let q = a.result()?;
            a.restore()?;
            check_factors(case, a, None, |y| {
                let top = y.as_slice()[..cols].to_vec();
                blas::gemm(Context::host().queue(), T::ONE, &q, top.as_slice(), T::ZERO, y)
            })
        },
    )
}

/// It is checked by taking the first and last columns of the result back to those of C.
pub fn unmqr<T: Scalar>(case: Case<'_>) -> Prepared<'_> {
    let (n, cols) = (case.n, case.k.unwrap_or(case.n));
    workload(
        MultiplyAdds(case.n_to(2) * cols as f64),
        (case.random(B, [n, cols, 1], Op::None)?.overwritten()?, factors::<T>(case, n)?),
        move |(c, (a, tau))| lapack::unmqr(case.cx, Side::Left, Op::Adjoint, a.view(), tau, c.view_mut()),
        move |(c, (a, tau))| {
            let result = c.result()?;
            let check_column = |col| -> Result<Check> {
                let mut back = result.view().column_slice(col).to_vec();
                lapack::unmqr(case.cx, Side::Left, Op::None, a.view(), tau, back.as_mut_slice())?;
                let error: f64 = (0..n).map(|row| (widen(back[row]) - c.at([row, col, 0])).norm()).sum();
                let size: f64 = (0..n).map(|row| c.at([row, col, 0]).norm()).sum();
                Ok(Check::of_ratio(error / (case.n_to(1).sqrt() * unit_roundoff::<T>() * size)))
            };
            Ok(check_column(0)?.and(check_column(cols - 1)?))
        },
    )
}

pub fn gels<T: Scalar>(case: Case<'_>) -> Prepared<'_> {
    let (cols, op, sides) = (case.k.unwrap_or(case.n), case.ops[0], case.width.unwrap_or(1));
    let ((a, _), long, short) = (matrix::<T>(case, cols)?, case.n.max(cols), case.n.min(cols) as f64);
    workload(
        MultiplyAdds(factoring(&a) + sides as f64 * short * (2.0 * long as f64 - short / 2.0)),
        [a.overwritten()?, case.random(B, [long, sides, 1], Op::None)?.overwritten()?],
        move |[a, b]| lapack::gels(case.cx, op, a.view_mut(), b.view_mut(), &Options::default()),
        move |[a, b]| {
            let top = |of: Matrix<T>, rows| generate([rows, sides, 1], |[row, col, _]| of[(row, col)]);
            let given = a.given()?;
            let a: MatRef<T> = given.view().under(op);
            let (x, b) = (top(b.result()?, a.cols())?, top(b.given()?, a.rows())?);
            match a.rows() > a.cols() {
                true => Ok(Check::of_ratio(fit_ratio(&Context::host(), a, &x, &b)?)),
                false => Check::of_solve(a, &x, &b),
            }
        },
    )
}

/// A matrix, and room for the factors of its reflectors.
fn matrix<T: Scalar>(case: Case<'_>, cols: usize) -> Result<(Operand<'_, T>, Vec<T>)> {
    Ok((case.random(A, [case.n, cols, 1], case.layout())?, vec![T::ZERO; case.n.min(cols)]))
}

fn factors<T: Scalar>(case: Case<'_>, cols: usize) -> Result<(Operand<'_, T>, Vec<T>)> {
    let (mut a, mut tau) = matrix(case, cols)?;
    lapack::geqrf(case.cx, a.view_mut(), &mut tau, &Options::default()).map(|()| (a, tau))
}

fn factoring<T>(&Operand { extent: [rows, cols, _], .. }: &Operand<T>) -> f64 {
    let (long, short) = (rows.max(cols) as f64, rows.min(cols) as f64);
    short * short * (long - short / 3.0)
}

/// Checks that `multiply`, which applies Q to as many rows as it needs, takes `R P' x` to `A x`.
fn check_factors<T: Scalar>(
    case: Case<'_>,
    factors: &Operand<T>,
    columns: Option<&[u32]>,
    multiply: impl FnOnce(&mut Matrix<T>) -> Result<()>,
) -> Result<Check> {
    let [rows, cols, _] = factors.extent;
    let (x, mut r, mut image) =
        (on_host(C, cols, 1)?, Matrix::zeros(rows.min(cols), cols)?, Matrix::zeros(rows, 1)?);
    case.queue().copy_triangle(Triangle::Upper, factors.view().part(..r.rows(), ..), &mut r)?;
    let pivoted = Matrix::from_fn(cols, 1, |row, _| x[(columns.map_or(row, |from| from[row] as usize), 0)])?;
    blas::gemm(
        Context::host().queue(),
        T::ONE,
        &r,
        &pivoted,
        T::ZERO,
        image.view_mut().part(..r.rows(), ..),
    )?;
    multiply(&mut image)?;
    solve_ratio(&Context::host(), factors.given()?.view(), &x, &image).map(Check::of_ratio)
}
