//! BLAS levels 1 and 2. Most tests give the same arrays to the system's BLAS and to ours. Their data is whole
//! numbers, so that every order of summation gives the same answer, and the arrays must then agree exactly.

/// Calls the system's routine with references. What it writes must be in a `Cell`.
macro_rules! fortran {
    ($name:expr; $($argument:expr),+) => {{
        let name: &str = &$name;
        // SAFETY: each use lists the routine's arguments, with arrays that hold what the sizes say.
        #[allow(clippy::macro_metavars_in_unsafe)]
        unsafe {
            tephrite_testing::call_fortran(name, &[$(std::ptr::from_ref($argument).cast()),+])
        }
    }};
}

mod cases;
mod edges;
mod level1;
mod level2;
mod refusals;
mod rotations;
mod twin;

use tephrite::Scalar;

/// The name of a routine in `T`'s precision.
fn named<T: Scalar>(routine: &str) -> String {
    format!("{}{routine}", T::PRECISION.letter())
}

/// The same, for one that the real types have under another name.
fn either<T: Scalar>(real: &str, complex: &str) -> String {
    named::<T>(if T::PRECISION.is_complex() { complex } else { real })
}

fn int(size: usize) -> i32 {
    size.try_into().unwrap()
}
