//! The library's `solve`, for a matrix or a stack.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use tephrite::{
    Doubt, Effort, Error, Method, MixedRoute, Operand, RankRule, Report, SolveOptions, Structure, batched,
};

use crate::arrays::{Array, Input, Output, into_array, triangle, with_entry_of};
use crate::context::Context;
use crate::failure::Failure;

/// SciPy's `assume_a`, `lower` and `check_finite`, and the effort.
#[derive(FromPyObject)]
pub struct Assumptions(Option<String>, bool, bool, String);

impl Assumptions {
    fn options(&self) -> PyResult<SolveOptions> {
        let Self(name, lower, check_finite, effort) = self;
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
        let effort = match effort.as_str() {
            "plain" => Effort::Plain,
            "mixed" => Effort::Mixed,
            "refined" => Effort::Refined,
            other => {
                return Err(PyValueError::new_err(format!(
                    "effort must be 'plain', 'mixed' or 'refined', not '{other}'"
                )));
            }
        };
        Ok(SolveOptions::default().structure(structure).allow_not_finite(!check_finite).effort(effort))
    }
}

/// SciPy's users filter its warning by the first words of this one.
pub fn words_for(doubt: &Doubt) -> String {
    match doubt {
        Doubt::Singular(rcond) => format!(
            "Ill-conditioned matrix: the matrix is singular to working precision (rcond = {rcond:.2e}), and the result \
             may be wrong"
        )
        .replace(".00e", "e"),
        other => other.to_string(),
    }
}

/// What has become of each matrix.
#[pyclass(frozen, module = "tephrite._native")]
pub struct Outcomes(Vec<tephrite::Result<Report>>);

/// LAPACK's `info`, or a negative number for what LAPACK does not report. Any other error concerns the whole call.
fn status_of(error: &Error) -> Option<i64> {
    match error {
        Error::Singular { column, .. } | Error::NotPositiveDefinite { column, .. } => {
            Some(*column as i64 + 1)
        }
        Error::NotFinite => Some(-i64::from(batched::NOT_FINITE)),
        Error::Overflow => Some(-i64::from(batched::OUT_OF_RANGE)),
        _ => None,
    }
}

impl Outcomes {
    fn of(outcomes: Vec<tephrite::Result<Report>>) -> PyResult<Self> {
        let general = outcomes
            .iter()
            .find_map(|outcome| outcome.as_ref().err().filter(|error| status_of(error).is_none()));
        general.cloned().map_or(Ok(Self(outcomes)), |error| Err(error.raised()))
    }
}

#[pymethods]
impl Outcomes {
    /// Whether there is neither a failure nor a doubt.
    fn are_clear(&self) -> bool {
        self.0.iter().all(|outcome| outcome.as_ref().is_ok_and(|report| report.doubts.is_empty()))
    }

    fn statuses(&self) -> Vec<i64> {
        self.0.iter().map(|outcome| outcome.as_ref().err().and_then(status_of).unwrap_or(0)).collect()
    }

    /// The first member that has failed, with its exception.
    fn failure(&self, py: Python) -> Option<(usize, Py<PyAny>)> {
        let (nth, error) =
            self.0.iter().enumerate().find_map(|(nth, outcome)| Some((nth, outcome.as_ref().err()?)))?;
        Some((nth, error.clone().raised().into_value(py).into_any()))
    }

    /// Each doubt, after its member.
    fn doubts(&self) -> Vec<(usize, String)> {
        let solved =
            self.0.iter().enumerate().filter_map(|(nth, outcome)| Some((nth, outcome.as_ref().ok()?)));
        solved
            .flat_map(|(nth, report)| report.doubts.iter().map(move |doubt| (nth, words_for(doubt))))
            .collect()
    }

    /// What each member that has been solved has for the fields of `tephrite.Report`.
    fn reports<'py>(&self, py: Python<'py>) -> PyResult<Vec<Option<Bound<'py, PyDict>>>> {
        self.0
            .iter()
            .map(|outcome| outcome.as_ref().ok().map(|report| fields_of(py, report)).transpose())
            .collect()
    }
}

