//! Calls that must be refused.

use tephrite::{
    Buffer, Cholesky, CholeskyOptions, Context, ContextOptions, DeviceMatrix, Diagonal, Error, Lu, LuOptions,
    MatRef, Matrix, Op, PinnedMatrix, Side, Triangle, blas, lapack,
};

use crate::support::*;

macro_rules! assert_refused {
    ($error:pat, $($call:expr),+ $(,)?) => {$(
        let outcome = $call.map(drop);
        assert!(matches!(outcome, Err($error)), "{} gave {outcome:?}", stringify!($call));
    )+};
}

const LOWER: Triangle = Triangle::Lower;

#[test]
fn blas_refuses_shapes_that_do_not_fit() {
    for target in targets() {
        let (queue, zeros) =
            (target.queue(), |rows, cols| DeviceMatrix::<f64>::zeros(target, rows, cols).unwrap());
        assert_refused!(
            Error::Shape(_),
            blas::gemm(queue, 1.0, &zeros(2, 3), &zeros(4, 5), 0.0, &mut zeros(2, 5)),
            blas::gemm(queue, 1.0, &zeros(2, 3), &zeros(3, 5), 0.0, &mut zeros(3, 5)),
            blas::gemm(queue, 0.0, &zeros(2, 3), &zeros(3, 5), 1.0, &mut zeros(2, 0)),
            blas::gemm_3m(queue, 1.0, &zeros(2, 3), &zeros(3, 5), 0.0, &mut zeros(2, 4)),
            blas::gemmt(queue, LOWER, 1.0, &zeros(2, 3), &zeros(2, 2), 0.0, &mut zeros(2, 2)),
            blas::trsm(queue, Side::Left, LOWER, Diagonal::Unit, 1.0, &zeros(2, 3), &mut zeros(2, 3)),
            blas::trsm(queue, Side::Left, LOWER, Diagonal::Unit, 1.0, &zeros(3, 3), &mut zeros(2, 3)),
            blas::trsm(queue, Side::Right, LOWER, Diagonal::Unit, 1.0, &zeros(2, 2), &mut zeros(2, 3)),
            blas::transpose_in_place(queue, &mut zeros(2, 3)),
            blas::swap_rows(queue, &mut zeros(3, 3), [2, 2].as_slice(), 2),
            blas::swap_rows(queue, &mut zeros(3, 3), [2, 2].as_slice(), usize::MAX),
            queue.copy(&zeros(2, 3), &mut zeros(3, 2)),
            queue.copy_triangle(LOWER, &zeros(2, 2), &mut zeros(3, 3)),
        );
    }
}

#[test]
fn solvers_refuse_shapes_that_do_not_fit_and_leave_a_alone() {
    let (lu_options, options) = (LuOptions::default(), CholeskyOptions::default());
    let (values, ones) = (hermitian::<f64>(3), |rows, cols| filled(rows, cols, 1.0));
    for cx in targets() {
        let mut a = DeviceMatrix::copy_of(cx, &values).unwrap();
        assert_refused!(
            Error::Shape(_),
            lapack::getrf(cx, &mut a, &mut [0; 2], &lu_options),
            lapack::getrs(cx, Op::None, &a, &[0, 1, 2], &mut ones(4, 1)),
            lapack::getrs(cx, Op::None, &a, &[0, 1], &mut ones(3, 1)),
            lapack::getrs(cx, Op::None, &ones(3, 2), &[0, 1], &mut ones(3, 1)),
            lapack::gesv(cx, &mut a, &mut [0; 3], &mut ones(2, 1), &lu_options),
            lapack::gesv(cx, &mut ones(3, 2), &mut [0; 2], &mut ones(3, 1), &lu_options),
            lapack::potrf(cx, LOWER, &mut ones(3, 2), &options),
            lapack::potrs(cx, LOWER, &a, &mut ones(2, 1)),
            lapack::posv(cx, LOWER, &mut a, &mut ones(4, 1), &options),
            Lu::factor(cx, &a, &lu_options).unwrap().solve(&ones(2, 1)),
            Lu::factor(cx, values.view().part(.., ..2), &lu_options).unwrap().solve(&ones(3, 1)),
            Cholesky::factor(cx, LOWER, &ones(2, 3), &options),
            Cholesky::factor(cx, LOWER, &a, &options).unwrap().solve(&ones(4, 1)),
        );
        assert_same(&a.to_host(cx.queue()).unwrap(), &values);
    }
}

