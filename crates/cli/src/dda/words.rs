//! ADDA's command line, as options with their arguments.

use std::ffi::OsString;
use std::path::Path;
use std::str::FromStr;

/// Why a part of the command line cannot be taken.
pub type Parsed<T = ()> = Result<T, Box<dyn std::error::Error>>;

pub fn is_option(word: &str) -> bool {
    word.strip_prefix('-').is_some_and(|name| name.starts_with(|c: char| c.is_alphabetic() || c == '-'))
}

/// Moves ADDA's options in a `dda` command behind `--`, where clap leaves them alone. Called by the name `adda`, the
/// program takes all its words for such a command.
pub fn set_apart(command_line: impl IntoIterator<Item = OsString>) -> Vec<OsString> {
    let mut ours: Vec<_> = command_line.into_iter().collect();
    if ours.first().and_then(|program| Path::new(program).file_name()).is_some_and(|name| name == "adda") {
        ours.splice(..1, ["tephrite".into(), "dda".into()]);
    }
    let command = ours.iter().skip(1).position(|word| !is_option(&word.to_string_lossy()));
    let Some(command) = command.filter(|&index| ours[index + 1] == "dda") else { return ours };
    let (mut addas, mut is_ours) = (Vec::new(), false);
    for word in ours.split_off(command + 2).into_iter().filter(|word| word != "--") {
        let text = word.to_string_lossy();
        if is_option(&text) {
            is_ours = text.starts_with("--") || text == "-v" || text == "-h";
        }
        if is_ours { &mut ours } else { &mut addas }.push(word);
    }
    [ours, vec!["--".into()], addas].concat()
}

/// An option with its arguments.
#[derive(Clone, Copy)]
pub struct Phrase<'a> {
    pub name: &'a str,
    pub usage: &'a str,
    pub arguments: &'a [&'a str],
}

impl<'a> Phrase<'a> {
    pub fn exactly<const N: usize>(self) -> Parsed<[&'a str; N]> {
        self.arguments.try_into().or_else(|_| self.refuse())
    }

    /// Without the first argument.
    pub fn rest(self) -> Self {
        Self { arguments: &self.arguments[1..], ..self }
    }

    pub fn reals(self) -> Parsed<Vec<f64>> {
        self.arguments
            .iter()
            .map(|text| self.number(text, "a number", |value: &f64| value.is_finite()))
            .collect()
    }

    pub fn vector(self) -> Parsed<[f64; 3]> {
        self.exactly::<3>()?;
        Ok(self.reals()?.as_chunks().0[0])
    }

    pub fn real(self) -> Parsed<f64> {
        self.exactly::<1>()?;
        Ok(self.reals()?[0])
    }

    pub fn wholes(self) -> Parsed<Vec<usize>> {
        self.arguments
            .iter()
            .map(|text| self.number(text, "a positive whole number", |&count| count > 0))
            .collect()
    }

    pub fn whole(self) -> Parsed<usize> {
        self.exactly::<1>()?;
        Ok(self.wholes()?[0])
    }

    /// From a number of digits. Taken at its word, `-eps 1e-5` would pass any vector for a solution.
    pub fn tolerance(self) -> Parsed<f64> {
        let kind = "a number of digits from 0.1 to 300, such as 5 for a residual of 1e-5";
        Ok(10f64.powf(
            -self.number(self.exactly::<1>()?[0], kind, |digits: &f64| (0.1..=300.0).contains(digits))?,
        ))
    }

    pub fn number<T: FromStr>(self, text: &str, kind: &str, is_allowed: impl Fn(&T) -> bool) -> Parsed<T> {
        text.parse()
            .ok()
            .filter(is_allowed)
            .ok_or_else(|| format!("{}: {text:?} is not {kind}", self.name).into())
    }

    pub fn one_of<T: Copy>(self, choices: &[(&str, T)]) -> Parsed<T> {
        let chosen = choices.iter().find(|(words, _)| *words == self.arguments.join(" "));
        chosen.map_or_else(|| self.refuse(), |&(_, choice)| Ok(choice))
    }

    pub fn refuse<T>(self) -> Parsed<T> {
        let typed = [&[self.name], self.arguments].concat().join(" ");
        let usage = if self.usage.is_empty() { "no arguments" } else { self.usage };
        Err(format!("{typed:?} is not supported; {} takes {usage}", self.name).into())
    }
}

pub fn name_of<T: PartialEq>(value: T, names: &[(&'static str, T)]) -> &'static str {
    names.iter().find(|(_, known)| *known == value).map_or("other", |(name, _)| name)
}
