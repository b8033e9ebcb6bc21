//! Solves with faer's matrices where they lie: `cargo run --example with_faer --features faer`.

use faer::{Col, Mat};
use tephrite::{CholeskyOptions, Context, Triangle, lapack};

fn main() -> tephrite::Result<()> {
    let cx = Context::auto()?;
    // A string under an even load, which hangs in a parabola.
    let n = 50;
    let mut stiffness = Mat::from_fn(n, n, |row, col| [2.0, -1.0, 0.0][row.abs_diff(col).min(2)]);
    let mut sag = Col::from_fn(n, |_| 2.0);

    // A matrix or column passes as it is, and a view through `tephrite::MatMut::try_from`.
    lapack::posv(&cx, Triangle::Lower, &mut stiffness, &mut sag, &CholeskyOptions::default())?;

    println!("the middle sags by {:.6}", sag[n / 2]);
    assert!((0..n).all(|i| (sag[i] - ((i + 1) * (n - i)) as f64).abs() < 1e-8));
    Ok(())
}
