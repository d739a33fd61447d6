//! Objects as 8-bit integers. Those that are stored as integers or signs never become floats in memory.

use mvr_data::Matrix;
use mvr_data::cpu;
use mvr_data::format::encoding::Integers;

use super::kernel::{Kernel, ROUNDING_ERROR, WORD};
use crate::filter::extent::Extent;
use crate::maxsim::{ObjectScratch, Objects, Space};

/// An object's part in the bound.
pub(super) struct RoundedObject {
    /// The value of one integer step: t in the module's bound.
    pub(super) step: f64,
    /// The most that rounding has moved a value: e.
    pub(super) value_error: f64,
    /// The length of the longest vector: R.
    pub(super) longest: f64,
}

/// One thread's room for a group of objects.
#[derive(Default)]
pub(crate) struct Int8Scratch {
    words: Vec<i32>,
    floats: ObjectScratch<f32>,
}

impl Int8Scratch {
    /// Each object's part in the bound, if it gets one; and each object's words.
    pub(super) fn round(
        &mut self,
        kernel: &Kernel,
        space: &Space,
        stored: &[Matrix<'_>],
    ) -> (Vec<Option<RoundedObject>>, Vec<&[i32]>) {
        let word_count = |object: &Matrix<'_>| object.rows() * space.dimension.div_ceil(WORD);
        self.words.resize(stored.iter().map(word_count).sum(), 0);
        let mut free_words = &mut self.words[..];
        let mut rounded = Vec::new();
        let mut vectors = Vec::new();
        for object in stored {
            let (words, rest) = free_words.split_at_mut(word_count(object));
            free_words = rest;
            let target = Target { kernel, dimension: space.dimension, bytes: bytemuck::cast_slice_mut(words) };
            rounded.push(cpu::vectorized(
                #[inline(always)]
                || target.fill(space, object, &mut self.floats),
            ));
            vectors.push(&*words);
        }
        (rounded, vectors)
    }
}

/// Where one object's integers go. Each vector is padded to whole words, with values that meet a query's zeros.
struct Target<'a> {
    kernel: &'a Kernel,
    dimension: usize,
    bytes: &'a mut [u8],
}

impl Target<'_> {
    #[inline(always)]
    fn fill(self, space: &Space, object: &Matrix<'_>, floats: &mut ObjectScratch<f32>) -> Option<RoundedObject> {
        match space.stored_integers() {
            Some(Integers::SignBits) => self.fill_with_signs(object.bytes()),
            Some(Integers::Scaled(scale)) => self.fill_with_integers(bytemuck::cast_slice(object.bytes()), scale),
            None => {
                // An object that cannot be decoded gets no bound, so the exact kernel reports it.
                let objects = Objects::new(std::slice::from_ref(object), space, floats).ok()?;
                let values = objects.values[0];
                let extent = Extent::of_floats(values, self.dimension)?;
                Some(self.fill_by_rounding(values, extent))
            }
        }
    }

    /// Signs are exact, and short enough for any kernel.
    #[inline(always)]
    fn fill_with_signs(self, bits: &[u8]) -> Option<RoundedObject> {
        let offsets = u64::from_le_bytes([self.kernel.offset; 8]);
        for (eight, &byte) in self.bytes.as_chunks_mut().0.iter_mut().zip(bits) {
            *eight = (SIGNS_OF_BYTE[usize::from(byte)] ^ offsets).to_le_bytes();
        }
        (!bits.is_empty()).then(|| RoundedObject {
            step: 1.0,
            value_error: 0.0,
            longest: (self.dimension as f64).sqrt(),
        })
    }

    /// Takes the integers as they are if the kernel can, and otherwise rounds them to a coarser step.
    #[inline(always)]
    fn fill_with_integers(mut self, values: &[i8], scale: f32) -> Option<RoundedObject> {
        let extent = Extent::of_integers(values, self.dimension)?;
        let unscaled = if self.kernel.takes_length(extent.longest) {
            let offset = self.kernel.offset;
            self.write(values, |value| (value as u8).wrapping_add(offset));
            RoundedObject { step: 1.0, value_error: 0.0, longest: extent.longest }
        } else {
            self.fill_by_rounding(values, extent)
        };
        let scale = f64::from(scale);
        Some(RoundedObject {
            step: unscaled.step * scale,
            value_error: unscaled.value_error * scale,
            longest: extent.scaled(scale)?.longest,
        })
    }

    #[inline(always)]
    fn fill_by_rounding<E: Copy + Into<f32>>(mut self, values: &[E], extent: Extent) -> RoundedObject {
        let finest_step = self.kernel.finest_step(extent, self.dimension, i8::MAX.into());
        let factor = (finest_step.recip() as f32).next_down();
        // Floats near 1.5·2²³ are whole numbers, so adding that rounds, and leaves the integer in the lowest byte.
        let shift = 12_582_912.0 + f32::from(self.kernel.offset);
        self.write(values, |value| (value.into() * factor + shift).to_bits() as u8);
        let step = f64::from(factor).recip();
        RoundedObject { step, value_error: ROUNDING_ERROR * step, longest: extent.longest }
    }

    #[inline(always)]
    fn write<E: Copy>(&mut self, values: &[E], to_byte: impl Fn(E) -> u8) {
        // Without padding, all the vectors are one run.
        let run = if self.dimension.is_multiple_of(WORD) { values.len() } else { self.dimension };
        for (bytes, values) in self.bytes.chunks_exact_mut(run.next_multiple_of(WORD)).zip(values.chunks_exact(run)) {
            for (byte, &value) in bytes.iter_mut().zip(values) {
                *byte = to_byte(value);
            }
        }
    }
}

/// For each byte of sign bits, its eight values as bytes of +1 and −1. The highest bit is the first value.
static SIGNS_OF_BYTE: [u64; 256] = {
    let mut table = [0; 256];
    let mut entry = 0;
    while entry < 256 * 8 {
        let byte = entry / 8;
        let position = entry % 8;
        let value: i8 = if byte & (0x80 >> position) != 0 { 1 } else { -1 };
        table[byte] |= (value as u8 as u64) << (8 * position);
        entry += 1;
    }
    table
};
