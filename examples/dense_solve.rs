//! Solves one dense system, on the best GPU or else on the CPU.

use tephrite::{Context, LuOptions, Matrix, lapack};

fn main() -> tephrite::Result<()> {
    let cx = Context::auto()?;
    let mut a = Matrix::from_row_major(vec![2.0, 1.0, -1.0, -3.0, -1.0, 2.0, -2.0, 1.0, 2.0], 3, 3)?;
    let mut x: [f64; 3] = [8.0, -11.0, -3.0];

    // As in LAPACK, the factors replace `a`, and the solution the right-hand side.
    let mut pivots = [0; 3];
    lapack::gesv(&cx, &mut a, &mut pivots, x.as_mut_slice(), &LuOptions::default())?;

    println!("x = {x:.6?}");
    assert!(x.iter().zip([2.0, 3.0, -1.0]).all(|(found, exact)| (found - exact).abs() < 1e-12));
    Ok(())
}
