//! Scaled residuals as LAPACK's testers define them, from naive sums in double precision.

use tephrite_core::{Complex64, MatRef, Real, Scalar, Triangle};

use crate::{is_marker, random};

/// The bound on every accuracy ratio.
pub const PASS: f64 = 30.0;
/// A check that would take more multiplications than this is made on a sample.
const FULL_CHECK_WORK: usize = 2_000_000;

type Entries<'a> = &'a dyn Fn(usize, usize) -> Complex64;

/// The same value in the widest type.
pub fn widen<T: Scalar>(x: T) -> Complex64 {
    Complex64::new(x.re().into(), x.im().into())
}

/// The unit roundoff.
pub fn eps<T: Scalar>() -> f64 {
    T::Real::UNIT_ROUNDOFF.into()
}

/// Much cheaper than `hypot`, and enough for entries far from overflow.
fn modulus(x: Complex64) -> f64 {
    x.norm_sqr().sqrt()
}

/// The 1-norm, or NaN if any entry is.
pub fn norm(rows: usize, cols: usize, entry: impl Fn(usize, usize) -> Complex64) -> f64 {
    let sums = (0..cols).map(|col| (0..rows).map(|row| modulus(entry(row, col))).sum::<f64>());
    sums.fold(0.0, |largest, sum| if sum > largest || sum.is_nan() { sum } else { largest })
}

/// The row of `A` that each row of `P A` comes from.
pub fn permutation(rows: usize, pivots: &[u32]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..rows).collect();
    pivots.iter().enumerate().for_each(|(row, &pivot)| order.swap(row, pivot as usize));
    order
}

/// Indices below `count`, the last among them: all, or a spread that fits the work allowed at `work` for each.
fn sample(count: usize, work: usize) -> impl Iterator<Item = usize> {
    let stride = (count * work / FULL_CHECK_WORK).min(count / 2) | 1;
    (0..count).rev().step_by(stride)
}

/// Asserts that `c = alpha a b + beta old` in `part`, and that the rest of `c` holds [`nan`](crate::nan).
pub fn assert_product<T: Scalar>(
    part: Option<Triangle>,
    (alpha, a, b): (T, MatRef<T>, MatRef<T>),
    (beta, old): (T, MatRef<T>),
    c: MatRef<T>,
) {
    let (rows, cols) = c.shape();
    let inside = |row, col| part.is_none_or(|triangle| triangle.contains(row, col));
    for col in 0..cols {
        let stray = (0..rows).find(|&row| inside(row, col) == is_marker(c.get(row, col)));
        assert_eq!(stray, None, "column {col} is written in the wrong rows");
    }
    for (row, col) in sample(rows * cols, 4 * a.cols()).map(|index| (index % rows, index / rows)) {
        if inside(row, col) {
            let products = (0..a.cols()).map(|i| widen(alpha) * widen(a.get(row, i)) * widen(b.get(i, col)));
            let kept = (beta != T::ZERO).then(|| widen(beta) * widen(old.get(row, col)));
            let (sum, size) = products
                .chain(kept)
                .fold((Complex64::ZERO, 0.0), |(sum, size), x| (sum + x, size + modulus(x)));
            let error = modulus(widen(c.get(row, col)) - sum);
            assert!(
                error <= PASS * eps::<T>() * size,
                "ratio {} at ({row}, {col})",
                error / (eps::<T>() * size)
            );
        }
    }
}

/// Asserts that each column of `x` solves `a x = b`. The ratio grows with the order, and above 900 so does its bound.
pub fn assert_solves<T: Scalar>(a: MatRef<T>, x: MatRef<T>, b: MatRef<T>) {
    let (n, norm_a) = (a.rows(), norm(a.rows(), a.cols(), |row, col| widen(a.get(row, col))));
    assert_eq!(x.shape(), b.shape());
    for col in sample(x.cols(), n * n) {
        let mut residual: Vec<_> = (0..n).map(|row| widen(b.get(row, col))).collect();
        for i in 0..n {
            let factor = widen(x.get(i, col));
            residual.iter_mut().enumerate().for_each(|(row, sum)| *sum -= widen(a.get(row, i)) * factor);
        }
        let unit = eps::<T>() * norm_a * norm(n, 1, |row, _| widen(x.get(row, col)));
        let (error, bound) = (norm(n, 1, |row, _| residual[row]), PASS.max(n as f64 / 30.0));
        assert!(error.is_finite() && error <= bound * unit, "ratio {} in column {col}", error / unit);
    }
}

/// Asserts that `P a = L U`, and that every pivot was the largest of its column.
pub fn assert_lu<T: Scalar>(a: MatRef<T>, lu: MatRef<T>, pivots: &[u32]) {
    let (rows, cols) = a.shape();
    assert_eq!((lu.shape(), pivots.len()), (a.shape(), rows.min(cols)));
    assert!(
        pivots.iter().enumerate().all(|(row, &pivot)| (row..rows).contains(&(pivot as usize))),
        "{pivots:?}"
    );
    let order = permutation(rows, pivots);
    let u = |row, col| widen(lu.get(row, col));
    let l = |row, col| if row == col { Complex64::ONE } else { u(row, col) };
    assert_factors(a.shape(), eps::<T>(), &|row, col| widen(a.get(order[row], col)), &l, &u);
    // Complex pivots are ranked by |re| + |im|.
    let bound = if T::PRECISION.is_complex() { 2.001 } else { 1.001 };
    let too_large = (0..pivots.len()).find(|&col| (col..rows).any(|row| l(row, col).norm_sqr() > bound));
    assert_eq!(too_large, None, "a larger pivot was passed over");
}

