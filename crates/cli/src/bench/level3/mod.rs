//! Timing the products of BLAS level 3, with alpha = 1, from the left, and on lower triangles.

mod workload;

use clap::ValueEnum;
use serde::Serialize;
use tephrite::{BatchMut, BatchRef, Complex64, Diagonal, Float, Op, Scalar, Side, Triangle, blas, f16};

use self::workload::{Formula, Output};
use super::case::{A, B, Case, Prepared};
use super::stack::{Contents, Place, Stack};
use crate::failure::Failure;
use crate::settings::ProductChoice;
use tephrite_solvers::residual::widen;

const LOWER: Triangle = Triangle::Lower;

#[derive(Clone, Copy, PartialEq, Serialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Routine {
    /// Matrix product
    Gemm,
    /// The same, for one triangle of the result
    Gemmt,
    /// Product with a symmetric matrix
    Symm,
    /// Product with a Hermitian matrix
    Hemm,
    /// Symmetric update of rank k
    Syrk,
    /// Hermitian update of rank k
    Herk,
    /// Symmetric update of rank 2k
    Syr2k,
    /// Hermitian update of rank 2k
    Her2k,
    /// Product with a triangular matrix, in place
    Trmm,
}

impl Routine {
    pub fn transposable_operands(self) -> usize {
        match self {
            Self::Gemm | Self::Gemmt => 2,
            Self::Symm | Self::Hemm => 0,
            _ => 1,
        }
    }

    pub fn prepare<T: Scalar>(self, case: Case<'_>) -> Prepared<'_> {
        let (queue, one, beta) = (case.queue(), T::ONE, beta::<T>(case));
        let uses_3m = case.arguments.settings.complex_product == ProductChoice::ThreeM;
        match self {
            Self::Gemm if uses_3m && case.arguments.batch.is_some() => {
                Err(Failure::bad_input("--complex-product 3m does not apply to batches"))
            }
            Self::Gemm => general(case, Output::Whole, move |a, b, mut c| match uses_3m {
                true => blas::gemm_3m(queue, one, a.get(0), b.get(0), beta, c.get_mut(0)),
                false => blas::gemm(queue, one, a, b, beta, c),
            }),
            Self::Gemmt => general(case, Output::Lower, move |a, b, mut c| {
                blas::gemmt(queue, LOWER, one, a.get(0), b.get(0), beta, c.get_mut(0))
            }),
            Self::Symm | Self::Hemm => symmetric::<T>(case, self == Self::Hemm),
            Self::Syrk | Self::Herk => rank_k::<T>(case, self == Self::Herk),
            Self::Syr2k | Self::Her2k => rank_2k::<T>(case, self == Self::Her2k),
            Self::Trmm => triangular::<T>(case),
        }
    }
}

pub fn half_gemm(case: Case<'_>) -> Prepared<'_> {
    general::<f16>(case, Output::Whole, move |a, b, c| blas::gemm_f16(case.queue(), 1.0, a, b, beta(case), c))
}

fn beta<T: Scalar>(case: Case<'_>) -> T {
    T::from_f64(case.arguments.beta(), 0.0)
}

fn entry<T: Float>(contents: Contents, place: Place) -> Complex64 {
    widen(contents.at::<T>(place))
}

fn conjugate_if(wanted: bool, value: Complex64) -> Complex64 {
    if wanted { value.conj() } else { value }
}

fn general<'a, T: Float>(
    case: Case<'a>,
    output: Output,
    call: impl Fn(BatchRef<T>, BatchRef<T>, BatchMut<T>) -> tephrite::Result<()> + 'a,
) -> Prepared<'a> {
    let (n, depth, members) = (case.n, case.k_or(case.n), case.members());
    let a = Stack::<T>::new(case, A, case.arguments.op(0), [n, depth, members])?;
    let b = Stack::<T>::new(case, B, case.arguments.op(1), [depth, n, members])?;
    let (of_a, of_b) = (a.contents, b.contents);
    let term = Box::new(move |[row, col, member]: Place, inner| {
        entry::<T>(of_a, [row, inner, member]) * entry::<T>(of_b, [inner, col, member])
    });
    let density = if output == Output::Whole { 1.0 } else { 0.5 };
    Formula { output, extent: [n, n, members], depth, density, term }
        .computed_by(case, move |c| call(a.view()?, b.view()?, c))
}

