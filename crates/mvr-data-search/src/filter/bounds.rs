//! What holds for the bounds of every filter.

use crate::Metric;
use crate::maxsim::Space;

/// The bounds hold up to this dimension. Far past it, integer sums would overflow.
pub(super) const MOST_DIMENSIONS: usize = 1 << 14;

/// What no filter has a bound for, if the search is of such a kind.
pub(crate) fn what_has_no_bound(space: &Space) -> Option<String> {
    if space.metric == Metric::L2 {
        Some("the metric l2".into())
    } else if !space.is_float32() {
        Some(format!("vectors of {}", space.dtype.name()))
    } else if space.dimension > MOST_DIMENSIONS {
        Some(format!("a dimension above {MOST_DIMENSIONS}"))
    } else {
        None
    }
}

/// How far the float32 kernel's dot product of two vectors can exceed the true one, over the product of their lengths.
///
/// A chain of n multiply-adds errs by at most n·2⁻²⁴/(1 − n·2⁻²⁴) times Σ|qᵢdᵢ|, which is at most |q||d|. The rest of
/// the margin covers what is smaller by orders of magnitude: underflow (see `extent`), the decoding of scaled values,
/// and all the arithmetic that is done in float64.
pub(super) fn float32_error(dimension: usize) -> f64 {
    (dimension + 2) as f64 * 2f64.powi(-23)
}

/// A float32 that is not below `bound`.
pub(super) fn rounded_up(bound: f64) -> f32 {
    (bound as f32).next_up()
}
