//! The waves that fall on the particle, and the directions from which it is seen.

use crate::error::ensure;
use crate::geometry::Grid;
use crate::orientation::{Frame, combine, sin_cos};
use crate::symmetry::Symmetries;
use crate::{Averaging, Options, Orientation, Plane, Problem, Result, Symmetry};

pub(crate) struct Survey<'a> {
    /// With their weights.
    pub frames: Vec<(Frame, f64)>,
    pub average: Option<&'a Averaging>,
    /// The rows of the scattering plane.
    pub thetas: Vec<f64>,
    /// The wave's own theta in that plane, and the plane's phi.
    pub plane: [f64; 2],
    /// Whether a quarter turn about the wave is taken to give X from Y.
    pub is_symmetric: bool,
    /// Whether it does so if the voxels allow.
    pub may_turn: bool,
    /// Whether each material is alike along the lattice's x and y.
    pub materials_turn: bool,
}

impl<'a> Survey<'a> {
    pub fn new(problem: &'a Problem, options: &Options, grid: &Grid) -> Result<Self> {
        let (incidence, [x, y, z]) = (Frame::travelling(problem.direction()), problem.direction());
        let plane = if problem.plane == Plane::Meridian {
            [x.hypot(y).atan2(z).to_degrees(), 0.0]
        } else {
            [0.0, 90.0]
        };
        let steps = problem.theta_steps.unwrap_or(match grid.cells() {
            ..1_000 => 90,
            1_000..10_000 => 180,
            10_000..100_000 => 360,
            _ => 720,
        });
        let thetas = |halves_are_alike| {
            let count = if problem.plane == Plane::Omitted {
                0
            } else if halves_are_alike {
                steps + 1
            } else {
                2 * steps
            };
            (0..count).map(|step| 180.0 * step as f64 / steps as f64).collect()
        };
        let materials_turn = problem.indices.iter().take(grid.domains()).all(|[x, y, _]| x == y);
        let particle = match &problem.orientation {
            &Orientation::Fixed(angles) => Frame::new(angles),
            Orientation::Average(rule) => {
                check_average(problem, options)?;
                let (frames, average) = (rule.frames(), Some(rule));
                return Ok(Self {
                    frames,
                    average,
                    thetas: thetas(true),
                    plane,
                    is_symmetric: false,
                    may_turn: false,
                    materials_turn,
                });
            }
        };
        ensure!(problem.beam.is_plane() || !options.finds_forces(), "forces are found only in a plane wave");

        let frame = particle.holding(incidence);
        let mut of_setting =
            Symmetries::ALL.keeping(frame.direction).keeping(particle.vector(problem.beam_centre));
        of_setting.quarter_turn &= materials_turn;
        let taken = match problem.symmetry {
            Symmetry::Auto => grid.symmetries().shared_with(of_setting),
            Symmetry::Ignore => Symmetries::NONE,
            Symmetry::Require => Symmetries::ALL,
        };
        // The direction at 90 degrees in the plane.
        let (sin, cos) = sin_cos(plane[0]);
        let across = if problem.plane == Plane::Meridian {
            combine(sin, frame.direction, cos, frame.x)
        } else {
            frame.y
        };
        let is_symmetric = taken.quarter_turn && problem.beam.given_fields() < 2;
        Ok(Self {
            frames: vec![(frame, 1.0)],
            average: None,
            thetas: thetas(taken.reverse(across)),
            plane,
            is_symmetric,
            may_turn: is_symmetric && of_setting.quarter_turn,
            materials_turn,
        })
    }

    /// The waves to solve for, if no average stops early.
    pub fn most_waves(&self) -> usize {
        2 * self.frames.len() - usize::from(self.may_turn)
    }

    /// A guess at those that the FFT solver needs.
    pub fn likely_waves(&self) -> usize {
        self.average.map_or(self.most_waves(), |rule| (2 * rule.fewest_frames() * self.most_waves()).isqrt())
    }

    /// All that the far field is found in.
    pub fn directions(&self, options: &Options) -> f64 {
        let counts = [
            self.thetas.len() * self.average.map_or(1, |rule| rule.turns().len()),
            options.directions.as_ref().map_or(0, |directions| directions.count()),
            options.cones.as_ref().map_or(0, |cones| cones.thetas.len() * cones.phi.nodes().len()),
            options.solid_angle.as_ref().map_or(0, |rule| rule.theta.nodes().len() * rule.phi.nodes().len()),
        ];
        counts.iter().map(|&count| count as f64).sum()
    }
}

fn check_average(problem: &Problem, options: &Options) -> Result<()> {
    let needs_one_orientation = [
        (options.keeps_internal_field, "internal field"),
        (options.keeps_moments, "dipole moments"),
        (options.keeps_incident_field, "stored incident field"),
        (options.directions.is_some() || options.cones.is_some(), "grid of scattering angles"),
        (options.solid_angle.is_some(), "integral over the scattered light"),
        (options.finds_forces(), "forces"),
        (problem.propagation.is_some(), "direction of the wave"),
        (problem.beam.given_fields() > 0, "beam from given fields"),
        (problem.beam_centre[..2] != [0.0; 2], "beam centre off the axis"),
    ];
    let refused: Vec<_> = needs_one_orientation.iter().filter(|row| row.0).map(|row| row.1).collect();
    ensure!(refused.is_empty(), "an average over orientations has no {}", refused.join(", and no "));
    Ok(())
}
