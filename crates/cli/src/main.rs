//! The `tephrite` program.

mod bench;
mod check;
mod completions;
mod console;
mod dda;
mod devices;
mod element;
mod failure;
mod outputs;
mod pipes;
mod plot;
mod route;
mod settings;
mod solve;
mod tune;
mod warm;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

/// Dense linear systems on the GPU, or on all CPU cores without one.
#[derive(Parser)]
#[command(name = "tephrite", version, after_help = EXIT_CODES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Also report what the library does, such as compiling kernels
    #[arg(short, long, global = true)]
    verbose: bool,
}

const EXIT_CODES: &str = "Exit codes: 1 singular, not Hermitian, not positive definite, not converged or no result, 2 bad input, 3 device failure.";

#[derive(Subcommand)]
enum Command {
    /// Solve A X = B
    Solve(solve::Arguments),
    /// Invert a matrix
    Invert(solve::invert::Arguments),
    /// Find the determinant of a matrix, as its sign and logarithm
    Det(solve::det::Arguments),
    /// Find the eigenvalues and vectors of a symmetric or Hermitian matrix
    Eig(solve::eig::Arguments),
    /// Find the singular values and vectors of a matrix of any shape, and its rank
    Svd(solve::svd::Arguments),
    /// Compute light scattering by the discrete dipole approximation, with ADDA's options
    Dda(dda::Arguments),
    /// List the devices that --device can name
    Devices(devices::Arguments),
    /// Check that a device computes right, time it, and print a report
    Check(check::Arguments),
    /// Time a routine on random data, and check its result
    Bench(bench::Arguments),
    /// Search for the fastest parameters on a device, and store them
    Tune(tune::Arguments),
    /// Compile the kernels ahead of time
    Warm(warm::Arguments),
    /// Print the script with which a shell completes this program's commands and flags
    Completions(completions::Arguments),
}

fn main() -> ExitCode {
    let matches = Arguments::command().get_matches_from(dda::set_apart(std::env::args_os()));
    let Arguments { command, verbose } =
        Arguments::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    if let Err(failure) = pipes::arrange(&Arguments::command(), &matches) {
        return failure.report();
    }
    console::show_notices(verbose);
    let outcome = match command {
        Command::Solve(arguments) => solve::run(&arguments),
        Command::Invert(arguments) => solve::invert::run(&arguments),
        Command::Det(arguments) => solve::det::run(&arguments),
        Command::Eig(arguments) => solve::eig::run(&arguments),
        Command::Svd(arguments) => solve::svd::run(&arguments),
        Command::Dda(arguments) => dda::run(&arguments),
        Command::Devices(arguments) => devices::run(&arguments),
        Command::Check(arguments) => check::run(&arguments),
        Command::Bench(arguments) => bench::run(&arguments),
        Command::Tune(arguments) => return tune::run(&arguments).unwrap_or_else(failure::Failure::report),
        Command::Warm(arguments) => warm::run(&arguments),
        Command::Completions(arguments) => completions::run(&arguments, Arguments::command()),
    };
    outcome.map_or_else(failure::Failure::report, |()| ExitCode::SUCCESS)
}
