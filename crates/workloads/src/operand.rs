//! Matrices whose entries are a function of their place, so that a check can make any of them again.

use std::sync::OnceLock;

use rayon::prelude::*;
use tephrite::blas::{self, Norm};
use tephrite::{
    BatchMut, BatchRef, Buffer, Complex64, DeviceKind, DeviceMatrix, Error, Float, MatMut, MatRef, Matrix,
    Op, Result, Scalar, Symmetry,
};

use crate::check::{Coverage, conjugate_if, widen};
use crate::random::{A, Random};
use crate::workload::State;
use crate::{Case, Check};

/// A row, a column and a member of a batch, or how many there are of each.
pub type Place = [usize; 3];

pub fn place_at([rows, cols, _]: Place, index: usize) -> Place {
    [index % rows, index / rows % cols, index / (rows * cols)]
}

fn as_stored(op: Op, [row, col, member]: Place) -> Place {
    if op == Op::None { [row, col, member] } else { [col, row, member] }
}

/// Refuses what would have the process killed later.
pub fn ensure_memory<T>(rows: usize, cols: usize) -> Result<()> {
    let bytes = (rows as u128 * cols as u128).saturating_mul(size_of::<T>() as u128);
    tephrite_io::ensure_memory(bytes).map_err(|error| Error::Shape(error.to_string()))
}

/// The members of a batch side by side in host memory, made on all cores.
pub fn generate<T: Float>(extent: Place, entry: impl Fn(Place) -> T + Sync) -> Result<Matrix<T>> {
    let [rows, cols, members] = extent;
    ensure_memory::<T>(rows, cols.saturating_mul(members))?;
    let mut matrix = Matrix::zeros(rows, cols * members)?;
    fill(&mut matrix, extent, entry);
    Ok(matrix)
}

pub fn fill<T: Float>(matrix: &mut Matrix<T>, [rows, cols, _]: Place, entry: impl Fn(Place) -> T + Sync) {
    matrix.as_mut_slice().par_chunks_mut(rows).enumerate().for_each(|(nth, column)| {
        let (col, member, places) = (nth % cols, nth / cols, column.par_iter_mut().with_min_len(1 << 16));
        places.enumerate().for_each(|(row, place)| *place = entry([row, col, member]));
    });
}

pub fn on_host<T: Float>(source: Random, rows: usize, cols: usize) -> Result<Matrix<T>> {
    generate([rows, cols, 1], |[row, col, _]| source.entry(row, col))
}

/// A matrix or a packed batch on the device.
pub struct Operand<'a, T> {
    case: Case<'a>,
    /// As the routine sees it, which is `op` of what is stored.
    pub extent: Place,
    op: Op,
    first_stored: Box<dyn Fn(Place) -> T + Sync + 'a>,
    pub buffer: Buffer<T>,
    /// Restoring from the device is quick, so the GPU's clocks stay up between runs.
    spare: Option<DeviceMatrix<T>>,
    /// An exact result that has passed its check.
    verified: OnceLock<DeviceMatrix<T>>,
}

