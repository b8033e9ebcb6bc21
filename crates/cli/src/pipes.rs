//! Commands in a pipe, where the name `-` stands for standard input or output.

use std::path::PathBuf;

use clap::{Arg, ArgMatches, Command};
use tephrite_io::is_standard;

use crate::console;
use crate::failure::{Failure, Result};

/// Refuses a second use of either stream, and keeps standard output for a result that goes there.
///
/// A command reads the files that are its operands, and writes those that its flags name.
pub fn arrange(program: &Command, matches: &ArgMatches) -> Result<()> {
    let chosen = matches.subcommand().filter(|(name, _)| *name != "dda");
    let Some((command, given)) =
        chosen.and_then(|(name, given)| Some((program.find_subcommand(name)?, given)))
    else {
        return Ok(());
    };
    let is_dash = |argument: &&Arg| matches!(given.try_get_one::<PathBuf>(argument.get_id().as_str()), Ok(Some(path)) if is_standard(path));
    let (read, written): (Vec<_>, Vec<_>) =
        command.get_arguments().filter(is_dash).partition(|dash| dash.is_positional());
    for (uses, stream) in [(&read, "come from standard input"), (&written, "go to standard output")] {
        if uses.len() > 1 {
            return Err(Failure::bad_input(format_args!("only one file can {stream}; name the others")));
        }
    }
    if !written.is_empty() {
        console::report_on_standard_error();
    }
    Ok(())
}
