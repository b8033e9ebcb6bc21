//! From a problem to its results.

use std::f64::consts::PI;
use std::time::Instant;

use rayon::prelude::*;
use tephrite::{Complex64, Context, Matrix};

use crate::error::ensure;
use crate::far_field::FarField;
use crate::orientation::{Frame, Wave};
use crate::plan::Plan;
use crate::solver::{Solvers, Tally};
use crate::system::System;
use crate::{
    CrossSections, Event, InternalField, Options, Orientation, Problem, Result, Scattering, Shape, Symmetry,
};

/// A box of more cells than this is judged before it is filled, which could take long or exhaust the memory.
const QUICKLY_VOXELISED: usize = 1 << 23;

/// Solves on the context's device. Without one, only the dense solver is at hand, on the CPU.
///
/// Look at [`Scattering::converged`] before using the results.
pub fn solve(cx: &Context, problem: &Problem, options: &Options) -> Result<Scattering> {
    problem.check()?;
    let tolerance = options.tolerance;
    ensure!(tolerance > 0.0 && tolerance < 1.0, "the tolerance must be between 0 and 1, not {tolerance}");
    let (grid, survey) = (problem.sides()?, Survey::new(problem)?);
    ensure!(
        !(survey.is_average && options.keeps_internal_field),
        "an average over orientations has no internal field"
    );
    let plan = |dipoles| Plan::new(cx, problem, options, &survey, grid, dipoles);
    if grid.into_iter().fold(1, usize::saturating_mul) > QUICKLY_VOXELISED {
        plan(problem.shape.fewest_voxels(grid[0]))?;
    }
    let system = System::new(problem, grid)?;
    let plan = plan(system.lattice.dipoles)?;
    let images = survey.uses_quarter_turn.then(|| system.voxels.quarter_turn()).flatten();
    ensure!(
        images.is_some() || problem.symmetry != Symmetry::Require,
        "the symmetry cannot be enforced: a quarter turn about z changes the voxels"
    );

    options.announce(Event::Started { lattice: system.lattice, polarizability: system.polarizability });
    let mut tally = Tally::default();
    notes(problem, &system).into_iter().for_each(|note| tally.note(options, note));

    let waves: Vec<_> = survey.frames.iter().flat_map(|(frame, _)| frame.waves()).collect();
    let mut solvers =
        Solvers::new(cx, &system, options, &plan, &waves[usize::from(images.is_some())..], tally)?;
    let mut far_field = FarField::new(cx, &system, &survey.thetas, &survey.turns)?;
    let (mut areas, mut internal_field, mut remaining) = ([[0.0; 2]; 2], None, &survey.frames[..]);
    let mut far_field_time = Default::default();
    while !remaining.is_empty() {
        let mut moments = solvers.next_block()?;
        if let Some(images) = &images {
            moments = system.both_polarizations(remaining[0].0, images, moments.as_slice())?;
        }
        let (frames, start) = (remaining.split_off(..moments.cols() / 2).unwrap_or_default(), Instant::now());
        add_cross_sections(&system, frames, &moments, &mut areas);
        for (index, &(frame, weight)) in frames.iter().enumerate() {
            if frames.len() > 1 || !survey.is_average {
                options.report("far field", index as f64 / frames.len() as f64)?;
            }
            far_field.add(frame, weight, moments.view().part(.., 2 * index..2 * index + 2))?;
        }
        cx.queue().finish()?;
        far_field_time += start.elapsed();
        internal_field = options.keeps_internal_field.then(|| field_inside(&system, &moments));
    }

    let disc = PI * system.lattice.equivalent_radius.powi(2);
    let sections =
        |[c_ext, c_abs]: [f64; 2]| CrossSections { c_ext, q_ext: c_ext / disc, c_abs, q_abs: c_abs / disc };
    let (solver, device, tally) = (solvers.in_use, solvers.device(), solvers.tally);
    Ok(Scattering {
        lattice: system.lattice,
        polarizability: system.polarizability,
        unpolarized: sections([0, 1].map(|kind| (areas[0][kind] + areas[1][kind]) / 2.0)),
        polarized: (!survey.is_average).then(|| areas.map(sections)),
        mueller: far_field.finish()?,
        internal_field,
        converged: tally.residual <= tolerance,
        residual: tally.residual,
        solver,
        device,
        solutions: tally.solutions,
        iterations: tally.iterations,
        timings: crate::Timings { far_field: far_field_time, ..tally.timings },
        notes: tally.notes,
    })
}

