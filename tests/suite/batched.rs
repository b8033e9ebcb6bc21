//! LU and Cholesky of batches.

use tephrite::{
    BatchMut, BatchRef, Buffer, Context, DeviceMatrix, Error, Matrix, Op, Scalar, Triangle, batched,
};
use tephrite_testing::{
    Padded, assert_cholesky, assert_lu, assert_solves, in_each_precision, is_marker, nan,
};

use crate::support::*;

in_each_precision!(lu_solves_all_but_the_singular, cholesky_solves_all_but_the_indefinite);

/// Matrices in a context's memory, with NaN between their lines and between each other.
struct Batch<T> {
    buffer: Buffer<T>,
    /// As stored.
    shape: (usize, usize),
    count: usize,
    row_major: bool,
}

impl<T: Scalar> Batch<T> {
    fn new(cx: &Context, members: &[Matrix<T>], row_major: bool) -> Self {
        let stored = |i: usize| if row_major { members[i].view().t() } else { members[i].view() };
        let ((rows, cols), count) = (stored(0).shape(), members.len());
        let entry = |row, col| match (col / (cols + 1), col % (cols + 1)) {
            (member, col) if row < rows && col < cols => stored(member).get(row, col),
            _ => nan(),
        };
        let buffer = Buffer::from_slice(cx, matrix(rows + 1, count * (cols + 1), entry).as_slice()).unwrap();
        Self { buffer, shape: (rows, cols), count, row_major }
    }

    fn view_mut(&mut self) -> BatchMut<'_, T> {
        let (rows, cols) = self.shape;
        let stored =
            self.buffer.batch_mut(0, rows, cols, rows + 1, (rows + 1) * (cols + 1), self.count).unwrap();
        if self.row_major { stored.t() } else { stored }
    }

    fn view(&mut self) -> BatchRef<'_, T> {
        self.view_mut().into_view()
    }

    fn read(&self, cx: &Context) -> Vec<Matrix<T>> {
        let ((rows, cols), data) = (self.shape, self.buffer.to_vec(cx.queue()).unwrap());
        let is_margin = |at: usize| at % (rows + 1) == rows || at / (rows + 1) % (cols + 1) == cols;
        assert!((0..data.len()).all(|at| !is_margin(at) || is_marker(data[at])), "the margin was written");
        let stored =
            BatchRef::from_column_major(&data, rows, cols, rows + 1, (rows + 1) * (cols + 1), self.count);
        let members = if self.row_major { stored.unwrap().t() } else { stored.unwrap() };
        (0..self.count).map(|member| copy_of(members.get(member))).collect()
    }
}

/// Few builds of the kernels, and in double precision more, up to an order that they do not take.
fn orders<T: Scalar>(target: &Target) -> Vec<usize> {
    match T::PRECISION.letter() {
        'd' if target.is_gpu() => vec![1, 16, 19, 32, 61, 128, 250, 530, 1025],
        'd' => vec![1, 7, 19, 32, 61, 257],
        _ => vec![33, 61],
    }
}

fn lu_solves_all_but_the_singular<T: Scalar>() {
    targets().iter().for_each(|target| check_lu::<T>(target, orders::<T>(target)));
}

fn cholesky_solves_all_but_the_indefinite<T: Scalar>() {
    targets().iter().for_each(|target| check_cholesky::<T>(target, orders::<T>(target)));
}

/// For Oclgrind: more than one set of columns, and threads without a row.
#[test]
fn every_kernel_of_batches() {
    check_lu::<f32>(device(), vec![35]);
    check_cholesky::<f32>(device(), vec![35]);
}

fn check_lu<T: Scalar>(target: &Target, orders: Vec<usize>) {
    let mut picker = Picker::new();
    for n in orders {
        let (row_major, zero_column) = (picker.pick([false, true]), 2 * n / 3);
        println!("{target:?} {n} {row_major}");
        let mut a: Vec<_> = (0..4).map(|seed| random_matrix::<T>(n, n, seed)).collect();
        (0..n).for_each(|row| [zero_column, n - 1].into_iter().for_each(|col| a[1][(row, col)] = T::ZERO));
        let mut factors = Batch::new(target, &a, row_major);
        let (mut pivots, mut status) = (Matrix::zeros(n, 4).unwrap(), [9; 4]);
        batched::getrf(target, factors.view_mut(), &mut pivots, status.as_mut_slice()).unwrap();
        let expected = [0, zero_column as u32 + 1, 0, 0];
        assert_eq!(status, expected);
        for (member, lu) in factors.read(target).iter().enumerate() {
            assert_lu(a[member].view(), lu.view(), pivots.view().column_slice(member));
        }

        pivots[(n / 2, 2)] = n as u32;
        for (op, count) in [(Op::None, 1), (Op::None, 6), (Op::Transpose, 2), (Op::Adjoint, 5)] {
            let b: Vec<_> = (10..14).map(|seed| random_matrix::<T>(n, count, seed)).collect();
            let mut x = Batch::new(target, &b, picker.pick([false, true]));
            batched::getrs(target, op, factors.view(), &pivots, x.view_mut(), status.as_mut_slice()).unwrap();
            assert_eq!(status, [0, expected[1], batched::BAD_PIVOTS, 0]);
            let x = x.read(target);
            assert_eq!(x[1..3], b[1..3]);
            for member in [0, 3] {
                let a = if op == Op::None { a[member].view() } else { a[member].view().t() };
                assert_solves(conjugated_if(op == Op::Adjoint, a), x[member].view(), b[member].view());
            }
        }
    }
}

