//! `tephrite-dda`.

use std::fmt::Debug;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tephrite::{Complex64, Context, Device};
use tephrite_dda::*;

types! {
    Averaging []: [Clone + Debug + PartialEq + Default + Send + Sync];
    CrossSections []: [Clone + Copy + Debug + PartialEq + Send + Sync];
    Error []: [Debug + std::error::Error + Send + Sync];
    Event<'a> ['a]: [Clone + Copy + Debug + PartialEq + Send + Sync];
    Interaction []: [Clone + Copy + Debug + Default + PartialEq + Eq + Send + Sync];
    InternalField []: [Clone + Debug + PartialEq + Send + Sync];
    Iteration []: [Clone + Copy + Debug + Default + PartialEq + Eq + Send + Sync];
    Lattice []: [Clone + Copy + Debug + PartialEq + Send + Sync];
    Mueller []: [Clone + Copy + Debug + PartialEq + Send + Sync];
    Options []: [Clone + Default + Debug + Send + Sync];
    Orientation []: [Clone + Debug + PartialEq + Send + Sync];
    Polarizability []: [Clone + Copy + Debug + Default + PartialEq + Eq + Send + Sync];
    Problem []: [Clone + Debug + Send + Sync];
    Scattering []: [Clone + Debug + Send + Sync];
    Shape []: [Clone + Debug + PartialEq + Send + Sync];
    Size []: [Clone + Copy + Debug + PartialEq + Send + Sync];
    Solver []: [Clone + Copy + Debug + PartialEq + Eq + Send + Sync];
    Symmetry []: [Clone + Copy + Debug + Default + PartialEq + Eq + Send + Sync];
    Timings []: [Clone + Copy + Debug + Default + PartialEq + Send + Sync];
    Voxels []: [Clone + Debug + PartialEq + Send + Sync];
    tephrite::Error []: [Into<Error>];
}

constants! {
    Interaction::Point []: Interaction;
    Interaction::Filtered []: Interaction;
    Iteration::Qmr []: Iteration;
    Iteration::BiCgStab []: Iteration;
    Polarizability::ClausiusMossotti []: Polarizability;
    Polarizability::RadiativeReaction []: Polarizability;
    Polarizability::LatticeDispersion []: Polarizability;
    Polarizability::AveragedLatticeDispersion []: Polarizability;
    Polarizability::CorrectedLatticeDispersion []: Polarizability;
    Polarizability::Filtered []: Polarizability;
    Polarizability::NAMES []: &'static [(&'static str, Polarizability)];
    Shape::Sphere []: Shape;
    Solver::Dense []: Solver;
    Solver::Fft []: Solver;
    Symmetry::Auto []: Symmetry;
    Symmetry::Ignore []: Symmetry;
    Symmetry::Require []: Symmetry;
}

fields! {
    CrossSections [] => CrossSections { c_ext: f64 };
    CrossSections [] => CrossSections { q_ext: f64 };
    CrossSections [] => CrossSections { c_abs: f64 };
    CrossSections [] => CrossSections { q_abs: f64 };
    Error [] => Error::File { path: PathBuf, line: Option<u64>, cause: String };
    Event<'a> ['a] => Event::Started { lattice: Lattice, polarizability: Polarizability };
    Event<'a> ['a] => Event::Iterated { wave: usize, iterations: usize, residual: f64 };
    InternalField [] => InternalField { positions: Vec<[f64; 3]> };
    InternalField [] => InternalField { fields: [Vec<[Complex64; 3]>; 2] };
    Lattice [] => Lattice { grid: [usize; 3] };
    Lattice [] => Lattice { dipoles: usize };
    Lattice [] => Lattice { spacing: f64 };
    Lattice [] => Lattice { dipoles_per_wavelength: f64 };
    Lattice [] => Lattice { equivalent_radius: f64 };
    Mueller [] => Mueller { theta: f64 };
    Mueller [] => Mueller { s: [[f64; 4]; 4] };
    Scattering [] => Scattering { lattice: Lattice };
    Scattering [] => Scattering { polarizability: Polarizability };
    Scattering [] => Scattering { unpolarized: CrossSections };
    Scattering [] => Scattering { polarized: Option<[CrossSections; 2]> };
    Scattering [] => Scattering { mueller: Vec<Mueller> };
    Scattering [] => Scattering { internal_field: Option<InternalField> };
    Scattering [] => Scattering { converged: bool };
    Scattering [] => Scattering { residual: f64 };
    Scattering [] => Scattering { solver: Solver };
    Scattering [] => Scattering { device: Option<Device> };
    Scattering [] => Scattering { solutions: usize };
    Scattering [] => Scattering { iterations: usize };
    Scattering [] => Scattering { timings: Timings };
    Scattering [] => Scattering { notes: Vec<String> };
    Shape [] => Shape::Box { y: f64, z: f64 };
    Shape [] => Shape::Ellipsoid { y: f64, z: f64 };
    Shape [] => Shape::Cylinder { height: f64 };
    Shape [] => Shape::Coated { core: f64, centre: [f64; 3] };
    Timings [] => Timings { preparation: Duration };
    Timings [] => Timings { solution: Duration };
    Timings [] => Timings { far_field: Duration };
}

