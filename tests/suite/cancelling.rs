//! Long steps, which go in runs so that they can be cancelled part of the way.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use tephrite::blas::{self, Norm};
use tephrite::{
    BatchMut, Cholesky, Context, DeviceKind, DeviceMatrix, Error, Lu, Matrix, MixedSolver, Op, Options,
    Placement, Precision, Result, Triangle, batched, lapack,
};

use crate::support::*;

/// Both have entries for three runs. The second has too many rows for runs of whole columns.
const SHAPES: [(usize, usize); 2] = [(4200, 4100), (300_000, 60)];

fn numbered((rows, cols): (usize, usize)) -> Matrix<f32> {
    Matrix::from_fn(rows, cols, |row, col| (1 + (row + 7 * col) % 13) as f32).unwrap()
}

fn cancelled_at_question(nth: usize) -> Context {
    let asked = AtomicUsize::new(0);
    Context::host().with(&Options::default().cancel_when(move || asked.fetch_add(1, Relaxed) + 1 >= nth))
}

type Pass = fn(&Context, &Matrix<f32>, &mut Matrix<f32>) -> Result<()>;

const PASSES: [Pass; 5] = [
    |cx, a, b| cx.queue().copy(a, b),
    |cx, a, b| cx.queue().copy_triangle(Triangle::Lower, a, b),
    |cx, _, b| blas::laset(cx.queue(), Some(Triangle::Lower), 2.0, 3.0, b),
    |cx, a, b| blas::omatcopy(cx.queue(), 2.0, a, b),
    |cx, a, b| blas::gemm(cx.queue(), 1.0, a.view().part(.., ..1), a.view().part(..1, ..), 0.0, b),
];

#[test]
fn a_pass_stops_part_of_the_way_and_else_gives_the_same() {
    for shape @ (rows, cols) in SHAPES {
        let a = numbered(shape);
        for (nth, pass) in PASSES.iter().enumerate() {
            let [unwatched, watched, stopped] =
                [Context::host(), cancelled_at_question(usize::MAX), cancelled_at_question(2)].map(|cx| {
                    let mut b = Matrix::zeros(rows, cols).unwrap();
                    (pass(&cx, &a, &mut b), b.into_vec())
                });
            assert!(unwatched.0.is_ok() && watched == unwatched, "pass {nth} of {shape:?}");
            let ends = |b: &[f32]| [b[0] != 0.0, b[b.len() - 1] != 0.0];
            assert_eq!((stopped.0, ends(&stopped.1)), (Err(Error::Cancelled), [true, false]), "pass {nth}");
        }
    }
}

#[test]
fn norms_in_runs_meet_every_entry_once() {
    for a in SHAPES.map(numbered) {
        for norm in [Norm::One, Norm::Infinity, Norm::Frobenius] {
            let of = |cx: Context| blas::lange(cx.queue(), norm, &a);
            assert_eq!(of(cancelled_at_question(usize::MAX)), of(Context::host()));
            assert_eq!(of(cancelled_at_question(2)), Err(Error::Cancelled));
        }
    }
}

#[test]
fn a_tall_panel_of_qr_stops_before_it_is_done() {
    let given = random_matrix::<f32>(600_000, 16, 1);
    let mut a = given.clone();
    let asked = AtomicUsize::new(0);
    let options = Options::default().cancel_when(move || asked.fetch_add(1, Relaxed) >= 8);
    assert_eq!(lapack::geqrf(&Context::host(), &mut a, &mut [0.0; 16], &options), Err(Error::Cancelled));
    assert!(a.as_slice() == given.as_slice());
}

/// On up to two cores, the first updates of this order go in runs.
#[test]
fn factorizations_with_updates_in_runs_are_right() {
    let (cx, order) = (Context::host(), 6400);
    let entry = |row: usize, col: usize| ((row * col + row + col) % 17) as f64 - 8.0;
    let a = Matrix::from_fn(order, order, |row, col| if row == col { 1e5 } else { entry(row, col) }).unwrap();
    let ensure_solves = |a: &Matrix<f64>, solve: &dyn Fn(&mut [f64])| {
        let mut x = Vec::from_iter((0..order).map(|row| (0..order).map(|col| a[(row, col)]).sum()));
        solve(&mut x);
        assert!(x.iter().all(|x| (x - 1.0).abs() < 1e-12));
    };
    let cholesky = Cholesky::factor(&cx, Triangle::Lower, &a, &Default::default()).unwrap();
    ensure_solves(&a, &|x| cholesky.solve_in_place(x).unwrap());
    let shuffled = Matrix::from_fn(order, order, |row, col| a[(row * 1999 % order, col)]).unwrap();
    let lu = Lu::factor(&cx, &shuffled, &Default::default()).unwrap();
    ensure_solves(&shuffled, &|x| lu.solve_in_place(Op::None, x).unwrap());
}

