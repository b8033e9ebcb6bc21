//! The table of sources against their text. This sees every branch, also those that only other devices compile.

use std::collections::{BTreeMap, BTreeSet};

use super::*;

/// OpenCL's own names, and the element type that every build is given.
fn is_built_in(name: &str) -> bool {
    ["CLK_", "ELEMENT_", "INT_", "UINT_", "FLT_", "DBL_"].iter().any(|prefix| name.starts_with(prefix))
        || ["OPENCL", "EXTENSION", "INFINITY", "NAN"].contains(&name)
}

/// The names in capitals on a line, outside strings and comments.
fn capitals(line: &str) -> impl Iterator<Item = &str> {
    let code = line.split("//").next().unwrap().split('"').step_by(2);
    code.flat_map(|code| code.split(|c: char| !c.is_alphanumeric() && c != '_')).filter(|word| {
        word != &"T" && word.starts_with(char::is_uppercase) && !word.contains(char::is_lowercase)
    })
}

/// The macros that a program uses and does not define, or tests before it defines them.
fn needs(program: &str) -> BTreeSet<String> {
    let program = program.replace("\\\n", " ");
    let (mut bodies, mut used, mut needed) = (BTreeMap::<_, Vec<_>>::new(), Vec::new(), BTreeSet::new());
    for line in program.lines() {
        let mut names = capitals(line);
        match line.split_whitespace().next() {
            Some("#define") => bodies.entry(names.next().unwrap()).or_default().extend(names),
            Some("#if" | "#elif") => needed.extend(undefined(names.collect(), &bodies)),
            _ => used.extend(names),
        }
    }
    needed.extend(undefined(used, &bodies));
    needed
}

/// What is left of `names` once the macros among them are expanded.
fn undefined<'a>(mut names: Vec<&'a str>, bodies: &BTreeMap<&str, Vec<&'a str>>) -> Vec<String> {
    let mut seen = BTreeSet::new();
    while let Some(name) = names.pop() {
        if seen.insert(name) {
            names.extend(bodies.get(name).into_iter().flatten());
        }
    }
    seen.into_iter()
        .filter(|name| !bodies.contains_key(name) && !is_built_in(name))
        .map(String::from)
        .collect()
}

#[test]
fn each_kernel_declares_the_parameters_that_it_uses() {
    for source in ALL {
        let program = [&[PRELUDE], source.files].concat().concat();
        for name in needs(&program) {
            assert!(source.parameters.contains(&name.as_str()), "{} does not declare {name}", source.name);
        }
        for name in source.parameters {
            assert!(
                program.lines().flat_map(capitals).any(|used| used == *name),
                "{} never mentions {name}",
                source.name
            );
        }
    }
}

#[test]
fn instructions_depend_on_no_parameter() {
    for file in [include_str!("../cl/sm70.cl"), include_str!("../cl/sm80.cl"), include_str!("../cl/sm90.cl")]
    {
        // The second copy counts as a use of every macro.
        assert_eq!(needs(&[PRELUDE, file, &file.replace("#define", "")].concat()), BTreeSet::new());
    }
}

#[test]
fn misspelt_and_late_macros_count_as_needed() {
    let program = "#if LATE\n#define LATE 1 // NOT_THIS\n#define AREA (TILE * TLIE)\nint x = AREA; f(\"NOR_THIS\");\n#endif";
    assert_eq!(needs(program), ["LATE", "TILE", "TLIE"].map(String::from).into());
}

#[test]
fn the_prelude_agrees_on_any_layout() {
    assert!(PRELUDE.contains(&format!("#define ANY_LAYOUT {ANY_LAYOUT}\n")));
}

#[test]
fn a_wrong_list_of_parameters_is_refused_with_the_name() {
    let problem = |given: &[&str]| COPY.check(given).unwrap_err();
    assert_eq!(COPY.check(&["THREADS", "TILE"]), Ok(()));
    assert_eq!(problem(&["TILE"]), "the kernel copy was not given its parameter THREADS");
    assert_eq!(problem(&["TILE", "THREAD"]), "the kernel copy has no parameter THREAD");
    assert_eq!(
        problem(&["TILE", "THREADS", "TILE"]),
        "the kernel copy was given more than one value of TILE"
    );
}
