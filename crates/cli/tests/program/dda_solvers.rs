//! How `tephrite dda` changes solvers, and what it tells on the way.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::Value;

use crate::support::{Folder, POCL};

/// Makes the dense solver the first choice.
const METAL: &str = "dda -grid 8 -m 10 10 -pol rrc -eq_rad 1 -orient 30 40 60 -ntheta 2 --json";
/// Converges far more slowly than predicted.
const RESONANT: &str = "dda -grid 8 -m 0.01 1 -pol rrc -eq_rad 0.2 -orient 30 40 60 -ntheta 2 --json";

/// The predicted costs depend on the number of cores.
fn on_two_cores() -> Folder {
    let folder = Folder::with(&[]).env("TEPHRITE_DEVICE", POCL);
    folder.env("POCL_CPU_MAX_CU_COUNT", "2").env("POCL_MAX_PTHREAD_COUNT", "2")
}

fn on_a_gpu_that_refuses_the_matrix() -> Folder {
    on_two_cores().env("TEPHRITE_TEST_DEVICE_KIND", "gpu").env("TEPHRITE_TEST_FAIL", "largest:4000000")
}

#[track_caller]
fn assert_same_extinction(found: &Value, words: &str) {
    let expected = Folder::with(&[]).run(words).json();
    let ratio = found["q_ext"].as_f64().unwrap() / expected["q_ext"].as_f64().unwrap();
    assert!((ratio - 1.0).abs() < 1e-3, "{found} differs from {expected}");
}

#[test]
fn the_users_limit_ends_the_work() {
    for (words, solver, iterations) in [
        ("-grid 12 -maxiter 3", "fft", 3),
        ("-grid 4 -m 4 0 -dpl 4 -orient 30 40 60 -maxiter 1 --solver dense", "dense", 2),
    ] {
        let run = on_two_cores().run(&format!("dda {words} --json"));
        let summary: Value = serde_json::from_str(&run.stdout).unwrap();
        assert_eq!(
            (run.code, &summary["solver"], &summary["iterations"]),
            (Some(1), &solver.into(), &iterations.into())
        );
    }
}

#[test]
fn factoring_again_gets_a_notice() {
    let run = Folder::with(&[]).run("dda -grid 8 -m 3 0 -dpl 3 -orient 30 40 60 -eps 10 -ntheta 2 --json");
    assert_eq!(run.json()["converged"], true);
    assert!(run.stderr.contains("the matrix is factored again"), "{}", run.stderr);
}

#[test]
fn the_fft_solver_stands_in_for_a_matrix_that_is_refused() {
    let folder = on_a_gpu_that_refuses_the_matrix();
    let run = folder.run(METAL);
    assert!(run.stderr.starts_with("notice: the dense solver got no memory"), "{}", run.stderr);
    // A GPU of an unknown family counts as slow in double precision.
    assert_eq!((&run.json()["solver"], &run.json()["product"]), (&"fft".into(), &"single".into()));
    assert_same_extinction(&run.json(), METAL);

    folder.run(&format!("{METAL} --solver dense -dir out")).assert_fails(2, "cannot hold 10.8 MiB");
    assert!(folder.text("out/log").contains("\nError: "));
}

#[test]
fn an_iteration_goes_on_where_it_stood_if_the_matrix_is_refused() {
    let folder = on_a_gpu_that_refuses_the_matrix();
    let run = folder.run(&format!("{RESONANT} -dir out"));
    assert_same_extinction(&run.json(), RESONANT);
    let log = folder.text("out/log");
    let (before, after) = log.split_once("the dense solver got no memory").unwrap();
    assert!(before.contains("the dense solver takes over"), "{log}");
    let first = after.lines().find_map(|line| line.strip_prefix("RE_")?.split_once(" = ")).unwrap();
    assert!(first.0.parse::<usize>().unwrap() > 100 && first.1.parse::<f64>().unwrap() < 0.05, "{first:?}");

    // Here the iteration has nothing more to give, and its result stands.
    let run = folder.run("dda -grid 9 -m 1.1 0 -eps 17 -ntheta 2 --json");
    let summary: Value = serde_json::from_str(&run.stdout).unwrap();
    assert!(run.code == Some(1) && run.stderr.contains("got no memory"), "{}", run.stderr);
    assert!(summary["solver"] == "fft" && summary["residual"].as_f64().unwrap() < 1e-14, "{summary}");
}

#[test]
fn the_host_is_named_when_it_factors() {
    let folder = on_two_cores();
    let summary = folder.run("dda -grid 2 -m 10 10 -dir out --json").json();
    assert_eq!((&summary["solver"], &summary["device"]), (&"dense".into(), &"host".into()));
    assert!(folder.text("out/log").contains("\nDevice: host\n"));
    assert_ne!(folder.run("dda -grid 2 --solver dense --json").json()["device"], "host");
}

#[test]
fn a_batch_job_shows_progress_and_leaves_its_history_when_killed() {
    let folder = on_two_cores();
    let mut command = folder.command("dda -grid 32 -m 6 2.9 -orient avg -ntheta 2 --solver fft");
    let mut job = command.stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(job.stderr.take().unwrap()).lines().map_while(Result::ok);
    let has_notice = lines.any(|line| line.contains("`ldr avgpol`"));
    let has_progress = lines.any(|line| line.starts_with("progress: iterating"))
        && lines.any(|line| line.starts_with("progress: iterating"));
    job.kill().and_then(|()| job.wait()).unwrap();
    assert!(has_notice && has_progress);

    let log = folder.text("run000_sphere_g32_m6/log");
    for part in ["\nbox dimensions: 32x32x32\n", "\nNote: averaging", "\nIncident wave: 1\nRE_0"] {
        assert!(log.contains(part), "{log}");
    }
    assert!(!log.contains("Converged"));
}
