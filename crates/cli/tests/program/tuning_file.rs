//! What the library makes of a tuning file.

use std::fs;

use crate::support::{Folder, POCL};

/// A folder whose tuning file is `t.toml`, with the header of PoCL's table.
pub fn on_pocl() -> (Folder, String) {
    let folder = Folder::with(&[]).env("TEPHRITE_DEVICE", POCL);
    let name = folder.run("bench upload -n 1 --repeats 1 --json").json()["device"].to_string();
    (folder.env("TEPHRITE_TUNING", "t.toml"), format!("[device.{name}]"))
}

/// The notices of a run that must pass its check.
fn notices(folder: &Folder, file: &str, routine: &str) -> String {
    fs::write(folder.path("t.toml"), file).unwrap();
    let run = folder.run(&format!("bench {routine} -n 70 --repeats 1 --json"));
    assert_eq!(run.json()["passed"], true);
    run.stderr
}

#[test]
fn valid_entries_reach_the_kernels_of_their_device_only() {
    let (folder, table) = on_pocl();
    // A CPU's transposition has one thread, whatever the file says.
    let folder = folder.env("TEPHRITE_CACHE_DIR", "cache").env("TEPHRITE_TEST_DEVICE_KIND", "gpu");
    let file =
        format!("version = 1\n{table}\nstranspose.tile = 16\n[device.other]\nstranspose.threads = 64\n");
    let log = notices(&folder, &file, "transpose -p s --verbose");
    assert!(log.contains("-DTILE=16 -DTHREADS=256") && !log.contains("not used"), "{log}");
}

#[test]
fn the_file_is_found_in_the_configuration_folder() {
    let folder = Folder::with(&[]).env("TEPHRITE_DEVICE", POCL);
    assert_eq!(folder.run("bench upload -n 1 --repeats 1").stderr, "");
    fs::create_dir_all(folder.path("config/tephrite")).unwrap();
    fs::write(folder.path("config/tephrite/tuning.toml"), "version = 7").unwrap();
    assert!(folder.run("bench upload -n 1 --repeats 1").stderr.contains("version 7"));
}

#[test]
fn each_bad_entry_is_reported_by_name() {
    let (folder, table) = on_pocl();
    let bad = [
        "dgemm.portable.large.tile_m = 0",
        "dgemm.portable.large.tile_n = 48",
        "dgemm.portable.large.depth = -4",
        "dgemm.portable.large.per_unit = 9223372036854775807",
        "dgemm.portable.small.tile_m = \"64\"",
        "dgemm.portable.small.depth = 4.0",
        "dgemm.portable.small.tile = 64",
        "sgemm.tensor-core.large.depth = 4",
        "dgemv.n.threads = 100",
        "hgetrf.width_256_from = 0",
        "trsm.slab = 3",
        "\"é\" = 1",
    ];
    let log = notices(&folder, &format!("version = 1\nstray = 1\n{table}\n{}", bad.join("\n")), "gemm");
    let names = bad.map(|entry| entry.split(' ').next().unwrap().trim_matches('"'));
    assert!(names.iter().chain(&["stray"]).all(|name| log.contains(&format!("{name} is not used"))), "{log}");
    assert_eq!(log.lines().count(), bad.len() + 1, "{log}");
}

#[test]
fn values_that_do_not_suit_each_other_are_reported_once() {
    let (folder, table) = on_pocl();
    for (set, entries, cause) in [
        ("dgemm.portable.large", "share_m = 64", "larger than the tile"),
        ("dgemm.portable.large", "share_n = 16", "makes 16 threads"),
        ("dgemm.portable.large", "share_m = 1", "at least 2"),
        ("dgemm.portable.large", "share_m = 8, share_n = 2", "8 times share_m"),
        ("dgemm.portable.large", "depth = 1", "a depth of 1"),
        ("dgemm.portable.large", "tile_m = 256, tile_n = 256, share_m = 16, share_n = 16", "registers"),
        ("dtranspose", "tile = 8", "8 to 64 threads"),
        ("dtranspose", "tile = 128", "local memory"),
    ] {
        let log = notices(
            &folder,
            &format!("version = 1\n{table}\n{set} = {{ {entries} }}"),
            set[1..].split('.').next().unwrap(),
        );
        let first = format!("{set}.{}", entries.split(',').next().unwrap());
        assert!(log.contains(&first) && log.contains(cause) && log.lines().count() == 1, "{entries}: {log}");
    }
}

