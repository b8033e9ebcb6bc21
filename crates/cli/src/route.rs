//! How a mixed-precision solve went, as the program reports it.

use std::fmt;

use serde::Serialize;
use tephrite::{Fallback, MixedReport, MixedRoute};

#[derive(Clone, Copy, Serialize)]
pub struct Route {
    route: &'static str,
    /// Why it fell back.
    reason: Option<&'static str>,
    steps: usize,
}

impl From<MixedReport> for Route {
    fn from(report: MixedReport) -> Self {
        let (route, reason) = match report.route {
            MixedRoute::Gmres => ("gmres", None),
            MixedRoute::Fallback(Fallback::OutOfRange) => ("fallback", Some("out of range")),
            MixedRoute::Fallback(Fallback::FactorizationFailed) => ("fallback", Some("factorization failed")),
            MixedRoute::Fallback(_) => ("fallback", Some("slow progress")),
            _ => ("refinement", None),
        };
        Self { route, reason, steps: report.steps }
    }
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { route, steps, .. } = self;
        let plural = if *steps == 1 { "" } else { "s" };
        match self.reason {
            Some(reason) => write!(f, "full precision after {steps} step{plural} in single ({reason})"),
            None => write!(f, "{steps} step{plural} of {}", if *route == "gmres" { "GMRES" } else { route }),
        }
    }
}
