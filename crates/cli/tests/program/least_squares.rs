//! `tephrite solve --method qr`, and the benchmarks of QR and of batches.

use crate::support::{Folder, POCL};

/// The line nearest to (0, 1), (1, 2) and (2, 6) is 0.5 + 2.5 t, and misses by 0.5, -1 and 0.5.
const LINE: [(&str, &str); 2] = [("a.csv", "one,t\n1,0\n1,1\n1,2\n"), ("b.csv", "y\n1\n2\n6\n")];

#[test]
fn a_tall_system_gets_its_best_fit() {
    for device in ["host", POCL] {
        let folder = Folder::with(&LINE).env("TEPHRITE_DEVICE", device);
        let report = folder.run("solve a.csv b.csv --method qr -o x.csv --json").json();
        folder.assert_column("x.csv", &[0.5, 2.5]);
        assert_eq!((&report["m"], &report["n"], &report["method"]), (&3.into(), &2.into(), &"qr".into()));
        assert_eq!(report["device"] == "host", device == "host");
        assert!((report["residual_norms"][0].as_f64().unwrap().powi(2) - 1.5).abs() < 1e-12, "{report}");
        assert!(report["residual"].as_f64().unwrap() < 30.0, "{report}");
    }
    let run = Folder::with(&LINE).run("solve a.csv b.csv --method qr");
    for expected in ["3 x 2, real", "QR, least squares", "misfit    1.224745e0"] {
        assert!(run.output().contains(expected), "{} lacks {expected}", run.stdout);
    }
    assert_eq!(run.stderr, "");
}

#[test]
fn wide_and_square_systems_are_solved_exactly() {
    let folder = Folder::with(&[("wide.csv", "3,4j\n"), ("b.csv", "25\n"), ("square.csv", "2,1\n4,4\n")]);
    assert!(folder.run("solve wide.csv b.csv --method qr -o x.csv").output().contains("QR, least norm"));
    folder.assert_column("x.csv", &[tephrite::Complex64::new(3.0, 0.0), tephrite::Complex64::new(0.0, -4.0)]);
    folder.run("solve square.csv --method qr -o x.csv").output();
    folder.assert_column("x.csv", &[1.0, 1.0]);
}

#[test]
fn other_methods_name_the_shape_and_the_flag() {
    for method in ["auto", "lu", "cholesky"] {
        let run = Folder::with(&LINE).run(&format!("solve a.csv b.csv --method {method}"));
        run.assert_fails(2, "a.csv: A must be square, but is 3 x 2; for least squares, use --method qr");
    }
}

#[test]
fn any_rank_gets_the_least_norm_and_is_reported() {
    let folder = Folder::with(&[
        (
            "tall.csv",
            "0.1,0.3
0.2,0.6
0.7,2.1
",
        ),
        (
            "square.csv",
            "1,1
1,1
",
        ),
        (
            "b.csv", "1
3
",
        ),
    ]);
    assert!(folder.run("solve tall.csv --method qr -o x.csv").output().contains("rank      1 of 2 columns"));
    folder.assert_column("x.csv", &[0.4, 1.2]);
    let report = folder.run("solve square.csv b.csv --method qr -o x.csv --json").json();
    folder.assert_column("x.csv", &[1.0, 1.0]);
    assert!(
        report["rank"] == 1 && (report["residual_norms"][0].as_f64().unwrap().powi(2) - 2.0).abs() < 1e-12,
        "{report}"
    );
}

#[test]
fn a_failing_device_gives_an_error_and_no_solution() {
    for (failure, code, cause) in [("launch:2", 3, "as a test asked"), ("allocation:3", 2, "cannot hold")] {
        let folder = Folder::with(&LINE).env("TEPHRITE_DEVICE", POCL).env("TEPHRITE_TEST_FAIL", failure);
        folder.run("solve a.csv b.csv --method qr -o x.csv --placement device").assert_fails(code, cause);
        assert!(!folder.path("x.csv").exists());
    }
}

#[test]
fn the_benchmarks_pass_their_checks() {
    let folder = Folder::with(&[]);
    for routine in [
        "geqrf",
        "geqrf -k 70",
        "geqp3 -k 30",
        "gesvd -k 70",
        "gesvd-values",
        "gesvd-batched --batch 3 -k 9",
        "unmqr -k 3",
        "ungqr -k 9",
        "gels -k 9",
        "gels -k 70",
        "getrf-batched --batch 7",
        "getrs-batched --batch 7 -k 2 --trans C",
        "potrf-batched --batch 7",
        "potrs-batched --batch 7 -k 2",
    ] {
        for (device, precision) in [("host", "s"), ("host", "d"), ("host", "c"), ("host", "z"), (POCL, "d")] {
            let command =
                format!("bench {routine} -n 50 -p {precision} --device {device} --repeats 2 --json");
            let report = folder.run(&command).json();
            let residual = report["residual"].as_f64().unwrap();
            assert!(
                0.0 < residual && residual < 30.0 && routine.starts_with(report["routine"].as_str().unwrap()),
                "{report}"
            );
        }
    }
    assert_eq!(folder.run("bench getrf-batched -n 2 --repeats 1 --json").json()["batch"], 10000);
    folder.run("bench getrf-batched -n 2 -k 2").assert_fails(2, "-k does not apply");
    folder.run("bench ungqr -n 2 -k 3").assert_fails(2, "Q has 2 columns");
}

#[test]
fn with_no_shape_to_go_by_the_header_flag_decides() {
    let folder = Folder::with(&[
        ("years.csv", "2023,2024\n1,0\n1,1\n1,2\n"),
        ("pandas.csv", "0,1\n1,0\n1,1\n1,2\n"),
        LINE[1],
    ]);
    for name in ["years.csv", "pandas.csv"] {
        folder.run(&format!("solve {name} b.csv --method qr --header yes -o x.csv")).output();
        folder.assert_column("x.csv", &[0.5, 2.5]);
    }
    folder.run("solve pandas.csv --method qr").assert_fails(2, "--header");
}
