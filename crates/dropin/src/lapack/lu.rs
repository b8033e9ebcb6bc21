//! General matrices.

use tephrite::{Complex32 as C32, Complex64 as C64, Context, Error, MatMut, Op, Result, Scalar, lapack};
use tephrite_core::internal::*;
use tephrite_core::placement::Work;

use super::workspace::Workspace;
use super::{driver, factoring, no_number, solving};
use crate::arguments::Order::Columns;
use crate::arguments::{Integers, op, size};

routines! {
    #[lapack(f32: sgetrf, f64: dgetrf, C32: cgetrf, C64: zgetrf)]
    fn getrf<T: Scalar>(m: int, n: int, a: output, lda: int, ipiv: ints, info: ints) {
        driver(info, move || {
            let (m, n) = (size(m, 1)?, size(n, 2)?);
            let (mut a, steps) = (Columns.output((a, lda), (m, n), 4)?, m.min(n));
            Ok((Work::factorization::<T>((m, n), 1.0).streaming(m), move |cx: &Context| {
                Pivots(ipiv, steps).found_by(|pivots| {
                    let zero_pivot = lapack::getrf(cx, &mut a, pivots, &Default::default())?;
                    zero_pivot.map_or(Ok(()), |column| Err(Error::singular(column)))
                })
            }))
        })
    }

    #[lapack(f32: sgetrs, f64: dgetrs, C32: cgetrs, C64: zgetrs)]
    fn getrs<T: Scalar>(
        trans: letter, n: int, nrhs: int, a: input, lda: int, ipiv: ints, b: output, ldb: int, info: ints
    ) {
        driver(info, move || {
            let (op, n, nrhs) = (op(trans, 1)?, size(n, 2)?, size(nrhs, 3)?);
            let (a, mut b) = (Columns.input(Op::None, (a, lda), (n, n), 5)?, Columns.output((b, ldb), (n, nrhs), 8)?);
            Ok((solving::<T>(n, nrhs), move |cx: &Context| {
                dividing_by_zero(cx, &mut b, |b| lapack::getrs(cx, op, a, &Pivots(ipiv, n).read()?, b))
            }))
        })
    }

    #[lapack(f32: sgesv, f64: dgesv, C32: cgesv, C64: zgesv)]
    fn gesv<T: Scalar>(n: int, nrhs: int, a: output, lda: int, ipiv: ints, b: output, ldb: int, info: ints) {
        driver(info, move || {
            let (n, nrhs) = (size(n, 1)?, size(nrhs, 2)?);
            let (mut a, mut b) = (Columns.output((a, lda), (n, n), 4)?, Columns.output((b, ldb), (n, nrhs), 7)?);
            Ok((factoring::<T>(1.0, n, nrhs), move |cx: &Context| {
                Pivots(ipiv, n).found_by(|pivots| lapack::gesv(cx, &mut a, pivots, &mut b, &Default::default()))
            }))
        })
    }

    #[lapack(f32: sgetri, f64: dgetri, C32: cgetri, C64: zgetri)]
    fn getri<T: Scalar>(n: int, a: output, lda: int, ipiv: ints, work: output, lwork: int, info: ints) {
        Workspace::of(work, lwork).driver(6, info, move || {
            let n = size(n, 1)?;
            let mut a = Columns.output((a, lda), (n, n), 3)?;
            Ok(([n; 3], Work::factorization::<T>((n, n), 2.0), move |cx: &Context| {
                lapack::getri(cx, &mut a, &Pivots(ipiv, n).read()?, &Default::default())
            }))
        })
    }
}

/// Solves as LAPACK does, which does not look for a zero pivot, and divides by it.
pub(super) fn dividing_by_zero<T: Scalar>(
    cx: &Context,
    b: &mut MatMut<T>,
    solve: impl FnOnce(MatMut<T>) -> Result<()>,
) -> Result<()> {
    if b.is_empty() {
        return Ok(());
    }
    match solve(b.view_mut()) {
        Err(Error::Singular { .. }) => no_number(cx, b.view_mut()),
        outcome => outcome,
    }
}

/// The caller's `ipiv` and its length. Only the routines make one, of arguments that they were promised.
#[derive(Clone, Copy)]
pub(super) struct Pivots(pub Integers, pub usize);

impl Pivots {
    /// Counted from 0.
    fn read(self) -> Result<Vec<u32>> {
        // SAFETY: `ipiv` has this length.
        let rows = (0..self.1).map(|i| unsafe { self.0.get(i) });
        let pivots = rows.map(|row| (1..=self.1 as i64).contains(&row).then(|| row as u32 - 1));
        pivots
            .collect::<Option<_>>()
            .ok_or_else(|| Error::InvalidArgument("ipiv names a row outside the matrix".into()))
    }

    /// Those of LDL, as they are. One that does not fit becomes 0, which is no row either.
    pub fn signed(self) -> Vec<i32> {
        // SAFETY: `ipiv` has this length.
        (0..self.1).map(|i| i32::try_from(unsafe { self.0.get(i) }).unwrap_or(0)).collect()
    }

    /// Stores the pivots of an LU that has run to its end.
    pub fn found_by<R>(self, factor: impl FnOnce(&mut [u32]) -> Result<R>) -> Result<R> {
        self.stored_as(|pivot| i64::from(pivot) + 1, factor)
    }

    /// The same for any factorization, given how LAPACK counts its pivots.
    pub fn stored_as<P: Copy + Default, R>(
        self,
        counted: fn(P) -> i64,
        factor: impl FnOnce(&mut [P]) -> Result<R>,
    ) -> Result<R> {
        let mut pivots = vec![P::default(); self.1];
        let outcome = factor(&mut pivots);
        if let Ok(_) | Err(Error::Singular { .. } | Error::Overflow) = outcome {
            // SAFETY: `ipiv` has this length.
            pivots.iter().enumerate().for_each(|(i, &pivot)| unsafe { self.0.set(i, counted(pivot)) });
        }
        outcome
    }
}
