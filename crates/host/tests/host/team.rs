use std::thread;
use std::time::Duration;

use tephrite_core::Scalar;
use tephrite_host::{PanelBackend, PanelTeam, with_panel_team};
use tephrite_testing::{Padded, in_each_precision, nan, random};

use crate::BACKENDS;
use crate::lu::assert_factors;

in_each_precision!(factors_panels_of_any_shape, gives_the_same_bits_at_any_size);

fn factor<T: Scalar>(team: &mut PanelTeam, panel: &mut Padded<T>) -> (Vec<u32>, Option<usize>) {
    let mut pivots = vec![u32::MAX; panel.view().rows().min(panel.view().cols())];
    let first_zero = team.getrf(panel.view_mut(), &mut pivots);
    panel.assert_gaps_untouched();
    (pivots, first_zero)
}

fn factors_panels_of_any_shape<T: Scalar>() {
    for &backend in BACKENDS {
        with_panel_team(backend, |team| {
            for (m, w) in
                [(0, 4), (1, 32), (20, 64), (32, 32), (4099, 32), (600, 7), (2100, 128), (100_000, 3)]
            {
                let mut panel = Padded::from_fn(m, w, false, random::<T>(4));
                let mut oracle = panel.clone();
                let (pivots, first_zero) = factor(team, &mut panel);
                assert_factors(random(4), &panel, &pivots);
                assert_eq!(first_zero, None);
                if T::PRECISION.is_double() {
                    assert_eq!(pivots, oracle.lapack_getrf().0, "{m}x{w}");
                }
            }
        });
    }
}

/// Ties, zeros and NaN that span members must be settled as one thread would settle them.
fn gives_the_same_bits_at_any_size<T: Scalar>() {
    let cores = thread::available_parallelism().unwrap().get();
    let (m, w) = (1024 * (cores + 3) + 5, 13);
    let any = random::<T>(5);
    let panels: [&dyn Fn(usize, usize) -> T; 5] = [
        &any,
        &|row, col| T::from_f64(Into::<f64>::into(any(row, col).re()).signum(), 0.0),
        &|row, col| if col == 6 { T::ZERO } else { any(row, col) },
        &|row, col| if (1000..m - 9).contains(&row) { nan() } else { any(row, col) },
        &|row, col| if row == 0 { nan() } else { any(row, col) },
    ];
    let mut teams = [1, 2, cores + 3].map(|size| PanelTeam::with_size(PanelBackend::Native, size));
    for (kind, entry) in panels.into_iter().enumerate() {
        let [(alone, alone_outcome), others @ ..] = teams.each_mut().map(|team| {
            let mut panel = Padded::from_fn(m, w, false, entry);
            let outcome = factor(team, &mut panel);
            (panel, outcome)
        });
        assert_eq!(alone_outcome.1, (kind == 2).then_some(6));
        for (panel, outcome) in others {
            assert_eq!(outcome, alone_outcome, "kind {kind}");
            // The payload of a computed NaN is not specified.
            assert!(kind >= 3 || panel.bytes() == alone.bytes(), "kind {kind}");
        }
    }
}

#[test]
fn two_teams_work_at_once_and_wake_after_a_pause() {
    let work = |seed| {
        let mut team = PanelTeam::with_size(PanelBackend::Native, 4);
        for pause in [0, 0, 20, 0] {
            thread::sleep(Duration::from_millis(pause));
            let mut panel = Padded::from_fn(3000, 16, false, random::<f64>(seed));
            let (pivots, _) = factor(&mut team, &mut panel);
            assert_factors(random(seed), &panel, &pivots);
        }
    };
    thread::scope(|scope| {
        scope.spawn(|| work(1));
        work(2);
    });
}

#[test]
#[should_panic(expected = "the driver failed")]
fn a_panic_between_panels_dismisses_the_team() {
    with_panel_team(PanelBackend::Native, |team| {
        factor(team, &mut Padded::from_fn(5000, 4, false, random::<f64>(1)));
        panic!("the driver failed");
    });
}
