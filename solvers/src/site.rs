//! The CPU or the device, behind the few operations in which a driver differs between them.

use tephrite_blas::level3::Job;
use tephrite_blas::{Engine, Product, blocks, placed};
use tephrite_core::internal::*;
use tephrite_core::placement::{Place, Work};
use tephrite_core::{
    Context, DeviceMatrix, Error, MatMut, MatRef, Panel, Placement, Queue, Result, Scalar, Triangle,
};

use crate::OwnedMatrix;
use crate::slabs::SlabRef;

/// Columns of like entries, such as ones, lose digits in longer running sums, which would hide a dependence.
const TERMS_PER_UNIT: usize = 2048;

/// Where the work is done. Its operands must be there, and on the CPU ready for it.
#[derive(Clone, Copy)]
pub(crate) struct Site<'q> {
    /// It reports no progress, and on the CPU keeps all work there.
    pub queue: &'q Queue,
    pub engine: Option<Engine<'q>>,
}

/// Whether one of the operands is on the device, which must be the context's.
pub(crate) fn any_on_device<T: Scalar>(cx: &Context, operands: &[MatRef<T>]) -> Result<bool> {
    operands.iter().try_for_each(|operand| cx.queue().ensure_reachable(*operand))?;
    Ok(operands.iter().any(MatRef::is_on_device))
}

/// Runs a job of several steps, each of which places itself, in one turn at the device.
pub(crate) fn in_one_turn<T: Scalar, R>(
    cx: &Context,
    work: Work,
    job: impl FnOnce() -> Result<R>,
) -> Result<R> {
    let mut job = Some(job);
    placed::<T, _>(cx.queue(), work, |_| Ok(job.take().expect("only a failure is tried again")()))?
}

/// Has `job` work on a device copy of a triangle, if that is where the work goes whole and there is room.
pub(crate) fn on_a_device_copy<T: Scalar, R>(
    cx: &Context,
    work: Work,
    (triangle, a): (Triangle, MatRef<T>),
    job: impl FnOnce(MatMut<T>) -> Result<R>,
) -> Result<Option<R>> {
    if !placed::<T, _>(cx.queue(), work, |place| Ok(place == Place::Device))? {
        return Ok(None);
    }
    let outcome =
        DeviceMatrix::aligned_scratch(cx.queue(), a.rows(), a.cols(), false).and_then(|mut copy| {
            cx.queue().copy_triangle(triangle, a, &mut copy).and_then(|()| job(copy.view_mut()))
        });
    if_room(outcome.map_err(Error::in_a_copy))
}

/// How many columns of this height a solver may plan to put on the device.
pub(crate) fn columns_with_room<T>(cx: &Context, rows: usize) -> usize {
    (cx.queue().room() / (rows * size_of::<T>()).max(1) as u64) as usize
}

/// `None` in place of the error that memory has run out.
pub(crate) fn if_room<V>(result: Result<V>) -> Result<Option<V>> {
    match result {
        Err(Error::OutOfMemory { .. }) => Ok(None),
        other => other.map(Some),
    }
}

impl<'q> Site<'q> {
    /// Runs a job that cannot be streamed where the placement rule puts it, as [`placed`] does.
    pub fn run<T: Scalar, R>(cx: &Context, work: Work, mut job: impl FnMut(Site) -> Result<R>) -> Result<R> {
        placed::<T, _>(cx.queue(), work, |place| {
            let queue = &cx.queue().adjusted(|settings| {
                settings.progress = None;
                settings.placement =
                    Some(if place == Place::Host { Placement::Host } else { Placement::Device });
            });
            job(Site {
                queue,
                engine: Engine::of::<T>(queue).filter(|_| place != Place::Host).map(Engine::awaited),
            })
        })
    }

    /// The caller's context, with all work on host memory placed here.
    pub fn context(self, cx: &Context) -> Context {
        cx.adjusted(|settings| settings.placement = self.queue.settings().placement)
    }

