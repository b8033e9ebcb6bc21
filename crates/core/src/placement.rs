//! The one rule that says where work on host memory runs: a model of its time in each place.

use crate::profile::Profile;
use crate::{Placement, Precision, Scalar, threads};

/// With room for fewer columns, streaming is all launches and no arithmetic.
const FEWEST_STREAMED_COLUMNS: f64 = 48.0;

/// Where work runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// On the CPU.
    Host,
    /// On the device, which holds all of it at once.
    Device,
    /// On the device, through which it passes in parts.
    Streamed,
}

/// The CPU code that the device has to beat.
#[derive(Clone, Copy, Debug)]
pub struct Host {
    /// The threads that it may use.
    pub cores: usize,
    /// The seconds that each column of a factorization adds.
    pub column_seconds: f64,
    /// The bytes a second at which the columns of LDL read their panel. More cores do not raise it.
    pub ldl_bandwidth: f64,
}

/// What a call does, as far as that tells which kernels it will need.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Routine {
    /// LU, and solves with its factors.
    Lu,
    /// The same for Cholesky.
    Cholesky,
    /// QR, and what follows from its reflectors.
    Qr,
}

/// A call, as far as its time and memory go. It starts with [`Work::new`].
#[derive(Clone, Copy, Debug)]
pub struct Work {
    /// That of the arithmetic.
    pub precision: Precision,
    /// What it is, if its kernels are to be compiled side by side at its first use.
    pub routine: Option<Routine>,
    flops: f64,
    element_bytes: f64,
    /// What the device must hold to take it whole.
    held: f64,
    /// What goes up and down if it does.
    moved: f64,
    /// How many columns are factored, one after the other.
    columns: f64,
    /// Whether the pivots are symmetric, so that each column reads all of its panel so far.
    is_ldl: bool,
    /// The bytes that products with vectors read, whose pace is that of memory.
    swept: f64,
    /// The length of the columns that pass through the device, if the work can be streamed.
    streamed_rows: Option<f64>,
    /// The bytes of each of its independent parts, if it has such.
    part: Option<f64>,
    is_on_device: bool,
}

impl Host {
    /// One core's GEMM, in double-precision flop/s.
    const CORE_FLOPS: f64 = 40e9;
    /// The share of that which a factorization of an order near 1000 reaches.
    const FACTORING_EFFICIENCY: f64 = 0.25;
    /// The bytes a second that one core packs for the link.
    const CORE_PACKING: f64 = 4e9;
    /// The bytes a second that one core reads in a product with a vector.
    const CORE_BANDWIDTH: f64 = 8e9;
    /// The width of an LDL panel.
    pub const LDL_WIDTH: usize = 64;

    /// Tephrite's own routines. On one core, LDL overtakes LU near order 2000, or 1000 in complex numbers.
    pub fn own() -> Self {
        Self { cores: threads::count(), column_seconds: 2e-6, ldl_bandwidth: 2e9 }
    }

    /// A tuned BLAS and LAPACK with this many threads, to which the model leans, as the program had it anyway.
    pub const fn library(cores: usize) -> Self {
        Self { cores, column_seconds: 0.0, ldl_bandwidth: 15e9 }
    }
}

impl Work {
    /// The least time that any device needs for a call on host memory.
    const LEAST_CALL_SECONDS: f64 = 400e-6;

    /// So many multiplications with their additions, on so many elements, all of which go up to the device.
    #[inline]
    pub fn new<T: Scalar>(multiplications: f64, elements: f64) -> Self {
        let element_bytes = size_of::<T>() as f64;
        Self {
            precision: T::PRECISION,
            routine: None,
            flops: multiplications * if T::PRECISION.is_complex() { 8.0 } else { 2.0 },
            element_bytes,
            held: elements * element_bytes,
            moved: elements * element_bytes,
            columns: 0.0,
            is_ldl: false,
            swept: 0.0,
            streamed_rows: None,
            part: None,
            is_on_device: false,
        }
    }

