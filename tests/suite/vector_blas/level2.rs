//! Level 2 against the system's BLAS. What a routine must not touch is NaN.

use tephrite::{BandRef, Diagonal, MatRef, PackedMut, PackedRef, Scalar, Triangle, VecRef, blas};
use tephrite_testing::{in_each_precision, nan};

use super::cases::{Case, Sizes, for_each_case};
use super::twin::Twin;
use super::{either, int, named};
use crate::support::{TRIANGLES, conjugated_if};

in_each_precision!(general_products, mirrored_products, triangular, general_updates, mirrored_updates);

const SHAPES: Sizes<(usize, usize)> = [
    &[(1, 1), (3, 70), (68, 21), (8, 1100)],
    &[(1, 300), (300, 1), (17, 16), (64, 64), (130, 257), (2100, 37), (5, 9000), (9000, 3), (516, 1030)],
    &[(2048, 3000), (3001, 2047), (1_000_003, 2), (6, 500_001)],
];
const ORDERS: Sizes<usize> = [&[1, 6, 37], &[2, 16, 33, 64, 131, 300, 600], &[1025, 2600]];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Storage {
    Dense,
    Banded,
    Packed,
}
use Storage::{Banded, Dense, Packed};

/// How we see what is stored. Fortran is told of the transposition, and gets conjugated data.
#[derive(Clone, Copy)]
struct View {
    transposed: bool,
    conjugated: bool,
}

impl View {
    fn pick(case: &mut Case) -> Self {
        Self { transposed: case.pick([false, true]), conjugated: case.pick([false, true]) }
    }

    fn letter(self) -> u8 {
        if self.transposed { b'T' } else { b'N' }
    }

    fn triangle(self, stored: Triangle) -> Triangle {
        if self.transposed { stored.transposed() } else { stored }
    }

    fn dense<T: Scalar>(self, a: MatRef<T>) -> MatRef<T> {
        conjugated_if(self.conjugated, if self.transposed { a.t() } else { a })
    }

    fn band<T: Scalar>(self, storage: MatRef<T>, rows: usize, (below, above): (usize, usize)) -> BandRef<T> {
        let a = BandRef::new(storage, rows, below, above).unwrap();
        match (self.transposed, self.conjugated) {
            (false, false) => a,
            (false, true) => a.conj(),
            (true, false) => a.t(),
            (true, true) => a.adjoint(),
        }
    }

    fn packed<T: Scalar>(self, elements: VecRef<T>, triangle: Triangle, order: usize) -> PackedRef<T> {
        let a = PackedRef::new(elements, triangle, order).unwrap();
        let a = if self.transposed { a.adjoint() } else { a };
        if self.transposed == self.conjugated { a } else { a.conj() }
    }
}

fn band<T: Scalar>(
    case: &mut Case,
    (rows, cols): (usize, usize),
    (below, above): (usize, usize),
    entry: impl Fn(usize, usize) -> T,
) -> Twin<T> {
    case.matrix((below + 1 + above, cols), |line, col| {
        (line + col).checked_sub(above).filter(|&row| row < rows).map_or(nan(), |row| entry(row, col))
    })
}

/// One triangle of a square matrix, in any storage.
struct Half<T> {
    array: Twin<T>,
    triangle: Triangle,
    order: usize,
    bandwidths: (usize, usize),
}

impl<T: Scalar> Half<T> {
    fn new(case: &mut Case, storage: Storage, order: usize, diagonal: impl Fn(usize, T) -> T) -> Self {
        let (triangle, values) = (case.pick(TRIANGLES), case.entries::<T>());
        let entry = |row, col| match row == col {
            true => diagonal(row, values(row, col)),
            false if triangle.contains(row, col) => values(row, col),
            false => nan(),
        };
        let width = case.pick([0, 1, 5, 40, order / 2, order + 2]);
        let bandwidths = if triangle == Triangle::Lower { (width, 0) } else { (0, width) };
        let array = match storage {
            Dense => case.matrix((order, order), entry),
            Banded => band(case, (order, order), bandwidths, entry),
            Packed => {
                let places = (0..order * order).map(|at| (at % order, at / order));
                case.consecutive(
                    places
                        .filter(|&(row, col)| triangle.contains(row, col))
                        .map(|(row, col)| entry(row, col))
                        .collect(),
                )
            }
        };
        Self { array, triangle, order, bandwidths }
    }

