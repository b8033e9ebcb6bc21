use tephrite_core::{MatMut, MatRef, Scalar, Triangle};
use tephrite_host::{gemm, gemmt};
use tephrite_testing::{Padded, assert_product, in_each_precision, is_marker, nan, random};

in_each_precision!(matches_the_naive_product, zero_factors_hide_their_operands);

const PARTS: [Option<Triangle>; 3] = [None, Some(Triangle::Lower), Some(Triangle::Upper)];

fn multiply<T: Scalar>(part: Option<Triangle>, alpha: T, a: MatRef<T>, b: MatRef<T>, beta: T, c: MatMut<T>) {
    match part {
        None => gemm(alpha, a, b, beta, c),
        Some(triangle) => gemmt(triangle, alpha, a, b, beta, c),
    }
}

fn matches_the_naive_product<T: Scalar>() {
    let (alpha, beta) = (T::from_f64(0.75, -0.5), T::from_f64(-1.25, 0.25));
    let small = [(0, 3, 2), (3, 0, 2), (4, 3, 0), (1, 1, 1), (7, 5, 3), (53, 31, 17), (20, 101, 2)];
    let large = [(1, 300, 70), (2500, 1, 150), (5, 3, 2100), (310, 7, 40), (201, 171, 270), (10, 1030, 20)];
    for (m, n, k) in small.into_iter().chain(large) {
        for conjugate in 0..if T::PRECISION.is_complex() { 4 } else { 1 } {
            for layouts in 0..8 {
                let a = Padded::from_fn(m, k, layouts & 1 != 0, random::<T>(1));
                let b = Padded::from_fn(k, n, layouts & 2 != 0, random::<T>(2));
                let a = if conjugate & 1 != 0 { a.view().conj() } else { a.view() };
                let b = if conjugate & 2 != 0 { b.view().conj() } else { b.view() };
                for part in PARTS {
                    let inside = |row, col| part.is_none_or(|triangle| triangle.contains(row, col));
                    let old = |row, col| if inside(row, col) { random::<T>(3)(row, col) } else { nan() };
                    let old = Padded::from_fn(m, n, layouts & 4 != 0, old);
                    let mut c = old.clone();
                    multiply(part, alpha, a, b, beta, c.view_mut());
                    c.assert_gaps_untouched();
                    println!("{m} x {n} x {k}, layouts {layouts}, conjugation {conjugate}, {part:?}");
                    assert_product(part, (alpha, a, b), (beta, old.view()), c.view());
                }
            }
        }
    }
}

fn zero_factors_hide_their_operands<T: Scalar>() {
    for (n, part) in [3, 70].into_iter().flat_map(|n| PARTS.map(|part| (n, part))) {
        let identity = Padded::from_fn(n, n, false, |row, col| if row == col { T::ONE } else { T::ZERO });
        let unreadable = Padded::from_fn(n, n, false, |_, _| nan::<T>());
        let mut c = unreadable.clone();
        let assert_is_identity_times = |c: &Padded<T>, factor: T| {
            for (row, col) in (0..n * n).map(|index| (index % n, index / n)) {
                if part.is_none_or(|triangle| triangle.contains(row, col)) {
                    assert_eq!(c.at(row, col), factor * identity.at(row, col));
                } else {
                    assert!(is_marker(c.at(row, col)));
                }
            }
        };
        multiply(part, T::ONE, identity.view(), identity.view(), T::ZERO, c.view_mut());
        assert_is_identity_times(&c, T::ONE);
        multiply(part, T::ZERO, unreadable.view(), unreadable.view(), -T::ONE, c.view_mut());
        assert_is_identity_times(&c, -T::ONE);
        c.reset_to(&unreadable);
        multiply(part, T::ZERO, unreadable.view(), unreadable.view(), T::ZERO, c.view_mut());
        assert_is_identity_times(&c, T::ZERO);
    }
}