fn fields_of<'py>(py: Python<'py>, report: &Report) -> PyResult<Bound<'py, PyDict>> {
    let (fields, bounds) =
        (PyDict::new(py), report.refinement.as_ref().map_or(&[][..], |found| &found.bounds));
    fields.set_item("method", format!("{:?}", report.method).to_lowercase())?;
    fields.set_item("used_device", report.used_device)?;
    fields.set_item("rcond", report.rcond.unwrap_or(f64::NAN))?;
    fields.set_item("forward_error", bounds.iter().map(|bounds| bounds.forward).collect::<Vec<_>>())?;
    fields.set_item("backward_error", bounds.iter().map(|bounds| bounds.backward).collect::<Vec<_>>())?;
    let steps = report.mixed.map(|mixed| mixed.steps).or(bounds.iter().map(|bounds| bounds.steps).max());
    fields.set_item("steps", steps.unwrap_or(0))?;
    let is_mixed = report.mixed.is_some_and(|mixed| !matches!(mixed.route, MixedRoute::Fallback(_)));
    fields.set_item("mixed", is_mixed).map(|()| fields)
}

/// Writes the solution to `x`, or without `b` the inverse.
#[pyfunction]
pub fn solve(
    cx: &Context,
    a: &Array,
    may_overwrite: bool,
    assumptions: Assumptions,
    b: Option<&Array>,
    x: &Array,
) -> PyResult<Outcomes> {
    let (options, operands) = (assumptions.options()?, &[a, x]);
    with_entry_of!(a, T => {
        let kept = (!may_overwrite).then(|| Input::<T>::of(a)).transpose()?;
        let mut disposable = may_overwrite.then(|| Output::<T>::of(a)).transpose()?;
        let a: Operand<T> = match (&kept, &mut disposable) {
            (_, Some(a)) => Operand::disposable(a.matrix()?),
            (a, None) => a.as_ref().expect("it is one or the other").matrix()?.into(),
        };
        let (b, mut x) = (b.map(Input::<T>::of).transpose()?, Output::<T>::of(x)?);
        let (b, x) = (b.as_ref().map(Input::matrix).transpose()?, x.matrix()?);
        Outcomes::of(vec![cx.run(operands, |cx| Ok(match b {
            Some(b) => tephrite::solve_into(cx, a, b, x, &options),
            None => tephrite::invert_into(cx, a, x, &options),
        }))?])
    })
}

/// Solves in `x` for each member of a stack, or with `inverts` writes the inverses there.
#[pyfunction]
pub fn solve_stack(
    cx: &Context,
    a: &Array,
    assumptions: Assumptions,
    x: &Array,
    inverts: bool,
) -> PyResult<Outcomes> {
    let (options, operands) = (assumptions.options()?, &[a, x]);
    with_entry_of!(a, T => {
        let (a, mut x) = (Input::<T>::of(a)?, Output::<T>::of(x)?);
        let (a, x) = (a.stack()?, x.stack()?);
        Outcomes::of(cx.run(operands, |cx| a.reading(cx, |a| x.changing(cx, |x| match inverts {
            true => batched::invert(cx, a, x, &options),
            false => batched::solve(cx, a, x, &options),
        })))?)
    })
}

/// The solution, the rank, for a tall matrix the norms of the residuals, and except from "gelsy" the singular values.
type Fitted = (Py<PyAny>, usize, Vec<f64>, Vec<f64>);

#[pyfunction]
pub fn least_squares(
    cx: &Context,
    a: &Array,
    b: &Array,
    cutoff: Option<f64>,
    driver: &str,
    check_finite: bool,
) -> PyResult<Fitted> {
    let options = SolveOptions::default().method(Method::Qr).allow_not_finite(!check_finite);
    let (py, options, operands) = (a.py(), options.singular_values(driver != "gelsy"), &[a, b]);
    with_entry_of!(a, T => {
        let rule = match driver {
            "gelsy" => RankRule::Pivoted,
            "gelss" => RankRule::Cutoff,
            _ => RankRule::of_gelsd::<T>,
        };
        let options = options.rank_rule(cutoff.map(rule).unwrap_or_default());
        let (a, b) = (Input::<T>::of(a)?, Input::<T>::of(b)?);
        let (a, b) = (a.matrix()?, b.matrix()?);
        let entries = a.cols().saturating_mul(b.cols());
        let (x, report) = cx.run_making(entries, operands, |cx| tephrite::solve(cx, a, b, &options))?;
        Ok((into_array(py, x)?, report.rank.unwrap_or_default(), report.residual_norms, report.singular_values))
    })
}
