//! Timing transposes and transfers. They are exact, so the residual is the number of wrong entries.

use rayon::prelude::*;
use tephrite::{DeviceMatrix, MatMut, MatRef, Matrix, PinnedMatrix, Scalar, blas};

use super::case::{A, B, Case, Check, Overwritten, Work, Workload, ensure_memory, random};
use crate::failure::Result;

#[derive(Clone, Copy)]
pub enum Memory {
    Pageable,
    Pinned,
    Device,
}

enum Stored<T> {
    Pageable(Matrix<T>),
    Pinned(PinnedMatrix<T>),
    Device(DeviceMatrix<T>),
}

impl<T: Scalar> Stored<T> {
    fn new(case: Case<'_>, memory: Memory, matrix: Matrix<T>) -> Result<Self> {
        Ok(match memory {
            Memory::Pageable => Self::Pageable(matrix),
            Memory::Pinned => {
                ensure_memory::<T>(matrix.shape())?;
                Self::Pinned(PinnedMatrix::copy_of(case.cx, &matrix)?)
            }
            Memory::Device => Self::Device(case.on_device(matrix.view())?),
        })
    }

    fn view(&self) -> MatRef<'_, T> {
        match self {
            Self::Pageable(matrix) => matrix.view(),
            Self::Pinned(matrix) => matrix.view(),
            Self::Device(matrix) => matrix.view(),
        }
    }

    fn view_mut(&mut self) -> MatMut<'_, T> {
        match self {
            Self::Pageable(matrix) => matrix.view_mut(),
            Self::Pinned(matrix) => matrix.view_mut(),
            Self::Device(matrix) => matrix.view_mut(),
        }
    }
}

fn check_is_transpose_of_a<T: Scalar>(result: MatRef<'_, T>) -> Check {
    let wrong_in = |col| {
        let column = result.column_slice(col).iter().enumerate();
        column.filter(|&(row, &entry)| entry != A.entry(col, row)).count()
    };
    Check::below(1.0, (0..result.cols()).into_par_iter().map(wrong_in).sum::<usize>() as f64)
}

pub struct TransposingCopy<'a, T> {
    case: Case<'a>,
    from: Stored<T>,
    to: Stored<T>,
}

impl<'a, T: Scalar> TransposingCopy<'a, T> {
    pub fn new(case: Case<'a>, from: Memory, to: Memory) -> Result<Self> {
        let store = |source, memory| Stored::new(case, memory, random(source, (case.n, case.n))?);
        Ok(Self { case, from: store(A, from)?, to: store(B, to)? })
    }
}

impl<T: Scalar> Workload for TransposingCopy<'_, T> {
    fn run(&mut self) -> Result<()> {
        Ok(self.case.queue().copy(self.from.view().t(), self.to.view_mut())?)
    }

    fn check(&self) -> Result<Check> {
        Ok(match &self.to {
            Stored::Device(result) => check_is_transpose_of_a(result.to_host(self.case.queue())?.view()),
            result => check_is_transpose_of_a(result.view().on_host()?),
        })
    }

    fn work(&self) -> Work {
        // An entry crosses the link once, but within one memory it is read and written.
        let within_device = matches!((&self.from, &self.to), (Stored::Device(_), Stored::Device(_)));
        Work::EntriesMoved(self.case.n_to(2) * if within_device { 2.0 } else { 1.0 })
    }
}

pub struct TransposeInPlace<'a, T> {
    case: Case<'a>,
    a: Overwritten<T>,
}

impl<'a, T: Scalar> TransposeInPlace<'a, T> {
    pub fn new(case: Case<'a>) -> Result<Self> {
        Ok(Self { case, a: Overwritten::new(case, random(A, (case.n, case.n))?)? })
    }
}

impl<T: Scalar> Workload for TransposeInPlace<'_, T> {
    fn restore(&mut self) -> Result<()> {
        self.a.restore(self.case)
    }

    fn run(&mut self) -> Result<()> {
        Ok(blas::transpose_in_place(self.case.queue(), &mut self.a.working)?)
    }

    fn check(&self) -> Result<Check> {
        Ok(check_is_transpose_of_a(self.a.result(self.case)?.view()))
    }

    fn work(&self) -> Work {
        Work::EntriesMoved(2.0 * self.case.n_to(2))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_that_does_not_transpose_fails_the_check() {
        let Check { residual, passed } = check_is_transpose_of_a(random::<f32>(A, (4, 4)).unwrap().view());
        assert_eq!((residual, passed), (12.0, false));
    }
}
