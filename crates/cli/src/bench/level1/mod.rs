//! Timing BLAS level 1.

mod generators;
mod maps;
mod reductions;

use clap::ValueEnum;
use serde::Serialize;
use tephrite::{Precision, Scalar};

use super::case::{Case, Prepared};
use crate::failure::Failure;

#[derive(Clone, Copy, PartialEq, Serialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Routine {
    /// Making N plane rotations, one call each
    Rotg,
    /// Making N modified rotations, one call each (s, d)
    Rotmg,
    /// Plane rotation of two vectors
    Rot,
    /// The same, with a real sine
    RotReal,
    /// rot-real in single precision (c)
    Csrot,
    /// rot-real in double precision (z)
    Zdrot,
    /// Modified rotation of two vectors (s, d)
    Rotm,
    /// Exchanging two vectors
    Swap,
    /// x = alpha x
    Scal,
    /// The same, with a real alpha
    ScalReal,
    /// scal-real in single precision (c)
    Csscal,
    /// scal-real in double precision (z)
    Zdscal,
    /// y = x
    Copy,
    /// y += alpha x
    Axpy,
    /// y = alpha x + beta y
    Axpby,
    /// Dot product
    Dot,
    /// dot, under its name for complex vectors
    Dotu,
    /// Dot product with the conjugate
    Dotc,
    /// Dot product summed in double precision, and rounded (s)
    Sdsdot,
    /// Dot product summed in double precision (s)
    Dsdot,
    /// Euclidean norm
    Nrm2,
    /// nrm2 of complex vectors in single precision (c)
    Scnrm2,
    /// nrm2 of complex vectors in double precision (z)
    Dznrm2,
    /// Sum of absolute values
    Asum,
    /// asum of complex vectors in single precision (c)
    Scasum,
    /// asum of complex vectors in double precision (z)
    Dzasum,
    /// Index of the largest element
    Iamax,
    /// Index of the smallest element
    Iamin,
}

impl Routine {
    /// The precision that is part of the name.
    pub fn own_precision(self) -> Option<Precision> {
        match self {
            Self::Sdsdot | Self::Dsdot => Some(Precision::F32),
            Self::Csrot | Self::Csscal | Self::Scnrm2 | Self::Scasum => Some(Precision::C32),
            Self::Zdrot | Self::Zdscal | Self::Dznrm2 | Self::Dzasum => Some(Precision::C64),
            _ => None,
        }
    }

    pub fn prepare<'a, T: Scalar>(self, case: Case<'a>) -> Prepared<'a> {
        let refuse = |letters: &str| {
            let name = super::Routine::Level1(self);
            Err(Failure::bad_input(format_args!("{name} takes only -p {letters}")))
        };
        if let Some(own) = self.own_precision().filter(|&own| own != T::PRECISION) {
            return refuse(&own.letter().to_string());
        }
        match self {
            Self::Rotmg | Self::Rotm if T::PRECISION.is_complex() => refuse("s or d"),
            Self::Rotg => generators::rotg::<T>(case),
            Self::Rotmg => generators::rotmg::<T::Real>(case),
            Self::Rot => maps::rot::<T>(case, false),
            Self::RotReal | Self::Csrot | Self::Zdrot => maps::rot::<T>(case, true),
            Self::Rotm => maps::rotm::<T::Real>(case),
            Self::Swap => maps::swap::<T>(case),
            Self::Scal => maps::scal::<T>(case),
            Self::ScalReal | Self::Csscal | Self::Zdscal => maps::scal_real::<T>(case),
            Self::Copy => maps::copy::<T>(case),
            Self::Axpy => maps::axpy::<T>(case),
            Self::Axpby => maps::axpby::<T>(case),
            Self::Dot | Self::Dotu => reductions::dot::<T>(case),
            Self::Dotc => reductions::dotc::<T>(case),
            Self::Sdsdot => reductions::sdsdot(case),
            Self::Dsdot => reductions::dsdot(case),
            Self::Nrm2 | Self::Scnrm2 | Self::Dznrm2 => reductions::nrm2::<T>(case),
            Self::Asum | Self::Scasum | Self::Dzasum => reductions::asum::<T>(case),
            Self::Iamax => reductions::iamax::<T>(case),
            Self::Iamin => reductions::iamin::<T>(case),
        }
    }
}
