//! The SVD of random matrices on the device.

use rayon::prelude::*;
use tephrite::SingularVectors::{self, Thin};
use tephrite::{Context, DeviceMatrix, MatRef, Matrix, Op, Options, Result, Scalar, Svd, batched, blas};
use tephrite_solvers::residual::{one_norm, worse};

use crate::Work::MultiplyAdds;
use crate::check::{unit_roundoff, widen};
use crate::random::{A, B};
use crate::workload::{Prepared, workload};
use crate::{Case, Check};

/// The multiply-adds of LAPACK's way.
fn work((rows, cols): (usize, usize), with_vectors: bool) -> f64 {
    let (long, short) = (rows.max(cols) as f64, rows.min(cols) as f64);
    short * short * if with_vectors { 3.0 * long + 5.0 / 3.0 * short } else { long + short / 3.0 }
}

pub fn gesvd<T: Scalar>(case: Case<'_>, wanted: SingularVectors) -> Prepared<'_> {
    let shape = (case.n, case.k.unwrap_or(case.n));
    let factor = move |wanted, a: MatRef<T>| Svd::factor(case.cx, wanted, wanted, a, &Options::default());
    workload(
        MultiplyAdds(work(shape, wanted == Thin)),
        (None, case.random::<T>(A, [shape.0, shape.1, 1], case.layout())?),
        move |(found, a)| factor(wanted, a.view()).map(|svd| *found = Some(svd)),
        move |(found, a)| {
            // Values alone must serve the vectors of another run.
            let Some(found) = found.as_ref() else { return Ok(Check::of_ratio(f64::INFINITY)) };
            let other = (wanted != Thin).then(|| factor(Thin, a.view())).transpose()?;
            let whole = other.as_ref().unwrap_or(found);
            let (u, vh) = whole.u_on_host()?.zip(whole.vh_on_host()?).expect("they were wanted");
            check_svd(a.given()?.view(), found.values(), u.view(), vh.view())
        },
    )
}

pub fn gesvd_batched<T: Scalar>(case: Case<'_>) -> Prepared<'_> {
    let (rows, cols, count) = (case.n, case.k.unwrap_or(case.n), case.members());
    let (short, batch) = (rows.min(cols), |rows, cols| case.random::<T>(A, [rows, cols, count], Op::None));
    let results =
        (DeviceMatrix::<T::Real>::zeros(case.cx, short, count)?, DeviceMatrix::zeros(case.cx, count, 1)?);
    workload(
        MultiplyAdds(work((rows, cols), true) * count as f64),
        ([batch(rows, cols)?, batch(rows, short)?, batch(short, cols)?], results),
        move |([a, u, vh], (values, status))| {
            batched::gesvd(case.cx, a.batch(), values, Some(u.batch_mut()), Some(vh.batch_mut()), status)
        },
        move |([a, u, vh], (values, status))| {
            let (all, values) = ([a.given()?, u.result()?, vh.result()?], values.to_host(case.queue())?);
            check_members(&status.to_host(case.queue())?, &|nth| {
                let [a, u, vh] = all.each_ref().map(|all| {
                    let width = all.cols() / count;
                    all.view().part(.., nth * width..(nth + 1) * width)
                });
                check_svd(a, values.view().column_slice(nth), u, vh)
            })
        },
    )
}

/// The verdict on all members of a batch, none of which may have a status.
pub(super) fn check_members(
    status: &Matrix<u32>,
    check: &(dyn Fn(usize) -> Result<Check> + Sync),
) -> Result<Check> {
    let has_failed = status.as_slice().iter().any(|&status| status != 0);
    let start = || Check::of_ratio(if has_failed { f64::INFINITY } else { 0.0 });
    (0..status.rows()).into_par_iter().map(check).try_reduce(start, |one, other| Ok(one.and(other)))
}

fn check_svd<T: Scalar>(
    a: MatRef<'_, T>,
    values: &[T::Real],
    u: MatRef<'_, T>,
    vh: MatRef<'_, T>,
) -> Result<Check> {
    let values =
        (values, values.iter().rev().is_sorted() && values.iter().all(|&value| value >= T::Real::ZERO));
    match a.rows() < a.cols() {
        true => check_triplets(a.adjoint(), values, vh.adjoint(), u),
        false => check_triplets(a, values, u, vh.adjoint()),
    }
}

/// The ratios of `A V - U S`, `I - U'U` and `I - V'V`, in the first and last columns and in random mixtures of them all.
pub(super) fn check_triplets<T: Scalar>(
    a: MatRef<'_, T>,
    (values, are_in_order): (&[T::Real], bool),
    u: MatRef<'_, T>,
    v: MatRef<'_, T>,
) -> Result<Check> {
    let (n, host) = (a.cols(), Context::host());
    let probes = Matrix::from_fn(n, 4, |row, col| match col {
        0 | 1 => T::from_f64(f64::from(row == col * (n - 1)), 0.0),
        _ => B.entry::<T>(row, col) * T::from_f64((3.0 / n as f64).sqrt(), 0.0),
    })?;
    let stretched = Matrix::from_fn(n, 4, |row, col| T::from_real(values[row]) * probes[(row, col)])?;
    let times = |a: MatRef<'_, T>, x: &Matrix<T>| {
        let mut product = Matrix::zeros(a.rows(), 4)?;
        blas::gemm(host.queue(), T::ONE, a, x, T::ZERO, &mut product).map(|()| product)
    };
    let distance = |one: &Matrix<T>, other: &Matrix<T>| {
        let in_column =
            |col| (0..one.rows()).map(|row| widen(one[(row, col)] - other[(row, col)]).norm()).sum();
        (0..4).map(in_column).fold(0.0, worse) / (a.rows() as f64 * unit_roundoff::<T>())
    };
    let mut ratio = distance(&times(a, &times(v, &probes)?)?, &times(u, &stretched)?) / one_norm(a, 0);
    for basis in [u, v] {
        ratio = worse(ratio, distance(&times(basis.adjoint(), &times(basis, &probes)?)?, &probes));
    }
    Ok(Check::of_ratio(if are_in_order { ratio } else { f64::INFINITY }))
}
