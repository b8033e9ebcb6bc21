//! Everything that scripts may rely on, held against `interface.txt`.
//!
//! `UPDATE_LISTINGS=1 cargo test -p tephrite-cli --test program interface::` rewrites all but its lines on tuning.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::{env, fs};

use serde_json::Value;

use crate::support::{Folder, POCL};
use crate::tuning_file::on_pocl;

const LISTED: &str = include_str!("interface.txt");

const FILES: &[(&str, &str)] = &[
    ("a.csv", "node,u,v\ntop,2,1\nleft,3,4"),
    ("z.csv", "2i,1\n3,4"),
    ("tall.csv", "1,2\n1,3\n1,5"),
    ("singular.csv", "1,1\n1,1"),
];

/// The listed lines of one kind must be exactly those that were found.
#[track_caller]
fn assert_listed(kind: &str, found: Vec<String>) {
    let found: BTreeSet<_> = found.iter().map(|entry| format!("{kind} {entry}\n")).collect();
    if env::var_os("UPDATE_LISTINGS").is_some() {
        return rewrite(kind, found);
    }
    let listed = LISTED.lines().filter(|line| line.split(' ').next() == Some(kind));
    let listed: BTreeSet<_> = listed.map(|line| format!("{line}\n")).collect();
    let [gone, new]: [String; 2] =
        [listed.difference(&found), found.difference(&listed)].map(|lines| lines.cloned().collect());
    assert!(gone.is_empty(), "these were released, and must stay:\n{gone}");
    assert!(new.is_empty(), "if these are to stay for good, list them with UPDATE_LISTINGS=1:\n{new}");
}

fn rewrite(kind: &str, found: BTreeSet<String>) {
    static FILE: Mutex<&str> =
        Mutex::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/program/interface.txt"));
    let path = FILE.lock().unwrap();
    let old = fs::read_to_string(*path).unwrap();
    let mut lines: Vec<_> = old.split_inclusive('\n').collect();
    let is_of_kind = |line: &&str| line.split(' ').next() == Some(kind);
    let at = lines.iter().position(is_of_kind).unwrap_or(0);
    lines.retain(|line| !is_of_kind(line));
    lines.splice(at..at, found.iter().map(String::as_str));
    fs::write(*path, lines.concat()).unwrap();
}

/// The arguments in a command's long help, each followed by its named values.
fn arguments_in(help: &str) -> Vec<String> {
    let (mut entries, mut argument) = (Vec::new(), String::new());
    for line in help.lines() {
        let text = line.trim_start();
        let is_heading = (2..=6).contains(&(line.len() - text.len()));
        if is_heading && text.starts_with(['-', '<', '[']) {
            let usage = text.split("  ").next().unwrap().trim_end();
            let (names, values) = usage
                .split_once(" <")
                .or(usage.split_once(" ["))
                .filter(|_| !is_addas(usage))
                .unwrap_or((usage, ""));
            if is_addas(usage) {
                let (name, forms) = usage.split_once(' ').unwrap_or((usage, ""));
                entries.extend(forms.split(" | ").map(|form| format!("{name} {form}").trim_end().to_owned()));
                continue;
            }
            argument = names.split(", ").last().unwrap().to_owned();
            entries.extend(
                names
                    .split(", ")
                    .map(|name| format!("{name}{}", if values.is_empty() { "" } else { " VALUE" })),
            );
        } else if let Some(value) = text.strip_prefix("- ") {
            entries.push(format!("{argument} = {}", value.split(':').next().unwrap()));
        }
        if let Some((_, values)) = text.split_once("[possible values: ") {
            entries.extend(
                values.trim_end_matches(']').split(", ").map(|value| format!("{argument} = {value}")),
            );
        }
    }
    entries
}

/// One dash, and neither a short flag of ours nor a long one.
fn is_addas(usage: &str) -> bool {
    usage.starts_with('-') && !usage.contains("--") && !usage.contains('<')
}

#[test]
fn commands_and_flags() {
    let folder = Folder::with(&[]);
    let overview = folder.run("--help").output().to_owned();
    let commands = overview.lines().skip_while(|line| *line != "Commands:").skip(1);
    let mut found = arguments_in(&overview);
    for command in commands.map_while(|line| line.split_whitespace().next()).filter(|name| *name != "help") {
        let arguments = arguments_in(folder.run(&format!("{command} --help")).output());
        found.extend(arguments.iter().map(|argument| format!("{command} {argument}")));
    }
    assert_listed("tephrite", found);
}

