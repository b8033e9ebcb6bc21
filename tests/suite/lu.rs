//! getrf.

use tephrite::{ComplexProduct, Matrix, Panel, Scalar, lapack};
use tephrite_testing::{Padded, assert_lu, in_each_precision, random, same_bits};

use crate::support::*;

in_each_precision!(
    agrees_with_lapack_at_any_shape,
    serves_every_memory_and_layout,
    serves_any_block_size,
    factors_large_matrices,
    factors_the_largest_matrix,
    factors_tall_panels,
    ties_go_to_the_first_row,
    completes_on_singular_matrices,
    keeps_its_accuracy_on_ill_conditioned_matrices,
    repeats_bit_for_bit,
    three_real_products_are_accurate,
);

pub struct Factors<T> {
    pub lu: Matrix<T>,
    pub pivots: Vec<u32>,
    pub zero_pivot: Option<usize>,
}

pub fn getrf<T: Scalar>(route: Route, storage: Storage, a: &Matrix<T>) -> Factors<T> {
    println!("{route:?} {storage:?} {:?}", a.shape());
    let (mut lu, mut pivots) =
        (Operand::new(route.target, storage, a), vec![u32::MAX; a.rows().min(a.cols())]);
    let zero_pivot = lapack::getrf(route.target, lu.view_mut(), &mut pivots, &route.lu()).unwrap();
    Factors { lu: lu.read(), pivots, zero_pivot }
}

/// A matrix with LAPACK's verdict on it.
pub struct Problem<T> {
    a: Matrix<T>,
    pivots: Vec<u32>,
    zero_pivot: Option<usize>,
}

impl<T: Scalar> Problem<T> {
    fn new(a: Matrix<T>) -> Self {
        let (pivots, zero_pivot) =
            Padded::from_fn(a.rows(), a.cols(), false, |row, col| a[(row, col)]).lapack_getrf();
        Self { a, pivots, zero_pivot }
    }

    pub fn random(rows: usize, cols: usize) -> Self {
        Self::new(random_matrix(rows, cols, 1))
    }

    pub fn check(&self, route: Route, storage: Storage) {
        let found = getrf(route, storage, &self.a);
        assert_eq!(found.zero_pivot, self.zero_pivot);
        assert_lu(self.a.view(), found.lu.view(), &found.pivots);
        // In single precision, rounding can turn a near tie either way once errors have built up.
        let settled = if T::PRECISION.is_double() { self.pivots.len() } else { self.pivots.len().min(48) };
        assert_eq!(found.pivots[..settled], self.pivots[..settled]);
    }
}

fn check_shapes<T: Scalar>(shapes: &[(usize, usize)], routes: impl Iterator<Item = Route> + Clone) {
    let mut picker = Picker::new();
    for &(rows, cols) in shapes {
        let problem = Problem::<T>::random(rows, cols);
        routes.clone().for_each(|route| problem.check(route, picker.pick(STORAGES)));
    }
}

fn agrees_with_lapack_at_any_shape<T: Scalar>() {
    let empty = [(0, 0), (0, 4), (4, 0)];
    let small =
        [(1, 1), (1, 40), (40, 1), (2, 2), (32, 32), (33, 33), (64, 65), (45, 110), (110, 45), (150, 150)];
    check_shapes::<T>(&[&empty[..], &small].concat(), routes().flat_map(Route::and_blocked));
}

fn serves_every_memory_and_layout<T: Scalar>() {
    for problem in [Problem::<T>::random(70, 70), Problem::random(70, 41), Problem::random(41, 70)] {
        for route in routes().filter(|route| route.panel != Panel::Auto || route.target.device().is_none()) {
            STORAGES.into_iter().for_each(|storage| problem.check(route.blocked(32), storage));
        }
    }
}

fn serves_any_block_size<T: Scalar>() {
    let blocked = |route: Route| [1, 7, 16, 48, 75, 4096].map(|size| route.blocked(size));
    check_shapes::<T>(&[(75, 75), (50, 83)], routes().flat_map(blocked));
}

/// Several steps of the default width, with look-ahead.
fn factors_large_matrices<T: Scalar>() {
    let on_gpu = [(1024, 1024), (2111, 2111), (2900, 1100), (1100, 2900)];
    check_shapes::<T>(&device().sizes(&[(256, 256)], &on_gpu), routes());
}

fn factors_the_largest_matrix<T: Scalar>() {
    let (order, routes) = largest_case();
    check_shapes::<T>(&[(order, order)], routes.into_iter());
}

fn factors_tall_panels<T: Scalar>() {
    check_shapes::<T>(
        &device().sizes(&[(2500, 20), (20, 2500)], &[(20_000, 96), (96, 20_000), (140_000, 33)]),
        routes(),
    );
}