functions! {
    Averaging::read [] (path: impl AsRef<Path>) -> Result<Averaging>;
    Error::InvalidArgument [] (value: String) -> Error;
    Error::TooLarge [] (value: String) -> Error;
    Error::Tephrite [] (value: tephrite::Error) -> Error;
    Event::Note ['a] (value: &'a str) -> Event<'a>;
    Options::solver [] (this: Options, solver: Solver) -> Options;
    Options::iteration [] (this: Options, iteration: Iteration) -> Options;
    Options::tolerance [] (this: Options, tolerance: f64) -> Options;
    Options::max_iterations [] (this: Options, count: usize) -> Options;
    Options::internal_field [] (this: Options, keeps_internal_field: bool) -> Options;
    Options::progress [] (this: Options, report: impl Fn(&str, f64) + Send + Sync + 'static) -> Options;
    Options::on_event [] (this: Options, listener: impl Fn(Event) + Send + Sync + 'static) -> Options;
    Options::cancel_when [] (this: Options, should_stop: impl Fn() -> bool + Send + Sync + 'static) -> Options;
    Orientation::Fixed [] (value: [f64; 3]) -> Orientation;
    Orientation::Average [] (value: Averaging) -> Orientation;
    Problem::new [] (shape: Shape) -> Problem;
    Problem::refractive_indices [] (this: Problem, indices: impl IntoIterator<Item = Complex64>) -> Problem;
    Problem::wavelength [] (this: Problem, wavelength: f64) -> Problem;
    Problem::size [] (this: Problem, size: Size) -> Problem;
    Problem::grid [] (this: Problem, cells: usize) -> Problem;
    Problem::grid_box [] (this: Problem, sides: [usize; 3]) -> Problem;
    Problem::dipoles_per_wavelength [] (this: Problem, count: f64) -> Problem;
    Problem::volume_correction [] (this: Problem, corrects_volume: bool) -> Problem;
    Problem::polarizability [] (this: Problem, polarizability: Polarizability) -> Problem;
    Problem::interaction [] (this: Problem, interaction: Interaction) -> Problem;
    Problem::orientation [] (this: Problem, orientation: Orientation) -> Problem;
    Problem::symmetry [] (this: Problem, symmetry: Symmetry) -> Problem;
    Problem::theta_steps [] (this: Problem, steps: usize) -> Problem;
    Shape::Voxels [] (value: Voxels) -> Shape;
    Size::Extent [] (value: f64) -> Size;
    Size::EquivalentRadius [] (value: f64) -> Size;
    Voxels::new [] (cells: impl IntoIterator<Item = ([i32; 3], u16)>) -> Result<Voxels>;
    Voxels::read [] (path: impl AsRef<Path>) -> Result<Voxels>;
    Voxels::count [] (this: &Voxels) -> usize;
    Voxels::grid [] (this: &Voxels) -> [usize; 3];
    Voxels::domains [] (this: &Voxels) -> usize;
    solve [] (cx: &Context, problem: &Problem, options: &Options) -> Result<Scattering>;
}

fn result<T>(result: Result<T>) -> std::result::Result<T, Error> {
    result
}

/// These variants never gain a field.
fn shapes(x: f64) -> [Shape; 4] {
    [
        Shape::Box { y: x, z: x },
        Shape::Ellipsoid { y: x, z: x },
        Shape::Cylinder { height: x },
        Shape::Coated { core: x, centre: [x; 3] },
    ]
}
