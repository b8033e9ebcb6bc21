//! LDL in LAPACK's layout. Its `U D U'` is the `L D L'` of the matrix whose rows and columns run backwards.

use tephrite_blas::{Finiteness, is_finite, reverse_lower};
use tephrite_core::Triangle::{Lower, Upper};
use tephrite_core::internal::*;
use tephrite_core::placement::Work;
use tephrite_core::{
    Context, Error, LdlOptions, MatMut, MatRef, Op, Result, Scalar, Symmetry, Triangle, ensure_shape,
};
use tephrite_host::{Pivot, PivotKind, Pivoting};

use super::factor::{Factoring, Panels, work};
use super::factors::{LdlFactors, Pivoted, copy_of_lower};
use super::middle::Middle;
use crate::checks::{ensure_square, ensure_system};
use crate::flushing::clear_of_flushing;
use crate::range::watching_range;
use crate::site::{Site, any_on_device, in_one_turn};
use crate::{Factorization, Inertia};

/// What [`sytrf`] and [`hetrf`] find beside the factors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LdlOutcome {
    /// The column of the first pivot that is exactly zero: LAPACK's `info` less one.
    pub zero_pivot: Option<usize>,
    /// That of a finite matrix that is real or Hermitian.
    pub inertia: Option<Inertia>,
}

macro_rules! routines {
    ($symmetry:ident, $trf:ident, $trs:ident, $sv:ident) => {
        #[doc = concat!("Overwrites a triangle of a ", stringify!($symmetry), " matrix with the factors of `L D L'` or `U D U'`.")]
        ///
        /// The other triangle has no effect, and stays as it is. The pivots are exactly LAPACK's `ipiv`: they count
        /// from 1, as a pair's are negative. A singular matrix is factored to the end.
        pub fn $trf<'a, T: Scalar>(
            cx: &Context,
            triangle: Triangle,
            a: impl Into<MatMut<'a, T>>,
            pivots: &mut [i32],
            options: &LdlOptions,
        ) -> Result<LdlOutcome> {
            factor(&cx.for_call(options)?, (Symmetry::$symmetry, triangle), a.into(), pivots)
        }

        #[doc = concat!("Overwrites `B` with the `X` of `A X = B`, given what [`", stringify!($trf), "`] made of `A`.")]
        ///
        /// A zero pivot is [`Error::Singular`], and leaves `B` as it was. Each call reorders a copy of the factors,
        /// which [`Ldl`](crate::Ldl) does only once.
        pub fn $trs<'a, T: Scalar>(
            cx: &Context,
            triangle: Triangle,
            factors: impl Into<MatRef<'a, T>>,
            pivots: &[i32],
            b: impl Into<MatMut<'a, T>>,
        ) -> Result<()> {
            solve(cx, (Symmetry::$symmetry, triangle), factors.into(), pivots, b.into())
        }

        #[doc = concat!("[`", stringify!($trf), "`], then [`", stringify!($trs), "`].")]
        /// For a singular matrix, `A` and `pivots` still hold the factorization.
        pub fn $sv<'a, T: Scalar>(
            cx: &Context,
            triangle: Triangle,
            a: impl Into<MatMut<'a, T>>,
            pivots: &mut [i32],
            b: impl Into<MatMut<'a, T>>,
            options: &LdlOptions,
        ) -> Result<LdlOutcome> {
            factor_and_solve(&cx.for_call(options)?, (Symmetry::$symmetry, triangle), a.into(), pivots, b.into())
        }
    };
}

routines!(Symmetric, sytrf, sytrs, sysv);
routines!(Hermitian, hetrf, hetrs, hesv);

/// The inertia of a real or Hermitian matrix, given what [`hetrf`] made of it. Factors that are not finite have none,
/// and are [`Error::NotFinite`].
pub fn heinertia<'a, T: Scalar>(
    cx: &Context,
    triangle: Triangle,
    factors: impl Into<MatRef<'a, T>>,
    pivots: &[i32],
) -> Result<Inertia> {
    let factors = factors.into();
    ensure_pivots_fit(factors, pivots)?;
    let mut pivots = decoded(triangle, &pivots[..factors.rows()])?;
    if triangle == Upper {
        // Read forwards, each pair starts with its second column.
        pivots.reverse();
        pivots.iter_mut().for_each(|pivot| {
            pivot.kind = if pivot.kind == PivotKind::Second { PivotKind::First } else { PivotKind::Single }
        });
    }
    let lower = if triangle == Upper { factors.t() } else { factors };
    Middle::of(cx.queue(), Symmetry::Hermitian, lower, &pivots)?.inertia().ok_or(Error::NotFinite)
}

type Form = (Symmetry, Triangle);

fn ensure_pivots_fit<T: Scalar>(a: MatRef<T>, pivots: &[i32]) -> Result<()> {
    ensure_square(a)?;
    ensure_shape!(
        pivots.len() >= a.rows(),
        "{a:?} has {} pivots, but there is room for {}",
        a.rows(),
        pivots.len()
    );
    Ok(())
}

/// An index of a matrix of this order, as that of the lower triangle that stands for this one, or the other way.
fn seen_as_lower(triangle: Triangle, order: usize) -> impl Fn(usize) -> usize {
    move |index| if triangle == Lower { index } else { order - 1 - index }
}

