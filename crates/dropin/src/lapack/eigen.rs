//! Eigenvalues and vectors of symmetric and Hermitian matrices. One solver stands behind all of LAPACK's drivers.

use tephrite::{
    Complex32 as C32, Complex64 as C64, Context, Eigen, Error, MatMut, Op, Pencil, Real, Result, Scalar,
    Wanted, lapack,
};
use tephrite_core::internal::*;
use tephrite_core::placement::Work;

use super::workspace::{
    Lengths, Workspace, of_divide_and_conquer, of_qr_iteration, of_robust_representations,
};
use crate::arguments::Order::Columns;
use crate::arguments::{Bad, Checked, Integers, leading, size, triangle};
use crate::dispatch::{Call, Run};

routines! {
    #[lapack(f32: ssyev, f64: dsyev)]
    fn syev<T: Scalar>(
        jobz: letter, uplo: letter, n: int, a: output, lda: int, w: reals, work: output, lwork: int, info: ints
    ) {
        let workspace = Workspace::of(work, lwork);
        whole_spectrum([jobz, uplo], (n, a, lda), w, workspace, |n, _| of_qr_iteration::<T>(n), info)
    }

    #[lapack(C32: cheev, C64: zheev)]
    fn heev<T: Scalar>(
        jobz: letter, uplo: letter, n: int, a: output, lda: int, w: reals, work: output, lwork: int, _rwork: reals,
        info: ints
    ) {
        syev(jobz, uplo, n, a, lda, w, work, lwork, info)
    }

    #[lapack(f32: ssyevd, f64: dsyevd)]
    fn syevd<T: Scalar>(
        jobz: letter, uplo: letter, n: int, a: output, lda: int, w: reals, work: output, lwork: int, iwork: ints,
        liwork: int, info: ints
    ) {
        let workspace = Workspace { work: (work, lwork), rwork: None, iwork: Some((iwork, liwork)) };
        whole_spectrum([jobz, uplo], (n, a, lda), w, workspace, of_divide_and_conquer::<T>, info)
    }

    #[lapack(C32: cheevd, C64: zheevd)]
    fn heevd<T: Scalar>(
        jobz: letter, uplo: letter, n: int, a: output, lda: int, w: reals, work: output, lwork: int, rwork: reals,
        lrwork: int, iwork: ints, liwork: int, info: ints
    ) {
        let workspace = Workspace { work: (work, lwork), rwork: Some((rwork, lrwork)), iwork: Some((iwork, liwork)) };
        whole_spectrum([jobz, uplo], (n, a, lda), w, workspace, of_divide_and_conquer::<T>, info)
    }

    #[lapack(f32: ssyevr, f64: dsyevr)]
    fn syevr<T: Scalar>(
        jobz: letter, range: letter, uplo: letter, n: int, a: input, lda: int, vl: reals, vu: reals, il: ints,
        iu: ints, _abstol: reals, m: ints, w: reals, z: output, ldz: int, isuppz: ints, work: output, lwork: int,
        iwork: ints, liwork: int, info: ints
    ) {
        let workspace = Workspace { work: (work, lwork), rwork: None, iwork: Some((iwork, liwork)) };
        let subset = Subset { range, bounds: [vl, vu], indices: [il, iu] };
        part_of_spectrum([jobz, uplo], subset, (n, a, lda), Found { m, w, z, ldz, isuppz }, workspace, info)
    }

    #[lapack(C32: cheevr, C64: zheevr)]
    fn heevr<T: Scalar>(
        jobz: letter, range: letter, uplo: letter, n: int, a: input, lda: int, vl: reals, vu: reals, il: ints,
        iu: ints, _abstol: reals, m: ints, w: reals, z: output, ldz: int, isuppz: ints, work: output, lwork: int,
        rwork: reals, lrwork: int, iwork: ints, liwork: int, info: ints
    ) {
        let workspace = Workspace { work: (work, lwork), rwork: Some((rwork, lrwork)), iwork: Some((iwork, liwork)) };
        let subset = Subset { range, bounds: [vl, vu], indices: [il, iu] };
        part_of_spectrum([jobz, uplo], subset, (n, a, lda), Found { m, w, z, ldz, isuppz }, workspace, info)
    }

    #[lapack(f32: ssygvd, f64: dsygvd)]
    fn sygvd<T: Scalar>(
        itype: int, jobz: letter, uplo: letter, n: int, a: output, lda: int, b: output, ldb: int, w: reals,
        work: output, lwork: int, iwork: ints, liwork: int, info: ints
    ) {
        let workspace = Workspace { work: (work, lwork), rwork: None, iwork: Some((iwork, liwork)) };
        generalized(itype, [jobz, uplo], n, [(a, lda), (b, ldb)], w, workspace, info)
    }

    #[lapack(C32: chegvd, C64: zhegvd)]
    fn hegvd<T: Scalar>(
        itype: int, jobz: letter, uplo: letter, n: int, a: output, lda: int, b: output, ldb: int, w: reals,
        work: output, lwork: int, rwork: reals, lrwork: int, iwork: ints, liwork: int, info: ints
    ) {
        let workspace = Workspace { work: (work, lwork), rwork: Some((rwork, lrwork)), iwork: Some((iwork, liwork)) };
        generalized(itype, [jobz, uplo], n, [(a, lda), (b, ldb)], w, workspace, info)
    }
}

