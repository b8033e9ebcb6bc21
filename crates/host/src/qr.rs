//! Householder QR of a panel, by halves.

use std::ops::ControlFlow;

use tephrite_core::runs::ENTRIES_OF_A_RUN;
use tephrite_core::{MatMut, MatRef, Real, Scalar};

use crate::copy::{copy, scale};
use crate::gemm::{gemm, gemm_in_short_sums};
use crate::kernels::Kernels;
use crate::scratch::Scratch;
use crate::tasks::{COPY_WORK, Grain, halfway, in_runs, product_work, threads_for};

/// Factors a panel with no more columns than rows as LAPACK's `?geqrt` does, so that `Q = I - V T V'`.
///
/// `v`, which must be column-major, takes the reflectors with their ones and zeros, and `t` all of `T`.
/// A very tall panel asks now and then whether it `goes_on`.
pub fn geqrt<T: Scalar>(
    mut a: MatMut<T>,
    mut v: MatMut<T>,
    mut t: MatMut<T>,
    goes_on: Question,
) -> ControlFlow<()> {
    let (height, width) = a.shape();
    assert!(width <= height && v.shape() == a.shape() && t.shape() == (width, width), "{a:?} is no panel");
    let copy_in_runs = |from: MatRef<T>, mut to: MatMut<T>| {
        // One thread copies, however many the runs are meant for.
        let work = width * COPY_WORK * threads_for(height * width * COPY_WORK);
        in_runs(height, work, goes_on, |rows| copy(from.part(rows.clone(), ..), to.part_mut(rows, ..)))
    };
    let mut r = Scratch::new(width, width);
    copy_in_runs(a.view(), v.view_mut())?;
    scale(T::ZERO, t.view_mut(), Grain::SERIAL);
    factor(v.view_mut(), r.view_mut(), t, goes_on)?;
    copy_in_runs(v.view(), a.view_mut())?;
    for col in 0..width {
        r.column_mut(col)[..=col].iter().enumerate().for_each(|(row, &entry)| a.set(row, col, entry));
    }
    ControlFlow::Continue(())
}

type Question<'a> = &'a dyn Fn() -> ControlFlow<()>;

fn factor<T: Scalar>(
    mut v: MatMut<T>,
    mut r: MatMut<T>,
    mut t: MatMut<T>,
    goes_on: Question,
) -> ControlFlow<()> {
    if v.cols() == 1 {
        let (beta, tau) = make_reflector(v.column_slice_mut(0));
        r.set(0, 0, T::from_real(beta));
        t.set(0, 0, tau);
        return ControlFlow::Continue(());
    }
    let (cut, is_long) = (halfway(v.cols()), v.rows() * v.cols() > ENTRIES_OF_A_RUN / 8);
    let pause = || if is_long { goes_on() } else { ControlFlow::Continue(()) };
    let (mut v1, mut a2) = v.split_cols(cut);
    let ((r11, mut r12, _, r22), (mut t11, mut t12, _, mut t22)) =
        (r.split_at(cut, cut), t.split_at(cut, cut));
    factor(v1.view_mut(), r11, t11.view_mut(), goes_on)?;
    pause()?;

    // The other half is multiplied by the adjoint of the first half's Q, and its top rows leave for R.
    let mut steps = Scratch::new(cut, a2.cols());
    inner_products(v1.view(), a2.view(), t12.view_mut());
    pause()?;
    gemm(T::ONE, t11.view().adjoint(), t12.view(), T::ZERO, steps.view_mut());
    gemm(-T::ONE, v1.view(), steps.view(), T::ONE, a2.view_mut());
    let (top, mut v2) = a2.split_rows(cut);
    copy(top.view(), r12.view_mut());
    scale(T::ZERO, top, Grain::SERIAL);
    pause()?;
    factor(v2.view_mut(), r22, t22.view_mut(), goes_on)?;

    inner_products(v1.view().part(cut.., ..), v2.view(), t12.view_mut());
    gemm(T::ONE, t11.view(), t12.view(), T::ZERO, steps.view_mut());
    gemm(-T::ONE, steps.view(), t22.view(), T::ZERO, t12);
    pause()
}

/// `W = V' C`. Long columns are cut in two, which gives more cores work and keeps the rounding errors of sums small.
pub fn inner_products<T: Scalar>(v: MatRef<T>, c: MatRef<T>, mut w: MatMut<T>) {
    let (rows, cols) = w.shape();
    if v.rows() < 2048.max(16 * rows.max(cols)) {
        return gemm_in_short_sums(T::ONE, v.adjoint(), c, T::ZERO, w);
    }
    let (half, work) = (halfway(v.rows()), product_work::<T>(rows, cols, v.rows()));
    let ((v1, v2), (c1, c2), mut term) = (v.split_rows(half), c.split_rows(half), Scratch::new(rows, cols));
    Grain::of(work).join(
        work,
        || inner_products(v1, c1, w.view_mut()),
        || inner_products(v2, c2, term.view_mut()),
    );
    for col in 0..cols {
        term.column_mut(col)
            .iter()
            .enumerate()
            .for_each(|(row, &x)| w.set(row, col, w.view().get(row, col) + x));
    }
}

/// Overwrites `x` with the `v` of LAPACK's `?larfg`, and returns its `beta` and `tau`.
pub(crate) fn make_reflector<T: Scalar>(x: &mut [T]) -> (T::Real, T) {
    let below = euclidean_norm(&x[1..]);
    if below == 0.0 && x[0].im() == T::Real::ZERO {
        return (std::mem::replace(&mut x[0], T::ONE).re(), T::ZERO);
    }
    // Near either end of the range, a power of two makes room.
    let (size, margin) = (below.hypot(x[0].abs().into()), T::Real::UNIT_ROUNDOFF.into());
    let smallest = T::Real::MIN_POSITIVE.into() / margin;
    if size < smallest || size > 1.0 / smallest && size.is_finite() {
        let factor = T::Real::round_from(if size < 1.0 { 1.0 / margin } else { margin });
        Kernels::get().scale(T::from_real(factor), x);
        let (beta, tau) = make_reflector(x);
        return (beta / factor, tau);
    }
    let beta = T::Real::round_from(-size.copysign(x[0].re().into()));
    let gap = std::mem::replace(&mut x[0], T::ONE) - T::from_real(beta);
    Kernels::get().divide(&mut x[1..], gap);
    (beta, T::from_parts(-gap.re() / beta, -gap.im() / beta))
}

/// It overflows or underflows only if the result does.
pub fn euclidean_norm<T: Scalar>(x: &[T]) -> f64 {
    let parts: &[T::Real] = bytemuck::cast_slice(x);
    let (squares, shift) = (sum_of_squares(parts, 1.0), 2f64.powi(600));
    let scale = match squares {
        ..1e-250 => shift,
        f64::INFINITY => 1.0 / shift,
        _ => return squares.sqrt(),
    };
    sum_of_squares(parts, scale).sqrt() / scale
}

fn sum_of_squares<R: Real>(x: &[R], scale: f64) -> f64 {
    if x.len() > 1024 {
        let (first, second) = x.split_at(halfway(x.len()));
        return sum_of_squares(first, scale) + sum_of_squares(second, scale);
    }
    // Independent sums can be vectorised.
    let (mut sums, (chunks, rest)) = ([0.0; 8], x.as_chunks::<8>());
    let mut add =
        |run: &[R]| sums.iter_mut().zip(run).for_each(|(sum, &x)| *sum += (x.into() * scale).powi(2));
    chunks.iter().for_each(|chunk| add(chunk));
    add(rest);
    sums.iter().sum()
}
