//! The built-in shapes. Lengths are in units of the extent along x, from the centre of the box.

use std::f64::consts::{PI, TAU};

use super::revolution::revolve;
use crate::Result;
use crate::error::ensure;

/// Gives nothing for a wrong number of parameters.
type Make = fn(&[f64]) -> Option<Result<Solid>>;

/// Passes a fixed number of parameters to a function.
fn with<const N: usize>(parameters: &[f64], make: fn([f64; N]) -> Result<Solid>) -> Option<Result<Solid>> {
    parameters.try_into().ok().map(make)
}

/// Each shape's name, its parameters, and how it is made from them.
pub(super) const SOLIDS: &[(&str, &str, Make)] = &[
    ("sphere", "", |p| with(p, |[]| onion([1.0; 2], &[]))),
    ("box", "[Y Z]", |p| with(p, block).or(with(p, |[]| block([1.0; 2])))),
    ("ellipsoid", "Y Z", |p| with(p, |extents| onion(extents, &[]))),
    ("cylinder", "H", |p| with(p, cylinder)),
    ("coated", "CORE [X Y Z]", |p| with(p, coated).or(with(p, |[core]| coated([core, 0.0, 0.0, 0.0])))),
    ("capsule", "H", |p| with(p, capsule)),
    ("bisphere", "DISTANCE", |p| with(p, |[distance]| bisphere(distance, &[]))),
    ("bicoated", "DISTANCE CORE", |p| with(p, |[distance, core]| bisphere(distance, &[core]))),
    ("prism", "SIDES H", |p| with(p, prism)),
    ("onion", "D2 [D3 ...]", |p| (!p.is_empty()).then(|| onion([1.0; 2], p))),
    ("coated2", "D2 D3", |p| with(p, |inner: [f64; 2]| onion([1.0; 2], &inner))),
    ("onion_ell", "Y Z D2 [D3 ...]", |p| (p.len() > 2).then(|| onion([p[0], p[1]], &p[2..]))),
    ("spherebox", "CORE", |p| with(p, sphere_in_cube)),
    ("plate", "H", |p| with(p, plate)),
    ("superellipsoid", "Y Z E N", |p| with(p, superellipsoid)),
    ("rbc", "H W C", |p| with(p, red_blood_cell)),
    ("egg", "EPS NU", |p| with(p, egg)),
    ("chebyshev", "EPS N", |p| with(p, chebyshev)),
    ("biellipsoid", "Y1 Z1 X2 Y2 Z2", |p| with(p, biellipsoid)),
];

type DomainAt = dyn Fn([f64; 3]) -> Option<u32> + Sync;

pub(super) struct Solid {
    /// Along y and z.
    pub extents: [f64; 2],
    /// Unless there is no formula for it.
    pub volume: Option<f64>,
    pub domains: usize,
    /// Whether reversing x, y or z leaves the shape as it is.
    pub mirrors: [bool; 3],
    /// Whether a quarter turn about z does, given those mirrors and an extent of 1 along y.
    pub is_alike_along_x_and_y: bool,
    pub domain_at: Box<DomainAt>,
}

impl Solid {
    /// Of one domain, with all mirrors.
    pub fn new(extents: [f64; 2], volume: f64, holds: impl Fn([f64; 3]) -> bool + Sync + 'static) -> Self {
        Self {
            extents,
            volume: Some(volume),
            domains: 1,
            mirrors: [true; 3],
            is_alike_along_x_and_y: true,
            domain_at: Box::new(move |point| holds(point).then_some(0)),
        }
    }

    /// Adds a domain, which is the part of the solid where `holds`.
    fn around(self, holds: impl Fn([f64; 3]) -> bool + Sync + 'static) -> Self {
        let (outer, core) = (self.domain_at, self.domains as u32);
        let domain_at =
            Box::new(move |point| outer(point).map(|domain| if holds(point) { core } else { domain }));
        Self { domains: self.domains + 1, domain_at, ..self }
    }
}

/// A centre on a surface is inside, however the arithmetic rounds.
pub(super) fn within(value: f64, bound: f64) -> bool {
    value <= bound + 1e-13
}

fn in_ball([x, y, z]: [f64; 3], diameter: f64) -> bool {
    within((x * x + y * y + z * z).sqrt(), diameter / 2.0)
}

fn ensure_core(diameter: f64, outer: f64) -> Result<()> {
    ensure!(
        (0.0..=outer).contains(&diameter),
        "the core's relative diameter must be from 0 to {outer}, not {diameter}"
    );
    Ok(())
}

