//! More than 2^31 elements. `tests/run --large` runs this.

use tephrite::{Buffer, CholeskyOptions, DeviceMatrix, Diagonal, PackedMut, Triangle, blas, lapack};

use crate::support::*;

#[test]
#[ignore = "needs a GPU with 24 GB"]
fn cholesky_of_identity_plus_ones() {
    const ORDER: usize = 50_000;
    let (cx, queue) = (device(), device().queue());
    assert!(cx.is_gpu(), "{cx:?} is not a GPU");
    let ones = DeviceMatrix::copy_of(cx, &filled(ORDER, 1, 1.0)).unwrap();
    let mut a = DeviceMatrix::<f64>::zeros(cx, ORDER, ORDER).unwrap();
    blas::gemm(queue, 1.0, &ones, ones.view().t(), 0.0, &mut a).unwrap();
    queue.copy(&filled(ORDER, 1, 2.0), a.view_mut().diagonal().into_column()).unwrap();

    lapack::potrf(cx, Triangle::Lower, &mut a, &CholeskyOptions::default()).unwrap();

    let mut diagonal = filled(ORDER, 1, 0.0);
    queue.copy(a.view().diagonal().as_column(), &mut diagonal).unwrap();
    let expected = matrix(ORDER, 1, |row, _| ((row + 2) as f64 / (row + 1) as f64).sqrt());
    assert_near(&diagonal, &expected, ORDER as f64);
}

#[test]
#[ignore = "needs a GPU with 24 GB"]
fn packed_triangle_of_ones() {
    const ORDER: usize = 70_000;
    let (cx, queue) = (device(), device().queue());
    assert!(cx.is_gpu(), "{cx:?} is not a GPU");
    let mut elements = Buffer::<f32>::zeros(cx, ORDER * (ORDER + 1) / 2).unwrap();
    let mut x = Buffer::from_slice(cx, &vec![1.0; ORDER]).unwrap();
    let mut a = PackedMut::new(&mut elements, Triangle::Lower, ORDER).unwrap();
    blas::spr(queue, 1.0, &x, a.view_mut()).unwrap();
    blas::tpmv(queue, Diagonal::NonUnit, a.view(), &mut x).unwrap();
    assert!(x.to_vec(queue).unwrap().into_iter().eq((1..=ORDER).map(|count| count as f32)));
    blas::tpsv(queue, Diagonal::NonUnit, a.view(), &mut x).unwrap();
    blas::tpmv(queue, Diagonal::NonUnit, a.view().t(), &mut x).unwrap();
    assert!(x.to_vec(queue).unwrap().into_iter().rev().eq((1..=ORDER).map(|count| count as f32)));
}

#[test]
#[ignore = "needs a GPU with 24 GB"]
fn tall_matrices_travel_whole() {
    for (rows, cols) in [(9_000_000, 64), ((1 << 29) + 8, 2)] {
        let a = tephrite::Matrix::from_fn(rows, cols, |row, col| (row * 3 + col) as u32).unwrap();
        let back = tephrite::DeviceMatrix::copy_of(device(), &a).unwrap().to_host(device().queue()).unwrap();
        assert!(back.as_slice() == a.as_slice());
    }
}

/// The last columns and members lie past 2^31 complex elements, 2^32 single ones and 2^33 halves.
#[test]
#[ignore = "needs a GPU with 24 GB"]
fn level_3_batches_and_imatcopy_reach_past_32_bits() {
    crate::distant::check_all(1 << 34);
}
