//! Handing a matrix to its format's writer.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;
use tephrite::{MatRef, Scalar};

use crate::format::{FileType, Format};
use crate::{Draft, Error, Result, is_standard, market, npy, number, table};

/// Checks that [`write()`] could make this file: the extension is known and the folder takes new files.
///
/// It is quick and leaves nothing behind, so call it before a long computation.
pub fn check_output(path: impl AsRef<Path>) -> Result<()> {
    let path = path.as_ref();
    if is_standard(path) {
        return Ok(());
    }
    FileType::of(path).and_then(|_| Draft::check(path)).map_err(|error| error.in_file(path))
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
    if is_standard(path) {
        return match encode(&mut io::stdout().lock(), format, matrix) {
            // A reader such as `head` may leave when it has seen enough.
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Error::writing(error)),
            _ => Ok(()),
        };
    }
    let draft = Draft::write(path, |file| {
        if !gzip {
            return encode(file, format, matrix);
        }
        let mut compressed = GzEncoder::new(file, Compression::default());
        encode(&mut compressed, format, matrix).and_then(|()| compressed.try_finish())
    });
    draft?.commit()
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