/// Balls within balls, in the space to which `place` takes a point.
fn layers(
    extents: [f64; 2],
    volume: f64,
    cores: &[f64],
    place: impl Fn([f64; 3]) -> [f64; 3] + Copy + Sync + 'static,
) -> Result<Solid> {
    cores.iter().try_fold(1.0, |outer, &core| ensure_core(core, outer).map(|()| core))?;
    let (solid, cores) =
        (Solid::new(extents, volume, move |point| in_ball(place(point), 1.0)), cores.to_vec());
    let (outer, domains) = (solid.domain_at, cores.len() + 1);
    let domain_at =
        move |point| outer(point).map(|_| cores.partition_point(|&core| in_ball(place(point), core)) as u32);
    Ok(Solid { domains, domain_at: Box::new(domain_at), ..solid })
}

fn onion([a, b]: [f64; 2], cores: &[f64]) -> Result<Solid> {
    layers([a, b], PI * a * b / 6.0, cores, move |[x, y, z]| [x, y / a, z / b])
}

fn bisphere(distance: f64, cores: &[f64]) -> Result<Solid> {
    ensure!(distance >= 0.0, "the distance between the centres must not be negative");
    let volume = PI / 12.0 * (2.0 - distance.min(1.0)) * (1.0 + distance.min(1.0)).powi(2);
    layers([1.0, 1.0 + distance], volume, cores, move |[x, y, z]| [x, y, z.abs() - distance / 2.0])
}

fn capsule([straight]: [f64; 1]) -> Result<Solid> {
    ensure!(straight >= 0.0, "the capsule's straight part must not be negative");
    let place = move |[x, y, z]: [f64; 3]| [x, y, (z.abs() - straight / 2.0).max(0.0)];
    layers([1.0, 1.0 + straight], PI * (straight / 4.0 + 1.0 / 6.0), &[], place)
}

fn coated([core, cx, cy, cz]: [f64; 4]) -> Result<Solid> {
    ensure_core(core, 1.0)?;
    ensure!(in_ball([cx, cy, cz], 1.0 - core + 2e-12), "the core must lie inside the sphere");
    let solid = onion([1.0; 2], &[])?.around(move |[x, y, z]| in_ball([x - cx, y - cy, z - cz], core));
    Ok(Solid { mirrors: [cx, cy, cz].map(|shift| shift == 0.0), ..solid })
}

fn block([a, b]: [f64; 2]) -> Result<Solid> {
    Ok(Solid::new([a, b], a * b, move |[_, y, z]| within(y.abs(), a / 2.0) && within(z.abs(), b / 2.0)))
}

fn sphere_in_cube([core]: [f64; 1]) -> Result<Solid> {
    ensure_core(core, 1.0)?;
    Ok(block([1.0; 2])?.around(move |point| in_ball(point, core)))
}

fn cylinder([height]: [f64; 1]) -> Result<Solid> {
    let holds = move |[x, y, z]: [f64; 3]| in_ball([x, y, 0.0], 1.0) && within(z.abs(), height / 2.0);
    Ok(Solid::new([1.0, height], PI * height / 4.0, holds))
}

/// One face is at x = 1/2.
fn prism([sides, height]: [f64; 2]) -> Result<Solid> {
    ensure!(sides.fract() == 0.0 && (3.0..=1e6).contains(&sides), "a prism has from 3 to 1000000 sides");
    let (sector, is_even) = (TAU / sides, sides % 2.0 == 0.0);
    let cosine = (sector / 2.0).cos();
    let inradius = if is_even { 0.5 } else { cosine / (1.0 + cosine) };
    let highest_corner = ((sides / 4.0).floor() + 0.5) * sector;
    let depth = if sides % 4.0 == 0.0 { 1.0 } else { 2.0 * inradius / cosine * highest_corner.sin() };
    let holds = move |[x, y, z]: [f64; 3]| {
        let x = x - (0.5 - inradius);
        let (sin, cos) = ((y.atan2(x) / sector).round() * sector).sin_cos();
        within(x * cos + y * sin, inradius) && within(z.abs(), height / 2.0)
    };
    let volume = sides * height * inradius * inradius * (sector / 2.0).tan();
    Ok(Solid { mirrors: [is_even, true, true], ..Solid::new([depth, height], volume, holds) })
}

/// A disc with a round rim.
fn plate([h]: [f64; 1]) -> Result<Solid> {
    ensure!(h > 0.0 && h <= 1.0, "a plate's relative thickness must be above 0 and at most 1, not {h}");
    let volume = PI * h * (6.0 + 3.0 * (PI - 4.0) * h + (10.0 - 3.0 * PI) * h * h) / 24.0;
    Ok(Solid::new([1.0, h], volume, move |[x, y, z]| {
        in_ball([(x.hypot(y) - (1.0 - h) / 2.0).max(0.0), 0.0, z], h)
    }))
}

