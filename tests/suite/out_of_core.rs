//! Matrices that the device, or its largest buffer, cannot hold.

use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError, mpsc};

use tephrite::{
    Cholesky, Context, Error, Lu, LuOptions, Matrix, Op, Panel, Placement, Scalar, Triangle, lapack,
};
use tephrite_core::internal::*;
use tephrite_testing::{assert_cholesky, assert_lu, assert_solves, in_each_precision, is_marker};

use crate::lu_solves::{OPS, applied};
use crate::support::*;

in_each_precision!(
    lu_streams_matrices_of_any_shape,
    lu_objects_solve_from_host_memory,
    cholesky_streams_either_triangle,
    late_failures_name_their_column,
    a_matrix_above_the_largest_buffer_stays_on_the_device,
);

fn cap() -> u64 {
    if device().is_gpu() { 16 << 20 } else { 1 << 20 }
}

/// The tests take turns with it, so that each finds all of its memory free.
fn capped() -> MutexGuard<'static, Context> {
    static CAPPED: LazyLock<Mutex<Context>> =
        LazyLock::new(|| Mutex::new(Context::new(&device_options().device_memory(cap())).unwrap()));
    CAPPED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// An odd order at which a matrix takes this many times the cap.
fn order_for<T>(caps: f64) -> usize {
    (caps * cap() as f64 / size_of::<T>() as f64).sqrt() as usize | 1
}

fn panels() -> [Route; 2] {
    [Panel::Gpu, Panel::Cpu].map(|panel| Route::new(device(), panel))
}

fn lu_streams_matrices_of_any_shape<T: Scalar>() {
    let (cx, n, mut picker) = (capped(), order_for::<T>(1.5), Picker::new());
    for ((rows, cols), route) in
        [(n, n), (2 * n, n / 2), (n / 2, 2 * n)].into_iter().zip(panels().into_iter().cycle())
    {
        let storage = (picker.pick([Memory::Pageable, Memory::Pinned]), picker.pick(LAYOUTS));
        println!("{rows} x {cols} {route:?} {storage:?}");
        let (a, mut pivots) = (random_matrix::<T>(rows, cols, 1), vec![0; rows.min(cols)]);
        let mut lu = Operand::new(&cx, storage, &a);
        let (sender, reports) = mpsc::channel();
        let options = route.lu().progress(move |fraction| sender.send(fraction).unwrap());
        assert_eq!(lapack::getrf(&cx, lu.view_mut(), &mut pivots, &options), Ok(None));
        assert_lu(a.view(), lu.read().view(), &pivots);
        let reports: Vec<f64> = reports.try_iter().collect();
        assert!(reports.is_sorted() && reports.windows(2).all(|pair| pair[1] - pair[0] < 0.2), "{reports:?}");
    }
    assert!((cap() / 2..=cap()).contains(&cx.peak_device_bytes()), "{}", cx.peak_device_bytes());
}

fn lu_objects_solve_from_host_memory<T: Scalar>() {
    let (cx, n) = (capped(), order_for::<T>(1.1));
    let a = random_matrix::<T>(n, n, 1);
    let lu = Lu::factor(&cx, &a, &LuOptions::default()).unwrap();
    assert!(lu.is_out_of_core() && lu.device().is_some());
    // The last has more columns than there is room for.
    for (op, (count, memory)) in
        OPS.into_iter().zip([(3, Memory::Device), (1, Memory::Pageable), (n / 2, Memory::Pageable)])
    {
        let b = random_matrix(n, count, 2);
        let mut x = Operand::new(&cx, (memory, Layout::PACKED), &b);
        lu.solve_in_place(op, x.view_mut()).unwrap();
        assert_solves(applied(op, &a), x.read().view(), b.view());
    }
    let owned = Lu::factor_owned(&cx, a, &LuOptions::default()).unwrap();
    assert!(owned.is_out_of_core());
    assert_same(&owned.u().unwrap(), &lu.u().unwrap());
}

fn cholesky_streams_either_triangle<T: Scalar>() {
    let (cx, n) = (capped(), order_for::<T>(1.5));
    let (a, b) = (hermitian::<T>(n), random_matrix::<T>(n, 2, 2));
    for (triangle, route) in TRIANGLES.into_iter().zip(panels()) {
        let (mut factor, mut x) = (only(triangle, &a), b.clone());
        lapack::posv(&cx, triangle, &mut factor, &mut x, &route.cholesky()).unwrap();
        assert_solves(a.view(), x.view(), b.view());
        let l = if triangle == Triangle::Lower { factor.view() } else { factor.view().adjoint() };
        assert_cholesky(a.view(), l);
        assert!(
            (0..n).all(|col| (0..n).all(|row| is_marker(factor[(row, col)]) != triangle.contains(row, col)))
        );
    }
    let borrowed = Cholesky::factor(&cx, Triangle::Upper, &a, &Default::default()).unwrap();
    let owned = Cholesky::factor_owned(&cx, Triangle::Upper, a.clone(), &Default::default()).unwrap();
    for cholesky in [borrowed, owned] {
        assert!(cholesky.is_out_of_core());
        assert_solves(a.view(), cholesky.solve(&b).unwrap().view(), b.view());
    }
    assert!(cx.peak_device_bytes() <= cap());
}

