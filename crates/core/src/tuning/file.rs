//! The tuning file: TOML with a `version`, and under `device` a table of parameters for each device's name.

use std::fmt::Display;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use toml_edit::{DocumentMut, Item, Table, TableLike, Value};

use super::names;
use crate::{Device, Error, Result};

const VERSION: i64 = 1;
const HEADER: &str = "# Tuned parameters for Tephrite. `tephrite tune` adds to this file, and keeps your edits and comments.\n";

/// Where the tuning file is, or would be.
pub struct TuningFile {
    path: PathBuf,
    was_named: bool,
}

impl TuningFile {
    /// The file that `TEPHRITE_TUNING` names, else the one in the user's configuration folder, if there is a home.
    pub fn locate() -> Option<Self> {
        match std::env::var_os("TEPHRITE_TUNING") {
            Some(path) if !path.is_empty() => Some(Self { path: path.into(), was_named: true }),
            _ => {
                let folder = etcetera::choose_base_strategy().ok()?.config_dir();
                Some(Self { path: folder.join("tephrite").join("tuning.toml"), was_named: false })
            }
        }
    }

    /// The path.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The valid entries for a device. Whatever else is wrong is reported, and never an error.
    pub(super) fn entries(&self, device: &Device) -> Vec<(String, usize)> {
        let report = |what: &dyn Display| crate::notice!("{}: {what}", self.path.display());
        let document = match self.read() {
            Ok(Some(document)) => document,
            Ok(None) if !self.was_named => return Vec::new(),
            unread => {
                let reason = unread.err().unwrap_or_else(|| "it does not exist".into());
                report(&format_args!("the tuning file is not used: {reason}"));
                return Vec::new();
            }
        };
        let mut entries = Vec::new();
        for (name, item) in leaves(document.as_table()) {
            let own_name = match name[..] {
                ["version"] => continue,
                ["device", owner, _, ..] if !is_named(device, owner) => continue,
                ["device", _, _, ..] => name[2..].join("."),
                _ => {
                    report(&format_args!(
                        "{} is not used: it belongs under [device.\"NAME\"]",
                        name.join(".")
                    ));
                    continue;
                }
            };
            match judged(device, &own_name, item) {
                Ok(value) => {
                    tracing::debug!("tuning: {own_name} = {value}");
                    entries.push((own_name, value));
                }
                Err(reason) => report(&format_args!("{own_name} is not used: {reason}")),
            }
        }
        entries
    }

    /// Whether the file gives one of the device's parameters a value that it cannot take.
    pub fn has_invalid(&self, device: &Device, name: &str) -> bool {
        let is_invalid = |(path, item): &(Vec<&str>, &Item)| {
            leads_to(path, device.name(), name) && judged(device, name, item).is_err()
        };
        self.read().ok().flatten().is_some_and(|document| leaves(document.as_table()).iter().any(is_invalid))
    }

    /// Sets entries for a device, and keeps all else. Without entries, it shows that the file can be written.
    pub fn store(&self, device_name: &str, entries: &[(String, usize)]) -> Result<()> {
        let refuse = |reason: &dyn Display| {
            Error::InvalidArgument(format!(
                "{}: the tuning file cannot be updated: {reason}",
                self.path.display()
            ))
        };
        let mut document = self.read().map_err(|reason| refuse(&reason))?.unwrap_or_default();
        if !document.contains_key("version") {
            let comments = if document.trailing().as_str().is_some_and(|text| !text.is_empty()) {
                document.to_string()
            } else {
                HEADER.to_owned()
            };
            document = format!("{comments}\nversion = {VERSION}\n")
                .parse()
                .expect("comments and a version are TOML");
        }
        for (name, value) in entries {
            let paths = leaves(document.as_table()).into_iter().map(|(path, _)| path);
            let owned = |path: Vec<&str>| path.into_iter().map(str::to_owned).collect::<Vec<_>>();
            let mut paths: Vec<_> =
                paths.filter(|path| leads_to(path, device_name, name)).map(owned).collect();
            if paths.is_empty() {
                paths.push(owned(["device", device_name].into_iter().chain(name.split('.')).collect()));
            }
            for path in paths {
                set(document.as_table_mut(), &path, *value)
                    .ok_or_else(|| refuse(&format_args!("a value stands where {name} needs a table")))?;
            }
        }
        self.replace(&document.to_string()).map_err(|error| refuse(&error))
    }

    /// `None` if there is no file. One with no entries needs no version.
    fn read(&self) -> Result<Option<DocumentMut>, String> {
        let text = match fs::read_to_string(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            other => other.map_err(|error| error.to_string())?,
        };
        let document: DocumentMut = text.parse().map_err(|error: toml_edit::TomlError| {
            let before = &text.as_bytes()[..error.span().map_or(0, |span| span.start.min(text.len()))];
            let line = 1 + before.iter().filter(|&&byte| byte == b'\n').count();
            format!("line {line} is not TOML: {}", error.message().replace('\n', "; "))
        })?;
        match document.get("version").and_then(Item::as_integer) {
            Some(VERSION) => Ok(Some(document)),
            None if document.is_empty() => Ok(Some(document)),
            Some(other) => Err(format!("it has version {other}, and this release reads version {VERSION}")),
            None => Err(format!("it must start with version = {VERSION}")),
        }
    }

