//! Systems that cannot be solved: the exit code, the message, and the files left behind.

use crate::support::Folder;

const FILES: &[(&str, &str)] = &[
    ("good.csv", "2,1\n1,3"),
    ("ones.csv", "1,1,1\n1,1,1\n1,1,1"),
    ("twos.csv", "2,2\n2,2"),
    ("indefinite.csv", "1,2\n2,1"),
    ("lopsided.csv", "4,2\n1,3"),
    ("tiny.csv", "1e-200,0\n0,1e-200"),
    ("large.csv", "1e308,1e308\n0,1e308"),
    ("large_b.csv", "1e200\n1e200"),
    ("wide.csv", "1,2,3\n4,5,6"),
    ("row.csv", "1.5,2.5"),
    ("nan.csv", "1,2\n3,nan"),
    ("short.mtx", "%%MatrixMarket matrix array real general\n2 2\n1\n2\n3\n"),
    ("vast.mtx", "%%MatrixMarket matrix coordinate real general\n9000000 9000000 1\n1 1 1\n"),
    ("x.csv", "an earlier result"),
];

#[track_caller]
fn assert_all_fail(code: i32, cases: &[(&str, &str)]) {
    let folder = Folder::with(FILES);
    for (arguments, cause) in cases {
        let output = if arguments.contains("-o ") { "" } else { "-o x.csv" };
        folder.run(&format!("solve {arguments} {output} --json")).assert_fails(code, cause);
        assert_eq!(folder.text("x.csv"), "an earlier result", "{arguments}");
        assert_eq!(folder.path("").read_dir().unwrap().count(), FILES.len(), "{arguments}");
    }
}

#[test]
fn a_system_without_a_solution_exits_with_1() {
    assert_all_fail(
        1,
        &[
            ("ones.csv --trace t.json", "ones.csv: the matrix is singular: the pivot of column 2"),
            ("twos.csv", "twos.csv: the matrix is singular: the pivot of column 2"),
            ("indefinite.csv --method cholesky", "not positive definite: the pivot of column 2"),
            ("lopsided.csv --method cholesky", "not symmetric in row 2, column 1"),
            ("tiny.csv large_b.csv", "leaves the range"),
            ("large.csv tiny.csv", "leaves the range"),
        ],
    );
}

#[test]
fn bad_files_exit_with_2() {
    assert_all_fail(
        2,
        &[
            ("missing.csv", "missing.csv: cannot be read"),
            ("good.xlsx", "good.xlsx: unknown extension"),
            ("nan.csv", "nan.csv: line 2: 'nan' in column 2 is NaN"),
            ("good.csv nan.csv", "nan.csv: line 2"),
            ("short.mtx", "short.mtx: line 5: the file is truncated"),
            ("vast.mtx", "vast.mtx: line 2: a 9000000 x 9000000 matrix"),
            ("wide.csv", "wide.csv: A must be square, but is 2 x 3"),
            ("good.csv ones.csv", "ones.csv: B is 3 x 3, but A has 2 rows"),
            ("good.csv row.csv", "put each right-hand side in a column"),
            ("large.csv", "large.csv: A times a vector of ones overflows"),
        ],
    );
}

#[test]
fn bad_flags_are_refused_before_the_matrix_is_read() {
    assert_all_fail(
        2,
        &[
            ("nan.csv -o x.xlsx", "x.xlsx: unknown extension"),
            ("nan.csv -o nowhere/x.csv", "there is no folder nowhere"),
            ("nan.csv --trace nowhere/t.json", "there is no folder nowhere"),
            ("nan.csv --device abacus", "no device matches \"abacus\""),
        ],
    );
}

#[test]
fn wrong_usage_exits_with_2() {
    let folder = Folder::with(FILES);
    for arguments in
        ["", "solve", "solve good.csv --method svd", "bench gemm", "bench gemm -n 0", "bench gemm -n 4 -p q"]
    {
        assert_eq!(folder.run(arguments).code, Some(2), "{arguments}");
    }
    folder
        .env("TEPHRITE_BLOCK_SIZE", "wide")
        .run("solve good.csv")
        .assert_fails(2, "error: TEPHRITE_BLOCK_SIZE");
}
