//! What scripts that were written for ADDA rely on.

use std::fs;
use std::process::Command;

use crate::dda::names_in;
use crate::dda_features::{labelled, table};
use crate::support::Folder;

fn without_log(folder: &Folder, name: &str) -> String {
    names_in(folder, name).into_iter().filter(|name| name != "log").collect::<Vec<_>>().join(" ")
}

#[test]
fn a_link_named_adda_serves_a_caller_like_holopy() {
    let folder = Folder::with(&[(
        "scat_params.dat",
        "global_type=pairs\nN=2\npairs=\n4.0e+01 9.0e+01\n1.25e+01 3.0e+02\n",
    )]);
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_tephrite"), folder.path("adda")).unwrap();
    let adda = |words: &str| {
        let mut command = Command::new(folder.path("adda"));
        command
            .args(words.split(' '))
            .current_dir(folder.path("."))
            .env("TEPHRITE_DEVICE", "host")
            .output()
            .unwrap()
    };
    let version = adda("-V");
    assert!(version.status.success() && version.stdout.starts_with(b"Tephrite "));
    assert!(
        adda("-scat_matr ampl -store_scat_grid -lambda 0.5 -save_geom -eq_rad 0.1 -shape sphere -grid 4")
            .status
            .success()
    );
    assert_eq!(
        without_log(&folder, "run000_sphere_g4_m1.5"),
        "CrossSec-X CrossSec-Y ampl_scatgrid sphere.geom"
    );

    folder.run("dda -scat_matr ampl -lambda 0.5 -eq_rad 0.1 -grid 4 -test").output();
    let (grid, plane) =
        (folder.text("run000_sphere_g4_m1.5/ampl_scatgrid"), folder.text("test001_sphere_g4_m1.5/ampl"));
    assert!(grid.starts_with("theta phi s1.r s1.i s2.r s2.i s3.r s3.i s4.r s4.i\n40.00 90.00 "), "{grid}");
    let (grid, plane) = (table(&grid).1, table(&plane).1);
    assert_eq!((grid.len(), &grid[1][..2], &grid[0][2..6]), (2, &[12.5, 300.0][..], &plane[20][1..5]));
}

#[test]
fn the_output_and_the_log_have_addas_lines() {
    let folder = Folder::with(&[]);
    let words = "dda -shape coated 0.5 0.1 0 0 -grid 8 -dpl 8 -lambda 2 -m 1.5 0.1 2 0.2 \
                 -Csca -Cpr -recalc_resid -dir out";
    let (run, log) = (folder.run(words), folder.text("out/log"));
    let output = run.output();
    assert!(
        output.starts_with("all data is saved in 'out'\n")
            && output.contains("\nTotal number of occupied dipoles: 280\n")
    );
    let files = folder.text("out/CrossSec-Y") + &folder.text("out/CrossSec-X");
    assert!(output.ends_with(&files) && output.matches("Qext").count() == 2, "{output}");
    let labels: Vec<_> = files.lines().take(15).map(|line| line.split('\t').next().unwrap()).collect();
    assert_eq!(
        labels.join("|"),
        "Cext|Qext|Cabs|Qabs||Integration||Csca|Qsca||Based on radiation forces:|Cext.a|Csca.g|Cpr|Qpr"
    );
    for lines in [
        &format!("\ncommand: 'tephrite {words}'\n"),
        "\nrefractive index: 1. 1.5+0.1i\n                  2. 2+0.2i\n",
        "\nTotal number of occupied dipoles: 280\n  per domain: 1. 248\n              2. 32\n",
        "\nDipole size: 0.25 (cubical)\n",
        "\nFinal (recalculated) residual norm: ",
    ] {
        assert!(log.contains(lines), "{lines:?} is not in {log}");
    }
    let memory = log.lines().find_map(|line| line.strip_prefix("Total memory usage: ")?.strip_suffix(" MB"));
    assert!((10.0..100.0).contains(&memory.unwrap().parse::<f64>().unwrap()), "{log}");

    folder.run("dda -grid 2 -m 1.5 0.1 2 0.2 -dir one").output();
    assert!(folder.text("one/log").contains("\nrefractive index: 1.5+0.1i\n"));
}

#[test]
fn symmetry_decides_the_files_and_the_rows_as_in_adda() {
    let folder = Folder::with(&[("bar.geom", "0 0 0\n1 0 0\n")]);
    for (index, (words, has_x, rows)) in [
        ("-grid 2 -shape box -orient 0 90 0", true, 3),
        ("-grid 2 -shape box -orient 30 90 0", true, 3),
        ("-grid 2 -shape box -orient 30 60 0", true, 4),
        ("-grid 4 6 4", false, 3),
        ("-grid 4 5 4", false, 3),
        ("-grid 4 5 4 -orient 0 90 0", true, 4),
        ("-grid 4 -prop 0 0 -1 -beam_center 0 0 1", false, 3),
        ("-grid 4 -beam_center 0 1 0", true, 4),
        ("-grid 4 -prop 1 0 0 -scat_plane", true, 4),
        ("-grid 2 -anisotr -m 1.5 0 1.5 0 2 0", false, 3),
        ("-grid 2 -anisotr -m 1.5 0 2 0 2 0", true, 3),
        ("-grid 4 -shape chebyshev 0.1 3 -orient 90 90 0", true, 4),
        ("-shape read bar.geom", true, 4),
        ("-shape read bar.geom -sym enf", false, 3),
    ]
    .into_iter()
    .enumerate()
    {
        let run = folder.run(&format!("dda {words} -ntheta 2 -dir {index}"));
        assert_eq!(run.stderr.contains("lack the symmetry"), words.contains("enf"), "{words}");
        let found = (
            folder.path(&format!("{index}/CrossSec-X")).exists(),
            table(&folder.text(&format!("{index}/mueller"))).1.len(),
        );
        assert_eq!(found, (has_x, rows), "{words}");
    }
}

