//! Which host library gets a call.

use crate::support::{ALWAYS, Built, NO_HOST_LIBRARY, Outcome, build, library, linked};

fn host(name: &str) -> Built {
    build("host.c", &["-shared", "-fPIC", &format!("-DNAME=\"{name}\"")])
}

/// Runs a module that is linked to a host library of its own.
fn interpret(preloaded: &str, named_host: &str) -> Outcome {
    let own = host("the module");
    let module = build("module.c", &["-shared", "-fPIC", &own.path]);
    build("interpreter.c", &[])
        .run(&[&module.path], &[("LD_PRELOAD", preloaded), ("TEPHRITE_HOST_BLAS", named_host)])
}

fn served_by(name: &str) -> String {
    format!("dscal of {name}\nx = 1\nxerbla of {name}: DGEMM  1\n").repeat(2)
}

#[test]
fn a_privately_loaded_library_gets_calls_and_complaints() {
    let outcome = interpret(&library(), "");
    assert_eq!(outcome.out, served_by("the module"));
    assert_eq!(outcome.errors, "tephrite: dscal device=0 host=2\n");
}

/// A module, and the BLAS of its own that it needs.
fn package(name: &str, integer: &str) -> [Built; 2] {
    let flags = ["-shared", "-fPIC", &format!("-DINT={integer}"), &format!("-DNAME=\"{name}\"")];
    let blas = build("searching.c", &flags);
    [build("package.c", &[&flags[..], &[&blas.path]].concat()), blas]
}

#[test]
fn each_caller_reaches_its_own_library_even_where_another_has_lain() {
    let packages = [package("first", "int"), package("wide", "long"), package("last", "int")];
    let (program, paths) = (build("importer.c", &[]), packages.each_ref().map(|[module, _]| &*module.path));
    let without_us = program.run(&paths, &[]).out;
    assert!(
        without_us.contains("wide scales 4294967297 by 0.5\n2\nlast multiplies 1 rows\n"),
        "{without_us}"
    );
    for statistics in ["0", "1"] {
        assert_eq!(
            program.run(&paths, &[("LD_PRELOAD", &library()), ("TEPHRITE_STATS", statistics)]).out,
            without_us
        );
    }
}

#[test]
fn a_caller_with_64_bit_integers_is_passed_on_whatever_the_settings() {
    let ([module, _blas], program) = (package("wide", "long"), build("importer.c", &[]));
    let outcome = program.run(&[&module.path], &[("LD_PRELOAD", &library()), ALWAYS, NO_HOST_LIBRARY]);
    assert_eq!(outcome.out, program.run(&[&module.path], &[]).out);
    assert!(outcome.errors.starts_with("tephrite: dgemm device=0 host=2\n"), "{outcome:?}");
}

#[test]
fn the_variable_names_another_library_or_none() {
    let other = host("another");
    assert_eq!(interpret(&library(), &format!("libm.so.6:{}", other.path)).out, served_by("another"));

    let missing = interpret(&library(), "/no/such/libblas.so");
    assert_eq!((missing.warnings(), missing.errors.contains("/no/such/libblas.so")), (1, true));
    assert_eq!(missing.out, served_by("the module"));

    let own = interpret(&library(), "none");
    assert_eq!(own.out, "x = 2\nx = 2\n");
    assert!(own.errors.starts_with("tephrite: parameter 1 of DGEMM has an illegal value\n"), "{own:?}");
}

#[test]
fn two_copies_of_the_library_do_not_call_each_other_for_ever() {
    let folder = tempfile::tempdir().unwrap();
    let copy = folder.path().join("libblas.so.3").to_str().unwrap().to_owned();
    std::fs::copy(library(), &copy).unwrap();
    for named_host in ["", &library(), &copy] {
        assert_eq!(interpret(&format!("{} {copy}", library()), named_host).out, served_by("the module"));
    }
}

#[test]
fn our_own_routines_serve_a_program_that_has_no_other() {
    assert!(linked("edges.c").run(&[], &[]).errors.contains("tephrite: dgemm device=0 host=4\n"));
    let outcome = linked("level3.c").run(&[], &[NO_HOST_LIBRARY, ("TEPHRITE_PLACEMENT", "host")]);
    assert_eq!(outcome.errors.matches(" device=0 host=16\n").count(), 8, "{outcome:?}");
}

#[test]
fn long_rows_are_copied_whole_and_shifted_in_order() {
    let outcome = linked("rows.c").run(&[], &[]);
    assert!(outcome.errors.contains("tephrite: dcopy device=0 host=24\n"), "{outcome:?}");
}

#[test]
fn the_host_judges_the_arguments_of_a_program_that_has_no_handler() {
    let program = build("lenient.c", &["-lopenblas"]);
    let without_us = program.run(&[], &[]).out;
    assert!(without_us.contains("0 1 -1\n"), "{without_us}");
    assert_eq!(program.run(&[], &[("LD_PRELOAD", &library()), ALWAYS]).out, without_us);
}

#[test]
fn a_private_library_is_found_by_either_kind_of_hash_table() {
    for style in ["-Wl,--hash-style=sysv", "-Wl,--hash-style=gnu"] {
        let host = build("host.c", &["-shared", "-fPIC", "-DNAME=\"it\"", style]);
        let module = build("module.c", &["-shared", "-fPIC", &host.path]);
        let outcome = build("interpreter.c", &[]).run(&[&module.path], &[("LD_PRELOAD", &library())]);
        assert_eq!(outcome.out, served_by("it"));
    }
}
