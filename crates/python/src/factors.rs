//! Factors that stay where they were computed.

use pyo3::prelude::*;
use pyo3::types::PyDict;
use tephrite::{Cholesky, Complex64, Device, Lu, MatMut, Op, Qr};

use crate::arrays::{Array, Entry, Input, Output, entries, into_array, op, triangle, with_entry_of};
use crate::context::{Context, describe};
use crate::failure::Failure;
use crate::interrupt::{Interrupt, run};

/// The right-hand sides that are solved for between two chances to stop.
const COLUMNS_AT_ONCE: usize = 2048;

enum Typed<T> {
    Lu(Lu<T>),
    Cholesky(Cholesky<T>),
}

macro_rules! of_either {
    ($typed:expr, $factors:ident => $body:expr) => {
        match $typed {
            Typed::Lu($factors) => $body,
            Typed::Cholesky($factors) => $body,
        }
    };
}

/// [`Typed`], whatever its element type.
trait Untyped: Send + Sync {
    fn solve(&self, x: &Array, op: Op) -> PyResult<()>;
    fn norm(&self) -> tephrite::Result<f64>;
    fn rcond(&self) -> tephrite::Result<f64>;
    fn determinant(&self) -> tephrite::Result<(Complex64, f64, Complex64)>;
    fn factor(&self, py: Python, is_upper: bool) -> PyResult<Py<PyAny>>;
    fn pivots(&self) -> &[u32];
    fn zero_pivot(&self) -> Option<usize>;
    fn device(&self) -> Option<&Device>;
}

impl<T: Entry> Untyped for Typed<T> {
    fn solve(&self, x: &Array, op: Op) -> PyResult<()> {
        let mut borrowed = Output::<T>::of(x)?;
        let b = borrowed.matrix()?;
        run(x.py(), entries(b.view()), |interrupt| {
            by_columns(b, interrupt, |b| match self {
                Self::Lu(lu) => lu.solve_in_place(op, b),
                Self::Cholesky(cholesky) => cholesky.solve_in_place(b),
            })
        })
    }

    fn norm(&self) -> tephrite::Result<f64> {
        of_either!(self, factors => factors.norm()).map(Into::into)
    }

    fn rcond(&self) -> tephrite::Result<f64> {
        of_either!(self, factors => factors.rcond()).map(Into::into)
    }

    fn determinant(&self) -> tephrite::Result<(Complex64, f64, Complex64)> {
        let determinant = of_either!(self, factors => factors.determinant())?;
        let widened = |value: T| Complex64::new(value.re().into(), value.im().into());
        Ok((widened(determinant.sign()), determinant.log_abs().into(), widened(determinant.value())))
    }

    fn factor(&self, py: Python, is_upper: bool) -> PyResult<Py<PyAny>> {
        let copy = run(py, 0, |_| match self {
            Self::Lu(lu) if is_upper => lu.u(),
            _ => of_either!(self, factors => factors.l()),
        });
        into_array(py, copy?)
    }

    fn pivots(&self) -> &[u32] {
        if let Self::Lu(lu) = self { lu.pivots() } else { &[] }
    }

    fn zero_pivot(&self) -> Option<usize> {
        if let Self::Lu(lu) = self { lu.zero_pivot() } else { None }
    }

    fn device(&self) -> Option<&Device> {
        of_either!(self, factors => factors.device())
    }
}

/// Gives `solve` some columns at a time, and at least one turn, in which it checks the shapes.
pub fn by_columns<T: Entry>(
    mut b: MatMut<T>,
    interrupt: &Interrupt,
    solve: impl Fn(MatMut<T>) -> tephrite::Result<()>,
) -> tephrite::Result<()> {
    let cols = b.cols();
    (0..cols.max(1)).step_by(COLUMNS_AT_ONCE).try_for_each(|start| {
        interrupt.check().and_then(|()| solve(b.part_mut(.., start..cols.min(start + COLUMNS_AT_ONCE))))
    })
}

/// The factors of LU, or with `lower` of Cholesky.
#[pyclass(frozen, module = "tephrite._native")]
pub struct Factors(Box<dyn Untyped>);

#[pymethods]
impl Factors {
    #[new]
    fn new(py: Python, cx: &Context, a: &Array, lower: Option<bool>) -> PyResult<Self> {
        with_entry_of!(a, T => {
            let borrowed = Input::<T>::of(a)?;
            let a = borrowed.matrix()?;
            let typed = run(py, entries(a), |interrupt| match triangle(lower) {
                None => Lu::factor(&cx.0, a, &interrupt.lu()).map(Typed::Lu),
                Some(triangle) => Cholesky::factor(&cx.0, triangle, a, &interrupt.cholesky()).map(Typed::Cholesky),
            })?;
            Ok(Self(Box::new(typed)))
        })
    }

    fn solve(&self, x: &Array, trans: i64) -> PyResult<()> {
        self.0.solve(x, op(trans)?)
    }

    fn norm(&self) -> PyResult<f64> {
        self.0.norm().map_err(Failure::raised)
    }

    fn rcond(&self, py: Python) -> PyResult<f64> {
        run(py, 0, |_| self.0.rcond())
    }

    /// The sign, the logarithm of the modulus, and the value.
    fn determinant(&self, py: Python) -> PyResult<(Complex64, f64, Complex64)> {
        run(py, 0, |_| self.0.determinant())
    }

    fn factor(&self, py: Python, is_upper: bool) -> PyResult<Py<PyAny>> {
        self.0.factor(py, is_upper)
    }

    fn pivots(&self) -> Vec<u32> {
        self.0.pivots().to_vec()
    }

    fn zero_pivot(&self) -> Option<usize> {
        self.0.zero_pivot()
    }

    fn device<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyDict>>> {
        self.0.device().map(|device| describe(py, device)).transpose()
    }
}

/// Solves in `x`, which has as many rows as the larger dimension of `a`.
#[pyfunction]
pub fn least_squares(py: Python, cx: &Context, a: &Array, x: &Array, tolerance: Option<f64>) -> PyResult<()> {
    with_entry_of!(a, T => {
        let (a, mut x) = (Input::<T>::of(a)?, Output::<T>::of(x)?);
        let (a, x) = (a.matrix()?, x.matrix()?);
        let (tall, op) = if a.rows() < a.cols() { (a.t(), Op::Transpose) } else { (a, Op::None) };
        run(py, entries(a) + entries(x.view()), |interrupt| {
            let options = tolerance.into_iter().fold(interrupt.qr(), tephrite::QrOptions::rank_tolerance);
            let qr = cx.or_on_host(|cx| Qr::factor(cx, tall, &options))?;
            by_columns(x, interrupt, |x| qr.solve_in_place(op, x))
        })
    })
}
