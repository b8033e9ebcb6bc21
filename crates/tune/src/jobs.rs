//! The sets of parameters that can be tuned, with their choices and the work that they are judged by.

use std::fmt;

use tephrite::blas::KernelPath;
use tephrite::{Context, Device, Op, Result};
use tephrite_core::internal::*;
use tephrite_workloads::{Case, ElementType, Row};

use crate::recipe::Recipe;

/// The sizes m, n and k of some work.
pub type Shape = [usize; 3];

/// The routines that have parameters. The factorizations come last, as the best widths depend on the other kernels.
pub const KERNELS: [&str; 5] = ["gemm", "gemv", "transpose", "getrf", "potrf"];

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
    job: &'b Job,
    has_time: &'b dyn Fn() -> bool,
}

/// One set of parameters to search. It displays as the set's name.
pub struct Job {
    /// One of [`KERNELS`].
    pub kernel: &'static str,
    /// The rest of the set's name.
    variant: String,
    element: ElementType,
    shape: Option<Shape>,
}

impl Job {
    /// The jobs for one type of element, which are none if the device lacks it. With a shape, they serve that alone.
    pub fn all(cx: &Context, element: ElementType, shape: Option<Shape>) -> Vec<Self> {
        let jobs_of = |kernel| {
            let variants = match kernel {
                "gemm" => {
                    ["large", "small"].map(|size| format!(".{}.{size}", element.kernel_path(cx))).into()
                }
                "gemv" => vec![".n".into(), ".t".into()],
                _ => vec![String::new()],
            };
            variants.into_iter().map(move |variant| Self { kernel, variant, element, shape })
        };
        let kernels: &[&str] = if element == ElementType::Half { &["transpose"] } else { &KERNELS };
        kernels.iter().copied().filter(|_| element.device(cx).is_some()).flat_map(jobs_of).collect()
    }

    /// Its claim on the budget. Tilings are many, and slow to compile.
    pub(crate) fn weight(&self) -> u32 {
        if self.kernel == "gemm" { 5 } else { 1 }
    }

    pub(crate) fn plan<'a>(&self, cx: &'a Context, has_time: &dyn Fn() -> bool) -> Result<Plan<'a>> {
        let brief = Brief { cx, job: self, has_time };
        match self.kernel {
            "gemm" => gemm(&brief),
            "gemv" => gemv(&brief),
            "transpose" => transpose(&brief),
            _ => widths(&brief),
        }
    }
}

impl fmt::Display for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}{}", self.element.letter(), self.kernel, self.variant)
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

    /// A row of the table of workloads, with `n` rows and `k` as its second size.
    fn recipe(&self, name: &str, n: usize, k: usize, transposed: [bool; 2]) -> Recipe<'a> {
        let ops = transposed.map(|is_transposed| if is_transposed { Op::Transpose } else { Op::None });
        let row = Row::named(name, Some(self.job.element)).expect("the table has what is tuned");
        Recipe { row, case: Case { k: Some(k), ops, ..Case::new(self.cx, n) } }
    }

    /// The shape that was asked for, or the first cube of a power of two at which the work takes `seconds`, unless
    /// `most`, the memory or the time ends the growth.
    fn shape(&self, most: usize, seconds: f64, recipe: impl Fn(Shape) -> Recipe<'a>) -> Result<Shape> {
        if let Some(shape) = self.job.shape {
            return Ok(shape);
        }
        // A job holds up to about twenty matrices at once.
        let room = self.cx.device().map_or(0, |device| device.memory() / 24).min(2 << 30);
        let mut order = 256;
        while order < most
            && (4 * order * order * self.job.element.bytes()) as u64 <= room
            && (self.has_time)()
        {
            let mut work = recipe([order; 3]).start()?;
            if work.time(1)?.min(work.time(1)?).as_secs_f64() >= seconds {
                break;
            }
            order *= 2;
        }
        Ok([order; 3])
    }

    /// Only tuning for all shapes has to spare other work.
    fn unless_shaped(&self, works: Vec<Recipe<'a>>) -> Vec<Recipe<'a>> {
        if self.job.shape.is_some() { Vec::new() } else { works }
    }
}

