//! Products from exact products of bytes, against exact arithmetic.

use std::sync::Arc;

use tephrite::{
    Cholesky, Context, DeviceMatrix, LuOptions, Matrix, Options, Panel, Placement, Products, Scalar,
    Triangle, blas,
};
use tephrite_core::internal::*;
use tephrite_core::tally::Tally;
use tephrite_testing::{assert_solves, eps, in_each_precision, nan, random, same_bits, widen};

use crate::support::*;

in_each_precision!(
    any_product_is_emulated_within_the_bound,
    hard_operands_stay_within_the_bound,
    what_is_not_finite_lands_where_it_would_have,
    the_workspace_changes_no_bit,
    factorizations_emulate_their_updates,
);

/// The result of some work, and the share of its products that was emulated.
fn tallied<R>(cx: &Context, products: Products, work: impl FnOnce(&Context) -> R) -> (R, f64) {
    let (tally, options) = (Arc::new(Tally::default()), Options::default().products(products));
    let cx = cx
        .with(&options.placement(Placement::Device))
        .adjusted(|settings| settings.tally = Some(tally.clone()));
    tally.start();
    (work(&cx), tally.stop(cx.queue()).unwrap())
}

#[derive(Clone)]
struct Case<T> {
    part: Option<Triangle>,
    alpha: T,
    a: Matrix<T>,
    b: Matrix<T>,
    beta: T,
    c: Matrix<T>,
}

/// A sum with no rounding, as floating-point numbers that do not overlap.
#[derive(Default)]
struct Exact(Vec<f64>);

impl Exact {
    fn add(&mut self, mut term: f64) {
        self.0.retain_mut(|part| {
            let (large, small) = if term.abs() < part.abs() { (*part, term) } else { (term, *part) };
            term = large + small;
            *part = small - (term - large);
            *part != 0.0
        });
        self.0.push(term);
    }

    fn add_product(&mut self, factors: [f64; 3]) {
        let split = |x: f64, y: f64| [x * y, x.mul_add(y, -(x * y))];
        split(factors[0], factors[1])
            .into_iter()
            .flat_map(|x| split(x, factors[2]))
            .for_each(|x| self.add(x));
    }
}

fn parts<T: Scalar>(x: T) -> [f64; 2] {
    [widen(x).re, widen(x).im]
}

impl<T: Scalar> Case<T> {
    fn new(
        (rows, cols, depth): (usize, usize, usize),
        a: impl Fn(usize, usize) -> T,
        b: impl Fn(usize, usize) -> T,
    ) -> Self {
        let c = filled(rows, cols, nan());
        Self {
            part: None,
            alpha: T::ONE,
            a: matrix(rows, depth, a),
            b: matrix(depth, cols, b),
            beta: T::ZERO,
            c,
        }
    }

    fn run(&self, cx: &Context, products: Products, layouts: [Layout; 3]) -> (Matrix<T>, f64) {
        let on_device = |nth: usize, x| Operand::new(cx, (Memory::Device, layouts[nth]), x);
        let (a, b, mut c) = (on_device(0, &self.a), on_device(1, &self.b), on_device(2, &self.c));
        let (outcome, share) = tallied(cx, products, |cx| match self.part {
            None => blas::gemm(cx.queue(), self.alpha, a.view(), b.view(), self.beta, c.view_mut()),
            Some(part) => {
                blas::gemmt(cx.queue(), part, self.alpha, a.view(), b.view(), self.beta, c.view_mut())
            }
        });
        outcome.map(|()| (c.read(), share)).unwrap()
    }

