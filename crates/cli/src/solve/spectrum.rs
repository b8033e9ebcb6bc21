//! The plot of eigenvalues or singular values against their numbers.

use std::path::Path;

use crate::failure::Result;
use crate::plot::{self, Axis, draw_curve};

/// More dots would merge into a thick line.
const MOST_DOTS: usize = 100;
/// The powers of ten whose multiples make short labels.
const PLAIN_DECADES: std::ops::RangeInclusive<f64> = -2.0..=3.0;
/// Singular values that lie further apart get a logarithmic axis.
const WIDEST_LINEAR_RATIO: f64 = 100.0;

struct Spectrum<'a> {
    title: String,
    /// The names of the two axes.
    names: [&'a str; 2],
    /// The number of the first value.
    first: usize,
}

/// The values rise, and there is at least one. `first` is its number among all `order`, if that is known.
pub fn draw_eigenvalues(path: &Path, values: &[f64], first: Option<usize>, order: usize) -> Result<()> {
    let across = if first.is_some() { "Number, from the lowest" } else { "Number within the interval" };
    let title = format!("{} of {order} eigenvalues", values.len());
    Spectrum { title, names: [across, "Eigenvalue"], first: first.unwrap_or(1) }.linear(path, values)
}

/// The values fall, and there is at least one.
pub fn draw_singular_values(path: &Path, values: &[f64], rank: usize) -> Result<()> {
    let title = format!("{} singular values, rank {rank}", values.len());
    let mut spectrum = Spectrum { title, names: ["Number, from the largest", "Singular value"], first: 1 };
    let positive = &values[..values.partition_point(|&value| value > 0.0)];
    if positive.last().is_none_or(|smallest| values[0] / smallest <= WIDEST_LINEAR_RATIO) {
        return spectrum.linear(path, values);
    }
    if positive.len() < values.len() {
        spectrum.title += &format!("; {} of them zero, and not drawn", values.len() - positive.len());
    }
    let decades = Vec::from_iter(positive.iter().map(|value| value.log10()));
    let range = decades[decades.len() - 1].floor() - 0.2..decades[0].ceil() + 0.2;
    let label =
        &|&decade: &f64| if is_whole(decade) { format!("1e{}", decade.round() + 0.0) } else { String::new() };
    spectrum.draw(path, decades, Axis { name: spectrum.names[1], range, most_labels: 11, label })
}

impl Spectrum<'_> {
    fn linear(&self, path: &Path, values: &[f64]) -> Result<()> {
        let largest = values.iter().fold(0.0, |largest, value| value.abs().max(largest));
        let decade = largest.log10().floor();
        let decade = if largest == 0.0 || PLAIN_DECADES.contains(&decade) { 0 } else { decade as i32 };
        // The whole power may lie outside the range.
        let scaled = |value: f64| value / 10_f64.powi(decade / 2) / 10_f64.powi(decade - decade / 2);
        let (one, other) = (scaled(values[0]), scaled(values[values.len() - 1]));
        let margin =
            if largest == 0.0 { 1.0 } else { (0.05 * (one - other).abs()).max(1e-3 * scaled(largest)) };
        let name = if decade == 0 { self.names[1].into() } else { format!("{} / 1e{decade}", self.names[1]) };
        let (range, label) = (one.min(other) - margin..one.max(other) + margin, &|y: &f64| {
            ((y * 1e9).round() / 1e9 + 0.0).to_string()
        });
        self.draw(
            path,
            values.iter().copied().map(scaled).collect(),
            Axis { name: &name, range, most_labels: 11, label },
        )
    }

    fn draw(&self, path: &Path, heights: Vec<f64>, up: Axis) -> Result<()> {
        let across = Axis {
            name: self.names[0],
            range: self.first as f64 - 0.5..(self.first + heights.len()) as f64 - 0.5,
            most_labels: 11,
            label: &|&x| if is_whole(x) { format!("{x:.0}") } else { String::new() },
        };
        let radius = if heights.len() <= MOST_DOTS { 3 } else { 0 };
        let points = (self.first..).map(|number| number as f64).zip(heights).collect();
        plot::write(path, (800, 500), &self.title, |page| draw_curve(page, across, up, points, radius))
    }
}

fn is_whole(x: f64) -> bool {
    (x - x.round()).abs() < 1e-6
}
