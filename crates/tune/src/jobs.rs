//! The sets of parameters that can be tuned, with their choices and the work that they are judged by.

use std::fmt;

use tephrite::blas::{self, KernelPath};
use tephrite::{Context, Device, Float, Result, Scalar, f16};
use tephrite_core::internal::*;

use crate::workloads::{self, Factorization, Recipe, Transposition, sized};

/// The sizes m, n and k of some work.
pub type Shape = [usize; 3];

/// The routines that share parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    /// The tilings of matrix products.
    Gemm,
    /// Products with a vector.
    Gemv,
    /// Transposes and the matcopy family.
    Transpose,
    /// LU's block widths.
    Getrf,
    /// Cholesky's block widths.
    Potrf,
}

/// A parameter's candidates, given its built-in value.
type Choices = Box<dyn Fn(usize) -> Vec<usize>>;

pub(crate) struct Plan<'a> {
    pub fields: Vec<(String, Choices)>,
    /// As [`Space`](crate::space::Space) takes it.
    pub reach: usize,
    /// An internal parameter that makes the library use this set.
    pub forcing: Option<(&'static str, usize)>,
    /// Small, ragged work that reads the parameters.
    pub probe: Recipe<'a>,
    pub main: Recipe<'a>,
    /// Other work that must not slow down.
    pub timed: Vec<Recipe<'a>>,
    /// Other work that must only be right.
    pub checked: Vec<Recipe<'a>>,
}

/// What a plan is made from.
struct Brief<'a, 'b> {
    cx: &'a Context,
    shape: Option<Shape>,
    /// Which of a family's two sets: the small tiling, the transposed product, or Cholesky.
    is_second: bool,
    has_time: &'b dyn Fn() -> bool,
}

/// One set of parameters to search. It displays as the set's name.
pub struct Job {
    set: String,
    shape: Option<Shape>,
    is_second: bool,
    plan: for<'a> fn(&Brief<'a, '_>) -> Result<Plan<'a>>,
}

impl Job {
    /// A family's jobs in one precision, which are none if the device lacks it. With a shape, they serve that alone.
    pub fn all<T: Scalar>(cx: &Context, family: Family, shape: Option<Shape>) -> Vec<Self> {
        if cx.device_for::<T>().is_none() {
            return Vec::new();
        }
        let job = |set: &str, is_second, plan| Self {
            set: format!("{}{set}", T::PRECISION.letter()),
            shape,
            is_second,
            plan,
        };
        match family {
            Family::Gemm => {
                let path = blas::kernel_path::<T>(cx);
                let set = |size| format!("gemm.{path}.{size}");
                vec![job(&set("large"), false, gemm::<T>), job(&set("small"), true, gemm::<T>)]
            }
            Family::Gemv => vec![job("gemv.n", false, gemv::<T>), job("gemv.t", true, gemv::<T>)],
            Family::Transpose => vec![job("transpose", false, transpose::<T>)],
            Family::Getrf => vec![job("getrf", false, widths::<T>)],
            Family::Potrf => vec![job("potrf", true, widths::<T>)],
        }
    }

    /// Like [`all`](Self::all), in half precision.
    pub fn all_in_half(family: Family, shape: Option<Shape>) -> Vec<Self> {
        let transposes = Self { set: "htranspose".into(), shape, is_second: false, plan: transpose::<f16> };
        (family == Family::Transpose).then_some(transposes).into_iter().collect()
    }

    /// Its claim on the budget. Tilings are many, and slow to compile.
    pub(crate) fn weight(&self) -> u32 {
        if self.set[1..].starts_with("gemm") { 5 } else { 1 }
    }

    pub(crate) fn plan<'a>(&self, cx: &'a Context, has_time: &dyn Fn() -> bool) -> Result<Plan<'a>> {
        (self.plan)(&Brief { cx, shape: self.shape, is_second: self.is_second, has_time })
    }
}

impl fmt::Display for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.set)
    }
}

fn fixed(fields: &[(&str, &[usize])]) -> Vec<(String, Choices)> {
    let field = |&(name, choices): &(&str, &[usize])| {
        let choices = choices.to_vec();
        (name.to_owned(), Box::new(move |_| choices.clone()) as Choices)
    };
    fields.iter().map(field).collect()
}

impl<'a> Brief<'a, '_> {
    fn is_cpu(&self) -> bool {
        self.cx.queue().gpu_for::<f32>().is_some_and(|gpu| gpu.is_serial())
    }

    /// The shape that was asked for, or a cube of up to `most` at which the work takes about `seconds`.
    fn shape<T>(&self, most: usize, seconds: f64, recipe: impl Fn(Shape) -> Recipe<'a>) -> Result<Shape> {
        let order = || sized::<T>(self.cx, most, seconds, self.has_time, |order| recipe([order; 3]));
        self.shape.map_or_else(|| order().map(|order| [order; 3]), Ok)
    }

    /// Only tuning for all shapes has to spare other work.
    fn unless_shaped(&self, works: Vec<Recipe<'a>>) -> Vec<Recipe<'a>> {
        if self.shape.is_some() { Vec::new() } else { works }
    }
}

