//! What is known before anything is solved.

use tephrite::Context;

use crate::error::ensure;
use crate::geometry::Grid;
use crate::plan::{Plan, Scope};
use crate::survey::Survey;
use crate::{
    Error, Interaction, Lattice, Options, Polarizability, Problem, Product, Result, Shape, Voxels, fft,
};

/// The model of a particle, and what it takes to solve for it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Forecast {
    /// The dipoles that stand for the particle.
    pub lattice: Lattice,
    /// Their cells and domains.
    pub voxels: Voxels,
    /// The prescription that is used.
    pub polarizability: Polarizability,
    /// The predicted memory, of the device and the host together.
    pub bytes: u64,
    /// What the user should know, such as that the problem is too large for this context.
    pub notes: Vec<String>,
}

/// Makes the voxels and predicts the memory, as ADDA's `-prognosis` does. Nothing is solved.
///
/// The problem may be too large for this context, and may lack refractive indices unless the grid depends on them.
pub fn forecast(cx: &Context, problem: &Problem, options: &Options) -> Result<Forecast> {
    problem.check().and_then(|()| options.check())?;
    let grid = Grid::new(problem)?;
    if grid.depends_on_the_indices() {
        ensure_indices(problem, &grid)?;
    }
    let survey = Survey::new(problem, options, &grid)?;
    let mut forecast = Forecast::without_memory(problem, &grid)?;
    let lattice = forecast.lattice;
    forecast.bytes = match Plan::new(cx, &Scope { problem, options, survey: &survey, lattice }) {
        Ok(plan) => plan.bytes,
        Err(Error::TooLarge(cause)) => {
            forecast.notes.push(format!("this cannot be solved here: {cause}"));
            fft::bytes(lattice.grid, lattice.dipoles, Product::Double, 1)
        }
        Err(error) => return Err(error),
    } as u64;
    Ok(forecast)
}

pub(crate) fn ensure_indices(problem: &Problem, grid: &Grid) -> Result<()> {
    let (needed, given) = (grid.domains(), problem.indices.len());
    ensure!(
        given >= needed,
        "the shape needs {needed} refractive indices, one for each domain, but has {given}"
    );
    Ok(())
}

impl Forecast {
    pub(crate) fn without_memory(problem: &Problem, grid: &Grid) -> Result<Self> {
        let (voxels, polarizability) = (grid.voxels()?, problem.prescription());
        let lattice @ Lattice { spacing, dipoles_per_wavelength: resolution, .. } =
            grid.lattice(voxels.count());
        ensure!(
            (1e-6..1e15).contains(&resolution) && (spacing * spacing).is_normal(),
            "the size or the wavelength is out of range: dipoles would be {spacing:.3e} apart, {resolution:.3e} to a \
             wavelength"
        );
        let is_filtered =
            polarizability == Polarizability::Filtered || problem.interaction == Interaction::Filtered;
        ensure!(
            !is_filtered || resolution > 2.0,
            "fcd needs more than 2 dipoles per wavelength, not {resolution:.4}"
        );
        ensure!(
            problem.interaction != Interaction::Integrated || resolution > 0.5,
            "igt needs more than 0.5 dipoles per wavelength, not {resolution:.4}"
        );
        problem.beam.check_length(lattice.dipoles)?;
        let notes = notes(problem, grid, &voxels);
        Ok(Self { lattice, voxels, polarizability, bytes: 0, notes })
    }
}

fn notes(problem: &Problem, grid: &Grid, voxels: &Voxels) -> Vec<String> {
    let mut notes = Vec::new();
    if problem.prescription() != problem.polarizability {
        notes.push(
            "averaging over orientations turns the polarisability `ldr` into `ldr avgpol`, as in ADDA".into(),
        );
    }
    let (given, used) = (problem.indices.len(), grid.domains());
    if given > used {
        notes.push(format!("{given} refractive indices are given, but the shape uses {used}"));
    }
    if let (Shape::Voxels(_), [x, y, z]) = (&problem.shape, grid.coarse)
        && grid.given([x, y, z]) != [x, y, z]
    {
        notes.push(format!("the grid's empty cells are left out: the voxels span {x} x {y} x {z}"));
    }
    if let ties @ 1.. = grid.ties(voxels) {
        notes.push(format!(
            "{ties} voxels have their centres exactly on a surface, and count as inside; in ADDA rounding decides, so \
             its results can differ"
        ));
    }
    if problem.indices.as_flattened().iter().any(|index| (index * index).im < 0.0) {
        notes.push("a refractive index amplifies light: absorption takes a positive imaginary part".into());
    }
    notes
}
