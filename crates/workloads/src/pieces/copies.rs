//! Transposes and the matcopy family. With factors of one and two, only `lange` has a choice of roundings.

use rayon::prelude::*;
use tephrite::blas::{self, Norm, Rearrangement};
use tephrite::{Complex32, Complex64, DeviceMatrix, Float, Op, Precision, Result, Scalar, f16};

use crate::Work::EntriesMoved;
use crate::check::{Sum, conjugate_if, unit_roundoff};
use crate::operand::{Operand, Place, place_at};
use crate::random::{A, B, C};
use crate::workload::{Prepared, workload};
use crate::{Case, Check};

fn extent(case: Case<'_>) -> Place {
    [case.n, case.k.unwrap_or(case.n), case.members()]
}

fn input<T: Float>(case: Case<'_>) -> Result<Operand<'_, T>> {
    case.random(A, extent(case), case.ops[0])
}

fn output<T: Float>(case: Case<'_>) -> Result<Operand<'_, T>> {
    case.random(C, extent(case), Op::None)
}

fn two<T: Scalar>() -> T {
    T::ONE + T::ONE
}

/// A call that leaves an exactly known result in `c`, and moves its entries `passes` times.
fn exact<'a, T: Float, Inputs: Sync + 'a>(
    (passes, c, inputs): (f64, Operand<'a, T>, Inputs),
    call: impl Fn(&mut Operand<'a, T>, &Inputs) -> Result<()> + 'a,
    expected: impl Fn(&Operand<'a, T>, &Inputs, Place) -> Complex64 + Sync + 'a,
) -> Prepared<'a> {
    workload(
        EntriesMoved(passes * c.buffer.len() as f64),
        (c, inputs),
        move |(c, inputs)| call(c, inputs),
        move |(c, inputs)| c.check_exactly(&|at| expected(c, inputs, at)),
    )
}

pub fn transpose<T: Float>(case: Case<'_>) -> Prepared<'_> {
    match case.in_place {
        true => exact(
            (2.0, output::<T>(case)?.overwritten()?, ()),
            move |a, ()| blas::transpose_in_place(case.queue(), a.view_mut()),
            |a, (), [row, col, _]| a.at([col, row, 0]),
        ),
        false => exact(
            (2.0, output::<T>(case)?.written()?, case.random(A, extent(case), Op::Transpose)?),
            move |b, a| case.queue().copy(a.view(), b.view_mut()),
            |_, a, at| a.at(at),
        ),
    }
}

pub fn omatcopy<T: Float>(case: Case<'_>) -> Prepared<'_> {
    exact(
        (2.0, output::<T>(case)?.written()?, input(case)?),
        move |b, a| blas::omatcopy(case.queue(), two(), a.batch(), b.batch_mut()),
        |_, a, at| 2.0 * a.at(at),
    )
}

pub fn omatcopy2<T: Float>(case: Case<'_>) -> Prepared<'_> {
    let [rows, cols, members] = extent(case);
    let a = case.random(A, [rows.saturating_mul(2), cols, members], case.ops[0])?;
    exact(
        (2.0, output::<T>(case)?.written()?, a),
        move |b, a| blas::omatcopy2(case.queue(), two(), a.batch(), (2, 1), b.batch_mut(), (1, 1)),
        |_, a, [row, col, member]| 2.0 * a.at([2 * row, col, member]),
    )
}

/// The operand has the result's shape. Beforehand, its entries are read in the shape that `op` turns into that.
pub fn imatcopy<T: Float>(case: Case<'_>) -> Prepared<'_> {
    let (a, [rows, cols, members], op) = (output::<T>(case)?.overwritten()?, extent(case), case.ops[0]);
    let change = match op {
        Op::None => Rearrangement::new(0, rows, cols, rows, rows),
        Op::Transpose => Rearrangement::new(0, cols, rows, cols, rows).t(),
        Op::Adjoint => Rearrangement::new(0, cols, rows, cols, rows).adjoint(),
    };
    exact(
        (2.0, a, ()),
        move |a, ()| blas::imatcopy(case.queue(), two(), &mut a.buffer, change.batch(rows * cols, members)),
        move |a, (), at @ [row, col, member]| {
            let from =
                if op == Op::None { at } else { place_at(a.extent, col + cols * (row + rows * member)) };
            2.0 * conjugate_if(op == Op::Adjoint, a.at(from))
        },
    )
}

pub fn omatadd<T: Float>(case: Case<'_>) -> Prepared<'_> {
    exact(
        (3.0, output::<T>(case)?.written()?, [input(case)?, case.random(B, extent(case), case.ops[1])?]),
        move |c, [a, b]| {
            blas::omatadd(case.queue(), two(), a.batch(), T::Wide::ONE, b.batch(), c.batch_mut())
        },
        |_, [a, b], at| 2.0 * a.at(at) + b.at(at),
    )
}

pub fn geam<T: Float>(case: Case<'_>) -> Prepared<'_> {
    exact(
        (3.0, output::<T>(case)?.overwritten()?, input(case)?),
        move |c, a| blas::geam(case.queue(), two(), a.batch(), T::Wide::ONE, c.batch_mut()),
        |c, a, at| 2.0 * a.at(at) + c.at(at),
    )
}

pub fn lacpy<T: Float>(case: Case<'_>) -> Prepared<'_> {
    exact(
        (2.0, output::<T>(case)?.written()?, input(case)?),
        move |b, a| blas::lacpy(case.queue(), None, a.view(), b.view_mut()),
        |_, a, at| a.at(at),
    )
}

pub fn laset<T: Float>(case: Case<'_>) -> Prepared<'_> {
    exact(
        (1.0, output::<T>(case)?.written()?, ()),
        move |a, ()| blas::laset(case.queue(), None, T::default(), T::narrowed(two()), a.batch_mut()),
        |_, (), [row, col, _]| if row == col { two() } else { Complex64::ZERO },
    )
}

pub fn laswp<T: Scalar>(case: Case<'_>) -> Prepared<'_> {
    let (a, n) = (output::<T>(case)?.overwritten()?, case.n);
    let pivots: Vec<u32> = (0..n).map(|row| (row + B.bits(row, 0) as usize % (n - row)) as u32).collect();
    let mut sources: Vec<usize> = (0..n).collect();
    pivots.iter().enumerate().for_each(|(row, &pivot)| sources.swap(row, pivot as usize));
    exact(
        (2.0, a, DeviceMatrix::copy_of(case.cx, pivots.as_slice())?),
        move |a, pivots| blas::swap_rows(case.queue(), a.view_mut(), pivots, 0),
        move |a, _, [row, col, _]| a.at([sources[row], col, 0]),
    )
}

pub fn convert<S: Float>(case: Case<'_>) -> Prepared<'_> {
    match S::Wide::PRECISION {
        Precision::F32 if size_of::<S>() == 4 => convert_to::<S, f16>(case),
        Precision::C32 => convert_to::<S, Complex64>(case),
        Precision::C64 => convert_to::<S, Complex32>(case),
        _ => convert_to::<S, f32>(case),
    }
}

fn convert_to<S: Float, T: Float>(case: Case<'_>) -> Prepared<'_> {
    exact(
        (
            1.0 + size_of::<T>() as f64 / size_of::<S>() as f64,
            output::<T>(case)?.written()?,
            input::<S>(case)?,
        ),
        move |b, a| blas::convert(case.queue(), a.batch(), b.batch_mut()),
        |_, a, at| a.at(at),
    )
}

pub fn lange<T: Float>(case: Case<'_>) -> Prepared<'_> {
    let (a, [rows, cols, _]) = (input::<T>(case)?, extent(case));
    workload(
        EntriesMoved(a.buffer.len() as f64),
        (a, f64::NAN),
        move |(a, norm)| blas::lange(case.queue(), Norm::One, a.view()).map(|found| *norm = found.into()),
        move |(a, norm)| {
            let sum_of = |col| Sum::over(0..rows, &|row| a.at([row, col, 0]).norm().into()).value.re;
            let expected = (0..cols).into_par_iter().map(sum_of).reduce(|| 0.0, f64::max);
            Ok(Check::of_ratio((*norm - expected).abs() / (unit_roundoff::<T>() * expected)))
        },
    )
}
