//! Naming the columns that were skipped as row labels, at the top of a report.

use std::fmt;
use std::path::Path;

use serde::Serialize;
use tephrite_io::LabelColumn;

use crate::console::Report;

#[derive(Serialize)]
pub struct Skipped {
    file: String,
    column: usize,
    name: Option<String>,
    #[serde(skip)]
    described: String,
}

#[derive(Serialize)]
pub struct Labelled<R> {
    #[serde(flatten)]
    pub report: R,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub row_labels: Vec<Skipped>,
}

impl Skipped {
    pub fn new(path: &Path, column: &LabelColumn) -> Self {
        let (file, name) = (path.display().to_string(), column.name.clone());
        Self { file, column: column.number, name, described: column.to_string() }
    }
}

impl<R: Report> Report for Labelled<R> {
    const FORMAT: &'static str = R::FORMAT;
    const VERSION: u32 = R::VERSION;
}

impl<R: Report> fmt::Display for Labelled<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Skipped { file, described, .. } in &self.row_labels {
            writeln!(f, "labels    {file}: {described} is skipped")?;
        }
        write!(f, "{}", self.report)
    }
}
