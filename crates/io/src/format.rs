//! What a file's name says about its contents.

use std::path::Path;

use crate::{Error, ErrorKind, Result};

#[derive(Clone, Copy)]
pub(crate) enum Format {
    Market,
    Npy,
    /// The separator is the one written; reading finds it from the contents.
    Table {
        separator: u8,
    },
}

pub(crate) struct FileType {
    pub format: Format,
    pub gzip: bool,
}

impl FileType {
    pub fn of(path: &Path) -> Result<Self> {
        if crate::is_standard(path) {
            return Ok(Self { format: Format::Table { separator: b',' }, gzip: false });
        }
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
        let plain_name = name.strip_suffix(".gz");
        let format = match plain_name.unwrap_or(&name).rsplit_once('.').map(|(_, extension)| extension) {
            Some("mtx") => Format::Market,
            Some("npy") => Format::Npy,
            Some("csv") => Format::Table { separator: b',' },
            Some("tsv") => Format::Table { separator: b'\t' },
            Some("txt" | "dat") => Format::Table { separator: b' ' },
            _ => {
                return Err(Error::new(
                    ErrorKind::UnknownFormat,
                    "unknown extension; use .mtx, .npy, .csv, .tsv, .txt or .dat, with or without .gz",
                ));
            }
        };
        Ok(Self { format, gzip: plain_name.is_some() })
    }
}
