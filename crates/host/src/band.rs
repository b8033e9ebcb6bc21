//! Reducing a Hermitian band to a tridiagonal, by chasing bulges down it.
//!
//! A band of width `b` is stored in `2 b` rows, with the diagonal in the first, and `b` spare columns. All else is zero.
//! Sweep `s`, from 1 on, clears column `s - 1`. Its steps take `b` rows each, from row `s` down, and each leaves a
//! reflector. These are kept end to end, with tau in place of the leading 1, in the upper triangle of a square matrix:
//! those of sweep `s` in the column that has room for just so many, which is `s` before the last.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use tephrite_core::{MatMut, MatRef, Real, Scalar, threads};

use crate::panel::wait::{nap, wait_until};
use crate::qr::make_reflector;
use crate::scratch::Scratch;
use crate::tasks::for_each_part;
use crate::vectorised::{add_multiple, inner_product, vectorised};

/// The widest band.
pub const WIDEST_BAND: usize = 32;
/// The sweeps that a thread takes down the band together, while their blocks are in its cache.
const TRAIN: usize = 8;

#[derive(Clone, Copy)]
struct Reflector<T> {
    v: [T; WIDEST_BAND],
    tau: T,
}

/// Column-major matrices, of which steps that run at once touch different entries.
struct Chase<T> {
    band: (*mut T, usize),
    kept: Option<(*mut T, usize)>,
    order: usize,
    width: usize,
}

// SAFETY: `chase` lets a step start only when all earlier ones that share an entry with it have finished.
unsafe impl<T: Send> Sync for Chase<T> {}

/// Runs some sweeps, after all those before them. It fills their columns of `kept`, if that is given.
pub fn chase<T: Scalar>(band: MatMut<T>, kept: Option<MatMut<T>>, sweeps: Range<usize>) {
    let (width, order) = (band.rows() / 2, band.cols() - band.rows() / 2);
    let is_square = kept.as_ref().is_none_or(|kept| kept.shape() == (order, order));
    assert!((1..=WIDEST_BAND).contains(&width) && is_square && sweeps.start > 0 && sweeps.end <= order);
    let open = |mut a: MatMut<T>| {
        assert!(a.view().strides().0 == 1, "{a:?} is not column-major");
        (a.as_mut_ptr(), a.view().strides().1)
    };
    let chase = &Chase { band: open(band), kept: kept.map(open), order, width };

    // Trains are handed out in order to threads that are running, so none waits for one that has not started.
    let (tickets, trains) = (AtomicUsize::new(0), sweeps.len().div_ceil(TRAIN));
    let finished: Vec<_> = (0..trains).map(|_| AtomicUsize::new(0)).collect();
    let workers = threads::count().min((order - sweeps.start) / (2 * TRAIN * width)).max(1);
    threads::map(workers, if workers > 1 { usize::MAX } else { 0 }, |_| {
        while let train = tickets.fetch_add(1, Ordering::Relaxed)
            && train < trains
        {
            let first = sweeps.start + train * TRAIN;
            let (count, steps) = (TRAIN.min(sweeps.end - first), (order - first).div_ceil(width));
            let mut last = [Reflector { v: [T::ZERO; WIDEST_BAND], tau: T::ZERO }; TRAIN];
            for time in 0..steps + 2 * (count - 1) {
                wait_until(|| train == 0 || finished[train - 1].load(Ordering::Acquire) >= time + 2, nap);
                for (nth, last) in last.iter_mut().enumerate().take(count.min(time / 2 + 1)) {
                    // SAFETY: the sweep before has finished the step after this one, and so have all earlier sweeps.
                    vectorised(
                        #[inline(always)]
                        || unsafe { chase.step(first + nth, time - 2 * nth, last) },
                    );
                }
                finished[train].store((time + 1).saturating_sub(2 * (count - 1)), Ordering::Release);
            }
            finished[train].store(usize::MAX, Ordering::Release);
        }
    });
}

