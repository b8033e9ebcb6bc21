//! What the table says of one routine.

use std::fmt;

use tephrite::{Context, Error, Result};

use crate::workload::Prepared;
use crate::{Case, Check, ElementType, table};

/// Routines whose sizes mean the same.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Family {
    /// Square systems of order `n`, with `k` right-hand sides.
    Solver,
    /// QR of `n` rows and `k` columns.
    Qr,
    /// Eigenvalues of a matrix of order `n`, or singular values of one with `n` rows and `k` columns.
    Spectral,
    /// Batches of small systems.
    Batched,
    /// Vectors of length `n`.
    Level1,
    /// A matrix and vectors.
    Level2,
    /// Products and triangular solves.
    Level3,
    /// Transposes, transfers and the matcopy routines.
    Copy,
}

/// A flag of `tephrite bench` that a routine takes, or another fact about it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mark {
    /// `-k`.
    K,
    /// `--batch`.
    Batch,
    /// `--beta`.
    Beta,
    /// `--trans`, for this many operands.
    Trans(usize),
    /// `--pinned`.
    Pinned,
    /// `--in-place`.
    InPlace,
    /// `--rcond`.
    Rcond,
    /// `--condition`.
    Condition,
    /// It also takes half precision.
    Half,
    /// It takes only the precisions with these letters. A single one is part of its name.
    Only(&'static str),
    /// It cannot run without a device. Nor can levels 1 and 2, which need no mark.
    Device,
    /// `tephrite warm` runs it.
    Warm,
}

/// One routine for one type of element.
#[derive(Clone, Copy)]
pub struct Row {
    /// Its name in `tephrite bench`.
    pub name: &'static str,
    /// A few words for the program's help.
    pub about: &'static str,
    /// What its sizes mean.
    pub family: Family,
    /// What its matrices hold.
    pub element: ElementType,
    pub(crate) marks: &'static [Mark],
    pub(crate) piece: Piece,
}

/// Makes a routine's operands, and says how to run it, how to check it and how much work it is.
pub type Piece = for<'a> fn(Case<'a>) -> Prepared<'a>;

impl Row {
    /// The row of this name. With no type given, it has the one in its name, or else `f64`.
    pub fn named(name: &str, element: Option<ElementType>) -> Result<Self> {
        let refusal = |text: String| Error::InvalidArgument(text);
        let find = |element| table(element).into_iter().find(|row| row.name == name);
        let row =
            find(element.unwrap_or(ElementType::Double)).ok_or(refusal(format!("there is no {name}")))?;
        match row.only() {
            _ if row.takes_element() => Ok(row),
            Some(own) if element.is_none() => Self::named(name, ElementType::parse(own).ok()),
            Some(letters) if row.element != ElementType::Half => {
                Err(refusal(format!("{name} takes only -p {letters}")))
            }
            _ => Err(refusal(format!("-p h does not apply to {name}"))),
        }
    }

    /// Makes its operands.
    pub fn prepare<'a>(&self, case: Case<'a>) -> Prepared<'a> {
        (self.piece)(case)
    }

    /// Runs it once, and fails unless the result is right.
    pub fn run_checked(&self, case: Case<'_>) -> Result<()> {
        let mut workload = self.prepare(case)?;
        let Check { residual, passed, .. } = workload.run().and_then(|()| workload.check())?;
        passed
            .then_some(())
            .ok_or(Error::Device(format!("the result is wrong, with a residual of {residual}")))
    }

    /// Whether it has this mark.
    pub fn has(&self, mark: Mark) -> bool {
        self.marks.contains(&mark)
    }

    /// How many letters `--trans` takes.
    pub fn transposable_operands(&self) -> usize {
        (1..=2).find(|&count| self.has(Mark::Trans(count))).unwrap_or(0)
    }

    /// Whether the routine exists for the row's type of element, and the context has what it needs.
    pub fn runs_in(&self, cx: &Context) -> bool {
        self.takes_element() && (!self.needs_device() || self.element.device(cx).is_some())
    }

    fn takes_element(&self) -> bool {
        let is_listed = |letters: &str| letters.contains(self.element.letter());
        self.only().map_or(self.element != ElementType::Half || self.has(Mark::Half), is_listed)
    }

    /// Whether its name says its precision, as `zdscal` does.
    pub fn has_own_precision(&self) -> bool {
        self.only().is_some_and(|letters| letters.len() == 1)
    }

    /// Whether it cannot run on the CPU alone.
    pub fn needs_device(&self) -> bool {
        let is_half_product = self.family == Family::Level3 && self.element == ElementType::Half;
        self.has(Mark::Device) || is_half_product || matches!(self.family, Family::Level1 | Family::Level2)
    }

    fn only(&self) -> Option<&'static str> {
        self.marks.iter().find_map(|mark| if let Mark::Only(letters) = mark { Some(*letters) } else { None })
    }
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} -p {}", self.name, self.element.letter())
    }
}
