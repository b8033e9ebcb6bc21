//! The values of two halves of a tridiagonal, once they are coupled again, and the steps that a bidiagonal shares.

use tephrite_core::{Matrix, Real, Result};
use tephrite_host::{BandKind, Root, Secular};

/// Rising values, with the first and the last entry of each one's vector.
pub(crate) struct Spectrum {
    pub values: Vec<f64>,
    ends: Vec<[f64; 2]>,
}

impl Spectrum {
    pub(super) fn single(value: f64) -> Self {
        Self { values: vec![value], ends: vec![[1.0; 2]] }
    }
}

/// A row of `diag(poles) + w w'`, whose basis is the halves' vectors.
#[derive(Clone, Copy)]
pub(super) struct Row {
    pub pole: f64,
    pub weight: f64,
    ends: [f64; 2],
}

/// The rows of a merge in a unit near their norm, as far as they have been deflated.
pub(super) struct Coupled {
    pub rows: Vec<Row>,
    pub unit: f64,
    /// The size of what may be neglected.
    pub tolerance: f64,
    pub rotations: Vec<[f64; 4]>,
}

/// Those of a [`tephrite_host::Merge`].
pub(super) struct Tables {
    pub poles: Vec<[f64; 2]>,
    pub roots: Vec<[f64; 3]>,
    pub rotations: Vec<[f64; 4]>,
}

pub(super) struct Merged {
    pub spectrum: Spectrum,
    /// For the eigenvectors, or for the left and the right singular vectors.
    pub sides: Vec<Tables>,
}

impl Merged {
    /// As accurate as the precision of `R` needs. `solve` finds the roots that deflation leaves.
    pub fn of_eigenvalues<R: Real>(
        halves: [&Spectrum; 2],
        coupling: f64,
        solve: impl FnOnce(&mut Secular) -> Result<Vec<Root>>,
    ) -> Result<Self> {
        let strength = |unit: f64| (coupling.abs() / unit).sqrt();
        let weights = |unit| [strength(unit), strength(unit).copysign(coupling)];
        let mut coupled = Coupled::new::<R>(halves, 2.0 * coupling.abs(), weights);
        let left = coupled.deflate(0, strength(coupled.unit) * 2f64.sqrt());
        let (poles, roots) = coupled.solve::<R>(BandKind::Hermitian, &left, solve)?;
        let (spectrum, roots) = coupled.sorted(roots);
        Ok(Self { spectrum, sides: vec![Tables { poles, roots, rotations: coupled.rotations }] })
    }
}

impl Coupled {
    /// `weights` has, for a given unit, the factors of the upper vectors' last entries and of the lower ones' first.
    pub fn new<R: Real>(
        [upper, lower]: [&Spectrum; 2],
        coupling: f64,
        weights: impl Fn(f64) -> [f64; 2],
    ) -> Self {
        let largest = upper.values.iter().chain(&lower.values).fold(coupling, |most, x| x.abs().max(most));
        let unit = libm::scalbn(1.0, libm::ilogb(largest.max(f64::MIN_POSITIVE)));
        let [of_last, of_first] = weights(unit);
        let of_upper = |(&value, &[first, last]): (&f64, &[f64; 2])| Row {
            pole: value / unit,
            weight: of_last * last,
            ends: [first, 0.0],
        };
        let of_lower = |(&value, &[first, last]): (&f64, &[f64; 2])| Row {
            pole: value / unit,
            weight: of_first * first,
            ends: [0.0, last],
        };
        let mut rows: Vec<Row> = upper.values.iter().zip(&upper.ends).map(of_upper).collect();
        rows.extend(lower.values.iter().zip(&lower.ends).map(of_lower));
        let tolerance = 4.0 * R::UNIT_ROUNDOFF.into() * (largest / unit).max(1.0);
        Self { rows, unit, tolerance, rotations: Vec::new() }
    }

    /// The cosine and the sine that move all the weight of one row into another, whose sign stays.
    pub fn rotation(&self, from: usize, into: usize) -> (f64, f64) {
        let (one, other) = (self.rows[from].weight, self.rows[into].weight);
        let weight = (one * one + other * other).sqrt().copysign(other);
        (other / weight, one / weight)
    }