fn ties_go_to_the_first_row<T: Scalar>() {
    for route in routes() {
        let pivot_of = |column: Matrix<T>| getrf(route, (Memory::Device, Layout::PACKED), &column).pivots[0];
        assert_eq!(pivot_of(from_rows(&[[8.0], [-7.0], [9.0], [5.0], [9.0]])), 2);
        assert_eq!(pivot_of(filled(3, 1, T::ZERO)), 0);
        // Ranked by |re| + |im|, not by modulus.
        let by_sum = matrix(2, 1, |row, _| [real(3.0), T::from_f64(2.0, 2.0)][row]);
        assert_eq!(pivot_of(by_sum), u32::from(T::PRECISION.is_complex()));
        // Equal candidates that fall to different threads and work-groups.
        for (rows, first) in route.target.sizes(&[(3000, 0), (3000, 1301)], &[(30_000, 17_001)]) {
            let tied = |row: usize| row >= first && (row - first).is_multiple_of(211);
            let column = matrix(rows, 1, |row, _| real(if tied(row) { [2.0, -2.0][row % 2] } else { 1.0 }));
            assert_eq!(pivot_of(column), first as u32);
        }
    }
}

#[test]
fn ties_are_broken_by_the_order_after_earlier_swaps() {
    // Eliminating in a shuffled triangle of ones gives only 0, 1 and -1: it is exact, and ties abound.
    let entry = |row: usize, col: usize| f64::from(row * 37 % 128 >= (col * 45 + 70) % 128);
    let problem = Problem::new(matrix(128, 128, entry));
    assert!(problem.pivots.iter().enumerate().any(|(row, &pivot)| pivot as usize != row));
    routes()
        .flat_map(Route::and_blocked)
        .for_each(|route| problem.check(route, (Memory::Device, Layout::PACKED)));
}

fn completes_on_singular_matrices<T: Scalar>() {
    let mut picker = Picker::new();
    for (order, zero_cols) in
        device().sizes(&[(70, [0, 69]), (70, [40, 66]), (70, [69, 69])], &[(1500, [777, 1400])])
    {
        let entry = |row, col| if zero_cols.contains(&col) { T::ZERO } else { random(1)(row, col) };
        let problem = Problem::new(matrix(order, order, entry));
        assert_eq!(problem.zero_pivot, Some(zero_cols[0]));
        routes().for_each(|route| problem.check(route.blocked(32), picker.pick(STORAGES)));
    }
}

fn keeps_its_accuracy_on_ill_conditioned_matrices<T: Scalar>() {
    let a = nearly_singular::<T>(120);
    for route in routes().flat_map(Route::and_blocked) {
        let found = getrf(route, (Memory::Device, Layout::PACKED), &a);
        assert_lu(a.view(), found.lu.view(), &found.pivots);
    }
}

fn repeats_bit_for_bit<T: Scalar>() {
    for route in routes() {
        for (order, route) in route.target.sizes(&[(130, route.blocked(32))], &[(1700, route)]) {
            let a = random_matrix::<T>(order, order, 1);
            let [first, second] = [(); 2].map(|()| getrf(route, (Memory::Device, Layout::PACKED), &a));
            assert_eq!(first.pivots, second.pivots);
            assert!(same_bits(first.lu.as_slice(), second.lu.as_slice()));
        }
    }
}

fn three_real_products_are_accurate<T: Scalar>() {
    for route in routes() {
        for (order, route) in route.target.sizes(&[(100, route.blocked(32))], &[(1700, route.blocked(512))]) {
            println!("{route:?} {order}");
            check_lu_solve::<T>(route.target, order, 1, &route.lu().complex_product(ComplexProduct::ThreeM));
        }
    }
}

#[test]
#[ignore = "needs an NVIDIA GPU of compute capability 8.0 or later"]
fn nvidia_panels_recover_from_a_time_out() {
    if !is_child() {
        let log = Child::of("lu::nvidia_panels_recover_from_a_time_out")
            .env("TEPHRITE_TEST_PANEL_TIMEOUT", "1")
            .run();
        assert!(log.contains("panels timed out"), "{log}");
        return;
    }
    for target in targets().iter().filter(|target| target.is_gpu()) {
        let route = Route::new(target, Panel::Gpu);
        let shapes = target.sizes(&[(100, 100)], &[(2111, 2111), (20_000, 96)]);
        check_shapes::<f64>(&shapes, route.and_blocked().into_iter());
        check_shapes::<tephrite::Complex32>(&shapes, [route].into_iter());
    }
}
