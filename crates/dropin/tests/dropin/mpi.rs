//! ScaLAPACK, with the library as each rank's BLAS.

use std::process::Command;

use crate::support::library;

#[test]
fn four_ranks_solve_a_system_with_their_updates_on_the_device() {
    let folder = tempfile::tempdir().unwrap();
    let (source, program) =
        (concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/mpi/pdgesv.c"), folder.path().join("pdgesv"));
    let mut mpicc = Command::new("mpicc.openmpi");
    mpicc
        .args(["-O2", "-Wall", "-Wextra", "-Werror", source, "-lscalapack-openmpi", "-lm", "-o"])
        .arg(&program);
    assert!(mpicc.status().unwrap().success());

    let mut mpirun = Command::new("mpirun.openmpi");
    mpirun.args(["-n", "4", "--oversubscribe", "--allow-run-as-root", "--timeout", "300"]);
    // The ranks keep to this machine, and start no remote shell.
    mpirun.envs([("OMPI_MCA_btl", "self,vader"), ("OMPI_MCA_pml", "ob1"), ("OMPI_MCA_plm", "isolated")]);
    mpirun
        .envs([("OMPI_MCA_oob_tcp_if_include", "lo"), ("OMPI_MCA_btl_vader_single_copy_mechanism", "none")]);
    // The largest updates go to the device because they gain, as in real use, and the panels stay on the host.
    mpirun.envs([("TEPHRITE_STATS", "1"), ("OPENBLAS_NUM_THREADS", "1")]);
    mpirun.env("TEPHRITE_DEVICE", std::env::var("TEPHRITE_DEVICE").unwrap_or("0".into()));
    mpirun.args(["-x", &format!("LD_PRELOAD={}", library())]).arg(&program).args(["2048", "256"]);
    let output = mpirun.output().unwrap();
    let [out, errors] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success() && out.starts_with("solved: order 2048 on 2 x 2 ranks"), "{out}{errors}");
    let offloaded = |line: &&str| line.starts_with("tephrite: dgemm device=") && !line.contains("device=0");
    assert_eq!(errors.lines().filter(offloaded).count(), 4, "{errors}");
    assert!(!errors.contains("tephrite: warning"), "{errors}");
}
