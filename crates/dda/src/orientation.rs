//! How the wave meets the lattice.

use crate::Averaging;

/// The particle's orientation in a wave that travels along the laboratory's z.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Orientation {
    /// Turned by the z-y-z Euler angles alpha, beta and gamma, in degrees.
    Fixed([f64; 3]),
    /// An average over orientations.
    Average(Averaging),
}

pub(crate) type Vector = [f64; 3];

/// The laboratory's axes in the lattice's coordinates.
#[derive(Clone, Copy)]
pub(crate) struct Frame {
    pub x: Vector,
    pub y: Vector,
    pub direction: Vector,
}

/// A plane wave of unit amplitude.
#[derive(Clone, Copy)]
pub(crate) struct Wave {
    pub direction: Vector,
    pub polarization: Vector,
}

impl Frame {
    pub fn new([alpha, beta, gamma]: [f64; 3]) -> Self {
        let ((sin_b, cos_b), (sin_g, cos_g)) = (sin_cos(beta), sin_cos(gamma));
        let unturned = Self {
            x: [cos_b * cos_g, -cos_b * sin_g, sin_b],
            y: [sin_g, cos_g, 0.0],
            direction: [-sin_b * cos_g, sin_b * sin_g, cos_b],
        };
        unturned.turned(sin_cos(alpha))
    }

    /// The frame after the particle has turned about the wave's direction.
    pub fn turned(self, (sin, cos): (f64, f64)) -> Self {
        Self { x: combine(cos, self.x, -sin, self.y), y: combine(sin, self.x, cos, self.y), ..self }
    }

    /// The waves polarised along X and along Y.
    pub fn waves(self) -> [Wave; 2] {
        [self.x, self.y].map(|polarization| Wave { direction: self.direction, polarization })
    }

    pub fn is_along_z(self) -> bool {
        self.direction[..2] == [0.0; 2]
    }
}

/// Of an angle in degrees, and exact at right angles.
pub(crate) fn sin_cos(degrees: f64) -> (f64, f64) {
    let (sin, cos) = (degrees % 360.0).to_radians().sin_cos();
    if degrees % 90.0 == 0.0 { (sin.round(), cos.round()) } else { (sin, cos) }
}

pub(crate) fn combine(a: f64, u: Vector, b: f64, v: Vector) -> Vector {
    [0, 1, 2].map(|axis| a * u[axis] + b * v[axis])
}

pub(crate) fn dot(u: Vector, v: Vector) -> f64 {
    u[0] * v[0] + u[1] * v[1] + u[2] * v[2]
}
