//! The FFT solver, against the dense one.

use tephrite::{Complex64, Context, ContextOptions};
use tephrite_dda::{
    Interaction, Iteration, Options, Polarizability, Problem, Product, Scattering, Shape, Size, Solver, solve,
};

use crate::support::*;

#[track_caller]
fn assert_agrees_with_dense(problem: &Problem, options: Options) {
    let iterated = converged(device(), problem, &options.solver(Solver::Fft).tolerance(1e-11));
    assert_eq!(iterated.solver, Solver::Fft);
    assert_same_light(&iterated, &converged(&Context::host(), problem, &exactly(Solver::Dense)));
}

/// Small enough for Oclgrind.
#[test]
fn every_kernel_runs() {
    let problem = tripod([3, 2, 4]).theta_steps(2);
    let (problem, rough) = (
        problem.interaction(Interaction::Integrated).integration_limit(1.0),
        Options::default().tolerance(0.01),
    );
    let averaged = problem.clone().orientation(average([(0, 360, 1), (50, 50, 1), (10, 10, 1)]));
    for (problem, options) in [
        (problem, rough.clone().solver(Solver::Fft).product(Product::Single).forces(true)),
        (averaged.clone(), rough.clone().solver(Solver::Fft).product(Product::Double)),
        (averaged, rough.solver(Solver::Dense)),
    ] {
        let expected =
            converged(&Context::host(), &problem, &options.clone().solver(Solver::Dense).tolerance(1e-5));
        let light = converged(device(), &problem, &options);
        let pressure = |light: &Scattering| light.forces.as_ref().map_or(1.0, |forces| forces[0].c_sca_g[2]);
        assert_near(light.mueller[1].s[0][0] / expected.mueller[1].s[0][0], 1.0, 0.05);
        assert_near(pressure(&light) / pressure(&expected), 1.0, 0.05);
    }
}

#[test]
fn every_radix_serves_on_every_axis() {
    // Lengths of one stage and of several, with padding (11, 13, 19, 61) and without, and an axis of one cell.
    let sides =
        [[1, 2, 3], [4, 5, 7], [8, 11, 1], [16, 2, 13], [19, 3, 9], [2, 49, 6], [3, 61, 2], [315, 2, 1]];
    for (mut arms, turns) in sides.into_iter().flat_map(|arms| (0..3).map(move |turns| (arms, turns))) {
        arms.rotate_left(turns);
        assert_agrees_with_dense(&tripod(arms), Options::default());
    }
}

#[test]
fn both_iterations_serve_every_kind_of_diagonal_and_interaction() {
    let grain = metal_grain(Complex64::new(2.0, 1.0));
    for iteration in [Iteration::Qmr, Iteration::BiCgStab] {
        for problem in [
            grain.clone().polarizability(Polarizability::CorrectedLatticeDispersion),
            grain.clone().polarizability(Polarizability::Filtered).interaction(Interaction::Filtered),
            grain.clone().interaction(Interaction::Integrated),
            grain.clone().interaction(Interaction::Integrated).integration_limit(1.5),
            tripod([3, 4, 5]).orientation(average([(0, 360, 2), (0, 180, 1), (0, 360, 1)])),
            // One step solves it exactly.
            tripod([1, 1, 1]),
        ] {
            assert_agrees_with_dense(&problem, Options::default().iteration(iteration));
        }
    }
}

#[test]
fn qmr_survives_a_box_half_a_wavelength_deep() {
    let cube = Problem::new(Shape::Box { y: 1.0, z: 1.0 }).grid(4).size(Size::Extent(0.5)).wavelength(1.0);
    assert_agrees_with_dense(&cube.theta_steps(4), Options::default().max_iterations(40));
}

#[test]
fn an_iteration_that_stops_short_says_so() {
    let sphere = Problem::new(Shape::Sphere).grid(6);
    let cut_off = solve(device(), &sphere, &exactly(Solver::Fft).max_iterations(3)).unwrap();
    assert!(!cut_off.converged && cut_off.iterations == 3 && cut_off.residual > 1e-4, "{}", cut_off.residual);
    // The recurrence gets there, but the true residual cannot.
    let at_rounding = solve(device(), &sphere, &exactly(Solver::Fft).tolerance(1e-25)).unwrap();
    assert!(
        !at_rounding.converged && (1e-18..1e-14).contains(&at_rounding.residual),
        "{}",
        at_rounding.residual
    );
}

#[test]
fn the_choice_goes_by_cost_and_falls_back_on_dense() {
    let sphere = Problem::new(Shape::Sphere).grid(9).refractive_indices([Complex64::new(1.1, 0.0)]);
    let iterated = converged(device(), &sphere, &Options::default());
    assert_eq!((iterated.solver, iterated.notes.len()), (Solver::Fft, 0));

    let cut_off = solve(device(), &sphere, &Options::default().max_iterations(2)).unwrap();
    assert_eq!((cut_off.solver, cut_off.iterations, cut_off.converged), (Solver::Fft, 2, false));
    assert!(cut_off.notes.is_empty());

    // No iteration gets there.
    let stalled = solve(device(), &sphere, &Options::default().tolerance(1e-17)).unwrap();
    assert!(stalled.solver == Solver::Dense && stalled.notes[0].contains("the dense solver takes over"));
    assert_near(stalled.unpolarized.q_ext / iterated.unpolarized.q_ext, 1.0, 1e-4);

    let many_waves =
        metal_grain(Complex64::new(6.0, 2.9)).orientation(average([(0, 360, 1), (0, 180, 2), (0, 360, 2)]));
    let factored = converged(
        device(),
        &many_waves.polarizability(Polarizability::RadiativeReaction),
        &Options::default(),
    );
    assert_eq!((factored.solver, factored.iterations), (Solver::Dense, 0));
}

#[test]
fn a_rod_takes_memory_by_the_square_of_its_length() {
    let cx = Context::new(&ContextOptions::default().require_opencl(true)).unwrap();
    let (length, directions) = (1400, 91);
    let rod = Problem::new(Shape::Box { y: 1.0, z: length as f64 }).grid(1).theta_steps(directions - 1);
    solve(&cx, &rod, &Options::default().solver(Solver::Fft).max_iterations(1)).unwrap();
    let bound = 1500 * length + 40 * length * length + 32_000_000 + 310 * directions;
    assert!((32 * length * length..bound).contains(&(cx.peak_device_bytes() as usize)));
}

#[test]
fn the_announced_memory_suffices_and_is_under_1500_bytes_a_cell() {
    let run = |problem: &Problem, solver, bytes| {
        let cx = Context::new(&ContextOptions::default().require_opencl(true).device_memory(bytes)).unwrap();
        solve(&cx, problem, &Options::default().solver(solver).max_iterations(1)).map(|light| light.solver)
    };
    let run_in_announced_memory = |problem: &Problem, solver| {
        let bytes = least_memory(problem, &Options::default().solver(solver));
        assert_eq!(run(problem, solver, bytes).unwrap(), solver);
        bytes
    };
    // A full box, whose sides are padded from 33 to 35.
    let cube = Problem::new(Shape::Box { y: 1.0, z: 1.0 }).grid(33);
    assert!(run_in_announced_memory(&cube, Solver::Fft) < 1500 * 33 * 33 * 33);
    run_in_announced_memory(&cube.grid(6), Solver::Dense);
}