fn late_failures_name_their_column<T: Scalar>() {
    let (cx, n) = (capped(), order_for::<T>(1.1));
    for (column, route) in [n - 3, n / 3].into_iter().zip(panels()) {
        let mut singular = random_matrix::<T>(n, n, 1);
        (0..n).for_each(|row| singular[(row, column)] = T::ZERO);
        assert_eq!(lapack::getrf(&cx, &mut singular, &mut vec![0; n], &route.lu()), Ok(Some(column)));

        let mut a = hermitian::<T>(n);
        a[(column, column)] = -T::ONE;
        let mut factor = a.clone();
        let outcome = lapack::potrf(&cx, Triangle::Lower, &mut factor, &route.cholesky());
        assert_eq!(outcome, Err(Error::not_positive_definite(column)));
        assert_cholesky(a.view().part(..column, ..column), factor.view().part(..column, ..column));
    }
}

fn a_matrix_above_the_largest_buffer_stays_on_the_device<T: Scalar>() {
    let (cx, n) = (capped(), order_for::<T>(0.3));
    cx.inject_failures(&format!("largest:{}", cap() / 8)).unwrap();
    let (general, definite, b) = (random_matrix::<T>(n, n, 1), hermitian::<T>(n), random_matrix(n, 2, 2));
    let lu = Lu::factor(&cx, &general, &LuOptions::default().block_size(32));
    let solutions = lu.as_ref().map(|lu| {
        let solved = |op| Some(b.clone()).and_then(|mut x| lu.solve_in_place(op, &mut x).ok().map(|()| x));
        (lu.is_out_of_core(), OPS.map(solved), lu.determinant())
    });
    let (is_out_of_core, solutions, determinant) = solutions.unwrap();
    drop(lu);
    let (mut factors, mut pivots, mut x) = (definite.clone(), vec![0; n], b.clone());
    let options = Route::new(device(), Panel::Auto).blocked(32);
    let solved = lapack::posv(&cx, Triangle::Upper, &mut factors, &mut x, &options.cholesky());
    let mut packed = general.clone();
    let factored = lapack::getrf(&cx, &mut packed, &mut pivots, &options.lu());
    cx.inject_failures("").unwrap();

    assert!(!is_out_of_core && solved.is_ok() && factored.is_ok());
    OPS.into_iter()
        .zip(solutions)
        .for_each(|(op, x)| assert_solves(applied(op, &general), x.unwrap().view(), b.view()));
    assert_solves(definite.view(), x.view(), b.view());
    assert_cholesky(definite.view(), factors.view().adjoint());
    assert_lu(general.view(), packed.view(), &pivots);
    let expected = Lu::factor(&Context::host(), &general, &LuOptions::default()).unwrap().determinant();
    assert!((determinant.unwrap().log_abs().into() - expected.unwrap().log_abs().into()).abs() < 0.01);
}

#[test]
fn a_cap_too_small_for_a_few_columns_is_named_or_left_to_the_cpu() {
    let cx = Context::new(&device_options().device_memory(8 << 10)).unwrap();
    let mut a: Matrix<f64> = random_matrix(2000, 8, 1);
    let [by_default, on_the_cpu] = [&cx, &Context::host()].map(|cx| {
        let lu = Lu::factor(cx, &a, &LuOptions::default().placement(Placement::Auto)).unwrap();
        assert!(lu.device().is_none());
        lu.u().unwrap()
    });
    assert_same(&by_default, &on_the_cpu);
    let demanding = LuOptions::default().block_size(8).placement(Placement::Device);
    let refusal = lapack::getrf(&cx, &mut a, &mut [0; 8], &demanding).unwrap_err();
    assert!(
        matches!(refusal, Error::OutOfMemory { .. }) && refusal.to_string().contains("capped at 8.0 KiB"),
        "{refusal}"
    );
    assert_same(&a, &random_matrix(2000, 8, 1));
}

#[test]
fn factors_on_a_full_device_take_right_hand_sides_in_turn() {
    let (cx, n) = (capped(), order_for::<f64>(0.4));
    let (a, b) = (random_matrix::<f64>(n, n, 1), random_matrix(n, 3 * n, 2));
    let lu = Lu::factor(&cx, &a, &LuOptions::default().block_size(16)).unwrap();
    assert!(!lu.is_out_of_core());
    let mut x = b.clone();
    lu.solve_in_place(Op::None, &mut x).unwrap();
    assert_solves(a.view(), x.view(), b.view());
}

#[test]
fn later_slabs_may_take_narrower_blocks_than_the_first() {
    let cx = Context::new(&device_options().device_memory(cap())).unwrap();
    let n = order_for::<f64>(1.3);
    for from in (n / 4..n * 2 / 3).step_by(n / 16) {
        for width in [256, 512] {
            cx.queue().gpu_for::<f64>().unwrap().tune(&format!("dgetrf.width_{width}_from"), Some(from));
            check_lu_solve::<f64>(&cx, n, 1, &LuOptions::default().panel(Panel::Gpu));
        }
    }
}
