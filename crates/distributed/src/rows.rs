//! Moving rows among the ranks of a column of the grid.

use std::ops::Range;

use tephrite_blas::Picks;
use tephrite_core::{MatMut, MatRef, Scalar};

use crate::flat::Patch;
use crate::lists::Indices;
use crate::resident::Resident;
use crate::{Axis, Scope};

/// A row's contents go from one index to another.
#[derive(Clone, Copy)]
pub(crate) struct Move {
    pub from: usize,
    pub to: usize,
}

/// Moves in the order of the rows of the grid that they concern.
struct Sorted {
    moves: Vec<Move>,
    /// Each of those rows' moves.
    groups: Vec<Range<usize>>,
}

impl Sorted {
    fn new(rows: Axis, moves: impl Iterator<Item = Move>, end: fn(&Move) -> usize) -> Self {
        let mut by_rank = vec![Vec::new(); rows.ranks];
        moves.for_each(|one| by_rank[rows.owner(end(&one))].push(one));
        let mut sorted = Self { moves: Vec::new(), groups: Vec::new() };
        for group in by_rank {
            sorted.groups.push(sorted.moves.len()..sorted.moves.len() + group.len());
            sorted.moves.extend(group);
        }
        sorted
    }

    /// The place in a mailbox of all the rows that move.
    fn patch(&self, cols: usize) -> Patch {
        Patch::dense(0, (self.moves.len(), cols))
    }

    /// That of one group.
    fn group(&self, rank: usize, cols: usize) -> Patch {
        self.patch(cols).part(self.groups[rank].clone(), cols)
    }
}

impl<T: Scalar> Resident<'_, T> {
    /// Gives every rank in this column of the grid the global rows `wanted`, in that order, in its block row.
    ///
    /// `source` has this rank's local rows, and `target` picks their place. Both are `cols` wide.
    pub(crate) fn collect_rows(
        &mut self,
        (wanted, cols): (impl Iterator<Item = usize>, usize),
        source: Source,
        target: impl FnOnce(MatMut<T>) -> MatMut<T>,
    ) {
        let (rows, here) = (self.plan.layout.rows, self.team.here());
        let sorted =
            Sorted::new(rows, wanted.enumerate().map(|(to, from)| Move { from, to }), |one| one.from);
        let (count, own_group) = (sorted.moves.len(), sorted.groups[here.0].clone());
        let (sources, targets) =
            (sorted.moves.iter().map(|one| rows.local(one.from)), sorted.moves.iter().map(|one| one.to));
        let indices = self.team.attempt(|| Indices::new(&self.post.link, sources.chain(targets)));
        let part = |range| Picks::Rows(indices.as_ref().expect("nothing has failed").part(range));

        self.enqueue(|own, engine| {
            let source: MatRef<T> = match source {
                Source::Share(local) => own.share.view().part(.., local),
                Source::Panel(turn) => own.own_panels[turn].at(own.plan.own_panel()).part(.., ..cols),
            };
            part(own_group).gather(engine.queue, source, own.inbox.at_mut(sorted.group(here.0, cols)))
        });
        for row in 0..rows.ranks {
            self.post.broadcast(
                Scope::Column,
                (row, here.1),
                &mut self.inbox,
                sorted.group(row, cols).span(),
            );
        }
        self.enqueue(|own, engine| {
            let target = target(own.block_row.at_mut(own.plan.block_row()));
            part(count..2 * count).scatter(engine.queue, own.inbox.at(sorted.patch(cols)), target)
        });
    }

    /// Makes all the moves at once, between global rows, in some local columns of the share.
    pub(crate) fn move_rows(&mut self, moves: &[Move], local: Range<usize>) {
        let (rows, here, cols) = (self.plan.layout.rows, self.team.here(), local.len());
        let leaving = moves.iter().copied().filter(|one| rows.owner(one.from) == here.0);
        let arriving = moves.iter().copied().filter(|one| rows.owner(one.to) == here.0);
        let (leaving, arriving) =
            (Sorted::new(rows, leaving, |one| one.to), Sorted::new(rows, arriving, |one| one.from));
        let ends = leaving.moves.iter().map(|one| one.from).chain(arriving.moves.iter().map(|one| one.to));
        let indices = self.team.attempt(|| Indices::new(&self.post.link, ends.map(|row| rows.local(row))));
        let part = |range| Picks::Rows(indices.as_ref().expect("nothing has failed").part(range));
        let count = leaving.moves.len();

        self.enqueue(|own, engine| {
            let source = own.share.view().part(.., local.clone());
            part(0..count).gather(engine.queue, source, own.outbox.at_mut(leaving.patch(cols)))?;
            let staying = own.outbox.at(leaving.group(here.0, cols));
            engine.queue.copy(staying, own.inbox.at_mut(arriving.group(here.0, cols)))
        });
        let parcels = |sorted: &Sorted| {
            let others = (0..rows.ranks).filter(|&row| row != here.0);
            others.map(|row| ((row, here.1), sorted.group(row, cols).span())).collect::<Vec<_>>()
        };
        self.post.exchange((&self.outbox, &parcels(&leaving)), (&mut self.inbox, &parcels(&arriving)));
        self.enqueue(|own, engine| {
            let (arrived, target) =
                (own.inbox.at(arriving.patch(cols)), own.share.view_mut().part(.., local));
            part(count..count + arrived.rows()).scatter(engine.queue, arrived, target)
        });
    }
}

/// Where rows are collected from.
pub(crate) enum Source {
    /// These local columns of the share.
    Share(Range<usize>),
    /// One of the rank's own panels.
    Panel(usize),
}
