//! Level 3, batches and imatcopy on small matrices whose columns, or members, lie far apart. The numbers are whole, so
//! every result is exact.

use tephrite::blas::{self, Rearrangement};
use tephrite::{
    BatchMut, BatchRef, Buffer, Complex32, Diagonal, Element, Float, MatMut, MatRef, Matrix, Result, Scalar,
    Side, Triangle, f16,
};

use crate::support::*;

const ORDER: usize = 33;
/// A, B and C lie one above the other in the same columns, this far apart, which keeps them aligned.
const HEIGHT: usize = 40;

/// Runs every check with the first and last columns about this many bytes apart.
pub fn check_all(spread: usize) {
    level_3::<f32>(spread);
    level_3::<Complex32>(spread);
    batches::<f32>(spread, |a, b, c| blas::gemm(device().queue(), 1.0, a, b, 1.0, c));
    batches::<f16>(spread, |a, b, c| blas::gemm_f16(device().queue(), 1.0, a, b, 1.0, c));
    half_products(spread);
    rearrangements(spread);
}

/// Past 2^32 bytes, which are 2^31 halves, if a fifth of the memory allows it. `tests/run --large` goes further.
#[test]
fn columns_and_members_may_lie_far_apart() {
    let memory = device().device().unwrap().memory();
    check_all(1 << (memory / 5).ilog2().min(32));
}

/// A buffer with `ORDER` runs of `len` elements, and the distance between those.
fn spread_out<T: Element>(spread: usize, len: usize) -> (Buffer<T>, usize) {
    let step = spread / (ORDER - 1) / size_of::<T>() + 8;
    (Buffer::zeros(device(), (ORDER - 1) * step + len).unwrap(), step)
}

fn whole<T: Scalar>(seed: usize) -> Matrix<T> {
    let part = |row: usize, col: usize, modulus: usize| {
        ((seed + 7 * row + 3 * col + row * col) % modulus) as f64 - 2.0
    };
    matrix(ORDER, ORDER, |row, col| T::from_f64(part(row, col, 5), part(col, row, 4)))
}

fn sum<T: Scalar>(a: &Matrix<T>, b: &Matrix<T>) -> Matrix<T> {
    matrix(ORDER, ORDER, |row, col| a[(row, col)] + b[(row, col)])
}

fn lower_with<T: Scalar>(lower: &Matrix<T>, upper: MatRef<T>) -> Matrix<T> {
    matrix(ORDER, ORDER, |row, col| if row >= col { lower[(row, col)] } else { upper.get(row, col) })
}

fn narrowed<T: Float>(values: &Matrix<T::Wide>) -> Matrix<T> {
    Matrix::from_fn(ORDER, ORDER, |row, col| T::narrowed(values[(row, col)])).unwrap()
}

fn read<T: Element>(view: MatRef<T>) -> Matrix<T> {
    let mut values = Matrix::zeros(view.rows(), view.cols()).unwrap();
    device().queue().copy(view, &mut values).unwrap();
    values
}

/// Calls `check` with A, B and C in both layouts.
fn with_operands<T: Element>(spread: usize, check: impl Fn([MatMut<T>; 3])) {
    let (mut buffer, ld) = spread_out::<T>(spread, 3 * HEIGHT);
    for row_major in [false, true] {
        println!("{}, leading dimension {ld}, row-major: {row_major}", std::any::type_name::<T>());
        let (a, rest) = buffer.matrix_mut(0, 3 * HEIGHT, ORDER, ld).unwrap().split_rows(HEIGHT);
        let (b, c) = rest.split_rows(HEIGHT);
        check(
            [a, b, c].map(|view| view.part(..ORDER, ..)).map(|view| if row_major { view.t() } else { view }),
        );
    }
}

fn level_3<T: Scalar>(spread: usize) {
    const LOWER: Triangle = Triangle::Lower;
    let (queue, one, real_one) = (device().queue(), T::ONE, T::ONE.re());
    // With real diagonals, these serve the Hermitian routines as they are.
    let [a_values, b_values, old] = [0, 1, 2].map(whole::<T>).map(|values| {
        let real_part = |at| T::from_real(values[at].re());
        matrix(ORDER, ORDER, |row, col| if row == col { real_part((row, col)) } else { values[(row, col)] })
    });
    let (x, y, zeros) = (a_values.view(), b_values.view(), filled(ORDER, ORDER, T::ZERO));
    let times_b = |upper| sum(&naive_product(lower_with(&a_values, upper).view(), y), &old);
    let updated = |term: Matrix<T>| lower_with(&sum(&term, &old), old.view());
    with_operands::<T>(spread, |[mut a, mut b, mut c]| {
        queue.copy(x, &mut a).unwrap();
        queue.copy(y, &mut b).unwrap();
        let mut check = |call: &dyn Fn(MatMut<T>) -> Result<()>, expected: Matrix<T>| {
            queue.copy(&old, &mut c).unwrap();
            call(c.view_mut()).unwrap();
            assert_same(&read(c.view()), &expected);
        };
        check(&|c| blas::symm(queue, Side::Left, LOWER, one, &a, &b, one, c), times_b(x.t()));
        check(&|c| blas::hemm(queue, Side::Left, LOWER, one, &a, &b, one, c), times_b(x.adjoint()));
        check(&|c| blas::syrk(queue, LOWER, one, &a, one, c), updated(naive_product(x, x.t())));
        check(
            &|c| blas::herk(queue, LOWER, real_one, &a, real_one, c),
            updated(naive_product(x, x.adjoint())),
        );
        check(
            &|c| blas::syr2k(queue, LOWER, one, &a, &b, one, c),
            updated(sum(&naive_product(x, y.t()), &naive_product(y, x.t()))),
        );
        check(
            &|c| blas::her2k(queue, LOWER, one, &a, &b, real_one, c),
            updated(sum(&naive_product(x, y.adjoint()), &naive_product(y, x.adjoint()))),
        );
        check(
            &|c| blas::trmm(queue, Side::Left, LOWER, Diagonal::NonUnit, one, &a, c),
            naive_product(lower_with(&a_values, zeros.view()).view(), old.view()),
        );
    });
}

