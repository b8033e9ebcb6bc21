//! The SVD, and least squares of any rank. One solver stands behind both of LAPACK's drivers.

use tephrite::SingularVectors::{self, Full, Thin};
use tephrite::{
    Complex32 as C32, Complex64 as C64, Context, Error, MatMut, Op, RankRule, Real, Result, Scalar, Svd,
    lapack,
};
use tephrite_core::internal::*;
use tephrite_core::placement::Work;

use super::list;
use super::workspace::{Workspace, of_least_squares};
use crate::arguments::Order::Columns;
use crate::arguments::{Bad, Checked, Integers, leading, size};
use crate::dispatch::{Call, Run};

routines! {
    #[lapack(f32: sgesdd, f64: dgesdd)]
    fn gesdd<T: Scalar>(
        jobz: letter, m: int, n: int, a: output, lda: int, s: reals, u: output, ldu: int, vt: output, ldvt: int,
        work: output, lwork: int, _iwork: ints, info: ints
    ) {
        let jobs = match jobz {
            b'O' if m >= n => [b'O', b'S'],
            b'O' => [b'S', b'O'],
            _ => [jobz; 2],
        };
        decomposition(Driver::DivideAndConquer, jobs, (m, n), [(a, lda), (u, ldu), (vt, ldvt)], s, (work, lwork), info)
    }

    #[lapack(C32: cgesdd, C64: zgesdd)]
    fn complex_gesdd<T: Scalar>(
        jobz: letter, m: int, n: int, a: output, lda: int, s: reals, u: output, ldu: int, vt: output, ldvt: int,
        work: output, lwork: int, _rwork: reals, iwork: ints, info: ints
    ) {
        gesdd(jobz, m, n, a, lda, s, u, ldu, vt, ldvt, work, lwork, iwork, info)
    }

    #[lapack(f32: sgesvd, f64: dgesvd)]
    fn gesvd<T: Scalar>(
        jobu: letter, jobvt: letter, m: int, n: int, a: output, lda: int, s: reals, u: output, ldu: int, vt: output,
        ldvt: int, work: output, lwork: int, info: ints
    ) {
        decomposition(Driver::QrIteration, [jobu, jobvt], (m, n), [(a, lda), (u, ldu), (vt, ldvt)], s, (work, lwork), info)
    }

    #[lapack(C32: cgesvd, C64: zgesvd)]
    fn complex_gesvd<T: Scalar>(
        jobu: letter, jobvt: letter, m: int, n: int, a: output, lda: int, s: reals, u: output, ldu: int, vt: output,
        ldvt: int, work: output, lwork: int, _rwork: reals, info: ints
    ) {
        gesvd(jobu, jobvt, m, n, a, lda, s, u, ldu, vt, ldvt, work, lwork, info)
    }

    #[lapack(f32: sgelsd, f64: dgelsd)]
    fn gelsd<T: Scalar>(
        m: int, n: int, nrhs: int, a: input, lda: int, b: output, ldb: int, s: reals, rcond: reals, rank: ints,
        work: output, lwork: int, iwork: ints, info: ints
    ) {
        least_squares((m, n, nrhs), ((a, lda), (b, ldb)), (s, rcond, rank), (work, lwork), (None, iwork), info)
    }

    #[lapack(C32: cgelsd, C64: zgelsd)]
    fn complex_gelsd<T: Scalar>(
        m: int, n: int, nrhs: int, a: input, lda: int, b: output, ldb: int, s: reals, rcond: reals, rank: ints,
        work: output, lwork: int, rwork: reals, iwork: ints, info: ints
    ) {
        least_squares((m, n, nrhs), ((a, lda), (b, ldb)), (s, rcond, rank), (work, lwork), (Some(rwork), iwork), info)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Driver {
    DivideAndConquer,
    QrIteration,
}

/// The vectors that a job's letter asks for, and whether they overwrite `A`.
fn job(letter: u8, position: usize) -> Checked<(SingularVectors, bool)> {
    match letter {
        b'A' => Ok((Full, false)),
        b'S' | b'O' => Ok((Thin, letter == b'O')),
        b'N' => Ok((SingularVectors::None, false)),
        _ => Err(Bad(position)),
    }
}

/// # Safety
/// The arguments must be those of `?gesdd` or `?gesvd`.
unsafe fn decomposition<T: Scalar>(
    driver: Driver,
    [jobu, jobvt]: [u8; 2],
    (m, n): (isize, isize),
    [a, u, vt]: [(*mut T, isize); 3],
    s: *mut T::Real,
    (work, lwork): (*mut T, isize),
    info: Integers,
) -> Checked<Call<impl Run<()>>> {
    // The one has a second job, which moves the other arguments.
    let jobs = if driver == Driver::QrIteration { 2 } else { 1 };
    // SAFETY: as the caller promises. What overwrites `A` is viewed only after `A` has been read.
    unsafe {
        Workspace::of(work, lwork).driver(jobs + 11, info, move || {
            let ((left, u_is_a), (right, vt_is_a)) = (job(jobu, 1)?, job(jobvt, jobs)?);
            (!u_is_a || !vt_is_a).then_some(()).ok_or(Bad(2))?;
            let (m, n) = (size(m, jobs + 1)?, size(n, jobs + 2)?);
            let matrix = Columns.input(Op::None, (a.0, a.1), (m, n), jobs + 4)?;
            let counts = [(left, m), (right, n)].map(|(wanted, length)| wanted.count(length, m.min(n)));
            leading(u.1, if u_is_a || counts[0].is_none() { 1 } else { m }, jobs + 7)?;
            leading(vt.1, counts[1].filter(|_| !vt_is_a).unwrap_or(1), jobs + 9)?;
            let work = Work::svd::<T>((m, n), counts.map(Option::unwrap_or_default));
            Ok(([m.min(n); 3], work, move |cx: &Context| {
                let svd = Svd::factor(cx, left, right, matrix, &Default::default());
                let svd = or_no_values(svd, list(s, m.min(n)), driver == Driver::DivideAndConquer)?;
                let mut sides = [(u_is_a, svd.u(), u), (vt_is_a, svd.vh(), vt)];
                sides.sort_by_key(|&(is_a, ..)| is_a);
                for (is_a, found, own) in sides {
                    let (Some(found), (first, ld)) = (found, if is_a { a } else { own }) else { continue };
                    let place = MatMut::foreign(first, found.rows(), found.cols(), ld as usize);
                    let copied = cx.queue().copy(found, place).and_then(|()| cx.queue().finish());
                    copied.map_err(|error| if is_a { error.during_a_copy() } else { error })?;
                }
                list(s, m.min(n)).copy_from_slice(svd.values());
                Ok(())
            }))
        })
    }
}

/// # Safety
/// The arguments must be those of `?gelsd`. In a query, NumPy's `rcond` points anywhere.
unsafe fn least_squares<T: Scalar>(
    (m, n, nrhs): (isize, isize, isize),
    (a, b): ((*const T, isize), (*mut T, isize)),
    (s, rcond, rank): (*mut T::Real, *mut T::Real, Integers),
    (work, lwork): (*mut T, isize),
    (rwork, iwork): (Option<*mut T::Real>, Integers),
    info: Integers,
) -> Checked<Call<impl Run<()>>> {
    let mut workspace = Workspace::of(work, lwork);
    if workspace.is_query() {
        (workspace.rwork, workspace.iwork) = (rwork.map(|first| (first, -1)), Some((iwork, -1)));
    }
    // SAFETY: as the caller promises.
    unsafe {
        workspace.driver(12, info, move || {
            let (m, n, nrhs) = (size(m, 1)?, size(n, 2)?, size(nrhs, 3)?);
            let (a, mut b) =
                (Columns.input(Op::None, a, (m, n), 5)?, Columns.output(b, (m.max(n), nrhs), 7)?);
            let work =
                Work::least_squares::<T>((m, n), nrhs).then(Work::svd::<T>((m.min(n), m.min(n)), [0; 2]));
            // A caller may use the arrays for other work too, counting on the sizes that LAPACK would ask for.
            let least =
                if workspace.is_query() { of_least_squares::<T>((m, n), nrhs) } else { [2 * m.min(n), 1, 1] };
            Ok((least, work, move |cx: &Context| {
                let (rule, values) = (RankRule::of_gelsd::<T>(rcond.read().into()), list(s, m.min(n)));
                let found = lapack::gelsd(cx, rule, a, &mut b, Some(values), &Default::default());
                or_no_values(found, values, false).map(|found| rank.set(0, found as i64))
            }))
        })
    }
}

/// LAPACK may loop for ever on an entry that is not finite, so that is not left to the host's library. Its `info`
/// either blames `A`, or is the 1 of a failure to converge.
fn or_no_values<V, R: Real>(outcome: Result<V>, values: &mut [R], blames_a: bool) -> Result<V> {
    match outcome {
        Err(error @ (Error::NotFinite | Error::Overflow)) => {
            values.fill(R::round_from(f64::NAN));
            Err(if blames_a && error == Error::NotFinite { error } else { Error::singular(0) })
        }
        other => other,
    }
}
