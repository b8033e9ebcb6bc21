use ::ndarray::{Array, Array2, ArrayRef2, ArrayView2, Axis, IxDyn, ShapeBuilder, s};

use super::*;

/// An array in each order.
fn arrays() -> [Array2<Complex64>; 2] {
    [false, true].map(|is_f| Array::from_shape_fn((ORDER + 1, ORDER + 2).set_f(is_f), |(i, j)| entry(i, j)))
}

#[test]
fn arrays_and_their_parts_are_not_copied() {
    let check = |part: ArrayView2<Complex64>| {
        let by_reference: &ArrayRef2<_> = &part;
        let views =
            [MatRef::try_from(part), (&part).try_into(), by_reference.try_into(), part.into_dyn().try_into()];
        views.into_iter().for_each(|view| assert_lies_at(view.unwrap(), part.dim(), |i, j| &part[(i, j)]));
    };
    for mut a in arrays() {
        [a.view(), a.t(), a.slice(s![1..4, 2..]), a.slice(s![3..4, ..;3]), a.slice(s![..0, ..])]
            .into_iter()
            .for_each(check);
        check(if a.is_standard_layout() { a.slice(s![..;2, ..]) } else { a.slice(s![.., ..;2]) });
        for vector in [a.row(2), a.column(2), a.diag()] {
            assert_lies_at(vector.try_into().unwrap(), (vector.len(), 1), |i, _| &vector[i]);
        }
        MatMut::try_from(&mut a).unwrap().set(1, 2, Complex64::ONE);
        MatMut::try_from(&mut *a).unwrap().set(3, 4, Complex64::I);
        assert_eq!((a[(1, 2)], a[(3, 4)]), (Complex64::ONE, Complex64::I));
    }
}

#[test]
fn parts_of_one_array_are_solved_in_place() {
    for mut whole in arrays() {
        let (a, mut rest) = whole.slice_mut(s![1.., ..]).split_at(Axis(1), ORDER);
        check_gesv(a.try_into().unwrap(), rest.column_mut(1).try_into().unwrap());
    }
}

#[test]
fn a_shared_array_is_not_changed_through_another() {
    let [a, _] = arrays().map(Array::into_shared);
    let mut other = a.clone();
    MatMut::try_from(&mut other).unwrap().set(0, 0, Complex64::ONE);
    assert_eq!((a[(0, 0)], other[(0, 0)]), (entry(0, 0), Complex64::ONE));
}

#[test]
fn other_layouts_are_refused() {
    let [a, _] = arrays();
    assert_refused(a.slice(s![..;-1, ..]).try_into(), "-11 and 1");
    assert_refused(a.slice(s![.., ..;2]).try_into(), "11 and 2");
    assert_refused(a.row(0).broadcast((3, ORDER + 2)).unwrap().try_into(), "0 and 1");
    let stack = Array::<f32, _>::zeros(IxDyn(&[2, 3, 4]));
    assert!(MatRef::try_from(&stack).unwrap_err().to_string().contains("[2, 3, 4]"));
}
