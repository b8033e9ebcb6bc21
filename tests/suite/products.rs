//! gemm, gemm_3m and gemmt.

use tephrite::blas::{self, KernelPath};
use tephrite::{MatMut, MatRef, Matrix, Queue, Scalar, Triangle};
use tephrite_testing::{assert_product, in_each_precision, nan};

use crate::support::*;

in_each_precision!(
    gemm_serves_every_layout,
    gemm_serves_every_size,
    gemm_3m_matches_the_product,
    gemmt_writes_one_triangle,
    zero_beta_does_not_read_c,
    zero_alpha_does_not_read_a_or_b,
    host_operands_are_multiplied_on_a_device_queue,
    the_fastest_kernel_passes_its_self_check,
);

#[derive(Clone, Copy, Debug)]
enum Routine {
    Gemm,
    Gemm3m,
    Gemmt(Triangle),
}

const ROUTINES: [Routine; 4] =
    [Routine::Gemm, Routine::Gemm3m, Routine::Gemmt(Triangle::Lower), Routine::Gemmt(Triangle::Upper)];

impl Routine {
    fn part(self) -> Option<Triangle> {
        if let Self::Gemmt(triangle) = self { Some(triangle) } else { None }
    }

    fn call<T: Scalar>(self, queue: &Queue, alpha: T, a: MatRef<T>, b: MatRef<T>, beta: T, c: MatMut<T>) {
        match self {
            Self::Gemm => blas::gemm(queue, alpha, a, b, beta, c),
            Self::Gemm3m => blas::gemm_3m(queue, alpha, a, b, beta, c),
            Self::Gemmt(triangle) => blas::gemmt(queue, triangle, alpha, a, b, beta, c),
        }
        .unwrap();
    }
}

#[derive(Clone, Copy, Debug)]
struct Case {
    target: &'static Target,
    routine: Routine,
    size: [usize; 3],
    memory: Memory,
    layouts: [Layout; 3],
    conjugated: [bool; 2],
    /// The real and imaginary parts of alpha and beta.
    factors: [(f64, f64); 2],
}

const GENERAL: [(f64, f64); 2] = [(0.75, -0.5), (-1.25, 0.25)];
/// Kernels may treat the factorizations' update and the plain product apart.
const FACTORS: [[(f64, f64); 2]; 3] = [GENERAL, [(-1.0, 0.0), (1.0, 0.0)], [(1.0, 0.0), (0.0, 0.0)]];

impl Case {
    fn picked(picker: &mut Picker, target: &'static Target, routine: Routine, size: [usize; 3]) -> Self {
        let (layouts, conjugated) =
            ([(); 3].map(|()| picker.pick(LAYOUTS)), [(); 2].map(|()| picker.pick([false, true])));
        Self {
            target,
            routine,
            size,
            memory: Memory::Device,
            layouts,
            conjugated,
            factors: picker.pick(FACTORS),
        }
    }

    fn check<T: Scalar>(self) {
        println!("{self:?}");
        let ([m, n, k], part) = (self.size, self.routine.part());
        let [alpha, beta] = self.factors.map(|(re, im)| T::from_f64(re, im));
        let values = [random_matrix(m, k, 1), random_matrix(k, n, 2), only(part, &random_matrix(m, n, 3))];
        let [a, b, mut c] =
            [0, 1, 2].map(|i| Operand::new(self.target, (self.memory, self.layouts[i]), &values[i]));
        let [a, b] = [(0, &a), (1, &b)].map(|(i, operand)| conjugated_if(self.conjugated[i], operand.view()));
        self.routine.call(self.target.queue(), alpha, a, b, beta, c.view_mut());
        let [a, b] = [0, 1].map(|i| conjugated_if(self.conjugated[i], values[i].view()));
        assert_product(part, (alpha, a, b), (beta, values[2].view()), c.read().view());
    }
}

fn gemm_serves_every_layout<T: Scalar>() {
    let mut picker = Picker::new();
    for target in targets() {
        // On a GPU, whole tiles as well as ragged ones.
        for size in target.sizes(&[[37, 29, 19]], &[[261, 139, 67]]) {
            for index in 0..LAYOUTS.len().pow(3) {
                let layouts = [0, 1, 2].map(|i| LAYOUTS[index / LAYOUTS.len().pow(i) % LAYOUTS.len()]);
                Case { layouts, ..Case::picked(&mut picker, target, Routine::Gemm, size) }.check::<T>();
            }
        }
    }
}

