//! What a particle and a wave leave unchanged, by ADDA's rules. They decide which rows and files a result has.

use crate::orientation::Vector;

#[derive(Clone, Copy)]
pub(crate) struct Symmetries {
    /// Reversing the lattice's x, y or z.
    pub mirrors: [bool; 3],
    /// About the lattice's z.
    pub quarter_turn: bool,
}

impl Symmetries {
    pub const NONE: Self = Self { mirrors: [false; 3], quarter_turn: false };
    pub const ALL: Self = Self { mirrors: [true; 3], quarter_turn: true };

    pub fn shared_with(self, other: Self) -> Self {
        Self {
            mirrors: [0, 1, 2].map(|axis| self.mirrors[axis] && other.mirrors[axis]),
            quarter_turn: self.quarter_turn && other.quarter_turn,
        }
    }

    /// Those that also leave this vector alone.
    pub fn keeping(self, vector: Vector) -> Self {
        let mirrors @ [x, y, _] = zeros(vector);
        self.shared_with(Self { mirrors, quarter_turn: x && y })
    }

    /// Whether some of them together reverse this vector.
    pub fn reverse(self, vector: Vector) -> bool {
        let [x, y, z] = [0, 1, 2].map(|axis| zeros(vector)[axis] || self.mirrors[axis]);
        z && (self.quarter_turn || x && y)
    }
}

/// The components that are zero but for rounding.
fn zeros(vector: Vector) -> [bool; 3] {
    let largest = vector.iter().fold(0.0, |largest: f64, component| largest.max(component.abs()));
    vector.map(|component| component.abs() <= 4e-15 * largest)
}
