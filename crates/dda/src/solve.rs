//! From a problem to its results.

use tephrite::Context;

use crate::error::ensure;
use crate::forecast::{Forecast, ensure_indices};
use crate::geometry::Grid;
use crate::plan::{Plan, Scope};
use crate::solver::{Solvers, Tally};
use crate::survey::Survey;
use crate::system::System;
use crate::{Event, Options, Problem, Result, Scattering, Shape, Symmetry, averaged, oriented};

/// A box of more cells than this is judged before it is filled, which could take long or exhaust the memory.
const QUICKLY_VOXELISED: usize = 1 << 23;

/// Solves on the context's device. Without one, only the dense solver is at hand, on the CPU.
///
/// Look at [`Scattering::converged`] before using the results.
pub fn solve(cx: &Context, problem: &Problem, options: &Options) -> Result<Scattering> {
    problem.check().and_then(|()| options.check())?;
    let grid = Grid::new(problem)?;
    ensure_indices(problem, &grid)?;
    let survey = Survey::new(problem, options, &grid)?;
    let plan = |lattice| Plan::new(cx, &Scope { problem, options, survey: &survey, lattice });
    if grid.cells() > QUICKLY_VOXELISED {
        plan(grid.lattice(grid.fewest_voxels()))?;
    }
    let mut forecast = Forecast::without_memory(problem, &grid)?;
    let plan = plan(forecast.lattice)?;
    forecast.bytes = plan.bytes as u64;

    let mut system = System::new(problem, &forecast);
    let images = survey.may_turn.then(|| system.voxels.quarter_turn()).flatten();
    system.prepare_beam(problem, survey.frames[0].0, images.as_deref())?;
    if problem.symmetry == Symmetry::Require && images.is_none() {
        let note = "the particle and the wave lack the symmetry that is enforced: X is solved for, and differs from Y";
        forecast.notes.extend(survey.is_symmetric.then(|| note.into()));
    }
    options.announce(Event::Started {
        lattice: forecast.lattice,
        polarizability: forecast.polarizability,
        forecast: &forecast,
    });
    let mut tally = Tally::default();
    forecast.notes.into_iter().for_each(|note| tally.note(options, note));
    system.green.integrate(problem, options, system.lattice.grid)?;

    let solvers = Solvers::new(cx, &system, options, &plan, &survey, images.is_some(), tally)?;
    match survey.average {
        Some(rule) => averaged::scattering(solvers, &survey, rule),
        None => oriented::scattering(solvers, &survey, images.as_deref()),
    }
}

/// Solves one particle at several wavelengths: the problems differ in those, and perhaps in their refractive indices.
///
/// All get the finest grid that any of them needs, so that the spectrum has no steps where the voxels would change.
pub fn spectrum(cx: &Context, problems: &[Problem], options: &Options) -> Result<Vec<Scattering>> {
    let mut finest = 0;
    for problem in problems {
        problem.check()?;
        ensure!(
            problem.size.is_some(),
            "a spectrum needs a size, or the particle would grow with the wavelength"
        );
        finest = finest.max(Grid::new(problem)?.coarse[0]);
    }
    let on_finest = |problem: &Problem| match problem.shape {
        Shape::Voxels(_) => problem.clone(),
        _ => Problem { cells_along_x: Some(finest), dipoles_per_wavelength: None, ..problem.clone() },
    };
    problems.iter().map(|problem| solve(cx, &on_finest(problem), options)).collect()
}
