//! The reductions. Each leaves its result on the device.

use tephrite::{Buffer, Complex64, DeviceMatrix, Element, Queue, Scalar, VecMut, VecRef, blas};

use super::Prepared;
use crate::bench::case::{A, B, Case, Check, Work, Workload, random};
use crate::bench::sums::Sum;
use crate::failure::Result;
use tephrite_solvers::residual::widen;

type Call<T, R> = fn(&Queue, VecRef<T>, VecRef<T>, VecMut<R>) -> tephrite::Result<()>;

struct Reduction<'a, T, R> {
    case: Case<'a>,
    /// One or two.
    vectors: Vec<DeviceMatrix<T>>,
    result: Buffer<R>,
    call: Call<T, R>,
    /// Takes the length and the result.
    judge: fn(usize, R) -> Check,
}

fn reduction<T: Scalar, R: Element>(
    case: Case<'_>,
    vectors: usize,
    call: Call<T, R>,
    judge: fn(usize, R) -> Check,
) -> Prepared<'_> {
    let on_device = |&source| case.on_device(random::<T>(source, (case.n, 1))?.view());
    let vectors = [A, B][..vectors].iter().map(on_device).collect::<Result<_>>()?;
    Ok(Box::new(Reduction { case, vectors, result: Buffer::zeros(case.cx, 1)?, call, judge }))
}

impl<T: Scalar, R: Element> Workload for Reduction<'_, T, R> {
    fn run(&mut self) -> Result<()> {
        let [x, y] = [0, self.vectors.len() - 1].map(|which| self.vectors[which].view().col(0));
        Ok((self.call)(self.case.queue(), x, y, (&mut self.result).into())?)
    }

    fn check(&self) -> Result<Check> {
        Ok((self.judge)(self.case.n, self.result.to_vec(self.case.queue())?[0]))
    }

    fn work(&self) -> Work {
        Work::EntriesMoved(self.vectors.len() as f64 * self.case.n_to(1))
    }
}

/// The sum of a function of the elements of x and y.
fn sum<T: Scalar>(n: usize, term: fn(Complex64, Complex64) -> Complex64) -> Sum {
    Sum::over(0..n, &|i| term(widen(A.entry::<T>(i, 0)), widen(B.entry::<T>(i, 0))))
}

/// The residual is the number of elements that should have been chosen before `index`.
fn judge_index<T: Scalar>(n: usize, index: u32, sign: f64) -> Check {
    let rank = |i: usize| (sign * A.entry::<T>(i, 0).abs1().into(), std::cmp::Reverse(i));
    let (index, chosen) = (index as usize, rank(index as usize));
    Check::below(1.0, (0..n).filter(|&i| index >= n || rank(i) > chosen).count() as f64)
}

pub fn dot<T: Scalar>(case: Case<'_>) -> Prepared<'_> {
    reduction::<T, T>(
        case,
        2,
        |queue, x, y, to| blas::dot_into(queue, x, y, to),
        |n, found| sum::<T>(n, |x, y| x * y).check(found),
    )
}

pub fn dotc<T: Scalar>(case: Case<'_>) -> Prepared<'_> {
    let judge = |n, found| sum::<T>(n, |x, y| x.conj() * y).check(found);
    reduction::<T, T>(case, 2, |queue, x, y, to| blas::dotc_into(queue, x, y, to), judge)
}

pub fn sdsdot(case: Case<'_>) -> Prepared<'_> {
    let judge = |n, found| sum::<f32>(n, |x, y| x * y).plus(Sum::of([Complex64::ONE])).check(found);
    reduction(case, 2, |queue, x, y, to| blas::sdsdot_into(queue, 1.0, x, y, to), judge)
}

pub fn dsdot(case: Case<'_>) -> Prepared<'_> {
    let judge = |n, found| sum::<f32>(n, |x, y| x * y).check(found);
    reduction(case, 2, |queue, x, y, to| blas::dsdot_into(queue, x, y, to), judge)
}

pub fn nrm2<T: Scalar>(case: Case<'_>) -> Prepared<'_> {
    let judge = |n, found| Sum::of([sum::<T>(n, |x, _| x.conj() * x).value.sqrt()]).check(found);
    reduction::<T, _>(case, 1, |queue, x, _, to| blas::nrm2_into(queue, x, to), judge)
}

pub fn asum<T: Scalar>(case: Case<'_>) -> Prepared<'_> {
    let judge = |n, found| sum::<T>(n, |x, _| x.l1_norm().into()).check(found);
    reduction::<T, _>(case, 1, |queue, x, _, to| blas::asum_into(queue, x, to), judge)
}

pub fn iamax<T: Scalar>(case: Case<'_>) -> Prepared<'_> {
    reduction::<T, _>(
        case,
        1,
        |queue, x, _, to| blas::iamax_into(queue, x, to),
        |n, at| judge_index::<T>(n, at, 1.0),
    )
}

pub fn iamin<T: Scalar>(case: Case<'_>) -> Prepared<'_> {
    reduction::<T, _>(
        case,
        1,
        |queue, x, _, to| blas::iamin_into(queue, x, to),
        |n, at| judge_index::<T>(n, at, -1.0),
    )
}
