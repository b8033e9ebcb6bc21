//! The routines that scale, add and set entries out of place.

use fastrand::Rng;
use tephrite::{Buffer, DeviceMatrix, Float, Matrix, PinnedMatrix, Scalar, Triangle, blas, f16};
use tephrite_testing::{in_each_precision, nan};

use super::batches::*;
use super::for_each_float;
use crate::support::*;

for_each_float!(
    omatcopy_scales,
    omatcopy2_steps,
    omatadd_adds,
    geam_updates,
    laset_sets,
    groups_differ_in_shape
);
in_each_precision!(a_factor_of_one_is_exact, lacpy_keeps_to_its_part);

const PARTS: [Option<Triangle>; 3] = [None, Some(Triangle::Lower), Some(Triangle::Upper)];

fn omatcopy_scales<T: Float>() {
    for_each_case(|cx, rng, extent| {
        let alpha = factor(rng);
        let (a, mut b) = (Batch::<T>::input(cx, rng, extent, alpha), Batch::output(cx, rng, extent));
        blas::omatcopy(cx.queue(), alpha, a.view(), b.view_mut()).unwrap();
        places(extent).for_each(|at| b.expect(at, a.times(alpha, at)));
        b.assert_as_expected();
    });
}

fn omatcopy2_steps<T: Float>() {
    for_each_case(|cx, rng, extent| {
        let mut draw = || (rng.usize(1..4), rng.usize(1..3));
        let (a_steps, b_steps, alpha) = (draw(), draw(), factor(rng));
        let spread = |[row, col, member]: Extent, (down, across)| [row * down, col * across, member];
        // One view ends with its last element, and the other with a whole step.
        let [rows, cols, members] = spread(extent, a_steps);
        let tight = [rows.saturating_sub(a_steps.0 - 1), cols.saturating_sub(a_steps.1 - 1), members];
        let a = Batch::<T>::input(cx, rng, tight, alpha);
        let mut b = Batch::new(cx, rng, spread(extent, b_steps), whole);
        blas::omatcopy2(cx.queue(), alpha, a.view(), a_steps, b.view_mut(), b_steps).unwrap();
        places(extent).for_each(|at| b.expect(spread(at, b_steps), a.times(alpha, spread(at, a_steps))));
        b.assert_as_expected();
    });
}

fn omatadd_adds<T: Float>() {
    for_each_case(|cx, rng, extent| {
        let (alpha, beta) = (factor(rng), factor(rng));
        let [a, b] = [alpha, beta].map(|factor| Batch::<T>::input(cx, rng, extent, factor));
        let mut c = Batch::output(cx, rng, extent);
        blas::omatadd(cx.queue(), alpha, a.view(), beta, b.view(), c.view_mut()).unwrap();
        places(extent).for_each(|at| c.expect(at, a.times(alpha, at) + b.times(beta, at)));
        c.assert_as_expected();
    });
}

fn geam_updates<T: Float>() {
    for_each_case(|cx, rng, extent| {
        let (alpha, beta) = (factor(rng), factor(rng));
        let (a, mut c) = (Batch::<T>::input(cx, rng, extent, alpha), Batch::updated(cx, rng, extent, beta));
        blas::geam(cx.queue(), alpha, a.view(), beta, c.view_mut()).unwrap();
        places(extent).for_each(|at| c.expect(at, a.times(alpha, at) + c.times(beta, at)));
        c.assert_as_expected();
    });
}

fn laset_sets<T: Float>() {
    for_each_case(|cx, rng, extent| {
        let (part, off_diagonal, diagonal) = (PARTS[rng.usize(..3)], whole::<T>(rng), whole(rng));
        let mut a = Batch::output(cx, rng, extent);
        blas::laset(cx.queue(), part, off_diagonal, diagonal, a.view_mut()).unwrap();
        for at in places(extent).filter(|at| part.is_none_or(|triangle| triangle.contains(at[0], at[1]))) {
            a.expect(at, exact(if at[0] == at[1] { diagonal } else { off_diagonal }));
        }
        a.assert_as_expected();
    });
}

