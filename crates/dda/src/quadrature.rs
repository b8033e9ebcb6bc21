//! Means over an angle, by rules that halve their step at each stage, and Gauss's rule.

use std::f64::consts::PI;

use crate::Result;
use crate::orientation::sin_cos;
use crate::parameters::Section;

const MOST_STAGES: f64 = 10.0;

/// The trapezoid rule for a periodic function, and else Romberg's. Stage 0 has the ends, and stage j the points that
/// make 2^j intervals.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Rule {
    pub min: f64,
    pub max: f64,
    pub stages: usize,
    /// From this stage on, an estimated relative error below `tolerance` may end the work.
    pub least_stages: usize,
    pub tolerance: f64,
    ends_are_equivalent: bool,
    is_periodic: bool,
    /// Whether the steps are equal in the cosine.
    is_polar: bool,
}

/// An angle with its weight, and its weight in the coarser rule by which the error is judged.
#[derive(Clone, Copy)]
pub(crate) struct Node {
    pub angle: f64,
    pub weight: f64,
    pub coarse_weight: f64,
}

/// The means of some quantities, and the absolute error of the first.
pub(crate) struct Estimate {
    pub values: Vec<f64>,
    pub error: f64,
}

impl Rule {
    pub const KEYS: [&str; 7] = ["min", "max", "Jmin", "Jmax", "eps", "equiv", "periodic"];

    /// From 0 to 360 degrees.
    pub fn azimuthal(stages: usize) -> Self {
        Self {
            min: 0.0,
            max: 360.0,
            stages,
            least_stages: 2,
            tolerance: 0.0,
            ends_are_equivalent: true,
            is_periodic: true,
            is_polar: false,
        }
    }

    /// From 0 to 180 degrees.
    pub fn polar(stages: usize) -> Self {
        Self {
            max: 180.0,
            ends_are_equivalent: false,
            is_periodic: false,
            is_polar: true,
            ..Self::azimuthal(stages)
        }
    }

    pub fn read(section: &Section, is_polar: bool) -> Result<Self> {
        section.allow_only(&Self::KEYS)?;
        let angle = |key| match is_polar {
            true => section.number(key, |angle| (0.0..=180.0).contains(&angle), "an angle from 0 to 180"),
            false => section.number(key, |angle| angle.abs() <= 1e6, "a number"),
        };
        let stage = |key| {
            let is_stage = |stage: f64| stage.fract() == 0.0 && (1.0..=MOST_STAGES).contains(&stage);
            section.number(key, is_stage, "a whole number from 1 to 10").map(|stage| stage as usize)
        };
        let tolerance = || section.number("eps", |eps| eps >= 0.0, "a number that is not negative");
        let rule = Self {
            min: angle("min")?,
            max: angle("max")?,
            stages: stage("Jmax")?,
            least_stages: if section.has("Jmin") { stage("Jmin")? } else { 2 },
            tolerance: if section.has("eps") { tolerance()? } else { 0.0 },
            ends_are_equivalent: section.choice("equiv", ["false", "true"])? == 1,
            is_periodic: section.choice("periodic", ["false", "true"])? == 1,
            is_polar,
        };
        if rule.min <= rule.max { Ok(rule) } else { Err(section.error("min is above max")) }
    }

    /// The whole rule, in the order in which `refine` visits it. The weights add up to 1.
    pub fn nodes(self) -> Vec<Node> {
        let [fine, coarse] = self.shares(self.last_stage());
        let of_stage = |stage| {
            let angles = self.added_at(stage);
            let (weight, coarse_weight) =
                (fine[stage] / angles.len() as f64, coarse[stage] / angles.len() as f64);
            angles.into_iter().map(move |angle| Node { angle, weight, coarse_weight })
        };
        (0..=self.last_stage()).flat_map(of_stage).collect()
    }

    /// The part of the rule that is used in any case.
    pub fn least(self) -> Self {
        if self.tolerance > 0.0 { Self { stages: self.stages.min(self.least_stages), ..self } } else { self }
    }

