//! Copies between any two memories.

use tephrite::{Buffer, DeviceMatrix, MatMut, MatRef, Matrix, PinnedMatrix, Scalar, Triangle};
use tephrite_testing::{in_each_precision, nan};

use crate::support::*;

in_each_precision!(serve_every_memory_and_layout, serve_every_size, go_in_pieces, new_memory_is_zero);

const PARTS: [Option<Triangle>; 3] = [None, Some(Triangle::Lower), Some(Triangle::Upper)];

fn check<T: Scalar>(
    target: &Target,
    values: &Matrix<T>,
    [from, to]: [Storage; 2],
    part: Option<Triangle>,
    conjugated: bool,
) {
    println!("{target:?} {:?} {from:?} to {to:?} {part:?} conjugated: {conjugated}", values.shape());
    let source = Operand::new(target, from, values);
    let source = conjugated_if(conjugated, source.view());
    let mut copy = Operand::new(target, to, &filled(values.rows(), values.cols(), nan()));
    match part {
        None => target.queue().copy(source, copy.view_mut()).unwrap(),
        Some(triangle) => target.queue().copy_triangle(triangle, source, copy.view_mut()).unwrap(),
    }
    assert_same(&copy.read(), &only(part, &copy_of(conjugated_if(conjugated, values.view()))));
}

fn serve_every_memory_and_layout<T: Scalar>() {
    let (values, mut picker) = (random_matrix::<T>(37, 34, 1), Picker::new());
    for target in [device(), targets().last().unwrap()] {
        for storages in STORAGES.into_iter().flat_map(|from| STORAGES.map(|to| [from, to])) {
            check(target, &values, storages, None, false);
            check(target, &values, storages, picker.pick(PARTS), picker.pick([false, true]));
        }
    }
}

fn serve_every_size<T: Scalar>() {
    let mut picker = Picker::new();
    for (rows, cols) in [(0, 0), (0, 5), (5, 0), (1, 1), (1, 300), (300, 1), (64, 64), (129, 65)] {
        let values = random_matrix::<T>(rows, cols, 1);
        for from in STORAGES {
            check(
                device(),
                &values,
                [from, picker.pick(STORAGES)],
                picker.pick(PARTS),
                picker.pick([false, true]),
            );
        }
    }
}

/// Pieces hold at least 1 MiB, so these sizes go round the ring of staging buffers more than once.
fn go_in_pieces<T: Scalar>() {
    let mut picker = Picker::new();
    let scaled = |elements: usize| elements * 4 / size_of::<T>();
    for (rows, cols) in device().sizes(&[(scaled(1300), 1001), (scaled(450_001), 3)], &[(scaled(3001), 2503)])
    {
        let values = random_matrix::<T>(rows, cols, 1);
        for (host, transposes) in
            [Memory::Pageable, Memory::Pinned].into_iter().flat_map(|m| [(m, false), (m, true)])
        {
            let host = (host, picker.pick(LAYOUTS).row_major(false));
            let there = (Memory::Device, picker.pick(LAYOUTS).row_major(transposes));
            for storages in [[host, there], [there, host]] {
                let part = if rows < 3 * cols { picker.pick(PARTS) } else { None };
                check(device(), &values, storages, part, transposes && picker.pick([false, true]));
            }
        }
    }
}

fn new_memory_is_zero<T: Scalar>() {
    // Freed memory is reused, so each allocation follows one that held other values.
    let (used, zeros) = (filled(33, 31, T::ONE), filled(33, 31, T::ZERO));
    for target in targets() {
        let queue = target.queue();
        drop(DeviceMatrix::copy_of(target, &used).unwrap());
        assert_same(&DeviceMatrix::zeros(target, 33, 31).unwrap().to_host(queue).unwrap(), &zeros);
        drop(PinnedMatrix::copy_of(target, &used).unwrap());
        assert_same(&PinnedMatrix::zeros(target, 33, 31).unwrap().to_host(queue).unwrap(), &zeros);
        drop(Buffer::from_slice(target, used.as_slice()).unwrap());
        assert_eq!(Buffer::<T>::zeros(target, 33 * 31).unwrap().to_vec(queue).unwrap(), zeros.as_slice());
    }
}

#[test]
fn indices_keep_all_their_bits() {
    let indices = Matrix::from_fn(35, 3, |row, col| u32::MAX - (3 * row + col) as u32).unwrap();
    for target in targets() {
        let there = DeviceMatrix::copy_of(target, indices.view().t()).unwrap();
        let mut back = Matrix::zeros(35, 3).unwrap();
        target.queue().copy(there.view().t(), &mut back).unwrap();
        assert_eq!(back, indices);
    }
}

#[test]
fn each_side_of_a_transposing_copy_has_its_own_leading_dimension() {
    let values = random_matrix::<f64>(20, 10, 1);
    for target in targets() {
        let mut buffer = Buffer::zeros(target, 200).unwrap();
        let from = MatRef::from_column_major(values.as_slice(), 20, 10, 20).unwrap();
        target.queue().copy(from.t(), buffer.matrix_mut(0, 10, 20, 10).unwrap()).unwrap();
        assert_eq!(buffer.to_vec(target.queue()).unwrap(), copy_of(from.t()).as_slice());

        let mut back = [0.0; 200];
        let to = MatMut::from_row_major(&mut back, 10, 20, 20).unwrap();
        target.queue().copy(buffer.matrix(0, 10, 20, 10).unwrap(), to).unwrap();
        assert_eq!(back, values.as_slice());
    }
}
