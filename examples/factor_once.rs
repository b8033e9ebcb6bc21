//! Factors once and solves many times: implicit time steps of heat flow in a rod whose ends are held at zero.

use std::f64::consts::PI;

use tephrite::{Context, Lu, LuOptions, Matrix};

const POINTS: usize = 400;
const STEPS: i32 = 50;
/// The time step over the squared spacing of the points.
const RATE: f64 = 100.0;

fn main() -> tephrite::Result<()> {
    let cx = Context::auto()?;
    let step = Matrix::from_fn(POINTS, POINTS, |row, col| match row.abs_diff(col) {
        0 => 1.0 + 2.0 * RATE,
        1 => -RATE,
        _ => 0.0,
    })?;
    // The factors stay on the device, so each solve moves only a vector.
    let lu = Lu::factor_owned(&cx, step, &LuOptions::default())?;

    let angle = PI / (POINTS + 1) as f64;
    let initial = Matrix::from_fn(POINTS, 1, |row, _| ((row + 1) as f64 * angle).sin())?;
    let mut temperature = initial.clone();
    for _ in 0..STEPS {
        temperature = lu.solve(&temperature)?;
    }

    // A sine keeps its shape, and shrinks by the same factor at each step.
    let exact = (1.0 + 2.0 * RATE * (1.0 - angle.cos())).powi(-STEPS);
    let found = temperature[(POINTS / 2, 0)] / initial[(POINTS / 2, 0)];
    println!("after {STEPS} steps, {found:.9} of the heat is left (exactly {exact:.9})");
    assert!((found - exact).abs() < 1e-9);
    Ok(())
}
