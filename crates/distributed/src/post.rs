//! Messages from one rank's device to another's.
//!
//! They pass in pieces through a little pinned memory, in a queue that runs no kernel. So they overlap the update,
//! and on a shared device they do not wait for this rank's slice of time.

use std::ops::Range;

use tephrite_blas::blocks;
use tephrite_core::internal::*;
use tephrite_core::{Matrix, PinnedMatrix, Queue, Result, Scalar};

use crate::flat::Flat;
use crate::team::Team;
use crate::{Position, Scope};

/// A piece is long enough to hide the latency of a message, and short enough to stay in the CPU's caches.
const PIECE_BYTES: usize = 2 << 20;

/// The other rank, and where the message lies on this one.
pub(crate) type Parcel = (Position, Range<usize>);

pub(crate) struct Post<'a, T> {
    team: &'a Team<'a>,
    pub link: Queue,
    outgoing: [PinnedMatrix<T>; 2],
    incoming: [PinnedMatrix<T>; 2],
    /// Stands in for pinned memory once the device has failed.
    spare: Matrix<T>,
}

impl<'a, T: Scalar> Post<'a, T> {
    /// `longest` must be the same on all ranks.
    pub fn new(team: &'a Team<'a>, longest: usize) -> Result<Self> {
        let (link, piece) = (team.queue().sibling()?, longest.min(PIECE_BYTES / size_of::<T>()));
        let slot = || PinnedMatrix::scratch(&link, piece, 1);
        let (outgoing, incoming) = ([slot()?, slot()?], [slot()?, slot()?]);
        Ok(Self { team, link, outgoing, incoming, spare: Matrix::zeros(piece, 1)? })
    }

    /// Gives the root's entries in `span` to the others in the scope, in the same place.
    pub fn broadcast(&mut self, scope: Scope, root: Position, memory: &mut Flat<T>, span: Range<usize>) {
        let team = self.team;
        if team.is_alone_in(scope) {
            return;
        }
        let pieces = self.pieces(&[(root, span)]);
        for nth in 0..pieces.len() {
            let pass = |entries: &mut [T]| team.broadcast(scope, root, entries);
            match root == team.here() {
                true => self.send_piece(memory, &pieces, nth, pass),
                false => self.receive_piece(memory, &pieces, nth, pass),
            }
        }
    }

    /// Sends and receives a piece of each parcel in turn, so that all ranks are busy at once.
    ///
    /// A piece is sent only once the last one has a receipt. The message layer copies what it cannot deliver yet, and
    /// is twice as fast if it needs no fresh memory for that.
    pub fn exchange(&mut self, (from, sent): (&Flat<T>, &[Parcel]), (to, due): (&mut Flat<T>, &[Parcel])) {
        let (team, sent, due) = (self.team, self.pieces(sent), self.pieces(due));
        let sending = sent.iter().enumerate().map(|(nth, piece)| (piece.round, false, nth));
        let mut turns: Vec<_> =
            sending.chain(due.iter().enumerate().map(|(nth, piece)| (piece.round, true, nth))).collect();
        turns.sort_unstable();
        for (_, receives, nth) in turns {
            let (Piece { round, peer, is_last, .. }, mut receipt) =
                (if receives { &due[nth] } else { &sent[nth] }, [T::ZERO]);
            if receives {
                self.receive_piece(to, &due, nth, |entries| {
                    team.receive(*peer, entries);
                    if !is_last {
                        team.send(*peer, &receipt);
                    }
                });
            } else {
                self.send_piece(from, &sent, nth, |entries| {
                    if *round > 0 {
                        team.receive(*peer, &mut receipt);
                    }
                    team.send(*peer, entries);
                });
            }
        }
    }

    fn pieces(&self, parcels: &[Parcel]) -> Vec<Piece> {
        let mut pieces = Vec::new();
        for (peer, Range { start, end }) in parcels.iter().cloned() {
            let cut = blocks(end - start, self.spare.rows()).enumerate();
            pieces.extend(cut.map(|(round, at)| Piece {
                round,
                peer,
                is_last: start + at.end == end,
                span: start + at.start..start + at.end,
            }));
        }
        pieces.sort_by_key(|piece| piece.round);
        pieces
    }

    /// The next piece comes down from the device meanwhile.
    fn send_piece(&mut self, from: &Flat<T>, pieces: &[Piece], nth: usize, pass: impl FnOnce(&mut [T])) {
        for fetched in to_fetch(nth, pieces.len()) {
            let (span, slot) = (&pieces[fetched].span, self.outgoing[fetched % 2].view_mut());
            let fetch = || self.link.copy(from.run(span.clone()), slot.part(..span.len(), ..));
            self.team.attempt(|| fetch().and_then(|()| self.link.flush()));
        }
        lend(self.team, (&mut self.outgoing[nth % 2], &mut self.spare), pieces[nth].span.len(), pass);
    }

    fn receive_piece(&mut self, to: &mut Flat<T>, pieces: &[Piece], nth: usize, pass: impl FnOnce(&mut [T])) {
        let (span, slot) = (&pieces[nth].span, &mut self.incoming[nth % 2]);
        lend(self.team, (slot, &mut self.spare), span.len(), pass);
        let (piece, place) = (slot.view().part(..span.len(), ..), to.run_mut(span.clone()));
        self.team.attempt(|| self.link.copy(piece, place).and_then(|()| self.link.flush()));
    }
}

struct Piece {
    round: usize,
    peer: Position,
    is_last: bool,
    span: Range<usize>,
}

/// Which of `count` pieces to start fetching before the `nth` is used, so as to stay one ahead.
pub(crate) fn to_fetch(nth: usize, count: usize) -> Range<usize> {
    (if nth == 0 { 0 } else { nth + 1 })..count.min(nth + 2)
}

/// Lends the slot once the device is done with it, or the spare if the device has failed.
fn lend<T: Scalar>(
    team: &Team,
    (slot, spare): (&mut PinnedMatrix<T>, &mut Matrix<T>),
    len: usize,
    pass: impl FnOnce(&mut [T]),
) {
    let slot = slot.view_mut();
    let mut ready = team.awaiting(|| slot.on_host()).unwrap_or(spare.view_mut());
    pass(&mut ready.column_slice_mut(0)[..len]);
}
