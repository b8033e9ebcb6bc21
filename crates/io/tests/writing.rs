//! What is written, and what happens to the file that was there.

mod common;

use std::fs;

use common::{matrix, written};
use tephrite::Complex64;
use tephrite_io::{ErrorKind, check_output, write};

#[test]
fn text_is_spelled_for_numpy_and_cannot_pass_for_a_header() {
    let counting = matrix(&[[0.0, 1.0], [1e-7, -2.5]]);
    assert_eq!(written("x.csv", &counting), b"0.0,1.0\n1e-7,-2.5\n");
    assert_eq!(written("x.TSV", &counting), b"0.0\t1.0\n1e-7\t-2.5\n");
    let complex = matrix(&[[Complex64::new(1.0, 2.0), Complex64::new(0.0, -1e20)]]);
    assert_eq!(written("x.txt", &complex), b"1.0+2.0j 0.0-1e20j\n");
}

#[test]
fn a_view_is_written_as_it_is_seen() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("x.npy");
    let a = matrix(&[[1.0, 2.0, 3.0].map(|im| Complex64::new(0.0, im))]);
    write(&path, a.view().adjoint().part(1.., ..)).unwrap();
    let bytes = fs::read(path).unwrap();
    assert!(String::from_utf8_lossy(&bytes).contains("(2,"), "a column is one-dimensional");
    assert_eq!(common::read("x.npy", bytes).unwrap(), common::complex(&[[(0.0, -2.0)], [(0.0, -3.0)]]));
}

#[test]
fn a_file_is_replaced_only_on_success() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("x.csv");
    fs::write(&path, "old").unwrap();
    check_output(&path).unwrap();
    let error = write(&path, &matrix(&[[1.0, f64::NAN]])).unwrap_err();
    assert!(error.to_string().contains("row 1, column 2"), "{error}");
    assert_eq!(fs::read(&path).unwrap(), b"old");
    write(&path, &matrix(&[[1.0]])).unwrap();
    assert_eq!(fs::read(&path).unwrap(), b"1.0\n");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn hopeless_outputs_are_refused_early() {
    let folder = tempfile::tempdir().unwrap();
    let check = |name| check_output(folder.path().join(name)).unwrap_err();
    assert_eq!(check("x.xlsx").kind(), ErrorKind::UnknownFormat);
    assert_eq!(check("x.gz").kind(), ErrorKind::UnknownFormat);
    assert!(check("absent/x.csv").to_string().contains("there is no folder"));
    fs::create_dir(folder.path().join("x.csv")).unwrap();
    assert!(check("x.csv").to_string().contains("not an ordinary file"));
}

#[cfg(unix)]
#[test]
fn links_and_permissions_survive() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = tempfile::tempdir().unwrap();
    let [link, target, ordinary] = ["link.csv", "target", "ordinary"].map(|name| folder.path().join(name));
    let mode = |path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    symlink("target", &link).unwrap();
    fs::write(&ordinary, "").unwrap();
    write(&link, &matrix(&[[1.0]])).unwrap();
    assert_eq!(mode(&target), mode(&ordinary));
    fs::set_permissions(&target, fs::Permissions::from_mode(0o640)).unwrap();
    write(&link, &matrix(&[[2.0]])).unwrap();
    assert!(link.is_symlink());
    assert_eq!((mode(&target), fs::read(&target).unwrap()), (0o640, b"2.0\n".to_vec()));
}
