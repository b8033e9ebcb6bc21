//! `tephrite dda` loses no old result, and reads no file without end.

use std::fs::{self, File};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Output, Stdio};

use signal_hook::consts::{SIGKILL, SIGXFSZ};

use crate::dda::names_in;
use crate::support::Folder;

/// Runs a script in which `dda` is the program, on the host.
fn shell(folder: &Folder, script: &str) -> Output {
    let program = folder.command("");
    let mut shell = Command::new("sh");
    shell
        .args(["-c", &script.replace("dda ", "\"$0\" dda ")])
        .arg(program.get_program())
        .current_dir(folder.path("."));
    shell.envs(program.get_envs().filter_map(|(name, value)| Some((name, value?)))).output().unwrap()
}

/// Every file of `out` with its text, but for the log of a run that has not finished.
fn finished_run(folder: &Folder) -> Vec<(String, String)> {
    let names = names_in(folder, "out").into_iter().filter(|name| name != "log.unfinished");
    names.map(|name| (name.clone(), folder.text(&format!("out/{name}")))).collect()
}

fn with_old_run() -> (Folder, Vec<(String, String)>) {
    let folder = Folder::with(&[]);
    folder.run("dda -grid 2 -sym no -ntheta 2 -store_int_field -dir out --plot out/light.svg").output();
    let old = finished_run(&folder);
    (folder, old)
}

#[test]
fn a_write_that_fails_leaves_the_old_run_whole() {
    let (folder, old) = with_old_run();
    // The limit lets the log and `mueller` pass, but not the fields.
    let words = "dda -grid 6 -m 2 0 -sym no -ntheta 2 -store_int_field -dir out";
    let refused = shell(&folder, &format!("trap '' XFSZ; ulimit -f 8; exec {words}"));
    assert_eq!(refused.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&refused.stderr).contains("IntField-X: cannot be written"));
    assert_eq!(finished_run(&folder), old);
    assert!(!folder.text("out/log.unfinished").contains("Converged"));

    let killed = shell(&folder, &format!("ulimit -c 0; ulimit -f 8; exec {words}"));
    assert_eq!(killed.status.signal(), Some(SIGXFSZ));
    assert_eq!(finished_run(&folder), old);
}

#[test]
fn a_plot_that_fails_leaves_the_old_one_and_costs_no_result() {
    let (folder, old) = with_old_run();
    let run =
        shell(&folder, "trap '' XFSZ; ulimit -f 8; dda -grid 3 -ntheta 2 -dir new --plot out/light.svg");
    assert_eq!((run.status.code(), finished_run(&folder)), (Some(2), old));
    assert_eq!(names_in(&folder, "new"), ["CrossSec-Y", "log", "mueller"]);
}

#[test]
fn a_signal_while_writing_leaves_the_old_run_and_no_draft() {
    let (folder, old) = with_old_run();
    let mut job =
        folder.command("dda -grid 2 -sym no -ntheta 100000 -dir out").stdout(Stdio::null()).spawn().unwrap();
    let descriptors = format!("/proc/{}/fd", job.id());
    let is_writing = || {
        let mut open =
            fs::read_dir(&descriptors).into_iter().flatten().flatten().flat_map(|fd| fs::metadata(fd.path()));
        open.any(|file| file.is_file() && file.len() > 1 << 20)
    };
    while !is_writing() && job.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    assert!(job.try_wait().unwrap().is_none(), "no writing was seen");
    job.kill().unwrap();
    assert_eq!(job.wait().unwrap().signal(), Some(SIGKILL));
    assert_eq!(finished_run(&folder), old);
}

#[test]
fn old_results_never_lie_beside_a_new_log() {
    let (folder, old) = with_old_run();
    let run = folder.run("dda -grid 3 -dir out");
    assert!(run.code == Some(0) && run.stderr.contains("moved to out/earlier1"), "{}", run.stderr);
    assert_eq!(names_in(&folder, "out"), ["CrossSec-Y", "earlier1", "light.svg", "log", "mueller"]);
    for (name, text) in old.iter().filter(|(name, _)| name != "light.svg") {
        assert_eq!(&folder.text(&format!("out/earlier1/{name}")), text);
    }

    // The same files are simply replaced.
    folder.run("dda -grid 4 -dir out").output();
    assert_eq!(names_in(&folder, "out"), ["CrossSec-Y", "earlier1", "light.svg", "log", "mueller"]);
    assert!(folder.text("out/log").contains("box dimensions: 4x4x4"));
}

#[test]
fn an_input_or_a_folder_in_use_is_refused_before_the_work() {
    let folder = Folder::with(&[("log", "0 0 0\n"), ("voxels.svg", "0 0 0\n")]);
    folder.run("dda -shape read log -dir .").assert_fails(2, "this input would be replaced");
    folder
        .run("dda -shape read voxels.svg --plot ./voxels.svg")
        .assert_fails(2, "this input would be replaced");
    assert_eq!([folder.text("log"), folder.text("voxels.svg")], ["0 0 0\n"; 2]);

    folder.run("dda -grid 2 -save_geom ..").assert_fails(2, "it is not an ordinary file");
    assert!(names_in(&folder, "run000_sphere_g2_m1.5").is_empty());

    fs::create_dir(folder.path("out")).unwrap();
    let other_run = File::open(folder.path("out")).unwrap();
    other_run.lock().unwrap();
    folder.run("dda -grid 2 -dir out").assert_fails(2, "another run is using it");
}

#[test]
fn a_stream_is_read_unless_it_has_no_end() {
    let folder = Folder::with(&[]);
    assert!(shell(&folder, "echo 0 0 0 | dda -shape read /dev/stdin").status.success());
    for script in ["yes 0 0 0 | dda -shape read /dev/stdin", "dda -orient avg /dev/zero"] {
        let run = shell(&folder, &format!("ulimit -v 3000000; {script}"));
        let message = String::from_utf8_lossy(&run.stderr);
        assert!(run.status.code() == Some(2) && message.contains("goes on past 256 MiB"), "{message}");
    }
}
