//! Quadrature over the Euler angles.

use std::path::Path;

use crate::Result;
use crate::orientation::{Frame, sin_cos};
use crate::text::{Line, TextFile, number};

const ANGLES: [&str; 3] = ["alpha", "beta", "gamma"];
const KEYS: [&str; 7] = ["min", "max", "Jmin", "Jmax", "eps", "equiv", "periodic"];
const MOST_STAGES: f64 = 10.0;

/// A rule for averaging over orientations. The default is ADDA's, with 32 steps in alpha, 17 nodes in the cosine
/// of beta and 16 steps in gamma. A rule is always used in full, with no early stop.
#[derive(Clone, Debug, PartialEq)]
pub struct Averaging([Range; 3]);

#[derive(Clone, Copy, Debug, PartialEq)]
struct Range {
    min: f64,
    max: f64,
    /// There are 2^stages intervals.
    stages: u32,
    ends_are_equivalent: bool,
    is_periodic: bool,
}

impl Default for Averaging {
    fn default() -> Self {
        let circle = Range { min: 0.0, max: 360.0, stages: 4, ends_are_equivalent: true, is_periodic: true };
        let beta = Range { max: 180.0, ends_are_equivalent: false, is_periodic: false, ..circle };
        Self([Range { stages: 5, ..circle }, beta, circle])
    }
}

impl Averaging {
    /// Reads a file in the form of ADDA's `avg_params.dat`.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let file = TextFile::read(path.as_ref())?;
        let (mut values, mut section) = ([[None; KEYS.len()]; 3], None);
        for line in file.lines() {
            let refuse =
                |cause: &str| file.error(Some(line.number), format_args!("{} {cause}", line.quoted()));
            let name = line.fields().next().unwrap_or_default().trim_end_matches(':');
            let place_in = |names: &[&str]| names.iter().position(|known| known.eq_ignore_ascii_case(name));
            match (place_in(&ANGLES), place_in(&KEYS), section) {
                (Some(angle), ..) => section = Some(angle),
                (_, Some(key), Some(angle)) => {
                    let value = setting(line, angle, KEYS[key]).map_err(refuse)?;
                    if values[angle][key].replace(value).is_some() {
                        return Err(refuse("repeats a setting"));
                    }
                }
                (_, Some(_), None) => return Err(refuse("must follow `alpha:`, `beta:` or `gamma:`")),
                (_, None, Some(_)) => return Err(refuse(&format!("sets none of {}", KEYS.join(", ")))),
                // A title.
                (_, None, None) => {}
            }
        }
        let range = |angle: usize| {
            let refuse = |cause: &str| file.error(None, format_args!("{}: {cause}", ANGLES[angle]));
            let value =
                |key: usize| values[angle][key].ok_or_else(|| refuse(&format!("{} is missing", KEYS[key])));
            let (min, max, stages) = (value(0)?, value(1)?, value(3)? as u32);
            let range = Range {
                min,
                max,
                stages,
                ends_are_equivalent: value(5)? != 0.0,
                is_periodic: value(6)? != 0.0,
            };
            if min <= max { Ok(range) } else { Err(refuse("min is above max")) }
        };
        Ok(Self([range(0)?, range(1)?, range(2)?]))
    }

    /// The angles alpha with their weights. They need no solutions of their own.
    pub(crate) fn turns(&self) -> Vec<(f64, f64)> {
        self.0[0].nodes(self.0[0].min, self.0[0].max)
    }

    /// The frames at alpha = 0 with their weights.
    pub(crate) fn frames(&self) -> Vec<(Frame, f64)> {
        let [alpha, beta, gamma] = self.0;
        let mut frames = Vec::new();
        for (cosine, weight) in beta.nodes(sin_cos(beta.min).1, sin_cos(beta.max).1) {
            // At a pole, gamma only adds to alpha.
            let is_one_orientation = cosine.abs() == 1.0 && alpha.max - alpha.min == 360.0;
            let gammas =
                if is_one_orientation { vec![(0.0, 1.0)] } else { gamma.nodes(gamma.min, gamma.max) };
            let frame = |gamma| Frame::new([0.0, cosine.clamp(-1.0, 1.0).acos().to_degrees(), gamma]);
            frames.extend(gammas.into_iter().map(|(gamma, share)| (frame(gamma), weight * share)));
        }
        frames
    }
}

/// The value on a line, with truth as 1 or 0.
fn setting(line: Line, angle: usize, key: &str) -> Result<f64, &'static str> {
    let [_, text] = line.fields().collect::<Vec<_>>()[..] else {
        return Err("must be a name, `=` and one value, with a point for decimals");
    };
    let such_that = |holds: fn(f64) -> bool, cause| number(text).filter(|&value| holds(value)).ok_or(cause);
    match key {
        "equiv" | "periodic" => {
            text.to_lowercase().parse::<bool>().map(f64::from).or(Err("needs true or false"))
        }
        "Jmin" | "Jmax" => such_that(
            |stages| stages.fract() == 0.0 && (1.0..=MOST_STAGES).contains(&stages),
            "needs a whole number from 1 to 10",
        ),
        "min" | "max" if ANGLES[angle] == "beta" => {
            such_that(|beta| (0.0..=180.0).contains(&beta), "needs an angle from 0 to 180")
        }
        _ => such_that(|value| value.abs() <= 1e6, "needs a number"),
    }
}

impl Range {
    /// Equally spaced points, with weights that add up to 1.
    fn nodes(self, from: f64, to: f64) -> Vec<(f64, f64)> {
        if self.min == self.max {
            return vec![(from, 1.0)];
        }
        let mut weights = if self.is_periodic { self.trapezoid(self.stages) } else { self.romberg() };
        let intervals = (weights.len() - 1) as f64;
        if self.ends_are_equivalent {
            weights[0] += weights.pop().unwrap_or(0.0);
        }
        weights
            .into_iter()
            .enumerate()
            .map(|(i, weight)| (from + (to - from) * i as f64 / intervals, weight))
            .collect()
    }

    /// The weights, on all nodes, of the rule with 2^stage intervals.
    fn trapezoid(self, stage: u32) -> Vec<f64> {
        let (last, step) = (1usize << self.stages, 1 << (self.stages - stage));
        let share = |node| if node == 0 || node == last { 0.5 } else { f64::from(node % step == 0) };
        (0..=last).map(|node| share(node) / f64::from(1 << stage)).collect()
    }

    fn romberg(self) -> Vec<f64> {
        let mut rules: Vec<_> = (1..=self.stages).map(|stage| self.trapezoid(stage)).collect();
        for order in 1..self.stages {
            let gain = 4f64.powi(order as i32);
            let extrapolate = |(coarse, fine): (&f64, &f64)| (gain * fine - coarse) / (gain - 1.0);
            rules = rules
                .windows(2)
                .map(|pair| pair[0].iter().zip(&pair[1]).map(extrapolate).collect())
                .collect();
        }
        rules.swap_remove(0)
    }
}
