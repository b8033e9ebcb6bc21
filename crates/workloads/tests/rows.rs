//! Every row of the table.

use std::collections::HashSet;

use tephrite::{Context, ContextOptions};
use tephrite_workloads::{Case, ElementType, Row, table};

/// Each on the host in every type, or if it needs a device, in one type there, since its kernels must be compiled.
fn for_each_row(test: impl Fn(&Context, Row)) {
    let (host, device) =
        (Context::host(), Context::new(&ContextOptions::default().require_opencl(true)).unwrap());
    for row in ElementType::ALL.into_iter().flat_map(table) {
        if row.runs_in(&host) {
            test(&host, row);
        } else if row.runs_in(&device) && row.element == ElementType::Complex {
            test(&device, row);
        }
    }
}

#[test]
fn each_name_has_one_row() {
    let rows = table(ElementType::Double);
    assert_eq!(rows.iter().map(|row| row.name).collect::<HashSet<_>>().len(), rows.len());
}

#[test]
fn each_row_passes_its_check_in_random_forms() {
    for_each_row(|cx, row| {
        for seed in 0..12 {
            assert_eq!(row.run_checked(row.random_case(cx, seed, 40)), Ok(()), "{row}, seed {seed}");
        }
    });
}

#[test]
fn each_check_fails_if_the_routine_has_not_run() {
    for_each_row(|cx, row| {
        // In a shorter vector the first element is the smallest, so that the index 0 would be right.
        let n = if row.name == "iamin" { 1000 } else { 30 };
        let mut workload = row.prepare(Case::new(cx, n)).unwrap();
        assert!(!workload.check().is_ok_and(|check| check.passed), "{row}");
    });
}
