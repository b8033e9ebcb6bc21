//! `rcond`, `--refine`, `--mixed`, `--device-memory`, `invert` and `det`.

use serde_json::{Value, json};

use crate::support::{Folder, POCL};

fn table(order: usize, entry: impl Fn(usize, usize) -> f64) -> String {
    let row =
        |row| (0..order).map(|col| format!("{:e}", entry(row, col))).collect::<Vec<_>>().join(",") + "\n";
    (0..order).map(row).collect()
}

fn hilbert(order: usize) -> String {
    table(order, |row, col| 1.0 / (row + col + 1) as f64)
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is no number"))
}

#[test]
fn solve_reports_rcond_and_warns_beyond_working_precision() {
    let folder = Folder::with(&[("fair.csv", &hilbert(4)), ("hopeless.csv", &hilbert(14))]);
    for flags in ["--device host --method lu", "--device host", &format!("--device {POCL} --refine")] {
        let run = folder.run(&format!("solve fair.csv --json {flags}"));
        // Refinement reports that of the scaled matrix, which is a little better.
        let condition = 1.0 / number(&run.json()["rcond"]);
        assert!(if flags.ends_with("refine") {
            condition < 28376.0
        } else {
            (condition - 28375.0).abs() < 1e-3
        });
        assert_eq!(run.stderr, "");
        let run = folder.run(&format!("solve hopeless.csv {flags}"));
        assert!(
            run.output().contains("rcond     ") && run.stderr.contains("singular to working precision"),
            "{}",
            run.stderr
        );
    }
}

#[test]
fn refine_scales_and_bounds_the_errors() {
    let folder = Folder::with(&[("a.csv", "1e-20,2e-20\n3e20,1e20\n"), ("b.csv", "5e-20\n5e20\n")]);
    assert!(folder.run("solve a.csv b.csv").stderr.contains("singular to working precision"));
    let run = folder.run("solve a.csv b.csv --refine -o x.csv --json");
    folder.assert_column("x.csv", &[1.0, 2.0]);
    let (report, found) = (run.json(), &run.json()["refinement"]);
    assert!(number(&report["rcond"]) > 0.1 && run.stderr.is_empty(), "{report}");
    assert_eq!((&found["scaled_rows"], &found["scaled_columns"]), (&json!(true), &json!(false)));
    assert!(
        number(&found["backward_errors"][0]) < 3e-16
            && (1e-17..1e-14).contains(&number(&found["forward_errors"][0]))
    );
    assert!(folder.run("solve a.csv b.csv --refine").output().contains("scaled    rows\nerrors    backward"));
}

#[test]
fn mixed_reports_its_route() {
    let folder = Folder::with(&[
        ("fair.csv", &hilbert(3)),
        ("hard.csv", &hilbert(11)),
        ("twos.csv", "2,2\n2,2\n"),
        ("b.csv", "1\n2\n"),
    ]);
    for flags in ["--device host", &format!("--device {POCL} --method lu")] {
        let report = folder.run(&format!("solve fair.csv --mixed -o x.csv --json {flags}")).json();
        folder.assert_column("x.csv", &[1.0; 3]);
        assert!(
            report["mixed"]["route"] == "refinement" && number(&report["mixed"]["steps"]) > 0.0,
            "{report}"
        );
        folder.run(&format!("solve twos.csv b.csv --mixed {flags}")).assert_fails(1, "singular");
    }
    assert!(
        folder
            .run("solve hard.csv --mixed --method cholesky")
            .output()
            .contains("mixed     full precision after 0 steps")
    );
    assert_eq!(folder.run("solve fair.csv --mixed --refine").code, Some(2));
    folder.run("solve fair.csv --mixed --method qr").assert_fails(2, "do not apply to --method qr");
}

#[test]
fn a_cap_on_device_memory_holds() {
    let a = table(400, |row, col| ((row * row + 3 * col * col * col + row * col) as f64).sin());
    let folder = Folder::with(&[("a.csv", &a)]).env("TEPHRITE_DEVICE", POCL);
    let peak = |folder: &Folder, flags: &str| {
        let report = folder.run(&format!("solve a.csv --json {flags}")).json();
        assert!(report["device"] != "host" && number(&report["residual"]) < 30.0, "{report}");
        number(&report["peak_device_bytes"])
    };
    assert!(peak(&folder, "") > 400.0 * 400.0 * 8.0);
    assert!((5e5..=1048576.0).contains(&peak(&folder, "--device-memory 1MiB")));
    folder.run("solve a.csv --device-memory 4KiB --placement device").assert_fails(2, "capped at 4.0 KiB");
    assert!(folder.run("solve a.csv --device-memory 4KiB").stderr.contains("too little free memory"));
    assert!(folder.run("solve a.csv --device-memory plenty").stderr.contains("use a size such as"));
    assert!(peak(&folder.env("TEPHRITE_DEVICE_MEMORY", "900 kB"), "") <= 9e5);
}

