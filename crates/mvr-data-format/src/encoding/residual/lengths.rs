//! The lengths of vectors that are not all of length 1. Each is one of 65,535 that are spread over the table's range.
//!
//! Where lengths hardly differ, as under a large common offset, the small differences decide the ranking. So a narrow
//! range gives a fine precision.

use crate::encoding::coarse::STORABLE;

/// The lengths that two bytes choose among. The number 0 stands for 0, and any other for the float32 whose bits are
/// `base` plus the number times `stride`.
#[derive(Debug, Clone, Copy)]
pub(super) struct Lengths {
    pub(super) base: u32,
    pub(super) stride: u32,
}

impl Lengths {
    /// Covers the lengths from `shortest` to `longest`.
    pub(super) fn covering(shortest: f64, longest: f64) -> Self {
        let bits = |length: f64| (length.clamp(*STORABLE.start(), *STORABLE.end()) as f32).to_bits();
        let (first, last) = (bits(shortest.min(longest)), bits(longest));
        // With half a stride to spare at either end.
        let stride = (last - first) / (u32::from(u16::MAX) - 2) + 1;
        Self { base: first - stride, stride }
    }

    /// The length that a code's two bytes stand for. It is infinite if the codebook is damaged.
    #[inline(always)]
    pub(super) fn length_of(self, bytes: [u8; 2]) -> f32 {
        let number = u64::from(u16::from_le_bytes(bytes));
        let bits = (u64::from(self.base) + number * u64::from(self.stride)).min(f32::INFINITY.to_bits().into());
        if number == 0 { 0.0 } else { f32::from_bits(bits as u32) }
    }

    /// The two bytes of the nearest length, if the range has this one.
    pub(super) fn bytes_of(self, length: f64) -> Option<[u8; 2]> {
        if length == 0.0 {
            return Some([0; 2]);
        }
        let offset = u64::from((length as f32).to_bits().checked_sub(self.base)?);
        let number = (offset + u64::from(self.stride / 2)).checked_div(self.stride.into())?;
        u16::try_from(number).ok().filter(|&number| number > 0).map(u16::to_le_bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_precision_follows_the_range() {
        for (shortest, longest, precision) in
            [(1e-30, 1e30, 2e-3), (0.1, 100.0, 1e-4), (277.0, 278.0, 2e-7), (5.0, 5.0, 1e-7)]
        {
            let lengths = Lengths::covering(shortest, longest);
            for length in [0.0, shortest, (shortest * longest).sqrt(), longest] {
                let found = f64::from(lengths.length_of(lengths.bytes_of(length).unwrap()));
                assert!((found - length).abs() <= length * precision, "{found} for {length}");
            }
            assert_eq!([shortest / 2.0, longest * 2.0].map(|length| lengths.bytes_of(length)), [None; 2]);
        }
    }
}
