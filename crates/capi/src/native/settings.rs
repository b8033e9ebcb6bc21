//! The options that a context applies to its calls.

use std::ffi::{c_int, c_void};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use tephrite::{ComplexProduct, Options, Panel, Placement, Products, QrOptions, Result};

use super::context::{Handle, given};
use super::status::{self, invalid};
use crate::lock;

type Report = extern "C" fn(fraction: f64, user: *mut c_void) -> c_int;

#[derive(Clone, Copy, Default)]
pub struct Settings {
    placement: Option<Placement>,
    products: Option<Products>,
    panel: Panel,
    block_size: usize,
    complex_product: ComplexProduct,
    rank_tolerance: Option<f64>,
    /// With the address of its argument.
    progress: Option<(Report, usize)>,
}

impl Settings {
    /// What holds for one call.
    pub fn options(self) -> Options {
        let options = Options::default().panel(self.panel).complex_product(self.complex_product);
        let options = self.placement.into_iter().fold(options, Options::placement);
        let options = self.products.into_iter().fold(options, Options::products);
        let options = if self.block_size == 0 { options } else { options.block_size(self.block_size) };
        match self.watchers() {
            Some((report, should_stop)) => options.progress(report).cancel_when(should_stop),
            None => options,
        }
    }

    pub fn qr(self) -> QrOptions {
        self.rank_tolerance.into_iter().fold(QrOptions::default(), QrOptions::rank_tolerance)
    }

    /// The one C function both hears of the progress and cancels.
    fn watchers(self) -> Option<(impl Fn(f64) + Send + Sync, impl Fn() -> bool + Send + Sync)> {
        let (report, user) = self.progress?;
        let said_stop = Arc::new(AtomicBool::new(false));
        let heard_stop = said_stop.clone();
        let report = move |fraction| {
            said_stop.fetch_or(report(fraction, user as *mut c_void) != 0, Relaxed);
        };
        Some((report, move || heard_stop.load(Relaxed)))
    }
}

fn change(handle: Option<&Handle>, edit: impl FnOnce(&mut Settings) -> Result<()>) -> c_int {
    status::of(|| edit(&mut lock(&given("cx", handle)?.settings)))
}

fn one_of<V: Copy>(name: &str, values: &[V], index: c_int) -> Result<V> {
    values.get(index as usize).copied().ok_or_else(|| invalid(format!("{index} is not a {name}")))
}

#[unsafe(no_mangle)]
extern "C" fn tephrite_set_placement(handle: Option<&Handle>, index: c_int) -> c_int {
    let placement =
        one_of("tephrite_placement", &[Placement::Auto, Placement::Host, Placement::Device], index);
    change(handle, |settings| placement.map(|placement| settings.placement = Some(placement)))
}

#[unsafe(no_mangle)]
extern "C" fn tephrite_set_products(handle: Option<&Handle>, index: c_int) -> c_int {
    let products =
        one_of("tephrite_products", &[Products::Auto, Products::Native, Products::Emulated], index);
    change(handle, |settings| products.map(|products| settings.products = Some(products)))
}

#[unsafe(no_mangle)]
extern "C" fn tephrite_set_panel(handle: Option<&Handle>, index: c_int) -> c_int {
    let panel = one_of("tephrite_panel", &[Panel::Auto, Panel::Cpu, Panel::Gpu], index);
    change(handle, |settings| panel.map(|panel| settings.panel = panel))
}

#[unsafe(no_mangle)]
extern "C" fn tephrite_set_complex_product(handle: Option<&Handle>, index: c_int) -> c_int {
    let product =
        one_of("tephrite_complex_product", &[ComplexProduct::Standard, ComplexProduct::ThreeM], index);
    change(handle, |settings| product.map(|product| settings.complex_product = product))
}

#[unsafe(no_mangle)]
extern "C" fn tephrite_set_block_size(handle: Option<&Handle>, width: usize) -> c_int {
    change(handle, |settings| super::flags::size("width", width).map(|width| settings.block_size = width))
}

#[unsafe(no_mangle)]
extern "C" fn tephrite_set_progress(
    handle: Option<&Handle>,
    report: Option<Report>,
    user: *mut c_void,
) -> c_int {
    change(handle, |settings| {
        settings.progress = report.map(|report| (report, user as usize));
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn tephrite_set_rank_tolerance(handle: Option<&Handle>, tolerance: f64) -> c_int {
    change(handle, |settings| {
        if tolerance.is_nan() {
            return Err(invalid("the rank tolerance is NaN"));
        }
        settings.rank_tolerance = (tolerance >= 0.0).then_some(tolerance);
        Ok(())
    })
}
