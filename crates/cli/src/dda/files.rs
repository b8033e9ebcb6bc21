//! ADDA's files of results.

use std::fmt::Write as _;
use std::io::{self, Write};

use rayon::prelude::*;
use tephrite::Complex64;
use tephrite_dda::{Amplitudes, CrossSections, Scattering, Voxels};

use super::geometry;
use super::printf::{General, Scientific};
use super::request::Request;

pub type Contents<'a> = Box<dyn FnOnce(&mut dyn Write) -> io::Result<()> + 'a>;

/// Gives the file with the ending of this index, if the run has one.
type Output = for<'a> fn(&'a Request, &'a Scattering, usize) -> Option<Contents<'a>>;

const ONE: &[&str] = &[""];
const POLARIZED: &[&str] = &["-X", "-Y"];

/// Each file's name, the endings that it comes with, and its contents.
const OUTPUTS: &[(&str, &[&str], Output)] = &[
    ("mueller", ONE, mueller),
    ("ampl", ONE, |request, light, _| amplitudes(request.wants_plane(), request, &light.amplitudes, false)),
    ("mueller_scatgrid", ONE, mueller_on_grid),
    ("ampl_scatgrid", ONE, |request, light, _| amplitudes(true, request, &light.in_directions, true)),
    ("mueller_integr", &["", "_c2", "_s2", "_c4", "_s4"], mueller_on_cones),
    ("CrossSec", ONE, |_, light, _| light.polarized.is_none().then(|| text(areas(light.unpolarized)))),
    ("CrossSec", POLARIZED, |request, light, wave| cross_sections(request, light, wave).map(text)),
    ("IntField", POLARIZED, |_, light, wave| {
        Some(field("E", light, &light.internal_field.as_ref()?.fields[wave]))
    }),
    ("DipPol", POLARIZED, |_, light, wave| Some(field("P", light, &light.moments.as_ref()?[wave]))),
    ("IncBeam", POLARIZED, |_, light, wave| {
        Some(field("Einc", light, &light.incident_field.as_ref()?[wave]))
    }),
    ("RadForce", POLARIZED, dipole_forces),
];

const MUELLER_COLUMNS: &str = "s11 s12 s13 s14 s21 s22 s23 s24 s31 s32 s33 s34 s41 s42 s43 s44";

/// All that any run writes, but for the geometry.
pub fn result_names() -> impl Iterator<Item = String> {
    OUTPUTS.iter().flat_map(|(name, endings, _)| endings.iter().map(move |ending| format!("{name}{ending}")))
}

pub fn results<'a>(request: &'a Request, light: &'a Scattering) -> Vec<(String, Contents<'a>)> {
    let files = OUTPUTS.iter().flat_map(|(name, endings, output)| {
        let wanted = endings
            .iter()
            .enumerate()
            .filter(|(_, ending)| **ending != "-X" || has_files_for_x(request, light));
        wanted.filter_map(move |(index, ending)| {
            Some((format!("{name}{ending}"), output(request, light, index)?))
        })
    });
    files.chain(voxels(request, &light.voxels)).collect()
}

pub fn voxels<'a>(request: &'a Request, voxels: &'a Voxels) -> Option<(String, Contents<'a>)> {
    Some((request.geometry_name()?, Box::new(|file| geometry::write(file, request, voxels))))
}

/// The lines of each `CrossSec` file, Y's first.
pub fn all_cross_sections(request: &Request, light: &Scattering) -> String {
    let waves = [1, 0].into_iter().take(1 + usize::from(has_files_for_x(request, light)));
    waves
        .map(|wave| cross_sections(request, light, wave))
        .collect::<Option<_>>()
        .unwrap_or_else(|| areas(light.unpolarized))
}

fn has_files_for_x(request: &Request, light: &Scattering) -> bool {
    !light.is_symmetric || request.has_grid_of_angles()
}

fn areas(CrossSections { c_ext, q_ext, c_abs, q_abs, .. }: CrossSections) -> String {
    [scalar("Cext", c_ext), scalar("Qext", q_ext), scalar("Cabs", c_abs), scalar("Qabs", q_abs)].concat()
}

fn cross_sections(request: &Request, light: &Scattering, wave: usize) -> Option<String> {
    let mut lines = areas(light.polarized?[wave]);
    if let Some(scattered) = light.scattered.map(|both| both[wave]) {
        let parts = [
            ("-Csca", scalar("Csca", scattered.c_sca) + &scalar("Qsca", scattered.q_sca)),
            ("-vec", vector("Csca.g", scattered.c_sca_g)),
            ("-asym", vector("g", scattered.g)),
        ];
        lines += "\nIntegration\n\n";
        lines.extend(
            parts
                .into_iter()
                .filter(|(option, _)| request.has(option) || request.has("-asym"))
                .map(|part| part.1),
        );
    }
    if let Some(forces) = light.forces.as_ref().map(|both| &both[wave]) {
        let parts = [
            ("Cext.a", forces.c_ext_a),
            ("Csca.g", forces.c_sca_g),
            ("Cpr", forces.c_pr),
            ("Qpr", forces.q_pr),
        ];
        lines += "\nBased on radiation forces:\n";
        lines.extend(parts.map(|(name, value)| vector(name, value)));
    }
    Some(lines)
}

fn scalar(name: &str, value: f64) -> String {
    format!("{name}\t= {}\n", General(value))
}

