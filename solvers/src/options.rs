//! What callers may choose about a factorization.

use std::fmt;
use std::sync::Arc;

use tephrite_blas::ComplexProduct;
use tephrite_core::{Error, Result};
use tephrite_host::PanelBackend;

/// Where panels are factored: the narrow column blocks of LU, and the diagonal blocks of Cholesky.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Panel {
    /// Whichever suits the device and the precision. A small matrix in host memory stays on the CPU altogether.
    #[default]
    Auto,
    /// On the CPU, while the device updates the rest.
    Cpu,
    /// On the device, with no round trip to the host.
    Gpu,
}

pub(crate) struct Callback<F: ?Sized>(pub Arc<F>);

impl<F: ?Sized> Clone for Callback<F> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<F: ?Sized> fmt::Debug for Callback<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Callback")
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Settings {
    pub panel: Panel,
    pub backend: PanelBackend,
    pub complex_product: ComplexProduct,
    pub progress: Option<Callback<dyn Fn(f64) + Send + Sync>>,
    pub cancel_when: Option<Callback<dyn Fn() -> bool + Send + Sync>>,
    pub block_size: Option<usize>,
    /// Whether updates may lose a third of their digits, as refinement is to follow.
    pub splits_products: bool,
}

impl Settings {
    pub fn ensure_wanted(&self) -> Result<()> {
        let is_cancelled = self.cancel_when.as_ref().is_some_and(|Callback(should_stop)| should_stop());
        if is_cancelled { Err(Error::Cancelled) } else { Ok(()) }
    }

    /// The block width, if the options or the environment force one.
    pub fn forced_width(&self) -> Result<Option<usize>> {
        let refuse = |what: String| Error::InvalidArgument(format!("{what} is not a positive whole number"));
        let text = std::env::var_os("TEPHRITE_BLOCK_SIZE").unwrap_or_default();
        match (self.block_size, text.to_string_lossy().trim()) {
            (Some(0), _) => Err(refuse("the block size 0".into())),
            (Some(width), _) => Ok(Some(width)),
            (None, "") => Ok(None),
            (None, text) => match text.parse() {
                Ok(width @ 1..) => Ok(Some(width)),
                _ => Err(refuse(format!("TEPHRITE_BLOCK_SIZE={text:?}"))),
            },
        }
    }
}

macro_rules! options {
    ($name:ident, $factorization:literal) => {
        #[doc = concat!("Options for ", $factorization, ". The defaults suit most uses.")]
        #[derive(Clone, Debug, Default)]
        pub struct $name(pub(crate) Settings);

        impl $name {
            /// Chooses where panels are factored. Anything but `Auto` uses the context's device at every size.
            #[must_use]
            pub fn panel(self, panel: Panel) -> Self {
                Self(Settings { panel, ..self.0 })
            }

            /// Forces the block width, and the use of the context's device at every size. This overrides
            /// `TEPHRITE_BLOCK_SIZE`.
            #[must_use]
            pub fn block_size(self, width: usize) -> Self {
                Self(Settings { block_size: Some(width), ..self.0 })
            }

            /// Chooses the code that factors panels on the CPU.
            #[must_use]
            pub fn panel_backend(self, backend: PanelBackend) -> Self {
                Self(Settings { backend, ..self.0 })
            }

            /// Chooses how the device forms large complex products.
            #[must_use]
            pub fn complex_product(self, complex_product: ComplexProduct) -> Self {
                Self(Settings { complex_product, ..self.0 })
            }

            /// Has `report` called now and then with the fraction of the arithmetic that is done, rising to 1.
            #[must_use]
            pub fn progress(self, report: impl Fn(f64) + Send + Sync + 'static) -> Self {
                Self(Settings { progress: Some(Callback(Arc::new(report))), ..self.0 })
            }

            /// Has `should_stop` asked after each block, on any thread. Once it says so, the call lets the device
            /// finish the few blocks that are queued, and returns [`Error::Cancelled`].
            #[must_use]
            pub fn cancel_when(self, should_stop: impl Fn() -> bool + Send + Sync + 'static) -> Self {
                Self(Settings { cancel_when: Some(Callback(Arc::new(should_stop))), ..self.0 })
            }
        }
    };
}

options!(LuOptions, "LU");
options!(CholeskyOptions, "Cholesky");
