//! Dense matrices in and out of files.
//!
//! The extension picks the format, in any letter case: `.mtx` (Matrix Market), `.npy` (NumPy), or `.csv`,
//! `.tsv`, `.txt` and `.dat` (text tables). A further `.gz` means gzip. A file that could be read in two
//! ways is an [`Error`] that says how to settle it. The name `-` stands for standard input, whose first bytes show
//! its format, or for standard output, which gets a table with commas.
//!
//! ```
//! use tephrite::{Complex64, Matrix};
//! use tephrite_io::{ExpectedShape, ReadOptions};
//!
//! # let folder = tempfile::tempdir()?;
//! # let (input, output) = (folder.path().join("a.csv"), folder.path().join("a.npy"));
//! std::fs::write(&input, "x;y\n1,5;2\n3;4\n")?;
//! let a = tephrite_io::read(&input, &ReadOptions::default().expected_shape(ExpectedShape::Square))?;
//! let a: Matrix<Complex64> = a.into_matrix()?;
//! assert_eq!(a[(0, 0)].re, 1.5);
//! tephrite_io::write(&output, &a)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]

mod any_matrix;
mod cgroup;
mod draft;
mod error;
mod format;
mod input;
mod lines;
mod market;
mod memory;
mod npy;
mod number;
mod options;
mod output;
mod standard;
mod table;

pub use any_matrix::AnyMatrix;
#[doc(hidden)]
pub use draft::{Draft, is_same_file};
pub use error::{Error, ErrorKind, Result};
pub use input::{Reader, read};
#[doc(hidden)]
pub use memory::ensure_memory;
pub use options::{ExpectedShape, Header, Labels, ReadOptions};
pub use output::{check_output, write};
#[doc(hidden)]
pub use standard::is_standard;
pub use table::LabelColumn;
