//! `tephrite svd`.

use serde_json::json;
use tephrite::{Complex64, Matrix};

use crate::support::{Folder, POCL};

const FILES: &[(&str, &str)] = &[
    ("tall.csv", "3,0\n4,5\n0,0"),
    ("wide.csv", "1,1i,0\n2,0,3i"),
    ("dependent.csv", "1.5,3\n2,4\n0,0"),
    ("nan.csv", "1,2\n2,nan"),
    ("empty.mtx", "%%MatrixMarket matrix array real general\n0 3\n"),
    ("huge.csv", "1.5e308,1.5e308\n1.5e308,1.5e308"),
    ("s.csv", "7"),
];

fn read(folder: &Folder, name: &str) -> Matrix<Complex64> {
    tephrite_io::read(folder.path(name), &Default::default()).unwrap().into_matrix().unwrap()
}

#[test]
fn the_files_multiply_back_to_the_matrix() {
    let folder = Folder::with(FILES);
    for (name, flags, shapes) in [
        ("tall.csv", String::new(), [(3, 2), (2, 2)]),
        ("tall.csv", format!("--full --device {POCL} --placement device"), [(3, 3), (2, 2)]),
        ("wide.csv", String::new(), [(2, 2), (3, 2)]),
        ("wide.csv", "--full".into(), [(2, 2), (3, 3)]),
    ] {
        let report =
            folder.run(&format!("svd {name} -o s.npy --left u.mtx --right v.npy --json {flags}")).json();
        assert_eq!((&report["format"], &report["rank"]), (&json!("tephrite-svd"), &json!(2)));
        assert_eq!(report["device"] == "host", !flags.contains("device"));
        let [a, s, u, v] = [name, "s.npy", "u.mtx", "v.npy"].map(|name| read(&folder, name));
        assert_eq!([u.shape(), v.shape()], shapes);
        for (row, col) in (0..a.rows()).flat_map(|row| (0..a.cols()).map(move |col| (row, col))) {
            let entry: Complex64 = (0..2).map(|nth| u[(row, nth)] * s[(nth, 0)] * v[(col, nth)].conj()).sum();
            assert!((entry - a[(row, col)]).norm() < 1e-14, "{name} {flags}: {u:?} {v:?}");
        }
    }
    folder.run("svd tall.csv -o s.csv").output();
    folder.assert_column("s.csv", &[45_f64.sqrt(), 5_f64.sqrt()]);
}

#[test]
fn the_rank_follows_the_cutoff() {
    let folder = Folder::with(FILES);
    for (arguments, rank) in
        [("dependent.csv", 1), ("tall.csv --cutoff 0.3", 2), ("tall.csv --cutoff 0.4", 1)]
    {
        assert!(folder.run(&format!("svd {arguments}")).output().contains(&format!("rank      {rank} (")));
    }
    assert!(folder.run("svd tall.csv --cutoff -1").stderr.contains("at least 0"));
}

#[test]
fn any_values_can_be_plotted() {
    for (matrix, text, dots) in [
        ("3,0\n0,2", "2 singular values, rank 2", 2),
        ("0,0\n0,0", "rank 0", 2),
        ("5,0,0\n0,1e-9,0\n0,0,0", "1 of them zero", 2),
        ("1e300,0\n0,1e290", "1e296", 2),
    ] {
        let folder = Folder::with(&[("a.csv", matrix)]);
        folder.run("svd a.csv --plot s.svg").output();
        let svg = folder.text("s.svg");
        assert!(svg.contains(text) && svg.matches("<circle").count() == dots, "{svg}");
    }
}

#[test]
fn refusals_cost_no_file() {
    let folder = Folder::with(FILES);
    for (arguments, code, cause) in [
        ("nan.csv", 2, "nan.csv"),
        ("empty.mtx", 2, "empty.mtx"),
        ("huge.csv", 1, "huge.csv"),
        ("s.csv", 2, "--output would replace the matrix"),
        ("tall.csv --left s.csv", 2, "--left would replace the singular values"),
        ("tall.csv --left u.csv --right ./u.csv", 2, "--right would replace the left vectors"),
        ("tall.csv --plot s.png", 2, "must end in .svg"),
    ] {
        folder.run(&format!("svd {arguments} -o s.csv")).assert_fails(code, cause);
    }
    FILES.iter().for_each(|(name, contents)| assert_eq!(folder.text(name), *contents));
}
