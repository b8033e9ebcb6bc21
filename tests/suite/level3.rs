//! The symmetric, Hermitian and triangular products.

use tephrite::{Diagonal, Error, MatRef, Matrix, Scalar, Side, Triangle, blas};
use tephrite_testing::{assert_product, eps, in_each_precision, nan};

use crate::support::*;

in_each_precision!(
    symm_and_hemm_read_one_triangle,
    rank_updates_write_one_triangle,
    trmm_multiplies_in_place,
    zero_factors_leave_operands_unread,
    what_is_not_finite_reaches_only_the_entries_that_depend_on_it,
);

const SIDES: [Side; 2] = [Side::Left, Side::Right];

fn cpu_alone() -> &'static Target {
    targets().last().unwrap()
}

/// Seeded cases of (order, other size, triangle, layouts) on the device and the CPU. The portable kernels have run the rest.
fn cases() -> impl Iterator<Item = (&'static Target, usize, usize, Triangle, [Layout; 3])> {
    let mut picker = Picker::new();
    let sizes = device().sizes(&[(0, 3), (3, 0), (1, 1), (37, 5), (150, 21)], &[(701, 130)]);
    let each = sizes.into_iter().flat_map(|size| TRIANGLES.map(|triangle| (size, triangle)));
    let each = each.flat_map(|case| [device(), cpu_alone()].map(|target| (target, case)));
    each.map(move |(target, ((order, other), triangle))| {
        let layouts = [(); 3].map(|()| picker.pick(LAYOUTS));
        println!("{target:?}: order {order} by {other}, {triangle:?}, {layouts:?}");
        (target, order, other, triangle, layouts)
    })
}

fn on_side<'a, T: Scalar>(side: Side, a: MatRef<'a, T>, b: MatRef<'a, T>) -> (MatRef<'a, T>, MatRef<'a, T>) {
    if side == Side::Left { (a, b) } else { (b, a) }
}

fn beside<T: Scalar>(side: Side, order: usize, other: usize, seed: u64) -> Matrix<T> {
    if side == Side::Left { random_matrix(order, other, seed) } else { random_matrix(other, order, seed) }
}

fn with_real_diagonal<T: Scalar>(a: &Matrix<T>) -> Matrix<T> {
    matrix(a.rows(), a.cols(), |i, j| if i == j { T::from_real(a[(i, j)].re()) } else { a[(i, j)] })
}

fn check_symm<T: Scalar>(
    target: &Target,
    side: Side,
    triangle: Triangle,
    hermitian: bool,
    sizes: (usize, usize),
    layouts: [Layout; 3],
) {
    let (alpha, beta, (order, other)) = (T::from_f64(0.75, -0.5), T::from_f64(-1.25, 0.25), sizes);
    let values = [
        only(triangle, &random_matrix(order, order, 1)),
        beside(side, order, other, 2),
        beside(side, order, other, 3),
    ];
    let [a, b, mut c] = [0, 1, 2].map(|i| Operand::on_device(target, layouts[i], &values[i]));
    let routine = if hermitian { blas::hemm } else { blas::symm };
    routine(target.queue(), side, triangle, alpha, a.view(), b.view(), beta, c.view_mut()).unwrap();

    let mirrored = conjugated_if(hermitian, values[0].view().t());
    let full =
        matrix(
            order,
            order,
            |i, j| if triangle.contains(i, j) { values[0][(i, j)] } else { mirrored.get(i, j) },
        );
    let full = if hermitian { with_real_diagonal(&full) } else { full };
    let (left, right) = on_side(side, full.view(), values[1].view());
    assert_product(None, (alpha, left, right), (beta, values[2].view()), c.read().view());
}

fn symm_and_hemm_read_one_triangle<T: Scalar>() {
    for (target, order, other, triangle, layouts) in cases() {
        for (side, hermitian) in SIDES.into_iter().flat_map(|side| [(side, false), (side, true)]) {
            check_symm::<T>(target, side, triangle, hermitian, (order, other), layouts);
        }
    }
}

#[test]
fn hemm_goes_in_strips_when_its_workspace_is_full() {
    let cx = tephrite::Context::new(&device_options().device_memory(512 << 10)).unwrap();
    for triangle in TRIANGLES {
        let a = hermitian::<tephrite::Complex32>(75);
        let (b, stored) = (random_matrix(75, 9, 2), only(triangle, &a));
        let [stored, x, mut c] =
            [&stored, &b, &b].map(|values| Operand::on_device(&cx, Layout::ALIGNED, values));
        let (one, zero) = (real(1.0), real(0.0));
        blas::hemm(cx.queue(), Side::Left, triangle, one, stored.view(), x.view(), zero, c.view_mut())
            .unwrap();
        assert_product(None, (one, a.view(), b.view()), (zero, b.view()), c.read().view());
    }
}

