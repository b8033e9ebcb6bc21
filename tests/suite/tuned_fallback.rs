//! Tuned values whose kernel the driver refuses to launch give way to the built-in ones. The program's tests of the
//! tuning file have the kernels that do not build.

use tephrite::{Context, DeviceMatrix, Error, MatMut, Matrix, Result, blas};
use tephrite_core::internal::*;

use crate::support::*;

/// Whole numbers, so that every result is exact.
fn whole(rows: usize, cols: usize) -> Matrix<f32> {
    matrix(rows, cols, |row, col| ((7 * row + 3 * col + row * col) % 5) as f32 - 2.0)
}

/// `call` must turn `before` into `after` though its first launch fails, but only if something was tuned.
fn check(
    cx: &Context,
    entries: &[(&str, usize)],
    [before, after]: [&Matrix<f32>; 2],
    call: impl Fn(MatMut<f32>) -> Result<()>,
) {
    println!("{entries:?}");
    let gpu = cx.queue().gpu_for::<f32>().unwrap();
    let failing = |plan| {
        let mut result = Operand::on_device(cx, Layout::PACKED, before);
        cx.inject_failures(plan).unwrap();
        let (outcome, observation) = gpu.observe_tuning(|| call(result.view_mut()));
        assert!(cx.inject_failures("").unwrap());
        (outcome, observation.refused.len(), result.read())
    };
    assert!(matches!(failing("launch:1:once"), (Err(Error::Device(_)), 0, _)));
    entries.iter().for_each(|&(name, value)| gpu.tune(name, Some(value)));
    // Where the built-in values fail too, the tuning is not to blame.
    assert!(matches!(failing("launch:1"), (Err(Error::Device(_)), 0, _)));
    let (outcome, refused, found) = failing("launch:1:once");
    assert_eq!((outcome, refused), (Ok(()), 1));
    assert_same(&found, after);
    entries.iter().for_each(|&(name, _)| gpu.tune(name, None));
}

#[test]
fn a_refused_launch_is_repeated_with_the_built_in_values() {
    let cx = &Context::new(&device_options()).unwrap();
    let (queue, there) = (cx.queue(), |values| DeviceMatrix::copy_of(cx, values).unwrap());
    // The deep products are shared out among work-groups.
    let factors =
        [40, 5000].map(|depth| (whole(9, depth), whole(depth, 1), copy_of(whole(9, depth).view().t())));
    for (a, x, a_turned) in &factors {
        let (before, product) = (whole(9, 1), naive_product(a.view(), x.view()));
        let after = matrix(9, 1, |row, _| product[(row, 0)] + 2.0 * before[(row, 0)]);
        let (a, x, a_turned) = (there(a), there(x), there(a_turned));
        let tilings = [("sgemm.portable.large.per_unit", 2), ("sgemm.portable.small.per_unit", 2)];
        check(cx, &tilings, [&before, &after], |y| blas::gemm(queue, 1.0, &a, &x, 2.0, y));
        for (name, a) in
            [("sgemv.n.groups_per_unit", a.view()), ("sgemv.t.groups_per_unit", a_turned.view().t())]
        {
            check(cx, &[(name, 8)], [&before, &after], |y| {
                blas::gemv(queue, 1.0, a, x.view().col(0), 2.0, y.col(0))
            });
        }
    }

    let square = matrix(70, 70, |row, col| (row + 70 * col) as f32);
    let (a, turned, tile) = (there(&square), copy_of(square.view().t()), [("stranspose.tile", 32)]);
    check(cx, &tile, [&square, &turned], |b| queue.copy(a.view().t(), b));
    check(cx, &tile, [&square, &turned], |b| blas::omatcopy(queue, 1.0, a.view().t(), b));
    check(cx, &tile, [&square, &turned], |b| blas::transpose_in_place(queue, b));
}
