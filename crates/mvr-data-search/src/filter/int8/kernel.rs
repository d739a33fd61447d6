//! The integer dot products of each query vector with an object's vectors: the largest, or all.
//!
//! As in the float32 kernel, query vectors lie across the lanes and an object's values are broadcast. A lane is a
//! *word* of 32 bits, which holds four consecutive values of one vector.
#![allow(unsafe_code)]

use mvr_data::arrow_buffer::MutableBuffer;

use crate::filter::extent::Extent;
use crate::prefetch::Upcoming;

/// How many steps a value can move in rounding: half a step, and the error of scaling it in float32.
pub(super) const ROUNDING_ERROR: f64 = 0.501;
/// The values in a word.
pub(super) const WORD: usize = 4;
/// The registers that one panel of query vectors fills.
const REGISTERS: usize = 2;
/// The dot product of two vectors of this length still fits 16 bits.
const LONGEST_FOR_16_BITS: f64 = 181.0;

/// How a kernel adds up products.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Sums {
    /// A word has two sums of 16 bits, each of two of its values. They may wrap on the way, but must fit in the end.
    /// Two products are added with saturation first, which query values of up to 64 never reach.
    Bits16,
    Bits32,
}

/// The kernel for one instruction set. Only kernels that the processor can run are handed out.
#[derive(Debug)]
pub(crate) struct Kernel {
    pub(crate) name: &'static str,
    /// About how many times as fast this kernel is as the float32 kernel on the same processor.
    pub(crate) speedup: f64,
    pub(super) sums: Sums,
    /// What is added to an object's values, for instructions that take them unsigned.
    pub(super) offset: u8,
    /// The words in a register.
    pub(super) lanes: usize,
    pub(super) is_supported: fn() -> bool,
    /// [`best_products`], compiled for the instruction set.
    pub(super) run: unsafe fn(&Panels, &[&[i32]], &mut [i32], Upcoming),
    /// [`all_products`], compiled for the instruction set.
    pub(super) run_all: unsafe fn(&Panels, &[i32], &mut [i32]),
}

impl Kernel {
    /// The largest magnitude of a query's rounded values.
    pub(super) fn largest_query_value(&self) -> f64 {
        if self.sums == Sums::Bits16 { 64.0 } else { 127.0 }
    }

    /// True if no sum overflows for integer vectors of this length.
    pub(super) fn takes_length(&self, length: f64) -> bool {
        self.sums == Sums::Bits32 || length <= LONGEST_FOR_16_BITS
    }

    /// The finest step to which vectors can be rounded, so that no value exceeds `largest` and no sum overflows.
    pub(super) fn finest_step(&self, extent: Extent, dimension: usize, largest: f64) -> f64 {
        let step = extent.largest / largest;
        if self.sums == Sums::Bits32 {
            return step;
        }
        // The limit is on the length after rounding, which can add this much.
        let growth = ROUNDING_ERROR * (dimension as f64).sqrt();
        step.max(extent.longest / (LONGEST_FOR_16_BITS - growth))
    }

    /// Fills `best`, by object and then by lane. An object is the words of its vectors, with [`Self::offset`] added.
    pub(super) fn best_products(&self, panels: &Panels, objects: &[&[i32]], best: &mut Vec<i32>, upcoming: Upcoming) {
        best.resize(objects.len() * panels.lanes, 0);
        // SAFETY: `available` has checked that the processor has this kernel's instructions.
        unsafe { (self.run)(panels, objects, best, upcoming) }
    }

    /// Fills `products`, by vector and then by lane. `vectors` are words, with [`Self::offset`] added.
    pub(super) fn all_products(&self, panels: &Panels, vectors: &[i32], products: &mut [i32]) {
        // SAFETY: `available` has checked that the processor has this kernel's instructions.
        unsafe { (self.run_all)(panels, vectors, products) }
    }

    /// The sums at which a query vector starts, which cancel the objects' offset.
    fn starting_sums(&self, vector: &[i8]) -> i32 {
        let mut halves = [0, 0];
        for (position, &value) in vector.iter().enumerate() {
            halves[position % WORD / 2] -= i32::from(self.offset) * i32::from(value);
        }
        match self.sums {
            Sums::Bits16 => (halves[0] & 0xffff) | (halves[1] << 16),
            Sums::Bits32 => halves[0] + halves[1],
        }
    }
}

/// Query vectors, transposed for one kernel.
pub(super) struct Panels {
    /// By panel, then word, then query vector. Each panel begins with an extra word, of starting sums.
    words: MutableBuffer,
    words_per_vector: usize,
    /// The number of query vectors, rounded up to whole panels.
    pub(super) lanes: usize,
    /// The number of panels.
    pub(super) count: usize,
}

impl Panels {
    pub(super) fn new(kernel: &Kernel, values: &[i8], dimension: usize) -> Self {
        let width = REGISTERS * kernel.lanes;
        let lanes = (values.len() / dimension).next_multiple_of(width);
        let words_per_vector = dimension.div_ceil(WORD);
        let mut words = MutableBuffer::from_len_zeroed(lanes * (1 + words_per_vector) * WORD);
        for (lane, vector) in values.chunks_exact(dimension).enumerate() {
            let first = lane / width * width * (1 + words_per_vector) + lane % width;
            let slots = &mut words.typed_data_mut::<i32>()[first..];
            slots[0] = kernel.starting_sums(vector);
            for (slot, four) in slots[width..].iter_mut().step_by(width).zip(vector.chunks(WORD)) {
                let mut padded = [0; WORD];
                padded[..four.len()].copy_from_slice(four);
                *slot = bytemuck::cast(padded);
            }
        }
        Self { words, words_per_vector, lanes, count: lanes / width }
    }
}

