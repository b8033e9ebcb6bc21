//! Turning ScaLAPACK's arguments into a job, and its outcome into ScaLAPACK's results.

use std::ffi::c_int;

use tephrite::{Op, Scalar};
use tephrite_distributed::{Findings, Grid, Job, Method, Operand, Outcome, is_unanimous};

use super::blacs::Blacs;
use super::descriptor::{Share, Submatrix};
use super::resume::resume;
use crate::arguments::{op, triangle};
use crate::device;
use crate::lapack::FAILED;
use crate::process::{say, variable};

/// The arguments of any of the six routines. Its methods are `unsafe` as the pointers must be what ScaLAPACK documents.
pub struct Call<T> {
    /// Cholesky's `UPLO`, or else `TRANS`.
    pub letter: u8,
    pub shape: [c_int; 2],
    pub a: Submatrix<T>,
    /// Whether `A` is to be factored, or has been.
    pub factors: bool,
    /// LU's `IPIV`.
    pub pivots: Option<*mut c_int>,
    /// With `NRHS`.
    pub b: Option<(c_int, Submatrix<T>)>,
}

impl<T: Scalar> Call<T> {
    /// The `info`, unless the call is left to the host's routine, which is then so on all ranks.
    pub unsafe fn offer(&self, routine: &str, caller: usize) -> Option<c_int> {
        let grid = Blacs::of(caller, self.a.descriptor.context)?;
        // SAFETY: as the caller promises.
        let job = unsafe { self.job(&grid) }.filter(|(job, _)| device::is_wanted(job.work()));
        let b = self.b.map(|(count, b)| (count, b.global_part()));
        let arguments = (routine, self.letter.to_ascii_uppercase(), self.shape, self.a.global_part(), b);
        let is_agreed = is_unanimous(&grid, job.as_ref().map(|_| arguments));
        let (job, share) = job.filter(|_| is_agreed)?;

        let method = job.method;
        let (outcome, timing) = device::lend(|cx| job.run(&grid, cx));
        let findings = match outcome {
            Ok(Outcome::Declined) => return None,
            Ok(Outcome::Done(findings)) => findings,
            // SAFETY: as the caller promises.
            Ok(Outcome::Interrupted(findings, stored)) => unsafe {
                resume(self, (caller, &grid), (method, share), findings, stored)
            },
            Err(error) => {
                say(format_args!("error: {error}; info is {FAILED}"));
                return Some(FAILED as c_int);
            }
        };
        if variable("TEPHRITE_STATS") == "times" {
            say(format_args!("{routine} of order {} on rank {:?} took {timing}", self.shape[1], grid.here()));
        }
        let Findings { pivots, failure } = findings;
        if self.factors {
            // SAFETY: as the caller promises.
            unsafe { self.store_pivots(share, &pivots) };
        }
        Some(failure.map_or(0, |column| column as c_int + 1))
    }

    /// `None` for what ScaLAPACK refuses or treats specially, and for what starts inside a block.
    unsafe fn job<'a>(&self, grid: &Blacs) -> Option<(Job<'a, T>, Share<T>)> {
        let (letter, a) = (self.letter.to_ascii_uppercase(), self.a.share(grid, self.shape)?);
        let (method, op) = match self.pivots {
            Some(_) => (Method::Lu, op(letter, 1).ok()?),
            None => (Method::Cholesky(triangle(letter, 1).ok()?), Op::None),
        };
        let rows = a.layout.rows;
        // With one row in all, `p?getrf` does not look at the matrix.
        if rows.block != a.layout.cols.block || self.a.descriptor.shape[0] == 1 {
            return None;
        }
        let b = match self.b {
            None => None,
            Some((count, b)) => {
                // Pivots name rows of the whole of A, and ScaLAPACK takes them for those of B.
                let starts_alike = method != Method::Lu || b.corner[0] == self.a.corner[0];
                let b = b.share(grid, [self.shape[0], count]).filter(|_| starts_alike);
                Some(b.filter(|b| (b.layout.rows.block, b.layout.rows.first) == (rows.block, rows.first))?)
            }
        };
        // SAFETY: as the caller promises.
        unsafe {
            let operand = match self.factors {
                true => Operand::Matrix(a.view_mut()),
                false => Operand::Factors { entries: a.view(), pivots: self.read_pivots(a, 0)?, op },
            };
            Some((Job { method, layout: a.layout, a: operand, b: b.map(|b| (b.layout, b.view_mut())) }, a))
        }
    }

    /// Those of this rank's rows, counted from 0 in the submatrix, unless one lies outside it. Rows before `first` get 0.
    pub unsafe fn read_pivots(&self, share: Share<T>, first: usize) -> Option<Vec<u32>> {
        let (Some(pivots), rows) = (self.pivots, share.layout.rows) else { return Some(Vec::new()) };
        let read = |(local, row)| {
            // SAFETY: `IPIV` has an entry for each local row.
            let given = || unsafe { pivots.add(share.top + local).read() }.checked_sub(self.a.corner[0]);
            let pivot = if row < first { 0 } else { u32::try_from(given()?).ok()? };
            ((pivot as usize) < rows.len).then_some(pivot)
        };
        rows.globals(0..rows.len.min(share.layout.cols.len)).enumerate().map(read).collect()
    }

    unsafe fn store_pivots(&self, share: Share<T>, all: &[u32]) {
        let Some(pivots) = self.pivots else { return };
        for (local, row) in share.layout.rows.globals(0..all.len()).enumerate() {
            // SAFETY: `IPIV` has an entry for each local row.
            unsafe { pivots.add(share.top + local).write(all[row] as c_int + self.a.corner[0]) };
        }
    }
}
