//! How far a solution can be trusted: condition estimates, equilibration, refinement and error bounds.

pub(crate) mod condition;
pub(crate) mod drivers;
mod estimate;
pub(crate) mod refine;
pub(crate) mod scaling;
