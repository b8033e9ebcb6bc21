//! The CPU routines against naive references and the system's LAPACK.

/// Makes a test in each precision of each generic function named.
macro_rules! in_each_precision {
    ($($check:ident),+ $(,)?) => {$(
        mod $check {
            #[test]
            fn s() {
                super::$check::<f32>();
            }
            #[test]
            fn d() {
                super::$check::<f64>();
            }
            #[test]
            fn c() {
                super::$check::<tephrite_core::Complex32>();
            }
            #[test]
            fn z() {
                super::$check::<tephrite_core::Complex64>();
            }
        }
    )+};
}

mod cholesky;
mod lu;
mod products;
mod solves;
mod support;
mod team;

const BACKENDS: &[tephrite_host::PanelBackend] = &[
    tephrite_host::PanelBackend::Native,
    #[cfg(feature = "lapack")]
    tephrite_host::PanelBackend::Lapack,
];

/// The bound on every accuracy ratio.
const PASS: f64 = 30.0;
