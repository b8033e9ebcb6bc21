//! Changing vectors element by element, which on the device is `vector_map.cl`.

use tephrite_core::internal::*;
use tephrite_core::{Launch, MatMut, MatRef, Queue, Result, Scalar, VecMut, VecRef};
use tephrite_kernels::VECTOR_MAP;

use super::{on_host, shared_copy, threads_for_copy};
use crate::Engine;
use crate::packing::Packing;
use crate::staging::staged;
use crate::vectors::{Vector, VectorArguments, directed, directed_mut, ensure_same_length, is_reversed};

/// What becomes of each pair of elements.
#[derive(Clone, Copy)]
pub(crate) enum Map<'a, T: Scalar> {
    /// `y = x`, and `x = y` as well if `x` is written.
    Move,
    /// `y = alpha x + beta y`. Without `beta`, `y` is not read.
    Combine { alpha: T, beta: Option<T> },
    /// `Combine` with its two factors on the device.
    CombineFrom(VecRef<'a, T>),
    /// `(x, y)` times this matrix, by rows.
    Turn([T; 4]),
    /// Each of these has one element, on the device.
    RotateFrom { cosine: VecRef<'a, T::Real>, sine: VecRef<'a, T> },
    /// The five parameters of a modified rotation, on the device.
    Modified(VecRef<'a, T>),
}

impl<'a, T: Scalar> Map<'a, T> {
    /// `y *= factor`. Zero overwrites it unread.
    pub fn scaling(factor: T) -> Self {
        Self::Combine { alpha: T::ZERO, beta: (factor != T::ZERO).then_some(factor) }
    }

    /// Checks the vectors, and changes them. Those in host memory take no map that has numbers on the device.
    pub fn apply(self, queue: &Queue, x: Vector<T>, y: VecMut<T>) -> Result<()> {
        x.view().map_or(Ok(()), |x| ensure_same_length(x, y.view()))?;
        let (x_falls, y_falls) = (x.view().is_some_and(is_reversed), is_reversed(y.view()));
        let cores = || queue.settings().host.map_or(usize::MAX, |host| host.cores);
        let run = |engine: Option<Engine>, x: Vector<T>, y: MatMut<T>| {
            let y = directed_mut(y, y_falls);
            match (engine, self, x) {
                (Some(engine), _, x) => return engine.map(self, x, y),
                (None, Self::Move, Vector::Read(x)) => {
                    let threads = threads_for_copy(x, y.view(), cores);
                    shared_copy::copy(x, y, threads);
                }
                (None, _, x) => on_host::map(self, x, y),
            }
            Ok(())
        };
        let y = y.into_column();
        match x {
            Vector::Absent => {
                staged(queue, [], ([y], None), |engine, [], [y]| run(engine, Vector::Absent, y))
            }
            Vector::Read(x) => staged(queue, [x.as_column()], ([y], None), |engine, [x], [y]| {
                run(engine, directed(x, x_falls).into(), y)
            }),
            Vector::Written(x) => staged(queue, [], ([x.into_column(), y], None), |engine, [], [x, y]| {
                run(engine, directed_mut(x, x_falls).into(), y)
            }),
        }
    }
}

/// `y *= factor`, once it has been checked against the operands that this leaves unread. Zero overwrites it unread.
pub(crate) fn scale_beside<T: Scalar>(
    queue: &Queue,
    unread: &[MatRef<T>],
    factor: T,
    y: VecMut<T>,
) -> Result<()> {
    Engine::for_operands(queue, &[unread, &[y.view().as_column()]].concat())?;
    if factor == T::ONE { Ok(()) } else { Map::scaling(factor).apply(queue, Vector::Absent, y) }
}

impl Engine<'_> {
    fn map<'a, T: Scalar>(&self, map: Map<'a, T>, x: Vector<'a, T>, y: VecMut<'a, T>) -> Result<()> {
        assert!(x.view().is_none_or(|x| x.len() == y.len()));
        if y.is_empty() {
            return Ok(());
        }
        if is_reversed(y.view()) {
            return self.map(map, x.reversed(), y.reversed());
        }
        let packing = Packing::<T>::new(self.gpu, "axpy", 2);
        let kernel = packing.kernel(&VECTOR_MAP, x.is_aligned() && y.view().is_aligned(), &[])?;
        let (share, writes_x) = (packing.least_work(), matches!(x, Vector::Written(_)));
        let groups = y.len().div_ceil(share);

        let reads_y = writes_x || matches!(map, Map::Combine { beta: Some(_), .. });
        let bits = [x.view().is_some(), reads_y, writes_x, matches!(map, Map::Move)];
        let steps = bits.iter().enumerate().map(|(place, &set)| usize::from(set) << place).sum();
        let coefficients = match map {
            Map::Combine { alpha, beta } => [T::ZERO, T::ZERO, alpha, beta.unwrap_or(T::ZERO)],
            Map::Turn(matrix) => matrix,
            _ => [T::ZERO; 4],
        };
        let launch = Launch::new(&kernel).vector(x).vector(y).integers([steps, share]);
        let launch = coefficients.into_iter().fold(launch, Launch::value);
        let launch = match map {
            Map::RotateFrom { cosine, sine } => launch.reads(cosine.as_column()).vector(sine),
            Map::CombineFrom(numbers) | Map::Modified(numbers) => launch.no_matrix().vector(numbers),
            _ => launch.no_matrix().vector(Vector::<T>::Absent),
        };
        // SAFETY: these are the kernel's arguments, and x is as long as y.
        unsafe { launch.run(self.queue, groups, packing.threads) }
    }
}
