//! Choosing a solver by its memory and its predicted time.

use std::f64::consts::PI;

use bytesize::ByteSize;
use tephrite::{Context, Device, DeviceKind, Precision};

use crate::dense::{BLOCK_WAVES, PANEL_DIPOLES};
use crate::far_field::Layout;
use crate::fft::{FftPlan, Tiling, VECTORS};
use crate::solve::Survey;
use crate::{Error, Iteration, Options, Problem, Result, Solver, work};

const NO_DEVICE: &str = "needs an OpenCL device with double precision: choose one, or install your GPU's OpenCL \
                         driver, or PoCL for the CPU (pocl-opencl-icd on Debian and Ubuntu)";

/// No iteration is given up for being slow before this.
const LEAST_PATIENCE: usize = 100;

pub(crate) struct Plan {
    pub first: Solver,
    /// Present if the FFT solver may be used.
    pub fft: Option<FftPlan>,
    /// The dense solver's predicted time, if it may be used. A driver can still refuse its matrix: the largest
    /// buffer that one reports binds on some and not on others, so only asking tells.
    pub dense_seconds: Option<f64>,
    pub dense_context: Context,
}

/// The sizes that costs depend on.
struct Job {
    order: f64,
    waves: f64,
    far_field_bytes: f64,
}

/// Rough rates, which need only rank the solvers.
struct Rates {
    flops: f64,
    seconds_per_lu_column: f64,
    seconds_per_iteration: f64,
    iteration_seconds_per_cell: f64,
}

impl Plan {
    pub fn new(
        cx: &Context,
        problem: &Problem,
        options: &Options,
        survey: &Survey,
        grid: [usize; 3],
        dipoles: usize,
    ) -> Result<Self> {
        let job = Job {
            order: 3.0 * dipoles as f64,
            waves: (2 * survey.frames.len() - usize::from(survey.uses_quarter_turn)) as f64,
            far_field_bytes: Layout::new(grid, dipoles, survey.thetas.len() * survey.turns.len()).bytes(),
        };
        // A CPU factors several times faster with the host's routines than as an OpenCL device.
        let is_cpu = cx.device().is_some_and(|device| device.kind() == DeviceKind::Cpu);
        let dense_context = if is_cpu && options.solver.is_none() { Context::host() } else { cx.clone() };
        let dense = job.dense_seconds(&dense_context).map_err(|cause| format!("the dense solver {cause}"));
        let fft = job.fft(cx, options, grid).map_err(|cause| format!("the FFT solver {cause}"));
        let iterations = likely_iterations(problem, options, problem.spacing(grid[0], dipoles), dipoles);
        let (first, dense_seconds, fft) = match (options.solver, dense, fft) {
            (Some(Solver::Dense), Err(cause), _) | (Some(Solver::Fft), _, Err(cause)) => {
                return Err(Error::TooLarge(cause));
            }
            (None, Err(dense), Err(fft)) => return Err(Error::TooLarge(format!("{dense}; {fft}"))),
            (Some(Solver::Dense), Ok(seconds), _) | (None, Ok(seconds), Err(_)) => {
                (Solver::Dense, Some(seconds), None)
            }
            (Some(Solver::Fft), _, Ok(fft)) | (None, Err(_), Ok(fft)) => (Solver::Fft, None, Some(fft)),
            (None, Ok(seconds), Ok(fft)) => {
                let iterates = job.waves * iterations * fft.iteration_seconds < seconds;
                (if iterates { Solver::Fft } else { Solver::Dense }, Some(seconds), Some(fft))
            }
        };
        Ok(Self { first, fft, dense_seconds, dense_context })
    }
}

impl FftPlan {
    /// The iterations for each wave, of `waves` together, after which the dense solver would have finished. Giving up
    /// then at most doubles the time.
    pub fn patience(&self, dense_seconds: f64, waves: usize) -> usize {
        let patience = (dense_seconds / self.iteration_seconds) as usize / waves;
        patience.max(LEAST_PATIENCE).min(self.max_iterations)
    }
}

