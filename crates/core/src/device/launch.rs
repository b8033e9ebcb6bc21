//! Passing arguments to a kernel, and enqueuing it.

use std::fmt;
use std::ptr::{null, null_mut};
use std::sync::Arc;

use opencl3::error_codes::{DLOPEN_FUNCTION_NOT_AVAILABLE, DLOPEN_RUNTIME_LOAD_FAILED};
use opencl3::kernel::set_kernel_arg;
use opencl3::types::cl_mem;

use super::allocation::Allocation;
use super::handles::{During, wait_list};
use super::hazards::{Access, Region};
use super::schedule::Submission;
use super::{Counters, Event, Gpu, Kernel};
use crate::internal::*;
use crate::memory::Memory;
use crate::{BatchMut, BatchRef, Element, Error, MatMut, MatRef, Queue, Result, Triangle};

/// `MatrixShape` in `prelude.cl`.
#[derive(Clone, Copy, bytemuck::NoUninit)]
#[repr(C)]
struct MatrixShape {
    offset: u64,
    strides: [u64; 2],
    size: [i32; 2],
    conjugated: [i32; 2],
}

/// `WHOLE`, `LOWER` or `UPPER` in `prelude.cl`.
pub fn part_code(part: Option<Triangle>) -> u32 {
    match part {
        None => 0,
        Some(Triangle::Lower) => 1,
        Some(Triangle::Upper) => 2,
    }
}

mod sealed {
    pub trait Sealed: bytemuck::Pod {}
}

/// A number that a kernel can take: an [`Element`], `i32`, `i64` or `u64`. It is sealed.
pub trait Argument: sealed::Sealed {}

impl<T: Element> sealed::Sealed for T {}
impl sealed::Sealed for i32 {}
impl sealed::Sealed for i64 {}
impl sealed::Sealed for u64 {}
impl<T: sealed::Sealed> Argument for T {}

/// A kernel with its arguments, given in the order that it declares them.
///
/// Like every command, it waits for other queues' work on the matrices that it names.
///
/// ```
/// # mod tephrite { pub use tephrite_core::*; }
/// use tephrite::{Context, ContextOptions, DeviceMatrix, Kernel, Launch};
///
/// const SOURCE: &str = "kernel void shift(MATRIX(a), T amount) {
///     OPEN(a);
///     int i = get_global_id(0);
///     if (i < a.rows && i < a.cols) AT(a, i, i) += amount;
/// }";
/// let cx = Context::new(&ContextOptions::default().require_opencl(true))?;
/// let shift = Kernel::build::<f32>(&cx, SOURCE, "shift")?;
/// let mut a = DeviceMatrix::<f32>::zeros(&cx, 2, 2)?;
/// // SAFETY: these are the kernel's arguments, and it stays inside the matrix.
/// unsafe { Launch::new(&shift).writes(&mut a).value(3.0f32).run(cx.queue(), 2, 1) }?;
/// assert_eq!(a.to_host(cx.queue())?.as_slice(), [3.0, 0.0, 0.0, 3.0]);
/// # Ok::<(), tephrite::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Launch<'a> {
    kernel: &'a Kernel,
    bytes: Vec<u8>,
    ends: Vec<usize>,
    uses: Vec<(&'a Allocation, Access)>,
    fault: Option<Error>,
}

/// The moment at which a shared launch's operands were ready.
pub struct Opening(Event);

impl<'a> Launch<'a> {
    /// Begins an argument list.
    pub fn new(kernel: &'a Kernel) -> Self {
        Self {
            kernel,
            bytes: Vec::with_capacity(256),
            ends: Vec::with_capacity(16),
            uses: Vec::new(),
            fault: None,
        }
    }

    /// Adds a number.
    pub fn value<V: Argument>(self, value: V) -> Self {
        self.argument(bytemuck::bytes_of(&value))
    }

    /// Adds a matrix that the kernel only reads.
    pub fn reads<T: Element>(self, matrix: impl Into<MatRef<'a, T>>) -> Self {
        self.matrix(matrix.into(), false)
    }

