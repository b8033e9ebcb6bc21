//! The linear system (1 / alpha - G) P = E, with lengths in cells. A vector has three elements for each dipole.

use std::f64::consts::{PI, TAU};

use rayon::prelude::*;
use tephrite::{Buffer, Complex64, Context, Matrix};

use crate::beam::Illumination;
use crate::error::ensure;
use crate::green::Green;
use crate::orientation::{Frame, Vector, Wave};
use crate::polarizability::radiative_reaction;
use crate::{
    CrossSections, Forecast, Formulation, Interaction, Lattice, Polarizability, Problem, Result, Voxels,
};

/// Sums are made in pieces of this many dipoles, and so do not depend on the number of threads.
pub(crate) const PIECE: usize = 4096;

pub(crate) struct System {
    pub voxels: Voxels,
    pub lattice: Lattice,
    pub kd: f64,
    pub polarizability: Polarizability,
    pub green: Green,
    /// Whether the dipoles radiate exactly what is extinguished and not absorbed.
    pub conserves_energy: bool,
    formulation: Formulation,
    illumination: Illumination,
    indices: Vec<[Complex64; 3]>,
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
    pub fn new(problem: &Problem, &Forecast { lattice, ref voxels, polarizability, .. }: &Forecast) -> Self {
        let (kd, &Problem { interaction, formulation, .. }) = (TAU / lattice.dipoles_per_wavelength, problem);
        Self {
            voxels: voxels.clone(),
            lattice,
            kd,
            polarizability,
            green: Green::new(interaction, kd),
            conserves_energy: interaction != Interaction::Integrated && formulation == Formulation::Draine,
            formulation,
            illumination: Illumination::new(problem, lattice.spacing, kd),
            indices: problem.indices[..voxels.domains()].to_vec(),
        }
    }