fn vector(name: &str, value: [f64; 3]) -> String {
    let [x, y, z] = value.map(General);
    format!("{name}\t= ({x},{y},{z})\n")
}

fn mueller<'a>(request: &Request, light: &'a Scattering, _: usize) -> Option<Contents<'a>> {
    let line = |line: &mut String, row: usize| {
        matrix(line, &[light.mueller[row].theta], light.mueller[row].s.as_flattened())
    };
    (request.writes_mueller && request.wants_plane())
        .then(|| table(format!("theta {MUELLER_COLUMNS}"), light.mueller.len(), line))
}

fn mueller_on_grid<'a>(request: &Request, light: &'a Scattering, _: usize) -> Option<Contents<'a>> {
    let rows = &light.in_directions;
    let line = |line: &mut String, row: usize| {
        matrix(line, &[rows[row].theta, rows[row].phi], rows[row].mueller().as_flattened())
    };
    (request.writes_mueller && !rows.is_empty())
        .then(|| table(format!("theta phi {MUELLER_COLUMNS}"), rows.len(), line))
}

fn mueller_on_cones<'a>(request: &Request, light: &'a Scattering, harmonic: usize) -> Option<Contents<'a>> {
    let line = move |line: &mut String, row: usize| {
        let cone = &light.on_cones[row];
        matrix(line, &[cone.theta], cone.means[harmonic].as_flattened())?;
        write!(line, " {:.3}", Scientific(cone.errors[harmonic]))
    };
    (request.harmonics >> harmonic & 1 == 1)
        .then(|| table(format!("theta {MUELLER_COLUMNS} RMSE(integr)"), light.on_cones.len(), line))
}

fn amplitudes<'a>(
    is_wanted: bool,
    request: &Request,
    rows: &'a [Amplitudes],
    has_phi: bool,
) -> Option<Contents<'a>> {
    let header =
        format!("theta{} s1.r s1.i s2.r s2.i s3.r s3.i s4.r s4.i", if has_phi { " phi" } else { "" });
    let line = move |line: &mut String, row: usize| {
        let Amplitudes { theta, phi, s, .. } = rows[row];
        matrix(line, &[theta, phi][..=usize::from(has_phi)], s.map(|s| [s.re, s.im]).as_flattened())
    };
    (is_wanted && request.writes_amplitudes && !rows.is_empty()).then(|| table(header, rows.len(), line))
}

fn matrix(line: &mut String, angles: &[f64], entries: &[f64]) -> std::fmt::Result {
    angles.iter().try_for_each(|angle| write!(line, " {angle:.2}"))?;
    entries.iter().try_for_each(|&entry| write!(line, " {}", Scientific(entry)))
}

fn field<'a>(name: &str, light: &'a Scattering, fields: &'a [[Complex64; 3]]) -> Contents<'a> {
    let header = format!("|{name}|^2 {name}x.r {name}x.i {name}y.r {name}y.i {name}z.r {name}z.i");
    by_dipole(header, light, |dipole| {
        let [x, y, z] = fields[dipole];
        [x.re, x.im, y.re, y.im, z.re, z.im]
    })
}

fn dipole_forces<'a>(_: &Request, light: &'a Scattering, wave: usize) -> Option<Contents<'a>> {
    let forces = light.forces.as_ref()?[wave].on_dipoles.as_ref()?;
    Some(by_dipole("|F|^2 Fx Fy Fz".into(), light, |dipole| forces[dipole]))
}

/// A row has the dipole's place, the sum of the squares of its parts, and those.
fn by_dipole<'a, const N: usize>(
    header: String,
    light: &'a Scattering,
    parts: impl Fn(usize) -> [f64; N] + Sync + 'a,
) -> Contents<'a> {
    Box::new(move |file| {
        let positions = light.positions();
        let line = |line: &mut String, dipole: usize| {
            let parts = parts(dipole);
            let mut numbers = positions[dipole]
                .into_iter()
                .chain([parts.iter().map(|part| part * part).sum()])
                .chain(parts);
            numbers.try_for_each(|number| write!(line, " {}", General(number)))
        };
        table(format!("x y z {header}"), positions.len(), line)(file)
    })
}

fn text<'a>(text: String) -> Contents<'a> {
    Box::new(move |file| file.write_all(text.as_bytes()))
}

/// `line` puts a space before each number of a row. All cores make the text, a few megabytes at a time.
fn table<'a>(
    header: String,
    rows: usize,
    line: impl Fn(&mut String, usize) -> std::fmt::Result + Sync + 'a,
) -> Contents<'a> {
    const PIECE: usize = 256;
    const BATCH: usize = 256 * PIECE;
    Box::new(move |file| {
        let piece = |first: usize| {
            let (mut text, mut spaced) = (String::new(), String::new());
            for row in first..rows.min(first + PIECE) {
                spaced.clear();
                line(&mut spaced, row).expect("a string takes any text");
                text.extend([&spaced[1..], "\n"]);
            }
            text
        };
        writeln!(file, "{header}")?;
        (0..rows).step_by(BATCH).try_for_each(|first| {
            let pieces: Vec<_> =
                (first..rows.min(first + BATCH)).into_par_iter().step_by(PIECE).map(piece).collect();
            pieces.iter().try_for_each(|piece| file.write_all(piece.as_bytes()))
        })
    })
}
