//! potrf, potrs and posv.

use tephrite::{Error, MatRef, Matrix, Panel, Scalar, Triangle, lapack};
use tephrite_core::internal::*;
use tephrite_testing::{PASS, Padded, assert_cholesky, assert_solves, in_each_precision, nan, same_bits};

use crate::support::*;

in_each_precision!(
    agrees_with_lapack,
    serves_every_memory_and_layout,
    serves_any_block_size,
    factors_large_matrices,
    factors_the_largest_matrix,
    ignores_the_imaginary_part_of_the_diagonal,
    stops_at_the_first_bad_pivot,
    keeps_its_accuracy_on_ill_conditioned_matrices,
    repeats_bit_for_bit,
    potrs_solves_with_either_triangle,
    posv_leaves_the_solution_and_the_factor,
);

/// The lower triangle that a stored one stands for.
fn as_lower<T: Scalar>(triangle: Triangle, stored: &Matrix<T>) -> MatRef<'_, T> {
    if triangle == Triangle::Lower { stored.view() } else { stored.view().adjoint() }
}

/// Factors `triangle` of `a`, with NaN in the other, which must stay as it is whatever the outcome.
pub fn potrf<T: Scalar>(
    route: Route,
    storage: Storage,
    triangle: Triangle,
    a: &Matrix<T>,
) -> Result<Matrix<T>, Error> {
    println!("{route:?} {storage:?} {triangle:?} {}", a.rows());
    let mut factor = Operand::new(route.target, storage, &only(triangle, a));
    let outcome = lapack::potrf(route.target, triangle, factor.view_mut(), &route.cholesky());
    let factor = factor.read();
    assert_same(&factor, &only(triangle, &factor));
    outcome.map(|()| factor)
}

pub fn check<T: Scalar>(route: Route, storage: Storage, triangle: Triangle, a: &Matrix<T>) {
    assert_cholesky(a.view(), as_lower(triangle, &potrf(route, storage, triangle, a).unwrap()));
}

fn agrees_with_lapack<T: Scalar>() {
    let mut picker = Picker::new();
    for order in [0, 1, 2, 32, 33, 65, 150] {
        let a = hermitian::<T>(order);
        let mut expected = Padded::from_fn(order, order, false, |row, col| a[(row, col)]);
        assert_eq!(expected.lapack_potrf(), None);
        let lower_part = |l: MatRef<T>| {
            matrix(order, order, |row, col| if row >= col { l.get(row, col) } else { T::ZERO })
        };
        for route in routes().flat_map(Route::and_blocked) {
            for triangle in TRIANGLES {
                let factor = potrf(route, picker.pick(STORAGES), triangle, &a).unwrap();
                assert_cholesky(a.view(), as_lower(triangle, &factor));
                assert_near(&lower_part(as_lower(triangle, &factor)), &lower_part(expected.view()), PASS);
            }
        }
    }
}

fn serves_every_memory_and_layout<T: Scalar>() {
    let a = hermitian::<T>(70);
    for (route, triangle) in routes().flat_map(|route| TRIANGLES.map(|triangle| (route, triangle))) {
        STORAGES.into_iter().for_each(|storage| check(route.blocked(32), storage, triangle, &a));
    }
}

fn check_routes<T: Scalar>(a: &Matrix<T>, routes: impl IntoIterator<Item = Route>) {
    let mut picker = Picker::new();
    routes.into_iter().for_each(|route| check(route, picker.pick(STORAGES), picker.pick(TRIANGLES), a));
}

fn serves_any_block_size<T: Scalar>() {
    check_routes(
        &hermitian::<T>(75),
        routes().flat_map(|route| [1, 7, 16, 48, 75, 4096].map(|size| route.blocked(size))),
    );
}

fn factors_large_matrices<T: Scalar>() {
    for order in device().sizes(&[256], &[1024, 2111]) {
        check_routes(&hermitian::<T>(order), routes());
    }
}

