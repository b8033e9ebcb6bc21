//! The folder of results. It holds one run: the results and the log of an earlier one stay whole until this one's are.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use tephrite_dda::Lattice;
use tephrite_io::{Draft, is_same_file};

use super::files::{Contents, result_names};
use super::printf::General;
use super::request::Request;
use crate::failure::{Failure, Result, unwritable};

pub const LOG: &str = "log";
/// The log's name while the folder still holds an earlier run.
pub const UNFINISHED_LOG: &str = "log.unfinished";

/// Where the results will go. A folder that was made for them goes again if the work never starts.
pub struct Destination {
    named: Option<PathBuf>,
    is_new: bool,
    lock: Option<File>,
}

/// The folder of a run that has started.
pub struct Folder {
    pub path: PathBuf,
    log: File,
    log_path: PathBuf,
    _lock: Option<File>,
}

impl Destination {
    /// Finds out before the work whether the results can be written.
    pub fn prepare(request: &Request) -> Result<Self> {
        let path = request.folder.as_deref().unwrap_or(Path::new("."));
        let mut destination = Self { named: request.folder.clone(), is_new: !path.exists(), lock: None };
        fs::create_dir_all(path).and_then(|()| tempfile::tempfile_in(path)).map_err(unwritable(path))?;
        if destination.named.is_some() {
            destination.lock = lock(path).inspect_err(|_| destination.is_new = false)?;
            let names =
                earlier_run(path).into_iter().chain([UNFINISHED_LOG.into()]).chain(request.geometry_name());
            names.map(|name| path.join(name)).try_for_each(|old| check_replaceable(&old, request))?;
        }
        Ok(destination)
    }

    /// Without a name, it makes the next of a numbered series, as ADDA does.
    pub fn open(mut self, request: &Request, lattice: Lattice) -> Result<Folder> {
        let path = self.named.take().map_or_else(|| next_of_series(request, lattice), Ok)?;
        request.geometry_name().map_or(Ok(()), |name| Draft::check(path.join(name)))?;
        let log_path = path.join(if earlier_run(&path).is_empty() { LOG } else { UNFINISHED_LOG });
        let log = File::create(&log_path).map_err(unwritable(&log_path))?;
        Ok(Folder { path, log, log_path, _lock: self.lock.take() })
    }
}

impl Drop for Destination {
    fn drop(&mut self) {
        if let Some(path) = self.named.as_ref().filter(|_| self.is_new) {
            fs::remove_dir(path).ok();
        }
    }
}

impl Folder {
    pub fn log(&mut self, lines: &str) -> Result<()> {
        self.log.write_all(format!("{lines}\n").as_bytes()).map_err(unwritable(&self.log_path))
    }

    /// Writes all of the files and ends the log, or changes no result.
    pub fn publish(&mut self, files: Vec<(String, Contents)>, log_tail: &str) -> Result<()> {
        let earlier = earlier_run(&self.path);
        let is_replaced = |name: &String| name == LOG || files.iter().any(|(new, _)| new == name);
        let leaves_some = !earlier.iter().all(is_replaced);
        let drafts = files.into_iter().map(|(name, contents)| Draft::write(self.path.join(name), contents));
        let drafts = drafts.collect::<Result<Vec<_>, _>>().inspect_err(|error| {
            self.log(&format!("Error: {error}")).ok();
        })?;
        self.log(log_tail)?;
        if leaves_some {
            self.set_aside(&earlier)?;
        }
        drafts.into_iter().try_for_each(Draft::commit)?;
        let finished = self.path.join(LOG);
        fs::rename(&self.log_path, &finished).map_err(unwritable(&finished))
    }

    /// What this run would not replace must neither be lost nor pass for its own.
    fn set_aside(&self, names: &[String]) -> Result<()> {
        let aside = create_first_free(1, |number| self.path.join(format!("earlier{number}")))?;
        for name in names.iter().filter(|name| self.path.join(name) != self.log_path) {
            fs::rename(self.path.join(name), aside.join(name)).map_err(unwritable(&aside))?;
        }
        tracing::warn!(
            "an earlier run wrote other files than this one, so it is moved to {}",
            aside.display()
        );
        Ok(())
    }
}

/// Refuses a file that cannot be replaced, or that the run reads, under whatever name.
pub fn check_replaceable(path: &Path, request: &Request) -> Result<()> {
    if request.inputs.iter().any(|input| is_same_file(input, path)) {
        return Err(
            Failure::bad_input("this input would be replaced: send the results elsewhere").in_file(path)
        );
    }
    Ok(Draft::check(path)?)
}

fn earlier_run(folder: &Path) -> Vec<String> {
    result_names().chain([LOG.into()]).filter(|name| folder.join(name).symlink_metadata().is_ok()).collect()
}

/// A file system that has no locks gives none.
fn lock(folder: &Path) -> Result<Option<File>> {
    let Ok(handle) = File::open(folder) else { return Ok(None) };
    match handle.try_lock() {
        Err(TryLockError::WouldBlock) => Err(unwritable(folder)(io::Error::other("another run is using it"))),
        locked => Ok(locked.ok().map(|()| handle)),
    }
}

fn next_of_series(request: &Request, lattice: Lattice) -> Result<PathBuf> {
    let number_of = |entry: fs::DirEntry| {
        let name = entry.file_name().into_string().ok()?;
        name.strip_prefix("run").or(name.strip_prefix("test"))?.split_once('_')?.0.parse::<u32>().ok()
    };
    let entries = fs::read_dir(".").map_err(unwritable(Path::new(".")))?;
    let first = entries.flatten().filter_map(number_of).max().map_or(0, |last| u64::from(last) + 1);
    let (shape, grid) = (&request.shape_name, lattice.grid[0]);
    let index = General((request.indices[0].re * 1e3).round() / 1e3);
    let series = if request.has("-test") { "test" } else { "run" };
    create_first_free(first, |number| format!("{series}{number:03}_{shape}_g{grid}_m{index}").into())
}

fn create_first_free(mut number: u64, path_of: impl Fn(u64) -> PathBuf) -> Result<PathBuf> {
    loop {
        let path = path_of(number);
        match fs::create_dir(&path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => number += 1,
            made => return made.map_err(unwritable(&path)).map(|()| path),
        }
    }
}
