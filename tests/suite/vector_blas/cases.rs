//! The contexts, sizes and seeded options that the routines are tried with.

use std::sync::LazyLock;

use tephrite::{Context, Precision, Queue, Scalar};
use tephrite_core::internal::*;
use tephrite_testing::{random, widen};

use super::twin::Twin;
use crate::support::{Picker, device, device_options};

/// The device with the kernels in the form that the other kind gets: threaded on a CPU, and serial on the simulator.
static OTHER_FORM: LazyLock<Context> = LazyLock::new(|| {
    let (cx, threads) = (Context::new(&device_options()).unwrap(), if device().is_gpu() { 1 } else { 64 });
    for family in ["axpy", "dot", "nrm2", "gemv.n", "gemv.t", "ger", "tbsv"] {
        cx.queue().gpu_for::<f32>().unwrap().tune(&format!("s{family}.threads"), Some(threads));
    }
    cx
});

static CPU_ALONE: LazyLock<Context> = LazyLock::new(Context::host);

/// One precision is enough for the other form, as each costs compiling. Without a device, buffers are host memory.
pub fn contexts<T: Scalar>() -> Vec<&'static Context> {
    let both_forms = T::PRECISION == Precision::F32 && (!device().is_gpu() || device().is_simulated());
    [&*CPU_ALONE, device()].into_iter().chain(both_forms.then(|| &*OTHER_FORM)).collect()
}

/// One run of a routine, which draws its options and data as it goes.
pub struct Case {
    pub cx: &'static Context,
    picker: Picker,
    seed: u64,
    /// Whether every operand suits 16-byte accesses, which independent draws would seldom bring about.
    aligned: bool,
}

/// Sizes for any device, for all but a simulator, and for GPUs alone.
pub type Sizes<'a, S> = [&'a [S]; 3];

pub fn for_each_case<T: Scalar, S: Copy + std::fmt::Debug>(
    sizes: Sizes<S>,
    mut check: impl FnMut(&mut Case, S),
) {
    let [small, medium, large] = sizes;
    let (sizes, rounds) = if device().is_simulated() {
        (small.to_vec(), 2)
    } else {
        (device().sizes(&[small, medium].concat(), large), 12)
    };
    for cx in contexts::<T>() {
        let mut case = Case { cx, picker: Picker::new(), seed: 0, aligned: false };
        for (nth, &size) in sizes.iter().enumerate() {
            for round in 0..if nth < small.len() + medium.len() { rounds } else { 2 } {
                println!("size {size:?}, round {round}");
                case.aligned = round % 3 == 0;
                check(&mut case, size);
            }
        }
    }
}

impl Case {
    pub fn queue(&self) -> &'static Queue {
        self.cx.queue()
    }

    pub fn pick<V: Copy + std::fmt::Debug, const N: usize>(&mut self, options: [V; N]) -> V {
        let picked = self.picker.pick(options);
        print!("{picked:?} ");
        picked
    }

    pub fn factor<T: Scalar>(&mut self) -> T {
        let (re, im) =
            self.pick([(0.0, 0.0), (1.0, 0.0), (-3.0, 0.0), (2.0, -1.0), (-2.0, 3.0), (-1.0, 2.0)]);
        T::from_f64(re, im)
    }

    /// Whole numbers whose sums of products stay exact, but in double precision would not in single.
    pub fn entries<T: Scalar>(&mut self) -> impl Fn(usize, usize) -> T + use<T> {
        self.seed += 1;
        let (unit, size) = (random::<T>(self.seed), if T::PRECISION.is_double() { 9999.0 } else { 3.4 });
        move |row, col| {
            let entry = widen(unit(row, col)) * size;
            T::from_f64(entry.re.round(), entry.im.round())
        }
    }

    fn offset(&mut self) -> usize {
        if self.aligned { 4 } else { self.pick([0, 1, 2, 3]) }
    }

    pub fn vector<T: Scalar>(&mut self, len: usize) -> Twin<T> {
        let (entry, increment) =
            (self.entries(), if self.aligned { 1 } else { self.pick([1, 1, -1, 2, -3]) });
        Twin::vector(self.cx, self.offset(), increment, (0..len).map(|i| entry(i, 0)).collect())
    }

    pub fn consecutive<T: Scalar>(&mut self, values: Vec<T>) -> Twin<T> {
        Twin::vector(self.cx, self.offset(), 1, values)
    }

    pub fn matrix<T: Scalar>(
        &mut self,
        (rows, cols): (usize, usize),
        entry: impl Fn(usize, usize) -> T,
    ) -> Twin<T> {
        let ld = if self.aligned { rows.next_multiple_of(4) } else { rows + self.pick([0, 1, 3]) };
        Twin::matrix(self.cx, self.offset(), (rows, cols), ld, entry)
    }
}