    /// The error of each part of an entry, over `eps` times the sum of the magnitudes of its terms.
    fn error_of(&self, found: T, (row, col): (usize, usize)) -> f64 {
        let (mut errors, mut sizes) = ([Exact::default(), Exact::default()], [0.0; 2]);
        let products = (0..self.a.cols()).map(|h| [self.a[(row, h)], self.b[(h, col)], self.alpha]);
        let old = (self.beta != T::ZERO).then(|| [self.c[(row, col)], self.beta, T::ONE]);
        for factors in products.chain(old).map(|factors| factors.map(parts)) {
            for picks in (0..8).map(|bits| [bits & 1, bits >> 1 & 1, bits >> 2]) {
                let (mut term, turns) =
                    ([0, 1, 2].map(|nth| factors[nth][picks[nth]]), picks.iter().sum::<usize>());
                if !term.contains(&0.0) {
                    term[2] *= if turns >= 2 { -1.0 } else { 1.0 };
                    errors[turns % 2].add_product(term);
                    sizes[turns % 2] += term.iter().product::<f64>().abs();
                }
            }
        }
        let ratios = errors.into_iter().zip(parts(found)).zip(sizes).map(|((mut error, found), size)| {
            error.add(-found);
            let error = error.0.iter().sum::<f64>().abs();
            if error == 0.0 { 0.0 } else { error / (eps::<T>() * size) }
        });
        ratios.max_by(f64::total_cmp).unwrap()
    }

    /// Of the corners, and of entries all over.
    fn worst_error(&self, found: &Matrix<T>) -> f64 {
        let ((rows, cols), mut random) = (self.c.shape(), fastrand::Rng::with_seed(1));
        let corners = [(0, 0), (rows - 1, 0), (0, cols - 1), (rows - 1, cols - 1)];
        let places =
            corners.into_iter().chain((0..400).map(|_| (random.usize(..rows), random.usize(..cols))));
        let error_at = |(row, col)| match self.part.is_none_or(|part| part.contains(row, col)) {
            true => self.error_of(found[(row, col)], (row, col)).abs(),
            false => f64::from(!same_bits(&[found[(row, col)]], &[self.c[(row, col)]])) * f64::MAX,
        };
        places.map(error_at).max_by(f64::total_cmp).unwrap()
    }

    /// What the guard allows.
    fn bound(&self) -> f64 {
        let depth = self.a.cols() as f64;
        depth.min(8.0 * depth.sqrt())
    }

    /// What the method would give with no guard: the operands rounded against the norms of their rows and columns.
    fn unguarded(&self) -> Matrix<T> {
        let rounded = |x: tephrite::MatRef<T>| {
            let norm = |row| (0..x.cols()).map(|h| widen(x.get(row, h)).norm_sqr()).sum::<f64>().sqrt();
            let unit = |row| (norm(row) * eps::<T>() / 16.0).log2().floor().exp2();
            let units: Vec<_> = (0..x.rows()).map(unit).collect();
            matrix(x.rows(), x.cols(), |row, h| {
                let [re, im] = parts(x.get(row, h)).map(|part| (part / units[row]).round() * units[row]);
                T::from_f64(re, im)
            })
        };
        naive_product(rounded(self.a.view()).view(), rounded(self.b.view().t()).view().t())
    }
}

fn any_product_is_emulated_within_the_bound<T: Scalar>() {
    let (cx, mut picker) = (device(), Picker::new());
    let small = [(1, 1, 90), (300, 131, 129), (130, 270, 64), (257, 257, 300), (3, 2, 17000)];
    for (seed, shape) in (1..).zip(cx.sizes(&small, &[(2100, 4300, 1000), (300, 700, 20000)])) {
        for part in [None, Some(Triangle::Lower), Some(Triangle::Upper)] {
            let mut case = Case::new(shape, random::<T>(seed), random(seed + 100));
            (case.part, case.alpha) = (part, picker.pick([T::ONE, -T::ONE, T::from_f64(0.3, -1.7)]));
            case.beta = picker.pick([T::ZERO, T::ONE, T::from_f64(-0.6, 0.2)]);
            if case.beta != T::ZERO {
                case.c = random_matrix(shape.0, shape.1, 3);
            }
            let layouts = [(); 3].map(|()| picker.pick(LAYOUTS));
            println!("{shape:?} {part:?} {:?} {:?} {layouts:?}", case.alpha, case.beta);
            let (found, share) = case.run(cx, Products::Emulated, layouts);
            assert_eq!(share, 1.0);
            assert!(case.worst_error(&found) <= case.bound().min(8.0), "{}", case.worst_error(&found));
        }
    }
}

