//! The choice of code for CPU panels.

/// Which code factors panels on the CPU: the narrow column blocks of LU, and the diagonal blocks of Cholesky.
///
/// The updates between panels are Tephrite's own in either case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PanelBackend {
    /// Tephrite's vectorised, multi-threaded panels, which need no system library.
    #[default]
    Native,
    /// `?getrf` and `?potrf` of the system's LAPACK, for those who have a tuned one.
    ///
    /// It needs the cargo feature `lapack`, which links the library of that name, with 32-bit integers. That
    /// library chooses its own threads, and decides how subnormal and NaN pivots of LU are treated.
    #[cfg(feature = "lapack")]
    Lapack,
}
