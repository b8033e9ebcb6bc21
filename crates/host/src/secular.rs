//! The eigenvalues of `diag(poles) + w w'`, which are the roots of `1 + sum(w_i^2 / (pole_i - x))`.
//!
//! A root is held as an offset from the nearer pole, so that its distance from any pole keeps all its digits. For
//! singular values, the diagonal has the squares of the poles, and an offset is from such a square.

use std::ops::Range;

use tephrite_core::threads;

use crate::BandKind;
use crate::vectorised::{LANES, vectorised};

const ROUNDOFF: f64 = f64::EPSILON / 2.0;
/// The usual number is four. Halving the bracket, which is the last resort, needs fewer than this.
const MOST_STEPS: usize = 200;

/// A problem of norm near 1, whose poles rise, and whose gaps and weights are above the rounding errors.
pub struct Secular {
    /// Whether the poles are eigenvalues or singular values.
    pub kind: BandKind,
    /// The diagonal.
    pub poles: Vec<f64>,
    /// The entries of `w`.
    pub weights: Vec<f64>,
    /// Two rows that are to be multiplied by the eigenvectors.
    pub ends: [Vec<f64>; 2],
}

/// An eigenvalue `origin + offset`, whose vector has the entries `factor w_i / (pole_i - origin - offset)`.
#[derive(Clone, Copy)]
pub struct Root {
    /// The nearer pole.
    pub origin: f64,
    /// The distance from that.
    pub offset: f64,
    /// What gives the vector a length of 1.
    pub factor: f64,
    /// The products of the vector with the two rows.
    pub ends: [f64; 2],
}

impl Secular {
    /// Finds the roots, and replaces the weights by those for which the roots are exact. As Gu and Eisenstat showed,
    /// only these give orthogonal vectors.
    pub fn solve(&mut self) -> Vec<Root> {
        let (count, total) = (self.poles.len(), self.total_weight());
        let work = 8 * count * count;
        let roots = threads::map(count, work, |j| {
            vectorised(
                #[inline(always)]
                || self.root(j, total),
            )
        });
        let (origins, offsets): (Vec<_>, Vec<_>) = roots.into_iter().unzip();
        self.weights = threads::map(count, work, |i| {
            vectorised(
                #[inline(always)]
                || self.exact_weight(i, &origins, &offsets),
            )
        });
        threads::map(count, work, |j| {
            vectorised(
                #[inline(always)]
                || self.normalised(origins[j], offsets[j]),
            )
        })
    }

    /// How far the last root can lie beyond the last pole.
    pub fn total_weight(&self) -> f64 {
        self.weights.iter().map(|weight| weight * weight).sum()
    }

    /// Each step matches the value and slope of the terms on either side by a single pole, and takes that model's root.
    #[inline(always)]
    fn root(&self, j: usize, total_weight: f64) -> (f64, f64) {
        let (count, poles) = (self.poles.len(), &self.poles);
        let is_last = j == count - 1;
        let gap = if is_last { 2.0 * total_weight } else { self.kind.apart(poles[j + 1], poles[j]) };
        let (mut origin, mut side, mut size, mut low, mut high) = (poles[j], 1.0, gap / 2.0, 0.0, gap);
        for steps in 0..MOST_STEPS {
            let (to_left, to_right) = if side > 0.0 { (-size, gap - size) } else { (size - gap, size) };
            let [left, left_weight] = self.terms(0..j + 1, origin, side * size, to_left);
            let [right, right_weight] = self.terms(j + 1..count, origin, side * size, to_right);
            let value = 1.0 + left + right;
            if steps == 0 && value < 0.0 && !is_last {
                (origin, side) = (poles[j + 1], -1.0);
            }
            *(if side * value < 0.0 { &mut low } else { &mut high }) = size;
            let rest = side * (value - left_weight / to_left - right_weight / to_right);
            let (near, far) =
                if side > 0.0 { (left_weight, right_weight) } else { (right_weight, left_weight) };
            let next = if is_last { near / rest } else { root_of_model(rest, near, far, gap) };
            let is_done =
                value.abs() <= 8.0 * ROUNDOFF * (1.0 - left + right) || high - low <= 4.0 * ROUNDOFF * high;
            if low < next && next < high {
                size = next;
            } else if !is_done {
                size = (low + high) / 2.0;
            }
            if is_done {
                break;
            }
        }
        (origin, side * size)
    }

