//! Products that are batched, grouped, deep or in half precision.

use tephrite::blas::{self, KernelPath};
use tephrite::{BatchRef, Buffer, Context, Element, Error, Float, MatRef, Scalar, Triangle, f16};
use tephrite_core::internal::*;
use tephrite_testing::{assert_product, in_each_precision, is_marker, nan};

use crate::support::*;

in_each_precision!(
    strided_batches_multiply_each_member,
    deep_products_repeat_exactly,
    zero_factors_leave_batches_and_deep_products_unread
);

/// Where the members of a batch lie: `padding` follows each line and each member, and precedes the first.
#[derive(Clone, Copy, Debug)]
struct Placing {
    shape: (usize, usize),
    row_major: bool,
    padding: usize,
    count: usize,
}

impl Placing {
    /// The arguments of `Buffer::batch`, up to the count.
    fn stored(self) -> [usize; 5] {
        let (length, lines) = if self.row_major { (self.shape.1, self.shape.0) } else { self.shape };
        let ld = if self.padding == 8 { length.next_multiple_of(8) } else { length + self.padding }.max(1);
        [self.padding, length, lines, ld, ld * lines + self.padding]
    }

    fn values<T: Scalar>(self, seed: u64) -> Vec<T> {
        random_matrix(self.padding + self.count * self.stored()[4], 1, seed).into_vec()
    }

    fn batch<T: Element>(self, buffer: &Buffer<T>) -> BatchRef<'_, T> {
        let [offset, rows, cols, ld, stride] = self.stored();
        let batch = buffer.batch(offset, rows, cols, ld, stride, self.count).unwrap();
        if self.row_major { batch.t() } else { batch }
    }

    fn batch_mut<T: Element>(self, buffer: &mut Buffer<T>) -> tephrite::BatchMut<'_, T> {
        let [offset, rows, cols, ld, stride] = self.stored();
        let batch = buffer.batch_mut(offset, rows, cols, ld, stride, self.count).unwrap();
        if self.row_major { batch.t() } else { batch }
    }

    fn member<T: Element>(self, values: &[T], index: usize) -> MatRef<'_, T> {
        let [offset, rows, cols, ld, stride] = self.stored();
        let member = MatRef::from_column_major(&values[offset + index * stride..], rows, cols, ld).unwrap();
        if self.row_major { member.t() } else { member }
    }

    fn assert_padding_kept<T: Element>(self, before: &[T], after: &[T]) {
        let [offset, length, lines, ld, stride] = self.stored();
        let is_entry = |at: usize| {
            at.checked_sub(offset).is_some_and(|at| at % stride / ld < lines && at % stride % ld < length)
        };
        assert!((0..before.len()).all(|at| is_entry(at) || before[at] == after[at]), "padding was written");
    }
}

fn placings(picker: &mut Picker, [m, n, k, count]: [usize; 4]) -> [Placing; 3] {
    let padding = picker.pick([0, 1, 8]);
    let placings = [(m, k), (k, n), (m, n)].map(|shape| Placing {
        shape,
        row_major: picker.pick([false, true]),
        padding,
        count,
    });
    println!("{placings:?}");
    placings
}

fn strided_batches_multiply_each_member<T: Scalar>() {
    let (alpha, beta, mut picker) = (T::from_f64(0.75, -0.5), T::from_f64(-1.25, 0.25), Picker::new());
    for target in targets() {
        let small = [[3, 4, 5, 0], [3, 4, 0, 2], [7, 5, 9, 11], [40, 33, 20, 3], [2, 2, 2, 65_537]];
        for size in target.sizes(&small, &[[32, 32, 32, 700], [128, 256, 130, 70]]) {
            let placings = placings(&mut picker, size);
            let values = [0, 1, 2].map(|i| placings[i].values::<T>(i as u64));
            let [a, b, mut c] = [0, 1, 2].map(|i| Buffer::from_slice(target, &values[i]).unwrap());
            let (a, b) = (placings[0].batch(&a).conj(), placings[1].batch(&b));
            blas::gemm(target.queue(), alpha, a, b, beta, placings[2].batch_mut(&mut c)).unwrap();

            let found = c.to_vec(target.queue()).unwrap();
            placings[2].assert_padding_kept(&values[2], &found);
            for index in (0..size[3]).rev().step_by(1 + size[3] / 16) {
                let [a, b, old] = [0, 1, 2].map(|i| placings[i].member(&values[i], index));
                assert_product(None, (alpha, a.conj(), b), (beta, old), placings[2].member(&found, index));
            }
        }
    }
}

