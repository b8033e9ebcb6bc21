//! A panel's way: from the ranks that hold its blocks to its root, and back along the rows of the grid.

use std::ops::Range;

use tephrite_blas::Picks;
use tephrite_core::Scalar;

use crate::flat::Patch;
use crate::resident::Resident;
use crate::{Layout, Scope};

impl<T: Scalar> Resident<'_, T> {
    /// Puts this rank's part of a panel, down to the global row `bottom`, in the outbox.
    pub(crate) fn pack(&mut self, panel: &Range<usize>, bottom: usize) {
        let Layout { rows, cols } = self.plan.layout;
        self.enqueue(|own, engine| {
            let part = own.share.view().part(rows.held(panel.start..bottom), cols.held(panel.clone()));
            engine.queue.copy(part, own.outbox.at_mut(Patch::dense(0, part.shape())))
        });
    }

    /// Joins the parts that were packed, on the root.
    pub(crate) fn gather(&mut self, panel: &Range<usize>, bottom: usize) {
        let (Layout { rows, cols }, root, height) =
            (self.plan.layout, self.plan.root(panel), panel.start..bottom);
        let shape_of =
            |(row, col)| (rows.held_by(row, height.clone()).len(), cols.held_by(col, panel.clone()).len());
        if root != self.team.here() {
            let part = Patch::dense(0, shape_of(self.team.here()));
            return self.post.exchange((&self.outbox, &[(root, part.span())]), (&mut self.inbox, &[]));
        }
        let (mut parts, mut end) = (Vec::new(), 0);
        let ranks = (0..rows.ranks).flat_map(|row| (0..cols.ranks).map(move |col| (row, col)));
        for rank in ranks.filter(|&rank| rank != root) {
            let part = Patch::dense(end, shape_of(rank));
            end = part.span().end;
            parts.push((rank, part));
        }
        let due: Vec<_> = parts.iter().map(|(rank, part)| (*rank, part.span())).collect();
        self.post.exchange((&self.outbox, &[]), (&mut self.inbox, &due));

        self.enqueue(|own, engine| {
            let mut whole = own.whole_panel.at_mut(own.plan.whole_panel().part(height.clone(), panel.len()));
            let received = parts.iter().map(|(rank, part)| (*rank, own.inbox.at(*part)));
            for ((row, col), part) in received.chain([(root, own.outbox.at(Patch::dense(0, shape_of(root))))])
            {
                let picks = Picks::Both(
                    own.row_hands.of(row, height.clone()),
                    own.column_hands.of(col, panel.clone()),
                );
                picks.scatter(engine.queue, part, whole.view_mut())?;
            }
            Ok(())
        });
    }

    /// On the root, sorts the rows of a factored panel by the rows of the grid that they belong to.
    pub(crate) fn sort_rows(&mut self, panel: &Range<usize>) {
        let (rows, turn, hands) = (self.plan.layout.rows, self.turn_of(panel), self.hands_of(panel));
        self.enqueue(|own, engine| {
            let whole = own.whole_panel.at(own.plan.whole_panel().part(panel.start..rows.len, panel.len()));
            hands.into_iter().try_for_each(|(row, hand)| {
                let memory = if row == rows.here { &mut own.own_panels[turn] } else { &mut own.outbox };
                let picks = Picks::Rows(own.row_hands.of(row, panel.start..rows.len));
                picks.gather(engine.queue, whole, memory.at_mut(hand))
            })
        });
    }

    /// Gives each rank its rows of the panel, and stores what is its share of those.
    pub(crate) fn spread(&mut self, panel: &Range<usize>) {
        let (Layout { rows, cols }, root, turn) =
            (self.plan.layout, self.plan.root(panel), self.turn_of(panel));
        let (hands, held) = (self.hands_of(panel), rows.held(panel.start..rows.len));
        let own_hand = hands[rows.here].1;
        if root == self.team.here() {
            let others = hands.into_iter().filter(|(row, _)| *row != rows.here);
            let sent: Vec<_> = others.map(|(row, hand)| ((row, root.1), hand.span())).collect();
            self.post.exchange((&self.outbox, &sent), (&mut self.inbox, &[]));
        } else if root.1 == cols.here {
            self.post.exchange((&self.outbox, &[]), (&mut self.own_panels[turn], &[(root, own_hand.span())]));
        }
        self.post.broadcast(Scope::Row, (rows.here, root.1), &mut self.own_panels[turn], own_hand.span());

        self.enqueue(|own, engine| {
            let place = own.share.view_mut().part(held, cols.held(panel.clone()));
            let picks = Picks::Columns(own.column_hands.of(cols.here, panel.clone()));
            picks.gather(engine.queue, own.own_panels[turn].at(own_hand), place)
        });
    }

    /// Where the panel's rows lie for each row of the grid: this rank's in its own panel, and the others' in the outbox.
    fn hands_of(&self, panel: &Range<usize>) -> Vec<(usize, Patch)> {
        let (rows, mut end) = (self.plan.layout.rows, 0);
        let hand_of = |row| {
            let hand = self.plan.own_panel().part(rows.held_by(row, panel.start..rows.len), panel.len());
            let start = end;
            end += hand.span().len();
            (row, if row == rows.here { hand } else { hand.moved_to(start) })
        };
        (0..rows.ranks).map(hand_of).collect()
    }
}
