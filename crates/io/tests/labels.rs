//! Columns that are row labels, those that are not, and those that could be either.

mod common;

use common::{assert_all_fail, assert_all_give, complex, real};
use tephrite_io::ExpectedShape::{self, Any, Rows, Square};
use tephrite_io::Labels::{self, Auto, No, Yes};
use tephrite_io::{AnyMatrix, ErrorKind, ReadOptions, Reader, Result};

fn read(text: &str, labels: Labels, shape: ExpectedShape) -> Result<AnyMatrix> {
    common::read_with("a.csv", text, &ReadOptions::default().labels(labels).expected_shape(shape))
}

/// The labels and the caution of the last file.
fn remarks(files: &[&str], shape: ExpectedShape) -> String {
    let (folder, mut reader) = (tempfile::tempdir().unwrap(), Reader::default());
    for text in files {
        std::fs::write(folder.path().join("a.csv"), text).unwrap();
        reader.read(folder.path().join("a.csv"), &ReadOptions::default().expected_shape(shape)).unwrap();
    }
    let labels = reader.row_labels().iter().map(ToString::to_string);
    labels.chain(reader.caution().map(Into::into)).collect::<Vec<_>>().join(" and ")
}

#[test]
fn imaginary_units_are_entries() {
    let (zero, one, i, minus_i) = ((0.0, 0.0), (1.0, 0.0), (0.0, 1.0), (0.0, -1.0));
    let files = ["2,i\n-i,3\n", "2;+j\n-j;3\n", "2 i\n-I 3\n", "a,b\n2,i\n-i,3\n", "x,2,i\ny,-i,3\n"];
    assert_all_give("a.csv", &files, &complex(&[[(2.0, 0.0), i], [minus_i, (3.0, 0.0)]]));
    assert_all_give("a.csv", &["i,0\n0,1\n"], &complex(&[[i, zero], [zero, one]]));
    assert_all_give("a.csv", &["i,1\ni,0\n", "j\t1\nj\t0\n"], &complex(&[[i, one], [i, zero]]));
    assert_all_give("a.csv", &["1,i\n0,i\n"], &complex(&[[one, i], [zero, i]]));
}

#[test]
fn truth_values_are_ones_and_zeros() {
    let files = [
        "treated,dose\nTrue,1\nFalse,0\nTrue,0\n",
        "TRUE;1\nFALSE;0\nTRUE;0\n",
        "1 true\n0 false\n1 false\n",
        "True,True\nFalse,False\nTrue,False\n",
        "x,True,True\ny,False,False\nz,True,False\n",
        "True,True,x\nFalse,False,y\nTrue,False,z\n",
        ",a,b\n0,True,True\n1,False,False\n2,True,False\n",
    ];
    assert_all_give("a.csv", &files, &real(&[[1.0, 1.0], [0.0, 0.0], [1.0, 0.0]]));
}

#[test]
fn what_resembles_a_number_is_a_name_among_other_names() {
    assert_all_give("a.csv", &["i,j,k\n5,6,7\n", "x,i,j\n5,6,7\n"], &real(&[[5.0, 6.0, 7.0]]));
    assert_all_give("a.csv", &["node,b\ntop,5\n2nd,6\nleft,7\n"], &real(&[[5.0], [6.0], [7.0]]));
    let lettered: String = ('a'..='k').map(|letter| format!("{letter},2.5\n")).collect();
    assert_all_give("a.csv", &[&lettered], &real(&[[2.5]; 11]));
}

