//! How a box's FFTs fit a device.

use tephrite::{Device, DeviceKind};

use super::axis::Axis;

/// The elements in 32 KiB, with which several work-groups share a multiprocessor, and in nearly 48 KiB.
const TILES: [usize; 2] = [2048, 3040];
/// The kernels' division is exact up to here.
const LARGEST_TILE: usize = 1 << 15;
/// The kernels count a box's elements in 32 bits.
const MOST_CELLS: f64 = 5e8;

pub(crate) struct Tiling {
    pub(super) axes: [Axis; 3],
    /// The elements of local memory. Grids share a few sizes, and so their compiled kernels.
    pub(super) tile: usize,
    pub(super) threads: usize,
    /// The passes along y and x take the frequencies along z in this many pieces, which share their memory: in
    /// single and in double precision.
    pub(super) pieces: [usize; 2],
}

impl Tiling {
    pub fn new(device: &Device, grid: [usize; 3]) -> Self {
        let axes = grid.map(Axis::new);
        let across = axes[1].length().max(axes[2].length());
        let least = across.max(3 * axes[0].length());
        // Fewer than four lanes would waste much of each access to memory.
        let usual = TILES[usize::from(least.max(4 * across) > TILES[0])];
        let wanted = if least <= usual { usual } else { least.next_multiple_of(1024) };
        let threads = if device.kind() == DeviceKind::Cpu { 1 } else { device.max_group_size().min(128) };
        Self { axes, tile: wanted.min(largest_tile(device)).max(least), threads, pieces: [1; 2] }
    }

    /// The error completes a sentence about the solver.
    pub fn check(&self, device: &Device) -> Result<(), String> {
        let (largest, name) = (largest_tile(device), device.name());
        let longest =
            |lanes: usize| (1..=largest / lanes / 2).rfind(|&n| Axis::new(n).half == n).unwrap_or(0);
        if self.tile > largest {
            let (x, across) = (longest(3), longest(1));
            return Err(format!("takes at most {x} cells along x and {across} along y and z on {name}"));
        }
        if self.cells() > MOST_CELLS {
            Err(format!("takes a box of at most {MOST_CELLS} cells"))
        } else {
            Ok(())
        }
    }

    pub fn cells(&self) -> f64 {
        self.axes.iter().map(|axis| axis.cells as f64).product()
    }

    /// The lines that a work-group transforms together along y or z.
    pub(super) fn lanes(&self, axis: &Axis) -> usize {
        1 << (self.tile / axis.length()).min((1024 / axis.length()).max(8)).ilog2()
    }

    /// The same along x, where a line has all three components. A small box is spread over more work-groups.
    pub(super) fn lines(&self) -> usize {
        let length = 3 * self.axes[0].length();
        (self.tile / length).min((1024 / length).max(2))
    }
}

fn largest_tile(device: &Device) -> usize {
    (device.static_local_memory() / 16).min(LARGEST_TILE)
}
