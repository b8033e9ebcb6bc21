//! The disk cache of compiled kernels. Each test has its own, which only its child processes use.

use std::path::PathBuf;
use std::sync::Barrier;
use std::{fs, thread};

use tempfile::TempDir;
use tephrite::{Context, Panel};

use crate::support::*;

fn with_cold_cache(test: &str) -> (Child, TempDir) {
    let directory = tempfile::tempdir().unwrap();
    // The verdict on a driver would be one more entry.
    let child = Child::of(&format!("cache::{test}")).env("TEPHRITE_TEST_TRUST", "driver");
    (child.env("TEPHRITE_CACHE_DIR", directory.path()), directory)
}

fn compilations(log: &str) -> usize {
    log.matches("compiling ").count()
}

fn entries(directory: &TempDir) -> Vec<PathBuf> {
    fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()).collect()
}

fn multiply_in_a_new_context(seed: u64) {
    check_gemm::<f32>(&Context::new(&device_options()).unwrap(), seed);
}

#[test]
fn a_second_process_compiles_nothing() {
    if is_child() {
        check_lu_solve::<f64>(device(), 70, 1, &Route::new(device(), Panel::Gpu).blocked(32).lu());
        return;
    }
    let (mut child, directory) = with_cold_cache("a_second_process_compiles_nothing");
    let compiled = compilations(&child.run());
    assert!(compiled > 0);
    assert_eq!(entries(&directory).len(), compiled);
    assert_eq!(compilations(&child.run()), 0);
}

#[test]
fn a_damaged_entry_is_rebuilt() {
    if is_child() {
        return multiply_in_a_new_context(1);
    }
    let (mut child, directory) = with_cold_cache("a_damaged_entry_is_rebuilt");
    child.run();
    let damages: [fn(&mut Vec<u8>); 3] = [
        Vec::clear,
        |bytes| bytes.truncate(bytes.len() / 2),
        |bytes| *bytes.iter_mut().nth_back(100).unwrap() ^= 1,
    ];
    for damage in damages {
        let entry = &entries(&directory)[0];
        let mut bytes = fs::read(entry).unwrap();
        damage(&mut bytes);
        fs::write(entry, bytes).unwrap();
        assert_eq!(compilations(&child.run()), 1);
    }
    assert_eq!(compilations(&child.run()), 0);
}

#[test]
fn a_cache_that_cannot_be_written_only_warns() {
    if is_child() {
        return multiply_in_a_new_context(1);
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    let log = Child::of("cache::a_cache_that_cannot_be_written_only_warns")
        .env("TEPHRITE_CACHE_DIR", file.path())
        .run();
    assert!(log.contains("cannot cache"), "{log}");
}

#[test]
fn eight_threads_race_on_a_cold_cache() {
    if !is_child() {
        let (mut child, _directory) = with_cold_cache("eight_threads_race_on_a_cold_cache");
        assert!(compilations(&child.run()) > 0);
        return;
    }
    let start = &Barrier::new(8);
    thread::scope(|scope| {
        for seed in 0..8 {
            scope.spawn(move || {
                start.wait();
                // Half share a context, and with it one kernel object.
                if seed % 2 == 0 {
                    check_gemm::<f32>(device(), seed)
                } else {
                    multiply_in_a_new_context(seed)
                }
            });
        }
    });
}

#[test]
fn four_processes_race_on_a_cold_cache() {
    if is_child() {
        return multiply_in_a_new_context(1);
    }
    let (mut child, directory) = with_cold_cache("four_processes_race_on_a_cold_cache");
    let compiled: usize = child.run_at_once(4).iter().map(|log| compilations(log)).sum();
    assert!((1..=compiled).contains(&entries(&directory).len()));
    assert_eq!(compilations(&child.run()), 0);
}

#[test]
fn a_context_made_again_finds_its_kernels() {
    if is_child() {
        return (0..3).for_each(multiply_in_a_new_context);
    }
    let (mut child, directory) = with_cold_cache("a_context_made_again_finds_its_kernels");
    assert_eq!(compilations(&child.run()), entries(&directory).len());
}

#[cfg(unix)]
#[test]
fn entries_are_as_readable_as_any_new_file() {
    if is_child() {
        return multiply_in_a_new_context(1);
    }
    let (mut child, directory) = with_cold_cache("entries_are_as_readable_as_any_new_file");
    child.run();
    let (entry, ordinary) = (entries(&directory).remove(0), directory.path().join("ordinary"));
    fs::write(&ordinary, "").unwrap();
    assert_eq!(fs::metadata(entry).unwrap().permissions(), fs::metadata(ordinary).unwrap().permissions());
}
