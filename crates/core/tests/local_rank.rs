//! MPI ranks on one node open different devices. Two of PoCL's stand in for two GPUs.

use std::process::Command;

use tephrite_core::{Context, ContextOptions};

const IS_RANK: &str = "TEPHRITE_TEST_IS_RANK";

fn device_under(variables: &[(&str, &str)]) -> usize {
    let mut rank = Command::new(std::env::current_exe().unwrap());
    rank.arg("--nocapture").env_clear().envs(std::env::var_os("HOME").map(|home| ("HOME", home)));
    rank.envs([(IS_RANK, ""), ("OCL_ICD_VENDORS", "pocl.icd"), ("POCL_DEVICES", "pthread pthread")]);
    let output = rank.envs(variables.iter().copied()).output().unwrap();
    let log = String::from_utf8(output.stderr).unwrap();
    log.lines().find_map(|line| line.strip_prefix("device ")?.parse().ok()).expect(&log)
}

#[test]
fn the_local_rank_chooses_the_device() {
    if std::env::var_os(IS_RANK).is_some() {
        let cx = Context::new(&ContextOptions::default().require_opencl(true)).unwrap();
        return eprintln!("device {}", cx.device().unwrap().index());
    }
    assert_eq!(device_under(&[]), 0);
    for name in
        ["OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "MV2_COMM_WORLD_LOCAL_RANK", "SLURM_LOCALID"]
    {
        assert_eq!(["1", "2"].map(|rank| device_under(&[(name, rank)])), [1, 0], "{name}");
    }
    assert_eq!(device_under(&[("SLURM_LOCALID", "0"), ("MPI_LOCALRANKID", "3")]), 1);
    assert_eq!(device_under(&[("SLURM_LOCALID", "1"), ("TEPHRITE_DEVICE", "0")]), 0);
}
