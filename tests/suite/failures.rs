//! Failures of the device at any point of a solver, and cancelling.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use tephrite::blas::{self, KernelPath};
use tephrite::{Context, Error, Matrix, Op, Panel, Result, Triangle, lapack};
use tephrite_core::internal::*;
use tephrite_testing::{assert_solves, same_bits};

use crate::support::*;

/// Overwrites `b` with the solution, and may overwrite `a`.
type Solver = fn(&Context, &mut Matrix<f64>, &mut Matrix<f64>, &Watch) -> Result<()>;

/// Cancels at the question with this number.
#[derive(Clone, Default)]
struct Watch {
    cancel_at: Option<usize>,
    asked: Arc<AtomicUsize>,
}

macro_rules! watched {
    ($watch:expr, $options:ident) => {{
        let Watch { cancel_at, asked } = $watch.clone();
        let options = Route::new(device(), Panel::Gpu).blocked(32).$options();
        options.cancel_when(move || Some(asked.fetch_add(1, Relaxed)) >= cancel_at.or(Some(usize::MAX)))
    }};
}

const GESV: Solver = |cx, a, b, watch| lapack::gesv(cx, a, &mut [0; 1000], b, &watched!(watch, lu));
const POSV: Solver = |cx, a, b, watch| lapack::posv(cx, Triangle::Upper, a, b, &watched!(watch, cholesky));
const GESVX: Solver =
    |cx, a, b, watch| lapack::gesvx(cx, Op::None, &*a, &b.clone(), b, &watched!(watch, lu)).map(drop);
const MIXED: Solver = |cx, a, b, watch| {
    lapack::gesv_mixed(cx, a, &mut [0; 1000], &b.clone(), b, &watched!(watch, lu)).map(drop)
};
const BY_INVERSE: Solver = |cx, a, b, watch| {
    let (mut inverse, mut pivots) = (a.clone(), [0; 1000]);
    lapack::getrf(&Context::host(), &mut inverse, &mut pivots, &Default::default())?;
    lapack::getri(cx, &mut inverse, &pivots, &watched!(watch, lu))?;
    *b = naive_product(inverse.view(), b.view());
    Ok(())
};

/// A context of its own, and an order that it can hold or not.
fn setting(is_out_of_core: bool) -> (Context, usize) {
    let options = if is_out_of_core { device_options().device_memory(1 << 20) } else { device_options() };
    (Context::new(&options).unwrap(), if is_out_of_core { 330 } else { 200 })
}

fn assert_every_failure_is_clean(solvers: &[Solver], is_out_of_core: bool) {
    let (cx, order) = setting(is_out_of_core);
    let (a, b) = (hermitian::<f64>(order), random_matrix(order, 2, 2));
    for (nth, solve) in solvers.iter().enumerate() {
        solve(&cx, &mut a.clone(), &mut b.clone(), &Watch::default()).unwrap();
        let live = cx.live_allocations();
        for (kind, duration) in
            [("allocation", ""), ("allocation", ":once"), ("launch", ""), ("launch", ":once")]
        {
            // Each of the first operations, and then ever fewer, until one lies past the end.
            let points = std::iter::successors(Some(1), |point| Some(point + 1 + point / 4));
            let struck = points.take_while(|point| {
                let (plan, mut factors, mut x) = (format!("{kind}:{point}{duration}"), a.clone(), b.clone());
                println!("solver {nth}, {plan}");
                cx.inject_failures(&plan).unwrap();
                let outcome = solve(&cx, &mut factors, &mut x, &Watch::default());
                let has_struck = cx.inject_failures("").unwrap();
                match outcome {
                    Ok(()) => assert_solves(a.view(), x.view(), b.view()),
                    // In core, a host matrix can always be finished on the CPU.
                    Err(Error::PartlyOverwritten(_)) => {
                        assert!(has_struck && (kind == "launch" || is_out_of_core))
                    }
                    Err(Error::Device(_) | Error::OutOfMemory { .. }) => {
                        assert!(has_struck && same_bits(factors.as_slice(), a.as_slice()) && x == b);
                    }
                    Err(other) => panic!("{other}"),
                }
                assert_eq!(cx.live_allocations(), live);
                has_struck
            });
            assert!(struck.count() > 3);
        }
    }
}

#[test]
fn a_failure_in_core_gives_an_error_or_the_right_answer() {
    assert_every_failure_is_clean(&[GESV, POSV, GESVX, MIXED, BY_INVERSE], false);
}

#[test]
fn a_failure_out_of_core_gives_an_error_or_the_right_answer() {
    assert_every_failure_is_clean(&[GESV, POSV], true);
}

#[test]
fn cancelling_stops_the_work_and_frees_its_memory() {
    for (cx, order) in [setting(false), setting(true), (Context::host(), 600)] {
        let (a, b) = (hermitian::<f64>(order), random_matrix(order, 1, 2));
        for (nth, solve) in [GESV, POSV, GESVX, MIXED, BY_INVERSE].into_iter().enumerate() {
            println!("solver {nth} in {cx:?}");
            let (whole, cut_short) = (Watch::default(), Watch { cancel_at: Some(1), ..Watch::default() });
            solve(&cx, &mut a.clone(), &mut b.clone(), &whole).unwrap();
            let (live, mut x) = (cx.live_allocations(), b.clone());
            assert_eq!(solve(&cx, &mut a.clone(), &mut x, &cut_short), Err(Error::Cancelled));
            assert!(x == b && cx.live_allocations() == live);
            assert!(cut_short.asked.load(Relaxed) < whole.asked.load(Relaxed));
        }
    }
}

/// As the drop-in has it, whose callers expect no failure.
#[test]
fn the_cpu_finishes_a_factorization_after_any_failure() {
    for (is_out_of_core, solve) in [(false, GESV), (false, POSV), (true, GESV), (true, POSV)] {
        let (cx, order) = setting(is_out_of_core);
        let cx = cx.adjusted(|settings| settings.must_finish = true);
        let (a, b) = (hermitian::<f64>(order), random_matrix(order, 2, 2));
        for duration in ["", ":once"] {
            let struck =
                std::iter::successors(Some(1), |point| Some(point + 1 + point / 3)).take_while(|point| {
                    println!("launch:{point}{duration}, out of core: {is_out_of_core}");
                    cx.inject_failures(&format!("launch:{point}{duration}")).unwrap();
                    let mut x = b.clone();
                    solve(&cx, &mut a.clone(), &mut x, &Watch::default()).unwrap();
                    assert_solves(a.view(), x.view(), b.view());
                    cx.inject_failures("").unwrap()
                });
            assert!(struck.count() > 3);
        }
    }
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn nvidia_a_passing_lack_of_memory_does_not_fail_a_self_check() {
    let cx = Context::new(&device_options()).unwrap();
    cx.inject_failures("allocation:1").unwrap();
    assert_eq!(blas::kernel_path::<f64>(&cx), KernelPath::Portable);
    assert!(cx.inject_failures("").unwrap());
    assert_eq!(blas::kernel_path::<f64>(&cx), blas::kernel_path::<f64>(device()));
    assert_ne!(blas::kernel_path::<f64>(&cx), KernelPath::Portable);
}
