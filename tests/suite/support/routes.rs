//! The ways that a factorization can go.

use tephrite::{CholeskyOptions, LdlOptions, LuOptions, Panel, PanelBackend};

use super::{Target, device, targets};

#[derive(Clone, Copy, Debug)]
pub struct Route {
    pub target: &'static Target,
    pub panel: Panel,
    pub backend: PanelBackend,
    pub block_size: Option<usize>,
}

/// Each kind of panel on each target, at the default block size.
pub fn routes() -> impl Iterator<Item = Route> + Clone {
    targets().iter().flat_map(|target| {
        let panels: &[_] = match target.device() {
            Some(_) => &[Panel::Auto, Panel::Cpu, Panel::Gpu],
            None => &[Panel::Auto],
        };
        panels.iter().map(move |&panel| Route::new(target, panel))
    })
}

/// An order that takes seconds to check, and the few routes that are worth that.
pub fn largest_case() -> (usize, [Route; 2]) {
    (
        if device().is_gpu() { 4999 } else { 601 },
        [Panel::Cpu, Panel::Gpu].map(|panel| Route::new(device(), panel)),
    )
}

macro_rules! options {
    ($name:ident, $options:ident) => {
        pub fn $name(self) -> $options {
            let options = $options::default().panel(self.panel).panel_backend(self.backend);
            self.block_size.into_iter().fold(options, $options::block_size)
        }
    };
}

impl Route {
    pub fn new(target: &'static Target, panel: Panel) -> Self {
        Self { target, panel, backend: PanelBackend::Native, block_size: None }
    }

    pub fn blocked(self, block_size: usize) -> Self {
        Self { block_size: Some(block_size), ..self }
    }

    /// This route, and the same with blocks so narrow that small matrices take several steps.
    pub fn and_blocked(self) -> [Self; 2] {
        [self, self.blocked(32)]
    }

    options!(lu, LuOptions);
    options!(cholesky, CholeskyOptions);
    options!(ldl, LdlOptions);
}
