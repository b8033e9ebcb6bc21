//! ScaLAPACK's routines on four ranks. `tests/scalapack` runs ScaLAPACK's own testers.

use std::process::Command;

use crate::support::{ALWAYS, Built, NO_HOST_LIBRARY, Outcome, build_with, library};

/// Panels of several blocks, which do not end where blocks do.
const NARROW_PANELS: (&str, &str) = ("TEPHRITE_BLOCK_SIZE", "7");

type Variables<'a> = &'a [(&'a str, &'a str)];

fn with_scalapack(source: &str) -> Built {
    build_with("mpicc.openmpi", source, &["-lscalapack-openmpi"])
}

/// The second rank has variables of its own. All must succeed within the time limit.
#[track_caller]
fn on_four_ranks(program: &Built, arguments: &[&str], for_all: Variables, for_one: Variables) -> Outcome {
    let mut mpirun = Command::new("mpirun.openmpi");
    mpirun.args(["--oversubscribe", "--allow-run-as-root", "--timeout", "400"]);
    // The ranks keep to this machine, and start no remote shell.
    mpirun.envs([("OMPI_MCA_btl", "self,vader"), ("OMPI_MCA_pml", "ob1"), ("OMPI_MCA_plm", "isolated")]);
    mpirun
        .envs([("OMPI_MCA_oob_tcp_if_include", "lo"), ("OMPI_MCA_btl_vader_single_copy_mechanism", "none")]);
    mpirun.envs([("TEPHRITE_STATS", "1"), ("OPENBLAS_NUM_THREADS", "1"), ("RAYON_NUM_THREADS", "1")]);
    mpirun.env("TEPHRITE_DEVICE", std::env::var("TEPHRITE_DEVICE").unwrap_or("0".into()));
    for (start, own) in [(&["-n", "1"][..], &[][..]), (&[":", "-n", "1"], for_one), (&[":", "-n", "2"], &[])]
    {
        mpirun.args(start).args(["env", &format!("LD_PRELOAD={}", library())]);
        mpirun.args(for_all.iter().chain(own).map(|(name, value)| format!("{name}={value}")));
        mpirun.arg(&program.path).args(arguments);
    }
    Outcome::of(mpirun)
}

impl Outcome {
    /// The calls of a routine on the device and on the host, over all ranks.
    fn calls(&self, routine: &str) -> [usize; 2] {
        let start = format!("tephrite: {routine} device=");
        let lines = self.errors.lines().filter_map(|line| line.strip_prefix(&start)?.split_once(" host="));
        lines.fold([0; 2], |[device, host], (more, others)| {
            [device + more.parse::<usize>().unwrap(), host + others.parse::<usize>().unwrap()]
        })
    }
}