/// GEMM's batched kernel, which also multiplies the slices of deep products, fails to build at a depth of 32: the band
/// keeps its height, but needs an array of negative size.
pub const NO_DEEP_BATCHES: &str = "-DBAND=(8+0*(int)sizeof(char[31-DEPTH*BATCHED]))";

#[test]
fn a_tiling_gives_way_when_the_driver_cannot_build_one_of_its_variants() {
    let (folder, table) = on_pocl();
    let folder = folder.env("POCL_EXTRA_BUILD_FLAGS", NO_DEEP_BATCHES).env("TEPHRITE_CACHE_DIR", "cache");
    let tiling = "{ depth = 32, per_unit = 1 }";
    let file = format!("version = 1\n{table}\ndgemm.portable = {{ small = {tiling}, large = {tiling} }}");
    assert_eq!(notices(&folder, &file, "gemm"), "");
    let log = notices(&folder, &file, "gemm --batch 3");
    assert_eq!(
        log.matches(".per_unit = 1 is not used: the kernel gemm_portable did not compile").count(),
        1,
        "{log}"
    );
}

#[test]
fn other_tuned_kernels_give_way_when_the_driver_cannot_build_them() {
    for (entry, routine, flags) in [
        ("stranspose.tile = 16", "omatcopy -p s --trans T", "-DMIRRORED=(0*(int)sizeof(char[TILE-17]))"),
        ("sgemv.n.depth = 1", "gemv -p s", "-DLONGEST_RUN=(128+0*(int)sizeof(char[DEPTH-2]))"),
    ] {
        let (folder, table) = on_pocl();
        let folder = folder.env("POCL_EXTRA_BUILD_FLAGS", flags).env("TEPHRITE_CACHE_DIR", "cache");
        let log = notices(&folder, &format!("version = 1\n{table}\n{entry}"), routine);
        assert!(log.contains(&format!("{entry} is not used")) && log.contains("did not compile"), "{log}");
    }
}

#[test]
fn the_manual_lists_only_parameters_that_the_file_takes() {
    let mut entries = Vec::new();
    for page in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs")).unwrap() {
        let text = fs::read_to_string(page.unwrap().path()).unwrap_or_default();
        let quoted = |text: &str| text.split('`').skip(1).step_by(2).map(str::to_owned).collect::<Vec<_>>();
        for section in text.split("\n## ").filter(|section| section.starts_with("Parameters")) {
            // A heading names sets, and the first column of the table below it their fields.
            let (introduction, families) = section.split_once("\n### ").expect("each family has its heading");
            assert!(!introduction.contains('|'), "{introduction}");
            for family in families.split("\n### ") {
                let rows = family
                    .lines()
                    .skip_while(|line| !line.starts_with("| Name"))
                    .take_while(|line| line.starts_with('|'));
                let fields: Vec<_> = rows.flat_map(|row| quoted(row.split('|').nth(1).unwrap())).collect();
                for set in quoted(family.lines().next().unwrap()) {
                    let set = set.replace("PATH.SIZE", "portable.large").replace('P', "d");
                    entries.extend(fields.iter().map(|field| format!("{set}.{field} = 8")));
                }
            }
        }
    }
    assert!(entries.len() >= 24, "{entries:?}");
    let (folder, table) = on_pocl();
    let log = notices(&folder, &format!("version = 1\n{table}\n{}", entries.join("\n")), "upload");
    assert!(!log.contains("no such parameter"), "{log}");
}

#[test]
fn a_file_that_cannot_be_read_is_reported_and_stops_nothing() {
    let (folder, _) = on_pocl();
    assert!(
        folder
            .run("bench upload -n 1")
            .stderr
            .contains("t.toml: the tuning file is not used: it does not exist")
    );
    for (file, cause) in [
        ("version = 2", "version 2"),
        ("[device.x]\na = 1", "version = 1"),
        ("version = 1\n\ntile 64", "line 3"),
    ] {
        assert!(notices(&folder, file, "upload").contains(cause), "{file}");
    }
    assert_eq!(notices(&folder, "# nothing yet\n", "upload"), "");
}
