//! The phase function and the polarisation, as SVG.

use std::error::Error;
use std::fs;
use std::path::Path;

use plotters::coord::Shift;
use plotters::coord::ranged1d::{AsRangedCoord, ValueFormatter};
use plotters::prelude::*;
use tephrite_dda::{Mueller, Scattering};

use super::files::unwritable;
use crate::failure::{Failure, Result};
use crate::settings::check_folder_of;

const INK: RGBColor = RGBColor(0xd5, 0x5e, 0x00);

/// A deep minimum must not flatten the rest of the curve.
const LEAST_SHARE_OF_PEAK: f64 = 1e-12;

type Drawn = Result<(), Box<dyn Error>>;

pub fn check_path(path: &Path) -> Result<()> {
    if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("svg")) {
        return Err(Failure::bad_input("a plot's name must end in .svg").in_file(path));
    }
    check_folder_of(path)
}

pub fn draw(path: &Path, light: &Scattering) -> Result<()> {
    if !light.mueller.iter().all(|row| row.s[0][0].is_finite()) {
        tracing::warn!("there is no plot, as the results are not finite");
        return Ok(());
    }
    let mut svg = String::new();
    draw_page(&SVGBackend::with_string(&mut svg, (800, 700)).into_drawing_area(), light)
        .map_err(|error| Failure::bad_input(error).in_file(path))?;
    fs::write(path, svg).map_err(unwritable(path))
}

fn draw_page(page: &DrawingArea<SVGBackend, Shift>, light: &Scattering) -> Drawn {
    page.fill(&WHITE)?;
    let (dipoles, warning) = (light.lattice.dipoles, if light.converged { "" } else { " (not converged)" });
    let title = format!("{dipoles} dipoles, Qext = {:.4e}{warning}", light.unpolarized.q_ext);
    let (upper, lower) = page.titled(&title, ("sans-serif", 22))?.split_vertically(350);
    let curve = |value: &dyn Fn(&Mueller) -> f64| {
        light.mueller.iter().map(|row| (row.theta, value(row))).collect::<Vec<_>>()
    };

    let peak = light.mueller.iter().map(|row| row.s[0][0]).fold(1e-250, f64::max);
    let intensity = curve(&|row| row.s[0][0].max(LEAST_SHARE_OF_PEAK * peak));
    let least = intensity.iter().map(|point| point.1).fold(peak, f64::min);
    let decades = 10f64.powf((0.99 * least).log10().floor())..10f64.powf(peak.log10().ceil());
    draw_panel(&upper, "Phase function S11", decades.log_scale(), &|y| format!("{y:.0e}"), intensity)?;

    let polarization = curve(&|row| if row.s[0][0] > 0.0 { -row.s[0][1] / row.s[0][0] } else { 0.0 });
    draw_panel(&lower, "Linear polarisation -S12 / S11", -1.0..1.0, &|y| format!("{y:.1}"), polarization)?;
    Ok(page.present()?)
}

fn draw_panel<Y: AsRangedCoord<Value = f64, CoordDescType: ValueFormatter<f64>>>(
    area: &DrawingArea<SVGBackend, Shift>,
    name: &str,
    range: Y,
    label: &dyn Fn(&f64) -> String,
    points: Vec<(f64, f64)>,
) -> Drawn {
    let end = if points.iter().any(|point| point.0 > 180.0) { 360.0 } else { 180.0 };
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
        .y_label_formatter(label)
        .draw()?;
    chart.draw_series(LineSeries::new(points, INK.stroke_width(2)))?;
    Ok(())
}
