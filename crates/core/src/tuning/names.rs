//! The parameters that a tuning file may set, as `docs/tuning.md` lists them. Every other name is internal.

use super::Verdict;
use crate::{Device, require};

#[derive(Clone, Copy)]
enum Values {
    Between(usize, usize),
    PowersOfTwo(usize, usize),
    /// Powers of two, and no more than a work-group of the device has.
    Threads(usize, usize),
    Any,
}

/// What a name, without its precision, may be set to.
fn values_of(precision: char, name: &[&str]) -> Option<Values> {
    use Values::*;
    let values = match name {
        ["transpose", "tile"] => PowersOfTwo(8, 128),
        ["transpose", "threads"] => Threads(8, 1024),
        _ if precision == 'h' => return None,
        ["gemm", "gflops"] => Between(1, 10_000_000),
        ["gemm", "emulated", "warp_groups"] => Between(0, 1),
        ["gemm", path @ ("portable" | "tensor-core"), "large" | "small", field] => match (*path, *field) {
            ("tensor-core", _) if !"dz".contains(precision) => return None,
            (_, "tile_m" | "tile_n") => PowersOfTwo(8, 256),
            (_, "share_m" | "share_n") => PowersOfTwo(1, 64),
            ("portable", "depth") => PowersOfTwo(1, 32),
            (_, "depth") => Between(2, 8),
            (_, "per_unit") => Between(1, 64),
            _ => return None,
        },
        ["gemv", "n" | "t", "threads" | "lanes"] => Threads(1, 512),
        ["gemv", "n" | "t", "depth"] => PowersOfTwo(1, 16),
        ["gemv", "n" | "t", "groups_per_unit"] => Between(1, 4096),
        ["getrf" | "potrf", "emulated_blocks"] => Between(3, 64),
        ["getrf" | "potrf", "emulated_width"] => Between(512, 16384),
        ["getrf" | "potrf", "width_256_from" | "width_512_from" | "width_1024_from" | "width_2048_from"] => {
            Any
        }
        _ => return None,
    };
    "sdczh".contains(precision).then_some(values)
}

/// Judges one entry by itself. The kernels' launchers judge combinations.
pub(super) fn judge(device: &Device, name: &str, value: usize) -> Verdict {
    let mut letters = name.chars();
    let values = letters
        .next()
        .and_then(|precision| values_of(precision, &letters.as_str().split('.').collect::<Vec<_>>()));
    let (least, most) = match values.ok_or("there is no such parameter")? {
        Values::Any => return Ok(()),
        Values::Between(least, most) => {
            require!((least..=most).contains(&value), "it must be from {least} to {most}");
            return Ok(());
        }
        Values::PowersOfTwo(least, most) => (least, most),
        Values::Threads(least, most) => (least, most.min(device.max_group_size())),
    };
    require!(
        value.is_power_of_two() && (least..=most).contains(&value),
        "it must be a power of two from {least} to {most}"
    );
    Ok(())
}
