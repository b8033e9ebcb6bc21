//! Level 1 against the system's BLAS.

use tephrite::{Buffer, Element, Real, Result, Scalar, VecMut, blas};
use tephrite_testing::{eps, in_each_precision, widen};

use super::cases::{Case, Sizes, for_each_case};
use super::twin::Twin;
use super::{either, int, named};

in_each_precision!(copy_and_swap, scal_and_axpby, rot, dots, norms, extremes);

const LENGTHS: Sizes<usize> = [&[0, 1, 7, 2051], &[2, 16, 63, 4096, 9001, 140_003], &[3_000_001]];

fn for_each_pair<T: Scalar>(check: impl Fn(&mut Case, i32, &mut Twin<T>, &mut Twin<T>)) {
    for_each_case::<T, _>(LENGTHS, |case, len| {
        let (mut x, mut y) = (case.vector(len), case.vector(len));
        check(case, int(len), &mut x, &mut y);
        x.assert_agrees();
        y.assert_agrees();
    });
}

/// What an `_into` routine leaves in the middle of three elements.
fn stored<R: Element>(case: &Case, store: impl FnOnce(VecMut<R>) -> Result<()>) -> R {
    let mut buffer = Buffer::zeros(case.cx, 3).unwrap();
    store(buffer.vector_mut(1, 1, 1).unwrap()).unwrap();
    let found = buffer.to_vec(case.queue()).unwrap();
    assert_eq!([found[0], found[2]], [R::default(); 2]);
    found[1]
}

fn copy_and_swap<T: Scalar>() {
    for_each_pair::<T>(|case, n, x, y| {
        blas::swap(case.queue(), x.as_vector_mut(), y.as_vector_mut()).unwrap();
        () = fortran!(named::<T>("swap"); &n, x.array(), &x.step, y.array(), &y.step);
        y.assert_agrees();
        blas::copy(case.queue(), x.as_vector(), y.as_vector_mut()).unwrap();
        () = fortran!(named::<T>("copy"); &n, x.array(), &x.step, y.array(), &y.step);
    });
}

fn scal_and_axpby<T: Scalar>() {
    for_each_pair::<T>(|case, n, x, y| {
        let (queue, alpha, beta) = (case.queue(), case.factor::<T>(), case.factor::<T>());
        let scal =
            |factor: T, x: &Twin<T>| () = fortran!(named::<T>("scal"); &n, &factor, x.array(), &x.step.abs());
        let axpy = |x: &Twin<T>, y: &Twin<T>| {
            () = fortran!(named::<T>("axpy"); &n, &alpha, x.array(), &x.step, y.array(), &y.step)
        };
        blas::axpy(queue, alpha, x.as_vector(), y.as_vector_mut()).unwrap();
        axpy(x, y);
        y.assert_agrees();

        if case.pick([false, true]) {
            let factors = case.consecutive(vec![alpha, beta]);
            blas::axpby_from(queue, factors.as_vector(), x.as_vector().conj(), y.as_vector_mut()).unwrap();
        } else {
            blas::axpby(queue, alpha, x.as_vector().conj(), beta, y.as_vector_mut()).unwrap();
        }
        scal(beta, y);
        x.conjugate_host_if(true);
        axpy(x, y);
        x.conjugate_host_if(true);
        y.assert_agrees();

        blas::scal(queue, alpha, x.as_vector_mut()).unwrap();
        scal(alpha, x);
        blas::scal_real(queue, beta.re(), y.as_vector_mut()).unwrap();
        scal(T::from_real(beta.re()), y);
    });
}

fn rot<T: Scalar>() {
    for_each_pair::<T>(|case, n, x, y| {
        let (queue, c, s) = (case.queue(), case.factor::<T::Real>(), case.factor::<T>());
        let mut name = named::<T>("rot");
        match case.pick(["by value", "from the device", "real"]) {
            "by value" => blas::rot(queue, x.as_vector_mut(), y.as_vector_mut(), c, s),
            "from the device" => {
                let (c, s) = (case.consecutive(vec![c]), case.consecutive(vec![s]));
                blas::rot_from(queue, x.as_vector_mut(), y.as_vector_mut(), c.as_vector(), s.as_vector())
            }
            _ => {
                name = either::<T>("rot", &named::<T::Real>("rot"));
                blas::rot_real(queue, x.as_vector_mut(), y.as_vector_mut(), c, s.re())
            }
        }
        .unwrap();
        () = fortran!(name; &n, x.array(), &x.step, y.array(), &y.step, &c, &s);
    });
}

