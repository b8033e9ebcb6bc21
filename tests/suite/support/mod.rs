//! Where tests run, and what they run on.

mod checks;
mod child;
mod injection;
mod matrices;
mod operand;
mod routes;
mod spectra;
mod targets;

pub use checks::{assert_near, assert_same, check_gemm, check_lu_solve};
pub use child::{Child, is_child};
pub use injection::for_each_failure;
pub use matrices::*;
pub use operand::{LAYOUTS, Layout, MEMORIES, Memory, Operand, STORAGES, Storage};
pub use routes::{Route, largest_case, routes};
pub use spectra::*;
pub use targets::{Target, device, device_options, targets};

pub const TRIANGLES: [tephrite::Triangle; 2] = [tephrite::Triangle::Lower, tephrite::Triangle::Upper];

/// Seeded choices among options, where every combination would be too many.
pub struct Picker(fastrand::Rng);

impl Picker {
    pub fn new() -> Self {
        Self(fastrand::Rng::with_seed(1))
    }

    pub fn pick<V: Copy, const N: usize>(&mut self, options: [V; N]) -> V {
        options[self.0.usize(..N)]
    }
}