    /// The device, unless the steps in which each column depends on the last are left to the CPU.
    pub fn for_panels(self) -> Option<Engine<'q>> {
        self.engine.filter(|engine| match self.queue.settings().panel.unwrap_or_default() {
            Panel::Auto => !engine.gpu.is_serial(),
            chosen => chosen == Panel::Gpu,
        })
    }

    /// A column-major matrix with arbitrary entries.
    pub fn scratch<T: Scalar>(self, rows: usize, cols: usize) -> Result<DeviceMatrix<T>> {
        match self.engine {
            Some(_) => DeviceMatrix::aligned_scratch(self.queue, rows, cols, false),
            None => DeviceMatrix::scratch(Context::host().queue(), rows, cols),
        }
    }

    pub fn copy_of<T: Scalar>(self, matrix: MatRef<T>) -> Result<DeviceMatrix<T>> {
        let mut copy = self.scratch(matrix.rows(), matrix.cols())?;
        self.queue.copy(matrix, &mut copy).map(|()| copy)
    }

    /// The matrix itself if it is here, and else a copy.
    pub fn taking<T: Scalar>(self, matrix: OwnedMatrix<T>) -> Result<OwnedMatrix<T>> {
        if self.holds(matrix.view()) { Ok(matrix) } else { self.copy_of(matrix.view()).map(Into::into) }
    }

    pub fn holds<T: Scalar>(self, matrix: MatRef<T>) -> bool {
        matrix.is_on_device() == self.engine.is_some()
    }

    /// Lends `read` the matrix if it is here, and else a copy.
    pub fn reading<T: Scalar, R>(
        self,
        matrix: MatRef<T>,
        read: impl FnOnce(MatRef<T>) -> Result<R>,
    ) -> Result<R> {
        match self.engine {
            _ if !self.holds(matrix) => read(self.copy_of(matrix)?.view()),
            Some(_) => read(matrix),
            None => read(matrix.on_host()?),
        }
    }

    /// Lends `change` a caller's matrix if it is here, and else a copy of it or of a triangle, which then goes back.
    /// It waits for the result.
    pub fn changing<T: Scalar, R>(
        self,
        (part, matrix): (Option<Triangle>, MatMut<T>),
        change: impl FnOnce(MatMut<T>) -> Result<R>,
    ) -> Result<R> {
        let outcome = match self.engine {
            _ if !self.holds(matrix.view()) => {
                let mut copy = self.scratch(matrix.rows(), matrix.cols())?;
                SlabRef::whole(matrix.view()).copy_to(self.queue, part, copy.view_mut())?;
                let outcome = change(copy.view_mut())?;
                SlabRef::whole(copy.view())
                    .copy_to(self.queue, part, matrix)
                    .map_err(Error::during_a_copy)?;
                Ok(outcome)
            }
            Some(_) => change(matrix),
            None => return change(matrix.on_host()?).map_err(Error::after_writing),
        };
        outcome.and_then(|outcome| self.queue.finish().map(|()| outcome)).map_err(Error::after_writing)
    }

    /// `C = alpha A B + beta C`.
    pub fn multiply<T: Scalar>(
        self,
        alpha: T,
        a: MatRef<T>,
        b: MatRef<T>,
        beta: T,
        c: MatMut<T>,
    ) -> Result<()> {
        self.multiply_within(None, (alpha, a, b), (beta, c))
    }

    /// The same for all of `C`, or for a triangle.
    pub fn multiply_within<T: Scalar>(
        self,
        part: Option<Triangle>,
        (alpha, a, b): (T, MatRef<T>, MatRef<T>),
        (beta, c): (T, MatMut<T>),
    ) -> Result<()> {
        match self.engine {
            Some(engine) => engine.multiply(Product::new(alpha, a, b, beta, c).only(part)),
            None => Job::product(part, (alpha, a, b), (beta, c)).run_on_cpu(self.queue),
        }
    }

    /// `W = V' C`.
    pub fn inner_products<T: Scalar>(self, v: MatRef<T>, c: MatRef<T>, mut w: MatMut<T>) -> Result<()> {
        let Some(engine) = self.engine else {
            // Cutting the sums would change their rounding, so a run has whole columns, and enough to repay reading V.
            let runs = c.cols().div_ceil(v.cols().max(1));
            return self.queue.settings().in_runs(runs, c.rows() * v.cols(), |run| {
                let cols = run.start * v.cols()..if run.end == runs { c.cols() } else { run.end * v.cols() };
                tephrite_host::inner_products(v, c.part(.., cols.clone()), w.part_mut(.., cols));
                Ok(())
            });
        };
        blocks(v.rows(), TERMS_PER_UNIT * engine.gpu.device().compute_units()).try_for_each(|rows| {
            let beta = if rows.start == 0 { T::ZERO } else { T::ONE };
            self.multiply(T::ONE, v.part(rows.clone(), ..).adjoint(), c.part(rows, ..), beta, w.view_mut())
        })
    }
}