impl<'a> Case<'a> {
    pub(crate) fn operand<T: Float>(
        self,
        extent: Place,
        op: Op,
        stored: impl Fn(Place) -> T + Sync + 'a,
    ) -> Result<Operand<'a, T>> {
        let first_stored: Box<dyn Fn(Place) -> T + Sync> = Box::new(stored);
        let entries = generate(as_stored(op, extent), &*first_stored)?;
        self.ensure_room::<T>(entries.as_slice().len())?;
        let buffer = Buffer::from_slice(self.cx, entries.as_slice())?;
        Ok(Operand { case: self, extent, op, first_stored, buffer, spare: None, verified: OnceLock::new() })
    }

    pub(crate) fn random<T: Float>(self, source: Random, extent: Place, op: Op) -> Result<Operand<'a, T>> {
        let [_, cols, _] = as_stored(op, extent);
        self.operand(extent, op, move |[row, col, member]| self.entry(source, row, col + cols * member))
    }

    /// Hermitian positive definite matrices of order `n`.
    pub(crate) fn definite<T: Float>(self, op: Op) -> Result<Operand<'a, T>> {
        let entry =
            move |[row, col, member]: Place| Random(A.0 + member as u64).definite_entry(self.n, row, col);
        self.operand([self.n, self.n, self.members()], op, entry)
    }

    /// Indefinite symmetric or Hermitian matrices of order `n`.
    pub(crate) fn mirrored<T: Scalar>(self, symmetry: Symmetry, op: Op) -> Result<Operand<'a, T>> {
        self.operand([self.n, self.n, self.members()], op, move |[row, col, member]| {
            match Random(A.0 + member as u64).entry::<T>(row.max(col), row.min(col)) {
                entry if row == col => symmetry.on_diagonal(entry),
                entry if row < col => symmetry.across(entry),
                entry => entry,
            }
        })
    }

    /// `op` of a well-conditioned lower triangle of order `n`.
    pub(crate) fn triangle<T: Float>(self, op: Op) -> Result<Operand<'a, T>> {
        let entry = move |[row, col, _]: Place| (row >= col).then(|| A.definite_entry(self.n, row, col));
        self.operand([self.n, self.n, 1], op, move |place| entry(place).unwrap_or_default())
    }

    pub(crate) fn entry<T: Float>(self, source: Random, row: usize, col: usize) -> T {
        let whole = |entry: Complex64| T::nearest((4.0 * entry.re).round(), (4.0 * entry.im).round());
        if self.whole_numbers { whole(source.entry(row, col)) } else { source.entry(row, col) }
    }

    /// Anything but a GPU keeps its matrices in host memory.
    pub(crate) fn ensure_room<T: Float>(self, len: usize) -> Result<()> {
        let is_gpu = self.cx.device_for::<T::Wide>().is_some_and(|device| device.kind() == DeviceKind::Gpu);
        if is_gpu { Ok(()) } else { ensure_memory::<T>(len, 1) }
    }
}

const FITS: &str = "the buffer was made for this extent";

