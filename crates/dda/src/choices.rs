//! The small choices that a problem and its options are made of.

/// A particle's size, in the wavelength's unit.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Size {
    /// Its extent along x: ADDA's `-size`.
    Extent(f64),
    /// The radius of the sphere of the same volume: `-eq_rad`.
    EquivalentRadius(f64),
}

/// Whether a symmetry may spare a solution, and half of the scattering plane.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Symmetry {
    /// Where a built-in shape has it.
    #[default]
    Auto,
    /// Never.
    Ignore,
    /// Always: the scattering plane ends at 180 degrees. If the voxels or the wave lack the symmetry, both waves are
    /// solved for all the same, and a note says so.
    Require,
}

/// The plane in which the scattering angle runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Plane {
    /// That of the wave and its Y polarisation, with the angle counted from the wave: ADDA's `-yz`.
    #[default]
    Yz,
    /// That of the wave and the laboratory's z, with the angle counted from z: `-scat_plane`.
    Meridian,
    /// None, which spares the work.
    Omitted,
}

/// How cross sections and the far field follow from the dipoles.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Formulation {
    /// Draine's, for point dipoles: ADDA's `-scat dr`.
    #[default]
    Draine,
    /// With the absorption of finite dipoles: `fin`.
    FiniteDipoles,
    /// With the far field of cubes, to second order in their size: `igt_so`.
    IntegratedTensor,
}

impl Symmetry {
    /// Each choice, with its word in ADDA's `-sym`.
    pub const NAMES: &[(&str, Self)] = &[("auto", Self::Auto), ("no", Self::Ignore), ("enf", Self::Require)];
}

impl Formulation {
    /// Each choice, with its word in ADDA's `-scat`.
    pub const NAMES: &[(&str, Self)] =
        &[("dr", Self::Draine), ("fin", Self::FiniteDipoles), ("igt_so", Self::IntegratedTensor)];
}

/// The way to solve for the dipoles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Solver {
    /// LU or LDL of the whole matrix, once for all orientations.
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

/// The precision of the FFT solver's products. Either way, the residual is judged in double precision.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Product {
    /// Double precision throughout.
    Double,
    /// Single precision, which takes less memory and suits a GPU that is slow in double. If the iteration stalls,
    /// it goes on in double precision.
    Single,
}

impl Solver {
    /// Each solver, with its name.
    pub const NAMES: &[(&str, Self)] = &[("dense", Self::Dense), ("fft", Self::Fft)];
}

impl Product {
    /// Each precision, with its name.
    pub const NAMES: &[(&str, Self)] = &[("double", Self::Double), ("single", Self::Single)];
}

impl Iteration {
    /// The words of ADDA's `-iter`. QMR stands in for the methods that are not here, as all end at the same residual.
    pub const NAMES: &[(&str, Self)] = &[
        ("qmr", Self::Qmr),
        ("bicgstab", Self::BiCgStab),
        ("qmr2", Self::Qmr),
        ("bicg", Self::Qmr),
        ("bcgs2", Self::Qmr),
        ("cgnr", Self::Qmr),
        ("csym", Self::Qmr),
    ];
}
