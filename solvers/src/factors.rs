//! Solving with triangular factors, wherever they and the right-hand sides lie.

use tephrite_blas::{Engine, blocks, gemm, swap_rows, trsm, unswap_rows};
use tephrite_core::Diagonal::{NonUnit, Unit};
use tephrite_core::Triangle::{Lower, Upper};
use tephrite_core::internal::*;
use tephrite_core::{
    Context, DeviceMatrix, Diagonal, Error, MatMut, MatRef, Matrix, Op, Queue, Result, Scalar, Side, Triangle,
};

use crate::Determinant;
use crate::checks::ensure_system_of;
use crate::route::{columns_with_room, if_room, repays_upload};
use crate::slabs::SlabRef;

/// The widest slab in which factors in host memory go through the device.
const STREAMED_WIDTH: usize = 2048;

/// The `L` and `U` of LU, or the `L` of Cholesky, in at least one slab.
#[derive(Clone)]
pub(crate) struct Factors<'a, T> {
    pub cx: &'a Context,
    pub slabs: Vec<SlabRef<'a, T>>,
    /// `None` for Cholesky. LU with none solves with `L U` in place of `A`.
    pub pivots: Option<&'a [u32]>,
    /// Whether the diagonal is known to have no zero, which spares fetching it.
    pub is_known_regular: bool,
}

/// The solution of one triangular system.
#[derive(Clone, Copy)]
struct Sweep(Triangle, Diagonal, Op);

/// Two buffers through which slabs go to the device in turn, and the queue that fills them.
struct Stream<T>([DeviceMatrix<T>; 2], Queue);

impl<'a, T: Scalar> Factors<'a, T> {
    pub fn new(
        cx: &'a Context,
        slabs: impl IntoIterator<Item = SlabRef<'a, T>>,
        pivots: Option<&'a [u32]>,
    ) -> Self {
        Self { cx, slabs: slabs.into_iter().collect(), pivots, is_known_regular: false }
    }

    pub fn of_lu(cx: &'a Context, factors: MatRef<'a, T>, pivots: &'a [u32]) -> Self {
        Self::new(cx, [SlabRef::whole(factors)], Some(pivots))
    }

    pub fn of_cholesky(cx: &'a Context, triangle: Triangle, factor: MatRef<'a, T>) -> Self {
        let l = if triangle == Lower { factor } else { factor.adjoint() };
        Self::new(cx, [SlabRef::whole(l)], None)
    }

    pub fn shape(&self) -> (usize, usize) {
        (self.slabs[0].columns.rows(), self.slabs.iter().map(|slab| slab.columns.cols()).sum())
    }

    pub fn is_on_device(&self) -> bool {
        self.slabs[0].columns.is_on_device()
    }

    pub fn diagonal(&self) -> Result<Vec<T>> {
        let mut diagonal = vec![T::ZERO; self.shape().0.min(self.shape().1)];
        for slab in &self.slabs {
            let rows = slab.diagonal_rows();
            let to = &mut diagonal[rows.clone()];
            self.cx.queue().copy(slab.columns.part(rows, ..).diagonal().as_column(), to)?;
        }
        Ok(diagonal)
    }

    pub fn determinant(&self) -> Result<Determinant<T>> {
        ensure_system_of(self.shape(), self.shape())?;
        let diagonal = self.diagonal()?.into_iter();
        let signed =
            |(i, (entry, &pivot)): (usize, (T, &u32))| if pivot as usize == i { entry } else { -entry };
        Ok(match self.pivots {
            Some(pivots) => Determinant::product(diagonal.zip(pivots).enumerate().map(signed)),
            None => Determinant::product(diagonal.flat_map(|entry| [T::from_real(entry.re()); 2])),
        })
    }

    pub fn first_zero_pivot(&self) -> Result<Option<usize>> {
        if self.is_known_regular {
            return Ok(None);
        }
        Ok(self.diagonal()?.iter().position(|pivot| *pivot == T::ZERO))
    }

