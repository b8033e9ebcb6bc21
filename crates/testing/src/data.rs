//! Seeded entries for test matrices.

use tephrite_core::Scalar;

/// Marks what must not be read or written. Its payload tells it from a computed NaN, and it is signalling, so
/// that even adding zero to it shows.
pub fn nan<T: Scalar>() -> T {
    let bits: u64 = if T::PRECISION.is_double() { 0x7FF0_0000_0000_0ABC } else { 0x7F80_0ABC_7F80_0ABC };
    bytemuck::cast_slice(&[bits; 2])[0]
}

/// Whether `x` is still exactly [`nan`].
pub fn is_marker<T: Scalar>(x: T) -> bool {
    same_bits(&[x], &[nan()])
}

/// Unlike `==`, this lets a NaN equal itself and tells the zeros apart.
pub fn same_bits<T: Scalar>(a: &[T], b: &[T]) -> bool {
    bytemuck::cast_slice::<T, u8>(a) == bytemuck::cast_slice::<T, u8>(b)
}

/// Entries with parts in -1..1 that depend only on the seed and the place.
pub fn random<T: Scalar>(seed: u64) -> impl Fn(usize, usize) -> T + Copy {
    move |row, col| {
        let mut bits = (seed << 48) ^ ((row as u64) << 24) ^ col as u64;
        for _ in 0..3 {
            bits = (bits + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
            bits ^= bits >> 29;
        }
        let part = |bits: u64| f64::from(bits as i32) / f64::from(i32::MAX);
        T::from_f64(part(bits), part(bits >> 32))
    }
}

/// The lower triangle of a positive definite matrix, with NaN above it.
pub fn positive_definite<T: Scalar>(order: usize) -> impl Fn(usize, usize) -> T + Copy {
    move |row, col| match row.cmp(&col) {
        std::cmp::Ordering::Less => nan(),
        std::cmp::Ordering::Equal => T::from_f64(2.0 + 2.0 * (order as f64).sqrt(), 0.0),
        std::cmp::Ordering::Greater => random(7)(row, col),
    }
}
