//! Keeping each launch of a product brief, where a watchdog would reset a GPU that stays busy for seconds, or a caller
//! may want to cancel.

use tephrite_core::internal::*;
use tephrite_core::placement::Work;
use tephrite_core::profile::Profile;
use tephrite_core::{Event, Queue, Result, Scalar, Triangle};

use super::Product;
use crate::Engine;
use crate::placing::MEASURED_ORDER;

/// Windows allows two seconds, and a rate is only known to a factor of two.
const LONGEST_SECONDS: f64 = 0.25;
/// Cuts fall on multiples of this, which keeps operands aligned.
const GRAIN: usize = 32;

type Enqueue<'e, T> = dyn FnMut(Product<T>) -> Result<()> + 'e;

impl Engine<'_> {
    /// How many of a product's multiplications one launch may take, unless all are sure to do no harm.
    pub fn brief_limit<T: Scalar>(&self, multiplications: f64) -> Option<f64> {
        if !self.gpu.is_watched() || multiplications <= (MEASURED_ORDER as f64).powi(3) {
            return None;
        }
        let profile = self.gpu.measured_profile(T::PRECISION, || self.aside(|engine| engine.measure::<T>()));
        Some(self.multiplications_in::<T>(LONGEST_SECONDS, &profile.unwrap_or(*self.gpu.profile())))
    }

    fn multiplications_in<T: Scalar>(&self, seconds: f64, profile: &Profile) -> f64 {
        let flops = profile.flops(T::PRECISION) * self.units as f64 / profile.units as f64;
        seconds * flops / Work::new::<T>(1.0, 0.0).flops()
    }

    /// Has `enqueue` take the product: whole, or if it would take too long, in parts of `C`. Each ends in `queue`.
    pub(super) fn in_brief_pieces<T: Scalar>(
        &self,
        queue: &Queue,
        product: Product<T>,
        enqueue: &mut Enqueue<T>,
    ) -> Result<()> {
        let all = product.multiplications() * product.c.len() as f64;
        let may_cancel = self.is_awaited && queue.settings().cancel_when.is_some();
        // Two pieces are in the queue at a time.
        let paced = Some(self.multiplications_in::<T>(LONGEST_SECONDS / 2.0, self.gpu.profile()))
            .filter(|&most| may_cancel && all > most);
        let Some(most) = self.brief_limit::<T>(all).into_iter().chain(paced).reduce(f64::min) else {
            return enqueue(product);
        };
        let mut last: Option<Event> = None;
        cut(product, most, &mut |piece| {
            // A driver may send several launches to the GPU as one.
            enqueue(piece).and_then(|()| self.queue.flush())?;
            if paced.is_some() {
                last.replace(queue.record()?).map_or(Ok(()), |before| before.wait())?;
                queue.settings().ensure_wanted()?;
            }
            Ok(())
        })
    }
}

/// Halves a product until each piece has at most so many multiplications, or cannot be halved.
fn cut<T: Scalar>(product: Product<T>, most: f64, enqueue: &mut Enqueue<T>) -> Result<()> {
    let ((rows, cols), count) = (product.shape(), product.c.len());
    if product.multiplications() * count as f64 <= most {
        return enqueue(product);
    }
    let is_turned = product.part.map_or(rows > cols, |part| part == Triangle::Upper);
    let Product { part, alpha, a, b, beta, mut c } = if is_turned { product.transposed() } else { product };
    if count > 1 {
        let half = count / 2;
        let (early, late) = c.split_at(half);
        cut(
            Product { part, alpha, a: a.members(0..half), b: b.members(0..half), beta, c: early },
            most,
            enqueue,
        )?;
        return cut(
            Product { part, alpha, a: a.members(half..count), b: b.members(half..count), beta, c: late },
            most,
            enqueue,
        );
    }
    let (a, b, c) = (a.get(0), b.get(0), c.get_mut(0));
    let cols = if part.is_some() { c.cols().min(c.rows()) } else { c.cols() };
    if cols <= GRAIN {
        return enqueue(Product::new(alpha, a, b, beta, c).only(part));
    }
    let half = (cols / 2).next_multiple_of(GRAIN);
    let (top, (left, right)) = (if part.is_some() { half } else { 0 }, c.split_cols(half));
    cut(Product::new(alpha, a, b.part(.., ..half), beta, left).only(part), most, enqueue)?;
    let right = Product::new(alpha, a.part(top.., ..), b.part(.., half..), beta, right.part(top.., ..));
    cut(right.only(part), most, enqueue)
}

#[cfg(test)]
mod tests {
    use tephrite_core::{Context, Matrix};

    use super::*;

    #[test]
    fn the_pieces_are_small_and_make_up_the_product() {
        let (cx, most) = (Context::host(), 30_000.0);
        let whole =
            |rows, cols| Matrix::from_fn(rows, cols, |i, j| ((7 * i + 3 * j + i * j) % 5) as f32).unwrap();
        for part in [None, Some(Triangle::Lower), Some(Triangle::Upper)] {
            for (rows, cols) in [(170, 170), (170, 101), (101, 170)] {
                let (a, b, mut found, mut expected) =
                    (whole(rows, 5), whole(5, cols), whole(rows, cols), whole(rows, cols));
                Product::new(1.0, &a, &b, 2.0, &mut expected).only(part).run(cx.queue()).unwrap();
                let mut enqueue = |piece: Product<f32>| {
                    assert!(piece.multiplications() <= most);
                    piece.run(cx.queue())
                };
                cut(Product::new(1.0, &a, &b, 2.0, &mut found).only(part), most, &mut enqueue).unwrap();
                assert!(found == expected, "{part:?} {rows} x {cols}");
            }
        }
    }
}