    pub fn ensure_regular(&self) -> Result<()> {
        self.first_zero_pivot()?.map_or(Ok(()), |column| Err(Error::singular(column)))
    }

    /// Copies a triangle, or everything, into as many rows and columns as `to` has.
    pub fn copy_to(&self, part: Option<Triangle>, mut to: MatMut<T>) -> Result<()> {
        let (rows, cols) = to.shape();
        for slab in self.slabs.iter().filter(|slab| slab.start < cols) {
            let columns = slab.columns.part(..rows, ..slab.columns.cols().min(cols - slab.start));
            let from = SlabRef { columns, ..*slab };
            from.copy_to(self.cx.queue(), part, to.part_mut(.., from.cols()))?;
        }
        self.cx.queue().finish()
    }

    /// [`copy_to`](Self::copy_to) a caller's matrix.
    pub fn overwrite(&self, part: Option<Triangle>, to: MatMut<T>) -> Result<()> {
        self.copy_to(part, to).map_err(if self.slabs.len() == 1 {
            Error::during_a_copy
        } else {
            Error::after_writing
        })
    }

    /// A triangle of the leading rows and columns, in host memory.
    pub fn triangle(&self, triangle: Triangle, (rows, cols): (usize, usize)) -> Result<Matrix<T>> {
        let mut copy = Matrix::zeros(rows, cols)?;
        self.copy_to(Some(triangle), copy.view_mut()).map(|()| copy)
    }

    /// Overwrites `B`, in any memory, with the `X` of `op(A) X = B`. Cholesky takes no account of `op`.
    pub fn solve(&self, op: Op, b: MatMut<T>) -> Result<()> {
        let queue = self.cx.queue();
        ensure_system_of(self.shape(), b.shape())?;
        queue.ensure_reachable(self.slabs[0].columns)?;
        queue.ensure_reachable(b.view())?;
        if b.is_empty() {
            Ok(())
        } else if b.is_on_device() {
            let mut stream = self.stream()?;
            self.substitute(op, b, &mut stream).and_then(|()| queue.finish()).map_err(Error::after_writing)
        } else if self.is_on_device()
            || Engine::of::<T>(queue)
                .is_some_and(|engine| repays_upload(b.rows(), b.cols()) || engine.gpu.is_cpu())
        {
            self.solve_on_device(op, b)
        } else {
            self.solve_alongside(op, b)
        }
    }

    /// Solves for a `b` in the memory of the factors, without waiting for the device.
    pub fn solve_alongside(&self, op: Op, b: MatMut<T>) -> Result<()> {
        self.substitute(op, b, &mut None)
    }

    /// Takes as many columns of a host matrix to the device at a time as there is room for.
    fn solve_on_device(&self, op: Op, mut b: MatMut<T>) -> Result<()> {
        let queue = self.cx.queue();
        let Some(mut stream) = if_room(self.stream())? else { return self.solve_alongside(op, b) };
        let mut width = (columns_with_room::<T>(self.cx, b.rows()) / 2).clamp(1, b.cols());
        let mut start = 0;
        while start < b.cols() {
            let mut part = b.part_mut(.., start..b.cols().min(start + width));
            let solved = DeviceMatrix::copy_of(self.cx, &part).and_then(|mut x| {
                self.substitute(op, x.view_mut(), &mut stream).and_then(|()| queue.finish())?;
                queue.copy(&x, &mut part).map_err(Error::during_a_copy)
            });
            match solved {
                Ok(()) => {}
                Err(Error::OutOfMemory { .. }) if !self.is_on_device() => self.solve_alongside(op, part)?,
                Err(Error::OutOfMemory { .. }) if width > 1 => {
                    width /= 2;
                    continue;
                }
                Err(error) => return Err(if start == 0 { error } else { error.after_writing() }),
            }
            start += width;
        }
        queue.finish().map_err(Error::after_writing)
    }

