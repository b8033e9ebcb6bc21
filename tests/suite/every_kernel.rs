//! Each portable kernel once, at sizes with partial tiles that Oclgrind gets through in seconds. `tests/oclgrind` looks
//! for stray accesses and races here. The operands' margins show the strays that stay inside a buffer.

use tephrite::blas::{self, Norm, Rearrangement};
use tephrite::{
    Buffer, Complex32, DeviceMatrix, Diagonal, Matrix, Panel, Scalar, Side, Triangle, f16, lapack,
};
use tephrite_testing::{assert_cholesky, assert_lu, assert_product, assert_solves};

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
    check_product::<f32>([3, 2, 530], false, false);
    check_product::<Complex32>([5, 4, 3], false, true);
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
fn cholesky() {
    let values = hermitian::<f32>(37);
    let mut a = there(&values, false);
    let options = Route::new(device(), Panel::Gpu).blocked(24).cholesky();
    lapack::potrf(device(), Triangle::Lower, a.view_mut(), &options).unwrap();
    assert_cholesky(values.view(), a.read().view());
}

#[test]
fn swapping_rows() {
    let (queue, values) = (device().queue(), random_matrix::<f64>(35, 35, 1));
    let pivots: Vec<u32> = (0..20).map(|row| 34 - row % 7).collect();
    let pivots_there = DeviceMatrix::copy_of(device(), pivots.as_slice()).unwrap();
    for row_major in [false, true] {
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
