//! The occupied cells of a box.

use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;

use crate::error::ensure;
use crate::{Error, Result};

/// The most cells along an axis.
pub(super) const LONGEST_SIDE: usize = 1 << 24;

/// The most cells that are tested against a shape.
const LARGEST_BOX: usize = 1 << 30;

/// A `uint4` to the kernels.
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct Voxel {
    pub cell: [u32; 3],
    pub domain: u32,
}

impl Voxel {
    fn order(&self) -> [u32; 3] {
        [self.cell[2], self.cell[1], self.cell[0]]
    }
}

/// A particle as cells of a cubic lattice, each in one domain of material. Clones share the list.
#[derive(Clone, Debug, PartialEq)]
pub struct Voxels {
    /// In order of z, then y, then x.
    list: Arc<Vec<Voxel>>,
    grid: [usize; 3],
    domains: usize,
}

/// Why a list of cells is no particle. The numbers are places in the list.
pub(super) enum Flaw {
    Empty,
    Repeated { first: usize, again: usize },
    TooFar(usize),
}

impl Voxels {
    /// Takes cells in any order and anywhere on the lattice, each with its domain, counted from 0.
    pub fn new(cells: impl IntoIterator<Item = ([i32; 3], u16)>) -> Result<Self> {
        Self::from_cells(&cells.into_iter().collect::<Vec<_>>()).map_err(|flaw| {
            Error::InvalidArgument(match flaw {
                Flaw::Empty => "there are no voxels".into(),
                Flaw::Repeated { first, again } => format!("voxel {} repeats voxel {}", again + 1, first + 1),
                Flaw::TooFar(index) => {
                    format!("voxel {} is {LONGEST_SIDE} cells or more from another", index + 1)
                }
            })
        })
    }

    /// Reads ADDA's text formats, with one domain or several, or those of DDSCAT 6 and 7. The content tells which.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        super::file::read(path.as_ref())
    }

    /// The number of voxels, which is never zero.
    pub fn count(&self) -> usize {
        self.list.len()
    }

    /// The sides of the box, in cells.
    pub fn grid(&self) -> [usize; 3] {
        self.grid
    }

    /// The number of refractive indices that the particle needs.
    pub fn domains(&self) -> usize {
        self.domains
    }

    /// Each voxel's cell, counted from the corner of the box, and its domain. x runs fastest and z slowest, as in all
    /// results that have an entry for each dipole.
    pub fn cells(&self) -> impl ExactSizeIterator<Item = ([u32; 3], usize)> + '_ {
        self.list.iter().map(|voxel| (voxel.cell, voxel.domain as usize))
    }

    pub(super) fn from_cells(cells: &[([i32; 3], u16)]) -> Result<Self, Flaw> {
        let first = cells.first().ok_or(Flaw::Empty)?.0;
        let (mut low, mut high) = (first, first);
        for (index, (cell, _)) in cells.iter().enumerate() {
            for axis in 0..3 {
                (low[axis], high[axis]) = (low[axis].min(cell[axis]), high[axis].max(cell[axis]));
                if high[axis].abs_diff(low[axis]) as usize >= LONGEST_SIDE {
                    return Err(Flaw::TooFar(index));
                }
            }
        }
        let in_box = |cell: [i32; 3]| [0, 1, 2].map(|axis| cell[axis].abs_diff(low[axis]));
        let mut list: Vec<_> =
            cells.iter().map(|&(cell, domain)| Voxel { cell: in_box(cell), domain: domain.into() }).collect();
        list.par_sort_unstable_by_key(Voxel::order);
        if let Some(pair) = list.windows(2).find(|pair| pair[0].cell == pair[1].cell) {
            let places: Vec<_> = (0..cells.len()).filter(|&i| in_box(cells[i].0) == pair[0].cell).collect();
            return Err(Flaw::Repeated { first: places[0], again: places[1] });
        }
        let domains = list.iter().map(|voxel| voxel.domain as usize + 1).max().unwrap_or(1);
        Ok(Self { list: list.into(), grid: in_box(high).map(|last| last as usize + 1), domains })
    }

    /// Fills a box. `domain_at` takes a cell's offset from the centre.
    pub(super) fn fill(
        grid: [usize; 3],
        domains: usize,
        domain_at: impl Fn([f64; 3]) -> Option<u32> + Sync,
    ) -> Result<Self> {
        let [nx, ny, nz] = grid.map(|side| side as u32);
        ensure!(
            grid.into_iter().fold(1, usize::saturating_mul) <= LARGEST_BOX,
            "a grid of {nx} x {ny} x {nz} has more than {LARGEST_BOX} cells"
        );
        let voxel = |cell| Some(Voxel { cell, domain: domain_at(offset(grid, cell))? });
        let layer = |z| (0..ny).flat_map(move |y| (0..nx).filter_map(move |x| voxel([x, y, z])));
        let list: Vec<_> = (0..nz).into_par_iter().flat_map_iter(layer).collect();
        ensure!(!list.is_empty(), "the shape holds no voxel of a {nx} x {ny} x {nz} grid: take a finer one");
        Ok(Self { list: list.into(), grid, domains })
    }

    /// Cuts each voxel into `parts` along each axis.
    pub(super) fn subdivided(self, parts: usize) -> Self {
        if parts == 1 {
            return self;
        }
        let (grid, parts) = (self.grid.map(|side| side * parts), parts as u32);
        let pieces = |&Voxel { cell: [x, y, z], domain }: &Voxel| {
            let along = move |cell: u32| cell * parts..(cell + 1) * parts;
            along(z).flat_map(move |z| {
                along(y).flat_map(move |y| along(x).map(move |x| Voxel { cell: [x, y, z], domain }))
            })
        };
        let mut list: Vec<_> = self.list.par_iter().flat_map_iter(pieces).collect();
        list.par_sort_unstable_by_key(Voxel::order);
        Self { list: list.into(), grid, ..self }
    }

    pub(crate) fn list(&self) -> &[Voxel] {
        &self.list
    }

    /// From the centre of the box, in cells.
    pub(crate) fn offset(&self, cell: [u32; 3]) -> [f64; 3] {
        offset(self.grid, cell)
    }

    /// For each voxel, the one to which a quarter turn about z takes it, if that leaves the particle as it is.
    pub(crate) fn quarter_turn(&self) -> Option<Vec<u32>> {
        // A box that is padded along y has the axis as much further from its edge.
        let [nx, ny, _] = self.grid.map(|side| side as u32);
        let image = |voxel: &Voxel| {
            let [x, y, z] = voxel.cell;
            let turned = Voxel {
                cell: [((nx + ny) / 2 - 1).checked_sub(y)?, (x + ny / 2).checked_sub(nx / 2)?, z],
                ..*voxel
            };
            let index = self.list.binary_search_by_key(&turned.order(), Voxel::order).ok()?;
            (self.list[index] == turned).then_some(index as u32)
        };
        if nx % 2 == ny % 2 { self.list.par_iter().map(image).collect() } else { None }
    }
}

fn offset(grid: [usize; 3], cell: [u32; 3]) -> [f64; 3] {
    [0, 1, 2].map(|axis| f64::from(cell[axis]) - (grid[axis] - 1) as f64 / 2.0)
}
