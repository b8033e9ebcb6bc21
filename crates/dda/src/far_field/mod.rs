//! The scattered field: its amplitudes, or their products summed over orientations.
//!
//! The phase of a dipole is that of its site in the xy plane times that of its layer. So one GEMM, of the sites'
//! phases for all directions and the moments by site and layer, leaves only a short sum over the layers.

mod device;
mod host;
mod mueller;

use tephrite::{Complex64, Context, DeviceMatrix, MatMut, MatRef, blas};

use self::device::DeviceSteps;
use self::host::HostSteps;
pub(crate) use self::mueller::mueller_of;
use crate::orientation::{Frame, Vector, sin_cos};
use crate::system::System;
use crate::{Options, Result, work};

/// Where the box has more cells than this for each dipole, each dipole is a site of its own, in a single layer.
const SPARSE: f64 = 16.0;

/// The sizes of the far field's matrices.
#[derive(Clone, Copy)]
pub(crate) struct Layout {
    /// The sites along x, unless the particle is sparse.
    width: Option<usize>,
    sites: usize,
    layers: usize,
    directions: usize,
    /// The directions in one GEMM.
    chunk: usize,
}

impl Layout {
    pub fn new(grid: [usize; 3], dipoles: usize, directions: usize) -> Self {
        let ([nx, ny, nz], cells) = (grid, grid.iter().map(|&side| side as f64).product::<f64>());
        let (width, sites, layers) =
            if cells > SPARSE * dipoles as f64 { (None, dipoles, 1) } else { (Some(nx), nx * ny, nz) };
        let entries = (6.0 * cells).clamp(2e6, 6e7) as usize;
        let chunks = directions.div_ceil((entries / sites.saturating_add(6 * layers)).max(1));
        Self { width, sites, layers, directions, chunk: directions.div_ceil(chunks.max(1)) }
    }

    pub fn bytes(self) -> f64 {
        let [sites, layers, directions, chunk] =
            [self.sites, self.layers, self.directions, self.chunk].map(|n| n as f64);
        16.0 * (sites * (6.0 * layers + 1.5) + chunk * (sites + 6.0 * layers) + 19.0 * directions)
    }
}

/// What is done around the GEMM. A direction is a column of exp(i theta), exp(i alpha) and its weight, where alpha is
/// 90 degrees less phi.
trait Steps {
    /// Puts the moments for X and Y, from host memory, in a row for each site, with 6 columns for each layer.
    fn arrange(&self, moments: MatRef<Complex64>, arranged: MatMut<Complex64>) -> Result<()>;

    /// Writes a row for each direction, with a column for each site.
    fn find_phases(
        &self,
        frame: Frame,
        directions: MatRef<Complex64>,
        phases: MatMut<Complex64>,
    ) -> Result<()>;

    /// Stores each direction's amplitude matrix in its column, by rows. With a weight, it adds the Kronecker product of
    /// that and its conjugate instead.
    fn resolve(
        &self,
        frame: Frame,
        weight: Option<f64>,
        directions: MatRef<Complex64>,
        layers: MatRef<Complex64>,
        results: MatMut<Complex64>,
    ) -> Result<()>;
}

/// What is kept for each direction, as its number of entries.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Quantity {
    Amplitudes = 4,
    Coherency = 16,
}

/// From theta and phi.
pub(crate) fn direction([theta, phi]: [f64; 2], weight: f64) -> [Complex64; 3] {
    let ((sin_theta, cos_theta), (sin_phi, cos_phi)) = (sin_cos(theta), sin_cos(phi));
    [Complex64::new(cos_theta, sin_theta), Complex64::new(sin_phi, cos_phi), weight.into()]
}

pub(crate) struct FarField<'a> {
    cx: &'a Context,
    steps: Box<dyn Steps + 'a>,
    /// What turns a sum of moments into an amplitude.
    factor: Complex64,
    directions: DeviceMatrix<Complex64>,
    arranged: DeviceMatrix<Complex64>,
    phases: DeviceMatrix<Complex64>,
    layers: DeviceMatrix<Complex64>,
    results: DeviceMatrix<Complex64>,
}

