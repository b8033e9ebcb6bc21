//! Pages of curves, as SVG.

use std::error::Error;
use std::ops::Range;
use std::path::Path;

use plotters::coord::Shift;
use plotters::prelude::*;
use tephrite_io::Draft;

use crate::failure::{Failure, Result};

const INK: RGBColor = RGBColor(0xd5, 0x5e, 0x00);

pub type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
pub type Drawn = Result<(), Box<dyn Error>>;

pub struct Axis<'a> {
    pub name: &'a str,
    pub range: Range<f64>,
    pub most_labels: usize,
    pub label: &'a dyn Fn(&f64) -> String,
}

pub fn check_name(path: &Path) -> Result<()> {
    if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("svg")) {
        return Ok(());
    }
    Err(Failure::bad_input("a plot's name must end in .svg").in_file(path))
}

/// Writes a page of this size in pixels, on which `draw` fills the area below the title.
pub fn write(path: &Path, size: (u32, u32), title: &str, draw: impl FnOnce(&Area) -> Drawn) -> Result<()> {
    let mut svg = String::new();
    let draw_page = |page: Area| -> Drawn {
        page.fill(&WHITE)?;
        draw(&page.titled(title, ("sans-serif", 22))?)?;
        Ok(page.present()?)
    };
    draw_page(SVGBackend::with_string(&mut svg, size).into_drawing_area())
        .map_err(|error| Failure::bad_input(error).in_file(path))?;
    Ok(Draft::write(path, |file| file.write_all(svg.as_bytes()))?.commit()?)
}

/// A line through the points, each of which is a dot of this radius.
pub fn draw_curve(area: &Area, x: Axis, y: Axis, points: Vec<(f64, f64)>, radius: u32) -> Drawn {
    let mut chart = ChartBuilder::on(area)
        .margin(18)
        .x_label_area_size(45)
        .y_label_area_size(70)
        .build_cartesian_2d(x.range, y.range)?;
    chart
        .configure_mesh()
        .max_light_lines(0)
        .label_style(("sans-serif", 16))
        .x_desc(x.name)
        .x_labels(x.most_labels)
        .x_label_formatter(x.label)
        .y_desc(y.name)
        .y_labels(y.most_labels)
        .y_label_formatter(y.label)
        .draw()?;
    chart.draw_series(LineSeries::new(points, INK.filled().stroke_width(2)).point_size(radius))?;
    Ok(())
}
