//! The linear system (1 / alpha - G) P = E, with lengths in cells. A vector has three elements for each dipole.

use std::f64::consts::{PI, TAU};

use rayon::prelude::*;
use tephrite::{Buffer, Complex64, Context, Matrix};

use crate::error::ensure;
use crate::geometry::Voxel;
use crate::orientation::{Frame, Vector, Wave, dot};
use crate::polarizability::radiative_reaction;
use crate::{Interaction, Lattice, Orientation, Polarizability, Problem, Result, Voxels};

/// Sums are made in pieces of this many dipoles, and so do not depend on the number of threads.
const PIECE: usize = 4096;

pub(crate) struct System {
    pub voxels: Voxels,
    pub lattice: Lattice,
    pub kd: f64,
    pub polarizability: Polarizability,
    pub interaction: Interaction,
    indices: Vec<Complex64>,
}

/// The matrix's diagonal, 1 / alpha, for each domain and component.
pub(crate) type Diagonal = Vec<[Complex64; 3]>;

/// The dipole moments for some waves, one in each column.
pub(crate) struct Solved {
    pub moments: Matrix<Complex64>,
    /// The largest among the columns.
    pub residual: f64,
    pub iterations: usize,
    /// Whether the limit of iterations stopped a wave short of the tolerance.
    pub is_cut_off: bool,
}

impl System {
    pub fn new(problem: &Problem, grid: [usize; 3]) -> Result<Self> {
        let voxels = problem.shape.voxels(grid)?;
        let (dipoles, spacing) = (voxels.count(), problem.spacing(grid[0], voxels.count()));
        let lattice = Lattice {
            grid,
            dipoles,
            spacing,
            dipoles_per_wavelength: problem.wavelength / spacing,
            equivalent_radius: spacing * (3.0 * dipoles as f64 / (4.0 * PI)).cbrt(),
        };
        let polarizability = match (problem.polarizability, &problem.orientation) {
            (Polarizability::LatticeDispersion, Orientation::Average(_)) => {
                Polarizability::AveragedLatticeDispersion
            }
            (given, _) => given,
        };
        let (resolution, interaction) = (lattice.dipoles_per_wavelength, problem.interaction);
        ensure!(
            (1e-6..1e15).contains(&resolution) && (spacing * spacing).is_normal(),
            "the size or the wavelength is out of range: dipoles would be {spacing:.3e} apart, {resolution:.3e} to a \
             wavelength"
        );
        let is_filtered = polarizability == Polarizability::Filtered || interaction == Interaction::Filtered;
        ensure!(
            !is_filtered || resolution > 2.0,
            "fcd needs more than 2 dipoles per wavelength, not {resolution:.4}"
        );
        let indices = problem.indices[..voxels.domains()].to_vec();
        Ok(Self { voxels, lattice, kd: TAU / resolution, polarizability, interaction, indices })
    }

    pub fn order(&self) -> usize {
        3 * self.voxels.count()
    }

    pub fn upload_voxels(&self, cx: &Context) -> Result<Buffer<u32>> {
        Ok(Buffer::from_slice(cx, bytemuck::cast_slice(self.voxels.list()))?)
    }

    pub fn diagonal(&self, wave: Wave) -> Diagonal {
        self.diagonal_with(self.polarizability.wave_terms(wave))
    }

    /// The diagonal that is nearest to those of all the waves.
    pub fn mean_diagonal(&self, waves: &[Wave]) -> Diagonal {
        let sum =
            |axis: usize| waves.iter().map(|&wave| self.polarizability.wave_terms(wave)[axis]).sum::<f64>();
        self.diagonal_with([0, 1, 2].map(|axis| sum(axis) / waves.len() as f64))
    }

    fn diagonal_with(&self, wave_terms: Vector) -> Diagonal {
        let of_domain = |&index| wave_terms.map(|term| self.polarizability.inverse(index, self.kd, term));
        self.indices.iter().map(of_domain).collect()
    }

    /// For each element of a vector, its entry in a table by domain and component.
    pub fn spread<'a, T: Copy>(&'a self, table: &'a [[T; 3]]) -> impl Iterator<Item = T> + 'a {
        self.voxels.list().iter().flat_map(|voxel| table[voxel.domain as usize])
    }

