//! What `-o` and `--trace` may replace, and what is left when they fail.

use std::fs;
use std::os::unix::fs::symlink;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use tephrite::Matrix;

use crate::support::Folder;

const FILES: &[(&str, &str)] =
    &[("a.csv", "2,1\n4,4\n"), ("b.csv", "4\n12\n"), ("t.json", "an earlier trace")];

fn names_in(folder: &Path) -> Vec<String> {
    let entries = folder.read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut names: Vec<_> = entries.collect();
    names.sort();
    names
}

#[test]
fn an_output_replaces_no_input_by_any_path() {
    let folder = Folder::with(FILES);
    fs::create_dir(folder.path("sub")).unwrap();
    fs::hard_link(folder.path("a.csv"), folder.path("hard.csv")).unwrap();
    for (target, link) in [("a.csv", "soft.csv"), ("x.csv", "dangling.json"), (".", "here")] {
        symlink(target, folder.path(link)).unwrap();
    }
    let before = names_in(&folder.path(""));
    let mut cases = vec![
        ("solve a.csv b.csv --trace ./b.csv".to_owned(), "--trace would replace the right-hand sides"),
        ("solve soft.csv -o a.csv".to_owned(), "--output would replace the matrix in soft.csv"),
    ];
    for a in ["a.csv", "sub/../a.csv", "soft.csv", "hard.csv", "here/a.csv"] {
        for command in ["solve", "invert"] {
            cases.push((format!("{command} a.csv -o {a}"), "--output would replace the matrix in a.csv"));
        }
        for command in ["solve", "invert", "det"] {
            cases.push((format!("{command} a.csv --trace {a}"), "--trace would replace the matrix in a.csv"));
        }
    }
    for x in ["x.csv", "sub/../x.csv", "dangling.json", "here/x.csv"] {
        for command in ["solve", "invert"] {
            cases.push((format!("{command} a.csv -o x.csv --trace {x}"), "--trace would replace the result"));
        }
    }
    for (arguments, cause) in cases {
        folder.run(&arguments).assert_fails(2, cause);
        assert!(FILES.iter().all(|(name, text)| folder.text(name) == *text), "{arguments}");
        assert_eq!(names_in(&folder.path("")), before, "{arguments}");
    }
}

#[test]
fn the_solution_may_replace_the_right_hand_sides() {
    let folder = Folder::with(FILES);
    folder.run("solve a.csv b.csv -o b.csv").output();
    folder.assert_column("b.csv", &[1.0, 2.0]);
}

#[test]
fn a_failed_trace_does_not_cost_the_result() {
    let folder = Folder::with(FILES);
    for command in ["solve a.csv b.csv -o x.csv", "invert a.csv -o y.csv", "det a.csv", "bench gemm -n 2"] {
        let run = folder.run(&format!("{command} --json --trace /dev/full"));
        assert!(run.code == Some(2) && run.stderr.contains("/dev/full: cannot be written"), "{}", run.stderr);
        assert!(run.stdout.contains("\"seconds\""), "{command}");
    }
    folder.assert_column("x.csv", &[1.0, 2.0]);
    assert_eq!(folder.text("y.csv"), "1.0,-0.25\n-1.0,0.5\n");
}

#[test]
fn a_trace_that_is_cut_short_leaves_the_earlier_one() {
    let folder = Folder::with(FILES);
    let before = names_in(&folder.path(""));
    let script = "ulimit -f 0; exec \"$0\" det a.csv --device host --trace t.json";
    let mut shell = Command::new("sh");
    let run =
        shell.args(["-c", script, env!("CARGO_BIN_EXE_tephrite")]).current_dir(folder.path("")).output();
    assert!(!run.unwrap().status.success());
    assert_eq!((folder.text("t.json").as_str(), names_in(&folder.path(""))), (FILES[2].1, before));
}

#[test]
fn a_trace_may_go_to_a_pipe_but_not_to_a_folder() {
    let folder = Folder::with(FILES);
    assert!(folder.run("det a.csv --trace /dev/stdout").output().contains("traceEvents"));
    folder.run("det missing.csv --trace .").assert_fails(2, "not an ordinary file");
}

#[test]
fn a_signal_in_mid_write_leaves_nothing_behind() {
    let folder = Folder::with(&[("a.csv", "3")]);
    let b = Matrix::from_fn(1, 1 << 20, |_, col| (col as f64).sin()).unwrap();
    tephrite_io::write(folder.path("b.npy"), &b).unwrap();
    fs::create_dir(folder.path("out")).unwrap();
    let out = folder.path("out").canonicalize().unwrap();
    fs::write(out.join("x.csv.gz"), "an earlier result").unwrap();
    // SIGHUP, SIGINT, SIGKILL and SIGTERM. A shell has its background jobs ignore the first two.
    for signal in [1, 2, 9, 15].into_iter().filter(|&signal| !is_ignored(signal)) {
        let mut child =
            folder.command("solve a.csv b.npy -o out/x.csv.gz").stdout(Stdio::null()).spawn().unwrap();
        while !is_writing_in(child.id(), &out) {
            assert_eq!(child.try_wait().unwrap(), None, "it ended before the signal");
            std::thread::sleep(Duration::from_millis(2));
        }
        Command::new("sh").args(["-c", &format!("kill -{signal} {}", child.id())]).status().unwrap();
        assert_eq!(child.wait().unwrap().signal(), Some(signal));
        assert_eq!(names_in(&out), ["x.csv.gz"]);
        assert_eq!(folder.text("out/x.csv.gz"), "an earlier result");
    }
}

fn is_ignored(signal: i32) -> bool {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:")).unwrap();
    u64::from_str_radix(mask.trim(), 16).unwrap() >> (signal - 1) & 1 == 1
}

fn is_writing_in(process: u32, folder: &Path) -> bool {
    let mut open = fs::read_dir(format!("/proc/{process}/fd")).into_iter().flatten().flatten();
    open.any(|file| {
        fs::read_link(file.path()).is_ok_and(|path| path.starts_with(folder))
            && fs::metadata(file.path()).is_ok_and(|found| found.len() > 0)
    })
}
