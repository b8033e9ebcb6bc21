//! The command line and the files of `tephrite dda`.

use std::fs;

use crate::dda_cases::mueller_rows;
use crate::support::{Folder, POCL};

pub fn names_in(folder: &Folder, name: &str) -> Vec<String> {
    let entries = fs::read_dir(folder.path(name)).unwrap().flatten();
    let mut names: Vec<_> = entries.map(|entry| entry.file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn each_run_gets_a_folder_with_addas_files() {
    let folder = Folder::with(&[]);
    assert!(folder.run("dda -grid 4").output().contains("saved in 'run000_sphere_g4_m1.5'\n"));
    folder.run("dda -sym no -shape box -m 1.33 0 -grid 2 -store_int_field -ntheta 4").output();
    let [sphere, cube] = ["run000_sphere_g4_m1.5", "run001_box_g2_m1.33"];
    assert_eq!(names_in(&folder, "."), [sphere, cube]);
    assert_eq!(names_in(&folder, sphere), ["CrossSec-Y", "log", "mueller"]);
    assert_eq!(
        names_in(&folder, cube),
        ["CrossSec-X", "CrossSec-Y", "IntField-X", "IntField-Y", "log", "mueller"]
    );

    let mueller = folder.text(&format!("{cube}/mueller"));
    assert!(
        mueller.starts_with("theta s11 s12 s13 s14 s21 s22 s23 s24 s31 s32 s33 s34 s41 s42 s43 s44\n0.00 ")
    );
    let thetas: Vec<_> = mueller_rows(&mueller).iter().map(|row| row[0]).collect();
    assert_eq!(thetas, [0.0, 45.0, 90.0, 135.0, 180.0, 225.0, 270.0, 315.0]);
    let log = folder.text(&format!("{sphere}/log"));
    assert!(
        log.contains("\nbox dimensions: 4x4x4\n") && log.contains("\nTotal number of occupied dipoles: 32\n")
    );
}

#[test]
fn a_tiny_dipole_holds_the_field_of_electrostatics() {
    let folder = Folder::with(&[("one.geom", "7 7 7")]);
    folder.run("dda -shape read one.geom -m 2 0 -pol cm -store_int_field -dir out").output();
    assert_eq!(
        folder.text("out/IntField-Y"),
        "x y z |E|^2 Ex.r Ex.i Ey.r Ey.i Ez.r Ez.i\n0 0 0 0.25 0 0 0.5 0 0 0\n"
    );
}

#[test]
fn an_average_says_what_it_changed() {
    let folder = Folder::with(&[]);
    let run = folder.run("dda -grid 2 --json -orient avg -ntheta 2 -dir out");
    let summary = run.json();
    assert_eq!((&summary["solutions"], &summary["polarizability"]), (&484.into(), &"ldr avgpol".into()));
    assert!(summary["averaging_error"].as_f64().unwrap() < 1e-3);
    assert!(summary["x"].is_null() && summary["format"] == "tephrite-dda");
    assert!(folder.text("out/log").contains("`ldr` into `ldr avgpol`"));

    // ADDA takes its rule from this file.
    let rule = include_str!("../data/dda/avg_full.dat").replace("Jmax=4", "Jmax=1");
    fs::write(folder.path("avg_params.dat"), rule).unwrap();
    assert_eq!(folder.run("dda -grid 2 --json -orient avg -ntheta 2").json()["solutions"], 8);
}

#[test]
fn the_grid_follows_from_the_size_as_in_adda() {
    let folder = Folder::with(&[]);
    for (words, grid, dipoles_per_wavelength) in [
        ("-shape box 0.5 1.5 -size 1 -lambda 2 -dpl 5.5 -no_vol_cor", [3, 2, 5], 6.0),
        ("-shape box -grid 2 4 6 -dpl 12", [2, 4, 6], 12.0),
        ("-shape cylinder 0.0625 -size 1 -lambda 1 -no_vol_cor -orient -10 -.5 0", [16, 16, 1], 16.0),
    ] {
        let summary = folder.run(&format!("dda {words} --json")).json();
        assert_eq!(summary["grid"], serde_json::json!(grid), "{words}");
        assert!((summary["dipoles_per_wavelength"].as_f64().unwrap() - dipoles_per_wavelength).abs() < 1e-12);
    }
}

#[test]
fn not_converging_exits_with_1_and_marks_the_results() {
    let folder = Folder::with(&[]).env("TEPHRITE_DEVICE", POCL);
    let run = folder.run("dda -grid 6 -maxiter 2 -iter bicgstab --solver fft -dir out");
    assert_eq!(run.code, Some(1));
    assert!(run.stderr.contains("error: not converged") && run.stdout.contains("(not converged)"));
    assert!(folder.text("out/log").contains("\nTotal number of iterations: 2\n"));
    assert!(folder.text("out/log").contains("\nConverged: NO\n"));
}

#[test]
fn the_plot_has_a_point_for_each_angle() {
    let folder = Folder::with(&[]);
    folder.run("dda --plot light.svg -grid 4 -ntheta 36").output();
    let svg = folder.text("light.svg");
    let curves = svg.lines().filter(|line| line.contains("#D55E00"));
    assert_eq!(curves.map(|curve| curve.matches(',').count()).collect::<Vec<_>>(), [37, 37]);
    assert!(svg.contains("Phase function") && svg.contains("polarisation"));
}

#[test]
fn without_opencl_the_cpu_serves_what_it_can() {
    let folder = Folder::with(&[]).without_opencl();
    assert_eq!(folder.run("dda -grid 4 --json").json()["device"], "host");
    folder.run("dda -grid 200").assert_fails(2, "install your GPU's OpenCL driver");
}

#[test]
fn what_cannot_be_honoured_is_refused_by_name() {
    let folder = Folder::with(&[("twice.geom", "0 0 0\n0 0 0\n")]);
    for (words, cause) in [
        ("-beam barton5", "\"-beam barton5\" is not supported"),
        ("-rect_dip 1 1 2", "\"-rect_dip\" is not supported"),
        ("-scat_matr none -ntheta 4", "-ntheta and -scat_matr none cannot both"),
        ("-yz -scat_plane", "cannot both be given"),
        ("-anisotr -m 1.5 0", "three indices for each domain"),
        ("-phi_integr 32", "from 1 to 31"),
        ("-save_geom ../x", "a plain name"),
        ("-save_geom mueller", "a plain name"),
        ("-orient avg -store_dip_pol -asym", "no dipole moments, and no integral"),
        ("16", "\"16\" is not supported"),
        ("-shape line", "\"-shape line\" is not supported; -shape takes sphere"),
        ("-shape", "-shape takes"),
        ("-pol nloc 1", "\"-pol nloc 1\" is not supported"),
        ("-int fcd_st", "-int takes poi | fcd"),
        ("-iter gmres", "-iter takes"),
        ("-m 1.5", "-m takes RE IM"),
        ("-m 1,5 0", "-m: \"1,5\" is not a number"),
        ("-grid 4.5", "is not a positive whole number"),
        ("-grid 4 -grid 5", "-grid is given twice"),
        ("-size 1 -eq_rad 1", "cannot both be given"),
        ("-size 1 -dpl 10 -grid 4", "cannot all be given"),
        ("-eps 1e-5", "such as 5 for a residual of 1e-5"),
        ("-no_vol_cor 1", "takes no arguments"),
        ("-shape read twice.geom", "twice.geom: line 2: the voxel of line 1 is repeated"),
        ("-orient avg absent.dat", "absent.dat: cannot be read"),
        ("--plot light.png", "must end in .svg"),
        ("--plot absent/light.svg", "there is no folder absent"),
        ("-dir twice.geom", "twice.geom: cannot be written"),
        ("-grid 5000 -dir out --device portable", "the FFT solver needs"),
    ] {
        folder.run(&format!("dda {words}")).assert_fails(2, cause);
    }
    assert_eq!(names_in(&folder, "."), ["twice.geom"]);
}

#[test]
fn the_help_is_ddas_own() {
    let run = Folder::with(&[]).run("dda -h");
    let help = run.output();
    assert!(help.contains("-store_int_field") && help.contains("else a CPU OpenCL device"), "{help}");
    assert!(!help.contains("out of core"), "{help}");
}
