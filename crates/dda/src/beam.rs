//! The incident light.

use std::path::Path;
use std::sync::Arc;

use tephrite::Complex64;

use crate::error::{ensure, ensure_positive};
use crate::orientation::{Frame, Vector, Wave, cross, dot};
use crate::text::{Line, TextFile, number};
use crate::{Error, Problem, Result};

/// The light that falls on the particle. The default is a plane wave of amplitude 1.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Beam(Kind);

#[derive(Clone, Debug, Default, PartialEq)]
enum Kind {
    #[default]
    Plane,
    /// `row` is of `GAUSSIANS`.
    Gaussian { row: usize, waist: f64 },
    /// For X, if that is given, and for Y.
    Given(Option<Fields>, Fields),
}

type Fields = Arc<Vec<[Complex64; 3]>>;

/// The small quantities in which a Gaussian beam is expanded. Lengths are in waists, and xi is along the polarisation.
struct Terms {
    xi: f64,
    eta: f64,
    /// The squared distance from the axis.
    p: f64,
    q: Complex64,
    h: Complex64,
    a: Complex64,
    b: Complex64,
}

/// The factors on the lowest order: along the polarisation, across it, and along the wave.
type Correction = fn(Terms) -> [Complex64; 3];

const GAUSSIANS: &[(&str, Correction)] = &[("lminus", lowest_order), ("davis3", davis), ("barton5", barton)];

fn lowest_order(_: Terms) -> [Complex64; 3] {
    [Complex64::ONE, Complex64::ZERO, Complex64::ZERO]
}

fn davis(Terms { xi, p, q, h, a, b, .. }: Terms) -> [Complex64; 3] {
    [
        1.0 - b * (4.0 * xi * xi + h * p),
        Complex64::ZERO,
        -2.0 * a * (1.0 + Complex64::I * b / q * (2.0 + h * (4.0 + h))),
    ]
}

fn barton(Terms { xi, eta, p, h, a, b, .. }: Terms) -> [Complex64; 3] {
    let (bp, xi2, outer) = (b * p, xi * xi, 8.0 + 2.0 * h);
    [
        1.0 - b * (p + 2.0 * xi2 + h * p) + b * bp * (p * (2.0 + h * (3.0 + h / 2.0)) + xi2 * outer),
        xi * eta * b * (bp * outer - 2.0),
        a * (bp * (6.0 + 2.0 * h) - 2.0 - bp * bp * (20.0 + h * (10.0 + h))),
    ]
}

impl Beam {
    /// A Gaussian beam with this radius at its waist, where its amplitude on the axis is 1. `name` is one of
    /// [`gaussians`](Self::gaussians).
    pub fn gaussian(name: &str, waist: f64) -> Result<Self> {
        let row = Self::gaussians().position(|known| known == name).ok_or_else(|| {
            let names: Vec<_> = Self::gaussians().collect();
            Error::InvalidArgument(format!("{name:?} is no Gaussian beam; those are {}", names.join(", ")))
        })?;
        ensure_positive("the beam's waist", waist).map(|()| Self(Kind::Gaussian { row, waist }))
    }

