//! The phase function and the polarisation, as SVG.

use std::path::Path;

use tephrite_dda::{Mueller, Scattering};

use super::folder::check_replaceable;
use super::printf::General;
use super::request::Request;
use crate::failure::Result;
use crate::plot::{self, Area, Axis, Drawn, draw_curve};

/// A deep minimum must not flatten the rest of the curve.
const LEAST_SHARE_OF_PEAK: f64 = 1e-12;

pub fn check_path(path: &Path, request: &Request) -> Result<()> {
    plot::check_name(path)?;
    check_replaceable(path, request)
}

pub fn draw(path: &Path, light: &Scattering) -> Result<()> {
    if !light.mueller.iter().all(|row| row.s[0][0].is_finite()) {
        tracing::warn!("there is no plot, as the results are not finite");
        return Ok(());
    }
    let (dipoles, warning) = (light.lattice.dipoles, if light.converged { "" } else { " (not converged)" });
    let title = format!("{dipoles} dipoles, Qext = {}{warning}", General(light.unpolarized.q_ext));
    plot::write(path, (800, 700), &title, |page| draw_panels(page, &light.mueller))
}

fn draw_panels(page: &Area, rows: &[Mueller]) -> Drawn {
    let (upper, lower) = page.split_vertically(350);
    let curve =
        |value: &dyn Fn(&Mueller) -> f64| Vec::from_iter(rows.iter().map(|row| (row.theta, value(row))));
    let end = if rows.iter().any(|row| row.theta > 180.0) { 360.0 } else { 180.0 };
    let label = &|theta: &f64| format!("{theta:.0}");
    let angles = || Axis { name: "Scattering angle, degrees", range: 0.0..end, most_labels: 11, label };

    let peak = rows.iter().map(|row| row.s[0][0]).fold(1e-250, f64::max);
    let logarithms = curve(&|row| row.s[0][0].max(LEAST_SHARE_OF_PEAK * peak).log10());
    let top = peak.log10().ceil();
    let bottom = logarithms.iter().map(|point| point.1.floor()).fold(top - 1.0, f64::min);
    let decades = Axis {
        name: "Phase function S11",
        range: bottom..top,
        most_labels: (top - bottom) as usize + 1,
        label: &|y| format!("1e{}", y.round() as i32),
    };
    draw_curve(&upper, angles(), decades, logarithms, 0)?;

    let polarization = curve(&|row| if row.s[0][0] > 0.0 { -row.s[0][1] / row.s[0][0] } else { 0.0 });
    let name = "Linear polarisation -S12 / S11";
    let degree = Axis { name, range: -1.0..1.0, most_labels: 5, label: &|y| format!("{y:.1}") };
    draw_curve(&lower, angles(), degree, polarization, 0)
}
