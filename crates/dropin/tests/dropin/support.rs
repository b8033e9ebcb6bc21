//! Building and running the programs.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use tempfile::TempDir;

pub const ALWAYS: (&str, &str) = ("TEPHRITE_PLACEMENT", "device");
pub const NO_HOST_LIBRARY: (&str, &str) = ("TEPHRITE_HOST_BLAS", "none");

/// Cargo does not build a C library for tests by itself.
pub fn library() -> String {
    static BUILT: OnceLock<bool> = OnceLock::new();
    let build = || Command::new(env!("CARGO")).args(["build", "--quiet", "-p", "tephrite-dropin"]).status();
    assert!(BUILT.get_or_init(|| build().unwrap().success()));
    Path::new(env!("CARGO_TARGET_TMPDIR"))
        .with_file_name("debug/libtephrite_blas.so")
        .to_str()
        .unwrap()
        .into()
}

pub struct Built {
    pub path: String,
    _folder: TempDir,
}

/// Compiles a file of `programs`, or any other by its path.
pub fn build(source: &str, flags: &[&str]) -> Built {
    build_with("cc", source, flags)
}

pub fn build_with(compiler: &str, source: &str, flags: &[&str]) -> Built {
    let folder = TempDir::new().unwrap();
    let source = PathBuf::from_iter([env!("CARGO_MANIFEST_DIR"), "tests/programs", source]);
    let path = folder.path().join(source.file_stem().unwrap()).to_str().unwrap().to_owned();
    let mut cc = Command::new(compiler);
    cc.args(["-std=gnu11", "-O1", "-Wall", "-Werror", "-o", &path]).arg(source).args(flags);
    assert!(cc.args(["-lm", "-ldl", "-pthread"]).status().unwrap().success(), "{cc:?}");
    Built { path, _folder: folder }
}

/// With ours as its only BLAS.
pub fn linked(source: &str) -> Built {
    let folder = Path::new(&library()).parent().unwrap().to_str().unwrap().to_owned();
    build(source, &["-L", &folder, "-ltephrite_blas", &format!("-Wl,-rpath,{folder}")])
}

#[derive(Debug)]
pub struct Outcome {
    pub out: String,
    pub errors: String,
}

impl Built {
    /// The program must succeed.
    #[track_caller]
    pub fn run(&self, arguments: &[&str], variables: &[(&str, &str)]) -> Outcome {
        let mut command = Command::new("timeout");
        command.args(["300", "env"]).args(variables.iter().map(|(name, value)| format!("{name}={value}")));
        command.env_remove("LD_LIBRARY_PATH").env("TEPHRITE_STATS", "1").arg(&self.path).args(arguments);
        Outcome::of(command)
    }
}

impl Outcome {
    /// The command must succeed.
    #[track_caller]
    pub fn of(mut command: Command) -> Self {
        let output = command.output().unwrap();
        let [out, errors] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(output.status.success(), "{command:?}: {}\n{out}{errors}", output.status);
        Self { out, errors }
    }

    pub fn warnings(&self) -> usize {
        self.errors.matches("tephrite: warning: ").count()
    }
}
