//! Opening a file and handing it to its format's reader.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use flate2::read::MultiGzDecoder;

use crate::format::{FileType, Format};
use crate::lines::Lines;
use crate::standard::{is_standard, recognised};
use crate::{AnyMatrix, Error, LabelColumn, ReadOptions, Result, market, npy, table};

/// Reads the matrix in a file, whose extension gives the format.
///
/// The result has at least one entry, and every entry is finite.
pub fn read(path: impl AsRef<Path>, options: &ReadOptions) -> Result<AnyMatrix> {
    Reader::default().read(path, options)
}

/// Reads several files from one source, such as A and B.
///
/// A spreadsheet saves a single column with no separator, so `1,5` could be one number or two. After a table with
/// semicolons or decimal commas, it is one.
#[derive(Clone, Debug, Default)]
pub struct Reader {
    findings: table::Findings,
}

impl Reader {
    /// Like [`read`], in the light of the earlier files.
    pub fn read(&mut self, path: impl AsRef<Path>, options: &ReadOptions) -> Result<AnyMatrix> {
        (self.findings.labels, self.findings.caution) = (Vec::new(), None);
        self.read_file(path.as_ref(), options).map_err(|error| error.in_file(path))
    }

    /// The columns of the last file that were skipped as row labels. Show them, as they may have been meant as data.
    pub fn row_labels(&self) -> &[LabelColumn] {
        &self.findings.labels
    }

    /// A line for the user, if the last file was read in the likelier of two ways.
    pub fn caution(&self) -> Option<&str> {
        self.findings.caution.as_deref()
    }

    fn read_file(&mut self, path: &Path, options: &ReadOptions) -> Result<AnyMatrix> {
        let (format, bytes): (_, Box<dyn Read>) = if is_standard(path) {
            recognised(Box::new(io::stdin())).map_err(Error::reading)?
        } else {
            let FileType { format, gzip } = FileType::of(path)?;
            let file = File::open(path).map_err(Error::reading)?;
            (format, if gzip { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) })
        };
        match format {
            Format::Market => market::read(Lines::new(bytes), options),
            Format::Npy => npy::read(bytes, options),
            Format::Table { separator } => {
                table::read(Lines::new(bytes), separator == b'\t', options, &mut self.findings)
            }
        }
    }
}
