use ::nalgebra::{DMatrix, DMatrixView, DVector, Dyn, RowDVector, SMatrix};

use super::*;

#[test]
fn matrices_and_their_views_are_not_copied() {
    let a = DMatrix::from_fn(5, 7, entry);
    assert_lies_at((&a).into(), (5, 7), |i, j| &a[(i, j)]);
    assert_lies_at(a.view((1, 2), (3, 4)).try_into().unwrap(), (3, 4), |i, j| &a[(i + 1, j + 2)]);
    assert_lies_at(a.row(3).try_into().unwrap(), (1, 7), |_, j| &a[(3, j)]);
    let by_rows = DMatrixView::<_, Dyn, Dyn>::from_slice_with_strides(a.as_slice(), 7, 5, 5, 1);
    assert_lies_at(by_rows.try_into().unwrap(), (7, 5), |i, j| &a[(j, i)]);

    let (fixed, row) = (SMatrix::<_, 2, 3>::from_fn(entry), RowDVector::from_fn(4, entry));
    assert_lies_at((&fixed).into(), (2, 3), |i, j| &fixed[(i, j)]);
    assert_lies_at((&row).into(), (1, 4), |_, j| &row[j]);
    assert_eq!(MatRef::from(&DMatrix::<f32>::zeros(0, 3)).shape(), (0, 3));
}

#[test]
fn matrices_and_views_are_solved_in_place() {
    check_gesv(
        (&mut DMatrix::from_fn(ORDER, ORDER, entry)).into(),
        (&mut DVector::from_fn(ORDER, |i, _| entry(0, i))).into(),
    );
    let mut whole = DMatrix::from_fn(ORDER + 2, ORDER, entry);
    let (a, b) = whole.rows_range_pair_mut(..ORDER, ORDER..);
    check_gesv(a.try_into().unwrap(), MatMut::try_from(b).unwrap().t());

    MatMut::from(&mut whole).set(1, 2, Complex64::ONE);
    MatMut::try_from(whole.view_mut((2, 3), (2, 2))).unwrap().set(1, 0, Complex64::I);
    assert_eq!((whole[(1, 2)], whole[(3, 3)]), (Complex64::ONE, Complex64::I));
}

#[test]
fn other_layouts_are_refused() {
    let a = DMatrix::from_fn(6, 6, entry);
    assert_refused(a.view_with_steps((0, 0), (3, 3), (1, 1)).try_into(), "2 and 12");
    assert_refused(
        DMatrixView::<_, Dyn, Dyn>::from_slice_with_strides(a.as_slice(), 3, 3, 1, 2).try_into(),
        "1 and 2",
    );
}
