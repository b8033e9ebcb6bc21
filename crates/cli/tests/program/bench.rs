//! `tephrite bench`.

use serde_json::Value;

use crate::support::{Folder, POCL};

const ROUTINES: [&str; 18] = [
    "laswp -k 7",
    "gemm",
    "gemm -k 9 --trans CT",
    "gemm -k 9 --beta 0 --trans NC",
    "gemm -k 9 --batch 3",
    "gemmt -k 9 --beta 1 --trans TN",
    "gemm --complex-product 3m",
    "trsm",
    "trsm -k 3 --trans C",
    "transpose",
    "transpose --in-place",
    "getrf",
    "getrs",
    "getrs -k 3 --trans T",
    "potrf",
    "upload",
    "download --pinned",
    "gesv -k 2",
];

#[test]
fn every_routine_passes_its_check_on_the_host() {
    let folder = Folder::with(&[]);
    for routine in ROUTINES {
        for precision in ["s", "d", "c", "z"] {
            let report =
                folder.run(&format!("bench {routine} -n 50 -p {precision} --repeats 2 --json")).json();
            assert_eq!((&report["device"], &report["precision"]), (&"host".into(), &precision.into()));
            // A residual of zero from rounded arithmetic would mean that nothing was checked.
            let residual = report["residual"].as_f64().unwrap();
            assert!(residual < 30.0 && (residual == 0.0) == (report["rate_unit"] == "GB/s"), "{report}");
        }
    }
}

#[test]
fn the_matcopy_family_passes_its_checks_in_every_precision() {
    let folder = Folder::with(&[]);
    for routine in [
        "omatcopy --trans C -k 7",
        "omatcopy2 --trans T --batch 3",
        "imatcopy --trans T -k 7 --batch 3",
        "imatcopy",
        "omatadd --trans NC --batch 2",
        "geam --trans T",
        "lacpy",
        "laset -k 7 --batch 2",
        "lange --trans T -k 7",
        "convert --trans T --batch 2",
        "transpose",
        "transpose --in-place",
    ] {
        for precision in ["h", "s", "d", "c", "z"] {
            let report =
                folder.run(&format!("bench {routine} -n 20 -p {precision} --repeats 2 --json")).json();
            assert_eq!((&report["passed"], &report["precision"]), (&true.into(), &precision.into()));
        }
    }
    let report = folder.run("bench omatcopy --batch -n 2 -p h --repeats 1 --json").json();
    let bytes = report["rate"].as_f64().unwrap() * 1e9 * report["seconds"].as_f64().unwrap();
    assert_eq!((report["batch"].as_u64(), bytes.round()), (Some(10000), 160_000.0));
}

#[test]
fn level_3_passes_its_checks_on_pocl_and_counts_its_flops() {
    let folder = Folder::with(&[]).env("TEPHRITE_DEVICE", POCL);
    for (routine, flops_per_term) in [
        ("gemm -p h --trans TN --beta 0", 2),
        ("gemm -p h --batch 3", 3 * 2),
        ("gemm -p z --batch 3 --trans CT", 3 * 8),
        ("gemmt -p z", 4),
        ("symm -p z", 8),
        ("hemm -p z --beta 1", 8),
        ("syrk -p z --trans T", 4),
        ("herk -p z --beta 1", 4),
        ("syr2k -p z --beta 1", 8),
        ("her2k -p z --trans C", 8),
        ("trmm -p z", 4),
        ("trmm -p z --trans C", 4),
    ] {
        let report = folder.run(&format!("bench {routine} -n 70 -k 9 --repeats 2 --json")).json();
        let [residual, rate, seconds] =
            ["residual", "rate", "seconds"].map(|key| report[key].as_f64().unwrap());
        assert!(0.0 < residual && residual < 30.0, "{report}");
        assert_eq!((rate * 1e9 * seconds).round(), f64::from(70 * 70 * 9 * flops_per_term), "{report}");
    }
}

#[test]
fn each_size_has_its_line_with_the_median_and_the_rate() {
    let run = Folder::with(&[]).run("bench gemm -n 1,20 -k 5 -p z --repeats 5 --json");
    let reports: Vec<Value> = run.output().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(reports.iter().map(|report| &report["n"]).collect::<Vec<_>>(), [1, 20]);
    let report = &reports[1];
    assert_eq!((&report["format"], &report["version"]), (&"tephrite-bench".into(), &1.into()));
    let mut runs: Vec<f64> = serde_json::from_value(report["runs"].clone()).unwrap();
    runs.sort_by(f64::total_cmp);
    assert_eq!((runs.len(), report["seconds"].as_f64()), (5, Some(runs[2])));
    let flops = report["rate"].as_f64().unwrap() * 1e9 * runs[2];
    assert_eq!(flops.round(), 8.0 * 20.0 * 20.0 * 5.0);
}

