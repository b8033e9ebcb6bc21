//! Threads and processes that share one device.

use std::sync::Barrier;
use std::thread;

use tephrite::{Context, Lu, LuOptions, Options, Panel, Placement, Triangle};
use tephrite_testing::assert_solves;

use crate::cholesky;
use crate::support::*;

/// On a GPU, with panels of many work-groups, which wait for one another.
fn factor_repeatedly(cx: &Context, panel: Panel, seed: u64) {
    let route = Route::new(device(), panel);
    let (order, route) = if device().is_gpu() { (3000, route) } else { (100, route.blocked(32)) };
    let (a, b) = (random_matrix::<f64>(order, order, seed), random_matrix(order, 1, 100));
    // Checks come last, so that the factorizations follow each other closely.
    let solutions: Vec<_> =
        (0..12).map(|_| Lu::factor(cx, &a, &route.lu()).unwrap().solve(&b).unwrap()).collect();
    solutions.iter().for_each(|x| assert_solves(a.view(), x.view(), b.view()));
}

fn in_two_threads(work: impl Fn(u64) + Sync) {
    let (start, work) = (&Barrier::new(2), &work);
    thread::scope(|scope| {
        for index in 0..2 {
            scope.spawn(move || {
                start.wait();
                work(index);
            });
        }
    });
}

#[test]
fn two_threads_factor_in_one_context() {
    for panel in [Panel::Cpu, Panel::Gpu] {
        in_two_threads(|seed| factor_repeatedly(device(), panel, seed));
        in_two_threads(|_| {
            let route = Route::new(device(), panel).blocked(32);
            cholesky::check(route, (Memory::Device, Layout::PACKED), Triangle::Lower, &hermitian::<f64>(200));
        });
    }
}

#[test]
fn two_threads_factor_in_a_context_each() {
    in_two_threads(|seed| factor_repeatedly(&Context::new(&device_options()).unwrap(), Panel::Gpu, seed));
}

#[test]
fn two_threads_solve_with_one_lu() {
    let a = random_matrix::<f64>(150, 150, 1);
    let lu = Lu::factor(device(), &a, &LuOptions::default().panel(Panel::Gpu)).unwrap();
    in_two_threads(|seed| {
        for count in [1, 3, 45].repeat(4) {
            let b = random_matrix(150, count, seed + 2);
            assert_solves(a.view(), lu.solve(&b).unwrap().view(), b.view());
        }
    });
}

#[test]
fn two_processes_factor_at_once() {
    if is_child() {
        return factor_repeatedly(device(), Panel::Gpu, 1);
    }
    Child::of("concurrency::two_processes_factor_at_once").run_at_once(2);
}

#[test]
fn a_process_exits_cleanly_with_work_in_flight() {
    if !is_child() {
        Child::of("concurrency::a_process_exits_cleanly_with_work_in_flight").run();
        return;
    }
    // One context is never dropped, and the other is dropped with a product that nobody waits for.
    check_gemm::<f32>(device(), 1);
    let cx = Context::new(&device_options()).unwrap();
    let [a, mut c] = [(); 2].map(|()| tephrite::DeviceMatrix::<f32>::zeros(&cx, 500, 500).unwrap());
    tephrite::blas::gemm(cx.queue(), 1.0, &a, &a, 0.0, &mut c).unwrap();
}

#[test]
fn threads_take_turns_on_a_device_with_room_for_one() {
    let cx = &Context::new(&device_options().device_memory(8 << 20)).unwrap();
    let (start, options) = (&Barrier::new(4), &LuOptions::default().placement(Placement::Device));
    let (a, b) = (&random_matrix::<f64>(700, 700, 1), &random_matrix(700, 1, 2));
    let cx = &cx.with(&Options::default().placement(Placement::Device));
    assert!(!Lu::factor(cx, a, options).unwrap().is_out_of_core());
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(move || {
                start.wait();
                let (x, report) = tephrite::solve(cx, a, b, &Default::default()).unwrap();
                assert!(report.used_device);
                assert_solves(a.view(), x.view(), b.view());
            });
        }
    });
}