#[test]
fn pivots_outside_the_matrix_are_refused() {
    for target in targets() {
        let [a, mut b] = [(); 2].map(|()| DeviceMatrix::copy_of(target, &hermitian::<f64>(3)).unwrap());
        assert_refused!(
            Error::InvalidArgument(_),
            lapack::getrs(target, Op::None, &a, &[0, 3, 2], &mut b),
            lapack::getrs(target, Op::Adjoint, &a, &[0, 1, u32::MAX], &mut b),
            blas::swap_rows(target.queue(), &mut b, [3].as_slice(), 0),
            blas::unswap_rows(target.queue(), &mut b, [3].as_slice(), 0),
        );
    }
}

#[test]
fn wild_pivots_in_device_memory_stay_inside_the_matrix() {
    for layout in LAYOUTS {
        let mut a = Operand::on_device(device(), layout, &filled(5, 5, 1.0));
        let pivots = DeviceMatrix::copy_of(device(), [5, 6, u32::MAX].as_slice()).unwrap();
        blas::swap_rows(device().queue(), a.view_mut(), &pivots, 0).unwrap();
        assert_same(&a.read(), &filled(5, 5, 1.0));
    }
}

#[test]
fn operands_in_the_wrong_memory_are_refused() {
    let (queue, other, host) = (device().queue(), Context::new(&device_options()).unwrap(), Context::host());
    let mut on_host = hermitian::<f32>(2);
    let [mut ours, mut foreign] =
        [device(), &other].map(|cx: &Context| DeviceMatrix::copy_of(cx, &on_host).unwrap());
    assert_refused!(
        Error::WrongMemory(_),
        blas::gemm(queue, 1.0, &on_host, &on_host, 0.0, &mut ours),
        blas::gemm(queue, 1.0, &ours, &ours, 0.0, &mut on_host),
        blas::gemm(queue, 1.0, &foreign, &foreign, 0.0, &mut ours),
        blas::trsm(queue, Side::Left, LOWER, Diagonal::Unit, 1.0, &on_host, &mut ours),
        blas::transpose_in_place(queue, &mut foreign),
        blas::transpose_in_place(host.queue(), &mut ours),
        queue.copy(&foreign, &mut on_host),
        host.queue().copy(&ours, &mut on_host),
        lapack::getrf(device(), &mut foreign, &mut [0; 2], &LuOptions::default()),
        lapack::getrf(&host, &mut ours, &mut [0; 2], &LuOptions::default()),
        lapack::potrs(device(), LOWER, &ours, &mut foreign),
        Lu::factor(device(), &foreign, &LuOptions::default()),
        ours.view().on_host(),
    );
}

#[test]
fn impossible_sizes_are_refused_at_once() {
    for target in targets() {
        for order in [1 << 27, usize::MAX] {
            assert_refused!(
                Error::OutOfMemory { .. },
                Matrix::<f64>::zeros(order, order),
                DeviceMatrix::<f64>::zeros(target, order, order),
                PinnedMatrix::<f64>::zeros(target, order, order),
                Buffer::<f64>::zeros(target, order.saturating_mul(order)),
            );
        }
        check_gemm::<f64>(target, 1);
    }
}

#[test]
fn a_view_needs_exactly_the_memory_that_it_spans() {
    for target in targets() {
        let [nine, eight] = [9, 8].map(|len| Buffer::<f32>::zeros(target, len).unwrap());
        assert_eq!(nine.matrix(3, 2, 2, 4).unwrap().shape(), (2, 2));
        assert_refused!(
            Error::Shape(_),
            eight.matrix(3, 2, 2, 4),
            nine.matrix(0, 3, 2, 2),
            nine.matrix(usize::MAX, 2, 2, 4),
            nine.matrix(0, 2, 3, usize::MAX / 2 + 1),
        );
    }
    assert_eq!(MatRef::from_row_major(&[0.0; 7], 2, 3, 4).unwrap().shape(), (2, 3));
    assert_refused!(
        Error::Shape(_),
        MatRef::from_row_major(&[0.0; 6], 2, 3, 4),
        Matrix::from_column_major(vec![0.0; 5], 2, 3)
    );
}

#[test]
fn a_block_size_of_zero_is_refused() {
    for route in routes().map(|route| route.blocked(0)) {
        let (cx, a) = (route.target, hermitian::<f64>(3));
        assert_refused!(
            Error::InvalidArgument(_),
            Lu::factor(cx, &a, &route.lu()),
            Cholesky::factor(cx, LOWER, &a, &route.cholesky())
        );
    }
}

#[test]
fn a_device_that_is_not_there_is_refused() {
    assert_refused!(
        Error::NoSuchDevice(_),
        Context::new(&ContextOptions::default().device("no such name")),
        Context::new(&ContextOptions::default().device("99")),
        Context::new(&device_options().device("host")),
    );
}