#[test]
fn saved_voxels_and_a_stored_beam_are_read_back() {
    let (folder, light) = (Folder::with(&[]), "-m 1.5 0 2 0.1 -dpl 12 -prop 1 1 0 -eps 10");
    let beam = "-beam barton5 3 0.5 0 1";
    folder.run(&format!("dda -shape coated 0.5 -grid 4 {light} {beam} -store_beam -dir first")).output();
    let expected = labelled(&folder.text("first/CrossSec-X"), "Cext")[0];
    for (format, name) in [("text", "coated.geom"), ("ddscat6", "coated.dat"), ("ddscat7", "coated.dat")] {
        let run = folder.run(&format!(
            "dda -shape coated 0.5 -grid 4 -prognosis -save_geom -sg_format {format} -dir {format}"
        ));
        assert!(run.output().contains("\nTotal memory usage: ") && without_log(&folder, format) == name);
        let words = format!(
            "dda -shape read {format}/{name} {light} -beam read first/IncBeam-Y first/IncBeam-X -dir again"
        );
        assert!((labelled(folder.run(&words).output(), "Cext")[0] / expected - 1.0).abs() < 1e-8, "{format}");
    }
    let header: Vec<_> = folder.text("text/coated.geom").lines().skip(1).take(5).map(String::from).collect();
    assert_eq!(
        header,
        ["#shape: 'coated'", "#box size: 4x4x4", "#lattice spacings: 1 1 1", "Nmat=2", "1 1 0 1"]
    );

    folder
        .run("dda -grid 4 -prop 1 1 0 -beam read first/IncBeam-Y")
        .assert_fails(2, "needs a field for X too");
    folder
        .run("dda -grid 5 -beam read first/IncBeam-Y")
        .assert_fails(2, "has 32 rows, but there are 81 dipoles");
    folder
        .run("dda -grid 4 -beam read first/IncBeam-Y -dir first")
        .assert_fails(2, "this input would be replaced");
}

#[test]
fn parameter_files_are_found_in_the_working_folder_or_by_name() {
    let rule = "min=0\r\nmax=360\r\nJmax=2\r\nequiv=true\r\nperiodic=true\r\n";
    let angles = format!(
        "global_type=grid\r\ntheta:\r\ntype=values\r\nN=1\r\nvalues=\r\n40\r\n\
         phi:\r\ntype=range\r\nN=5\r\nmin=0\r\nmax=360\r\nphi_integr:\r\n{rule}"
    );
    let folder = Folder::with(&[("angles.txt", &angles)]);
    let results = "-store_scat_grid -phi_integr 18 -scat_grid_inp angles.txt -dir out";
    folder.run(&format!("dda -grid 3 -orient 10 20 30 -shape box 1 2 {results}")).output();
    assert_eq!(
        without_log(&folder, "out"),
        "CrossSec-X CrossSec-Y mueller_integr_c2 mueller_integr_s4 mueller_scatgrid"
    );
    let (grid, mean) =
        (table(&folder.text("out/mueller_scatgrid")).1, table(&folder.text("out/mueller_integr_c2")).1);
    // The factor is 1 at the even steps, and -1 at the odd ones.
    let [even, odd] = [0, 1]
        .map(|step| (2..18).map(|col| (grid[step][col] + grid[step + 2][col]) / 2.0).collect::<Vec<_>>());
    let norm =
        |sign: f64| even.iter().zip(&odd).fold(0.0, |norm: f64, (even, odd)| norm.hypot(even + sign * odd));
    assert!((mean[0][1] - (even[0] - odd[0]) / 2.0).abs() < 1e-9 * even[0]);
    assert!((mean[0][17] * norm(-1.0) / norm(1.0) - 1.0).abs() < 1e-3, "{mean:?}");

    // One direction stands for the whole sphere.
    let forward = "min=0\nmax=0\nJmax=1\nequiv=false\nperiodic=false\n";
    fs::write(folder.path("alldir_params.dat"), format!("theta:\n{forward}phi:\n{rule}")).unwrap();
    assert_eq!(labelled(folder.run("dda -grid 2 -asym").output(), "g"), [0.0, 0.0, 1.0]);
    folder.run("dda -grid 2 -vec -alldir_inp angles.txt").assert_fails(2, "angles.txt: line 3: ");
}

#[test]
fn all_that_is_refused_is_named_at_once() {
    let run =
        Folder::with(&[]).run("dda -surf 4 2 0 -grid 8 -beam dipole -granul 0.2 1 -int igt_so -shape line");
    for refused in ["\"-surf\"", "\"-beam dipole\"", "\"-granul\"", "\"-int igt_so\"", "\"-shape line\""] {
        run.assert_fails(2, &format!("{refused} is not supported"));
    }
}

#[test]
fn hints_change_no_result() {
    let folder = Folder::with(&[]);
    let hints = "-iter bcgs2 -init_field read a b -opt mem -no_reduced_fft -so_buf line -gpu 0 \
                 -beam plane -yz -scat_grid_inp absent";
    assert_eq!(
        folder.run(&format!("dda -grid 3 {hints} --json")).json()["q_ext"],
        folder.run("dda -grid 3 --json").json()["q_ext"]
    );
}