#[test]
fn labels_may_stand_on_the_right() {
    let files = [
        "5,6,top\n7,8,left\n",
        "a;b;node\n5;6;top\n7;8;left side\n",
        "a,b\n5,6,top\n7,8,left\n",
        "a b node\n5 6 top\n7 8 left\n",
        "5,6,2024-01-01\n7,8,2024-01-02\n",
        "5,6,1 Mar 2024\n7,8,2 Mar 2024\n",
        "x,5,6,top\ny,7,8,left\n",
        ",a,b,node\n0,5,6,top\n1,7,8,left\n",
        "a,b,id\n5,6,1\n7,8,2\n",
        "a,b,Unnamed: 2\n5,6,0\n7,8,1\n",
        "a,b,\n5,6,0\n7,8,1\n",
        ",Unnamed: 0.1,Unnamed: 0,a,b\n0,0,0,5,6\n1,1,1,7,8\n",
    ];
    assert_all_give("a.csv", &files, &real(&[[5.0, 6.0], [7.0, 8.0]]));
}

#[test]
fn a_fault_at_an_edge_does_not_pass_for_a_label() {
    let cases = [
        ("2,x\ny,3\n", "line 1"),
        ("2,I\n-I,3\n", "line 1: 'I' in column 2"),
        ("1,2,x\n4,5,6\n", "line 1: 'x' in column 3"),
        ("1,2,x\n4,5,y\n7,8,9\n", "line 3: '9' in column 3 is a number"),
        ("1,2,NA\n4,5,NA\n", "line 1: 'NA' in column 3"),
        ("1,2,x\n", "'x' is not a number"),
        ("True,x\nFalse,2\nTrue,3\n", "line 1: 'x' in column 2"),
        ("x,1\ny,2\nz,3\nTrue,4\n", "line 4: 'True' in column 1"),
        ("a b id\n5 6 1\n7 8\n", "line"),
        ("New York 1.5 2\nParis 3 4\nRome 5 6\n", "line 1"),
        ("1.5 New York\n3 Paris\n5 Rome\n", "line 1"),
    ];
    assert_all_fail("a.txt", &cases);
}

/// Three rows each, with the reason for doubt. Without the doubtful column they hold `DATA`.
const DOUBTFUL: [(&str, &str); 10] = [
    ("0,5,6,7\n1,8,9,1\n2,3,4,5\n", "counts up"),
    ("node,a,b,c\n1,5,6,7\n2,8,9,1\n3,3,4,5\n", "counts up"),
    ("2001 5 6 7\n2002 8 9 1\n2003 3 4 5\n", "counts up"),
    ("\"7\",5,6,7\n\"2\",8,9,1\n\"9\",3,4,5\n", "alone in being quoted"),
    ("Unnamed: 0,a,b,c\n7,5,6,7\n2,8,9,1\n9,3,4,5\n", "column 1 ('Unnamed: 0': '7', ...) has a name"),
    (",index,a,b,c\n0,7,5,6,7\n1,2,8,9,1\n2,9,3,4,5\n", "column 2 ('index'"),
    ("a,b,c,ID\n5,6,7,7\n8,9,1,2\n3,4,5,9\n", "column 4 ('ID'"),
    ("date,a,b,c\n45352,5,6,7\n45360,8,9,1\n45391,3,4,5\n", "column 1 ('date'"),
    ("site,a,b,c\nnorth,5,6,7\nsouth,8,9,1\nnorth,3,4,5\n", "repeats 'north'"),
    ("5,6,7,yes\n8,9,1,no\n3,4,5,no\n", "repeats 'no'"),
];
const DATA: [[f64; 3]; 3] = [[5.0, 6.0, 7.0], [8.0, 9.0, 1.0], [3.0, 4.0, 5.0]];

#[test]
fn a_doubtful_column_is_settled_by_a_square_shape_or_the_setting() {
    for (text, reason) in DOUBTFUL {
        assert_eq!(read(text, Auto, Square).unwrap(), real(&DATA), "{text:?}");
        assert!(remarks(&[text], Square).starts_with("column"), "{text:?}");
        for shape in [Any, Rows(3)] {
            let error = read(text, Auto, shape).unwrap_err();
            assert!(
                error.kind() == ErrorKind::AmbiguousLabels && error.to_string().contains(reason),
                "{error}"
            );
            assert_eq!(read(text, Yes, shape).unwrap(), real(&DATA), "{text:?}");
            let as_data = read(text, No, shape).map(|matrix| matrix.shape()).map_err(|error| error.kind());
            assert_eq!(
                as_data,
                if reason.contains("repeats") { Err(ErrorKind::Invalid) } else { Ok((3, 4)) }
            );
        }
    }
    assert_eq!(read("a,b,c\n0,5,6\n1,8,9\n2,3,4\n", Auto, Square).unwrap().shape(), (3, 3));
}