fn gemm<'a, T: Scalar>(brief: &Brief<'a, '_>) -> Result<Plan<'a>> {
    let (cx, is_small) = (brief.cx, brief.is_second);
    let product = |shape, transposed| workloads::gemm::<T>(cx, shape, transposed);
    let whole @ [order, ..] = brief.shape::<T>(4096, 0.01, |shape| product(shape, [false; 2]))?;
    let update = [order, order, 128];
    let (main, other) =
        if is_small && brief.shape.is_none() { (update, [order / 4; 3]) } else { (whole, update) };
    let mut timed =
        vec![product(main, [false, true]), product(main, [true, false]), product(other, [false; 2])];
    // Where a factorization overlaps its panels with its updates, a tiling can be fast and yet crowd them out.
    if cx.queue().gpu_for::<T>().is_some_and(|gpu| gpu.profile().limits.queues_share_buffers) {
        timed.push(workloads::factorization::<T>(cx, Factorization::Lu, 2 * order));
    }
    // Fewer or emptier tiles than these would make the library pass the tiling over.
    let units = cx.device().map_or(1, Device::compute_units);
    let ragged = 256 * (units.isqrt() + 1).max(2);
    // Each layout has a kernel for single products, and one for batches and for the slices of deep products.
    let variants = |layouts| {
        [
            product([ragged - 5, ragged - 9, 45], layouts),
            workloads::gemm_batch::<T>(cx, [251, 247, 45], layouts, units / 2 + 2),
        ]
    };
    let (tiles, per_unit): (&[usize], &[usize]) = (&[16, 32, 64, 128, 256], &[1, 2, 3, 4, 8]);
    let (shares, depths): (&[usize], &[usize]) = match blas::kernel_path::<T>(cx) {
        KernelPath::TensorCore => (&[16, 32, 64], &[3, 4, 5, 6]),
        _ => (&[2, 4, 8, 16], &[4, 8, 16, 32]),
    };
    Ok(Plan {
        fields: fixed(&[
            ("tile_m", tiles),
            ("tile_n", tiles),
            ("share_m", shares),
            ("share_n", shares),
            ("depth", depths),
            ("per_unit", if brief.is_cpu() { &[] } else { per_unit }),
        ]),
        reach: 6,
        forcing: Some(("gemm.small_cost", if is_small { 0 } else { 1 << 20 })),
        probe: product([ragged - 6, ragged - 10, 46], [false; 2]),
        main: product(main, [false; 2]),
        timed: brief.unless_shaped(timed),
        checked: [[false, false], [false, true], [true, false], [true, true]]
            .into_iter()
            .flat_map(variants)
            .chain([product([251, 247, 1100], [false; 2])])
            .collect(),
    })
}

fn gemv<'a, T: Scalar>(brief: &Brief<'a, '_>) -> Result<Plan<'a>> {
    let product = |[rows, cols, _]: Shape| workloads::gemv::<T>(brief.cx, (rows, cols), brief.is_second);
    let main @ [order, ..] = brief.shape::<T>(16384, 0.004, product)?;
    // A CPU's work-groups are single threads.
    let (threads, lanes): (&[usize], &[usize]) =
        if brief.is_cpu() { (&[], &[]) } else { (&[64, 128, 256, 512], &[16, 32, 64, 128, 256, 512]) };
    Ok(Plan {
        fields: fixed(&[
            ("threads", threads),
            ("lanes", lanes),
            ("depth", &[1, 2, 4, 8, 16]),
            ("groups_per_unit", &[1, 2, 4, 8, 16, 32, 64]),
        ]),
        reach: 4,
        forcing: None,
        probe: product([1100, 300, 1]),
        main: product(main),
        timed: brief
            .unless_shaped([[order / 4; 3], [8 * order, 128, 1], [128, 8 * order, 1]].map(product).into()),
        checked: vec![product([1101, 301, 1])],
    })
}

fn transpose<'a, T: Float>(brief: &Brief<'a, '_>) -> Result<Plan<'a>> {
    use Transposition::{Copy, InPlace, Scaled};
    let turn =
        |routine, [rows, cols, _]: Shape| workloads::transposition::<T>(brief.cx, routine, (rows, cols));
    let main @ [order, ..] = brief.shape::<T>(8192, 0.004, |shape| turn(Scaled, shape))?;
    let threads: &[usize] = if brief.is_cpu() { &[] } else { &[64, 128, 256, 512, 1024] };
    Ok(Plan {
        fields: fixed(&[("tile", &[16, 32, 64, 128]), ("threads", threads)]),
        reach: 8,
        forcing: None,
        probe: turn(Scaled, [277, 141, 1]),
        main: turn(Scaled, main),
        timed: brief.unless_shaped(vec![
            turn(Copy, main),
            turn(InPlace, main),
            turn(Scaled, [order / 4 + 3; 3]),
        ]),
        checked: vec![turn(Copy, [277, 141, 1]), turn(InPlace, [277; 3])],
    })
}

fn widths<'a, T: Scalar>(brief: &Brief<'a, '_>) -> Result<Plan<'a>> {
    let kind = if brief.is_second { Factorization::Cholesky } else { Factorization::Lu };
    let factor = |order| workloads::factorization::<T>(brief.cx, kind, order);
    let [order, ..] = brief.shape::<T>(16384, 0.05, |[order, ..]| factor(order))?;
    // One order says nothing of larger ones, so a width that starts beyond it is not brought nearer for nothing.
    // Complex matrices count as larger than they are.
    let beyond = if T::PRECISION.is_complex() { 2 * order } else { order + 1 };
    let starts = |width: usize| -> Choices {
        let within =
            [1, 2, 4, 6].map(|eighths| order * eighths / 8).into_iter().filter(move |&from| from >= width);
        Box::new(move |built_in| within.clone().chain([built_in.max(beyond)]).collect())
    };
    Ok(Plan {
        fields: [256, 512, 1024, 2048].map(|width| (format!("width_{width}_from"), starts(width))).into(),
        reach: 5,
        forcing: None,
        probe: factor(300),
        main: factor(order),
        timed: brief.unless_shaped(vec![factor(order / 2)]),
        checked: Vec::new(),
    })
}
