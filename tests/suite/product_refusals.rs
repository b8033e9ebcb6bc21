//! Products that must fail before they change anything.

use tephrite::{Buffer, Context, DeviceMatrix, Error, Matrix, blas, f16};

use crate::support::*;

#[test]
fn half_precision_operands_must_fit_and_lie_in_one_memory() {
    let (cx, queue, other) = (device(), device().queue(), Context::new(&device_options()).unwrap());
    let [here, foreign] = [cx, &other].map(|cx| Buffer::from_slice(cx, &[f16::ONE; 12]).unwrap());
    let (mut result, mut foreign_result) =
        (Buffer::from_slice(cx, &[7_f32; 8]).unwrap(), DeviceMatrix::<f32>::zeros(&other, 2, 2).unwrap());
    let (a, mut c) = (here.batch(0, 2, 3, 2, 6, 2).unwrap(), result.batch_mut(0, 2, 2, 2, 4, 2).unwrap());
    // A product that only scales is checked like any other.
    for alpha in [1.0, 0.0] {
        let outcomes = [
            blas::gemm_f16(queue, alpha, a, a, 0.0, &mut c),
            blas::gemm_f16(queue, alpha, a.t(), a, 0.0, &mut c),
            blas::gemm_f16(queue, alpha, a.get(0), a.t(), 0.0, &mut c),
            blas::gemm_f16(queue, alpha, a, a.get(0).t(), 0.0, &mut c),
            blas::gemm_f16(queue, alpha, a, a.t(), 0.0, c.get_mut(0)),
        ];
        assert!(outcomes.iter().all(|outcome| matches!(outcome, Err(Error::Shape(_)))), "{outcomes:?}");

        let (a, foreign) = (a.get(0), foreign.matrix(0, 2, 3, 2).unwrap());
        let (on_host, mut host_result) = (Matrix::<f16>::zeros(2, 3).unwrap(), filled(2, 2, 7_f32));
        let outcomes = [
            blas::gemm_f16(queue, alpha, &on_host, a.t(), 0.0, c.get_mut(0)),
            blas::gemm_f16(queue, alpha, &on_host, on_host.view().t(), 0.0, c.get_mut(0)),
            blas::gemm_f16(queue, alpha, a, a.t(), 0.0, &mut host_result),
            blas::gemm_f16(queue, alpha, a, foreign.t(), 0.0, c.get_mut(0)),
            blas::gemm_f16(queue, alpha, a, a.t(), 0.0, &mut foreign_result),
        ];
        assert!(outcomes.iter().all(|outcome| matches!(outcome, Err(Error::WrongMemory(_)))), "{outcomes:?}");
        assert_same(&host_result, &filled(2, 2, 7.0));
    }
    assert_eq!(result.to_vec(queue).unwrap(), [7.0; 8]);
}
