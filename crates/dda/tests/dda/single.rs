//! Products in single precision, and in pieces.

use tephrite::{Complex64, Context, ContextOptions};
use tephrite_dda::{Iteration, Options, Plane, Problem, Product, Shape, Size, Solver, solve};

use crate::support::*;

#[test]
fn single_products_reach_the_tolerance_of_double_ones() {
    let half_wave =
        Problem::new(Shape::Box { y: 1.0, z: 1.0 }).grid(4).size(Size::Extent(0.5)).wavelength(1.0);
    for problem in [metal_grain(Complex64::new(2.0, 1.0)), tripod([7, 11, 5]), half_wave.theta_steps(4)] {
        let expected = converged(&Context::host(), &problem, &exactly(Solver::Dense));
        for iteration in [Iteration::Qmr, Iteration::BiCgStab] {
            let light = converged(
                device(),
                &problem,
                &exactly(Solver::Fft).iteration(iteration).product(Product::Single),
            );
            assert_eq!((light.product, &light.notes[..]), (Some(Product::Single), &[][..]));
            assert_same_light(&light, &expected);
        }
    }
}

#[test]
fn double_precision_takes_over_from_a_stall() {
    // So close to a resonance, the iteration in singles makes no headway. On a coarser grid, rounding decides.
    let resonant = metal_grain(Complex64::new(1e-4, 1.0)).size(Size::EquivalentRadius(1e-3)).grid(7);
    let options = Options::default().solver(Solver::Fft).tolerance(1e-9).max_iterations(20_000);
    let light = converged(device(), &resonant, &options.clone().product(Product::Single));
    assert!(light.product == Some(Product::Double) && light.notes[0].contains("stalled in single precision"));
    let expected = converged(&Context::host(), &resonant, &exactly(Solver::Dense).tolerance(1e-9));
    assert_near(light.unpolarized.q_ext / expected.unpolarized.q_ext, 1.0, 1e-5);
}

#[test]
fn the_users_limit_is_no_stall() {
    let options = exactly(Solver::Fft).product(Product::Single).max_iterations(3);
    let light = solve(device(), &Problem::new(Shape::Sphere).grid(6), &options).unwrap();
    assert_eq!((light.converged, light.iterations, light.product), (false, 3, Some(Product::Single)));
}

#[test]
fn a_device_that_is_short_of_memory_multiplies_in_pieces_and_then_in_single_precision() {
    let cube = Problem::new(Shape::Box { y: 1.0, z: 1.0 })
        .grid(30)
        .refractive_indices([1.01.into()])
        .plane(Plane::Omitted);
    let run = |options: &Options, bytes: u64| {
        let cx = Context::new(&ContextOptions::default().require_opencl(true).device_memory(bytes)).unwrap();
        (converged(&cx, &cube, options), cx.peak_device_bytes())
    };
    let any = Options::default().solver(Solver::Fft);
    let double = any.clone().product(Product::Double);
    let (whole, whole_bytes) = run(&double, 1 << 30);
    let (in_pieces, bytes_in_pieces) = run(&double, least_memory(&cube, &double));
    let (single, single_bytes) = run(&any, least_memory(&cube, &any));
    assert!(single_bytes < bytes_in_pieces && bytes_in_pieces < whole_bytes);
    assert_eq!(in_pieces.unpolarized, whole.unpolarized);
    assert_eq!(single.product, Some(Product::Single));
    assert_near(single.unpolarized.q_ext / whole.unpolarized.q_ext, 1.0, 1e-3);
}
