//! What `dda` prints.

use std::fmt;
use std::path::Path;
use std::time::Duration;

use serde::Serialize;
use tephrite::Context;
use tephrite_dda::{CrossSections, Forecast, Lattice, Polarizability, Product, Scattering, Solver};

use super::files::all_cross_sections;
use super::printf::{General, Scientific};
use super::request::Request;
use super::words::name_of;
use crate::console::Report;
use crate::settings::device_name;

#[derive(Serialize)]
struct Model {
    dipoles: usize,
    grid: [usize; 3],
    dipoles_per_wavelength: f64,
    equivalent_radius: f64,
    polarizability: &'static str,
    folder: String,
}

#[derive(Serialize)]
pub struct Prognosis {
    #[serde(flatten)]
    model: Model,
    predicted_bytes: u64,
}

#[derive(Serialize)]
pub struct Summary {
    #[serde(flatten)]
    model: Model,
    #[serde(flatten)]
    unpolarized: Sections,
    x: Option<Polarized>,
    y: Option<Polarized>,
    averaging_error: Option<f64>,
    converged: bool,
    residual: f64,
    solver: &'static str,
    product: Option<&'static str>,
    solutions: usize,
    iterations: usize,
    device: String,
    peak_device_bytes: u64,
    seconds: f64,
    preparation_seconds: f64,
    solution_seconds: f64,
    far_field_seconds: f64,
    forces_seconds: f64,
    #[serde(skip)]
    cross_sections: String,
}

#[derive(Serialize)]
struct Sections {
    c_ext: f64,
    q_ext: f64,
    c_abs: f64,
    q_abs: f64,
}

#[derive(Serialize)]
struct Polarized {
    #[serde(flatten)]
    sections: Sections,
    c_sca: Option<f64>,
    q_sca: Option<f64>,
    g: Option<[f64; 3]>,
    c_pr: Option<[f64; 3]>,
    q_pr: Option<[f64; 3]>,
}

impl From<CrossSections> for Sections {
    fn from(CrossSections { c_ext, q_ext, c_abs, q_abs, .. }: CrossSections) -> Self {
        Self { c_ext, q_ext, c_abs, q_abs }
    }
}

impl Polarized {
    fn new(light: &Scattering, wave: usize) -> Option<Self> {
        let (scattered, forces) =
            (light.scattered.map(|both| both[wave]), light.forces.as_ref().map(|both| &both[wave]));
        Some(Self {
            sections: light.polarized?[wave].into(),
            c_sca: scattered.map(|scattered| scattered.c_sca),
            q_sca: scattered.map(|scattered| scattered.q_sca),
            g: scattered.map(|scattered| scattered.g),
            c_pr: forces.map(|forces| forces.c_pr),
            q_pr: forces.map(|forces| forces.q_pr),
        })
    }
}

impl Model {
    fn new(lattice: Lattice, polarizability: Polarizability, folder: &Path) -> Self {
        let Lattice { dipoles, grid, dipoles_per_wavelength, equivalent_radius, .. } = lattice;
        let (polarizability, folder) =
            (name_of(polarizability, Polarizability::NAMES), folder.display().to_string());
        Self { dipoles, grid, dipoles_per_wavelength, equivalent_radius, polarizability, folder }
    }
}

impl Prognosis {
    pub fn new(forecast: &Forecast, folder: &Path) -> Self {
        Self {
            model: Model::new(forecast.lattice, forecast.polarizability, folder),
            predicted_bytes: forecast.bytes,
        }
    }
}

impl Summary {
    pub fn new(cx: &Context, request: &Request, light: &Scattering, folder: &Path, time: Duration) -> Self {
        Self {
            model: Model::new(light.lattice, light.polarizability, folder),
            unpolarized: light.unpolarized.into(),
            x: Polarized::new(light, 0),
            y: Polarized::new(light, 1),
            averaging_error: light.averaging_error,
            converged: light.converged,
            residual: light.residual,
            solver: name_of(light.solver, Solver::NAMES),
            product: light.product.map(|product| name_of(product, Product::NAMES)),
            solutions: light.solutions,
            iterations: light.iterations,
            device: device_name(light.device.as_ref()),
            peak_device_bytes: cx.peak_device_bytes(),
            seconds: time.as_secs_f64(),
            preparation_seconds: light.timings.preparation.as_secs_f64(),
            solution_seconds: light.timings.solution.as_secs_f64(),
            far_field_seconds: light.timings.far_field.as_secs_f64(),
            forces_seconds: light.timings.forces.as_secs_f64(),
            cross_sections: all_cross_sections(request, light),
        }
    }

    /// The lines that end the log.
    pub fn log_tail(&self, request: &Request) -> String {
        let facts = [
            ("Device", Some(self.device.clone())),
            ("Solver", Some(self.solver.into())),
            ("Precision of the products", self.product.map(String::from)),
            ("Incident waves solved for", Some(self.solutions.to_string())),
            (
                "Estimated relative error of the average",
                self.averaging_error.map(|error| General(error).to_string()),
            ),
            ("Total number of iterations", Some(self.iterations.to_string())),
            ("True relative residual norm", Some(General(self.residual).to_string())),
            (
                "Final (recalculated) residual norm",
                request.has("-recalc_resid").then(|| Scientific(self.residual).to_string()),
            ),
            ("Converged", Some(if self.converged { "yes" } else { "NO" }.into())),
            ("Total wall time", Some(format!("{:.4}", self.seconds))),
        ];
        facts
            .into_iter()
            .filter_map(|(label, value)| Some(format!("{label}: {}", value?)))
            .collect::<Vec<_>>()
            .join("\n")
    }
}

/// ADDA's line for the memory.
pub fn memory_usage(bytes: u64) -> String {
    format!("Total memory usage: {:.1} MB", bytes as f64 / 1048576.0)
}

impl Report for Summary {
    const FORMAT: &'static str = "tephrite-dda";
    const VERSION: u32 = 1;
}

impl Report for Prognosis {
    const FORMAT: &'static str = "tephrite-dda-prognosis";
    const VERSION: u32 = 1;
}

/// Where ADDA prints the same fact, the words are ADDA's, so that scripts find it.
impl fmt::Display for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { dipoles, grid: [nx, ny, nz], dipoles_per_wavelength, folder, .. } = self;
        writeln!(f, "all data is saved in '{folder}'\nbox dimensions: {nx}x{ny}x{nz}")?;
        writeln!(
            f,
            "Dipoles/lambda: {}\nTotal number of occupied dipoles: {dipoles}",
            General(*dipoles_per_wavelength)
        )
    }
}

impl fmt::Display for Prognosis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.model, memory_usage(self.predicted_bytes))
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { model, device, solver, solutions, iterations, residual, seconds, .. } = self;
        let precision = self.product.map_or(String::new(), |product| format!(" in {product} precision"));
        writeln!(
            f,
            "{model}Device: {device}\nSolver: {solver}{precision}; waves: {solutions}, iterations: {iterations}"
        )?;
        writeln!(f, "Residual: {residual:.1e}{}", if self.converged { "" } else { " (not converged)" })?;
        if let Some(error) = self.averaging_error {
            writeln!(f, "Estimated relative error of the average: {error:.1e}")?;
        }
        write!(f, "Time: {seconds:.3} s\n\n{}", self.cross_sections.trim_end())
    }
}