    /// Adds a matrix that the kernel may read and write.
    pub fn writes<T: Element>(self, matrix: impl Into<MatMut<'a, T>>) -> Self {
        self.matrix(matrix.into().into_view(), true)
    }

    /// Adds a batch that the kernel only reads, and declares with `MATRICES`.
    pub fn reads_batch<T: Element>(self, batch: impl Into<BatchRef<'a, T>>) -> Self {
        self.batch(batch.into(), false)
    }

    /// Adds a batch that the kernel may read and write, and declares with `MATRICES`.
    pub fn writes_batch<T: Element>(self, batch: impl Into<BatchMut<'a, T>>) -> Self {
        self.batch(batch.into().into_view(), true)
    }

    fn argument(mut self, bytes: &[u8]) -> Self {
        self.bytes.extend_from_slice(bytes);
        self.ends.push(self.bytes.len());
        self
    }

    fn buffer(self, buffer: cl_mem) -> Self {
        self.argument(&(buffer as usize).to_ne_bytes())
    }

    fn batch<T: Element>(self, batch: BatchRef<'a, T>, writes: bool) -> Self {
        self.matrix_in(batch.first(), batch.region(), writes).argument(&(batch.stride as u64).to_ne_bytes())
    }

    fn matrix<T: Element>(self, matrix: MatRef<'a, T>, writes: bool) -> Self {
        self.matrix_in(matrix, matrix.layout.region::<T>(), writes)
    }

    fn matrix_in<T: Element>(mut self, matrix: MatRef<'a, T>, region: Region, writes: bool) -> Self {
        let name = &self.kernel.0.name;
        let Memory::Device(allocation) = matrix.memory else {
            self.fault = Some(Error::WrongMemory(format!(
                "{name} runs on the device, but an operand is in host memory"
            )));
            return self;
        };
        // The margin lets kernels round a size up to whole tiles.
        if matrix.rows().max(matrix.cols()) > (i32::MAX - 0xffff) as usize {
            self.fault = Some(Error::Shape(format!(
                "{name} takes fewer than 2^31 - 2^16 rows and columns, not {matrix:?}"
            )));
        }
        self.uses.push((allocation, Access { region, writes }));
        let (row_stride, col_stride) = matrix.strides();
        let shape = MatrixShape {
            offset: matrix.layout.offset as u64,
            strides: [row_stride as u64, col_stride as u64],
            size: [matrix.rows() as i32, matrix.cols() as i32],
            conjugated: [matrix.is_conjugated().into(), 0],
        };
        self.buffer(allocation.raw()).argument(bytemuck::bytes_of(&shape))
    }

    /// Enqueues `groups` work-groups of `threads` each, in one dimension.
    ///
    /// # Safety
    /// The kernel must have been built in the queue's context, and the arguments must be all that it declares, with
    /// its types. It must stay inside its matrices, and write only those given to [`writes`](Self::writes) or
    /// [`writes_batch`](Self::writes_batch).
    pub unsafe fn run(self, queue: &Queue, groups: usize, threads: usize) -> Result<()> {
        // SAFETY: the contract is the same.
        unsafe { self.enqueue(queue, groups, threads, None) }
    }