    /// Fortran's `uplo`, `n` and `k`.
    fn described(&self) -> (u8, i32, i32) {
        (
            if self.triangle == Triangle::Lower { b'L' } else { b'U' },
            int(self.order),
            int(self.bandwidths.0 + self.bandwidths.1),
        )
    }

    fn band(&self, view: View) -> BandRef<'_, T> {
        view.band(self.array.as_matrix(), self.order, self.bandwidths)
    }

    fn packed(&self, view: View) -> PackedRef<'_, T> {
        view.packed(self.array.as_vector(), self.triangle, self.order)
    }
}

fn general_products<T: Scalar>() {
    for_each_case::<T, _>(SHAPES, |case, (rows, cols)| {
        for (storage, transposed) in [(Dense, false), (Dense, true), (Banded, case.pick([false, true]))] {
            let (queue, view) = (case.queue(), View { transposed, ..View::pick(case) });
            let (alpha, beta, entry) = (case.factor::<T>(), case.factor::<T>(), case.entries());
            let (inner, outer) = if transposed { (rows, cols) } else { (cols, rows) };
            let (x, mut y, conjugates_x) = (case.vector(inner), case.vector(outer), case.pick([false, true]));
            x.conjugate_host_if(conjugates_x);
            let ours = if conjugates_x { x.as_vector().conj() } else { x.as_vector() };
            let (trans, m, n) = (view.letter(), int(rows), int(cols));
            if storage == Dense {
                let a = case.matrix((rows, cols), entry);
                blas::gemv(queue, alpha, view.dense(a.as_matrix()), ours, beta, y.as_vector_mut()).unwrap();
                a.conjugate_host_if(view.conjugated);
                () = fortran!(named::<T>("gemv"); &trans, &m, &n, &alpha, a.array(), &a.step,
                    x.array(), &x.step, &beta, y.array(), &y.step);
            } else {
                let widest = 2_000_000 / cols;
                let widths =
                    (case.pick([0, 2, 33, rows]).min(widest), case.pick([0, 1, 70, cols + 1]).min(widest));
                let (a, kl, ku) = (band(case, (rows, cols), widths, entry), int(widths.0), int(widths.1));
                blas::gbmv(
                    queue,
                    alpha,
                    view.band(a.as_matrix(), rows, widths),
                    ours,
                    beta,
                    y.as_vector_mut(),
                )
                .unwrap();
                a.conjugate_host_if(view.conjugated);
                () = fortran!(named::<T>("gbmv"); &trans, &m, &n, &kl, &ku, &alpha, a.array(), &a.step,
                    x.array(), &x.step, &beta, y.array(), &y.step);
            }
            y.assert_agrees();
        }
    });
}