#[test]
fn the_example_runs_on_the_device_if_it_is_large_and_fits() {
    let program = with_scalapack(concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/mpi/pdgesv.c"));
    // Its messages are several pieces long.
    let variables = [("TEPHRITE_STATS", "times"), ("TEPHRITE_BLOCK_SIZE", "1024")];
    let large = on_four_ranks(&program, &["2400", "64"], &variables, &[]);
    assert!(large.out.contains("solved: order 2400 on 2 x 2 ranks"), "{large:?}");
    let reports = large.errors.matches("tephrite: pdgesv of order 2400 on rank").count();
    assert_eq!((reports, large.warnings()), (4, 0), "{large:?}");
    let small = on_four_ranks(&program, &["100", "64", "1", "4"], &[], &[]);
    assert_eq!(small.calls("pdgesv"), [0, 8], "{small:?}");

    // A gigabyte holds any three ranks' shares and panels, but not all four.
    let variables =
        [("TEPHRITE_DEVICE", "Portable"), ("POCL_MEMORY_LIMIT", "1"), ("TEPHRITE_BLOCK_SIZE", "2000")];
    let crowded = on_four_ranks(&program, &["2048", "64"], &variables, &[]);
    let notices = crowded.errors.matches("too little memory for its ranks' shares").count();
    assert_eq!((crowded.calls("pdgesv"), notices), ([0, 8], 4), "{crowded:?}");
}

#[test]
fn factors_pivots_and_info_are_scalapacks_on_any_grid() {
    let cases = [
        "gesv N 2 2 29 29 3 0 9 0",
        "gesv N 1 4 20 20 2 4 1 0",
        "gesv N 4 1 20 20 2 2 2 11",
        "getrf T 2 2 23 23 4 8 3 0",
        "getrf C 3 1 17 17 1 0 1 0",
        "getrf N 2 2 9 9 16 0 2 0",
        "getrf N 2 2 31 12 2 0 0 0",
        "getrf N 2 2 12 31 2 2 0 8",
        "posv L 2 2 29 29 3 3 9 0",
        "posv U 1 4 20 20 2 0 1 0",
        "posv U 2 2 20 20 2 0 1 10",
        "potrf U 4 1 23 23 4 4 2 0",
        "potrf L 1 3 23 23 9 0 1 0",
        "potrf L 2 2 20 20 2 0 0 17",
        "gesv N 1 1 20 20 4 4 2 0",
        "gesv N 1 1 20 20 4 0 2 6",
        "getrf C 1 1 20 20 4 0 2 0",
        "posv U 1 1 20 20 4 0 2 6",
        "potrf L 1 1 20 20 4 4 2 0",
    ];
    let arguments = [&["dz"], &cases[..]].concat();
    let variables = [ALWAYS, NARROW_PANELS, NO_HOST_LIBRARY];
    let outcome = on_four_ranks(&with_scalapack("scalapack.c"), &arguments, &variables, &[]);
    for precision in ["d", "z"] {
        let calls = ["gesv", "getrf", "getrs", "posv", "potrf", "potrs"]
            .map(|routine| outcome.calls(&format!("p{precision}{routine}")));
        assert_eq!(calls, [14, 20, 12, 13, 12, 8].map(|calls| [calls, 0]), "{outcome:?}");
    }
    assert_eq!(outcome.warnings(), 0, "{outcome:?}");
}

#[test]
fn a_tall_panel_comes_back_in_several_slabs() {
    let arguments = ["z", "getrf N 1 2 33000 70 16 0 0 0"];
    let outcome = on_four_ranks(&with_scalapack("scalapack.c"), &arguments, &[ALWAYS], &[]);
    assert_eq!((outcome.calls("pzgetrf"), outcome.warnings()), ([2, 0], 0), "{outcome:?}");
}

#[test]
fn all_ranks_leave_to_the_host_what_one_cannot_take() {
    let program = with_scalapack("scalapack.c");
    let illegal = on_four_ranks(&program, &["d", "gesv N 2 2 8 8 2 1 1 0"], &[ALWAYS], &[]);
    assert_eq!(illegal.calls("pdgesv"), [0, 4], "{illegal:?}");
    for (hindrance, notice) in [
        (("TEPHRITE_PLACEMENT", "host"), ""),
        (("TEPHRITE_DEVICE", "host"), "another rank has no device"),
        (("TEPHRITE_TEST_HIDE_FP64", "1"), "has no FP64"),
        (("TEPHRITE_DEVICE_MEMORY", "8KiB"), "too little memory for its ranks' shares"),
        (("TEPHRITE_TEST_FAIL", "allocation:3"), "too little free memory"),
        (("TEPHRITE_TEST_FAIL", "allocation:40"), "too little free memory"),
    ] {
        let arguments = ["d", "gesv N 2 2 20 20 2 0 1 0"];
        let outcome = on_four_ranks(&program, &arguments, &[ALWAYS, NARROW_PANELS], &[hindrance]);
        assert!(outcome.calls("pdgesv") == [0, 4] && outcome.errors.contains(notice), "{outcome:?}");
    }
}

/// Looks by bisection for the launches that bring the factors back. The program checks every result on the way.
#[test]
fn a_fault_on_one_rank_at_any_stage_still_gives_the_right_result() {
    let program = with_scalapack("scalapack.c");
    for case in [
        "gesv N 2 2 20 20 2 2 1 0",
        "getrf N 2 2 7 30 2 0 0 0",
        "posv L 2 2 20 20 2 2 1 0",
        "potrf U 2 2 20 20 2 0 0 0",
    ] {
        let (routine, mut launches) = (format!("pd{}", case.split(' ').next().unwrap()), 1..256);
        loop {
            assert!(!launches.is_empty(), "no fault struck the way back in {case}");
            let middle = launches.start + launches.len() / 2;
            let fault = [("TEPHRITE_TEST_FAIL", &*format!("launch:{middle}"))];
            let outcome = on_four_ranks(&program, &["d", case], &[ALWAYS, NARROW_PANELS], &fault);
            match (outcome.errors.contains("as a test asked"), outcome.calls(&routine)) {
                (true, [0, 4]) => launches.start = middle + 1,
                (false, [4, 0]) => launches.end = middle,
                (true, [4, 0]) => break,
                _ => panic!("the ranks disagree: {outcome:?}"),
            }
        }
    }
}
