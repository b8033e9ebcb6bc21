//! The singular values of two halves of a bidiagonal, once they are coupled again.
//!
//! Each part lacks its last column, which gives it a value of zero that stays the first. A merge puts the upper half's
//! column back. In the halves' vectors, the result is `M = diag(poles) + w e0'`, whose first pole is zero. So the left
//! vectors `u` are the eigenvectors of `diag(poles)^2 + w w'`, and the right ones are `M' u` over their values.

use tephrite_core::{Real, Result};
use tephrite_host::{BandKind, Root, Secular};

use super::merge::{Coupled, Merged, Spectrum, Tables};

/// The value of a column that is torn off, which sorts before every other zero.
const TORN: f64 = -0.0;
/// A smaller weight cannot be squared.
const LEAST_WEIGHT: f64 = 1e-150;

impl Spectrum {
    pub(super) fn of_torn_column() -> Self {
        Self::single(TORN)
    }
}

impl Merged {
    /// As [`of_eigenvalues`](Self::of_eigenvalues), given the two entries of the column that is put back.
    pub fn of_singular_values<R: Real>(
        halves: [&Spectrum; 2],
        column: [f64; 2],
        solve: impl FnOnce(&mut Secular) -> Result<Vec<Root>>,
    ) -> Result<Self> {
        let coupling = column[0].abs().max(column[1].abs());
        let mut coupled = Coupled::new::<R>(halves, coupling, |unit| column.map(|entry| entry / unit));
        // A row with a negligible pole has nothing but its weight, so a rotation of the left vectors alone deflates it.
        for row in 1..coupled.rows.len() {
            if coupled.rows[row].pole <= coupled.tolerance && coupled.rows[row].weight.abs() > LEAST_WEIGHT {
                let (cosine, sine) = coupled.rotation(row, 0);
                coupled.rotate(row, 0, (cosine, sine));
                coupled.rows[row].pole *= cosine;
            }
        }
        let (one_sided, first_weight) = (coupled.rotations.len(), coupled.rows[0].weight);
        let mut left = coupled.deflate(1, 1.0);
        let has_first = first_weight.abs() > coupled.tolerance && !left.is_empty();
        if has_first {
            coupled.rows[0].pole = 0.0;
            left.insert(0, 0);
        }
        let (poles, roots) = coupled.solve::<R>(BandKind::General, &left, solve)?;

        // The first entry of M' u is w' u, which the equation of the roots gives without rounding.
        let mut right_poles = Vec::from_iter(poles.iter().map(|&[pole, weight]| [pole, pole * weight]));
        right_poles[0] = [-1.0, -1.0];
        let mut right_roots = roots.clone();
        left.iter().for_each(|&row| right_roots[row][2] /= coupled.rows[row].pole);
        if !has_first {
            // The first row is deflated. Its right vector is the one that the other rows take to zero.
            let squares: f64 = left.iter().map(|&row| (poles[row][1] / poles[row][0]).powi(2)).sum();
            let factor = 1.0 / (1.0 + squares).sqrt();
            right_roots[0] = [0.0, 0.0, -factor.copysign(first_weight)];
            coupled.rows[0].pole = first_weight.abs() * factor;
        }
        coupled.rows[halves[0].values.len()].pole = TORN;

        let (spectrum, lines) = coupled.sorted(roots.into_iter().zip(right_roots).collect());
        let (roots, right_roots) = lines.into_iter().unzip();
        let right = Tables {
            poles: right_poles,
            roots: right_roots,
            rotations: coupled.rotations[one_sided..].to_vec(),
        };
        Ok(Self { spectrum, sides: vec![Tables { poles, roots, rotations: coupled.rotations }, right] })
    }
}
