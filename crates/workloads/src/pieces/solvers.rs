//! The factorizations of square matrices on the device, and the solves and inverses that are built on them.

use tephrite::{
    Context, DeviceMatrix, Diagonal, MatMut, MatRef, Matrix, MixedReport, Op, Options, Qr, Result, Scalar,
    Side, Symmetry, lapack,
};
use tephrite_solvers::residual::inverse_ratio;

use super::LOWER;
use crate::Work::MultiplyAdds;
use crate::operand::{Operand, generate, on_host};
use crate::random::{A, B, C};
use crate::workload::{Prepared, workload};
use crate::{Case, Check, Work};

/// The multiply-adds of the factorizations, over the cube of the order.
pub const LU: f64 = 1.0 / 3.0;
pub const CHOLESKY: f64 = 1.0 / 6.0;

pub fn getrf<T: Scalar>(case: Case<'_>) -> Prepared<'_> {
    factorization(
        (case, LU, general::<T>(case)?),
        move |a, pivots| lapack::getrf(case.cx, a, pivots, &Options::default()).map(drop),
        move |factors, pivots, x| lapack::getrs(case.cx, Op::None, factors, pivots, x),
    )
}

pub fn potrf<T: Scalar>(case: Case<'_>) -> Prepared<'_> {
    factorization(
        (case, CHOLESKY, definite::<T>(case)?),
        move |a, _: &mut [u32]| lapack::potrf(case.cx, LOWER, a, &Options::default()),
        move |factor, _, x| lapack::potrs(case.cx, LOWER, factor, x),
    )
}

pub fn sytrf<T: Scalar>(case: Case<'_>) -> Prepared<'_> {
    factorization(
        (case, CHOLESKY, case.mirrored::<T>(Symmetry::Symmetric, case.layout())?),
        move |a, pivots| lapack::sytrf(case.cx, LOWER, a, pivots, &Options::default()).map(drop),
        move |factors, pivots, x| lapack::sytrs(case.cx, LOWER, factors, pivots, x),
    )
}

pub fn hetrf<T: Scalar>(case: Case<'_>) -> Prepared<'_> {
    factorization(
        (case, CHOLESKY, case.mirrored::<T>(Symmetry::Hermitian, case.layout())?),
        move |a, pivots| lapack::hetrf(case.cx, LOWER, a, pivots, &Options::default()).map(drop),
        move |factors, pivots, x| lapack::hetrs(case.cx, LOWER, factors, pivots, x),
    )
}

/// Times `factor`, which takes `cubes` times n^3 multiply-adds, and checks it through `solve`.
fn factorization<'a, T: Scalar, Pivot: Clone + Default + 'a>(
    (case, cubes, a): (Case<'a>, f64, Operand<'a, T>),
    factor: impl Fn(MatMut<T>, &mut [Pivot]) -> Result<()> + 'a,
    solve: impl Fn(MatRef<T>, &[Pivot], MatMut<T>) -> Result<()> + 'a,
) -> Prepared<'a> {
    workload(
        MultiplyAdds(cubes * case.n_to(3)),
        (a.overwritten()?, vec![Pivot::default(); case.n]),
        move |(a, pivots)| factor(a.view_mut(), pivots),
        move |(a, pivots)| {
            let b = on_host(B, case.n, 1)?;
            let mut x = b.clone();
            solve(a.view(), pivots, x.view_mut())?;
            Check::of_solve(a.given()?.view(), &x, &b)
        },
    )
}

pub fn getrs<T: Scalar>(case: Case<'_>) -> Prepared<'_> {
    let ((a, pivots), op) = (lu_factors::<T>(case)?, case.ops[0]);
    workload(
        solving(case, 0.0),
        (right_sides(case)?.overwritten()?, a),
        move |(b, a)| lapack::getrs(case.cx, op, a.view(), &pivots, b.view_mut()),
        move |(b, a)| Check::of_solve(a.given()?.view().under(op), &b.result()?, &b.given()?),
    )
}

pub fn getri<T: Scalar>(case: Case<'_>) -> Prepared<'_> {
    let (a, pivots) = lu_factors::<T>(case)?;
    workload(
        MultiplyAdds(2.0 * LU * case.n_to(3)),
        a.overwritten()?,
        move |a| lapack::getri(case.cx, a.view_mut(), &pivots, &Options::default()),
        // This inverse has a small residual from the left.
        |a| {
            inverse_ratio(&Context::host(), a.given()?.view().t(), a.result()?.view().t())
                .map(Check::of_ratio)
        },
    )
}

pub fn potri<T: Scalar>(case: Case<'_>) -> Prepared<'_> {
    let mut a = definite::<T>(case)?;
    lapack::potrf(case.cx, LOWER, a.view_mut(), &Options::default())?;
    workload(
        MultiplyAdds(2.0 * CHOLESKY * case.n_to(3)),
        a.overwritten()?,
        move |a| lapack::potri(case.cx, LOWER, a.view_mut(), &Options::default()),
        |a| {
            let lower = a.result()?;
            let entry = |row, col| if row < col { lower[(col, row)].conj() } else { lower[(row, col)] };
            let inverse = generate(a.extent, |[row, col, _]| entry(row, col))?;
            inverse_ratio(&Context::host(), a.given()?.view(), inverse.view()).map(Check::of_ratio)
        },
    )
}

pub fn trtri<T: Scalar>(case: Case<'_>) -> Prepared<'_> {
    workload(
        MultiplyAdds(case.n_to(3) / 6.0),
        case.triangle::<T>(Op::None)?.overwritten()?,
        move |a| lapack::trtri(case.cx, LOWER, Diagonal::NonUnit, a.view_mut(), &Options::default()),
        |a| inverse_ratio(&Context::host(), a.given()?.view(), a.result()?.view()).map(Check::of_ratio),
    )
}

pub fn gesvx<T: Scalar>(case: Case<'_>) -> Prepared<'_> {
    driver((case, LU, general::<T>(case)?), move |a, _, b, x| {
        lapack::gesvx(case.cx, Op::None, a.view(), b, x, &Options::default()).map(|_| None)
    })
}

pub fn posvx<T: Scalar>(case: Case<'_>) -> Prepared<'_> {
    driver((case, CHOLESKY, definite::<T>(case)?), move |a, _, b, x| {
        lapack::posvx(case.cx, LOWER, a.view(), b, x, &Options::default()).map(|_| None)
    })
}

pub fn gesv_mixed<T: Scalar>(case: Case<'_>) -> Prepared<'_> {
    driver((case, LU, general::<T>(case)?), move |a, pivots, b, x| {
        lapack::gesv_mixed(case.cx, a, pivots, b, x, &Options::default()).map(Some)
    })
}

pub fn posv_mixed<T: Scalar>(case: Case<'_>) -> Prepared<'_> {
    driver((case, CHOLESKY, definite::<T>(case)?), move |a, _, b, x| {
        lapack::posv_mixed(case.cx, LOWER, a, b, x, &Options::default()).map(Some)
    })
}

/// Times `solve`, which takes A, room for pivots, B and X.
fn driver<'a, T: Scalar>(
    (case, cubes, a): (Case<'a>, f64, Operand<'a, T>),
    solve: impl Fn(MatMut<T>, &mut [u32], MatRef<T>, MatMut<T>) -> Result<Option<MixedReport>> + 'a,
) -> Prepared<'a> {
    workload(
        solving(case, cubes),
        ([a.overwritten()?, right_sides(case)?, right_sides(case)?], (vec![0; case.n], None)),
        move |([a, b, x], (pivots, mixed))| {
            solve(a.view_mut(), pivots, b.view(), x.view_mut()).map(|report| *mixed = report)
        },
        |([a, b, x], (_, mixed))| {
            Ok(Check { mixed: *mixed, ..Check::of_solve(a.given()?.view(), &x.result()?, &b.given()?)? })
        },
    )
}

/// A factorization of `cubes` times n^3 multiply-adds, and a solve with it.
pub fn solving(case: Case<'_>, cubes: f64) -> Work {
    MultiplyAdds(cubes * case.n_to(3) + case.n_to(2) * case.k.unwrap_or(1) as f64)
}

fn right_sides<T: Scalar>(case: Case<'_>) -> Result<Operand<'_, T>> {
    case.random(B, [case.n, case.k.unwrap_or(1), 1], Op::None)
}

fn lu_factors<T: Scalar>(case: Case<'_>) -> Result<(Operand<'_, T>, Vec<u32>)> {
    let (mut a, mut pivots) = (general(case)?, vec![0; case.n]);
    lapack::getrf(case.cx, a.view_mut(), &mut pivots, &Options::default())?;
    Ok((a, pivots))
}

fn general<T: Scalar>(case: Case<'_>) -> Result<Operand<'_, T>> {
    let random = || case.random(A, [case.n, case.n, 1], case.layout());
    case.condition.map_or_else(random, |condition| conditioned(case, condition, false))
}

fn definite<T: Scalar>(case: Case<'_>) -> Result<Operand<'_, T>> {
    case.condition
        .map_or_else(|| case.definite(case.layout()), |condition| conditioned(case, condition, true))
}

/// `U S V^H`, or `U S U^H`, with random unitary `U` and `V`, and singular values that fall geometrically from 1.
fn conditioned<T: Scalar>(case: Case<'_>, condition: f64, is_definite: bool) -> Result<Operand<'_, T>> {
    let (n, right) = (case.n, if is_definite { A } else { C });
    let singular_value = |i: usize| condition.powf(-(i as f64) / (n.max(2) - 1) as f64);
    let mut a = DeviceMatrix::zeros(case.cx, n, n)?;
    let values = generate([n, 1, 1], |[i, ..]| T::from_f64(singular_value(i), 0.0))?;
    case.queue().copy(&values, a.view_mut().diagonal().into_column())?;
    for (side, op, source) in [(Side::Left, Op::None, A), (Side::Right, Op::Adjoint, right)] {
        Qr::factor(case.cx, &on_host::<T>(source, n, n)?, &Options::default())?.apply_q(side, op, &mut a)?;
    }
    let entries: Matrix<T> = a.to_host(case.queue())?;
    drop(a);
    case.operand([n, n, 1], case.layout(), move |[row, col, _]| entries[(row, col)])
}
