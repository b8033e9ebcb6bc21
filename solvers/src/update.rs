//! The large products of a factorization, each formed in the way that was asked for if it is large enough to gain.

use tephrite_blas::{ComplexProduct, Engine, Product, SplitProducts, ThreeM};
use tephrite_core::{Result, Scalar};

use crate::look_ahead::Sharing;
use crate::options::Settings;
use crate::route::if_room;

pub(crate) enum Updates<T: Scalar> {
    Plain,
    ThreeM(ThreeM<T>),
    Split(SplitProducts),
}

impl<T: Scalar> Updates<T> {
    /// For a matrix of this shape, in blocks of up to `width`.
    pub fn new(
        engine: &Engine,
        (rows, cols): (usize, usize),
        width: usize,
        settings: &Settings,
    ) -> Result<Self> {
        if settings.splits_products
            && SplitProducts::gain((rows, cols), width)
            && let Some(Some(split)) = if_room(SplitProducts::new::<T>(engine, rows.max(cols), width))?
        {
            return Ok(Self::Split(split));
        }
        let wants_3m = settings.complex_product == ComplexProduct::ThreeM
            && ThreeM::<T>::gains(engine, (rows, cols), width);
        Ok(if wants_3m { Self::ThreeM(ThreeM::new(engine, (rows, cols), width)?) } else { Self::Plain })
    }

    /// How many times faster than a plain product this update is, as far as the schedule needs to know.
    pub fn speed(&self, update: &Product<T>) -> f64 {
        if matches!(self, Self::Split(_)) && is_worth_splitting(update) { 3.2 } else { 1.0 }
    }

    /// Enqueues the update of the next panel.
    pub fn ahead(&mut self, engine: &Engine, update: Product<T>) -> Result<()> {
        if matches!(self, Self::Split(_)) { self.alone(engine, update) } else { engine.multiply(update) }
    }

    /// Enqueues an update that has the device to itself.
    pub fn alone(&mut self, engine: &Engine, mut update: Product<T>) -> Result<()> {
        match self {
            Self::ThreeM(three_m) if ThreeM::<T>::gains(engine, update.shape(), update.depth()) => {
                three_m.multiply(engine, &mut update, 0.0..1.0)
            }
            Self::Split(split) if is_worth_splitting(&update) => split.multiply(engine, update),
            _ => engine.multiply(update),
        }
    }

    /// Enqueues an update, and beside it the next panel, whose multiprocessors then go to the update.
    ///
    /// Only a plain product is one launch that another can join. Of the others, a share follows the panel instead.
    pub fn beside(
        &mut self,
        sharing: Sharing,
        mut update: Product<T>,
        panel: impl FnOnce(&Engine) -> Result<()>,
    ) -> Result<()> {
        let (early, late) = (0.0..sharing.overlap, sharing.overlap..1.0);
        match self {
            Self::ThreeM(three_m) if ThreeM::<T>::gains(&sharing.whole, update.shape(), update.depth()) => {
                three_m.multiply(&sharing.update, &mut update, early)?;
                sharing.update.queue.record()?;
                panel(&sharing.panel)?;
                three_m.multiply(&sharing.whole, &mut update, late)
            }
            Self::Split(split) if is_worth_splitting(&update) => {
                let mut update = split.split(&sharing.whole, update)?;
                sharing.whole.queue.record()?;
                split.multiply_share(&sharing.update, &mut update, early)?;
                sharing.update.queue.record()?;
                panel(&sharing.panel)?;
                split.multiply_share(&sharing.whole, &mut update, late)
            }
            _ => {
                let update = sharing.update.start_product(update)?;
                panel(&sharing.panel)?;
                update.join(&sharing.panel)
            }
        }
    }
}

fn is_worth_splitting<T: Scalar>(update: &Product<T>) -> bool {
    SplitProducts::gain(update.shape(), update.depth())
}