    /// ADDA's names for the approximations to a Gaussian beam, from the lowest order to the highest.
    pub fn gaussians() -> impl Iterator<Item = &'static str> {
        GAUSSIANS.iter().map(|row| row.0)
    }

    /// The field at each dipole, in the lattice's axes and the order of [`Voxels::cells`](crate::Voxels::cells). That
    /// for X may be left out where a quarter turn about the wave gives it.
    pub fn given(x: Option<Vec<[Complex64; 3]>>, y: Vec<[Complex64; 3]>) -> Self {
        Self(Kind::Given(x.map(Arc::new), Arc::new(y)))
    }

    /// Reads one polarisation's field for [`given`](Self::given), from a file in the layout of ADDA's `IncBeam`.
    pub fn read_field(path: impl AsRef<Path>) -> Result<Vec<[Complex64; 3]>> {
        let file = TextFile::read(path.as_ref())?;
        let row = |line: Line| {
            let numbers: Option<Vec<_>> = line.fields().map(number).collect();
            let cause = match (line.margin(), numbers.as_deref()) {
                (Ok(_), Some(&[_, _, _, _, a, b, c, d, e, f])) => {
                    return Ok([Complex64::new(a, b), Complex64::new(c, d), Complex64::new(e, f)]);
                }
                (Err(cause), _) => cause,
                _ => "must be 10 numbers: x, y, z, the intensity, and the parts of the field's components",
            };
            Err(file.error(Some(line.number), format_args!("{} {cause}", line.quoted())))
        };
        let is_title = |line: &Line| 2 * line.fields().filter_map(number).count() < line.fields().count();
        if let Some(line) = file.lines().take_while(is_title).find(|&line| misplaces_parts(line)) {
            let cause = format_args!("{} has the columns in another order than ADDA's", line.quoted());
            return Err(file.error(Some(line.number), cause));
        }
        file.lines().skip_while(is_title).map(row).collect()
    }

    pub(crate) fn is_plane(&self) -> bool {
        self.0 == Kind::Plane
    }

    /// The number of polarisations for which fields are given.
    pub(crate) fn given_fields(&self) -> usize {
        self.fields().count()
    }

    pub(crate) fn check_length(&self, dipoles: usize) -> Result<()> {
        for field in self.fields() {
            ensure!(
                field.len() == dipoles,
                "the beam has {} rows, but there are {dipoles} dipoles",
                field.len()
            );
        }
        Ok(())
    }

    fn fields(&self) -> impl Iterator<Item = &Fields> {
        let both = if let Kind::Given(x, y) = &self.0 { [x.as_ref(), Some(y)] } else { [None; 2] };
        both.into_iter().flatten()
    }
}

/// Whether a header names a part of the field, such as `Eincx.r`, anywhere but in its own column.
fn misplaces_parts(header: Line) -> bool {
    let part_of = |name: &str| {
        ["x.r", "x.i", "y.r", "y.i", "z.r", "z.i"].iter().position(|part| name.to_lowercase().ends_with(part))
    };
    // They are counted from the end, as the bars in the intensity's name could be taken for separators.
    let names: Vec<_> = header.fields().collect();
    names
        .iter()
        .rev()
        .enumerate()
        .any(|(from_end, name)| part_of(name).is_some_and(|part| part + from_end != 5))
}

/// A beam on a lattice, with lengths in cells.
pub(crate) struct Illumination {
    beam: Kind,
    kd: f64,
    spacing: f64,
    /// Along X, Y and the wave.
    centre: Vector,
}

impl Illumination {
    pub fn new(problem: &Problem, spacing: f64, kd: f64) -> Self {
        let centre = Frame::travelling(problem.direction()).components(problem.beam_centre);
        Self { beam: problem.beam.0.clone(), kd, spacing, centre: centre.map(|length| length / spacing) }
    }

    /// Supplies the field for X, if only that for Y was given.
    pub fn complete(&mut self, turned: impl FnOnce(&[Complex64]) -> Vec<[Complex64; 3]>) {
        if let Kind::Given(x @ None, y) = &mut self.beam {
            *x = Some(turned(y.as_flattened()).into());
        }
    }

    /// At a dipole, which lies at `offset`.
    pub fn field(&self, wave: &Wave, dipole: usize, offset: Vector) -> [Complex64; 3] {
        let (Wave { direction, polarization, index }, [x, y, along]) = (*wave, self.centre);
        let depth = dot(direction, offset) - along;
        let phase = Complex64::cis(self.kd * depth);
        match &self.beam {
            Kind::Plane => polarization.map(|component| component * phase),
            Kind::Given(for_x, for_y) => for_x.as_ref().filter(|_| index == 0).unwrap_or(for_y)[dipole],
            &Kind::Gaussian { row, waist } => {
                let (across, waist) = (cross(direction, polarization), waist / self.spacing);
                let [first, second] = if index == 0 { [x, y] } else { [y, -x] };
                let (xi, eta) =
                    ((dot(polarization, offset) - first) / waist, (dot(across, offset) - second) / waist);
                let (p, q) = (
                    xi * xi + eta * eta,
                    Complex64::new(2.0 * depth / (self.kd * waist * waist), -1.0).inv(),
                );
                let (h, small) = (Complex64::I * q * p, q / (self.kd * waist));
                let [t1, t2, t3] =
                    GAUSSIANS[row].1(Terms { xi, eta, p, q, h, a: small * xi, b: small * small });
                let envelope = -Complex64::I * q * h.exp() * phase;
                [0, 1, 2].map(|axis| {
                    envelope * (t1 * polarization[axis] + t2 * across[axis] + t3 * direction[axis])
                })
            }
        }
    }
}
