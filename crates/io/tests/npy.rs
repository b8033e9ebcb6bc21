//! NumPy files, and conversion between the precisions that they bring.

mod common;

use common::{assert_all_fail, complex, matrix, read, real};
use tephrite::{Complex32, Complex64, Precision};
use tephrite_io::AnyMatrix;

fn npy(descr: &str, fortran_order: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': {descr}, 'fortran_order': {fortran_order}, 'shape': {shape}, }}\n");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data].concat()
}

#[test]
fn orders_and_ranks() {
    let read = |order, shape, data: &[u8]| read("a.npy", npy("'|u1'", order, shape, data)).unwrap();
    assert_eq!(read("False", "(2, 3)", &[1, 2, 3, 4, 5, 6]), real(&[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]));
    assert_eq!(read("True", "(2, 3)", &[1, 2, 3, 4, 5, 6]), real(&[[1.0, 3.0, 5.0], [2.0, 4.0, 6.0]]));
    assert_eq!(read("False", "(2,)", &[1, 2]), real(&[[1.0], [2.0]]));
    assert_eq!(read("False", "()", &[7]), real(&[[7.0]]));
}

#[test]
fn element_types_and_byte_orders() {
    let read = |descr: &str, data: &[u8]| read("a.npy", npy(&format!("'{descr}'"), "False", "(1,)", data));
    for size in [1, 2, 4, 8] {
        let minus_two = (-2_i64).to_le_bytes();
        assert_eq!(read(&format!("<i{size}"), &minus_two[..size]).unwrap(), real(&[[-2.0]]));
        assert_eq!(read(&format!(">u{size}"), &200_u64.to_be_bytes()[8 - size..]).unwrap(), real(&[[200.0]]));
    }
    assert_eq!(read("|b1", &[1]).unwrap(), real(&[[1.0]]));
    assert_eq!(read("<f2", &[0, 0x3e]).unwrap(), AnyMatrix::F32(matrix(&[[1.5]])));
    assert_eq!(read(">f4", &1.5_f32.to_be_bytes()).unwrap(), AnyMatrix::F32(matrix(&[[1.5]])));
    let pair = [1_f64, 2.0].map(f64::to_be_bytes).concat();
    assert_eq!(read(">c16", &pair).unwrap(), complex(&[[(1.0, 2.0)]]));
}

#[test]
fn every_spelling_that_numpy_reads() {
    let data = [1_f64, 2.0].map(f64::to_ne_bytes).concat();
    for descr in ["'=f8'", "'f8'", "'<d'", "'d'", "'|f8'", "'float64'", "u'<f8'", "\"<f8\""] {
        for shape in ["(1L, 2L)", "(1,2,)", "( 1 , 2 )"] {
            assert_eq!(
                read("a.npy", npy(descr, "False", shape, &data)).unwrap(),
                real(&[[1.0, 2.0]]),
                "{descr}"
            );
        }
    }
    let read = |descr, data: &[u8]| read("a.npy", npy(descr, "False", "(1L,)", data)).unwrap();
    assert_eq!(read("'<D'", &data), complex(&[[(1.0, 2.0)]]));
    assert_eq!(read("'>f'", &1.5_f32.to_be_bytes()), AnyMatrix::F32(matrix(&[[1.5]])));
    assert_eq!(
        [read("'b'", &[255]), read("'B'", &[255]), read("'?'", &[1])],
        [-1.0, 255.0, 1.0].map(|x| real(&[[x]]))
    );
}

#[test]
fn faults_are_named() {
    let with_nan = [1.0, 2.0, f32::NAN, 4.0].map(f32::to_le_bytes).concat();
    let cases = [
        (Vec::new(), "empty"),
        (b"1,2\n3,4\n".to_vec(), "not a .npy file"),
        (b"\x93NUMPY\x02\x00\xff\xff\xff\xff".to_vec(), "malformed"),
        (npy("'<f4'", "False", "(2, 2)", &with_nan), "row 2, column 1 is NaN"),
        (npy("'<f4'", "True", "(2, 2)", &with_nan), "row 1, column 2 is NaN"),
        (npy("'<f8'", "False", "(4000, 4000)", &[0; 20]), "truncated: it holds 2 of"),
        (npy("'<f8'", "False", "(1,)", &[0; 9]), "more data"),
        (npy("'<f8'", "False", "(0, 3)", &[]), "empty (0 x 3)"),
        (npy("'<f8'", "False", "(1, 1, 1)", &[0; 8]), "3 dimensions"),
        (npy("'<f4'", "False", "(10000000, 10000000)", &[]), "needs 363.8 TiB"),
        (npy("'<f8'", "False", "(4294967296, 4294967296)", &[]), "of memory"),
        (npy("'<f8'", "None", "(1,)", &[0; 8]), "malformed"),
        (npy("'<f8'", "False", "(-1,)", &[0; 8]), "malformed"),
        (npy("'<g'", "False", "(1,)", &[0; 16]), "'<g' is not supported"),
        (npy("'|O'", "False", "(1,)", &[]), "'|O' is not supported"),
        (npy("[('a', '<f8')]", "False", "(1,)", &[0; 8]), "named fields"),
    ];
    assert_all_fail("a.npy", &cases);
}

#[test]
fn conversions_widen_exactly_and_narrow_with_care() {
    let (a, b) = (real(&[[0.1, 2.0]]), AnyMatrix::C32(matrix(&[[Complex32::new(1.0, 2.0)]])));
    assert_eq!(a.common_precision(&b), Precision::C64);
    assert_eq!(b.common_precision(&b), Precision::C32);
    assert_eq!(a.clone().into_matrix::<Complex64>().unwrap()[(0, 0)], Complex64::new(0.1, 0.0));
    assert_eq!(a.into_matrix::<f32>().unwrap(), matrix(&[[0.1, 2.0]]));
    assert!(b.into_matrix::<f64>().unwrap_err().to_string().contains("is complex"));
    let overflow = real(&[[1.0, 1e300]]).into_matrix::<f32>().unwrap_err().in_file("a.csv");
    assert_eq!(
        overflow.to_string(),
        "a.csv: the entry in row 1, column 2 overflows single precision (1e300)"
    );
}
