//! Plane rotations, ordinary and modified.

use tephrite::{Buffer, Complex32 as C32, Complex64 as C64, Context, Real, Scalar, blas};

use super::updates::{change_pairs, times_real};
use crate::dispatch::light;
use crate::vector::{Vector, change_on_device};

/// The flags of a modified rotation, which say what entries of its matrix are stored.
const IDENTITY: f64 = -2.0;
const FULL: f64 = -1.0;
const OFF_DIAGONAL: f64 = 0.0;
const DIAGONAL: f64 = 1.0;

routines! {
    #[unordered(f32: srot, f64: drot, C32: csrot, C64: zdrot)]
    fn rot<T: Scalar>(n: int, x: output, incx: int, y: output, incy: int, c: real, s: real) {
        let (x, y) = (Vector::new(x, n, incx), Vector::new(y, n, incy));
        let turn = move |x, y| (times_real(c, x) + times_real(s, y), times_real(c, y) - times_real(s, x));
        light::<T, _>(
            move |cx| change_on_device(cx, [x, y], |[x, y]| blas::rot_real(cx.queue(), x, y, c, s)),
            move || change_pairs(x, y, turn),
        )
    }

    #[unordered(f32: srotg, f64: drotg, C32: crotg, C64: zrotg)]
    fn rotg<T: Scalar>(a: output, b: output, c: reals, s: output) {
        let store = move |(r, z, cosine, sine)| {
            (*a, *c, *s) = (r, cosine, sine);
            // A complex `b` is an input only, and may be a constant.
            if !T::PRECISION.is_complex() {
                *b = z;
            }
        };
        light::<T, _>(move |cx| Ok(rotation_on_device(cx, *a, *b).map(store)?), move || store(rotation(*a, *b)))
    }

    #[unordered(f32: srotm, f64: drotm)]
    fn rotm<T: Real>(n: int, x: output, incx: int, y: output, incy: int, parameters: input) {
        let (x, y, h) = (Vector::new(x, n, incx), Vector::new(y, n, incy), Vector::new(parameters, 5, 1));
        light::<T, _>(
            move |cx| change_on_device(cx, [x, y], |[x, y]| blas::rotm(cx.queue(), x, y, &h.upload(cx)?)),
            move || apply_modified(h, x, y),
        )
    }

    #[unordered(f32: srotmg, f64: drotmg)]
    fn rotmg<T: Real>(d1: output, d2: output, x1: output, y1: scalar, parameters: output) {
        let all = [(d1, 1), (d2, 1), (x1, 1), (parameters, 5)].map(|(first, len)| Vector::new(first, len, 1));
        light::<T, _>(
            move |cx| {
                let y1 = Buffer::from_slice(cx, &[y1])?;
                change_on_device(cx, all, |[d1, d2, x1, h]| blas::rotmg(cx.queue(), d1, d2, x1, &y1, h))
            },
            move || modified_rotation(all, y1),
        )
    }
}

/// The `(r, z, c, s)` that take `(a, b)` to `(r, 0)`, with the reference BLAS's signs.
fn rotation<T: Scalar>(a: T, b: T) -> (T, T, T::Real, T) {
    let (zero, one, is_complex) = (T::Real::ZERO, T::Real::ONE, T::PRECISION.is_complex());
    // A power of two that brings a number away from both ends of the range.
    let safe_scale = |size: T::Real| {
        T::Real::round_from(match size.into() {
            ..1e-18 => 2f64.powi(60),
            1e18.. => 2f64.powi(-60),
            _ => 1.0,
        })
    };
    let over = |value: T, divisor: T::Real| T::from_parts(value.re() / divisor, value.im() / divisor);
    let phase = |value: T| {
        let safe = times_real(safe_scale(value.abs1()), value);
        over(safe, safe.abs())
    };
    if b == T::ZERO {
        return (a, T::ZERO, one, T::ZERO);
    } else if a == T::ZERO {
        let sine = if is_complex { phase(b).conj() } else { T::ONE };
        return (if is_complex { T::from_real(b.abs()) } else { b }, T::ONE, zero, sine);
    }
    let a_leads = a.abs1() > b.abs1();
    let (scale, sign) = (safe_scale(a.abs1() + b.abs1()), phase(if is_complex || a_leads { a } else { b }));
    let (a, b) = (times_real(scale, a), times_real(scale, b));
    let norm = T::Real::round_from(a.abs().into().hypot(b.abs().into()));
    let (c, s) = (if is_complex { a.abs() } else { (a * sign).re() } / norm, sign * over(b.conj(), norm));
    let z = if a_leads { s } else { T::from_real(if c == zero { one } else { one / c }) };
    (over(times_real(norm, sign), scale), z, c, s)
}

