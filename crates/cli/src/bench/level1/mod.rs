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
    /// Modified rotation of two vectors (s, d)
    Rotm,
    /// Exchanging two vectors
    Swap,
    /// x = alpha x
    Scal,
    /// The same, with a real alpha
    ScalReal,
    /// y = x
    Copy,
    /// y += alpha x
    Axpy,
    /// y = alpha x + beta y
    Axpby,
    /// Dot product
    Dot,
    /// Dot product with the conjugate
    Dotc,
    /// Dot product summed in double precision, and rounded (s)
    Sdsdot,
    /// Dot product summed in double precision (s)
    Dsdot,
    /// Euclidean norm
    Nrm2,
    /// Sum of absolute values
    Asum,
    /// Index of the largest element
    Iamax,
    /// Index of the smallest element
    Iamin,
}

impl Routine {
    pub fn prepare<'a, T: Scalar>(self, case: Case<'a>) -> Prepared<'a> {
        let refuse = |letters| {
            let name = super::Routine::Level1(self);
            Err(Failure::bad_input(format_args!("{name} takes only -p {letters}")))
        };
        match self {
            Self::Rotmg | Self::Rotm if T::PRECISION.is_complex() => refuse("s or d"),
            Self::Sdsdot | Self::Dsdot if T::PRECISION != Precision::F32 => refuse("s"),
            Self::Rotg => generators::rotg::<T>(case),
            Self::Rotmg => generators::rotmg::<T::Real>(case),
            Self::Rot => maps::rot::<T>(case, false),
            Self::RotReal => maps::rot::<T>(case, true),
            Self::Rotm => maps::rotm::<T::Real>(case),
            Self::Swap => maps::swap::<T>(case),
            Self::Scal => maps::scal::<T>(case),
            Self::ScalReal => maps::scal_real::<T>(case),
            Self::Copy => maps::copy::<T>(case),
            Self::Axpy => maps::axpy::<T>(case),
            Self::Axpby => maps::axpby::<T>(case),
            Self::Dot => reductions::dot::<T>(case),
            Self::Dotc => reductions::dotc::<T>(case),
            Self::Sdsdot => reductions::sdsdot(case),
            Self::Dsdot => reductions::dsdot(case),
            Self::Nrm2 => reductions::nrm2::<T>(case),
            Self::Asum => reductions::asum::<T>(case),
            Self::Iamax => reductions::iamax::<T>(case),
            Self::Iamin => reductions::iamin::<T>(case),
        }
    }
}
