//! Solving with the factors, which stay where they are while the unknowns travel.
//!
//! Each rank adds up its own blocks' products with the unknowns found so far. For the next panel's unknowns, its root
//! takes the sum over all ranks, solves with the panel's top square, and tells the others.

use std::ops::Range;

use tephrite_blas::{Product, blocks, permutation_of};
use tephrite_core::Diagonal::{NonUnit, Unit};
use tephrite_core::Triangle::{Lower, Upper};
use tephrite_core::{Diagonal, MatMut, MatRef, Matrix, Op, Result, Scalar, Triangle};

use crate::flat::Patch;
use crate::resident::Resident;
use crate::team::Agreed;
use crate::{Layout, Method, Scope};

/// One triangular solve, with a view of what is stored.
#[derive(Clone, Copy)]
struct Sweep {
    /// That of the view.
    triangle: Triangle,
    diagonal: Diagonal,
    transposes: bool,
    conjugates: bool,
}

impl Sweep {
    fn both(method: Method, op: Op) -> [Self; 2] {
        let sweep =
            |triangle, diagonal, transposes, conjugates| Self { triangle, diagonal, transposes, conjugates };
        match (method, op == Op::Adjoint) {
            (Method::Lu, _) if op == Op::None => {
                [sweep(Lower, Unit, false, false), sweep(Upper, NonUnit, false, false)]
            }
            (Method::Lu, conjugates) => {
                [sweep(Lower, NonUnit, true, conjugates), sweep(Upper, Unit, true, conjugates)]
            }
            // What is stored is L, or the transpose of U.
            (Method::Cholesky(given), _) => {
                [sweep(Lower, NonUnit, false, given == Upper), sweep(Upper, NonUnit, true, given == Lower)]
            }
        }
    }

    fn view<'a, T: Scalar>(self, stored: MatRef<'a, T>) -> MatRef<'a, T> {
        let view = if self.transposes { stored.t() } else { stored };
        if self.conjugates { view.conj() } else { view }
    }
}

/// Some columns of all unknowns, row by row in host memory.
struct Unknowns<'a, T> {
    entries: &'a mut [T],
    /// Room for a panel's rows of them.
    spare: &'a mut [T],
    cols: usize,
}

impl<T: Scalar> Unknowns<'_, T> {
    fn rows(&mut self, rows: Range<usize>) -> &mut [T] {
        &mut self.entries[rows.start * self.cols..rows.end * self.cols]
    }
}

