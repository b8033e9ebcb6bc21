//! How a problem is solved.

use std::fmt;
use std::sync::Arc;

use tephrite::LuOptions;

use crate::{Lattice, Polarizability, Result};

/// The way to solve for the dipoles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Solver {
    /// LU of the whole matrix, once for all orientations.
    Dense,
    /// An iteration for each wave, with FFTs for the products. It needs an OpenCL device.
    Fft,
}

/// The FFT solver's iteration.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Iteration {
    /// QMR for complex symmetric matrices, with one product a step.
    #[default]
    Qmr,
    /// BiCGStab, with two.
    BiCgStab,
}

/// What can be known before the results are, for a log.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event<'a> {
    /// The problem is accepted, and the work begins. This comes first, and once.
    #[non_exhaustive]
    Started {
        /// The dipoles that stand for the particle.
        lattice: Lattice,
        /// The prescription that is used.
        polarizability: Polarizability,
    },
    /// The FFT solver has looked at its residual, as it does after each iteration or, if they are quick, each few.
    #[non_exhaustive]
    Iterated {
        /// The incident wave, counted from 0.
        wave: usize,
        /// The iterations for that wave so far.
        iterations: usize,
        /// The relative residual, as the recurrence has it.
        residual: f64,
    },
    /// One of [`Scattering::notes`](crate::Scattering::notes).
    Note(&'a str),
}

type Report = dyn Fn(&str, f64) + Send + Sync;
type Listener = dyn Fn(Event) + Send + Sync;

/// Options for [`solve`](crate::solve()). The defaults suit most uses.
#[derive(Clone)]
pub struct Options {
    pub(crate) solver: Option<Solver>,
    pub(crate) iteration: Iteration,
    pub(crate) tolerance: f64,
    pub(crate) max_iterations: Option<usize>,
    pub(crate) keeps_internal_field: bool,
    progress: Option<Arc<Report>>,
    listener: Option<Arc<Listener>>,
    cancel_when: Option<Arc<dyn Fn() -> bool + Send + Sync>>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            solver: None,
            iteration: Iteration::default(),
            tolerance: 1e-5,
            max_iterations: None,
            keeps_internal_field: false,
            progress: None,
            listener: None,
            cancel_when: None,
        }
    }
}

impl Options {
    /// Forces a solver. By default the one with the lower predicted cost starts, and the dense one takes over from
    /// an iteration that stalls. If the matrix does not get its memory, the iteration does the work.
    #[must_use]
    pub fn solver(self, solver: Solver) -> Self {
        Self { solver: Some(solver), ..self }
    }

    /// Chooses the FFT solver's iteration.
    #[must_use]
    pub fn iteration(self, iteration: Iteration) -> Self {
        Self { iteration, ..self }
    }

    /// The relative residual to reach, in ADDA's norm. The default is 1e-5.
    #[must_use]
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// The most iterations for each incident wave. A wave that reaches it is left unconverged, by either solver.
    /// The default is three for each cell of the box.
    #[must_use]
    pub fn max_iterations(self, count: usize) -> Self {
        Self { max_iterations: Some(count), ..self }
    }

    /// Keeps the field at each dipole. The orientation must be fixed.
    #[must_use]
    pub fn internal_field(self, keeps_internal_field: bool) -> Self {
        Self { keeps_internal_field, ..self }
    }

    /// Has `report` called now and then with a few words on the present task, and the fraction of it that is done.
    #[must_use]
    pub fn progress(self, report: impl Fn(&str, f64) + Send + Sync + 'static) -> Self {
        Self { progress: Some(Arc::new(report)), ..self }
    }

    /// Has `listener` called at each event. The device is idle meanwhile, so it should be quick.
    #[must_use]
    pub fn on_event(self, listener: impl Fn(Event) + Send + Sync + 'static) -> Self {
        Self { listener: Some(Arc::new(listener)), ..self }
    }

    /// Has `should_stop` asked now and then, on any thread. Once it says so, the call returns
    /// [`tephrite::Error::Cancelled`].
    #[must_use]
    pub fn cancel_when(self, should_stop: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        Self { cancel_when: Some(Arc::new(should_stop)), ..self }
    }

    pub(crate) fn announce(&self, event: Event) {
        self.listener.iter().for_each(|listener| listener(event));
    }

    /// Whether a limit of iterations is the caller's own, which no other means may get round.
    pub(crate) fn is_callers_limit(&self, limit: usize) -> bool {
        self.max_iterations == Some(limit)
    }

    /// Fails if the caller has cancelled.
    pub(crate) fn report(&self, task: &str, fraction: f64) -> Result<()> {
        self.progress.iter().for_each(|report| report(task, fraction));
        let is_cancelled = self.cancel_when.as_ref().is_some_and(|should_stop| should_stop());
        if is_cancelled { Err(tephrite::Error::Cancelled.into()) } else { Ok(()) }
    }

    /// Options for a factorization that reports and stops as these do.
    pub(crate) fn for_lu(&self) -> LuOptions {
        let (progress, cancel_when) = (self.progress.clone(), self.cancel_when.clone());
        LuOptions::default()
            .progress(move |fraction| progress.iter().for_each(|report| report("factoring", fraction)))
            .cancel_when(move || cancel_when.as_ref().is_some_and(|should_stop| should_stop()))
    }
}

impl fmt::Debug for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Options")
            .field("solver", &self.solver)
            .field("iteration", &self.iteration)
            .field("tolerance", &self.tolerance)
            .field("max_iterations", &self.max_iterations)
            .finish_non_exhaustive()
    }
}
