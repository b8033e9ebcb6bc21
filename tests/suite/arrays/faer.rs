use ::faer::{Col, Mat};

use super::*;

#[test]
fn matrices_and_their_views_are_not_copied() {
    let (a, column) = (Mat::from_fn(5, 7, entry), Col::from_fn(4, |i| entry(i, 0)));
    assert_lies_at((&a).into(), (5, 7), |i, j| &a[(i, j)]);
    assert_lies_at((&column).into(), (4, 1), |i, _| &column[i]);
    assert_lies_at(a.submatrix(1, 2, 3, 4).try_into().unwrap(), (3, 4), |i, j| &a[(i + 1, j + 2)]);
    assert_lies_at(a.transpose().try_into().unwrap(), (7, 5), |i, j| &a[(j, i)]);
    assert_lies_at(a.row(3).transpose().try_into().unwrap(), (7, 1), |i, _| &a[(3, i)]);
    assert_eq!(MatRef::from(&Mat::<f32>::zeros(0, 3)).shape(), (0, 3));
}

#[test]
fn matrices_and_views_are_solved_in_place() {
    check_gesv(
        (&mut Mat::from_fn(ORDER, ORDER, entry)).into(),
        (&mut Col::from_fn(ORDER, |i| entry(0, i))).into(),
    );
    let mut whole = Mat::from_fn(ORDER + 2, ORDER, entry);
    let (a, b) = whole.as_mut().transpose_mut().split_at_col_mut(ORDER);
    check_gesv(a.try_into().unwrap(), b.col_mut(1).try_into().unwrap());

    MatMut::from(&mut whole).set(1, 2, Complex64::ONE);
    MatMut::try_from(whole.as_mut().submatrix_mut(2, 3, 2, 2)).unwrap().set(1, 0, Complex64::I);
    assert_eq!((whole[(1, 2)], whole[(3, 3)]), (Complex64::ONE, Complex64::I));
}

#[test]
fn other_layouts_are_refused() {
    let a = Mat::from_fn(6, 6, entry);
    assert_refused(a.reverse_rows().try_into(), "strides of -1 and");
    assert_refused(a.reverse_cols().try_into(), "strides of 1 and -");
}
