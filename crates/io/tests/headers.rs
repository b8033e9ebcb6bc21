//! Rows that only the expected shape or the caller can tell from data.

mod common;

use tephrite_io::ExpectedShape::{self, Any, Rows, Square};
use tephrite_io::Header::{self, Auto, No, Yes};
use tephrite_io::{AnyMatrix, ErrorKind, ReadOptions, Result};

fn read(text: &str, header: Header, shape: ExpectedShape) -> Result<AnyMatrix> {
    common::read_with("a.csv", text, &ReadOptions::default().header(header).expected_shape(shape))
}

#[test]
fn column_numbers_are_settled_by_shape_or_setting() {
    let (frame, square, series) = ("0,1\n5,6\n7,8\n", "0,1\n5,6\n", "0\n5\n7\n");
    let cases = [
        (frame, Auto, Square, 2),
        (frame, Yes, Any, 2),
        (frame, No, Square, 3),
        (square, Auto, Square, 2),
        (square, Yes, Square, 1),
        (series, Auto, Rows(2), 2),
        (series, Auto, Rows(3), 3),
        (series, Yes, Rows(3), 3),
        (series, No, Rows(2), 2),
        ("0\n", Auto, Any, 1),
        ("0.0,1.0\n5,6\n7,8\n", Auto, Square, 3),
        ("a,b\n0,1\n5,6\n7,8\n", Auto, Square, 3),
    ];
    for (text, header, shape, rows) in cases {
        assert_eq!(read(text, header, shape).unwrap().shape().0, rows, "{text:?} {header:?} {shape:?}");
    }
    assert_eq!(read(frame, Auto, Square).unwrap(), common::real(&[[5.0, 6.0], [7.0, 8.0]]));
}

#[test]
fn what_stays_unsettled_asks_for_the_flag() {
    for (text, shape) in [("0,1\n5,6\n", Any), ("0\n5\n", Rows(7)), ("rhs\n1 5\n2 7\n", Rows(2))] {
        let error = read(text, Auto, shape).unwrap_err();
        assert_eq!((error.kind(), error.line()), (ErrorKind::AmbiguousHeader, Some(1)));
        assert!(error.to_string().contains("--header yes|no"), "{error}");
    }
}

#[test]
fn a_short_header_over_numbered_rows_may_be_a_title() {
    let text = "left right\n1 5 6i\n2 7 8\n";
    let labelled = common::complex(&[[(5.0, 0.0), (0.0, 6.0)], [(7.0, 0.0), (8.0, 0.0)]]);
    assert_eq!(read(text, Auto, Square).unwrap(), labelled);
    assert_eq!(read(text, No, Any).unwrap().shape(), (2, 3));
    assert_eq!(read("My matrix\n1 5 6\n2 7 8\n3 1 1\n", Auto, Square).unwrap().shape(), (3, 3));
}

#[test]
fn yes_drops_other_rows_only_if_the_shape_agrees() {
    let expected = common::real(&[[5.0, 6.0], [7.0, 8.0]]);
    for text in ["5,6\n7,8\n", "2023,2024\n5,6\n7,8\n", "a,2\n5,6\n7,8\n", "a,b\n5,6\n7,8\n"] {
        assert_eq!(read(text, Yes, Square).unwrap(), expected, "{text:?}");
    }
    assert_eq!(read("1.5x\n2\n3\n", Yes, Rows(3)).unwrap_err().line(), Some(1));
}

#[test]
fn a_named_index_is_settled_by_shape() {
    let text = "node,a,b,c\n0,5,6,7\n1,8,9,1\n2,3,4,5\n";
    let expected = common::real(&[[5.0, 6.0, 7.0], [8.0, 9.0, 1.0], [3.0, 4.0, 5.0]]);
    assert_eq!(read(text, Auto, Square).unwrap(), expected);
    assert!(read(text, Auto, Rows(3)).unwrap_err().to_string().contains("row labels"));
    assert_eq!(read("a,b,c\n0,5,6\n1,8,9\n2,3,4\n", Yes, Square).unwrap().shape(), (3, 3));
}
