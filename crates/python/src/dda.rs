//! Light scattering.

mod arguments;
mod results;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use tephrite_core::threads;
use tephrite_dda::Error;

use self::arguments::Arguments;
use crate::context::Context;
use crate::interrupt::run;

/// Returns the fields of a `tephrite.Scattering` for each wavelength, with flat arrays.
#[pyfunction]
pub fn scatter<'py>(
    py: Python<'py>,
    cx: &Context,
    arguments: Arguments,
) -> PyResult<Vec<Bound<'py, PyDict>>> {
    let (lights, shape) = run(py, usize::MAX, |interrupt| {
        // Rayon's global pool would have no threads in a forked child.
        threads::pool().install(|| {
            let (problems, (options, shape)) = (arguments.problems()?, arguments.options()?);
            let options = options.cancel_when(interrupt.has_come());
            let lights = match arguments.is_spectrum {
                true => tephrite_dda::spectrum(&cx.0, &problems, &options),
                false => {
                    problems.iter().map(|problem| tephrite_dda::solve(&cx.0, problem, &options)).collect()
                }
            };
            match lights {
                // What is lacking is a device, and not memory.
                Err(Error::TooLarge(message))
                    if arguments.solver == "fft" && cx.0.device_for::<f64>().is_none() =>
                {
                    Err(Error::InvalidArgument(message))
                }
                lights => Ok((lights?, shape)),
            }
        })
    })?;
    lights.into_iter().map(|light| results::scattering(py, light, shape)).collect()
}

/// Returns the fields of a `tephrite.Forecast` for each wavelength.
#[pyfunction]
pub fn forecast<'py>(
    py: Python<'py>,
    cx: &Context,
    arguments: Arguments,
) -> PyResult<Vec<Bound<'py, PyDict>>> {
    let forecasts = run(py, usize::MAX, |_| {
        threads::pool().install(|| {
            let (problems, (options, _)) = (arguments.problems()?, arguments.options()?);
            problems
                .iter()
                .map(|problem| tephrite_dda::forecast(&cx.0, problem, &options))
                .collect::<Result<Vec<_>, _>>()
        })
    })?;
    forecasts.into_iter().map(|forecast| results::forecast(py, forecast)).collect()
}
