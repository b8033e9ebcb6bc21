//! Running a test again in another process, with another environment.

use std::env;
use std::ffi::OsStr;
use std::process::{Command, Stdio};

const MARK: &str = "TEPHRITE_SUITE_CHILD";

/// Whether a [`Child`] started this process. If so, the library's log goes to the parent from now on.
pub fn is_child() -> bool {
    let is_child = env::var_os(MARK).is_some();
    if is_child {
        tracing_subscriber::fmt().with_max_level(tracing_subscriber::filter::LevelFilter::DEBUG).init();
    }
    is_child
}

pub struct Child(Command);

impl Child {
    /// `test` is the full name of the calling test, which asks [`is_child`] for its role.
    pub fn of(test: &str) -> Self {
        let mut command = Command::new(env::current_exe().unwrap());
        command.args([test, "--exact", "--nocapture", "--include-ignored"]).env(MARK, "1");
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        Self(command)
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.0.env(name, value);
        self
    }

    /// Asserts that the test passes there and exits with status 0, and returns its log.
    pub fn run(&mut self) -> String {
        self.run_at_once(1).remove(0)
    }

    pub fn run_at_once(&mut self, processes: usize) -> Vec<String> {
        let started: Vec<_> = (0..processes).map(|_| self.0.spawn().unwrap()).collect();
        let ended: Vec<_> = started.into_iter().map(|process| process.wait_with_output().unwrap()).collect();
        let log_of = |output: std::process::Output| {
            let log = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
            assert!(output.status.success() && log.contains(" 1 passed;"), "{}\n{log}", output.status);
            log
        };
        ended.into_iter().map(log_of).collect()
    }
}
