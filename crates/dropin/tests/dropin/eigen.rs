//! The queries, supports and failures of the eigensolvers, the SVD and QR.

use crate::support::{ALWAYS, NO_HOST_LIBRARY, linked};

#[test]
fn the_device_and_the_cpu_answer_as_lapack() {
    for (source, routine, calls) in [("eigen.c", "dsyevd", 3), ("svd.c", "dgesdd", 2)] {
        let program = linked(source);
        let outcome = program.run(&[], &[ALWAYS, NO_HOST_LIBRARY]);
        assert!(
            outcome.warnings() == 0 && outcome.errors.contains(&format!("{routine} device={calls} host=0")),
            "{outcome:?}"
        );
        assert!(
            program.run(&[], &[NO_HOST_LIBRARY]).errors.contains(&format!("{routine} device=0 host={calls}"))
        );
    }
}

#[test]
fn a_problem_that_does_not_fit_the_device_counts_for_the_host() {
    let outcome = linked("eigen.c").run(&[], &[ALWAYS, NO_HOST_LIBRARY, ("TEPHRITE_DEVICE_MEMORY", "64B")]);
    assert!(outcome.errors.contains("dsyevd device=0 host=3"), "{outcome:?}");
}
