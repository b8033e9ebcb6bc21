//! Streaming a level-3 job through the device.
//!
//! `A` stays there while panels of `B` and `C` pass by, two at a time. If it is too large to stay, the job is split.
//! A panel comes down into pinned memory, and is stored only once it is whole. So wherever the device fails, each
//! column of `C` is either finished or untouched, and the CPU can do the rest.

use std::ops::Range;

use tephrite_core::internal::*;
use tephrite_core::{
    DeviceMatrix, Error, MatMut, MatRef, PinnedMatrix, Placement, Queue, Result, Scalar, Triangle,
};

use super::on_host::Progress;
use super::{Form, Job, Terms};
use crate::matcopy::lacpy;
use crate::{Engine, take_over};

/// Two panels of this size stay pinned from call to call.
pub(super) const PANEL_BYTES: usize = 64 << 20;
/// Narrower panels would starve the kernels, so they are for want of memory only.
const LEAST_WIDTH: usize = 128;
/// Splitting cannot help a device that lacks room for blocks of this order.
const LEAST_ORDER: usize = 16;
/// Where other programs leave less than this for a factor, the CPU is quicker.
const LEAST_SHARED_BYTES: usize = 8 << 20;
/// The longest that a panel may take if anybody is watching.
const SECONDS_BETWEEN_REPORTS: f64 = 0.2;

pub(super) struct Stream<'p, 'q> {
    progress: &'p mut Progress<'q>,
    /// The most elements of a factor, and of all panels together. There is none once the CPU has taken over.
    room: Option<usize>,
    /// The most flops of a panel.
    pace: f64,
}

impl<'p, 'q> Stream<'p, 'q> {
    pub fn new<T: Scalar>(progress: &'p mut Progress<'q>) -> Self {
        let queue = progress.queue;
        let rate = Engine::of::<T>(queue).filter(|_| queue.settings().is_watched());
        let rate = rate.map_or(f64::INFINITY, |engine| engine.gpu.profile().flops(T::PRECISION));
        // Every driver grants a quarter of its memory in one piece. Two factors, the panels and workspace get one each.
        let room = Some(queue.room() as usize / 4 / size_of::<T>());
        Self { progress, room, pace: rate * SECONDS_BETWEEN_REPORTS }
    }

    /// After any error but cancelling, nothing has been written.
    pub fn run<T: Scalar>(&mut self, job: Job<T>) -> Result<()> {
        let Some(room) = self.room.filter(|_| !job.c.is_empty()) else { return self.progress.on_cpu(job) };
        // The longer side of a product should be the one that streams.
        let is_tall = job.form == Form::General && job.c.rows() > 2 * job.c.cols();
        let mut job = if is_tall { Job { a: job.b.t(), b: job.a.t(), c: job.c.t(), ..job } } else { job };
        let ((rows, cols), depth) = (job.c.shape(), job.a.cols());
        let timely_width = (self.pace / job.columns(0..1).work().flops()) as usize;
        let most_width = room / (2 * (rows + if streams_b(&job) { depth } else { 0 }));
        let fits = rows * depth <= room
            && most_width >= cols.min(LEAST_ORDER)
            && timely_width >= cols.min(LEAST_WIDTH);
        if !fits && rows.max(depth) > LEAST_ORDER {
            return job.split(&mut |part| self.run(part));
        }
        let wanted =
            (PANEL_BYTES / size_of::<T>() / rows).min((cols / 4).max(4 * LEAST_WIDTH)).min(timely_width);
        let width = (wanted / LEAST_WIDTH * LEAST_WIDTH).max(LEAST_WIDTH).min(most_width).clamp(1, cols);
        let mut finished = 0;
        let Err(failure) = stream(self.progress, &mut job, width, &mut finished) else { return Ok(()) };

        let (queue, halved) = (self.progress.queue, room.min(depth * rows.max(width)) / 2);
        let is_demanded = queue.settings().placement() == Placement::Device && !queue.settings().must_finish;
        self.room = match failure {
            Error::OutOfMemory { .. } if halved * size_of::<T>() >= LEAST_SHARED_BYTES => Some(halved),
            _ if !failure.is_of_resources() || is_demanded && self.progress.done == 0.0 => {
                return Err(failure);
            }
            _ => {
                take_over(queue, &failure);
                None
            }
        };
        self.run(job.columns(finished..cols))
    }
}

fn streams_b<T>(job: &Job<T>) -> bool {
    matches!(job.form, Form::General | Form::Mirrored(_))
}