    /// The nodes in the first quarter of a periodic rule round the circle, if it has several there. Else all of it.
    pub fn first_quarter(self) -> Self {
        let is_circle = self.is_periodic && self.ends_are_equivalent && self.max - self.min == 360.0;
        if is_circle && self.stages > 2 {
            Self { max: self.min + 90.0, stages: self.stages - 2, ..self }
        } else {
            self
        }
    }

    /// Goes from stage to stage. `mean_at` gives the plain mean over some angles.
    pub fn refine(
        self,
        stops_early: bool,
        mut mean_at: impl FnMut(&[f64]) -> Result<Estimate>,
    ) -> Result<Estimate> {
        let (mut means, mut inherited) = (Vec::new(), 0.0);
        loop {
            let stage = means.len();
            let Estimate { values, error } = mean_at(&self.added_at(stage))?;
            inherited = if stage == 0 { error } else { (inherited + error) / 2.0 };
            means.push(values);
            let [fine, coarse] = self.shares(stage);
            let sum = |shares: &[f64], index: usize| {
                shares.iter().zip(&means).map(|(share, mean)| share * mean[index]).sum::<f64>()
            };
            let error = (sum(&fine, 0) - sum(&coarse, 0)).abs() + inherited;
            let suffices = stage >= self.least_stages && error < self.tolerance * sum(&fine, 0).abs();
            if stage == self.last_stage() || stops_early && suffices {
                return Ok(Estimate {
                    values: (0..means[0].len()).map(|index| sum(&fine, index)).collect(),
                    error,
                });
            }
        }
    }

    fn last_stage(self) -> usize {
        if self.min == self.max { 0 } else { self.stages }
    }

    fn added_at(self, stage: usize) -> Vec<f64> {
        if stage == 0 {
            let has_one_end = self.ends_are_equivalent || self.min == self.max;
            return if has_one_end { vec![self.min] } else { vec![self.min, self.max] };
        }
        let (from, to) =
            if self.is_polar { (sin_cos(self.min).1, sin_cos(self.max).1) } else { (self.min, self.max) };
        let places = (1..1 << stage)
            .step_by(2)
            .map(|step| from + (to - from) * f64::from(step) / f64::from(1 << stage));
        places.map(|place| if self.is_polar { place.acos().to_degrees() } else { place }).collect()
    }

    /// The share of each stage's mean in the rule that ends at `last`, and in the coarser one.
    fn shares(self, last: usize) -> [Vec<f64>; 2] {
        let trapezoid = |level: usize| -> Vec<f64> {
            let share = |stage: usize| {
                if stage > level { 0.0 } else { 0.5f64.powi((level + 1 - stage.max(1)) as i32) }
            };
            (0..=last).map(share).collect()
        };
        let extrapolated = |finest: usize| {
            let count = if self.is_periodic { 1 } else { last.max(1) };
            let mut rules: Vec<_> = (finest + 1 - count..=finest).map(trapezoid).collect();
            for gain in (1..count).map(|order| 4f64.powi(order as i32)) {
                let improve = |(coarse, fine): (&f64, &f64)| (gain * fine - coarse) / (gain - 1.0);
                rules = rules
                    .windows(2)
                    .map(|pair| pair[0].iter().zip(&pair[1]).map(improve).collect())
                    .collect();
            }
            rules.swap_remove(0)
        };
        [extrapolated(last), extrapolated(last.saturating_sub(1))]
    }
}

/// Gauss and Legendre's places and weights for the mean from -1/2 to 1/2.
pub(crate) fn gauss(points: usize) -> Vec<(f64, f64)> {
    let n = points as f64;
    let legendre_and_slope = |x: f64| {
        let next =
            |(p, previous): (f64, f64), k: f64| (((2.0 * k + 1.0) * x * p - k * previous) / (k + 1.0), p);
        let (p, previous) = (1..points).map(|k| k as f64).fold((x, 1.0), next);
        (p, n * (x * p - previous) / (x * x - 1.0))
    };
    let node = |index: usize| {
        let newton = |x: f64, _| x - legendre_and_slope(x).0 / legendre_and_slope(x).1;
        let x = (0..6).fold((PI * (index as f64 + 0.75) / (n + 0.5)).cos(), newton);
        (x / 2.0, 1.0 / ((1.0 - x * x) * legendre_and_slope(x).1.powi(2)))
    };
    (0..points).map(node).collect()
}
