//! `tephrite completions`.

use clap::{Arg, Args, Command, ValueHint};
use clap_complete::Shell;

use crate::failure::Result;
use crate::{console, dda};

#[derive(Args)]
pub struct Arguments {
    /// The shell that will read the script
    shell: Shell,
}

pub fn run(&Arguments { shell }: &Arguments, program: Command) -> Result<()> {
    // clap has no long options with one dash, so ADDA's are offered as the values of a word. Only bash then still
    // completes file names.
    let offer = |word: Arg| match (shell, word.hide(false).last(false)) {
        (Shell::Bash, word) => word.value_parser(dda::WORDS.iter().map(|word| word.name).collect::<Vec<_>>()),
        (_, word) => word.value_hint(ValueHint::AnyPath),
    };
    let mut program = program.mut_subcommand("dda", |dda| dda.mut_arg("words", offer));
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut program, "tephrite", &mut script);
    console::print_line(String::from_utf8_lossy(&script).trim_end())
}
