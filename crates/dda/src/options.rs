//! How a problem is solved.

use std::fmt;
use std::sync::Arc;

use crate::error::ensure;
use crate::{
    Cones, Directions, Forecast, Iteration, Lattice, Polarizability, Product, Result, SolidAngle, Solver,
};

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
        /// Those two, with the voxels and the memory.
        forecast: &'a Forecast,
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
    pub(crate) product: Option<Product>,
    pub(crate) keeps_internal_field: bool,
    pub(crate) keeps_moments: bool,
    pub(crate) keeps_incident_field: bool,
    pub(crate) keeps_dipole_forces: bool,
    finds_forces: bool,
    pub(crate) directions: Option<Directions>,
    pub(crate) cones: Option<Cones>,
    pub(crate) solid_angle: Option<SolidAngle>,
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
            product: None,
            keeps_internal_field: false,
            keeps_moments: false,
            keeps_incident_field: false,
            keeps_dipole_forces: false,
            finds_forces: false,
            directions: None,
            cones: None,
            solid_angle: None,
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

    /// Forces the precision of the FFT solver's products. By default it is single where the device is slow in double
    /// precision, or has too little memory for it.
    #[must_use]
    pub fn product(self, product: Product) -> Self {
        Self { product: Some(product), ..self }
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

    /// Keeps each dipole's moment. The orientation must be fixed.
    #[must_use]
    pub fn moments(self, keeps_moments: bool) -> Self {
        Self { keeps_moments, ..self }
    }

    /// Keeps the incident field at each dipole. The orientation must be fixed.
    #[must_use]
    pub fn incident_field(self, keeps_incident_field: bool) -> Self {
        Self { keeps_incident_field, ..self }
    }

    /// Finds the radiation force on the particle. That needs a plane wave and a fixed orientation.
    #[must_use]
    pub fn forces(self, finds_forces: bool) -> Self {
        Self { finds_forces, ..self }
    }

    /// Finds the forces, and keeps that on each dipole.
    #[must_use]
    pub fn dipole_forces(self, keeps_dipole_forces: bool) -> Self {
        Self { keeps_dipole_forces, ..self }
    }

    /// Finds the amplitude matrix in these directions. The orientation must be fixed.
    #[must_use]
    pub fn directions(self, directions: Directions) -> Self {
        Self { directions: Some(directions), ..self }
    }

    /// Averages the Mueller matrix over phi on these cones. The orientation must be fixed.
    #[must_use]
    pub fn cones(self, cones: Cones) -> Self {
        Self { cones: Some(cones), ..self }
    }

    /// Integrates the scattered light by this rule, for its cross section and its asymmetry. The orientation must be
    /// fixed.
    #[must_use]
    pub fn solid_angle(self, rule: SolidAngle) -> Self {
        Self { solid_angle: Some(rule), ..self }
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

    pub(crate) fn check(&self) -> Result<()> {
        let tolerance = self.tolerance;
        ensure!(tolerance > 0.0 && tolerance < 1.0, "the tolerance must be between 0 and 1, not {tolerance}");
        self.directions.iter().try_for_each(Directions::check)?;
        self.cones.iter().try_for_each(Cones::check)
    }

    pub(crate) fn finds_forces(&self) -> bool {
        self.finds_forces || self.keeps_dipole_forces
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
    pub(crate) fn for_factoring<For>(&self) -> tephrite::Options<For> {
        let (progress, cancel_when) = (self.progress.clone(), self.cancel_when.clone());
        tephrite::Options::default()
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
