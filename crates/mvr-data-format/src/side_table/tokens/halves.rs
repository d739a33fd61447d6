//! Lists of 32-bit numbers as two columns of 16 bits. Nearly all the numbers are small, and compress better so.
//!
//! A number is its low half plus 65,536 times its high half, modulo 2³², where both halves are signed. A row's high
//! halves are left out if they are all 0.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Int16Type;
use arrow_array::{ArrayRef, Int16Array, RecordBatch};

use super::lists::{entries_at, lists_of};
use crate::error::{Error, Result};

/// Collects a list of numbers for each row.
#[derive(Default)]
pub(super) struct Halves {
    /// Of the low halves and of the high ones: all the rows' halves, and each row's number of them.
    values: [Vec<i16>; 2],
    lengths: [Vec<usize>; 2],
}

impl Halves {
    pub(super) fn push(&mut self, numbers: &[u32]) {
        let high_of = |&number: &u32| (number.wrapping_add(1 << 15) >> 16) as i16;
        let high_count = if numbers.iter().any(|number| high_of(number) != 0) { numbers.len() } else { 0 };
        self.values[0].extend(numbers.iter().map(|&number| number as i16));
        self.values[1].extend(numbers[..high_count].iter().map(high_of));
        self.lengths[0].push(numbers.len());
        self.lengths[1].push(high_count);
    }

    /// The column of low halves, and that of high ones.
    pub(super) fn into_columns(self) -> Result<[ArrayRef; 2]> {
        let ([low, high], [low_lengths, high_lengths]) = (self.values, self.lengths);
        let column = |values, lengths| lists_of(Arc::new(Int16Array::from(values)), lengths);
        Ok([column(low, low_lengths)?, column(high, high_lengths)?])
    }
}

/// One row's numbers, from the columns of their low and high halves.
pub(super) fn numbers_at(batch: &RecordBatch, columns: [&str; 2], row: usize) -> Result<Vec<u32>> {
    let [low, high] = columns.map(|column| match entries_at(batch, column, row) {
        Some((halves, range)) => &halves.as_primitive::<Int16Type>().values()[range],
        None => &[],
    });
    if !high.is_empty() && high.len() != low.len() {
        return Err(Error::invalid(format!("its lists {} and {} differ in length", columns[0], columns[1])));
    }
    let high = high.iter().chain(std::iter::repeat(&0));
    Ok(low.iter().zip(high).map(|(&low, &high)| (i32::from(high) << 16).wrapping_add(low.into()) as u32).collect())
}
