//! The library's `solve`, for a matrix or a stack.

use numpy::prelude::*;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use tephrite::{Doubt, Method, Operand, Report, SolveOptions, Structure, batched};

use crate::arrays::{Array, Input, Output, entries, into_array, triangle, with_entry_of};
use crate::context::Context;
use crate::failure::Failure;
use crate::interrupt::run;

/// SciPy's `assume_a`, `lower` and `check_finite`.
#[derive(FromPyObject)]
pub struct Assumptions(Option<String>, bool, bool);

/// A member of a stack, and an exception to raise or a warning to give for it.
type Verdict = (usize, Result<String, PyErr>);

impl Assumptions {
    fn options(&self) -> PyResult<SolveOptions> {
        let Self(name, lower, check_finite) = self;
        let structure = match name.as_deref() {
            None => Structure::Unknown,
            Some("gen" | "general") => Structure::General,
            Some("diagonal") => Structure::Diagonal,
            Some("lower triangular") => Structure::Triangular(triangle(true)),
            Some("upper triangular") => Structure::Triangular(triangle(false)),
            Some("sym" | "symmetric") => Structure::Symmetric(triangle(*lower)),
            Some("her" | "hermitian") => Structure::Hermitian(triangle(*lower)),
            Some("pos" | "positive definite") => Structure::PositiveDefinite(triangle(*lower)),
            Some(other) => {
                let known = "None, 'gen', 'pos', 'sym', 'her', 'diagonal', 'tridiagonal', 'banded', \
                             'lower triangular' and 'upper triangular'";
                return Err(PyValueError::new_err(format!("assume_a must be one of {known}, not '{other}'")));
            }
        };
        Ok(SolveOptions::default().structure(structure).allow_not_finite(!check_finite))
    }
}

pub fn words_for(doubt: &Doubt) -> String {
    match doubt {
        Doubt::Singular(rcond) => format!(
            "the matrix is singular to working precision (rcond = {rcond:.2e}): the result may be wrong"
        )
        .replace(".00e", "e"),
        other => other.to_string(),
    }
}

fn doubts(report: &Report) -> Vec<String> {
    report.doubts.iter().map(words_for).collect()
}

/// Solves in `x`, or without one returns the inverse. It also returns the doubts.
#[pyfunction]
pub fn solve(
    cx: &Context,
    a: &Array,
    may_overwrite: bool,
    assumptions: Assumptions,
    x: Option<&Array>,
) -> PyResult<(Option<Py<PyAny>>, Vec<String>)> {
    let (py, options) = (a.py(), assumptions.options()?);
    with_entry_of!(a, T => {
        let kept = (!may_overwrite).then(|| Input::<T>::of(a)).transpose()?;
        let mut disposable = may_overwrite.then(|| Output::<T>::of(a)).transpose()?;
        let (size, mut x) = (a.len(), x.map(Output::<T>::of).transpose()?);
        let a: Operand<T> = match (&kept, &mut disposable) {
            (_, Some(a)) => Operand::disposable(a.matrix()?),
            (a, None) => a.as_ref().expect("it is one or the other").matrix()?.into(),
        };
        let Some(x) = x.as_mut().map(Output::matrix).transpose()? else {
            let (inverse, report) = run(py, size, |stop| tephrite::invert(&stop.watching(cx), a, &options))?;
            return Ok((Some(into_array(py, inverse)?), doubts(&report)));
        };
        run(py, size + entries(x.view()), |stop| {
            let (found, report) = tephrite::solve(&stop.watching(cx), a, x.view(), &options)?;
            cx.0.queue().copy(&found, x).map(|()| (None, doubts(&report)))
        })
    })
}

/// The same for each member of a stack. It returns the first member that failed with its exception, or else those
/// that gave cause for doubt with their warnings.
#[pyfunction]
pub fn solve_stack(
    cx: &Context,
    a: &Array,
    assumptions: Assumptions,
    x: &Array,
    inverts: bool,
) -> PyResult<Vec<(usize, Py<PyAny>)>> {
    let (py, options) = (a.py(), assumptions.options()?);
    let reports = with_entry_of!(a, T => {
        let (size, a, mut x) = (a.len() + x.len(), Input::<T>::of(a)?, Output::<T>::of(x)?);
        let (a, x) = (a.stack()?, x.stack()?);
        run(py, size, |stop| a.reading(|a| x.changing(|x| match inverts {
            true => batched::invert(&stop.watching(cx), a, x, &options),
            false => batched::solve(&stop.watching(cx), a, x, &options),
        })))?
    });
    let failed = reports.iter().enumerate().find_map(|(nth, report)| Some((nth, report.as_ref().err()?)));
    let verdicts: Vec<Verdict> = match failed {
        Some((nth, error)) => vec![(nth, Err(error.clone().raised()))],
        None => {
            let of_member = |(nth, report)| doubts(report).into_iter().map(move |doubt| (nth, Ok(doubt)));
            reports.iter().flatten().enumerate().flat_map(of_member).collect()
        }
    };
    let as_object = |(nth, verdict): Verdict| match verdict {
        Ok(doubt) => Ok((nth, doubt.into_pyobject(py)?.into_any().unbind())),
        Err(error) => Ok((nth, error.into_value(py).into_any())),
    };
    verdicts.into_iter().map(as_object).collect()
}

/// The solution, and for a tall matrix the norms of the residuals.
#[pyfunction]
pub fn least_squares(
    cx: &Context,
    a: &Array,
    b: &Array,
    cutoff: Option<f64>,
    check_finite: bool,
) -> PyResult<(Py<PyAny>, Vec<f64>)> {
    let options = SolveOptions::default().method(Method::Qr).allow_not_finite(!check_finite);
    let (py, options) =
        (a.py(), cutoff.map(tephrite::RankRule::Cutoff).into_iter().fold(options, SolveOptions::rank_rule));
    with_entry_of!(a, T => {
        let (a, b) = (Input::<T>::of(a)?, Input::<T>::of(b)?);
        let (a, b) = (a.matrix()?, b.matrix()?);
        let (x, report) = run(py, entries(a) + entries(b), |stop| tephrite::solve(&stop.watching(cx), a, b, &options))?;
        Ok((into_array(py, x)?, report.residual_norms))
    })
}
