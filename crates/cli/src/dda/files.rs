//! ADDA's files.

use std::io::{self, Write};

use rayon::prelude::*;
use tephrite::Complex64;
use tephrite_dda::{CrossSections, Mueller, Scattering};

use super::printf::{general, scientific};

pub type Contents<'a> = Box<dyn FnOnce(&mut dyn Write) -> io::Result<()> + 'a>;

/// All that any run writes.
pub fn result_names() -> impl Iterator<Item = String> {
    ["mueller", "CrossSec", "CrossSec-X", "CrossSec-Y", "IntField-X", "IntField-Y"]
        .into_iter()
        .map(String::from)
}

pub fn results(light: &Scattering) -> Vec<(String, Contents<'_>)> {
    let mut files: Vec<(String, Contents)> =
        vec![("mueller".into(), Box::new(|file| write_mueller(file, &light.mueller)))];
    let Some(sections) = light.polarized else {
        files.push(("CrossSec".into(), Box::new(|file| write_cross_sections(file, light.unpolarized))));
        return files;
    };
    // As in ADDA, X has no files where it is Y turned by a quarter.
    for (index, name) in ["X", "Y"].into_iter().enumerate().skip(usize::from(light.solutions == 1)) {
        files.push((
            format!("CrossSec-{name}"),
            Box::new(move |file| write_cross_sections(file, sections[index])),
        ));
        if let Some(inside) = &light.internal_field {
            let contents =
                move |file: &mut dyn Write| write_field(file, &inside.positions, &inside.fields[index]);
            files.push((format!("IntField-{name}"), Box::new(contents)));
        }
    }
    files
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