    /// The sum of some terms, and the squared weight that gives a single pole at this distance the same slope.
    #[inline(always)]
    fn terms(&self, which: Range<usize>, origin: f64, offset: f64, distance: f64) -> [f64; 2] {
        fold(
            [&self.poles[which.clone()], &self.weights[which]],
            0.0,
            |sum, term| sum + term,
            #[inline(always)]
            |[pole, weight]| {
                let ratio = weight / (self.kind.apart(pole, origin) - offset);
                [weight * ratio, (ratio * distance) * (ratio * distance)]
            },
        )
    }

    #[inline(always)]
    fn exact_weight(&self, i: usize, origins: &[f64], offsets: &[f64]) -> f64 {
        let own = self.poles[i];
        let mut square = self.kind.apart(origins[i], own) + offsets[i];
        for others in [0..i, i + 1..origins.len()] {
            let lists = [&self.poles[others.clone()], &origins[others.clone()], &offsets[others]];
            square *= fold(
                lists,
                1.0,
                |product, factor| product * factor,
                #[inline(always)]
                |[pole, origin, offset]| {
                    [(self.kind.apart(origin, own) + offset) / self.kind.apart(pole, own)]
                },
            )[0];
        }
        square.sqrt().copysign(self.weights[i])
    }

    #[inline(always)]
    fn normalised(&self, origin: f64, offset: f64) -> Root {
        let lists = [&self.poles[..], &self.weights, &self.ends[0], &self.ends[1]];
        let [squares, first, last] = fold(
            lists,
            0.0,
            |sum, term| sum + term,
            #[inline(always)]
            |[pole, weight, first, last]| {
                let entry = weight * (offset / (self.kind.apart(pole, origin) - offset));
                [entry * entry, first * entry, last * entry]
            },
        );
        let norm = squares.sqrt();
        Root { origin, offset, factor: offset / norm, ends: [first / norm, last / norm] }
    }
}

/// The root in `0..gap` of `constant - near / x + far / (gap - x)`, in forms that do not cancel.
#[inline(always)]
fn root_of_model(constant: f64, near: f64, far: f64, gap: f64) -> f64 {
    let middle = constant * gap + far;
    let (sum, spread) = (middle + near, ((middle - near) * (middle - near) + 4.0 * near * far).sqrt());
    if sum > 0.0 { 2.0 * near * (gap / (sum + spread)) } else { (sum - spread) / (2.0 * constant) }
}

/// Joins what `of` makes of the entries of some lists, in lanes that a compiler can vectorise.
#[inline(always)]
fn fold<const LISTS: usize, const RESULTS: usize>(
    lists: [&[f64]; LISTS],
    neutral: f64,
    join: impl Fn(f64, f64) -> f64,
    of: impl Fn([f64; LISTS]) -> [f64; RESULTS],
) -> [f64; RESULTS] {
    let (len, mut lanes) = (lists[0].len(), [[neutral; LANES]; RESULTS]);
    for nth in 0..len / LANES {
        let runs = lists.map(|list| list.as_chunks::<LANES>().0[nth]);
        for lane in 0..LANES {
            for (lanes, result) in lanes.iter_mut().zip(of(runs.map(|run| run[lane]))) {
                lanes[lane] = join(lanes[lane], result);
            }
        }
    }
    for at in len - len % LANES..len {
        for (lanes, result) in lanes.iter_mut().zip(of(lists.map(|list| list[at]))) {
            lanes[0] = join(lanes[0], result);
        }
    }
    lanes.map(|lanes| lanes.into_iter().fold(neutral, &join))
}
