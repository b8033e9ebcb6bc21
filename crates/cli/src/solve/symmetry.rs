//! Telling whether a matrix is Hermitian.

use rayon::prelude::*;
use tephrite::{Matrix, Scalar};

use crate::accuracy::widen;

/// A place in the lower triangle that is not the conjugate of its mirror image.
///
/// The tolerance is relative to the two diagonal entries, which bound the pair in a definite matrix.
pub fn find_asymmetry<T: Scalar>(a: &Matrix<T>, tolerance: f64) -> Option<(usize, usize)> {
    // Narrow bands keep the strided side in cache.
    const BAND: usize = 32;
    let n = a.rows();
    let scale = |index: usize| widen(a[(index, index)]).re.abs().sqrt();
    let differs = |&(row, col): &(usize, usize)| {
        let (entry, mirrored) = (a[(row, col)], a[(col, row)].conj());
        entry != mirrored && (widen(entry) - widen(mirrored)).norm() > tolerance * scale(row) * scale(col)
    };
    (0..n).into_par_iter().step_by(BAND).find_map_first(|first| {
        (first..n)
            .flat_map(|row| (first..=row.min(first + BAND - 1)).map(move |col| (row, col)))
            .find(differs)
    })
}

#[cfg(test)]
mod tests {
    use tephrite::Complex64;

    use super::*;
    use crate::random::Random;

    #[test]
    fn one_wrong_entry_is_found_wherever_it_lies() {
        let n = 70;
        let hermitian = Matrix::from_fn(n, n, |row, col| Random(0).definite_entry(n, row, col)).unwrap();
        assert_eq!(find_asymmetry::<Complex64>(&hermitian, 0.0), None);
        for (row, col) in [(0, 0), (31, 32), (32, 31), (69, 0), (63, 64), (69, 69)] {
            let mut a = hermitian.clone();
            a[(row, col)].im += 1e-9;
            assert_eq!(find_asymmetry(&a, 0.0), Some((row.max(col), row.min(col))));
            assert_eq!(find_asymmetry(&a, 1e-9), None);
        }
    }
}
