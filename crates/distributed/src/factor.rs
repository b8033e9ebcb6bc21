//! Right-looking LU and Cholesky, in which each panel travels while the update by the last one runs.

use std::ops::Range;

use tephrite_blas::{Engine, Picks, Product, blocks, permutation_of};
use tephrite_core::Triangle::Lower;
use tephrite_core::{Diagonal, Error, Result, Scalar};
use tephrite_solvers::lapack;

use crate::resident::Resident;
use crate::rows::{Move, Source};
use crate::team::Agreed;
use crate::{Findings, Layout, Scope};

impl<T: Scalar> Resident<'_, T> {
    pub(crate) fn factor(&mut self) -> Agreed<Findings> {
        let (team, plan, (height, right)) = (self.team, self.plan, self.plan.layout.shape());
        let (mut findings, mut last) = (Findings::default(), 0..0);
        for panel in plan.panels() {
            // The root saves half of its update for after the panel, to hide the way back as well as the way there.
            let is_root = plan.root(&panel) == team.here();
            let middle = if is_root {
                panel.end + (right - panel.end) / (2 + usize::from(plan.is_triangle))
            } else {
                right
            };
            self.update(&last, panel.clone());
            self.pack(&panel, height);
            self.update(&last, panel.end..middle);
            self.gather(&panel, height);
            team.lap("gather");

            let found = is_root.then(|| team.attempt(|| self.factor_panel(&panel))).flatten();
            if is_root {
                self.sort_rows(&panel);
            }
            self.update(&last, middle..right);
            let found = self.announce(&panel, found)?;
            findings.failure = findings.failure.or(found.failure.map(|column| panel.start + column));
            findings.pivots.extend(found.pivots.iter().map(|pivot| pivot + panel.start as u32));
            team.lap("panel");

            self.spread(&panel);
            team.lap("spread");
            match plan.is_triangle {
                true if findings.failure.is_some() => break,
                true => self.mirror(&panel),
                false => self.swap_and_solve(&panel, &findings.pivots[panel.clone()]),
            }
            team.lap("rows");
            last = panel;
        }
        if !plan.is_triangle {
            self.swap_rows_of_l(&findings.pivots);
            team.lap("swaps");
        }
        Ok(findings)
    }

    /// On the root. Rows and columns count from the panel's first.
    fn factor_panel(&mut self, panel: &Range<usize>) -> Result<Findings> {
        let (cx, place) = (self.team.cx, self.plan.whole_panel());
        let mut whole =
            self.whole_panel.at_mut(place.part(panel.start..self.plan.layout.rows.len, panel.len()));
        if !self.plan.is_triangle {
            let mut pivots = vec![0; panel.len()];
            let failure = match lapack::getrf(cx, &mut whole, &mut pivots, &Default::default()) {
                Err(Error::Overflow) => None,
                outcome => outcome?,
            };
            return Ok(Findings { pivots, failure });
        }
        let (mut l11, a21) = whole.split_rows(panel.len());
        let failure = match lapack::potrf(cx, Lower, &mut l11, &Default::default()) {
            Err(Error::NotPositiveDefinite { column, .. }) => Some(column),
            outcome => {
                outcome?;
                let engine = Engine::of::<T>(cx.queue()).expect("the rank has a device").accurate();
                engine.solve(Lower, Diagonal::NonUnit, l11.view().conj(), a21.t()).map(|()| None)?
            }
        };
        Ok(Findings { pivots: Vec::new(), failure })
    }

    /// Tells all ranks what the root has found.
    fn announce(&self, panel: &Range<usize>, found: Option<Findings>) -> Agreed<Findings> {
        let Findings { mut pivots, failure } = found.unwrap_or_default();
        pivots.resize(if self.plan.is_triangle { 0 } else { panel.len() }, 0);
        pivots.push(failure.map_or(0, |column| column as u32 + 1));
        let mut pivots = self.team.agree_on(pivots)?;
        let failure = pivots.pop().and_then(|info| (info as usize).checked_sub(1));
        Ok(Findings { pivots, failure })
    }

    /// Subtracts the product of a panel and its block row from some global columns.
    fn update(&mut self, panel: &Range<usize>, columns: Range<usize>) {
        if panel.is_empty() || columns.is_empty() {
            return;
        }
        let (plan, Layout { rows, cols }, turn) = (self.plan, self.plan.layout, self.turn_of(panel));
        // A share of a triangle is a staircase, which strips cover with little to spare.
        let strip = if plan.is_triangle { plan.width.max(columns.len() / 16) } else { columns.len() };
        self.enqueue(|own, engine| {
            let (l, u) = (own.own_panels[turn].at(plan.own_panel()), own.block_row.at(plan.block_row()));
            let u = if plan.is_triangle { u.adjoint() } else { u };
            blocks(columns.len(), strip).try_for_each(|strip| {
                let strip = columns.start + strip.start..columns.start + strip.end;
                let top = if plan.is_triangle { strip.start } else { panel.end };
                let (below, strip) = (rows.held(top..rows.len), cols.held(strip));
                let (l, u) = (l.part(below.clone(), ..panel.len()), u.part(..panel.len(), strip.clone()));
                engine.multiply(Product::subtracting(l, u, own.share.view_mut().part(below, strip)))
            })
        });
    }

    /// Cholesky's block row: those rows of the panel that have the numbers of this rank's columns.
    fn mirror(&mut self, panel: &Range<usize>) {
        let (cols, source) = (self.plan.layout.cols, Source::Panel(self.turn_of(panel)));
        let (wanted, right) = (cols.globals(panel.end..cols.len), cols.held(panel.end..cols.len));
        self.collect_rows((wanted, panel.len()), source, |adjoint| adjoint.part(right, ..panel.len()));
    }

    /// LU's block row: swaps the rows to the right of the panel, and solves for those of U on every rank that needs them.
    fn swap_and_solve(&mut self, panel: &Range<usize>, pivots: &[u32]) {
        let (plan, Layout { rows, cols }) = (self.plan, self.plan.layout);
        let (square, right) =
            (plan.whole_panel().part(panel.clone(), panel.len()), cols.held(panel.end..cols.len));
        self.post.broadcast(Scope::All, plan.root(panel), &mut self.whole_panel, square.span());
        if right.is_empty() {
            return;
        }
        let sources = permutation_of(rows.len, pivots, panel.start, false);
        let wanted = (sources[panel.clone()].iter().map(|&row| row as usize), right.len());
        self.collect_rows(wanted, Source::Share(right.clone()), |u| u.part(..panel.len(), right.clone()));
        self.move_rows(&moves_from(panel.end, &sources), right.clone());
        self.enqueue(|own, engine| {
            let mut u = own.block_row.at_mut(plan.block_row()).part(..panel.len(), right.clone());
            engine.accurate().solve(Lower, Diagonal::Unit, own.whole_panel.at(square), u.view_mut())?;
            let place = own.share.view_mut().part(rows.held(panel.clone()), right);
            Picks::Rows(own.row_hands.of(rows.here, panel.clone())).gather(engine.queue, u.view(), place)
        });
    }

    /// Gives each panel the swaps of all later ones at once, so that a row of L moves only once.
    fn swap_rows_of_l(&mut self, pivots: &[u32]) {
        let Layout { rows, cols } = self.plan.layout;
        for panel in self.plan.panels().filter(|panel| !cols.held(panel.clone()).is_empty()) {
            let sources = permutation_of(rows.len, &pivots[panel.end..], panel.end, false);
            self.move_rows(&moves_from(panel.end, &sources), cols.held(panel));
        }
    }
}

/// The moves of a permutation that end in the row `first` or below.
fn moves_from(first: usize, sources: &[u32]) -> Vec<Move> {
    let moves = (first..sources.len()).map(|to| Move { from: sources[to] as usize, to });
    moves.filter(|one| one.from != one.to).collect()
}