/// # Safety
/// The arguments must be those of `?syev` or `?syevd`, or of their Hermitian forms.
unsafe fn whole_spectrum<T: Scalar>(
    [jobz, uplo]: [u8; 2],
    (n, a, lda): (isize, *mut T, isize),
    w: *mut T::Real,
    workspace: Workspace<T>,
    least: fn(usize, bool) -> Lengths,
    info: Integers,
) -> Checked<Call<impl Run<()>>> {
    // SAFETY: as the caller promises.
    unsafe {
        eigensolver(workspace, 8, w, info, move || {
            let (vectors, triangle, n) = (wants_vectors(jobz, 1)?, triangle(uplo, 2)?, size(n, 3)?);
            let mut a = Columns.output((a, lda), (n, n), 5)?;
            let work = Work::eigen::<T>(n, if vectors { n } else { 0 });
            Ok((n, least(n, vectors), work, move |cx: &Context, values: &mut [T::Real]| {
                lapack::heevd(cx, &Wanted::all(vectors), triangle, &mut a, values, &Default::default())
            }))
        })
    }
}

/// # Safety
/// The arguments must be those of `?sygvd` or `?hegvd`.
unsafe fn generalized<T: Scalar>(
    itype: isize,
    [jobz, uplo]: [u8; 2],
    n: isize,
    [a, b]: [(*mut T, isize); 2],
    w: *mut T::Real,
    workspace: Workspace<T>,
    info: Integers,
) -> Checked<Call<impl Run<()>>> {
    // SAFETY: as the caller promises.
    unsafe {
        eigensolver(workspace, 11, w, info, move || {
            let pencil = Pencil::try_from(itype as i64).map_err(|_| Bad(1))?;
            let (vectors, triangle, n) = (wants_vectors(jobz, 2)?, triangle(uplo, 3)?, size(n, 4)?);
            let (mut a, mut b) = (Columns.output(a, (n, n), 6)?, Columns.output(b, (n, n), 8)?);
            let work = Work::generalized_eigen::<T>(n, if vectors { n } else { 0 });
            Ok((
                n,
                of_divide_and_conquer::<T>(n, vectors),
                work,
                move |cx: &Context, values: &mut [T::Real]| {
                    let wanted = Wanted::all(vectors);
                    lapack::hegvd(cx, pencil, &wanted, triangle, &mut a, &mut b, values, &Default::default())
                },
            ))
        })
    }
}

/// `?syevr`'s choice of values. What `range` does not name is not read.
struct Subset<R> {
    range: u8,
    bounds: [*mut R; 2],
    indices: [Integers; 2],
}

impl<R: Real> Subset<R> {
    /// Narrows `all`, and says how many values are left if that is known beforehand.
    ///
    /// # Safety
    /// The arguments that `range` names must be readable.
    unsafe fn of(&self, all: Wanted, n: usize) -> Checked<(Wanted, Option<usize>)> {
        match self.range {
            b'V' if n > 0 => {
                // SAFETY: as the caller promises.
                let [low, high]: [f64; 2] = self.bounds.map(|bound| unsafe { bound.read() }.into());
                if low < high { Ok((all.between(low, high), None)) } else { Err(Bad(8)) }
            }
            b'I' => {
                // SAFETY: as the caller promises.
                let ([first, last], n) = (self.indices.map(|index| unsafe { index.get(0) }), n as i64);
                let first = (1..=n.max(1)).contains(&first).then_some(first).ok_or(Bad(9))?;
                let last = (first.min(n)..=n).contains(&last).then_some(last).ok_or(Bad(10))?;
                let indices = first as usize - 1..last as usize;
                Ok((all.indices(indices.clone()), Some(indices.len())))
            }
            _ => Ok((all, Some(n))),
        }
    }
}

