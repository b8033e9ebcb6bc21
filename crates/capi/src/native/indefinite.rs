//! LDL, whose pivots the Rust API counts as LAPACK does.

use std::ffi::c_int;

use tephrite::{Error, Triangle, lapack};
use tephrite_core::internal::*;

use super::flags::Order;

macro_rules! family {
    ($letters:tt $trf:ident $trs:ident $sv:ident) => {
        routine!($letters $trf, |call, order: Order, uplo: Triangle, n: usize, a: Array, lda: usize, pivots: Host| {
            let (a, pivots) = (a.matrix_mut(order, (n, n), lda)?, pivots.of().slice_mut(n)?);
            let zero_pivot = lapack::$trf(&call.cx, uplo, a, pivots, &Default::default())?.zero_pivot;
            zero_pivot.map_or(Ok(()), |column| Err(Error::singular(column)))
        });

        routine! {
            $letters $trs,
            |call, order: Order, uplo: Triangle, n: usize, nrhs: usize, a: Array, lda: usize, pivots: Host, b: Array,
             ldb: usize| {
                let (a, b) = (a.matrix(order, (n, n), lda)?, b.matrix_mut(order, (n, nrhs), ldb)?);
                lapack::$trs(&call.cx, uplo, a, pivots.of().slice(n)?, b)
            }
        }

        routine! {
            $letters $sv,
            |call, order: Order, uplo: Triangle, n: usize, nrhs: usize, a: Array, lda: usize, pivots: Host, b: Array,
             ldb: usize| {
                let (a, b) = (a.matrix_mut(order, (n, n), lda)?, b.matrix_mut(order, (n, nrhs), ldb)?);
                lapack::$sv(&call.cx, uplo, a, pivots.of().slice_mut(n)?, b, &Default::default()).map(drop)
            }
        }
    };
}

family!([s d c z] sytrf sytrs sysv);
family!([c z] hetrf hetrs hesv);

macro_rules! inertia {
    ($letters:tt $name:ident) => {
        routine! {
            $letters $name,
            |call, order: Order, uplo: Triangle, n: usize, a: Array, lda: usize, pivots: Host, counts: Host| {
                let (a, counts) = (a.matrix(order, (n, n), lda)?, counts.of::<c_int>().slice_mut(3)?);
                let found = lapack::heinertia(&call.cx, uplo, a, pivots.of().slice(n)?)?;
                counts.copy_from_slice(&[found.positive, found.negative, found.zero].map(|count| count as c_int));
                Ok(())
            }
        }
    };
}

inertia!([s d] syinertia);
inertia!([c z] heinertia);