    /// The product of an `m` x `k` and a `k` x `n` matrix, added to a third.
    #[inline]
    pub fn product<T: Scalar>(m: usize, n: usize, k: usize) -> Self {
        let (rows, (m, n, k)) = (m.min(n), (m as f64, n as f64, k as f64));
        Self::new::<T>(m * n * k, m * k + k * n + m * n).returning(m * n).streaming(rows)
    }

    /// LU of a matrix of this shape, or with a `share` of its arithmetic another factorization or an inverse.
    #[inline]
    pub fn factorization<T: Scalar>((rows, cols): (usize, usize), share: f64) -> Self {
        let (long, short) = (rows.max(cols) as f64, rows.min(cols) as f64);
        let work = Self::new::<T>(share * short * short * (long - short / 3.0) / 2.0, long * short);
        Self { columns: short, ..work.returning(long * short) }
    }

    /// LDL of one triangle of this order, which cannot be streamed.
    #[inline]
    pub fn ldl<T: Scalar>(order: usize) -> Self {
        let work = Self::factorization::<T>((order, order), 0.5);
        let panels = 4 * order * (order / 32).clamp(32, 256);
        Self { is_ldl: true, moved: work.moved / 2.0, ..work.with_workspace(panels as f64) }
    }

    /// The eigenvalues of a Hermitian matrix of this order, and so many of its vectors. It cannot be streamed.
    #[inline]
    pub fn eigen<T: Scalar>(order: usize, vectors: usize) -> Self {
        /// A column is met in both reductions and in every merge, which together take as long as so many of LU's.
        const MEETINGS: f64 = 6.0;
        let (n, m) = (order as f64, vectors as f64);
        let merges = if vectors > 0 { n * n } else { 0.0 };
        let work = Self::new::<T>(n * n * (n + 3.5 * m), n * n).returning(n * m);
        Self { columns: MEETINGS * n, ..work.with_workspace(n * n / 4.0 + merges.max(2.0 * n * m)) }
    }

    /// [`Work::eigen`] for a generalized problem, which first factors `B` and applies the factor to `A`.
    #[inline]
    pub fn generalized_eigen<T: Scalar>(order: usize, vectors: usize) -> Self {
        let work = Self::eigen::<T>(order, vectors).then(Self::factorization::<T>((order, order), 4.0));
        work.with_workspace((order * order) as f64)
    }

    /// The singular values of a matrix, and so many of its left and right vectors.
    #[inline]
    pub fn svd<T: Scalar>((rows, cols): (usize, usize), [left, right]: [usize; 2]) -> Self {
        if rows < cols {
            return Self::svd::<T>((cols, rows), [right, left]);
        }
        let (m, n) = (rows as f64, cols as f64);
        let results = m * left as f64 + n * right as f64;
        // Each side of the square part is as much work as an eigenproblem.
        let [one, other] = [left, right].map(|count| Self::eigen::<T>(cols, count.min(cols)));
        let through_qr = if rows > cols { m * n * (n + 2.0 * left as f64) } else { 0.0 };
        let work = Self::new::<T>(through_qr, m * n).returning(results);
        let squares = if results > 0.0 { 5.0 } else { 0.25 } + f64::from(rows > cols);
        let (flops, columns) = (work.flops + one.flops + other.flops, one.columns + other.columns);
        Self { flops, columns, ..work.with_workspace(results + squares * n * n + m * n / 8.0) }
    }

    /// QR of a matrix of this shape, or forming as much of its Q.
    #[inline]
    pub fn qr<T: Scalar>(shape: (usize, usize)) -> Self {
        let (rows, cols) = (shape.0 as f64, shape.1 as f64);
        let blocks = (rows + cols) * (rows.min(cols) / 8.0).min(1024.0);
        Self::factorization::<T>(shape, 2.0).of(Routine::Qr).with_workspace(blocks)
    }

    /// Applying `count` reflectors of this length to so many columns.
    #[inline]
    pub fn reflecting<T: Scalar>((length, count): (usize, usize), columns: usize) -> Self {
        let (rows, count, columns) = (length as f64, count as f64, columns as f64);
        let work = Self::new::<T>((2.0 * rows - count) * count * columns, rows * (count + columns));
        work.returning(rows * columns).with_workspace((rows + 2.0 * columns) * count.min(512.0))
    }