impl<T: Scalar> Chase<T> {
    /// # Safety
    /// No other step that touches the same rows may run meanwhile.
    #[inline(always)]
    unsafe fn step(&self, sweep: usize, step: usize, h: &mut Reflector<T>) {
        let top = sweep + step * self.width;
        let (len, left) =
            (self.width.min(self.order.saturating_sub(top)), top - if step > 0 { self.width } else { 1 });
        if len == 0 {
            return;
        }
        // SAFETY: these are the step's own rows of a column, which lie within the band. One is in use at a time.
        let column = |col: usize| unsafe {
            let first = self.band.0.add(col * self.band.1 + top.saturating_sub(col));
            std::slice::from_raw_parts_mut(first, top + len - top.max(col))
        };

        if step > 0 {
            let along = &mut [T::ZERO; WIDEST_BAND][..len];
            for (col, &v) in (left..top).zip(&h.v) {
                add_multiple(along, v, column(col));
            }
            for (col, &v) in (left..top).zip(&h.v) {
                add_multiple(column(col), -h.tau * v.conj(), along);
            }
        }

        let (v, cleared) = (&mut h.v[..len], column(left));
        v.copy_from_slice(cleared);
        let (beta, tau) = make_reflector(v);
        cleared.fill(T::ZERO);
        (cleared[0], h.tau) = (T::from_real(beta), tau);
        if let Some((kept, stride)) = self.kept {
            // SAFETY: the sweep's column has an entry for each row from its first down, and these are the step's.
            unsafe {
                let to = kept.add((self.order - 1 - sweep) * stride + step * self.width);
                to.copy_from_nonoverlapping(v.as_ptr(), len);
                to.write(tau);
            }
        }
        for col in left + 1..top {
            let column = column(col);
            add_multiple(column, -tau.conj() * inner_product(v, column), v);
        }

        // The diagonal block loses v w' + w v'.
        let w = &mut [T::ZERO; WIDEST_BAND][..len];
        for col in 0..len {
            let (diagonal, below) = column(top + col).split_first().expect("the block has a diagonal");
            w[col] += T::from_real(diagonal.re()) * v[col] + inner_product(below, &v[col + 1..]);
            add_multiple(&mut w[col + 1..], v[col], below);
        }
        let shift =
            T::from_real((tau.conj() * tau).re() * inner_product(v, w).re() * T::Real::round_from(0.5));
        for (w, &v) in w.iter_mut().zip(&*v) {
            *w = tau * *w - shift * v;
        }
        for col in 0..len {
            let (its_v, its_w) = (v[col].conj(), w[col].conj());
            for ((entry, &v), &w) in column(top + col).iter_mut().zip(&v[col..]).zip(&w[col..]) {
                *entry -= v * its_w + w * its_v;
            }
        }
    }
}

/// Multiplies column-major `x` by all the kept reflectors of a band of this width.
pub fn apply_chase<T: Scalar>(kept: MatRef<T>, width: usize, x: MatMut<T>) {
    // The products with a strip must stay in registers.
    if size_of::<T>() <= 8 {
        apply_in_strips::<T, 32>(kept, width, x)
    } else {
        apply_in_strips::<T, 16>(kept, width, x)
    }
}

fn apply_in_strips<T: Scalar, const COLS: usize>(kept: MatRef<T>, width: usize, x: MatMut<T>) {
    let order = kept.rows();
    for_each_part(x, COLS, order * order * COLS, &|_, mut strip| {
        let (mut room, mut reflectors) =
            (Scratch::packed(COLS, order), [[T::ZERO; WIDEST_BAND]; WIDEST_BAND]);
        let (rows, _) = room.as_chunks_mut::<COLS>();
        rows.fill([T::ZERO; COLS]);
        for col in 0..strip.cols() {
            rows.iter_mut().zip(strip.column_slice_mut(col)).for_each(|(row, entry)| row[col] = *entry);
        }
        // Sweeps go down together, the later first, so that the rows which they share stay in the nearest cache.
        for first in (1..order).step_by(width).rev() {
            for below in (0..order - first).step_by(width) {
                let (sweeps, len) =
                    (first..(first + width).min(order - below), |sweep| width.min(order - sweep - below));
                // Fetching them all at once overlaps the waits for memory.
                for (sweep, to) in sweeps.clone().zip(&mut reflectors) {
                    to[..len(sweep)]
                        .copy_from_slice(&kept.column_slice(order - 1 - sweep)[below..][..len(sweep)]);
                }
                for (sweep, reflector) in sweeps.zip(&reflectors).rev() {
                    vectorised(
                        #[inline(always)]
                        || reflect(reflector, &mut rows[sweep + below..][..len(sweep)]),
                    );
                }
            }
        }
        for col in 0..strip.cols() {
            rows.iter().zip(strip.column_slice_mut(col)).for_each(|(row, entry)| *entry = row[col]);
        }
    });
}

/// The reflector has tau in place of its leading 1.
#[inline(always)]
fn reflect<T: Scalar, const COLS: usize>(reflector: &[T], rows: &mut [[T; COLS]]) {
    let (mut along, mut steps) = (rows[0], [T::ZERO; COLS]);
    for (v, row) in reflector[1..].iter().zip(&rows[1..]) {
        add_multiple(&mut along, v.conj(), row);
    }
    add_multiple(&mut steps, -reflector[0], &along);
    add_multiple(&mut rows[0], T::ONE, &steps);
    for (&v, row) in reflector[1..].iter().zip(&mut rows[1..]) {
        add_multiple(row, v, &steps);
    }
}
