//! Light scattering.

use std::collections::BTreeMap;
use std::path::PathBuf;

use numpy::PyArray1;
use numpy::prelude::*;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use tephrite::Complex64;
use tephrite_dda::{
    Averaging, CrossSections, Interaction, Iteration, Options, Orientation, Polarizability, Problem,
    Scattering, Shape, Size, Solver, Symmetry, Voxels,
};

use crate::context::{Context, describe};
use crate::interrupt::run;

const INTERACTIONS: [(&str, Interaction); 2] = [("poi", Interaction::Point), ("fcd", Interaction::Filtered)];
const SYMMETRIES: [(&str, Symmetry); 3] =
    [("auto", Symmetry::Auto), ("no", Symmetry::Ignore), ("enf", Symmetry::Require)];
const ITERATIONS: [(&str, Iteration); 2] = [("qmr", Iteration::Qmr), ("bicgstab", Iteration::BiCgStab)];
const SOLVERS: [(&str, Option<Solver>); 3] =
    [("auto", None), ("dense", Some(Solver::Dense)), ("fft", Some(Solver::Fft))];

#[derive(FromPyObject)]
enum ShapeArgument {
    BuiltIn(String, Vec<f64>),
    File(PathBuf),
    Voxels(#[pyo3(from_py_with = voxels)] Vec<([i32; 3], u16)>),
}

/// From an array of cells and one of domains.
fn voxels(arrays: &Bound<PyAny>) -> PyResult<Vec<([i32; 3], u16)>> {
    let (cells, domains): (Bound<numpy::PyArray2<i32>>, Bound<PyArray1<u16>>) = arrays.extract()?;
    Ok(cells.to_vec()?.as_chunks().0.iter().copied().zip(domains.to_vec()?).collect())
}

/// The arguments of `tephrite.dda`.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Arguments {
    shape: ShapeArgument,
    refractive_index: Vec<Complex64>,
    wavelength: f64,
    size: Option<f64>,
    equivalent_radius: Option<f64>,
    grid: Vec<usize>,
    dipoles_per_wavelength: Option<f64>,
    volume_correction: bool,
    polarizability: String,
    interaction: String,
    euler_angles: Option<[f64; 3]>,
    averaging_file: Option<PathBuf>,
    symmetry: String,
    theta_steps: Option<usize>,
    solver: String,
    iteration: String,
    tolerance: f64,
    max_iterations: Option<usize>,
    internal_field: bool,
}

type Result<T> = tephrite_dda::Result<T>;

fn refuse<T>(message: String) -> Result<T> {
    Err(tephrite_dda::Error::InvalidArgument(message))
}

fn one_of<T: Copy>(argument: &str, given: &str, choices: &[(&str, T)]) -> Result<T> {
    let names: Vec<_> = choices.iter().map(|choice| choice.0).collect();
    match names.iter().position(|&name| name == given) {
        Some(index) => Ok(choices[index].1),
        None => refuse(format!("{argument} must be one of {names:?}, not {given:?}")),
    }
}