    /// Least squares by QR, or for a wide matrix the least norm, with so many right-hand sides.
    #[inline]
    pub fn least_squares<T: Scalar>((rows, cols): (usize, usize), sides: usize) -> Self {
        let tall = (rows.max(cols), rows.min(cols));
        Self::qr::<T>(tall).then(Self::reflecting::<T>(tall, sides))
    }

    /// QR with column pivoting, in which each column reads all that are left.
    #[inline]
    pub fn pivoted_qr<T: Scalar>(shape: (usize, usize)) -> Self {
        /// A column takes three launches, which last as long as so many of LU's columns.
        const LAUNCHES: f64 = 8.0;
        let work = Self::factorization::<T>(shape, 2.0).with_workspace(40.0 * shape.1 as f64);
        let swept = work.flops / if T::PRECISION.is_complex() { 16.0 } else { 4.0 } * work.element_bytes;
        Self { columns: LAUNCHES * work.columns, swept, ..work }
    }

    /// The same, with so many elements to come back down.
    #[inline]
    #[must_use]
    pub fn returning(self, elements: f64) -> Self {
        Self { moved: self.moved + elements * self.element_bytes, ..self }
    }

    /// The same, with so many more elements on the device that never travel.
    #[inline]
    #[must_use]
    pub fn with_workspace(self, elements: f64) -> Self {
        Self { held: self.held + elements * self.element_bytes, ..self }
    }

    /// The same for work that can pass through a device in columns of this length.
    #[inline]
    #[must_use]
    pub fn streaming(self, rows: usize) -> Self {
        Self { streamed_rows: Some(rows as f64), ..self }
    }

    /// The same for work that consists of independent parts of so many elements.
    #[inline]
    #[must_use]
    pub fn in_parts(self, elements: f64) -> Self {
        Self { part: Some(elements * self.element_bytes), ..self }
    }

    /// The same for work whose operands may lie on the device already, where it then runs if there is room.
    #[inline]
    #[must_use]
    pub fn on_device(self, is_on_device: bool) -> Self {
        Self { is_on_device, ..self }
    }

    /// The same, with the kernels of this routine.
    #[inline]
    #[must_use]
    pub fn of(self, routine: Routine) -> Self {
        Self { routine: Some(routine), ..self }
    }

    /// This and then `other`, on the same operands.
    #[inline]
    #[must_use]
    pub fn then(self, other: Self) -> Self {
        let (held, moved) = (self.held.max(other.held), self.moved.max(other.moved));
        Self { flops: self.flops + other.flops, columns: self.columns + other.columns, held, moved, ..self }
    }

    /// The bytes that the device must hold to take it whole.
    pub fn bytes(&self) -> u64 {
        self.held as u64
    }

    /// The floating-point operations.
    pub fn flops(&self) -> f64 {
        self.flops
    }

    /// Whether an operand lies on the device.
    pub fn is_on_device(&self) -> bool {
        self.is_on_device
    }

    /// Whether even one core would be done before any device had started.
    #[inline]
    pub fn is_slight(&self) -> bool {
        self.flops <= Self::LEAST_CALL_SECONDS * Host::CORE_FLOPS * Host::FACTORING_EFFICIENCY
    }

    /// Whether the best device known would gain. If not, none need be opened.
    pub fn may_gain(&self, host: Host) -> bool {
        let mut best = Profile::of_family(crate::DeviceKind::Gpu, Some((9, 0)));
        best.rates.unit_flops = [f64::INFINITY; 2];
        Place::choose(&best, host, u64::MAX, *self, Placement::Auto) != Place::Host
    }

    fn host_seconds(&self, host: Host) -> f64 {
        let lanes = if self.precision.is_double() { 1.0 } else { 2.0 };
        let efficiency = if self.columns > 0.0 { Host::FACTORING_EFFICIENCY } else { 1.0 };
        self.flops / (host.cores as f64 * Host::CORE_FLOPS * lanes * efficiency)
            + self.columns * host.column_seconds
            + self.swept / (host.cores as f64 * Host::CORE_BANDWIDTH)
            + self.reread_bytes(Host::LDL_WIDTH) / host.ldl_bandwidth
    }

