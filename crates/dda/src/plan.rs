//! Choosing a solver by its memory and its predicted time.

use std::f64::consts::PI;

use bytesize::ByteSize;
use tephrite::{Context, Device, DeviceKind, Precision};

use crate::dense::{BLOCK_WAVES, PANEL_DIPOLES};
use crate::far_field::Layout;
use crate::fft::{self, FftPlan, MOST_PIECES, Tiling};
use crate::green::Means;
use crate::survey::Survey;
use crate::{Error, Iteration, Lattice, Options, Problem, Product, Result, Solver, work};

const NO_DEVICE: &str = "needs an OpenCL device with double precision: choose one, or install your GPU's OpenCL \
                         driver, or PoCL for the CPU (pocl-opencl-icd on Debian and Ubuntu)";

/// No iteration is given up for being slow before this.
const LEAST_PATIENCE: usize = 100;

/// The cells from which a piece keeps a GPU busy.
const CELLS_IN_A_PIECE: f64 = 131_072.0;

/// What is to be planned.
pub(crate) struct Scope<'a> {
    pub problem: &'a Problem,
    pub options: &'a Options,
    pub survey: &'a Survey<'a>,
    pub lattice: Lattice,
}

pub(crate) struct Plan {
    pub first: Solver,
    /// Present if the FFT solver fits.
    pub fft: Option<FftPlan>,
    /// The dense solver's predicted time, if it may be used. A driver can still refuse its matrix: the largest
    /// buffer that one reports binds on some and not on others, so only asking tells.
    pub dense_seconds: Option<f64>,
    pub dense_context: Context,
    /// The first solver's memory, of the device and the host together.
    pub bytes: f64,
}

/// The sizes that costs depend on.
struct Job {
    order: f64,
    waves: f64,
    far_field_bytes: f64,
    /// Of the integrated tensor, on the device.
    table_bytes: f64,
    /// Of that table and of the results.
    host_bytes: f64,
}

/// Rough rates, which need only rank the solvers.
struct Rates {
    flops: f64,
    seconds_per_lu_column: f64,
    seconds_per_iteration: f64,
    iteration_seconds_per_cell: f64,
}

impl Plan {
    pub fn new(cx: &Context, scope @ &Scope { problem, options, survey, lattice }: &Scope) -> Result<Self> {
        let (order, directions) = (3.0 * lattice.dipoles as f64, survey.directions(options));
        let kept = [
            options.keeps_internal_field,
            options.keeps_moments,
            options.keeps_incident_field,
            options.finds_forces(),
        ];
        let table_bytes = Means::bytes(problem, lattice.grid);
        let job = Job {
            order,
            waves: survey.most_waves() as f64,
            far_field_bytes: Layout::new(lattice.grid, lattice.dipoles, directions as usize).bytes(),
            table_bytes,
            host_bytes: table_bytes
                + 300.0 * directions
                + 40.0 * order * kept.iter().filter(|&&is_kept| is_kept).count() as f64,
        };
        // A CPU factors several times faster with the host's routines than as an OpenCL device.
        let is_cpu = cx.device().is_some_and(|device| device.kind() == DeviceKind::Cpu);
        let dense_context = if is_cpu && options.solver.is_none() { Context::host() } else { cx.clone() };
        let dense = job.dense(&dense_context).map_err(|cause| format!("the dense solver {cause}"));
        let fft = job.fft(cx, scope).map_err(|cause| format!("the FFT solver {cause}"));
        let iterations = survey.likely_waves() as f64 * likely_iterations(problem, options, lattice);
        let (first, bytes) = match (options.solver, &dense, &fft) {
            (Some(Solver::Dense), Err(cause), _) | (Some(Solver::Fft), _, Err(cause)) => {
                return Err(Error::TooLarge(cause.clone()));
            }
            (None, Err(dense), Err(fft)) => return Err(Error::TooLarge(format!("{dense}; {fft}"))),
            (None, Ok((seconds, _)), Ok(fft)) if iterations * fft.iteration_seconds < *seconds => {
                (Solver::Fft, fft.bytes)
            }
            (Some(Solver::Fft), _, Ok(fft)) | (None, Err(_), Ok(fft)) => (Solver::Fft, fft.bytes),
            (_, Ok((_, bytes)), _) => (Solver::Dense, *bytes),
        };
        let dense_seconds =
            dense.ok().filter(|_| options.solver != Some(Solver::Fft)).map(|(seconds, _)| seconds);
        Ok(Self { first, fft: fft.ok(), dense_seconds, dense_context, bytes })
    }

