//! Launching the matrix-vector products of `matvec_n.cl` and `matvec_t.cl`.

use std::fmt;

use tephrite_core::internal::*;
use tephrite_core::{DeviceMatrix, Kernel, Launch, MatMut, Result, Scalar, VecMut, VecRef};
use tephrite_kernels::{MATVEC_N, MATVEC_T};

use super::grid::{Grid, LONGEST_RUN};
use super::stored::Stored;
use crate::Engine;
use crate::packing::Packing;
use crate::vectors::{Vector, VectorArguments, is_reversed};

/// What the diagonal adds to a product with a triangle that leaves it out, as in `matvec.cl`.
#[derive(Clone, Copy)]
pub(super) enum AddedDiagonal {
    None,
    Unit,
    RealPart,
}

/// Displays as the set of tuned parameters that a product with this matrix reads.
struct Parameters<'a, T>(Stored<'a, T>);

impl<T: Scalar> fmt::Display for Parameters<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}gemv.{}", T::PRECISION.letter(), if self.0.pattern.transposed { 't' } else { 'n' })
    }
}

/// One product of a matrix that is not empty and a vector, ready to launch.
pub(super) struct Term<'a, T> {
    a: Stored<'a, T>,
    diagonal: AddedDiagonal,
    /// `None` stands for ones.
    x: Option<VecRef<'a, T>>,
    kernel: Kernel,
    threads: usize,
    grid: Grid,
}

impl<'a, T: Scalar> Term<'a, T> {
    /// A product that is shared out among as many work-groups as the device needs.
    pub fn new(engine: &Engine, a: Stored<'a, T>, diagonal: AddedDiagonal, x: VecRef<'a, T>) -> Result<Self> {
        assert_eq!(x.len(), a.pattern.shape().1);
        engine.gpu.with_fallback(Parameters(a), || Self::plan(engine, a, diagonal, Some(x), true))
    }

    /// A product that takes one launch and no workspace.
    pub fn unshared(engine: &Engine, a: Stored<'a, T>, x: Option<VecRef<'a, T>>) -> Result<Self> {
        assert!(x.map_or(!a.pattern.transposed, |x| x.len() == a.pattern.shape().1));
        engine.gpu.with_fallback(Parameters(a), || Self::plan(engine, a, AddedDiagonal::None, x, false))
    }

    fn plan(
        engine: &Engine,
        a: Stored<'a, T>,
        diagonal: AddedDiagonal,
        x: Option<VecRef<'a, T>>,
        shared: bool,
    ) -> Result<Self> {
        let (packing, kernel, grid);
        if a.pattern.transposed {
            packing = Packing::<T>::new(engine.gpu, "gemv.t", 2);
            kernel = packing.kernel(&MATVEC_T, a.is_aligned() && Vector::from(x).is_aligned(), &[])?;
            grid = Grid::of_columns(&packing, &a.pattern);
        } else {
            packing = Packing::new(engine.gpu, "gemv.n", if T::PRECISION.is_complex() { 4 } else { 8 });
            let aligned = a.is_aligned() && a.pattern.rows.is_multiple_of(packing.per_pack());
            let longest_run = if packing.is_serial() { LONGEST_RUN } else { 1 };
            kernel = packing.kernel(&MATVEC_N, aligned, &[("LONGEST_RUN", longest_run)])?;
            grid = Grid::of_rows(&packing, &a.pattern);
        }
        let grid = if shared { grid.shared_out(&packing) } else { grid };
        Ok(Self { a, diagonal, x, kernel, threads: packing.threads, grid })
    }

    /// `y = alpha A x + beta y`, where `y` has a column for each share.
    fn launch(&self, engine: &Engine, alpha: T, beta: T, mut y: MatMut<T>, reversed: bool) -> Result<()> {
        self.launch_as_planned(engine, alpha, beta, y.view_mut(), reversed).or_else(|failure| {
            // The built-in values would share the product out differently, so the first share takes all of it.
            engine.gpu.fall_back(Parameters(self.a), failure, || {
                let (first, others) = y.split_cols(1);
                engine.scale(None, beta, others)?;
                Self::plan(engine, self.a, self.diagonal, self.x, false)?
                    .launch_as_planned(engine, alpha, beta, first, reversed)
            })
        })
    }

    fn launch_as_planned(
        &self,
        engine: &Engine,
        alpha: T,
        beta: T,
        y: MatMut<T>,
        reversed: bool,
    ) -> Result<()> {
        assert_eq!(y.shape(), (self.a.pattern.shape().0, self.grid.shares()));
        let launch = self.a.add_to(Launch::new(&self.kernel).value(alpha)).value(self.diagonal as u32);
        let launch = self.grid.add_to(launch.vector(self.x).value(beta).writes(y).value(u32::from(reversed)));
        let launch = launch.integers((!self.a.pattern.transposed).then_some(self.grid.run));
        // SAFETY: these are the kernel's arguments, and both vectors were checked against the matrix.
        unsafe { launch.run(engine.queue, self.grid.groups(), self.threads) }
    }
}

impl Engine<'_> {
    /// `y = alpha (the sum of the terms) + beta y`.
    pub(super) fn add_terms<T: Scalar>(
        &self,
        alpha: T,
        terms: &[Term<T>],
        beta: T,
        y: VecMut<T>,
    ) -> Result<()> {
        let shares = terms.iter().map(|term| term.grid.shares()).sum();
        if shares == terms.len() {
            let (reversed, mut y) = (is_reversed(y.view()), y.into_column());
            let betas = std::iter::once(beta).chain(std::iter::repeat(T::ONE));
            return terms
                .iter()
                .zip(betas)
                .try_for_each(|(term, beta)| term.launch(self, alpha, beta, y.view_mut(), reversed));
        }
        let mut partial_sums = DeviceMatrix::aligned_scratch(self.queue, y.len(), shares, false)?;
        let mut first = 0;
        for term in terms {
            let columns = first..first + term.grid.shares();
            first = columns.end;
            term.launch(self, T::ONE, T::ZERO, partial_sums.view_mut().part(.., columns), false)?;
        }
        self.add_terms(alpha, &[Term::unshared(self, Stored::dense(partial_sums.view()), None)?], beta, y)
    }
}