fn hard_operands_stay_within_the_bound<T: Scalar>() {
    let (cx, shape, layouts) = (device(), (260, 140, 100), [LAYOUTS[0]; 3]);
    let (reach, tiny) = if T::PRECISION.is_double() { (60.0, 1e-13) } else { (25.0, 1e-6) };
    for seed in 0..cx.rounds(3) as u64 {
        let (a, b, draw) = (random::<T>(seed), random::<T>(seed + 10), random::<f64>(seed + 20));
        let power = |exponent: f64| real::<T>((exponent * reach).round().exp2());
        let faint = |x: T| T::from_f64(widen(x).re, widen(x).im * tiny);
        let narrow =
            |line: usize, h: usize| real::<T>((-((line % 100).abs_diff(h) as f64) * reach / 100.0).exp());
        // With each, whether it breaks the method without its guard, and whether it must be emulated all the same.
        let cases = [
            (
                Case::new(
                    shape,
                    |i, h| a(i, h) * power(draw(i, 0) / 2.0),
                    |h, j| b(h, j) * power(draw(j, 1) / 2.0),
                ),
                false,
                true,
            ),
            (
                Case::new(shape, |i, h| a(i, h) * power(draw(h, 0)), |h, j| b(h, j) * power(-draw(h, 0))),
                true,
                true,
            ),
            (Case::new(shape, |i, h| a(i, h) * power(draw(i, h).powi(99).abs()), b), false, false),
            (Case::new(shape, |i, h| a(i, h) * narrow(i, h), |h, j| b(h, j) * narrow(j, h)), true, false),
            (
                Case::new(shape, |i, h| faint(a(i, h)), |h, j| faint(b(h, j))),
                T::PRECISION.is_complex(),
                false,
            ),
            (Case::new(shape, |i, h| if i % 3 == 0 { T::ZERO } else { a(i, h) }, b), false, true),
        ];
        for (nth, (case, breaks, is_emulated)) in cases.into_iter().enumerate() {
            println!("seed {seed}, case {nth}");
            let (found, share) = case.run(cx, Products::Emulated, layouts);
            assert!(case.worst_error(&found) <= case.bound(), "{}", case.worst_error(&found));
            assert!(!breaks || case.worst_error(&case.unguarded()) > 10.0 * case.bound());
            assert!(!is_emulated || share == 1.0, "{share}");
        }
    }
}

fn what_is_not_finite_lands_where_it_would_have<T: Scalar>() {
    let (cx, layouts) = (device(), [LAYOUTS[0]; 3]);
    let (huge, least) = if T::PRECISION.is_double() { (1e308, 1e-310) } else { (3e38, 1e-40) };
    for odd in [nan(), real(f64::INFINITY), real(huge), real(least)] {
        println!("{odd:?}");
        let a = |i, h| if i == 270 && (h == 7 || widen(odd).re < 1.0) { odd } else { random::<T>(1)(i, h) };
        let case = Case::new((300, 140, 100), a, |h, j| random::<T>(2)(h, j) * real(4.0 * f64::from(j != 5)));
        let ((found, share), (native, _)) =
            (case.run(cx, Products::Emulated, layouts), case.run(cx, Products::Native, layouts));
        assert_eq!(share, 256.0 / 300.0);
        let kinds =
            |x: &Matrix<T>| Vec::from_iter(x.as_slice().iter().flat_map(|&x| parts(x)).map(f64::classify));
        assert!(kinds(&found) == kinds(&native));
        assert!((0..300).filter(|&row| row != 270).all(|row| case.error_of(found[(row, 9)], (row, 9)) < 8.0));
    }
}

fn the_workspace_changes_no_bit<T: Scalar>() {
    // The guard rejects the tiles of one column.
    let b = |h, j| random::<T>(2)(h, j) * real(if j == 200 && h == 3 { 1e9 } else { 1.0 });
    let case =
        Case::new((600, 400, 100), |i, h| random::<T>(1)(i, h) * real(f64::from(h != 3 || i % 2 == 0)), b);
    let least = [5 << 19, 9 << 19, 5 << 20, 9 << 20]
        [2 * usize::from(T::PRECISION.is_complex()) + usize::from(T::PRECISION.is_double())];
    let capped = Context::new(&device_options().device_memory(4 * least)).unwrap();
    let [(ample, share), (cramped, same_share)] =
        [device(), &capped].map(|cx| case.run(cx, Products::Emulated, [LAYOUTS[0]; 3]));
    assert_eq!([share, same_share], [272.0 / 400.0; 2]);
    assert!(same_bits(ample.as_slice(), cramped.as_slice()) && case.worst_error(&ample) <= case.bound());
}

