//! `tephrite tune` and `tephrite warm`. What the search decides is tested on a model, in its own crate.

use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::process::{Command, Stdio};

use crate::support::Folder;
use crate::tuning_file::{NO_DEEP_BATCHES, on_pocl};

#[test]
fn a_search_replaces_unusable_values_and_keeps_the_rest_of_the_file() {
    let (folder, table) = on_pocl();
    let kept = "# mine\nversion = 1\n\n[device.other]\nstranspose.tile = 8 # theirs\n";
    fs::write(folder.path("t.toml"), format!("{kept}{table}\nstranspose.tile = 8 # too few entries\n"))
        .unwrap();
    let run = folder.run("tune --kernel transpose -p s --shape 300x200");
    let line = run.output().lines().last().unwrap();
    assert!(
        line.starts_with("stranspose: ") && line.ends_with(" 0 failed)") && !line.contains("(0 tried"),
        "{line}"
    );
    let text = folder.text("t.toml");
    assert!(
        text.starts_with(kept) && text.contains(" # too few entries") && !text.contains("8 # too"),
        "{text}"
    );
    assert_eq!(folder.run("bench transpose -p s -n 70").stderr, "");
}

#[test]
fn values_that_a_parameter_cannot_take_are_repaired() {
    let (folder, table) = on_pocl();
    let entries = "stranspose.tile = 48 # mine\nstranspose.threads = '256'\nstranspose.tiles = 3";
    fs::write(folder.path("t.toml"), format!("version = 1\n{table}\n{entries}\n")).unwrap();
    let run = folder.run("tune --kernel transpose -p s --shape 300x200");
    assert!(!run.output().contains("found nothing"), "{}", run.stdout);
    // A name that is not understood may be a later release's, so it stays.
    let log = folder.run("bench transpose -p s -n 70").stderr;
    assert!(log.contains("stranspose.tiles is not used") && log.lines().count() == 1, "{log}");
    assert!(folder.text("t.toml").contains(" # mine\n"));
}

#[test]
fn a_tiling_whose_batched_variant_fails_is_replaced() {
    let (folder, table) = on_pocl();
    let folder = folder.env("POCL_EXTRA_BUILD_FLAGS", NO_DEEP_BATCHES).env("TEPHRITE_CACHE_DIR", "cache");
    let entries = "dgemm.portable.large = { depth = 32, per_unit = 1 }";
    fs::write(folder.path("t.toml"), format!("version = 1\n{table}\n{entries}\n")).unwrap();
    let mut child = folder
        .command("tune --kernel gemm -p d --shape 64 --verbose")
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    // The file's values are judged before the first candidate.
    let log = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    let log: Vec<_> = log.take_while(|line| !line.contains("the candidate")).collect();
    child.kill().and_then(|()| child.wait()).unwrap();
    assert!(log.iter().any(|line| line.contains("-DBATCHED=1") && line.contains("-DDEPTH=32")), "{log:?}");
    assert!(folder.text("t.toml").contains("depth = 16, per_unit = 4"), "{}", folder.text("t.toml"));
}

#[test]
fn a_spent_budget_names_what_was_left() {
    let run = on_pocl().0.run("tune --kernel getrf,gemv -p z,h,Z --budget 1e-9");
    assert!(run.output().ends_with("The budget ran out before zgemv.n, zgemv.t, zgetrf\n"), "{}", run.stdout);
}

#[test]
fn ctrl_c_ends_the_search_in_good_order() {
    let (folder, _) = on_pocl();
    let mut child = folder.command("tune").stdout(Stdio::piped()).spawn().unwrap();
    let (mut stdout, mut text) = (BufReader::new(child.stdout.take().unwrap()), String::new());
    stdout.read_line(&mut text).unwrap();
    assert!(
        Command::new("sh").arg("-c").arg(format!("kill -INT {}", child.id())).status().unwrap().success()
    );
    stdout.read_to_string(&mut text).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert!(text.contains("Interrupted before ") && folder.text("t.toml").contains("version = 1"), "{text}");
}

#[test]
fn what_cannot_be_tuned_or_stored_is_refused_at_once() {
    Folder::with(&[]).run("tune").assert_fails(2, "needs an OpenCL device");
    let (folder, _) = on_pocl();
    folder.run("tune --kernel gemv -p h").assert_fails(2, "nothing to tune");
    for arguments in ["--shape 4x0", "--shape 1x2x3x4", "--budget 0", "--budget nan", "--kernel trsm"] {
        assert_eq!(folder.run(&format!("tune {arguments}")).code, Some(2), "{arguments}");
    }
    fs::write(folder.path("t.toml"), "version = 2").unwrap();
    folder.run("tune").assert_fails(2, "version 2");
    assert_eq!(folder.text("t.toml"), "version = 2");
    folder.env("TEPHRITE_TUNING", ".").run("tune").assert_fails(2, "cannot be updated");
}

#[test]
fn after_warming_nothing_is_compiled() {
    let (folder, _) = on_pocl();
    let folder = folder.env("TEPHRITE_TUNING", "").env("TEPHRITE_CACHE_DIR", "cache");
    let compiles = |arguments: &str| {
        let run = folder.run(&format!("{arguments} -p h --verbose"));
        run.output();
        run.stderr.contains("compiling")
    };
    assert!(compiles("warm"));
    assert!(
        !["omatcopy --trans T", "imatcopy --trans T", "lange"]
            .iter()
            .any(|routine| compiles(&format!("bench {routine} -n 99")))
    );
}

#[test]
#[ignore = "it compiles for minutes, so it runs with tests/run --large"]
fn warming_covers_qr_mixed_precision_and_batches() {
    let folder = on_pocl().0.env("TEPHRITE_TUNING", "").env("TEPHRITE_CACHE_DIR", "cache");
    folder.run("warm -p d").output();
    for routine in [
        "gels -n 2000 -k 77",
        "ungqr -n 200",
        "gesv-mixed -n 400",
        "posv-mixed -n 401",
        "potrf-batched -n 50 --batch 9",
        "getrs-batched -n 100 --batch 9",
    ] {
        let run = folder.run(&format!("bench {routine} --repeats 1 --verbose"));
        assert!(
            !run.output().contains("on host") && !run.stderr.contains("compiling"),
            "{routine}: {}",
            run.stderr
        );
    }
}
