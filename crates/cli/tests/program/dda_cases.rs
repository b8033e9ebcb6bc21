//! `tephrite dda` against ADDA's results, read from the files as a user's scripts would.

use std::fs;
use std::path::Path;

use crate::support::{Folder, POCL};

const CASES: &str = include_str!("../data/dda/cases.tsv");

/// The lines of `mueller` below its header.
pub fn mueller_rows(text: &str) -> Vec<Vec<f64>> {
    text.lines().skip(1).map(|line| line.split(' ').map(|number| number.parse().unwrap()).collect()).collect()
}

fn check(case: &str, flags: &str) {
    let fields: Vec<_> = case.split('\t').collect();
    let numbers: Vec<f64> = fields[2..].iter().map(|number| number.parse().unwrap()).collect();
    let folder = Folder::with(&[]);
    for file in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/dda")).unwrap().flatten()
    {
        fs::copy(file.path(), folder.path(file.file_name().to_str().unwrap())).unwrap();
    }
    let summary = folder.run(&format!("dda {} -dir out --json {flags}", fields[1])).json();
    assert_eq!(summary["dipoles"].as_f64(), Some(numbers[0]), "{case}");
    let assert_near = |found: f64, expected: f64, scale: f64| {
        assert!((found - expected).abs() <= 1e-6 * scale, "{} {flags}: {found} is not {expected}", fields[0]);
    };

    for (name, expected) in [("out/CrossSec-X", &numbers[1..3]), ("out/CrossSec-Y", &numbers[3..5])] {
        let name =
            [name, "out/CrossSec-Y", "out/CrossSec"].into_iter().find(|name| folder.path(name).exists());
        let text = folder.text(name.unwrap());
        let value = |label| text.lines().find_map(|line| line.strip_prefix(label)).unwrap().parse().unwrap();
        assert_near(value("Qext\t= "), expected[0], expected[0]);
        assert_near(value("Qabs\t= "), expected[1], expected[0]);
    }
    let rows = mueller_rows(&folder.text("out/mueller"));
    for (theta, &expected) in [0.0, 90.0, 180.0].into_iter().zip(&numbers[5..]) {
        assert_near(rows.iter().find(|row| row[0] == theta).unwrap()[1], expected, expected);
    }
}

fn cases_below(dipoles: usize) -> Vec<&'static str> {
    let is_small = |case: &&str| case.split('\t').nth(2).unwrap().parse::<usize>().unwrap() < dipoles;
    CASES.lines().skip(2).filter(is_small).collect()
}

#[test]
fn the_fft_solver_has_addas_numbers() {
    // The average's 484 iterative solutions would take as long as all the rest.
    let cases: Vec<_> = cases_below(3000).into_iter().filter(|case| !case.contains("avg")).collect();
    assert_eq!(cases.len(), 13);
    cases.iter().for_each(|case| check(case, &format!("--solver fft --device {POCL}")));
}

#[test]
fn the_dense_solver_has_addas_numbers() {
    let cases = cases_below(600);
    assert_eq!(cases.len(), 11);
    cases.iter().for_each(|case| check(case, &format!("--solver dense --device {POCL}")));
}

#[test]
fn the_cpu_alone_has_addas_numbers() {
    let cases = cases_below(1000);
    assert_eq!(cases.len(), 12);
    cases.iter().for_each(|case| check(case, "--device host"));
    check(&cases.iter().find(|case| case.contains("ddscat6")).unwrap().replace("ddscat6", "ddscat7"), "");
}

#[test]
fn an_index_at_which_adda_stalls_converges() {
    let command = "dda -shape ellipsoid 1.5 2 -grid 8 -pol rrc -eq_rad 1 -m 10 0.01 -orient 30 40 60 --json";
    let summary = Folder::with(&[]).env("TEPHRITE_DEVICE", POCL).run(command).json();
    assert!(summary["converged"] == true && summary["residual"].as_f64().unwrap() <= 1e-5, "{summary}");
    // From a dense solution in NumPy.
    assert!((summary["x"]["q_ext"].as_f64().unwrap() - 2.165_826_49).abs() < 1e-3, "{summary}");
}
