//! The system's LAPACK.

use std::ffi::c_char;
use std::thread;

use lapack_sys as sys;
use tephrite_core::{Precision, Scalar, Symmetry, Triangle};

use crate::Padded;

#[link(name = "lapack")]
unsafe extern "C" {}

/// OpenBLAS's LU needs several MiB of stack, more than a test's thread has.
const STACK_BYTES: usize = 16 << 20;

/// Calls the routine for `T`'s precision.
macro_rules! in_precision {
    ($($routine:ident)|+, $arguments:tt) => {
        in_precision!(@ [F32 F64 C32 C64] [$($routine)+] $arguments)
    };
    (@ [$($precision:ident)+] [$($routine:ident)+] $arguments:tt) => {
        match T::PRECISION {
            $(Precision::$precision => sys::$routine $arguments,)+
            other => unreachable!("{other:?} is none of the four scalar types"),
        }
    };
}

impl<T: Scalar> Padded<T> {
    /// LAPACK's `?getrf` of a column-major matrix: the pivots from 0, and the first zero pivot.
    pub fn lapack_getrf(&mut self) -> (Vec<u32>, Option<usize>) {
        let ([m, n, ld], mut info) = (self.fortran_sizes(), 0);
        let mut pivots = vec![0; m.min(n) as usize];
        let factor = || {
            let (a, ipiv) = (self.view_mut().as_mut_ptr(), pivots.as_mut_ptr());
            // SAFETY: the sizes describe the matrix and the pivots, and the routine's type has T's layout.
            unsafe {
                in_precision!(sgetrf_ | dgetrf_ | cgetrf_ | zgetrf_, (&m, &n, a.cast(), &ld, ipiv, &mut info))
            }
        };
        thread::scope(|scope| {
            drop(thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, factor).unwrap())
        });
        (pivots.iter().map(|&row| row as u32 - 1).collect(), failed_column(info))
    }

    /// LAPACK's `?potrf` of the lower triangle of a column-major matrix: the column that failed.
    pub fn lapack_potrf(&mut self) -> Option<usize> {
        let ([m, n, ld], mut info) = (self.fortran_sizes(), 0);
        assert_eq!(m, n);
        let (lower, a) = (b'L' as c_char, self.view_mut().as_mut_ptr());
        // SAFETY: the sizes describe the matrix, and the routine's type has T's layout.
        unsafe {
            in_precision!(spotrf_ | dpotrf_ | cpotrf_ | zpotrf_, (&lower, &n, a.cast(), &ld, &mut info))
        };
        failed_column(info)
    }

    /// LAPACK's `?sytrf` or `?hetrf` of a column-major matrix: its `ipiv`, and the first zero pivot.
    pub fn lapack_sytrf(&mut self, (symmetry, triangle): (Symmetry, Triangle)) -> (Vec<i32>, Option<usize>) {
        let ([_, n, ld], mut info) = (self.fortran_sizes(), 0);
        // So little workspace gets the unblocked code.
        let (mut pivots, mut work) = (vec![0; n as usize], [T::ZERO]);
        let uplo = if triangle == Triangle::Lower { b'L' } else { b'U' } as c_char;
        let (a, ipiv, work) = (self.view_mut().as_mut_ptr(), pivots.as_mut_ptr(), work.as_mut_ptr());
        macro_rules! factor {
            ($($routine:ident)|+) => {
                in_precision!($($routine)|+, (&uplo, &n, a.cast(), &ld, ipiv, work.cast(), &1, &mut info))
            };
        }
        // SAFETY: the sizes describe the matrix, the pivots and the workspace, and the routine's type has T's layout.
        unsafe {
            match symmetry {
                Symmetry::Symmetric => factor!(ssytrf_ | dsytrf_ | csytrf_ | zsytrf_),
                Symmetry::Hermitian => factor!(ssytrf_ | dsytrf_ | chetrf_ | zhetrf_),
            }
        }
        (pivots, failed_column(info))
    }

    fn fortran_sizes(&self) -> [i32; 3] {
        let view = self.view();
        assert!(!view.is_row_major());
        [view.rows(), view.cols(), view.strides().1].map(|size| size.try_into().unwrap())
    }
}

fn failed_column(info: i32) -> Option<usize> {
    usize::try_from(info).expect("LAPACK refused an argument").checked_sub(1)
}
