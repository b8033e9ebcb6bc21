//! The results of an average over orientations.

use std::time::Instant;

use rayon::prelude::*;

use crate::far_field::{FarField, Quantity, direction};
use crate::orientation::Frame;
use crate::quadrature::Node;
use crate::solver::Solvers;
use crate::survey::Survey;
use crate::{Averaging, Mueller, Result, Scattering, Solver};

struct Sums<'a> {
    solvers: Solvers<'a>,
    far_field: FarField<'a>,
    turns: usize,
    /// That of each frame so far.
    extinctions: Vec<f64>,
}

pub(crate) fn scattering(solvers: Solvers, survey: &Survey, rule: &Averaging) -> Result<Scattering> {
    let (turns, [_, phi]) = (rule.turns(), survey.plane);
    let ring =
        |&theta| turns.iter().map(move |&Node { angle, weight, .. }| direction([theta, phi - angle], weight));
    let directions: Vec<_> = survey.thetas.iter().flat_map(ring).collect();
    let far_field = FarField::new(solvers.cx, solvers.system, &directions, Quantity::Coherency)?;
    let mut sums = Sums { solvers, far_field, turns: turns.len(), extinctions: Vec::new() };

    let (values, error) = if sums.solvers.in_use == Solver::Fft {
        let turns = survey.materials_turn && sums.solvers.system.voxels.quarter_turn().is_some();
        let rule = if turns { &rule.of_one_quarter() } else { rule };
        let estimate = rule.refine(true, |frames| {
            sums.over(&frames.iter().map(|&frame| (frame, 1.0 / frames.len() as f64)).collect::<Vec<_>>())
        })?;
        (estimate.values, estimate.error)
    } else {
        // Further waves cost the dense solver little, if they all come together.
        let values = sums.over(&survey.frames)?;
        let mut extinctions = sums.extinctions.iter();
        let mean_of = |frames: &[Frame]| {
            Ok(vec![extinctions.by_ref().take(frames.len()).sum::<f64>() / frames.len() as f64])
        };
        (values, rule.refine(false, mean_of)?.error)
    };

    let (&[extinction, absorption], matrices) =
        values.split_first_chunk().expect("the cross sections come first");
    let matrices: &[[[f64; 4]; 4]] = bytemuck::cast_slice(matrices);
    Ok(Scattering {
        mueller: survey.thetas.iter().zip(matrices).map(|(&theta, &s)| Mueller { theta, s }).collect(),
        averaging_error: Some(error / extinction.abs()),
        ..sums.solvers.finish([extinction, absorption])
    })
}

impl Sums<'_> {
    /// The weighted sums of extinction, absorption, and the entries of the Mueller matrices.
    fn over(&mut self, frames: &[(Frame, f64)]) -> Result<Vec<f64>> {
        let Solvers { cx, system, options, .. } = self.solvers;
        let waves: Vec<_> = frames.iter().flat_map(|(frame, _)| frame.waves()).collect();
        let (mut sums, mut done) = (vec![0.0; 2], 0);
        while done < frames.len() {
            let moments = self.solvers.next_block(&waves[2 * done..])?;
            let (block, start) = (&frames[done..done + moments.cols() / 2], Instant::now());
            let columns = waves[2 * done..].par_iter().zip(moments.as_slice().par_chunks(system.order()));
            let areas: Vec<_> =
                columns.map(|(&wave, moments)| system.cross_sections(wave, moments)).collect();
            for (index, &(frame, weight)) in block.iter().enumerate() {
                if block.len() > 1 {
                    options.report("far field", index as f64 / block.len() as f64)?;
                }
                let unpolarized =
                    [0, 1].map(|kind| (areas[2 * index][kind] + areas[2 * index + 1][kind]) / 2.0);
                sums.iter_mut().zip(unpolarized).for_each(|(sum, area)| *sum += weight * area);
                self.extinctions.push(unpolarized[0]);
                self.far_field.add(frame, weight, moments.view().part(.., 2 * index..2 * index + 2))?;
            }
            cx.queue().finish()?;
            self.solvers.tally.timings.far_field += start.elapsed();
            done += block.len();
        }
        sums.extend(self.far_field.take_mueller(self.turns)?.as_flattened().as_flattened());
        Ok(sums)
    }
}
