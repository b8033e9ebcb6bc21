//! Solves with ndarray's arrays where they lie: `cargo run --example with_ndarray --features ndarray`.

use ndarray::{Array1, array, s};
use tephrite::{Context, Lu, LuOptions, MatMut, MatRef, Op};

fn main() -> tephrite::Result<()> {
    let cx = Context::auto()?;
    let augmented = array![[2.0, 1.0, -1.0, 8.0], [-3.0, -1.0, 2.0, -11.0], [-2.0, 1.0, 2.0, -3.0]];
    let (a, b) = (augmented.slice(s![.., ..3]), augmented.column(3));

    // Either order and any block will do. Only steps along both axes, or backwards, are errors.
    let lu = Lu::factor(&cx, MatRef::try_from(a)?, &LuOptions::default())?;
    let mut x: Array1<f64> = b.to_owned();
    lu.solve_in_place(Op::None, MatMut::try_from(&mut x)?)?;

    println!("x = {x:.6}");
    assert!((a.dot(&x) - b).iter().all(|residual| residual.abs() < 1e-12));
    Ok(())
}