fn rank_updates_write_one_triangle<T: Scalar>() {
    for (target, order, depth, triangle, layouts) in cases() {
        for (hermitian, rank_two) in [(false, false), (true, false), (false, true), (true, true)] {
            let alpha = T::from_f64(0.75, if hermitian && !rank_two { 0.0 } else { -0.5 });
            let beta = T::from_f64(-1.25, if hermitian { 0.0 } else { 0.25 });
            let values = [
                random_matrix(order, depth, 1),
                random_matrix(order, depth, 2),
                only(triangle, &random_matrix(order, order, 3)),
            ];
            let [a, b, mut c] = [0, 1, 2].map(|i| Operand::<T>::on_device(target, layouts[i], &values[i]));
            let (queue, a, b, result) = (target.queue(), a.view(), b.view(), c.view_mut());
            match (hermitian, rank_two) {
                (false, false) => blas::syrk(queue, triangle, alpha, a, beta, result),
                (true, false) => blas::herk(queue, triangle, alpha.re(), a, beta.re(), result),
                (false, true) => blas::syr2k(queue, triangle, alpha, a, b, beta, result),
                (true, true) => blas::her2k(queue, triangle, alpha, a, b, beta.re(), result),
            }
            .unwrap();

            // Either update is one product: [alpha A, alpha' B] times the mirror of [B, A].
            let (terms, second) = (1 + usize::from(rank_two), if hermitian { alpha.conj() } else { alpha });
            let left = matrix(order, terms * depth, |i, k| {
                [alpha, second][k / depth] * values[k / depth][(i, k % depth)]
            });
            let right = matrix(order, terms * depth, |i, k| values[terms - 1 - k / depth][(i, k % depth)]);
            let old = if hermitian { with_real_diagonal(&values[2]) } else { values[2].clone() };
            let (product, found) =
                ((T::ONE, left.view(), conjugated_if(hermitian, right.view().t())), c.read());
            assert_product(Some(triangle), product, (beta, old.view()), found.view());
            assert!(!hermitian || (0..order).all(|i| found[(i, i)] == T::from_real(found[(i, i)].re())));
        }
    }
}

fn trmm_multiplies_in_place<T: Scalar>() {
    let (alpha, mut picker) = (T::from_f64(0.75, -0.5), Picker::new());
    for (target, order, other, triangle, layouts) in cases() {
        for (side, unit) in SIDES.into_iter().flat_map(|side| [(side, false), (side, true)]) {
            let (entries, conjugated) = (random_matrix::<T>(order, order, 1), picker.pick([false, true]));
            let with = |outside: T, diagonal: T| {
                matrix(order, order, |i, j| match triangle.contains(i, j) {
                    true if unit && i == j => diagonal,
                    true => entries[(i, j)],
                    false => outside,
                })
            };
            let (a, before) =
                (Operand::on_device(target, layouts[0], &with(nan(), nan())), beside(side, order, other, 2));
            let mut b = Operand::on_device(target, layouts[1], &before);
            let diagonal = if unit { Diagonal::Unit } else { Diagonal::NonUnit };
            blas::trmm(
                target.queue(),
                side,
                triangle,
                diagonal,
                alpha,
                conjugated_if(conjugated, a.view()),
                b.view_mut(),
            )
            .unwrap();
            let full = with(T::ZERO, T::ONE);
            let (left, right) = on_side(side, conjugated_if(conjugated, full.view()), before.view());
            assert_product(None, (alpha, left, right), (T::ZERO, before.view()), b.read().view());
        }
    }
}

