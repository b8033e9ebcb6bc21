//! getrs and gesv.

use tephrite::{Error, MatRef, Matrix, Op, Panel, Scalar, lapack};
use tephrite_core::internal::*;
use tephrite_testing::{assert_lu, assert_solves, in_each_precision};

use crate::lu::getrf;
use crate::support::*;

in_each_precision!(
    getrs_solves_each_system,
    getrs_takes_operands_from_any_memory,
    gesv_leaves_the_solution_and_the_factors,
    a_singular_system_leaves_b_alone,
    ill_conditioned_systems_leave_a_small_residual,
);

pub const OPS: [Op; 3] = [Op::None, Op::Transpose, Op::Adjoint];

pub fn applied<T: Scalar>(op: Op, a: &Matrix<T>) -> MatRef<'_, T> {
    match op {
        Op::None => a.view(),
        Op::Transpose => a.view().t(),
        Op::Adjoint => a.view().adjoint(),
    }
}

/// A system factored on a target, with its factors kept in `storage`.
struct Factored<T> {
    target: &'static Target,
    a: Matrix<T>,
    lu: Operand<T>,
    pivots: Vec<u32>,
}

impl<T: Scalar> Factored<T> {
    fn new(target: &'static Target, order: usize, storage: Storage) -> Self {
        let a = random_matrix(order, order, 1);
        let factors = getrf(Route::new(target, Panel::Auto), storage, &a);
        Self { target, a, lu: Operand::new(target, storage, &factors.lu), pivots: factors.pivots }
    }

    fn check(&self, op: Op, count: usize, storage: Storage) {
        println!("{op:?} with {count} right-hand sides in {storage:?}");
        let b = random_matrix(self.a.rows(), count, 2);
        let mut x = Operand::new(self.target, storage, &b);
        lapack::getrs(self.target, op, self.lu.view(), &self.pivots, x.view_mut()).unwrap();
        assert_solves(applied(op, &self.a), x.read().view(), b.view());
    }
}

fn getrs_solves_each_system<T: Scalar>() {
    let mut picker = Picker::new();
    for target in targets() {
        for order in target.sizes(&[0, 1, 33, 140], &[1500]) {
            for row_major in [false, true] {
                let factored = Factored::<T>::new(
                    target,
                    order,
                    (Memory::Device, picker.pick(LAYOUTS).row_major(row_major)),
                );
                for (op, count) in OPS.into_iter().flat_map(|op| [0, 1, 3, 45].map(|count| (op, count))) {
                    factored.check(op, count, (Memory::Device, picker.pick(LAYOUTS)));
                }
            }
        }
    }
}

fn getrs_takes_operands_from_any_memory<T: Scalar>() {
    let mut picker = Picker::new();
    for storage in STORAGES {
        let factored = Factored::<T>::new(device(), 37, storage);
        let before = factored.lu.read();
        MEMORIES
            .into_iter()
            .for_each(|memory| factored.check(picker.pick(OPS), 2, (memory, picker.pick(LAYOUTS))));
        assert_same(&factored.lu.read(), &before);
    }
}

/// Returns the outcome, what became of A and of B, and the pivots.
pub fn gesv<T: Scalar>(
    route: Route,
    storages: [Storage; 2],
    system: [&Matrix<T>; 2],
) -> (Result<(), Error>, [Matrix<T>; 2], Vec<u32>) {
    println!("{route:?} {storages:?} {:?}", system[1].shape());
    let [mut a, mut b] = [0, 1].map(|i| Operand::new(route.target, storages[i], system[i]));
    let mut pivots = vec![u32::MAX; system[0].rows()];
    let outcome = lapack::gesv(route.target, a.view_mut(), &mut pivots, b.view_mut(), &route.lu());
    (outcome, [a.read(), b.read()], pivots)
}

fn gesv_leaves_the_solution_and_the_factors<T: Scalar>() {
    let mut picker = Picker::new();
    for route in routes().flat_map(Route::and_blocked) {
        for (order, count) in route.target.sizes(&[(0, 2), (5, 0), (1, 1), (70, 1), (101, 40)], &[(1300, 2)])
        {
            let (a, b) = (random_matrix::<T>(order, order, 1), random_matrix(order, count, 2));
            let (outcome, [lu, x], pivots) =
                gesv(route, [picker.pick(STORAGES), picker.pick(STORAGES)], [&a, &b]);
            outcome.unwrap();
            assert_lu(a.view(), lu.view(), &pivots);
            assert_solves(a.view(), x.view(), b.view());
        }
    }
}

fn a_singular_system_leaves_b_alone<T: Scalar>() {
    let (mut a, b) = (random_matrix::<T>(50, 50, 1), random_matrix(50, 2, 2));
    (0..50).for_each(|row| a[(row, 41)] = T::ZERO);
    for (route, memory) in routes().flat_map(|route| MEMORIES.map(|memory| (route.blocked(32), memory))) {
        let storage = (memory, Layout::ODD);
        let (outcome, [lu, x], pivots) = gesv(route, [storage; 2], [&a, &b]);
        assert_eq!(outcome, Err(Error::singular(41)));
        assert_lu(a.view(), lu.view(), &pivots);
        assert_same(&x, &b);

        let [lu, mut x] = [&lu, &b].map(|values| Operand::new(route.target, storage, values));
        for op in OPS {
            assert_eq!(lapack::getrs(route.target, op, lu.view(), &pivots, x.view_mut()), outcome);
            assert_same(&x.read(), &b);
        }
    }
}

fn ill_conditioned_systems_leave_a_small_residual<T: Scalar>() {
    let a = nearly_singular::<T>(120);
    for count in [1, 45] {
        let b = naive_product(a.view(), random_matrix(120, count, 2).view());
        for route in routes() {
            let (outcome, [_, x], _) = gesv(route, [(Memory::Device, Layout::PACKED); 2], [&a, &b]);
            outcome.unwrap();
            assert_solves(a.view(), x.view(), b.view());
        }
    }
}
