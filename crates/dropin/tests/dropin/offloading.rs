//! What goes to the device, and when.

use crate::support::{ALWAYS, NO_HOST_LIBRARY, build, library, linked};

#[test]
fn only_calls_that_can_gain_are_offloaded() {
    let (program, library) = (build("life.c", &["-lopenblas"]), library());
    let device = std::env::var("TEPHRITE_DEVICE").unwrap_or("0".into());
    let errors = |order, mode, device: &str| {
        let settings =
            [("TEPHRITE_PLACEMENT", mode), ("TEPHRITE_DEVICE", device), ("OPENBLAS_NUM_THREADS", "1")];
        program.run(&[order], &[&settings[..], &[("LD_PRELOAD", &library)]].concat()).errors
    };
    let [on_device, on_host] = ["tephrite: dgemm device=1 host=0\n", "tephrite: dgemm device=0 host=1\n"];
    assert_eq!(errors("700", "auto", &device), on_device);
    assert_eq!(errors("8", " Device", &device), on_device);
    assert_eq!(errors("700", "host", &device), on_host);
    let without_one = errors("700", "device", "host");
    assert!(without_one.contains("there is no device") && without_one.ends_with(on_host), "{without_one}");
    // A small call does not even look for the device.
    assert_eq!(errors("100", "", "no such card"), on_host);
    for (errors, cause) in
        [(errors("700", "auto", "no such card"), "no such card"), (errors("8", "yes", ""), "\"yes\"")]
    {
        assert!(
            errors.starts_with("tephrite: warning: ") && errors.contains(cause) && errors.ends_with(on_host)
        );
    }
    assert_eq!(program.run(&["8"], &[("LD_PRELOAD", &library), ("TEPHRITE_STATS", "0")]).errors, "");
}

#[test]
fn notices_are_shown_once() {
    let program = linked("life.c");
    let outcome = program.run(&["threads"], &[ALWAYS, ("TEPHRITE_TEST_HIDE_FP64", "1")]);
    assert!(outcome.warnings() == 1 && outcome.errors.contains("has no FP64"), "{outcome:?}");
    let outcome = program.run(&["threads"], &[("TEPHRITE_OFFLOAD", "always")]);
    assert!(outcome.warnings() == 1 && outcome.errors.contains("set TEPHRITE_PLACEMENT"), "{outcome:?}");
}

#[test]
fn edge_cases_are_right_on_the_device() {
    let outcome = linked("edges.c").run(&[], &[ALWAYS]);
    assert_eq!(outcome.warnings(), 0, "{outcome:?}");
    for counts in ["dgemm device=4 host=0", "zimatcopy device=1 host=0", "dgetrs device=0 host=1"] {
        assert!(outcome.errors.contains(counts), "{outcome:?}");
    }
}

#[test]
fn operands_larger_than_the_device_are_streamed() {
    // One operand alone takes more.
    let outcome = linked("level3.c").run(&[], &[ALWAYS, ("TEPHRITE_DEVICE_MEMORY", "340KiB")]);
    assert_eq!(
        (outcome.errors.matches(" device=16 host=0\n").count(), outcome.warnings()),
        (8, 0),
        "{outcome:?}"
    );
}

#[test]
fn threads_children_and_exit_handlers_get_right_answers() {
    let program = linked("life.c");
    let errors = |point| program.run(&[point], &[ALWAYS, NO_HOST_LIBRARY]).errors;
    assert_eq!(errors("threads"), "tephrite: dgemm device=80 host=0\n");
    assert!(errors("fork").starts_with(&"tephrite: dgemm device=0 host=1\n".repeat(5)));
    assert_eq!(errors("exit"), "tephrite: dgemm device=1 host=2\n");
    assert_eq!(errors("traps"), "tephrite: dgemm device=1 host=0\n");
}

#[test]
fn threads_take_turns_on_a_device_that_holds_only_one_of_their_matrices() {
    let outcome = linked("life.c").run(&["crowd"], &[ALWAYS, ("TEPHRITE_DEVICE_MEMORY", "3MiB")]);
    assert_eq!(outcome.errors, "tephrite: dgesv device=18 host=0\n");
}

#[test]
fn the_program_keeps_its_signal_handlers() {
    let program = linked("life.c");
    program.run(&["signals"], &[("OPENBLAS_NUM_THREADS", "1")]);
    assert_eq!(program.run(&["signals"], &[ALWAYS]).errors, "tephrite: dgemm device=1 host=0\n");
}

#[test]
fn constructors_wait_for_no_thread_whether_or_not_the_device_is_open() {
    let module = build("constructor.c", &["-shared", "-fPIC"]);
    let library = library();
    let settings = [("LD_PRELOAD", &*library), ALWAYS];
    let errors = build("interpreter.c", &[]).run(&[&module.path], &settings).errors;
    assert!(errors.starts_with("tephrite: dgemm device=2 host=2\n"), "{errors}");
}

#[test]
fn children_may_be_forked_while_another_thread_opens_the_device() {
    let errors = linked("life.c").run(&["early fork"], &[ALWAYS]).errors;
    assert!(errors.starts_with("tephrite: dgemm device=0 host=1\n"), "{errors}");
}
