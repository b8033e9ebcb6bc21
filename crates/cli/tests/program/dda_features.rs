//! Directions, matrices, shapes, forces and beams against ADDA 1.5's results, with the files and rows that it writes.

use crate::dda::names_in;
use crate::support::{Folder, POCL};

const CASES: &str = include_str!("../data/dda/cases_2.tsv");

/// The names of a table's columns, and its rows.
pub fn table(text: &str) -> (Vec<&str>, Vec<Vec<f64>>) {
    let (header, rows) = text.split_once('\n').unwrap();
    (header.split(' ').collect(), rows.lines().map(|line| numbers(line).unwrap()).collect())
}

fn numbers(text: &str) -> Option<Vec<f64>> {
    text.trim_matches(['(', ')']).split([' ', ',']).map(|number| number.parse().ok()).collect()
}

/// The numbers on the last line that has this label.
pub fn labelled(text: &str, label: &str) -> Vec<f64> {
    numbers(text.lines().rev().find_map(|line| line.strip_prefix(label)?.strip_prefix("\t= ")).unwrap())
        .unwrap()
}

fn largest(values: &[f64]) -> f64 {
    values.iter().fold(0.0, |largest, value| value.abs().max(largest))
}

/// What the files have for one item of the column `checks`, and the size against which its error counts.
fn look_up(folder: &Folder, place: &str, key: &str) -> (Vec<f64>, f64) {
    let (name, row) = place.split_once(['@', '#']).unwrap_or((place, ""));
    let text = folder.text(&format!("out/{name}"));
    let rows: Vec<_> = text.lines().filter_map(numbers).collect();
    let exactly = |values| (values, 0.0);
    match (key, row) {
        ("rows", _) => exactly(vec![rows.len() as f64]),
        ("first", _) => exactly(rows[0].clone()),
        ("last", _) => exactly(rows[rows.len() - 1].clone()),
        ("sums", _) => exactly((0..rows[0].len()).map(|col| rows.iter().map(|row| row[col]).sum()).collect()),
        (_, "") => (labelled(&text, key), largest(&labelled(&text, key))),
        _ => {
            let (col, angles) =
                (table(&text).0.iter().position(|name| *name == key).unwrap(), numbers(row).unwrap());
            let (row, peers) = match place.contains('@') {
                true => (rows.iter().find(|row| row.starts_with(&angles)).unwrap(), angles.len()..),
                false => (&rows[angles[0] as usize - 1], 4..),
            };
            let is_place = place.contains('#') && col < 3;
            (vec![row[col]], largest(if is_place { &row[..3] } else { &row[peers] }))
        }
    }
}

fn check(case: &str, flags: &str) {
    let fields: Vec<_> = case.split('\t').collect();
    let (id, folder) = (format!("{} {flags}", fields[0]), Folder::with(&[]));
    let summary = folder.run(&format!("dda {} -dir out --json {flags}", fields[1])).json();
    assert_eq!(summary["dipoles"].to_string(), fields[2], "{id}");
    let mut files = names_in(&folder, "out");
    files.retain(|name| name != "log");
    assert_eq!(files.join(","), fields[10], "{id}");

    let x = if fields[10].contains("CrossSec-X") { "CrossSec-X" } else { "CrossSec-Y" };
    let sections = [x, "CrossSec-Y"].map(|file| ["Qext", "Qabs"].map(|name| format!("{file}:{name}")));
    let rows = [0, 90, 180].map(|theta| format!("mueller@{theta}:s11"));
    let columns =
        sections.as_flattened().iter().chain(&rows).zip(&fields[3..10]).filter(|(_, value)| **value != "-");
    let items = fields[11].split(';').map(|item| item.split_once('=').unwrap());
    for (item, expected) in columns.map(|(item, value)| (item.as_str(), *value)).chain(items) {
        let (place, key) = item.split_once(':').unwrap();
        if place == "log" {
            assert!(folder.text("out/log").contains(&format!("\nbox dimensions: {expected}\n")), "{id}");
            continue;
        }
        let ((found, scale), expected) = (look_up(&folder, place, key), numbers(expected).unwrap());
        let is_near = |(found, expected): (&f64, &f64)| (found - expected).abs() <= 1e-8 * scale;
        assert!(
            found.len() == expected.len() && found.iter().zip(&expected).all(is_near),
            "{id}: {item} is {found:?}, not {expected:?}"
        );
    }
}

fn check_all(flags: &str) {
    assert_eq!(CASES.lines().skip(2).inspect(|case| check(case, flags)).count(), 40);
}

fn check_some(ids: &[&str], flags: &str) {
    ids.iter().for_each(|id| {
        check(CASES.lines().find(|case| case.starts_with(&format!("{id}\t"))).unwrap(), flags)
    });
}

#[test]
fn the_fft_solver_has_addas_files() {
    check_all(&format!("--solver fft --product double --device {POCL}"));
}

#[test]
fn the_dense_solver_has_addas_files() {
    check_all("--solver dense --device host");
    check_some(&["igt_near", "anisotropic", "force_total"], &format!("--solver dense --device {POCL}"));
}

#[test]
fn products_in_single_precision_give_all_the_digits() {
    let ids = ["prop_oblique", "dippol_beam", "capsule_gold", "force_stored", "igt_near"];
    check_some(&ids, &format!("--solver fft --product single --device {POCL}"));
}
