//! Eigenvalues of random Hermitian matrices on the device.

use tephrite::{DeviceMatrix, Eigen, MatRef, Op, Options, Result, Scalar, Symmetry, Wanted, batched, lapack};

use super::LOWER;
use super::svd::{check_members, check_triplets};
use crate::Work::MultiplyAdds;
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
            check_members(&status.to_host(queue)?, &check_member)
        },
    )
}

fn check_pairs<T: Scalar>(a: MatRef<'_, T>, values: &[T::Real], v: MatRef<'_, T>) -> Result<Check> {
    check_triplets(a, (values, values.is_sorted()), v, v)
}
