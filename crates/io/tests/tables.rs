//! Text tables as other programs write them.

mod common;

use common::{assert_all_fail, assert_all_give, complex, read, real};
use tephrite_io::{ReadOptions, Reader};

#[test]
fn separators_and_line_ends_do_not_matter() {
    let files = [
        "1.5,-2,3\n4,0.5,6\n",
        "1.5, -2, 3,\r\n4, 0.5, 6,\r\n,,,\r\n",
        "\u{feff}1.5;-2;3\r4;0.5;6",
        "1,5;-2;3\n;;\n\n4;0,5;6;\n",
        "1,5\t-2\t3\n4\t0,5\t6\t\n",
        "1.5,\t-2,\t3\n4,\t.5,\t6\n",
        "1.5\t-2\t3\n  \n4 0.5\t6\n",
        "   1.5D+00  -2.0d0   3.\n   +4  5.0E-001 6\n",
        "\"1,5\",\"\u{2212}2\",3\n4, \"0,5\",6\n",
        ",,,\n,1.5,-2,3\n,4,0.5,6\n",
        "# a b c\n% 1 2 3\n1.5 -2 3 # first\n4 0.5 6\n# end\n",
        "# name: A\n# type: matrix\n# rows: 2\n# columns: 3\n 1.5 -2 3\n 4 0.5 6\n\n\n",
    ];
    assert_all_give("a.CSV", &files, &real(&[[1.5, -2.0, 3.0], [4.0, 0.5, 6.0]]));
}

#[test]
fn titles_headers_and_labels_are_skipped() {
    let files = [
        "a,b,c\n1.5,-2,3\n4,0.5,6\n",
        "sep=;\nRun 7;;\nDate;2024-03-01\nRows;2\n;;\na;b;c\nm;-;kg\n1,5;-2;3\n4;0,5;6\n",
        "Stiffness matrix\n1.5 -2 3\n4 0.5 6\n",
        "2 by 3 matrix\n2024-03-01\n1.5 -2 3\n4 0.5 6\n",
        ",0,1,2\n0,1.5,-2,3\n1,4,0.5,6\n",
        ",0,1,2\n7,1.5,-2.0,3.0\n3,4.0,0.5,6.0\n",
        ",a,b,c\n17,1.5,-2,3\n3,4,0.5,6\n",
        ",10,20,30\nx,1.5,-2,3\ny,4,0.5,6\n",
        ",1,2,3\n1,1.5,-2,3\n2,4,0.5,6\n",
        "node,0,1,2\n0,1.5,-2,3\n1,4,0.5,6\n",
        "#,a,b,c\n1,1.5,-2,3\n2,4,0.5,6\n",
        ",,a,b,c\nx,1,1.5,-2,3\nx,2,4,0.5,6\n",
        "   0  1  2\n0  1.5 -2 3\n1  4 0.5 6\n",
        "\"\",\"V1\",\"V2\",\"V3\"\n\"1\",1.5,-2,3\n\"2\",4,0.5,6\n",
        "\"a\" \"b c\" \"d\"\n\"1\" 1.5 -2 3\n\"2\" 4 0.5 6\n",
        "V1\tV2\tV3\n1\t1.5\t-2\t3\n2\t4\t0.5\t6\n",
        "     [,1] [,2] [,3]\n[1,]  1.5   -2    3\n[2,]  4.0  0.5    6\n",
        "name,a,b,c\n\"left, top\",1.5,-2,3\nright 2,4,0.5,6\n",
        "2024-01-01,1.5,-2,3\n2024-01-02,4,0.5,6\n",
        ",\"Force\n(kN)\",b,c\n1,1.5,-2,3\n2,4,0.5,6\n",
        "Stiffness, bridge, draft, by Ann\n,a,b,c\n1,1.5,-2,3\n2,4,0.5,6\n",
        ",Group,Other\na,b,c\n1.5,-2,3\n4,0.5,6\n",
    ];
    assert_all_give("a.txt", &files, &real(&[[1.5, -2.0, 3.0], [4.0, 0.5, 6.0]]));
}

#[test]
fn single_columns() {
    let files = [
        "1.5\n2\n",
        "b\n1.5\n2\n",
        "Load case 2.5\nb\n1.5\n2\n",
        "Load case 2\nnode b\ntop 1.5\nleft 2\n",
        "1,5;\n2;\n",
        "\"1,5\"\n2\n",
        ",0\n0,1.5\n1,2\n",
        "\"x\"\n\"1\" 1.5\n\"2\" 2\n",
    ];
    assert_all_give("b.csv", &files, &real(&[[1.5], [2.0]]));
}

#[test]
fn bytes_become_text_by_their_byte_order_mark() {
    let utf16: Vec<u8> = "\u{feff}ä\tb\r\n1\t2\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(read("a.txt", utf16).unwrap(), real(&[[1.0, 2.0]]));
    assert_eq!(read("a.txt", b"L\xe4nge;b\n1;2\n").unwrap(), real(&[[1.0, 2.0]]));
}

