//! Refusing what memory cannot hold. An overcommitting system would grant it, and kill the process later.

use sysinfo::System;

use crate::{Error, ErrorKind, Result, cgroup};

/// Less than this is not worth asking the system about.
const SMALL: u128 = 16 << 20;

/// Fails, naming both amounts, unless `bytes` more of main memory are available.
///
/// The memory limit of a container or a batch job counts; swap space does not.
pub fn ensure_memory(bytes: u128) -> Result<()> {
    ensure_room(bytes, "the work")
}

/// Checks a size from a header, before anything is allocated.
pub(crate) fn ensure_matrix_fits<T>(rows: u64, cols: u64, copies: usize) -> Result<(usize, usize)> {
    if rows == 0 || cols == 0 {
        return Err(Error::invalid(format!("the matrix is empty ({rows} x {cols})")));
    }
    let bytes = (u128::from(rows) * u128::from(cols)).saturating_mul(size_of::<T>() as u128);
    let room = if copies > 1 { format!(", with room for {copies} copies,") } else { String::new() };
    ensure_room(bytes.saturating_mul(copies as u128), &format!("a {rows} x {cols} matrix{room}"))?;
    // The product fits in the address space, so each factor does.
    Ok((rows as usize, cols as usize))
}

pub(crate) fn ensure_room(bytes: u128, purpose: &str) -> Result<()> {
    if bytes < SMALL {
        return Ok(());
    }
    let available = available_bytes().map_or(u128::MAX, u128::from).min(isize::MAX as u128);
    if bytes <= available {
        return Ok(());
    }
    let (needed, available) = (amount(bytes), amount(available));
    let cause = format!("{purpose} needs {needed} of memory, but only {available} is available");
    Err(Error::new(ErrorKind::OutOfMemory, cause))
}

/// Makes room for `more` items, growing geometrically but by less than `Vec` would.
#[inline]
pub(crate) fn reserve<T>(items: &mut Vec<T>, more: usize) -> Result<()> {
    if items.capacity() - items.len() >= more { Ok(()) } else { grow(items, more) }
}

#[cold]
fn grow<T>(items: &mut Vec<T>, more: usize) -> Result<()> {
    let more = more.max(items.len() / 4).max(64);
    let bytes = more as u128 * size_of::<T>() as u128;
    ensure_room(bytes, "going on")?;
    items.try_reserve_exact(more).map_err(|_| {
        Error::new(ErrorKind::OutOfMemory, format!("cannot allocate {} more of memory", amount(bytes)))
    })
}

fn available_bytes() -> Option<u64> {
    let mut system = System::new();
    system.refresh_memory();
    let in_system = (system.total_memory() > 0).then(|| system.available_memory());
    in_system.into_iter().chain(cgroup::room()).min()
}

fn amount(bytes: u128) -> String {
    let mut size = bytes as f64;
    for unit in ["KiB", "MiB", "GiB", "TiB", "PiB", "EiB"] {
        size /= 1024.0;
        if size < 1024.0 {
            return format!("{size:.1} {unit}");
        }
    }
    format!("{:.1e} bytes", bytes as f64)
}
