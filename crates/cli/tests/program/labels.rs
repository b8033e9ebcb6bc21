//! Tables whose columns may be row labels.

use crate::support::Folder;

const FILES: &[(&str, &str)] = &[
    ("hermitian.csv", "2,i\n-i,3\n"),
    ("trial.csv", "treated,dose\nTrue,1.5\nFalse,2.5\nTrue,4.0\nFalse,1.0\n"),
    ("saved.csv", "Unnamed: 0,u,v\n7,1,1.5\n2,0,2.5\n9,1,4.0\n4,0,1.0\n"),
    ("sites.csv", "site,u,v\nnorth,1,1.5\nsouth,0,2.5\nnorth,1,4.0\nsouth,0,1.0\n"),
    ("line.csv", "t,one\n1,1\n2,1\n3,1\n4,1\n"),
    ("b.csv", "13\n5\n18\n2\n"),
    ("numbered_b.csv", "1,13\n2,5\n3,18\n4,2\n"),
];

#[test]
fn imaginary_units_and_truth_values_are_data() {
    let folder = Folder::with(FILES);
    let det = folder.run("det hermitian.csv --json").json()["det"].clone();
    assert_eq!([det[0].as_f64(), det[1].as_f64()], [Some(5.0), Some(0.0)]);
    assert_eq!(folder.run("solve trial.csv b.csv --method qr -o x.csv").stderr, "");
    folder.assert_column("x.csv", &[10.0, 2.0]);
}

#[test]
fn a_doubtful_column_asks_for_its_own_files_flag_and_is_then_named() {
    let folder = Folder::with(FILES);
    for (files, flag, column) in [
        ("saved.csv b.csv", "--labels", "saved.csv: column 1 ('Unnamed: 0'"),
        ("sites.csv b.csv", "--labels", "sites.csv: column 1 ('site'"),
        ("trial.csv numbered_b.csv", "--b-labels", "numbered_b.csv: column 1"),
    ] {
        let command = format!("solve {files} --method qr -o x.csv");
        folder.run(&command).assert_fails(2, &format!(" {flag} yes"));
        let run = folder.run(&format!("{command} {flag} yes"));
        assert!(run.output().contains(&format!("labels    {column}")), "{}", run.stdout);
        folder.assert_column("x.csv", &[10.0, 2.0]);
    }
    folder.run("solve line.csv numbered_b.csv --method qr -o x.csv --labels no --b-labels yes").output();
    folder.assert_column("x.csv", &[-2.0, 14.5]);
}

#[test]
fn every_command_names_the_labels_in_json() {
    let folder = Folder::with(&[("a.csv", "u,v,node\n2,1,top\n4,4,left\n")]);
    for command in ["solve", "invert", "det"] {
        let report = folder.run(&format!("{command} a.csv --json")).json();
        assert_eq!(report["row_labels"], serde_json::json!([{"file": "a.csv", "column": 3, "name": "node"}]));
    }
}
