//! Level 1 on the CPU.

use std::ops::Range;

use tephrite_core::{Real, Scalar, VecMut};

use super::map::Map;
use crate::items::{Items, ItemsMut};
use crate::matcopy::scaled;
use crate::vectors::Vector;

/// The flags of a modified rotation, which say what entries of its matrix are stored.
const IDENTITY: f64 = -2.0;
const FULL: f64 = -1.0;
const OFF_DIAGONAL: f64 = 0.0;
const DIAGONAL: f64 = 1.0;

pub(crate) fn map<T: Scalar>(map: Map<T>, x: Vector<T>, y: VecMut<T>) {
    let (indices, mut y) = (0..y.len(), ItemsMut::of(y));
    match (map, x) {
        (map, Vector::Written(x)) => {
            let mut x = ItemsMut::of(x);
            for i in indices {
                let (old_x, old_y) = (x.get(i), y.get(i));
                let combined = |first, second| scaled(first, old_x) + scaled(second, old_y);
                let (new_x, new_y) = match map {
                    Map::Turn([xx, xy, yx, yy]) => (combined(xx, xy), combined(yx, yy)),
                    _ => (old_y, old_x),
                };
                y.set(i, new_y);
                x.set(i, new_x);
            }
        }
        (Map::Combine { alpha, beta }, x) => {
            let x = x.view().map(Items::of);
            for i in indices {
                let terms = [x.map(|x| scaled(alpha, x.get(i))), beta.map(|beta| scaled(beta, y.get(i)))];
                y.set(i, terms.into_iter().flatten().reduce(T::add).unwrap_or(T::ZERO));
            }
        }
        _ => unreachable!("`shared_copy` copies, and the other maps have their numbers on the device"),
    }
}

/// Adds by halves, so that the error grows with the logarithm of the length.
pub(super) fn sum<S: Scalar>(indices: Range<usize>, term: &impl Fn(usize) -> S) -> S {
    let middle = indices.start + indices.len() / 2;
    match indices.len() {
        ..=64 => indices.fold(S::ZERO, |sum, i| sum + term(i)),
        _ => sum(indices.start..middle, term) + sum(middle..indices.end, term),
    }
}

pub(super) fn norm<T: Scalar>(x: Items<T>) -> T::Real {
    let squares = |scale: f64| {
        let square = |part: T::Real| (part.into() * scale).powi(2);
        sum(0..x.len, &|i| square(x.get(i).re()) + square(x.get(i).im()))
    };
    // A power of two brings the squares that matter within the range.
    let scale = match squares(1.0) {
        ..1e-250 => 2f64.powi(600),
        f64::INFINITY => 2f64.powi(-600),
        sum => return T::Real::round_from(sum.sqrt()),
    };
    T::Real::round_from(squares(scale).sqrt() / scale)
}

/// The index of the first element whose size times `sign` is largest, or `u32::MAX`.
pub(super) fn extreme<T: Scalar>(x: Items<T>, sign: T::Real) -> u32 {
    let rank = |i| sign * x.get(i).abs1();
    (0..x.len).reduce(|best, i| if rank(i) > rank(best) { i } else { best }).map_or(u32::MAX, |i| i as u32)
}

/// The `(r, z, c, s)` that take `(a, b)` to `(r, 0)`, with the reference BLAS's signs.
pub(super) fn rotation<T: Scalar>(a: T, b: T) -> (T, T, T::Real, T) {
    let (zero, one, is_complex) = (T::Real::ZERO, T::Real::ONE, T::PRECISION.is_complex());
    // A power of two that brings a number away from both ends of the range.
    let safe_scale = |size: T::Real| {
        T::Real::round_from(match size.into() {
            ..1e-18 => 2f64.powi(60),
            1e18.. => 2f64.powi(-60),
            _ => 1.0,
        })
    };
    let times = |factor: T::Real, value: T| scaled(T::from_real(factor), value);
    let over = |value: T, divisor: T::Real| T::from_parts(value.re() / divisor, value.im() / divisor);
    let phase = |value: T| {
        let safe = times(safe_scale(value.abs1()), value);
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
    let (a, b) = (times(scale, a), times(scale, b));
    let norm = T::Real::round_from(a.abs().into().hypot(b.abs().into()));
    let (c, s) = (if is_complex { a.abs() } else { (a * sign).re() } / norm, sign * over(b.conj(), norm));
    let z = if a_leads { s } else { T::from_real(if c == zero { one } else { one / c }) };
    (over(times(norm, sign), scale), z, c, s)
}

/// The matrix of a modified rotation by rows, unless it is the identity.
pub(super) fn modified_matrix<T: Real>(h: Items<T>) -> Option<[T; 4]> {
    match h.get(0).into() {
        IDENTITY => None,
        OFF_DIAGONAL => Some([T::ONE, h.get(3), h.get(2), T::ONE]),
        ..OFF_DIAGONAL => Some([1, 3, 2, 4].map(|i| h.get(i))),
        _ => Some([h.get(1), T::ONE, -T::ONE, h.get(4)]),
    }
}

/// Sets the parameters `h`, and returns the new `[d1, d2, x]`.
pub(super) fn modified_rotation<T: Real>([d1, d2, x]: [T; 3], y: T, mut h: ItemsMut<T>) -> [T; 3] {
    let (zero, one, p1, p2) = (T::ZERO, T::ONE, d1 * x, d2 * y);
    let is_negative = d1 < zero;
    if !is_negative && p2 == zero {
        h.set(0, T::round_from(IDENTITY));
        return [d1, d2, x];
    }
    let x_leads = (p1 * x).abs() > (p2 * y).abs();
    let (flag, [h11, h21, h12, h22], [first, second, leader]) = match x_leads {
        true => (OFF_DIAGONAL, [one, -y / x, p2 / p1, one], [d1, d2, x]),
        false => (DIAGONAL, [p1 / p2, -one, one, x / y], [d2, d1, y]),
    };
    let determinant = h11 * h22 - h12 * h21;
    if is_negative || if x_leads { determinant <= zero } else { p2 * y < zero } {
        (0..h.len).for_each(|i| h.set(i, if i == 0 { T::round_from(FULL) } else { zero }));
        return [zero; 3];
    }
    let [(first, top), (second, bottom)] = [first, second].map(|weight| within_range(weight / determinant));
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
    [first, second, leader * determinant * top]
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