fn check_cholesky<T: Scalar>(target: &Target, orders: Vec<usize>) {
    let mut picker = Picker::new();
    for (n, triangle) in orders.into_iter().flat_map(|n| TRIANGLES.map(|triangle| (n, triangle))) {
        println!("{target:?} {n} {triangle:?}");
        let (mut a, failed) = (vec![hermitian::<T>(n); 4], 2 * n / 3);
        a[1][(failed, failed)] = -T::ONE;
        a[2][(n - 1, n - 1)] = real(f64::NAN);
        a[3][(0, 0)] += T::ONE;
        let halves: Vec<_> = a.iter().map(|a| only(triangle, a)).collect();
        let (mut factors, mut status) = (Batch::new(target, &halves, picker.pick([false, true])), [9; 4]);
        batched::potrf(target, triangle, factors.view_mut(), status.as_mut_slice()).unwrap();
        let expected = [0, failed as u32 + 1, n as u32, 0];
        assert_eq!(status, expected);
        for (member, found) in factors.read(target).iter().enumerate() {
            assert_same(found, &only(triangle, found));
            let lower = if triangle == Triangle::Lower { found.view() } else { found.view().adjoint() };
            let good = [n, failed, n - 1, n][member];
            assert_cholesky(a[member].view().part(..good, ..good), lower.part(..good, ..good));
        }

        let b = vec![random_matrix::<T>(n, picker.pick([1, 5]), 1); 4];
        let (mut x, mut status) = (Batch::new(target, &b, false), [9; 4]);
        batched::potrs(target, triangle, factors.view(), x.view_mut(), status.as_mut_slice()).unwrap();
        let x = x.read(target);
        assert_eq!((status, &x[1..3]), (expected, &b[1..3]));
        [0, 3].into_iter().for_each(|member| assert_solves(a[member].view(), x[member].view(), b[0].view()));
    }
}

#[test]
fn ties_go_to_the_first_row_as_in_lapack_and_nan_stays_in_its_matrix() {
    // Hadamard's matrix, whose elimination is exact and full of ties.
    let entry = |row: usize, col: usize| {
        if ((row * 5 % 64) & col).count_ones().is_multiple_of(2) { 1.0 } else { -1.0 }
    };
    let expected = Padded::from_fn(64, 64, false, entry).lapack_getrf().0;
    for target in targets() {
        let mut a = Batch::new(target, &[filled(64, 64, f64::NAN), matrix(64, 64, entry)], false);
        let mut pivots = Matrix::zeros(64, 2).unwrap();
        batched::getrf(target, a.view_mut(), &mut pivots, [0; 2].as_mut_slice()).unwrap();
        assert!(pivots.as_slice().iter().all(|&pivot| pivot < 64));
        assert_eq!(pivots.view().column_slice(1), expected);
        assert_lu(matrix(64, 64, entry).view(), a.read(target)[1].view(), &expected);
    }
}

#[test]
fn a_result_that_overflows_has_a_status() {
    let growing = matrix(2, 2, |row, col| if (row, col) == (1, 0) { -1e308 } else { 1e308 });
    let diagonal = |entry: f64| matrix(2, 2, move |row, col| if row == col { entry } else { 0.0 });
    for target in targets() {
        let mut a = Batch::new(target, &[growing.clone(), diagonal(1e-300), diagonal(2.0)], false);
        let (mut pivots, mut status) = (Matrix::zeros(2, 3).unwrap(), [7; 3]);
        batched::getrf(target, a.view_mut(), &mut pivots, status.as_mut_slice()).unwrap();
        assert_eq!(status, [batched::RESULT_NOT_FINITE, 0, 0]);
        // Only the last column overflows, which among nine has a work-group of its own.
        for cols in [1, 9] {
            let b = matrix(2, cols, |_, col| if col + 1 == cols { 1e100 } else { 1.0 });
            let (mut x, mut status) = (Batch::new(target, &[b.clone(), b.clone(), b], false), [7; 3]);
            batched::getrs(target, Op::None, a.view(), &pivots, x.view_mut(), status.as_mut_slice()).unwrap();
            assert_eq!(
                (&status[1..], x.read(target)[2][(1, cols - 1)]),
                (&[batched::RESULT_NOT_FINITE, 0][..], 5e99)
            );
        }
    }
}

