//! The solution with the least norm, once what lies beyond a matrix's rank is taken for zero. Each rule has its way.

use tephrite_blas::matcopy::laset;
use tephrite_blas::{Fold, fold_rows, gemm, trsm};
use tephrite_core::internal::*;
use tephrite_core::{Context, Diagonal, Error, MatRef, Matrix, Op, Real, Result, Scalar, Side, Triangle};

use crate::host_matrix::host_copy;
use crate::lapack::{geqp3, unmqr};
use crate::qr::Householder;
use crate::svd::{Triplets, rank_of, singular_triplets};
use crate::{Factorization, SingularVectors};

/// A column that is so many times longer than another magnifies the noise in how it depends on that one.
const MAGNIFYING_RATIO: f64 = 16.0;

/// A system in host memory that is finite, in range, and not tall. Each method returns the solution and the rank.
#[derive(Clone, Copy)]
pub(super) struct Truncated<'a, T> {
    pub cx: &'a Context,
    pub a: MatRef<'a, T>,
    pub b: MatRef<'a, T>,
}

/// The `R` of `A P = Q R`, `Q' B`, and the column of `A` in each place of `A P`.
struct Pivoted<T> {
    r: Matrix<T>,
    b: Matrix<T>,
    columns: Vec<usize>,
}

impl<T: Scalar> Truncated<'_, T> {
    pub fn by_singular_values(self, cutoff: f64) -> Result<(Matrix<T>, usize)> {
        let (vh, coordinates, _) = self.in_singular_vectors(cutoff)?;
        let mut x = Matrix::zeros(vh.cols(), self.b.cols())?;
        gemm(self.cx.quiet().queue(), T::ONE, vh.view().adjoint(), &coordinates, T::ZERO, &mut x)?;
        Ok((x, vh.rows()))
    }

    pub fn by_pivoting(self, cutoff: f64) -> Result<(Matrix<T>, usize)> {
        let Pivoted { r, b, columns } = self.pivoted()?;
        let rank = well_conditioned_columns(r.view(), cutoff);
        let x = least_norm(&self.cx.quiet(), r.view().part(..rank, ..), b.view().part(..rank, ..))?;
        Ok((unpivoted(&x, &columns)?, rank))
    }

    /// The scaled columns give the rank and the equations that every best fit meets. But the norm is that of the
    /// unknowns as they are, whose units may lie far apart. So those equations are first solved for the unknowns of some
    /// long columns, as `x1 + K x2 = y`, whose solution with the least norm is then well-conditioned.
    pub fn on_unit_columns(self, noise: f64) -> Result<(Matrix<T>, usize)> {
        let (quiet, (rows, cols)) = (&self.cx.quiet(), self.a.shape());
        let lengths = fold_rows(quiet.queue(), Fold::Euclidean, None, self.a.t(), None)?;
        let unit = Matrix::from_fn(rows, cols, |row, col| over(self.a.get(row, col), lengths[col]))?;
        let (vh, coordinates, largest) = Truncated { a: unit.view(), ..self }.in_singular_vectors(noise)?;
        let (rank, weights) = (vh.rows(), preferences::<T>(&lengths));

        let weighted =
            Matrix::from_fn(rank, cols, |row, col| vh[(row, col)] * T::from_f64(weights[col], 0.0))?;
        let Pivoted { mut r, b: mut y, columns } =
            Truncated { cx: quiet, a: weighted.view(), b: coordinates.view() }.pivoted()?;
        let (r11, r12) = r.view_mut().split_cols(rank);
        for sides in [r12, y.view_mut()] {
            trsm(quiet.queue(), Side::Left, Triangle::Upper, Diagonal::NonUnit, T::ONE, r11.view(), sides)?;
        }
        let y = Matrix::from_fn(rank, y.cols(), |i, col| {
            over(y[(i, col)], lengths[columns[i]] / weights[columns[i]])
        })?;
        let system = Matrix::from_fn(rank, cols, |i, j| {
            let (basic, free) = (columns[i], columns[j]);
            let (k, ratio) =
                (over(r[(i, j)], weights[free] / weights[basic]), lengths[free] / lengths[basic]);
            match ratio > MAGNIFYING_RATIO && k.abs().into() <= noise * largest {
                _ if j < rank => T::from_f64(f64::from(i == j), 0.0),
                true => T::ZERO,
                false => T::from_f64(k.re().into() * ratio, k.im().into() * ratio),
            }
        })?;

        // Substituting makes the fit independent of the accuracy of the least norm.
        let mut x = least_norm(quiet, system.view(), y.view())?;
        let (mut basic, free) = x.view_mut().split_rows(rank);
        quiet.queue().copy(&y, &mut basic)?;
        gemm(quiet.queue(), -T::ONE, system.view().part(.., rank..), &free, T::ONE, basic)?;
        Ok((unpivoted(&x, &columns)?, rank))
    }

    /// The equations `V' x = inv(S) U' b` of the values above `cutoff` times the largest, and that value.
    fn in_singular_vectors(self, cutoff: f64) -> Result<(Matrix<T>, Matrix<T>, f64)> {
        let Triplets { values, sides, .. } = singular_triplets(self.cx, self.a, [SingularVectors::Thin; 2])?;
        let rank = rank_of(&values, cutoff);
        let [u, w] =
            sides.each_ref().map(|side| side.as_ref().expect("both were wanted").view().part(.., ..rank));
        let mut products = Matrix::zeros(rank, self.b.cols())?;
        gemm(
            self.cx.quiet().queue(),
            T::ONE,
            host_copy(self.cx, u)?.view().adjoint(),
            self.b,
            T::ZERO,
            &mut products,
        )?;
        let coordinates =
            Matrix::from_fn(rank, self.b.cols(), |row, col| over(products[(row, col)], values[row].into()))?;
        Ok((host_copy(self.cx, w.t())?, coordinates, values.first().map_or(0.0, |&value| value.into())))
    }

    fn pivoted(self) -> Result<Pivoted<T>> {
        let (mut r, mut b) = (host_copy(self.cx, self.a)?, host_copy(self.cx, self.b)?);
        let (mut columns, mut tau) = (vec![0; r.cols()], vec![T::ZERO; r.rows()]);
        geqp3(self.cx, &mut r, &mut columns, &mut tau, &Default::default())?;
        unmqr(&self.cx.quiet(), Side::Left, Op::Adjoint, &r, &tau, &mut b)?;
        let below_diagonal = r.view_mut().part(tau.len().min(1).., ..);
        laset(self.cx.queue(), Some(Triangle::Lower), T::ZERO, T::ZERO, below_diagonal)?;
        Ok(Pivoted { r, b, columns: columns.into_iter().map(|col| col as usize).collect() })
    }
}

