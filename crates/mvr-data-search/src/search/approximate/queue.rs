//! Objects in the order of their estimates. Few are ever taken, so only the best are sorted.

/// About how many objects are sorted first, and by what factor each later band is larger.
const FIRST_BAND: usize = 512;
const BAND_GROWTH: usize = 4;
/// A band's lower end is the estimate that about this many objects of a sample reach.
const SAMPLED_PER_BAND: usize = 16;

/// Gives the objects with the highest estimates first, and among equals those with the highest numbers.
pub(super) struct Queue {
    /// Minus infinity for an object that is left out, or is in a band already.
    estimates: Vec<f32>,
    /// The best objects that have not been taken, the best last.
    band: Vec<(f32, u32)>,
    next_band_size: usize,
}

impl Queue {
    /// A queue of the objects that are `allowed`, or of all.
    pub(super) fn new(mut estimates: Vec<f32>, allowed: Option<&[bool]>) -> Self {
        // An estimate from a damaged index, or one that has overflowed, must not lose its object.
        estimates.iter_mut().for_each(|estimate| *estimate = estimate.max(f32::MIN));
        for (estimate, &is_allowed) in estimates.iter_mut().zip(allowed.unwrap_or_default()) {
            *estimate = if is_allowed { *estimate } else { f32::NEG_INFINITY };
        }
        Self { estimates, band: Vec::new(), next_band_size: FIRST_BAND }
    }

    /// Leaves out an object, before any is taken.
    pub(super) fn leave_out(&mut self, object: usize) {
        self.estimates[object] = f32::NEG_INFINITY;
    }

    /// The next object's estimate.
    pub(super) fn peek(&mut self) -> Option<f32> {
        if self.band.is_empty() {
            self.fill_band();
        }
        self.band.last().map(|&(estimate, _)| estimate)
    }

    /// The next object, with its estimate.
    pub(super) fn pop(&mut self) -> Option<(usize, f32)> {
        self.peek()?;
        self.band.pop().map(|(estimate, object)| (object as usize, estimate))
    }

    fn fill_band(&mut self) {
        const CHUNK: usize = 64;
        let mut sample = Vec::from_iter(self.estimates.iter().copied().step_by(self.next_band_size / SAMPLED_PER_BAND));
        self.next_band_size = self.next_band_size.saturating_mul(BAND_GROWTH);
        let lowest = match sample.len().checked_sub(SAMPLED_PER_BAND) {
            Some(at) => sample.select_nth_unstable_by(at, f32::total_cmp).1.max(f32::MIN),
            None => f32::MIN,
        };
        for (chunk, first) in self.estimates.chunks_mut(CHUNK).zip((0..).step_by(CHUNK)) {
            // It does not stop early, so that it vectorises.
            if chunk.iter().fold(false, |has_any, &estimate| has_any | (estimate >= lowest)) {
                for (estimate, object) in chunk.iter_mut().zip(first..).filter(|(estimate, _)| **estimate >= lowest) {
                    self.band.push((std::mem::replace(estimate, f32::NEG_INFINITY), object));
                }
            }
        }
        self.band.sort_unstable_by(|left, right| left.0.total_cmp(&right.0).then(left.1.cmp(&right.1)));
    }
}

#[cfg(test)]
mod tests {
    use mvr_data::format::clustering::scrambled;

    use super::*;

    #[test]
    fn every_allowed_object_comes_once_and_in_order() {
        let mut estimates = Vec::from_iter((0..20_000).map(|object| (scrambled(object) % 3000) as f32));
        estimates[..3].copy_from_slice(&[f32::NAN, f32::NEG_INFINITY, f32::INFINITY]);
        let allowed = Vec::from_iter((0..estimates.len()).map(|object| object % 4 != 3));
        let mut queue = Queue::new(estimates.clone(), Some(&allowed));
        let taken = Vec::from_iter(std::iter::from_fn(|| queue.pop()).map(|(object, _)| object));

        let mut expected = Vec::from_iter((3..estimates.len()).filter(|&object| allowed[object]));
        expected.sort_by_key(|&object| std::cmp::Reverse((estimates[object] as u32, object)));
        assert_eq!(taken, [&[2], &expected[..], &[1, 0]].concat());
    }
}
