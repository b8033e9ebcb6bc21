//! The files that a command writes, which must cost neither an input nor each other.

use std::fs;
use std::path::{Path, PathBuf};

use tephrite_io::{Draft, is_same_file, is_standard};

use crate::failure::{Failure, Result, unwritable};
use crate::plot;

/// The files that a command names.
#[derive(Clone, Copy)]
pub struct Files<'a> {
    pub a: &'a Path,
    pub b: Option<&'a Path>,
    pub output: Option<&'a Path>,
    pub trace: Option<&'a Path>,
}

impl Files<'_> {
    /// Finds out before the work whether its result can be saved.
    ///
    /// The solution may replace B, as in LAPACK: a loop over time steps wants that, and A X gives B back.
    pub fn check(self) -> Result<()> {
        let Self { a, b, output, trace } = self;
        let clashes = [
            ("--output", output, "the matrix", Some(a)),
            ("--trace", trace, "the matrix", Some(a)),
            ("--trace", trace, "the right-hand sides", b),
            ("--trace", trace, "the result", output),
        ];
        for (flag, written, role, kept) in clashes {
            ensure_apart((flag, written), (role, kept))?;
        }
        Ok(output.map_or(Ok(()), tephrite_io::check_output)?)
    }
}

/// A file that may be written: its flag, what it holds, and its name.
pub type Output<'a> = (&'a str, &'a str, &'a Option<PathBuf>);

/// Finds out before the work whether some matrices, a plot and a trace can be saved, at the cost of no input and of no
/// other result.
pub fn check_results(
    inputs: &[(&str, Option<&Path>)],
    matrices: &[Output],
    drawing: &Option<PathBuf>,
    trace: &Option<PathBuf>,
) -> Result<()> {
    let mut kept = inputs.to_vec();
    for &(flag, role, written) in
        matrices.iter().chain(&[("--plot", "the plot", drawing), ("--trace", "the trace", trace)])
    {
        kept.iter().try_for_each(|&kept| ensure_apart((flag, written.as_deref()), kept))?;
        kept.push((role, written.as_deref()));
    }
    matrices.iter().filter_map(|(.., path)| path.as_deref()).try_for_each(tephrite_io::check_output)?;
    drawing.as_deref().map_or(Ok(()), |path| plot::check_name(path).and_then(|()| Ok(Draft::check(path)?)))
}

/// Refuses the file that a flag writes if it is one that must be kept.
fn ensure_apart((flag, written): (&str, Option<&Path>), (role, kept): (&str, Option<&Path>)) -> Result<()> {
    match written.zip(kept) {
        Some((written, kept)) if is_same_file(written, kept) => {
            let cause = format!("{flag} would replace {role} in {}; name another file", kept.display());
            Err(Failure::bad_input(cause).in_file(written))
        }
        _ => Ok(()),
    }
}

pub fn check_trace(path: &Path) -> Result<()> {
    if is_standard(path) || is_stream(path) { Ok(()) } else { Ok(Draft::check(path)?) }
}

/// Call it after the results are saved and shown, so that its failure does not cost them.
pub fn write_trace(path: &Path, timeline: &str) -> Result<()> {
    if is_standard(path) {
        return crate::console::write_line(timeline);
    }
    if is_stream(path) {
        return fs::write(path, timeline).map_err(unwritable(path));
    }
    Ok(Draft::write(path, |out| out.write_all(timeline.as_bytes()))?.commit()?)
}

/// A pipe or a terminal, such as `/dev/stdout`, is written to and not replaced.
fn is_stream(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|found| !found.is_file() && !found.is_dir())
}
