//! What rounding does to vectors.

use mvr_data::text::counted;
use mvr_data::{Doubt, Notice};
use mvr_data_files::Tally;

/// What rounding has done to the vectors so far.
#[derive(Default)]
pub(super) struct Loss {
    /// The most by which it has changed a value.
    pub(super) largest_error: f64,
    vectors: usize,
    /// The number of vectors that have moved by half their length or more.
    distorted: usize,
    /// The vectors that have become zeros.
    pub(super) zeroed: Tally,
}

impl Loss {
    /// Counts one vector, given as it should be and as it is stored.
    pub(super) fn add(&mut self, exact: &[f64], after: &[f64]) {
        // In separate lanes, so that it vectorises.
        const LANES: usize = 4;
        let [mut largest, mut squared_lengths, mut squared_errors] = [[0.0; LANES]; 3];
        let mut add = |exact: &[f64], after: &[f64]| {
            for (lane, (exact, after)) in exact.iter().zip(after).enumerate() {
                let error = (exact - after).abs();
                largest[lane] = if error > largest[lane] { error } else { largest[lane] };
                squared_lengths[lane] += exact * exact;
                squared_errors[lane] += error * error;
            }
        };
        let [(exact, exact_rest), (after, after_rest)] = [exact, after].map(<[f64]>::as_chunks::<LANES>);
        exact.iter().zip(after).for_each(|(exact, after)| add(exact, after));
        add(exact_rest, after_rest);
        self.largest_error = largest.into_iter().fold(self.largest_error, f64::max);
        let [squared_length, squared_error] = [squared_lengths, squared_errors].map(|lanes| lanes.iter().sum::<f64>());
        self.vectors += 1;
        self.distorted += usize::from(squared_error * 4.0 > squared_length);
    }

    /// Counts the vectors of `later` too.
    pub(super) fn extend(&mut self, later: Self) {
        self.largest_error = self.largest_error.max(later.largest_error);
        self.vectors += later.vectors;
        self.distorted += later.distorted;
        self.zeroed.extend(later.zeroed);
    }

    /// A doubt if any vector has become zeros, or more than one in a hundred has lost its direction.
    pub(super) fn doubt(&self, is_quantized: bool) -> Option<Notice> {
        let Self { vectors, distorted, zeroed, .. } = self;
        let evidence = match zeroed.describe("vector") {
            Some(zeroed) => format!("{zeroed} of {vectors} would become zeros"),
            None if distorted * 100 > *vectors => {
                format!(
                    "rounding would change {} of {vectors} by over half their length",
                    counted(*distorted, "vector")
                )
            }
            None => return None,
        };
        let cure = if is_quantized {
            "the largest value sets the scale, so normalise the vectors first, or drop the objects with outliers"
        } else {
            "keep a wider dtype or more dimensions, or scale the vectors up first"
        };
        Some(Notice::new(Doubt::PrecisionLost, format!("{evidence}; {cure}")))
    }
}
