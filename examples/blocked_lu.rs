//! A hybrid LU from the public building blocks: the CPU factors panels, and the device swaps rows and updates.
//!
//! `lapack::getrf` does the same, and also overlaps each panel with the last update.

use tephrite::{
    Context, DeviceMatrix, Diagonal, LuOptions, MatMut, Matrix, Op, Result, Side, Triangle, blas, lapack,
};

const ORDER: usize = 300;
const WIDTH: usize = 64;

/// Factors a square matrix in device memory, and returns its pivots.
fn factor(cx: &Context, mut a: MatMut<f64>) -> Result<Vec<u32>> {
    let (queue, cpu, n) = (cx.queue(), Context::host(), a.rows());
    let mut pivots = vec![0; n];
    for start in (0..n).step_by(WIDTH) {
        let end = n.min(start + WIDTH);
        let pivots = &mut pivots[start..end];

        let mut panel = Matrix::zeros(n - start, end - start)?;
        queue.copy(a.view().part(start.., start..end), &mut panel)?;
        lapack::getrf(&cpu, &mut panel, pivots, &LuOptions::default())?;
        pivots.iter_mut().for_each(|pivot| *pivot += start as u32);

        blas::swap_rows(queue, &mut a, &*pivots, start)?;
        queue.copy(&panel, a.part_mut(start.., start..end))?;

        let (l11, mut a12, l21, a22) = a.part_mut(start.., start..).split_at(end - start, end - start);
        blas::trsm(queue, Side::Left, Triangle::Lower, Diagonal::Unit, 1.0, &l11, &mut a12)?;
        blas::gemm(queue, -1.0, &l21, &a12, 1.0, a22)?;
    }
    Ok(pivots)
}

fn main() -> Result<()> {
    let cx = Context::auto()?;
    let a = Matrix::from_fn(ORDER, ORDER, |row, col| (((row + 1) * (col + 2)).pow(2) as f64).sin())?;
    let mut lu = DeviceMatrix::copy_of(&cx, &a)?;
    let pivots = factor(&cx, lu.view_mut())?;

    // With the rows' sums on the right, the solution is all ones.
    let mut x: Vec<f64> = (0..ORDER).map(|row| (0..ORDER).map(|col| a[(row, col)]).sum()).collect();
    lapack::getrs(&cx, Op::None, &lu, &pivots, x.as_mut_slice())?;
    let error: f64 = x.iter().map(|x| (x - 1.0).abs()).sum();
    println!("{cx:?}: the solution is off by {error:.1e}");
    assert!(error < 1e-7);
    Ok(())
}
