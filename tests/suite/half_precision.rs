//! Storing and copying `f16`.

use tephrite::{Buffer, DeviceMatrix, Matrix, blas, f16};

use crate::support::*;

/// Distinct finite values, subnormal ones first.
fn numbered(rows: usize, cols: usize) -> Matrix<f16> {
    Matrix::from_fn(rows, cols, |row, col| f16::from_bits((1 + row + col * rows) as u16)).unwrap()
}

#[test]
fn copies_and_transposes_keep_every_bit() {
    let values = numbered(71, 71);
    for target in targets() {
        let queue = target.queue();
        let mut a = DeviceMatrix::copy_of(target, values.view().t()).unwrap();
        blas::transpose_in_place(queue, &mut a).unwrap();
        assert_eq!(a.to_host(queue).unwrap(), values);
        let part = DeviceMatrix::copy_of(target, a.view().part(1..70, 3..8).t()).unwrap();
        let expected = Matrix::from_fn(5, 69, |row, col| values[(1 + col, 3 + row)]).unwrap();
        assert_eq!(part.to_host(queue).unwrap(), expected);
    }
}

#[test]
fn new_memory_of_an_odd_length_is_zero() {
    for target in targets() {
        drop(Buffer::from_slice(target, &[f16::ONE; 33]).unwrap());
        assert_eq!(
            Buffer::<f16>::zeros(target, 33).unwrap().to_vec(target.queue()).unwrap(),
            [f16::ZERO; 33]
        );
    }
}
