//! Offsets beyond 32 bits, in small views with a huge leading dimension.

use tephrite::{Buffer, DeviceMatrix, Error, Kernel, Launch, MatMut, Op, Triangle, blas, lapack};
use tephrite_testing::{assert_cholesky, assert_lu, assert_product, assert_solves};

use crate::support::*;

const ORDER: usize = 33;

/// The widest spread that the memory allows: past 2^32 elements on a large GPU, and past 2^32 bytes on most devices.
pub fn sparse_buffer(target: &Target) -> (Buffer<f32>, usize) {
    // Untouched host memory costs nothing, but a device's is cleared.
    let budget = target.device().map_or(u64::MAX, |device| device.memory() / 4);
    for ld in (20..=27).rev().map(|power| (1_usize << power) + 4) {
        let len = (ORDER - 1) * ld + 3 * ORDER;
        match (4 * len as u64 <= budget).then(|| Buffer::zeros(target, len)) {
            None | Some(Err(Error::OutOfMemory { .. })) => {}
            Some(buffer) => return (buffer.unwrap(), ld),
        }
    }
    panic!("{target:?} has hardly any memory");
}

#[test]
fn every_routine_reaches_distant_columns() {
    let (general, positive, b) =
        (random_matrix::<f32>(ORDER, ORDER, 1), hermitian(ORDER), random_matrix(ORDER, ORDER, 2));
    for target in targets() {
        let (mut buffer, ld) = sparse_buffer(target);
        let queue = target.queue();
        let read = |view: &MatMut<f32>| DeviceMatrix::copy_of(target, view).unwrap().to_host(queue).unwrap();
        for row_major in [false, true] {
            println!("{target:?}, leading dimension {ld}, row-major: {row_major}");
            let (a, rest) = buffer.matrix_mut(0, 3 * ORDER, ORDER, ld).unwrap().split_rows(ORDER);
            let (x, c) = rest.split_rows(ORDER);
            let [mut a, mut x, mut c] = [a, x, c].map(|view| if row_major { view.t() } else { view });

            queue.copy(general.view().t(), &mut a).unwrap();
            blas::transpose_in_place(queue, &mut a).unwrap();
            let mut back = filled(ORDER, ORDER, 0.0);
            queue.copy(&a, &mut back).unwrap();
            assert_same(&back, &general);

            blas::omatcopy(queue, 2.0, a.view().t(), &mut x).unwrap();
            blas::geam(queue, -1.0, a.view().t(), 1.0, &mut x).unwrap();
            assert_same(&read(&x), &copy_of(general.view().t()));
            let largest = general.as_slice().iter().fold(0.0, |largest, x| x.abs().max(largest));
            assert_eq!(blas::lange(queue, blas::Norm::Max, &x).unwrap(), largest);

            queue.copy(&b, &mut x).unwrap();
            blas::gemm(queue, 1.0, &a, &x, 0.0, &mut c).unwrap();
            assert_product(None, (1.0, general.view(), b.view()), (0.0, b.view()), read(&c).view());

            for route in
                routes().filter(|route| std::ptr::eq(route.target, target)).map(|route| route.blocked(16))
            {
                let mut pivots = [0; ORDER];
                queue.copy(&general, &mut a).unwrap();
                queue.copy(&b, &mut x).unwrap();
                lapack::getrf(target, &mut a, &mut pivots, &route.lu()).unwrap();
                assert_lu(general.view(), read(&a).view(), &pivots);
                lapack::getrs(target, Op::None, &a, &pivots, &mut x).unwrap();
                assert_solves(general.view(), read(&x).view(), b.view());

                queue.copy(&positive, &mut a).unwrap();
                queue.copy(&b, &mut x).unwrap();
                lapack::posv(target, Triangle::Lower, &mut a, x.part_mut(.., ..1), &route.cholesky())
                    .unwrap();
                assert_cholesky(positive.view(), read(&a).view());
                assert_solves(positive.view(), read(&x).view().part(.., ..1), b.view().part(.., ..1));
            }
        }
    }
}

/// This holds on any device, as it allocates nothing: a view of one column may have any leading dimension.
#[test]
fn kernels_compute_offsets_in_64_bits() {
    const SOURCE: &str = "
        __kernel void offset_of(MATRIX(a), const uint col, MATRIX(halves)) {
          OPEN(a);
          OPEN(halves);
          const long offset = &AT(a, 1, (int)col) - a.first;
          AT(halves, 0, 0) = offset;
          AT(halves, 1, 0) = offset >> 32;
        }";
    let (cx, ld) = (device(), (1 << 31) + 5);
    let (kernel, buffer) =
        (Kernel::build::<u32>(cx, SOURCE, "offset_of").unwrap(), Buffer::<u32>::zeros(cx, 2).unwrap());
    let mut halves = DeviceMatrix::<u32>::zeros(cx, 2, 1).unwrap();
    let launch =
        Launch::new(&kernel).reads(buffer.matrix(0, 2, 1, ld).unwrap()).value(6_u32).writes(&mut halves);
    // SAFETY: the arguments are the kernel's, and it takes the distant element's address without reading it.
    unsafe { launch.run(cx.queue(), 1, 1) }.unwrap();
    assert_eq!(halves.to_host(cx.queue()).unwrap().as_slice(), [31, 3]);
}