/// Counts the columns that it has stored in `finished`.
fn stream<T: Scalar>(
    progress: &mut Progress,
    job: &mut Job<T>,
    width: usize,
    finished: &mut usize,
) -> Result<()> {
    let (rows, cols) = job.c.shape();
    let count = cols.div_ceil(width);
    let new_slot =
        |_| Slot::new(progress.queue, if streams_b(job) { job.b.rows() * width } else { 0 }, rows * width);
    let mut slots = (0..count.min(2)).map(new_slot).collect::<Result<Vec<_>>>()?;
    let queue = &slots[0].queue;
    let room_for = |factor: MatRef<T>| DeviceMatrix::scratch(queue, factor.rows(), factor.cols());
    let has_two_factors = matches!(job.form, Form::Update(_, Terms::One | Terms::Two));
    let (mut room_a, mut room_b) = (room_for(job.a)?, has_two_factors.then(|| room_for(job.b)).transpose()?);
    let part_of_a = match job.form {
        Form::Mirrored(_) => Some(Triangle::Lower),
        Form::Multiply(triangle, _) | Form::Solve(triangle, _) => Some(triangle),
        _ => None,
    };
    let a = upload(queue, part_of_a, job.a, &mut room_a)?;
    let b = room_b.as_mut().map_or(Ok(a), |room| upload(queue, None, job.b, room))?;
    // The other slot then waits for these uploads, and not for the first panel.
    queue.record()?;

    let panel = |nth: usize| nth * width..cols.min((nth + 1) * width);
    for nth in 0..=count {
        if nth < count {
            slots[nth % 2].start(job, panel(nth), (a, b))?;
        }
        if let Some(last) = nth.checked_sub(1) {
            slots[last % 2].store(job.columns(panel(last)))?;
            *finished = panel(last).end;
            progress.advance(job.columns(panel(last)).work().flops())?;
        }
    }
    Ok(())
}

/// The memory and the queue through which one panel at a time passes.
struct Slot<T> {
    queue: Queue,
    b: DeviceMatrix<T>,
    c: DeviceMatrix<T>,
    landing: PinnedMatrix<T>,
}

impl<T: Scalar> Slot<T> {
    fn new(queue: &Queue, b_len: usize, c_len: usize) -> Result<Self> {
        let queue = queue.sibling()?;
        let (b, c) = (DeviceMatrix::scratch(&queue, b_len, 1)?, DeviceMatrix::scratch(&queue, c_len, 1)?);
        // Pinning is slow, and later calls find a power of two among the spares.
        Ok(Self { landing: PinnedMatrix::scratch(&queue, c_len.next_power_of_two(), 1)?, queue, b, c })
    }

    /// Takes the factors that stay on the device, of which only an update has two.
    fn start(&mut self, job: &mut Job<T>, cols: Range<usize>, (a, b): (MatRef<T>, MatRef<T>)) -> Result<()> {
        let (queue, top, panel) = (&self.queue, cols.start, job.columns(cols));
        let (a, b) = match panel.form {
            Form::Update(..) => (a.part(top.., ..), b.part(top.., ..)),
            _ if streams_b(&panel) => (a, upload(queue, None, panel.b, &mut self.b)?),
            _ => (a, b),
        };
        let mut c = laid_out_like(panel.c.view(), |rows, cols| self.c.reshaped(rows, cols))?;
        if panel.reads_c() {
            lacpy(queue, panel.part_of_c(), &panel.c, &mut c)?;
        }
        Job { a, b, c: c.view_mut(), ..panel }.run(queue)?;
        queue.copy(&c, laid_out_like(c.view(), |rows, cols| self.landing.reshaped(rows, cols))?)?;
        queue.flush()
    }

    fn store(&mut self, panel: Job<T>) -> Result<()> {
        self.queue.finish()?;
        let landed = laid_out_like(panel.c.view(), |rows, cols| self.landing.reshaped(rows, cols))?;
        lacpy(&self.queue, panel.part_of_c(), landed.into_view().on_host()?, panel.c)
    }
}

impl<T> Drop for Slot<T> {
    /// Even after a failure, nothing may be running when the program exits.
    fn drop(&mut self) {
        let _ = self.queue.finish();
    }
}

/// Shapes memory so that a transfer to or from `model` has nothing to transpose.
fn laid_out_like<'m, T: Scalar>(
    model: MatRef<T>,
    reshaped: impl FnOnce(usize, usize) -> Result<MatMut<'m, T>>,
) -> Result<MatMut<'m, T>> {
    let (rows, cols) = model.shape();
    if model.is_row_major() { reshaped(cols, rows).map(MatMut::t) } else { reshaped(rows, cols) }
}

/// Copies the matrix as it is stored, and returns the same view of the copy.
fn upload<'m, T: Scalar>(
    queue: &Queue,
    part: Option<Triangle>,
    matrix: MatRef<T>,
    room: &'m mut DeviceMatrix<T>,
) -> Result<MatRef<'m, T>> {
    let mut copy = laid_out_like(matrix, |rows, cols| room.reshaped(rows, cols))?;
    let is_conjugated = matrix.is_conjugated();
    lacpy(queue, part, if is_conjugated { matrix.conj() } else { matrix }, &mut copy)?;
    Ok(if is_conjugated { copy.into_view().conj() } else { copy.into_view() })
}