    /// The norm of sqrt(alpha) times a field, by which residuals are measured.
    pub fn norm(&self, diagonal: &Diagonal, field: &[Complex64]) -> f64 {
        let weights: Vec<_> =
            diagonal.iter().map(|domain| domain.map(|inverse| 1.0 / inverse.norm())).collect();
        self.spread(&weights).zip(field).map(|(weight, value)| weight * value.norm_sqr()).sum::<f64>().sqrt()
    }

    /// The waves' fields at the dipoles, one in each column.
    pub fn incident(&self, waves: &[Wave]) -> Result<Matrix<Complex64>> {
        let mut fields = Matrix::zeros(self.order(), waves.len())?;
        fields.as_mut_slice().par_chunks_mut(self.order()).zip(waves).for_each(|(column, wave)| {
            column.par_chunks_mut(3).zip(self.voxels.list()).with_min_len(PIECE).for_each(
                |(field, voxel)| {
                    let phase = self.phase(wave, voxel);
                    field.copy_from_slice(&wave.polarization.map(|component| component * phase));
                },
            );
        });
        Ok(fields)
    }

    fn phase(&self, wave: &Wave, voxel: &Voxel) -> Complex64 {
        Complex64::cis(self.kd * dot(wave.direction, self.voxels.offset(voxel.cell)))
    }

    /// The cross sections for extinction and absorption, in the user's unit.
    pub fn cross_sections(&self, wave: Wave, moments: &[Complex64]) -> [f64; 2] {
        let loss = |inverse: Complex64| -inverse.im - radiative_reaction(self.kd);
        let losses: Vec<_> = self.diagonal(wave).iter().map(|domain| domain.map(loss)).collect();
        let of_dipole = |(voxel, moment): (&Voxel, &[Complex64])| {
            let along: Complex64 = (0..3).map(|axis| wave.polarization[axis] * moment[axis]).sum();
            let lost = (0..3).map(|axis| losses[voxel.domain as usize][axis] * moment[axis].norm_sqr());
            [(self.phase(&wave, voxel).conj() * along).im, lost.sum()]
        };
        let add = |[a, b]: [f64; 2], [c, d]: [f64; 2]| [a + c, b + d];
        let pieces = self.voxels.list().par_chunks(PIECE).zip(moments.par_chunks(3 * PIECE));
        let sums: Vec<_> = pieces
            .map(|(voxels, moments)| voxels.iter().zip(moments.chunks(3)).map(of_dipole).fold([0.0; 2], add))
            .collect();
        sums.into_iter()
            .fold([0.0; 2], add)
            .map(|sum| 4.0 * PI * self.kd * self.lattice.spacing.powi(2) * sum)
    }

    /// The moments for X and for Y, from those for Y. `images` is [`Voxels::quarter_turn`].
    pub fn both_polarizations(
        &self,
        frame: Frame,
        images: &[u32],
        for_y: &[Complex64],
    ) -> Result<Matrix<Complex64>> {
        // Turning back by a quarter takes Y to X in a wave along z, and to -X in a wave against it.
        let sign = frame.direction[2];
        let mut both = Matrix::zeros(self.order(), 2)?;
        let (x, y) = both.as_mut_slice().split_at_mut(self.order());
        let pairs = x.par_chunks_mut(3).zip(y.par_chunks_mut(3));
        pairs.zip(for_y.par_chunks(3).zip(images)).with_min_len(PIECE).for_each(|((x, y), (own, &image))| {
            let turned = &for_y[3 * image as usize..];
            x.copy_from_slice(&[sign * turned[1], -sign * turned[0], sign * turned[2]]);
            y.copy_from_slice(own);
        });
        Ok(both)
    }

    /// The mean field in each voxel, which is its moment over its susceptibility.
    pub fn internal_field(&self, moments: &[Complex64]) -> Vec<[Complex64; 3]> {
        let factors: Vec<_> = self.indices.iter().map(|index| 4.0 * PI / (index * index - 1.0)).collect();
        let dipoles = self.voxels.list().par_iter().zip(moments.par_chunks(3));
        dipoles
            .map(|(voxel, moment)| [0, 1, 2].map(|axis| factors[voxel.domain as usize] * moment[axis]))
            .collect()
    }
}

/// The larger residual. One that is not a number counts as infinite.
pub(crate) fn worse(a: f64, b: f64) -> f64 {
    if a.is_nan() || b.is_nan() { f64::INFINITY } else { a.max(b) }
}
