//! QR, with and without pivoting, and least squares of full rank.

use tephrite::{
    Complex32 as C32, Complex64 as C64, Context, Error, MatRef, Op, QrOptions, Scalar, Side, blas, lapack,
};
use tephrite_core::placement::Work;

use super::workspace::Workspace;
use super::{list, no_number};
use crate::arguments::Order::Columns;
use crate::arguments::{Bad, Checked, op, side, size};

routines! {
    #[lapack(f32: sgeqrf, f64: dgeqrf, C32: cgeqrf, C64: zgeqrf)]
    fn geqrf<T: Scalar>(m: int, n: int, a: output, lda: int, tau: output, work: output, lwork: int, info: ints) {
        Workspace::of(work, lwork).driver(7, info, move || {
            let (m, n) = (size(m, 1)?, size(n, 2)?);
            let mut a = Columns.output((a, lda), (m, n), 4)?;
            let run = move |cx: &Context| lapack::geqrf(cx, &mut a, list(tau, m.min(n)), &Default::default());
            Ok(([if m == 0 { 1 } else { n }; 3], Work::qr::<T>((m, n)), run))
        })
    }

    #[lapack(f32: sgeqp3, f64: dgeqp3)]
    fn geqp3<T: Scalar>(
        m: int, n: int, a: output, lda: int, jpvt: ints, tau: output, work: output, lwork: int, info: ints
    ) {
        Workspace::of(work, lwork).driver(8, info, move || {
            let (m, n) = (size(m, 1)?, size(n, 2)?);
            let mut a = Columns.output((a, lda), (m, n), 4)?;
            let least = if m == 0 { 1 } else if T::PRECISION.is_complex() { n + 1 } else { 3 * n + 1 };
            Ok(([least; 3], Work::pivoted_qr::<T>((m, n)), move |cx: &Context| {
                let (mut columns, tau) = (Vec::from_iter((0..n).map(|col| u32::from(jpvt.get(col) != 0))), list(tau, m.min(n)));
                match lapack::geqp3_leading(cx, &mut a, &mut columns, tau, &Default::default()) {
                    Err(Error::NotFinite) => {
                        no_number(cx, a.view_mut())?;
                        columns = Vec::from_iter(0..n as u32);
                    }
                    Ok(()) | Err(Error::Overflow) => {}
                    Err(error) => return Err(error),
                }
                columns.iter().enumerate().for_each(|(place, &col)| jpvt.set(place, i64::from(col) + 1));
                Ok(())
            }))
        })
    }

    #[lapack(C32: cgeqp3, C64: zgeqp3)]
    fn complex_geqp3<T: Scalar>(
        m: int, n: int, a: output, lda: int, jpvt: ints, tau: output, work: output, lwork: int, _rwork: reals, info: ints
    ) {
        geqp3(m, n, a, lda, jpvt, tau, work, lwork, info)
    }

    #[lapack(f32: sorgqr, f64: dorgqr, C32: cungqr, C64: zungqr)]
    fn ungqr<T: Scalar>(m: int, n: int, k: int, a: output, lda: int, tau: input, work: output, lwork: int, info: ints) {
        Workspace::of(work, lwork).driver(8, info, move || {
            let m = size(m, 1)?;
            let n = at_most(n, m, 2)?;
            let (k, mut a) = (at_most(k, n, 3)?, Columns.output((a, lda), (m, n), 5)?);
            let run = move |cx: &Context| lapack::ungqr(cx, &mut a, &factors(tau, k));
            // The columns wait for no panel.
            Ok(([n; 3], Work::reflecting::<T>((m, k), n), run))
        })
    }

    #[lapack(f32: sormqr, f64: dormqr, C32: cunmqr, C64: zunmqr)]
    fn unmqr<T: Scalar>(
        which: letter, trans: letter, m: int, n: int, k: int, a: input, lda: int, tau: input, c: output, ldc: int,
        work: output, lwork: int, info: ints
    ) {
        Workspace::of(work, lwork).driver(12, info, move || {
            let (side, op, m, n) = (side(which, 1)?, none_or_adjoint::<T>(trans, 2)?, size(m, 3)?, size(n, 4)?);
            let (length, lines) = if side == Side::Left { (m, n) } else { (n, m) };
            let k = at_most(k, length, 5)?;
            let (a, mut c) = (Columns.input(Op::None, (a, lda), (length, k), 7)?, Columns.output((c, ldc), (m, n), 10)?);
            let run = move |cx: &Context| lapack::unmqr(cx, side, op, a, &factors(tau, k), &mut c);
            Ok(([lines; 3], Work::reflecting::<T>((length, k), lines), run))
        })
    }

    #[lapack(f32: sgels, f64: dgels, C32: cgels, C64: zgels)]
    fn gels<T: Scalar>(
        trans: letter, m: int, n: int, nrhs: int, a: output, lda: int, b: output, ldb: int, work: output, lwork: int,
        info: ints
    ) {
        Workspace::of(work, lwork).driver(10, info, move || {
            let (op, m, n, nrhs) = (none_or_adjoint::<T>(trans, 1)?, size(m, 2)?, size(n, 3)?, size(nrhs, 4)?);
            let (mut a, mut b) = (Columns.output((a, lda), (m, n), 6)?, Columns.output((b, ldb), (m.max(n), nrhs), 8)?);
            Ok(([m.min(n) + m.min(n).max(nrhs); 3], Work::least_squares::<T>((m, n), nrhs), move |cx: &Context| {
                if nrhs == 0 || is_zero(a.view()) {
                    return blas::laset(Context::host().queue(), None, T::ZERO, T::ZERO, &mut b);
                }
                // LAPACK refuses only an exact zero on the diagonal.
                lapack::gels(cx, op, &mut a, &mut b, &QrOptions::default().rank_tolerance(0.0))
            }))
        })
    }
}

fn at_most(value: isize, most: usize, position: usize) -> Checked<usize> {
    size(value, position).ok().filter(|&value| value <= most).ok_or(Bad(position))
}

/// The adjoint is `T` in the real routines, and `C` in the complex ones.
fn none_or_adjoint<T: Scalar>(trans: u8, position: usize) -> Checked<Op> {
    let other = if T::PRECISION.is_complex() { Op::Transpose } else { Op::Adjoint };
    op(trans, position).ok().filter(|&op| op != other).ok_or(Bad(position))
}

/// # Safety
/// `tau` must have so many entries.
unsafe fn factors<T: Scalar>(tau: *const T, count: usize) -> Vec<T> {
    // SAFETY: as the caller promises.
    (0..count).map(|nth| unsafe { tau.add(nth).read() }).collect()
}

fn is_zero<T: Scalar>(a: MatRef<T>) -> bool {
    a.is_empty() || (0..a.cols()).all(|col| a.column_slice(col).iter().all(|&entry| entry == T::ZERO))
}
