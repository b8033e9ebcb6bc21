//! Taking a batch a share at a time: for a device that cannot hold all of it, and for a caller who watches.

use std::ops::Range;

use tephrite_blas::{Engine, placed};
use tephrite_core::internal::*;
use tephrite_core::placement::{Place, Work};
use tephrite_core::{BatchMut, BatchRef, Context, Error, Placement, Result, Scalar};

/// Small matrices reach about a tenth of the rate of a large product, on the CPU and on a device alike.
const SLOWNESS: f64 = 10.0;
/// Eigenvalues and SVDs reach less, which counts where a watchdog limits a launch.
const WORST_SLOWNESS: f64 = 50.0;
/// What any member costs beside its arithmetic, in multiplications.
const MEMBER_WORK: f64 = 400.0;
/// The multiplications in a share on the CPU: a tenth of a second's worth, or less.
const SHARE_WORK: f64 = 2e8;
/// The most members of such a share, as even the tiniest may take a microsecond.
const MOST_MEMBERS: f64 = 65536.0;
/// On a device, a share has as many as a large product has flops in this time.
const SHARE_SECONDS: f64 = 5e-4;
/// The most bytes that go to the device at once.
const SHARE_BYTES: u64 = 512 << 20;

/// What is done to each of the matrices of a batch.
#[derive(Clone, Copy)]
pub(super) struct Job {
    count: usize,
    multiplications: f64,
    entries: usize,
    /// Those of them that come back from the device.
    returned: usize,
    is_on_device: bool,
    is_bounded: bool,
}

impl Job {
    /// With this share of the arithmetic of LU, and a solve for so many columns.
    pub fn new<T: Scalar>(a: BatchRef<T>, factoring: f64, columns: usize) -> Self {
        let order = a.shape().0;
        let multiplications = (order as f64).powi(2) * (factoring * order as f64 / 3.0 + columns as f64);
        Self::of(a, multiplications, order * (order + columns))
    }

    /// With so many multiplications on so many entries.
    pub fn of<T: Scalar>(a: BatchRef<T>, multiplications: f64, entries: usize) -> Self {
        let (count, is_on_device) = (a.len(), a.first().is_on_device());
        Self {
            count,
            multiplications: multiplications + MEMBER_WORK,
            entries,
            returned: entries,
            is_on_device,
            is_bounded: false,
        }
    }

    /// For work on copies, of which so many entries of each member come back. Shares are then short even if nobody
    /// watches, to bound those copies.
    pub fn on_copies(self, returned: usize) -> Self {
        Self { is_bounded: true, returned, ..self }
    }

    /// Gives `run` each share, and says whether it is to go to the device. After [`Error::OutOfMemory`], it must have
    /// written nothing of that share.
    pub fn in_shares<T: Scalar>(
        self,
        cx: &Context,
        mut run: impl FnMut(&Context, bool, Range<usize>) -> Result<()>,
    ) -> Result<()> {
        let (count, entries) = (self.count as f64, self.entries as f64);
        let mut start = 0;
        let mut from_start = |cx: &Context, goes_there: bool, width: usize| {
            while start < self.count {
                cx.settings().ensure_wanted()?;
                let members = start..self.count.min(start.saturating_add(width.max(1)));
                run(&cx.quiet(), goes_there, members.clone())?;
                start = members.end;
                cx.settings().report(start as f64 / count);
            }
            Ok(())
        };
        let watched = |is_on_device: bool| {
            let (at_worst, engine) =
                (WORST_SLOWNESS * self.multiplications, Engine::of::<T>(cx.queue()).filter(|_| is_on_device));
            let limit = engine.and_then(|engine| engine.brief_limit::<T>(at_worst * count));
            let share = match engine.map(|engine| engine.gpu.profile()) {
                _ if !self.is_bounded && !cx.settings().is_watched() => f64::INFINITY,
                None => (SHARE_WORK / self.multiplications).min(MOST_MEMBERS),
                Some(profile) => (SHARE_SECONDS * profile.flops(T::PRECISION) / self.multiplications)
                    .max(profile.units as f64),
            };
            share.min(limit.unwrap_or(f64::INFINITY) / at_worst) as usize
        };
        let outcome = if self.is_on_device {
            let room =
                (cx.queue().room() / 2).min(SHARE_BYTES) as usize / (self.entries * size_of::<T>()).max(1);
            from_start(cx, false, watched(true).min(if self.is_bounded { room } else { usize::MAX }))
        } else {
            let work = Work::new::<T>(SLOWNESS * self.multiplications * count, entries * count);
            let work = work.returning(self.returned as f64 * count).in_parts(entries);
            placed::<T, _>(cx.queue(), work, |place| {
                if place == Place::Host {
                    let cx = cx.adjusted(|settings| settings.placement = Some(Placement::Host));
                    return from_start(&cx, false, watched(false));
                }
                // The second try is for a device of which others hold most.
                let bytes =
                    (cx.queue().room() / 2).min(SHARE_BYTES >> if place == Place::Device { 0 } else { 3 });
                from_start(
                    cx,
                    true,
                    watched(true).min(bytes as usize / (self.entries * size_of::<T>()).max(1)),
                )
            })
        };
        outcome.map_err(|error| if start > 0 { error.after_writing() } else { error })
    }
}

/// Some members of a batch.
pub(super) fn share_of<'a, T: Scalar>(batch: &'a mut BatchMut<T>, members: &Range<usize>) -> BatchMut<'a, T> {
    batch.view_mut().split_at(members.end).0.split_at(members.start).1
}

/// Lends `change` the members, or if they go to the device a copy that then comes back.
pub(super) fn changing<T: Scalar>(
    cx: &Context,
    (members, goes_there): (BatchMut<T>, bool),
    change: impl FnOnce(BatchMut<T>) -> Result<()>,
) -> Result<()> {
    if !goes_there {
        return change(members);
    }
    let mut copy = OwnedBatch::copy_of(cx.queue(), members.view())?;
    change(copy.view_mut()).map_err(Error::in_a_copy)?;
    cx.queue()
        .copy_batch(copy.view(), members)
        .and_then(|()| cx.queue().finish())
        .map_err(Error::after_writing)
}

/// Lends `read` the members, or if they go to the device a copy.
pub(super) fn reading<T: Scalar>(
    cx: &Context,
    (members, goes_there): (BatchRef<T>, bool),
    read: impl FnOnce(BatchRef<T>) -> Result<()>,
) -> Result<()> {
    if goes_there { read(OwnedBatch::copy_of(cx.queue(), members)?.view()) } else { read(members) }
}
