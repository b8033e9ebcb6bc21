//! Fits a line with nalgebra's matrices where they lie: `cargo run --example with_nalgebra --features nalgebra`.

use nalgebra::{DMatrix, DVector};
use tephrite::{Context, MatRef, Qr, QrOptions};

fn main() -> tephrite::Result<()> {
    let cx = Context::auto()?;
    let powers = DMatrix::<f64>::from_fn(20, 4, |point, power| (point as f64).powi(power as i32));
    let heights = DVector::from_fn(20, |point, _| 3.0 + 0.5 * point as f64);

    // A matrix or vector passes as it is. A view is checked, since it may have any strides.
    let qr = Qr::factor(&cx, MatRef::try_from(powers.columns(0, 2))?, &QrOptions::default())?;
    let line = DVector::from_vec(qr.solve(&heights)?.into_vec());

    println!("height = {:.6} + {:.6} x", line[0], line[1]);
    assert!((line[0] - 3.0).abs() < 1e-12 && (line[1] - 0.5).abs() < 1e-12);
    Ok(())
}
