//! Work on two queues stays in the order of the calls wherever it shares memory.

use tephrite::{DeviceMatrix, PinnedMatrix, Queue, blas};

use crate::support::*;

const ROUNDS: usize = 10;

fn order(target: &Target) -> usize {
    if target.is_gpu() { 1500 } else { 150 }
}

#[test]
fn a_queue_waits_for_what_another_writes_and_reads() {
    for target in targets() {
        let (queues, n) = ([Queue::new(target).unwrap(), Queue::new(target).unwrap()], order(target));
        let twice = DeviceMatrix::copy_of(target, &scaled_identity(n, 2.0)).unwrap();
        let values = random_matrix::<f64>(n, n, 1);
        let [mut x, mut y] = [(); 2].map(|()| DeviceMatrix::copy_of(target, &values).unwrap());
        for _ in 0..ROUNDS {
            blas::gemm(&queues[0], 1.0, &twice, &x, 0.0, &mut y).unwrap();
            // The quick copy would overtake the product, which writes its source and reads its target.
            queues[1].copy(&y, &mut x).unwrap();
        }
        let expected = matrix(n, n, |row, col| values[(row, col)] * f64::from(1 << ROUNDS));
        assert_same(&x.to_host(target.queue()).unwrap(), &expected);
    }
}

#[test]
fn parts_of_a_split_view_go_to_different_queues() {
    for target in targets() {
        let (other, n) = (Queue::new(target).unwrap(), order(target));
        let (ones, cut) = (DeviceMatrix::copy_of(target, &filled(n, n, 1.0)).unwrap(), n / 3 + 1);
        let mut c = DeviceMatrix::<f64>::zeros(target, n, n).unwrap();
        for _ in 0..ROUNDS {
            let ((top, bottom), (a_top, a_bottom)) =
                (c.view_mut().split_rows(cut), ones.view().split_rows(cut));
            blas::gemm(target.queue(), 1.0, a_top, &ones, 1.0, top).unwrap();
            blas::gemm(&other, -1.0, a_bottom, &ones, 1.0, bottom).unwrap();
        }
        let sum = (ROUNDS * n) as f64;
        assert_same(
            &c.to_host(target.queue()).unwrap(),
            &matrix(n, n, |row, _| if row < cut { sum } else { -sum }),
        );
    }
}

#[test]
fn pinned_memory_waits_for_its_transfers() {
    for target in targets() {
        let (other, n) = (Queue::new(target).unwrap(), order(target));
        let mut pinned = PinnedMatrix::copy_of(target, &filled(n, n, 1.0)).unwrap();
        let [mut a, mut c] = [(); 2].map(|()| DeviceMatrix::<f64>::zeros(target, n, n).unwrap());
        other.copy(&pinned, &mut a).unwrap();
        // Too early, this write would be uploaded.
        pinned.view_mut().on_host().unwrap().set(n - 1, n - 1, 0.0);
        blas::gemm(target.queue(), 1.0, &a, &a, 0.0, &mut c).unwrap();
        other.wait_for(&target.queue().record().unwrap()).unwrap();
        other.copy(&c, &mut pinned).unwrap();
        assert_same(&copy_of(pinned.view().on_host().unwrap()), &filled(n, n, n as f64));
    }
}

#[test]
fn dropped_operands_and_queues_finish_their_work() {
    for target in targets() {
        let (other, n) = (Queue::new(target).unwrap(), order(target));
        let ones = DeviceMatrix::copy_of(target, &filled(n, n, 1.0)).unwrap();
        let mut c = DeviceMatrix::<f64>::zeros(target, n, n).unwrap();
        blas::gemm(&other, 1.0, &ones, &ones, 0.0, &mut c).unwrap();
        drop((ones, other));
        // This is likely to get the memory that was just freed.
        let _zeros = DeviceMatrix::<f64>::zeros(target, n, n).unwrap();
        assert_same(&c.to_host(target.queue()).unwrap(), &filled(n, n, n as f64));
    }
}