fn factors_the_largest_matrix<T: Scalar>() {
    let (order, routes) = largest_case();
    check_routes(&hermitian::<T>(order), routes);
}

fn ignores_the_imaginary_part_of_the_diagonal<T: Scalar>() {
    let (a, mut stored) = (hermitian::<T>(70), hermitian::<T>(70));
    (0..70).for_each(|i| stored[(i, i)] += T::from_f64(0.0, 5.0));
    for route in routes() {
        let factor =
            potrf(route.blocked(32), (Memory::Device, Layout::PACKED), Triangle::Lower, &stored).unwrap();
        assert_cholesky(a.view(), factor.view());
    }
}

fn stops_at_the_first_bad_pivot<T: Scalar>() {
    let small = [(70, 0, T::ZERO), (70, 31, -T::ONE), (70, 32, nan()), (70, 69, T::ZERO)];
    let mut picker = Picker::new();
    for (order, column, value) in device().sizes(&small, &[(1500, 777, -T::ONE)]) {
        let mut a = hermitian::<T>(order);
        (column..order).for_each(|i| a[(i, i)] = value);
        for route in routes().flat_map(Route::and_blocked) {
            let outcome = potrf(route, picker.pick(STORAGES), picker.pick(TRIANGLES), &a);
            assert_eq!(outcome.err(), Some(Error::not_positive_definite(column)));
        }
    }
}

#[test]
fn the_block_before_a_bad_pivot_is_factored() {
    let mut a = hermitian::<f64>(70);
    a[(45, 45)] = -1.0;
    for (route, memory) in routes().flat_map(|route| MEMORIES.map(|memory| (route.blocked(32), memory))) {
        let (outcome, [factor, _]) = posv(route, [(memory, Layout::ODD); 2], Triangle::Lower, [&a, &a]);
        assert_eq!(outcome, Err(Error::not_positive_definite(45)));
        assert_cholesky(a.view().part(..45, ..45), factor.view().part(..45, ..45));
    }
}

fn keeps_its_accuracy_on_ill_conditioned_matrices<T: Scalar>() {
    check_routes(&nearly_singular::<T>(120), routes().flat_map(Route::and_blocked));
}

fn repeats_bit_for_bit<T: Scalar>() {
    for route in routes() {
        for (order, route) in route.target.sizes(&[(130, route.blocked(32))], &[(1700, route)]) {
            let (a, storage) = (hermitian::<T>(order), (Memory::Device, Layout::PACKED));
            let [first, second] = [(); 2].map(|()| potrf(route, storage, Triangle::Lower, &a).unwrap());
            assert!(same_bits(first.as_slice(), second.as_slice()));
        }
    }
}

fn potrs_solves_with_either_triangle<T: Scalar>() {
    let mut picker = Picker::new();
    for (target, triangle) in targets().iter().flat_map(|target| TRIANGLES.map(|triangle| (target, triangle)))
    {
        for order in target.sizes(&[0, 1, 33, 140], &[1500]) {
            let a = hermitian::<T>(order);
            let factor = potrf(Route::new(target, Panel::Auto), picker.pick(STORAGES), triangle, &a).unwrap();
            for (memory, count) in
                MEMORIES.into_iter().flat_map(|memory| [0, 1, 3, 45].map(|count| (memory, count)))
            {
                let storages = [(memory, picker.pick(LAYOUTS)), picker.pick(STORAGES)];
                println!("{count} right-hand sides, {storages:?}");
                let b = random_matrix(order, count, 2);
                let (factor, mut x) =
                    (Operand::new(target, storages[0], &factor), Operand::new(target, storages[1], &b));
                lapack::potrs(target, triangle, factor.view(), x.view_mut()).unwrap();
                assert_solves(a.view(), x.read().view(), b.view());
            }
        }
    }
}