fn mirrored_products<T: Scalar>() {
    for_each_case::<T, _>(ORDERS, |case, order| {
        for storage in [Dense, Banded, Packed] {
            let (queue, view, hermitian) = (case.queue(), View::pick(case), case.pick([false, true]));
            // A Hermitian diagonal keeps its imaginary parts, which must have no effect.
            let half = Half::new(case, storage, order, |_, value: T| value);
            let (alpha, beta, x, mut y) =
                (case.factor::<T>(), case.factor::<T>(), case.vector(order), case.vector(order));
            let (a, triangle, from, to) =
                (&half.array, view.triangle(half.triangle), x.as_vector(), y.as_vector_mut());
            match (storage, hermitian) {
                (Dense, false) => {
                    blas::symv(queue, triangle, alpha, view.dense(a.as_matrix()), from, beta, to)
                }
                (Dense, true) => {
                    blas::hemv(queue, triangle, alpha, view.dense(a.as_matrix()), from, beta, to)
                }
                (Banded, false) => blas::sbmv(queue, triangle, alpha, half.band(view), from, beta, to),
                (Banded, true) => blas::hbmv(queue, triangle, alpha, half.band(view), from, beta, to),
                (Packed, false) => blas::spmv(queue, alpha, half.packed(view), from, beta, to),
                (Packed, true) => blas::hpmv(queue, alpha, half.packed(view), from, beta, to),
            }
            .unwrap();
            a.conjugate_host_if(view.conjugated != (hermitian && view.transposed));
            let name = |symmetric, other| either::<T>(symmetric, if hermitian { other } else { symmetric });
            let (uplo, n, k) = half.described();
            () = match storage {
                Dense => {
                    fortran!(name("symv", "hemv"); &uplo, &n, &alpha, a.array(), &a.step,
                        x.array(), &x.step, &beta, y.array(), &y.step)
                }
                Banded => {
                    fortran!(name("sbmv", "hbmv"); &uplo, &n, &k, &alpha, a.array(), &a.step,
                        x.array(), &x.step, &beta, y.array(), &y.step)
                }
                Packed => {
                    fortran!(name("spmv", "hpmv"); &uplo, &n, &alpha, a.array(),
                        x.array(), &x.step, &beta, y.array(), &y.step)
                }
            };
            y.assert_agrees();
        }
    });
}

/// A solve undoes a product. With powers of two on the diagonal, it does so exactly.
fn triangular<T: Scalar>() {
    for_each_case::<T, _>(ORDERS, |case, order| {
        for storage in [Dense, Banded, Packed] {
            let (queue, view, diagonal) =
                (case.queue(), View::pick(case), case.pick([Diagonal::NonUnit, Diagonal::Unit]));
            let turn = if T::PRECISION.is_complex() { T::from_f64(0.0, 4.0) } else { T::from_f64(4.0, 0.0) };
            let pivots =
                if diagonal == Diagonal::Unit { [nan(); 3] } else { [T::from_f64(-2.0, 0.0), turn, T::ONE] };
            let (half, mut x) = (Half::new(case, storage, order, |i, _| pivots[i % 3]), case.vector(order));
            let (a, triangle, (uplo, n, k)) = (&half.array, view.triangle(half.triangle), half.described());
            let (trans, diag) = (view.letter(), if diagonal == Diagonal::Unit { b'U' } else { b'N' });
            a.conjugate_host_if(view.conjugated);
            for action in ["mv", "sv"] {
                let ours = x.as_vector_mut();
                match (storage, action) {
                    (Dense, "mv") => blas::trmv(queue, triangle, diagonal, view.dense(a.as_matrix()), ours),
                    (Dense, _) => blas::trsv(queue, triangle, diagonal, view.dense(a.as_matrix()), ours),
                    (Banded, "mv") => blas::tbmv(queue, triangle, diagonal, half.band(view), ours),
                    (Banded, _) => blas::tbsv(queue, triangle, diagonal, half.band(view), ours),
                    (Packed, "mv") => blas::tpmv(queue, diagonal, half.packed(view), ours),
                    (Packed, _) => blas::tpsv(queue, diagonal, half.packed(view), ours),
                }
                .unwrap();
                let name = |prefix| named::<T>(prefix) + action;
                () = match storage {
                    Dense => {
                        fortran!(name("tr"); &uplo, &trans, &diag, &n, a.array(), &a.step, x.array(), &x.step)
                    }
                    Banded => {
                        fortran!(name("tb"); &uplo, &trans, &diag, &n, &k, a.array(), &a.step,
                            x.array(), &x.step)
                    }
                    Packed => fortran!(name("tp"); &uplo, &trans, &diag, &n, a.array(), x.array(), &x.step),
                };
                x.assert_agrees();
            }
        }
    });
}

