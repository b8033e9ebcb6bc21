//! The results in one orientation.

use std::f64::consts::PI;
use std::time::Instant;

use rayon::prelude::*;
use tephrite::{Complex64, Context, Matrix};

use crate::angles::each_with_each;
use crate::far_field::{FarField, Quantity, direction};
use crate::orientation::sin_cos;
use crate::quadrature::Node;
use crate::solver::Solvers;
use crate::survey::Survey;
use crate::system::System;
use crate::{
    Amplitudes, ConeMean, Event, InternalField, Mueller, Options, Result, Scattered, Scattering, SolidAngle,
    forces,
};

/// `images` is the quarter turn that gives X from Y, if there is one.
pub(crate) fn scattering(
    mut solvers: Solvers,
    survey: &Survey,
    images: Option<&[u32]>,
) -> Result<Scattering> {
    let (Solvers { cx, system, options, plan, .. }, frame) = (&solvers, survey.frames[0].0);
    let (cx, system, options, plan, waves) = (*cx, *system, *options, *plan, frame.waves());
    let moments = match images {
        Some(images) => {
            system.both_polarizations(frame, images, solvers.next_block(&waves[1..])?.as_slice())?
        }
        None => solvers.next_block(&waves)?,
    };
    let columns = [0, 1].map(|index| moments.view().column_slice(index));
    let [x, y] = waves.map(|wave| system.cross_sections(wave, columns[wave.index]));
    // This frees the solver's memory for what follows.
    let mut light = solvers.finish([(x[0] + y[0]) / 2.0, (x[1] + y[1]) / 2.0]);
    light.polarized = Some([x, y].map(|areas| system.efficiencies(areas)));
    light.is_symmetric = survey.is_symmetric;

    let start = Instant::now();
    observe(cx, system, options, survey, &moments, &mut light)?;
    light.timings.far_field = start.elapsed();
    if options.finds_forces() {
        let start = Instant::now();
        let tiling = plan.tiling_for_forces(light.solver, light.lattice);
        light.forces = Some(forces::find(cx, system, options, tiling, frame, columns)?);
        light.timings.forces = start.elapsed();
    }

    let volume = light.lattice.spacing.powi(3);
    let scaled = |moments: &[Complex64]| {
        moments.par_chunks(3).map(|p| [0, 1, 2].map(|axis| volume * p[axis])).collect()
    };
    light.moments = options.keeps_moments.then(|| columns.map(scaled));
    light.incident_field =
        options.keeps_incident_field.then(|| waves.map(|wave| system.incident_field(wave)));
    light.internal_field = (options.keeps_internal_field).then(|| InternalField {
        positions: light.positions(),
        fields: columns.map(|moments| system.internal_field(moments)),
    });
    Ok(light)
}

/// Finds all the directions that are wanted in one pass over the dipoles.
fn observe(
    cx: &Context,
    system: &System,
    options: &Options,
    survey: &Survey,
    moments: &Matrix<Complex64>,
    light: &mut Scattering,
) -> Result<()> {
    let angles_of = |nodes: Vec<Node>| nodes.iter().map(|node| node.angle).collect::<Vec<_>>();
    let [own_theta, phi] = survey.plane;
    let sets = [
        survey.thetas.iter().map(|theta| [theta - own_theta, phi]).collect(),
        options.directions.as_ref().map_or(Vec::new(), |directions| directions.list()),
        options
            .cones
            .as_ref()
            .map_or(Vec::new(), |cones| each_with_each(&cones.thetas, &angles_of(cones.phi.nodes()))),
        (options.solid_angle.as_ref()).map_or(Vec::new(), |rule| {
            each_with_each(&angles_of(rule.theta.nodes()), &angles_of(rule.phi.nodes()))
        }),
    ];
    let directions: Vec<_> = sets.iter().flatten().map(|&angles| direction(angles, 1.0)).collect();
    let frame = survey.frames[0].0;
    let mut far_field = FarField::new(cx, system, &directions, Quantity::Amplitudes)?;
    let mut found = far_field.amplitudes(frame, moments.view(), options)?.into_iter();
    let [mut plane, wanted, on_cones, all_round] = sets.map(|angles| {
        angles
            .into_iter()
            .zip(&mut found)
            .map(|([theta, phi], s)| Amplitudes { theta, phi, s })
            .collect::<Vec<_>>()
    });

    plane.iter_mut().zip(&survey.thetas).for_each(|(row, &theta)| row.theta = theta);
    light.mueller = plane.iter().map(|row| Mueller { theta: row.theta, s: row.mueller() }).collect();
    (light.amplitudes, light.in_directions) = (plane, wanted);
    if let Some(nodes) = options.cones.as_ref().map(|cones| cones.phi.nodes()) {
        light.on_cones = on_cones.par_chunks(nodes.len()).map(|cone| cone_mean(cone, &nodes)).collect();
    }
    if let Some(rule) = &options.solid_angle {
        light.scattered = Some([0, 1].map(|wave| scattered(system, rule, &all_round, wave)));
        if let Some(note) = imbalance(system, light) {
            options.announce(Event::Note(&note));
            light.notes.push(note);
        }
    }
    Ok(())
}