    /// Writes under another name and renames, so that no reader sees half a file. Links and permissions stay.
    fn replace(&self, text: &str) -> io::Result<()> {
        fs::create_dir_all(std::path::absolute(&self.path)?.parent().unwrap_or(&self.path))?;
        let old = fs::OpenOptions::new().append(true).create(true).open(&self.path)?.metadata()?;
        let path = fs::canonicalize(&self.path)?;
        let folder = path
            .parent()
            .filter(|_| old.is_file())
            .ok_or_else(|| io::Error::other("it is not a regular file"))?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(text.as_bytes())?;
        file.as_file().set_permissions(old.permissions())?;
        file.as_file().sync_all()?;
        file.persist(path)?;
        Ok(())
    }
}

fn same_name(one: &str, other: &str) -> bool {
    one.trim().eq_ignore_ascii_case(other.trim())
}

fn leads_to(path: &[&str], device_name: &str, name: &str) -> bool {
    matches!(path, ["device", owner, keys @ ..] if same_name(owner, device_name) && keys.join(".") == name)
}

fn judged(device: &Device, name: &str, item: &Item) -> Result<usize, String> {
    let value = item.as_integer().and_then(|value| usize::try_from(value).ok());
    let value = value.ok_or("it must be a whole number, without a sign or quotes")?;
    names::judge(device, name, value).map(|()| value)
}

fn is_named(device: &Device, name: &str) -> bool {
    same_name(device.name(), name)
}

/// Everything but the tables, with the keys that lead to it. Headers, dotted keys and inline tables all count alike.
fn leaves(table: &dyn TableLike) -> Vec<(Vec<&str>, &Item)> {
    let mut found = Vec::new();
    for (key, item) in table.iter() {
        let below = item.as_table_like().map_or_else(|| vec![(Vec::new(), item)], leaves);
        found.extend(below.into_iter().map(|(path, item)| ([vec![key], path].concat(), item)));
    }
    found
}

/// Keeps the comments around an entry that is there.
fn set(table: &mut dyn TableLike, path: &[String], value: usize) -> Option<()> {
    let (key, rest) = path.split_first()?;
    if !rest.is_empty() {
        if !table.contains_key(key) {
            let mut inner = Table::new();
            inner.set_implicit(true);
            table.insert(key, Item::Table(inner));
        }
        return set(table.get_mut(key)?.as_table_like_mut()?, rest, value);
    }
    let mut value = Value::from(i64::try_from(value).unwrap_or(i64::MAX));
    match table.get_mut(key) {
        Some(item) => {
            *value.decor_mut() = item.as_value().map(|old| old.decor().clone()).unwrap_or_default();
            *item = Item::Value(value);
        }
        None => drop(table.insert(key, Item::Value(value))),
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stored_into(text: &str, entries: &[(&str, usize)]) -> (Result<()>, String) {
        let folder = tempfile::tempdir().unwrap();
        let file = TuningFile { path: folder.path().join("tuning.toml"), was_named: true };
        fs::write(&file.path, text).unwrap();
        let entries: Vec<_> = entries.iter().map(|&(name, value)| (name.to_owned(), value)).collect();
        (file.store("My GPU", &entries), fs::read_to_string(&file.path).unwrap())
    }

    #[test]
    fn storing_changes_only_the_values_however_they_are_spelt() {
        let text = |tile, depth, lanes| {
            format!(
                "# mine\nversion = 1\n\n[device.other.dtranspose]\ntile = 8 # theirs\n\n[device.'my gpu']\n# why\n\
                 dtranspose.tile = {tile} # was slow\n\"dgemv.n.depth\" = {depth}\nsgemv.t = {{ lanes = {lanes} }}\n"
            )
        };
        let entries = [("dtranspose.tile", 64), ("dgemv.n.depth", 2), ("sgemv.t.lanes", 128)];
        assert_eq!(stored_into(&text(16, 8, 32), &entries), (Ok(()), text(64, 2, 128)));
    }

    #[test]
    fn an_entry_that_is_spelt_twice_changes_in_both_places() {
        let text = |one, other| {
            format!("version = 1\n[device.'My GPU']\ndtranspose.tile = {one}\n'dtranspose.tile' = {other}\n")
        };
        assert_eq!(stored_into(&text(48, 16), &[("dtranspose.tile", 64)]), (Ok(()), text(64, 64)));
    }

    #[test]
    fn new_entries_get_a_table_for_their_set() {
        let (_, text) = stored_into("# only a note", &[("dgemv.n.depth", 2), ("dgemv.n.lanes", 64)]);
        assert_eq!(
            text,
            "# only a note\nversion = 1\n\n[device.\"My GPU\".dgemv.n]\ndepth = 2\nlanes = 64\n"
        );

        let (_, text) = stored_into("version = 1\ndevice = { \"My GPU\" = {} }\n", &[("dgemv.n.depth", 2)]);
        assert_eq!(
            text.parse::<DocumentMut>().unwrap()["device"]["My GPU"]["dgemv"]["n"]["depth"].as_integer(),
            Some(2)
        );
    }

    #[test]
    fn a_file_that_is_not_understood_is_left_alone() {
        for text in
            ["version = 2\n", "version = 1\n[device\n", "name = \"Cargo\"\n", "version = 1\ndevice = 3\n"]
        {
            let (outcome, after) = stored_into(text, &[("dtranspose.tile", 64)]);
            assert!(outcome.is_err() && after == text, "{text}");
        }
    }
}
