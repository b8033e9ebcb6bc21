//! The singular value decomposition.

use tephrite::{SingularVectors, batched, lapack};

use super::batches::integers;
use super::flags::Order;

/// Those of `U` and `V^H`, if they are wanted.
fn shapes([left, right]: [SingularVectors; 2], m: usize, n: usize) -> [Option<(usize, usize)>; 2] {
    [left.count(m, m.min(n)).map(|count| (m, count)), right.count(n, m.min(n)).map(|count| (count, n))]
}

routine! {
    [s d c z] gesvd,
    |call, order: Order, jobu: SingularVectors, jobvt: SingularVectors, m: usize, n: usize, a: Array, lda: usize,
     s: Host, u: Array, ldu: usize, vt: Array, ldvt: usize| {
        let (a, s, [of_u, of_vt]) = (a.matrix(order, (m, n), lda)?, s.of().slice_mut(m.min(n))?, shapes([jobu, jobvt], m, n));
        let u = of_u.map(|shape| u.matrix_mut(order, shape, ldu)).transpose()?;
        let vt = of_vt.map(|shape| vt.matrix_mut(order, shape, ldvt)).transpose()?;
        lapack::gesvd(&call.cx, a, s, u, vt, &Default::default())
    }
}

routine! {
    [s d c z] gesvd_batch,
    |call, order: Order, jobu: SingularVectors, jobvt: SingularVectors, m: usize, n: usize, a: Array, lda: usize,
     stride_a: usize, s: Array, u: Array, ldu: usize, stride_u: usize, vt: Array, ldvt: usize, stride_vt: usize,
     info: Array, count: usize| {
        let (a, [of_u, of_vt]) = (a.batch(order, (m, n), lda, (stride_a, count))?, shapes([jobu, jobvt], m, n));
        let s = s.of::<R>().matrix_mut(Order::ColumnMajor, (m.min(n), count), m.min(n))?;
        let u = of_u.map(|shape| u.batch_mut(order, shape, ldu, (stride_u, count))).transpose()?;
        let vt = of_vt.map(|shape| vt.batch_mut(order, shape, ldvt, (stride_vt, count))).transpose()?;
        batched::gesvd(&call.cx, a, s, u, vt, integers(info, count, 1)?)
    }
}