fn symmetric<T: Scalar>(case: Case<'_>, is_hermitian: bool) -> Prepared<'_> {
    let (n, extent) = (case.n, [case.n, case.k_or(case.n), 1]);
    let (a, b) =
        (Stack::<T>::new(case, A, Op::None, [n, n, 1])?, Stack::<T>::new(case, B, Op::None, extent)?);
    let (of_a, of_b) = (a.contents, b.contents);
    let term = Box::new(move |[row, col, _]: Place, inner: usize| {
        let stored = entry::<T>(of_a, [row.max(inner), row.min(inner), 0]);
        let factor = match is_hermitian && row == inner {
            true => stored.re.into(),
            false => conjugate_if(is_hermitian && row < inner, stored),
        };
        factor * entry::<T>(of_b, [inner, col, 0])
    });
    Formula { output: Output::Whole, extent, depth: n, density: 1.0, term }.computed_by(case, move |mut c| {
        let routine = if is_hermitian { blas::hemm } else { blas::symm };
        let (a, b) = (a.view()?.get(0), b.view()?.get(0));
        routine(case.queue(), Side::Left, LOWER, T::ONE, a, b, beta(case), c.get_mut(0))
    })
}

/// The sum of X Y', or of X Y^H, over the pairs of factors (X, Y).
fn rank_update<T: Scalar>(is_hermitian: bool, pairs: Vec<(Contents, Contents)>) -> Formula {
    let [n, rank, _] = pairs[0].0.extent;
    let output = if is_hermitian { Output::LowerWithRealDiagonal } else { Output::Lower };
    let depth = rank * pairs.len();
    let term = Box::new(move |[row, col, _]: Place, inner: usize| {
        let ((x, y), inner) = (pairs[inner / rank], inner % rank);
        entry::<T>(x, [row, inner, 0]) * conjugate_if(is_hermitian, entry::<T>(y, [col, inner, 0]))
    });
    Formula { output, extent: [n, n, 1], depth, density: 0.5, term }
}

fn rank_k<T: Scalar>(case: Case<'_>, is_hermitian: bool) -> Prepared<'_> {
    let a = Stack::<T>::new(case, A, case.arguments.op(0), [case.n, case.k_or(case.n), 1])?;
    let (queue, beta) = (case.queue(), beta::<T>(case));
    rank_update::<T>(is_hermitian, vec![(a.contents, a.contents)]).computed_by(case, move |mut c| {
        let (a, c) = (a.view()?.get(0), c.get_mut(0));
        match is_hermitian {
            true => blas::herk(queue, LOWER, T::ONE.re(), a, beta.re(), c),
            false => blas::syrk(queue, LOWER, T::ONE, a, beta, c),
        }
    })
}

fn rank_2k<T: Scalar>(case: Case<'_>, is_hermitian: bool) -> Prepared<'_> {
    let factor = |source| Stack::<T>::new(case, source, case.arguments.op(0), [case.n, case.k_or(case.n), 1]);
    let (a, b, queue, beta) = (factor(A)?, factor(B)?, case.queue(), beta::<T>(case));
    let pairs = vec![(a.contents, b.contents), (b.contents, a.contents)];
    rank_update::<T>(is_hermitian, pairs).computed_by(case, move |mut c| {
        let (a, b, c) = (a.view()?.get(0), b.view()?.get(0), c.get_mut(0));
        match is_hermitian {
            true => blas::her2k(queue, LOWER, T::ONE, a, b, beta.re(), c),
            false => blas::syr2k(queue, LOWER, T::ONE, a, b, beta, c),
        }
    })
}

fn triangular<T: Scalar>(case: Case<'_>) -> Prepared<'_> {
    let (n, op, extent) = (case.n, case.arguments.op(0), [case.n, case.k_or(case.n), 1]);
    let triangle = if op == Op::None { LOWER } else { LOWER.transposed() };
    let a = Stack::<T>::new(case, A, op, [n, n, 1])?;
    let (of_a, of_b) = (a.contents, Formula::contents(extent));
    let term = Box::new(move |[row, col, _]: Place, inner| match triangle.contains(row, inner) {
        true => entry::<T>(of_a, [row, inner, 0]) * entry::<T>(of_b, [inner, col, 0]),
        false => Complex64::ZERO,
    });
    Formula { output: Output::Whole, extent, depth: n, density: 0.5, term }.computed_by(case, move |mut b| {
        blas::trmm(
            case.queue(),
            Side::Left,
            triangle,
            Diagonal::NonUnit,
            T::ONE,
            a.view()?.get(0),
            b.get_mut(0),
        )
    })
}