    /// What the columns of LDL read from panels of this width.
    fn reread_bytes(&self, width: usize) -> f64 {
        let entries = self.columns.powi(2) * self.columns.min(width as f64) / 4.0;
        if self.is_ldl { entries * self.element_bytes } else { 0.0 }
    }

    /// The time that it is likely to take in the place that [`Place::choose`] gives it.
    pub fn seconds(&self, profile: &Profile, host: Host, room: u64, placement: Placement) -> f64 {
        match (Place::choose(profile, host, room, *self, placement), self.streamed_bytes(room)) {
            (Place::Host, _) => self.host_seconds(host),
            (Place::Streamed, Some(moved)) => self.device_seconds(profile, host, moved),
            _ if self.bytes() > room => f64::INFINITY,
            _ => self.device_seconds(profile, host, if self.is_on_device { 0.0 } else { self.moved }),
        }
    }

    fn device_seconds(&self, profile: &Profile, host: Host, moved: f64) -> f64 {
        let rates = &profile.rates;
        rates.call_seconds
            + self.columns * if self.is_ldl { rates.ldl_column_seconds } else { rates.column_seconds }
            + (self.swept + self.reread_bytes(2 * profile.blocks.ldl_depth.0))
                / (profile.units as f64 * rates.unit_bandwidth)
            + moved / rates.link.min(host.cores as f64 * Host::CORE_PACKING)
            + self.flops / profile.flops(self.precision)
    }

    fn columns_in(&self, room: u64) -> Option<f64> {
        Some(room as f64 / (self.streamed_rows? * self.element_bytes).max(1.0))
    }

    /// What passes the link when the device has only `room`: each element serves once for each column that is there.
    fn streamed_bytes(&self, room: u64) -> Option<f64> {
        if let Some(part) = self.part {
            return (2.0 * part <= room as f64).then_some(self.moved);
        }
        let columns = self.columns_in(room)?;
        let side = (room as f64 / self.element_bytes).sqrt() / 2.0;
        // A product can be cut both ways, and a factorization only into columns.
        let uses = if self.columns > 0.0 { columns } else { columns.max(side) };
        let multiplications = self.flops / if self.precision.is_complex() { 8.0 } else { 2.0 };
        Some(self.moved + multiplications / uses * self.element_bytes)
    }
}

impl Place {
    /// The quickest place that `placement` allows, on a device with `room` bytes to plan with.
    ///
    /// A device that is a CPU is there only because it was asked for by name, and so gets all work that it can hold.
    pub fn choose(profile: &Profile, host: Host, room: u64, work: Work, placement: Placement) -> Self {
        let is_demanded = placement == Placement::Device;
        let (place, moved) = match work.streamed_bytes(room) {
            // Much of what it needs is there already, and only trying tells whether the rest fits.
            _ if work.is_on_device && work.held > 0.0 => return Self::Device,
            _ if work.held == 0.0 || placement == Placement::Host => return Self::Host,
            _ if work.bytes() <= room => (Self::Device, work.moved),
            Some(moved) => (Self::Streamed, moved),
            // It will be refused for lack of memory.
            None if is_demanded => return Self::Device,
            None => return Self::Host,
        };
        let gains =
            || !work.is_slight() && work.device_seconds(profile, host, moved) < work.host_seconds(host);
        let is_cramped = place == Self::Streamed
            && work.columns_in(room).is_some_and(|columns| columns < FEWEST_STREAMED_COLUMNS);
        if is_demanded || !is_cramped && (profile.limits.is_serial || gains()) { place } else { Self::Host }
    }
}

#[cfg(test)]
mod tests {
    use super::Place::{Device, Streamed};
    use super::*;
    use crate::DeviceKind;

    const SIXTEEN: Host = Host { cores: 16, column_seconds: 2e-6, ldl_bandwidth: 2e9 };
    const AMPLE: u64 = 64 << 30;

    fn family(capability: (u32, u32)) -> Profile {
        Profile::of_family(DeviceKind::Gpu, Some(capability))
    }

