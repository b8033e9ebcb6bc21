//! Products and transposes of whole numbers, whose results any right kernel reproduces exactly.

use tephrite::blas::{self, Norm};
use tephrite::{BatchRef, Buffer, Context, DeviceMatrix, Float, MatMut, MatRef, Result, Scalar};

use super::{Recipe, Workload, on_device, whole_number};
use crate::Shape;

/// The seed of what a result holds beforehand.
const INITIAL: usize = 0;

struct Exact<'a, T, Call> {
    cx: &'a Context,
    call: Call,
    initial: DeviceMatrix<T>,
    result: DeviceMatrix<T>,
    expected: DeviceMatrix<T>,
}

/// Without `expected`, what the call gives now is taken as right.
fn exact<'a, T: Float>(
    cx: &'a Context,
    shape: (usize, usize),
    expected: Option<DeviceMatrix<T>>,
    call: impl Fn(MatMut<T>) -> Result<()> + 'a,
) -> Result<Box<dyn Workload + 'a>> {
    let initial = whole_numbers(cx, INITIAL, shape)?;
    let mut result = DeviceMatrix::copy_of(cx, &initial)?;
    call(result.view_mut())?;
    let expected = expected.map_or_else(|| DeviceMatrix::copy_of(cx, &result), Ok)?;
    Ok(Box::new(Exact { cx, call, initial, result, expected }))
}

impl<T: Float, Call: Fn(MatMut<T>) -> Result<()>> Workload for Exact<'_, T, Call> {
    fn run(&mut self) -> Result<()> {
        (self.call)(self.result.view_mut())
    }

    fn is_right(&mut self) -> Result<bool> {
        let (queue, one) = (self.cx.queue(), T::Wide::ONE);
        queue.copy(&self.initial, &mut self.result)?;
        self.run()?;
        blas::geam(queue, -one, &self.expected, one, &mut self.result)?;
        Ok(blas::lange(queue, Norm::Max, &self.result)?.into() == 0.0)
    }
}

fn whole_numbers<T: Float>(cx: &Context, seed: usize, shape: (usize, usize)) -> Result<DeviceMatrix<T>> {
    on_device(cx, shape, |row, col| whole_number(seed, row, col))
}

fn turned_if<T: Float>(wanted: bool, matrix: &DeviceMatrix<T>) -> MatRef<'_, T> {
    if wanted { matrix.view().t() } else { matrix.view() }
}

/// Beyond this many terms, single precision could round a sum. The rest of the first factor is then zero.
const EXACT_TERMS: usize = 1 << 18;

/// A factor of the given shape once it is transposed as asked.
fn first_factor<T: Scalar>(
    cx: &Context,
    (rows, depth): (usize, usize),
    transposed: bool,
) -> Result<DeviceMatrix<T>> {
    let entry = |row, col| if col < EXACT_TERMS { whole_number(1, row, col) } else { T::ZERO };
    if transposed {
        on_device(cx, (depth, rows), |col, row| entry(row, col))
    } else {
        on_device(cx, (rows, depth), entry)
    }
}

/// `C -= A B`, with either factor stored as its transpose.
pub fn gemm<T: Scalar>(cx: &Context, [m, n, k]: Shape, transposed: [bool; 2]) -> Recipe<'_> {
    Box::new(move || {
        let a = first_factor::<T>(cx, (m, k), transposed[0])?;
        let b = whole_numbers(cx, 2, if transposed[1] { (n, k) } else { (k, n) })?;
        exact(cx, (m, n), None, move |c| {
            blas::gemm(
                cx.queue(),
                -T::ONE,
                turned_if(transposed[0], &a),
                turned_if(transposed[1], &b),
                T::ONE,
                c,
            )
        })
    })
}

/// Whole numbers for matrices of this shape that lie side by side.
fn side_by_side<T: Scalar>(
    cx: &Context,
    seed: usize,
    (rows, cols): (usize, usize),
    count: usize,
) -> Result<Buffer<T>> {
    let values: Vec<T> =
        (0..rows * cols * count).map(|at| whole_number(seed, at % rows, at / rows)).collect();
    Buffer::from_slice(cx, &values)
}

/// [`gemm`] for a strided batch. It is copied in and out, so it serves as a check and not for timing.
pub fn gemm_batch<T: Scalar>(
    cx: &Context,
    [m, n, k]: Shape,
    transposed: [bool; 2],
    count: usize,
) -> Recipe<'_> {
    fn batch<T: Scalar>(
        buffer: &Buffer<T>,
        (rows, cols): (usize, usize),
        transposed: bool,
    ) -> Result<BatchRef<'_, T>> {
        let (length, lines) = if transposed { (cols, rows) } else { (rows, cols) };
        let stored = buffer.batch(0, length, lines, length, rows * cols, buffer.len() / (rows * cols))?;
        Ok(if transposed { stored.t() } else { stored })
    }
    Box::new(move || {
        let (a, b) = (side_by_side::<T>(cx, 1, (m, k), count)?, side_by_side(cx, 2, (k, n), count)?);
        exact(cx, (m, n * count), None, move |result| {
            let (queue, mut c) = (cx.queue(), Buffer::zeros(cx, m * n * count)?);
            queue.copy(&result, c.matrix_mut(0, m, n * count, m)?)?;
            let (a, b) = (batch(&a, (m, k), transposed[0])?, batch(&b, (k, n), transposed[1])?);
            blas::gemm(queue, -T::ONE, a, b, T::ONE, c.batch_mut(0, m, n, m, m * n, count)?)?;
            queue.copy(c.matrix(0, m, n * count, m)?, result)
        })
    })
}

/// The product of a matrix that is stored in this shape, or of its transpose, and a vector.
pub fn gemv<T: Scalar>(cx: &Context, (rows, cols): (usize, usize), transposed: bool) -> Recipe<'_> {
    let (rows, cols) = if transposed { (cols, rows) } else { (rows, cols) };
    Box::new(move || {
        let (a, x) = (first_factor::<T>(cx, (rows, cols), transposed)?, whole_numbers(cx, 2, (cols, 1))?);
        exact(cx, (rows, 1), None, move |y| {
            blas::gemv(cx.queue(), T::ONE, turned_if(transposed, &a), x.view().col(0), T::ZERO, y.col(0))
        })
    })
}

/// The kernels that share the parameters of transposes.
#[derive(Clone, Copy, PartialEq)]
pub enum Transposition {
    Scaled,
    Copy,
    InPlace,
}

/// Transposing a matrix of this shape.
pub fn transposition<T: Float>(
    cx: &Context,
    routine: Transposition,
    (rows, cols): (usize, usize),
) -> Recipe<'_> {
    Box::new(move || {
        let (queue, seed) = (cx.queue(), if routine == Transposition::InPlace { INITIAL } else { 1 });
        let a = whole_numbers::<T>(cx, seed, (rows, cols))?;
        let expected = on_device(cx, (cols, rows), |row, col| whole_number(seed, col, row))?;
        exact(cx, (cols, rows), Some(expected), move |b| match routine {
            Transposition::Scaled => blas::omatcopy(queue, T::Wide::ONE, a.view().t(), b),
            Transposition::Copy => queue.copy(a.view().t(), b),
            Transposition::InPlace => blas::transpose_in_place(queue, b),
        })
    })
}
