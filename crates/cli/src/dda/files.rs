//! The folder of results, with ADDA's files.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use tephrite::Complex64;
use tephrite_dda::{CrossSections, Lattice, Mueller, Scattering};

use super::printf::{general, scientific};
use super::words::Request;
use crate::failure::{Result, unwritable};

/// The files that only some runs write.
const OPTIONAL: [&str; 5] = ["CrossSec", "CrossSec-X", "CrossSec-Y", "IntField-X", "IntField-Y"];

/// Where the results will go. A folder that was made for them goes again if the work never starts.
pub struct Folder {
    named: Option<PathBuf>,
    is_new: bool,
}

impl Folder {
    /// Finds out before the work whether the results can be written.
    pub fn prepare(named: Option<&Path>) -> Result<Self> {
        let path = named.unwrap_or(Path::new("."));
        let folder = Self { named: named.map(Path::to_owned), is_new: !path.exists() };
        fs::create_dir_all(path).and_then(|()| tempfile::tempfile_in(path)).map_err(unwritable(path))?;
        Ok(folder)
    }

    /// Without a name, it makes the next of a numbered series, as ADDA does.
    pub fn keep(mut self, request: &Request, lattice: Lattice) -> Result<PathBuf> {
        if let Some(named) = self.named.take() {
            return Ok(named);
        }
        let number_of = |entry: fs::DirEntry| {
            entry.file_name().to_str()?.strip_prefix("run")?.split_once('_')?.0.parse::<u32>().ok()
        };
        let entries = fs::read_dir(".").map_err(unwritable(Path::new(".")))?;
        let mut number = entries.flatten().filter_map(number_of).max().map_or(0, |last| u64::from(last) + 1);
        let (shape, grid) = (&request.shape_name, lattice.grid[0]);
        let index = general((request.indices[0].re * 1e3).round() / 1e3);
        loop {
            let path = PathBuf::from(format!("run{number:03}_{shape}_g{grid}_m{index}"));
            match fs::create_dir(&path) {
                // Another run has just taken it.
                Err(error) if error.kind() == ErrorKind::AlreadyExists => number += 1,
                made => return made.map_err(unwritable(&path)).map(|()| path),
            }
        }
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        if let Some(path) = self.named.as_ref().filter(|_| self.is_new) {
            fs::remove_dir(path).ok();
        }
    }
}

pub fn write_results(folder: &Path, light: &Scattering) -> Result<()> {
    let mut written = Vec::new();
    let mut write = |name: &str, contents: &dyn Fn(&mut dyn Write) -> io::Result<()>| {
        written.push(name.to_owned());
        let path = folder.join(name);
        let mut file = BufWriter::new(File::create(&path).map_err(unwritable(&path))?);
        contents(&mut file).and_then(|()| file.flush()).map_err(unwritable(&path))
    };
    write("mueller", &|file| write_mueller(file, &light.mueller))?;
    match light.polarized {
        None => write("CrossSec", &|file| write_cross_sections(file, light.unpolarized))?,
        // As in ADDA, X has no files where it is Y turned by a quarter.
        Some(sections) => {
            for (index, name) in ["X", "Y"].into_iter().enumerate().skip(usize::from(light.solutions == 1)) {
                write(&format!("CrossSec-{name}"), &|file| write_cross_sections(file, sections[index]))?;
                if let Some(inside) = &light.internal_field {
                    write(&format!("IntField-{name}"), &|file| {
                        write_field(file, &inside.positions, &inside.fields[index])
                    })?;
                }
            }
        }
    }
    let unwritten = OPTIONAL.into_iter().filter(|name| !written.iter().any(|done| done == name));
    for path in unwritten.map(|name| folder.join(name)).filter(|path| path.exists()) {
        tracing::warn!("{} is left from an earlier run", path.display());
    }
    Ok(())
}

fn write_cross_sections(file: &mut dyn Write, sections: CrossSections) -> io::Result<()> {
    let CrossSections { c_ext, q_ext, c_abs, q_abs, .. } = sections;
    let lines = [("Cext", c_ext), ("Qext", q_ext), ("Cabs", c_abs), ("Qabs", q_abs)];
    lines.into_iter().try_for_each(|(name, value)| writeln!(file, "{name}\t= {}", general(value)))
}

fn write_mueller(file: &mut dyn Write, rows: &[Mueller]) -> io::Result<()> {
    writeln!(file, "theta s11 s12 s13 s14 s21 s22 s23 s24 s31 s32 s33 s34 s41 s42 s43 s44")?;
    rows.iter().try_for_each(|row| {
        writeln!(file, "{:.2} {}", row.theta, row.s.map(|line| line.map(scientific)).as_flattened().join(" "))
    })
}

fn write_field(file: &mut dyn Write, positions: &[[f64; 3]], fields: &[[Complex64; 3]]) -> io::Result<()> {
    const LINES_AT_ONCE: usize = 1 << 16;
    writeln!(file, "x y z |E|^2 Ex.r Ex.i Ey.r Ey.i Ez.r Ez.i")?;
    let line = |(&[x, y, z], field): (&[f64; 3], &[Complex64; 3])| {
        let ([ex, ey, ez], intensity) = (field, field.iter().map(Complex64::norm_sqr).sum());
        [x, y, z, intensity, ex.re, ex.im, ey.re, ey.im, ez.re, ez.im].map(general).join(" ") + "\n"
    };
    positions.chunks(LINES_AT_ONCE).zip(fields.chunks(LINES_AT_ONCE)).try_for_each(|(positions, fields)| {
        file.write_all(positions.par_iter().zip(fields).map(line).collect::<String>().as_bytes())
    })
}
