//! The phase function and the polarisation, as SVG.

use std::error::Error;
use std::ops::Range;
use std::path::Path;

use plotters::coord::Shift;
use plotters::prelude::*;
use tephrite_dda::{Mueller, Scattering};
use tephrite_io::Draft;

use super::folder::check_replaceable;
use super::printf::General;
use super::request::Request;
use crate::failure::{Failure, Result};

const INK: RGBColor = RGBColor(0xd5, 0x5e, 0x00);

/// A deep minimum must not flatten the rest of the curve.
const LEAST_SHARE_OF_PEAK: f64 = 1e-12;

type Drawn = Result<(), Box<dyn Error>>;

pub fn check_path(path: &Path, request: &Request) -> Result<()> {
    if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("svg")) {
        return Err(Failure::bad_input("a plot's name must end in .svg").in_file(path));
    }
    check_replaceable(path, request)
}

pub fn draw(path: &Path, light: &Scattering) -> Result<()> {
    if !light.mueller.iter().all(|row| row.s[0][0].is_finite()) {
        tracing::warn!("there is no plot, as the results are not finite");
        return Ok(());
    }
    let mut svg = String::new();
    draw_page(&SVGBackend::with_string(&mut svg, (800, 700)).into_drawing_area(), light)
        .map_err(|error| Failure::bad_input(error).in_file(path))?;
    Ok(Draft::write(path, |file| file.write_all(svg.as_bytes()))?.commit()?)
}

fn draw_page(page: &DrawingArea<SVGBackend, Shift>, light: &Scattering) -> Drawn {
    page.fill(&WHITE)?;
    let (dipoles, warning) = (light.lattice.dipoles, if light.converged { "" } else { " (not converged)" });
    let title = format!("{dipoles} dipoles, Qext = {}{warning}", General(light.unpolarized.q_ext));
    let (upper, lower) = page.titled(&title, ("sans-serif", 22))?.split_vertically(350);
    let curve = |value: &dyn Fn(&Mueller) -> f64| {
        light.mueller.iter().map(|row| (row.theta, value(row))).collect::<Vec<_>>()
    };

    let peak = light.mueller.iter().map(|row| row.s[0][0]).fold(1e-250, f64::max);
    let logarithms = curve(&|row| row.s[0][0].max(LEAST_SHARE_OF_PEAK * peak).log10());
    let top = peak.log10().ceil();
    let bottom = logarithms.iter().map(|point| point.1.floor()).fold(top - 1.0, f64::min);
    draw_panel(
        &upper,
        "Phase function S11",
        bottom..top,
        1.0,
        &|y| format!("1e{}", y.round() as i32),
        logarithms,
    )?;

    let polarization = curve(&|row| if row.s[0][0] > 0.0 { -row.s[0][1] / row.s[0][0] } else { 0.0 });
    draw_panel(
        &lower,
        "Linear polarisation -S12 / S11",
        -1.0..1.0,
        0.5,
        &|y| format!("{y:.1}"),
        polarization,
    )?;
    Ok(page.present()?)
}

fn draw_panel(
    area: &DrawingArea<SVGBackend, Shift>,
    name: &str,
    range: Range<f64>,
    least_step: f64,
    label: &dyn Fn(&f64) -> String,
    points: Vec<(f64, f64)>,
) -> Drawn {
    let end = if points.iter().any(|point| point.0 > 180.0) { 360.0 } else { 180.0 };
    let labels = ((range.end - range.start) / least_step) as usize + 1;
    let mut chart = ChartBuilder::on(area)
        .margin(18)
        .x_label_area_size(45)
        .y_label_area_size(70)
        .build_cartesian_2d(0.0..end, range)?;
    chart
        .configure_mesh()
        .max_light_lines(0)
        .label_style(("sans-serif", 16))
        .x_desc("Scattering angle, degrees")
        .x_label_formatter(&|theta| format!("{theta:.0}"))
        .y_desc(name)
        .y_labels(labels)
        .y_label_formatter(label)
        .draw()?;
    chart.draw_series(LineSeries::new(points, INK.stroke_width(2)))?;
    Ok(())
}
