//! clBLAS's functions that create, write, read, copy and fill vectors and matrices of any element size.

use std::ffi::{c_int, c_void};
use std::ptr::null_mut;

use cl3::memory::{CL_MEM_READ_WRITE, create_buffer, release_mem_object};
use cl3::types::{cl_command_queue, cl_context, cl_event, cl_mem};

use super::flags::{Order, Parameter};
use super::rectangles::Memory::{self, Device, Host};
use super::rectangles::{Block, Place};
use super::status::{self, Refusal, Result};
use super::submission::Submission;
use crate::store;

const COLUMN_MAJOR: c_int = 1;

/// Defines a function that waits for its commands, one that returns an event, or both.
macro_rules! transfer {
    ($blocking:ident, $eventful:ident, $($rest:tt)*) => {
        transfer!(@blocking $blocking $($rest)*);
        transfer!(@eventful $eventful $($rest)*);
    };
    (@blocking $symbol:ident $($rest:tt)*) => {
        transfer!(@define $symbol () |submission| Ok(cl3::event::wait_for_events(&[submission.end()?.0])?), $($rest)*);
    };
    (@eventful $symbol:ident $($rest:tt)*) => {
        transfer!(@define $symbol (event: *mut cl_event) |submission| submission.report(event), $($rest)*);
    };
    (@define $symbol:ident ($($last:tt)*) |$ended:ident| $end:expr,
     |$submission:ident, $($name:ident: $type:ty),+| $body:expr) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $symbol(
            $($name: $type,)+ queue: cl_command_queue, wait_count: u32, waits: *const cl_event, $($last)*
        ) -> c_int {
            // SAFETY: the header asks for live handles, and for host memory that holds its matrix.
            status::of(|| unsafe {
                let $submission = &Submission::new((1, &raw const queue), (wait_count, waits))?;
                $body?;
                let $ended = $submission;
                $end
            })
        }
    };
}

fn whole(memory: Memory, offset: usize, ld: usize, shape: (usize, usize)) -> Place {
    Place { memory, offset, ld, shape, corner: (0, 0) }
}

/// The copies of a sub-matrix, a matrix and a vector from one kind of memory to another.
macro_rules! copies {
    ($from:ident($a:ty) to $to:ident($b:ty): $part:ident $part_async:ident,
     $matrix:ident $matrix_async:ident, $vector:ident $vector_async:ident) => {
        transfer! {
            $part, $part_async,
            |submission, order: c_int, element_size: usize,
             a: $a, a_offset: usize, a_ld: usize, a_rows: usize, a_cols: usize, a_row: usize, a_col: usize,
             b: $b, b_offset: usize, b_ld: usize, b_rows: usize, b_cols: usize, b_row: usize, b_col: usize,
             rows: usize, cols: usize| {
                let from = Place { corner: (a_row, a_col), ..whole($from(a), a_offset, a_ld, (a_rows, a_cols)) };
                let to = Place { corner: (b_row, b_col), ..whole($to(b), b_offset, b_ld, (b_rows, b_cols)) };
                Block { order, element_size, shape: (rows, cols) }.copy(from, to, submission)
            }
        }
        transfer! {
            $matrix, $matrix_async,
            |submission, order: c_int, rows: usize, cols: usize, element_size: usize,
             a: $a, a_offset: usize, a_ld: usize, b: $b, b_offset: usize, b_ld: usize| {
                let shape = (rows, cols);
                let (from, to) = (whole($from(a), a_offset, a_ld, shape), whole($to(b), b_offset, b_ld, shape));
                Block { order, element_size, shape }.copy(from, to, submission)
            }
        }
        transfer! {
            $vector, $vector_async,
            |submission, len: usize, element_size: usize, a: $a, a_offset: usize, b: $b, b_offset: usize| {
                let (from, to) = (whole($from(a), a_offset, len, (len, 1)), whole($to(b), b_offset, len, (len, 1)));
                Block { order: COLUMN_MAJOR, element_size, shape: (len, 1) }.copy(from, to, submission)
            }
        }
    };
}

copies! {
    Host(*const c_void) to Device(cl_mem): clblasWriteSubMatrix clblasWriteSubMatrixAsync,
    clblasWriteMatrix clblasWriteMatrixAsync, clblasWriteVector clblasWriteVectorAsync
}

copies! {
    Device(cl_mem) to Host(*mut c_void): clblasReadSubMatrix clblasReadSubMatrixAsync,
    clblasReadMatrix clblasReadMatrixAsync, clblasReadVector clblasReadVectorAsync
}

copies! {
    Device(cl_mem) to Device(cl_mem): clblasCopySubMatrix clblasCopySubMatrixAsync,
    clblasCopyMatrix clblasCopyMatrixAsync, clblasCopyVector clblasCopyVectorAsync
}

transfer! {
    clblasFillVector, clblasFillVectorAsync,
    |submission, len: usize, element_size: usize, a: cl_mem, offset: usize, pattern: *const c_void| {
        let block = Block { order: COLUMN_MAJOR, element_size, shape: (len, 1) };
        block.fill(whole(Device(a), offset, len, block.shape), pattern, submission)
    }
}