    fn stream(&self) -> Result<Option<Stream<T>>> {
        if self.is_on_device() {
            return Ok(None);
        }
        let (queue, order) = (self.cx.queue(), self.shape().0);
        let width =
            (1 << (columns_with_room::<T>(self.cx, order) / 4).clamp(1, STREAMED_WIDTH).ilog2()).min(order);
        let buffer =
            |cols| DeviceMatrix::aligned_scratch(queue, order, cols, self.slabs[0].columns.is_row_major());
        Ok(Some(Stream([buffer(width)?, buffer(width.min(order - width))?], queue.sibling()?)))
    }

    /// `b` is in the memory of the factors, or else on the device that they are streamed through.
    fn substitute(&self, op: Op, mut b: MatMut<T>, stream: &mut Option<Stream<T>>) -> Result<()> {
        let (queue, pivots) = (self.cx.queue(), self.pivots.unwrap_or_default());
        let sweeps = match (self.pivots, op) {
            (None, _) => [Sweep(Lower, NonUnit, Op::None), Sweep(Lower, NonUnit, Op::Adjoint)],
            (Some(_), Op::None) => [Sweep(Lower, Unit, op), Sweep(Upper, NonUnit, op)],
            (Some(_), _) => [Sweep(Upper, NonUnit, op), Sweep(Lower, Unit, op)],
        };
        if op == Op::None {
            swap_rows(queue, &mut b, pivots, 0)?;
        }
        sweeps.into_iter().try_for_each(|sweep| self.sweep(sweep, &mut b, stream))?;
        if op == Op::None { Ok(()) } else { unswap_rows(queue, &mut b, pivots, 0) }
    }

    fn sweep(&self, sweep: Sweep, b: &mut MatMut<T>, stream: &mut Option<Stream<T>>) -> Result<()> {
        let (queue, Sweep(triangle, _, op)) = (self.cx.queue(), sweep);
        let mut slabs = match stream {
            None => self.slabs.clone(),
            Some(Stream([buffer, _], _)) => {
                let whole = self.slabs[0].columns;
                blocks(whole.cols(), buffer.cols()).map(|cols| SlabRef::of(whole, cols)).collect()
            }
        };
        if (triangle == Lower) != (op == Op::None) {
            slabs.reverse();
        }
        for slab in slabs {
            let Some(Stream(buffers, link)) = stream else {
                sweep.through(queue, slab, b)?;
                continue;
            };
            let buffer = &mut buffers[slab.start / buffers[0].cols() % 2];
            let mut columns = buffer.view_mut().part(.., ..slab.columns.cols());
            slab.copy_to(link, Some(triangle), columns.view_mut()).and_then(|()| link.record())?;
            sweep.through(queue, SlabRef { columns: columns.view(), ..slab }, b)?;
            queue.record().and_then(|_| queue.flush())?;
        }
        Ok(())
    }
}

impl Sweep {
    /// Finds the unknowns that belong to one slab.
    fn through<T: Scalar>(self, queue: &Queue, slab: SlabRef<T>, b: &mut MatMut<T>) -> Result<()> {
        let (Self(triangle, diagonal, op), rows) = (self, slab.diagonal_rows());
        let (above, rest) = b.view_mut().split_rows(rows.start);
        let (mut here, below) = rest.split_rows(rows.len());
        let (beside, others) = match triangle {
            Lower => (slab.columns.part(rows.end.., ..), below),
            Upper => (slab.columns.part(..rows.start, ..), above),
        };
        let block = slab.columns.part(rows, ..);
        if op == Op::None {
            trsm(queue, Side::Left, triangle, diagonal, T::ONE, block, &mut here)?;
            return gemm(queue, -T::ONE, beside, here.view(), T::ONE, others);
        }
        gemm(queue, -T::ONE, beside.under(op), others.view(), T::ONE, &mut here)?;
        trsm(queue, Side::Left, triangle.transposed(), diagonal, T::ONE, block.under(op), here)
    }
}