/// The waves that fall on the particle, and the directions from which it is seen.
pub(crate) struct Survey {
    /// With their weights.
    pub frames: Vec<(Frame, f64)>,
    /// The turns of the scattering plane, with their weights.
    pub turns: Vec<(f64, f64)>,
    pub thetas: Vec<f64>,
    pub uses_quarter_turn: bool,
    is_average: bool,
}

impl Survey {
    fn new(problem: &Problem) -> Result<Self> {
        let Problem { shape, symmetry, orientation, .. } = problem;
        let (frames, turns, is_average) = match orientation {
            &Orientation::Fixed(angles) => (vec![(Frame::new(angles), 1.0)], vec![(0.0, 1.0)], false),
            Orientation::Average(rule) => (rule.frames(), rule.turns(), true),
        };
        let frame = frames[0].0;
        let is_axial = !is_average && frame.is_along_z() && *symmetry != Symmetry::Ignore;
        let is_required = *symmetry == Symmetry::Require;
        ensure!(is_axial || !is_required, "the symmetry cannot be enforced unless the wave runs along z");
        // Each mirror must either be the shape's, or leave the scattering plane alone.
        let halves_are_alike =
            is_required || (0..2).all(|axis| shape.has_mirror(axis) || frame.y[axis] == 0.0);
        let steps = problem.theta_steps.unwrap_or(
            match problem.sides()?.into_iter().fold(1, usize::saturating_mul) {
                ..1_000 => 90,
                1_000..10_000 => 180,
                10_000..100_000 => 360,
                _ => 720,
            },
        );
        let count = if is_average || is_axial && halves_are_alike { steps + 1 } else { 2 * steps };
        let thetas = (0..count).map(|step| 180.0 * step as f64 / steps as f64).collect();
        let uses_quarter_turn = is_axial && (is_required || shape.has_quarter_turn());
        Ok(Self { frames, turns, thetas, uses_quarter_turn, is_average })
    }
}

/// `areas` has extinction and absorption, for X and for Y.
fn add_cross_sections(
    system: &System,
    frames: &[(Frame, f64)],
    moments: &Matrix<Complex64>,
    areas: &mut [[f64; 2]; 2],
) {
    let waves: Vec<Wave> = frames.iter().flat_map(|(frame, _)| frame.waves()).collect();
    let columns = waves.into_par_iter().zip(moments.as_slice().par_chunks(system.order()));
    let sections: Vec<_> = columns.map(|(wave, moments)| system.cross_sections(wave, moments)).collect();
    for (wave, section) in sections.into_iter().enumerate() {
        (0..2).for_each(|kind| areas[wave % 2][kind] += frames[wave / 2].1 * section[kind]);
    }
}

fn field_inside(system: &System, moments: &Matrix<Complex64>) -> InternalField {
    let position = |cell| system.voxels.offset(cell).map(|offset| offset * system.lattice.spacing);
    InternalField {
        positions: system.voxels.list().iter().map(|voxel| position(voxel.cell)).collect(),
        fields: [0, 1].map(|col| system.internal_field(moments.view().column_slice(col))),
    }
}

fn notes(problem: &Problem, system: &System) -> Vec<String> {
    let mut notes = Vec::new();
    if system.polarizability != problem.polarizability {
        notes.push(
            "averaging over orientations turns the polarisability `ldr` into `ldr avgpol`, as in ADDA".into(),
        );
    }
    let (given, used) = (problem.indices.len(), system.voxels.domains());
    if given > used {
        notes.push(format!("{given} refractive indices are given, but the shape uses {used}"));
    }
    if let (Shape::Voxels(_), [x, y, z]) = (&problem.shape, system.lattice.grid)
        && problem.given_grid([x, y, z]) != [x, y, z]
    {
        notes.push(format!("the grid's empty cells are left out: the voxels span {x} x {y} x {z}"));
    }
    if problem.indices.iter().any(|index| (index * index).im < 0.0) {
        notes.push("a refractive index amplifies light: absorption takes a positive imaginary part".into());
    }
    notes
}