fn general_updates<T: Scalar>() {
    for_each_case::<T, _>(SHAPES, |case, (rows, cols)| {
        let (queue, alpha, entry) = (case.queue(), case.factor::<T>(), case.entries());
        let (mut a, x, y) = (case.matrix((rows, cols), entry), case.vector(rows), case.vector(cols));
        let (view, stored, left, right) = (View::pick(case), a.as_matrix_mut(), x.as_vector(), y.as_vector());
        match (view.transposed, view.conjugated) {
            (false, false) => blas::ger(queue, alpha, left, right, stored),
            (false, true) => blas::gerc(queue, alpha, left, right, stored),
            (true, false) => blas::ger(queue, alpha, right, left, stored.t()),
            (true, true) => blas::gerc(queue, alpha, right.conj(), left.conj(), stored.t()),
        }
        .unwrap();
        let name = either::<T>("ger", if view.conjugated { "gerc" } else { "geru" });
        () = fortran!(name; &int(rows), &int(cols), &alpha,
            x.array(), &x.step, y.array(), &y.step, a.array(), &a.step);
        a.assert_agrees();
    });
}

fn mirrored_updates<T: Scalar>() {
    for_each_case::<T, _>(ORDERS, |case, order| {
        for (storage, rank) in [(Dense, 1), (Dense, 2), (Packed, 1), (Packed, 2)] {
            let (queue, transposed, hermitian) =
                (case.queue(), case.pick([false, true]), case.pick([false, true]));
            let (mut half, alpha) =
                (Half::new(case, storage, order, |_, value: T| value), case.factor::<T>());
            let (x, y, (uplo, n, _)) = (case.vector(order), case.vector(order), half.described());
            // The transpose of a Hermitian update is the one with everything conjugated.
            let (factor, u, v) = match transposed && hermitian {
                true => (alpha.conj(), x.as_vector().conj(), y.as_vector().conj()),
                false => (alpha, x.as_vector(), y.as_vector()),
            };
            if storage == Dense {
                let a = half.array.as_matrix_mut();
                let (triangle, a) =
                    if transposed { (half.triangle.transposed(), a.t()) } else { (half.triangle, a) };
                match (hermitian, rank) {
                    (false, 1) => blas::syr(queue, triangle, factor, u, a),
                    (false, _) => blas::syr2(queue, triangle, factor, u, v, a),
                    (true, 1) => blas::her(queue, triangle, factor.re(), u, a),
                    (true, _) => blas::her2(queue, triangle, factor, u, v, a),
                }
            } else {
                let a = PackedMut::new(half.array.as_vector_mut(), half.triangle, order).unwrap();
                let a = if transposed { a.t() } else { a };
                match (hermitian, rank) {
                    (false, 1) => blas::spr(queue, factor, u, a),
                    (false, _) => blas::spr2(queue, factor, u, v, a),
                    (true, 1) => blas::hpr(queue, factor.re(), u, a),
                    (true, _) => blas::hpr2(queue, factor, u, v, a),
                }
            }
            .unwrap();
            let names = if storage == Dense { ["syr", "her"] } else { ["spr", "hpr"] };
            let (name, a) = (either::<T>(names[0], names[usize::from(hermitian)]), &half.array);
            // OpenBLAS's complex syr2 and spr2 mishandle negative increments.
            let (x, y, step) = (x.elements(), y.elements(), 1_i32);
            // The packed routines ignore the last argument.
            () = match rank {
                1 => fortran!(name; &uplo, &n, &alpha, &x[..], &step, a.array(), &a.step),
                _ => {
                    fortran!(name + "2"; &uplo, &n, &alpha, &x[..], &step, &y[..], &step, a.array(), &a.step)
                }
            };
            a.assert_agrees();
        }
    });
}
