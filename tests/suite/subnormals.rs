//! Systems in single precision near the ends of the range. `tests/other-drivers` runs these on a device that takes
//! subnormal numbers for zero.

use tephrite::{
    DeviceMatrix, Error, Lu, Matrix, Method, Op, Options, Panel, Qr, SingularVectors::Thin, SolveOptions,
    Svd, Triangle, batched, blas, lapack,
};
use tephrite_core::internal::*;

use crate::support::*;

const ORDER: usize = 20;
/// Of the matrix and of the right-hand side.
const SCALES: [(f32, f32); 4] = [(1e-37, 1e-37), (1.0, 1e-37), (1e34, 1e-3), (1e18, 1e-19)];

type Single = Matrix<f32>;

/// A positive definite matrix with a dominant diagonal, a right-hand side, and a check of the solution.
fn system((of_a, of_b): (f32, f32)) -> (Single, Single, impl Fn(&str, &Single)) {
    let entry = |i: usize, j: usize| if i == j { 4.0 } else { ((i * j + i + j) % 7) as f32 / 60.0 };
    let solution = |i: usize| if i.is_multiple_of(2) { 1.0 } else { 0.03 };
    let b = matrix(ORDER, 1, |i, _| of_b * (0..ORDER).map(|j| entry(i, j) * solution(j)).sum::<f32>());
    let check = move |way: &str, x: &Matrix<f32>| {
        let error =
            |i| (f64::from(x[(i, 0)]) * f64::from(of_a) / f64::from(of_b) - f64::from(solution(i))).abs();
        assert!((0..ORDER).all(|i| error(i) < 1e-5), "{way}, scaled by {of_a} and {of_b}: {x:?}");
    };
    (matrix(ORDER, ORDER, |i, j| of_a * entry(i, j)), b, check)
}

#[test]
fn solvers_keep_their_digits_in_any_memory() {
    let cx = &device().with(&Options::default().panel(Panel::Gpu));
    for (a, b, check) in SCALES.map(system) {
        let there = DeviceMatrix::copy_of(cx, &a).unwrap();
        for a in [a.view(), there.view()] {
            for method in [Method::Lu, Method::Cholesky, Method::Ldl, Method::Qr] {
                let (x, _) = tephrite::solve(cx, a, &b, &SolveOptions::default().method(method)).unwrap();
                check(&format!("{method:?} of {a:?}"), &x);
            }
            check("an LU", &Lu::factor(cx, a, &Options::default()).unwrap().solve(&b).unwrap());
            check("a QR", &Qr::factor(cx, a, &Options::default()).unwrap().solve(&b).unwrap());
        }
    }
}

#[test]
fn lapacks_routines_keep_their_digits_or_refuse() {
    let cx = &device().with(&Options::default().panel(Panel::Gpu));
    for (a, b, check) in SCALES.map(system) {
        let run = |way, solve: &dyn Fn(&mut Single, &mut Single) -> tephrite::Result<()>| {
            let mut x = b.clone();
            solve(&mut a.clone(), &mut x).unwrap();
            check(way, &x);
        };
        run("gesv", &|a, x| lapack::gesv(cx, a, &mut [0; ORDER], x, &Options::default()));
        run("posv", &|a, x| lapack::posv(cx, Triangle::Upper, a, x, &Options::default()));
        run("sysv", &|a, x| {
            lapack::sysv(cx, Triangle::Lower, a, &mut [0; ORDER], x, &Options::default()).map(drop)
        });
        run("getrf and getrs", &|a, x| {
            let mut pivots = [0; ORDER];
            lapack::getrf(cx, &mut *a, &mut pivots, &Options::default())?;
            lapack::getrs(cx, Op::None, &*a, &pivots, x)
        });
        run("a batch", &|a, x| {
            let (mut pivots, mut status) = (Matrix::zeros(ORDER, 1)?, Matrix::zeros(1, 1)?);
            batched::getrf(cx, a.view_mut(), &mut pivots, &mut status)?;
            batched::getrs(cx, Op::None, a.view(), &pivots, x.view_mut(), &mut status)
        });

        let (mut there, mut x) = (DeviceMatrix::copy_of(cx, &a).unwrap(), b.clone());
        let outcome = lapack::gesv(cx, &mut there, &mut [0; ORDER], &mut x, &Options::default());
        if cx.queue().gpu_for::<f32>().unwrap().flushes::<f32>() {
            assert!(matches!(outcome, Err(Error::Unsupported(_))) && x == b, "{outcome:?}");
        } else {
            outcome.map(|()| check("gesv on the device", &x)).unwrap();
        }
    }
}

#[test]
fn other_work_on_host_memory_keeps_its_digits() {
    let (cx, (a, b, check)) = (&**device(), system((1e37, 1.0)));
    let inverse =
        Svd::factor(cx, Thin, Thin, &a, &Options::default()).unwrap().pseudo_inverse(ORDER).unwrap();
    let mut x = b.clone();
    blas::gemm(cx.queue(), 1.0, &inverse.to_host(cx.queue()).unwrap(), &b, 0.0, &mut x).unwrap();
    check("a product with the pseudo-inverse", &x);

    let (plain, b, check) = system((1.0, 1.0));
    let shrunk =
        |a: &Matrix<f32>| matrix(ORDER, a.cols(), |i, j| a[(i, j)] * if i % 2 == 0 { 1e-37 } else { 1.0 });
    check(
        "small rows",
        &Lu::factor(cx, &shrunk(&plain), &Options::default()).unwrap().solve(&shrunk(&b)).unwrap(),
    );

    let size = |j: usize| if j == 3 { 1e-37 } else { 1.0 };
    let narrow = matrix(ORDER, ORDER, |i, j| plain[(i, j)] * size(j));
    let x = Qr::factor(cx, &narrow, &Options::default()).unwrap().solve(&b).unwrap();
    check("a small column", &matrix(ORDER, 1, |j, _| x[(j, 0)] * size(j)));

    let [found, expected] = [1e-37, 1.0].map(|scale| {
        let (mut a, mut values) = (system((scale, 1.0)).0, [(); 2].map(|()| filled(ORDER, 1, 0f32)));
        batched::gesvd(cx, a.view(), &mut values[0], None, None, [0].as_mut_slice()).unwrap();
        batched::heev(cx, false, Triangle::Lower, a.view_mut(), &mut values[1], [0].as_mut_slice()).unwrap();
        Vec::from_iter(values.iter().flat_map(Matrix::as_slice).map(|value| value / scale))
    });
    assert!(found.iter().zip(&expected).all(|(x, y)| (x - y).abs() < 1e-4), "{found:?} {expected:?}");
}

#[test]
fn copies_on_the_device_keep_every_bit() {
    let (cx, a) = (&**device(), system((1e-37, 1.0)).0);
    let (there, mut copy) =
        (DeviceMatrix::copy_of(cx, &a).unwrap(), DeviceMatrix::zeros(cx, ORDER, ORDER).unwrap());
    for source in [there.view(), there.view().t()] {
        blas::omatcopy(cx.queue(), 1.0, source, &mut copy).unwrap();
        assert_eq!(copy.to_host(cx.queue()).unwrap(), a);
    }
}
