//! When an average over orientations stops.

use tephrite::Context;
use tephrite_dda::{Averaging, Options, Orientation, Plane, Polarizability, Problem, Shape, Size, Solver};

use crate::support::*;

fn averaged(problem: &Problem, rule: Averaging) -> Problem {
    problem
        .clone()
        .orientation(Orientation::Average(rule))
        .polarizability(Polarizability::RadiativeReaction)
        .theta_steps(2)
}

#[test]
fn an_iteration_stops_at_the_first_stage_that_suffices() {
    let cube = Problem::new(Shape::Box { y: 1.0, z: 1.0 }).grid(2).size(Size::Extent(0.2));
    let early = converged(device(), &averaged(&cube, Averaging::default()), &exactly(Solver::Fft));
    let whole = converged(&Context::host(), &averaged(&cube, Averaging::default()), &exactly(Solver::Dense));
    assert_eq!((early.solutions, whole.solutions), (2 * 14, 2 * 242));
    assert!(whole.averaging_error < early.averaging_error && early.averaging_error < Some(1e-3));
    assert_near(early.unpolarized.c_ext / whole.unpolarized.c_ext, 1.0, 1e-3);

    // What it has found is the result of the rule that ends there.
    let coarse = cube.orientation(average([(0, 360, 5), (0, 180, 2), (0, 360, 4)]));
    let coarse = converged(
        &Context::host(),
        &coarse.polarizability(Polarizability::RadiativeReaction).theta_steps(2),
        &exactly(Solver::Dense),
    );
    assert_same_light(&early, &coarse);
    assert_near(early.averaging_error.unwrap(), coarse.averaging_error.unwrap(), 1e-10);
}

#[test]
fn the_estimate_covers_the_error_of_a_particle_that_needs_more() {
    let light = |cx, solver, tolerance| {
        let problem =
            averaged(&tripod([3, 2, 5]), Averaging::default().tolerance(tolerance)).plane(Plane::Omitted);
        converged(cx, &problem, &Options::default().solver(solver))
    };
    let host = Context::host();
    let (early, whole) = (light(device(), Solver::Fft, 2e-2), light(&host, Solver::Dense, 0.0));
    assert!((30..484).contains(&early.solutions) && early.mueller.is_empty(), "{}", early.solutions);
    assert!(early.averaging_error < Some(2e-2));
    assert_near(early.unpolarized.c_ext / whole.unpolarized.c_ext, 1.0, early.averaging_error.unwrap());
}

#[test]
fn a_quarter_turn_does_not_pass_for_convergence() {
    let cube = Problem::new(Shape::Box { y: 1.0, z: 1.0 }).grid(3).size(Size::Extent(3.0));
    let problem = averaged(&cube, Averaging::default()).plane(Plane::Omitted);
    let early = converged(device(), &problem, &exactly(Solver::Fft));
    let whole = converged(&Context::host(), &problem, &exactly(Solver::Dense));
    assert_near(early.unpolarized.c_ext / whole.unpolarized.c_ext, 1.0, 1e-3);
}
