//! Listing and choosing devices, and doing without them.

use serde_json::Value;

use crate::support::{Folder, POCL};

const SYSTEM: &[(&str, &str)] = &[("a.csv", "2,1\n3,4")];

fn listed_pocl(folder: &Folder) -> Value {
    let listing = folder.run("devices --json").json();
    let is_pocl = |device: &&Value| device["driver"].as_str().unwrap().to_lowercase().contains(POCL);
    listing["devices"].as_array().unwrap().iter().find(is_pocl).expect("PoCL is installed").clone()
}

#[test]
fn a_listed_device_is_chosen_by_its_index() {
    let folder = Folder::with(&[]);
    let pocl = listed_pocl(&folder);
    assert_eq!((&pocl["fp64"], &pocl["kernels"]), (&true.into(), &"portable".into()));
    assert_eq!(pocl["kind"], "cpu");
    let text = folder.run("devices");
    assert!(text.output().contains(pocl["name"].as_str().unwrap()) && text.stdout.contains("GiB, FP64"));
    let report = folder.run(&format!("bench upload -n 2 --json --device {}", pocl["index"])).json();
    assert_eq!(report["device"], pocl["name"]);
}

#[test]
fn a_device_is_chosen_by_the_short_name_of_its_driver() {
    let folder = Folder::with(&[]);
    let report = folder.run("bench upload -n 2 --json --device pocl").json();
    assert_eq!(report["device"], listed_pocl(&folder)["name"]);
}

#[test]
fn check_reports_on_the_device_and_counts_failures() {
    let folder = Folder::with(&[]).env("TEPHRITE_DEVICE", POCL).env("TEPHRITE_TEST_FAIL", "launch:1");
    let run = folder.run("check -p h");
    assert!(run.stdout.contains(listed_pocl(&folder)["driver"].as_str().unwrap()), "{}", run.stdout);
    assert!(run.stdout.contains("h: 0 of ") && run.stdout.contains("FAILED: gemm -p h"), "{}", run.stdout);
    assert!(run.code == Some(3) && run.stderr.contains("of the checks failed"), "{}", run.stderr);
    folder.run("check --device host").assert_fails(2, "needs an OpenCL device");
}

#[test]
fn without_fp64_only_double_precision_goes_to_the_cpu() {
    let folder = Folder::with(SYSTEM).env("TEPHRITE_DEVICE", POCL).env("TEPHRITE_TEST_HIDE_FP64", "1");
    assert_eq!(listed_pocl(&folder)["fp64"], false);
    let double = folder.run("solve a.csv --json");
    assert_eq!(double.json()["device"], "host");
    assert!(double.stderr.starts_with("notice: ") && double.stderr.matches("has no FP64").count() == 1);
    let single = folder.run("bench upload -n 2 -p s --json");
    assert_ne!(single.json()["device"], "host");
    assert_eq!(single.stderr, "");
}

#[test]
fn without_a_driver_the_host_serves() {
    let folder = Folder::with(SYSTEM).without_opencl();
    assert_eq!(folder.run("devices --json").json()["devices"], Value::Array(Vec::new()));
    assert!(folder.run("devices").output().contains("OpenCL driver"));
    assert_eq!(folder.run("solve a.csv --json").json()["device"], "host");
    assert_eq!(folder.run("bench getrf -n 8 --json").json()["device"], "host");
    folder.run("bench upload -n 8").assert_fails(2, "needs an OpenCL device");
}

#[cfg(target_os = "linux")]
#[test]
fn without_a_loader_the_host_serves() {
    // The search for a library ends at a file of its name that cannot be loaded.
    let folder = Folder::with(&[SYSTEM[0], ("libOpenCL.so.1", "")])
        .env("LD_LIBRARY_PATH", ".")
        .env("TEPHRITE_DEVICE", "");
    assert!(folder.run("devices").output().contains("ocl-icd-libopencl1"));
    let run = folder.run("solve a.csv --json");
    assert_eq!((&run.json()["device"], run.stderr.as_str()), (&"host".into(), ""));
    folder.run("warm").assert_fails(2, "needs an OpenCL device");
}

#[test]
fn transfers_find_a_device_by_themselves() {
    let folder = Folder::with(&[]).env("TEPHRITE_DEVICE", "");
    assert_ne!(folder.run("bench upload -n 2 --json").json()["device"], "host");
}

#[cfg(target_os = "linux")]
#[test]
fn an_unregistered_nvidia_driver_is_pointed_out() {
    let folder = Folder::with(&[SYSTEM[0], ("empty.rs", "")]).without_opencl().env("LD_LIBRARY_PATH", ".");
    let mut stand_in = std::process::Command::new("rustc");
    stand_in.arg(folder.path("empty.rs")).args(["--crate-type=cdylib", "-o"]);
    assert!(stand_in.arg(folder.path("libnvidia-opencl.so.1")).status().unwrap().success());
    let fix = "OCL_ICD_FILENAMES=libnvidia-opencl.so.1";
    assert!(folder.run("devices").output().contains(fix));
    assert!(folder.run("solve a.csv").stderr.contains(fix));
    assert_eq!(folder.run("solve a.csv --device host").stderr, "");
}
