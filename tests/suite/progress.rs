//! Progress reports and timelines.

use std::sync::mpsc;

use serde_json::Value;
use tephrite::{
    BatchMut, Cholesky, Context, Error, Lu, Matrix, Op, Options, Panel, Result, Triangle, batched, lapack,
};

use crate::support::*;

fn assert_steady(fractions: &[f64]) {
    assert!(fractions.is_sorted() && fractions.last() == Some(&1.0), "{fractions:?}");
    assert!(fractions[0] >= 0.0 && fractions.iter().any(|&done| 0.0 < done && done < 1.0), "{fractions:?}");
}

#[test]
fn reports_ascend_to_one() {
    let a = hermitian::<f64>(300);
    for route in routes().map(|route| route.blocked(32)) {
        println!("{route:?}");
        let (sender, reports) = mpsc::channel();
        let report = move |fraction| sender.send(fraction).unwrap();
        Lu::factor(route.target, &a, &route.lu().progress(report.clone())).unwrap();
        assert_steady(&reports.try_iter().collect::<Vec<_>>());
        Cholesky::factor(route.target, Triangle::Lower, &a, &route.cholesky().progress(report)).unwrap();
        assert_steady(&reports.try_iter().collect::<Vec<_>>());
    }
}

#[test]
fn a_timeline_shows_panels_transfers_and_kernels() {
    let cx = Context::new(&device_options().trace(true)).unwrap();
    let slices = || {
        let trace: Value = serde_json::from_str(&cx.take_trace().unwrap()).unwrap();
        trace["traceEvents"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|event| event["ph"] == "X")
            .cloned()
            .collect::<Vec<_>>()
    };
    check_lu_solve::<f64>(&cx, 100, 1, &Route::new(device(), Panel::Cpu).blocked(32).lu());
    let recorded = slices();
    for category in ["cpu", "transfer", "kernel"] {
        assert!(recorded.iter().any(|slice| slice["cat"] == category), "no {category}");
    }
    assert!(recorded.iter().any(|slice| slice["name"].as_str().unwrap().contains("panel")));
    assert!(recorded.iter().all(|slice| slice["dur"].as_f64().unwrap() >= 0.0));
    assert_eq!(slices().len(), 0);
}

#[test]
fn every_long_call_reports_and_can_be_cancelled() {
    type Call = fn(&Context, &Matrix<f64>) -> Result<()>;
    let calls: [Call; 5] = [
        |cx, a| tephrite::solve(cx, a, a, &Default::default()).map(drop),
        |cx, a| tephrite::invert(cx, a, &Default::default()).map(drop),
        |cx, a| lapack::getrs(cx, Op::None, a, &(0..600).collect::<Vec<_>>(), &mut a.clone()),
        |cx, a| lapack::ungqr(cx, &mut a.clone(), &[0.0; 600]),
        |cx, a| {
            let mut entries = a.as_slice().repeat(3);
            let a = BatchMut::from_column_major(&mut entries, 600, 600, 600, 360_000, 3)?;
            batched::potrf(cx, Triangle::Lower, a, [0; 3].as_mut_slice())
        },
    ];
    let a = hermitian::<f64>(600);
    for (cx, (nth, call)) in
        targets().iter().flat_map(|cx| calls.iter().enumerate().map(move |call| (cx, call)))
    {
        println!("{cx:?}, call {nth}");
        let (sender, reports) = mpsc::channel();
        call(&cx.with(&Options::default().progress(move |done| sender.send(done).unwrap())), &a).unwrap();
        let fractions: Vec<_> = reports.try_iter().collect();
        assert!(fractions.is_sorted() && fractions.last() == Some(&1.0), "{fractions:?}");
        assert_eq!(call(&cx.with(&Options::default().cancel_when(|| true)), &a), Err(Error::Cancelled));
    }
}