    /// Makes that rotation, and leaves the poles to the caller.
    pub fn rotate(&mut self, from: usize, into: usize, (cosine, sine): (f64, f64)) {
        let (one, other) = (self.rows[from], self.rows[into]);
        let mixed = |x: f64, y: f64| [0, 1].map(|end| x * one.ends[end] + y * other.ends[end]);
        self.rows[from] = Row { weight: 0.0, ends: mixed(cosine, -sine), ..one };
        self.rows[into] =
            Row { weight: sine * one.weight + cosine * other.weight, ends: mixed(sine, cosine), ..other };
        self.rotations.push([from as f64, into as f64, cosine, sine]);
    }

    /// Sets aside each row from `first` on whose weight is negligible, or becomes so by a rotation with a row of nearly
    /// the same pole. It returns the others in rising order. A weight counts `scale` times.
    pub fn deflate(&mut self, first: usize, scale: f64) -> Vec<usize> {
        let has_weight = |&row: &usize| scale * self.rows[row].weight.abs() > self.tolerance;
        let mut rising: Vec<usize> = (first..self.rows.len()).filter(has_weight).collect();
        rising.sort_by(|&one, &other| self.rows[one].pole.total_cmp(&self.rows[other].pole));
        let mut left = Vec::<usize>::with_capacity(rising.len());
        for next in rising {
            if let Some(&last) = left.last() {
                let ((cosine, sine), gap) =
                    (self.rotation(last, next), self.rows[next].pole - self.rows[last].pole);
                if (gap * cosine * sine).abs() <= self.tolerance {
                    self.rotate(last, next, (cosine, sine));
                    self.rows[last].pole += sine * sine * gap;
                    self.rows[next].pole -= sine * sine * gap;
                    left.pop();
                }
            }
            left.push(next);
        }
        left
    }

    /// Turns the rows that are `left` into their roots. It returns the tables of poles and of roots, with a line for each row.
    #[expect(clippy::type_complexity, reason = "those of `Tables`")]
    pub fn solve<R: Real>(
        &mut self,
        kind: BandKind,
        left: &[usize],
        solve: impl FnOnce(&mut Secular) -> Result<Vec<Root>>,
    ) -> Result<(Vec<[f64; 2]>, Vec<[f64; 3]>)> {
        // The vectors are formed from differences of poles in this precision, which must be those that were solved for.
        let list = |field: fn(&Row) -> f64| left.iter().map(|&row| field(&self.rows[row])).collect();
        let mut problem = Secular {
            kind,
            poles: list(|row| R::round_from(row.pole).into()),
            weights: list(|row| row.weight),
            ends: [list(|row| row.ends[0]), list(|row| row.ends[1])],
        };
        let found = if left.is_empty() { Vec::new() } else { solve(&mut problem)? };

        let mut poles = vec![[0.0; 2]; self.rows.len()];
        let mut roots = Vec::from_iter((0..self.rows.len()).map(|row| [row as f64, 0.0, 0.0]));
        for (nth, (&row, Root { origin, offset, factor, ends })) in left.iter().zip(found).enumerate() {
            let pole =
                if kind == BandKind::General { (origin * origin + offset).sqrt() } else { origin + offset };
            self.rows[row] = Row { pole, weight: 0.0, ends };
            (poles[row], roots[row]) = ([problem.poles[nth], problem.weights[nth]], [origin, offset, factor]);
        }
        Ok((poles, roots))
    }

    /// The spectrum once all rows are solved, and in its order the `lines` that belong to the rows.
    pub fn sorted<L>(&self, lines: Vec<L>) -> (Spectrum, Vec<L>) {
        let mut found = Vec::from_iter(self.rows.iter().zip(lines));
        found.sort_by(|one, other| one.0.pole.total_cmp(&other.0.pole));
        let (values, ends, lines) =
            found.into_iter().map(|(row, line)| (row.pole * self.unit, row.ends, line)).collect();
        (Spectrum { values, ends }, lines)
    }
}

impl Tables {
    /// The poles, the chosen roots, and the rotations.
    pub fn rounded<R: Real>(&self, chosen: &[usize]) -> Result<[Matrix<R>; 3]> {
        fn table<R: Real, const FIELDS: usize>(rows: &[[f64; FIELDS]]) -> Result<Matrix<R>> {
            Matrix::from_fn(rows.len(), FIELDS, |row, field| R::round_from(rows[row][field]))
        }
        let roots = Vec::from_iter(chosen.iter().map(|&nth| self.roots[nth]));
        Ok([table(&self.poles)?, table(&roots)?, table(&self.rotations)?])
    }
}
