//! Contexts, particles and comparisons.

use std::path::Path;
use std::sync::LazyLock;

use tephrite::{Complex64, Context, ContextOptions};
use tephrite_dda::{Options, Orientation, Problem, Scattering, Shape, Size, Solver, Voxels, solve};

pub fn device() -> &'static Context {
    static DEVICE: LazyLock<Context> =
        LazyLock::new(|| Context::new(&ContextOptions::default().require_opencl(true)).unwrap());
    &DEVICE
}

pub fn exactly(solver: Solver) -> Options {
    Options::default().solver(solver).tolerance(1e-11)
}

#[track_caller]
pub fn converged(cx: &Context, problem: &Problem, options: &Options) -> Scattering {
    let light = solve(cx, problem, options).unwrap();
    assert!(light.converged, "the residual is {:e}", light.residual);
    light
}

/// The device memory that a refusal asks for.
pub fn least_memory(problem: &Problem, options: &Options) -> u64 {
    let cx = Context::new(&ContextOptions::default().require_opencl(true).device_memory(1 << 20)).unwrap();
    let refusal = solve(&cx, problem, options).unwrap_err().to_string();
    let (mebibytes, _) = refusal.split_once("needs ").unwrap().1.split_once(" MiB").unwrap();
    ((mebibytes.parse::<f64>().unwrap() + 0.05) * 1048576.0) as u64
}

/// Three arms of different lengths in two materials, which have no symmetry, met at a slant.
pub fn tripod([x, y, z]: [i32; 3]) -> Problem {
    let cells = (0..x).map(|x| ([x, 0, 0], 0)).chain((1..y).map(|y| ([0, y, 0], 1)));
    let voxels = Voxels::new(cells.chain((1..z).map(|z| ([0, 0, z], 0)))).unwrap();
    Problem::new(Shape::Voxels(voxels))
        .refractive_indices([Complex64::new(1.5, 0.0), Complex64::new(2.0, 0.3)])
        .orientation(Orientation::Fixed([20.0, 50.0, 110.0]))
        .theta_steps(6)
}

pub fn metal_grain(index: Complex64) -> Problem {
    Problem::new(Shape::Ellipsoid { y: 1.5, z: 2.0 })
        .grid(4)
        .size(Size::EquivalentRadius(0.5))
        .refractive_indices([index])
        .orientation(Orientation::Fixed([30.0, 40.0, 60.0]))
        .theta_steps(6)
}

#[track_caller]
pub fn assert_near(found: f64, expected: f64, error: f64) {
    assert!((found - expected).abs() <= error, "{found:e} is not within {error:e} of {expected:e}");
}

/// Compares the cross sections, and the Mueller matrices as far as `found` has them.
#[track_caller]
pub fn assert_same_light(found: &Scattering, expected: &Scattering) {
    let sections = |light: &Scattering| light.polarized.unwrap_or([light.unpolarized; 2]);
    for (found, expected) in sections(found).into_iter().zip(sections(expected)) {
        assert_near(found.q_ext, expected.q_ext, 1e-8 * expected.q_ext);
        assert_near(found.q_abs, expected.q_abs, 1e-8 * expected.q_ext);
    }
    for (index, row) in found.mueller.iter().enumerate() {
        assert_eq!(row.theta, expected.mueller[index].theta);
        assert_same_matrix(row.s, expected.mueller[index].s);
    }
}

#[track_caller]
pub fn assert_same_matrix(found: [[f64; 4]; 4], expected: [[f64; 4]; 4]) {
    for (&entry, &wanted) in found.as_flattened().iter().zip(expected.as_flattened()) {
        assert_near(entry, wanted, 1e-8 * expected[0][0]);
    }
}

pub fn with_file<R>(contents: impl AsRef<[u8]>, read: impl FnOnce(&Path) -> R) -> R {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, contents).unwrap();
    read(file.path())
}

/// The parameter file for these ranges of alpha, beta and gamma, each with 2^stages intervals.
pub fn rule_text(ranges: [(u32, u32, u32); 3]) -> String {
    let section = |(name, (min, max, stages)): (&str, _)| {
        let is_circle = max - min == 360;
        format!(
            "{name}:\nmin={min}\nmax={max}\nJmin=1\nJmax={stages}\neps=0\nequiv={is_circle}\nperiodic={is_circle}\n"
        )
    };
    ["alpha", "beta", "gamma"].into_iter().zip(ranges).map(section).collect()
}

pub fn average(ranges: [(u32, u32, u32); 3]) -> Orientation {
    Orientation::Average(with_file(rule_text(ranges), |path| tephrite_dda::Averaging::read(path)).unwrap())
}
