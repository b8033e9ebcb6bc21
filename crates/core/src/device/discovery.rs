//! Finding and choosing OpenCL devices.

use std::cmp::Reverse;
use std::sync::OnceLock;

use opencl3::device as cl;
use opencl3::error_codes::{CL_PLATFORM_NOT_FOUND_KHR, ClError, DLOPEN_RUNTIME_LOAD_FAILED};
use opencl3::platform::Platform;
use opencl3::types::cl_device_id;

use super::handles::During;
use super::test_switch;
use super::traits::{self, Maker, Traits};
use crate::{Error, Result, fork};

/// What kind of processor a device is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DeviceKind {
    /// A GPU or another accelerator.
    Gpu,
    /// The CPU, through a driver such as PoCL.
    Cpu,
}

/// An OpenCL device of this machine.
#[derive(Clone, Debug)]
pub struct Device {
    id: usize,
    index: usize,
    name: String,
    driver: String,
    kind: DeviceKind,
    memory: u64,
    shares_host_memory: bool,
    fp64: bool,
    compute_units: usize,
    local_memory: usize,
    pub(super) max_group_size: usize,
    compute_capability: Option<(u32, u32)>,
    pub(crate) traits: Traits,
}

#[derive(Clone, Default)]
struct Found {
    usable: Vec<Device>,
    /// A sentence for each of the others.
    passed_over: Vec<String>,
}

fn found() -> Result<Found> {
    // Loaders and drivers set themselves up in these first calls, and not all do so thread-safely.
    static FOUND: OnceLock<Result<Found>> = OnceLock::new();
    fork::note_opencl_use();
    if fork::has_lost_opencl() { Ok(Found::default()) } else { FOUND.get_or_init(discover).clone() }
}

/// Names each device that is not listed, and says why.
pub(crate) fn passed_over() -> Vec<String> {
    found().unwrap_or_default().passed_over
}

impl Device {
    /// Every usable device. The list is empty where there is no OpenCL library or no driver, and in a child that
    /// was forked after OpenCL had been used.
    pub fn all() -> Result<Vec<Self>> {
        Ok(found()?.usable)
    }

    /// The device that `selector` names: an index into [`all`](Self::all), or part of a name in any letter
    /// case. `host` gives `None`.
    pub fn select(selector: &str) -> Result<Option<Self>> {
        let selector = selector.trim();
        if selector.eq_ignore_ascii_case("host") {
            return Ok(None);
        }
        pick(Self::all()?, selector).map(Some)
    }

    /// The most capable device of a kind. The MPI ranks of one node take turns among it and its peers.
    pub(crate) fn best(kind: DeviceKind) -> Result<Option<Self>> {
        let of_kind = Self::all()?.into_iter().filter(|device| device.kind == kind);
        Ok(for_rank(of_kind.collect(), local_rank()))
    }

    /// A listed device, or a part of one that a caller has split off.
    pub(crate) fn with_id(id: cl_device_id) -> Result<Self> {
        if let Some(listed) = Self::all()?.into_iter().find(|device| device.id() == id) {
            return Ok(listed);
        }
        let part = cl::Device::new(id);
        let parent = part.parent_device().ok().filter(|parent| !parent.is_null());
        let parent =
            parent.ok_or_else(|| Error::NoSuchDevice("the queue's device cannot compile kernels".into()))?;
        let compute_units = part.max_compute_units().during("describing a sub-device")? as usize;
        Ok(Self { id: id as usize, compute_units, ..Self::with_id(parent)? })
    }

    /// The place in [`all`](Self::all).
    pub fn index(&self) -> usize {
        self.index
    }

    /// The name that the driver gives it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The OpenCL platform and the driver's version.
    pub fn driver(&self) -> &str {
        &self.driver
    }

    /// Whether it is a GPU or a CPU.
    pub fn kind(&self) -> DeviceKind {
        self.kind
    }

    /// The size of its memory in bytes.
    pub fn memory(&self) -> u64 {
        self.memory
    }

    /// Whether it computes in double precision.
    pub fn has_fp64(&self) -> bool {
        self.fp64
    }

    /// The number of multiprocessors or cores.
    pub fn compute_units(&self) -> usize {
        self.compute_units
    }

    /// The local memory of a work-group in bytes, as reported.
    pub fn local_memory(&self) -> usize {
        self.local_memory
    }

    /// The most threads in a work-group. A context's device may give fewer than the driver reports, if its kernels do.
    pub fn max_group_size(&self) -> usize {
        self.max_group_size
    }

    /// The compute capability, on NVIDIA's driver.
    pub fn compute_capability(&self) -> Option<(u32, u32)> {
        self.compute_capability
    }

    pub(crate) fn id(&self) -> cl_device_id {
        self.id as cl_device_id
    }

    /// Lets one device stand in for others: one without double precision, of the kind that takes other kernels, or
    /// an older one of NVIDIA's.
    pub(crate) fn disguised_for_tests(self) -> Self {
        let kind = match test_switch("DEVICE_KIND").as_deref() {
            Some("cpu") => DeviceKind::Cpu,
            Some("gpu") => DeviceKind::Gpu,
            _ => self.kind,
        };
        let older = test_switch("CAPABILITY").and_then(|text| {
            let (major, minor) = text.split_once('.')?;
            major.parse().ok().zip(minor.parse().ok())
        });
        let compute_capability = self.compute_capability.map(|own| older.map_or(own, |older| own.min(older)));
        Self { kind, compute_capability, fp64: self.fp64 && test_switch("HIDE_FP64").is_none(), ..self }
    }
}

