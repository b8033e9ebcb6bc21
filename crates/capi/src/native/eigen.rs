//! Eigenvalues and vectors of real symmetric and complex Hermitian matrices.

use std::ffi::c_int;

use tephrite::{Pencil, Result, Triangle, Wanted, batched, lapack};

use super::batches::integers;
use super::flags::{Job, Order, Range};
use super::status::invalid;

/// LAPACK's indices count from 1, and include both ends.
fn subset(job: Job, range: Range, n: usize, [vl, vu]: [f64; 2], [il, iu]: [usize; 2]) -> Result<Wanted> {
    let all = Wanted::all(job.vectors);
    match range {
        Range::All => Ok(all),
        Range::Values => Ok(all.between(vl, vu)),
        Range::Indices if il >= 1 && il.min(n) <= iu && iu <= n && il <= n.max(1) => {
            Ok(all.indices(il - 1..iu))
        }
        Range::Indices => {
            Err(invalid(format!("il is {il} and iu is {iu}, but 1 <= il <= iu <= {n} must hold")))
        }
    }
}

macro_rules! family {
    ($letters:tt $evd:ident $evdx:ident $gvd:ident $gvdx:ident $batch:ident) => {
        routine!($letters $evd, |call, order: Order, jobz: Job, uplo: Triangle, n: usize, a: Array, lda: usize, w: Host| {
            let (a, w) = (a.matrix_mut(order, (n, n), lda)?, w.of().slice_mut(n)?);
            lapack::heevd(&call.cx, &Wanted::all(jobz.vectors), uplo, a, w, &Default::default()).map(drop)
        });

        routine! {
            $letters $evdx,
            |call, order: Order, jobz: Job, range: Range, uplo: Triangle, n: usize, a: Array, lda: usize, vl: R, vu: R,
             il: usize, iu: usize, m: Host, w: Host| {
                let wanted = subset(jobz, range, n, [vl, vu].map(Into::into), [il, iu])?;
                let (a, m, w) = (a.matrix_mut(order, (n, n), lda)?, m.of::<c_int>().place()?, w.of().slice_mut(n)?);
                lapack::heevd(&call.cx, &wanted, uplo, a, w, &Default::default()).map(|found| *m = found as c_int)
            }
        }

        routine! {
            $letters $gvd,
            |call, order: Order, itype: Pencil, jobz: Job, uplo: Triangle, n: usize, a: Array, lda: usize, b: Array,
             ldb: usize, w: Host| {
                let (a, b) = (a.matrix_mut(order, (n, n), lda)?, b.matrix_mut(order, (n, n), ldb)?);
                let (wanted, w) = (Wanted::all(jobz.vectors), w.of().slice_mut(n)?);
                lapack::hegvd(&call.cx, itype, &wanted, uplo, a, b, w, &Default::default()).map(drop)
            }
        }

        routine! {
            $letters $gvdx,
            |call, order: Order, itype: Pencil, jobz: Job, range: Range, uplo: Triangle, n: usize, a: Array, lda: usize,
             b: Array, ldb: usize, vl: R, vu: R, il: usize, iu: usize, m: Host, w: Host| {
                let wanted = subset(jobz, range, n, [vl, vu].map(Into::into), [il, iu])?;
                let (a, b) = (a.matrix_mut(order, (n, n), lda)?, b.matrix_mut(order, (n, n), ldb)?);
                let (m, w) = (m.of::<c_int>().place()?, w.of().slice_mut(n)?);
                let found = lapack::hegvd(&call.cx, itype, &wanted, uplo, a, b, w, &Default::default());
                found.map(|found| *m = found as c_int)
            }
        }

        routine! {
            $letters $batch,
            |call, order: Order, jobz: Job, uplo: Triangle, n: usize, a: Array, lda: usize, stride_a: usize, w: Array,
             info: Array, count: usize| {
                let a = a.batch_mut(order, (n, n), lda, (stride_a, count))?;
                let w = w.of::<R>().matrix_mut(Order::ColumnMajor, (n, count), n)?;
                batched::heev(&call.cx, jobz.vectors, uplo, a, w, integers(info, count, 1)?)
            }
        }
    };
}

family!([s d] syevd syevdx sygvd sygvdx syev_batch);
family!([c z] heevd heevdx hegvd hegvdx heev_batch);
