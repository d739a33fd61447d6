//! A pass in which a device scores every object in half precision, and the processor only those that are left.
//!
//! While the device scores one window, the processor rescores the one before and copies the one after.

use mvr_data::index::KeyIndex;
use mvr_data::text::quoted;
use mvr_data::{DataReader, Error, ErrorKind, Result};
use rayon::prelude::*;

use super::pass::{Pass, Scratch};
use super::top_k::TopK;
use super::window::{ITEMS_PER_TASK, Window, WindowSize, advance_past, for_each_window, stored_vectors};
use crate::filter::{BoundedPair, Device, HalfFilter, HalfObjects};
use crate::maxsim::Real;

/// The most objects in a window, and the most pairs of an object and a query. A pair takes four bytes on the device.
const WINDOW_OBJECTS: usize = 1 << 14;
const WINDOW_PAIRS: usize = 1 << 26;
/// The values at which a window ends. Their halves stay just under 256 MiB, since PyTorch rounds the memory that a
/// device reads quickly up to a power of two.
const WINDOW_VALUES: usize = 120 << 20;

/// Offers each query the objects that may be in its top k. Returns how many pairs the processor scored.
pub(super) fn search_on_device<T: Real>(
    package: &DataReader,
    only: Option<&KeyIndex>,
    pass: &Pass<'_, T>,
    device: Device<'_>,
) -> Result<usize> {
    let filter = HalfFilter::new(device, pass.space, pass.queries)?;
    let mut pipeline = Pipeline { pass, filter, on_device: None, scored_pairs: 0 };
    let objects = (WINDOW_PAIRS / pass.queries.len()).clamp(1, WINDOW_OBJECTS);
    let size = WindowSize { objects, vectors: WINDOW_VALUES / pass.space.dimension };
    for_each_window(package, pass.shards, only, size, |window| {
        let halves = pipeline.filter.copy(&stored_vectors(&window.objects()))?;
        pipeline.advance(Some((window, halves)))
    })?;
    pipeline.advance(None)?;
    Ok(pipeline.scored_pairs)
}

struct Pipeline<'a, 'p, T> {
    pass: &'a Pass<'p, T>,
    filter: HalfFilter<'a>,
    /// The window that the device is scoring.
    on_device: Option<(Window, HalfObjects)>,
    scored_pairs: usize,
}

impl<T: Real> Pipeline<'_, '_, T> {
    /// Takes the device's result, gives it the next window, and only then rescores.
    fn advance(&mut self, next: Option<(Window, HalfObjects)>) -> Result<()> {
        let mut finished = None;
        if let Some((window, halves)) = self.on_device.take() {
            let thresholds: Vec<_> = self.pass.top_ks.iter().map(TopK::threshold).collect();
            let depth = self.pass.top_ks.iter().map(TopK::offers_to_fill).fold(1, usize::max);
            finished = Some((window, self.filter.finish(&halves, &thresholds, depth)?));
        }
        if let Some((_, halves)) = &next {
            self.filter.start(halves)?;
        }
        self.on_device = next;
        if let Some((window, pairs)) = finished {
            self.scored_pairs += pairs.len();
            rescore_pairs(self.pass, &window, &pairs)?;
        }
        Ok(())
    }
}

/// Scores and offers pairs, which come by object.
fn rescore_pairs<T: Real>(pass: &Pass<'_, T>, window: &Window, pairs: &[BoundedPair]) -> Result<()> {
    let objects = window.objects();
    let by_object: Vec<_> = pairs.chunk_by(|left, right| left.object == right.object).collect();
    by_object.into_par_iter().with_max_len(ITEMS_PER_TASK).try_for_each_init(Scratch::default, |scratch, pairs| {
        let object = &objects[pairs[0].object];
        let queries: Vec<_> = pairs.iter().map(|pair| pair.query).collect();
        let scores = pass.search_one(object, &queries, scratch)?;
        // The bounds are proven, but a device may compute otherwise than its library promises.
        if pairs.iter().zip(scores).any(|(pair, score)| !pair.bounds.contains(&score)) {
            let message = format!("object {} scores outside the bounds that the device gave", quoted(object.id));
            return Err(Error::new(ErrorKind::Internal, message));
        }
        Ok(())
    })?;
    advance_past(&objects)
}
