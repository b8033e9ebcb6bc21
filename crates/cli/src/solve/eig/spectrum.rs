//! The plot of eigenvalues against their numbers.

use std::path::Path;

use crate::failure::Result;
use crate::plot::{self, Axis, draw_curve};

/// More dots would merge into a thick line.
const MOST_DOTS: usize = 100;
/// The powers of ten whose multiples make short labels.
const PLAIN_DECADES: std::ops::RangeInclusive<f64> = -2.0..=3.0;

/// The values rise, and there is at least one. `first` is its number among all `order`, if that is known.
pub fn draw(path: &Path, values: &[f64], first: Option<usize>, order: usize) -> Result<()> {
    let largest = values.iter().fold(0.0, |largest, value| value.abs().max(largest));
    let decade = largest.log10().floor();
    let decade = if largest == 0.0 || PLAIN_DECADES.contains(&decade) { 0 } else { decade as i32 };
    // The whole power may lie outside the range.
    let scaled = |value: f64| value / 10_f64.powi(decade / 2) / 10_f64.powi(decade - decade / 2);
    let numbers = (first.unwrap_or(1)..).map(|number| number as f64);
    let points = Vec::from_iter(numbers.zip(values.iter().copied().map(scaled)));

    let ((left, bottom), (right, top)) = (points[0], points[points.len() - 1]);
    let margin = if largest == 0.0 { 1.0 } else { (0.05 * (top - bottom)).max(1e-3 * scaled(largest)) };
    let across = Axis {
        name: if first.is_some() { "Number, from the lowest" } else { "Number within the interval" },
        range: left - 0.5..right + 0.5,
        most_labels: 11,
        label: &|x| if (x - x.round()).abs() < 1e-6 { format!("{x:.0}") } else { String::new() },
    };
    let name = if decade == 0 { "Eigenvalue".into() } else { format!("Eigenvalue / 1e{decade}") };
    let label = &|y: &f64| ((y * 1e9).round() / 1e9 + 0.0).to_string();
    let up = Axis { name: &name, range: bottom - margin..top + margin, most_labels: 11, label };
    let radius = if values.len() <= MOST_DOTS { 3 } else { 0 };
    let title = format!("{} of {order} eigenvalues", values.len());
    plot::write(path, (800, 500), &title, |page| draw_curve(page, across, up, points, radius))
}
