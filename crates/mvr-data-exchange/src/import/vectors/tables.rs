//! Parquet and Arrow files with a column of nested lists.

use std::path::Path;

use arrow_array::{Array, RecordBatch};
use arrow_schema::DataType;
use mvr_data::internal::arrow::{NestedVectors, text_column};
use mvr_data::internal::errors::InFile;
use mvr_data::internal::text::{listed, quoted};
use mvr_data::{Error, Result};

use super::sink::TableSink;
use crate::source::columnar::Columnar;
use crate::source::names;
use crate::source::record::Place;

fn item(data_type: &DataType) -> Option<&DataType> {
    use DataType::{FixedSizeList, LargeList, LargeListView, List, ListView};
    match data_type {
        List(item) | LargeList(item) | FixedSizeList(item, _) | ListView(item) | LargeListView(item) => {
            Some(item.data_type())
        }
        _ => None,
    }
}

pub(super) fn read(table: &mut Columnar, path: &Path, sink: &mut TableSink<'_, '_>) -> Result<()> {
    let schema = table.schema();
    let columns: Vec<_> = schema.fields().iter().map(|field| field.name().as_str()).collect();
    let is_nested = |&at: &usize| item(schema.field(at).data_type()).and_then(item).is_some_and(DataType::is_numeric);
    let vectors = match (0..columns.len()).filter(is_nested).collect::<Vec<_>>()[..] {
        [only] => only,
        ref found => {
            let (count, columns) = (found.len(), listed(&columns));
            let message =
                format!("must have one column of lists of vectors, and has {count}. The columns are {columns}");
            return Err(Error::invalid(message).in_file(path));
        }
    };
    let ids = match sink.ids.given_count() {
        Some(_) => None,
        None => {
            let advice = format!("give the IDs with --{}-ids", sink.role);
            names::find(names::ids(sink.role), &columns, "the ID", &advice).in_file(path)?
        }
    };
    let mut rows = 0;
    while let Some(batch) = table.next_batch()? {
        for row in 0..batch.num_rows() {
            rows += 1;
            let place = Place::Row(rows);
            read_row(&batch.slice(row, 1), ids, vectors, path, place, sink)
                .map_err(|error| place.blame(path, error))?;
        }
    }
    Ok(())
}

fn read_row(
    row: &RecordBatch,
    ids: Option<usize>,
    vectors: usize,
    path: &Path,
    place: Place,
    sink: &mut TableSink<'_, '_>,
) -> Result<()> {
    let column =
        |at: usize| move |error: Error| error.within(format!("column {}", quoted(row.schema_ref().field(at).name())));
    let id = ids.map(|at| text_column(row.column(at)).map_err(column(at))).transpose()?;
    let nested = NestedVectors::of(row.column(vectors)).map_err(column(vectors))?;
    let dimension = nested.dimensions.first().copied().unwrap_or(1);
    if let Some(other) = nested.dimensions.iter().find(|&&other| other != dimension || other == 0) {
        return Err(Error::invalid(format!("has vectors of dimension {dimension} and {other}")));
    }
    let matrix = match &nested.values {
        Some((number, values)) => sink.matrix(values, *number, dimension),
        None => mvr_data::Matrix::new::<f32>(&[], 1)?,
    };
    sink.add(id.as_ref().filter(|id| !id.is_empty()).map(|id| id.value(0)), matrix, path, place)
}
