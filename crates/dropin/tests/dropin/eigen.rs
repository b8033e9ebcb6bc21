//! The eigensolvers' queries, supports and failures.

use crate::support::{ALWAYS, NO_HOST_LIBRARY, linked};

#[test]
fn the_device_and_the_cpu_answer_as_lapack() {
    let program = linked("eigen.c");
    let outcome = program.run(&[], &[ALWAYS, NO_HOST_LIBRARY]);
    assert!(outcome.warnings() == 0 && outcome.errors.contains("dsyevd device=3 host=0"), "{outcome:?}");
    assert!(program.run(&[], &[NO_HOST_LIBRARY]).errors.contains("dsyevd device=0 host=3"));
}
