//! LU of a tall, narrow panel by a team of threads that each keep some of its rows in their cache.

mod exchange;
mod member;

use std::sync::Mutex;

use tephrite_core::threads;
use tephrite_core::{MatMut, Scalar};

pub(crate) use self::exchange::Exchange;
use self::member::Member;
use crate::PanelBackend;
use crate::crew::Crew;

/// With less than this of each column, a member would spend longer on exchanges than it saves.
const SMALLEST_SHARE_BYTES: usize = 4096;

/// Runs `job` on the calling thread, with a team for its panels.
pub fn with_panel_team<R>(backend: PanelBackend, job: impl FnOnce(&mut PanelTeam) -> R) -> R {
    job(&mut PanelTeam::new(backend))
}

/// Threads that factor panels together, and stay ready between them.
///
/// The caller is one of them. The others start with the first panel that is tall enough to need them. They are
/// not the pool's: members wait for each other, so they must not queue behind other work.
pub struct PanelTeam {
    backend: PanelBackend,
    /// The most members to use, if that is not left to the number of cores.
    size: Option<usize>,
    crew: Crew,
}

impl PanelTeam {
    /// A team sized to the machine. It leaves a quarter of the cores to the driver and to others: one member that loses its core holds up all.
    pub fn new(backend: PanelBackend) -> Self {
        Self { backend, size: None, crew: Crew::default() }
    }

    /// A team of at most `size` threads, the caller included, however many cores there are.
    pub fn with_size(backend: PanelBackend, size: usize) -> Self {
        Self { backend, size: Some(size), crew: Crew::default() }
    }

    /// Factors `P A = L U` in place, with the results of [`getrf`](crate::getrf).
    ///
    /// The native factors are the same, bit for bit, for any number of threads.
    pub fn getrf<T: Scalar>(&mut self, panel: MatMut<T>, pivots: &mut [u32]) -> Option<usize> {
        assert!(u32::try_from(panel.rows()).is_ok(), "the rows of {panel:?} outnumber 32-bit pivots");
        let pivots = &mut pivots[..panel.rows().min(panel.cols())];
        if pivots.is_empty() {
            return None;
        }
        match self.backend {
            #[cfg(feature = "lapack")]
            PanelBackend::Lapack => crate::lapack::getrf(panel, pivots),
            _ => match self.muster::<T>(panel.rows(), panel.cols()) {
                1 => Member::factor(panel, 0, None, pivots),
                members => self.factor_together(panel, pivots, members),
            },
        }
    }

    /// Starts the threads that a panel of this shape can use, and counts the members.
    fn muster<T: Scalar>(&mut self, rows: usize, cols: usize) -> usize {
        // The first member must hold the whole diagonal.
        let useful = rows / cols.max(SMALLEST_SHARE_BYTES / size_of::<T>());
        if useful < 2 {
            return 1;
        }
        let size = self.size.unwrap_or_else(|| {
            let cores = threads::count();
            cores - cores / 4
        });
        self.crew.grow_to(useful.min(size).max(1))
    }

    fn factor_together<T: Scalar>(
        &mut self,
        panel: MatMut<T>,
        pivots: &mut [u32],
        members: usize,
    ) -> Option<usize> {
        let (rows, cols) = panel.shape();
        let exchange = Exchange::new::<T>(members, cols);
        // Shares of whole cache lines keep members from writing to the same one.
        let first_row = |member: usize| match member {
            _ if member == members => rows,
            _ => (rows as u64 * member as u64 / members as u64).next_multiple_of(16) as usize,
        };
        let (mut below, mut shares) = (panel, Vec::with_capacity(members));
        for member in 0..members {
            let share;
            (share, below) = below.split_rows(first_row(member + 1) - first_row(member));
            shares.push(Mutex::new(share));
        }
        let factor_share = |member: usize, pivots: &mut [u32]| {
            let seat = exchange.seat(member);
            let mut share = shares[member].lock().expect("each share has one user");
            Member::factor(share.view_mut(), first_row(member), Some(seat), pivots)
        };
        // Every member learns the pivots, and the caller's record of them is kept.
        let help = |member| _ = factor_share(member, &mut vec![0; cols]);
        let mut first_zero = None;
        self.crew.run(members, &help, &mut || first_zero = factor_share(0, pivots));
        first_zero
    }
}
