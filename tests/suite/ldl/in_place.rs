//! sytrf, sytrs and sysv, and their Hermitian forms.

use tephrite::{Context, Error, LdlOutcome, Matrix, Panel, Scalar, Symmetry, Triangle, lapack};
use tephrite_testing::{Padded, assert_solves, in_each_precision, random};

use super::{indefinite, inertia, mirrored, symmetries, ways};
use crate::support::*;

in_each_precision!(agrees_with_lapack, factors_large_matrices);

type Factored<T> = (Matrix<T>, Vec<i32>, LdlOutcome);

/// Factors `triangle` of `a`, with NaN in the other, which must stay as it is.
fn factor<T: Scalar>(
    route: Route,
    storage: Storage,
    (symmetry, triangle): (Symmetry, Triangle),
    a: &Matrix<T>,
) -> Factored<T> {
    println!("{route:?} {storage:?} {symmetry:?} {triangle:?} {}", a.rows());
    let (mut factors, mut pivots) =
        (Operand::new(route.target, storage, &only(triangle, a)), vec![0; a.rows()]);
    let routine = if symmetry == Symmetry::Hermitian { lapack::hetrf } else { lapack::sytrf };
    let outcome = routine(route.target, triangle, factors.view_mut(), &mut pivots, &route.ldl()).unwrap();
    let factors = factors.read();
    assert_same(&factors, &only(triangle, &factors));
    (factors, pivots, outcome)
}

fn by_lapack<T: Scalar>(form: (Symmetry, Triangle), a: &Matrix<T>) -> (Matrix<T>, Vec<i32>, Option<usize>) {
    let mut factors = Padded::from_fn(a.rows(), a.rows(), false, |row, col| a[(row, col)]);
    let (pivots, zero_pivot) = factors.lapack_sytrf(form);
    (only(form.1, &copy_of(factors.view())), pivots, zero_pivot)
}

fn check_solve<T: Scalar>(
    cx: &Context,
    storage: Storage,
    form: (Symmetry, Triangle),
    a: &Matrix<T>,
    factors: &Matrix<T>,
    pivots: &[i32],
) {
    let b = random_matrix::<T>(a.rows(), 2, 5);
    let (factors, mut x) = (Operand::new(cx, storage, factors), Operand::new(cx, storage, &b));
    let routine = if form.0 == Symmetry::Hermitian { lapack::hetrs } else { lapack::sytrs };
    routine(cx, form.1, factors.view(), pivots, x.view_mut()).unwrap();
    assert_solves(a.view(), x.read().view(), b.view());
}

fn agrees_with_lapack<T: Scalar>() {
    let mut picker = Picker::new();
    for (order, width) in [(0, 1), (1, 1), (2, 1), (9, 1), (33, 7), (70, 32), (141, 60)] {
        for form in
            symmetries::<T>().iter().flat_map(|&symmetry| TRIANGLES.map(|triangle| (symmetry, triangle)))
        {
            let a = indefinite::<T>(form.0, order);
            let (expected, expected_pivots, _) = by_lapack(form, &a);
            for route in ways() {
                let (factors, pivots, _) = factor(route.blocked(width), picker.pick(STORAGES), form, &a);
                check_solve(route.target, picker.pick(STORAGES), form, &a, &factors, &pivots);
                check_solve(route.target, picker.pick(STORAGES), form, &a, &expected, &expected_pivots);
                // In single precision, rounding can decide between the candidates of a larger matrix.
                if T::PRECISION.is_double() || order < 50 {
                    assert_eq!(pivots, expected_pivots);
                    let inside = |a: &Matrix<T>| {
                        matrix(order, order, |i, j| if form.1.contains(i, j) { a[(i, j)] } else { T::ZERO })
                    };
                    assert_near(&inside(&factors), &inside(&expected), 30.0 * (order * order) as f64);
                }
            }
        }
    }
}

fn factors_large_matrices<T: Scalar>() {
    let form = (*symmetries::<T>().last().unwrap(), Triangle::Lower);
    for order in device().sizes(&[300], &[1500, 4999]) {
        let a = indefinite::<T>(form.0, order);
        let (route, storage) = (Route::new(device(), Panel::Gpu), (Memory::Device, Layout::PACKED));
        for route in [route, route.blocked(252)] {
            let (factors, pivots, _) = factor(route, storage, form, &a);
            check_solve(device(), storage, form, &a, &factors, &pivots);
            assert_same(&factor(route, storage, form, &a).0, &factors);
        }
    }
}

