//! Refusing a call in which a result shares an element with another operand.

use std::cell::RefCell;

use cl3::memory::{CL_MEM_ASSOCIATED_MEMOBJECT, CL_MEM_OFFSET, get_mem_object_info};
use cl3::types::cl_mem;
use tephrite::{Error, Result};

#[derive(Clone, Copy, PartialEq)]
pub enum Memory {
    Host(*mut std::ffi::c_void),
    Device(cl_mem),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    Read,
    Written,
}

/// Along one axis of an operand: how many there are, and how far apart.
pub type Axis = (usize, usize);

/// A run of bytes that is repeated along axes, of which the first takes the longest steps.
#[derive(Clone, Copy)]
struct Lattice<'a> {
    start: usize,
    run: usize,
    axes: &'a [Axis],
}

struct Claim {
    name: &'static str,
    usage: Use,
    /// The buffer that is no sub-buffer, or zero for host memory.
    space: usize,
    start: usize,
    run: usize,
    axes: Vec<Axis>,
}

/// The operands of one call so far.
#[derive(Default)]
pub struct Claims(RefCell<Vec<Claim>>);

impl Claims {
    /// Adds an operand of `T` that has been found to lie within its memory.
    pub fn add<T>(
        &self,
        name: &'static str,
        usage: Use,
        (memory, offset): (Memory, usize),
        axes: &[Axis],
    ) -> Result<()> {
        if axes.iter().any(|&(count, _)| count == 0) {
            return Ok(());
        }
        let (space, origin) = match memory {
            Memory::Host(first) => (0, first.addr()),
            Memory::Device(buffer) => {
                let info = |name| get_mem_object_info(buffer, name).ok();
                match info(CL_MEM_ASSOCIATED_MEMOBJECT).map_or(0, |parent| parent.to_ptr() as usize) {
                    0 => (buffer.addr(), 0),
                    parent => (parent, info(CL_MEM_OFFSET).map_or(0, |origin| origin.to_size())),
                }
            }
        };
        let (size, repeats) = (size_of::<T>(), axes.iter().filter(|&&(count, step)| count > 1 && step > 0));
        let (mut run, mut axes) =
            (size, repeats.map(|&(count, step)| (count, step * size)).collect::<Vec<_>>());
        axes.sort_by_key(|&(_, step)| std::cmp::Reverse(step));
        while let Some((count, _)) = axes.pop_if(|(_, step)| *step == run) {
            run *= count;
        }
        let new = Claim { name, usage, space, start: origin + offset * size, run, axes };
        let clashes = |old: &&Claim| {
            old.space == space
                && [old.usage, usage].contains(&Use::Written)
                && old.lattice().meets(new.lattice())
        };
        if let Some(old) = self.0.borrow().iter().find(clashes) {
            let cause = format!("{name} overlaps {}, and the routine writes to one of them", old.name);
            return Err(Error::InvalidArgument(cause));
        }
        self.0.borrow_mut().push(new);
        Ok(())
    }
}

impl Claim {
    fn lattice(&self) -> Lattice<'_> {
        Lattice { start: self.start, run: self.run, axes: &self.axes }
    }
}

impl Lattice<'_> {
    fn end(self) -> usize {
        self.axes.iter().fold(self.start + self.run, |end, (count, step)| end + (count - 1) * step)
    }

    fn step(self) -> usize {
        self.axes.first().map_or(0, |axis| axis.1)
    }

    /// What lies at one place along the first axis.
    fn slab(self, index: usize) -> Self {
        Self { start: self.start + index * self.step(), axes: &self.axes[1..], ..self }
    }

    fn meets(self, other: Self) -> bool {
        match self.step() {
            _ if self.end() <= other.start || other.end() <= self.start => false,
            step if step < other.step() => other.meets(self),
            0 => true,
            // Two slabs that meet can step back together until one is the first.
            step if step == other.step() => self.slab(0).meets(other) || self.meets(other.slab(0)),
            step => {
                let first = other.start.saturating_sub(self.slab(0).end()) / step;
                let end = (other.end() - self.start).div_ceil(step).min(self.axes[0].0);
                (first..end).any(|index| self.slab(index).meets(other))
            }
        }
    }
}
