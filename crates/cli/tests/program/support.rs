//! A scratch folder in which the program runs.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;
use tephrite::{Complex64, Matrix};
use tephrite_io::ReadOptions;

/// Selects PoCL by the name of its platform.
pub const POCL: &str = "portable";

pub struct Folder {
    root: TempDir,
    environment: Vec<(&'static str, String)>,
}

pub struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Folder {
    /// The program runs on `host` unless it is told otherwise.
    pub fn with(files: &[(&str, &str)]) -> Self {
        let root = tempfile::tempdir().unwrap();
        for (name, contents) in files {
            fs::write(root.path().join(name), contents).unwrap();
        }
        // The user's own tuning file must neither count nor change.
        let config = root.path().join("config").display().to_string();
        let folder = Self { root, environment: Vec::new() }.env("XDG_CONFIG_HOME", &config);
        folder.env("TEPHRITE_TUNING", "").env("TEPHRITE_DEVICE", "host")
    }

    pub fn env(mut self, name: &'static str, value: &str) -> Self {
        self.environment.push((name, value.to_owned()));
        self
    }

    /// Hides every driver from the OpenCL loader, and leaves the choice of device to the program.
    pub fn without_opencl(self) -> Self {
        fs::create_dir(self.path("vendors")).unwrap();
        self.env("OCL_ICD_VENDORS", "./vendors/").env("OCL_ICD_FILENAMES", "").env("TEPHRITE_DEVICE", "")
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tephrite"));
        command.args(arguments.split_whitespace()).current_dir(self.root.path());
        command.env_remove("TEPHRITE_BLOCK_SIZE").envs(self.environment.clone());
        command
    }

    pub fn run(&self, arguments: &str) -> Run {
        let Output { status, stdout, stderr } = self.command(arguments).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Run { code: status.code(), stdout: text(stdout), stderr: text(stderr) }
    }

    pub fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The file must hold one column with these entries, up to rounding.
    #[track_caller]
    pub fn assert_column(&self, name: &str, expected: &[impl Into<Complex64> + Copy]) {
        let found: Matrix<Complex64> =
            tephrite_io::read(self.path(name), &ReadOptions::default()).unwrap().into_matrix().unwrap();
        assert_eq!(found.shape(), (expected.len(), 1));
        let is_close = |(found, &expected): (&Complex64, &_)| {
            let expected: Complex64 = Into::into(expected);
            (found - expected).norm() <= 1e-12 * expected.norm()
        };
        assert!(found.as_slice().iter().zip(expected).all(is_close), "{found:?}");
    }

    /// The categories of a timeline's slices, each once.
    pub fn trace_categories(&self, name: &str) -> Vec<String> {
        let trace: Value = serde_json::from_str(&self.text(name)).unwrap();
        let events = trace["traceEvents"].as_array().unwrap().iter();
        let mut categories: Vec<_> =
            events.filter_map(|event| Some(event["cat"].as_str()?.to_owned())).collect();
        categories.sort();
        categories.dedup();
        categories
    }
}

impl Run {
    #[track_caller]
    pub fn output(&self) -> &str {
        assert_eq!(self.code, Some(0), "{}{}", self.stdout, self.stderr);
        &self.stdout
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(self.output()).unwrap()
    }

    /// The program must have stopped with this code, and said why in one line.
    #[track_caller]
    pub fn assert_fails(&self, code: i32, cause: &str) {
        let lines: Vec<_> = self
            .stderr
            .lines()
            .filter(|line| !line.starts_with("notice: ") && !line.starts_with("progress: "))
            .collect();
        assert!(matches!(lines[..], [line] if line.contains(cause)), "{:?} lacks {cause:?}", self.stderr);
        assert_eq!((self.code, self.stdout.as_str()), (Some(code), ""), "{}", self.stderr);
    }
}
