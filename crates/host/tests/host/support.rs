//! Test matrices, naive references in double precision, and the system's LAPACK as an oracle.

use std::ffi::c_char;

use tephrite_core::{Complex64, MatMut, MatRef, Precision, Real, Scalar};

#[link(name = "lapack")]
unsafe extern "C" {}

/// A matrix with a gap of NaN after each line.
#[derive(Clone)]
pub struct Padded<T> {
    data: Vec<T>,
    lines: usize,
    line_len: usize,
    ld: usize,
    row_major: bool,
}

impl<T: Scalar> Padded<T> {
    pub fn from_fn(rows: usize, cols: usize, row_major: bool, entry: impl Fn(usize, usize) -> T) -> Self {
        Self::with_gap(rows, cols, row_major, 3, entry)
    }

    pub fn with_gap(
        rows: usize,
        cols: usize,
        row_major: bool,
        gap: usize,
        entry: impl Fn(usize, usize) -> T,
    ) -> Self {
        let (lines, line_len) = if row_major { (rows, cols) } else { (cols, rows) };
        let ld = (line_len + gap).max(1);
        let mut data = vec![nan(); lines * ld];
        for (line, places) in data.chunks_mut(ld).enumerate() {
            for (index, place) in places[..line_len].iter_mut().enumerate() {
                *place = if row_major { entry(line, index) } else { entry(index, line) };
            }
        }
        Self { data, lines, line_len, ld, row_major }
    }

    pub fn view(&self) -> MatRef<'_, T> {
        let view = MatRef::from_column_major(&self.data, self.line_len, self.lines, self.ld).unwrap();
        if self.row_major { view.t() } else { view }
    }

    pub fn view_mut(&mut self) -> MatMut<'_, T> {
        let view = MatMut::from_column_major(&mut self.data, self.line_len, self.lines, self.ld).unwrap();
        if self.row_major { view.t() } else { view }
    }

    pub fn at(&self, row: usize, col: usize) -> T {
        self.data[if self.row_major { row * self.ld + col } else { col * self.ld + row }]
    }

    pub fn reset_to(&mut self, other: &Self) {
        self.data.copy_from_slice(&other.data);
    }

    pub fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(&self.data)
    }

    pub fn assert_gaps_untouched(&self) {
        assert!(self.data.chunks(self.ld).all(|line| line[self.line_len..].iter().all(|&x| is_marker(x))));
    }

    /// LAPACK's `?getrf` of a column-major matrix: the pivots from 0, and the first zero pivot.
    pub fn lapack_getrf(&mut self) -> (Vec<u32>, Option<usize>) {
        assert!(!self.row_major);
        let (m, n, ld, mut info) = (self.line_len as i32, self.lines as i32, self.ld as i32, 0);
        let mut pivots = vec![0; self.lines.min(self.line_len)];
        let (a, ipiv) = (self.data.as_mut_ptr(), pivots.as_mut_ptr());
        // SAFETY: the sizes describe `data` and `pivots`, and each arm has T's layout.
        unsafe {
            match T::PRECISION {
                Precision::F32 => lapack_sys::sgetrf_(&m, &n, a.cast(), &ld, ipiv, &mut info),
                Precision::F64 => lapack_sys::dgetrf_(&m, &n, a.cast(), &ld, ipiv, &mut info),
                Precision::C32 => lapack_sys::cgetrf_(&m, &n, a.cast(), &ld, ipiv, &mut info),
                _ => lapack_sys::zgetrf_(&m, &n, a.cast(), &ld, ipiv, &mut info),
            }
        }
        (pivots.iter().map(|&row| row as u32 - 1).collect(), usize::try_from(info).unwrap().checked_sub(1))
    }

    /// LAPACK's `?potrf` of the lower triangle of a column-major matrix: the column that failed.
    pub fn lapack_potrf(&mut self) -> Option<usize> {
        assert!(!self.row_major && self.lines == self.line_len);
        let (lower, a) = (b'L' as c_char, self.data.as_mut_ptr());
        let (n, ld, mut info) = (self.lines as i32, self.ld as i32, 0);
        // SAFETY: the sizes describe `data`, and each arm has T's layout.
        unsafe {
            match T::PRECISION {
                Precision::F32 => lapack_sys::spotrf_(&lower, &n, a.cast(), &ld, &mut info),
                Precision::F64 => lapack_sys::dpotrf_(&lower, &n, a.cast(), &ld, &mut info),
                Precision::C32 => lapack_sys::cpotrf_(&lower, &n, a.cast(), &ld, &mut info),
                _ => lapack_sys::zpotrf_(&lower, &n, a.cast(), &ld, &mut info),
            }
        }
        usize::try_from(info).unwrap().checked_sub(1)
    }
}

/// Marks what must not be read or written. Its payload tells it from a computed NaN, and it is signalling, so
/// that even adding zero to it shows.
pub fn nan<T: Scalar>() -> T {
    let bits: u64 = if T::PRECISION.is_double() { 0x7FF0_0000_0000_0ABC } else { 0x7F80_0ABC_7F80_0ABC };
    bytemuck::cast_slice(&[bits; 2])[0]
}

pub fn is_marker<T: Scalar>(x: T) -> bool {
    bytemuck::bytes_of(&x) == bytemuck::bytes_of(&nan::<T>())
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

pub fn widen<T: Scalar>(x: T) -> Complex64 {
    Complex64::new(x.re().into(), x.im().into())
}

pub fn eps<T: Scalar>() -> f64 {
    T::Real::UNIT_ROUNDOFF.into()
}

/// The 1-norm, or NaN if any entry is.
pub fn norm(rows: usize, cols: usize, entry: impl Fn(usize, usize) -> Complex64) -> f64 {
    let sums = (0..cols).map(|col| (0..rows).map(|row| entry(row, col).norm()).sum::<f64>());
    sums.fold(0.0, |largest, sum| if sum > largest || sum.is_nan() { sum } else { largest })
}

/// `norm((A - L U) x) / (n eps norm(A) norm(x))` for a random `x`, which checks large factors cheaply.
pub fn probe_ratio<T: Scalar>(
    (rows, cols): (usize, usize),
    a: impl Fn(usize, usize) -> T,
    l: impl Fn(usize, usize) -> T,
    u: impl Fn(usize, usize) -> T,
) -> f64 {
    let steps = rows.min(cols);
    let x: Vec<Complex64> = (0..cols).map(|row| random(99)(row, 0)).collect();
    let (mut ux, mut error, mut norm_a) =
        (vec![Complex64::ZERO; steps], vec![Complex64::ZERO; rows], 0.0_f64);
    for (col, x) in x.iter().enumerate() {
        (0..steps.min(col + 1)).for_each(|row| ux[row] += widen(u(row, col)) * x);
        let mut sum = 0.0;
        for (row, error) in error.iter_mut().enumerate() {
            let entry = widen(a(row, col));
            *error += entry * x;
            sum += entry.norm_sqr().sqrt();
        }
        norm_a = norm_a.max(sum);
    }
    for (col, ux) in ux.iter().enumerate() {
        (col..rows).for_each(|row| error[row] -= widen(l(row, col)) * ux);
    }
    norm(rows, 1, |row, _| error[row]) / (cols as f64 * eps::<T>() * norm_a * norm(cols, 1, |row, _| x[row]))
}

/// The row of `A` that each row of `P A` comes from.
pub fn permutation(rows: usize, pivots: &[u32]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..rows).collect();
    pivots.iter().enumerate().for_each(|(row, &pivot)| order.swap(row, pivot as usize));
    order
}
