//! One call, from its operands to its outcome.

use std::cell::RefCell;

use tephrite_core::placement::Work;
use tephrite_core::{Context, MatMut, MatRef, Op, Result, Scalar, Triangle};

use crate::admission::admit;
use crate::resident::{Plan, Resident};
use crate::team::{Agreed, Stopped, Team};
use crate::{Grid, Layout, Timing, all_pivots};

/// A factorization.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Method {
    /// LU with partial pivoting.
    Lu,
    /// Cholesky of this triangle. The other stays as it is.
    Cholesky(Triangle),
}

/// This rank's share of `A`, column-major in host memory.
pub enum Operand<'a, T> {
    /// The matrix, which its factors overwrite.
    Matrix(MatMut<'a, T>),
    /// Factors, with which `op(A) X = B` is solved.
    Factors {
        /// Their entries.
        entries: MatRef<'a, T>,
        /// For LU, a global row for each local one, counted from 0.
        pivots: Vec<u32>,
        /// It must be `None` for Cholesky.
        op: Op,
    },
}

/// A factorization, a solve, or both. No matrix is empty, and the blocks of `A` are square.
pub struct Job<'a, T> {
    /// The factorization.
    pub method: Method,
    /// That of `A`.
    pub layout: Layout,
    /// This rank's share of `A`.
    pub a: Operand<'a, T>,
    /// The right-hand sides, which the solution overwrites unless a pivot fails.
    pub b: Option<(Layout, MatMut<'a, T>)>,
}

/// What a factorization finds beside the factors. It is the same on all ranks.
#[derive(Clone, Debug, Default)]
pub struct Findings {
    /// All of LU's, counted from 0.
    pub pivots: Vec<u32>,
    /// The first column whose pivot is zero, or for Cholesky not positive.
    pub failure: Option<usize>,
}

/// How a job has ended. It is the same on all ranks.
#[derive(Debug)]
pub enum Outcome {
    /// The CPUs are to do it. Nothing has been written.
    Declined,
    /// It is done.
    Done(Findings),
    /// A device failed while the factors came back. So many columns of `L`, or rows of Cholesky's `U`, are stored, in
    /// whole blocks and with all of LU's swaps. The others are as they were given. Any solution is stored.
    Interrupted(Findings, usize),
}

impl<T: Scalar> Job<'_, T> {
    /// One rank's part of it, for the placement rule.
    pub fn work(&self) -> Work {
        self.work_of(1, self.plan(None))
    }

    /// Runs it on all ranks' devices or on none, and says where this rank's time went.
    ///
    /// Only a grid of one rank can meet an error, as [`tephrite_solvers::lapack`] does.
    pub fn run(self, grid: &dyn Grid, cx: Option<&Context>) -> (Result<Outcome>, Timing) {
        let timing = RefCell::new(Timing::start());
        let outcome = match cx {
            Some(cx) if self.layout.ranks() == 1 => {
                self.run_alone(cx).inspect(|_| timing.borrow_mut().lap("alone"))
            }
            _ => Ok(admit(grid, cx, &self).map_or(Outcome::Declined, |(plan, cx)| {
                let team = Team::new(&cx, grid, self.transposes(), &timing);
                self.run_together(&team, grid, plan).unwrap_or(Outcome::Declined)
            })),
        };
        (outcome, timing.into_inner())
    }

    fn run_together(self, team: &Team, grid: &dyn Grid, plan: Plan) -> Agreed<Outcome> {
        let resident = team.attempt(|| Resident::new(team, plan));
        team.agree()?;
        let (mut resident, transposes) = (resident.expect("no rank has failed"), self.transposes());
        team.lap("prepare");

        let given = match &self.a {
            Operand::Matrix(a) => a.view(),
            Operand::Factors { entries, .. } => *entries,
        };
        resident.upload(if transposes { given.t() } else { given });
        let (findings, op) = match &self.a {
            Operand::Matrix(_) => (resident.factor()?, Op::None),
            Operand::Factors { pivots, op, .. } => {
                resident.gather_squares();
                let pivots =
                    if plan.is_triangle { Vec::new() } else { all_pivots(grid, self.layout, pivots) };
                (Findings { pivots, failure: None }, *op)
            }
        };
        let solution = match self.b.filter(|_| findings.failure.is_none()) {
            Some((layout, b)) => {
                Some((resident.solve((self.method, op, &findings.pivots), (layout, b.view()))?, b))
            }
            None => None,
        };

        let stored = match self.a {
            Operand::Matrix(a) => resident.deliver(if transposes { a.t() } else { a }),
            Operand::Factors { .. } => plan.layout.cols.len,
        };
        if stored == 0 {
            return Err(Stopped);
        }
        if let Some((x, b)) = solution {
            team.queue().copy(&x, b).expect("copies within host memory do not fail");
        }
        drop(resident);
        team.lap("release");
        Ok(if stored == plan.layout.cols.len {
            Outcome::Done(findings)
        } else {
            Outcome::Interrupted(findings, stored)
        })
    }

    /// An upper triangle is factored as the lower one of the transpose.
    fn transposes(&self) -> bool {
        self.method == Method::Cholesky(Triangle::Upper)
    }

    pub(crate) fn plan(&self, width: Option<usize>) -> Plan {
        let width = width.unwrap_or_else(|| Plan::usual_width(self.layout)).min(self.layout.order());
        Plan {
            layout: self.layout.transposed_if(self.transposes()),
            is_triangle: self.method != Method::Lu,
            width,
        }
    }

    /// The arithmetic of so many ranks, and the memory of this one.
    pub(crate) fn work_of(&self, ranks: usize, plan: Plan) -> Work {
        let (part, (rows, cols)) = (ranks as f64 / self.layout.ranks() as f64, self.layout.shape());
        let (entries, sides) = (rows as f64 * cols as f64, self.b.as_ref().map_or(0, |(b, _)| b.cols.len));
        // The unknowns go up and down on every rank, in both sweeps.
        let solving = Work::new::<T>(part * entries * sides as f64, part * entries)
            .returning(4.0 * (rows * sides) as f64);
        let work = match self.a {
            Operand::Factors { .. } => solving,
            // With the panels' ways, what a root moves is about as much as all of the matrix.
            Operand::Matrix(_) => {
                Work::factorization::<T>((rows, cols), if plan.is_triangle { part / 2.0 } else { part })
                    .then(solving)
            }
        };
        match self.layout.ranks() {
            1 => work.streaming(rows),
            _ => work.with_workspace(plan.entries() as f64 - (work.bytes() / size_of::<T>() as u64) as f64),
        }
    }
}
