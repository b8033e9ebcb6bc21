//! The values of two halves of a tridiagonal, once they are coupled again.

use std::ops::Range;

use tephrite_core::{Matrix, Real, Result};
use tephrite_host::{Root, Secular};

/// Rising values, with the first and the last entry of each one's vector.
pub(super) struct Spectrum {
    pub values: Vec<f64>,
    ends: Vec<[f64; 2]>,
}

impl Spectrum {
    pub fn single(value: f64) -> Self {
        Self { values: vec![value], ends: vec![[1.0; 2]] }
    }
}

/// A row of `diag(poles) + w w'`, whose basis is the halves' vectors.
#[derive(Clone, Copy)]
struct Row {
    pole: f64,
    weight: f64,
    ends: [f64; 2],
}

pub(super) struct Merged {
    pub spectrum: Spectrum,
    // The tables of a `tephrite_host::Merge`.
    poles: Vec<[f64; 2]>,
    roots: Vec<[f64; 3]>,
    rotations: Vec<[f64; 4]>,
}

impl Merged {
    /// As accurate as the precision of `R` needs. `solve` finds the roots that deflation leaves.
    pub fn new<R: Real>(
        upper: &Spectrum,
        lower: &Spectrum,
        coupling: f64,
        solve: impl FnOnce(&mut Secular) -> Result<Vec<Root>>,
    ) -> Result<Self> {
        let largest =
            upper.values.iter().chain(&lower.values).fold(2.0 * coupling.abs(), |most, x| x.abs().max(most));
        let unit = libm::scalbn(1.0, libm::ilogb(largest.max(f64::MIN_POSITIVE)));
        let strength = (coupling.abs() / unit).sqrt();
        let of_upper = |(&value, &[first, last]): (&f64, &[f64; 2])| Row {
            pole: value / unit,
            weight: strength * last,
            ends: [first, 0.0],
        };
        let of_lower = |(&value, &[first, last]): (&f64, &[f64; 2])| Row {
            pole: value / unit,
            weight: strength.copysign(coupling) * first,
            ends: [0.0, last],
        };
        let mut rows: Vec<Row> = upper.values.iter().zip(&upper.ends).map(of_upper).collect();
        rows.extend(lower.values.iter().zip(&lower.ends).map(of_lower));

        let tolerance = 4.0 * R::UNIT_ROUNDOFF.into() * (largest / unit).max(1.0);
        let (left, rotations) = deflate(&mut rows, strength * 2f64.sqrt(), tolerance);
        // The vectors are formed from differences of poles in this precision, which must be those that were solved for.
        let list = |field: fn(&Row) -> f64| left.iter().map(|&row| field(&rows[row])).collect();
        let mut problem = Secular {
            poles: list(|row| R::round_from(row.pole).into()),
            weights: list(|row| row.weight),
            ends: [list(|row| row.ends[0]), list(|row| row.ends[1])],
        };
        let roots = if left.is_empty() { Vec::new() } else { solve(&mut problem)? };

        let mut poles = vec![[0.0; 2]; rows.len()];
        let deflated = |(nth, row): (usize, &Row)| (row.pole, row.ends, [nth as f64, 0.0, 0.0]);
        let mut found: Vec<_> = rows.iter().enumerate().map(deflated).collect();
        for (nth, (&row, Root { origin, offset, factor, ends })) in left.iter().zip(roots).enumerate() {
            poles[row] = [problem.poles[nth], problem.weights[nth]];
            found[row] = (origin + offset, ends, [origin, offset, factor]);
        }
        found.sort_by(|one, other| one.0.total_cmp(&other.0));
        let (values, ends, roots) =
            found.into_iter().map(|(value, ends, root)| (value * unit, ends, root)).collect();
        Ok(Self { spectrum: Spectrum { values, ends }, poles, roots, rotations })
    }

    /// The poles, the chosen roots, and the rotations.
    pub fn tables<R: Real>(&self, chosen: Range<usize>) -> Result<[Matrix<R>; 3]> {
        fn table<R: Real, const FIELDS: usize>(rows: &[[f64; FIELDS]]) -> Result<Matrix<R>> {
            Matrix::from_fn(rows.len(), FIELDS, |row, field| R::round_from(rows[row][field]))
        }
        Ok([table(&self.poles)?, table(&self.roots[chosen])?, table(&self.rotations)?])
    }
}

/// Sets aside each row whose weight is negligible, or becomes so by a rotation with a row of nearly the same pole.
///
/// It returns the other rows in rising order, and the rotations. `length` is that of `w`.
fn deflate(rows: &mut [Row], length: f64, tolerance: f64) -> (Vec<usize>, Vec<[f64; 4]>) {
    let mut rising: Vec<usize> =
        (0..rows.len()).filter(|&row| length * rows[row].weight.abs() > tolerance).collect();
    rising.sort_by(|&one, &other| rows[one].pole.total_cmp(&rows[other].pole));
    let (mut left, mut rotations) = (Vec::<usize>::with_capacity(rising.len()), Vec::new());
    for next in rising {
        if let Some(&last) = left.last() {
            let (one, other) = (rows[last], rows[next]);
            let weight = (one.weight * one.weight + other.weight * other.weight).sqrt();
            let (cosine, sine, gap) = (other.weight / weight, one.weight / weight, other.pole - one.pole);
            if (gap * cosine * sine).abs() <= tolerance {
                let mixed = |x: f64, y: f64| [0, 1].map(|end| x * one.ends[end] + y * other.ends[end]);
                rows[last] =
                    Row { pole: one.pole + sine * sine * gap, weight: 0.0, ends: mixed(cosine, -sine) };
                rows[next] = Row { pole: other.pole - sine * sine * gap, weight, ends: mixed(sine, cosine) };
                rotations.push([last as f64, next as f64, cosine, sine]);
                left.pop();
            }
        }
        left.push(next);
    }
    (left, rotations)
}
