//! Conversion between precisions.

use fastrand::Rng;
use tephrite::{Complex32, Complex64, Context, DeviceMatrix, Float, Scalar, blas, f16};

use super::batches::*;
use crate::support::*;

fn converts<S: Float, T: Float>() {
    let rng = &mut Rng::with_seed(1);
    for (cx, extent) in targets().iter().flat_map(|cx| [[3, 5, 90], [70, 33, 2]].map(|extent| (cx, extent))) {
        for _ in 0..cx.rounds(4) {
            let from = Batch::<S>::input(cx, rng, extent, S::Wide::ONE);
            let mut to = Batch::<T>::output(cx, rng, extent);
            blas::convert(cx.queue(), from.view(), to.view_mut()).unwrap();
            places(extent).for_each(|at| to.expect(at, from.get(at)));
            to.assert_as_expected();
        }
    }
}

macro_rules! pairs {
    ($($name:ident: $from:ty => $($to:ty),+;)+) => {$(
        #[test]
        fn $name() {
            $(converts::<$from, $to>();)+
        }
    )+};
}

pairs! {
    from_h: f16 => f16, f32, f64, Complex32, Complex64;
    from_s: f32 => f16, f32, f64, Complex32, Complex64;
    from_d: f64 => f16, f32, f64, Complex32, Complex64;
    from_c: Complex32 => Complex32, Complex64;
    from_z: Complex64 => Complex32, Complex64;
}

fn converted<S: Float, T: Float>(cx: &Context, values: &[S]) -> Vec<T> {
    let (from, mut to) =
        (DeviceMatrix::copy_of(cx, values).unwrap(), DeviceMatrix::zeros(cx, values.len(), 1).unwrap());
    blas::convert(cx.queue(), &from, &mut to).unwrap();
    to.to_host(cx.queue()).unwrap().into_vec()
}

#[test]
fn doubles_round_once_to_the_nearest_half() {
    let (tie, least, nudge) = (1.0 + 2_f64.powi(-11), 2_f64.powi(-24), 2_f64.powi(-45));
    let cases: [(f64, u16); 10] = [
        (tie, 0x3c00),
        (tie + nudge, 0x3c01),
        (tie + 2_f64.powi(-10), 0x3c02),
        (tie + 2_f64.powi(-10) - nudge, 0x3c01),
        (65519.99999, 0x7bff),
        (65520.0, 0x7c00),
        (-1e300, 0xfc00),
        (least / 2.0, 0),
        (least / 2.0 * (1.0 + nudge), 1),
        (-1e-300, 0x8000),
    ];
    for cx in targets() {
        let found: Vec<_> = converted(cx, &cases.map(|case| case.0)).into_iter().map(f16::to_bits).collect();
        assert_eq!(found, cases.map(|case| case.1), "{cx:?}");
        assert!(converted::<f64, f16>(cx, &[f64::NAN])[0].is_nan());
        assert_eq!(converted::<f64, f32>(cx, &[0.1, 1e39, -1e39]), [0.1, f32::INFINITY, f32::NEG_INFINITY]);
    }
}

#[test]
fn every_half_survives_the_trip_through_single() {
    let all: Vec<_> = (0..=u16::MAX).map(f16::from_bits).filter(|x| !x.is_nan()).collect();
    for cx in targets() {
        let singles: Vec<f32> = converted(cx, &all);
        assert!(singles.iter().zip(&all).all(|(single, half)| single.to_bits() == half.to_f32().to_bits()));
        assert!(converted::<f32, f16>(cx, &singles) == all);
    }
}
