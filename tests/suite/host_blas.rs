//! Level 3 on host memory: on the CPU, streamed through the device, and from one to the other after a fault.

use std::sync::{Arc, Mutex};

use tephrite::{
    BatchMut, BatchRef, Complex64, Context, Diagonal, Error, MatMut, Matrix, Options, Placement, Queue,
    Result, Scalar, Side, Triangle, blas, f16,
};
use tephrite_core::internal::*;
use tephrite_testing::{assert_product, in_each_precision, nan};

use crate::support::*;

type Routine = fn(&Queue, Triangle, [&Matrix<Complex64>; 2], MatMut<Complex64>) -> Result<()>;

const ALPHA: Complex64 = Complex64::new(0.75, -0.5);
const BETA: Complex64 = Complex64::new(-1.25, 0.25);

/// Each has a result that depends on what it replaces, so none may do a part twice.
const ROUTINES: [(&str, Routine); 7] = [
    ("gemm", |queue, _, [a, b], c| blas::gemm(queue, ALPHA, a.view().adjoint(), b, BETA, c)),
    ("tall or wide gemmt", |queue, half, [a, b], c| {
        blas::gemmt(queue, half, ALPHA, a, b.view().part(.., 30..), BETA, c.part(.., 30..))
    }),
    ("hemm", |queue, half, [a, b], c| blas::hemm(queue, Side::Right, half, ALPHA, a, b, BETA, c)),
    ("syrk", |queue, half, [a, _], c| blas::syrk(queue, half, ALPHA, a, BETA, c)),
    ("her2k", |queue, half, [a, b], c| blas::her2k(queue, half, ALPHA, a, b, BETA.re, c)),
    ("trmm", |queue, half, [a, _], c| blas::trmm(queue, Side::Left, half, Diagonal::Unit, ALPHA, a, c)),
    ("trsm", |queue, half, [a, _], c| blas::trsm(queue, Side::Right, half, Diagonal::NonUnit, ALPHA, a, c)),
];

fn operands(order: usize) -> [Matrix<Complex64>; 3] {
    let entries = random_matrix::<Complex64>(order, order, 1);
    let a = matrix(order, order, |i, j| entries[(i, j)] / order as f64 + f64::from(i == j));
    [a, random_matrix(order, order, 2), random_matrix(order, order, 3)]
}

fn on_cpu(routine: Routine, triangle: Triangle, [a, b, c]: &[Matrix<Complex64>; 3]) -> Matrix<Complex64> {
    let mut result = c.clone();
    routine(Context::host().queue(), triangle, [a, b], result.view_mut()).unwrap();
    result
}

#[track_caller]
fn assert_close(found: &Matrix<Complex64>, expected: &Matrix<Complex64>) {
    assert!(found.as_slice().iter().zip(expected.as_slice()).all(|(x, y)| (x - y).norm() < 1e-11));
}

/// It holds less than one operand of order 100.
fn small_device() -> Context {
    Context::new(&device_options().device_memory(150 << 10).placement(Placement::Device)).unwrap()
}

#[test]
fn operands_larger_than_the_device_are_streamed() {
    let (cx, operands @ [a, b, c]) = (small_device(), &operands(100));
    for ((name, routine), triangle) in
        ROUTINES.into_iter().flat_map(|routine| TRIANGLES.map(|half| (routine, half)))
    {
        println!("{name}, {triangle:?}");
        let mut found =
            Operand::new(device(), (Memory::Pageable, Layout::ODD.row_major(triangle == Triangle::Upper)), c);
        routine(cx.queue(), triangle, [a, b], found.view_mut()).unwrap();
        assert_close(&found.read(), &on_cpu(routine, triangle, operands));
    }
    assert!(cx.peak_device_bytes() > 0);
}

#[test]
fn the_cpu_finishes_after_a_fault_unless_a_demanded_device_has_stored_nothing() {
    let (cx, operands @ [a, b, c]) = (small_device(), &operands(64));
    for ((name, routine), kind) in ROUTINES.into_iter().zip(["launch", "allocation"].into_iter().cycle()) {
        let (expected, mut outcomes) = (on_cpu(routine, Triangle::Lower, operands), Vec::new());
        for nth in std::iter::successors(Some(1), |nth| Some(2 * nth + 1)) {
            println!("{name}, {kind} {nth}");
            let mut found = c.clone();
            cx.inject_failures(&format!("{kind}:{nth}")).unwrap();
            let outcome = routine(cx.queue(), Triangle::Lower, [a, b], found.view_mut());
            assert_close(&found, if outcome.is_ok() { &expected } else { c });
            if !cx.inject_failures("").unwrap() {
                break;
            }
            outcomes.push(outcome.is_ok());
        }
        assert!(outcomes.is_sorted() && !outcomes[0] && outcomes[outcomes.len() - 1], "{outcomes:?}");
    }
}

