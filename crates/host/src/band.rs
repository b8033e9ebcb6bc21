//! Reducing a Hermitian band to a tridiagonal, or a lower band to a bidiagonal, by chasing bulges down it.
//!
//! A band of width `b` is stored in `2 b` rows, with the diagonal in the first, and `b` spare columns. One that is not
//! Hermitian has `b` more rows above those. All else is zero.
//!
//! Sweep `s`, from 1 on, clears column `s - 1`. Its steps take `b` rows each, from row `s` down, and each leaves a
//! reflector. These are kept end to end, with tau in place of the leading 1, in the upper triangle of a square matrix:
//! those of sweep `s` in the column that has room for just so many, which is `s` before the last. Unless the band is
//! Hermitian, each step leaves another, which acts on the transposed band, in a second such matrix.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use tephrite_core::{MatMut, MatRef, Real, Scalar, threads};

use crate::qr::make_reflector;
use crate::scratch::Scratch;
use crate::tasks::for_each_part;
use crate::vectorised::{add_multiple, inner_product, vectorised};
use crate::wait::{nap, wait_until};

/// The widest band.
pub const WIDEST_BAND: usize = 32;
/// The sweeps that a thread takes down the band together, while their blocks are in its cache.
const TRAIN: usize = 8;

/// What is known of a band, and so what it is reduced to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BandKind {
    /// It is one half of a Hermitian matrix, whose eigenvalues are wanted.
    Hermitian,
    /// It is all of a matrix, whose singular values are wanted.
    General,
}

impl BandKind {
    /// The row of the storage that holds the diagonal.
    pub fn diagonal_row(self, width: usize) -> usize {
        if self == Self::General { width } else { 0 }
    }

    /// The shape of the storage.
    pub fn storage(self, order: usize, width: usize) -> (usize, usize) {
        (self.diagonal_row(width) + 2 * width, order + width)
    }

    /// The difference of two poles of a merge, or for singular values that of their squares.
    #[inline(always)]
    pub(crate) fn apart<R: Real>(self, pole: R, origin: R) -> R {
        (pole - origin) * if self == Self::General { pole + origin } else { R::ONE }
    }
}

#[derive(Clone, Copy)]
struct Reflector<T> {
    v: [T; WIDEST_BAND],
    tau: T,
}

/// Column-major matrices, of which steps that run at once touch different entries.
struct Chase<T> {
    kind: BandKind,
    band: (*mut T, usize),
    kept: [Option<(*mut T, usize)>; 2],
    order: usize,
    width: usize,
}

// SAFETY: `chase` lets a step start only when all earlier ones that share an entry with it have finished.
unsafe impl<T: Send> Sync for Chase<T> {}

/// Runs some sweeps, after all those before them. It fills their columns of each matrix in `kept` that is given.
pub fn chase<T: Scalar>(
    (kind, width): (BandKind, usize),
    band: MatMut<T>,
    kept: [Option<MatMut<T>>; 2],
    sweeps: Range<usize>,
) {
    let order = band.cols() - width;
    let fits = band.shape() == kind.storage(order, width)
        && kept.iter().flatten().all(|kept| kept.shape() == (order, order));
    assert!((1..=WIDEST_BAND).contains(&width) && fits && sweeps.start > 0 && sweeps.end <= order);
    let open = |mut a: MatMut<T>| {
        assert!(a.view().strides().0 == 1, "{a:?} is not column-major");
        (a.as_mut_ptr(), a.view().strides().1)
    };
    let chase = &Chase { kind, band: open(band), kept: kept.map(|kept| kept.map(open)), order, width };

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
            let from = if self.kind == BandKind::General { top } else { top.max(col) };
            let first = self.band.0.add(col * self.band.1 + self.kind.diagonal_row(self.width) + from - col);
            std::slice::from_raw_parts_mut(first, top + len - from)
        };
        let keep = |side: usize, v: &[T], tau: T| {
            if let Some((kept, stride)) = self.kept[side] {
                // SAFETY: the sweep's column has an entry for each row from its first down, and these are the step's.
                unsafe {
                    let to = kept.add((self.order - 1 - sweep) * stride + step * self.width);
                    to.copy_from_nonoverlapping(v.as_ptr(), len);
                    to.write(tau);
                }
            }
        };

        if step > 0 {
            reflect_rows(h, len, (left..top).map(column));
        }

        let (v, cleared) = (&mut h.v[..len], column(left));
        v.copy_from_slice(cleared);
        let (beta, tau) = make_reflector(v);
        cleared.fill(T::ZERO);
        (cleared[0], h.tau) = (T::from_real(beta), tau);
        keep(0, v, tau);
        for col in left + 1..if self.kind == BandKind::General { top + len } else { top } {
            let column = column(col);
            add_multiple(column, -tau.conj() * inner_product(v, column), v);
        }

        if self.kind == BandKind::General {
            // The reflector that clears the block's first row is that of the transposed band. Its conjugate goes on.
            (top..)
                .zip(&mut *v)
                .for_each(|(col, entry)| *entry = std::mem::replace(&mut column(col)[0], T::ZERO));
            let (beta, tau) = make_reflector(v);
            keep(1, v, tau);
            v.iter_mut().for_each(|entry| *entry = entry.conj());
            h.tau = tau.conj();
            reflect_rows(h, len, (top..top + len).map(column));
            column(top)[0] = T::from_real(beta);
            return;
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

/// Multiplies a block of so many rows by the reflector, from the right.
#[inline(always)]
fn reflect_rows<'a, T: Scalar>(
    h: &Reflector<T>,
    rows: usize,
    columns: impl Iterator<Item = &'a mut [T]> + Clone,
) {
    let along = &mut [T::ZERO; WIDEST_BAND][..rows];
    for (column, &v) in columns.clone().zip(&h.v) {
        add_multiple(along, v, column);
    }
    for (column, &v) in columns.zip(&h.v) {
        add_multiple(column, -h.tau * v.conj(), along);
    }
}

/// Multiplies column-major `x` by the kept reflectors of some sweeps, after those of all later ones.
pub fn apply_chase<T: Scalar>(kept: MatRef<T>, width: usize, sweeps: Range<usize>, x: MatMut<T>) {
    // The products with a strip must stay in registers.
    if size_of::<T>() <= 8 {
        apply_in_strips::<T, 32>(kept, width, sweeps, x)
    } else {
        apply_in_strips::<T, 16>(kept, width, sweeps, x)
    }
}

fn apply_in_strips<T: Scalar, const COLS: usize>(
    kept: MatRef<T>,
    width: usize,
    wanted: Range<usize>,
    x: MatMut<T>,
) {
    let order = kept.rows();
    for_each_part(x, COLS, wanted.len() * order * COLS, &|_, mut strip| {
        let (mut room, mut reflectors) =
            (Scratch::packed(COLS, order), [[T::ZERO; WIDEST_BAND]; WIDEST_BAND]);
        let (rows, _) = room.as_chunks_mut::<COLS>();
        rows.fill([T::ZERO; COLS]);
        for col in 0..strip.cols() {
            rows.iter_mut().zip(strip.column_slice_mut(col)).for_each(|(row, entry)| row[col] = *entry);
        }
        // Sweeps go down together, the later first, so that the rows which they share stay in the nearest cache.
        for first in wanted.clone().step_by(width).rev() {
            for below in (0..order - first).step_by(width) {
                let (sweeps, len) = (first..(first + width).min(order - below).min(wanted.end), |sweep| {
                    width.min(order - sweep - below)
                });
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