#[test]
fn pocl_runs_the_routines_and_traces_only_the_last_run() {
    let folder = Folder::with(&[]).env("TEPHRITE_DEVICE", POCL);
    for routine in ["getrf --panel cpu", "upload", "download --pinned", "gemm --kernels portable"] {
        let report = folder.run(&format!("bench {routine} -n 33 --repeats 1 --trace t.json --json")).json();
        assert_ne!(report["device"], "host");
        assert_eq!(report["kernels"], "portable");
    }
    assert_eq!(folder.trace_categories("t.json"), ["kernel"]);
}

#[test]
fn flags_and_sizes_that_cannot_be_honoured_are_refused() {
    let folder = Folder::with(&[]);
    for (arguments, cause) in [
        ("getrf -n 4 -k 2", "-k does not apply to getrf"),
        ("potrf -n 4 --trans T", "--trans does not apply to potrf"),
        ("gemm -n 4 --pinned", "--pinned does not apply to gemm"),
        ("upload -n 4 --in-place", "--in-place does not apply to upload"),
        ("getrf -n 4 -p h", "-p h does not apply to getrf"),
        ("syrk -n 4 --batch", "--batch does not apply to syrk"),
        ("gemmt -n 4 -p h", "-p h does not apply to gemmt"),
        ("trmm -n 4 --beta 0", "--beta does not apply to trmm"),
        ("gemm -n 4 --batch 2 --complex-product 3m", "3m does not apply to batches"),
        ("lange -n 4 --batch", "--batch does not apply to lange"),
        ("omatcopy2 -n 18446744073709551615 --batch", "of memory"),
        ("gemm -n 4 --trans T", "as in TN"),
        ("getrf -n 9000000", "of memory"),
        ("gemm -n 18446744073709551615", "of memory"),
    ] {
        folder.run(&format!("bench {arguments}")).assert_fails(2, cause);
    }
}

#[test]
fn a_name_with_a_precision_needs_no_flag() {
    let folder = Folder::with(&[]).env("TEPHRITE_DEVICE", POCL);
    for (precision, routines) in
        [("c", "csscal csrot scnrm2 scasum"), ("z", "zdscal zdrot dznrm2 dzasum"), ("s", "dsdot")]
    {
        for routine in routines.split(' ') {
            let report = folder.run(&format!("bench {routine} -n 41 --repeats 1 --json")).json();
            assert_eq!((&report["routine"], &report["precision"]), (&routine.into(), &precision.into()));
        }
    }
    assert!(folder.run("bench csscal -n 41 -p c --repeats 1").output().starts_with("csscal n=41: "));
}

#[test]
fn levels_1_and_2_pass_their_checks() {
    let folder = Folder::with(&[]).env("TEPHRITE_DEVICE", POCL);
    let complex = "rotg,rot,rot-real,swap,scal,scal-real,copy,axpy,axpby,dot,dotu,dotc,nrm2,asum,iamax,iamin,\
        gemv,gemv -k 70 --trans C,gbmv -k 3 --trans T,symv,sbmv,spmv,hemv,hbmv -k 99,hpmv,trmv --trans T,tbmv,\
        tpmv --trans C,trsv,tbsv -k 2 --trans C,tpsv,ger -k 9,geru -k 9,gerc,syr,spr,her,hpr,syr2,spr2,her2,hpr2";
    for (precision, routines) in [("c", complex), ("s", "rotmg,rotm,sdsdot,dsdot")] {
        for routine in routines.split(',') {
            let report =
                folder.run(&format!("bench {routine} -n 41 -p {precision} --repeats 2 --json")).json();
            assert_eq!(report["routine"], routine.split(' ').next().unwrap());
            assert_eq!(report["passed"], true, "{report}");
        }
    }
    for (arguments, cause) in [
        ("rotm -p z", "rotm takes only -p s or d"),
        ("dsdot -p d", "dsdot takes only -p s"),
        ("zdscal -p c", "zdscal takes only -p z"),
        ("csrot -p h", "-p h does not apply to csrot"),
        ("symv -k 2", "-k does not apply to symv"),
        ("ger --trans T", "--trans does not apply to ger"),
    ] {
        folder.run(&format!("bench {arguments} -n 4")).assert_fails(2, cause);
    }
}

#[test]
fn the_placement_decides_where_a_system_in_host_memory_is_solved() {
    let folder = Folder::with(&[]).env("TEPHRITE_DEVICE", POCL);
    for routine in ["gesv", "gesv --in-place", "posv", "gesv-qr", "solve"] {
        for (placement, n) in [("host", 400), ("device", 20)] {
            let report = folder
                .run(&format!("bench {routine} -n {n} --placement {placement} --repeats 1 --json"))
                .json();
            assert_eq!(report["device"] == "host", placement == "host", "{report}");
        }
    }
}
