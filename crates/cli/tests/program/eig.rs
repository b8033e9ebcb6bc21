//! `tephrite eig`.

use std::f64::consts::{FRAC_1_SQRT_2, SQRT_2};

use serde_json::json;
use tephrite::{Complex64, Matrix};

use crate::support::{Folder, POCL};

const FILES: &[(&str, &str)] = &[
    ("a.csv", "2,-1,0\n-1,2,-1\n0,-1,2"),
    ("b.csv", "4,0,0\n0,4,0\n0,0,4"),
    ("z.csv", "3,-1i\n1i,3"),
    ("lopsided.csv", "1e20,0,0\n0,1,2\n0,5,1"),
    ("symmetric.csv", "3,1i\n1i,3"),
    ("indefinite.csv", "1,0,0\n0,-1,0\n0,0,1"),
    ("nan.csv", "1,2\n2,nan"),
    ("w.csv", "7"),
];
const VALUES: [f64; 3] = [2.0 - SQRT_2, 2.0, 2.0 + SQRT_2];

fn vectors(folder: &Folder, name: &str) -> Matrix<Complex64> {
    tephrite_io::read(folder.path(name), &Default::default()).unwrap().into_matrix().unwrap()
}

#[test]
fn values_and_vectors_are_written() {
    let folder = Folder::with(FILES);
    for (place, is_host) in [("", true), (&format!("--device {POCL} --placement device"), false)] {
        let report = folder.run(&format!("eig a.csv -o w.csv --vectors x.npy --json {place}")).json();
        assert_eq!((&report["format"], report["device"] == "host"), (&json!("tephrite-eig"), is_host));
        assert!((report["values"][2].as_f64().unwrap() - VALUES[2]).abs() < 1e-14);
        folder.assert_column("w.csv", &VALUES);
        let x = vectors(&folder, "x.npy");
        for (row, expected) in [0.5, FRAC_1_SQRT_2, 0.5].into_iter().enumerate() {
            assert!((x[(row, 0)] * x[(0, 0)].re.signum() - expected).norm() < 1e-14, "{x:?}");
        }
    }
    folder.run("eig z.csv -o w.csv --vectors x.mtx").output();
    folder.assert_column("w.csv", &[2.0, 4.0]);
    let x = vectors(&folder, "x.mtx");
    assert!((x[(1, 1)] / x[(0, 1)] - Complex64::I).norm() < 1e-14, "{x:?}");
    assert!(folder.run("eig a.csv").output().contains("3 of 3 eigenvalues, from 5.857864e-1 to 3.414214e0"));
}

#[test]
fn subsets() {
    let folder = Folder::with(FILES);
    for (flag, part, first) in [
        ("--lowest 2", 0..2, json!(1)),
        ("--highest 1", 2..3, json!(3)),
        ("--indices 2 3", 1..3, json!(2)),
        ("--between -inf 3", 0..2, json!(null)),
    ] {
        let report = folder.run(&format!("eig a.csv {flag} -o w.csv --vectors x.csv --json")).json();
        assert_eq!((&report["first"], vectors(&folder, "x.csv").shape()), (&first, (3, part.len())));
        folder.assert_column("w.csv", &VALUES[part]);
    }
    assert_eq!(folder.run("eig a.csv --between -2 -1e-3 --json").json()["values"], json!([]));
}

#[test]
fn generalized_problems() {
    let folder = Folder::with(FILES);
    for (flag, factor, length) in [("", 0.25, 0.5), ("--type 2", 4.0, 0.5), ("--type 3", 4.0, 2.0)] {
        folder.run(&format!("eig a.csv b.csv {flag} -o w.csv --vectors x.csv")).output();
        folder.assert_column("w.csv", &VALUES.map(|value| value * factor));
        assert!((vectors(&folder, "x.csv")[(0, 0)].norm() - length / 2.0).abs() < 1e-14);
    }
}

#[test]
fn rounding_errors_beside_a_zero_diagonal_are_no_asymmetry() {
    let folder = Folder::with(&[("a.csv", "0,1e-16,1\n-1e-16,0,1\n1,1,0")]);
    folder.run("eig a.csv --highest 1 -o w.csv").output();
    folder.assert_column("w.csv", &[SQRT_2]);
}

#[test]
fn any_spectrum_can_be_plotted() {
    for (matrix, text) in [
        (FILES[0].1, "3 of 3 eigenvalues"),
        ("0,0\n0,0", "2 of 2 eigenvalues"),
        ("5", "1 of 1 eigenvalues"),
        ("1.7e308,0\n0,-1.7e308", "Eigenvalue / 1e308"),
        ("2e-320,0\n0,3e-320", "Eigenvalue / 1e-320"),
    ] {
        let folder = Folder::with(&[("a.csv", matrix)]);
        folder.run("eig a.csv --plot w.svg").output();
        let svg = folder.text("w.svg");
        assert!(svg.contains(text) && svg.matches("<circle").count() == matrix.lines().count(), "{svg}");
    }
}

#[test]
fn refusals_cost_no_file() {
    let folder = Folder::with(FILES);
    for (arguments, code, cause) in [
        ("lopsided.csv", 1, "lopsided.csv: the matrix is not symmetric in row 3, column 2"),
        ("a.csv lopsided.csv", 1, "lopsided.csv: the matrix is not symmetric"),
        ("symmetric.csv", 1, "not Hermitian in row 2, column 1"),
        ("a.csv indefinite.csv", 1, "indefinite.csv: the matrix is not positive definite"),
        ("a.csv --between 8 9", 1, "no eigenvalue lies in that interval"),
        ("nan.csv", 2, "nan.csv"),
        ("a.csv z.csv", 2, "z.csv: B is 2 x 2, but A is 3 x 3"),
        ("a.csv --highest 4", 2, "only 3 eigenvalues"),
        ("a.csv --indices 3 2", 2, "must rise"),
        ("a.csv --indices 0 2", 2, "from 1"),
        ("a.csv --between 2 1", 2, "no number lies above 2"),
        ("a.csv --plot w.png", 2, "must end in .svg"),
        ("a.csv --plot missing/w.svg", 2, "missing"),
        ("a.csv --vectors x.unknown", 2, "x.unknown"),
        ("w.csv", 2, "--output would replace the matrix"),
        ("a.csv --vectors ./a.csv", 2, "--vectors would replace the matrix"),
        ("a.csv b.csv --vectors b.csv", 2, "--vectors would replace B"),
        ("a.csv --vectors w.csv", 2, "--vectors would replace the eigenvalues"),
        ("a.csv --vectors x.csv --trace x.csv", 2, "--trace would replace the eigenvectors"),
    ] {
        folder.run(&format!("eig {arguments} -o w.csv")).assert_fails(code, cause);
    }
    FILES.iter().for_each(|(name, contents)| assert_eq!(folder.text(name), *contents));
}
