//! A device that fails, or is full, at each point of a call in turn.

use crate::support::{ALWAYS, Built, NO_HOST_LIBRARY, Outcome, linked};

/// The outcomes with a failure at operations 1, 2, 3, 5, 8, ... of a kind, until the call has too few.
fn with_failures(program: &Built, arguments: &[&str], kind: &str, setting: (&str, &str)) -> Vec<Outcome> {
    let numbers = std::iter::successors(Some(1), |number| Some(number + (number + 1) / 2));
    let run = |number| {
        let fault = format!("{kind}:{number}");
        program.run(arguments, &[ALWAYS, NO_HOST_LIBRARY, setting, ("TEPHRITE_TEST_FAIL", &fault)])
    };
    numbers
        .map(run)
        .take_while(|outcome| outcome.errors.lines().any(|line| !line.contains(" device=")))
        .collect()
}

#[test]
fn the_host_does_what_is_left_of_level_3() {
    let program = linked("level3.c");
    // gemm, hemm, her2k, trmm and trsm, each with a result that depends on what it replaces.
    for arguments in [["0", "1"], ["1", "4"], ["4", "2"], ["6", "2"], ["7", "5"]] {
        for kind in ["launch", "allocation"] {
            let outcomes = with_failures(&program, &arguments, kind, ("TEPHRITE_DEVICE_MEMORY", "340KiB"));
            assert!(outcomes.iter().all(|outcome| outcome.warnings() == 1), "{outcomes:?}");
            assert!(outcomes[0].errors.ends_with("device=0 host=1\n"), "{outcomes:?}");
            assert!(outcomes.last().unwrap().errors.ends_with("device=1 host=0\n"), "{outcomes:?}");
        }
    }
}

#[test]
fn the_cpu_finishes_a_solve_wherever_the_device_fails() {
    let program = linked("solve.c");
    for (driver, kind) in [("dgesv", "launch"), ("dgesv", "allocation"), ("dposv", "launch")] {
        let outcomes = with_failures(&program, &[driver, "40"], kind, ("TEPHRITE_BLOCK_SIZE", "16"));
        assert!(outcomes.len() > 2, "{outcomes:?}");
        for outcome in outcomes {
            let is_still_used = outcome.errors.contains("dgemm device=1");
            assert_eq!(is_still_used, kind == "allocation", "{outcome:?}");
            assert_eq!((&*outcome.out, outcome.warnings()), ("solved\n", 1), "{outcome:?}");
        }
    }
}

#[test]
fn many_calls_on_a_full_device_give_one_warning() {
    let outcome = linked("life.c").run(&["threads"], &[ALWAYS, ("TEPHRITE_TEST_FAIL", "allocation:1")]);
    assert_eq!(
        (outcome.warnings(), outcome.errors.ends_with("device=0 host=80\n")),
        (1, true),
        "{outcome:?}"
    );
}
