//! Progress, cancelling, and failures of the device.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, mpsc};

use tephrite::{Context, Error, Op, Qr, Side, lapack};

use super::*;

#[test]
fn progress_ascends_to_one() {
    for target in targets() {
        for (rows, cols) in [(200, 130), (130, 200)] {
            let (sender, reports) = mpsc::channel();
            let options = blocked(16).progress(move |done| sender.send(done).unwrap());
            Qr::factor(target, &random_matrix::<f64>(rows, cols, 1), &options).unwrap();
            let done: Vec<f64> = reports.try_iter().collect();
            assert!(
                done.is_sorted() && done.len() > 4 && done[0] > 0.0 && done[0] < 0.5,
                "{target:?} {done:?}"
            );
            assert_eq!(done.last(), Some(&1.0));
        }
    }
}

#[test]
fn cancelling_stops_at_once() {
    for target in targets() {
        let (mut a, asked) = (random_matrix::<f64>(200, 160, 1), Arc::new(AtomicUsize::new(0)));
        let count = asked.clone();
        let options = blocked(16).cancel_when(move || count.fetch_add(1, Relaxed) == 1);
        assert_eq!(lapack::geqrf(target, &mut a, &mut [0.0; 160], &options), Err(Error::Cancelled));
        assert_eq!(asked.load(Relaxed), 2, "{target:?}");
    }
}

#[test]
fn each_failure_gives_an_error_or_the_right_answer() {
    let cx = Context::new(&device_options()).unwrap();
    let (a, b) = (random_matrix::<f64>(530, 45, 1), random_matrix(530, 2, 2));
    let expected = lapack_gels(&a, &b).1;
    for memory in [Memory::Pageable, Memory::Device] {
        for_each_failure(&cx, |inject| {
            let [mut factors, mut x] =
                [&a, &b].map(|values| Operand::new(&cx, (memory, Layout::PACKED), values));
            match inject(&mut || lapack::gels(&cx, Op::None, factors.view_mut(), x.view_mut(), &blocked(40)))
            {
                Ok(()) => assert_close(x.read().view(), expected.view(), 30),
                Err(Error::PartlyOverwritten(_)) => {}
                Err(_) => assert_eq!((&factors.read(), &x.read()), (&a, &b)),
            }
        });
    }
    let thin = copy_of(a.view().part(.., ..3));
    for_each_failure(&cx, |inject| {
        let mut found = None;
        let outcome = inject(&mut || {
            let qr = Qr::factor(&cx, &thin, &blocked(40))?;
            found = Some((qr.solve(&b)?, qr.q()?, qr.r()?));
            Ok(())
        });
        assert!(!matches!(outcome, Err(Error::PartlyOverwritten(_))), "no operand is written");
        if let Some((x, q, r)) = found {
            assert_qr(&thin, &q, &r);
            assert_close(x.view(), lapack_gels(&thin, &b).1.view().part(..3, ..), 30);
        }
    });
}

#[test]
fn memory_that_is_refused_leaves_a_host_operand_as_it_was() {
    let cx = Context::new(&device_options()).unwrap();
    let (a, c) = (random_matrix::<f64>(530, 3, 1), random_matrix(530, 70, 2));
    let qr = Qr::factor(&cx, &a, &blocked(40)).unwrap();
    for_each_failure(&cx, |inject| {
        let mut product = c.clone();
        match inject(&mut || qr.apply_q(Side::Left, Op::None, &mut product)) {
            Err(Error::PartlyOverwritten(cause)) => assert!(matches!(*cause, Error::Device(_)), "{cause}"),
            outcome => assert_eq!(outcome.is_err(), product == c),
        }
    });
}
