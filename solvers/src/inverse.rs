//! Inverses in place, from triangles and factors. All go by substitution, a block of columns at a time.

use std::ops::Range;

use tephrite_blas::matcopy::{lacpy, laset, omatadd};
use tephrite_blas::{blocks, gemm, trsm, unswap_rows};
use tephrite_core::Triangle::{Lower, Upper};
use tephrite_core::internal::*;
use tephrite_core::{
    Context, DeviceMatrix, Diagonal, Error, MatMut, Matrix, Queue, Result, Scalar, Side, Triangle,
};

use crate::OwnedMatrix;
use crate::host_matrix::host_copy;
use crate::options::Settings;
use crate::progress::Progress;
use crate::route::{factors_on_device, if_room};

/// The order from which the device repays the way there and back.
const LEAST_DEVICE_ORDER: usize = 400;

/// What a matrix holds, to be replaced by an inverse.
#[derive(Clone, Copy)]
pub(crate) enum Inverting<'a> {
    Triangle(Triangle, Diagonal),
    Lu { pivots: &'a [u32] },
    Cholesky(Triangle),
}

impl Inverting<'_> {
    /// Inverts a square matrix with no zero on its diagonal. One that the device cannot hold stays on the CPU.
    pub fn run<T: Scalar>(self, cx: &Context, mut a: MatMut<T>, settings: &Settings) -> Result<()> {
        let queue = cx.queue();
        if factors_on_device(cx, a.view(), settings, LEAST_DEVICE_ORDER)? && !a.is_on_device() {
            let by_copy =
                DeviceMatrix::aligned_scratch(queue, a.rows(), a.cols(), false).and_then(|mut copy| {
                    lacpy(queue, self.part(), &a, &mut copy)?;
                    Inversion::new(queue, copy.view_mut(), self, settings)?.run().map(|()| copy)
                });
            if let Some(copy) = if_room(by_copy)? {
                return lacpy(queue, self.part(), &copy, a).map_err(Error::during_a_copy);
            }
        }
        Inversion::new(queue, a.view_mut(), self, settings)?.run().map_err(Error::after_writing)
    }

    fn part(self) -> Option<Triangle> {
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
    work: OwnedMatrix<T>,
    width: usize,
    progress: Progress,
}

impl<'a, T: Scalar> Inversion<'a, T> {
    fn new(queue: &'a Queue, a: MatMut<'a, T>, content: Inverting<'a>, settings: &Settings) -> Result<Self> {
        let order = a.rows();
        let width = settings.forced_width()?.unwrap_or(1 << (order / 12).clamp(64, 2048).ilog2());
        let width = width.min(order).max(1);
        let blocks = if matches!(content, Inverting::Cholesky(_)) { 2 } else { 1 };
        let work = match a.is_on_device() {
            true => DeviceMatrix::aligned_scratch(queue, order, blocks * width, false)?.into(),
            false => Matrix::zeros(order, blocks * width)?.into(),
        };
        let cube = (order as f64).powi(3);
        let multiplications = match content {
            Inverting::Triangle(..) => cube / 6.0,
            Inverting::Lu { .. } => cube * 2.0 / 3.0,
            Inverting::Cholesky(_) => cube / 3.0,
        };
        Ok(Self { queue, a, content, work, width, progress: Progress::of_work(settings, multiplications) })
    }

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
        self.queue.finish().map(|()| self.progress.finish())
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

/// Fills the upper triangle of a host matrix from the lower, as a Hermitian matrix's.
pub(crate) fn mirror_lower<T: Scalar>(cx: &Context, a: MatMut<T>) -> Result<()> {
    if a.rows() <= 64 {
        let (lower, mut a) = (host_copy(cx, a.view())?, a);
        let skipped = a.cols().min(1);
        return cx.queue().copy_triangle(
            Upper,
            lower.view().adjoint().part(.., skipped..),
            a.part_mut(.., skipped..),
        );
    }
    let half = a.rows() / 2;
    let (a11, a12, a21, a22) = a.split_at(half, half);
    cx.queue().copy(a21.view().adjoint(), a12)?;
    mirror_lower(cx, a11).and_then(|()| mirror_lower(cx, a22))
}
