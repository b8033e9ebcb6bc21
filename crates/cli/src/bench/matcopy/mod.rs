//! Timing the matcopy family. With factors of one and two, only `lange` has a choice of roundings.

mod norm;

use clap::ValueEnum;
use serde::Serialize;
use tephrite::blas::{self, Rearrangement};
use tephrite::{Complex32, Complex64, DeviceMatrix, Float, Op, Precision, Scalar, f16};

use super::case::{A, B, C, Case, Check, Prepared, Work, Workload};
use super::stack::{Place, Stack};
use crate::failure::{Failure, Result};
use tephrite_solvers::residual::widen;

#[derive(Clone, Copy, PartialEq, Serialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Routine {
    /// B = alpha A
    Omatcopy,
    /// The same, from every second row of A
    Omatcopy2,
    /// A = alpha A, where it lies
    Imatcopy,
    /// C = alpha A + B
    Omatadd,
    /// C += alpha A
    Geam,
    /// B = A
    Lacpy,
    /// Setting a matrix to a diagonal one
    Laset,
    /// Swapping rows (s, d, c, z)
    Laswp,
    /// The 1-norm
    Lange,
    /// Conversion: d to s, z to c, s to h, h to s, and c to z
    Convert,
}

impl Routine {
    pub fn transposable_operands(self) -> usize {
        match self {
            Self::Omatadd => 2,
            Self::Lacpy | Self::Laset | Self::Laswp => 0,
            _ => 1,
        }
    }

    pub fn takes_batch(self) -> bool {
        !matches!(self, Self::Lacpy | Self::Laswp | Self::Lange)
    }

    pub fn prepare<'a, T: Float>(self, case: Case<'a>) -> Prepared<'a> {
        let (queue, op, extent @ [rows, cols, members]) =
            (case.queue(), case.arguments.op(0), extent_of(case));
        let (one, two) = (T::Wide::ONE, T::Wide::ONE + T::Wide::ONE);
        let input = || Stack::<T>::new(case, A, op, extent);
        match self {
            Self::Omatcopy => omatcopy::<T>(case, op, two),
            Self::Imatcopy => imatcopy::<T>(case, op, two),
            Self::Omatcopy2 => {
                let a = Stack::<T>::new(case, A, op, [rows.saturating_mul(2), cols, members])?;
                let of_a = a.contents;
                let expected =
                    move |[row, col, member]: Place| T::narrowed(two * of_a.at::<T>([2 * row, col, member]));
                writing(case, 2.0, expected, move |b| {
                    blas::omatcopy2(queue, two, a.view()?, (2, 1), b.view_mut()?, (1, 1))
                })
            }
            Self::Omatadd => {
                let (a, b) = (input()?, Stack::<T>::new(case, B, case.arguments.op(1), extent)?);
                let (of_a, of_b) = (a.contents, b.contents);
                let expected = move |at| T::narrowed(two * of_a.at::<T>(at) + of_b.at::<T>(at));
                writing(case, 3.0, expected, move |c| {
                    blas::omatadd(queue, two, a.view()?, one, b.view()?, c.view_mut()?)
                })
            }
            Self::Geam => {
                let (a, c) = (input()?, Stack::<T>::new(case, C, Op::None, extent)?);
                let (of_a, of_c) = (a.contents, c.contents);
                let expected = move |at| T::narrowed(two * of_a.at::<T>(at) + of_c.at::<T>(at));
                updating(case, c, 3.0, expected, move |c| {
                    blas::geam(queue, two, a.view()?, one, c.view_mut()?)
                })
            }
            Self::Lacpy => {
                let a = input()?;
                let of_a = a.contents;
                let expected = move |at| T::narrowed(of_a.at::<T>(at));
                writing(case, 2.0, expected, move |b| {
                    blas::lacpy(queue, None, a.view()?.get(0), b.view_mut()?.get_mut(0))
                })
            }
            Self::Laset => {
                let (zero, diagonal) = (T::default(), T::narrowed(two));
                let expected = move |[row, col, _]: Place| if row == col { diagonal } else { zero };
                writing(case, 1.0, expected, move |a| blas::laset(queue, None, zero, diagonal, a.view_mut()?))
            }
            Self::Laswp if case.arguments.element().is_half => {
                Err(Failure::bad_input("-p h does not apply to laswp"))
            }
            Self::Laswp => laswp::<T::Wide>(case),
            Self::Lange => Ok(Box::new(norm::Lange::new(case, input()?))),
            Self::Convert => match T::Wide::PRECISION {
                Precision::F32 if size_of::<T>() == 4 => convert::<T, f16>(case, input()?),
                Precision::C32 => convert::<T, Complex64>(case, input()?),
                Precision::C64 => convert::<T, Complex32>(case, input()?),
                _ => convert::<T, f32>(case, input()?),
            },
        }
    }
}

