//! Inverses in place, from triangles and factors. All go by substitution, a block of columns at a time.

use std::ops::Range;

use tephrite_blas::matcopy::{laset, omatadd};
use tephrite_blas::{Engine, blocks, gemm, trsm, unswap_rows};
use tephrite_core::Triangle::{Lower, Upper};
use tephrite_core::internal::*;
use tephrite_core::placement::Work;
use tephrite_core::{Context, DeviceMatrix, Diagonal, MatMut, Op, Queue, Result, Scalar, Side, Triangle};

use crate::host_matrix::host_copy;
use crate::progress::Progress;
use crate::site::{Site, any_on_device, if_room};

/// What a matrix holds, to be replaced by an inverse.
#[derive(Clone, Copy)]
pub(crate) enum Inverting<'a> {
    Triangle(Triangle, Diagonal),
    Lu { pivots: &'a [u32] },
    Cholesky(Triangle),
}

impl Inverting<'_> {
    /// Inverts a square matrix with no zero on its diagonal.
    pub fn run<T: Scalar>(self, cx: &Context, mut a: MatMut<T>) -> Result<()> {
        let order = a.rows();
        let work =
            Work::factorization::<T>(a.shape(), self.share()).with_workspace((order * order / 6) as f64);
        Site::run::<T, _>(cx, work.on_device(any_on_device(cx, &[a.view()])?), |site| {
            let width = cx.settings().forced_width()?.unwrap_or(1 << (order / 12).clamp(64, 2048).ilog2());
            let width = width.min(order).max(1);
            let work =
                site.scratch(order, if matches!(self, Self::Cholesky(_)) { 2 * width } else { width })?;
            let progress = Progress::of_work(cx, self.share() * (order as f64).powi(3) / 3.0).at(site);
            site.changing((self.part(), a.view_mut()), |a| {
                Inversion { queue: site.queue, a, content: self, work, width, progress }.run()
            })
        })
    }

    /// Its arithmetic over that of LU.
    fn share(self) -> f64 {
        match self {
            Self::Triangle(..) => 0.5,
            Self::Lu { .. } => 2.0,
            Self::Cholesky(_) => 1.0,
        }
    }

    pub fn part(self) -> Option<Triangle> {
        match self {
            Self::Triangle(triangle, _) | Self::Cholesky(triangle) => Some(triangle),
            Self::Lu { .. } => None,
        }
    }
}

struct Inversion<'a, T> {
    queue: &'a Queue,
    a: MatMut<'a, T>,
    content: Inverting<'a>,
    /// Room for two blocks of columns, in the memory of `a`.
    work: DeviceMatrix<T>,
    width: usize,
    progress: Progress,
}

