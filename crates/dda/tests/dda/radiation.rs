//! The scattered light and the forces, against conservation laws and Mie's series.

use tephrite::{Complex64, Context};
use tephrite_dda::{
    Beam, Directions, Formulation, Options, Orientation, Polarizability, Problem, Shape, Size, SolidAngle,
    Solver,
};

use crate::support::*;

fn with_integrals(options: Options) -> Options {
    options.solid_angle(SolidAngle::default()).dipole_forces(true)
}

/// Qext, Qsca and the asymmetry parameter, by Bohren and Huffman's section 4.8.
fn mie(x: f64, m: Complex64) -> [f64; 3] {
    let mut slopes = [Complex64::ZERO; 40];
    for n in (1..slopes.len()).rev() {
        slopes[n - 1] = n as f64 / (m * x) - (slopes[n] + n as f64 / (m * x)).inv();
    }
    // The real part of xi is psi.
    let mut xi = vec![Complex64::cis(x), -Complex64::I * Complex64::cis(x)];
    let mut terms = Vec::new();
    for n in 1..10 {
        xi.push((2 * n - 1) as f64 / x * xi[n] - xi[n - 1]);
        let term = |slope: Complex64| (slope * xi[n + 1].re - xi[n].re) / (slope * xi[n + 1] - xi[n]);
        terms.push((n as f64, term(slopes[n] / m + n as f64 / x), term(slopes[n] * m + n as f64 / x)));
    }
    let [mut extinction, mut scattering, mut forward] = [0.0; 3];
    for (&(n, a, b), &(_, next_a, next_b)) in terms.iter().zip(&terms[1..]) {
        extinction += (2.0 * n + 1.0) * (a + b).re;
        scattering += (2.0 * n + 1.0) * (a.norm_sqr() + b.norm_sqr());
        forward += n * (n + 2.0) / (n + 1.0) * (a * next_a.conj() + b * next_b.conj()).re
            + (2.0 * n + 1.0) / (n * (n + 1.0)) * (a * b.conj()).re;
    }
    [2.0 * extinction / (x * x), 2.0 * scattering / (x * x), 2.0 * forward / scattering]
}

#[test]
fn a_sphere_has_mies_asymmetry_and_radiation_pressure() {
    let (x, index) = (2.0, Complex64::new(1.3, 0.05));
    let [q_ext, q_sca, g] = mie(x, index);
    let sphere =
        Problem::new(Shape::Sphere).grid(20).size(Size::EquivalentRadius(x)).refractive_indices([index]);
    let light =
        converged(device(), &sphere.theta_steps(1), &with_integrals(Options::default().solver(Solver::Fft)));
    for (scattered, forces) in light.scattered.unwrap().into_iter().zip(light.forces.unwrap()) {
        assert_near(scattered.q_sca, q_sca, 0.01 * q_sca);
        assert_near(scattered.g[2], g, 0.01 * g);
        assert_near(forces.q_pr[2], q_ext - g * q_sca, 0.01 * (q_ext - g * q_sca));
        assert_near(forces.q_pr[0].hypot(forces.q_pr[1]), 0.0, 1e-12);
    }
}

#[test]
fn energy_and_momentum_are_conserved() {
    let indices = [[1.3, 1.6, 1.9].map(Complex64::from), [Complex64::new(2.0, 0.3); 3]];
    let problem = tripod([3, 4, 5])
        .anisotropic_indices(indices)
        .propagation([1.0, -2.0, 0.5])
        .beam_centre([0.3, 0.0, 1.0]);
    let by_pairs = converged(&Context::host(), &problem, &with_integrals(exactly(Solver::Dense)));
    let by_fft = converged(device(), &problem, &with_integrals(exactly(Solver::Fft)));
    for (light, wave) in [&by_pairs, &by_fft].into_iter().flat_map(|light| [(light, 0), (light, 1)]) {
        let (areas, scattered) = (light.polarized.unwrap()[wave], light.scattered.unwrap()[wave]);
        let (forces, error) = (&light.forces.as_ref().unwrap()[wave], 1e-9 * areas.c_ext);
        assert_near(scattered.c_sca, areas.c_ext - areas.c_abs, error);
        assert_near(forces.c_ext_a[2], areas.c_ext, error);
        assert!(scattered.c_sca_g.iter().all(|moment| moment.abs() > 1e3 * error) && light.notes.is_empty());
        (0..3).for_each(|axis| assert_near(forces.c_sca_g[axis], scattered.c_sca_g[axis], error));
    }
    let [found, expected] =
        [by_fft, by_pairs].map(|light| light.forces.unwrap().map(|f| f.on_dipoles.unwrap()).concat());
    found
        .as_flattened()
        .iter()
        .zip(expected.as_flattened())
        .for_each(|(&found, &expected)| assert_near(found, expected, 1e-11));
}