    /// Absent if a sum over all pairs is quicker than to prepare FFTs, or if there can be none.
    pub fn tiling_for_forces(&self, solver: Solver, lattice: Lattice) -> Option<&Tiling> {
        let (tiling, pairs) = (&self.fft.as_ref()?.tiling, (lattice.dipoles as f64).powi(2));
        (solver == Solver::Fft || pairs > 1e6 + 20.0 * tiling.cells()).then_some(tiling)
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
    /// Its seconds and its bytes.
    fn dense(&self, cx: &Context) -> Result<(f64, f64), String> {
        let (n, block) = (self.order, self.waves.clamp(2.0, BLOCK_WAVES as f64));
        let panels = (0.15 * n).max(n.min(3.0 * PANEL_DIPOLES as f64));
        let bytes = ensure_room(
            cx,
            16.0 * n * (n + panels + 2.0 * block) + self.far_field_bytes + self.table_bytes,
            16.0 * n * (7.0 * block + 1.0) + self.host_bytes,
        )?;
        let rates = Rates::of(work::device(cx));
        Ok((
            n * n * (8.0 / 3.0 * n + 16.0 * self.waves) / rates.flops + n * rates.seconds_per_lu_column,
            bytes,
        ))
    }

    fn fft(&self, cx: &Context, &Scope { options, survey, lattice, .. }: &Scope) -> Result<FftPlan, String> {
        let device = work::device(cx).ok_or(NO_DEVICE)?;
        let (tiling, rates, vector) =
            (Tiling::new(device, lattice.grid), Rates::of(Some(device)), 16.0 * self.order);
        // The far field takes two more vectors, and the voxels a third of one. Only an average needs the solver
        // meanwhile.
        let far_field = self.far_field_bytes + 2.4 * vector;
        let device_bytes = |&(product, pieces): &(Product, usize)| {
            let solver = fft::bytes(lattice.grid, lattice.dipoles, product, pieces) + self.table_bytes;
            if survey.average.is_some() { solver + far_field } else { solver.max(far_field) }
        };
        let room =
            |way| ensure_room(cx, device_bytes(way), 3.5 * vector + 8.0 * tiling.cells() + self.host_bytes);
        let ways = ways_to_multiply(device, options, tiling.cells());
        let leanest = ways
            .iter()
            .min_by(|a, b| device_bytes(a).total_cmp(&device_bytes(b)))
            .expect("each precision has a way");
        let way @ &(product, pieces) = ways.iter().find(|way| room(way).is_ok()).unwrap_or(leanest);
        let bytes = room(way)?;
        tiling.check(device)?;
        let products = if options.iteration == Iteration::BiCgStab { 2.0 } else { 1.0 };
        let cell_seconds =
            rates.iteration_seconds_per_cell / if product == Product::Single { 2.0 } else { 1.0 };
        Ok(FftPlan {
            max_iterations: options.max_iterations.unwrap_or(3 * tiling.cells() as usize),
            iteration_seconds: products * (rates.seconds_per_iteration + tiling.cells() * cell_seconds),
            tiling: tiling.in_pieces(product, pieces),
            product,
            bytes,
        })
    }
}

/// Precisions with their numbers of pieces, from the fastest to the last resort.
fn ways_to_multiply(device: &Device, options: &Options, cells: f64) -> Vec<(Product, usize)> {
    let pieces = ((cells / CELLS_IN_A_PIECE) as usize).clamp(1, MOST_PIECES);
    let double = [(Product::Double, 1), (Product::Double, MOST_PIECES)];
    let single = [(Product::Single, pieces), (Product::Single, MOST_PIECES)];
    let ways = if device.has_fast_fp64() { [double, single] } else { [single, double] };
    ways.into_iter().flatten().filter(|way| options.product.is_none_or(|product| product == way.0)).collect()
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
fn likely_iterations(problem: &Problem, options: &Options, lattice: Lattice) -> f64 {
    let size_parameter = 2.0 * PI * lattice.equivalent_radius / problem.wavelength;
    let per_digit = |index: &tephrite::Complex64| {
        let contrast = (index - 1.0).norm();
        1.0 + 3.0 * contrast + (size_parameter * contrast).powi(2) / (1.0 + size_parameter * index.im.abs())
    };
    -options.tolerance.log10() * problem.indices.as_flattened().iter().map(per_digit).fold(1.0, f64::max)
}

/// Returns the bytes of both together.
fn ensure_room(cx: &Context, device_bytes: f64, host_bytes: f64) -> Result<f64, String> {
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
    tephrite_io::ensure_memory(bytes as u128).map_err(|error| format!("does not fit: {error}"))?;
    Ok(device_bytes + host_bytes)
}

fn amount(bytes: f64) -> String {
    if bytes < u64::MAX as f64 { ByteSize(bytes as u64).to_string() } else { format!("{bytes:.1e} B") }
}
