//! The field of one dipole at another, with lengths in cells. `cl/green.cl` is the device's form.

mod integrated;
mod point;

use tephrite::{Buffer, Complex64, Context, Kernel, Launch, VecRef};

pub(crate) use self::integrated::Means;
pub(crate) use self::point::gradient;
use crate::orientation::Vector;
use crate::{Options, Problem, Result};

/// The rows and columns of the six components of a symmetric tensor, in the order of the kernels.
pub(crate) const COMPONENTS: [[usize; 2]; 6] = [[0, 0], [1, 1], [2, 2], [1, 2], [0, 2], [0, 1]];

/// How two dipoles interact.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Interaction {
    /// As points: ADDA's `-int poi`.
    #[default]
    Point,
    /// As filtered coupled dipoles: `-int fcd`.
    Filtered,
    /// With Green's tensor averaged over the source's voxel: `-int igt`.
    Integrated,
}

impl Interaction {
    /// Each choice, with its word in ADDA's `-int`.
    pub const NAMES: &[(&str, Self)] =
        &[("poi", Self::Point), ("fcd", Self::Filtered), ("igt", Self::Integrated)];
}

/// Green's tensor on a lattice.
pub(crate) struct Green {
    kd: f64,
    is_filtered: bool,
    means: Means,
}

/// The same, as `GREEN` in `green.cl`.
pub(crate) struct DeviceGreen<'a> {
    green: &'a Green,
    means: Buffer<Complex64>,
}

impl Green {
    pub fn new(interaction: Interaction, kd: f64) -> Self {
        Self { kd, is_filtered: interaction == Interaction::Filtered, means: Means::default() }
    }

    /// Completes the integrated tensor, which takes time.
    pub fn integrate(&mut self, problem: &Problem, options: &Options, grid: [usize; 3]) -> Result<()> {
        Means::new(problem, options, grid, self.kd).map(|means| self.means = means)
    }

    /// A column of the tensor across a distance that is not zero.
    pub fn column(&self, distance: Vector, col: usize) -> [Complex64; 3] {
        self.means.column(distance, col).unwrap_or_else(|| {
            let tensor = point::Tensor::new(self.kd, distance, self.is_filtered);
            [0, 1, 2].map(|row| tensor.entry(row, col))
        })
    }

    pub fn upload(&self, cx: &Context) -> Result<DeviceGreen<'_>> {
        // A kernel's argument needs memory, even if it is never read.
        let means =
            if self.means.table.is_empty() { &[Complex64::ZERO] } else { self.means.table.as_flattened() };
        Ok(DeviceGreen { green: self, means: Buffer::from_slice(cx, means)? })
    }
}

impl DeviceGreen<'_> {
    /// Begins a launch of a kernel whose first arguments are `GREEN`.
    pub fn launch<'k>(&'k self, kernel: &'k Kernel) -> Launch<'k> {
        let Green { kd, is_filtered, means } = self.green;
        let launch = Launch::new(kernel).value(*kd).value(i32::from(*is_filtered));
        means
            .sides
            .map(|side| side as i32)
            .into_iter()
            .fold(launch, Launch::value)
            .reads(VecRef::from(&self.means).as_column())
    }
}
