//! Each portable kernel once, at sizes with partial tiles that Oclgrind gets through in seconds. `tests/oclgrind` looks
//! for stray accesses and races here. The operands' margins show the strays that stay inside a buffer.

use tephrite::blas::{self, Norm, Rearrangement};
use tephrite::{
    Buffer, Complex32, DeviceMatrix, Diagonal, MatRef, Matrix, Panel, Scalar, Side, Triangle, f16, lapack,
};
use tephrite_testing::{
    assert_cholesky, assert_eigenpairs, assert_lu, assert_product, assert_solves, assert_svd,
};

use crate::support::*;

fn there<T: Scalar>(values: &Matrix<T>, row_major: bool) -> Operand<T> {
    Operand::on_device(device(), Layout::ODD.row_major(row_major), values)
}

fn check_product<T: Scalar>([m, n, k]: [usize; 3], transposed: bool, three_m: bool) {
    let (a, b, old) = (random_matrix::<T>(m, k, 1), random_matrix(k, n, 2), random_matrix(m, n, 3));
    let (a_there, b_there, mut c) = (there(&a, transposed), there(&b, transposed), there(&old, false));
    let (queue, a_there, b_there) = (device().queue(), a_there.view(), b_there.view());
    match three_m {
        true => blas::gemm_3m(queue, T::ONE, a_there, b_there, T::ONE, c.view_mut()).unwrap(),
        false => blas::gemm(queue, T::ONE, a_there, b_there, T::ONE, c.view_mut()).unwrap(),
    }
    assert_product(None, (T::ONE, a.view(), b.view()), (T::ONE, old.view()), c.read().view());
}

#[test]
fn products() {
    check_product::<f32>([67, 65, 17], false, false);
    check_product::<f64>([65, 18, 9], true, false);
    check_product::<Complex32>([5, 4, 3], false, true);
}

/// The depth is cut into slices on a device with several multiprocessors.
#[test]
fn deep_products() {
    check_product::<f32>([3, 2, 1030], false, false);
}

#[test]
fn batched_products() {
    let (queue, numbers) =
        (device().queue(), |len: usize| (0..len).map(|at| (at % 7) as f32).collect::<Vec<_>>());
    let (values, old) = (numbers(3 * 35 * 4), numbers(3 * 35 * 35));
    let [a, mut c] = [&values, &old].map(|values| Buffer::from_slice(device(), values).unwrap());
    let a = a.batch(0, 35, 4, 35, 35 * 4, 3).unwrap();
    for (alpha, beta) in [(1.0, 1.0), (0.0, 2.0)] {
        blas::gemm(queue, alpha, a, a.t(), beta, c.batch_mut(0, 35, 35, 35, 35 * 35, 3).unwrap()).unwrap();
    }
    let expected = values.chunks(35 * 4).flat_map(|member| {
        let a = MatRef::from_column_major(member, 35, 4, 35).unwrap();
        naive_product(a, a.t()).into_vec()
    });
    assert!(expected.zip(old).map(|(product, old)| 2.0 * (product + old)).eq(c.to_vec(queue).unwrap()));
}

#[test]
fn judged_batches() {
    let (a, b) = (random_matrix::<f32>(7, 7, 1), random_matrix(7, 2, 2));
    let (a_there, mut x) = (there(&a, true), there(&b, false));
    let reports =
        tephrite::batched::solve(device(), a_there.view(), x.view_mut(), &Default::default()).unwrap();
    assert!(reports[0].as_ref().unwrap().rcond.is_some_and(|rcond| (1e-4..1.0).contains(&rcond)));
    assert_solves(a.view(), x.read().view(), b.view());
}

#[test]
fn eigenvalues() {
    // The two halves are mirror images, which makes their merge rotate.
    let a = matrix(35, 35, |row, col| match row.abs_diff(col) {
        0 => row.abs_diff(17) as f32 / 8.0,
        distance => f32::from(distance == 1),
    });
    let options = tephrite::EigenOptions::default().panel(Panel::Gpu).block_size(6);
    let (mut v, mut values) = (there(&a, false), [0.0; 35]);
    lapack::heevd(device(), &tephrite::Wanted::VECTORS, Triangle::Lower, v.view_mut(), &mut values, &options)
        .unwrap();
    assert_eigenpairs(a.view(), &values, v.read().view());

    let a = hermitian::<Complex32>(5);
    let (mut v, mut values, mut status) = (there(&a, true), [0.0; 5], [9]);
    tephrite::batched::heev(
        device(),
        true,
        Triangle::Upper,
        v.view_mut(),
        values.as_mut_slice(),
        status.as_mut_slice(),
    )
    .unwrap();
    assert_eigenpairs(a.view(), &values, v.read().view());
}

