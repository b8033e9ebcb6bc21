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

#[test]
fn an_index_never_passes_for_a_right_hand_side() {
    for header in ["", ",\n", "\"\",\"\"\n", "node,\n", "node,b\n"] {
        for rows in ["0,7\n1,8\n2,9\n", "1,7.5\n2,8.0\n3,9.5\n", "5,7.5\n2,8.0\n9,9.5\n", "0,7.5\n1,8.0\n"] {
            let (text, count) = (format!("{header}{rows}"), rows.lines().count());
            match read(&text, Auto, Rows(count)) {
                Ok(b) => assert_eq!(b.shape(), (count, 1), "{text:?}"),
                Err(error) => assert!(
                    error.to_string().contains("row labels") || header == "node,\n",
                    "{text:?}: {error}"
                ),
            }
            assert_eq!(read(&format!(",b\n{rows}"), Auto, Rows(count)).unwrap().shape(), (count, 1));
        }
    }
    let printed = "    b\n5   7\n2  10\n9  13\n";
    assert_eq!(read(printed, Auto, Rows(3)).unwrap_err().kind(), ErrorKind::AmbiguousHeader);
    assert_eq!(read(printed, Yes, Rows(3)).unwrap(), common::real(&[[7.0], [10.0], [13.0]]));
}

#[test]
fn whole_numbers_that_are_unlike_an_index_are_data() {
    for text in ["0.0,7\n1,8\n2,9\n", "1,4\n2,5\n3,6\n", "1,0.5\n1,1.5\n0,2.5\n", "5,0.5\n-2,1.5\n3,2.5\n"] {
        assert_eq!(read(text, Auto, Rows(3)).unwrap().shape(), (3, 2), "{text:?}");
    }
    assert_eq!(read("0,7.5\n1,8.5\n2,9.5\n", Auto, Any).unwrap().shape(), (3, 2));
}

#[test]
fn an_empty_header_cannot_take_the_only_column_for_labels() {
    for (text, rows) in [("\"\"\n1\n", &[[1.0]][..]), ("\"\"\n0\n1\n", &[[0.0], [1.0]])] {
        assert_eq!(read(text, Yes, Any).unwrap(), common::real(rows));
    }
}
