//! Solving with a triangle in any storage: `substitute.cl` on the diagonal, and products beside it.

use tephrite_core::{Diagonal, Launch, Result, Scalar, Triangle, VecMut};
use tephrite_kernels::SUBSTITUTE;

use super::matvec::Term;
use super::stored::Stored;
use crate::Engine;
use crate::packing::Packing;
use crate::vectors::VectorArguments;

/// Past this many rows or diagonals, a product on the whole device beats the one work-group that substitutes.
const PANEL: usize = 256;

impl Engine<'_> {
    /// `a` has only `triangle`, with the diagonal.
    pub(super) fn solve_in_panels<T: Scalar>(
        &self,
        triangle: Triangle,
        diagonal: Diagonal,
        a: Stored<T>,
        mut x: VecMut<T>,
    ) -> Result<()> {
        let (order, reach) = (x.len(), a.pattern.width() - 1);
        let panel = if reach <= PANEL { order } else { PANEL };
        for done in (0..order).step_by(panel) {
            let end = order.min(done + panel);
            let in_order = |begin, end| {
                if triangle == Triangle::Lower { begin..end } else { order - end..order - begin }
            };
            let (now, next) = (in_order(done, end), in_order(end, order.min(end + reach)));
            self.substitute(
                triangle,
                diagonal,
                a.part(now.clone(), now.clone()),
                x.view_mut().part(now.clone()),
            )?;
            if next.is_empty() {
                continue;
            }
            let both = x.view_mut().part(now.start.min(next.start)..now.end.max(next.end));
            let (solved, rest) = match triangle {
                Triangle::Lower => both.split_at(now.len()),
                Triangle::Upper => {
                    let (rest, solved) = both.split_at(next.len());
                    (solved, rest)
                }
            };
            let term = Term::unshared(self, a.part(next, now), Some(solved.view()))?;
            self.add_terms(-T::ONE, &[term], T::ONE, rest)?;
        }
        Ok(())
    }

    fn substitute<T: Scalar>(
        &self,
        triangle: Triangle,
        diagonal: Diagonal,
        a: Stored<T>,
        x: VecMut<T>,
    ) -> Result<()> {
        assert_eq!(a.pattern.shape(), (x.len(), x.len()));
        let threads = Packing::<T>::new(self.gpu, "tbsv", 1).threads;
        let block = threads.min(32);
        let defines = [("BLOCK", block), ("SHARES", threads / block), ("ALIGNED", 0)];
        let (kernel, backward) = (self.gpu.kernel::<T>(&SUBSTITUTE, &defines)?, triangle == Triangle::Upper);
        let flags = [a.pattern.transposed, backward, diagonal == Diagonal::Unit].map(usize::from);
        let launch =
            a.add_to(Launch::new(&kernel)).integers(flags).vector(if backward { x.reversed() } else { x });
        // SAFETY: these are the kernel's arguments, and x has the triangle's order.
        unsafe { launch.run(self.queue, 1, threads) }
    }
}