fn what_is_not_finite_reaches_only_the_entries_that_depend_on_it<T: Scalar>() {
    const ORDER: usize = 150;
    let (a, bad_rows) =
        (matrix(ORDER, ORDER, |i, j| real::<T>(if i == j { 2.0 } else { 0.001 })), [70, 3, 140]);
    let clean = random_matrix::<T>(ORDER, 20, 1);
    let bad =
        |i, j| bad_rows.get(j).is_some_and(|&row| row == i).then(|| real([f64::NAN, f64::INFINITY][j % 2]));
    let spoilt = matrix(ORDER, 20, |i, j| bad(i, j).unwrap_or(clean[(i, j)]));
    for (target, triangle) in
        [device(), cpu_alone()].into_iter().flat_map(|on| TRIANGLES.map(|half| (on, half)))
    {
        let (queue, a, stored) =
            (target.queue(), Operand::on_device(target, Layout::ALIGNED, &a), Diagonal::NonUnit);
        for routine in ["trmm", "trmm on the right", "trsm", "trsm for few", "trmv", "trsv"] {
            println!("{target:?}: {routine}, {triangle:?}");
            let [expected, found] = [&clean, &spoilt].map(|values| {
                let (mut operand, a) = (Operand::on_device(target, Layout::ALIGNED, values), a.view());
                let (mut b, two) = (operand.view_mut(), real(2.0));
                match routine {
                    "trmm" => blas::trmm(queue, Side::Left, triangle, stored, two, a, b),
                    "trmm on the right" => {
                        blas::trmm(queue, Side::Right, triangle.transposed(), Diagonal::Unit, two, a, b.t())
                    }
                    "trsm" => blas::trsm(queue, Side::Left, triangle, stored, two, a, b),
                    "trsm for few" => {
                        blas::trsm(queue, Side::Left, triangle, stored, two, a, b.part(.., ..3))
                    }
                    "trmv" => {
                        (0..3).try_for_each(|j| blas::trmv(queue, triangle, stored, a, b.view_mut().col(j)))
                    }
                    _ => (0..3).try_for_each(|j| blas::trsv(queue, triangle, stored, a, b.view_mut().col(j))),
                }
                .unwrap();
                operand.read()
            });
            for (i, j) in (0..ORDER).flat_map(|i| (0..20).map(move |j| (i, j))) {
                let error: f64 = (found[(i, j)] - expected[(i, j)]).abs1().into();
                let depends = bad_rows.get(j).is_some_and(|&row| triangle.contains(i, row));
                assert!(
                    if depends { !error.is_finite() } else { error < 100.0 * eps::<T>() },
                    "({i}, {j}): {error}"
                );
            }
        }
    }
}

fn zero_factors_leave_operands_unread<T: Scalar>() {
    [device(), cpu_alone()].into_iter().for_each(check_zero_factors::<T>);
}

fn check_zero_factors<T: Scalar>(target: &Target) {
    let (queue, lower) = (target.queue(), Triangle::Lower);
    let operand = |values: &Matrix<T>| Operand::on_device(target, Layout::ODD, values);
    let (identity, nans) = (scaled_identity(5, T::ONE), filled(5, 5, nan()));
    let (one, unread) = (operand(&identity), operand(&nans));

    let mut c = operand(&nans);
    blas::syrk(queue, lower, T::ONE, one.view(), T::ZERO, c.view_mut()).unwrap();
    assert_same(&c.read(), &only(lower, &identity));
    blas::hemm(queue, Side::Right, lower, T::ONE, one.view(), one.view(), T::ZERO, c.view_mut()).unwrap();
    blas::symm(queue, Side::Left, lower, T::ZERO, unread.view(), unread.view(), T::ONE, c.view_mut())
        .unwrap();
    blas::her2k(queue, lower, T::ZERO, unread.view(), unread.view(), T::ONE.re(), c.view_mut()).unwrap();
    assert_same(&c.read(), &identity);

    let mut b = operand(&nans);
    blas::trmm(queue, Side::Left, lower, Diagonal::NonUnit, T::ZERO, unread.view(), b.view_mut()).unwrap();
    assert_same(&b.read(), &filled(5, 5, T::ZERO));
}

#[test]
fn wrong_shapes_and_memory_are_refused() {
    let (queue, lower, on_host) = (device().queue(), Triangle::Lower, filled(3, 3, 1.0));
    let [square, mut wide] =
        [3, 4].map(|cols| Operand::on_device(device(), Layout::PACKED, &filled(3, cols, 1.0)));
    let refusals = [
        blas::syrk(queue, lower, 1.0, square.view(), 0.0, wide.view_mut()),
        blas::symm(queue, Side::Left, lower, 1.0, square.view(), square.view(), 0.0, wide.view_mut()),
        blas::trmm(queue, Side::Right, lower, Diagonal::Unit, 2.0, square.view(), wide.view_mut()),
    ];
    assert!(refusals.iter().all(|refusal| matches!(refusal, Err(Error::Shape(_)))), "{refusals:?}");
    let mixed = blas::trmm(queue, Side::Left, lower, Diagonal::Unit, 2.0, &on_host, wide.view_mut());
    assert!(matches!(mixed, Err(Error::WrongMemory(_))), "{mixed:?}");
    assert_same(&wide.read(), &filled(3, 4, 1.0));
}
