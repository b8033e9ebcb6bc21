//! Data, accuracy checks and the LAPACK oracle that Tephrite's tests share. It uses none of Tephrite's arithmetic.

mod accuracy;
mod data;
mod fortran;
mod oracle;
mod padded;

pub use accuracy::{
    PASS, assert_cholesky, assert_eigenpairs, assert_lu, assert_product, assert_solves, assert_svd, eps,
    norm, permutation, widen,
};
pub use data::{is_marker, nan, positive_definite, random, same_bits};
pub use fortran::call_fortran;
pub use padded::Padded;
#[doc(hidden)]
pub use tephrite_core::{Complex32, Complex64};

/// Makes a test in each precision of each generic function named.
#[macro_export]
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
                super::$check::<$crate::Complex32>();
            }
            #[test]
            fn z() {
                super::$check::<$crate::Complex64>();
            }
        }
    )+};
}
