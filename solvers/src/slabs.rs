//! Factoring the first columns of a matrix while the rest are still on their way to the device.

use std::sync::mpsc;

use tephrite_core::{MatMut, MatRef, Queue, Result, Scalar, Triangle};

/// All rows of some columns.
pub(crate) struct Slab<'a, T> {
    /// The first of the columns, which is also the row where they meet the diagonal.
    pub start: usize,
    pub columns: MatMut<'a, T>,
    /// Whether later slabs are still being uploaded.
    pub has_successor: bool,
}

impl<'a, T> Slab<'a, T> {
    pub fn whole(columns: MatMut<'a, T>) -> Self {
        Self { start: 0, columns, has_successor: false }
    }
}

/// Copies `from`, or its lower triangle, into `to` in slabs that end at `cuts` and at the last column.
///
/// `factor` gets each slab as it arrives, with those before it, while another thread sends the next.
pub(crate) fn copy_and_factor<'a, T: Scalar>(
    queue: &Queue,
    lower_only: bool,
    from: MatRef<T>,
    to: MatMut<'a, T>,
    cuts: &[usize],
    mut factor: impl FnMut(&mut [Slab<'a, T>], &mut Slab<'a, T>) -> Result<()>,
) -> Result<()> {
    let send = |queue: &Queue, slab: &mut Slab<T>| {
        let (start, from) = (slab.start, from.part(.., slab.start..slab.start + slab.columns.cols()));
        match lower_only {
            true => queue.copy_triangle(
                Triangle::Lower,
                from.part(start.., ..),
                slab.columns.part_mut(start.., ..),
            ),
            false => queue.copy(from, &mut slab.columns),
        }
    };
    let (mut slabs, mut rest) = (Vec::new(), Slab::whole(to));
    for &cut in cuts {
        let (columns, later) = rest.columns.split_cols(cut - rest.start);
        slabs.push(Slab { start: rest.start, columns, has_successor: true });
        rest = Slab { start: cut, ..Slab::whole(later) };
    }
    if slabs.is_empty() {
        return send(queue, &mut rest).and_then(|()| factor(&mut [], &mut rest));
    }
    slabs.push(rest);

    let link = queue.sibling()?;
    std::thread::scope(|scope| {
        let (arrivals, arrived) = mpsc::channel();
        scope.spawn(move || {
            // Sending fails, and ends this, once the factorization has failed.
            slabs.into_iter().try_for_each(|mut slab| {
                let sent = send(&link, &mut slab).and_then(|()| link.record());
                arrivals.send(sent.map(|_| slab))
            })
        });
        let mut finished = Vec::new();
        for slab in arrived {
            let mut slab = slab?;
            factor(&mut finished, &mut slab)?;
            finished.push(slab);
        }
        Ok(())
    })
}
