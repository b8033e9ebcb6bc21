//! The built-in shapes and their lattices.

use std::collections::BTreeSet;

use tephrite::Context;
use tephrite_dda::{Forecast, Options, Problem, Shape, Size, Solver, Voxels, forecast, solve, spectrum};

use crate::support::*;

const EXAMPLES: &[(&str, &[f64])] = &[
    ("sphere", &[]),
    ("box", &[0.5, 1.5]),
    ("ellipsoid", &[0.7, 1.5]),
    ("cylinder", &[0.5]),
    ("coated", &[0.4, 0.1, 0.0, 0.2]),
    ("capsule", &[0.6]),
    ("bisphere", &[0.5]),
    ("bicoated", &[1.2, 0.5]),
    ("prism", &[3.0, 0.5]),
    ("prism", &[7.0, 0.5]),
    ("prism", &[8.0, 0.5]),
    ("onion", &[0.8, 0.5, 0.2]),
    ("coated2", &[0.8, 0.5]),
    ("onion_ell", &[0.7, 1.2, 0.5]),
    ("spherebox", &[0.5]),
    ("plate", &[0.5]),
    ("superellipsoid", &[0.7, 1.2, 0.5, 2.0]),
    ("superellipsoid", &[1.0, 0.5, 0.0, 1.0]),
    ("rbc", &[0.35, 0.14, 0.65]),
    ("egg", &[0.5, 0.3]),
    ("chebyshev", &[-0.2, 4.0]),
    ("biellipsoid", &[0.8, 0.5, 1.5, 0.6, 0.7]),
];

fn model(problem: &Problem) -> Forecast {
    forecast(&Context::host(), problem, &Options::default()).unwrap()
}

fn named(name: &str, parameters: &[f64]) -> Problem {
    Problem::new(Shape::named(name, parameters).unwrap())
}

#[test]
fn each_shape_fills_its_box_and_has_its_volume_and_its_domains() {
    assert!(Shape::forms().all(|(name, _)| EXAMPLES.iter().any(|example| example.0 == name)));
    for &(name, parameters) in EXAMPLES {
        let Forecast { lattice, voxels, .. } =
            model(&named(name, parameters).grid(60).size(Size::Extent(60.0)));
        assert!(
            (lattice.spacing - 1.0).abs() < 0.004,
            "{name}: the volume is corrected by {}",
            lattice.spacing
        );
        let tight = Voxels::new(voxels.cells().map(|(cell, _)| (cell.map(|index| index as i32), 0))).unwrap();
        assert!((0..3).all(|axis| lattice.grid[axis] - tight.grid()[axis] <= 2), "{name}");
        // Nothing is cut off at the sides of the box.
        let [x, y, z] = lattice.grid;
        assert_eq!(
            model(&named(name, parameters).grid_box([x, y + 4, z + 4])).lattice.dipoles,
            lattice.dipoles,
            "{name}"
        );
        let domains: BTreeSet<_> = voxels.cells().map(|(_, domain)| domain).collect();
        assert_eq!(domains.len(), Shape::named(name, parameters).unwrap().domains().unwrap(), "{name}");
    }
}

#[test]
fn a_centre_on_a_surface_is_inside() {
    // The core has a radius of 3 cells, about the centre of one.
    let coated = named("coated", &[0.6, 0.05, 0.05, 0.05]).grid(10);
    for problem in [coated.clone(), coated.clone().subdivision(2)] {
        assert!(model(&problem).notes[0].starts_with("30 voxels have their centres exactly on a surface"));
    }
    let core = model(&coated).voxels;
    let cube = (-3..=3_i32)
        .flat_map(|x| (-3..=3_i32).flat_map(move |y| (-3..=3_i32).map(move |z| x * x + y * y + z * z)));
    assert_eq!(
        core.cells().filter(|&(_, domain)| domain == 1).count(),
        cube.filter(|&square| square <= 9).count()
    );

    // An octahedron, whose faces pass through centres in this box.
    let octahedron = model(&named("superellipsoid", &[1.0, 1.0, 2.0, 2.0]).grid_box([10, 11, 10]));
    let in_halves =
        |(x, y, z): (i32, i32, i32)| (2 * x - 9).abs() + (2 * y - 10).abs() + (2 * z - 9).abs() <= 10;
    let cells = (0..10).flat_map(|x| (0..11).flat_map(move |y| (0..10).map(move |z| (x, y, z))));
    assert_eq!(octahedron.lattice.dipoles, cells.filter(|&cell| in_halves(cell)).count());
}

#[test]
fn subdivision_counts_coarse_voxels() {
    let sphere = || Problem::new(Shape::Sphere).subdivision(3).wavelength(1.0);
    assert_eq!(model(&sphere()).lattice.grid, [48; 3]);
    assert_eq!(model(&sphere().size(Size::Extent(1.0)).dipoles_per_wavelength(10.0)).lattice.grid, [12; 3]);
    let fine = model(&tripod([2, 3, 4]).subdivision(2).size(Size::Extent(1.0))).lattice;
    assert_eq!((fine.grid, fine.dipoles, fine.spacing), ([4, 6, 8], 56, 0.25));
}

#[test]
fn a_forecast_is_made_of_what_cannot_be_solved() {
    let large = model(&named("coated", &[0.5]).grid(64));
    assert!(
        large.notes[0].contains("cannot be solved here") && (100 << 20..300 << 20).contains(&large.bytes)
    );
    let undecided = named("coated", &[0.5]).size(Size::Extent(9.0));
    let error = forecast(&Context::host(), &undecided, &Options::default()).unwrap_err();
    assert!(error.to_string().contains("needs 2 refractive indices"));
}

#[test]
fn a_spectrum_keeps_one_lattice() {
    let rod = named("box", &[0.25, 0.25]).dipoles_per_wavelength(8.0).size(Size::Extent(1.0));
    let (cx, options) = (Context::host(), exactly(Solver::Dense));
    let lights =
        spectrum(&cx, &[2.0, 1.0].map(|wavelength| rod.clone().wavelength(wavelength)), &options).unwrap();
    assert!(lights.iter().all(|light| light.lattice.grid == [8, 2, 2]));
    assert_same_light(&lights[1], &solve(&cx, &rod.wavelength(1.0), &options).unwrap());
    assert!(
        spectrum(&cx, &[named("sphere", &[])], &options).unwrap_err().to_string().contains("needs a size")
    );
}
