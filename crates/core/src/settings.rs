//! The one set of settings. A context carries them, and a call's options take their place for that call.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;
use std::str::FromStr;
use std::sync::Arc;

use crate::placement::Host;
use crate::tally::Tally;
use crate::{Error, Result};

/// Where work on host memory runs. Work on device memory runs on the device.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Placement {
    /// Wherever it will be done first. If the device turns out to lack the memory, the CPU takes over.
    #[default]
    Auto,
    /// On the CPU.
    Host,
    /// On the context's device, at every size. What it can neither hold nor stream is [`Error::OutOfMemory`].
    Device,
}

/// The choice that an environment variable names, or else the default.
pub(crate) fn chosen_in<C: FromStr<Err = Error> + Default>(variable: &str) -> Result<C> {
    match std::env::var_os(variable).unwrap_or_default().to_string_lossy().trim() {
        "" => Ok(C::default()),
        text => text.parse().map_err(|error| Error::InvalidArgument(format!("{variable}: {error}"))),
    }
}

impl Placement {
    /// What `TEPHRITE_PLACEMENT` says, or else `Auto`.
    pub fn from_environment() -> Result<Self> {
        chosen_in("TEPHRITE_PLACEMENT")
    }
}

impl FromStr for Placement {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.trim().to_ascii_lowercase().as_str() {
            "auto" => Ok(Self::Auto),
            "host" => Ok(Self::Host),
            "device" => Ok(Self::Device),
            _ => Err(Error::InvalidArgument(format!("the placement {text:?} is not auto, host or device"))),
        }
    }
}

/// Where panels are factored: the narrow column blocks of LU and LDL, and the diagonal blocks of Cholesky.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Panel {
    /// Whichever suits the device and the precision.
    #[default]
    Auto,
    /// On the CPU, while the device updates the rest.
    Cpu,
    /// On the device, with no round trip to the host.
    Gpu,
}

/// Which code factors panels on the CPU. The updates between panels are Tephrite's own in either case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PanelBackend {
    /// Tephrite's vectorised, multi-threaded panels, which need no system library.
    #[default]
    Native,
    /// `?getrf` and `?potrf` of the system's LAPACK, for those who have a tuned one.
    ///
    /// It needs the cargo feature `lapack`, which links the library of that name, with 32-bit integers. That
    /// library chooses its own threads, and decides how subnormal and NaN pivots of LU are treated.
    #[cfg(feature = "lapack")]
    Lapack,
}

/// How complex matrices are multiplied.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ComplexProduct {
    /// Four real products for each complex one.
    #[default]
    Standard,
    /// Three, in the products that are large enough to gain: `blas::gemm_3m` has the error bound.
    ThreeM,
}

/// Whether the device forms floating-point products from exact products of bytes, which its tensor cores do faster.
///
/// A guard keeps every entry within the error bound of an ordinary product, and leaves the rest to the ordinary kernel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Products {
    /// Those that are large enough to gain on the device's family.
    #[default]
    Auto,
    /// None: all arithmetic is in floating point.
    Native,
    /// All that the guard passes, at any size and on any device.
    Emulated,
}

impl FromStr for Products {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.trim().to_ascii_lowercase().as_str() {
            "auto" => Ok(Self::Auto),
            "native" => Ok(Self::Native),
            "emulated" => Ok(Self::Emulated),
            _ => {
                Err(Error::InvalidArgument(format!("the products {text:?} are not auto, native or emulated")))
            }
        }
    }
}