    fn checked_target<'q>(&self, queue: &'q Queue) -> Result<(&'q Arc<Gpu>, usize)> {
        let name = &self.kernel.0.name;
        self.fault.clone().map_or(Ok(()), Err)?;
        let (gpu, lane) =
            queue.lane().ok_or_else(|| Error::Unsupported(format!("{name} needs an OpenCL device")))?;
        if self.uses.iter().any(|(allocation, _)| !Arc::ptr_eq(&allocation.gpu, gpu)) {
            return Err(Error::WrongMemory(format!("an operand of {name} belongs to another context")));
        }
        Ok((gpu, lane))
    }

    /// # Safety
    /// As for [`run`](Self::run). If `only_after` is given, nothing that conflicts with the operands may follow it.
    unsafe fn enqueue(
        self,
        queue: &Queue,
        groups: usize,
        threads: usize,
        only_after: Option<&Event>,
    ) -> Result<()> {
        let (gpu, lane) = self.checked_target(queue)?;
        let (label, kernel) = (self.kernel.0.name.as_str(), self.kernel.0.raw.0);
        if groups == 0 {
            return Ok(());
        }
        self.kernel.0.allow_threads(gpu, threads)?;
        gpu.faults.allow_launch(label)?;
        gpu.submit(lane, Submission { label, uses: &self.uses, only_after }, |raw_queue, waits| {
            let mut start = 0;
            for (index, &end) in self.ends.iter().enumerate() {
                // Drivers read a buffer argument as an aligned pointer.
                let mut aligned = [0u128; 3];
                bytemuck::cast_slice_mut(&mut aligned)[..end - start]
                    .copy_from_slice(&self.bytes[start..end]);
                // SAFETY: the caller vouches for the types, and that the kernel is this context's, whose schedule is
                // locked against other threads.
                unsafe { set_kernel_arg(kernel, index as u32, end - start, aligned.as_ptr().cast()) }
                    .during(label)?;
                start = end;
            }
            let ((count, list), global, mut event) = (wait_list(waits), groups * threads, null_mut());
            let wanted = if gpu.trace.is_some() { &raw mut event } else { null_mut() };
            // opencl3's wrapper always asks for an event, so this calls the loader itself.
            let runtime =
                cl3::load_library().as_ref().map_err(|_| DLOPEN_RUNTIME_LOAD_FAILED).during(label)?;
            match runtime.clEnqueueNDRangeKernel(
                raw_queue,
                kernel,
                1,
                null(),
                &global,
                &threads,
                count,
                list,
                wanted,
            ) {
                Some(0) => Ok(gpu.trace.is_some().then_some(event)),
                failure => Err(failure.unwrap_or(DLOPEN_FUNCTION_NOT_AVAILABLE)).during(label),
            }
        })
    }
}

/// The arguments and launches of Tephrite's own kernels.
#[easy_ext::ext(LaunchInternals)]
impl<'a> Launch<'a>
where
    Self: Sized,
{
    /// The most threads in a work-group of this kernel.
    pub fn most_threads(&self) -> usize {
        self.kernel.0.most_threads
    }

    /// Adds a matrix with no memory and no entries.
    pub fn no_matrix(self) -> Self {
        self.buffer(null_mut()).argument(&[0; size_of::<MatrixShape>()])
    }

    /// Adds a buffer of counters and the index of the first, which is negative when there are none.
    pub fn counters(self, counters: Option<&'a Counters>) -> Self {
        self.buffer(counters.map_or(null_mut(), |c| c.memory.0)).value(counters.map_or(u32::MAX, |c| c.first))
    }

    /// Adds a batch as a matrix with no entries, for a kernel that finds them by strides of its own.
    pub fn start_of<T: Element>(self, batch: BatchRef<'a, T>, writes: bool) -> Self {
        self.matrix_in(batch.first().part(..0, ..0), batch.region(), writes)
    }

    /// Adds a structure of at most 48 bytes.
    pub fn structure(self, fields: &impl bytemuck::NoUninit) -> Self {
        self.argument(bytemuck::bytes_of(fields))
    }

    /// Like `run`, for a kernel whose work a second launch may share through `join`. Flush the queue after it.
    ///
    /// # Safety
    /// As for `run`.
    pub unsafe fn open(self, queue: &Queue, groups: usize, threads: usize) -> Result<Opening> {
        let (gpu, lane) = self.checked_target(queue)?;
        let opening = Opening(gpu.mark(lane, &self.uses, None)?);
        // SAFETY: the contract is the same.
        unsafe { self.enqueue(queue, groups, threads, None) }.map(|()| opening)
    }

    /// Enqueues a launch that runs alongside an opened one.
    ///
    /// # Safety
    /// As for `run`. The operands must be the opened launch's, untouched since, and the two must not race.
    pub unsafe fn join(self, queue: &Queue, opening: &Opening, groups: usize, threads: usize) -> Result<()> {
        // SAFETY: the opening followed all that conflicts with these operands.
        unsafe { self.enqueue(queue, groups, threads, Some(&opening.0)) }
    }
}

impl fmt::Debug for Launch<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Launch").field("kernel", &self.kernel.0.name).finish_non_exhaustive()
    }
}