/// Asserts that `a = l l'`, reading the lower triangles, and that the diagonal of `l` is real and positive.
pub fn assert_cholesky<T: Scalar>(a: MatRef<T>, l: MatRef<T>) {
    assert_eq!(l.shape(), a.shape());
    let whole = |row, col| widen(if row >= col { a.get(row, col) } else { a.get(col, row).conj() });
    let lower = |row, col| widen(l.get(row, col));
    assert!((0..l.rows()).all(|i| lower(i, i).re > 0.0 && lower(i, i).im == 0.0));
    assert_factors(a.shape(), eps::<T>(), &whole, &lower, &|row, col| lower(col, row).conj());
}

/// Asserts that the values rise, that `a v = v diag(values)`, and that the columns of `v` are orthonormal.
pub fn assert_eigenpairs<T: Scalar>(a: MatRef<T>, values: &[T::Real], v: MatRef<T>) {
    let (n, count) = (a.rows(), values.len());
    assert!(v.shape() == (n, count) && values.is_sorted(), "{values:?} for {v:?}");
    let columns = |x: MatRef<T>| -> Vec<Vec<_>> {
        (0..x.cols()).map(|col| (0..n).map(|row| widen(x.get(row, col))).collect()).collect()
    };
    let (unit, norm_a) = (n as f64 * eps::<T>(), norm(n, n, |row, col| widen(a.get(row, col))));
    let (a, v) = (columns(a), columns(v));
    let inner =
        |x: &[Complex64], y: &[Complex64]| x.iter().zip(y).map(|(x, y)| x.conj() * y).sum::<Complex64>();
    for col in sample(count, n * n) {
        let residual = norm(n, 1, |row, _| inner(&a[row], &v[col]) - v[col][row] * values[col].into());
        assert!(residual <= PASS * unit * norm_a, "ratio {} in column {col}", residual / (unit * norm_a));
        let overlap = norm(count, 1, |other, _| inner(&v[other], &v[col]) - f64::from(other == col));
        assert!(overlap <= PASS * unit, "orthogonality {} in column {col}", overlap / unit);
    }
}

/// Asserts that the values fall to no less than zero, that `a = u diag(values) vh`, and that the columns of `u` and the
/// rows of `vh` are orthonormal. Either may have more of them than there are values.
pub fn assert_svd<T: Scalar>(a: MatRef<T>, values: &[T::Real], u: MatRef<T>, vh: MatRef<T>) {
    let ((rows, cols), count) = (a.shape(), values.len());
    assert!(
        count == rows.min(cols) && (u.rows(), vh.cols()) == (rows, cols),
        "{values:?} for {u:?} and {vh:?}"
    );
    assert!(values.iter().rev().is_sorted() && values.iter().all(|&value| value.into() >= 0.0), "{values:?}");
    let (unit, norm_a) =
        (rows.max(cols) as f64 * eps::<T>(), norm(rows, cols, |row, col| widen(a.get(row, col))));
    for col in sample(cols, rows * count) {
        let mut error = Vec::from_iter((0..rows).map(|row| widen(a.get(row, col))));
        for (nth, &value) in values.iter().enumerate() {
            let weight = widen(vh.get(nth, col)) * value.into();
            error.iter_mut().enumerate().for_each(|(row, error)| *error -= widen(u.get(row, nth)) * weight);
        }
        let residual = norm(rows, 1, |row, _| error[row]);
        assert!(residual <= PASS * unit * norm_a, "ratio {} in column {col}", residual / (unit * norm_a));
    }
    for basis in [u, vh.t()] {
        let (length, count) = basis.shape();
        let inner = |one, other| -> Complex64 {
            (0..length).map(|i| widen(basis.get(i, one).conj()) * widen(basis.get(i, other))).sum()
        };
        for col in sample(count, length * count) {
            let overlap = norm(count, 1, |other, _| inner(other, col) - f64::from(other == col));
            assert!(overlap <= PASS * unit, "orthogonality {} in vector {col} of {basis:?}", overlap / unit);
        }
    }
}

fn assert_factors((rows, cols): (usize, usize), eps: f64, a: Entries, l: Entries, u: Entries) {
    let steps = rows.min(cols);
    let error = if rows * cols * steps > FULL_CHECK_WORK {
        estimated_error((rows, cols), a, l, u)
    } else {
        let product = |row: usize, col| (0..=row.min(col)).map(|i| l(row, i) * u(i, col)).sum::<Complex64>();
        norm(rows, cols, |row, col| a(row, col) - product(row, col))
    };
    let unit = cols as f64 * eps * norm(rows, cols, a);
    assert!(error <= PASS * unit, "ratio {} for {rows} x {cols}", error / unit);
}

/// The norm of a typical column of `A - L U`, from its product with a random vector of unit length.
fn estimated_error((rows, cols): (usize, usize), a: Entries, l: Entries, u: Entries) -> f64 {
    let steps = rows.min(cols);
    let x: Vec<Complex64> = (0..cols).map(|row| random(99)(row, 0)).collect();
    let (mut ux, mut error) = (vec![Complex64::ZERO; steps], vec![Complex64::ZERO; rows]);
    for (col, x) in x.iter().enumerate() {
        (0..steps.min(col + 1)).for_each(|row| ux[row] += u(row, col) * x);
        (0..rows).for_each(|row| error[row] += a(row, col) * x);
    }
    for (col, ux) in ux.iter().enumerate() {
        (col..rows).for_each(|row| error[row] -= l(row, col) * ux);
    }
    norm(rows, 1, |row, _| error[row]) / x.iter().map(Complex64::norm_sqr).sum::<f64>().sqrt()
}
