//! Finding out, once on each machine, whether a driver computes right and what it really allows.

use std::sync::Arc;

use serde_json::{Value, json};
use tephrite_kernels::{ANY_LAYOUT, GEMM_PORTABLE, LOCAL_TRIAL, POTRF, PRELUDE};

use super::cache::Entry;
use super::handles::RawContext;
use super::{Device, Gpu, part_code, test_switch};
use crate::internal::*;
use crate::profile::Profile;
use crate::{DeviceMatrix, Error, Launch, Matrix, Queue, Result};

/// No kernel is written for smaller work-groups.
const FEWEST_THREADS: usize = 32;

struct Verdict {
    /// What the driver got wrong.
    fault: Option<String>,
    most_threads: usize,
    has_large_local_memory: bool,
}

/// Where the verdict on one device and driver is kept.
pub(super) struct Record(Entry);

impl Record {
    pub fn of(device: &Device) -> Self {
        let posture = format!("{:?}", (device.kind(), device.compute_capability(), device.max_group_size()));
        let key = ["verdict", device.name(), device.driver(), &posture, PRELUDE];
        Self(Entry::for_key(&[&key, GEMM_PORTABLE.files, POTRF.files].concat()))
    }

    fn load(&self) -> Option<Verdict> {
        let stored: Value = serde_json::from_slice(&self.0.load()?).ok()?;
        Some(Verdict {
            fault: stored["fault"].as_str().map(String::from),
            most_threads: stored["most_threads"].as_u64()? as usize,
            has_large_local_memory: stored["has_large_local_memory"].as_bool()?,
        })
    }

    fn store(&self, Verdict { fault, most_threads, has_large_local_memory }: &Verdict) {
        let stored = json!({"fault": fault, "most_threads": most_threads, "has_large_local_memory": has_large_local_memory});
        self.0.store(stored.to_string().as_bytes());
    }

    /// Has later contexts keep to so many threads, as one kernel can run no more.
    pub fn lower_threads(&self, most_threads: usize) {
        if let Some(known) =
            self.load().filter(|known| (FEWEST_THREADS..known.most_threads).contains(&most_threads))
        {
            self.store(&Verdict { most_threads, ..known });
        }
    }
}

/// The device with the limits that hold for it, or an error that names its driver as faulty.
pub(super) fn examined(raw: &RawContext, mut device: Device, record: &Record) -> Result<Device> {
    let promised = Profile::of_family(device.kind(), device.compute_capability()).limits.static_local_bytes;
    // A card that stands in for another does so under the strictest driver.
    let is_strict = test_switch("CAPABILITY").is_some() && test_switch("LARGE_LOCAL_MEMORY").is_none();
    let promised = if is_strict { 0 } else { promised };
    if test_switch("TRUST").is_some() || device.traits.is_proven && promised == 0 {
        device.traits.has_large_local_memory = promised > 0;
        return Ok(device);
    }
    let refusal = |fault| format!("the driver {} of {} is refused: {fault}", device.driver(), device.name());
    let verdict = match record
        .load()
        .map_or_else(|| examine(raw, &device, promised).inspect(|v| record.store(v)), Ok)
    {
        // A failure to build or launch may pass, and is not kept.
        Err(Error::Device(fault)) | Ok(Verdict { fault: Some(fault), .. }) => {
            Err(Error::Device(refusal(fault)))
        }
        other => other,
    }?;
    device.max_group_size = verdict.most_threads;
    device.traits.has_large_local_memory = verdict.has_large_local_memory;
    Ok(device)
}

fn examine(raw: &RawContext, device: &Device, promised: usize) -> Result<Verdict> {
    tracing::debug!("examining the driver {}", device.driver());
    let mut device = device.clone();
    while device.max_group_size >= FEWEST_THREADS {
        // Its own memory and queues leave no mark on a caller's cap or trace.
        let gpu = Arc::new(Gpu::unexamined(raw.retained()?, device.clone(), None)?);
        let queue = Queue::on_device(gpu.clone(), None)?;
        let fault = match if device.traits.is_proven { Ok(None) } else { first_fault(&gpu, &queue) } {
            Err(Error::Device(_)) if gpu.refused_threads() > 0 => {
                device.max_group_size = gpu.refused_threads().min(device.max_group_size / 2);
                continue;
            }
            fault => fault?.map(String::from),
        };
        let has_large_local_memory = promised > 0
            && match grants_local_memory(&gpu, &queue, promised) {
                Err(Error::Device(_)) => false,
                granted => granted?,
            };
        return Ok(Verdict { fault, most_threads: device.max_group_size, has_large_local_memory });
    }
    Err(Error::Device(format!("its work-groups have fewer than {FEWEST_THREADS} threads")))
}

