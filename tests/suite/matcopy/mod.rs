//! The matcopy family, in half precision too.

mod batches;
mod conversion;
mod in_place;
mod norms;
mod refusals;
mod sums;

/// `in_each_precision`, and the same for `f16`.
macro_rules! for_each_float {
    ($($check:ident),+ $(,)?) => {
        tephrite_testing::in_each_precision!($($check),+);
        mod h {$(
            #[test]
            fn $check() {
                super::$check::<tephrite::f16>();
            }
        )+}
    };
}
use for_each_float;