#[test]
fn complex_spellings() {
    let files = [
        " (3+0j)  (1+2j)\n (0-1j)  (-1.5e-03+-4e+00j)\n",
        "3,1+2i\n0-i,-0.0015-4i\n",
        "3,1+2i\n-1i,-1.5e-3-4i\n",
        "3 + 0i   1 + 2i\n0 - 1i  -0.0015 - 4i\n",
        "3+ 0i 1+ 2i\n0- 1i -0.0015- 4i\n",
        "(3.0,0.0) ( 1.0, 2.0)\n(0.,-1.) (-1.5D-03,-4.0)\n",
        "(3.0,0.0),(1.0,2.0)\n(0.,-1.),(-1.5D-03,-4.0)\n",
        "3;1 + 2im\n0-1i;-0,0015-4,0i\n",
    ];
    assert_all_give("z.dat", &files, &complex(&[[(3.0, 0.0), (1.0, 2.0)], [(0.0, -1.0), (-1.5e-3, -4.0)]]));
}

#[test]
fn fortran_drops_the_letter_of_a_long_exponent() {
    assert_all_give("a.dat", &["1.0-100 -0.25+301\n"], &real(&[[1e-100, -0.25e301]]));
    assert_all_give("a.dat", &["1.0-100i\n"], &complex(&[[(1.0, -100.0)]]));
}

#[test]
fn fortran_fields_may_touch_at_a_minus_sign() {
    let files = [
        " 0.1500E+01-0.2000E+01-0.3000E-01\n-0.4000E+01 0.5000E+00 0.6000E+01\n",
        " 1.500-2.000-0.030\n-4.000 0.500 6.000\n",
    ];
    assert_all_give("a.dat", &files, &real(&[[1.5, -2.0, -0.03], [-4.0, 0.5, 6.0]]));
    assert_all_give("a.dat", &["1.500-2.000i\n"], &complex(&[[(1.5, -2.0)]]));
    assert_all_give("a.dat", &["0.1000-100-0.2000-100\n"], &real(&[[0.1e-100, -0.2e-100]]));
}

#[test]
fn an_earlier_file_settles_a_column_of_decimal_commas() {
    let folder = tempfile::tempdir().unwrap();
    let read_after = |earlier: &str, text: &str| {
        let mut reader = Reader::default();
        let [_, later] = [earlier, text].map(|contents| {
            std::fs::write(folder.path().join("a.csv"), contents).unwrap();
            reader.read(folder.path().join("a.csv"), &ReadOptions::default()).unwrap()
        });
        later
    };
    for earlier in ["1;2\n3;4\n", "1,5\t2\n3\t4\n"] {
        assert_eq!(read_after(earlier, "1,5\n-2,25\n"), real(&[[1.5], [-2.25]]));
        assert_eq!(read_after(earlier, "load\n3\n1,5\n"), real(&[[3.0], [1.5]]));
        assert_eq!(read_after(earlier, "x,y\n1,5\n"), real(&[[1.0, 5.0]]));
    }
    for earlier in ["1,2\n3,4\n", "1.5;2\n3;4\n"] {
        assert_eq!(read_after(earlier, "1,5\n-2,25\n"), real(&[[1.0, 5.0], [-2.0, 25.0]]));
    }
}

#[test]
fn one_plain_decimal_comma_settles_the_others() {
    assert_all_give("a.csv", &["1,234;2\n3;0,125\n"], &real(&[[1.234, 2.0], [3.0, 0.125]]));
    assert_all_give("a.csv", &["1.234;2\n3;0.125\n"], &real(&[[1.234, 2.0], [3.0, 0.125]]));
}

#[test]
fn unusable_values_are_named_with_their_place() {
    let cases = [
        ("1,2\n3,nan\n", "line 2: 'nan' in column 2 is NaN"),
        ("NaN,NaN\n3,4\n", "line 1: 'NaN' in column 1 is NaN"),
        ("a,b\r\n\r\n-Inf,2\r\n", "line 3: '-Inf' in column 1 is infinite"),
        ("1 1e999\n", "'1e999' in column 2 overflows"),
        ("1,2,3\n4,,6\n", "line 2: column 2 is empty"),
        (",2,3\n4,5,6\n7,8,9\n", "line 1: column 1 is empty"),
        ("1,2,\n4,5,6\n", "line 1: column 3 is empty"),
        ("a,b,c\n1,2,\n4,5,\n", "line 2: column 3 is empty"),
        ("1\n\"\"\n3\n", "line 2: column 1 is empty"),
        ("1,2\n#DIV/0!,4\n5,6\n", "line 2: '#DIV/0!'"),
        ("1,2\n####,4\n5,6\n", "line 2: '####'"),
        ("1;2\n(3);4\n", "line 2: '(3)'"),
        ("1 2\n3 4.0-5.0\n", "line 2: '4.0-5.0'"),
        ("1,2\n3,\"4\n", "line 2: a quote is not closed"),
        ("1 2 3\n4 5\n", "line 2: '4 5' has 2 values, but line 1 has 3"),
    ];
    assert_all_fail("a.csv", &cases);
}

