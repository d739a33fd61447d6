//! The best objects for each question, with their text.

use std::sync::Arc;

use arrow_array::{ArrayRef, Float64Array, Int64Array, RecordBatch, StringArray};
use arrow_schema::{DataType, Field, Schema};
use mvr_data::{Notice, Result, Table};
use mvr_data_search::ExpectedRecall;
use serde::Serialize;

/// A batch of the table holds at most 2 GiB of text.
const ROWS_PER_BATCH: usize = 1024;

/// One result.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Hit {
    /// The result's place, from 1.
    pub rank: usize,
    /// The object's ID.
    pub object_id: String,
    /// The object's exact score.
    pub score: f64,
    /// The object's text components, joined by one space. `None` if the Raw package lacks the object.
    pub text: Option<String>,
}

/// A question with its results. It serialises as a line of `ask --json`.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Answer {
    /// The question.
    pub query: String,
    /// The results, best first.
    pub results: Vec<Hit>,
}

/// What some questions have found.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Answers {
    /// The answers, in the order of their questions.
    pub answers: Vec<Answer>,
    /// For an approximate search, how much of the exact result it is expected to have.
    pub recall: Option<ExpectedRecall>,
    /// The notes, and the doubts that were allowed.
    pub warnings: Vec<Notice>,
}

impl Answers {
    /// A table of `query`, `rank`, `object_id`, `score` and `text`.
    pub fn to_table(&self) -> Result<Table> {
        let schema = Arc::new(Schema::new(vec![
            Field::new("query", DataType::Utf8, false),
            Field::new("rank", DataType::Int64, false),
            Field::new("object_id", DataType::Utf8, false),
            Field::new("score", DataType::Float64, false),
            Field::new("text", DataType::Utf8, true),
        ]));
        let rows = self.answers.iter().flat_map(|answer| answer.results.iter().map(|hit| (&answer.query, hit)));
        let mut batches = Vec::new();
        for rows in Vec::from_iter(rows).chunks(ROWS_PER_BATCH) {
            let hits = || rows.iter().map(|(_, hit)| hit);
            let columns: [ArrayRef; 5] = [
                Arc::new(StringArray::from_iter_values(rows.iter().map(|(query, _)| query))),
                Arc::new(Int64Array::from_iter_values(hits().map(|hit| hit.rank as i64))),
                Arc::new(StringArray::from_iter_values(hits().map(|hit| &hit.object_id))),
                Arc::new(Float64Array::from_iter_values(hits().map(|hit| hit.score))),
                Arc::new(StringArray::from_iter(hits().map(|hit| hit.text.as_ref()))),
            ];
            batches.push(RecordBatch::try_new(schema.clone(), columns.into())?);
        }
        Ok(Table { schema, batches })
    }
}
