//! The ways of forming a product, behind one interface. The engine says which to try, and the ordinary kernel takes
//! whatever that way would not speed up.

use std::ops::Range;

use tephrite_core::settings::Settings;
use tephrite_core::{ComplexProduct, Error, Result, Scalar};

use super::Product;
use super::split::SplitProducts;
use super::three_m::ThreeM;
use crate::Engine;

/// Which way an engine tries.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Way {
    Ordinary,
    ThreeM,
    Split,
}

impl Way {
    pub fn of(settings: &Settings) -> Self {
        match settings.complex_product {
            _ if settings.has_rough_products => Self::Split,
            Some(ComplexProduct::ThreeM) => Self::ThreeM,
            _ => Self::Ordinary,
        }
    }
}

/// A way with its workspace.
pub(super) trait Multiply<T: Scalar>: Send {
    /// How many times as fast as the ordinary kernel it forms this product, or `None` if it is not to form it.
    fn speed(&self, engine: &Engine, product: &Product<T>) -> Option<f64>;

    /// The depth that it takes at once.
    fn most_depth(&self) -> usize;

    /// Enqueues what all shares of the product need, and returns the product as they take it.
    fn prepare<'a>(&mut self, engine: &Engine, product: Product<'a, T>) -> Result<Product<'a, T>>;

    /// Enqueues the columns that hold these fractions of the work, on the engine's multiprocessors only.
    fn multiply_share(&mut self, engine: &Engine, product: &mut Product<T>, share: Range<f64>) -> Result<()>;
}

/// How a panel and a product divide the device.
pub struct Sharing<'q> {
    /// The panel's queue and multiprocessors.
    pub panel: Engine<'q>,
    /// Those of the product.
    pub update: Engine<'q>,
    /// The panel's queue, with all of the device.
    pub whole: Engine<'q>,
    /// About how much of the product is done when the panel is.
    pub overlap: f64,
}

/// Forms products in an engine's way. A driver keeps one, so that it has the workspace before it overwrites anything.
pub struct Multiplier<T: Scalar>(Option<Box<dyn Multiply<T>>>);

impl<T: Scalar> Multiplier<T> {
    /// Takes every product to the ordinary kernel.
    pub const fn ordinary() -> Self {
        Self(None)
    }

    /// For results of up to this shape, and of about this depth. A way is only for speed, so without room for its
    /// workspace the products are ordinary.
    pub fn new(engine: &Engine, shape: (usize, usize), depth: usize) -> Result<Self> {
        fn boxed<T: Scalar>(way: Option<impl Multiply<T> + 'static>) -> Multiplier<T> {
            Multiplier(way.map(|way| Box::new(way) as _))
        }
        let reserved = match engine.way {
            Way::Ordinary => Ok(Self::ordinary()),
            Way::ThreeM => ThreeM::if_gaining(engine, shape, depth).map(boxed),
            Way::Split => SplitProducts::if_gaining::<T>(engine, shape, depth).map(boxed),
        };
        match reserved {
            Err(Error::OutOfMemory { .. }) => Ok(Self::ordinary()),
            other => other,
        }
    }

    /// How many times as fast as the ordinary kernel it forms this product.
    pub fn speed(&self, engine: &Engine, product: &Product<T>) -> f64 {
        self.0.as_ref().and_then(|way| way.speed(engine, product)).unwrap_or(1.0)
    }

    fn way_for(&mut self, engine: &Engine, product: &Product<T>) -> Option<&mut (dyn Multiply<T> + 'static)> {
        let is_single = product.c.len() == 1 && !product.only_scales();
        self.0.as_deref_mut().filter(|way| is_single && way.speed(engine, product).is_some())
    }

    /// Enqueues a product that has the engine to itself.
    pub fn multiply(&mut self, engine: &Engine, product: Product<T>) -> Result<()> {
        match self.way_for(engine, &product) {
            Some(way) => multiply_by(way, engine, product),
            None => engine.multiply_ordinarily(product),
        }
    }

    /// Enqueues a product, and beside it a panel, whose multiprocessors then go to the product.
    ///
    /// Only an ordinary product is one launch that another can join. Of the others, a share follows the panel instead.
    pub fn multiply_beside(
        &mut self,
        sharing: Sharing,
        product: Product<T>,
        panel: impl FnOnce(&Engine) -> Result<()>,
    ) -> Result<()> {
        let way = self.way_for(&sharing.whole, &product).filter(|way| product.depth() <= way.most_depth());
        let Some(way) = way else {
            let started = sharing.update.start_product(product)?;
            panel(&sharing.panel)?;
            return started.join(&sharing.panel);
        };
        let mut product = way.prepare(&sharing.whole, product)?;
        sharing.whole.queue.record()?;
        way.multiply_share(&sharing.update, &mut product, 0.0..sharing.overlap)?;
        sharing.update.queue.record()?;
        panel(&sharing.panel)?;
        way.multiply_share(&sharing.whole, &mut product, sharing.overlap..1.0)
    }
}

/// Enqueues a single product, in as many steps as its depth needs.
pub(super) fn multiply_by<T: Scalar>(
    way: &mut dyn Multiply<T>,
    engine: &Engine,
    product: Product<T>,
) -> Result<()> {
    let Product { part, alpha, a, b, beta, mut c } = product;
    super::blocks(a.shape().1, way.most_depth()).try_for_each(|inner| {
        let beta = if inner.start == 0 { beta } else { T::ONE };
        let (a, b) = (a.get(0).part(.., inner.clone()), b.get(0).part(inner, ..));
        let mut step = way.prepare(engine, Product::new(alpha, a, b, beta, c.get_mut(0)).only(part))?;
        way.multiply_share(engine, &mut step, 0.0..1.0)
    })
}
