//! The workspace of LAPACK's routines. We use none of it, but check and report its size as LAPACK does.

use tephrite::{Context, Scalar};
use tephrite_core::placement::Work;

use super::driver;
use crate::arguments::{Bad, Checked, Integers};
use crate::dispatch::{Call, Run};

/// The least lengths of `work`, `rwork` and `iwork`.
pub type Lengths = [usize; 3];

/// The arrays that a routine takes, each with its length. They follow each other in its arguments.
#[derive(Clone, Copy)]
pub struct Workspace<T: Scalar> {
    pub work: (*mut T, isize),
    pub rwork: Option<(*mut T::Real, isize)>,
    pub iwork: Option<(Integers, isize)>,
}

impl<T: Scalar> Workspace<T> {
    /// With no array of another type whose length is given.
    pub fn of(work: *mut T, lwork: isize) -> Self {
        Self { work: (work, lwork), rwork: None, iwork: None }
    }

    /// A [`driver`] whose `lwork` has this position. `describe` also returns the least lengths.
    ///
    /// # Safety
    /// `info` and the first element of each array must be writable until the call has been made.
    pub unsafe fn driver<F: Run<()>>(
        self,
        position: usize,
        info: Integers,
        describe: impl FnOnce() -> Checked<(Lengths, Work, F)>,
    ) -> Checked<Call<impl Run<()>>> {
        let checked = move || {
            let (least, work, mut run) = describe()?;
            self.check(least, position)?;
            Ok((work, move |cx: &Context| {
                // SAFETY: as the caller promises.
                unsafe { self.report(least) };
                if self.is_query() { Ok(()) } else { run(cx) }
            }))
        };
        // SAFETY: as the caller promises.
        let call = unsafe { driver(info, checked) }?;
        // The host's library answers a query, because it may get the call that follows.
        Ok(Call { work: call.work.filter(|_| !self.is_query()), ..call })
    }

    fn lengths(self) -> [Option<isize>; 3] {
        [Some(self.work.1), self.rwork.map(|(_, length)| length), self.iwork.map(|(_, length)| length)]
    }

    pub fn is_query(self) -> bool {
        self.lengths().contains(&Some(-1))
    }

    fn check(self, least: Lengths, position: usize) -> Checked<()> {
        let mut given =
            self.lengths().into_iter().zip(least).filter_map(|(given, least)| Some((given?, least)));
        match given.position(|(given, least)| given < 1 || (given as usize) < least) {
            Some(nth) if !self.is_query() => Err(Bad(position + 2 * nth)),
            _ => Ok(()),
        }
    }

    /// Puts each length at the start of its array. A program may bring that much next time, to the host's library, so
    /// it is never less than it has brought now.
    ///
    /// # Safety
    /// The first element of each array must be writable.
    unsafe fn report(self, least: Lengths) {
        let brought = |nth: usize| self.lengths()[nth].filter(|_| !self.is_query());
        let [work, rwork, iwork] =
            [0, 1, 2].map(|nth| least[nth].max(brought(nth).unwrap_or(1) as usize).max(1));
        // SAFETY: as the caller promises.
        unsafe {
            self.work.0.write(rounded_up(work));
            self.rwork.inspect(|(first, _)| first.write(rounded_up(rwork)));
            self.iwork.inspect(|(first, _)| first.set(0, iwork as i64));
        }
    }
}

/// The nearest single-precision number may be too small a length.
fn rounded_up<T: Scalar>(length: usize) -> T {
    let single = length as f32;
    let single = if (single as usize) < length { single.next_up() } else { single };
    T::from_f64(if T::PRECISION.is_double() { length as f64 } else { single.into() }, 0.0)
}

/// Of `?syev` and `?heev`.
pub fn of_qr_iteration<T: Scalar>(n: usize) -> Lengths {
    [n.saturating_mul(if T::PRECISION.is_complex() { 2 } else { 3 }).saturating_sub(1), 1, 1]
}

/// Of `?syevd`, `?heevd`, `?sygvd` and `?hegvd`.
pub fn of_divide_and_conquer<T: Scalar>(n: usize, vectors: bool) -> Lengths {
    match (T::PRECISION.is_complex(), vectors) {
        _ if n <= 1 => [1; 3],
        (false, false) => [2 * n + 1, 1, 1],
        (false, true) => [1 + 6 * n + 2 * n * n, 1, 3 + 5 * n],
        (true, false) => [n + 1, n, 1],
        (true, true) => [2 * n + n * n, 1 + 5 * n + 2 * n * n, 3 + 5 * n],
    }
}

/// Of `?syevr` and `?heevr`.
pub fn of_robust_representations<T: Scalar>(n: usize) -> Lengths {
    [if T::PRECISION.is_complex() { 2 * n } else { 26 * n }, 24 * n, 10 * n]
}

/// What LAPACK documents for `?gelsd`, with its usual size of the smallest subproblems.
pub fn of_least_squares<T: Scalar>((rows, cols): (usize, usize), sides: usize) -> Lengths {
    const LEAF: usize = 25;
    let n = rows.min(cols);
    let levels = (n / (LEAF + 1)).checked_ilog2().map_or(0, |level| level as usize + 1);
    let (reals, integers) = (n * (2 * LEAF + 8 * levels) + (LEAF + 1).pow(2), n * (3 * levels + 11));
    match T::PRECISION.is_complex() {
        false => [reals + n * (12 + sides) + rows.max(cols), 1, integers],
        true => [
            n * (2 + sides) + rows.max(cols),
            reals + 10 * n + 3 * LEAF * sides + (cols + 2) * (1 + sides),
            integers,
        ],
    }
}