impl<T: Scalar> Resident<'_, T> {
    /// Brings each panel's top square to its root, as a factorization would have left it.
    pub(crate) fn gather_squares(&mut self) {
        for panel in self.plan.panels() {
            self.pack(&panel, panel.end);
            self.gather(&panel, panel.end);
        }
        self.team.lap("gather");
    }

    /// This rank's share of the `X` of `op(A) X = B`.
    pub(crate) fn solve(
        &mut self,
        (method, op, pivots): (Method, Op, &[u32]),
        (Layout { rows, cols }, b): (Layout, MatRef<T>),
    ) -> Agreed<Matrix<T>> {
        let (width, most) = (self.plan.width, self.plan.width.min(cols.len));
        let memory = self.team.attempt(|| {
            Ok((
                Matrix::zeros(b.rows(), b.cols())?,
                Matrix::zeros(rows.len, most)?,
                Matrix::zeros(width, most)?,
            ))
        });
        self.team.agree()?;
        let (mut x, mut entries, mut spare) = memory.expect("no rank has failed");

        let mut swapped_to = vec![0; rows.len];
        let sources = permutation_of(rows.len, pivots, 0, false);
        sources.iter().enumerate().for_each(|(to, &from)| swapped_to[from as usize] = to);
        let own_rows = |are_swapped: bool| -> Vec<usize> {
            rows.globals(0..rows.len).map(|row| if are_swapped { swapped_to[row] } else { row }).collect()
        };
        let (given_rows, found_rows) = (own_rows(op == Op::None), own_rows(op != Op::None));

        for group in blocks(cols.len, most) {
            let (entries, spare) =
                (&mut entries.as_mut_slice()[..rows.len * group.len()], spare.as_mut_slice());
            let own_cols =
                || cols.held(group.clone()).zip(cols.globals(group.clone()).map(|col| col - group.start));
            entries.fill(T::ZERO);
            for (local, col) in own_cols().filter(|_| !b.is_empty()) {
                given_rows
                    .iter()
                    .zip(b.column_slice(local))
                    .for_each(|(row, &b)| entries[row * group.len() + col] = b);
            }
            let mut unknowns = Unknowns { entries, spare, cols: group.len() };
            let [forward, backward] = Sweep::both(method, op);
            self.sweep(forward, &mut unknowns);
            self.sweep(backward, &mut unknowns);
            for (local, col) in own_cols() {
                let found = found_rows.iter().map(|row| unknowns.entries[row * group.len() + col]);
                found.enumerate().for_each(|(row, entry)| x[(row, local)] = entry);
            }
            self.team.agree()?;
        }
        self.team.lap("solve");
        Ok(x)
    }

    /// The right-hand sides are the sum of all ranks' `x`. So is the result of a forward sweep, while after a backward
    /// one every rank has it whole.
    fn sweep(&mut self, sweep: Sweep, x: &mut Unknowns<T>) {
        let (team, plan, count) = (self.team, self.plan, x.cols);
        let Layout { rows, cols } = plan.layout.transposed_if(sweep.transposes);
        let (sums, is_forward) = (Patch::dense(0, (rows.count(), count)), sweep.triangle == Lower);
        let panels: Vec<_> = if is_forward { plan.panels().collect() } else { plan.panels().rev().collect() };
        for (nth, panel) in panels.into_iter().enumerate() {
            if nth > 0 {
                let own_sums = self.inbox.at(sums.part(rows.held(panel.clone()), count));
                team.awaiting(|| team.queue().copy(own_sums, by_rows(x.spare, own_sums.shape())?));
                for (row, sums) in rows.globals(panel.clone()).zip(x.spare.chunks(count)) {
                    x.entries[row * count..].iter_mut().zip(sums).for_each(|(entry, &sum)| *entry += sum);
                }
            }
            let root = plan.root(&panel);
            team.sum_at(root, x.rows(panel.clone()));
            if root == team.here() {
                self.solve_square(sweep, &panel, x);
            }
            team.broadcast(Scope::All, root, x.rows(panel.clone()));

            for (row, packed) in cols.globals(panel.clone()).zip(x.spare.chunks_mut(count)) {
                packed.copy_from_slice(&x.entries[row * count..][..count]);
            }
            let rest = rows.held(if is_forward { panel.end..rows.len } else { 0..panel.start });
            self.enqueue(|own, engine| {
                let a = sweep.view(own.share.view()).part(rest.clone(), cols.held(panel.clone()));
                let mut found = own.outbox.at_mut(Patch::dense(0, (a.cols(), count)));
                engine.queue.copy(by_rows(x.spare, found.shape())?.view(), &mut found)?;
                let (kept, sums) =
                    (if nth == 0 { T::ZERO } else { T::ONE }, own.inbox.at_mut(sums.part(rest, count)));
                engine.accurate().multiply(Product::new(-T::ONE, a, found.view(), kept, sums))
            });
            if is_forward && root != team.here() {
                x.rows(panel).fill(T::ZERO);
            }
        }
    }

    fn solve_square(&mut self, sweep: Sweep, panel: &Range<usize>, x: &mut Unknowns<T>) {
        let shape = (panel.len(), x.cols);
        self.enqueue(|own, engine| {
            let square = own.whole_panel.at(own.plan.whole_panel().part(panel.clone(), panel.len()));
            let (mut on_host, mut b) =
                (by_rows(x.rows(panel.clone()), shape)?, own.outbox.at_mut(Patch::dense(0, shape)));
            engine.queue.copy(&on_host, &mut b)?;
            engine.accurate().solve(sweep.triangle, sweep.diagonal, sweep.view(square), b.view_mut())?;
            engine.queue.copy(&b, &mut on_host)
        });
    }
}

fn by_rows<T: Scalar>(entries: &mut [T], (rows, cols): (usize, usize)) -> Result<MatMut<'_, T>> {
    MatMut::from_row_major(entries, rows, cols, cols)
}