fn factorizations_emulate_their_updates<T: Scalar>() {
    let cx = device();
    for (order, width) in cx.sizes(&[(400, 64)], &[(3100, 512)]) {
        let options = LuOptions::default().panel(Panel::Gpu).block_size(width);
        let (_, share) = tallied(cx, Products::Emulated, |cx| check_lu_solve::<T>(cx, order, 1, &options));
        assert!(share > 0.6, "{share}");

        let (a, b) = (hermitian::<T>(order), random_matrix(order, 1, 2));
        for triangle in TRIANGLES {
            let options = tephrite::CholeskyOptions::default().panel(Panel::Gpu).block_size(width);
            let (cholesky, share) = tallied(cx, Products::Emulated, |cx| {
                Cholesky::factor_owned(cx, triangle, DeviceMatrix::copy_of(cx, &a).unwrap(), &options)
                    .unwrap()
            });
            assert!(share > 0.6, "{share}");
            assert_solves(a.view(), cholesky.solve(&b).unwrap().view(), b.view());
        }
    }
}

#[test]
fn whole_numbers_and_conjugates_multiply_exactly() {
    let entry = |i: usize, j: usize| {
        tephrite::Complex64::new(((i * 31 + j * j) % 2001) as f64 - 1e3, ((i * j) % 777) as f64 - 400.0)
    };
    let (cx, a) = (device(), matrix(150, 70, entry));
    let (on_device, mut gram) =
        (DeviceMatrix::copy_of(cx, &a).unwrap(), DeviceMatrix::zeros(cx, 70, 70).unwrap());
    let multiply = |cx: &Context| {
        blas::gemm(cx.queue(), 1.0.into(), on_device.view().adjoint(), &on_device, 0.0.into(), &mut gram)
    };
    assert!(matches!(tallied(cx, Products::Emulated, multiply), (Ok(()), share) if share > 0.0));
    assert!(gram.to_host(cx.queue()).unwrap() == naive_product(a.view().adjoint(), a.view()));
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn nvidia_emulates_large_products_unasked_and_both_kernels_agree() {
    let case = Case::new((4096, 4096, 4096), random::<f32>(1), random(2));
    let with_warps = Context::new(&device_options()).unwrap();
    with_warps.queue().gpu_for::<f32>().unwrap().tune("sgemm.emulated.warp_groups", Some(0));
    let [(first, share), (second, _)] =
        [device(), &with_warps].map(|cx| case.run(cx, Products::Auto, [LAYOUTS[0]; 3]));
    assert!(share == 1.0 && first == second && case.worst_error(&first) < 2.0);
    assert_eq!(case.run(device(), Products::Native, [LAYOUTS[0]; 3]).1, 0.0);
    assert_eq!(
        Case::new((300, 300, 300), random::<f32>(1), random(2))
            .run(device(), Products::Auto, [LAYOUTS[0]; 3])
            .1,
        0.0
    );
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn nvidia_blocks_that_the_memory_narrows_do_not_widen_later() {
    const ORDER: usize = 20480;
    // Beside the matrix, there is room for first blocks of 1536 columns, and the next could have 2048.
    let cap = (ORDER * (ORDER + 8 * 2040) * size_of::<f32>()) as u64;
    let cx = Context::new(&device_options().device_memory(cap)).unwrap();
    let (a, b) = (random_matrix::<f32>(ORDER, ORDER, 1), random_matrix(ORDER, 1, 2));
    let lu = tephrite::Lu::factor_owned(&cx, DeviceMatrix::copy_of(&cx, &a).unwrap(), &LuOptions::default());
    assert_solves(a.view(), lu.unwrap().solve(&b).unwrap().view(), b.view());
}

#[test]
#[ignore = "needs an H100"]
fn nvidia_prefers_emulated_lu_to_ldl() {
    let a = Matrix::<tephrite::Complex64>::zeros(32768, 32768).unwrap();
    let beats_lu =
        |products| tephrite::Ldl::beats_lu(&device().with(&Options::default().products(products)), &a);
    assert_eq!([Products::Native, Products::Auto].map(beats_lu), [true, false]);
}