#[test]
fn right_hand_sides_in_several_groups_are_all_refined() {
    let (cx, order, count) = (Context::host(), 16, 40_000);
    let (a, expected) = (hermitian::<f64>(order), random_matrix::<f64>(order, count, 2));
    let [mut b, mut x] = [(); 2].map(|()| Matrix::zeros(order, count).unwrap());
    blas::gemm(cx.queue(), 1.0, &a, &expected, 0.0, &mut b).unwrap();
    let is_right =
        |x: &Matrix<f64>| x.as_slice().iter().zip(expected.as_slice()).all(|(x, y)| (x - y).abs() < 1e-12);

    MixedSolver::lu(&cx, &a, &Default::default()).unwrap().solve(&b, &mut x).unwrap();
    assert!(is_right(&x));
    x.as_mut_slice().iter_mut().for_each(|entry| *entry *= 1.001);
    let bounds = Lu::factor(&cx, &a, &Default::default()).unwrap().refine(Op::None, &a, &b, &mut x).unwrap();
    assert!(is_right(&x) && bounds.len() == count && bounds.iter().all(|bounds| bounds.steps > 0));
}

#[test]
fn a_batch_that_takes_the_device_a_while_stops_between_its_shares() {
    let (order, chosen) = (128, device().device().unwrap());
    let count = (chosen.likely_flops(Precision::F32) / 8e9) as usize + 2 * chosen.compute_units();
    let mut entries = hermitian::<f32>(order).as_slice().repeat(count);
    let a = BatchMut::from_column_major(&mut entries, order, order, order, order * order, count).unwrap();
    let (mut values, mut status) = (Matrix::zeros(order, count).unwrap(), vec![0; count]);
    let has_begun = Arc::new(AtomicBool::new(false));
    let seen = has_begun.clone();
    let options = Options::default().placement(Placement::Device).cancel_when(move || seen.load(Relaxed));
    let cx = device().with(&options.progress(move |done| has_begun.store(done > 0.0, Relaxed)));
    let outcome = batched::heev(&cx, true, Triangle::Lower, a, &mut values, status.as_mut_slice());
    assert_eq!(outcome, Err(Error::Cancelled));
    assert!(values[(0, 0)] > 0.0 && values[(0, count - 1)] == 0.0);
}

#[test]
fn an_update_that_takes_the_device_a_while_is_cut_and_asks_between_its_pieces() {
    let chosen = device().device().unwrap();
    if chosen.kind() != DeviceKind::Cpu {
        return;
    }
    // The first of three blocks leaves an update of a second, at the rate that is expected of the device.
    let width = (chosen.likely_flops(Precision::F64) / 8.0).cbrt() as usize;
    let (a, asked) = (hermitian::<f64>(3 * width), Arc::new(AtomicUsize::new(0)));
    let counted = asked.clone();
    let count = move || counted.fetch_add(1, Relaxed) == usize::MAX;
    let mut there = DeviceMatrix::copy_of(device(), &a).unwrap();
    let (options, mut pivots) = (Options::default().block_size(width).cancel_when(count), vec![0; 3 * width]);
    lapack::getrf(device(), &mut there, &mut pivots, &options).unwrap();
    assert!(asked.load(Relaxed) >= 8, "{asked:?}");
    let mut x = Vec::from_iter((0..a.rows()).map(|row| (0..a.cols()).map(|col| a[(row, col)]).sum::<f64>()));
    lapack::getrs(device(), Op::None, &there, &pivots, x.as_mut_slice()).unwrap();
    assert!(x.iter().all(|x| (x - 1.0).abs() < 1e-10));
}