/// What is in force for a call. `None` stands for what has not been chosen.
#[derive(Clone, Default)]
#[expect(missing_docs, reason = "the methods of `Options` say what each means")]
pub struct Settings {
    pub placement: Option<Placement>,
    pub panel: Option<Panel>,
    pub backend: Option<PanelBackend>,
    pub complex_product: Option<ComplexProduct>,
    pub products: Option<Products>,
    pub tally: Option<Arc<Tally>>,
    pub block_size: Option<usize>,
    pub rank_tolerance: Option<f64>,
    pub progress: Option<Arc<dyn Fn(f64) + Send + Sync>>,
    pub cancel_when: Option<Arc<dyn Fn() -> bool + Send + Sync>>,
    /// The CPU code that placement compares the device with, if it is not Tephrite's own.
    pub host: Option<Host>,
    /// Whether products may lose a third of their digits, as refinement is to follow.
    pub has_rough_products: bool,
    /// Whether products keep their running sums short, as a rank is to be told from rounding errors.
    pub has_short_sums: bool,
    /// Whether a mixed-precision solve stops as soon as LAPACK's `dsgesv` would.
    pub stops_as_lapack: bool,
    /// Whether a caller's operand has been written to, so that the CPU must take over after any failure of the device.
    pub must_finish: bool,
}

impl Settings {
    /// These, with whatever `chosen` has in their place.
    pub(crate) fn under(&self, chosen: &Self) -> Self {
        let is_hybrid = chosen.panel.is_some_and(|panel| panel != Panel::Auto);
        let implied = (is_hybrid && self.placement() == Placement::Auto).then_some(Placement::Device);
        Self {
            placement: chosen.placement.or(implied).or(self.placement),
            panel: chosen.panel.or(self.panel),
            backend: chosen.backend.or(self.backend),
            complex_product: chosen.complex_product.or(self.complex_product),
            products: chosen.products.or(self.products),
            tally: self.tally.clone(),
            block_size: chosen.block_size.or(self.block_size),
            rank_tolerance: chosen.rank_tolerance.or(self.rank_tolerance),
            progress: chosen.progress.clone().or_else(|| self.progress.clone()),
            cancel_when: chosen.cancel_when.clone().or_else(|| self.cancel_when.clone()),
            ..*self
        }
    }

    /// Where work on host memory is to run.
    pub fn placement(&self) -> Placement {
        self.placement.unwrap_or_default()
    }

    /// Whether anybody waits to be told of progress, or asked about cancelling.
    pub fn is_watched(&self) -> bool {
        self.progress.is_some() || self.cancel_when.is_some()
    }

    /// Fails if the caller has cancelled.
    pub fn ensure_wanted(&self) -> Result<()> {
        let is_cancelled = self.cancel_when.as_ref().is_some_and(|should_stop| should_stop());
        if is_cancelled { Err(Error::Cancelled) } else { Ok(()) }
    }

    /// Tells the caller that this fraction of the arithmetic is done.
    pub fn report(&self, fraction: f64) {
        self.progress.iter().for_each(|report| report(fraction));
    }