/// One instruction set's operations on a register of words. Calling any requires a processor that has the set.
pub(super) trait Instructions {
    /// A register. Any bits must be a value of this type.
    type Register: Copy;
    const LANES: usize = size_of::<Self::Register>() / WORD;

    unsafe fn splat(word: i32) -> Self::Register;
    /// Adds the products of each word's four values to that word's sums.
    unsafe fn multiply_add(sums: Self::Register, object: Self::Register, queries: Self::Register) -> Self::Register;
    /// Each word's sums as one integer.
    unsafe fn total(sums: Self::Register) -> Self::Register;
    unsafe fn max(left: Self::Register, right: Self::Register) -> Self::Register;
}

type Pair<I> = [<I as Instructions>::Register; REGISTERS];

/// Takes an object's vectors in tiles of `LARGE`, and ends with the smallest tile that covers the rest.
///
/// # Safety
///
/// The processor must have the instructions.
#[inline(always)]
pub(super) unsafe fn best_products<I: Instructions, const LARGE: usize, const MEDIUM: usize, const SMALL: usize>(
    panels: &Panels,
    objects: &[&[i32]],
    best: &mut [i32],
    mut upcoming: Upcoming,
) {
    let width = REGISTERS * I::LANES;
    let words = panels.words_per_vector;
    // SAFETY: any bits are a register. The buffer is aligned to a cache line, so nothing comes before the middle part.
    let (_, registers, _) = unsafe { panels.words.align_to::<Pair<I>>() };
    // A panel stays in the L1 cache while the objects stream past it.
    for (panel_index, panel) in registers.chunks_exact(1 + words).enumerate() {
        for (object, best) in objects.iter().zip(best.chunks_exact_mut(panels.lanes)) {
            // SAFETY: the caller vouches for the instructions, and the slice that is written is as large as a pair.
            unsafe {
                let mut largest = [I::splat(i32::MIN); REGISTERS];
                for vectors in object.chunks(LARGE * words) {
                    upcoming.advance(LARGE);
                    if vectors.len() > MEDIUM * words {
                        tile::<I, LARGE>(panel, vectors, &mut largest);
                    } else if vectors.len() > SMALL * words {
                        tile::<I, MEDIUM>(panel, vectors, &mut largest);
                    } else {
                        tile::<I, SMALL>(panel, vectors, &mut largest);
                    }
                }
                best[panel_index * width..][..width].as_mut_ptr().cast::<Pair<I>>().write_unaligned(largest);
            }
        }
    }
}

/// Takes the vectors in tiles of `ROWS`, and keeps every product.
///
/// # Safety
///
/// The processor must have the instructions.
#[inline(always)]
pub(super) unsafe fn all_products<I: Instructions, const ROWS: usize>(
    panels: &Panels,
    vectors: &[i32],
    products: &mut [i32],
) {
    let width = REGISTERS * I::LANES;
    let words = panels.words_per_vector;
    // SAFETY: any bits are a register. The buffer is aligned to a cache line, so nothing comes before the middle part.
    let (_, registers, _) = unsafe { panels.words.align_to::<Pair<I>>() };
    for (panel_index, panel) in registers.chunks_exact(1 + words).enumerate() {
        for (vectors, products) in vectors.chunks(ROWS * words).zip(products.chunks_mut(ROWS * panels.lanes)) {
            // SAFETY: the caller vouches for the instructions, and each slice that is written is as large as a pair.
            unsafe {
                for (sums, of_vector) in
                    tile_sums::<I, ROWS>(panel, vectors).into_iter().zip(products.chunks_exact_mut(panels.lanes))
                {
                    let totals = [I::total(sums[0]), I::total(sums[1])];
                    of_vector[panel_index * width..][..width].as_mut_ptr().cast::<Pair<I>>().write_unaligned(totals);
                }
            }
        }
    }
}

/// Compares a panel with up to `ROWS` of an object's vectors, and updates `largest`.
///
/// # Safety
///
/// The processor must have the instructions.
#[inline(always)]
#[allow(clippy::needless_range_loop, reason = "loops over constant ranges are what keeps the sums in registers")]
unsafe fn tile<I: Instructions, const ROWS: usize>(panel: &[Pair<I>], vectors: &[i32], largest: &mut Pair<I>) {
    // SAFETY: the caller vouches for the instructions.
    unsafe {
        let sums = tile_sums::<I, ROWS>(panel, vectors);
        for row in 0..ROWS {
            for register in 0..REGISTERS {
                largest[register] = I::max(largest[register], I::total(sums[row][register]));
            }
        }
    }
}

/// The sums of a panel with each of up to `ROWS` vectors. A short tile repeats its last vector.
///
/// # Safety
///
/// The processor must have the instructions.
#[inline(always)]
#[allow(clippy::needless_range_loop, reason = "loops over constant ranges are what keeps the sums in registers")]
unsafe fn tile_sums<I: Instructions, const ROWS: usize>(panel: &[Pair<I>], vectors: &[i32]) -> [Pair<I>; ROWS] {
    let queries = &panel[1..];
    let words = queries.len();
    let mut rows = [&vectors[..words]; ROWS];
    for row in 1..ROWS {
        rows[row] = &vectors[(row * words).min(vectors.len() - words)..][..words];
    }
    let mut sums = [panel[0]; ROWS];
    // SAFETY: the caller vouches for the instructions.
    unsafe {
        for at in 0..words {
            for row in 0..ROWS {
                let object = I::splat(rows[row][at]);
                for register in 0..REGISTERS {
                    sums[row][register] = I::multiply_add(sums[row][register], object, queries[at][register]);
                }
            }
        }
    }
    sums
}
