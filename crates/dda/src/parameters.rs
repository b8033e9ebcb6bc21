//! ADDA's parameter files: sections that start with `name:`, and hold `key=value` lines and lists of numbers.

use std::fmt::Display;

use crate::text::{Line, TextFile, number};
use crate::{Error, Result};

pub(crate) struct Section<'a> {
    file: &'a TextFile<'a>,
    /// Its name and line, unless it is what stands above all sections.
    heading: Option<(&'static str, usize)>,
    lines: Vec<Line<'a>>,
}

/// The sections of a file.
pub(crate) struct Sections<'a> {
    pub top: Section<'a>,
    named: Vec<Section<'a>>,
}

fn key_of(line: Line<'_>) -> &str {
    line.fields().next().unwrap_or_default().trim_end_matches(':')
}

impl<'a> Sections<'a> {
    pub fn new(file: &'a TextFile<'a>, names: &[&'static str]) -> Result<Self> {
        let (mut top, mut named) =
            (Section { file, heading: None, lines: Vec::new() }, Vec::<Section>::new());
        for line in file.lines() {
            // A list may have a title such as `theta phi`.
            let is_heading = line.fields().filter(|&field| field != ":").count() == 1
                || line.fields().next().is_some_and(|field| field.ends_with(':'));
            match names.iter().find(|name| is_heading && name.eq_ignore_ascii_case(key_of(line))) {
                Some(name) if named.iter().any(|section| section.is_named(name)) => {
                    return Err(top.refusal(line, "repeats a section"));
                }
                Some(name) => {
                    named.push(Section { file, heading: Some((name, line.number)), lines: Vec::new() })
                }
                None => named.last_mut().unwrap_or(&mut top).lines.push(line),
            }
        }
        Ok(Self { top, named })
    }

    pub fn get(&self, name: &str) -> Result<&Section<'a>> {
        let section = self.named.iter().find(|section| section.is_named(name));
        section.ok_or_else(|| self.top.error(format_args!("the section `{name}:` is missing")))
    }
}

impl<'a> Section<'a> {
    pub fn has(&self, key: &str) -> bool {
        self.places_of(key).next().is_some()
    }

    /// A misspelt key must not pass for a missing one that has a default.
    pub fn allow_only(&self, keys: &[&str]) -> Result<()> {
        let is_known = |line: Line| keys.iter().any(|key| key.eq_ignore_ascii_case(key_of(line)));
        match self.lines.iter().find(|&&line| !is_known(line)) {
            Some(&line) => Err(self.refusal(line, format_args!("sets none of {}", keys.join(", ")))),
            None => Ok(()),
        }
    }

    /// `kind` says what `is_allowed` accepts.
    pub fn number(&self, key: &str, is_allowed: impl Fn(f64) -> bool, kind: &str) -> Result<f64> {
        let (line, text) = self.value(key)?;
        number(text)
            .filter(|&value| is_allowed(value))
            .ok_or_else(|| self.refusal(line, format_args!("needs {kind}")))
    }

    /// Which of two words the key has.
    pub fn choice(&self, key: &str, words @ [first, second]: [&str; 2]) -> Result<usize> {
        let (line, text) = self.value(key)?;
        let index = words.iter().position(|word| word.eq_ignore_ascii_case(text));
        index.ok_or_else(|| self.refusal(line, format_args!("needs {second} or {first}")))
    }

    /// The first `count` rows below the key.
    pub fn list<const WIDTH: usize>(&self, key: &str, count: usize) -> Result<Vec<[f64; WIDTH]>> {
        let start = self.place_of(key)?;
        if self.lines[start].fields().count() > 1 {
            return Err(self.refusal(self.lines[start], "must have its numbers on the lines below it"));
        }
        let row = |&line: &Line| {
            let numbers: Option<Vec<_>> = line.fields().map(number).collect();
            let cause = format_args!(
                "is no row of `{key}`, which needs {count} rows of {WIDTH}, with a point for decimals"
            );
            numbers.and_then(|numbers| numbers.try_into().ok()).ok_or_else(|| self.refusal(line, cause))
        };
        let rows = self.lines[start + 1..].iter().take(count).map(row).collect::<Result<Vec<_>>>()?;
        if rows.len() < count {
            return Err(
                self.refusal(self.lines[start], format_args!("has {} rows, but N is {count}", rows.len()))
            );
        }
        Ok(rows)
    }

    /// An error at the section's heading.
    pub fn error(&self, cause: impl Display) -> Error {
        match self.heading {
            Some((name, line)) => self.file.error(Some(line), format_args!("{name}: {cause}")),
            None => self.file.error(None, cause),
        }
    }

    fn is_named(&self, name: &str) -> bool {
        self.heading.is_some_and(|(own, _)| own == name)
    }

    fn places_of(&self, key: &str) -> impl Iterator<Item = usize> {
        (0..self.lines.len()).filter(move |&place| key_of(self.lines[place]).eq_ignore_ascii_case(key))
    }

    fn place_of(&self, key: &str) -> Result<usize> {
        match self.places_of(key).take(2).collect::<Vec<_>>()[..] {
            [] => Err(self.error(format_args!("{key} is missing"))),
            [place] => Ok(place),
            [.., again] => Err(self.refusal(self.lines[again], "repeats a setting")),
        }
    }

    fn value(&self, key: &str) -> Result<(Line<'a>, &'a str)> {
        let line = self.lines[self.place_of(key)?];
        match line.fields().collect::<Vec<_>>()[..] {
            [_, text] => Ok((line, text)),
            _ => Err(self.refusal(line, "must be a name, `=` and one value, with a point for decimals")),
        }
    }

    fn refusal(&self, line: Line, cause: impl Display) -> Error {
        self.file.error(Some(line.number), format_args!("{} {cause}", line.quoted()))
    }
}