/// The routine `transpose`, for a type that has no arithmetic of its own.
pub fn transpose<T: Float>(case: Case<'_>) -> Prepared<'_> {
    let routine = if case.arguments.in_place { imatcopy::<T> } else { omatcopy::<T> };
    routine(case, Op::Transpose, T::Wide::ONE)
}

fn extent_of(case: Case<'_>) -> Place {
    [case.n, case.k_or(case.n), case.members()]
}

fn omatcopy<T: Float>(case: Case<'_>, op: Op, alpha: T::Wide) -> Prepared<'_> {
    let a = Stack::<T>::new(case, A, op, extent_of(case))?;
    let of_a = a.contents;
    let expected = move |at| T::narrowed(alpha * of_a.at::<T>(at));
    writing(case, 2.0, expected, move |b| blas::omatcopy(case.queue(), alpha, a.view()?, b.view_mut()?))
}

fn imatcopy<T: Float>(case: Case<'_>, op: Op, alpha: T::Wide) -> Prepared<'_> {
    let a = Stack::<T>::new(case, A, op, extent_of(case))?;
    let (of_a, [rows, cols, members]) = (a.contents, a.stored_extent());
    let change = Rearrangement::new(0, rows, cols, rows, case.n).batch(rows * cols, members);
    let change = match op {
        Op::None => change,
        Op::Transpose => change.t(),
        Op::Adjoint => change.adjoint(),
    };
    let expected = move |at| T::narrowed(alpha * of_a.at::<T>(at));
    updating(case, a, 2.0, expected, move |a| blas::imatcopy(case.queue(), alpha, &mut a.buffer, change))
}

fn laswp<T: Scalar>(case: Case<'_>) -> Prepared<'_> {
    let a = Stack::<T>::new(case, A, Op::None, extent_of(case))?;
    let pivots: Vec<u32> =
        (0..case.n).map(|row| (row + B.bits(row, 0) as usize % (case.n - row)) as u32).collect();
    let mut sources: Vec<usize> = (0..case.n).collect();
    pivots.iter().enumerate().for_each(|(row, &pivot)| sources.swap(row, pivot as usize));
    let (of_a, pivots) = (a.contents, DeviceMatrix::copy_of(case.cx, pivots.as_slice())?);
    let expected = move |[row, col, _]: Place| of_a.at::<T>([sources[row], col, 0]);
    updating(case, a, 2.0, expected, move |a| {
        blas::swap_rows(case.queue(), a.view_mut()?.get_mut(0), &pivots, 0)
    })
}

fn convert<S: Float, T: Float>(case: Case<'_>, a: Stack<S>) -> Prepared<'_> {
    let of_a = a.contents;
    let expected = move |at| {
        let entry = widen(of_a.at::<S>(at));
        T::nearest(entry.re, entry.im)
    };
    let passes = 1.0 + size_of::<T>() as f64 / size_of::<S>() as f64;
    writing(case, passes, expected, move |b| blas::convert(case.queue(), a.view()?, b.view_mut()?))
}

/// A call that leaves an exactly known result in a stack.
struct Exact<'a, T, Expected, Call> {
    case: Case<'a>,
    result: Stack<T>,
    /// What the result held at first, if the call reads it.
    spare: Option<Stack<T>>,
    /// How many times the result's entries are moved.
    passes: f64,
    expected: Expected,
    call: Call,
}

fn writing<'a, T: Float>(
    case: Case<'a>,
    passes: f64,
    expected: impl Fn(Place) -> T + Sync + 'a,
    call: impl FnMut(&mut Stack<T>) -> tephrite::Result<()> + 'a,
) -> Prepared<'a> {
    let result = Stack::new(case, C, Op::None, extent_of(case))?;
    Ok(Box::new(Exact { case, result, spare: None, passes, expected, call }))
}

fn updating<'a, T: Float>(
    case: Case<'a>,
    result: Stack<T>,
    passes: f64,
    expected: impl Fn(Place) -> T + Sync + 'a,
    call: impl FnMut(&mut Stack<T>) -> tephrite::Result<()> + 'a,
) -> Prepared<'a> {
    let spare = Some(Stack::new(case, result.contents.source, Op::None, result.stored_extent())?);
    Ok(Box::new(Exact { case, result, spare, passes, expected, call }))
}

impl<T, Expected, Call> Workload for Exact<'_, T, Expected, Call>
where
    T: Float,
    Expected: Fn(Place) -> T + Sync,
    Call: FnMut(&mut Stack<T>) -> tephrite::Result<()>,
{
    fn restore(&mut self) -> Result<()> {
        let Some(spare) = &self.spare else { return Ok(()) };
        Ok(blas::convert(self.case.queue(), spare.view()?, self.result.view_mut()?)?)
    }

    fn run(&mut self) -> Result<()> {
        Ok((self.call)(&mut self.result)?)
    }

    fn check(&self) -> Result<Check> {
        self.result.check(self.case, &self.expected)
    }

    fn work(&self) -> Work {
        Work::EntriesMoved(self.passes * self.result.buffer.len() as f64)
    }
}
