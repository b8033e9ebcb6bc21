//! `tephrite dda`.

mod files;
mod folder;
mod geometry;
mod log;
mod log_head;
mod plot;
mod printf;
mod report;
mod request;
mod vocabulary;
mod words;

use std::fmt::Write;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use clap::{Args, ValueEnum};
use tephrite::{Context, Device, DeviceKind};
use tephrite_dda::{Error, Options, Product, Solver};

use self::folder::Destination;
use self::log::Log;
use self::report::{Prognosis, Summary};
use self::request::Request;
pub use self::vocabulary::WORDS;
pub use self::words::set_apart;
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
    /// The precision of the FFT solver's products; the residual is judged in double either way
    #[arg(long, value_enum, default_value_t)]
    product: PrecisionChoice,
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
    /// LU or LDL of the whole matrix, once for all orientations
    Dense,
    /// An iteration with FFTs, on an OpenCL device
    Fft,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum PrecisionChoice {
    /// Single where the device is slow in double precision or short of memory
    #[default]
    Auto,
    Double,
    /// With less memory; double takes over from an iteration that stalls
    Single,
}

fn addas_options() -> String {
    let mut text = String::from("ADDA's options:\n");
    for word in WORDS {
        writeln!(text, "  {} {}\n          {}", word.name, word.usage(), word.meaning)
            .expect("a string takes any text");
    }
    text + "\nExit codes: 1 not converged, 2 bad input or too large, 3 device failure."
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let start = Instant::now();
    if arguments.words.iter().any(|word| word == "-V") {
        return console::print_line(concat!(
            "Tephrite ",
            env!("CARGO_PKG_VERSION"),
            ", with the command line of ADDA 1.5"
        ));
    }
    let request = Arc::new(Request::parse(&arguments.words, arguments.plot.is_some())?);
    let destination = Destination::prepare(&request)?;
    arguments.plot.as_deref().map_or(Ok(()), |path| plot::check_path(path, &request))?;
    let cx = arguments.target.or_device(gpu_index(&request)?).open_preferring_opencl()?;
    let log = Log::new(request.clone(), destination, start);
    let options = arguments.choose(request.options.clone());
    if request.has("-prognosis") {
        return foretell(&cx, &request, &options, log, arguments.json);
    }
    let outcome = tephrite_dda::solve(&cx, &request.problem, &log.watch(options));
    let (light, mut folder) = log.end(outcome)?;
    if request.writes_amplitudes && light.averaging_error.is_some() {
        tracing::warn!("an average over orientations has no amplitude matrix, so there is no file `ampl`");
    }

    let summary = Summary::new(&cx, &request, &light, &folder.path, start.elapsed());
    folder.publish(files::results(&request, &light), &summary.log_tail(&request))?;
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

/// Among all devices, that of the GPU that `-gpu` names.
fn gpu_index(request: &Request) -> Result<Option<usize>> {
    let Some(wanted) = request.gpu else { return Ok(None) };
    let devices = Device::all()?;
    let index = (0..devices.len()).filter(|&index| devices[index].kind() == DeviceKind::Gpu).nth(wanted);
    if index.is_none() {
        tracing::warn!("there is no GPU {wanted}, so -gpu has no effect");
    }
    Ok(index)
}

fn foretell(cx: &Context, request: &Request, options: &Options, log: Log, as_json: bool) -> Result<()> {
    let outcome =
        tephrite_dda::forecast(cx, &request.problem, options).inspect(|forecast| log.start_with(forecast));
    let (forecast, mut folder) = log.end(outcome)?;
    folder
        .publish(Vec::from_iter(files::voxels(request, &forecast.voxels)), "Prognosis: nothing was solved")?;
    console::print(&Prognosis::new(&forecast, &folder.path), as_json)
}

impl Arguments {
    fn choose(&self, options: Options) -> Options {
        let options = match self.solver {
            SolverChoice::Auto => options,
            SolverChoice::Dense => options.solver(Solver::Dense),
            SolverChoice::Fft => options.solver(Solver::Fft),
        };
        match self.product {
            PrecisionChoice::Auto => options,
            PrecisionChoice::Double => options.product(Product::Double),
            PrecisionChoice::Single => options.product(Product::Single),
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Tephrite(error) => error.into(),
            other => Self::bad_input(other),
        }
    }
}
