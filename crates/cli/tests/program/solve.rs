//! Systems that can be solved.

use std::process::Stdio;

use tephrite::{Complex64, Matrix};

use crate::support::{Folder, POCL};

const BRIDGE: [(&str, &str); 2] = [
    ("a.mtx", include_str!("../../../../examples/data/bridge.mtx")),
    ("b.csv", include_str!("../../../../examples/data/bridge_currents.csv")),
];
const BRIDGE_VOLTAGES: [f64; 4] = [12.0, 8.0, 10.0, 8.0];

#[test]
fn the_example_is_solved_into_every_format() {
    let folder = Folder::with(&BRIDGE);
    for name in ["x.mtx", "x.npy", "x.csv", "x.tsv", "x.txt", "x.dat", "x.mtx.gz"] {
        assert!(folder.run(&format!("solve a.mtx b.csv -o {name}")).output().contains(name));
        folder.assert_column(name, &BRIDGE_VOLTAGES);
    }
}

#[test]
fn the_report_names_what_was_done() {
    let folder = Folder::with(&BRIDGE);
    let run = folder.run("solve a.mtx b.csv");
    for expected in ["4 x 4, real, double", "device    host", "Cholesky", "residual", "1.200000e1"] {
        assert!(run.output().contains(expected), "{} lacks {expected}", run.stdout);
    }
    assert_eq!(run.stderr, "");
    let report = folder.run("solve a.mtx --json --method lu").json();
    assert_eq!((&report["format"], &report["version"]), (&"tephrite-solve".into(), &1.into()));
    assert_eq!(
        (&report["n"], &report["method"], &report["device"]),
        (&4.into(), &"lu".into(), &"host".into())
    );
    assert!(report["seconds"].is_f64() && report["residual"].as_f64().unwrap() < 30.0);
}

#[test]
fn auto_takes_cholesky_only_where_it_is_right() {
    for (a, method) in [
        ("4,1\n1,3", "cholesky"),
        ("4,1+2j\n1-2j,3", "cholesky"),
        ("1e-200,0\n0,1e200", "substitution"),
        ("4,1+2j\n1+2j,3", "lu"),
        ("4+1j,1\n1,3", "lu"),
        ("4,2\n1,3", "lu"),
        ("1,2\n2,1", "lu"),
    ] {
        let folder = Folder::with(&[("a.csv", a)]);
        assert_eq!(folder.run("solve a.csv -o x.npy --json").json()["method"], method, "{a}");
        folder.assert_column("x.npy", &[1.0, 1.0]);
    }
}

#[test]
fn cholesky_on_request_forgives_rounding_in_the_symmetry() {
    let folder = Folder::with(&[("a.csv", "4,0.3\n0.30000000000000004,3")]);
    assert_eq!(folder.run("solve a.csv --method cholesky --json").json()["method"], "cholesky");
}

#[test]
fn the_precision_is_the_narrowest_that_holds_both_files() {
    let folder = Folder::with(&[("b.txt", "2+4j\n2j")]);
    let single = Matrix::from_row_major(vec![2.0_f32, 0.0, 1.0, 4.0], 2, 2).unwrap();
    tephrite_io::write(folder.path("a.npy"), &single).unwrap();
    assert_eq!(folder.run("solve a.npy a.npy --json").json()["precision"], "s");
    assert_eq!(folder.run("solve a.npy b.txt -o x.txt --json").json()["precision"], "z");
    folder.assert_column("x.txt", &[Complex64::new(1.0, 2.0), Complex64::new(-0.25, 0.0)]);
}

#[test]
fn several_right_hand_sides_keep_their_columns() {
    let folder = Folder::with(&[("a.txt", "0 2\n4 0"), ("b.txt", "2 4 6\n16 20 24")]);
    assert_eq!(folder.run("solve a.txt b.txt -o x.txt --json").json()["right_hand_sides"], 3);
    assert_eq!(folder.text("x.txt"), "4.0 5.0 6.0\n1.0 2.0 3.0\n");
}

#[test]
fn the_decimal_commas_of_a_hold_for_b() {
    let folder = Folder::with(&[("a.csv", "0,5;0\n0;2"), ("b.csv", "1,5\n2,5")]);
    folder.run("solve a.csv b.csv -o x.csv").output();
    folder.assert_column("x.csv", &[3.0, 1.25]);
}

