//! The device memory of the FFT solver.

use tephrite::Scalar;

use super::Tiling;
use super::axis::Axis;
use super::krylov::VECTORS;
use crate::Product;

/// Where memory is short, a convolution goes in this many pieces.
pub(crate) const MOST_PIECES: usize = 8;

/// The elements of a convolution's arrays. Those of a box that is refused may not fit an integer.
pub(super) struct Sizes {
    pub along_z: f64,
    pub along_zy: f64,
    pub spectrum: f64,
}

impl Tiling {
    pub fn in_pieces(self, product: Product, pieces: usize) -> Self {
        Self { pieces: by_precision(product, pieces), ..self }
    }

    pub(super) fn sizes<T: Scalar>(&self) -> Sizes {
        Sizes::new(&self.axes, self.pieces[usize::from(T::PRECISION.is_double())])
    }
}

/// Beside products in single precision, those in double are few, and so their memory counts for more than their time.
fn by_precision(product: Product, pieces: usize) -> [usize; 2] {
    [pieces, if product == Product::Single { MOST_PIECES } else { pieces }]
}

impl Sizes {
    fn new(axes @ [x, y, z]: &[Axis; 3], pieces: usize) -> Self {
        // The piece also holds the box while the spectrum is made.
        let least_slabs =
            (x.kept() as f64 * y.cells as f64 * z.cells as f64 / (3 * x.cells * y.length()) as f64).ceil();
        Self {
            along_z: (3 * x.cells * y.cells) as f64 * z.length() as f64,
            along_zy: (3 * x.cells * y.length()) as f64 * least_slabs.max(z.length().div_ceil(pieces) as f64),
            spectrum: 6.0 * axes.iter().map(|axis| axis.kept() as f64).product::<f64>(),
        }
    }
}

/// The most that a solution holds at one time. Forces take no more.
pub(crate) fn bytes(grid: [usize; 3], dipoles: usize, product: Product, pieces: usize) -> f64 {
    let axes = grid.map(Axis::new);
    let sizes = by_precision(product, pieces).map(|pieces| Sizes::new(&axes, pieces));
    let (spectrum, [in_single, in_double]) =
        (sizes[0].spectrum, sizes.map(|sizes| sizes.along_z + sizes.along_zy));
    let transforms: f64 = axes.iter().map(|axis| (2 * axis.cells * axis.kept()) as f64).sum();
    let (vector, occupants) =
        (3.0 * dipoles as f64, grid.iter().map(|&side| side as f64).product::<f64>() / 2.0);
    let iterating = match product {
        Product::Double => in_double + VECTORS as f64 * vector,
        // The iteration and the true residual take turns.
        Product::Single => {
            spectrum / 2.0 + (in_double + vector).max((in_single + (VECTORS + 1) as f64 * vector) / 2.0)
        }
    };
    16.0 * (spectrum + transforms + occupants + 2.0 * vector + iterating)
}
