//! Level 3. Every routine becomes a [`Job`], which runs on the device, on the CPU, or streamed from one to the other.

mod batches;
mod job;
mod on_cpu;
mod on_host;
mod rank_update;
mod split;
mod streamed;
mod symmetric;
mod triangular;

pub(crate) use batches::multiply_on_host;
pub use job::{Form, Job, Terms};
pub use rank_update::{her2k, herk, syr2k, syrk};
pub use symmetric::{hemm, symm};
use tephrite_core::{MatRef, Result, Scalar, Side, ensure_shape};
pub use triangular::trmm;

/// Checks that `a` is square, and fits `b` on that side.
pub(crate) fn ensure_beside<T: Scalar>(side: Side, a: MatRef<T>, b: MatRef<T>) -> Result<()> {
    let order = if side == Side::Left { b.rows() } else { b.cols() };
    ensure_shape!(
        a.shape() == (order, order),
        "on that side, {b:?} takes a matrix of order {order}, not {a:?}"
    );
    Ok(())
}
