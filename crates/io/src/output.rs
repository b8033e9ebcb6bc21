//! Writing a file so that an existing one is replaced only on success.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::write::GzEncoder;
use tempfile::NamedTempFile;
use tephrite::{MatRef, Scalar};

use crate::format::{FileType, Format};
use crate::{Error, Result, market, npy, number, table};

/// Checks that [`write()`] could make this file: the extension is known and the folder takes new files.
///
/// It is quick and leaves nothing behind, so call it before a long computation.
pub fn check_output(path: impl AsRef<Path>) -> Result<()> {
    let path = path.as_ref();
    FileType::of(path).and_then(|_| Draft::begin(path)).map(drop).map_err(|error| error.in_file(path))
}

/// Writes a matrix in host memory to a file, whose extension gives the format.
///
/// [`read`](crate::read) gives the same values back, so an empty matrix, NaN and infinity are errors.
/// An existing file is replaced only on success and keeps its permissions; symbolic links are followed.
pub fn write<'a, T: Scalar>(path: impl AsRef<Path>, matrix: impl Into<MatRef<'a, T>>) -> Result<()> {
    write_file(path.as_ref(), matrix.into()).map_err(|error| error.in_file(path))
}

fn write_file<T: Scalar>(path: &Path, matrix: MatRef<'_, T>) -> Result<()> {
    let FileType { format, gzip } = FileType::of(path)?;
    let matrix = matrix.on_host().map_err(Error::from_core)?;
    ensure_readable(matrix)?;
    let mut draft = Draft::begin(path)?;
    let file = draft.file.as_file_mut();
    let written = if gzip {
        let mut compressed = GzEncoder::new(file, Compression::default());
        encode(&mut compressed, format, matrix).and_then(|()| compressed.try_finish())
    } else {
        encode(file, format, matrix)
    };
    written.and_then(|()| draft.commit()).map_err(Error::writing)
}

fn ensure_readable<T: Scalar>(matrix: MatRef<'_, T>) -> Result<()> {
    if matrix.is_empty() {
        return Err(Error::invalid("not written, because the matrix is empty"));
    }
    for col in 0..matrix.cols() {
        if let Some(row) = (0..matrix.rows()).find(|&row| !number::is_finite(matrix.get(row, col))) {
            return Err(Error::in_entry(row, col, "is NaN or infinite, so nothing was written"));
        }
    }
    Ok(())
}

fn encode<T: Scalar>(sink: &mut dyn Write, format: Format, matrix: MatRef<'_, T>) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, sink);
    match format {
        Format::Market => market::write(&mut out, matrix),
        Format::Npy => npy::write(&mut out, matrix),
        Format::Table { separator } => table::write(&mut out, separator, matrix),
    }?;
    out.flush()
}

/// A temporary file beside its target, deleted unless committed.
struct Draft {
    file: NamedTempFile,
    target: PathBuf,
}

impl Draft {
    fn begin(path: &Path) -> Result<Self> {
        let target = follow_links(path)?;
        let folder = folder_of(&target);
        if !folder.is_dir() {
            return Err(Error::writing(format_args!("there is no folder {}", folder.display())));
        }
        let permissions = match fs::metadata(&target) {
            Ok(old) if !old.is_file() => return Err(Error::writing("it is not an ordinary file")),
            Ok(old) if old.permissions().readonly() => return Err(Error::writing("it is read-only")),
            Ok(old) => Some(old.permissions()),
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            Err(error) => return Err(Error::writing(error)),
        };
        // tempfile's own files are private to their owner; this one gets the usual permissions.
        let file = tempfile::Builder::new()
            .prefix(".tephrite-")
            .make_in(folder, |name| File::create_new(name))
            .map_err(Error::writing)?;
        if let Some(permissions) = permissions {
            // Some file systems have no permissions to set, which is no reason to lose the result.
            file.as_file().set_permissions(permissions).ok();
        }
        Ok(Self { file, target })
    }

    fn commit(self) -> io::Result<()> {
        self.file.as_file().sync_all()?;
        self.file.persist(self.target)?;
        Ok(())
    }
}

/// Unlike `fs::canonicalize`, this follows a link to a file that does not exist yet.
fn follow_links(path: &Path) -> Result<PathBuf> {
    const MOST_LINKS: usize = 40;
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        match fs::read_link(&path) {
            Ok(destination) => path = folder_of(&path).join(destination),
            Err(_) => return Ok(path),
        }
    }
    Err(Error::writing("its symbolic links form a loop"))
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