/// The fractions that a call reports, if it is cancelled once it has passed `limit`.
fn watched(cx: &Context, limit: f64, call: impl FnOnce(&Queue) -> Result<()>) -> (Result<()>, Vec<f64>) {
    let heard = Arc::new(Mutex::new(Vec::new()));
    let (told, asked) = (heard.clone(), heard.clone());
    let options = Options::default()
        .progress(move |fraction| told.lock().unwrap().push(fraction))
        .cancel_when(move || asked.lock().unwrap().last().is_some_and(|&latest| latest > limit));
    let outcome = call(cx.with(&options).queue());
    (outcome, heard.lock().unwrap().clone())
}

#[test]
fn long_products_report_progress_and_can_be_cancelled() {
    // The CPU's parts grow with its threads.
    let long = (3e8 * tephrite_core::threads::count() as f64).cbrt() as usize * 5 / 3;
    for (cx, order) in [(Context::host(), long), (small_device(), 150)] {
        let (a, mut c) = (filled(order, order, 1_f32), filled(order, order, 0_f32));
        let (outcome, heard) = watched(&cx, 1.0, |queue| blas::gemm(queue, 1.0, &a, &a, 0.0, &mut c));
        assert!(
            outcome.is_ok() && heard.is_sorted() && heard.len() > 1 && heard.ends_with(&[1.0]),
            "{heard:?}"
        );
        assert!(c.as_slice().iter().all(|&entry| entry == order as f32));
        let (outcome, heard) = watched(&cx, 0.0, |queue| blas::gemm(queue, 1.0, &a, &a, 0.0, &mut c));
        assert_eq!((outcome, heard.len()), (Err(Error::Cancelled), 1));
    }
}

in_each_precision!(batches_go_in_groups);

fn batches_go_in_groups<T: Scalar>() {
    const COUNT: usize = 500;
    let (alpha, beta) = (T::from_f64(0.75, -0.5), T::from_f64(-1.25, 0.25));
    let (a, b, old) =
        (random_matrix::<T>(5, 7 * COUNT, 1), random_matrix(6, 7, 2), random_matrix(5, 6 * COUNT, 3));
    for cx in [Context::host(), small_device()] {
        let mut c = old.clone();
        let (outcome, heard) = watched(&cx, 1.0, |queue| {
            let lefts = BatchRef::from_column_major(a.as_slice(), 5, 7, 5, 35, COUNT)?;
            let rights = BatchRef::from_column_major(b.as_slice(), 6, 7, 6, 0, COUNT)?.adjoint();
            blas::gemm(
                queue,
                alpha,
                lefts,
                rights,
                beta,
                BatchMut::from_column_major(c.as_mut_slice(), 5, 6, 5, 30, COUNT)?,
            )
        });
        assert!(outcome.is_ok() && heard.ends_with(&[1.0]));
        assert_eq!([heard.len() > 1, cx.peak_device_bytes() > 0], [cx.device().is_some(); 2]);
        for nth in 0..COUNT {
            let [old, found] = [&old, &c].map(|all| all.view().part(.., 6 * nth..6 * nth + 6));
            assert_product(
                None,
                (alpha, a.view().part(.., 7 * nth..7 * nth + 7), b.view().adjoint()),
                (beta, old),
                found,
            );
        }
    }
}

#[test]
fn halves_are_summed_in_single_precision() {
    // The sum is past 2048, from where `f16` has only even numbers, and the depth is more than one block.
    let ones = Matrix::from_fn(3, 4099, |_, _| f16::ONE).unwrap();
    for cx in [&Context::host(), device()] {
        let mut c = filled(3, 3, nan::<f32>());
        blas::gemm_f16(cx.queue(), 1.0, &ones, ones.view().t(), 0.0, &mut c).unwrap();
        blas::gemm_f16(cx.queue(), 0.5, &ones, ones.view().t(), 2.0, &mut c).unwrap();
        assert_same(&c, &filled(3, 3, 2.5 * 4099.0));
    }
}
