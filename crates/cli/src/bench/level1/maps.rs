//! The routines that replace each pair of elements by a 2 x 2 matrix times it.

use rayon::prelude::*;
use tephrite::{Buffer, Queue, Real, Scalar, VecMut, blas};

use super::Prepared;
use crate::bench::case::{A, B, Case, Check, Overwritten, Work, Workload, random};
use crate::bench::sums::Sum;
use crate::failure::Result;
use tephrite_solvers::residual::{RATIO_LIMIT, widen, worse};

struct Map<'a, T, F> {
    case: Case<'a>,
    vectors: [Overwritten<T>; 2],
    /// What the call is meant to do: a row for x, and one for y.
    matrix: [[T; 2]; 2],
    /// How many vectors it reads, plus how many it writes.
    passes: f64,
    call: F,
}

fn map<'a, T: Scalar>(
    case: Case<'a>,
    matrix: [[T; 2]; 2],
    passes: f64,
    call: impl Fn(&Queue, VecMut<T>, VecMut<T>) -> tephrite::Result<()> + 'a,
) -> Prepared<'a> {
    let vector = |source| Overwritten::new(case, random(source, (case.n, 1))?);
    Ok(Box::new(Map { case, vectors: [vector(A)?, vector(B)?], matrix, passes, call }))
}

impl<T: Scalar, F: Fn(&Queue, VecMut<T>, VecMut<T>) -> tephrite::Result<()>> Workload for Map<'_, T, F> {
    fn restore(&mut self) -> Result<()> {
        self.vectors.iter_mut().try_for_each(|vector| vector.restore(self.case))
    }

    fn run(&mut self) -> Result<()> {
        let [x, y] = self.vectors.each_mut().map(|vector| vector.working.view_mut().col(0));
        Ok((self.call)(self.case.queue(), x, y)?)
    }

    fn check(&self) -> Result<Check> {
        let before = self.vectors.each_ref().map(|vector| vector.on_host.as_slice());
        let mut worst = 0.0;
        for (vector, factors) in self.vectors.iter().zip(self.matrix) {
            let expected =
                |i: usize| Sum::of([0, 1].map(|which| widen(factors[which]) * widen(before[which][i])));
            let after = vector.result(self.case)?;
            let ratios = after.as_slice().par_iter().enumerate().map(|(i, &found)| expected(i).ratio(found));
            worst = worse(worst, ratios.reduce(|| 0.0, worse));
        }
        Ok(Check::below(RATIO_LIMIT, worst))
    }

    fn work(&self) -> Work {
        Work::EntriesMoved(self.passes * self.case.n_to(1))
    }
}

fn changing_y<T: Scalar>(of_x: T, of_y: T) -> [[T; 2]; 2] {
    [[T::ONE, T::ZERO], [of_x, of_y]]
}

fn alpha<T: Scalar>() -> T {
    T::from_f64(0.6, 0.3)
}

pub fn rot<T: Scalar>(case: Case<'_>, real_sine: bool) -> Prepared<'_> {
    let (c, s) = (T::from_f64(0.8, 0.0), if real_sine { T::from_real(alpha::<T>().re()) } else { alpha() });
    map(case, [[c, s], [-s.conj(), c]], 4.0, move |queue, x, y| match real_sine {
        true => blas::rot_real(queue, x, y, c.re(), s.re()),
        false => blas::rot(queue, x, y, c.re(), s),
    })
}

pub fn rotm<T: Real>(case: Case<'_>) -> Prepared<'_> {
    let h = [-1.0, 0.7, -0.2, 0.3, 0.9].map(T::round_from);
    let parameters = Buffer::from_slice(case.cx, &h)?;
    map(case, [[h[1], h[3]], [h[2], h[4]]], 4.0, move |queue, x, y| blas::rotm(queue, x, y, &parameters))
}

pub fn swap<T: Scalar>(case: Case<'_>) -> Prepared<'_> {
    map(case, [[T::ZERO, T::ONE], [T::ONE, T::ZERO]], 4.0, |queue, x, y| blas::swap(queue, x, y))
}

pub fn scal<T: Scalar>(case: Case<'_>) -> Prepared<'_> {
    map(case, changing_y(T::ZERO, alpha()), 2.0, |queue, _, y| blas::scal(queue, alpha(), y))
}

pub fn scal_real<T: Scalar>(case: Case<'_>) -> Prepared<'_> {
    let factor = alpha::<T>().re();
    map(case, changing_y(T::ZERO, T::from_real(factor)), 2.0, move |queue, _, y| {
        blas::scal_real(queue, factor, y)
    })
}

pub fn copy<T: Scalar>(case: Case<'_>) -> Prepared<'_> {
    map(case, changing_y(T::ONE, T::ZERO), 2.0, |queue, x, y| blas::copy(queue, &x, y))
}

pub fn axpy<T: Scalar>(case: Case<'_>) -> Prepared<'_> {
    map(case, changing_y(alpha(), T::ONE), 3.0, |queue, x, y| blas::axpy(queue, alpha(), &x, y))
}

pub fn axpby<T: Scalar>(case: Case<'_>) -> Prepared<'_> {
    let beta = T::from_f64(-0.7, 0.1);
    map(case, changing_y(alpha(), beta), 3.0, move |queue, x, y| blas::axpby(queue, alpha(), &x, beta, y))
}