fn cone_mean(cone: &[Amplitudes], nodes: &[Node]) -> ConeMean {
    let (mut means, mut differences) = ([[[0.0; 4]; 4]; 5], [[0.0; 16]; 5]);
    for (row, node) in cone.iter().zip(nodes) {
        let ((sin2, cos2), (sin4, cos4), matrix) =
            (sin_cos(2.0 * row.phi), sin_cos(4.0 * row.phi), row.mueller());
        for (harmonic, factor) in [1.0, cos2, sin2, cos4, sin4].into_iter().enumerate() {
            for (index, entry) in matrix.as_flattened().iter().enumerate() {
                means[harmonic][index / 4][index % 4] += node.weight * factor * entry;
                differences[harmonic][index] += (node.weight - node.coarse_weight) * factor * entry;
            }
        }
    }
    let norm = |entries: &[f64]| entries.iter().fold(0.0, |norm: f64, &entry| norm.hypot(entry));
    let error = |harmonic: usize| match norm(means[harmonic].as_flattened()) {
        0.0 => 0.0,
        size => norm(&differences[harmonic]) / size,
    };
    ConeMean { theta: cone[0].theta, means, errors: std::array::from_fn(error) }
}

fn scattered(system: &System, rule: &SolidAngle, all_round: &[Amplitudes], wave: usize) -> Scattered {
    let (phis, mut sums) = (rule.phi.nodes(), [0.0; 4]);
    let weights = rule
        .theta
        .nodes()
        .into_iter()
        .flat_map(|theta| phis.iter().map(move |phi| theta.weight * phi.weight));
    for (&Amplitudes { theta, phi, s: [s1, s2, s3, s4] }, weight) in all_round.iter().zip(weights) {
        let ((sin, cos), (y, x)) = (sin_cos(theta), sin_cos(phi));
        let (parallel, across) = if wave == 0 { (x, y) } else { (y, -x) };
        let intensity = (s2 * parallel + s3 * across).norm_sqr() + (s4 * parallel + s1 * across).norm_sqr();
        sums.iter_mut()
            .zip([1.0, sin * x, sin * y, cos])
            .for_each(|(sum, factor)| *sum += weight * intensity * factor);
    }
    let [c_sca, c_sca_g @ ..] = sums.map(|sum| 4.0 * PI * (system.lattice.spacing / system.kd).powi(2) * sum);
    Scattered { c_sca, q_sca: c_sca / system.disc(), c_sca_g, g: c_sca_g.map(|moment| moment / c_sca) }
}

/// A large particle's forward peak can fall between the nodes of the rule.
fn imbalance(system: &System, light: &Scattering) -> Option<String> {
    let (found, total) = (light.scattered?.map(|scattered| scattered.c_sca), light.unpolarized);
    let error = ((found[0] + found[1]) / 2.0 - total.c_ext + total.c_abs).abs() / total.c_ext.abs();
    (system.conserves_energy && light.converged && error > 0.01).then(|| {
        format!(
            "the integral over the scattered light misses extinction less absorption by {:.0}% of extinction: take a \
             finer rule for the solid angle",
            100.0 * error
        )
    })
}
