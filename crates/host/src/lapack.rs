//! Panels by the system's LAPACK.

use std::ffi::{c_char, c_int};
use std::thread;

use lapack_sys as sys;
use tephrite_core::{MatMut, Precision, Scalar};

use crate::copy::copy;
use crate::scratch::Scratch;

#[link(name = "lapack")]
unsafe extern "C" {}

fn int(value: usize) -> c_int {
    value.try_into().expect("LAPACK's 32-bit integers cannot describe this panel")
}

/// The column that a positive `info` names.
fn failed_column(info: c_int) -> Option<usize> {
    usize::try_from(info).expect("LAPACK refused an argument").checked_sub(1)
}

/// OpenBLAS's LU recurses with half a MiB a level, which overruns a Rust thread's stack and leaps its guard page.
fn on_deep_stack(call: impl FnOnce() + Send) {
    thread::scope(|scope| {
        let builder = thread::Builder::new().stack_size(16 << 20);
        builder.spawn_scoped(scope, call).expect("the operating system refused to start a thread");
    });
}

/// `?getrf` of a panel that is not empty, with pivots that count from 0.
pub(crate) fn getrf<T: Scalar>(mut panel: MatMut<T>, pivots: &mut [u32]) -> Option<usize> {
    let ld = panel.view().strides().1;
    if panel.is_row_major() || c_int::try_from(ld).is_err() {
        let mut staged = Scratch::copy_of(panel.view());
        assert!(c_int::try_from(staged.ld()).is_ok(), "{panel:?} is too tall for LAPACK");
        let first_zero = getrf(staged.view_mut(), pivots);
        copy(staged.view(), panel);
        return first_zero;
    }
    assert_eq!(pivots.len(), panel.rows().min(panel.cols()));
    let (m, n, ld, mut info) = (int(panel.rows()), int(panel.cols()), int(ld), 0);
    on_deep_stack(|| {
        let (a, ipiv) = (panel.as_mut_ptr(), pivots.as_mut_ptr().cast());
        // SAFETY: the panel is exclusive and column-major, each pivot has a place, and each arm has T's layout.
        unsafe {
            match T::PRECISION {
                Precision::F32 => sys::sgetrf_(&m, &n, a.cast(), &ld, ipiv, &mut info),
                Precision::F64 => sys::dgetrf_(&m, &n, a.cast(), &ld, ipiv, &mut info),
                Precision::C32 => sys::cgetrf_(&m, &n, a.cast(), &ld, ipiv, &mut info),
                _ => sys::zgetrf_(&m, &n, a.cast(), &ld, ipiv, &mut info),
            }
        }
    });
    // Some libraries answer a column of NaN with a row that lies outside the panel.
    for (col, pivot) in (0..).zip(pivots) {
        *pivot = pivot.saturating_sub(1).clamp(col, m as u32 - 1);
    }
    failed_column(info)
}

/// `?potrf` of the lower triangle of a column-major block. The error is the column of a bad pivot.
pub(crate) fn potrf<T: Scalar>(mut block: MatMut<T>) -> Result<(), usize> {
    assert!(!block.is_row_major() && block.rows() == block.cols());
    for col in 0..block.cols() {
        block.set(col, col, T::from_real(block.view().get(col, col).re()));
    }
    let (n, ld, mut info) = (int(block.rows()), int(block.view().strides().1), 0);
    let (lower, a) = (b'L' as c_char, block.as_mut_ptr());
    // SAFETY: the block is exclusive, square and column-major, and each arm has T's layout.
    unsafe {
        match T::PRECISION {
            Precision::F32 => sys::spotrf_(&lower, &n, a.cast(), &ld, &mut info),
            Precision::F64 => sys::dpotrf_(&lower, &n, a.cast(), &ld, &mut info),
            Precision::C32 => sys::cpotrf_(&lower, &n, a.cast(), &ld, &mut info),
            _ => sys::zpotrf_(&lower, &n, a.cast(), &ld, &mut info),
        }
    }
    // OpenBLAS lets a NaN pivot pass.
    let reported = failed_column(info);
    let is_nan = |&col: &usize| Into::<f64>::into(block.view().get(col, col).re()).is_nan();
    (0..reported.unwrap_or(block.cols())).find(is_nan).or(reported).map_or(Ok(()), Err)
}
