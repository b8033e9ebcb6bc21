//! Deciding together whether the devices get a job.

use std::ffi::OsString;

use tephrite_blas::placed;
use tephrite_core::internal::*;
use tephrite_core::placement::{Host, Place};
use tephrite_core::{Context, Device, Placement, Products, Scalar, notice};

use crate::grid::{fingerprint, from_every_rank};
use crate::resident::Plan;
use crate::{Grid, Job, is_unanimous};

/// What a rank tells the others.
#[derive(Clone, Copy)]
struct Claim {
    /// Zero if it has none.
    device: u64,
    /// What it needs of the device's memory, with the margin for its driver.
    bytes: u64,
}

/// The plan and the context for it, if every rank's device gains and has the room, beside the other ranks that use it.
pub(crate) fn admit<T: Scalar>(
    grid: &dyn Grid,
    cx: Option<&Context>,
    job: &Job<T>,
) -> Option<(Plan, Context)> {
    let usable = cx.and_then(|cx| cx.device_for::<T>().map(|device| (cx, device)));
    let forced =
        cx.and_then(|cx| cx.settings().forced_width().inspect_err(|error| notice!("{error}")).ok()?);
    let widths = from_every_rank(grid, [job.plan(forced).width as u64]);
    let plan = job.plan(widths.iter().map(|&[width]| width as usize).min());

    let own = usable.map_or([0; 2], |(cx, device)| {
        let margin = cx.available_device_bytes().saturating_sub(cx.queue().room());
        [identity(device), (plan.entries() * size_of::<T>()) as u64 + margin]
    });
    let claims: Vec<_> =
        from_every_rank(grid, own).into_iter().map(|[device, bytes]| Claim { device, bytes }).collect();
    let (cx, device) = usable?;
    if claims.iter().any(|claim| claim.device == 0) {
        notice!("another rank has no device, so the CPUs get what the ranks do together");
        return None;
    }

    // The ranks that share a device are weighed as one, with all their cores.
    let (sharers, bytes) = demand_on(own[0], &claims);
    let host = cx.settings().host.unwrap_or_else(Host::own);
    let together = cx.queue().adjusted(|settings| {
        settings.host = Some(Host { cores: host.cores * sharers, ..host });
        // A demand for a sound device holds, whatever this rank's room: that is judged below.
        settings.must_finish &= cx.queue().gpu_for::<T>().is_some_and(|gpu| gpu.has_failed());
    });
    let gains = placed::<T, _>(&together, job.work_of(sharers, plan), Ok) == Ok(Place::Device);
    let fits = bytes <= device.memory() && own[1] <= cx.available_device_bytes();
    if gains && !fits {
        notice!("{} has too little memory for its ranks' shares, so the CPUs get the work", device.name());
    }
    let cx = cx.adjusted(|settings| {
        // No rank may turn to its CPU by itself.
        (settings.placement, settings.must_finish) = (Some(Placement::Device), false);
        // Emulation takes what workspace it finds, and could leave the other ranks none.
        if sharers > 1 && settings.products.unwrap_or_default() == Products::Auto {
            settings.products = Some(Products::Native);
        }
    });
    is_unanimous(grid, (gains && fits).then_some(())).then_some((plan, cx))
}

/// How many ranks use a device, and the bytes that they need.
fn demand_on(device: u64, claims: &[Claim]) -> (usize, u64) {
    let sharing = claims.iter().filter(|claim| claim.device == device);
    sharing.fold((0, 0), |(ranks, bytes), claim| (ranks + 1, bytes + claim.bytes))
}

/// Tells a device from all others in a cluster. Where two are wrongly told apart, allocating shows the lack of memory.
fn identity(device: &Device) -> u64 {
    // Schedulers hide GPUs from a rank by these, and each rank may then call another one its first.
    let hiding = ["CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL", "ZE_AFFINITY_MASK"];
    let visible: [Option<OsString>; 4] = hiding.map(std::env::var_os);
    let machine =
        std::fs::read("/proc/sys/kernel/random/boot_id").or_else(|_| std::fs::read("/etc/hostname"));
    fingerprint((machine.unwrap_or_default(), visible, device.index(), device.name())) | 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_ranks_of_one_device_add_up() {
        let claims = [(1, 10), (3, 200), (1, 30), (1, 0)].map(|(device, bytes)| Claim { device, bytes });
        assert_eq!([1, 3].map(|device| demand_on(device, &claims)), [(3, 40), (1, 200)]);
    }
}
