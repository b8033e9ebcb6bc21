//! The scattered field, summed over orientations into the Mueller matrix.
//!
//! The phase of a dipole is that of its site in the xy plane times that of its layer. So one GEMM, of the sites'
//! phases for all directions and the moments by site and layer, leaves only a short sum over the layers.

mod device;
mod host;
mod mueller;

use tephrite::{Complex64, Context, DeviceMatrix, MatMut, MatRef, blas};

use self::device::DeviceSteps;
use self::host::HostSteps;
use crate::orientation::{Frame, Vector, sin_cos};
use crate::system::System;
use crate::{Mueller, Result, work};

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
        Self { width, sites, layers, directions, chunk: directions.div_ceil(chunks) }
    }

    pub fn bytes(self) -> f64 {
        let [sites, layers, directions, chunk] =
            [self.sites, self.layers, self.directions, self.chunk].map(|n| n as f64);
        16.0 * (sites * (6.0 * layers + 1.5) + chunk * (sites + 6.0 * layers) + 19.0 * directions)
    }
}

/// What is done around the GEMM. A direction is a column of exp(i theta), exp(i alpha) and its weight.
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

    /// Adds to each direction's column the Kronecker product of its amplitude matrix and the conjugate.
    fn accumulate(
        &self,
        frame: Frame,
        weight: f64,
        directions: MatRef<Complex64>,
        layers: MatRef<Complex64>,
        coherency: MatMut<Complex64>,
    ) -> Result<()>;
}

pub(crate) struct FarField<'a> {
    cx: &'a Context,
    steps: Box<dyn Steps + 'a>,
    kd: f64,
    thetas: &'a [f64],
    directions: DeviceMatrix<Complex64>,
    arranged: DeviceMatrix<Complex64>,
    phases: DeviceMatrix<Complex64>,
    layers: DeviceMatrix<Complex64>,
    coherency: DeviceMatrix<Complex64>,
}

impl<'a> FarField<'a> {
    /// `turns` are the angles alpha with their weights.
    pub fn new(cx: &'a Context, system: &'a System, thetas: &'a [f64], turns: &[(f64, f64)]) -> Result<Self> {
        let unit = |degrees| Complex64::new(sin_cos(degrees).1, sin_cos(degrees).0);
        let at_theta =
            |&theta| turns.iter().flat_map(move |&(alpha, weight)| [unit(theta), unit(alpha), weight.into()]);
        let directions: Vec<_> = thetas.iter().flat_map(at_theta).collect();
        let layout = Layout::new(system.lattice.grid, system.lattice.dipoles, directions.len() / 3);
        let sites = sites(system, layout);
        Ok(Self {
            cx,
            steps: match work::device(cx) {
                Some(_) => Box::new(DeviceSteps::new(cx, system, layout.width, &sites)?),
                None => Box::new(HostSteps { system, width: layout.width, sites }),
            },
            kd: system.kd,
            thetas,
            directions: DeviceMatrix::copy_of(
                cx,
                MatRef::from_column_major(&directions, 3, layout.directions, 3)?,
            )?,
            arranged: DeviceMatrix::zeros(cx, layout.sites, 6 * layout.layers)?,
            phases: DeviceMatrix::zeros(cx, layout.chunk, layout.sites)?,
            layers: DeviceMatrix::zeros(cx, layout.chunk, 6 * layout.layers)?,
            coherency: DeviceMatrix::zeros(cx, 16, layout.directions)?,
        })
    }

    /// Adds an orientation, given its moments for X and Y.
    pub fn add(&mut self, frame: Frame, weight: f64, moments: MatRef<Complex64>) -> Result<()> {
        self.steps.arrange(moments, self.arranged.view_mut())?;
        let (count, chunk) = (self.directions.cols(), self.phases.rows());
        for range in (0..count).step_by(chunk).map(|first| first..count.min(first + chunk)) {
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
            let coherency = self.coherency.view_mut().part(.., range);
            self.steps.accumulate(frame, weight * self.kd.powi(6), directions, layers.view(), coherency)?;
        }
        Ok(())
    }

    pub fn finish(self) -> Result<Vec<Mueller>> {
        let coherency = self.coherency.to_host(self.cx.queue())?;
        let at_each_theta = coherency.as_slice().chunks(coherency.as_slice().len() / self.thetas.len());
        let row = |(&theta, turns): (_, &[Complex64])| {
            let sum = std::array::from_fn(|entry| turns.iter().skip(entry).step_by(16).sum());
            Mueller { theta, s: mueller::from_coherency(sum) }
        };
        Ok(self.thetas.iter().zip(at_each_theta).map(row).collect())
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
