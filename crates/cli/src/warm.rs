//! `tephrite warm`.

use clap::Args;
use tephrite::{Context, Scalar};
use tephrite_tune::{Warming, half_warmings, warmings};

use crate::console::{self, Progress};
use crate::element::{ElementType, ElementTypes, in_precision};
use crate::failure::Result;
use crate::settings::{Target, device_name};

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    elements: ElementTypes,
    #[command(flatten)]
    target: Target,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let cx = arguments.target.open_device("warm")?;
    let of_type = |element: &ElementType| match element.is_half {
        true => half_warmings(),
        false => in_precision!(element.arithmetic, warmings_on(&cx)),
    };
    let warmings: Vec<Warming> = arguments.elements.distinct().flat_map(of_type).collect();
    let progress = Progress::new("compiling");
    for (done, warming) in warmings.iter().enumerate() {
        progress.callback()(done as f64 / warmings.len() as f64);
        warming(&cx)?;
    }
    drop(progress);
    console::print_line(format_args!("The kernels for {} are in the cache", device_name(cx.device())))
}

fn warmings_on<T: Scalar>(cx: &Context) -> Vec<Warming> {
    cx.device_for::<T>().map(|_| warmings::<T>()).unwrap_or_default()
}
