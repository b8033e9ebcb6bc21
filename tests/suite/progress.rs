//! Progress reports and timelines.

use std::sync::mpsc;

use serde_json::Value;
use tephrite::{Cholesky, Context, Lu, Panel, Triangle};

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