/// Where `?syevr` leaves its results.
struct Found<T: Scalar> {
    m: Integers,
    w: *mut T::Real,
    z: *mut T,
    ldz: isize,
    isuppz: Integers,
}

/// # Safety
/// The arguments must be those of `?syevr` or `?heevr`.
unsafe fn part_of_spectrum<T: Scalar>(
    [jobz, uplo]: [u8; 2],
    subset: Subset<T::Real>,
    (n, a, lda): (isize, *const T, isize),
    Found { m, w, z, ldz, isuppz }: Found<T>,
    workspace: Workspace<T>,
    info: Integers,
) -> Checked<Call<impl Run<()>>> {
    // SAFETY: as the caller promises. `z` is viewed only once the number of its columns is known.
    unsafe {
        eigensolver(workspace, 18, w, info, move || {
            let vectors = wants_vectors(jobz, 1)?;
            b"AVI".contains(&subset.range).then_some(()).ok_or(Bad(2))?;
            let (triangle, n) = (triangle(uplo, 3)?, size(n, 4)?);
            let a = Columns.input(Op::None, (a, lda), (n, n), 6)?;
            let (wanted, count) = subset.of(Wanted::all(vectors), n)?;
            let ldz = leading(ldz, if vectors { n } else { 1 }, 15)?;
            let work = Work::eigen::<T>(n, if vectors { count.unwrap_or(n) } else { 0 });
            Ok((n, of_robust_representations::<T>(n), work, move |cx: &Context, values: &mut [T::Real]| {
                m.set(0, 0);
                let eigen = Eigen::factor(cx, &wanted, triangle, a, &Default::default())?;
                let found = eigen.values().len();
                if let Some(vectors) = eigen.vectors() {
                    cx.queue().copy(vectors, MatMut::foreign(z, n, found, ldz))?;
                    cx.queue().finish()?;
                }
                // LAPACK gives supports only with all the vectors, and otherwise callers bring no room for them.
                for vector in (0..n).filter(|_| vectors && count == Some(n)) {
                    isuppz.set(2 * vector, 1);
                    isuppz.set(2 * vector + 1, n as i64);
                }
                values[..found].copy_from_slice(eigen.values());
                m.set(0, found as i64);
                Ok(found)
            }))
        })
    }
}

fn wants_vectors(jobz: u8, position: usize) -> Checked<bool> {
    b"NV".contains(&jobz).then_some(jobz == b'V').ok_or(Bad(position))
}

/// A [`Workspace::driver`] that stores values. `describe` returns the order, the least workspace,
/// the work, and a solver that says how many values it has found.
///
/// # Safety
/// `w` must have room for all values. It, the workspace and `info` must be writable until the call has been made.
unsafe fn eigensolver<T: Scalar, F: FnMut(&Context, &mut [T::Real]) -> Result<usize>>(
    workspace: Workspace<T>,
    position: usize,
    w: *mut T::Real,
    info: Integers,
    describe: impl FnOnce() -> Checked<(usize, Lengths, Work, F)>,
) -> Checked<Call<impl Run<()>>> {
    // SAFETY: as the caller promises.
    let store = move |values: &[T::Real]| (0..).zip(values).for_each(|(i, &x)| unsafe { w.add(i).write(x) });
    let checked = move || {
        let (n, least, work, mut solve) = describe()?;
        Ok((least, work, move |cx: &Context| {
            let mut values = vec![T::Real::round_from(f64::NAN); n];
            match solve(cx, &mut values) {
                Ok(count) => store(&values[..count]),
                // `info` counts from 1, so these give LAPACK's n + i, and its 1 for a failure to converge.
                Err(Error::NotPositiveDefinite { column, .. }) => {
                    Err(Error::not_positive_definite(n + column))?
                }
                Err(Error::NotFinite | Error::Overflow) => {
                    store(&values);
                    Err(Error::singular(0))?
                }
                Err(other) => Err(other)?,
            }
            Ok(())
        }))
    };
    // SAFETY: as the caller promises.
    unsafe { workspace.driver(position, info, checked) }
}
