//! BLAS level 1. Reductions leave their result on the device.

use std::cmp::Reverse;

use tephrite::{Buffer, Complex64, Element, Queue, Real, Result, Scalar, VecMut, VecRef, blas};

use crate::Work::EntriesMoved;
use crate::check::{Coverage, Sum, untouched, widen};
use crate::operand::Operand;
use crate::random::{A, B, Random};
use crate::workload::{Prepared, workload};
use crate::{Case, Check};

/// The vector is the first column. In a row-major matrix, the second leaves gaps in it.
fn vector<T: Scalar>(case: Case<'_>, source: Random, len: usize) -> Result<Operand<'_, T>> {
    case.random(source, [len, 1 + usize::from(case.row_major), 1], case.layout())
}

/// A routine that multiplies each pair of elements by `matrix`. `passes` counts the vectors read and those written.
fn map<'a, T: Scalar>(
    case: Case<'a>,
    (matrix, passes): ([[T; 2]; 2], f64),
    call: impl Fn(&Queue, VecMut<T>, VecMut<T>) -> Result<()> + 'a,
) -> Prepared<'a> {
    workload(
        EntriesMoved(passes * case.n_to(1)),
        [vector(case, A, case.n)?.overwritten()?, vector(case, B, case.n)?.overwritten()?],
        move |[x, y]| call(case.queue(), x.view_mut().col(0), y.view_mut().col(0)),
        move |[x, y]| {
            let check = |result: &Operand<T>, [of_x, of_y]: [Complex64; 2]| {
                result.check_ratios(Coverage::All, &|at, computed| match at {
                    [_, 0, _] => Sum::of([of_x * x.at(at), of_y * y.at(at)]).ratio(computed),
                    _ => untouched(result.at(at), computed),
                })
            };
            Ok(check(x, matrix[0].map(widen))?.and(check(y, matrix[1].map(widen))?))
        },
    )
}

fn changing_y<T: Scalar>(of_x: T, of_y: T, passes: f64) -> ([[T; 2]; 2], f64) {
    ([[T::ONE, T::ZERO], [of_x, of_y]], passes)
}

fn alpha<T: Scalar>() -> T {
    T::from_f64(0.6, 0.3)
}

