//! Solids of revolution about z.

use std::f64::consts::PI;

use super::solids::{Solid, within};
use crate::quadrature::gauss;

/// The steps in the polar angle, enough for some in each wave of the most rippled shape.
const STEPS: u32 = 1 << 14;
const STEP: f64 = PI / STEPS as f64;

/// The solid with this radius at each polar angle, scaled to a width of 1 and centred in its box.
pub(super) fn revolve(radius: impl Fn(f64) -> f64 + Sync + 'static) -> Solid {
    let width = 2.0 * greatest(|angle| radius(angle) * angle.sin());
    let [top, bottom] = [1.0, -1.0].map(|sign| greatest(|angle| sign * radius(angle) * angle.cos()) / width);
    let rule = gauss(6);
    let nodes = (0..STEPS)
        .flat_map(|step| rule.iter().map(move |&(at, weight)| (f64::from(step) + 0.5 + at, weight)));
    let cone = |(at, weight): (f64, f64)| weight * (radius(at * STEP) / width).powi(3) * (at * STEP).sin();
    let volume = 2.0 * PI / 3.0 * STEP * nodes.map(cone).sum::<f64>();
    Solid::new([1.0, top + bottom], volume, move |[x, y, z]| {
        let (across, along) = (x.hypot(y), z + (top - bottom) / 2.0);
        within(across.hypot(along), radius(across.atan2(along)) / width)
    })
}

/// The maximum from 0 to pi: each peak among the steps is narrowed down by thirds.
fn greatest(value: impl Fn(f64) -> f64) -> f64 {
    let narrowed = |angle: f64| {
        let (mut low, mut high) = (angle - STEP, angle + STEP);
        for _ in 0..40 {
            let third = (high - low) / 3.0;
            if value(low + third) < value(high - third) { low += third } else { high -= third }
        }
        value((low + high) / 2.0)
    };
    let angles = (0..=STEPS).map(|step| f64::from(step) * STEP);
    let peaks = angles.filter(|&angle| value(angle) >= value(angle - STEP).max(value(angle + STEP)));
    peaks.map(narrowed).fold(0.0, f64::max)
}
