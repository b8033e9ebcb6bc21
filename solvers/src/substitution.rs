//! Bringing right-hand sides in any memory to the factors, and their solutions back.

use tephrite_core::internal::*;
use tephrite_core::{Context, DeviceMatrix, Error, MatMut, Result, Scalar};

use crate::host_matrix::{deliver, host_copy};
use crate::progress::Progress;
use crate::site::columns_with_room;

/// The right-hand sides that the device takes between two reports of progress.
const WATCHED_COLUMNS: usize = 2048;

/// Solves for columns in the memory of the factors, without waiting for the device.
type Substitute<'a, T> = &'a dyn Fn(&Context, MatMut<T>) -> Result<()>;

/// Solves for `b`, in any memory, with factors that `are_on_device` or else in host memory.
pub(crate) fn divide_with<T: Scalar>(
    cx: &Context,
    are_on_device: bool,
    b: MatMut<T>,
    substitute: Substitute<T>,
) -> Result<()> {
    if b.is_empty() {
        Ok(())
    } else if are_on_device {
        divide_on_device(cx, b, substitute)
    } else if b.is_on_device() {
        let mut x = host_copy(cx, b.view())?;
        substitute(cx, x.view_mut()).map_err(Error::in_a_copy)?;
        deliver(cx, x.view(), b)
    } else {
        substitute(&cx.adjusted(|settings| settings.must_finish = true), b)
    }
}

/// Takes as many columns at a time as there is room for, or as may pass between two looks at the caller.
fn divide_on_device<T: Scalar>(cx: &Context, mut b: MatMut<T>, substitute: Substitute<T>) -> Result<()> {
    let (queue, cols, is_there) = (cx.queue(), b.cols(), b.is_on_device());
    let mut width = if is_there { cols } else { (columns_with_room::<T>(cx, b.rows()) / 2).clamp(1, cols) };
    if cx.settings().is_watched() {
        width = width.min(WATCHED_COLUMNS);
    }
    let (progress, mut start) = (Progress::of_work(cx, cols as f64), 0);
    cx.settings().ensure_wanted()?;
    while start < cols {
        let mut part = b.part_mut(.., start..cols.min(start + width));
        let solved = match is_there {
            true => substitute(cx, part).and_then(|()| queue.finish()).map_err(Error::after_writing),
            false => DeviceMatrix::copy_of(cx, &part).and_then(|mut x| {
                substitute(cx, x.view_mut()).and_then(|()| queue.finish())?;
                deliver(cx, x.view(), part.view_mut())
            }),
        };
        match solved {
            Ok(()) => start += width,
            Err(Error::OutOfMemory { .. }) if width > 1 => width /= 2,
            Err(error) => return Err(if start == 0 { error } else { error.after_writing() }),
        }
        if start < cols {
            progress.has_done(start as f64)?;
        }
    }
    progress.finish();
    Ok(())
}
