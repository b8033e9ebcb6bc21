//! The options that a context applies to its factorizations.

use std::ffi::{c_int, c_void};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use tephrite::{CholeskyOptions, ComplexProduct, LuOptions, Panel, Result};

use super::context::{Handle, given};
use super::status::{self, invalid};
use crate::lock;

type Report = extern "C" fn(fraction: f64, user: *mut c_void) -> c_int;

#[derive(Clone, Copy, Default)]
pub struct Settings {
    panel: Panel,
    block_size: usize,
    complex_product: ComplexProduct,
    /// With the address of its argument.
    progress: Option<(Report, usize)>,
}

/// Defines the method that makes one call's options of some type.
macro_rules! options {
    ($($method:ident: $type:ty),*) => {$(
        pub fn $method(self) -> $type {
            let options = <$type>::default().panel(self.panel).complex_product(self.complex_product);
            let options = if self.block_size == 0 { options } else { options.block_size(self.block_size) };
            let Some((report, should_stop)) = self.watchers() else { return options };
            options.progress(report).cancel_when(should_stop)
        }
    )*};
}

impl Settings {
    options!(lu: LuOptions, cholesky: CholeskyOptions);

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
