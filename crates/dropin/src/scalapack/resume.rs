//! Finishing a factorization with the host's ScaLAPACK, after a device has failed while the factors came back.

use std::ffi::{CStr, c_int, c_void};
use std::mem::transmute;
use std::ops::Range;

use tephrite::{Precision, Scalar, Triangle};
use tephrite_distributed::{Findings, Method, all_pivots};

use super::blacs::Blacs;
use super::call::Call;
use super::descriptor::{Descriptor, Share};
use crate::host_library::{Address, HostFunction};

/// Calls the host's routine in the precision of `T`. All arguments are addresses, and the letters' lengths follow.
macro_rules! host {
    ($caller:expr, [$real:literal, $complex:literal]($($argument:expr),+)) => {{
        static NAMES: [HostFunction; 4] = [
            HostFunction::essential(concat!("ps", $real, "_")),
            HostFunction::essential(concat!("pd", $real, "_")),
            HostFunction::essential(concat!("pc", $complex, "_")),
            HostFunction::essential(concat!("pz", $complex, "_")),
        ];
        type Routine = unsafe extern "C" fn($(host!(@address $argument),)+ usize, usize, usize, usize);
        transmute::<Address, Routine>(find(&NAMES, T::PRECISION, $caller))($($argument.address(),)+ 1, 1, 1, 1)
    }};
    (@address $argument:expr) => { *const c_void };
}

/// The first `stored` columns of `L`, or rows of Cholesky's `U`, are final, and the rest is as it was given.
///
/// # Safety
/// The call's pointers must be what ScaLAPACK documents.
pub unsafe fn resume<T: Scalar>(
    call: &Call<T>,
    (caller, grid): (usize, &Blacs),
    (method, share): (Method, Share<T>),
    Findings { mut pivots, failure }: Findings,
    stored: usize,
) -> Findings {
    let ([m, n], [top, left], a, of_a) = (call.shape, call.a.corner, call.a.entries, &call.a.descriptor);
    let (done, stored, mut info) = ((stored as c_int).min(m), stored as c_int, 0);
    let (below, right, [rows, cols]) = (top + done, left + stored, [m - done, n - stored]);
    let mut signs = [T::ONE, -T::ONE];
    let (one, minus_one) = (&raw mut signs[0], &raw mut signs[1]);
    // SAFETY: each routine gets its documented arguments, which name parts of the caller's submatrix. A complex number
    // starts with its real part, as `p?herk` wants it.
    unsafe {
        let swap = |row: usize, pivot: u32, Range { start, end }: Range<c_int>| {
            let (row, other, along_row) = (top + row as c_int, top + pivot as c_int, of_a.shape[0]);
            let (count, first) = (end - start, left + start);
            if row != other {
                host!(
                    caller,
                    ["swap", "swap"](count, a, row, first, of_a, along_row, a, other, first, of_a, along_row)
                );
            }
        };
        match method {
            Method::Cholesky(_) if failure.is_some_and(|column| column < done as usize) => {}
            Method::Cholesky(triangle) => {
                let (uplo, op, [i, j]) = if triangle == Triangle::Lower {
                    (c"L", c"N", [below, left])
                } else {
                    (c"U", c"C", [top, right])
                };
                host!(
                    caller,
                    ["syrk", "herk"](
                        uplo, op, rows, done, minus_one, a, i, j, of_a, one, a, below, right, of_a
                    )
                );
                host!(caller, ["potrf", "potrf"](uplo, rows, a, below, right, of_a, &raw mut info));
            }
            Method::Lu => {
                // The rest is factored anew, and its pivots may differ by rounding.
                let (early, late) = (0..done as usize, done as usize..pivots.len());
                late.clone().rev().for_each(|row| swap(row, pivots[row], 0..stored));
                early.for_each(|row| swap(row, pivots[row], stored..n));
                host!(
                    caller,
                    ["trsm", "trsm"](
                        c"L", c"L", c"N", c"U", done, cols, one, a, top, left, of_a, a, top, right, of_a
                    )
                );
                if rows > 0 {
                    host!(
                        caller,
                        ["gemm", "gemm"](
                            c"N", c"N", rows, cols, done, minus_one, a, below, left, of_a, a, top, right,
                            of_a, one, a, below, right, of_a
                        )
                    );
                    let ipiv = call.pivots.expect("LU has pivots");
                    host!(caller, ["getrf", "getrf"](rows, cols, a, below, right, of_a, ipiv, &raw mut info));
                    let own = call
                        .read_pivots(share, late.start)
                        .expect("ScaLAPACK's pivots are rows of the matrix");
                    pivots[late.clone()].copy_from_slice(&all_pivots(grid, share.layout, &own)[late.clone()]);
                    late.for_each(|row| swap(row, pivots[row], 0..stored));
                }
            }
        }
    }
    Findings { pivots, failure: failure.or((info > 0).then(|| (done + info - 1) as usize)) }
}

fn find(names: &[HostFunction; 4], precision: Precision, caller: usize) -> Address {
    let function = &names[2 * usize::from(precision.is_complex()) + usize::from(precision.is_double())];
    function.seen_from(caller).address.expect("ScaLAPACK's own factorizations need this routine")
}

/// How Fortran passes a value.
trait ByAddress {
    fn address(&self) -> *const c_void {
        std::ptr::from_ref(self).cast()
    }
}

impl ByAddress for c_int {}
impl ByAddress for Descriptor {}

impl ByAddress for CStr {
    fn address(&self) -> *const c_void {
        self.as_ptr().cast()
    }
}

impl<T> ByAddress for *mut T {
    fn address(&self) -> *const c_void {
        self.cast_const().cast()
    }
}
