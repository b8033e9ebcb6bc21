//! Reading ADDA's and DDSCAT's geometry files.

use std::path::Path;

use super::heading::{is_title, misplaces_axes};
use super::voxels::{Flaw, LONGEST_SIDE, Voxels};
use crate::Result;
use crate::text::{Line, TextFile, number};

#[derive(Clone, Copy)]
enum Format {
    OneDomain,
    Domains(u16),
    Ddscat { count: f64, count_line: usize },
}

pub(super) fn read(path: &Path) -> Result<Voxels> {
    let file = TextFile::read(path)?;
    let (format, header_lines) = match ddscat_header(&file)? {
        Some(header) => header,
        None => adda_header(&file)?,
    };
    let rows = file.lines().skip(header_lines);
    let margin = rows.clone().next().and_then(|line| line.margin().ok()).unwrap_or(0);
    let cell = |line: Line| format.cell(line, margin).map_err(|cause| file.error(Some(line.number), cause));
    let cells = rows.clone().map(cell).collect::<Result<Vec<_>>>()?;
    if let Format::Ddscat { count, count_line } = format
        && count != cells.len() as f64
    {
        let cause = format!("{count} dipoles are announced, but {} follow", cells.len());
        return Err(file.error(Some(count_line), cause));
    }
    let line_of = |index| rows.clone().nth(index).map(|line| line.number);
    Voxels::from_cells(&cells).map_err(|flaw| match flaw {
        Flaw::Empty => file.error(None, "there are no voxels"),
        Flaw::Repeated { first, again } => file.error(
            line_of(again),
            format_args!("the voxel of line {} is repeated", line_of(first).unwrap_or(0)),
        ),
        Flaw::TooFar(index) => {
            file.error(line_of(index), format_args!("the voxel is {LONGEST_SIDE} cells or more from another"))
        }
    })
}

/// After a title come the count, two axes, the spacings, in version 7 the origin, and the columns' titles.
fn ddscat_header(file: &TextFile) -> Result<Option<(Format, usize)>> {
    let lines: Vec<_> = file.lines().take(12).collect();
    let numbers: Vec<Vec<f64>> = lines.iter().map(|line| line.leading_numbers().collect()).collect();
    let widths: Vec<_> = numbers.iter().map(Vec::len).collect();
    let header_at = |start: usize| match widths[start..] {
        [1, 3, 3, 3, 3, 0, ..] => Some((start, start + 6)),
        [1, 3, 3, 3, 0, ..] | [1, 3, 3, 3, 3, 7, ..] => Some((start, start + 5)),
        [1, 3, 3, 3, 7, ..] => Some((start, start + 4)),
        _ => None,
    };
    // Without its rows, this may be a title that starts with a number, above ADDA's voxels.
    let has_rows = |&(_, end): &(usize, usize)| widths[end..].iter().any(|&width| width > 4);
    let Some((start, end)) = (0..widths.len()).filter_map(header_at).find(has_rows) else { return Ok(None) };
    let spacings = &numbers[start + 3];
    if spacings.iter().any(|&spacing| spacing != spacings[0]) {
        return Err(
            file.error(Some(lines[start + 3].number), "the spacings differ, but voxels must be cubes")
        );
    }
    let format = Format::Ddscat { count: numbers[start][0], count_line: lines[start].number };
    if widths[end - 1] == 0 {
        format.check_names(file, lines[end - 1])?;
    }
    Ok(Some((format, end)))
}

fn adda_header(file: &TextFile) -> Result<(Format, usize)> {
    let (mut format, mut header_lines) = (Format::OneDomain, 0);
    for line in file.lines() {
        let mut fields = line.fields();
        if fields.next().is_some_and(|name| name.eq_ignore_ascii_case("nmat")) {
            let domains = fields.next().and_then(|count| count.parse().ok()).filter(|&count| count > 0);
            let refusal = || file.error(Some(line.number), "Nmat must be a whole number from 1 to 65535");
            format = Format::Domains(domains.ok_or_else(refusal)?);
        } else if line.fields().all(|field| number(field).is_some()) {
            break;
        } else if !is_title(line, format.width()) {
            let cause = format!(
                "{} is not a voxel of whole numbers; if it is a title, start it with #",
                line.quoted()
            );
            return Err(file.error(Some(line.number), cause));
        }
        header_lines += 1;
    }
    file.lines().take(header_lines).try_for_each(|line| format.check_names(file, line))?;
    Ok((format, header_lines))
}

impl Format {
    fn check_names(self, file: &TextFile, line: Line) -> Result<()> {
        if misplaces_axes(line, usize::from(matches!(self, Self::Ddscat { .. })), self.width()) {
            let cause = format!(
                "{} has the columns in another order, but a voxel is {}",
                line.quoted(),
                self.columns()
            );
            return Err(file.error(Some(line.number), cause));
        }
        Ok(())
    }

    /// `margin` is the first row's.
    fn cell(self, line: Line, margin: usize) -> Result<([i32; 3], u16), String> {
        if line.margin().map_err(|cause| format!("{} {cause}", line.quoted()))? != margin {
            return Err(format!("{} starts in another column than the first voxel", line.quoted()));
        }
        let (mut values, mut count) = ([0; 7], 0);
        for field in line.fields() {
            let value = number(field).filter(|&value| f64::from(value as i32) == value);
            let value =
                value.ok_or_else(|| format!("{} must hold only 32-bit whole numbers", line.quoted()))?;
            values[count.min(6)] = value as i32;
            count += 1;
        }
        let (cell, domain, domains) = match (self, count, values) {
            (Self::OneDomain, 3, [x, y, z, ..]) => ([x, y, z], 1, 1),
            (Self::Domains(domains), 4, [x, y, z, domain, ..]) => ([x, y, z], domain, domains),
            (Self::Ddscat { .. }, 7, [_, x, y, z, mx, my, mz]) if mx == my && my == mz => {
                ([x, y, z], mx, u16::MAX)
            }
            (Self::Ddscat { .. }, 7, _) => {
                return Err("the three materials differ, but must be isotropic".into());
            }
            _ => {
                return Err(format!(
                    "{} has {count} numbers, but a voxel is {}",
                    line.quoted(),
                    self.columns()
                ));
            }
        };
        match u16::try_from(domain) {
            Ok(domain) if (1..=domains).contains(&domain) => Ok((cell, domain - 1)),
            _ => Err(format!("the domain must be from 1 to {domains}, not {domain}")),
        }
    }

    fn width(self) -> usize {
        match self {
            Self::OneDomain => 3,
            Self::Domains(_) => 4,
            Self::Ddscat { .. } => 7,
        }
    }

    fn columns(self) -> &'static str {
        match self {
            Self::OneDomain => "`x y z`, or after a line `Nmat=K`, `x y z domain`",
            Self::Domains(_) => "`x y z domain` after `Nmat`",
            Self::Ddscat { .. } => "`index x y z mx my mz` in DDSCAT's format",
        }
    }
}