#[test]
fn the_header_flag_overrules_the_shape() {
    let folder = Folder::with(&[("pandas.csv", "0,1\n2,0\n0,4"), ("plain.csv", "0,1\n2,0")]);
    assert_eq!(folder.run("solve pandas.csv --json").json()["n"], 2);
    assert_eq!(folder.run("solve plain.csv --json").json()["n"], 2);
    folder.run("solve pandas.csv --header no").assert_fails(2, "is 3 x 2");
    folder.run("solve plain.csv --header yes").assert_fails(2, "is 1 x 2");
}

#[test]
fn growth_in_the_factors_is_repaired_or_reported() {
    // Wilkinson's matrix doubles its last column at every step.
    let n = 80;
    let entry = |row, col| if row == col || col == n - 1 { 1.0 } else { -f64::from(row > col) };
    let folder = Folder::with(&[]);
    tephrite_io::write(folder.path("a.npy"), &Matrix::from_fn(n, n, entry).unwrap()).unwrap();
    tephrite_io::write(folder.path("b.npy"), &Matrix::from_fn(n, 1, |row, _| (row as f64).sin()).unwrap())
        .unwrap();
    let run = folder.run("solve a.npy b.npy --json");
    assert!(run.json()["method"] == "qr" && run.json()["residual"].as_f64().unwrap() < 30.0);
    assert_eq!(run.stderr, "");
    let run = folder.run("solve a.npy b.npy --method lu");
    let residual = run.output().lines().find_map(|line| line.strip_prefix("residual  ")).unwrap();
    assert!(residual[3..].starts_with("e1") && run.stderr.contains("is inaccurate"), "{residual}");
}

#[test]
fn a_placement_on_no_device_gets_a_notice() {
    let run = Folder::with(&BRIDGE).run("solve a.mtx --device host --placement device --json");
    assert!(run.json()["device"] == "host" && run.stderr.contains("there is no device"), "{}", run.stderr);
}

#[test]
fn pocl_solves_with_a_timeline() {
    let folder = Folder::with(&BRIDGE).env("TEPHRITE_BLOCK_SIZE", "2");
    for method in ["lu", "cholesky"] {
        let flags = format!("--method {method} --device {POCL} --panel cpu --trace t.json --json");
        assert_ne!(folder.run(&format!("solve a.mtx b.csv -o x.npy {flags}")).json()["device"], "host");
        folder.assert_column("x.npy", &BRIDGE_VOLTAGES);
        assert_eq!(folder.trace_categories("t.json"), ["cpu", "kernel", "transfer"]);
    }
}

#[test]
fn a_closed_pipe_changes_neither_the_result_nor_the_exit_code() {
    let folder = Folder::with(&BRIDGE);
    let closed = || Stdio::from(std::io::pipe().unwrap().1);
    for (arguments, code) in
        [("solve a.mtx b.csv -o x.csv", 0), ("solve missing.mtx", 2), ("bench gemm -n 4", 0)]
    {
        let status = folder.command(arguments).stdout(closed()).stderr(closed()).status().unwrap();
        assert_eq!(status.code(), Some(code), "{arguments}");
    }
    folder.assert_column("x.csv", &BRIDGE_VOLTAGES);
}

#[test]
fn ldl_reports_the_inertia() {
    let folder =
        Folder::with(&[("a.csv", "0,2,1\n2,0,1\n1,1,0"), ("skew.csv", "1,2\n3,1"), ("flat.csv", "1,1\n1,1")]);
    folder.run("solve flat.csv --method ldl").assert_fails(1, "1 positive, 0 negative, 1 zero");
    let run = folder.run("solve a.csv --method ldl -o x.npy");
    assert!(run.output().contains("inertia   1 positive, 2 negative, 0 zero"), "{}", run.stdout);
    folder.assert_column("x.npy", &[1.0; 3]);
    let report = folder.run("solve a.csv --method ldl --refine --json").json();
    assert_eq!((&report["method"], &report["inertia"]["negative"]), (&"ldl".into(), &2.into()));
    assert!(folder.run("solve skew.csv --method ldl").stderr.contains("not symmetric in row 2, column 1"));
}
