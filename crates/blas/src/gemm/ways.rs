//! The ways of forming a product, behind one interface. The engine says which to try, and the ordinary kernel takes
//! whatever that way would not speed up.

use std::ops::Range;

use tephrite_core::internal::*;
use tephrite_core::settings::Settings;
use tephrite_core::{ComplexProduct, Error, Result, Scalar};

use super::Product;
use super::emulated::Emulation;
use super::split::SplitProducts;
use super::three_m::ThreeM;
use crate::Engine;

/// Which way an engine tries beside emulation.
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
#[derive(Clone, Copy)]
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

/// Forms products in the fastest of an engine's ways. A driver keeps one, so that it has the workspace before it
/// overwrites anything.
pub struct Multiplier<T: Scalar>(Vec<Box<dyn Multiply<T>>>);

impl<T: Scalar> Multiplier<T> {
    /// Takes every product to the ordinary kernel.
    pub const fn ordinary() -> Self {
        Self(Vec::new())
    }

    /// For results of up to this shape, and of about this depth. A way is only for speed, so without room for its
    /// workspace it is left out.
    pub fn new(engine: &Engine, shape: (usize, usize), depth: usize) -> Result<Self> {
        let mut ways = Self::ordinary();
        match engine.way {
            Way::Ordinary => Ok(()),
            Way::ThreeM => ways.add(ThreeM::if_gaining(engine, shape, depth)),
            Way::Split => ways.add(SplitProducts::if_gaining::<T>(engine, shape, depth)),
        }?;
        ways.add(Emulation::if_gaining::<T>(engine, shape, depth)).map(|()| ways)
    }

    fn add(&mut self, way: Result<Option<impl Multiply<T> + 'static>>) -> Result<()> {
        match way {
            Err(Error::OutOfMemory { .. }) => Ok(()),
            way => way.map(|way| self.0.extend(way.map(|way| Box::new(way) as _))),
        }
    }

    /// The place of the fastest way for this product, and its speed. Of equals it takes the last.
    fn fastest(&self, engine: &Engine, product: &Product<T>) -> Option<(usize, f64)> {
        let speeds =
            self.0.iter().enumerate().filter_map(|(nth, way)| Some((nth, way.speed(engine, product)?)));
        speeds.filter(|_| !product.only_scales()).max_by(|one, other| one.1.total_cmp(&other.1))
    }

    /// How many times as fast as the ordinary kernel it forms this product.
    pub fn speed(&self, engine: &Engine, product: &Product<T>) -> f64 {
        self.fastest(engine, product).map_or(1.0, |(_, speed)| speed)
    }

    fn way_for(&mut self, engine: &Engine, product: &Product<T>) -> Option<&mut (dyn Multiply<T> + 'static)> {
        if let Some(tally) = &engine.queue.settings().tally {
            let real_ones = if T::PRECISION.is_complex() { 4.0 } else { 1.0 };
            tally.add(real_ones * product.multiplications() * product.c.len() as f64);
        }
        self.fastest(engine, product).map(|(nth, _)| self.0[nth].as_mut())
    }

    /// Enqueues a product that has the engine to itself.
    pub fn multiply(&mut self, engine: &Engine, product: Product<T>) -> Result<()> {
        engine.in_brief_pieces(engine.queue, product, &mut |piece| match self.way_for(engine, &piece) {
            Some(way) => multiply_by(way, engine, piece),
            None => engine.multiply_ordinarily(piece),
        })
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
        let (mut panel, Sharing { update, whole, .. }) = (Some(panel), sharing);
        update.in_brief_pieces(whole.queue, product, &mut |piece| match panel.take() {
            Some(panel) => self.multiply_piece_beside(sharing, piece, panel),
            None => self.multiply(&whole, piece),
        })
    }

    fn multiply_piece_beside(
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

/// Enqueues each member of a product, in as many steps as its depth needs.
pub(super) fn multiply_by<T: Scalar>(
    way: &mut dyn Multiply<T>,
    engine: &Engine,
    product: Product<T>,
) -> Result<()> {
    let depth = product.depth();
    product.in_steps(depth.div_ceil(depth.div_ceil(way.most_depth())), |step| {
        let mut step = way.prepare(engine, step)?;
        way.multiply_share(engine, &mut step, 0.0..1.0)
    })
}
