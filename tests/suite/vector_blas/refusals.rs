//! Operands that do not fit, or lie in the wrong memory.

use tephrite::{
    BandRef, Buffer, Context, DeviceMatrix, Diagonal, Error, PackedMut, PackedRef, Triangle, blas,
};

use crate::support::{device, device_options};

const LOWER: Triangle = Triangle::Lower;

fn ones(cx: &Context, len: usize) -> Buffer<f32> {
    Buffer::from_slice(cx, &vec![1.0; len]).unwrap()
}

#[test]
fn wrong_shapes_change_nothing() {
    let (cx, queue) = (device(), device().queue());
    let (x, mut y, mut short, mut packed) = (ones(cx, 3), ones(cx, 3), ones(cx, 2), ones(cx, 3));
    let mut wide = DeviceMatrix::zeros(cx, 2, 3).unwrap();
    let outcomes = [
        blas::axpby(queue, 0.0, &short, 2.0, &mut y),
        blas::swap(queue, &mut short, &mut y),
        blas::dot(queue, &x, &short).map(drop),
        blas::nrm2_into(queue, &x, &mut y),
        blas::rotm(queue, &mut packed, &mut y, &x),
        blas::rot_from(queue, &mut packed, &mut y, &x, &x),
        blas::gemv(queue, 0.0, &wide, &x, 2.0, &mut y),
        blas::gemv(queue, 1.0, wide.view().t(), &x, 2.0, &mut y),
        blas::symv(queue, LOWER, 1.0, wide.view().t(), &short, 2.0, &mut y),
        blas::trsv(queue, LOWER, Diagonal::Unit, &wide, &mut y),
        blas::tpmv(queue, Diagonal::Unit, PackedRef::new(&x, LOWER, 2).unwrap(), &mut y),
        blas::ger(queue, 1.0, &x, &short, &mut wide),
        blas::syr2(queue, LOWER, 1.0, &short, &x, &mut wide),
        blas::spr2(queue, 1.0, &short, &x, PackedMut::new(&mut packed, LOWER, 2).unwrap()),
        BandRef::new(&wide, 3, 1, 1).map(drop),
        BandRef::new(&wide, 3, usize::MAX, 2).map(drop),
        BandRef::new(wide.view().t(), 3, 1, 1).map(drop),
        PackedRef::new(&x, LOWER, 3).map(drop),
        PackedRef::new(x.vector(0, 3, -1).unwrap(), LOWER, 2).map(drop),
    ];
    for (nth, outcome) in outcomes.iter().enumerate() {
        assert!(matches!(outcome, Err(Error::Shape(_))), "call {nth} gave {outcome:?}");
    }
    assert_eq!([y, packed].map(|written| written.to_vec(queue).unwrap()), [[1.0; 3]; 2]);
}

#[test]
fn memories_do_not_mix() {
    let (cx, queue, other) = (device(), device().queue(), Context::new(&device_options()).unwrap());
    let (mut y, foreign, mut on_host) = (ones(cx, 1), ones(&other, 1), [1.0_f32]);
    let a = DeviceMatrix::zeros(cx, 1, 1).unwrap();
    let outcomes = [
        blas::axpy(queue, 1.0, on_host.as_slice(), &mut y),
        blas::axpy(queue, 0.0, &foreign, &mut y),
        blas::asum_into(queue, &y, on_host.as_mut_slice()),
        blas::gemv(queue, 1.0, &a, &foreign, 2.0, &mut y),
        blas::trmv(queue, LOWER, Diagonal::Unit, &a, on_host.as_mut_slice()),
    ];
    for (nth, outcome) in outcomes.iter().enumerate() {
        assert!(matches!(outcome, Err(Error::WrongMemory(_))), "call {nth} gave {outcome:?}");
    }
    assert_eq!(y.to_vec(queue).unwrap(), [1.0]);
}