#[test]
fn a_long_batch_keeps_its_pivots_and_statuses_on_the_device() {
    let count = 65537;
    let entries: Vec<f64> = (0..count).flat_map(|member| [0.0, 2.0, (member % 1000) as f64, 0.0]).collect();
    for target in targets() {
        let (mut a, mut b) = (
            Buffer::from_slice(target, &entries).unwrap(),
            Buffer::from_slice(target, &vec![1.0; 2 * count]).unwrap(),
        );
        let [mut pivots, mut status] =
            [(2, count), (count, 1)].map(|(rows, cols)| DeviceMatrix::zeros(target, rows, cols).unwrap());
        let mut a = a.batch_mut(0, 2, 2, 2, 4, count).unwrap();
        batched::getrf(target, &mut a, &mut pivots, &mut status).unwrap();
        batched::getrs(
            target,
            Op::None,
            a.view(),
            &pivots,
            b.batch_mut(0, 2, 1, 2, 2, count).unwrap(),
            &mut status,
        )
        .unwrap();
        let (x, status) = (b.to_vec(target.queue()).unwrap(), status.to_host(target.queue()).unwrap());
        for (member, x) in x.chunks(2).enumerate() {
            let expected = match member % 1000 {
                0 => (2, [1.0, 1.0].as_slice()),
                entry => (0, &[0.5, 1.0 / entry as f64][..]),
            };
            assert_eq!((status[(member, 0)], x), expected, "{target:?} {member}");
        }
    }
}

#[test]
fn empty_batches_succeed_and_misfits_are_refused() {
    for target in targets() {
        let mut buffer = Buffer::<f32>::zeros(target, 18).unwrap();
        let mut getrf = |(rows, cols), count, pivots: (usize, usize), statuses| {
            let (a, mut status) = (buffer.batch_mut(0, rows, cols, 3, 9, count).unwrap(), vec![9; statuses]);
            batched::getrf(target, a, &mut Matrix::zeros(pivots.0, pivots.1).unwrap(), status.as_mut_slice())
                .map(|()| status)
        };
        assert_eq!((getrf((3, 3), 0, (3, 0), 0), getrf((0, 0), 2, (0, 2), 2)), (Ok(vec![]), Ok(vec![0, 0])));
        for refusal in [getrf((3, 2), 2, (3, 2), 2), getrf((3, 3), 2, (2, 3), 2), getrf((3, 3), 2, (3, 2), 1)]
        {
            assert!(matches!(refusal, Err(Error::Shape(_))), "{refusal:?}");
        }
        let (a, mut b) = (buffer.batch(0, 3, 3, 3, 9, 2).unwrap(), [0.0; 6]);
        let mut potrs = |count| {
            let b = BatchMut::from_column_major(&mut b, 3, 1, 3, 3, count).unwrap();
            batched::potrs(target, Triangle::Lower, a, b, [0; 2].as_mut_slice())
        };
        assert!(matches!(potrs(1), Err(Error::Shape(_))));
        assert_eq!(matches!(potrs(2), Err(Error::WrongMemory(_))), target.device().is_some());
    }
}

#[test]
fn each_failure_gives_an_error_or_the_right_answer() {
    let (cx, a, b) = (
        Context::new(&device_options()).unwrap(),
        vec![hermitian::<f64>(19); 2],
        vec![random_matrix(19, 2, 1); 2],
    );
    for is_lu in [true, false] {
        for_each_failure(&cx, |inject| {
            let (mut factors, mut x) = (Batch::new(&cx, &a, false), Batch::new(&cx, &b, false));
            let (mut pivots, mut status, mut is_factored) = (Matrix::zeros(19, 2).unwrap(), [9; 2], false);
            let outcome = inject(&mut || {
                let status = status.as_mut_slice();
                match is_lu {
                    true => batched::getrf(&cx, factors.view_mut(), &mut pivots, &mut *status)?,
                    false => batched::potrf(&cx, Triangle::Lower, factors.view_mut(), &mut *status)?,
                }
                is_factored = true;
                match is_lu {
                    true => batched::getrs(&cx, Op::None, factors.view(), &pivots, x.view_mut(), status),
                    false => batched::potrs(&cx, Triangle::Lower, factors.view(), x.view_mut(), status),
                }
            });
            match outcome {
                Ok(()) => assert_solves(a[1].view(), x.read(&cx)[1].view(), b[1].view()),
                Err(Error::PartlyOverwritten(_)) => {}
                Err(_) => assert!(x.read(&cx) == b && (is_factored || factors.read(&cx) == a)),
            }
        });
    }
}