#[test]
fn the_setting_also_speaks_where_there_is_no_doubt() {
    let (mixed, numbered) = ("node,u\n12b,5\n7,6\n3,7\n", "id,u\n1,5\n2,6\n3,7\n");
    for text in [mixed, numbered, "x,5\ny,6\n3,7\n", "x,5\ny,6\nz,7\n", ",u\n9,5\n3,6\n4,7\n", "5\n6\n7\n"] {
        assert_eq!(read(text, Yes, Any).unwrap(), real(&[[5.0], [6.0], [7.0]]), "{text:?}");
    }
    assert_eq!(read(numbered, No, Any).unwrap(), real(&[[1.0, 5.0], [2.0, 6.0], [3.0, 7.0]]));
}

#[test]
fn an_index_never_passes_for_a_right_hand_side() {
    for header in ["", ",\n", "\"\",\"\"\n", "node,\n", "node,b\n"] {
        for rows in ["0,7\n1,8\n2,9\n", "1,7.5\n2,8.0\n3,9.5\n", "5,7.5\n2,8.0\n9,9.5\n", "0,7.5\n1,8.0\n"] {
            let (text, count) = (format!("{header}{rows}"), rows.lines().count());
            match read(&text, Auto, Rows(count)) {
                Ok(b) => assert_eq!(b.shape(), (count, 1), "{text:?}"),
                Err(error) => {
                    assert!(
                        error.to_string().contains("row labels") || header == "node,\n",
                        "{text:?}: {error}"
                    )
                }
            }
            assert_eq!(read(&format!(",b\n{rows}"), Auto, Rows(count)).unwrap().shape(), (count, 1));
        }
    }
}

#[test]
fn whole_numbers_that_are_unlike_an_index_are_data() {
    let files = ["0.0,7\n1,8\n2,9\n", "1,4\n3,5\n5,6\n", "1,0.5\n1,1.5\n0,2.5\n", "x,1,4\ny,2,5\nz,3,6\n"];
    for text in files {
        assert_eq!(read(text, Auto, Rows(3)).unwrap().shape(), (3, 2), "{text:?}");
    }
    assert_eq!(read("age,height\n31,1.5\n25,1.7\n47,1.6\n", Auto, Any).unwrap().shape(), (3, 2));
}

#[test]
fn remarks_name_what_was_skipped_or_assumed() {
    let labelled = ",a,node\n0,5,top\n1,6,left\n";
    let both = "column 1 ('0', ...) and column 3 ('node': 'top', ...)";
    assert_eq!(remarks(&[labelled], Any), both);
    assert_eq!(remarks(&[labelled, ",5,6\n,7,8\n"], Any), "");
    assert!(remarks(&["3,5\n7,25\n"], Rows(2)).starts_with("'3,5' was read as two columns"));
    let with_totals = "x,1.5\ny,2.5\nTotal,4\n";
    assert!(remarks(&[with_totals], Any).ends_with("line 3: the last row, 'Total', was read as data"));
    assert!(remarks(&["x,1.5\ny,2.5\nMean,2\n"], Any).contains("'Mean', was read as data"));
    assert!(remarks(&["1.5,2\n,\n2.5,1\n4,4\n"], Any).starts_with("line 2 has only empty cells"));
    assert_eq!(remarks(&["a,b\n,\n1.5,2\n\n2.5,1\n,\n"], Any), "");
    assert_eq!(remarks(&["total,1.5\ny,2.5\n"], Any), "column 1 ('total', ...)");
    assert_eq!(remarks(&["5,6,7\n8,9,1\n", "3,5\n7,25\n"], Rows(2)), "");
}
