//! Solutions of tall and wide systems.

use tephrite::{Op, Qr, lapack};
use tephrite_testing::{in_each_precision, nan};

use super::*;

in_each_precision!(solutions_are_lapacks);

fn solutions_are_lapacks<T: Scalar>() {
    let mut picker = Picker::new();
    for target in targets() {
        for (rows, cols) in target.sizes(&[(1, 1), (9, 9), (150, 37), (37, 150)], &[(2500, 300)]) {
            let a = random_matrix::<T>(rows, cols, 1);
            let qr = Qr::factor(target, &a, &blocked(32)).unwrap();
            for (op, system) in
                [(Op::None, a.view()), (Op::Transpose, a.view().t()), (Op::Adjoint, a.view().adjoint())]
            {
                let (storages, count) =
                    ([picker.pick(STORAGES), picker.pick(STORAGES)], picker.pick([1, 20]));
                println!("{target:?} {rows} x {cols} {op:?} {storages:?}");
                let given = random_matrix::<T>(system.rows(), count, 2);
                let padded =
                    |pad| {
                        matrix(rows.max(cols), count, |row, col| {
                            if row < given.rows() { given[(row, col)] } else { pad }
                        })
                    };
                let (factors, expected) = lapack_gels(&copy_of(system), &padded(T::ZERO));

                let mut own = Operand::new(target, storages[0], &a);
                let [mut x, mut y] = [(); 2].map(|()| Operand::new(target, storages[1], &padded(nan())));
                lapack::gels(target, op, own.view_mut(), x.view_mut(), &blocked(32)).unwrap();
                qr.solve_in_place(op, y.view_mut()).unwrap();
                // The rows below a solution hold its residual, in the same basis.
                assert_close(x.read().view(), expected.view(), 30);
                assert_close(y.read().view(), expected.view(), 30);
                if op == Op::None {
                    assert_close(own.read().view(), factors.view(), 30);
                    assert_close(qr.solve(&given).unwrap().view(), expected.view().part(..cols, ..), 30);
                }
            }
        }
    }
}

/// The normal equations would lose every digit of this fit, whose condition number is about 1e8.
#[test]
fn a_polynomial_is_recovered() {
    let a = matrix(700, 12, |row, col| (row as f64 / 699.0).powi(col as i32));
    let b = naive_product(a.view(), filled(12, 1, 1.0).view());
    for target in targets() {
        let x = Qr::factor(target, &a, &blocked(32)).unwrap().solve(&b).unwrap();
        assert!(x.as_slice().iter().all(|x| (x - 1.0).abs() < 1e-6), "{target:?} {x:?}");
    }
}

#[test]
fn without_equations_the_solution_is_zero() {
    for target in targets() {
        let solve = |rows, cols, count| {
            Qr::factor(target, &filled(rows, cols, 1.0), &blocked(32))
                .unwrap()
                .solve(&filled(rows, count, 1.0))
                .unwrap()
        };
        assert_eq!(solve(0, 3, 2), filled(3, 2, 0.0));
        assert_eq!((solve(3, 0, 2).shape(), solve(3, 1, 0).shape()), ((0, 2), (1, 0)));
    }
}
