//! The CPU routines against naive references and the system's LAPACK.

mod cholesky;
mod lu;
mod products;
mod solves;
mod team;

const BACKENDS: &[tephrite_host::PanelBackend] = &[
    tephrite_host::PanelBackend::Native,
    #[cfg(feature = "lapack")]
    tephrite_host::PanelBackend::Lapack,
];