transfer! {
    @blocking clblasFillMatrix
    |submission, order: c_int, element_size: usize, a: cl_mem, offset: usize, ld: usize, rows: usize, cols: usize,
     pattern: *const c_void| {
        let block = Block { order, element_size, shape: (rows, cols) };
        block.fill(whole(Device(a), offset, ld, block.shape), pattern, submission)
    }
}

/// clBLAS's two forms differ in the type of the corner.
macro_rules! fill_part {
    ($form:ident $symbol:ident, $index:ty) => {
        transfer! {
            @$form $symbol
            |submission, order: c_int, element_size: usize, a: cl_mem, offset: usize, ld: usize, a_rows: usize,
             a_cols: usize, row: $index, col: $index, rows: usize, cols: usize, pattern: *const c_void| {
                let place = Place { corner: (row as _, col as _), ..whole(Device(a), offset, ld, (a_rows, a_cols)) };
                Block { order, element_size, shape: (rows, cols) }.fill(place, pattern, submission)
            }
        }
    };
}

fill_part!(blocking clblasFillSubMatrix, usize);
fill_part!(eventful clblasFillSubMatrixAsync, c_int);

/// The leading dimension that `choose_ld` makes of the least one, and the matrix's size in bytes.
fn measure(
    order: c_int,
    shape: (usize, usize),
    element_size: usize,
    choose_ld: impl FnOnce(usize) -> Option<usize>,
) -> Result<(usize, usize)> {
    let (length, lines) = Order::decode(order)?.as_stored(shape);
    let ld = choose_ld(length).filter(|&ld| ld >= length && element_size > 0);
    let sizes = ld.and_then(|ld| Some((ld, ld.checked_mul(lines)?.checked_mul(element_size)?)));
    sizes.ok_or_else(|| Refusal::invalid_value("no matrix has these sizes and this leading dimension"))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clblasMatrixSizeInfo(
    order: c_int,
    rows: usize,
    cols: usize,
    element_size: usize,
    padding: usize,
    ld: *mut usize,
    bytes: *mut usize,
) -> c_int {
    status::of(|| {
        let sizes = measure(order, (rows, cols), element_size, |length| length.checked_add(padding))?;
        for (place, size) in [(ld, sizes.0), (bytes, sizes.1)] {
            // SAFETY: the header asks for NULL or a place to write to.
            unsafe { store(place, size) };
        }
        Ok(())
    })
}

/// Returns the buffer that `create` makes, or NULL, with the status in `error`.
///
/// # Safety
/// `error` must be NULL, or valid for writing.
unsafe fn created(error: *mut c_int, create: impl FnOnce() -> Result<cl_mem>) -> cl_mem {
    let mut buffer = null_mut();
    let status = status::of(|| create().map(|created| buffer = created));
    // SAFETY: the caller vouches for it.
    unsafe { store(error, status) };
    buffer
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clblasCreateMatrix(
    context: cl_context,
    order: c_int,
    rows: usize,
    cols: usize,
    element_size: usize,
    padding: usize,
    ld: *mut usize,
    bytes: *mut usize,
    error: *mut c_int,
) -> cl_mem {
    // SAFETY: the header asks for a live context, and for NULL or places to write to.
    unsafe {
        created(error, || {
            let sizes = measure(order, (rows, cols), element_size, |length| length.checked_add(padding))?;
            store(ld, sizes.0);
            store(bytes, sizes.1);
            Ok(create_buffer(context, CL_MEM_READ_WRITE, sizes.1, null_mut())?)
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clblasCreateMatrixWithLd(
    context: cl_context,
    order: c_int,
    rows: usize,
    cols: usize,
    element_size: usize,
    ld: usize,
    bytes: *mut usize,
    error: *mut c_int,
) -> cl_mem {
    // SAFETY: as in `clblasCreateMatrix`.
    unsafe {
        created(error, || {
            let (_, size) = measure(order, (rows, cols), element_size, |_| Some(ld))?;
            store(bytes, size);
            Ok(create_buffer(context, CL_MEM_READ_WRITE, size, null_mut())?)
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clblasCreateMatrixFromHost(
    context: cl_context,
    order: c_int,
    rows: usize,
    cols: usize,
    size: usize,
    ld: usize,
    host: *const c_void,
    host_offset: usize,
    host_ld: usize,
    queue: cl_command_queue,
    wait_count: u32,
    waits: *const cl_event,
    error: *mut c_int,
) -> cl_mem {
    // SAFETY: the header asks for what the two functions need, and nobody else has seen the buffer.
    unsafe {
        let a = clblasCreateMatrixWithLd(context, order, rows, cols, size, ld, null_mut(), error);
        if a.is_null() {
            return a;
        }
        let status = clblasWriteMatrix(
            order,
            rows,
            cols,
            size,
            host,
            host_offset,
            host_ld,
            a,
            0,
            ld,
            queue,
            wait_count,
            waits,
        );
        store(error, status);
        if status == 0 {
            return a;
        }
        let _ = release_mem_object(a);
        null_mut()
    }
}
