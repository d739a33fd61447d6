//! The recall that was measured when the index was built.

use std::sync::Arc;

use arrow_array::PrimitiveArray;
use arrow_array::cast::AsArray;
use arrow_array::types::ArrowPrimitiveType;
use arrow_array::types::{Float32Type, UInt32Type};
use arrow_array::{Array, ArrayRef, ListArray, RecordBatch, StringArray, UInt32Array};
use arrow_buffer::OffsetBuffer;
use arrow_schema::{DataType, Schema, SchemaRef};
use strum::{EnumString, IntoStaticStr};

use super::IndexFile;
use crate::error::Result;
use crate::flat_lists::list_field;
use crate::schema::{item, required};

/// Where the queries of a measurement came from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum QuerySource {
    /// The package's `query` table.
    Package,
    /// Single vectors of several objects, of which some lie far from their centroids, as those of rare words do.
    Outliers,
    /// Sums of unrelated vectors, which no object matches well.
    Blends,
}

/// How much of the exact top k of some queries a search has found, at each of several efforts.
#[derive(Debug, Clone, PartialEq)]
pub struct MeasuredRecall {
    /// The metric's name.
    pub metric: String,
    /// The depth of the searches.
    pub k: u32,
    /// Where the queries came from.
    pub source: QuerySource,
    /// The number of queries.
    pub queries: u32,
    /// The efforts, in rising order.
    pub efforts: Vec<f32>,
    /// For each effort, how many of the exact results of all the queries were missed.
    pub missed: Vec<u32>,
}

fn lists<'a, T: ArrowPrimitiveType>(rows: impl Iterator<Item = &'a Vec<T::Native>> + Clone) -> Result<ArrayRef> {
    let offsets = OffsetBuffer::from_lengths(rows.clone().map(Vec::len));
    let values = Arc::new(PrimitiveArray::<T>::from_iter_values(rows.flatten().copied()));
    Ok(Arc::new(ListArray::try_new(item(values.data_type().clone()), offsets, values, None)?))
}

impl MeasuredRecall {
    /// The schema of [`IndexFile::Recall`].
    pub fn schema() -> SchemaRef {
        Arc::new(Schema::new(vec![
            required("metric", DataType::Utf8),
            required("k", DataType::UInt32),
            required("source", DataType::Utf8),
            required("queries", DataType::UInt32),
            list_field("efforts", DataType::Float32),
            list_field("missed", DataType::UInt32),
        ]))
    }

    /// The number of exact results of all the queries.
    pub fn results(&self) -> u64 {
        u64::from(self.k) * u64::from(self.queries)
    }

    /// The file's one batch.
    pub fn to_batch(rows: &[Self]) -> Result<RecordBatch> {
        let columns: Vec<ArrayRef> = vec![
            Arc::new(StringArray::from_iter_values(rows.iter().map(|row| &row.metric))),
            Arc::new(UInt32Array::from_iter_values(rows.iter().map(|row| row.k))),
            Arc::new(StringArray::from_iter_values(rows.iter().map(|row| <&str>::from(row.source)))),
            Arc::new(UInt32Array::from_iter_values(rows.iter().map(|row| row.queries))),
            lists::<Float32Type>(rows.iter().map(|row| &row.efforts))?,
            lists::<UInt32Type>(rows.iter().map(|row| &row.missed))?,
        ];
        Ok(RecordBatch::try_new(Self::schema(), columns)?)
    }

    /// Reads a batch that has the schema, and whose values may be damaged.
    pub fn of_batch(batch: &RecordBatch) -> Result<Vec<Self>> {
        let read = |row: usize| {
            let measured = Self {
                metric: batch["metric"].as_string::<i32>().value(row).into(),
                k: batch["k"].as_primitive::<UInt32Type>().value(row),
                source: batch["source"].as_string::<i32>().value(row).parse().ok()?,
                queries: batch["queries"].as_primitive::<UInt32Type>().value(row),
                efforts: batch["efforts"].as_list::<i32>().value(row).as_primitive::<Float32Type>().values().to_vec(),
                missed: batch["missed"].as_list::<i32>().value(row).as_primitive::<UInt32Type>().values().to_vec(),
            };
            let is_possible = measured.results() > 0
                && measured.efforts.len() == measured.missed.len()
                && measured.efforts.iter().all(|effort| effort.is_finite())
                && measured.efforts.is_sorted()
                && measured.missed.iter().rev().is_sorted()
                && measured.missed.iter().all(|&missed| u64::from(missed) <= measured.results());
            is_possible.then_some(measured)
        };
        let rows = (0..batch.num_rows()).map(read).collect::<Option<_>>();
        rows.ok_or_else(|| IndexFile::invalid("holds a measurement that cannot have been made"))
    }
}
