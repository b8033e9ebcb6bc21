//! The routines that can be timed, and the flags that each takes.

use std::fmt;

use clap::ValueEnum;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use serde::Serialize;
use tephrite::{Precision, Scalar};

use super::case::{Case, Prepared};
use super::copies::{Memory, TransposeInPlace, TransposingCopy};
use super::solvers::{Gesv, Getrf, Getrs, Potrf};
use super::trsm::Trsm;
use super::{Arguments, batched, drivers, level1, level2, level3, matcopy, qr};
use crate::failure::{Failure, Result};

#[derive(Clone, Copy, PartialEq, Serialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Routine {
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
    #[value(skip)]
    #[serde(untagged)]
    Level1(level1::Routine),
    #[value(skip)]
    #[serde(untagged)]
    Level2(level2::Routine),
    #[value(skip)]
    #[serde(untagged)]
    Level3(level3::Routine),
    #[value(skip)]
    #[serde(untagged)]
    Matcopy(matcopy::Routine),
    #[value(skip)]
    #[serde(untagged)]
    Driver(drivers::Routine),
    #[value(skip)]
    #[serde(untagged)]
    Qr(qr::Routine),
    #[value(skip)]
    #[serde(untagged)]
    Batched(batched::Routine),
}

impl Routine {
    pub const GEMM: Self = Self::Level3(level3::Routine::Gemm);

    /// Takes the names of the nested routines as well.
    pub fn parser() -> impl TypedValueParser<Value = Self> {
        let all = || {
            let level1 = level1::Routine::value_variants().iter().copied().map(Self::Level1);
            let level2 = level2::Routine::value_variants().iter().copied().map(Self::Level2);
            let level3 = level3::Routine::value_variants().iter().copied().map(Self::Level3);
            let matcopy = matcopy::Routine::value_variants().iter().copied().map(Self::Matcopy);
            let drivers = drivers::Routine::value_variants().iter().copied().map(Self::Driver);
            let qr = qr::Routine::value_variants().iter().copied().map(Self::Qr);
            let batched = batched::Routine::value_variants().iter().copied().map(Self::Batched);
            let solvers = Self::value_variants().iter().copied().chain(drivers).chain(qr).chain(batched);
            solvers.chain(level1).chain(level2).chain(level3).chain(matcopy)
        };
        PossibleValuesParser::new(all().map(Self::described))
            .map(move |name| all().find(|routine| routine.to_string() == name).expect("the name was listed"))
    }

    fn described(self) -> PossibleValue {
        let described = match self {
            Self::Level1(routine) => routine.to_possible_value(),
            Self::Level2(routine) => routine.to_possible_value(),
            Self::Level3(routine) => routine.to_possible_value(),
            Self::Matcopy(routine) => routine.to_possible_value(),
            Self::Driver(routine) => routine.to_possible_value(),
            Self::Qr(routine) => routine.to_possible_value(),
            Self::Batched(routine) => routine.to_possible_value(),
            _ => self.to_possible_value(),
        };
        described.expect("no routine is hidden")
    }

    pub fn prepare<'a, T: Scalar>(self, case: Case<'a>) -> Prepared<'a> {
        let host = if case.arguments.pinned { Memory::Pinned } else { Memory::Pageable };
        Ok(match self {
            Self::Trsm => Box::new(Trsm::<T>::new(case)?),
            Self::Transpose if case.arguments.in_place => Box::new(TransposeInPlace::<T>::new(case)?),
            Self::Transpose => Box::new(TransposingCopy::<T>::new(case, Memory::Device, Memory::Device)?),
            Self::Getrf => Box::new(Getrf::<T>::new(case)?),
            Self::Getrs => Box::new(Getrs::<T>::new(case)?),
            Self::Potrf => Box::new(Potrf::<T>::new(case)?),
            Self::Upload => Box::new(TransposingCopy::<T>::new(case, host, Memory::Device)?),
            Self::Download => Box::new(TransposingCopy::<T>::new(case, Memory::Device, host)?),
            Self::Gesv if case.arguments.in_place => Box::new(drivers::GesvInPlace::<T>::new(case)?),
            Self::Gesv => Box::new(Gesv::<T>::new(case)?),
            Self::Level1(routine) => routine.prepare::<T>(case)?,
            Self::Level2(routine) => routine.prepare::<T>(case)?,
            Self::Level3(routine) => routine.prepare::<T>(case)?,
            Self::Matcopy(routine) => routine.prepare::<T>(case)?,
            Self::Driver(routine) => routine.prepare::<T>(case)?,
            Self::Qr(routine) => routine.prepare::<T>(case)?,
            Self::Batched(routine) => routine.prepare::<T>(case)?,
        })
    }

    pub fn prepare_half<'a>(self, case: Case<'a>) -> Prepared<'a> {
        match self {
            Self::GEMM => level3::half_gemm(case),
            Self::Transpose => matcopy::transpose::<tephrite::f16>(case),
            Self::Matcopy(routine) => routine.prepare::<tephrite::f16>(case),
            _ => Err(Failure::bad_input(format_args!("-p h does not apply to {self}"))),
        }
    }

    /// The precision that is part of the name, as in `zdscal`.
    pub fn own_precision(self) -> Option<Precision> {
        if let Self::Level1(routine) = self { routine.own_precision() } else { None }
    }

    pub fn needs_device(self, arguments: &Arguments) -> bool {
        match self {
            Self::GEMM => arguments.element().is_half,
            Self::Level3(routine) => routine != level3::Routine::Gemmt,
            _ => matches!(self, Self::Upload | Self::Download | Self::Level1(_) | Self::Level2(_)),
        }
    }

    /// A flag that was silently ignored would mislabel the measurement.
    pub fn check_flags(self, arguments: &Arguments) -> Result<()> {
        let transposable_operands = match self {
            Self::Level3(routine) => routine.transposable_operands(),
            Self::Trsm | Self::Getrs | Self::Batched(batched::Routine::Getrs) => 1,
            Self::Level2(routine) => routine.takes_trans().into(),
            Self::Matcopy(routine) => routine.transposable_operands(),
            _ => 0,
        };
        let level2_takes_k = matches!(self, Self::Level2(routine) if routine.takes_k());
        let driver_solves = matches!(self, Self::Driver(routine) if routine.solves());
        let given_and_taken = [
            (
                "-k",
                arguments.k.is_some(),
                level2_takes_k
                    || driver_solves
                    || matches!(self, Self::Qr(_))
                    || matches!(self, Self::Batched(routine) if routine.solves())
                    || matches!(
                        self,
                        Self::Level3(_) | Self::Trsm | Self::Getrs | Self::Gesv | Self::Matcopy(_)
                    ),
            ),
            (
                "--batch",
                arguments.batch.is_some(),
                matches!(self, Self::GEMM | Self::Batched(_))
                    || matches!(self, Self::Matcopy(routine) if routine.takes_batch()),
            ),
            (
                "--beta",
                arguments.beta.is_some(),
                matches!(self, Self::Level3(routine) if routine != level3::Routine::Trmm),
            ),
            ("--trans", arguments.trans.is_some(), transposable_operands > 0),
            ("--pinned", arguments.pinned, matches!(self, Self::Upload | Self::Download)),
            ("--in-place", arguments.in_place, matches!(self, Self::Transpose | Self::Gesv)),
            ("--rcond", arguments.rcond, self == Self::Gesv),
            ("--condition", arguments.condition.is_some(), driver_solves),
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
        f.write_str(self.described().get_name())
    }
}