fn superellipsoid([a, b, e, n]: [f64; 4]) -> Result<Solid> {
    ensure!(
        [e, n].iter().all(|exponent| (0.0..=100.0).contains(exponent)),
        "the exponents must be from 0 to 100"
    );
    // (|u|^(2/e) + |v|^(2/e))^(e/2), which in this form has its limit at e = 0.
    let norm = |u: f64, v: f64, e: f64| match (u.abs().max(v.abs()), u.abs().min(v.abs())) {
        (larger, 0.0) => larger,
        (larger, smaller) => larger * (1.0 + (smaller / larger).powf(2.0 / e.abs())).powf(e / 2.0),
    };
    let log = |x: f64| libm::lgamma(x + 1.0);
    let volume = a * b * (2.0 * log(e / 2.0) - log(e) + log(n / 2.0) + log(n) - log(1.5 * n)).exp();
    Ok(Solid::new([a, b], volume, move |[x, y, z]| within(norm(norm(x, y / a, e), z / b, n), 0.5)))
}

/// `h` is the greatest thickness, `w` that at the centre, and `c` the diameter at which it is greatest.
fn red_blood_cell([h, w, c]: [f64; 3]) -> Result<Solid> {
    ensure!(
        (0.0..h).contains(&w),
        "a red blood cell's thickness at the centre must be from 0 to below its greatest"
    );
    ensure!(c > 0.0 && c < 1.0, "a red blood cell must be thickest at a relative diameter between 0 and 1");
    let tau = (c.powi(4) / (h * h - w * w) - h * h) / 4.0;
    let (radial, axial, constant) = (w * w * tau - 0.25, tau - w * w / 4.0, -w * w * tau / 4.0);
    let mixed = -2.0 * (2.0 * radial + c * c) / (h * h);
    let holds = move |[x, y, z]: [f64; 3]| {
        let (r2, z2) = (x * x + y * y, z * z);
        within(r2 * (r2 + mixed * z2 + radial) + z2 * (z2 + axial) + constant, 0.0)
    };
    Ok(Solid { volume: None, ..Solid::new([1.0, h], 0.0, holds) })
}

fn egg([e, n]: [f64; 2]) -> Result<Solid> {
    ensure!(0.0 <= n && n < e && e <= 1.0, "an egg needs 0 <= NU < EPS <= 1");
    let radius = move |angle: f64| (1.0 + n * angle.cos() - (1.0 - e) * angle.cos().powi(2)).sqrt().recip();
    Ok(Solid { mirrors: [true, true, n == 0.0], ..revolve(radius) })
}

fn chebyshev([e, order]: [f64; 2]) -> Result<Solid> {
    ensure!(e.abs() <= 1.0, "a Chebyshev particle's deformation must be from -1 to 1, not {e}");
    ensure!(
        order.fract() == 0.0 && (1.0..=1000.0).contains(&order),
        "its order must be a whole number from 1 to 1000"
    );
    let solid = revolve(move |angle| 1.0 + e * (order * angle).cos());
    Ok(Solid { mirrors: [true, true, e == 0.0 || order % 2.0 == 0.0], ..solid })
}

/// Two ellipsoids that touch on the z axis, the first below. `w` is the second one's width over the first one's.
fn biellipsoid(ratios: [f64; 5]) -> Result<Solid> {
    ensure!(ratios.iter().all(|&ratio| ratio > 0.0), "a shape's aspect ratios must be positive");
    let [a1, b1, w, a2, b2] = ratios;
    let [lower, upper] =
        [[1.0, a1, b1], [w, w * a2, w * b2]].map(|extents| extents.map(|extent| extent / w.max(1.0)));
    let holds = |[dx, dy, dz]: [f64; 3], centre: f64| {
        move |[x, y, z]: [f64; 3]| in_ball([x / dx, y / dy, (z - centre) / dz], 1.0)
    };
    let (in_lower, in_upper) = (holds(lower, -upper[2] / 2.0), holds(upper, lower[2] / 2.0));
    let volume = PI / 6.0 * (lower.iter().product::<f64>() + upper.iter().product::<f64>());
    let both = Solid::new([lower[1].max(upper[1]), lower[2] + upper[2]], volume, move |p| {
        in_lower(p) || in_upper(p)
    });
    let solid = both.around(move |point| !in_lower(point));
    Ok(Solid { mirrors: [true, true, false], is_alike_along_x_and_y: a1 == 1.0 && a2 == 1.0, ..solid })
}