fn half_products(spread: usize) {
    let (queue, values) = (device().queue(), [0, 1, 2].map(whole::<f32>));
    let expected = sum(&naive_product(values[0].view(), values[1].view()), &values[2]);
    with_operands::<f16>(spread, |mut operands| {
        for (operand, values) in operands.iter_mut().zip(&values) {
            queue.copy(&narrowed::<f16>(values), operand).unwrap();
        }
        let [a, b, mut c] = operands;
        blas::gemm_f16(queue, 1.0, &a, &b, 1.0, &mut c).unwrap();
        assert_eq!(read(c.view()), narrowed(&expected));
    });
}

/// `multiply` adds A B to C. The members of each of the three lie far apart in turn.
fn batches<T: Float<Wide = f32>>(
    spread: usize,
    multiply: impl for<'a> Fn(BatchRef<'a, T>, BatchRef<'a, T>, BatchMut<'a, T>) -> Result<()>,
) {
    const LEN: usize = HEIGHT * ORDER;
    let (queue, values) = (device().queue(), |operand, member| whole::<f32>(operand + member));
    for distant in 0..3 {
        println!("{}, operand {distant} has distant members", std::any::type_name::<T>());
        let [(a, a_stride), (b, b_stride), (mut c, c_stride)] = [0, 1, 2].map(|operand| {
            let spread = if operand == distant { spread } else { 1 << 18 };
            let (mut buffer, stride) = spread_out::<T>(spread, LEN);
            for member in 0..ORDER {
                let place = buffer.matrix_mut(member * stride, ORDER, ORDER, HEIGHT).unwrap();
                queue.copy(&narrowed::<T>(&values(operand, member)), place).unwrap();
            }
            (buffer, stride)
        });
        let a = a.batch(0, ORDER, ORDER, HEIGHT, a_stride, ORDER).unwrap();
        let b = b.batch(0, ORDER, ORDER, HEIGHT, b_stride, ORDER).unwrap();
        let mut c = c.batch_mut(0, ORDER, ORDER, HEIGHT, c_stride, ORDER).unwrap();
        multiply(a, b, c.view_mut()).unwrap();
        for member in 0..ORDER {
            let product = naive_product(values(0, member).view(), values(1, member).view());
            assert_eq!(read(c.view().get(member)), narrowed(&sum(&product, &values(2, member))), "{member}");
        }
    }
}

fn rearrangements(spread: usize) {
    let (queue, (mut buffer, ld)) = (device().queue(), spread_out::<f32>(spread, ORDER * ORDER));
    let values = matrix(ORDER, ORDER, |row, col| (1 + row + ORDER * col) as f32);
    let doubled = sum(&values, &values);
    // In place, and through the workspace in both directions.
    for (rows, cols) in [(ORDER, ORDER), (ORDER - 2, ORDER), (ORDER, ORDER - 2)] {
        for (old_ld, new_ld) in [(ld, ld), (ld, HEIGHT), (HEIGHT, ld)] {
            for transposes in [false, true] {
                println!("{rows} x {cols} from {old_ld} to {new_ld}, transposed: {transposes}");
                let (change, expected) =
                    (Rearrangement::new(0, rows, cols, old_ld, new_ld), doubled.view().part(..rows, ..cols));
                let (change, expected) =
                    if transposes { (change.t(), expected.t()) } else { (change, expected) };
                queue
                    .copy(
                        values.view().part(..rows, ..cols),
                        buffer.matrix_mut(0, rows, cols, old_ld).unwrap(),
                    )
                    .unwrap();
                blas::imatcopy(queue, 2.0, &mut buffer, change).unwrap();
                assert_same(
                    &read(buffer.matrix(0, expected.rows(), expected.cols(), new_ld).unwrap()),
                    &copy_of(expected),
                );
            }
        }
    }
    let last = (ORDER - 1) * ld;
    queue.copy(&values, buffer.matrix_mut(last, ORDER, ORDER, ORDER).unwrap()).unwrap();
    blas::imatcopy(
        queue,
        2.0,
        &mut buffer,
        Rearrangement::new(0, ORDER, ORDER, ORDER, ORDER).t().batch(ld, ORDER),
    )
    .unwrap();
    assert_same(&read(buffer.matrix(last, ORDER, ORDER, ORDER).unwrap().t()), &doubled);
}