/// With a zero diagonal the pivots start as pairs, so that panels of odd width end inside one.
#[test]
fn keeps_pairs_whole_across_the_edges_of_panels() {
    let (form, order) = ((Symmetry::Symmetric, Triangle::Lower), 40);
    let entry =
        |row: usize, col: usize| if (row + col).is_multiple_of(2) { 0.0 } else { random::<f64>(1)(row, col) };
    let a = mirrored(form.0, order, entry);
    let (_, expected, _) = by_lapack(form, &a);
    assert!(expected.iter().all(|&pivot| pivot < 0));
    for route in ways().flat_map(|route| [1, 3, 13, 39].map(|width| route.blocked(width))) {
        let (factors, pivots, outcome) = factor(route, STORAGES[0], form, &a);
        assert_eq!((&pivots, outcome.inertia), (&expected, inertia(20, 20, 0)));
        check_solve(route.target, STORAGES[0], form, &a, &factors, &pivots);
    }
}

#[test]
fn breaks_ties_and_finds_zero_pivots_as_lapack_does() {
    let with_zeros = mirrored(Symmetry::Symmetric, 37, |row, col| {
        if [row, col].iter().any(|index| [5, 20].contains(index)) { 0.0 } else { random::<f64>(2)(row, col) }
    });
    let with_ties = mirrored(Symmetry::Symmetric, 4, |row, col| if row == col { 0.0 } else { 1.0 });
    for a in [with_zeros, with_ties, filled(6, 6, 0.0), filled(6, 6, 1.0)] {
        for form in TRIANGLES.map(|triangle| (Symmetry::Symmetric, triangle)) {
            let (_, expected, zero_pivot) = by_lapack(form, &a);
            for route in ways() {
                let (factors, pivots, outcome) = factor(route.blocked(4), STORAGES[0], form, &a);
                assert_eq!((&pivots, outcome.zero_pivot), (&expected, zero_pivot));
                assert_eq!(lapack::heinertia(route.target, form.1, &factors, &pivots).ok(), outcome.inertia);
                let mut b = filled(a.rows(), 1, 1.0);
                let solved = lapack::sytrs(route.target, form.1, &factors, &pivots, &mut b);
                assert_eq!(
                    matches!(solved, Err(Error::Singular { column, .. }) if Some(column) == zero_pivot),
                    zero_pivot.is_some()
                );
            }
        }
    }
}

#[test]
fn survives_what_is_not_finite() {
    for (route, bad) in ways().flat_map(|route| [(route, f64::NAN), (route, f64::INFINITY)]) {
        let mut a = indefinite::<f64>(Symmetry::Symmetric, 40);
        a[(30, 3)] = bad;
        let (factors, pivots, outcome) =
            factor(route.blocked(7), STORAGES[0], (Symmetry::Symmetric, Triangle::Lower), &a);
        assert_eq!(outcome.inertia, None);
        lapack::sytrs(route.target, Triangle::Lower, &factors, &pivots, &mut filled(40, 1, 1.0)).unwrap();

        let mut huge = from_rows::<f64, 2>(&[[1e308, 0.0], [1e308, -1e308]]);
        assert_eq!(
            lapack::sytrf(route.target, Triangle::Lower, &mut huge, &mut [0; 2], &route.ldl()),
            Err(Error::Overflow)
        );
    }
}

#[test]
fn refuses_pivots_that_no_factorization_gives() {
    let (factors, mut b) = (scaled_identity(3, 1.0), filled(3, 1, 1.0));
    for pivots in [[0, 2, 3], [1, 2, 4], [1, 1, 3], [-2, 2, 3], [1, 2, -3], [-1, -1, 3], [i32::MIN, 2, 3]] {
        let refusal = lapack::sytrs(device(), Triangle::Lower, &factors, &pivots, &mut b);
        assert!(matches!(refusal, Err(Error::InvalidArgument(_))), "{pivots:?}");
    }
    assert!(matches!(
        lapack::sytrs(device(), Triangle::Lower, &factors, &[1, 2], &mut b),
        Err(Error::Shape(_))
    ));
}

#[test]
fn sysv_solves_or_leaves_its_operands_or_says_so() {
    let cx = Context::new(&device_options()).unwrap();
    let (a, b) = (indefinite::<f64>(Symmetry::Symmetric, 9), random_matrix::<f64>(9, 2, 1));
    let options = Route::new(device(), Panel::Gpu).blocked(5).ldl();
    for_each_failure(&cx, |inject| {
        let (mut factors, mut x) = (a.clone(), b.clone());
        match inject(&mut || {
            lapack::sysv(&cx, Triangle::Upper, &mut factors, &mut [0; 9], &mut x, &options).map(drop)
        }) {
            Ok(()) => assert_solves(a.view(), x.view(), b.view()),
            Err(Error::PartlyOverwritten(_)) => {}
            Err(_) => assert_eq!((&factors, &x), (&a, &b)),
        }
    });
}