fn groups_differ_in_shape<T: Float>() {
    let (rng, extents, one) = (&mut Rng::with_seed(1), [[3, 5, 7], [0, 2, 1], [40, 9, 2]], T::Wide::ONE);
    for cx in targets() {
        let alphas = [2.0, 3.0, -1.0].map(real::<T::Wide>);
        let a = extents.map(|extent| Batch::<T>::input(cx, rng, extent, one));
        let [mut b, mut c] = [(); 2].map(|()| extents.map(|extent| Batch::<T>::output(cx, rng, extent)));
        let inputs = || alphas.into_iter().zip(a.iter().map(Batch::view));
        let copies = inputs().zip(&mut b).map(|((alpha, a), b)| (alpha, a, b.view_mut()));
        blas::omatcopy_grouped(cx.queue(), copies).unwrap();
        let sums =
            inputs().zip(&b).zip(&mut c).map(|(((alpha, a), b), c)| (alpha, a, one, b.view(), c.view_mut()));
        blas::omatadd_grouped(cx.queue(), sums).unwrap();
        let updates = inputs().zip(&mut c).map(|((alpha, a), c)| (alpha, a, one, c.view_mut()));
        blas::geam_grouped(cx.queue(), updates).unwrap();
        for (group, c) in c.iter_mut().enumerate() {
            places(extents[group]).for_each(|at| c.expect(at, 3.0 * a[group].times(alphas[group], at)));
            c.assert_as_expected();
        }
    }
}

fn a_factor_of_one_is_exact<T: Scalar>() {
    let specials = [real(f64::NAN), real(-0.0), T::from_f64(f64::INFINITY, 1.0), real(1e-42), real(1e-320)];
    let values = matrix::<T>(5, 3, |row, _| specials[row]);
    for cx in targets() {
        let (a, mut b) =
            (DeviceMatrix::copy_of(cx, &values).unwrap(), DeviceMatrix::zeros(cx, 3, 5).unwrap());
        blas::omatcopy(cx.queue(), T::ONE, a.view().t(), &mut b).unwrap();
        let found = b.to_host(cx.queue()).unwrap();
        assert!(
            tephrite_testing::same_bits(found.as_slice(), copy_of(values.view().t()).as_slice()),
            "{found:?}"
        );
    }
}

fn lacpy_keeps_to_its_part<T: Scalar>() {
    let values = random_matrix::<T>(7, 5, 1);
    for (cx, part) in targets().iter().flat_map(|cx| PARTS.map(|part| (cx, part))) {
        let a = Operand::on_device(cx, Layout::ODD.row_major(true), &values);
        let mut b = Operand::on_device(cx, Layout::ODD, &filled(7, 5, nan()));
        blas::lacpy(cx.queue(), part, a.view(), b.view_mut()).unwrap();
        assert_same(&b.read(), &only(part, &values));
    }
}

#[test]
fn half_precision_is_summed_in_single() {
    for cx in targets() {
        // Each product is beyond the range of `f16`.
        let [a, mut c] =
            [60000.0, -59968.0].map(|x| DeviceMatrix::copy_of(cx, [f16::from_f32(x)].as_slice()).unwrap());
        blas::geam(cx.queue(), 4.0, &a, 4.0, &mut c).unwrap();
        assert_eq!(c.to_host(cx.queue()).unwrap()[(0, 0)], f16::from_f32(128.0));
    }
}

#[test]
fn one_matrix_spreads_over_more_members_than_a_launch_has_rows() {
    const COUNT: usize = 65537;
    for cx in targets() {
        let (a, mut b) =
            (Buffer::from_slice(cx, &[1_f32, 2.0, 3.0, 4.0]).unwrap(), Buffer::zeros(cx, 4 * COUNT).unwrap());
        let (repeated, each) =
            (a.batch(0, 2, 2, 2, 0, COUNT).unwrap(), b.batch_mut(0, 2, 2, 2, 4, COUNT).unwrap());
        blas::omatcopy(cx.queue(), 0.5, repeated.t(), each).unwrap();
        assert_holds(cx, &b, &[0.5, 1.5, 1.0, 2.0].repeat(COUNT));
    }
}

#[test]
fn the_cpu_waits_for_transfers_of_pinned_operands() {
    let (cx, values) = (device(), random_matrix::<f32>(300, 301, 1));
    let (there, mut pinned) =
        (DeviceMatrix::copy_of(cx, &values).unwrap(), PinnedMatrix::zeros(cx, 300, 301).unwrap());
    cx.queue().copy(&there, &mut pinned).unwrap();
    let mut doubled = Matrix::zeros(300, 301).unwrap();
    blas::omatadd(cx.queue(), 1.0, &pinned, 1.0, &values, &mut doubled).unwrap();
    assert_same(&doubled, &matrix(300, 301, |row, col| 2.0 * values[(row, col)]));
}
