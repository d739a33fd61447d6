//! A bounded sample of a table's directions, drawn in one pass. It has runs of vectors, since context matters.

use std::ops::Range;

use half::f16;
use half::slice::HalfFloatSliceExt;

use super::directions::{push_direction, storable_length};
use super::token_sums::TokenSums;
use crate::clustering::scrambled;
use crate::cpu;
use crate::encoding::{ObjectValues, TrainingSet};
use crate::error::Result;
use crate::numbers::is_unit;

/// The sample takes at most 256 MB, and has at most a million vectors.
const MOST_VALUES: usize = 1 << 27;
const MOST_VECTORS: usize = 1 << 20;
/// A longer object is cut into several runs.
const LONGEST_RUN: usize = 256;

/// Consecutive vectors of one object.
#[derive(Debug)]
struct Run {
    /// The sample has the runs with the lowest tickets.
    ticket: u64,
    vectors: usize,
}

#[derive(Debug)]
pub(crate) struct Sample {
    dimension: usize,
    most_vectors: usize,
    pub(crate) directions: Vec<f16>,
    pub(crate) token_ids: Vec<Option<i64>>,
    runs: Vec<Run>,
    runs_seen: u64,
    highest_ticket: u64,
    /// Of the whole table: the number of vectors, whether each has length 1, and the range of lengths above 0.
    pub(crate) table_vectors: usize,
    pub(crate) are_unit: bool,
    pub(crate) shortest: f64,
    pub(crate) longest: f64,
    pub(super) token_sums: TokenSums,
}

impl Sample {
    pub(crate) fn draw(objects: &mut dyn TrainingSet) -> Result<Self> {
        let most_vectors = MOST_VECTORS.min(MOST_VALUES / objects.dimension());
        Self::draw_at_most(objects, most_vectors)
    }

    pub(crate) fn draw_at_most(objects: &mut dyn TrainingSet, most_vectors: usize) -> Result<Self> {
        let mut sample = Self {
            dimension: objects.dimension(),
            most_vectors,
            directions: Vec::new(),
            token_ids: Vec::new(),
            runs: Vec::new(),
            runs_seen: 0,
            highest_ticket: u64::MAX,
            table_vectors: 0,
            are_unit: true,
            shortest: f64::INFINITY,
            longest: 0.0,
            token_sums: TokenSums::new(objects.dimension()),
        };
        objects.visit(&mut |object| {
            cpu::vectorized(
                #[inline(always)]
                || sample.add(object),
            )
        })?;
        Ok(sample)
    }

    #[inline(always)]
    fn add(&mut self, object: ObjectValues<'_>) -> Result<()> {
        let mut token_ids = object.token_id_of_each(self.dimension);
        let mut directions = Vec::new();
        for run in object.values.chunks(LONGEST_RUN * self.dimension) {
            let vectors = run.len() / self.dimension;
            let own_token_ids = Vec::from_iter(token_ids.by_ref().take(vectors));
            let ticket = scrambled(self.runs_seen);
            self.runs_seen += 1;
            self.table_vectors += vectors;
            while ticket <= self.highest_ticket && self.token_ids.len() + vectors > self.most_vectors {
                self.thin_out();
            }
            let is_drawn = ticket <= self.highest_ticket;
            directions.clear();
            for vector in run.chunks_exact(self.dimension) {
                let length = storable_length(vector)?;
                self.are_unit &= is_unit(length);
                if length > 0.0 {
                    (self.shortest, self.longest) = (self.shortest.min(length), self.longest.max(length));
                }
                if is_drawn || object.token_ids.is_some() {
                    push_direction(vector, length, &mut directions);
                }
            }
            if is_drawn {
                let start = self.directions.len();
                self.directions.resize(start + directions.len(), f16::ZERO);
                self.directions[start..].convert_from_f32_slice(&directions);
                self.token_ids.extend(&own_token_ids);
                self.runs.push(Run { ticket, vectors });
            }
            if object.token_ids.is_some() {
                self.token_sums.add(&mut directions, &own_token_ids);
            }
        }
        Ok(())
    }

    /// Drops about an eighth of the runs.
    fn thin_out(&mut self) {
        self.highest_ticket -= self.highest_ticket / 8;
        let (mut read, mut written) = (0, 0);
        self.runs.retain(|run| {
            let (rows, is_kept) = (read..read + run.vectors, run.ticket <= self.highest_ticket);
            read = rows.end;
            if is_kept {
                let values = rows.start * self.dimension..rows.end * self.dimension;
                self.directions.copy_within(values, written * self.dimension);
                self.token_ids.copy_within(rows, written);
                written += run.vectors;
            }
            is_kept
        });
        self.directions.truncate(written * self.dimension);
        self.token_ids.truncate(written);
    }

    /// Where the values of some vectors lie in [`Self::directions`].
    pub(crate) fn values_of(&self, rows: &Range<usize>) -> Range<usize> {
        rows.start * self.dimension..rows.end * self.dimension
    }

    /// Where each run lies among the vectors.
    pub(crate) fn run_ranges(&self) -> Vec<Range<usize>> {
        let mut end = 0;
        let range_of = |run: &Run| {
            end += run.vectors;
            end - run.vectors..end
        };
        self.runs.iter().map(range_of).collect()
    }
}