impl<'a> FarField<'a> {
    pub fn new(
        cx: &'a Context,
        system: &'a System,
        directions: &[[Complex64; 3]],
        quantity: Quantity,
    ) -> Result<Self> {
        let layout = Layout::new(system.lattice.grid, system.lattice.dipoles, directions.len());
        let sites = sites(system, layout);
        Ok(Self {
            cx,
            steps: match work::device(cx) {
                Some(_) => Box::new(DeviceSteps::new(cx, system, layout.width, &sites)?),
                None => Box::new(HostSteps { system, width: layout.width, sites }),
            },
            factor: Complex64::new(0.0, -system.kd.powi(3) * system.form_factor()),
            directions: DeviceMatrix::copy_of(
                cx,
                MatRef::from_column_major(directions.as_flattened(), 3, layout.directions, 3)?,
            )?,
            arranged: DeviceMatrix::zeros(cx, layout.sites, 6 * layout.layers)?,
            phases: DeviceMatrix::zeros(cx, layout.chunk, layout.sites)?,
            layers: DeviceMatrix::zeros(cx, layout.chunk, 6 * layout.layers)?,
            results: DeviceMatrix::zeros(cx, quantity as usize, layout.directions)?,
        })
    }

    /// S1 to S4 in each direction, given the moments for X and Y.
    pub fn amplitudes(
        &mut self,
        frame: Frame,
        moments: MatRef<Complex64>,
        options: &Options,
    ) -> Result<Vec<[Complex64; 4]>> {
        self.radiate(frame, None, moments, |fraction| options.report("far field", fraction))?;
        let results = self.results.to_host(self.cx.queue())?;
        let in_order = |&[s2, s3, s4, s1]: &[Complex64; 4]| [s1, s2, s3, s4].map(|sum| self.factor * sum);
        Ok(results.as_slice().as_chunks().0.iter().map(in_order).collect())
    }

    /// Adds an orientation to the coherency.
    pub fn add(&mut self, frame: Frame, weight: f64, moments: MatRef<Complex64>) -> Result<()> {
        self.radiate(frame, Some(weight * self.factor.norm_sqr()), moments, |_| Ok(()))
    }

    /// The Mueller matrices of what has been added since the last call, each summed over `turns` directions.
    pub fn take_mueller(&mut self, turns: usize) -> Result<Vec<[[f64; 4]; 4]>> {
        let coherency = self.results.to_host(self.cx.queue())?;
        self.results = DeviceMatrix::zeros(self.cx, coherency.rows(), coherency.cols())?;
        let matrix = |turns: &[Complex64]| {
            mueller::from_coherency(std::array::from_fn(|entry| turns.iter().skip(entry).step_by(16).sum()))
        };
        Ok(coherency.as_slice().chunks(16 * turns).map(matrix).collect())
    }

    fn radiate(
        &mut self,
        frame: Frame,
        weight: Option<f64>,
        moments: MatRef<Complex64>,
        report: impl Fn(f64) -> Result<()>,
    ) -> Result<()> {
        let (count, chunk) = (self.directions.cols(), self.phases.rows());
        assert_eq!(
            self.results.rows(),
            if weight.is_some() { Quantity::Coherency } else { Quantity::Amplitudes } as usize
        );
        if count == 0 {
            return Ok(());
        }
        self.steps.arrange(moments, self.arranged.view_mut())?;
        for range in (0..count).step_by(chunk).map(|first| first..count.min(first + chunk)) {
            // Progress and cancelling must not run far ahead of the device.
            if range.start / chunk % 16 == 15 {
                self.cx.queue().finish()?;
            }
            report(range.start as f64 / count as f64)?;
            let directions = self.directions.view().part(.., range.clone());
            let mut phases = self.phases.view_mut().part(..range.len(), ..);
            let mut layers = self.layers.view_mut().part(..range.len(), ..);
            self.steps.find_phases(frame, directions, phases.view_mut())?;
            blas::gemm(
                self.cx.queue(),
                Complex64::ONE,
                &phases,
                &self.arranged,
                Complex64::ZERO,
                &mut layers,
            )?;
            self.steps.resolve(
                frame,
                weight,
                directions,
                layers.view(),
                self.results.view_mut().part(.., range),
            )?;
        }
        Ok(())
    }
}

fn sites(system: &System, layout: Layout) -> Vec<Vector> {
    let voxels = &system.voxels;
    let Some(width) = layout.width else {
        return voxels.list().iter().map(|voxel| voxels.offset(voxel.cell)).collect();
    };
    let cells = (0..layout.sites).map(|site| [(site % width) as u32, (site / width) as u32, 0]);
    cells.map(|cell| voxels.offset(cell)).map(|[x, y, _]| [x, y, 0.0]).collect()
}
