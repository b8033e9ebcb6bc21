//! Writing a file so that an existing one is replaced only on success, and a killed program leaves nothing behind.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::{Error, Result};

/// The new contents of a file, which take its place at [`Draft::commit`] and vanish otherwise.
///
/// Symbolic links are followed, and an existing file keeps its permissions. To replace several files together,
/// write all of their drafts before committing any.
#[derive(Debug)]
#[must_use = "a draft vanishes unless it is committed"]
pub struct Draft {
    file: File,
    /// Only where the file system cannot make a file without a name.
    name: Option<TempPath>,
    /// As the caller spelt it.
    path: PathBuf,
    target: PathBuf,
}

impl Draft {
    /// Checks that the file could be written. It is quick and leaves nothing behind.
    pub fn check(path: impl AsRef<Path>) -> Result<()> {
        Self::begin(path.as_ref()).map(drop).map_err(unwritable(path.as_ref()))
    }

    /// Puts what `contents` writes on the disk, in the folder of `path`.
    pub fn write(
        path: impl AsRef<Path>,
        contents: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<Self> {
        let written = Self::begin(path.as_ref()).and_then(|draft| {
            let mut out = BufWriter::with_capacity(1 << 16, &draft.file);
            contents(&mut out)?;
            out.into_inner()?.sync_all()?;
            Ok(draft)
        });
        written.map_err(unwritable(path.as_ref()))
    }

    /// Puts the draft in the file's place, in one step.
    pub fn commit(self) -> Result<()> {
        let committed = match self.name {
            Some(name) => name.persist(&self.target).map_err(io::Error::from),
            // A link cannot replace a file, so that takes a name for an instant.
            None => unnamed::link(&self.file, &self.target).or_else(|_| {
                let linked = hidden_beside(&self.target, |name| unnamed::link(&self.file, name))?;
                Ok(linked.1.persist(&self.target)?)
            }),
        };
        committed.map_err(unwritable(&self.path))
    }

    fn begin(path: &Path) -> io::Result<Self> {
        let target = follow_links(path)?;
        let folder = folder_of(&target);
        if !folder.is_dir() {
            return Err(io::Error::other(format!("there is no folder {}", folder.display())));
        }
        let permissions = match fs::metadata(&target) {
            Ok(old) if !old.is_file() => return Err(io::Error::other("it is not an ordinary file")),
            Ok(old) if old.permissions().readonly() => return Err(io::Error::other("it is read-only")),
            Ok(old) => Some(old.permissions()),
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            Err(error) => return Err(error),
        };
        let (file, name) = match unnamed::create_in(folder) {
            Some(file) => (file, None),
            None => hidden_beside(&target, |name| File::create_new(name))
                .map(|(file, name)| (file, Some(name)))?,
        };
        if let Some(permissions) = permissions {
            // Some file systems have no permissions to set, which is no reason to lose the result.
            file.set_permissions(permissions).ok();
        }
        Ok(Self { file, name, path: path.to_owned(), target })
    }
}

/// Whether two paths lead to one file, through any links. The file need not exist yet.
///
/// The second may be `-`, for a file that is read as standard input.
pub fn is_same_file(one: impl AsRef<Path>, other: impl AsRef<Path>) -> bool {
    let place = |path: &Path| {
        let target = follow_links(path).ok()?;
        Some(folder_of(&target).canonicalize().ok()?.join(target.file_name()?))
    };
    let is_standard_input = |path: &Path| {
        let handles = || Some((same_file::Handle::from_path(path).ok()?, same_file::Handle::stdin().ok()?));
        !crate::is_standard(path) && path.is_file() && handles().is_some_and(|(named, given)| named == given)
    };
    if crate::is_standard(&one) || crate::is_standard(&other) {
        return is_standard_input(one.as_ref());
    }
    // Opening a pipe to compare it would wait for its other end.
    if one.as_ref().is_file() && other.as_ref().is_file() {
        same_file::is_same_file(&one, &other).unwrap_or(false)
    } else {
        place(one.as_ref()).is_some_and(|one| Some(one) == place(other.as_ref()))
    }
}

fn unwritable(path: &Path) -> impl Fn(io::Error) -> Error {
    move |error| Error::writing(error).in_file(path)
}

/// tempfile's own files are private to their owner; those that `make` makes get the usual permissions.
fn hidden_beside<F>(target: &Path, make: impl FnMut(&Path) -> io::Result<F>) -> io::Result<(F, TempPath)> {
    Ok(tempfile::Builder::new().prefix(".tephrite-").make_in(folder_of(target), make)?.into_parts())
}

/// Unlike `fs::canonicalize`, this follows a link to a file that does not exist yet.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    const MOST_LINKS: usize = 40;
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        match fs::read_link(&path) {
            Ok(destination) => path = folder_of(&path).join(destination),
            Err(_) => return Ok(path),
        }
    }
    Err(io::Error::other("its symbolic links form a loop"))
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Files with no name, which the system removes however the program ends.
#[cfg(target_os = "linux")]
mod unnamed {
    use std::os::fd::AsRawFd;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags};

    use super::*;

    pub fn create_in(folder: &Path) -> Option<File> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let file = File::from(rustix::fs::open(folder, flags, Mode::from(0o666)).ok()?);
        in_proc(&file).exists().then_some(file)
    }

    pub fn link(file: &File, name: &Path) -> io::Result<()> {
        Ok(rustix::fs::linkat(CWD, in_proc(file), CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }

    /// Linking by the descriptor itself needs privileges.
    fn in_proc(file: &File) -> PathBuf {
        format!("/proc/self/fd/{}", file.as_raw_fd()).into()
    }
}

#[cfg(not(target_os = "linux"))]
mod unnamed {
    use super::*;

    pub fn create_in(_: &Path) -> Option<File> {
        None
    }

    pub fn link(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
