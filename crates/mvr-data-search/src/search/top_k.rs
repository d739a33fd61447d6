//! The best results so far, and the table that they become.

use std::collections::BinaryHeap;
use std::sync::{Arc, Mutex};

use arrow_array::{ArrayRef, Float64Array, Int64Array, RecordBatch, StringArray};
use arrow_schema::{DataType, Field, Schema};
use mvr_data::threads::locked;
use mvr_data::{Result, Table};

use crate::run::Hit;

const BATCH_ROWS: usize = 1 << 16;

/// One query's best `k` hits, in a heap with the worst on top. Threads share it, so more threads take no more memory.
pub(super) struct TopK {
    k: usize,
    /// An object that is never kept.
    excluded: Option<String>,
    hits: Mutex<BinaryHeap<Hit>>,
}

impl TopK {
    pub(super) fn new(k: usize, excluded: Option<&str>) -> Self {
        Self { k, excluded: excluded.map(String::from), hits: Mutex::default() }
    }

    /// How many different objects are sure to fill it.
    pub(super) fn offers_to_fill(&self) -> usize {
        self.k.saturating_add(usize::from(self.excluded.is_some()))
    }

    /// No object that scores below this can be kept any more.
    pub(super) fn threshold(&self) -> f64 {
        let hits = locked(&self.hits);
        hits.peek().filter(|_| hits.len() == self.k).map_or(f64::NEG_INFINITY, |worst| worst.score)
    }

    /// Keeps those of the scored objects that are among the best `k` so far.
    pub(super) fn offer<'a>(&self, scored: impl Iterator<Item = (f64, &'a str)>) {
        let mut hits = locked(&self.hits);
        for (score, id) in scored.filter(|(_, id)| Some(*id) != self.excluded.as_deref()) {
            if hits.len() < self.k {
                hits.push(Hit { score, object_id: id.into() });
            } else if let Some(mut worst) = hits.peek_mut()
                && worst.rank_against(score, id).is_gt()
            {
                *worst = Hit { score, object_id: id.into() };
            }
        }
    }
}

/// A run as a search gives it, from each query's ID and its scored objects in any order.
pub fn ranked_table(results: &[(&str, Vec<(f64, &str)>)]) -> Result<Table> {
    let query_ids: Vec<_> = results.iter().map(|(query, _)| *query).collect();
    let mut top_ks = Vec::new();
    for (_, scored) in results {
        let all = TopK::new(usize::MAX, None);
        all.offer(scored.iter().copied());
        top_ks.push(all);
    }
    to_table(&query_ids, top_ks)
}

/// The run, given each query's ID and top k.
pub(super) fn to_table(query_ids: &[&str], top_ks: Vec<TopK>) -> Result<Table> {
    let columns = [
        ("query_id", DataType::Utf8),
        ("object_id", DataType::Utf8),
        ("rank", DataType::Int64),
        ("score", DataType::Float64),
    ];
    let schema = Arc::new(Schema::new(columns.map(|(name, kind)| Field::new(name, kind, false)).to_vec()));
    let mut rows = query_ids.iter().zip(top_ks).flat_map(|(query, top)| {
        let ranked = std::mem::take(&mut *locked(&top.hits)).into_sorted_vec();
        ranked.into_iter().zip(1..).map(move |(hit, rank)| (*query, hit, rank))
    });
    let mut batches = Vec::new();
    loop {
        let rows: Vec<_> = rows.by_ref().take(BATCH_ROWS).collect();
        if rows.is_empty() {
            return Ok(Table { schema, batches });
        }
        let columns: [ArrayRef; 4] = [
            Arc::new(StringArray::from_iter_values(rows.iter().map(|(query, ..)| query))),
            Arc::new(StringArray::from_iter_values(rows.iter().map(|(_, hit, _)| &hit.object_id))),
            Arc::new(Int64Array::from_iter_values(rows.iter().map(|(.., rank)| *rank))),
            Arc::new(Float64Array::from_iter_values(rows.iter().map(|(_, hit, _)| hit.score))),
        ];
        batches.push(RecordBatch::try_new(schema.clone(), columns.into())?);
    }
}
