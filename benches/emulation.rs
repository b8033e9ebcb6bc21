//! Emulated products on matrices that are not random, beside native ones: `cargo bench --bench emulation -- [ORDER]`.

use std::sync::Arc;
use std::time::Instant;

use tephrite::{
    Complex64, Context, DeviceMatrix, Matrix, Op, Options, Products, Result, Scalar, Triangle, blas, lapack,
};
use tephrite_core::internal::*;
use tephrite_core::tally::Tally;
use tephrite_solvers::residual::{solve_ratio, solve_ratio_limit};
use tephrite_testing::random;

#[derive(Clone, Copy)]
enum Work {
    Square,
    Lu,
    Cholesky,
}

fn main() -> Result<()> {
    let order: usize = std::env::args().skip(1).find_map(|word| word.parse().ok()).unwrap_or(24576);
    let cx = Context::auto()?;
    let (entry, point) =
        (random::<f64>(1), |index: usize| [0, 1, 2].map(|axis| random::<f64>(2)(index, axis)));
    let kernel = |length: f64| {
        let points: Vec<_> = (0..order).map(point).collect();
        move |row: usize, col: usize| {
            let squared: f64 = (0..3).map(|axis| (points[row][axis] - points[col][axis]).powi(2)).sum();
            (-squared / (2.0 * length * length)).exp() + if row == col { 0.01 } else { 0.0 }
        }
    };
    let scaled = |row, col| entry(row, col) * 1e6f64.powf(entry(row, order));
    // No scaling of rows or columns evens out entries that each have a size of their own.
    let wild = |row, col| entry(row, col) * (entry(col, row + order).powi(201) * 100.0).exp2();

    compare(&cx, "dgemm, entries over 60 decades", &filled(order / 3, wild)?, Work::Square)?;
    compare(&cx, "dgetrf, rows scaled over 12 decades", &filled(order, scaled)?, Work::Lu)?;
    compare(&cx, "dpotrf, Gaussian kernel of length 1", &filled(order, kernel(1.0))?, Work::Cholesky)?;
    compare(&cx, "dpotrf, Gaussian kernel of length 0.1", &filled(order, kernel(0.1))?, Work::Cholesky)?;
    compare(&cx, "zgetrf, dipoles in a cube", &filled(order * 2 / 3, dipoles(order * 2 / 9))?, Work::Lu)
}

fn filled<T: Scalar>(order: usize, entry: impl Fn(usize, usize) -> T + Sync) -> Result<Matrix<T>> {
    use rayon::prelude::*;
    let entries = (0..order * order).into_par_iter().map(|index| entry(index % order, index / order));
    Matrix::from_column_major(entries.collect(), order, order)
}

/// The discrete dipole approximation's matrix for an index of 1.5 + 0.01i, with 15 dipoles to a wavelength.
fn dipoles(count: usize) -> impl Fn(usize, usize) -> Complex64 + Sync {
    let (side, spacing) = ((count as f64).cbrt().ceil() as usize, std::f64::consts::TAU / 15.0);
    let permittivity = Complex64::new(1.5, 0.01).powi(2);
    let polarizability =
        0.75 / std::f64::consts::PI * spacing.powi(3) * (permittivity - 1.0) / (permittivity + 2.0);
    let place = move |dipole: usize| {
        [dipole % side, dipole / side % side, dipole / side / side].map(|steps| steps as f64 * spacing)
    };
    move |row, col| {
        let (from, to, same) = (place(row / 3), place(col / 3), f64::from(row % 3 == col % 3));
        let distance = (0..3).map(|axis| (from[axis] - to[axis]).powi(2)).sum::<f64>().sqrt();
        if distance == 0.0 {
            return same / polarizability;
        }
        let along = (from[row % 3] - to[row % 3]) * (from[col % 3] - to[col % 3]) / distance.powi(2);
        let near = Complex64::new(1.0, -distance) / distance.powi(2);
        -Complex64::cis(distance) / distance * (same - along - near * (same - 3.0 * along))
    }
}

fn compare<T: Scalar>(cx: &Context, name: &str, a: &Matrix<T>, work: Work) -> Result<()> {
    let given = DeviceMatrix::copy_of(cx, a)?;
    let mut result = DeviceMatrix::zeros(cx, a.rows(), a.cols())?;
    print!("{name}, n = {}:", a.rows());
    for products in [Products::Native, Products::Auto] {
        let tally = Arc::new(Tally::default());
        let cx =
            cx.with(&Options::default().products(products)).adjusted(|own| own.tally = Some(tally.clone()));
        tally.start();
        let mut seconds = Vec::new();
        let mut pivots = vec![0; a.rows()];
        for _ in 0..4 {
            cx.queue().copy(&given, &mut result).and_then(|()| cx.queue().finish())?;
            let start = Instant::now();
            match work {
                Work::Square => blas::gemm(cx.queue(), T::ONE, &given, &given, T::ZERO, &mut result),
                Work::Lu => lapack::getrf(&cx, &mut result, &mut pivots, &Default::default()).map(drop),
                Work::Cholesky => lapack::potrf(&cx, Triangle::Lower, &mut result, &Default::default()),
            }?;
            cx.queue().finish()?;
            seconds.push(start.elapsed().as_secs_f64());
        }
        seconds[1..].sort_by(f64::total_cmp);
        print!(" {products:?} {:.4} s, {:.0}% emulated;", seconds[2], 100.0 * tally.stop(cx.queue())?);

        let drawn = Matrix::from_fn(a.rows(), 1, random(3))?;
        let mut x = drawn.clone();
        match work {
            Work::Square => cx.queue().copy(result.view().part(.., ..1), &mut x),
            Work::Lu => lapack::getrs(&cx, Op::None, &result, &pivots, &mut x),
            Work::Cholesky => lapack::potrs(&cx, Triangle::Lower, &result, &mut x),
        }?;
        let ratio = match work {
            Work::Square => solve_ratio(
                &Context::host(),
                a.view(),
                &Matrix::from_fn(a.rows(), 1, |row, _| a[(row, 0)])?,
                &x,
            ),
            _ => solve_ratio(&Context::host(), a.view(), &x, &drawn),
        }?;
        assert!(ratio < solve_ratio_limit(a.rows()), "the residual is {ratio}");
    }
    println!(" checked");
    Ok(())
}