/// Returns the outcome, and what became of A and of B.
pub fn posv<T: Scalar>(
    route: Route,
    storages: [Storage; 2],
    triangle: Triangle,
    [a, b]: [&Matrix<T>; 2],
) -> (Result<(), Error>, [Matrix<T>; 2]) {
    println!("{route:?} {storages:?} {triangle:?} {:?}", b.shape());
    let mut factor = Operand::new(route.target, storages[0], &only(triangle, a));
    let mut x = Operand::new(route.target, storages[1], b);
    let outcome = lapack::posv(route.target, triangle, factor.view_mut(), x.view_mut(), &route.cholesky());
    (outcome, [factor.read(), x.read()])
}

fn posv_leaves_the_solution_and_the_factor<T: Scalar>() {
    let mut picker = Picker::new();
    for route in routes().flat_map(Route::and_blocked) {
        for (order, count) in route.target.sizes(&[(0, 2), (5, 0), (70, 1), (101, 40)], &[(1300, 2)]) {
            let (a, b, triangle) =
                (hermitian::<T>(order), random_matrix(order, count, 2), picker.pick(TRIANGLES));
            let (outcome, [factor, x]) =
                posv(route, [picker.pick(STORAGES), picker.pick(STORAGES)], triangle, [&a, &b]);
            outcome.unwrap();
            assert_same(&factor, &only(triangle, &factor));
            assert_cholesky(a.view(), as_lower(triangle, &factor));
            assert_solves(a.view(), x.view(), b.view());
        }
    }
}

#[test]
fn posv_leaves_b_alone_when_it_fails() {
    let (a, b) = (filled(2, 2, 1.0), random_matrix::<f64>(2, 3, 2));
    for (route, memory) in routes().flat_map(|route| MEMORIES.map(|memory| (route, memory))) {
        let (outcome, [_, x]) = posv(route, [(memory, Layout::ODD); 2], Triangle::Upper, [&a, &b]);
        assert_eq!(outcome, Err(Error::not_positive_definite(1)));
        assert_same(&x, &b);
    }
}

#[test]
fn an_early_failure_ends_the_work() {
    let (order, width) = if device().is_gpu() { (12_000, 1024) } else { (320, 16) };
    let cx = tephrite::Context::new(&device_options().trace(true)).unwrap();
    // The first use on a machine makes small calls of its own.
    for (nth, panel) in
        [tephrite::Panel::Gpu, tephrite::Panel::Cpu, tephrite::Panel::Gpu].into_iter().enumerate()
    {
        let mut a = tephrite::DeviceMatrix::<f32>::zeros(&cx, order, order).unwrap();
        let options = tephrite::CholeskyOptions::default().panel(panel).block_size(width);
        let options = options.products(tephrite::Products::Native);
        let outcome = lapack::potrf(&cx, Triangle::Lower, &mut a, &options);
        assert_eq!(outcome, Err(Error::not_positive_definite(0)));
        let products = cx.take_trace().unwrap().matches("gemm").count();
        assert!(nth == 0 || (1..order / width).contains(&products), "{products} products with {panel:?}");
    }
}

#[test]
fn three_real_products_serve_the_update() {
    let (order, width) = if device().is_gpu() { (2700, 512) } else { (150, 16) };
    let (a, b) = (hermitian::<tephrite::Complex64>(order), random_matrix(order, 1, 2));
    let solve = |triangle, product| {
        let options = tephrite::CholeskyOptions::default().block_size(width).complex_product(product);
        let on_device = tephrite::DeviceMatrix::copy_of(device(), &a).unwrap();
        tephrite::Cholesky::factor_owned(device(), triangle, on_device, &options).unwrap().solve(&b).unwrap()
    };
    for triangle in TRIANGLES {
        let x = solve(triangle, tephrite::ComplexProduct::ThreeM);
        assert_solves(a.view(), x.view(), b.view());
        assert_ne!(x, solve(triangle, tephrite::ComplexProduct::Standard), "it must round differently");
    }
}
