//! Problems that cannot be solved.

use tephrite::{Complex64, Context, ContextOptions};
use tephrite_dda::{
    Averaging, Beam, Directions, Error, Options, Orientation, Polarizability, Problem, Shape, Size, Solver,
    solve,
};

use crate::support::*;

#[test]
fn contradictions_and_wild_values_are_named() {
    let sphere = || Problem::new(Shape::Sphere).grid(4);
    let averaged = || sphere().orientation(Orientation::Average(Averaging::default()));
    for (problem, cause) in [
        (sphere().size(Size::Extent(1.0)).dipoles_per_wavelength(10.0), "cannot all be given"),
        (sphere().size(Size::Extent(f64::NAN)), "the size must be a positive number"),
        (sphere().size(Size::Extent(1e-300)), "out of range"),
        (sphere().wavelength(-1.0), "the wavelength must be"),
        (sphere().grid(0), "each side must be from 1"),
        (sphere().grid_box([4, 3, 4]), "at least 4 x 4 x 4"),
        (sphere().grid_box([4, 1 << 20, 1 << 20]), "more than 1073741824 cells"),
        (sphere().theta_steps(0), "from 1 to 100000 steps"),
        (sphere().refractive_indices([Complex64::ONE]), "is the medium's"),
        (sphere().refractive_indices([Complex64::new(f64::NAN, 0.0)]), "out of range"),
        (
            sphere().dipoles_per_wavelength(2.0).polarizability(Polarizability::Filtered),
            "more than 2 dipoles",
        ),
        (Problem::new(Shape::Coated { core: 0.5, centre: [0.0; 3] }), "needs 2 refractive indices"),
        (Problem::new(Shape::Coated { core: 0.5, centre: [0.3, 0.0, 0.0] }), "inside the sphere"),
        (Problem::new(Shape::Cylinder { height: 0.0 }), "aspect ratio"),
        (tripod([3, 3, 3]).grid_box([5, 2, 5]), "a grid of at least 3 x 3 x 3"),
        (tripod([3, 3, 3]).grid(5).size(Size::Extent(1.0)), "3 cells along x or the grid's 5"),
        (
            averaged().propagation([1.0, 0.0, 0.0]).beam_centre([1.0; 3]),
            "no direction of the wave, and no beam centre",
        ),
        (sphere().propagation([0.0; 3]), "not zero"),
        (
            sphere().beam(Beam::gaussian("lminus", 1.0).unwrap()).beam_centre([1e3, 0.0, 0.0]),
            "the beam misses",
        ),
        (sphere().subdivision(0), "1 part or more"),
        (
            sphere()
                .anisotropic_indices([[1.2, 1.3, 1.3].map(Complex64::from)])
                .polarizability(Polarizability::CorrectedLatticeDispersion),
            "anisotropic",
        ),
        (
            Problem::new(Shape::named("rbc", &[0.3, 0.1, 0.6]).unwrap()).size(Size::EquivalentRadius(1.0)),
            "needs a grid",
        ),
    ] {
        let error = solve(&Context::host(), &problem, &Options::default()).unwrap_err();
        assert!(
            matches!(&error, Error::InvalidArgument(message) if message.contains(cause)),
            "{cause}: {error}"
        );
    }
    let error = solve(&Context::host(), &averaged(), &Options::default().internal_field(true)).unwrap_err();
    assert!(error.to_string().contains("no internal field"));
    let focused = sphere().beam(Beam::gaussian("davis3", 9.0).unwrap());
    let error = solve(&Context::host(), &focused, &Options::default().forces(true)).unwrap_err();
    assert!(error.to_string().contains("only in a plane wave"));
}

#[test]
fn a_shape_names_what_is_wrong_with_its_parameters() {
    for (name, parameters, cause) in [
        ("torus", &[][..], "is no shape"),
        ("prism", &[6.0], "takes SIDES H"),
        ("prism", &[2.5, 1.0], "from 3 to"),
        ("onion", &[0.5, 0.7], "from 0 to 0.5, not 0.7"),
        ("egg", &[0.2, 0.5], "NU < EPS"),
        ("rbc", &[0.1, 0.2, 0.5], "at the centre"),
        ("plate", &[1.5], "at most 1"),
        ("capsule", &[f64::NAN], "finite"),
    ] {
        let error = Shape::named(name, parameters).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn too_large_a_problem_is_refused_before_anything_is_allocated() {
    let cx = Context::new(&ContextOptions::default().require_opencl(true).device_memory(64 << 20)).unwrap();
    for grid in [16, 100_000, 16_000_000] {
        let error = solve(&cx, &Problem::new(Shape::Sphere).grid(grid), &exactly(Solver::Dense)).unwrap_err();
        assert!(
            matches!(&error, Error::TooLarge(message) if message.contains("which has 64.0 MiB")),
            "{error}"
        );
    }
    for options in [Options::default(), exactly(Solver::Fft)] {
        let error = solve(&cx, &Problem::new(Shape::Sphere).grid(100_000), &options).unwrap_err().to_string();
        assert!(error.contains("the FFT solver needs") && error.contains("PiB"), "{error}");
    }
    let foil = Problem::new(Shape::Box { y: 1.0, z: 1e-4 }).grid(10_000);
    assert!(matches!(solve(&cx, &foil, &Options::default()), Err(Error::TooLarge(_))));
    let countless = Options::default().directions(Directions::grid(vec![0.0; 1 << 20], vec![0.0; 1 << 20]));
    assert!(matches!(solve(&cx, &Problem::new(Shape::Sphere).grid(2), &countless), Err(Error::TooLarge(_))));
    assert_eq!(cx.peak_device_bytes(), 0);
}

#[test]
fn without_a_device_the_message_says_what_to_install() {
    for (grid, options) in [(500, Options::default()), (4, exactly(Solver::Fft))] {
        let error = solve(&Context::host(), &Problem::new(Shape::Sphere).grid(grid), &options).unwrap_err();
        assert!(error.to_string().contains("install your GPU's OpenCL driver, or PoCL"), "{error}");
    }
}

#[test]
fn a_needle_too_long_for_local_memory_is_refused_by_the_fft_solver_alone() {
    let ends = tephrite_dda::Voxels::new([([0; 3], 0), ([6000, 0, 0], 0)]).unwrap();
    let needle = Problem::new(Shape::Voxels(ends));
    let error = solve(device(), &needle, &exactly(Solver::Fft)).unwrap_err();
    assert!(error.to_string().contains("cells along x"), "{error}");
    assert_eq!(converged(device(), &needle, &Options::default()).solver, Solver::Dense);
}
