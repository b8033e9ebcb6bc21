//! Which earlier commands a new use of memory has to wait for.

use std::ops::Range;

use crate::view::Layout;

/// Past this many entries, each queue's older half is merged into one.
const LOG_LIMIT: usize = 192;

/// Bytes of an allocation: `lines` runs of `length` that begin `pitch` apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Region {
    pub start: usize,
    pub length: usize,
    pub lines: usize,
    pub pitch: usize,
}

impl Layout {
    pub(crate) fn region<T>(&self) -> Region {
        let (length, lines) = if self.row_major { (self.cols, self.rows) } else { (self.rows, self.cols) };
        let size = size_of::<T>();
        Region {
            start: self.offset * size,
            length: length * size,
            lines,
            pitch: self.ld.saturating_mul(size),
        }
    }
}

impl Region {
    pub fn bytes(range: Range<usize>) -> Self {
        Self { start: range.start, length: range.len(), lines: 1, pitch: range.len().max(1) }
    }

    fn is_empty(&self) -> bool {
        self.length == 0 || self.lines == 0
    }

    pub fn is_contiguous(&self) -> bool {
        self.lines == 1 || self.length == self.pitch
    }

    fn span(&self) -> Range<usize> {
        self.start..self.start + (self.lines - 1) * self.pitch + self.length
    }

    /// The stretches within a line that both regions take, if they are rectangles on one grid.
    fn on_common_grid(&self, other: &Self) -> Option<[Range<usize>; 2]> {
        let across = |r: &Self| r.start % r.pitch..r.start % r.pitch + r.length;
        let both = [across(self), across(other)];
        (self.pitch == other.pitch && both.iter().all(|stretch| stretch.end <= self.pitch)).then_some(both)
    }

    fn may_overlap(&self, other: &Self) -> bool {
        let meet = |a: &Range<usize>, b: &Range<usize>| a.start < b.end && b.start < a.end;
        meet(&self.span(), &other.span()) && self.on_common_grid(other).is_none_or(|[a, b]| meet(&a, &b))
    }

    fn surely_covers(&self, other: &Self) -> bool {
        let holds = |a: &Range<usize>, b: &Range<usize>| a.start <= b.start && b.end <= a.end;
        holds(&self.span(), &other.span())
            && (self.is_contiguous() || self.on_common_grid(other).is_some_and(|[a, b]| holds(&a, &b)))
    }

    fn enclosing(&self, other: &Self) -> Self {
        let span = self.start.min(other.start)..self.span().end.max(other.span().end);
        let Some([a, b]) = self.on_common_grid(other) else { return Self::bytes(span) };
        let (first, last) = (span.start / self.pitch, (span.end - 1) / self.pitch);
        let across = a.start.min(b.start)..a.end.max(b.end);
        Self {
            start: first * self.pitch + across.start,
            length: across.len(),
            lines: last - first + 1,
            ..*self
        }
    }
}

/// A command, by its queue's index and its number in that queue.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Command {
    pub lane: usize,
    pub number: u64,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Access {
    pub region: Region,
    pub writes: bool,
}

/// The commands that may still be using one allocation, oldest first.
#[derive(Debug, Default)]
pub(crate) struct Log(Vec<(Command, Access)>);

impl Log {
    /// The commands that must end before `access` begins.
    pub fn conflicts(&self, access: Access) -> impl Iterator<Item = Command> {
        let clashes = move |earlier: &Access| {
            (access.writes || earlier.writes)
                && !access.region.is_empty()
                && earlier.region.may_overlap(&access.region)
        };
        self.0.iter().filter(move |(_, earlier)| clashes(earlier)).map(|(command, _)| *command)
    }

    /// Notes an access, and forgets those that it stands in for: they end before it does, and whatever would
    /// conflict with them conflicts with it.
    pub fn record(&mut self, command: Command, access: Access, ends_earlier: impl Fn(Command) -> bool) {
        if access.region.is_empty() {
            return;
        }
        self.0.retain(|(old_command, old)| {
            !((access.writes || !old.writes)
                && ends_earlier(*old_command)
                && access.region.surely_covers(&old.region))
        });
        self.0.push((command, access));
        if self.0.len() > LOG_LIMIT {
            self.merge_older_half();
        }
    }

    pub fn forget(&mut self, finished: impl Fn(Command) -> bool) {
        self.0.retain(|(command, _)| !finished(*command));
    }

    fn merge_older_half(&mut self) {
        let mut merged: Vec<(Command, Access)> = Vec::new();
        for (command, access) in self.0.drain(..LOG_LIMIT / 2) {
            match merged.iter_mut().find(|(c, a)| c.lane == command.lane && a.writes == access.writes) {
                Some(entry) => {
                    *entry = (command, Access { region: entry.1.region.enclosing(&access.region), ..access })
                }
                None => merged.push((command, access)),
            }
        }
        self.0.splice(..0, merged);
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    fn bytes_of(region: Region) -> HashSet<usize> {
        (0..region.lines)
            .flat_map(|line| (0..region.length).map(move |i| region.start + line * region.pitch + i))
            .collect()
    }

    fn small_regions() -> Vec<Region> {
        let shapes = [(1, 1, 4), (2, 3, 4), (4, 2, 4), (3, 2, 4), (2, 2, 5), (9, 1, 9)];
        let at = |start| shapes.map(|(length, lines, pitch)| Region { start, length, lines, pitch });
        (0..12).flat_map(at).collect()
    }

    #[test]
    fn geometry_errs_only_on_the_safe_side() {
        for a in small_regions() {
            for b in small_regions() {
                let (x, y) = (bytes_of(a), bytes_of(b));
                assert!(a.may_overlap(&b) || x.is_disjoint(&y), "{a:?} {b:?}");
                assert!(!a.surely_covers(&b) || x.is_superset(&y), "{a:?} {b:?}");
                assert!(bytes_of(a.enclosing(&b)).is_superset(&(&x | &y)), "{a:?} {b:?}");
            }
        }
    }

    #[test]
    fn interleaved_blocks_of_one_matrix_do_not_conflict() {
        let rows =
            |range| Access { region: Layout::packed(8, 8).part(range, ..).region::<f64>(), writes: true };
        let mut log = Log::default();
        log.record(Command { lane: 0, number: 1 }, rows(0..3), |_| true);
        assert_eq!(log.conflicts(rows(3..8)).count(), 0);
        assert_eq!(log.conflicts(rows(2..8)).count(), 1);
    }

    #[test]
    fn a_long_log_stays_short_and_misses_nothing() {
        let byte = |at| Access { region: Region::bytes(at..at + 1), writes: true };
        let mut log = Log::default();
        for at in 0..1000 {
            log.record(Command { lane: at % 2, number: at as u64 }, byte(at), |_| false);
        }
        assert!(log.0.len() <= LOG_LIMIT);
        for at in 0..1000 {
            assert!(log.conflicts(byte(at)).any(|c| c.lane == at % 2 && c.number >= at as u64), "{at}");
        }
    }
}
