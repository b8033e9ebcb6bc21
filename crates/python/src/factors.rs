//! Factors that stay where they were computed.

use std::any::Any;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use tephrite::{Cholesky, Complex64, Determinant, Factorization, Ldl, Lu, MatMut, Symmetry};

use crate::arrays::{Array, Entry, Input, Output, op, triangle, with_entry, with_entry_of};
use crate::context::{Context, describe};
use crate::interrupt::run;

/// A call that is not watched may read its entries about so many times.
const PASSES_OF_A_CALL: usize = 4096;

/// The sign, the logarithm of the modulus, and the value.
pub type DeterminantParts = (Complex64, f64, Complex64);

pub fn parts_of<T: Entry>(found: Determinant<T>) -> DeterminantParts {
    let sign = Complex64::new(found.sign().re().into(), found.sign().im().into());
    (sign, found.log_abs().into(), found.in_double())
}

/// A factorization of any kind and element type.
#[pyclass(frozen, module = "tephrite._native")]
pub struct Factors {
    cx: Py<Context>,
    /// NumPy's letter for the element type `T`.
    letter: u8,
    /// A `Kept<T>`.
    kept: Box<dyn Any + Send + Sync>,
}

enum Kept<T> {
    Lu(Lu<T>),
    Cholesky(Cholesky<T>),
    Ldl(Ldl<T>),
}

impl Factors {
    fn kept<T: Entry>(&self) -> &Kept<T> {
        self.kept.downcast_ref().expect("the letter names the type")
    }

    fn any<T: Entry>(&self) -> &dyn Factorization<T> {
        match self.kept() {
            Kept::Lu(lu) => lu,
            Kept::Cholesky(cholesky) => cholesky,
            Kept::Ldl(ldl) => ldl,
        }
    }

    /// Has `work` write to an array, with the factors.
    fn write<T: Entry>(
        &self,
        array: &Array,
        work: impl FnOnce(&dyn Factorization<T>, &tephrite::Context, MatMut<T>) -> tephrite::Result<()> + Send,
    ) -> PyResult<()> {
        let (entries, mut borrowed) = (self.cx.get().settle(&[array])?, Output::<T>::of(array)?);
        let target = borrowed.matrix()?;
        // Each column reads all of the factors.
        let entries = entries.max(entries.saturating_mul(target.rows()) / PASSES_OF_A_CALL);
        self.run(array.py(), Some(entries), |factors, cx| work(factors, cx, target))
    }

    /// Runs `work` on the factors and on so many entries more, or `None` for as many as they have.
    fn run<T: Entry, R: Send>(
        &self,
        py: Python,
        entries: Option<usize>,
        work: impl FnOnce(&dyn Factorization<T>, &tephrite::Context) -> tephrite::Result<R> + Send,
    ) -> PyResult<R> {
        let (factors, cx) = (self.any::<T>(), self.cx.get());
        run(py, entries.unwrap_or(factors.shape().0.pow(2)), |stop| work(factors, &stop.watching(cx)))
    }
}

#[pymethods]
impl Factors {
    /// By LU, or with `lower` by Cholesky, or with `hermitian` too by LDL.
    #[new]
    #[pyo3(signature = (cx, a, lower, hermitian=None))]
    fn new(
        py: Python,
        cx: Py<Context>,
        a: &Array,
        lower: Option<bool>,
        hermitian: Option<bool>,
    ) -> PyResult<Self> {
        let (own, letter) = (&cx.get().0, crate::arrays::letter_of(a)?);
        let kept: Box<dyn Any + Send + Sync> = with_entry_of!(a, T => {
            let (entries, borrowed) = (cx.get().settle(&[a])?, Input::<T>::of(a)?);
            let a = borrowed.matrix()?;
            Box::new(run(py, entries, |stop| match (lower.map(triangle), hermitian) {
                (None, _) => Lu::factor(own, a, &stop.options()).map(Kept::Lu),
                (Some(part), None) => Cholesky::factor(own, part, a, &stop.options()).map(Kept::Cholesky),
                (Some(part), Some(hermitian)) => {
                    let symmetry = if hermitian { Symmetry::Hermitian } else { Symmetry::Symmetric };
                    Ldl::factor(own, symmetry, part, a, &stop.options()).map(Kept::Ldl)
                }
            })?)
        });
        Ok(Self { cx, letter, kept })
    }

    fn solve(&self, x: &Array, trans: i64) -> PyResult<()> {
        let op = op(trans)?;
        with_entry!(self.letter, T => self.write::<T>(x, |factors, cx, b| factors.solve_in(cx, op, b)))
    }

    fn invert(&self, x: &Array) -> PyResult<()> {
        with_entry!(self.letter, T => self.write::<T>(x, |factors, cx, x| factors.inverse_into(cx, x)))
    }

    fn rcond(&self, py: Python) -> PyResult<f64> {
        with_entry!(self.letter, T => self.run::<T, _>(py, None, |factors, cx| factors.rcond_in(cx)))
    }

    fn doubts(&self, py: Python) -> PyResult<Vec<String>> {
        let doubts = with_entry!(self.letter, T => self.run::<T, _>(py, None, |_, _| match self.kept::<T>() {
            Kept::Lu(lu) => lu.doubts(),
            Kept::Cholesky(cholesky) => cholesky.doubts(),
            Kept::Ldl(ldl) => ldl.doubts(),
        })?);
        Ok(doubts.iter().map(crate::solve::words_for).collect())
    }

    fn determinant(&self, py: Python) -> PyResult<DeterminantParts> {
        with_entry!(self.letter, T => self.run::<T, _>(py, Some(0), |factors, cx| factors.determinant_in(cx).map(parts_of)))
    }

    /// Writes `L`, or the factor that follows it.
    fn copy_factor(&self, is_second: bool, target: &Array) -> PyResult<()> {
        with_entry!(self.letter, T => self.write::<T>(target, |_, cx, target| match self.kept::<T>() {
            Kept::Lu(lu) if is_second => lu.u_into(target),
            Kept::Lu(lu) => lu.l_into(target),
            Kept::Cholesky(cholesky) => cholesky.l_into(target),
            Kept::Ldl(ldl) if is_second => cx.queue().copy(&ldl.d()?, target),
            Kept::Ldl(ldl) => ldl.l_into(target),
        }))
    }

    /// Those of LU or the permutation of LDL, and the column of the first pivot that is zero.
    fn pivots(&self) -> (Vec<u32>, Option<usize>) {
        with_entry!(self.letter, T => match self.kept::<T>() {
            Kept::Lu(lu) => (lu.pivots().to_vec(), lu.zero_pivot()),
            Kept::Cholesky(_) => (Vec::new(), None),
            Kept::Ldl(ldl) => (ldl.permutation(), ldl.zero_pivot()),
        })
    }

    fn inertia(&self) -> Option<(usize, usize, usize)> {
        with_entry!(self.letter, T => match self.kept::<T>() {
            Kept::Ldl(ldl) => ldl.inertia().map(|counts| (counts.positive, counts.negative, counts.zero)),
            _ => None,
        })
    }

    fn device<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyDict>>> {
        let used_device = with_entry!(self.letter, T => self.any::<T>().used_device());
        self.cx.get().0.device().filter(|_| used_device).map(|device| describe(py, device)).transpose()
    }
}
