//! Compiling a routine's kernels side by side at its first use on a machine, while the routine itself starts.
//!
//! Each kernel is reached by a small call on zeros, so that only its launcher knows its build parameters.

use std::sync::Mutex;

use tephrite_core::internal::*;
use tephrite_core::placement::{Host, Place, Routine, Work};
use tephrite_core::{
    Complex32, Complex64, DeviceMatrix, Diagonal, MatMut, Precision, Result, Scalar, Triangle, threads,
};
use tephrite_kernels::{MOVE_PICKED, Source, UNPACK_REFLECTORS};

use crate::{Engine, Fold, KernelPath, NarrowLu, NarrowQr, Product};

/// The order of the matrices that the small calls work on.
const ORDER: usize = 256;
/// The small calls must not take memory that the routine needs.
const SPARE_BYTES: u64 = 128 << 20;

#[derive(Clone, Copy, Debug)]
enum Tiles {
    Large,
    Small,
    Tiny,
    /// Tiles of this side, over slices of a long depth.
    Sliced(usize),
}

/// A call that needs one kernel. Pairs say whether two operands are row-major.
#[derive(Clone, Copy, Debug)]
enum Call {
    Product(Tiles, [bool; 2]),
    /// With so many right-hand sides.
    Solve([bool; 2], usize),
    LuPanel,
    CholeskyPanel,
    QrPanel,
    Copy,
    Fold,
    Swap,
    /// A kernel with no build parameters needs no call.
    Build(&'static Source),
}

/// In the order of their use. NVIDIA's driver overlaps only the two stages of its compiler, so a call too many costs time.
fn calls_of(routine: Routine) -> Vec<Call> {
    use Call::*;
    let products = |layouts| [Tiles::Large, Tiles::Small, Tiles::Tiny].map(|tiles| Product(tiles, layouts));
    let (plain, left, right) = ([false; 2], [true, false], [false, true]);
    let shared = [Product(Tiles::Large, plain), Copy, Fold, Solve(plain, 1), Build(&MOVE_PICKED)];
    let own = match routine {
        Routine::Lu => [&products(plain)[1..], &[LuPanel, Swap, Solve([true; 2], 64)]].concat(),
        Routine::Cholesky => [&products(right)[..], &[LuPanel, CholeskyPanel, Solve(right, 64)]].concat(),
        Routine::Qr => {
            let sliced = [32, 64].map(|side| Product(Tiles::Sliced(side), left));
            [&products(plain)[1..], &sliced, &[QrPanel, Solve(plain, 64), Build(&UNPACK_REFLECTORS)]].concat()
        }
    };
    [&shared[..], &own].concat()
}

impl Engine<'_> {
    /// Runs `job`, which does the work. If that is likely to come to the device for the first time, other threads
    /// compile its kernels meanwhile.
    pub(crate) fn compiling_ahead(&self, work: Work, job: &mut dyn FnMut() -> Result<()>) -> Result<()> {
        let Some((routine, queue)) =
            self.first_use_of(work).and_then(|routine| Some((routine, self.queue.sibling().ok()?)))
        else {
            return job();
        };
        let queue = queue.adjusted(|settings| settings.tally = None);
        let (engine, calls) = (self.in_queue(&queue).ordinary(), calls_of(routine));
        let make = match work.precision {
            Precision::F32 => Self::make::<f32>,
            Precision::F64 => Self::make::<f64>,
            Precision::C32 => Self::make::<Complex32>,
            _ => Self::make::<Complex64>,
        };
        let (helpers, calls) = (calls.len().min(threads::count() - 1), Mutex::new(calls.into_iter()));
        let next = || calls.lock().ok()?.next();
        std::thread::scope(|scope| {
            for _ in 0..helpers {
                // A failure that matters will meet the routine too.
                let _ = threads::spawn(scope, || {
                    std::iter::from_fn(next).for_each(|call| drop(make(engine, call)))
                });
            }
            job()
        })
    }

    fn first_use_of(&self, work: Work) -> Option<Routine> {
        let (routine, settings) = (work.routine.filter(|_| !self.gpu.is_serial())?, self.queue.settings());
        let (host, room) = (settings.host.unwrap_or_else(Host::own), self.queue.room());
        let is_likely = work.may_gain(host)
            && room > SPARE_BYTES
            && Place::choose(self.gpu.profile(), host, room, work, settings.placement()) != Place::Host;
        (is_likely && self.gpu.is_first_use(format!("first {routine:?} {:?}", work.precision)))
            .then_some(routine)
    }

    fn make<T: Scalar>(engine: Engine, call: Call) -> Result<()> {
        let (queue, zeros) =
            (engine.queue, |rows, cols| DeviceMatrix::<T>::cleared(engine.queue, rows, cols));
        let (mut a, mut b) = (zeros(ORDER, ORDER)?, zeros(ORDER, ORDER)?);
        let mut indices = DeviceMatrix::<u32>::cleared(queue, 1, 1)?;
        match call {
            Call::Product(tiles, [a_turned, b_turned]) => {
                let (side, depth, engine) = match tiles {
                    Tiles::Large => (ORDER, ORDER, engine.within(1)),
                    Tiles::Small => (ORDER, 32, engine.within(1)),
                    Tiles::Tiny => (32, 32, engine),
                    Tiles::Sliced(side) => (side, 4 * ORDER, engine),
                };
                let factor =
                    |is_turned, (rows, cols)| if is_turned { zeros(cols, rows) } else { zeros(rows, cols) };
                let (mut x, mut y) = (factor(a_turned, (side, depth))?, factor(b_turned, (depth, side))?);
                let (x, y) = (turned(a_turned, x.view_mut()), turned(b_turned, y.view_mut()));
                // Waiting for the self-check would put two builds in a row.
                let has_tensor_cores =
                    T::PRECISION.is_double() && engine.gpu.profile().instructions.fp64_products;
                let path = if has_tensor_cores { KernelPath::TensorCore } else { KernelPath::Portable };
                engine.launch_product(
                    Product::subtracting(x.view(), y.view(), b.view_mut().part(..side, ..side)),
                    path,
                )
            }
            Call::Solve([a_turned, b_turned], sides) => {
                let order = if sides > 1 { engine.solve_order::<T>() } else { ORDER };
                let (a, b) = (turned(a_turned, a.view_mut()), turned(b_turned, b.view_mut()));
                engine.solve(
                    Triangle::Lower,
                    Diagonal::Unit,
                    a.view().part(..order, ..order),
                    b.part(..order, ..sides),
                )
            }
            Call::LuPanel => {
                NarrowLu::<T>::is_fast_on(&engine);
                Ok(())
            }
            Call::CholeskyPanel => engine.cholesky_block(a.view_mut().part(..1, ..1), indices.view_mut(), 0),
            Call::QrPanel => NarrowQr::<T>::new(&engine, 1).map(drop),
            Call::Copy => queue.copy(&a, &mut b),
            Call::Fold => engine.fold_rows(Fold::Sum, None, a.view(), None).map(drop),
            Call::Swap => engine.swap_rows(a.view_mut(), indices.view(), 0),
            Call::Build(source) => engine.gpu.kernel::<T>(source, &[]).map(drop),
        }
    }
}

fn turned<T: Scalar>(is_wanted: bool, matrix: MatMut<T>) -> MatMut<T> {
    if is_wanted { matrix.t() } else { matrix }
}
