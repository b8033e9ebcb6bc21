//! Timing BLAS level 2.

mod matrix;
mod workload;

use clap::ValueEnum;
use serde::Serialize;
use tephrite::Scalar;

use super::case::{Case, Prepared};
use matrix::{Storage, Structure};

#[derive(Clone, Copy, PartialEq, Serialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Routine {
    /// Matrix-vector product
    Gemv,
    /// The same, banded
    Gbmv,
    /// Symmetric matrix-vector product
    Symv,
    /// The same, banded
    Sbmv,
    /// The same, packed
    Spmv,
    /// Hermitian matrix-vector product
    Hemv,
    /// The same, banded
    Hbmv,
    /// The same, packed
    Hpmv,
    /// Triangular matrix-vector product
    Trmv,
    /// The same, banded
    Tbmv,
    /// The same, packed
    Tpmv,
    /// Triangular solve for one vector
    Trsv,
    /// The same, banded
    Tbsv,
    /// The same, packed
    Tpsv,
    /// Update of rank one
    Ger,
    /// ger, under its name for complex matrices
    Geru,
    /// The same, with the conjugate
    Gerc,
    /// Symmetric update of rank one
    Syr,
    /// The same, packed
    Spr,
    /// Hermitian update of rank one
    Her,
    /// The same, packed
    Hpr,
    /// Symmetric update of rank two
    Syr2,
    /// The same, packed
    Spr2,
    /// Hermitian update of rank two
    Her2,
    /// The same, packed
    Hpr2,
}

#[derive(Clone, Copy, PartialEq)]
enum Action {
    Multiply,
    Solve,
    AddOne,
    AddTwo,
}

impl Routine {
    pub fn prepare<'a, T: Scalar>(self, case: Case<'a>) -> Prepared<'a> {
        Ok(Box::new(workload::Level2::<T>::new(self, case)?))
    }

    pub fn takes_k(self) -> bool {
        self.storage() == Storage::Banded || self.structure() == Structure::General
    }

    pub fn takes_trans(self) -> bool {
        matches!(self, Self::Gemv | Self::Gbmv) || self.structure() == Structure::Triangular
    }

    fn storage(self) -> Storage {
        use Routine::*;
        match self {
            Gbmv | Sbmv | Hbmv | Tbmv | Tbsv => Storage::Banded,
            Spmv | Hpmv | Tpmv | Tpsv | Spr | Hpr | Spr2 | Hpr2 => Storage::Packed,
            _ => Storage::Dense,
        }
    }

    fn structure(self) -> Structure {
        use Routine::*;
        match self {
            Gemv | Gbmv | Ger | Geru | Gerc => Structure::General,
            Symv | Sbmv | Spmv | Syr | Spr | Syr2 | Spr2 => Structure::Symmetric,
            Hemv | Hbmv | Hpmv | Her | Hpr | Her2 | Hpr2 => Structure::Hermitian,
            Trmv | Tbmv | Tpmv | Trsv | Tbsv | Tpsv => Structure::Triangular,
        }
    }

    fn action(self) -> Action {
        use Routine::*;
        match self {
            Trsv | Tbsv | Tpsv => Action::Solve,
            Ger | Geru | Gerc | Syr | Spr | Her | Hpr => Action::AddOne,
            Syr2 | Spr2 | Her2 | Hpr2 => Action::AddTwo,
            _ => Action::Multiply,
        }
    }
}