/// The path and type of each value that is not null.
fn add_fields(path: String, value: &Value, found: &mut Vec<String>) {
    let kind = match value {
        Value::Object(fields) => {
            return fields
                .iter()
                .for_each(|(name, value)| add_fields(format!("{path}.{name}"), value, found));
        }
        Value::Array(items) => {
            return items.iter().for_each(|item| add_fields(format!("{path}[]"), item, found));
        }
        Value::Null => return,
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
    };
    found.push(format!("{path} {kind}"));
}

#[test]
fn json_fields() {
    let folder = Folder::with(
        &[
            FILES,
            &[
                ("huge.csv", "2e300,1\n3,4"),
                ("small.csv", "0,1\n1,0"),
                ("unit.csv", "node,u,v\ntop,1,0\nleft,0,1"),
            ],
        ]
        .concat(),
    );
    let mut reports = Vec::from(
        [
            "solve a.csv --refine",
            "solve huge.csv --mixed",
            "solve tall.csv --method qr",
            "solve small.csv --method ldl",
            "invert a.csv",
            "det a.csv",
            "det z.csv",
            "eig small.csv unit.csv",
            "dda -grid 2 -asym -Cpr -dir out --solver fft --device portable",
            "dda -grid 2 -orient avg -ntheta 1",
            "dda -prognosis -grid 2",
            "devices",
            "bench gemm -n 2 -k 2 --beta 1 --batch 2 --trans NT",
            "bench gesv-mixed -n 30 --condition 1e15",
        ]
        .map(|command| folder.run(&format!("{command} --json")).json()),
    );
    // Advice is given only where something is missing.
    reports.push(folder.without_opencl().run("devices --json").json());
    let mut found = Vec::new();
    for report in &reports {
        add_fields(
            format!("{}/{}", report["format"].as_str().unwrap(), report["version"]),
            report,
            &mut found,
        );
    }
    assert_listed("json", found);
}

#[test]
fn exit_codes() {
    let folder = Folder::with(FILES).env("TEPHRITE_TEST_FAIL", "launch:1");
    let failing = format!("bench upload -n 2 --device {POCL}");
    let cases = [
        ("success", "solve a.csv"),
        ("singular", "solve singular.csv"),
        ("not converged", "dda -grid 2 -eps 30 -maxiter 1"),
        ("wrong usage", "solve"),
        ("bad file", "solve missing.csv"),
        ("device failure", &failing),
    ];
    assert_listed(
        "exit",
        cases.map(|(case, command)| format!("{} {case}", folder.run(command).code.unwrap())).into(),
    );
}

#[test]
fn variables() {
    let complains_of = |name| {
        let folder = Folder::with(&[FILES[0], ("nonsense", "?")]).env("TEPHRITE_DEVICE", POCL);
        folder.env(name, "nonsense").run("bench getrf -n 2 --repeats 1").stderr.contains("nonsense")
    };
    let names = [
        "TEPHRITE_BLOCK_SIZE",
        "TEPHRITE_CACHE_DIR",
        "TEPHRITE_DEVICE",
        "TEPHRITE_DEVICE_MEMORY",
        "TEPHRITE_TUNING",
    ];
    assert_listed("variable", names.into_iter().filter(|name| complains_of(name)).map(Into::into).collect());
}

#[test]
fn a_tuning_file_with_every_listed_entry_opens_whole() {
    let (folder, table) = on_pocl();
    let entries: Vec<_> = LISTED.lines().filter_map(|line| line.strip_prefix("tuning ")).collect();
    let in_precision = |letter| entries.iter().map(move |entry| entry.replacen('?', letter, 1));
    let entries: BTreeSet<_> = ["s", "d", "c", "z"].into_iter().flat_map(in_precision).collect();
    fs::write(
        folder.path("t.toml"),
        format!("version = 1\n{table}\n{}", Vec::from_iter(entries.clone()).join("\n")),
    )
    .unwrap();
    let log = folder.run("bench gemm -n 1 --verbose").stderr;
    let unread: Vec<_> = entries.iter().filter(|entry| !log.contains(entry.as_str())).collect();
    assert!(!entries.is_empty() && unread.is_empty(), "{unread:?}\n{log}");
}
