//! `tephrite warm`.

use clap::Args;
use tephrite_workloads::table;

use crate::console::{self, Progress};
use crate::element::ElementTypes;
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
    let rows: Vec<_> = arguments.elements.distinct().flat_map(table).collect();
    let progress = Progress::new("compiling");
    for (done, row) in rows.iter().enumerate() {
        progress.set_fraction(done as f64 / rows.len() as f64);
        row.warm(&cx)?;
    }
    drop(progress);
    console::print_line(format_args!("The kernels for {} are in the cache", device_name(cx.device())))
}