#[test]
fn reversing_the_light_transposes_the_amplitude_matrix() {
    let problem = tripod([3, 4, 5]).polarizability(Polarizability::RadiativeReaction);
    let (sin, cos) = 70f64.to_radians().sin_cos();
    for solver in [Solver::Dense, Solver::Fft] {
        let options = exactly(solver).directions(Directions::pairs([[70.0, 0.0]]));
        let [s1, s2, s3, s4] = converged(device(), &problem, &options).in_directions[0].s;
        let back =
            converged(device(), &problem.clone().propagation([-sin, 0.0, -cos]), &options).in_directions[0].s;
        assert!((s3 + s4).norm() > 1e-3 * s1.norm());
        back.iter()
            .zip([s1, s2, -s4, -s3])
            .for_each(|(found, expected)| assert_near((found - expected).norm(), 0.0, 1e-9 * s1.norm()));
    }
}

#[test]
fn a_rule_that_misses_the_forward_peak_gets_a_note() {
    let rod = Problem::new(Shape::Box { y: 1.0, z: 100.0 }).grid(1);
    let notes = |rule| converged(&Context::host(), &rod, &exactly(Solver::Dense).solid_angle(rule)).notes;
    assert!(notes(SolidAngle::new(2, 3).unwrap())[0].contains("take a finer rule"));
    assert!(notes(SolidAngle::new(8, 3).unwrap()).is_empty());
}

#[test]
fn cubes_radiate_less_than_points_by_their_form_factor() {
    let light = |formulation| {
        converged(&Context::host(), &tripod([3, 4, 5]).formulation(formulation), &exactly(Solver::Dense))
    };
    let (points, cubes) = (light(Formulation::Draine), light(Formulation::IntegratedTensor));
    let factor = 1.0 - (std::f64::consts::TAU / points.lattice.dipoles_per_wavelength).powi(2) / 24.0;
    assert_near(cubes.unpolarized.c_ext / points.unpolarized.c_ext, factor, 1e-14);
    assert_near((cubes.amplitudes[2].s[0] / points.amplitudes[2].s[0] - factor).norm(), 0.0, 1e-14);
    assert_eq!(cubes.unpolarized.c_abs, points.unpolarized.c_abs);
}

#[test]
fn a_wide_gaussian_beam_is_a_plane_wave() {
    for problem in
        [tripod([3, 4, 5]), tripod([2, 3, 2]).orientation(average([(0, 360, 2), (0, 180, 1), (0, 360, 1)]))]
    {
        let plane = converged(&Context::host(), &problem, &exactly(Solver::Dense));
        for name in Beam::gaussians() {
            let wide = problem.clone().beam(Beam::gaussian(name, 1e6).unwrap());
            assert_same_light(&converged(&Context::host(), &wide, &exactly(Solver::Dense)), &plane);
        }
    }
}

#[test]
fn a_given_field_gives_the_light_of_the_beam_that_it_came_from() {
    let cube =
        Problem::new(Shape::Box { y: 1.0, z: 1.0 }).grid(3).orientation(Orientation::Fixed([25.0, 0.0, 0.0]));
    let light = |beam| {
        converged(&Context::host(), &cube.clone().beam(beam), &exactly(Solver::Dense).incident_field(true))
    };
    let focused = light(Beam::gaussian("barton5", 2.0).unwrap());
    let [x, y] = focused.incident_field.clone().unwrap();
    for (for_x, solutions) in [(Some(x), 2), (None, 1)] {
        let given = light(Beam::given(for_x, y.clone()));
        assert_same_light(&given, &focused);
        assert_eq!(given.solutions, solutions);
    }
}