fn rotation_on_device<T: Scalar>(cx: &Context, a: T, b: T) -> tephrite::Result<(T, T, T::Real, T)> {
    let (mut r, mut z) = (Buffer::from_slice(cx, &[a])?, Buffer::from_slice(cx, &[b])?);
    let (mut c, mut s, queue) = (Buffer::zeros(cx, 1)?, Buffer::zeros(cx, 1)?, cx.queue());
    blas::rotg(queue, &mut r, &mut z, &mut c, &mut s)?;
    Ok((r.to_vec(queue)?[0], z.to_vec(queue)?[0], c.to_vec(queue)?[0], s.to_vec(queue)?[0]))
}

fn apply_modified<T: Real>(h: Vector<T>, x: Vector<T>, y: Vector<T>) {
    let [h11, h21, h12, h22] = match h.get(0).into() {
        IDENTITY => return,
        OFF_DIAGONAL => [T::ONE, h.get(2), h.get(3), T::ONE],
        ..OFF_DIAGONAL => [1, 2, 3, 4].map(|i| h.get(i)),
        _ => [h.get(1), -T::ONE, T::ONE, h.get(4)],
    };
    change_pairs(x, y, |x, y| (h11 * x + h12 * y, h21 * x + h22 * y));
}

fn modified_rotation<T: Real>([d1, d2, x1, h]: [Vector<T>; 4], y: T) {
    let (zero, one, x) = (T::ZERO, T::ONE, x1.get(0));
    let (p1, p2) = (d1.get(0) * x, d2.get(0) * y);
    let is_negative = d1.get(0) < zero;
    if !is_negative && p2 == zero {
        return h.set(0, T::round_from(IDENTITY));
    }
    let x_leads = (p1 * x).abs() > (p2 * y).abs();
    let (flag, [h11, h21, h12, h22], [first, second, leader]) = match x_leads {
        true => (OFF_DIAGONAL, [one, -y / x, p2 / p1, one], [d1.get(0), d2.get(0), x]),
        false => (DIAGONAL, [p1 / p2, -one, one, x / y], [d2.get(0), d1.get(0), y]),
    };
    let determinant = h11 * h22 - h12 * h21;
    if is_negative || if x_leads { determinant <= zero } else { p2 * y < zero } {
        [d1, d2, x1, h].iter().for_each(|vector| vector.change(|_, _| zero));
        return h.set(0, T::round_from(FULL));
    }
    let [(first, top), (second, bottom)] = [first, second].map(|weight| within_range(weight / determinant));
    d1.set(0, first);
    d2.set(0, second);
    x1.set(0, leader * determinant * top);
    let flag = if top == one && bottom == one { flag } else { FULL };
    h.set(0, T::round_from(flag));
    if flag != OFF_DIAGONAL {
        h.set(1, h11 * top);
        h.set(4, h22 * bottom);
    }
    if flag != DIAGONAL {
        h.set(2, h21 * bottom);
        h.set(3, h12 * top);
    }
}

/// A weight divided by the square of the power of 4096 that brings it between 4096^-2 and 4096^2, and that power.
fn within_range<T: Real>(mut weight: T) -> (T, T) {
    const GAMMA: f64 = 4096.0;
    let mut excess = T::ONE;
    loop {
        let step = T::round_from(match weight.abs().into() {
            size if size > 0.0 && size <= GAMMA.powi(-2) => 1.0 / GAMMA,
            size if size.is_finite() && size >= GAMMA.powi(2) => GAMMA,
            _ => return (weight, excess),
        });
        (weight, excess) = (weight / (step * step), excess * step);
    }
}
