//! `tephrite dda`.

mod files;
mod folder;
mod log;
mod plot;
mod printf;
mod report;
mod words;

use std::fmt::Write;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use clap::{Args, ValueEnum};
use tephrite_dda::{Error, Solver};

use self::folder::Destination;
use self::log::Log;
use self::report::Summary;
pub use self::words::{OPTIONS, set_apart};
use crate::console;
use crate::failure::{Cause, Failure, Result};
use crate::settings::Target;

const DEVICE: &str = "`host`, an index from `tephrite devices`, or part of a name [default: the best GPU, else a CPU \
                      OpenCL device, else host]";
const DEVICE_MEMORY: &str =
    "The most device memory to use, such as 2GiB. A solver that needs more is not taken";

#[derive(Args)]
#[command(override_usage = "tephrite dda [ADDA'S OPTIONS] [OPTIONS]", after_help = addas_options())]
#[command(mut_arg("device", |flag| flag.help(DEVICE)), mut_arg("device_memory", |flag| flag.help(DEVICE_MEMORY)))]
pub struct Arguments {
    /// How the dipoles are solved for
    #[arg(long, value_enum, default_value_t)]
    solver: SolverChoice,
    #[command(flatten)]
    target: Target,
    /// Print the result as one line of JSON
    #[arg(long)]
    json: bool,
    /// Draw the phase function and the polarisation
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,
    #[arg(last = true, hide = true)]
    words: Vec<String>,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum SolverChoice {
    /// The one with the lower predicted cost; dense takes over from an iteration that stalls
    #[default]
    Auto,
    /// LU of the whole matrix, once for all orientations
    Dense,
    /// An iteration with FFTs, on an OpenCL device
    Fft,
}

fn addas_options() -> String {
    let mut text = String::from("ADDA's options:\n");
    for [name, usage, meaning] in OPTIONS {
        writeln!(text, "  {name} {usage}\n          {meaning}").expect("a string takes any text");
    }
    text + "\nExit codes: 1 not converged, 2 bad input or too large, 3 device failure."
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let start = Instant::now();
    let request = Arc::new(words::parse(&arguments.words)?);
    let destination = Destination::prepare(&request)?;
    arguments.plot.as_deref().map_or(Ok(()), |path| plot::check_path(path, &request))?;
    let cx = arguments.target.open_preferring_opencl()?;

    let log = Log::new(request.clone(), &arguments.words, destination, start);
    let options = log.watch(request.options.clone());
    let options = match arguments.solver {
        SolverChoice::Auto => options,
        SolverChoice::Dense => options.solver(Solver::Dense),
        SolverChoice::Fft => options.solver(Solver::Fft),
    };
    let (light, mut folder) = log.end(tephrite_dda::solve(&cx, &request.problem, &options))?;

    let summary = Summary::new(&cx, &light, &folder.path, start.elapsed());
    folder.publish(files::results(&light), &summary.log_tail())?;
    let drawn = arguments.plot.as_deref().map_or(Ok(()), |path| plot::draw(path, &light));
    console::print(&summary, arguments.json).and(drawn)?;
    if light.converged {
        return Ok(());
    }
    let (residual, tolerance) = (light.residual, request.tolerance);
    let cause = format!(
        "not converged: the residual is {residual:.1e}, above {tolerance:.1e}, so the results are unreliable"
    );
    Err(Failure::new(Cause::Unsolvable, cause))
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Tephrite(error) => error.into(),
            other => Self::bad_input(other),
        }
    }
}