fn check_sizes<T: Scalar>(routine: Routine, tries: usize) {
    let empty = [[0, 3, 2], [3, 0, 2], [4, 3, 0]];
    let small = [[1, 1, 1], [1, 70, 33], [70, 1, 33], [9, 5, 300], [64, 64, 16], [131, 67, 1], [67, 135, 41]];
    let on_gpu = [
        [256, 384, 64],
        [1025, 1023, 129],
        [6000, 32, 32],
        [48, 5001, 48],
        [96, 80, 9001],
        [2500, 2300, 200],
    ];
    let mut picker = Picker::new();
    for target in targets() {
        for size in empty {
            Case { factors: GENERAL, ..Case::picked(&mut picker, target, routine, size) }.check::<T>();
        }
        for size in target.sizes(&small, &on_gpu) {
            (0..tries).for_each(|_| Case::picked(&mut picker, target, routine, size).check::<T>());
        }
    }
}

fn gemm_serves_every_size<T: Scalar>() {
    check_sizes::<T>(Routine::Gemm, 6);
}

fn gemm_3m_matches_the_product<T: Scalar>() {
    check_sizes::<T>(Routine::Gemm3m, 3);
}

fn gemmt_writes_one_triangle<T: Scalar>() {
    TRIANGLES.into_iter().for_each(|triangle| check_sizes::<T>(Routine::Gemmt(triangle), 3));
}

/// The functions make, for an order: the matrix that is both A and B, C before, and C after.
fn check_exactly<T: Scalar>((alpha, beta): (T, T), [a_and_b, c, expected]: [fn(usize) -> Matrix<T>; 3]) {
    for (target, routine) in targets().iter().flat_map(|target| ROUTINES.map(|routine| (target, routine))) {
        for order in target.sizes(&[3, 70], &[300]) {
            println!("{target:?} {routine:?} {order}");
            let a = Operand::on_device(target, Layout::ALIGNED, &a_and_b(order));
            let mut c = Operand::on_device(target, Layout::ALIGNED, &only(routine.part(), &c(order)));
            routine.call(target.queue(), alpha, a.view(), a.view(), beta, c.view_mut());
            assert_same(&c.read(), &only(routine.part(), &expected(order)));
        }
    }
}

fn identity<T: Scalar>(order: usize) -> Matrix<T> {
    scaled_identity(order, T::ONE)
}

fn unreadable<T: Scalar>(order: usize) -> Matrix<T> {
    filled(order, order, nan())
}

fn zero_beta_does_not_read_c<T: Scalar>() {
    check_exactly((T::ONE, T::ZERO), [identity, unreadable, identity]);
}

fn zero_alpha_does_not_read_a_or_b<T: Scalar>() {
    check_exactly(
        (T::ZERO, real(2.0)),
        [unreadable, identity, |order| scaled_identity(order, real::<T>(2.0))],
    );
    check_exactly((T::ZERO, T::ZERO), [unreadable, unreadable, |order| filled(order, order, T::ZERO)]);
}

fn host_operands_are_multiplied_on_a_device_queue<T: Scalar>() {
    let mut picker = Picker::new();
    for memory in [Memory::Pageable, Memory::Pinned] {
        for routine in ROUTINES {
            Case { memory, ..Case::picked(&mut picker, device(), routine, [21, 17, 9]) }.check::<T>();
        }
    }
}

/// A kernel that fails its self-check is replaced without a word, so no other test would notice.
fn the_fastest_kernel_passes_its_self_check<T: Scalar>() {
    let capability = device().device().unwrap().compute_capability();
    let has_tensor_kernel = matches!(capability, Some((8..=10, 0))) && T::PRECISION.is_double();
    for (index, target) in targets().iter().enumerate() {
        let expected = match target.device() {
            None => KernelPath::Host,
            Some(_) if index == 0 && has_tensor_kernel => KernelPath::TensorCore,
            Some(_) => KernelPath::Portable,
        };
        assert_eq!(blas::kernel_path::<T>(target), expected, "{target:?}");
    }
}
