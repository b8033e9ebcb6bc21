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
    for (text, shape) in [("0,1\n5,6\n", Any), ("0\n5\n", Rows(7))] {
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
    assert_eq!(read(text, Auto, Any).unwrap_err().kind(), ErrorKind::AmbiguousLabels);
    assert_eq!(read("My matrix\n1 5 6\n2 7 8\n3 1 1\n", Auto, Square).unwrap().shape(), (3, 3));
}

#[test]
fn yes_drops_other_rows_only_if_the_shape_agrees() {
    let expected = common::real(&[[5.0, 6.0], [7.0, 8.0]]);
    for text in
        ["5,6\n7,8\n", "2023,2024\n5,6\n7,8\n", "a,2\n5,6\n7,8\n", "a,b\n5,6\n7,8\n", "a,b\n-,-\n5,6\n7,8\n"]
    {
        assert_eq!(read(text, Yes, Square).unwrap(), expected, "{text:?}");
    }
    assert_eq!(read("1.5x\n2\n3\n", Yes, Rows(3)).unwrap_err().line(), Some(1));
}

#[test]
fn letters_that_are_numbers_may_be_names() {
    for names in ["i,j", "True,False"] {
        let text = format!("{names}\n5,6\n7,8\n");
        assert_eq!(read(&text, Auto, Square).unwrap(), common::real(&[[5.0, 6.0], [7.0, 8.0]]));
        assert_eq!(read(&text, No, Any).unwrap().shape(), (3, 2));
        assert_eq!(read(&text, Auto, Any).unwrap_err().kind(), ErrorKind::AmbiguousHeader);
    }
    assert_eq!(read("I\n5\n7\n", Auto, Any).unwrap(), common::real(&[[5.0], [7.0]]));
    assert_eq!(read("i\n5\n7\n", Auto, Rows(2)).unwrap(), common::real(&[[5.0], [7.0]]));
    assert_eq!(read("i\n5\n", Auto, Rows(2)).unwrap(), common::complex(&[[(0.0, 1.0)], [(5.0, 0.0)]]));
}

#[test]
fn a_header_of_numbers_is_settled_beside_labels_too() {
    let expected = common::real(&[[5.0, 6.0], [7.0, 8.0]]);
    assert_eq!(read("node,0,1\nx,5,6\ny,7,8\n", Auto, Square).unwrap(), expected);
    assert_eq!(read("node,0,1\nx,5,6\ny,7,8\n", Auto, Any).unwrap_err().kind(), ErrorKind::AmbiguousHeader);
    assert_eq!(read("land,2023,2024\nx,5,6\ny,7,8\n", Yes, Any).unwrap(), expected);
}

#[test]
fn an_indented_name_over_whole_numbers_may_be_a_title() {
    let printed = "    b\n5   7\n2  10\n9  13\n";
    assert_eq!(read(printed, Auto, Rows(3)).unwrap_err().kind(), ErrorKind::AmbiguousLabels);
    assert_eq!(read(printed, Yes, Rows(3)).unwrap(), common::real(&[[7.0], [10.0], [13.0]]));
}

#[test]
fn an_empty_header_cannot_take_the_only_column_for_labels() {
    for (text, rows) in [("\"\"\n1\n", &[[1.0]][..]), ("\"\"\n0\n1\n", &[[0.0], [1.0]])] {
        assert_eq!(read(text, Yes, Any).unwrap(), common::real(rows));
    }
}
