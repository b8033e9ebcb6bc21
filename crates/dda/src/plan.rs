//! Choosing a solver by its memory and its predicted time.

use bytesize::ByteSize;
use tephrite::{Context, DeviceKind};

use crate::dense::{BLOCK_WAVES, PANEL_DIPOLES};
use crate::far_field::Layout;
use crate::solve::Survey;
use crate::{Error, Options, Problem, Result, Solver, work};

pub(crate) struct Plan {
    pub solver: Solver,
}

/// The bytes that a solver takes.
struct Needs {
    device: f64,
    host: f64,
}

impl Plan {
    pub fn new(
        cx: &Context,
        _problem: &Problem,
        options: &Options,
        survey: &Survey,
        grid: [usize; 3],
        dipoles: usize,
    ) -> Result<Self> {
        let (order, waves) = (3.0 * dipoles as f64, (2 * survey.frames.len()).min(BLOCK_WAVES) as f64);
        let far_field = Layout::new(grid, dipoles, survey.thetas.len() * survey.turns.len()).bytes();
        let panels = (0.15 * order).max(order.min(3.0 * PANEL_DIPOLES as f64));
        let needs = Needs {
            device: 16.0 * order * (order + panels + 2.0 * waves) + far_field,
            host: 16.0 * order * (7.0 * waves + 1.0),
        };
        needs.check(cx).map_err(|cause| Error::TooLarge(format!("the dense solver {cause}")))?;
        Ok(Self { solver: options.solver.unwrap_or(Solver::Dense) })
    }
}

impl Needs {
    /// The error completes a sentence about the solver.
    fn check(&self, cx: &Context) -> Result<(), String> {
        let (device, available) = (work::device(cx), cx.available_device_bytes());
        if let Some(device) = device.filter(|_| self.device > available as f64) {
            let (needed, name) = (amount(self.device), device.name());
            return Err(format!("needs {needed} on {name}, which has {}", amount(available as f64)));
        }
        let has_own_memory = device.is_some_and(|device| device.kind() == DeviceKind::Gpu);
        let bytes = self.host + if has_own_memory { 0.0 } else { self.device };
        tephrite_io::ensure_memory(bytes as u128).map_err(|error| format!("does not fit: {error}"))
    }
}

fn amount(bytes: f64) -> String {
    if bytes < u64::MAX as f64 { ByteSize(bytes as u64).to_string() } else { format!("{bytes:.1e} B") }
}
