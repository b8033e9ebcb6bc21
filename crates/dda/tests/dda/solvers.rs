//! The solvers against each other, and against ADDA.

use std::sync::{Arc, Mutex};

use tephrite::{Complex64, Context};
use tephrite_dda::{Error, Interaction, Options, Polarizability, Problem, Shape, Solver, solve};

use crate::support::*;

#[test]
fn a_small_sphere_has_addas_numbers() {
    let light = converged(device(), &Problem::new(Shape::Sphere).grid(8), &exactly(Solver::Dense));
    assert_eq!((light.lattice.dipoles, light.mueller.len()), (280, 91));
    assert_near(light.unpolarized.q_ext, 1.078845028, 1e-9);
    assert_near(light.mueller[45].s[0][0], 0.35269027014, 1e-9);
}

#[test]
fn the_cpu_agrees_with_the_device() {
    for interaction in [Interaction::Point, Interaction::Filtered, Interaction::Integrated] {
        // So coarse a lattice takes the sine integral through both of its forms.
        let problem = tripod([3, 4, 5]).interaction(interaction).dipoles_per_wavelength(4.0);
        let on_cpu = converged(&Context::host(), &problem, &exactly(Solver::Dense));
        assert_same_light(&on_cpu, &converged(device(), &problem, &exactly(Solver::Dense)));
    }
}

#[test]
fn one_factorization_serves_different_diagonals_of_a_metal() {
    for polarizability in [Polarizability::LatticeDispersion, Polarizability::CorrectedLatticeDispersion] {
        let grain = metal_grain(Complex64::new(6.0, 2.9)).polarizability(polarizability);
        let grain = grain.orientation(average([(0, 360, 1), (0, 180, 1), (30, 30, 1)]));
        let (options, factorizations) = counting("assembling", exactly(Solver::Dense));
        let corrected = converged(device(), &grain, &options);
        assert!(corrected.iterations > 0 && factorizations() == 1);
        assert_same_light(&corrected, &converged(device(), &grain, &exactly(Solver::Fft)));

        let (options, factorizations) = counting("assembling", exactly(Solver::Dense).max_iterations(1));
        assert!(!solve(device(), &grain, &options).unwrap().converged);
        assert_eq!(factorizations(), 1);
    }
}

#[test]
fn a_grid_larger_than_the_voxels_changes_nothing() {
    let light = |problem| converged(&Context::host(), &problem, &exactly(Solver::Dense));
    let padded = light(tripod([3, 4, 5]).grid(8));
    assert_same_light(&padded, &light(tripod([3, 4, 5])));
    assert!(padded.notes[0].contains("the voxels span 3 x 4 x 5"));
}

#[test]
fn a_tolerance_below_rounding_is_reported_as_missed() {
    let light = solve(device(), &tripod([3, 4, 5]), &exactly(Solver::Dense).tolerance(1e-30)).unwrap();
    assert!(!light.converged && light.residual > 1e-18 && light.residual < 1e-13, "{}", light.residual);
}

/// Counts the reports of a task.
fn counting(task: &'static str, options: Options) -> (Options, impl Fn() -> usize) {
    let (sender, receiver) = std::sync::mpsc::channel();
    let options = options.progress(move |reported, _| sender.send(reported == task).unwrap());
    (options, move || receiver.try_iter().filter(|&is_task| is_task).count())
}

#[test]
fn either_solver_stops_in_the_task_at_which_it_is_cancelled() {
    for (solver, task) in [(Solver::Fft, "iterating"), (Solver::Dense, "factoring")] {
        let tasks = Arc::new(Mutex::new(Vec::new()));
        let (written, read) = (tasks.clone(), tasks.clone());
        let options = exactly(solver)
            .progress(move |task, _| written.lock().unwrap().push(task.to_owned()))
            .cancel_when(move || read.lock().unwrap().iter().any(|begun| begun == task));
        let outcome = solve(device(), &Problem::new(Shape::Sphere).grid(8), &options);
        assert!(matches!(outcome, Err(Error::Tephrite(tephrite::Error::Cancelled))), "{outcome:?}");
        assert_eq!(tasks.lock().unwrap().last().unwrap(), task);
    }
}
