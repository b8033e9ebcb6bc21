//! Running work where the placement rule puts it, and elsewhere if the device then lacks the memory.

use std::time::{Duration, Instant};

use tephrite_core::internal::*;
use tephrite_core::placement::{Host, Place, Work};
use tephrite_core::profile::Profile;
use tephrite_core::{DeviceKind, DeviceMatrix, Error, Placement, Queue, Result, Scalar, notice};

use crate::{Engine, Product};

/// The order of the products by which a device's speed is measured.
pub(crate) const MEASURED_ORDER: usize = 1024;

/// Has `run` do the work in the quickest place that the queue's settings allow, in its turn among the threads.
///
/// After [`Error::OutOfMemory`], `run` must have written nothing. It is then asked to stream the work, and at last to
/// give it to the CPU, unless the caller demanded the device. With `must_finish`, any failure leads to the CPU.
pub fn placed<T: Scalar, R>(queue: &Queue, work: Work, mut run: impl FnMut(Place) -> Result<R>) -> Result<R> {
    let Some(engine) = Engine::of::<T>(queue) else { return run(Place::Host) };
    let mut result = None;
    let mut keep = |place| run(place).map(|done| result = Some(done));
    engine.compiling_ahead(work, &mut || engine.place(work, |engine| engine.measure::<T>(), &mut keep))?;
    Ok(result.expect("the work has succeeded"))
}

/// The time that work is likely to take where [`placed`] would run it, for choosing between methods.
///
/// Its typical update is of this order and depth, which may be enough for emulation to gain.
pub fn likely_seconds<T: Scalar>(queue: &Queue, work: Work, (order, depth): (usize, usize)) -> f64 {
    let host = queue.settings().host.unwrap_or_else(Host::own);
    let Some(engine) = Engine::of::<T>(queue) else {
        return work.seconds(&Profile::of_family(DeviceKind::Cpu, None), host, 0, Placement::Host);
    };
    let (mut profile, placement) = engine.outlook(work, host, |engine| engine.measure::<T>());
    let speed = engine.emulation_speed::<T>((order, order), depth).unwrap_or(1.0);
    profile.rates.unit_flops = profile.rates.unit_flops.map(|flops| speed * flops);
    work.seconds(&profile, host, queue.room(), placement)
}

/// Gives notice that the CPU finishes what the device has failed to. Memory may come free again, but a device that
/// has failed otherwise is not trusted with more.
pub fn take_over(queue: &Queue, failure: &Error) {
    match (failure, queue.gpu_for::<f32>()) {
        (Error::Device(_), Some(gpu)) if !gpu.has_failed() => {
            gpu.set_failed(true);
            notice!("{failure}; the CPU takes over");
        }
        (Error::OutOfMemory { .. }, Some(gpu)) => note_lack_of_memory(gpu.device().name()),
        _ => {}
    }
}

/// One text serves for both ways out, so that a call that tries one after the other says it once.
fn note_lack_of_memory(device: &str) {
    notice!(
        "{device} has too little free memory for some work, which is tried in parts or on the CPU, as the placement allows"
    );
}

impl Engine<'_> {
    /// The profile to predict with, measured if that may matter, and the placement that is in force.
    fn outlook(&self, work: Work, host: Host, measure: fn(Engine) -> Result<f64>) -> (Profile, Placement) {
        let (gpu, settings, mut profile) = (self.gpu, self.queue.settings(), *self.gpu.profile());
        let placement = match settings.placement() {
            Placement::Device if !settings.must_finish => Placement::Device,
            _ if gpu.has_failed() => Placement::Host,
            placement => placement,
        };
        let is_open_question = placement == Placement::Auto && !work.is_on_device() && !gpu.is_serial();
        if is_open_question && work.may_gain(host) {
            profile = gpu.measured_profile(work.precision, || self.aside(measure)).unwrap_or(profile);
        }
        (profile, placement)
    }

    fn place(
        &self,
        work: Work,
        measure: fn(Engine) -> Result<f64>,
        run: &mut dyn FnMut(Place) -> Result<()>,
    ) -> Result<()> {
        let (gpu, settings) = (self.gpu, self.queue.settings());
        let host = settings.host.unwrap_or_else(Host::own);
        let (profile, placement) = self.outlook(work, host, measure);
        let choose = |room| Place::choose(&profile, host, room, work, placement);
        if choose(u64::MAX) == Place::Host {
            return run(Place::Host);
        }

        let turn = gpu.take_turn(work.bytes(), || settings.ensure_wanted())?;
        let room = self.queue.room();
        let mut place = match choose(room) {
            // It was demanded, but a call that must finish need not first fail.
            Place::Device if settings.must_finish && !work.is_on_device() && work.bytes() > room => {
                Place::Host
            }
            place => place,
        };
        if place == Place::Host {
            note_lack_of_memory(gpu.device().name());
        }
        while place != Place::Host {
            let failure = match run(place) {
                Err(failure @ Error::OutOfMemory { .. }) => failure,
                Err(failure @ Error::Device(_)) if settings.must_finish || gpu.refused_threads() > 0 => {
                    failure
                }
                outcome => return outcome,
            };
            // Another program holds some of the memory, and only trying tells how much.
            let may_stream = place == Place::Device && matches!(failure, Error::OutOfMemory { .. });
            let half = (work.bytes() / 2).min(self.queue.room());
            let in_parts = Place::choose(&profile, host, half, work.on_device(false), placement);
            place = if may_stream && in_parts == Place::Streamed {
                note_lack_of_memory(gpu.device().name());
                Place::Streamed
            } else if placement == Placement::Device && !settings.must_finish {
                return Err(failure);
            } else {
                take_over(self.queue, &failure);
                Place::Host
            };
        }
        drop(turn);
        run(Place::Host)
    }

    /// The flop/s of products, over a time long enough to get a fair share of a device that others use too.
    pub(crate) fn measure<T: Scalar>(self) -> Result<f64> {
        const ORDER: usize = MEASURED_ORDER;
        let square = || DeviceMatrix::<T>::cleared(self.queue, ORDER, ORDER);
        let (a, mut c) = (square()?, square()?);
        let mut time = |products: u32| {
            let start = Instant::now();
            (0..products)
                .try_for_each(|_| self.ordinary().multiply(Product::new(T::ONE, &a, &a, T::ZERO, &mut c)))?;
            self.queue.finish().map(|()| start.elapsed())
        };
        // The first compiles the kernel.
        let (_, mut products) = (time(1)?, 1);
        loop {
            let spent = time(products)?;
            if spent >= Duration::from_millis(10) {
                let flops = Work::product::<T>(ORDER, ORDER, ORDER).flops();
                return Ok(f64::from(products) * flops / spent.as_secs_f64());
            }
            products *= 4;
        }
    }
}
