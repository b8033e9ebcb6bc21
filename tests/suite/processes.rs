//! Callers that fork, or call from a thread pool of their own.

use rayon::prelude::*;
use tephrite::{Complex64, Context, LuOptions};

use crate::support::*;

#[cfg(unix)]
#[test]
fn a_forked_child_solves_on_the_cpu() {
    if !is_child() {
        Child::of("processes::a_forked_child_solves_on_the_cpu")
            .env("TEPHRITE_DEVICE", device().device().unwrap().name())
            .run();
        return;
    }
    let (cx, options) = (Context::new(&device_options()).unwrap(), LuOptions::default());
    let on_device = check_lu_solve::<f64>(&cx, 300, 1, &options);
    check_lu_solve::<f64>(&Context::host(), 300, 2, &options);

    // SAFETY: the other threads are idle, and the child leaves through `_exit`.
    let child = unsafe { libc::fork() };
    if child == 0 {
        // SAFETY: it only sets a timer, which ends a child that hangs.
        unsafe { libc::alarm(120) };
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            assert!(check_lu_solve::<f64>(&cx, 300, 3, &options).device().is_none());
            check_lu_solve::<f64>(&Context::auto().unwrap(), 300, 4, &options);
            assert!(matches!(on_device.solve(&filled(300, 1, 1.0)), Err(tephrite::Error::Unsupported(_))));
            drop((on_device, cx));
        }));
        // SAFETY: the test harness must not go on in the child.
        unsafe { libc::_exit(outcome.is_err().into()) };
    }
    let mut status = -1;
    // SAFETY: `child` is this process's child.
    unsafe { libc::waitpid(child, &mut status, 0) };
    assert_eq!(status, 0);
    assert!(check_lu_solve::<f64>(&cx, 300, 5, &options).device().is_some());
}

/// A rayon thread that waits for ours takes up its own pool's next job, which runs the same self-checks.
#[test]
fn first_calls_may_come_from_a_rayon_loop() {
    let cx = Context::new(&device_options()).unwrap();
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    pool.install(|| {
        (0..8)
            .into_par_iter()
            .for_each(|seed| drop(check_lu_solve::<Complex64>(&cx, 150, seed, &LuOptions::default())));
    });
}
