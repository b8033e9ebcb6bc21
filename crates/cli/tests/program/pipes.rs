//! Matrices that come from standard input, and go to standard output.

use std::fs::{self, File};
use std::process::{Output, Stdio};

use tephrite::Matrix;

use crate::support::{Folder, Run};

fn folder() -> Folder {
    Folder::with(&[("a.csv", "2,1\n4,4\n"), ("b.csv", "4\n12\n"), ("empty", "")])
}

fn run_with_input(folder: &Folder, arguments: &str, input: impl Into<Stdio>) -> Run {
    let Output { status, stdout, stderr } = folder.command(arguments).stdin(input).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Run { code: status.code(), stdout: text(stdout), stderr: text(stderr) }
}

fn opened(folder: &Folder, name: &str) -> File {
    File::open(folder.path(name)).unwrap()
}

#[test]
fn standard_input_may_have_any_format() {
    let (folder, a) = (folder(), Matrix::from_row_major(vec![2.0, 1.0, 4.0, 4.0], 2, 2).unwrap());
    for name in ["in.npy", "in.mtx", "in.tsv", "in.txt", "in.npy.gz", "in.mtx.gz", "in.csv.gz"] {
        tephrite_io::write(folder.path(name), &a).unwrap();
        let run = run_with_input(&folder, "solve - b.csv -o -", opened(&folder, name));
        assert_eq!(run.output(), "1.0\n2.0\n", "{name}");
        assert!(run.stderr.contains("method    LU"), "{}", run.stderr);
    }
    assert!(!fs::exists(folder.path("-")).unwrap());
}

#[test]
fn one_command_feeds_the_next() {
    let folder = folder();
    let mut first =
        folder.command("invert a.csv -o -").stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let run = run_with_input(&folder, "invert - -o - --json", first.stdout.take().unwrap());
    assert!(first.wait().unwrap().success());
    assert_eq!(run.output(), "2.0,1.0\n4.0,4.0\n");
    assert!(run.stderr.starts_with("{\"format\":\"tephrite-invert\""), "{}", run.stderr);
}

#[test]
fn the_report_stays_on_standard_output_unless_a_file_goes_there() {
    let folder = folder();
    let run = run_with_input(&folder, "solve a.csv - -o x.csv --json", opened(&folder, "b.csv"));
    assert_eq!(run.json()["method"], "lu");
    folder.assert_column("x.csv", &[1.0, 2.0]);
    assert!(folder.run("solve a.csv --trace -").json()["traceEvents"].is_array());
}

#[test]
fn a_stream_serves_one_file_and_a_failure_writes_nothing() {
    let folder = folder();
    let run = |arguments, input| run_with_input(&folder, arguments, opened(&folder, input));
    run("solve - -", "a.csv").assert_fails(2, "only one file can come from standard input");
    run("eig - -o - --vectors -", "a.csv").assert_fails(2, "only one file can go to standard output");
    run("invert - -o -", "empty").assert_fails(2, "error: -: ");
    run("invert - -o -", "b.csv").assert_fails(2, "must be square");
}
