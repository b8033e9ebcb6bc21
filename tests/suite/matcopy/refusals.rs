//! Calls that must fail before they change anything.

use tephrite::blas::{self, Norm, Rearrangement};
use tephrite::{Buffer, Complex32, Context, DeviceMatrix, Error};

use super::batches::assert_holds;
use crate::support::*;

#[test]
fn shapes_counts_and_steps_must_fit() {
    for cx in targets() {
        let queue = cx.queue();
        let (ones, mut zeros) =
            (Buffer::from_slice(cx, &[1_f32; 24]).unwrap(), Buffer::zeros(cx, 24).unwrap());
        let a = ones.batch(0, 2, 3, 2, 6, 4).unwrap();
        let mut c = zeros.batch_mut(0, 2, 3, 2, 6, 4).unwrap();
        let outcomes = [
            blas::omatcopy(queue, 1.0, a.t(), &mut c),
            blas::omatcopy(queue, 0.0, a.get(0), &mut c),
            blas::omatcopy2(queue, 1.0, a, (0, 1), &mut c, (1, 1)),
            blas::omatcopy2(queue, 1.0, a, (2, 1), &mut c, (1, 1)),
            blas::omatadd(queue, 1.0, a, 0.0, a.t(), &mut c),
            blas::geam(queue, 1.0, a.t(), 1.0, &mut c),
            blas::lange_into(queue, Norm::Max, a.get(0), zeros.vector_mut(0, 2, 1).unwrap()),
        ];
        assert!(outcomes.iter().all(|outcome| matches!(outcome, Err(Error::Shape(_)))), "{outcomes:?}");

        let (left, right) = zeros.matrix_mut(0, 2, 6, 2).unwrap().split_cols(3);
        let late = blas::omatcopy_grouped(queue, [(1.0, a.get(0), left), (1.0, a.get(1).t(), right)]);
        assert!(matches!(late, Err(Error::Shape(_))));
        assert_holds(cx, &zeros, &[0.0; 24]);
    }
}

#[test]
fn both_layouts_of_imatcopy_must_fit() {
    for cx in targets() {
        let [mut a, mut other] = [(); 2].map(|()| Buffer::from_slice(cx, &[1_f32; 12]).unwrap());
        let fitting = Rearrangement::new(0, 2, 3, 2, 3).t();
        let unfit = [
            Rearrangement::new(0, 2, 3, 1, 2),
            Rearrangement::new(0, 2, 3, 2, 2).t(),
            Rearrangement::new(0, 2, 3, 2, 6),
            Rearrangement::new(7, 2, 3, 2, 2),
            Rearrangement::new(0, 2, 2, 2, 4).batch(5, 2),
            fitting.batch(6, 3),
            fitting.batch(usize::MAX, usize::MAX),
        ];
        for change in unfit {
            let outcome =
                blas::imatcopy_grouped(cx.queue(), [(2.0, &mut other, fitting), (2.0, &mut a, change)]);
            assert!(matches!(outcome, Err(Error::Shape(_))), "{change:?}");
        }
        assert_holds(cx, &other, &[1.0; 12]);
    }
}

#[test]
fn memories_do_not_mix_and_imaginary_parts_are_not_dropped() {
    let (cx, other) = (device(), Context::new(&device_options()).unwrap());
    let (on_host, mut here) = (filled(2, 2, 1_f32), DeviceMatrix::<f32>::zeros(cx, 2, 2).unwrap());
    let (foreign, turn) = (DeviceMatrix::zeros(&other, 2, 2).unwrap(), Rearrangement::new(0, 2, 1, 2, 1).t());
    let outcomes = [
        blas::omatcopy(cx.queue(), 1.0, &on_host, &mut here),
        blas::omatcopy(cx.queue(), 1.0, &foreign, &mut here),
        blas::lange(cx.queue(), Norm::One, &foreign).map(drop),
        blas::imatcopy(cx.queue(), 1.0, &mut Buffer::<f32>::zeros(&other, 2).unwrap(), turn),
        blas::imatcopy(cx.queue(), 1.0, &mut Buffer::<f32>::zeros(&Context::host(), 2).unwrap(), turn),
    ];
    assert!(outcomes.iter().all(|outcome| matches!(outcome, Err(Error::WrongMemory(_)))), "{outcomes:?}");
    let complex = DeviceMatrix::<Complex32>::zeros(cx, 2, 2).unwrap();
    assert!(matches!(blas::convert(cx.queue(), &complex, &mut here), Err(Error::InvalidArgument(_))));
}