fn rotm<T: Real>() {
    for_each_pair::<T>(|case, n, x, y| {
        let parameters = [case.pick([-2.0, -1.0, 0.0, 1.0]), 2.0, 3.0, -4.0, 5.0].map(T::round_from);
        let on_device = Twin::vector(case.cx, 1, 2, parameters.to_vec());
        blas::rotm(case.queue(), x.as_vector_mut(), y.as_vector_mut(), on_device.as_vector()).unwrap();
        () = fortran!(named::<T>("rotm"); &n, x.array(), &x.step, y.array(), &y.step, &parameters);
    });
}

#[test]
fn rotm_in_both_precisions() {
    rotm::<f32>();
    rotm::<f64>();
}

fn dots<T: Scalar>() {
    for_each_pair::<T>(|case, n, x, y| {
        let expected =
            |name| -> T { fortran!(either::<T>("dot", name); &n, x.array(), &x.step, y.array(), &y.step) };
        let (queue, plain, conjugated) = (case.queue(), expected("dotu"), expected("dotc"));
        let (x, y) = (x.as_vector(), y.as_vector());
        assert_eq!(blas::dot(queue, x, y), Ok(plain));
        assert_eq!(blas::dotc(queue, x, y), Ok(conjugated));
        assert_eq!(stored(case, |to| blas::dot_into(queue, x, y.conj(), to)), conjugated.conj());
        assert_eq!(stored(case, |to| blas::dotc_into(queue, x, y.conj(), to)), plain.conj());
    });
}

#[test]
fn wide_dots_are_summed_in_double_precision() {
    for_each_case::<f32, _>(LENGTHS, |case, len| {
        let (queue, entry) = (case.queue(), case.entries::<f64>());
        let [x, y] = [0, 1].map(|col| {
            Twin::vector(case.cx, 0, case.pick([1, 1, -2]), (0..len).map(|i| entry(i, col) as f32).collect())
        });
        // OpenBLAS's own dsdot multiplies in single precision on some CPUs.
        let exact: f64 =
            x.elements().into_iter().zip(y.elements()).map(|(x, y)| f64::from(x) * f64::from(y)).sum();
        let (x, y, rounded) = (x.as_vector(), y.as_vector(), (exact + 0.75) as f32);
        assert_eq!(blas::dsdot(queue, x, y), Ok(exact));
        assert_eq!(blas::sdsdot(queue, 0.75, x, y), Ok(rounded));
        assert_eq!(stored(case, |to| blas::dsdot_into(queue, x, y, to)), exact);
        assert_eq!(stored(case, |to| blas::sdsdot_into(queue, 0.75, x, y, to)), rounded);
    });
}

fn norms<T: Scalar>() {
    for_each_case::<T, _>(LENGTHS, |case, len| {
        let (queue, x) = (case.queue(), case.vector::<T>(len));
        let letter = if T::PRECISION.is_complex() { named::<T>("") } else { String::new() };
        let name = named::<T::Real>(&format!("{letter}nrm2"));
        let norm: T::Real = fortran!(name; &int(len), x.array(), &x.step.abs());
        let found = blas::nrm2(queue, x.as_vector()).unwrap();
        assert!((found - norm).abs().into() <= 8.0 * eps::<T>() * norm.into(), "{found} is not {norm}");
        assert_eq!(stored(case, |to| blas::nrm2_into(queue, x.as_vector(), to)), found);

        let sum = T::Real::round_from(x.elements().into_iter().map(|x| widen(x).l1_norm()).sum());
        assert_eq!(blas::asum(queue, x.as_vector()), Ok(sum));
        assert_eq!(stored(case, |to| blas::asum_into(queue, x.as_vector(), to)), sum);
    });
}

fn extremes<T: Scalar>() {
    for_each_case::<T, _>(LENGTHS, |case, len| {
        let (queue, x) = (case.queue(), case.vector::<T>(len));
        let elements = x.elements();
        // The reference takes no negative increment.
        let from_one: i32 = fortran!(format!("i{}", named::<T>("amax")); &int(len), elements.as_slice(), &1);
        assert_eq!(blas::iamax(queue, x.as_vector()), Ok((from_one as usize).checked_sub(1)));
        assert_eq!(stored(case, |to| blas::iamax_into(queue, x.as_vector(), to)), (from_one - 1) as u32);

        let smallest = (0..len).min_by_key(|&i| widen(elements[i]).l1_norm() as u64);
        assert_eq!(blas::iamin(queue, x.as_vector()), Ok(smallest));
        assert_eq!(
            stored(case, |to| blas::iamin_into(queue, x.as_vector(), to)),
            smallest.map_or(u32::MAX, |i| i as u32)
        );
    });
}