impl<T: Float> Operand<'_, T> {
    /// Has what it holds now put back before each run.
    pub fn overwritten(self) -> Result<Self> {
        self.case.ensure_room::<T>(self.buffer.len())?;
        Ok(Self { spare: Some(DeviceMatrix::copy_of(self.case.cx, self.view())?), ..self })
    }

    /// For a result that is only written. It is restored only if later checks must not find an earlier result.
    pub fn written(self) -> Result<Self> {
        if self.case.whole_numbers { self.overwritten() } else { Ok(self) }
    }

    pub fn batch(&self) -> BatchRef<'_, T> {
        let [rows, cols, members] = as_stored(self.op, self.extent);
        let stored = self.buffer.batch(0, rows, cols, rows, rows * cols, members).expect(FITS);
        match self.op {
            Op::None => stored,
            Op::Transpose => stored.t(),
            Op::Adjoint => stored.adjoint(),
        }
    }

    pub fn batch_mut(&mut self) -> BatchMut<'_, T> {
        let [rows, cols, members] = as_stored(self.op, self.extent);
        let stored = self.buffer.batch_mut(0, rows, cols, rows, rows * cols, members).expect(FITS);
        if self.op == Op::None { stored } else { stored.t() }
    }

    /// The matrix, or the members of an untransposed batch side by side.
    pub fn view(&self) -> MatRef<'_, T> {
        let [rows, cols, members] = as_stored(self.op, self.extent);
        self.buffer.matrix(0, rows, cols * members, rows).expect(FITS).under(self.op)
    }

    pub fn view_mut(&mut self) -> MatMut<'_, T> {
        let [rows, cols, members] = as_stored(self.op, self.extent);
        let stored = self.buffer.matrix_mut(0, rows, cols * members, rows).expect(FITS);
        if self.op == Op::None { stored } else { stored.t() }
    }

    /// An entry as it was made.
    pub fn at(&self, place: Place) -> Complex64 {
        conjugate_if(self.op == Op::Adjoint, widen((self.first_stored)(as_stored(self.op, place))))
    }

    /// All entries as they were made, in host memory.
    pub fn given(&self) -> Result<Matrix<T>> {
        generate(self.extent, |place| nearest(self.at(place)))
    }

    /// All entries as they are now, in host memory.
    pub fn result(&self) -> Result<Matrix<T>> {
        let (rows, cols) = self.view().shape();
        let mut result = ensure_memory::<T>(rows, cols).and_then(|()| Matrix::zeros(rows, cols))?;
        self.case.queue().copy(self.view(), &mut result).map(|()| result)
    }

    /// Counts the entries that are not the nearest to what is expected.
    pub fn check_exactly(&self, expected: &(dyn Fn(Place) -> Complex64 + Sync)) -> Result<Check> {
        self.check(|computed| Check::of_wrong(self.extent, &|at| computed(at) != nearest(expected(at))))
    }

    /// Finds the worst `ratio` of a place and its entry.
    pub fn check_ratios(
        &self,
        coverage: Coverage,
        ratio: &(dyn Fn(Place, T) -> f64 + Sync),
    ) -> Result<Check> {
        self.check(|computed| Check::of_worst(self.extent, coverage, &|at| ratio(at, computed(at))))
    }

    fn check(&self, judge: impl FnOnce(&(dyn Fn(Place) -> T + Sync)) -> Check) -> Result<Check> {
        let (cx, one) = (self.case.cx, T::Wide::ONE);
        if let Some(verified) = self.verified.get() {
            let mut difference = DeviceMatrix::copy_of(cx, self.view())?;
            blas::geam(cx.queue(), -one, verified, one, &mut difference)?;
            return Ok(Check::below(1.0, blas::lange(cx.queue(), Norm::Max, &difference)?.into()));
        }
        let result = self.result()?;
        let check = judge(&|[row, col, member]| result[(row, col + self.extent[1] * member)]);
        if check.passed && self.case.whole_numbers {
            self.verified.set(DeviceMatrix::copy_of(cx, self.view())?).ok();
        }
        Ok(check)
    }
}

fn nearest<T: Float>(value: Complex64) -> T {
    T::nearest(value.re, value.im)
}

impl<T: Float> State for Operand<'_, T> {
    fn restore(&mut self) -> Result<()> {
        let Some(spare) = self.spare.take() else { return Ok(()) };
        let copied = self.case.queue().copy(&spare, self.view_mut());
        self.spare = Some(spare);
        copied
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use tephrite::Context;

    #[test]
    fn a_copy_that_does_not_transpose_fails_the_check() {
        let cx = Context::host();
        let a = Case::new(&cx, 4).random::<f32>(A, [4, 4, 1], Op::None).unwrap();
        let Check { residual, passed, .. } = a.check_exactly(&|[row, col, _]| a.at([col, row, 0])).unwrap();
        assert_eq!((residual, passed), (12.0, false));
    }

    #[test]
    fn once_an_exact_result_has_passed_one_wrong_entry_fails_even_outside_the_sample() {
        let cx = Context::host();
        let case = Case { whole_numbers: true, ..Case::new(&cx, 300) };
        let mut a = case.random::<f32>(A, [300, 300, 1], Op::None).unwrap().written().unwrap();
        let passes = |a: &Operand<f32>| a.check_ratios(Coverage::Sample, &|_, _| 0.0).unwrap().passed;
        assert!(passes(&a));
        for wrong in [a.at([7, 9, 0]).re as f32 + 1.0, f32::NAN] {
            a.view_mut().set(7, 9, wrong);
            assert!(!passes(&a));
            a.restore().unwrap();
            assert!(passes(&a));
        }
    }
}