pub fn rot<T: Scalar>(case: Case<'_>) -> Prepared<'_> {
    let (c, s) = (T::from_f64(0.8, 0.0), alpha::<T>());
    map(case, ([[c, s], [-s.conj(), c]], 4.0), move |queue, x, y| blas::rot(queue, x, y, c.re(), s))
}

pub fn rot_real<T: Scalar>(case: Case<'_>) -> Prepared<'_> {
    let [c, s] = [0.8, 0.6].map(|value| T::from_f64(value, 0.0));
    map(case, ([[c, s], [-s, c]], 4.0), move |queue, x, y| blas::rot_real(queue, x, y, c.re(), s.re()))
}

pub fn rotm<T: Real>(case: Case<'_>) -> Prepared<'_> {
    let h = [-1.0, 0.7, -0.2, 0.3, 0.9].map(T::round_from);
    let parameters = Buffer::from_slice(case.cx, &h)?;
    map(case, ([[h[1], h[3]], [h[2], h[4]]], 4.0), move |queue, x, y| blas::rotm(queue, x, y, &parameters))
}

pub fn swap<T: Scalar>(case: Case<'_>) -> Prepared<'_> {
    map(case, ([[T::ZERO, T::ONE], [T::ONE, T::ZERO]], 4.0), |queue, x, y| blas::swap(queue, x, y))
}

pub fn scal<T: Scalar>(case: Case<'_>) -> Prepared<'_> {
    map(case, changing_y(T::ZERO, alpha(), 2.0), |queue, _, y| blas::scal(queue, alpha(), y))
}

pub fn scal_real<T: Scalar>(case: Case<'_>) -> Prepared<'_> {
    let factor = T::from_f64(0.6, 0.0);
    map(case, changing_y(T::ZERO, factor, 2.0), move |queue, _, y| blas::scal_real(queue, factor.re(), y))
}

pub fn copy<T: Scalar>(case: Case<'_>) -> Prepared<'_> {
    map(case, changing_y(T::ONE, T::ZERO, 2.0), |queue, x, y| blas::copy(queue, &x, y))
}

pub fn axpy<T: Scalar>(case: Case<'_>) -> Prepared<'_> {
    map(case, changing_y(alpha(), T::ONE, 3.0), |queue, x, y| blas::axpy(queue, alpha(), &x, y))
}

pub fn axpby<T: Scalar>(case: Case<'_>) -> Prepared<'_> {
    let beta = T::from_f64(-0.7, 0.1);
    map(case, changing_y(alpha(), beta, 3.0), move |queue, x, y| blas::axpby(queue, alpha(), &x, beta, y))
}

/// A routine that reads one or two `vectors`, and whose result is judged from them.
fn reduction<'a, T: Scalar, R: Element>(
    case: Case<'a>,
    vectors: usize,
    call: impl Fn(&Queue, VecRef<T>, VecRef<T>, &mut Buffer<R>) -> Result<()> + 'a,
    judge: impl Fn(&[Operand<T>; 2], R) -> Check + 'a,
) -> Prepared<'a> {
    let pair = [vector(case, A, case.n)?, vector(case, B, if vectors == 2 { case.n } else { 1 })?];
    workload(
        EntriesMoved(vectors as f64 * case.n_to(1)),
        (pair, Buffer::zeros(case.cx, 1)?),
        move |([x, y], result)| call(case.queue(), x.view().col(0), y.view().col(0), result),
        move |(pair, result)| Ok(judge(pair, result.to_vec(case.queue())?[0])),
    )
}

/// Judges a result that is `finish` of the sum of a `term` for each pair of elements.
fn sum<T: Scalar, R: Scalar>(
    term: fn(Complex64, Complex64) -> Complex64,
    finish: fn(Sum) -> Sum,
) -> impl Fn(&[Operand<T>; 2], R) -> Check {
    move |[x, y], found| {
        let sum = Sum::over(0..x.extent[0], &|i| term(x.at([i, 0, 0]), y.at([i, 0, 0])));
        Check::of_ratio(finish(sum).ratio(found))
    }
}

/// Judges an index by the number of elements that should have been chosen before it.
fn index<T: Scalar>(sign: f64) -> impl Fn(&[Operand<T>; 2], u32) -> Check {
    move |[x, _], found| {
        let size = |entry: Complex64| -> f64 { T::from_f64(entry.re, entry.im).abs1().into() };
        let (rank, len) = (|i: usize| (sign * size(x.at([i, 0, 0])), Reverse(i)), x.extent[0]);
        Check::of_wrong([len, 1, 1], &|[i, ..]| found as usize >= len || rank(i) > rank(found as usize))
    }
}

pub fn dot<T: Scalar>(case: Case<'_>) -> Prepared<'_> {
    reduction(
        case,
        2,
        |queue, x, y, to| blas::dot_into(queue, x, y, to),
        sum::<T, T>(|x, y| x * y, |sum| sum),
    )
}

pub fn dotc<T: Scalar>(case: Case<'_>) -> Prepared<'_> {
    let judge = sum::<T, T>(|x, y| x.conj() * y, |sum| sum);
    reduction(case, 2, |queue, x, y, to| blas::dotc_into(queue, x, y, to), judge)
}

pub fn sdsdot(case: Case<'_>) -> Prepared<'_> {
    let judge = sum(|x, y| x * y, |sum| sum.plus(Complex64::ONE));
    reduction(case, 2, |queue, x, y, to| blas::sdsdot_into(queue, 1.0, x, y, to), judge)
}

pub fn dsdot(case: Case<'_>) -> Prepared<'_> {
    reduction(case, 2, |queue, x, y, to| blas::dsdot_into(queue, x, y, to), sum(|x, y| x * y, |sum| sum))
}

pub fn nrm2<T: Scalar>(case: Case<'_>) -> Prepared<'_> {
    let judge = sum::<T, _>(|x, _| x.conj() * x, |sum| Sum::of([sum.value.sqrt()]));
    reduction(case, 1, |queue, x, _, to| blas::nrm2_into(queue, x, to), judge)
}

pub fn asum<T: Scalar>(case: Case<'_>) -> Prepared<'_> {
    let judge = sum::<T, _>(|x, _| x.l1_norm().into(), |sum| sum);
    reduction(case, 1, |queue, x, _, to| blas::asum_into(queue, x, to), judge)
}

pub fn iamax<T: Scalar>(case: Case<'_>) -> Prepared<'_> {
    reduction(case, 1, |queue, x, _, to| blas::iamax_into(queue, x, to), index::<T>(1.0))
}

pub fn iamin<T: Scalar>(case: Case<'_>) -> Prepared<'_> {
    reduction(case, 1, |queue, x, _, to| blas::iamin_into(queue, x, to), index::<T>(-1.0))
}
