//! How the wave meets the lattice.

use crate::Averaging;

/// The particle's orientation in the laboratory.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Orientation {
    /// Turned by the z-y-z Euler angles alpha, beta and gamma, in degrees.
    Fixed([f64; 3]),
    /// An average over orientations.
    Average(Averaging),
}

pub(crate) type Vector = [f64; 3];

/// The two polarisations and the direction of the wave, in the lattice's coordinates.
#[derive(Clone, Copy)]
pub(crate) struct Frame {
    pub x: Vector,
    pub y: Vector,
    pub direction: Vector,
}

/// The beam in one polarisation.
#[derive(Clone, Copy)]
pub(crate) struct Wave {
    pub direction: Vector,
    pub polarization: Vector,
    /// 0 for X and 1 for Y.
    pub index: usize,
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
        [0, 1].map(|index| Wave { direction: self.direction, polarization: [self.x, self.y][index], index })
    }

    /// That of a wave in this direction, in the laboratory's coordinates.
    pub fn travelling(direction: Vector) -> Self {
        let ([x, y, z], across) = (direction, direction[0].hypot(direction[1]));
        let outwards = if across == 0.0 { [1.0, 0.0, 0.0] } else { [x / across, y / across, 0.0] };
        let (sin, cos) = (across / across.hypot(z), z / across.hypot(z));
        Self {
            x: combine(cos, outwards, -sin, [0.0, 0.0, 1.0]),
            y: [-outwards[1], outwards[0], 0.0],
            direction: combine(sin, outwards, cos, [0.0, 0.0, 1.0]),
        }
    }

    /// The vector with these components along the frame's axes.
    pub fn vector(self, [x, y, along]: Vector) -> Vector {
        combine(1.0, combine(x, self.x, y, self.y), along, self.direction)
    }

    pub fn components(self, vector: Vector) -> Vector {
        [self.x, self.y, self.direction].map(|axis| dot(axis, vector))
    }

    /// `inner` is given along this frame's axes.
    pub fn holding(self, inner: Self) -> Self {
        Self { x: self.vector(inner.x), y: self.vector(inner.y), direction: self.vector(inner.direction) }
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

pub(crate) fn cross(u: Vector, v: Vector) -> Vector {
    [u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]]
}

pub(crate) fn dot(u: Vector, v: Vector) -> f64 {
    u[0] * v[0] + u[1] * v[1] + u[2] * v[2]
}