/// Errors complete a sentence about the solver.
impl Job {
    fn dense_seconds(&self, cx: &Context) -> Result<f64, String> {
        let (n, block) = (self.order, self.waves.clamp(2.0, BLOCK_WAVES as f64));
        let panels = (0.15 * n).max(n.min(3.0 * PANEL_DIPOLES as f64));
        ensure_room(
            cx,
            16.0 * n * (n + panels + 2.0 * block) + self.far_field_bytes,
            16.0 * n * (7.0 * block + 1.0),
        )?;
        let rates = Rates::of(work::device(cx));
        Ok(n * n * (8.0 / 3.0 * n + 16.0 * self.waves) / rates.flops + n * rates.seconds_per_lu_column)
    }

    fn fft(&self, cx: &Context, options: &Options, grid: [usize; 3]) -> Result<FftPlan, String> {
        let device = work::device(cx).ok_or(NO_DEVICE)?;
        let (tiling, rates, vector) = (Tiling::new(device, grid), Rates::of(Some(device)), 16.0 * self.order);
        // The far field takes two more vectors, and the voxels a third of one.
        let bytes = tiling.bytes() + (VECTORS as f64 + 2.4) * vector + self.far_field_bytes;
        let host_vectors = if options.keeps_internal_field { 5.0 } else { 3.5 };
        ensure_room(cx, bytes, host_vectors * vector + 8.0 * tiling.cells())?;
        tiling.check(device)?;
        let products = if options.iteration == Iteration::BiCgStab { 2.0 } else { 1.0 };
        Ok(FftPlan {
            max_iterations: options.max_iterations.unwrap_or(3 * tiling.cells() as usize),
            iteration_seconds: products
                * (rates.seconds_per_iteration + tiling.cells() * rates.iteration_seconds_per_cell),
            tiling,
        })
    }
}

impl Rates {
    fn of(device: Option<&Device>) -> Self {
        // What an iteration reads and writes for each cell of the box, as measured.
        const CELL_BYTES: f64 = 4500.0;
        let on_host = || 2e10 * rayon::current_num_threads() as f64;
        Self {
            flops: device.map_or_else(on_host, |device| device.likely_flops(Precision::C64)),
            seconds_per_lu_column: 3e-6,
            seconds_per_iteration: 1.5e-4,
            iteration_seconds_per_cell: CELL_BYTES / device.map_or(0.0, Device::likely_bandwidth),
        }
    }
}

/// A guess. Convergence slows with the contrast, and with the phase that light gains across the particle.
fn likely_iterations(problem: &Problem, options: &Options, spacing: f64, dipoles: usize) -> f64 {
    let size_parameter = 2.0 * PI * spacing / problem.wavelength * (3.0 * dipoles as f64 / (4.0 * PI)).cbrt();
    let per_digit = |index: &tephrite::Complex64| {
        let contrast = (index - 1.0).norm();
        1.0 + 3.0 * contrast + (size_parameter * contrast).powi(2) / (1.0 + size_parameter * index.im.abs())
    };
    -options.tolerance.log10() * problem.indices.iter().map(per_digit).fold(1.0, f64::max)
}

fn ensure_room(cx: &Context, device_bytes: f64, host_bytes: f64) -> Result<(), String> {
    // The library's own workspaces.
    let device_bytes = device_bytes + (device_bytes / 8.0).clamp(1e6, 3e8);
    let (device, available) = (work::device(cx), cx.available_device_bytes() as f64);
    if let Some(device) = device.filter(|_| device_bytes > available) {
        return Err(format!(
            "needs {} on {}, which has {}",
            amount(device_bytes),
            device.name(),
            amount(available)
        ));
    }
    let has_own_memory = device.is_some_and(|device| device.kind() == DeviceKind::Gpu);
    let bytes = host_bytes + if has_own_memory { 0.0 } else { device_bytes };
    tephrite_io::ensure_memory(bytes as u128).map_err(|error| format!("does not fit: {error}"))
}

fn amount(bytes: f64) -> String {
    if bytes < u64::MAX as f64 { ByteSize(bytes as u64).to_string() } else { format!("{bytes:.1e} B") }
}