    /// Makes sure that both polarisations have a field that can be solved for.
    pub fn prepare_beam(&mut self, problem: &Problem, frame: Frame, images: Option<&[u32]>) -> Result<()> {
        if problem.beam.is_plane() {
            return Ok(());
        }
        ensure!(
            problem.beam.given_fields() != 1 || images.is_some(),
            "the beam needs a field for X too, as no quarter turn about the wave gives that from Y"
        );
        if let Some(images) = images {
            self.illumination.complete(|for_y| turned_back(frame, images, for_y).collect());
        }
        for wave in frame.waves() {
            let [power] =
                self.sum(|dipole| [self.field(&wave, dipole).iter().map(Complex64::norm_sqr).sum()]);
            ensure!(
                (1e-100..1e100).contains(&power),
                "the beam misses the particle, or its field there is out of range"
            );
        }
        Ok(())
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
        let of_domain = |index: &[Complex64; 3]| {
            [0, 1, 2].map(|axis| self.polarizability.inverse(index[axis], self.kd, wave_terms[axis]))
        };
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
            let fields = column.as_chunks_mut().0.par_iter_mut().enumerate().with_min_len(PIECE);
            fields.for_each(|(dipole, field)| *field = self.field(wave, dipole));
        });
        Ok(fields)
    }

    pub fn incident_field(&self, wave: Wave) -> Vec<[Complex64; 3]> {
        (0..self.voxels.count()).into_par_iter().map(|dipole| self.field(&wave, dipole)).collect()
    }

    fn field(&self, wave: &Wave, dipole: usize) -> [Complex64; 3] {
        self.illumination.field(wave, dipole, self.voxels.offset(self.voxels.list()[dipole].cell))
    }

    /// Im(E* . P), to which the work of the wave on a dipole is proportional.
    pub fn work_on(&self, wave: &Wave, dipole: usize, moment: &[Complex64; 3]) -> f64 {
        self.field(wave, dipole).iter().zip(moment).map(|(field, moment)| (field.conj() * moment).im).sum()
    }

    /// Over the dipoles, on all cores.
    pub fn sum<const N: usize>(&self, terms: impl Fn(usize) -> [f64; N] + Sync) -> [f64; N] {
        let (count, add) =
            (self.voxels.count(), |a: [f64; N], b: [f64; N]| std::array::from_fn(|i| a[i] + b[i]));
        let piece = |index| (index * PIECE..count.min((index + 1) * PIECE)).map(&terms).fold([0.0; N], add);
        (0..count.div_ceil(PIECE))
            .into_par_iter()
            .map(piece)
            .collect::<Vec<_>>()
            .into_iter()
            .fold([0.0; N], add)
    }

    /// The cross sections for extinction and absorption, in the user's unit.
    pub fn cross_sections(&self, wave: Wave, moments: &[Complex64]) -> [f64; 2] {
        let losses: Vec<_> = match self.formulation {
            Formulation::FiniteDipoles => self
                .inverse_susceptibilities()
                .iter()
                .map(|domain| domain.map(|inverse| -inverse.im))
                .collect(),
            _ => (self.diagonal(wave).iter())
                .map(|domain| domain.map(|inverse| -inverse.im - radiative_reaction(self.kd)))
                .collect(),
        };
        let (moments, form_factor) = (moments.as_chunks().0, self.form_factor());
        let sums = self.sum(|dipole| {
            let (moment, loss) = (&moments[dipole], losses[self.voxels.list()[dipole].domain as usize]);
            [
                form_factor * self.work_on(&wave, dipole, moment),
                (0..3).map(|axis| loss[axis] * moment[axis].norm_sqr()).sum(),
            ]
        });
        sums.map(|sum| 4.0 * PI * self.kd * self.lattice.spacing.powi(2) * sum)
    }

    /// The part of a point's far field that a voxel radiates.
    pub fn form_factor(&self) -> f64 {
        if self.formulation == Formulation::IntegratedTensor { 1.0 - self.kd * self.kd / 24.0 } else { 1.0 }
    }

    /// The area that efficiencies refer to.
    pub fn disc(&self) -> f64 {
        PI * self.lattice.equivalent_radius.powi(2)
    }

    pub fn efficiencies(&self, [c_ext, c_abs]: [f64; 2]) -> CrossSections {
        CrossSections { c_ext, q_ext: c_ext / self.disc(), c_abs, q_abs: c_abs / self.disc() }
    }

    /// The moments for X and for Y, from those for Y. `images` is [`Voxels::quarter_turn`].
    pub fn both_polarizations(
        &self,
        frame: Frame,
        images: &[u32],
        for_y: &[Complex64],
    ) -> Result<Matrix<Complex64>> {
        let mut both = Matrix::zeros(self.order(), 2)?;
        let (x, y) = both.as_mut_slice().as_chunks_mut().0.split_at_mut(self.voxels.count());
        let sources = turned_back(frame, images, for_y).zip(for_y.as_chunks().0);
        x.par_iter_mut()
            .zip(y)
            .zip(sources)
            .with_min_len(PIECE)
            .for_each(|((x, y), (turned, &own))| (*x, *y) = (turned, own));
        Ok(both)
    }

    /// The mean field in each voxel, which is its moment over its susceptibility.
    pub fn internal_field(&self, moments: &[Complex64]) -> Vec<[Complex64; 3]> {
        let (factors, dipoles) =
            (self.inverse_susceptibilities(), self.voxels.list().par_iter().zip(moments.par_chunks(3)));
        dipoles
            .map(|(voxel, moment)| [0, 1, 2].map(|axis| factors[voxel.domain as usize][axis] * moment[axis]))
            .collect()
    }

    fn inverse_susceptibilities(&self) -> Diagonal {
        self.indices.iter().map(|domain| domain.map(|index| 4.0 * PI / (index * index - 1.0))).collect()
    }
}

/// A field for X, from that for Y.
fn turned_back(
    frame: Frame,
    images: &[u32],
    for_y: &[Complex64],
) -> impl IndexedParallelIterator<Item = [Complex64; 3]> {
    // Turning back by a quarter takes Y to X in a wave along z, and to -X in a wave against it.
    let sign = frame.direction[2].signum();
    images.par_iter().map(move |&image| {
        let turned = &for_y[3 * image as usize..];
        [sign * turned[1], -sign * turned[0], sign * turned[2]]
    })
}

/// The larger residual. One that is not a number counts as infinite.
pub(crate) fn worse(a: f64, b: f64) -> f64 {
    if a.is_nan() || b.is_nan() { f64::INFINITY } else { a.max(b) }
}
