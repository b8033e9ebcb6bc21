//! Times the CPU factorizations and the panel team beside the system's LAPACK, and checks every result.
//!
//! It prints `name<TAB>seconds`, the median of several runs. `--quick` takes fewer runs, and any other argument
//! keeps only the names that contain it.

use std::time::{Duration, Instant};

use tephrite_core::{Complex32, Complex64, Scalar};
use tephrite_host::{PanelBackend, getrf, potrf, with_panel_team};
use tephrite_testing::{Padded, assert_cholesky, assert_lu, positive_definite, random};

const ORDER: usize = 4096;
/// Stands for the device's work between two panels of a hybrid LU.
const GAP_BETWEEN_PANELS: Duration = Duration::from_micros(200);
/// OpenBLAS's threads spin for a while after a call, and would slow whatever is timed next.
const SETTLING_TIME: Duration = Duration::from_millis(120);

struct Bench {
    quick: bool,
    filters: Vec<String>,
}

impl Bench {
    fn wants(&self, name: &str) -> bool {
        self.filters.is_empty() || self.filters.iter().any(|filter| name.contains(filter))
    }

    /// Prints the median time of `factor` on fresh copies of `a`, and returns the last factors.
    fn time<T: Scalar>(
        &self,
        name: &str,
        a: &Padded<T>,
        mut factor: impl FnMut(&mut Padded<T>),
    ) -> Padded<T> {
        let budget = Duration::from_millis(if self.quick { 60 } else { 1500 });
        let fewest_runs = if self.quick { 1 } else { 3 };
        let (mut factors, mut times, started) = (a.clone(), Vec::new(), Instant::now());
        while times.len() < fewest_runs || (started.elapsed() < budget && times.len() < 1000) {
            factors.reset_to(a);
            let copied = Instant::now();
            while copied.elapsed() < GAP_BETWEEN_PANELS {}
            let start = Instant::now();
            factor(&mut factors);
            times.push(start.elapsed());
        }
        times.sort();
        println!("{name}\t{:.3e}", times[times.len() / 2].as_secs_f64());
        if name.starts_with("lapack") {
            std::thread::sleep(SETTLING_TIME);
        }
        factors
    }

    fn lu<T: Scalar>(
        &self,
        name: &str,
        (rows, cols): (usize, usize),
        row_major: bool,
        mut factor: impl FnMut(&mut Padded<T>, &mut [u32]) -> Option<usize>,
    ) {
        if !self.wants(name) {
            return;
        }
        let a = Padded::with_gap(rows, cols, row_major, 0, random::<T>(1));
        let mut pivots = vec![0; cols];
        let lu = self.time(name, &a, |a| assert_eq!(factor(a, &mut pivots), None));
        assert_lu(a.view(), lu.view(), &pivots);
    }

    fn cholesky<T: Scalar>(
        &self,
        name: &str,
        order: usize,
        factor: impl Fn(&mut Padded<T>) -> Option<usize>,
    ) {
        if !self.wants(name) {
            return;
        }
        let a = Padded::with_gap(order, order, false, 0, positive_definite::<T>(order));
        let l = self.time(name, &a, |a| assert_eq!(factor(a), None));
        assert_cholesky(a.view(), l.view());
    }

    fn factorizations<T: Scalar>(&self, n: usize) {
        let (p, native) = (T::PRECISION.letter(), PanelBackend::Native);
        let ours = |a: &mut Padded<T>, pivots: &mut [u32]| {
            getrf(a.view_mut(), pivots, native, tephrite_host::UNWATCHED)
        };
        self.lu(&format!("tephrite {p}getrf {n}"), (n, n), false, ours);
        if n == ORDER && (p == 'd' || !self.quick) {
            self.lu(&format!("tephrite {p}getrf {n} row-major"), (n, n), true, ours);
        }
        self.lu::<T>(&format!("lapack {p}getrf {n}"), (n, n), false, lapack_getrf);
        self.cholesky::<T>(&format!("tephrite {p}potrf {n}"), n, |a| {
            potrf(a.view_mut(), native, tephrite_host::UNWATCHED)
        });
        self.cholesky::<T>(&format!("lapack {p}potrf {n}"), n, Padded::lapack_potrf);
    }

    fn panels(&self) {
        for rows in [4096, 16384, 32768] {
            for cols in [32, 64, 128] {
                with_panel_team(PanelBackend::Native, |team| {
                    let name = format!("team dgetrf {rows}x{cols}");
                    self.lu::<f64>(&name, (rows, cols), false, |a, pivots| team.getrf(a.view_mut(), pivots));
                });
                if !self.quick {
                    self.lu::<f64>(
                        &format!("lapack dgetrf {rows}x{cols}"),
                        (rows, cols),
                        false,
                        lapack_getrf,
                    );
                }
            }
        }
    }
}

fn lapack_getrf<T: Scalar>(a: &mut Padded<T>, pivots: &mut [u32]) -> Option<usize> {
    let (found, first_zero) = a.lapack_getrf();
    pivots.copy_from_slice(&found);
    first_zero
}

fn main() {
    let (flags, filters): (Vec<_>, Vec<_>) = std::env::args().skip(1).partition(|arg| arg == "--quick");
    let bench = Bench { quick: !flags.is_empty(), filters };
    bench.panels();
    let small_orders: &[usize] = if bench.quick { &[128, 512] } else { &[8, 32, 128, 256, 512, 1024] };
    small_orders.iter().for_each(|&order| bench.factorizations::<f64>(order));
    bench.factorizations::<f64>(ORDER);
    bench.factorizations::<f32>(ORDER);
    bench.factorizations::<Complex32>(ORDER);
    bench.factorizations::<Complex64>(ORDER);
}