#[test]
fn singular_values_and_pivoted_qr() {
    let a = random_matrix::<f32>(19, 19, 1);
    let (mut u, mut vh, mut values, mut status) = (there(&a, false), there(&a, true), [0.0; 19], [9]);
    let options = tephrite::SvdOptions::default().panel(Panel::Gpu).block_size(10);
    lapack::gesvd(device(), &a, &mut values, Some(u.view_mut()), Some(vh.view_mut()), &options).unwrap();
    assert_svd(a.view(), &values, u.read().view(), vh.read().view());

    // The repeated columns have their norms computed anew.
    let a = matrix::<f32>(6, 4, |row, col| a[(row, col / 2)]);
    let (mut factors, mut columns) = (there(&a, false), [0; 4]);
    lapack::geqp3(device(), factors.view_mut(), &mut columns, &mut [0.0; 4], &Default::default()).unwrap();
    assert!(columns[0] / 2 != columns[1] / 2 && factors.read()[(2, 2)].abs() < 1e-5);

    let (mut u, mut vh, values) = (there(&a, true), there(&filled(4, 4, 0.0), false), &mut values[..4]);
    let (u_room, vh_room) = (Some(u.view_mut().into()), Some(vh.view_mut().into()));
    tephrite::batched::gesvd(device(), a.view(), &mut *values, u_room, vh_room, status.as_mut_slice())
        .unwrap();
    assert_svd(a.view(), values, u.read().view(), vh.read().view());
}

#[test]
fn emulated_products() {
    let cx = device().with(&tephrite::Options::default().products(tephrite::Products::Emulated));
    let (a, b, old) = (random_matrix::<f32>(5, 90, 1), random_matrix(90, 3, 2), random_matrix(5, 3, 3));
    let (a_there, b_there, mut c) = (there(&a, false), there(&b, false), there(&old, false));
    blas::gemm(cx.queue(), 1.0, a_there.view(), b_there.view(), 1.0, c.view_mut()).unwrap();
    assert_product(None, (1.0, a.view(), b.view()), (1.0, old.view()), c.read().view());
}

#[test]
fn triangular_products() {
    let (a, mut b) =
        (there(&filled(2, 2, 3.0f32), false), there(&from_rows(&[[1.0], [f64::INFINITY]]), false));
    blas::trmm(device().queue(), Side::Left, Triangle::Lower, Diagonal::NonUnit, 1.0, a.view(), b.view_mut())
        .unwrap();
    assert_eq!(b.read().as_slice(), [3.0, f32::INFINITY]);
}

#[test]
fn products_that_only_scale() {
    let (old, empty) = (random_matrix::<f32>(35, 35, 1), there(&filled(35, 0, 0.0), false));
    let mut c = there(&old, false);
    blas::gemm(device().queue(), 1.0, empty.view(), empty.view().t(), 2.0, c.view_mut()).unwrap();
    assert_same(&c.read(), &matrix(35, 35, |row, col| 2.0 * old[(row, col)]));
}

#[test]
fn hermitian_updates() {
    let a = matrix(5, 3, |row, col| Complex32::new(row as f32, col as f32));
    let mut c = there(&only(Triangle::Lower, &scaled_identity(5, Complex32::I)), false);
    blas::herk(device().queue(), Triangle::Lower, 1.0, there(&a, false).view(), 1.0, c.view_mut()).unwrap();
    assert_same(&c.read(), &only(Triangle::Lower, &naive_product(a.view(), a.view().adjoint())));
}

#[test]
fn triangular_solves() {
    // Many right-hand sides, and then few beside a triangle of several blocks.
    let long = if device().is_gpu() { 130 } else { 34 };
    for (order, columns, row_major) in [(19, 18, false), (19, 18, true), (long, 1, false)] {
        let a = hermitian::<f32>(order);
        let lower = matrix(order, order, |row, col| if row >= col { a[(row, col)] } else { 0.0 });
        let b = random_matrix(order, columns, 1);
        let (a, mut x) = (there(&only(Triangle::Lower, &a), row_major), there(&b, row_major));
        blas::trsm(
            device().queue(),
            Side::Left,
            Triangle::Lower,
            Diagonal::NonUnit,
            1.0,
            a.view(),
            x.view_mut(),
        )
        .unwrap();
        assert_solves(lower.view(), x.read().view(), b.view());
    }
}

#[test]
fn swapping_lu() {
    let (values, mut pivots) = (random_matrix::<f32>(37, 37, 1), [0; 37]);
    let mut a = there(&values, false);
    let options = Route::new(device(), Panel::Gpu).blocked(24).lu();
    lapack::getrf(device(), a.view_mut(), &mut pivots, &options).unwrap();
    assert_lu(values.view(), a.read().view(), &pivots);
}