    /// Makes the reports those of a stage that spans these fractions of the whole. An empty one reports nothing.
    pub fn enter_stage(&mut self, Range { start, end }: Range<f64>) {
        let outer = self.progress.take().filter(|_| start < end);
        self.progress =
            outer.map(|report| Arc::new(move |done: f64| report(start * (1.0 - done) + end * done)) as _);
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

/// What the options of a call are for, which decides the methods that they have.
pub mod purpose {
    /// Every call in a context.
    #[derive(Clone, Debug)]
    pub enum Any {}
    /// LU, and the inverse of a triangle.
    #[derive(Clone, Debug)]
    pub enum Lu {}
    /// Cholesky.
    #[derive(Clone, Debug)]
    pub enum Cholesky {}
    /// LDL.
    #[derive(Clone, Debug)]
    pub enum Ldl {}
    /// QR and least squares.
    #[derive(Clone, Debug)]
    pub enum Qr {}
    /// Eigenvalues.
    #[derive(Clone, Debug)]
    pub enum Eigen {}
    /// The SVD.
    #[derive(Clone, Debug)]
    pub enum Svd {}

    /// Those whose panels the CPU can factor for the device.
    pub trait Hybrid {}

    impl Hybrid for Any {}
    impl Hybrid for Lu {}
    impl Hybrid for Cholesky {}
    impl Hybrid for Ldl {}
    impl Hybrid for Eigen {}
    impl Hybrid for Svd {}
}

/// How work is done and watched. The defaults suit most uses.
///
/// [`Context::with`](crate::Context::with) applies them to every call in a context. Those that a single call takes
/// override the context's, and have only the methods that mean something to it.
pub struct Options<For = purpose::Any>(pub(crate) Settings, PhantomData<For>);

/// [`Options`] for LU.
pub type LuOptions = Options<purpose::Lu>;
/// [`Options`] for Cholesky.
pub type CholeskyOptions = Options<purpose::Cholesky>;
/// [`Options`] for LDL, whose panels on the CPU are always Tephrite's own.
pub type LdlOptions = Options<purpose::Ldl>;
/// [`Options`] for QR and least squares.
pub type QrOptions = Options<purpose::Qr>;
/// [`Options`] for eigenvalues. With [`Panel::Cpu`], the CPU reduces the band and finds the tridiagonal's values.
pub type EigenOptions = Options<purpose::Eigen>;
/// [`Options`] for the SVD. With [`Panel::Cpu`], the CPU reduces the band and finds the bidiagonal's values.
pub type SvdOptions = Options<purpose::Svd>;

impl<For> Options<For> {
    fn changed(mut self, change: impl FnOnce(&mut Settings)) -> Self {
        change(&mut self.0);
        self
    }

    /// Chooses where work on host memory runs. This overrides `TEPHRITE_PLACEMENT`.
    #[must_use]
    pub fn placement(self, placement: Placement) -> Self {
        self.changed(|settings| settings.placement = Some(placement))
    }

    /// Forces the block width of factorizations. This overrides `TEPHRITE_BLOCK_SIZE`.
    #[must_use]
    pub fn block_size(self, width: usize) -> Self {
        self.changed(|settings| settings.block_size = Some(width))
    }

    /// Chooses how the device forms large complex products.
    #[must_use]
    pub fn complex_product(self, complex_product: ComplexProduct) -> Self {
        self.changed(|settings| settings.complex_product = Some(complex_product))
    }

    /// Chooses whether the device emulates products. This overrides `TEPHRITE_PRODUCTS`.
    #[must_use]
    pub fn products(self, products: Products) -> Self {
        self.changed(|settings| settings.products = Some(products))
    }

    /// Has `report` called now and then with the fraction of a call's arithmetic that is done, rising to 1.
    #[must_use]
    pub fn progress(self, report: impl Fn(f64) + Send + Sync + 'static) -> Self {
        self.changed(|settings| settings.progress = Some(Arc::new(report)))
    }

    /// Has `should_stop` asked often, on any thread. Once it says so, the call lets the device finish the
    /// few blocks that are queued, and returns [`Error::Cancelled`].
    #[must_use]
    pub fn cancel_when(self, should_stop: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        self.changed(|settings| settings.cancel_when = Some(Arc::new(should_stop)))
    }
}

impl<For: purpose::Hybrid> Options<For> {
    /// Chooses where panels are factored. Anything but `Auto` turns [`Placement::Auto`] into `Device`.
    #[must_use]
    pub fn panel(self, panel: Panel) -> Self {
        self.changed(|settings| settings.panel = Some(panel))
    }

    /// Chooses the code that factors panels on the CPU.
    #[must_use]
    pub fn panel_backend(self, backend: PanelBackend) -> Self {
        self.changed(|settings| settings.backend = Some(backend))
    }
}

impl QrOptions {
    /// Solves refuse a matrix whose smallest singular value is no more than this, once each column (each row, if it is
    /// wide) is scaled to length 1. Zero refuses only an exact zero on the diagonal of `R`, as LAPACK's `gels` does.
    ///
    /// The default is the size of the factorization's rounding errors.
    #[must_use]
    pub fn rank_tolerance(self, tolerance: f64) -> Self {
        self.changed(|settings| settings.rank_tolerance = Some(tolerance))
    }
}

impl<For> Default for Options<For> {
    fn default() -> Self {
        Self(Settings::default(), PhantomData)
    }
}

impl<For> Clone for Options<For> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), PhantomData)
    }
}

impl<For> fmt::Debug for Options<For> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Settings { placement, panel, block_size, .. } = &self.0;
        let mut shown = f.debug_struct("Options");
        shown.field("placement", placement).field("panel", panel).field("block_size", block_size);
        shown.finish_non_exhaustive()
    }
}
