//! The routines that can be timed, and the flags that each takes.

use std::fmt;

use clap::ValueEnum;
use serde::Serialize;
use tephrite::Scalar;

use super::Arguments;
use super::case::{Case, Workload};
use super::copies::{Memory, TransposeInPlace, TransposingCopy};
use super::products::{Gemm, Trsm};
use super::solvers::{Gesv, Getrf, Getrs, Potrf};
use crate::failure::{Failure, Result};

#[derive(Clone, Copy, PartialEq, Serialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Routine {
    /// Matrix product, on the device
    Gemm,
    /// Lower triangular solve from the left, on the device
    Trsm,
    /// Transposition, on the device
    Transpose,
    /// LU factorization, on the device
    Getrf,
    /// Solve with LU factors, on the device
    Getrs,
    /// Cholesky factorization of the lower triangle, on the device
    Potrf,
    /// Transposing copy from host memory to the device
    Upload,
    /// Transposing copy from the device to host memory
    Download,
    /// LU factorization and solve, from and to ordinary host memory
    Gesv,
}

impl Routine {
    pub fn prepare<'a, T: Scalar>(self, case: Case<'a>) -> Result<Box<dyn Workload + 'a>> {
        let host = if case.arguments.pinned { Memory::Pinned } else { Memory::Pageable };
        Ok(match self {
            Self::Gemm => Box::new(Gemm::<T>::new(case)?),
            Self::Trsm => Box::new(Trsm::<T>::new(case)?),
            Self::Transpose if case.arguments.in_place => Box::new(TransposeInPlace::<T>::new(case)?),
            Self::Transpose => Box::new(TransposingCopy::<T>::new(case, Memory::Device, Memory::Device)?),
            Self::Getrf => Box::new(Getrf::<T>::new(case)?),
            Self::Getrs => Box::new(Getrs::<T>::new(case)?),
            Self::Potrf => Box::new(Potrf::<T>::new(case)?),
            Self::Upload => Box::new(TransposingCopy::<T>::new(case, host, Memory::Device)?),
            Self::Download => Box::new(TransposingCopy::<T>::new(case, Memory::Device, host)?),
            Self::Gesv => Box::new(Gesv::<T>::new(case)?),
        })
    }

    pub fn needs_device(self) -> bool {
        matches!(self, Self::Upload | Self::Download)
    }

    /// A flag that was silently ignored would mislabel the measurement.
    pub fn check_flags(self, arguments: &Arguments) -> Result<()> {
        let transposable_operands = match self {
            Self::Gemm => 2,
            Self::Trsm | Self::Getrs => 1,
            _ => 0,
        };
        let given_and_taken = [
            ("-k", arguments.k.is_some(), matches!(self, Self::Gemm | Self::Trsm | Self::Getrs | Self::Gesv)),
            ("--trans", arguments.trans.is_some(), transposable_operands > 0),
            ("--pinned", arguments.pinned, matches!(self, Self::Upload | Self::Download)),
            ("--in-place", arguments.in_place, self == Self::Transpose),
        ];
        if let Some((flag, ..)) = given_and_taken.iter().find(|(_, given, taken)| *given && !taken) {
            return Err(Failure::bad_input(format_args!("{flag} does not apply to {self}")));
        }
        if arguments.trans.as_ref().is_some_and(|letters| letters.len() != transposable_operands) {
            let example = &"TN"[..transposable_operands];
            return Err(Failure::bad_input(format_args!(
                "--trans takes a letter for each operand of {self}, as in {example}"
            )));
        }
        Ok(())
    }
}

impl fmt::Display for Routine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.to_possible_value().expect("no routine is hidden").get_name())
    }
}