/// What a factor of zero multiplies holds NaN. The single products are deep enough to be cut into slices.
fn zero_factors_leave_batches_and_deep_products_unread<T: Scalar>() {
    let (general, mut picker) = (T::from_f64(0.75, -0.5), Picker::new());
    for target in targets() {
        let small = [[7, 5, 9, 11], [7, 5, 0, 11], [9, 8, 1500, 1]];
        for size in target.sizes(&small, &[[128, 256, 130, 70], [64, 64, 20_000, 1]]) {
            for (alpha, beta) in [(general, T::ZERO), (T::ZERO, T::ZERO), (T::ZERO, general)] {
                let placings = placings(&mut picker, size);
                let values = [0, 1, 2].map(|i| placings[i].values::<T>(i as u64));
                let unread = |i: usize| {
                    if [alpha, alpha, beta][i] == T::ZERO {
                        vec![nan(); values[i].len()]
                    } else {
                        values[i].clone()
                    }
                };
                let [a, b, mut c] = [0, 1, 2].map(|i| Buffer::from_slice(target, &unread(i)).unwrap());
                let (a, b) = (placings[0].batch(&a), placings[1].batch(&b));
                blas::gemm(target.queue(), alpha, a, b, beta, placings[2].batch_mut(&mut c)).unwrap();

                let found = c.to_vec(target.queue()).unwrap();
                if beta == T::ZERO {
                    assert_eq!(found.iter().filter(|&&x| !is_marker(x)).count(), size[0] * size[1] * size[3]);
                } else {
                    placings[2].assert_padding_kept(&values[2], &found);
                }
                for index in (0..size[3]).rev().step_by(1 + size[3] / 16) {
                    let [a, b, old] = [0, 1, 2].map(|i| placings[i].member(&values[i], index));
                    assert_product(None, (alpha, a, b), (beta, old), placings[2].member(&found, index));
                }
            }
        }
    }
}

#[test]
fn a_batch_that_is_only_scaled_takes_one_launch() {
    let cx = Context::new(&device_options()).unwrap();
    let a = Buffer::<f32>::zeros(&cx, 4).unwrap();
    for (alpha, depth) in [(0.0, 2), (1.0, 0)] {
        let (a, mut c) =
            (a.batch(0, 2, depth, 2, 0, 50).unwrap(), Buffer::from_slice(&cx, &[3.0; 200]).unwrap());
        cx.inject_failures("launch:2").unwrap();
        blas::gemm(cx.queue(), alpha, a, a.t(), 2.0, c.batch_mut(0, 2, 2, 2, 4, 50).unwrap()).unwrap();
        cx.inject_failures("").unwrap();
        let halves = Buffer::<f16>::zeros(&cx, 4).unwrap();
        let a = halves.batch(0, 2, depth, 2, 0, 50).unwrap();
        cx.inject_failures("launch:2").unwrap();
        blas::gemm_f16(cx.queue(), alpha, a, a.t(), 2.0, c.batch_mut(0, 2, 2, 2, 4, 50).unwrap()).unwrap();
        cx.inject_failures("").unwrap();
        assert_eq!(c.to_vec(cx.queue()).unwrap(), [12.0; 200]);
    }
}

#[test]
fn groups_are_all_checked_before_any_is_multiplied() {
    let operand =
        |rows, cols, value| Operand::on_device(device(), Layout::PACKED, &filled(rows, cols, value));
    let (small, large, mut c, mut d) =
        (operand(2, 2, 1.0), operand(5, 5, 2.0), operand(2, 2, 7.0), operand(5, 5, 7.0));
    let (small, large, queue) = (small.view(), large.view(), device().queue());
    let refused = blas::gemm_grouped(
        queue,
        [(1.0, small, small, 0.0, c.view_mut()), (1.0, large, small, 0.0, d.view_mut())],
    );
    assert!(matches!(refused, Err(Error::Shape(_))), "{refused:?}");
    blas::gemm_grouped(
        queue,
        [(1.0, small, small, 1.0, c.view_mut()), (0.5, large, large, 0.0, d.view_mut())],
    )
    .unwrap();
    assert_same(&c.read(), &filled(2, 2, 9.0));
    assert_same(&d.read(), &filled(5, 5, 10.0));
}

