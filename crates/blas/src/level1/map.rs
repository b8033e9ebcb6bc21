//! Launching `vector_map.cl`.

use tephrite_core::internal::*;
use tephrite_core::{Launch, Queue, Result, Scalar, VecMut, VecRef};
use tephrite_kernels::VECTOR_MAP;

use crate::Engine;
use crate::packing::Packing;
use crate::vectors::{Vector, VectorArguments, ensure_same_length, is_reversed};

/// What becomes of each pair of elements.
#[derive(Clone, Copy)]
pub(crate) enum Map<'a, T: Scalar> {
    /// `y = x`, and `x = y` as well if `x` is written.
    Move,
    /// `y = alpha x + beta y`. Without `beta`, `y` is not read.
    Combine {
        alpha: T,
        beta: Option<T>,
    },
    /// `Combine` with its two factors on the device.
    CombineFrom(VecRef<'a, T>),
    Rotate {
        cosine: T::Real,
        sine: T,
    },
    /// Each of these has one element, on the device.
    RotateFrom {
        cosine: VecRef<'a, T::Real>,
        sine: VecRef<'a, T>,
    },
    /// The five parameters of a modified rotation, on the device.
    Modified(VecRef<'a, T>),
}

/// The device for two vectors that go together.
pub(super) fn engine_for_pair<'q, T: Scalar>(
    queue: &'q Queue,
    x: VecRef<T>,
    y: VecRef<T>,
) -> Result<Engine<'q>> {
    ensure_same_length(x, y)?;
    Engine::holding(queue, &[x.as_column(), y.as_column()])
}

impl Engine<'_> {
    /// `y *= factor`. Zero overwrites it unread.
    pub(crate) fn scale_vector<T: Scalar>(&self, factor: T, y: VecMut<T>) -> Result<()> {
        if factor == T::ONE {
            return Ok(());
        }
        self.map(
            Map::Combine { alpha: T::ZERO, beta: (factor != T::ZERO).then_some(factor) },
            Vector::Absent,
            y,
        )
    }

    pub(crate) fn map<'a, T: Scalar>(
        &self,
        map: Map<'a, T>,
        x: Vector<'a, T>,
        y: VecMut<'a, T>,
    ) -> Result<()> {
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
            Map::Rotate { cosine, sine } => [T::from_real(cosine), sine, -sine.conj(), T::from_real(cosine)],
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
