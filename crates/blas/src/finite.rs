//! Looking for infinities and NaN.

use std::ops::Range;

use tephrite_core::device::part_code;
use tephrite_core::internal::*;
use tephrite_core::threads::{self, pool};
use tephrite_core::{DeviceMatrix, Launch, MatRef, Queue, Result, Scalar, Triangle};
use tephrite_kernels::FLAG_NOT_FINITE;

use crate::Engine;
use crate::fold::{SERIAL_ENTRIES, span};

/// Whether some matrices were finite when they were shown to it. Only asking waits for the device.
#[derive(Default)]
pub struct Finiteness {
    is_spoilt: bool,
    flag: Option<DeviceMatrix<u32>>,
}

impl Finiteness {
    /// Looks at a matrix in any memory, or at a triangle of it.
    pub fn add<T: Scalar>(&mut self, queue: &Queue, part: Option<Triangle>, a: MatRef<T>) -> Result<()> {
        if a.is_row_major() {
            return self.add(queue, part.map(Triangle::transposed), a.t());
        }
        match Engine::for_operands(queue, &[a])? {
            _ if a.is_empty() => {}
            Some(engine) => {
                let flag = match &mut self.flag {
                    Some(flag) => flag,
                    none => none.insert(DeviceMatrix::cleared(queue, 1, 1)?),
                };
                let kernel = engine.gpu.kernel::<T>(&FLAG_NOT_FINITE, &[])?;
                let launch = Launch::new(&kernel).reads(a).value(part_code(part)).writes(flag);
                // SAFETY: these are the kernel's arguments, with a thread for every four rows.
                unsafe { engine.for_each_entry(launch, (a.rows().div_ceil(4), a.cols())) }?;
            }
            None => {
                let stored = if a.is_conjugated() { a.conj() } else { a }.on_host()?;
                let stored = stored.in_one_column().filter(|_| part.is_none()).unwrap_or(stored);
                queue.settings().in_blocks(stored.shape(), |rows, cols| {
                    self.is_spoilt |= !is_finite_on_host(part, stored, rows, cols);
                    Ok(())
                })?;
            }
        }
        Ok(())
    }

    /// Whether all that it has seen was finite.
    pub fn holds(&self, queue: &Queue) -> Result<bool> {
        let flag = self.flag.as_ref().map(|flag| flag.to_host(queue)).transpose()?;
        Ok(!self.is_spoilt && flag.is_none_or(|flag| flag[(0, 0)] == 0))
    }
}

/// Whether a matrix in any memory, or a triangle of it, is free of infinities and NaN.
pub fn is_finite<T: Scalar>(queue: &Queue, part: Option<Triangle>, a: MatRef<T>) -> Result<bool> {
    let mut seen = Finiteness::default();
    seen.add(queue, part, a).and_then(|()| seen.holds(queue))
}

fn is_finite_on_host<T: Scalar>(
    part: Option<Triangle>,
    a: MatRef<T>,
    rows: Range<usize>,
    cols: Range<usize>,
) -> bool {
    if rows.len() * cols.len() > SERIAL_ENTRIES && threads::count() > 1 {
        let halves =
            |all: &Range<usize>| [all.start..all.start + all.len() / 2, all.start + all.len() / 2..all.end];
        let [first, second] = match cols.len() {
            1 => halves(&rows).map(|half| (half, cols.clone())),
            _ => halves(&cols).map(|half| (rows.clone(), half)),
        };
        let look = |(rows, cols)| is_finite_on_host(part, a, rows, cols);
        return pool().join(|| look(first), || look(second)) == (true, true);
    }
    // With no early exit, the loop runs in vectors.
    let is_finite = |all, entry: &T| all & entry.re().into().is_finite() & entry.im().into().is_finite();
    cols.into_iter()
        .all(|col| a.column_slice(col)[span(part, col, rows.clone())].iter().fold(true, is_finite))
}
