//! A device without double precision serves single precision, and leaves the rest to the CPU.

use tephrite::{Cholesky, Complex64, Error, Kernel, Panel, Triangle, blas};

use crate::support::*;
use crate::{cholesky, lu};

#[test]
fn double_precision_goes_to_the_cpu_with_one_notice() {
    if !is_child() {
        let mut child = Child::of("no_fp64::double_precision_goes_to_the_cpu_with_one_notice")
            .env("TEPHRITE_TEST_HIDE_FP64", "1");
        let log = child.run();
        assert_eq!(
            log.lines().filter(|line| line.contains("WARN") && line.contains("no FP64")).count(),
            1,
            "{log}"
        );
        return;
    }
    let (cx, route) = (device(), Route::new(device(), Panel::Gpu).blocked(32));
    assert!(cx.device_for::<f32>().is_some() && cx.device_for::<f64>().is_none());
    assert_eq!(blas::kernel_path::<Complex64>(cx), blas::KernelPath::Host);
    assert!(matches!(
        Kernel::build::<f64>(cx, "__kernel void idle() {}", "idle"),
        Err(Error::Unsupported(_))
    ));

    assert!(check_lu_solve::<f32>(cx, 70, 1, &route.lu()).device().is_some());
    assert!(check_lu_solve::<Complex64>(cx, 70, 1, &route.lu()).device().is_none());
    assert!(
        Cholesky::factor(cx, Triangle::Lower, &hermitian::<f64>(70), &route.cholesky())
            .unwrap()
            .device()
            .is_none()
    );
    check_gemm::<f64>(cx, 1);
    for storage in STORAGES {
        lu::Problem::<f64>::random(40, 40).check(route, storage);
        cholesky::check(route, storage, Triangle::Upper, &hermitian::<Complex64>(40));
    }
}
