//! A run as an Arrow table of `query_id`, `object_id`, `rank` and `score`, and back.

use std::collections::HashMap;
use std::sync::Arc;

use arrow_array::builder::StringBuilder;
use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, Float64Array, Int64Array, RecordBatch};
use arrow_schema::{DataType, Field, Schema, SchemaRef};
use mvr_data::numbers::{Dtype, widen};
use mvr_data::text::listed;
use mvr_data::write::text_column;
use mvr_data::{Error, Result, Table, progress};

use super::builder::RunBuilder;
use super::ranked::Run;

/// The keys of the schema's metadata that hold [`Run::coverage`] and [`Run::origin`].
const COVERAGE_KEY: &str = "mvr-data-coverage";
const ORIGIN_KEY: &str = "mvr-data";
const BATCH_ROWS: usize = 1 << 16;
/// A batch's IDs are expanded this many rows at a time, since they may be indices into a dictionary of long texts.
const ROWS_AT_ONCE: usize = 1024;

/// A numeric column's values, with NaN for a null.
pub fn number_column(column: &dyn Array) -> Result<Vec<f64>> {
    let (dtype, bytes) = Dtype::values_of(column)?;
    let mut values = Vec::new();
    widen(&bytes, dtype, &mut values);
    if let Some(nulls) = column.nulls() {
        (!nulls.inner()).set_indices().for_each(|row| values[row] = f64::NAN);
    }
    Ok(values)
}

impl RunBuilder {
    /// Adds the rows of a batch that has the columns `query_id`, `object_id` and `score`.
    ///
    /// `added` gets each row's position in the batch, and [`Self::last_query`].
    pub fn add_batch(&mut self, batch: &RecordBatch, mut added: impl FnMut(usize, usize)) -> Result<()> {
        progress::check_cancelled()?;
        for start in (0..batch.num_rows()).step_by(ROWS_AT_ONCE) {
            let rows = batch.slice(start, ROWS_AT_ONCE.min(batch.num_rows() - start));
            let found = || listed(batch.schema_ref().fields().iter().map(|field| field.name()));
            let missing = || Error::invalid(format!("a run needs query_id, object_id and score, but has {}", found()));
            let column = |name| rows.column_by_name(name).ok_or_else(missing);
            let ids = |name| match column(name)?.as_string_opt() {
                Some(ids) if ids.null_count() == 0 => Ok(ids.clone()),
                _ => text_column(column(name)?).map_err(|error| Error::invalid(error.message()).within(name)),
            };
            let (queries, objects) = (ids("query_id")?, ids("object_id")?);
            let scores = number_column(column("score")?).map_err(|error| error.within("score"))?;
            for (row, score) in scores.into_iter().enumerate() {
                self.add(queries.value(row), objects.value(row), score)?;
                added(start + row, self.last_query());
            }
        }
        Ok(())
    }
}

impl Run {
    /// Checks and ranks any table with `query_id`, `object_id` and `score`.
    pub fn from_table(table: &Table) -> Result<Self> {
        let mut builder = RunBuilder::default();
        table.batches.iter().try_for_each(|batch| builder.add_batch(batch, |_, _| {}))?;
        Ok(builder.finish()?.with_metadata_of(&table.schema))
    }

    /// Takes the coverage and the origin from the schema of the table that the run was read from.
    pub fn with_metadata_of(self, schema: &Schema) -> Self {
        let coverage = schema.metadata().get(COVERAGE_KEY).and_then(|name| name.parse().ok());
        Self { coverage, origin: schema.metadata().get(ORIGIN_KEY).cloned(), ..self }
    }

    /// The run as a table of `query_id`, `object_id`, `rank` (from 1) and `score`.
    pub fn to_table(&self) -> Result<Table> {
        Ok(Table { schema: self.schema(), batches: self.batches().collect::<Result<_>>()? })
    }

    /// The schema of [`Self::to_table`]. Its metadata holds the coverage and the origin.
    pub fn schema(&self) -> SchemaRef {
        let columns = [
            ("query_id", DataType::Utf8),
            ("object_id", DataType::Utf8),
            ("rank", DataType::Int64),
            ("score", DataType::Float64),
        ];
        let mut metadata = HashMap::<String, String>::new();
        metadata.extend(self.coverage.map(|coverage| (COVERAGE_KEY.into(), <&str>::from(coverage).into())));
        metadata.extend(self.origin.clone().map(|origin| (ORIGIN_KEY.into(), origin)));
        let fields = columns.map(|(name, kind)| Field::new(name, kind, false));
        Arc::new(Schema::new(fields.to_vec()).with_metadata(metadata))
    }

    /// The batches of [`Self::to_table`], made one at a time.
    pub fn batches(&self) -> impl Iterator<Item = Result<RecordBatch>> {
        let schema = self.schema();
        let mut rankings = self.rankings();
        // A query whose results go on in the next batch.
        let mut unfinished = None;
        let mut rows_left = self.num_rows();
        std::iter::from_fn(move || {
            let rows = Some(rows_left.min(BATCH_ROWS)).filter(|&rows| rows > 0)?;
            rows_left -= rows;
            let [mut queries, mut objects] = [(); 2].map(|()| StringBuilder::with_capacity(rows, 8 * rows));
            let (mut ranks, mut scores) = (Vec::with_capacity(rows), Vec::with_capacity(rows));
            while scores.len() < rows {
                let next = || rankings.next().map(|(query, ranking)| (query, ranking.scores, ranking.ids(), 0));
                let (query, all_scores, mut ids, start) = unfinished.take().or_else(next)?;
                let end = all_scores.len().min(start + rows - scores.len());
                queries.append_value_n(query, end - start);
                ids.by_ref().take(end - start).for_each(|id| objects.append_value(id));
                ranks.extend(start as i64 + 1..end as i64 + 1);
                scores.extend_from_slice(&all_scores[start..end]);
                unfinished = (end < all_scores.len()).then_some((query, all_scores, ids, end));
            }
            let columns: [ArrayRef; 4] = [
                Arc::new(queries.finish()),
                Arc::new(objects.finish()),
                Arc::new(Int64Array::from(ranks)),
                Arc::new(Float64Array::from(scores)),
            ];
            Some(RecordBatch::try_new(schema.clone(), columns.into()).map_err(Error::from))
        })
    }
}