#[test]
fn invert_writes_the_inverse() {
    let files = [
        ("lu.csv", "0,2\n4,0\n"),
        ("definite.csv", "4,2\n2,2\n"),
        ("singular.csv", "2,2\n2,2\n"),
        ("wide.csv", "1,2\n"),
    ];
    for device in ["host", POCL] {
        let folder = Folder::with(&files).env("TEPHRITE_DEVICE", device);
        for (name, method, inverse) in
            [("lu", "lu", [0.0, 0.25, 0.5, 0.0]), ("definite", "cholesky", [0.5, -0.5, -0.5, 1.0])]
        {
            assert_eq!(folder.run(&format!("invert {name}.csv -o x.csv --json")).json()["method"], method);
            let text = folder.text("x.csv");
            let entries: Vec<f64> = text.split([',', '\n']).filter_map(|entry| entry.parse().ok()).collect();
            assert_eq!(entries, inverse);
        }
        let kept = folder.text("x.csv");
        folder.run("invert singular.csv -o x.csv").assert_fails(1, "singular.csv: the matrix is singular");
        folder.run("invert wide.csv -o x.csv").assert_fails(2, "must be square, but is 1 x 2");
        assert_eq!(folder.text("x.csv"), kept);
    }
}

#[test]
fn det_gives_a_sign_and_a_logarithm() {
    let huge = table(5, |row, col| if row == col { -1e200 } else { 0.0 });
    let folder = Folder::with(&[
        ("a.csv", "0,2\n4,1\n"),
        ("z.csv", "2j,0\n0,4\n"),
        ("singular.csv", "1,2\n2,4\n"),
        ("huge.csv", &huge),
        ("lower.csv", "1,0,0\n3e9,1,0\n7,3e9,1\n"),
    ]);
    let det = |name: &str| {
        let report = folder.run(&format!("det {name}.csv --json")).json();
        (report["sign"].clone(), report["log_abs_det"].as_f64().map(|log| log as f32), report["det"].clone())
    };
    assert_eq!(det("a"), (json!(-1.0), Some(8f32.ln()), json!(-8.0)));
    assert_eq!(det("z"), (json!([0.0, 1.0]), Some(8f32.ln()), json!([0.0, 8.0])));
    assert_eq!(det("lower"), (json!(1.0), Some(0.0), json!(1.0)));
    assert_eq!(folder.run("det lower.csv").stderr, "");
    assert_eq!(det("singular"), (json!(0.0), None, json!(0.0)));
    assert_eq!(det("huge"), (json!(-1.0), Some((1000.0 * 10f64.ln()) as f32), Value::Null));
    assert!(folder.run("det huge.csv").output().ends_with("det       sign x 10^1000.000000\n"));
}

#[test]
fn bench_times_the_drivers() {
    let folder = Folder::with(&[]);
    let routines = [
        "getri",
        "potri",
        "trtri",
        "gesvx -k 2",
        "posvx --condition 10",
        "posv-mixed",
        "gesv --in-place",
        "gesv --rcond",
    ];
    for (routine, device) in
        routines.into_iter().flat_map(|routine| [(routine, "host -p c"), (routine, POCL)])
    {
        let report =
            folder.run(&format!("bench {routine} -n 70 --repeats 2 --json --device {device}")).json();
        assert!(report["passed"] == true && number(&report["residual"]) > 0.0, "{report}");
    }
    for (condition, route) in [("1e3", "refinement"), ("1e12", "fallback")] {
        let report =
            folder.run(&format!("bench gesv-mixed -n 200 --repeats 1 --condition {condition} --json")).json();
        assert_eq!(report["mixed"]["route"], route);
    }
    folder.run("bench getri -n 8 --condition 10").assert_fails(2, "--condition does not apply to getri");
}

#[test]
fn doubtful_results_get_a_notice_and_converged_ones_none() {
    let scattered = |row: usize, col: usize| ((row * row + 3 * col * col * col + row * col) as f64).sin();
    let growing = table(60, |row, col| match col {
        59 => 0.5 + row as f64 / 118.0,
        _ => f64::from(row == col) - f64::from(row > col),
    });
    let lopsided = table(60, |row, col| scattered(row, col) * 10f64.powf(col as f64 / 2.0 - 15.0));
    let files = [
        ("growing.csv", &*growing),
        ("lopsided.csv", &lopsided),
        ("twos.csv", "2,2\n2,2\n"),
        ("a.csv", &table(200, scattered)),
    ];
    let folder = Folder::with(&files).env("TEPHRITE_DEVICE", "host");
    for (command, notice) in [
        ("invert growing.csv", ""),
        ("solve lopsided.csv --refine", "the bound on the forward error"),
        ("solve twos.csv --mixed", "may be singular to working precision"),
        ("solve a.csv a.csv --mixed", ""),
        ("invert a.csv", ""),
    ] {
        let run = folder.run(command);
        run.output();
        assert!(
            run.stderr.contains(notice) && run.stderr.is_empty() == notice.is_empty(),
            "{command}: {}",
            run.stderr
        );
    }
}