fn name_of<T: PartialEq>(value: T, choices: &[(&'static str, T)]) -> Option<&'static str> {
    choices.iter().find(|choice| choice.1 == value).map(|choice| choice.0)
}

impl ShapeArgument {
    fn resolve(&self) -> Result<Shape> {
        Ok(match self {
            Self::File(path) => Shape::Voxels(Voxels::read(path)?),
            Self::Voxels(cells) => Shape::Voxels(Voxels::new(cells.iter().copied())?),
            Self::BuiltIn(name, lengths) => match (name.as_str(), lengths.as_slice()) {
                ("sphere", []) => Shape::Sphere,
                ("box", []) => Shape::Box { y: 1.0, z: 1.0 },
                ("box", &[y, z]) => Shape::Box { y, z },
                ("ellipsoid", &[y, z]) => Shape::Ellipsoid { y, z },
                ("cylinder", &[height]) => Shape::Cylinder { height },
                ("coated", &[core]) => Shape::Coated { core, centre: [0.0; 3] },
                ("coated", &[core, x, y, z]) => Shape::Coated { core, centre: [x, y, z] },
                _ => refuse(format!(
                    "{name:?} with {} lengths is no shape: give \"sphere\", \"box\", (\"box\", y, z), (\"ellipsoid\", y, z), \
                     (\"cylinder\", h), (\"coated\", core[, x, y, z]), a pathlib.Path or an array of voxels",
                    lengths.len()
                ))?,
            },
        })
    }
}

impl Arguments {
    fn problem(&self) -> Result<Problem> {
        let orientation = match (self.euler_angles, &self.averaging_file) {
            (Some(angles), _) => Orientation::Fixed(angles),
            (None, Some(path)) => Orientation::Average(Averaging::read(path)?),
            (None, None) => Orientation::Average(Averaging::default()),
        };
        let problem = Problem::new(self.shape.resolve()?)
            .refractive_indices(self.refractive_index.clone())
            .wavelength(self.wavelength)
            .volume_correction(self.volume_correction)
            .polarizability(one_of("polarizability", &self.polarizability, Polarizability::NAMES)?)
            .interaction(one_of("interaction", &self.interaction, &INTERACTIONS)?)
            .symmetry(one_of("symmetry", &self.symmetry, &SYMMETRIES)?)
            .orientation(orientation);
        let problem = match (self.size, self.equivalent_radius) {
            (None, None) => problem,
            (Some(extent), None) => problem.size(Size::Extent(extent)),
            (None, Some(radius)) => problem.size(Size::EquivalentRadius(radius)),
            (Some(_), Some(_)) => refuse("size and equivalent_radius cannot both be given".into())?,
        };
        let problem = match self.grid[..] {
            [] => problem,
            [cells] => problem.grid(cells),
            [x, y, z] => problem.grid_box([x, y, z]),
            _ => refuse("grid must be one number of cells, or three".into())?,
        };
        let problem = self.dipoles_per_wavelength.into_iter().fold(problem, Problem::dipoles_per_wavelength);
        Ok(self.theta_steps.into_iter().fold(problem, Problem::theta_steps))
    }

    fn options(&self) -> Result<Options> {
        let options = Options::default()
            .iteration(one_of("iteration", &self.iteration, &ITERATIONS)?)
            .tolerance(self.tolerance)
            .internal_field(self.internal_field);
        let options = one_of("solver", &self.solver, &SOLVERS)?.into_iter().fold(options, Options::solver);
        Ok(self.max_iterations.into_iter().fold(options, Options::max_iterations))
    }
}

/// Returns the fields of `tephrite.Scattering`, with flat arrays.
#[pyfunction]
pub fn scatter<'py>(py: Python<'py>, cx: &Context, arguments: Arguments) -> PyResult<Bound<'py, PyDict>> {
    let light = run(py, usize::MAX, |interrupt| {
        // Rayon's global pool would have no threads in a forked child.
        tephrite_core::threads::pool().install(|| {
            let options = arguments.options()?.cancel_when(interrupt.has_come());
            match tephrite_dda::solve(&cx.0, &arguments.problem()?, &options) {
                // What is lacking is a device, and not memory.
                Err(tephrite_dda::Error::TooLarge(message))
                    if arguments.solver == "fft" && cx.0.device_for::<f64>().is_none() =>
                {
                    refuse(message)
                }
                outcome => outcome,
            }
        })
    })?;
    fields_of(py, light)
}

fn fields_of(py: Python<'_>, light: Scattering) -> PyResult<Bound<'_, PyDict>> {
    let sections = |CrossSections { c_ext, q_ext, c_abs, q_abs, .. }| {
        BTreeMap::from([("c_ext", c_ext), ("q_ext", q_ext), ("c_abs", c_abs), ("q_abs", q_abs)])
    };
    let fields = PyDict::new(py);
    fields.set_item("unpolarized", sections(light.unpolarized))?;
    fields.set_item("polarized", light.polarized.map(|both| both.map(sections)))?;
    fields.set_item("theta", PyArray1::from_iter(py, light.mueller.iter().map(|at| at.theta)))?;
    fields
        .set_item("mueller", PyArray1::from_iter(py, light.mueller.iter().flat_map(|at| at.s).flatten()))?;
    let inside = light.internal_field.map(|inside| {
        let positions = PyArray1::from_vec(py, inside.positions.into_flattened());
        (positions, PyArray1::from_iter(py, inside.fields.into_iter().flatten().flatten()))
    });
    fields.set_item("inside", inside)?;
    fields.set_item("dipoles", light.lattice.dipoles)?;
    fields.set_item("grid", <(_, _, _)>::from(light.lattice.grid))?;
    fields.set_item("dipoles_per_wavelength", light.lattice.dipoles_per_wavelength)?;
    fields.set_item("equivalent_radius", light.lattice.equivalent_radius)?;
    fields.set_item("polarizability", name_of(light.polarizability, Polarizability::NAMES))?;
    fields.set_item("converged", light.converged)?;
    fields.set_item("residual", light.residual)?;
    fields.set_item("solver", name_of(Some(light.solver), &SOLVERS))?;
    fields.set_item("solutions", light.solutions)?;
    fields.set_item("iterations", light.iterations)?;
    fields.set_item("device", light.device.map(|device| describe(py, &device)).transpose()?)?;
    fields.set_item("notes", light.notes)?;
    Ok(fields)
}