#[test]
fn swapping_ldl() {
    let (values, b) =
        (crate::ldl::indefinite::<f32>(tephrite::Symmetry::Symmetric, 37), random_matrix(37, 1, 2));
    let (mut a, mut x) = (there(&values, false), there(&b, false));
    let options = Route::new(device(), Panel::Gpu).blocked(13).ldl();
    lapack::sysv(device(), Triangle::Upper, a.view_mut(), &mut [0; 37], x.view_mut(), &options).unwrap();
    assert_solves(values.view(), x.read().view(), b.view());
}

#[test]
fn cholesky() {
    let values = hermitian::<f32>(37);
    let mut a = there(&values, false);
    let options = Route::new(device(), Panel::Gpu).blocked(24).cholesky();
    lapack::potrf(device(), Triangle::Lower, a.view_mut(), &options).unwrap();
    assert_cholesky(values.view(), a.read().view());
}

#[test]
fn swapping_rows() {
    let queue = device().queue();
    let pivots: Vec<u32> = (0..20).map(|row| 34 - row % 7).collect();
    let pivots_there = DeviceMatrix::copy_of(device(), pivots.as_slice()).unwrap();
    // The rows of a narrow matrix are gathered, not swapped.
    for (cols, row_major) in [(35, false), (35, true), (3, false), (3, true)] {
        let values = random_matrix::<f64>(35, cols, 1);
        let mut a = there(&values, row_major);
        blas::swap_rows(queue, a.view_mut(), &pivots_there, 0).unwrap();
        blas::unswap_rows(queue, a.view_mut(), pivots.as_slice(), 0).unwrap();
        assert_same(&a.read(), &values);
    }
}

#[test]
fn copies() {
    let (queue, values) = (device().queue(), random_matrix::<f64>(35, 35, 1));
    for row_major in [false, true] {
        let (a, mut b) = (there(&values, row_major), there(&values, false));
        queue.copy(a.view().t(), b.view_mut()).unwrap();
        blas::transpose_in_place(queue, b.view_mut()).unwrap();
        assert_same(&b.read(), &values);
    }
}

#[test]
fn matcopy() {
    let (queue, values) = (device().queue(), matrix(35, 33, |row, col| (row + 40 * col) as f64));
    let (down, across, mut c) = (there(&values, false), there(&values, true), there(&values, false));
    blas::laset(queue, None, 0.0, 0.0, c.view_mut()).unwrap();
    blas::omatadd(queue, 1.0, across.view(), 2.0, across.view(), c.view_mut()).unwrap();
    blas::geam(queue, -2.0, across.view(), 1.0, c.view_mut()).unwrap();
    assert_same(&c.read(), &values);
    for (norm, expected) in [(Norm::One, 45395.0), (Norm::Infinity, 22242.0)] {
        assert_eq!(blas::lange(queue, norm, c.view()).unwrap(), expected);
    }

    let mut halves = DeviceMatrix::<f16>::zeros(device(), 35, 33).unwrap();
    blas::convert(queue, down.view(), &mut halves).unwrap();
    assert_eq!(blas::lange(queue, Norm::Max, &halves).unwrap(), 1314.0);

    let mut buffer = Buffer::from_slice(device(), values.as_slice()).unwrap();
    blas::imatcopy(queue, 1.0, &mut buffer, Rearrangement::new(0, 33, 33, 35, 33).t()).unwrap();
    assert_eq!(
        buffer.to_vec(queue).unwrap()[..33 * 33],
        *copy_of(values.view().part(..33, ..).t()).as_slice()
    );
}

#[test]
fn half_precision_products() {
    let filled = |rows, cols| {
        DeviceMatrix::copy_of(device(), &Matrix::from_fn(rows, cols, |_, _| f16::ONE).unwrap()).unwrap()
    };
    let mut c = there(&matrix(9, 7, |_, _| 1_f32), false);
    blas::gemm_f16(device().queue(), 2.0, &filled(9, 5), &filled(5, 7), 1.0, c.view_mut()).unwrap();
    assert_same(&c.read(), &matrix(9, 7, |_, _| 11.0));
}

#[test]
fn scaling_and_weighted_norms() {
    let (cx, values) = (device(), matrix(35, 35, |row, col| (1 + row.max(col)) as f32));
    for row_major in [false, true] {
        let mut a = there(&values, row_major);
        assert_eq!(lapack::lanhe(cx, Triangle::Lower, a.view()), Ok(35.0 * 35.0));
        lapack::geequ(cx, a.view()).unwrap().apply(cx, None, a.view_mut()).unwrap();
        assert_same(&a.read(), &matrix(35, 35, |row, col| values[(row, col)] / 32.0));
    }
}
