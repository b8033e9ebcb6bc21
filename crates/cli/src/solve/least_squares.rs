//! `--method qr`.

use tephrite::{Context, Matrix, Op, Qr, QrOptions, Scalar};

use super::solution::{Factorization, Solution};
use crate::console::Progress;
use crate::failure::Result;
use crate::settings::device_name;

pub fn solve<T: Scalar>(cx: &Context, a: &Matrix<T>, b: &Matrix<T>) -> Result<Solution<T>> {
    let progress = Progress::new("QR");
    let (is_wide, options) = (a.rows() < a.cols(), QrOptions::default().progress(progress.callback()));
    let qr = Qr::factor(cx, if is_wide { a.view().t() } else { a.view() }, &options)?;
    let x = if is_wide {
        let mut x = Matrix::zeros(a.cols(), b.cols())?;
        cx.queue().copy(b, x.view_mut().part(..b.rows(), ..))?;
        qr.solve_in_place(Op::Transpose, &mut x).map(|()| x)?
    } else {
        qr.solve(b)?
    };
    Ok(Solution { x, method: Factorization::Qr, device: device_name(qr.device()), trust: Default::default() })
}
