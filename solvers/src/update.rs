//! The large products of a factorization, by four real products or by three.

use tephrite_blas::{ComplexProduct, Engine, Product, ThreeM};
use tephrite_core::{Result, Scalar};

use crate::look_ahead::Sharing;
use crate::options::Settings;

pub(crate) struct Updates<T: Scalar>(Option<ThreeM<T>>);

impl<T: Scalar> Updates<T> {
    /// For a matrix of this shape, in blocks of up to `width`.
    pub fn new(
        engine: &Engine,
        (rows, cols): (usize, usize),
        width: usize,
        settings: &Settings,
    ) -> Result<Self> {
        let is_wanted = settings.complex_product == ComplexProduct::ThreeM
            && ThreeM::<T>::gains(engine, (rows, cols), width);
        is_wanted.then(|| ThreeM::new(engine, (rows, cols), width)).transpose().map(Self)
    }

    /// Enqueues an update that has the device to itself.
    pub fn alone(&mut self, engine: &Engine, mut update: Product<T>) -> Result<()> {
        match self.three_m_for(engine, &update) {
            Some(three_m) => three_m.multiply(engine, &mut update, 0.0..1.0),
            None => engine.multiply(update),
        }
    }

    /// Enqueues an update, and beside it the next panel, whose multiprocessors then go to the update.
    pub fn beside(
        &mut self,
        sharing: Sharing,
        mut update: Product<T>,
        panel: impl FnOnce(&Engine) -> Result<()>,
    ) -> Result<()> {
        let Some(three_m) = self.three_m_for(&sharing.whole, &update) else {
            let update = sharing.update.start_product(update)?;
            panel(&sharing.panel)?;
            return update.join(&sharing.panel);
        };
        // These are many launches, which cannot be joined: the later ones follow the panel instead.
        three_m.multiply(&sharing.update, &mut update, 0.0..sharing.overlap)?;
        sharing.update.queue.record()?;
        panel(&sharing.panel)?;
        three_m.multiply(&sharing.whole, &mut update, sharing.overlap..1.0)
    }

    fn three_m_for(&mut self, engine: &Engine, update: &Product<T>) -> Option<&mut ThreeM<T>> {
        self.0.as_mut().filter(|_| ThreeM::<T>::gains(engine, update.shape(), update.depth()))
    }
}