    fn lu<T: Scalar>(order: usize) -> Work {
        Work::factorization::<T>((order, order), 1.0).streaming(order)
    }

    fn auto(profile: &Profile, room: u64, work: Work) -> Place {
        Place::choose(profile, SIXTEEN, room, work, Placement::Auto)
    }

    #[test]
    fn a_fast_gpu_gets_large_work_that_repays_its_transfers() {
        let h100 = family((9, 0));
        assert_eq!([100, 2000].map(|order| auto(&h100, AMPLE, lu::<f64>(order))), [Place::Host, Device]);
        let products = [(100, 100, 100), (8192, 8192, 8), (8192, 1, 8192), (2048, 2048, 2048)];
        let places = products.map(|(m, n, k)| auto(&h100, AMPLE, Work::product::<f64>(m, n, k)));
        assert_eq!(places, [Place::Host, Place::Host, Place::Host, Device]);
    }

    #[test]
    fn a_slow_gpu_gets_only_what_it_does_faster() {
        let laptop = Profile { units: 20, ..family((8, 6)) };
        assert_eq!(auto(&laptop, AMPLE, lu::<f64>(8000)), Place::Host);
        assert_eq!(auto(&laptop, AMPLE, lu::<f32>(8000)), Device);
        let two_cores = Host { cores: 2, ..SIXTEEN };
        assert_eq!(Place::choose(&laptop, two_cores, AMPLE, lu::<f64>(8000), Placement::Auto), Device);

        let mut integrated = Profile::of_family(DeviceKind::Gpu, None);
        (integrated.units, integrated.rates.unit_flops) = (24, [1e10, 2e9]);
        for order in [200, 2000, 20_000] {
            assert_eq!(auto(&integrated, AMPLE, lu::<f32>(order)), Place::Host);
        }
    }

    #[test]
    fn what_does_not_fit_is_streamed_while_that_gains() {
        let h100 = family((9, 0));
        let places = [9 << 30, 2 << 30, 1 << 20, 0].map(|room| auto(&h100, room, lu::<f64>(32768)));
        assert_eq!(places, [Device, Streamed, Place::Host, Place::Host]);
        let whole_only = Work::factorization::<f64>((32768, 32768), 2.0);
        assert_eq!(auto(&h100, 2 << 30, whole_only), Place::Host);
        assert_eq!(Place::choose(&h100, SIXTEEN, 2 << 30, whole_only, Placement::Device), Device);
    }

    #[test]
    fn a_placement_holds_at_every_size() {
        let h100 = family((9, 0));
        for order in [1, 200, 20_000] {
            let place = |placement, work| Place::choose(&h100, SIXTEEN, AMPLE, work, placement);
            assert_eq!(place(Placement::Device, lu::<f64>(order)), Device);
            assert_eq!(place(Placement::Host, lu::<f64>(order)), Place::Host);
            assert_eq!(place(Placement::Host, lu::<f64>(order).on_device(true)), Device);
        }
        assert_eq!(auto(&Profile::of_family(DeviceKind::Cpu, None), AMPLE, lu::<f64>(2)), Device);
    }

    #[test]
    fn ldl_beats_lu_only_where_the_arithmetic_outweighs_its_panels() {
        let ldl_wins = |order, room| {
            let seconds = |work: Work| work.seconds(&family((9, 0)), SIXTEEN, room, Placement::Auto);
            seconds(Work::ldl::<crate::Complex64>(order)) < seconds(lu::<crate::Complex64>(order))
        };
        assert_eq!([100, 4096, 32768].map(|order| ldl_wins(order, AMPLE)), [false, false, true]);
        assert!(!ldl_wins(32768, 8 << 30), "only LU can be streamed");
    }

    #[test]
    fn no_device_is_opened_for_what_none_would_speed_up() {
        assert!(!lu::<f64>(100).may_gain(SIXTEEN) && !Work::product::<f64>(9000, 1, 9000).may_gain(SIXTEEN));
        assert!(lu::<f64>(2000).may_gain(Host::library(16)));
    }
}
