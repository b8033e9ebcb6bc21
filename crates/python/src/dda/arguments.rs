//! From the arguments of `tephrite.dda` to problems and options.

use std::path::PathBuf;

use numpy::prelude::*;
use numpy::{PyArray1, PyArray2, PyArray3};
use pyo3::prelude::*;
use tephrite::Complex64;
use tephrite_dda::{
    Averaging, Beam, Cones, Directions, Error, Formulation, Interaction, Iteration, Options, Orientation,
    Plane, Polarizability, Problem, Product, Result, Shape, Size, SolidAngle, Solver, Symmetry, Voxels,
};

const PLANES: &[(&str, Plane)] =
    &[("yz", Plane::Yz), ("meridian", Plane::Meridian), ("none", Plane::Omitted)];

#[derive(FromPyObject)]
enum ShapeArgument {
    BuiltIn(String, Vec<f64>),
    File(PathBuf),
    Voxels(#[pyo3(from_py_with = voxels)] Vec<([i32; 3], u16)>),
}

#[derive(FromPyObject)]
enum BeamArgument {
    Named(String, Vec<f64>),
    Given(#[pyo3(from_py_with = fields)] Beam),
}

/// Angles, or a rule for them.
#[derive(FromPyObject)]
enum Angles {
    Standard(bool),
    File(PathBuf),
    Numbers(Vec<f64>),
}

/// From an array of cells and one of domains.
fn voxels(arrays: &Bound<PyAny>) -> PyResult<Vec<([i32; 3], u16)>> {
    let (cells, domains): (Bound<PyArray2<i32>>, Bound<PyArray1<u16>>) = arrays.extract()?;
    Ok(cells.to_vec()?.as_chunks().0.iter().copied().zip(domains.to_vec()?).collect())
}

/// From an array by polarisation, dipole and component. With one polarisation, that is Y.
fn fields(array: &Bound<PyAny>) -> PyResult<Beam> {
    let array: Bound<PyArray3<Complex64>> = array.extract()?;
    let mut x = array.to_vec()?.as_chunks().0.to_vec();
    let y = x.split_off(x.len().saturating_sub(array.shape()[1]));
    Ok(Beam::given((!x.is_empty()).then_some(x), y))
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Arguments {
    shape: ShapeArgument,
    /// Each wavelength, with its refractive indices.
    media: Vec<(f64, Vec<Complex64>)>,
    pub is_spectrum: bool,
    anisotropic: bool,
    size: Option<f64>,
    equivalent_radius: Option<f64>,
    grid: Vec<usize>,
    dipoles_per_wavelength: Option<f64>,
    volume_correction: bool,
    subdivision: usize,
    polarizability: String,
    interaction: (String, Vec<f64>),
    formulation: String,
    euler_angles: Option<[f64; 3]>,
    averaging_file: Option<PathBuf>,
    averaging_tolerance: Option<f64>,
    propagation: Option<[f64; 3]>,
    beam: BeamArgument,
    beam_center: [f64; 3],
    symmetry: String,
    theta_steps: Option<usize>,
    plane: String,
    pub solver: String,
    product: String,
    iteration: String,
    tolerance: f64,
    max_iterations: Option<usize>,
    directions: Angles,
    cones: Angles,
    solid_angle: Angles,
    forces: bool,
    dipole_forces: bool,
    internal_field: bool,
    moments: bool,
    incident_field: bool,
}

fn refuse<T>(message: impl Into<String>) -> Result<T> {
    Err(Error::InvalidArgument(message.into()))
}

fn one_of<T: Copy>(argument: &str, given: &str, choices: &[(&str, T)]) -> Result<T> {
    let names: Vec<_> = choices.iter().map(|choice| choice.0).collect();
    match names.iter().position(|&name| name == given) {
        Some(index) => Ok(choices[index].1),
        None => refuse(format!("{argument} must be one of {names:?}, not {given:?}")),
    }
}

fn unless_auto<T: Copy>(argument: &str, given: &str, choices: &[(&str, T)]) -> Result<Option<T>> {
    let forced = choices.iter().map(|&(name, choice)| (name, Some(choice)));
    one_of(argument, given, &[("auto", None)].into_iter().chain(forced).collect::<Vec<_>>())
}

impl Angles {
    fn resolve<T: Default>(
        &self,
        read: fn(PathBuf) -> Result<T>,
        make: fn(&[f64]) -> Result<T>,
    ) -> Result<Option<T>> {
        match self {
            Self::Standard(is_wanted) => Ok(is_wanted.then(T::default)),
            Self::File(path) => read(path.clone()).map(Some),
            Self::Numbers(numbers) => make(numbers).map(Some),
        }
    }
}

impl Arguments {
    /// One for each wavelength.
    pub fn problems(&self) -> Result<Vec<Problem>> {
        let shape = match &self.shape {
            ShapeArgument::File(path) => Shape::Voxels(Voxels::read(path)?),
            ShapeArgument::Voxels(cells) => Shape::Voxels(Voxels::new(cells.iter().copied())?),
            ShapeArgument::BuiltIn(name, parameters) => Shape::named(name, parameters)?,
        };
        let used = shape.domains()? * if self.anisotropic { 3 } else { 1 };
        let problem = self.method(self.light(self.lattice(Problem::new(shape))?)?)?;
        let in_medium = |(wavelength, indices): &(f64, Vec<Complex64>)| {
            let problem = problem.clone().wavelength(*wavelength);
            match (self.anisotropic, indices.as_chunks()) {
                _ if indices.len() > used => refuse(format!(
                    "{} refractive indices are given, but the shape uses {used}; an index that absorbs is one complex \
                     number, such as 1.5 + 0.1j",
                    indices.len()
                )),
                (false, _) => Ok(problem.refractive_indices(indices.clone())),
                (true, (triples, [])) => Ok(problem.anisotropic_indices(triples.to_vec())),
                (true, _) => refuse("an anisotropic particle takes three refractive indices for each domain"),
            }
        };
        self.media.iter().map(in_medium).collect()
    }

    /// With the shape of the grid of directions, if they are one.
    pub fn options(&self) -> Result<(Options, Option<[usize; 2]>)> {
        let options = Options::default()
            .iteration(one_of("iteration", &self.iteration, Iteration::NAMES)?)
            .tolerance(self.tolerance)
            .forces(self.forces)
            .dipole_forces(self.dipole_forces)
            .internal_field(self.internal_field)
            .moments(self.moments)
            .incident_field(self.incident_field);
        let options =
            unless_auto("solver", &self.solver, Solver::NAMES)?.into_iter().fold(options, Options::solver);
        let options = unless_auto("product", &self.product, Product::NAMES)?
            .into_iter()
            .fold(options, Options::product);
        let options = self.max_iterations.into_iter().fold(options, Options::max_iterations);

        let directions = self
            .directions
            .resolve(Directions::read, |angles| Ok(Directions::pairs(angles.as_chunks().0)))?;
        let cones = self.cones.resolve(Cones::read, |thetas| Ok(Cones::new(thetas)))?;
        let solid_angle = self.solid_angle.resolve(SolidAngle::read, |stages| match *stages {
            [theta, phi] if theta.fract() == 0.0 && phi.fract() == 0.0 => {
                SolidAngle::new(theta as usize, phi as usize)
            }
            _ => refuse("solid_angle must be True, a pathlib.Path, or two whole numbers of stages"),
        })?;
        let shape = directions.as_ref().and_then(Directions::shape);
        let options =
            cones.into_iter().fold(directions.into_iter().fold(options, Options::directions), Options::cones);
        Ok((solid_angle.into_iter().fold(options, Options::solid_angle), shape))
    }

    fn lattice(&self, problem: Problem) -> Result<Problem> {
        let problem = match (self.size, self.equivalent_radius) {
            (None, None) => problem,
            (Some(extent), None) => problem.size(Size::Extent(extent)),
            (None, Some(radius)) => problem.size(Size::EquivalentRadius(radius)),
            (Some(_), Some(_)) => refuse("size and equivalent_radius cannot both be given")?,
        };
        let problem = match self.grid[..] {
            [] => problem,
            [cells] => problem.grid(cells),
            [x, y, z] => problem.grid_box([x, y, z]),
            _ => refuse("grid must be one number of cells, or three")?,
        };
        let problem = self.dipoles_per_wavelength.into_iter().fold(problem, Problem::dipoles_per_wavelength);
        Ok(problem.volume_correction(self.volume_correction).subdivision(self.subdivision))
    }

    fn light(&self, problem: Problem) -> Result<Problem> {
        let orientation = match self.euler_angles {
            Some(angles) => Orientation::Fixed(angles),
            None => {
                let rule = self.averaging_file.as_ref().map_or(Ok(Averaging::default()), Averaging::read)?;
                Orientation::Average(self.averaging_tolerance.into_iter().fold(rule, Averaging::tolerance))
            }
        };
        let beam = match &self.beam {
            BeamArgument::Given(beam) => beam.clone(),
            BeamArgument::Named(name, numbers) => match (name.as_str(), &numbers[..]) {
                ("plane", []) => Beam::default(),
                (name, &[waist]) => Beam::gaussian(name, waist)?,
                _ => refuse(
                    "beam must be \"plane\", a Gaussian beam's name with its waist, or an array of fields",
                )?,
            },
        };
        let problem = self.propagation.into_iter().fold(problem, Problem::propagation);
        Ok(problem.orientation(orientation).beam(beam).beam_centre(self.beam_center))
    }

    fn method(&self, problem: Problem) -> Result<Problem> {
        let interaction = one_of("interaction", &self.interaction.0, Interaction::NAMES)?;
        let problem = match (interaction, &self.interaction.1[..]) {
            (_, []) => problem,
            (Interaction::Integrated, &[limit]) => problem.integration_limit(limit),
            (Interaction::Integrated, &[limit, error]) => {
                problem.integration_limit(limit).integration_tolerance(error)
            }
            _ => refuse("only the interaction \"igt\" takes numbers: a limit, and perhaps a tolerance")?,
        };
        Ok((self.theta_steps.into_iter().fold(problem, Problem::theta_steps))
            .interaction(interaction)
            .polarizability(one_of("polarizability", &self.polarizability, Polarizability::NAMES)?)
            .formulation(one_of("formulation", &self.formulation, Formulation::NAMES)?)
            .symmetry(one_of("symmetry", &self.symmetry, Symmetry::NAMES)?)
            .plane(one_of("plane", &self.plane, PLANES)?))
    }
}
