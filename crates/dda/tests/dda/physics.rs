//! Laws that the results must obey.

use std::f64::consts::{PI, TAU};

use tephrite::{Complex64, Context};
use tephrite_dda::{Orientation, Polarizability, Problem, Shape, Size, Solver, Symmetry};

use crate::support::*;

/// Bohren and Huffman's equation 3.16.
fn mueller([s1, s2, s3, s4]: [Complex64; 4]) -> [[f64; 4]; 4] {
    let [a1, a2, a3, a4] = [s1, s2, s3, s4].map(|s| s.norm_sqr() / 2.0);
    let c = |a: Complex64, b: Complex64| a * b.conj();
    [
        [a1 + a2 + a3 + a4, a2 - a1 + a4 - a3, (c(s2, s3) + c(s1, s4)).re, (c(s2, s3) - c(s1, s4)).im],
        [a2 - a1 - a4 + a3, a2 + a1 - a4 - a3, (c(s2, s3) - c(s1, s4)).re, (c(s2, s3) + c(s1, s4)).im],
        [
            (c(s2, s4) + c(s1, s3)).re,
            (c(s2, s4) - c(s1, s3)).re,
            (c(s1, s2) + c(s3, s4)).re,
            (c(s2, s1) + c(s4, s3)).im,
        ],
        [
            (c(s4, s2) + c(s1, s3)).im,
            (c(s4, s2) - c(s1, s3)).im,
            (c(s1, s2) - c(s3, s4)).im,
            (c(s1, s2) - c(s3, s4)).re,
        ],
    ]
}

#[test]
fn the_mueller_matrix_is_what_the_internal_field_radiates() {
    let index = Complex64::new(1.7, 0.2);
    // The first fills enough of its box to be summed by layers, and the second does not.
    for (arms, cx) in [[3, 4, 5], [9, 7, 11]]
        .into_iter()
        .flat_map(|arms| [(arms, device().clone()), (arms, Context::host())])
    {
        let problem = tripod(arms).refractive_indices([index; 2]).orientation(Orientation::Fixed([0.0; 3]));
        let light = converged(&cx, &problem, &exactly(Solver::Dense).internal_field(true));
        let inside = light.internal_field.unwrap();
        let susceptibility = (index * index - 1.0) / (4.0 * PI) * light.lattice.spacing.powi(3);
        assert_eq!(light.mueller.len(), 12);
        for row in light.mueller {
            let (sin, cos) = row.theta.to_radians().sin_cos();
            let [[s1, s3], [s4, s2]] = inside.fields.each_ref().map(|field| {
                let waves = inside
                    .positions
                    .iter()
                    .map(|[_, y, z]| susceptibility * Complex64::cis(-sin * y - cos * z));
                waves.zip(field).fold([Complex64::ZERO; 2], |[across, within], (wave, [x, y, z])| {
                    [across + wave * x, within + wave * (cos * y - sin * z)]
                })
            });
            assert_same_matrix(row.s, mueller([s1, s2, s3, s4]));
        }
    }
}

#[test]
fn what_is_not_absorbed_is_scattered() {
    let problem =
        tripod([3, 4, 5]).orientation(average([(0, 360, 4), (0, 180, 2), (0, 360, 1)])).theta_steps(180);
    let light = converged(device(), &problem, &exactly(Solver::Dense));
    let ring = |row: &tephrite_dda::Mueller| TAU * row.s[0][0] * row.theta.to_radians().sin() * PI / 180.0;
    let scattered = light.unpolarized.c_ext - light.unpolarized.c_abs;
    assert_near(light.mueller.iter().map(ring).sum(), scattered, 2e-4 * scattered);
    assert_eq!((light.solutions, light.polarizability), (16, Polarizability::AveragedLatticeDispersion));
    assert!(light.notes[0].contains("`ldr` into `ldr avgpol`"));
}