impl<T: Scalar> Inversion<'_, T> {
    fn run(mut self) -> Result<()> {
        match self.content {
            Inverting::Triangle(triangle, diagonal) => self.invert_triangle(triangle, diagonal)?,
            Inverting::Lu { pivots } => {
                self.invert_from_the_left(Upper)?;
                self.divide_by_l()?;
                unswap_rows(self.queue, self.a.view_mut().t(), pivots, 0)?;
            }
            Inverting::Cholesky(triangle) => {
                if triangle == Upper {
                    self.transpose();
                }
                self.invert_from_the_left(Lower)?;
                self.multiply_by_adjoint()?;
            }
        }
        self.progress.finish();
        Ok(())
    }

    /// Solves `A X = I`, so that `A X - I` is small.
    fn invert_triangle(&mut self, triangle: Triangle, diagonal: Diagonal) -> Result<()> {
        let (queue, order, mut blocks) = (self.queue, self.a.rows(), self.blocks());
        // Each block needs only the part of A that lies ahead of it.
        if triangle == Upper {
            blocks.reverse();
        }
        for cols in blocks {
            let (rows, beside) = match triangle {
                Lower => (cols.start..order, cols.end..order),
                Upper => (0..cols.end, 0..cols.start),
            };
            let mut x = self.work.view_mut().part(.., ..cols.len());
            laset(queue, None, T::ZERO, T::ZERO, x.part_mut(beside.clone(), ..))?;
            laset(queue, None, T::ZERO, T::ONE, x.part_mut(cols.clone(), ..))?;
            let ahead = self.a.view().part(rows.clone(), rows.clone());
            trsm(queue, Side::Left, triangle, diagonal, T::ONE, ahead, x.part_mut(rows.clone(), ..))?;

            queue.copy(x.view().part(beside.clone(), ..), self.a.part_mut(beside, cols.clone()))?;
            let (down, across) = match (diagonal, triangle) {
                (Diagonal::NonUnit, _) => (0, 0),
                (Diagonal::Unit, Lower) => (1, 0),
                (Diagonal::Unit, Upper) => (0, 1),
            };
            let (from, to) = (x.view().part(cols.clone(), ..), self.a.part_mut(cols.clone(), cols.clone()));
            queue.copy_triangle(triangle, from.part(down.., across..), to.part(down.., across..))?;
            self.progress.advanced(queue, (rows.len() as f64).powi(2) * cols.len() as f64 / 2.0)?;
        }
        Ok(())
    }

    /// Solves `X A = I`. The products that follow keep the error small only if `X A - I` is.
    fn invert_from_the_left(&mut self, triangle: Triangle) -> Result<()> {
        self.transpose();
        self.invert_triangle(triangle.transposed(), Diagonal::NonUnit).map(|()| self.transpose())
    }

    /// Solves `X L = W`, for the unit lower triangle `L` and the upper triangle `W`.
    fn divide_by_l(&mut self) -> Result<()> {
        let (queue, order) = (self.queue, self.a.rows());
        for cols in self.blocks().into_iter().rev() {
            let mut l = self.work.view_mut().part(cols.start.., ..cols.len());
            queue.copy(self.a.view().part(cols.start.., cols.clone()), &mut l)?;
            laset(queue, Some(Lower), T::ZERO, T::ZERO, self.a.part_mut(cols.start + 1.., cols.clone()))?;
            let (l11, l21) = l.view().split_rows(cols.len());
            let (mut here, solved) = self.a.part_mut(.., cols.start..).split_cols(cols.len());
            gemm(queue, -T::ONE, solved.view(), l21, T::ONE, &mut here)?;
            trsm(queue, Side::Right, Lower, Diagonal::Unit, T::ONE, l11, here)?;
            self.progress.advanced(queue, order as f64 * (cols.len() * (order - cols.start)) as f64)?;
        }
        Ok(())
    }

    /// Replaces the lower triangle `Y` by that of `Y^H Y`, whose rows need no row of `Y` above them.
    fn multiply_by_adjoint(&mut self) -> Result<()> {
        let queue = self.queue;
        for rows in self.blocks() {
            let (column, row) = self.work.view_mut().split_cols(self.width);
            let mut column = column.part(rows.start.., ..rows.len());
            laset(queue, None, T::ZERO, T::ZERO, column.part_mut(..rows.len(), ..))?;
            queue.copy_triangle(Lower, self.a.view().part(rows.start.., rows.clone()), &mut column)?;
            let (mut left, mut block) = row.part(..rows.end, ..rows.len()).t().split_cols(rows.start);
            let adjoint = column.view().adjoint();
            gemm(queue, T::ONE, adjoint, self.a.view().part(rows.start.., ..rows.start), T::ZERO, &mut left)?;
            gemm(queue, T::ONE, adjoint, column.view(), T::ZERO, &mut block)?;
            queue.copy(&left, self.a.part_mut(rows.clone(), ..rows.start))?;
            let mut here = self.a.part_mut(rows.clone(), rows.clone());
            queue.copy_triangle(Lower, &block, &mut here)?;
            // Rounding leaves imaginary parts on the diagonal.
            let (half, diagonal) = (T::from_f64(0.5, 0.0), block.view().diagonal().as_column());
            omatadd(queue, half, diagonal, half, diagonal.conj(), here.diagonal().into_column())?;
            self.progress.advanced(queue, (rows.len() * rows.end) as f64 * column.rows() as f64)?;
        }
        Ok(())
    }

    fn blocks(&self) -> Vec<Range<usize>> {
        blocks(self.a.rows(), self.width).collect()
    }

    fn transpose(&mut self) {
        self.a = std::mem::replace(&mut self.a, MatMut::from(&mut [][..])).t();
    }
}

/// Fills the upper triangle of a matrix in any memory from the lower, as a Hermitian or else a symmetric matrix's.
pub(crate) fn mirror_lower<T: Scalar>(cx: &Context, mut a: MatMut<T>, is_hermitian: bool) -> Result<()> {
    let op = if is_hermitian { Op::Adjoint } else { Op::Transpose };
    // On the device, a trip to the host for each small block would take longer than all the rest.
    if a.is_on_device()
        && a.rows() <= 1024
        && let Some(lower) = if_room(DeviceMatrix::copy_of(cx, &a))?
    {
        cx.queue().copy_triangle(Upper, lower.view().under(op), &mut a)?;
        let engine = Engine::of::<T>(cx.queue()).filter(|_| is_hermitian);
        return engine.map_or(Ok(()), |engine| engine.make_diagonal_real(a));
    }
    if a.rows() <= 64 {
        let mut lower = host_copy(cx, a.view())?;
        (0..lower.rows())
            .filter(|_| is_hermitian)
            .for_each(|i| lower[(i, i)] = T::from_real(lower[(i, i)].re()));
        return cx.queue().copy_triangle(Upper, lower.view().under(op), &mut a);
    }
    let half = a.rows() / 2;
    let (a11, a12, a21, a22) = a.split_at(half, half);
    cx.queue().copy(a21.view().under(op), a12)?;
    mirror_lower(cx, a11, is_hermitian).and_then(|()| mirror_lower(cx, a22, is_hermitian))
}