/// This process's number among its job's on this node, or 0. Slurm comes last, as `mpirun` may run inside its jobs.
fn local_rank() -> usize {
    ["OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "MV2_COMM_WORLD_LOCAL_RANK", "SLURM_LOCALID"]
        .iter()
        .find_map(|name| std::env::var(name).ok()?.trim().parse().ok())
        .unwrap_or(0)
}

fn for_rank(mut devices: Vec<Device>, rank: usize) -> Option<Device> {
    devices.sort_by_key(|d| Reverse((!d.shares_host_memory, d.fp64, d.compute_units, d.memory)));
    let best = devices.first()?.clone();
    // Another driver may list the same card again, and a far weaker one would hold all the ranks back.
    devices.retain(|d| {
        (&d.driver, d.shares_host_memory, d.fp64) == (&best.driver, best.shares_host_memory, best.fp64)
            && 2 * d.compute_units >= best.compute_units
    });
    Some(devices.swap_remove(rank % devices.len()))
}

fn discover() -> Result<Found> {
    let platforms = match opencl3::platform::get_platforms() {
        Err(ClError(DLOPEN_RUNTIME_LOAD_FAILED | CL_PLATFORM_NOT_FOUND_KHR)) => Vec::new(),
        other => other.during("listing platforms")?,
    };
    let Found { mut usable, mut passed_over } = Found::default();
    // One broken driver must not hide the others' devices.
    for platform in platforms {
        for id in platform.get_devices(cl::CL_DEVICE_TYPE_ALL).unwrap_or_default() {
            let device = cl::Device::new(id);
            if usable.iter().any(|listed| listed.id() == id) || !device.available().unwrap_or(false) {
                continue;
            }
            match traits::obstacle(&device) {
                Some(obstacle) => passed_over
                    .push(format!("{} is not used: {obstacle}", device.name().unwrap_or_default().trim())),
                None => usable.extend(describe(&device, usable.len(), &platform)),
            }
        }
    }
    Ok(Found { usable, passed_over })
}

fn describe(device: &cl::Device, index: usize, platform: &Platform) -> Result<Device, ClError> {
    let is_cpu =
        device.dev_type()? & (cl::CL_DEVICE_TYPE_GPU | cl::CL_DEVICE_TYPE_CPU) == cl::CL_DEVICE_TYPE_CPU;
    let traits = Traits::of(device, platform, is_cpu);
    let capability =
        || device.compute_capability_major_nv().ok().zip(device.compute_capability_minor_nv().ok());
    Ok(Device {
        id: device.id() as usize,
        index,
        name: device.name()?.trim().to_owned(),
        driver: format!("{} {}", platform.name().unwrap_or_default(), device.driver_version()?),
        kind: if is_cpu { DeviceKind::Cpu } else { DeviceKind::Gpu },
        memory: device.global_mem_size()?,
        shares_host_memory: device.host_unified_memory().unwrap_or(false),
        fp64: device.extensions()?.split(' ').any(|extension| extension == "cl_khr_fp64"),
        compute_units: device.max_compute_units()? as usize,
        local_memory: device.local_mem_size()? as usize,
        max_group_size: device.max_work_group_size()?,
        compute_capability: (traits.maker == Maker::Nvidia).then(capability).flatten(),
        traits,
    })
}

fn pick(devices: Vec<Device>, selector: &str) -> Result<Device> {
    let wanted = selector.to_lowercase();
    let named = |text: &str| !wanted.is_empty() && text.to_lowercase().contains(&wanted);
    // A short number is an index; a longer one, such as 4090, is part of a name.
    let found = match selector.parse::<usize>() {
        Ok(index) if index < 100 => devices.get(index),
        _ => (devices.iter().find(|d| named(&d.name)))
            .or_else(|| devices.iter().find(|d| named(&d.driver)))
            .or_else(|| devices.iter().find(|d| named(&d.traits.other_names))),
    };
    found.cloned().ok_or_else(|| {
        let choices: String = devices.iter().map(|d| format!(", {} ({})", d.index, d.name)).collect();
        Error::NoSuchDevice(format!("no device matches {selector:?}; this machine has: host{choices}"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranks_take_turns_among_the_strong_cards_of_one_driver() {
        let listed =
            [("A", 8, false), ("A", 108, false), ("B", 108, false), ("A", 132, false), ("A", 200, true)];
        let card =
            |(index, (driver, compute_units, shares_host_memory)): (usize, (&str, usize, bool))| Device {
                id: index,
                index,
                name: String::new(),
                driver: driver.into(),
                kind: DeviceKind::Gpu,
                memory: 1 << 30,
                shares_host_memory,
                fp64: true,
                compute_units,
                local_memory: 0,
                max_group_size: 1,
                compute_capability: None,
                traits: Traits::default(),
            };
        let cards: Vec<_> = listed.into_iter().enumerate().map(card).collect();
        assert_eq!([0, 1, 2, 3].map(|rank| for_rank(cards.clone(), rank).unwrap().index), [3, 1, 3, 1]);
        assert!(for_rank(Vec::new(), 1).is_none());
    }
}