fn gemm<'a>(brief: &Brief<'a, '_>) -> Result<Plan<'a>> {
    let (cx, is_small) = (brief.cx, brief.job.variant.ends_with("small"));
    let product = |[m, n, k]: Shape, transposed| {
        brief.recipe("gemm", m, k, transposed).with(|case| case.width = Some(n))
    };
    let whole @ [order, ..] = brief.shape(4096, 0.01, |shape| product(shape, [false; 2]))?;
    let update = [order, order, 128];
    let (main, other) =
        if is_small && brief.job.shape.is_none() { (update, [order / 4; 3]) } else { (whole, update) };
    let mut timed =
        vec![product(main, [false, true]), product(main, [true, false]), product(other, [false; 2])];
    // Where a factorization overlaps its panels with its updates, a tiling can be fast and yet crowd them out.
    if cx.queue().gpu_for::<f32>().is_some_and(|gpu| gpu.profile().limits.queues_share_buffers) {
        timed.push(brief.recipe("getrf", 2 * order, 1, [false; 2]));
    }
    // Fewer or emptier tiles than these would make the library pass the tiling over.
    let units = cx.device().map_or(1, Device::compute_units);
    let ragged = 256 * (units.isqrt() + 1).max(2);
    // Each layout has a kernel for single products, and one for batches and for the slices of deep products.
    let variants = |layouts| {
        [
            product([ragged - 5, ragged - 9, 45], layouts),
            product([251, 247, 45], layouts).with(|case| case.batch = Some(units / 2 + 2)),
        ]
    };
    let (tiles, per_unit): (&[usize], &[usize]) = (&[16, 32, 64, 128, 256], &[1, 2, 3, 4, 8]);
    let (shares, depths): (&[usize], &[usize]) = match brief.job.element.kernel_path(cx) {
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

fn gemv<'a>(brief: &Brief<'a, '_>) -> Result<Plan<'a>> {
    let product = |[rows, cols, _]: Shape| brief.recipe("gemv", rows, cols, [brief.job.variant == ".t"; 2]);
    let main @ [order, ..] = brief.shape(16384, 0.004, product)?;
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

fn transpose<'a>(brief: &Brief<'a, '_>) -> Result<Plan<'a>> {
    let turn = |routine, [rows, cols, _]: Shape| brief.recipe(routine, cols, rows, [true; 2]);
    let in_place = |order| turn("transpose", [order; 3]).with(|case| case.in_place = true);
    let main @ [order, ..] = brief.shape(8192, 0.004, |shape| turn("omatcopy", shape))?;
    let threads: &[usize] = if brief.is_cpu() { &[] } else { &[64, 128, 256, 512, 1024] };
    Ok(Plan {
        fields: fixed(&[("tile", &[16, 32, 64, 128]), ("threads", threads)]),
        reach: 8,
        forcing: None,
        probe: turn("omatcopy", [277, 141, 1]),
        main: turn("omatcopy", main),
        timed: brief.unless_shaped(vec![
            turn("transpose", main),
            in_place(order),
            turn("omatcopy", [order / 4 + 3; 3]),
        ]),
        checked: vec![turn("transpose", [277, 141, 1]), in_place(277)],
    })
}

fn widths<'a>(brief: &Brief<'a, '_>) -> Result<Plan<'a>> {
    let factor = |order| brief.recipe(brief.job.kernel, order, 1, [false; 2]);
    let [order, ..] = brief.shape(16384, 0.05, |[order, ..]| factor(order))?;
    // One order says nothing of larger ones, so a width that starts beyond it is not brought nearer for nothing.
    // Complex matrices count as larger than they are.
    let beyond = if brief.job.element.arithmetic().is_complex() { 2 * order } else { order + 1 };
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
