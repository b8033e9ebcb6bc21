//! Telling what would lose digits on a device that takes subnormal singles for zero.

use tephrite_core::internal::*;
use tephrite_core::{MatRef, Placement, Queue, Result, Scalar, Triangle, notice};

use crate::{Fold, fold_rows};

/// Beside a line of this size, what is flushed is less than the rounding error.
const LEAST_UNHARMED: f64 = 1e-29;

/// Whether work on `T` may come to such a device.
pub fn flushes<T: Scalar>(queue: &Queue) -> bool {
    !T::PRECISION.is_double() && queue.gpu_for::<T>().is_some_and(|gpu| gpu.flushes::<T>())
}

/// The least and the largest size among some rows and columns, leaving out those that are zero or not finite.
#[derive(Clone, Copy)]
pub struct Spread {
    least: f64,
    /// The largest.
    pub most: f64,
}

impl Spread {
    /// That of no line.
    pub const EMPTY: Self = Self { least: f64::INFINITY, most: 0.0 };

    /// That of the rows and columns of a matrix, or of a triangle.
    pub fn of<T: Scalar>(queue: &Queue, part: Option<Triangle>, a: MatRef<T>) -> Result<Self> {
        Self::EMPTY.and_columns(queue, part, a)?.and_columns(queue, part.map(Triangle::transposed), a.t())
    }

    /// The same with more columns.
    pub fn and_columns<T: Scalar>(self, queue: &Queue, part: Option<Triangle>, a: MatRef<T>) -> Result<Self> {
        let sizes = fold_rows(queue, Fold::Largest, part.map(Triangle::transposed), a.t(), None)?;
        let counted = sizes.into_iter().filter(|size| size.is_normal());
        Ok(counted
            .fold(self, |Self { least, most }, size| Self { least: least.min(size), most: most.max(size) }))
    }

    /// That of the lines times a factor.
    #[must_use]
    pub fn times(self, factor: f64) -> Self {
        Self { least: self.least * factor, most: self.most * factor }
    }

    /// Whether factoring such a matrix, or solving with it for such columns, meets a harmed line or multiplier.
    pub fn harms_division(self, columns: Self) -> bool {
        let least = self.least.min(columns.least);
        least.min(least.min(1.0) / self.most) < LEAST_UNHARMED
    }

    /// The same for a product.
    pub fn harms_product(self, other: Self) -> bool {
        self.least.min(other.least).min(self.least * other.least) < LEAST_UNHARMED
    }
}

/// Says why some work goes to the CPU, and returns that placement.
pub fn spared_flushing<T: Scalar>(queue: &Queue) -> Option<Placement> {
    let name = queue.gpu_for::<T>()?.device().name();
    notice!(
        "{name} takes subnormal numbers for zero: work near the ends of single precision's range runs on the CPU"
    );
    Some(Placement::Host)
}