/// Their depth is cut into slices.
fn deep_products_repeat_exactly<T: Scalar>() {
    let (alpha, beta, target) = (T::from_f64(0.75, -0.5), T::from_f64(-1.25, 0.25), device());
    for (order, depth) in target.sizes(&[(9, 1500)], &[(64, 20_000), (150, 3001)]) {
        for part in [None, Some(Triangle::Lower), Some(Triangle::Upper)] {
            let values = [
                random_matrix(order, depth, 1),
                random_matrix(depth, order, 2),
                only(part, &random_matrix(order, order, 3)),
            ];
            let [first, second] = [(); 2].map(|()| {
                let [a, b, mut c] =
                    [0, 1, 2].map(|i| Operand::on_device(target, Layout::ALIGNED, &values[i]));
                match part {
                    None => blas::gemm(target.queue(), alpha, a.view(), b.view(), beta, c.view_mut()),
                    Some(part) => {
                        blas::gemmt(target.queue(), part, alpha, a.view(), b.view(), beta, c.view_mut())
                    }
                }
                .unwrap();
                c.read()
            });
            assert_product(
                part,
                (alpha, values[0].view(), values[1].view()),
                (beta, values[2].view()),
                first.view(),
            );
            assert_same(&first, &second);
        }
    }
}

/// With whole numbers every sum is exact in single precision, and many would not be in half.
fn check_half<C: Float<Wide = f32>>(target: &Context, placings: [Placing; 3], (alpha, beta): (f32, f32)) {
    let whole = |i: usize| placings[i].values::<f32>(i as u64).into_iter().map(|x| (x * 20.0).round());
    let unread = |factor: f32, x: f32| if factor == 0.0 { f32::NAN } else { x };
    let inputs = [0, 1].map(|i| whole(i).map(|x| f16::from_f32(unread(alpha, x))).collect::<Vec<_>>());
    let old: Vec<C> = whole(2).map(|x| C::narrowed(unread(beta, x))).collect();
    let [a, b] = [0, 1].map(|i| Buffer::from_slice(target, &inputs[i]).unwrap());
    let mut c = Buffer::from_slice(target, &old).unwrap();
    let (a, b) = (placings[0].batch(&a), placings[1].batch(&b));
    blas::gemm_f16(target.queue(), alpha, a, b, beta, placings[2].batch_mut(&mut c)).unwrap();

    let found = c.to_vec(target.queue()).unwrap();
    if beta != 0.0 {
        placings[2].assert_padding_kept(&old, &found);
    }
    for index in 0..placings[2].count {
        let [a, b] = [0, 1].map(|i| placings[i].member(&inputs[i], index));
        let [old, found] = [&old, &found].map(|values| placings[2].member(values, index));
        for (i, j) in (0..old.rows() * old.cols())
            .rev()
            .step_by(1 + old.rows() * old.cols() / 3001)
            .map(|at| (at % old.rows(), at / old.rows()))
        {
            let sum = (0..a.cols()).map(|k| a.get(i, k).to_f32() * b.get(k, j).to_f32()).sum::<f32>();
            let term = |factor: f32, x: f32| if factor == 0.0 { 0.0 } else { factor * x };
            assert_eq!(
                found.get(i, j),
                C::narrowed(term(alpha, sum) + term(beta, old.get(i, j).widened())),
                "({i}, {j})"
            );
        }
    }
}

#[test]
fn half_precision_sums_in_single() {
    let mut picker = Picker::new();
    for target in targets().iter().filter(|target| target.device().is_some()) {
        let small =
            [[0, 3, 2, 1], [4, 3, 0, 1], [1, 1, 1, 1], [37, 29, 301, 1], [16, 8, 24, 3], [5, 3, 4100, 1]];
        for size in target.sizes(&small, &[[256, 512, 128, 2], [2201, 301, 333, 1], [130, 4100, 70, 1]]) {
            for factors in [(0.5, -2.0), (1.0, 0.0), (0.0, 3.0)] {
                check_half::<f16>(target, placings(&mut picker, size), factors);
            }
            check_half::<f32>(target, placings(&mut picker, size), (0.5, -2.0));
        }
    }
}

/// The instructions of GPUs other than the H100.
#[test]
#[ignore = "needs an NVIDIA GPU of compute capability 8.0 or later"]
fn nvidia_warps_multiply_halves() {
    if !is_child() {
        let child = Child::of("product_batches::nvidia_warps_multiply_halves");
        child.env("TEPHRITE_TEST_CAPABILITY", "8.0").run();
        return;
    }
    let mut picker = Picker::new();
    assert_eq!(blas::kernel_path::<f16>(device()), KernelPath::TensorCore);
    (0..6).for_each(|_| check_half::<f16>(device(), placings(&mut picker, [301, 141, 333, 2]), (0.5, -2.0)));
}