fn factor<T: Scalar>(
    cx: &Context,
    (symmetry, triangle): Form,
    a: MatMut<T>,
    ipiv: &mut [i32],
) -> Result<LdlOutcome> {
    ensure_pivots_fit(a.view(), ipiv).and_then(|()| any_on_device(cx, &[a.view()]))?;
    let cx = &clear_of_flushing(cx, (Some(triangle), a.view()), None)?;
    let (order, is_upper) = (a.rows(), triangle == Upper);
    let mut a = if is_upper { a.t() } else { a };
    let (pivots, middle, has_overflowed) = Site::run::<T, _>(cx, work(a.view()), |site| {
        let factoring = Factoring::new(cx, site, Pivoting { symmetry, prefers_last: is_upper }, order)?;
        let reverse = |a: MatMut<T>| if is_upper { reverse_lower(site.queue, a) } else { Ok(()) };
        site.changing((Some(Lower), a.view_mut()), |mut a| {
            let mut before = Finiteness::default();
            before.add(site.queue, Some(Lower), a.view())?;
            reverse(a.view_mut())?;
            let panels = factoring.run(site.queue, a.view_mut())?;
            let middle = Middle::of(site.queue, symmetry, a.view(), &panels.pivots)?;
            panels.to_lapack(site.queue, a.view_mut()).and_then(|()| reverse(a))?;
            // Whatever overflows reaches D.
            let has_overflowed = !middle.is_finite() && before.holds(site.queue)?;
            Ok((panels.pivots, middle, has_overflowed))
        })
    })?;
    let index = seen_as_lower(triangle, order);
    for (col, pivot) in pivots.iter().enumerate() {
        let counted = |pivot: &Pivot| index(pivot.row as usize) as i32 + 1;
        ipiv[index(col)] = match pivot.kind {
            PivotKind::Single => counted(pivot),
            PivotKind::First => -counted(&pivots[col + 1]),
            PivotKind::Second => -counted(pivot),
        };
    }
    let outcome = LdlOutcome { zero_pivot: middle.first_zero().map(index), inertia: middle.inertia() };
    if has_overflowed { Err(Error::Overflow) } else { Ok(outcome) }
}

/// The pivots of the lower triangle that stands for this one.
fn decoded(triangle: Triangle, ipiv: &[i32]) -> Result<Vec<Pivot>> {
    let (order, index, mut pivots) = (ipiv.len(), seen_as_lower(triangle, ipiv.len()), Vec::new());
    while pivots.len() < order {
        let (col, code) = (pivots.len(), ipiv[index(pivots.len())]);
        let (last, counted) = (col + usize::from(code < 0), code.unsigned_abs() as usize);
        let is_valid =
            (1..=order).contains(&counted) && index(counted - 1) >= last && ipiv[index(last)] == code;
        if !is_valid {
            let place = index(col);
            return Err(Error::InvalidArgument(format!(
                "the pivot {code} at index {place} is none that sytrf gives"
            )));
        }
        pivots.extend((code < 0).then_some(Pivot { row: col as u32, kind: PivotKind::First }));
        let kind = if code < 0 { PivotKind::Second } else { PivotKind::Single };
        pivots.push(Pivot { row: index(counted - 1) as u32, kind });
    }
    Ok(pivots)
}

fn solving<T: Scalar>(a: MatRef<T>, b: MatRef<T>) -> Work {
    let (order, cols) = (a.rows() as f64, b.cols() as f64);
    Work::new::<T>(order * order * cols, order * (order + cols)).returning(order * cols)
}

fn solve<T: Scalar>(
    cx: &Context,
    (symmetry, triangle): Form,
    stored: MatRef<T>,
    ipiv: &[i32],
    mut b: MatMut<T>,
) -> Result<()> {
    ensure_system(stored, b.view()).and_then(|()| ensure_pivots_fit(stored, ipiv))?;
    let (pivots, is_reversed) = (decoded(triangle, &ipiv[..stored.rows()])?, triangle == Upper);
    let cx = &clear_of_flushing(cx, (None, stored.diagonal().as_column()), Some(b.view()))?;
    let work = solving(stored, b.view()).on_device(any_on_device(cx, &[stored, b.view()])?);
    Site::run::<T, _>(cx, work, |site| {
        let mut l = copy_of_lower(site, if is_reversed { stored.t() } else { stored })?;
        if is_reversed {
            reverse_lower(site.queue, l.view_mut())?;
        }
        let panels = Panels::from_lapack(site.queue, pivots.clone(), l.view_mut())?;
        let rest = Pivoted { is_reversed, ..Pivoted::completing(site, symmetry, &panels, l.view_mut())? };
        let (factors, was_finite) =
            (LdlFactors { l: l.view(), rest: &rest }, || is_finite(site.queue, Some(triangle), stored));
        let there = cx.adjusted(|settings| settings.placement = site.queue.settings().placement);
        watching_range(site.queue, (None, b.view_mut()), was_finite, |b| factors.divide(&there, Op::None, b))
    })
}

fn factor_and_solve<T: Scalar>(
    cx: &Context,
    form: Form,
    mut a: MatMut<T>,
    ipiv: &mut [i32],
    b: MatMut<T>,
) -> Result<LdlOutcome> {
    ensure_system(a.view(), b.view()).and_then(|()| cx.queue().ensure_reachable(b.view()))?;
    let cx = &clear_of_flushing(cx, (Some(form.1), a.view()), Some(b.view()))?;
    let (factoring, both) = (work(a.view()), work(a.view()).then(solving(a.view(), b.view())));
    let share = factoring.flops() / both.flops().max(1.0);
    in_one_turn::<T, _>(cx, both, || {
        let outcome = factor(&cx.stage(0.0..share), form, a.view_mut(), ipiv)?;
        outcome.zero_pivot.map_or(Ok(()), |column| Err(Error::singular(column)))?;
        let finishing = cx.stage(share..1.0).adjusted(|settings| settings.must_finish = true);
        solve(&finishing, form, a.view(), ipiv, b).map_err(Error::after_writing)?;
        cx.settings().report(1.0);
        Ok(outcome)
    })
}
