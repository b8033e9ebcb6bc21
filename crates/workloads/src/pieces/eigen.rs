//! Eigenvalues of random Hermitian matrices on the device.

use rayon::prelude::*;
use tephrite::{
    Context, DeviceMatrix, Eigen, MatRef, Matrix, Op, Options, Result, Scalar, Symmetry, Wanted, batched,
    blas, lapack,
};
use tephrite_solvers::residual::{one_norm, worse};

use super::LOWER;
use crate::Work::MultiplyAdds;
use crate::check::{unit_roundoff, widen};
use crate::random::B;
use crate::workload::{Prepared, workload};
use crate::{Case, Check};

/// The multiply-adds of LAPACK's way, without vectors and with them, over the cube of the order.
const CUBES: [f64; 2] = [2.0 / 3.0, 7.0 / 3.0];

pub fn heev<T: Scalar>(case: Case<'_>, with_vectors: bool) -> Prepared<'_> {
    let a = case.mirrored::<T>(Symmetry::Hermitian, case.layout())?;
    workload(
        MultiplyAdds(CUBES[usize::from(with_vectors)] * case.n_to(3)),
        (a.overwritten()?, vec![T::Real::ZERO; case.n]),
        move |(a, values)| {
            lapack::heevd(
                case.cx,
                &Wanted::all(with_vectors),
                LOWER,
                a.view_mut(),
                values,
                &Options::default(),
            )
        },
        move |(a, values)| {
            // Values alone must serve the vectors of another run.
            let vectors = match with_vectors {
                true => a.result()?,
                false => Eigen::factor(case.cx, &Wanted::VECTORS, LOWER, a.view(), &Options::default())?
                    .vectors_on_host()?
                    .expect("they were wanted"),
            };
            check_pairs(a.given()?.view(), values, vectors.view())
        },
    )
}

pub fn heev_batched<T: Scalar>(case: Case<'_>) -> Prepared<'_> {
    let (n, count, queue) = (case.n, case.members(), case.queue());
    let results =
        (DeviceMatrix::<T::Real>::zeros(case.cx, n, count)?, DeviceMatrix::zeros(case.cx, count, 1)?);
    workload(
        MultiplyAdds(CUBES[1] * case.n_to(3) * count as f64),
        (case.mirrored::<T>(Symmetry::Hermitian, Op::None)?.overwritten()?, results),
        move |(a, (values, status))| batched::heev(case.cx, true, LOWER, a.batch_mut(), values, status),
        move |(a, (values, status))| {
            let (given, vectors, values) = (a.given()?, a.result()?, values.to_host(queue)?);
            let check_member = |nth: usize| {
                let [a, vectors] = [&given, &vectors].map(|all| all.view().part(.., nth * n..(nth + 1) * n));
                check_pairs(a, values.view().column_slice(nth), vectors)
            };
            let has_failed = status.to_host(queue)?.as_slice().iter().any(|&status| status != 0);
            let start = || Check::of_ratio(if has_failed { f64::INFINITY } else { 0.0 });
            (0..count).into_par_iter().map(check_member).try_reduce(start, |one, other| Ok(one.and(other)))
        },
    )
}

/// The ratios of `A V - V L` and `I - V'V`, in the first and last columns and in random mixtures of them all.
fn check_pairs<T: Scalar>(a: MatRef<'_, T>, values: &[T::Real], v: MatRef<'_, T>) -> Result<Check> {
    let (n, host) = (a.rows(), Context::host());
    let probes = Matrix::from_fn(n, 4, |row, col| match col {
        0 | 1 => T::from_f64(f64::from(row == col * (n - 1)), 0.0),
        _ => B.entry::<T>(row, col) * T::from_f64((3.0 / n as f64).sqrt(), 0.0),
    })?;
    let stretched = Matrix::from_fn(n, 4, |row, col| T::from_real(values[row]) * probes[(row, col)])?;
    let times = |a: MatRef<'_, T>, x: &Matrix<T>| {
        let mut product = Matrix::zeros(n, 4)?;
        blas::gemm(host.queue(), T::ONE, a, x, T::ZERO, &mut product).map(|()| product)
    };
    let distance = |one: &Matrix<T>, other: &Matrix<T>| {
        let in_column = |col| (0..n).map(|row| widen(one[(row, col)] - other[(row, col)]).norm()).sum();
        (0..4).map(in_column).fold(0.0, worse) / (n as f64 * unit_roundoff::<T>())
    };
    let mixed = times(v, &probes)?;
    let residual = distance(&times(a, &mixed)?, &times(v, &stretched)?) / one_norm(a, 0);
    let disorder = if values.is_sorted() { 0.0 } else { f64::INFINITY };
    Ok(Check::of_ratio(worse(residual, distance(&times(v.adjoint(), &mixed)?, &probes)) + disorder))
}