fn first_fault(gpu: &Gpu, queue: &Queue) -> Result<Option<&'static str>> {
    if !multiplies_right(gpu, queue)? {
        return Ok(Some("it gets a matrix product wrong"));
    }
    Ok((!(factors_right(gpu, queue, 4)? && factors_right(gpu, queue, usize::MAX)?))
        .then_some("it gets a Cholesky factorization wrong"))
}

/// Small whole numbers, whose products are exact.
fn whole(row: usize, col: usize) -> f32 {
    ((7 * row + 3 * col + row * col) % 5) as f32 - 2.0
}

fn upload(queue: &Queue, order: usize, entry: impl Fn(usize, usize) -> f32) -> Result<DeviceMatrix<f32>> {
    let mut copy = DeviceMatrix::scratch(queue, order, order)?;
    queue.copy(&Matrix::from_fn(order, order, entry)?, &mut copy).map(|()| copy)
}

/// Two work-groups share out tiles of every kind, whole and cut.
fn multiplies_right(gpu: &Gpu, queue: &Queue) -> Result<bool> {
    const ORDER: usize = 300;
    let tiling = gpu.profile().blocks.portable[0][1];
    let layout = |along_depth| if gpu.is_serial() { ANY_LAYOUT } else { along_depth };
    let mut defines = vec![("TILE_M", tiling.tile.0), ("TILE_N", tiling.tile.1), ("BAND", 8), ("MASKED", 0)];
    defines.extend([("BATCHED", 1), ("A_ALONG_DEPTH", layout(0)), ("B_ALONG_DEPTH", layout(1))]);
    defines.extend(tiling.portable_defines(size_of::<f32>(), gpu.device().local_memory()));
    let (kernel, counter, groups) = (gpu.kernel::<f32>(&GEMM_PORTABLE, &defines)?, queue.counters(1)?, 2u32);
    let (a, mut c) = (upload(queue, ORDER, whole)?, upload(queue, ORDER, whole)?);
    let launch = Launch::new(&kernel).value(1f32).reads_batch(a.view()).reads_batch(a.view());
    let launch = launch.value(2f32).writes_batch(c.view_mut()).value(part_code(None)).value(0u32);
    let launch = launch.counters(Some(&counter)).value(groups).value(0u32);
    // SAFETY: these are the arguments of `gemm_tiles.cl`, for column-major squares of one order.
    unsafe { launch.run(queue, groups as usize, tiling.workers().0 * tiling.workers().1) }?;
    let expected = |i, j| (0..ORDER).map(|k| whole(i, k) * whole(k, j)).sum::<f32>() + 2.0 * whole(i, j);
    Ok(c.to_host(queue)? == Matrix::from_fn(ORDER, ORDER, expected)?)
}

/// At this order, or the largest that one work-group takes.
fn factors_right(gpu: &Gpu, queue: &Queue, order: usize) -> Result<bool> {
    let side: usize = 1 << (gpu.group_size(if gpu.is_serial() { 64 } else { 256 }).ilog2() / 2);
    let defines =
        [("SIDE", side), ("PER", side / 2), ("SLAB", if gpu.is_serial() { 4 } else { side.min(8) })];
    let (kernel, order) = (gpu.kernel::<f32>(&POTRF, &defines)?, order.min(side * side / 2));
    let factor = |i: usize, j: usize| if i == j { 256.0 } else { whole(i, j) };
    let mut a = upload(queue, order, |i, j| (0..=i.min(j)).map(|k| factor(i, k) * factor(j, k)).sum())?;
    let mut status = DeviceMatrix::<u32>::cleared(queue, 1, 1)?;
    // SAFETY: these are the kernel's arguments, and the order is at most SIDE x PER.
    unsafe {
        Launch::new(&kernel).writes(&mut a).writes(&mut status).value(0u32).run(queue, 1, side * side)
    }?;
    let found = a.to_host(queue)?;
    let is_close = (0..order).all(|i| (0..=i).all(|j| (found[(i, j)] - factor(i, j)).abs() < 1e-2));
    Ok(is_close && status.to_host(queue)?.as_slice() == [0])
}

fn grants_local_memory(gpu: &Gpu, queue: &Queue, bytes: usize) -> Result<bool> {
    let kernel = gpu.kernel::<u32>(&LOCAL_TRIAL, &[("WORDS", bytes / 4), ("THREADS", FEWEST_THREADS)])?;
    let mut numbers = DeviceMatrix::<u32>::cleared(queue, FEWEST_THREADS, 1)?;
    // SAFETY: this is the kernel's argument, with a word for each thread.
    unsafe { Launch::new(&kernel).writes(&mut numbers).run(queue, 1, FEWEST_THREADS) }?;
    Ok(numbers.to_host(queue)?.into_vec().into_iter().eq(0..FEWEST_THREADS as u32))
}