#[test]
fn a_faulty_first_row_or_column_does_not_pass_for_names() {
    let cases = [
        ("1,x,3\n4,5,6\n", "line 1: 'x' in column 2"),
        ("x,2,3\n4,5,6\n7,8,9\n", "line 1: 'x' in column 1"),
        ("x 2\n4 5\n", "line 1: 'x' in column 1"),
        ("x,2,3\n", "line 1: 'x'"),
        ("1.5x\n2\n3\n", "line 1: '1.5x'"),
        ("O.5\n2\n3\n", "line 1: 'O.5'"),
        ("NA\n2\n3\n", "line 1: 'NA'"),
        ("1 2 3\n4,5,6\n7,8,9\n", "line 1: '1 2 3'"),
        ("2\n1.5,2\n3,4\n", "line 1: '2' has 1 value"),
        ("$1,2\n$3,4\n", "line 1: '$1'"),
        ("1,2,3\nx,5,6\ny,8,9\n", "line 1: '1' in column 1"),
        ("x 1 2\ny 3 4 5\nz 6 7 8\n", "line 1: 'x 1 2' has 2 values"),
        ("node,b\ntop,about 5\nleft,1\nright,2\n", "line 2: 'about 5' in column 2"),
        (",a,b\nx,,\ny,1,2\nz,3,4\n", "line 2: column 2 is empty"),
    ];
    assert_all_fail("a.csv", &cases);
}

#[test]
fn ambiguous_numbers_are_refused() {
    let cases = [
        ("1;2\n1,234;5\n", "line 2: '1,234' may have a decimal comma or a thousands separator"),
        ("1.234;850\n12.500;3\n", "line 1: '1.234' may have a decimal point or a thousands separator"),
        ("1 -i\ni 3\n", "line 1: '1 -i' may be one entry or two"),
        ("1.234;2,5\n", "'2,5' has a comma, but '1.234' on line 1 has a point"),
        ("\"1,234.5\",2\n3,4\n", "line 1: '1,234.5' in column 1 has thousands separators"),
        ("1 234\t5\n6 789\t1\n", "line 1: '1 234' in column 1 has thousands separators"),
        ("b\n1,5\n2,5\n", "line 2: '1,5' may be one number or two"),
        ("1,5\n2,05\n", "line 2: '2,05' may be one number or two"),
        ("1,5\n0,333333\n", "line 2: '0,333333' may be one number or two"),
        ("1,5\n2\n3\n4\n", "decimal commas"),
        ("1 +2i\n3 -4i\n", "line 1: '1 +2i' may be one entry or two"),
    ];
    assert_all_fail("a.csv", &cases);
    assert_all_fail("b.tsv", &[("1,5\n2,5\n", "may be one number or two")]);
    assert_all_give("a.csv", &["1,5\n2,5\n"], &real(&[[1.0, 5.0], [2.0, 5.0]]));
}

#[test]
fn files_that_hold_no_table_say_so() {
    let cases = [
        ("", "the file is empty"),
        ("\n# nothing\n", "no numbers"),
        ("a,b\n", "no row of numbers"),
        ("PK\u{3}\u{4}\0\0", "not text"),
        ("%%MatrixMarket matrix array real general\n1 1\n5\n", "extension .mtx"),
        ("# name: A\n# type: sparse matrix\n1 1 5\n", "line 2"),
        ("# name: A\n# type: scalar\n5\n# name: b\n# type: scalar\n6\n", "line 5"),
    ];
    assert_all_fail("a.txt", &cases);
}

#[test]
fn rows_far_down_are_read_and_checked_like_the_first() {
    let rows: String = (0..20_000).map(|row| format!("x{row},1.5,2\n")).collect();
    let matrix = read("a.csv", format!("{rows}y,3,4i\n")).unwrap();
    let matrix = matrix.into_matrix::<tephrite::Complex64>().unwrap();
    assert_eq!((matrix.shape(), matrix[(19_999, 0)].re, matrix[(20_000, 1)].im), ((20_001, 2), 1.5, 4.0));
    assert_eq!(read("a.csv", format!("{rows}y,3\n")).unwrap_err().line(), Some(20_001));
}

#[test]
fn touching_fields_take_no_longer_than_separate_ones() {
    let seconds = |field: &str| {
        let start = std::time::Instant::now();
        assert_eq!(read("a.dat", field.repeat(400_000)).unwrap().shape(), (1, 400_000));
        start.elapsed().as_secs_f64()
    };
    assert!(seconds("-1.000") < 20.0 * seconds(" -1.000") + 2.0);
}

#[test]
fn an_enormous_line_is_read_or_quoted_briefly() {
    assert_eq!(read("a.txt", "1.5 ".repeat(300_000)).unwrap().shape(), (1, 300_000));
    for piece in ["(,", "( ", "\" x", "é\u{b}", "1 + "] {
        let message = read("a.txt", format!("1,2\n3,{}", piece.repeat(100_000))).unwrap_err().to_string();
        assert!(message.len() < 500 && !message.contains(char::is_control), "{message}");
    }
}