#[test]
fn an_average_over_one_orientation_is_that_orientation() {
    let fixed = tripod([3, 4, 5]).polarizability(Polarizability::CorrectedLatticeDispersion);
    let mut expected = converged(device(), &fixed, &exactly(Solver::Dense));
    expected.polarized = None;
    let averaged = fixed.orientation(average([(20, 20, 2), (50, 50, 2), (110, 110, 2)]));
    for cx in [device(), &Context::host()] {
        assert_same_light(&converged(cx, &averaged, &exactly(Solver::Dense)), &expected);
    }
}

#[test]
fn symmetry_spares_work_and_changes_nothing() {
    let cube = Shape::Box { y: 1.0, z: 1.0 };
    let shifted = |centre| Shape::Coated { core: 0.5, centre };
    for (shape, angles, solutions, thetas) in [
        (cube.clone(), [0.0, 0.0, 0.0], 1, 7),
        (cube.clone(), [25.0, 180.0, 10.0], 1, 7),
        (shifted([0.0, 0.0, 0.2]), [25.0, 0.0, 0.0], 1, 7),
        (shifted([0.2, 0.0, 0.0]), [0.0, 0.0, 0.0], 2, 7),
        (shifted([0.2, 0.0, 0.0]), [25.0, 0.0, 0.0], 2, 12),
        (Shape::Box { y: 0.5, z: 1.0 }, [25.0, 0.0, 0.0], 2, 7),
        (cube.clone(), [0.0, 30.0, 0.0], 2, 7),
        (cube, [10.0, 30.0, 0.0], 2, 12),
        (Shape::named("prism", &[5.0, 1.0]).unwrap(), [90.0, 0.0, 0.0], 2, 12),
        (Shape::named("egg", &[0.6, 0.4]).unwrap(), [0.0, 180.0, 0.0], 1, 7),
        (Shape::named("biellipsoid", &[1.0, 0.5, 1.0, 0.5, 0.5]).unwrap(), [0.0; 3], 2, 7),
    ] {
        let indices = [Complex64::new(1.5, 0.0), Complex64::new(2.0, 0.5)];
        let problem = Problem::new(shape)
            .grid(4)
            .refractive_indices(indices)
            .orientation(Orientation::Fixed(angles))
            .theta_steps(6);
        let light = converged(device(), &problem, &exactly(Solver::Dense));
        let plain = converged(device(), &problem.symmetry(Symmetry::Ignore), &exactly(Solver::Dense));
        assert_eq!((light.solutions, light.mueller.len()), (solutions, thetas), "{angles:?}");
        assert_eq!((plain.solutions, plain.mueller.len()), (2, 12));
        assert_same_light(&light, &plain);
        if thetas == 7 {
            assert_near(plain.mueller[10].s[0][0], plain.mueller[2].s[0][0], 1e-10);
        }
    }
}

#[test]
fn a_padded_box_is_turned_only_if_its_voxels_allow() {
    for (sides, solutions) in [([4, 6, 5], 1), ([3, 7, 3], 1), ([4, 5, 4], 2)] {
        let sphere = Problem::new(Shape::Sphere).grid_box(sides).theta_steps(6);
        let light = converged(&Context::host(), &sphere, &exactly(Solver::Dense));
        assert_eq!((light.solutions, light.is_symmetric), (solutions, true));
        assert_same_light(
            &light,
            &converged(&Context::host(), &sphere.symmetry(Symmetry::Ignore), &exactly(Solver::Dense)),
        );
    }
}

#[test]
fn the_unit_of_length_does_not_matter() {
    let in_unit = |unit: f64| {
        let problem = Problem::new(Shape::Sphere).grid(4).size(Size::Extent(0.3 * unit)).wavelength(unit);
        converged(&Context::host(), &problem, &exactly(Solver::Dense))
    };
    let (microns, metres) = (in_unit(1.0), in_unit(1e-6));
    assert_same_light(&metres, &microns);
    assert_near(1e12 * metres.unpolarized.c_ext / microns.unpolarized.c_ext, 1.0, 1e-12);
}
