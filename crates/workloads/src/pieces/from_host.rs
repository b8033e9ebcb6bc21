//! Work from and to host memory: solves, for which the library chooses where to run, and transfers.

use tephrite::{
    Cholesky, Lu, MatMut, MatRef, Matrix, Op, Options, PinnedMatrix, Qr, Result, Scalar, SolveOptions, lapack,
};

use super::LOWER;
use super::solvers::{CHOLESKY, LU, solving};
use crate::check::widen;
use crate::operand::{ensure_memory, fill, generate, on_host};
use crate::random::{A, B};
use crate::workload::{Prepared, State, workload};
use crate::{Case, Check, Work};

pub fn gesv<T: Scalar>(case: Case<'_>) -> Prepared<'_> {
    if case.in_place {
        return gesv_in_place::<T>(case);
    }
    solver((case, LU, on_host::<T>(A, case.n, case.n)?), move |a, b| {
        let lu = Lu::factor(case.cx, a, &Options::default())?;
        case.rcond.then(|| lu.rcond()).transpose()?;
        Ok((lu.solve(b)?, lu.device().is_some(), lu))
    })
}

pub fn posv<T: Scalar>(case: Case<'_>) -> Prepared<'_> {
    let a = generate([case.n, case.n, 1], |[row, col, _]| A.definite_entry::<T>(case.n, row, col))?;
    solver((case, CHOLESKY, a), move |a, b| {
        let cholesky = Cholesky::factor(case.cx, LOWER, a, &Options::default())?;
        Ok((cholesky.solve(b)?, cholesky.device().is_some(), cholesky))
    })
}

pub fn gesv_qr<T: Scalar>(case: Case<'_>) -> Prepared<'_> {
    solver((case, 2.0 * LU, on_host::<T>(A, case.n, case.n)?), move |a, b| {
        let qr = Qr::factor(case.cx, a, &Options::default())?;
        Ok((qr.solve(b)?, qr.device().is_some(), qr))
    })
}

pub fn solve<T: Scalar>(case: Case<'_>) -> Prepared<'_> {
    solver((case, LU, on_host::<T>(A, case.n, case.n)?), move |a, b| {
        let (x, report) = tephrite::solve(case.cx, a, b, &SolveOptions::default())?;
        Ok((x, report.used_device, report))
    })
}

/// Times `solve`, which returns X, whether the device did the work, and what must not be freed in that time.
fn solver<'a, T: Scalar, Kept: 'a>(
    (case, cubes, a): (Case<'a>, f64, Matrix<T>),
    solve: impl Fn(MatRef<T>, &Matrix<T>) -> Result<(Matrix<T>, bool, Kept)> + 'a,
) -> Prepared<'a> {
    case.ensure_room::<T>(a.as_slice().len())?;
    workload(
        solving(case, cubes),
        (None, [a, on_host(B, case.n, case.k.unwrap_or(1))?]),
        move |(solved, [a, b])| solve(a.view().under(case.layout()), b).map(|result| *solved = Some(result)),
        move |(solved, [a, b])| {
            let Some((x, used_device, _)) = solved else { return Ok(Check::of_ratio(f64::INFINITY)) };
            Ok(Check { went_to_host: !*used_device, ..Check::of_solve(a.view().under(case.layout()), x, b)? })
        },
    )
}

/// A system that may fill host memory, so that there is no room for a spare: it is made anew for each run.
struct Remade<T> {
    a: Matrix<T>,
    b: Matrix<T>,
    is_spent: bool,
}

impl<T: Scalar> State for Remade<T> {
    fn restore(&mut self) -> Result<()> {
        for (matrix, source) in [(&mut self.a, A), (&mut self.b, B)].into_iter().filter(|_| self.is_spent) {
            fill(matrix, [matrix.rows(), matrix.cols(), 1], |[row, col, _]| source.entry(row, col));
        }
        self.is_spent = false;
        Ok(())
    }
}

fn gesv_in_place<T: Scalar>(case: Case<'_>) -> Prepared<'_> {
    let (a, b) = (on_host::<T>(A, case.n, case.n)?, on_host(B, case.n, case.k.unwrap_or(1))?);
    workload(
        solving(case, LU),
        (Remade { a, b, is_spent: false }, vec![0; case.n]),
        move |(system, pivots)| {
            system.is_spent = true;
            lapack::gesv(case.cx, &mut system.a, pivots, &mut system.b, &Options::default())
        },
        move |(system, _)| {
            let (x, went_to_host) = (system.b.clone(), case.cx.peak_device_bytes() == 0);
            system.restore()?;
            Ok(Check { went_to_host, ..Check::of_solve(system.a.view(), &x, &system.b)? })
        },
    )
}

/// A transposing copy to or from the device.
pub fn transfer<T: Scalar>(case: Case<'_>, is_upload: bool) -> Prepared<'_> {
    let matrix = on_host::<T>(B, case.n, case.n)?;
    if !case.pinned {
        return transfer_with(case, is_upload, matrix, Matrix::view_mut);
    }
    ensure_memory::<T>(case.n, case.n)?;
    let pinned = PinnedMatrix::copy_of(case.cx, &matrix)?;
    drop(matrix);
    transfer_with(case, is_upload, pinned, PinnedMatrix::view_mut)
}

fn transfer_with<'a, T: Scalar, Host: 'a>(
    case: Case<'a>,
    is_upload: bool,
    host: Host,
    view: fn(&mut Host) -> MatMut<'_, T>,
) -> Prepared<'a> {
    workload(
        Work::EntriesMoved(case.n_to(2)),
        (case.random::<T>(A, [case.n, case.n, 1], Op::None)?, host),
        move |(device, host)| match is_upload {
            true => case.queue().copy(view(host).into_view().t(), device.view_mut()),
            false => case.queue().copy(device.view().t(), view(host)),
        },
        move |(device, host)| {
            if is_upload {
                return device.check_exactly(&|[row, col, _]| widen(B.entry::<T>(col, row)));
            }
            let result = view(host).into_view().on_host()?;
            Ok(Check::of_wrong(device.extent, &|[row, col, _]| result.get(row, col) != A.entry(col, row)))
        },
    )
}
