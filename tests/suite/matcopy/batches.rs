//! Seeded batches in a buffer, beside a model of what every element of that buffer should hold.

use fastrand::Rng;
use tephrite::{BatchMut, BatchRef, Buffer, Complex64, Context, Float, Scalar};
use tephrite_testing::widen;

/// Rows, columns and members.
pub type Extent = [usize; 3];

/// Empty, thin, small and many, and several blocks with ragged edges.
pub const EXTENTS: [Extent; 12] = [
    [0, 3, 2],
    [3, 0, 1],
    [3, 2, 0],
    [1, 1, 1],
    [1, 700, 1],
    [1100, 1, 2],
    [3, 5, 90],
    [2, 300, 2],
    [16, 16, 5],
    [32, 32, 3],
    [70, 33, 2],
    [67, 130, 1],
];

pub fn places([rows, cols, members]: Extent) -> impl Iterator<Item = Extent> {
    (0..rows * cols * members).map(move |i| [i % rows, i / rows % cols, i / (rows * cols)])
}

pub fn exact<T: Float>(x: T) -> Complex64 {
    widen(x.widened())
}

pub fn rounded<T: Float>(x: Complex64) -> T {
    T::nearest(x.re, x.im)
}

pub fn not_a_number<T: Float>() -> T {
    T::nearest(f64::NAN, f64::NAN)
}

/// Small whole numbers keep sums and products exact in every precision.
pub fn whole<T: Float>(rng: &mut Rng) -> T {
    T::nearest(rng.i32(-99..100).into(), rng.i32(-99..100).into())
}

/// Zero, one, a real number or a complex one.
pub fn factor<T: Scalar>(rng: &mut Rng) -> T {
    let (re, im) = [(0.0, 0.0), (1.0, 0.0), (-0.5, 0.0), (2.0, -3.0), (3.0, 1.0)][rng.usize(..5)];
    T::from_f64(re, im)
}

#[track_caller]
pub fn assert_holds<T: Float>(cx: &Context, buffer: &Buffer<T>, model: &[T]) {
    for (index, (found, expected)) in buffer.to_vec(cx.queue()).unwrap().into_iter().zip(model).enumerate() {
        let agrees = found == *expected || (exact(found).is_nan() && exact(*expected).is_nan());
        assert!(agrees, "element {index} is {found:?}, not {expected:?}");
    }
}

#[derive(Debug)]
struct Placement {
    /// As stored, column-major.
    extent: Extent,
    offset: usize,
    ld: usize,
    stride: usize,
    transposed: bool,
}

pub struct Batch<T> {
    cx: Context,
    placement: Placement,
    buffer: Buffer<T>,
    /// NaN outside the batch.
    model: Vec<T>,
    conjugated: bool,
}

impl<T: Float> Batch<T> {
    /// Packed, padded or interleaved, in either storage order, with the last entry at the end of the buffer.
    pub fn new(cx: &Context, rng: &mut Rng, extent: Extent, entry: impl Fn(&mut Rng) -> T) -> Self {
        let transposed = rng.bool();
        let [rows, cols, members] = if transposed { [extent[1], extent[0], extent[2]] } else { extent };
        let (ld, stride) = match rng.usize(..4) {
            0 | 1 => (rows.max(1), rows * cols),
            2 => (rows + 3, (rows + 3) * cols + rng.usize(..2)),
            _ => ((rows + 1) * members.max(1) + 1, rows + 1),
        };
        let placement =
            Placement { extent: [rows, cols, members], offset: rng.usize(..4), ld, stride, transposed };
        println!("  {placement:?}");
        let end = places(extent).map(|at| placement.index(at) + 1).max().unwrap_or(placement.offset);
        let mut model = vec![not_a_number(); end];
        places(extent).for_each(|at| model[placement.index(at)] = entry(rng));
        Self {
            cx: cx.clone(),
            placement,
            buffer: Buffer::from_slice(cx, &model).unwrap(),
            model,
            conjugated: false,
        }
    }

    /// Whole numbers, perhaps conjugated, or NaN if `factor` says that they are not to be read.
    pub fn input(cx: &Context, rng: &mut Rng, extent: Extent, factor: T::Wide) -> Self {
        Self { conjugated: rng.bool(), ..Self::updated(cx, rng, extent, factor) }
    }

    /// Like `input`, never conjugated.
    pub fn updated(cx: &Context, rng: &mut Rng, extent: Extent, factor: T::Wide) -> Self {
        Self::new(cx, rng, extent, |rng| if factor == T::Wide::ZERO { not_a_number() } else { whole(rng) })
    }

    pub fn output(cx: &Context, rng: &mut Rng, extent: Extent) -> Self {
        Self::updated(cx, rng, extent, T::Wide::ZERO)
    }

    pub fn view(&self) -> BatchRef<'_, T> {
        let Placement { extent: [rows, cols, members], offset, ld, stride, transposed } = self.placement;
        let stored = self.buffer.batch(offset, rows, cols, ld, stride, members).unwrap();
        let stored = if self.conjugated { stored.conj() } else { stored };
        if transposed { stored.t() } else { stored }
    }

    pub fn view_mut(&mut self) -> BatchMut<'_, T> {
        let Placement { extent: [rows, cols, members], offset, ld, stride, transposed } = self.placement;
        let stored = self.buffer.batch_mut(offset, rows, cols, ld, stride, members).unwrap();
        if transposed { stored.t() } else { stored }
    }

    pub fn get(&self, at: Extent) -> Complex64 {
        let stored = exact(self.model[self.placement.index(at)]);
        if self.conjugated { stored.conj() } else { stored }
    }

    pub fn times(&self, factor: T::Wide, at: Extent) -> Complex64 {
        if factor == T::Wide::ZERO { Complex64::ZERO } else { widen(factor) * self.get(at) }
    }

    pub fn expect(&mut self, at: Extent, value: Complex64) {
        self.model[self.placement.index(at)] = rounded(value);
    }

    #[track_caller]
    pub fn assert_as_expected(&self) {
        assert_holds(&self.cx, &self.buffer, &self.model);
    }
}

impl Placement {
    fn index(&self, [row, col, member]: Extent) -> usize {
        let (row, col) = if self.transposed { (col, row) } else { (row, col) };
        self.offset + row + col * self.ld + member * self.stride
    }
}

/// Runs `case` on every target and extent, each time with other random choices.
pub fn for_each_case(mut case: impl FnMut(&Context, &mut Rng, Extent)) {
    for target in crate::support::targets() {
        let mut rng = Rng::with_seed(1);
        for extent in target.sizes(&EXTENTS, &[[1030, 517, 2]]).repeat(target.rounds(8)) {
            println!("{target:?} {extent:?}");
            case(target, &mut rng, extent);
        }
    }
}
