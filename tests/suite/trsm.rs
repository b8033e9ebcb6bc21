//! Triangular solves.

use tephrite::{Diagonal, Matrix, Scalar, Side, Triangle, blas};
use tephrite_testing::{assert_solves, in_each_precision, nan, random};

use crate::support::*;

in_each_precision!(
    serves_every_option,
    serves_every_size,
    keeps_its_accuracy_on_ill_conditioned_diagonal_blocks,
    zero_alpha_reads_nothing,
);

/// One, a few and many right-hand sides may each have their own kernel.
const RIGHT_HAND_SIDES: [usize; 3] = [1, 3, 45];

#[derive(Clone, Copy, Debug)]
struct Case {
    target: &'static Target,
    order: usize,
    count: usize,
    side: Side,
    triangle: Triangle,
    diagonal: Diagonal,
    conjugated: bool,
    layouts: [Layout; 2],
}

impl Case {
    fn picked(picker: &mut Picker, target: &'static Target, order: usize, count: usize) -> Self {
        Self {
            target,
            order,
            count,
            side: picker.pick([Side::Left, Side::Right]),
            triangle: picker.pick(TRIANGLES),
            diagonal: picker.pick([Diagonal::NonUnit, Diagonal::Unit]),
            conjugated: picker.pick([false, true]),
            layouts: [picker.pick(LAYOUTS), picker.pick(LAYOUTS)],
        }
    }

    /// The matrix as the solve should take it, and as it is stored, with NaN wherever it must not be read.
    fn triangular<T: Scalar>(self, off_diagonal: fn(usize, usize, usize) -> T) -> [Matrix<T>; 2] {
        [(T::ZERO, T::ONE), (nan(), nan())].map(|(outside, unit)| {
            matrix(self.order, self.order, |row, col| match (row == col, self.diagonal) {
                (true, Diagonal::Unit) => unit,
                (true, Diagonal::NonUnit) => real::<T>(1.25) + real::<T>(0.25) * random(1)(row, col),
                _ if self.triangle.contains(row, col) => off_diagonal(self.order, row, col),
                _ => outside,
            })
        })
    }

    fn check<T: Scalar>(self, off_diagonal: fn(usize, usize, usize) -> T) {
        println!("{self:?}");
        let [a, stored] = self.triangular(off_diagonal);
        // On the right, the transposed system is on the left.
        let on_left = |m: Matrix<T>| if self.side == Side::Left { m } else { copy_of(m.view().t()) };
        let a = on_left(a);
        let a = conjugated_if(self.conjugated, a.view());
        // A small solution is what exposes multiplying by an inverse. Large systems cannot afford the product.
        let mut b = random_matrix(self.order, self.count, 2);
        if self.order <= 200 {
            b = naive_product(a, b.view());
        }
        let alpha = T::from_f64(-0.5, 1.0);
        let scaled_b = matrix(self.order, self.count, |row, col| alpha * b[(row, col)]);

        let stored = Operand::on_device(self.target, self.layouts[0], &stored);
        let stored = conjugated_if(self.conjugated, stored.view());
        let mut x = Operand::on_device(self.target, self.layouts[1], &on_left(b));
        blas::trsm(self.target.queue(), self.side, self.triangle, self.diagonal, alpha, stored, x.view_mut())
            .unwrap();
        assert_solves(a, on_left(x.read()).view(), scaled_b.view());
    }
}

/// Undamped, a random triangle's condition grows exponentially.
fn damped<T: Scalar>(order: usize, row: usize, col: usize) -> T {
    real::<T>(1.0 / (order as f64).sqrt()) * random(1)(row, col)
}

/// Diagonal blocks of 8 with a condition near 1e5, coupled too weakly for it to compound.
fn ill_conditioned<T: Scalar>(_: usize, row: usize, col: usize) -> T {
    let noise = random::<T>(1)(row, col);
    if row / 8 == col / 8 { real::<T>(0.5) * noise - real(3.0) } else { real::<T>(1e-6) * noise }
}

fn serves_every_option<T: Scalar>() {
    let mut picker = Picker::new();
    for (target, count) in targets().iter().flat_map(|target| RIGHT_HAND_SIDES.map(|count| (target, count))) {
        for options in 0..64 {
            let [right, upper, unit, conjugated, a_by_rows, b_by_rows] =
                [1, 2, 4, 8, 16, 32].map(|bit| options & bit != 0);
            let case = Case {
                target,
                order: 71,
                count,
                side: if right { Side::Right } else { Side::Left },
                triangle: if upper { Triangle::Upper } else { Triangle::Lower },
                diagonal: if unit { Diagonal::Unit } else { Diagonal::NonUnit },
                conjugated,
                layouts: [a_by_rows, b_by_rows].map(|row_major| picker.pick(LAYOUTS).row_major(row_major)),
            };
            case.check::<T>(damped);
        }
    }
}

fn serves_every_size<T: Scalar>() {
    let small = [(0, 2), (3, 0), (1, 1), (1, 40), (32, 32), (33, 8), (64, 2), (129, 17), (270, 1), (270, 70)];
    let on_gpu = [(512, 3000), (1031, 700), (1500, 4), (2177, 1)];
    let mut picker = Picker::new();
    for target in targets() {
        for (order, count) in target.sizes(&small, &on_gpu) {
            (0..6).for_each(|_| Case::picked(&mut picker, target, order, count).check::<T>(damped));
        }
    }
}

fn keeps_its_accuracy_on_ill_conditioned_diagonal_blocks<T: Scalar>() {
    let mut picker = Picker::new();
    for target in targets() {
        for count in target.sizes(&RIGHT_HAND_SIDES, &[600]) {
            (0..6).for_each(|_| Case::picked(&mut picker, target, 152, count).check::<T>(ill_conditioned));
        }
    }
}

fn zero_alpha_reads_nothing<T: Scalar>() {
    for (target, count) in targets().iter().flat_map(|target| RIGHT_HAND_SIDES.map(|count| (target, count))) {
        let [a, mut b] =
            [70, count].map(|cols| Operand::on_device(target, Layout::ODD, &filled(70, cols, nan())));
        let (queue, b_view) = (target.queue(), b.view_mut());
        blas::trsm(queue, Side::Left, Triangle::Lower, Diagonal::NonUnit, T::ZERO, a.view(), b_view).unwrap();
        assert_same(&b.read(), &filled(70, count, T::ZERO));
    }
}