/// Nothing over zero is zero.
fn over<T: Scalar>(entry: T, divisor: f64) -> T {
    if divisor == 0.0 {
        T::ZERO
    } else {
        T::from_f64(entry.re().into() / divisor, entry.im().into() / divisor)
    }
}

/// Weights that rise with the lengths, but lie so close that pivoting never prefers a column's noise to another column.
fn preferences<T: Scalar>(lengths: &[f64]) -> Vec<f64> {
    let longest = Fold::Largest.all(lengths);
    let shortest = lengths.iter().copied().filter(|&length| length > 0.0).fold(longest, f64::min);
    let power = (-T::Real::UNIT_ROUNDOFF.into().ln() / 3.0 / (longest.ln() - shortest.ln())).min(1.0);
    lengths
        .iter()
        .map(|&length| if length > 0.0 { (power * (length.ln() - longest.ln())).exp() } else { 0.0 })
        .collect()
}

/// For a matrix whose rows are independent.
fn least_norm<T: Scalar>(cx: &Context, a: MatRef<T>, b: MatRef<T>) -> Result<Matrix<T>> {
    let (cx, mut x) =
        (&cx.adjusted(|own| own.rank_tolerance = Some(0.0)), Matrix::zeros(a.cols(), b.cols())?);
    cx.queue().copy(b, x.view_mut().part(..a.rows(), ..))?;
    let solved = Householder::for_solving(cx, a)?.solve_in(cx, Op::None, x.view_mut());
    solved
        .map(|()| x)
        .map_err(|error| if let Error::RankDeficient { .. } = error { Error::Overflow } else { error })
}

fn unpivoted<T: Scalar>(x: &Matrix<T>, columns: &[usize]) -> Result<Matrix<T>> {
    let mut places = vec![0; columns.len()];
    columns.iter().enumerate().for_each(|(place, &col)| places[col] = place);
    Matrix::from_fn(x.rows(), x.cols(), |row, col| x[(places[row], col)])
}

/// The order of the largest leading triangle of `r` whose smallest singular value is at least `cutoff` times its largest.
///
/// Both are estimated as Bischof does, by a vector `x` for each that makes `x' R` short or long. A new column only
/// scales it and adds an entry, and the best such choice is a singular vector of a triangle of order 2.
fn well_conditioned_columns<T: Scalar>(r: MatRef<T>, cutoff: f64) -> usize {
    let (size, phase) = (
        |x: T| -> f64 { x.abs().into() },
        |x: T| if x == T::ZERO { T::ONE } else { over(x, x.abs().into()) },
    );
    if r.is_empty() || r.get(0, 0) == T::ZERO {
        return 0;
    }
    let mut extremes = [true, false].map(|is_smallest| (is_smallest, size(r.get(0, 0)), vec![T::ONE]));
    for col in 1..r.rows() {
        for (is_smallest, value, x) in &mut extremes {
            let above: T = x.iter().zip(r.column_slice(col)).map(|(x, &entry)| x.conj() * entry).sum();
            let (corner, on) = (size(above), size(r.get(col, col)));
            let larger = (*value + on).hypot(corner) / 2.0 + (*value - on).hypot(corner) / 2.0;
            let [first, corner, last] = [*value, corner, on].map(|entry| entry / larger);
            let (sine, cosine) =
                ((2.0 * corner * last).atan2(first * first + corner * corner - last * last) / 2.0).sin_cos();
            let (old, new) = if *is_smallest { (-sine, cosine) } else { (cosine, sine) };
            let scale = T::from_f64(old, 0.0) * phase(above);
            x.iter_mut().for_each(|entry| *entry *= scale);
            x.push(T::from_f64(new, 0.0) * phase(r.get(col, col)));
            *value = if *is_smallest { *value * last } else { larger };
        }
        let [(_, smallest, _), (_, largest, _)] = extremes.each_ref();
        if *smallest == 0.0 || *smallest < cutoff * largest {
            return col;
        }
    }
    r.rows()
}
