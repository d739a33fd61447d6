//! Typed views of batches that have a canonical schema.

use arrow_array::cast::AsArray;
use arrow_array::types::Int16Type;
use arrow_array::{Array, RecordBatch, StringArray};
use arrow_buffer::{Buffer, OffsetBuffer};

use crate::error::Result;
use crate::numbers::{Dtype, Matrix};

/// The IDs of a batch of objects.
pub fn object_ids(batch: &RecordBatch) -> &StringArray {
    batch.column(0).as_string()
}

/// One row of `ground_truth`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs, reason = "the fields are the schema's")]
pub struct Judgment<'a> {
    pub query_id: &'a str,
    pub object_id: &'a str,
    pub relevance: i16,
    pub split_type: &'a str,
    pub judgment_source: &'a str,
    pub pool_id: &'a str,
}

impl Judgment<'_> {
    /// A byte that UTF-8 never holds, so no two keys run together.
    pub const KEY_SEPARATOR: u8 = 0xff;

    /// What must be unique in the table.
    pub fn key(&self) -> Vec<u8> {
        [self.query_id, self.object_id, self.split_type, self.pool_id].map(str::as_bytes).join(&Self::KEY_SEPARATOR)
    }
}

/// The rows of a batch of judgments.
pub fn judgments(batch: &RecordBatch) -> impl Iterator<Item = Judgment<'_>> {
    let [queries, objects, splits, sources, pools] = [0, 1, 3, 4, 5].map(|at| batch.column(at).as_string::<i32>());
    let labels = batch.column(2).as_primitive::<Int16Type>();
    (0..batch.num_rows()).map(move |row| Judgment {
        query_id: queries.value(row),
        object_id: objects.value(row),
        relevance: labels.value(row),
        split_type: splits.value(row),
        judgment_source: sources.value(row),
        pool_id: pools.value(row),
    })
}

/// One component of a Raw object.
#[derive(Debug, Clone, Copy)]
#[allow(missing_docs, reason = "the fields are the schema's")]
pub struct ComponentRow<'a> {
    pub component_id: &'a str,
    pub modality: &'a str,
    pub media_type: &'a str,
    pub payload_uri: &'a str,
}

/// The components of one row of a batch of Raw objects.
pub fn components(batch: &RecordBatch, row: usize) -> impl Iterator<Item = ComponentRow<'_>> + Clone {
    let lists = batch.column(1).as_list::<i32>();
    let fields = lists.values().as_struct();
    let [ids, modalities, media_types, uris] = [0, 1, 2, 3].map(|at| fields.column(at).as_string::<i32>());
    (lists.offsets()[row] as usize..lists.offsets()[row + 1] as usize).map(move |at| ComponentRow {
        component_id: ids.value(at),
        modality: modalities.value(at),
        media_type: media_types.value(at),
        payload_uri: uris.value(at),
    })
}

/// The vectors of a batch of Embedded objects.
#[derive(Debug, Clone)]
pub struct VectorColumn {
    offsets: OffsetBuffer<i64>,
    values: Buffer,
    dtype: Dtype,
    dimension: usize,
}

impl VectorColumn {
    /// Views a batch without copying its values.
    pub fn of(batch: &RecordBatch) -> Result<Self> {
        let lists = batch.column(1).as_list::<i64>();
        let vectors = lists.values().as_fixed_size_list();
        let (dtype, values) = Dtype::values_of(vectors.values())?;
        Ok(Self { offsets: lists.offsets().clone(), values, dtype, dimension: vectors.value_length() as usize })
    }

    /// Views a batch's vectors, or gives `None` if it holds no Embedded objects.
    pub fn if_embedded(batch: &RecordBatch) -> Result<Option<Self>> {
        if batch.column_by_name("vectors").is_some() { Self::of(batch).map(Some) } else { Ok(None) }
    }

    fn byte_range(&self, row: usize) -> std::ops::Range<usize> {
        let at = |row: usize| self.offsets[row] as usize * self.dimension * self.dtype.width();
        at(row)..at(row + 1)
    }

    /// One object's vectors.
    pub fn matrix(&self, row: usize) -> Matrix<'_> {
        Matrix::from_parts(&self.values[self.byte_range(row)], self.dtype, self.dimension)
    }

    /// One object's values, which keep their shard mapped.
    pub fn buffer(&self, row: usize) -> Buffer {
        let range = self.byte_range(row);
        self.values.slice_with_length(range.start, range.len())
    }
}

/// About how many bytes one row of any canonical table holds.
pub fn row_bytes(batch: &RecordBatch, row: usize) -> usize {
    let bytes = |column: &dyn Array| match (column.as_string_opt::<i32>(), column.as_list_opt::<i64>()) {
        (Some(texts), _) => texts.value(row).len() + 4,
        (_, Some(lists)) => {
            let vectors = lists.values().as_fixed_size_list();
            let width = vectors.value_type().primitive_width().unwrap_or(1) * vectors.value_length() as usize;
            lists.value_length(row) as usize * width + 8
        }
        _ if column.as_list_opt::<i32>().is_some() => components(batch, row)
            .map(|part| part.component_id.len() + part.modality.len() + part.media_type.len() + 100)
            .sum(),
        _ => 2,
    };
    batch.columns().iter().map(|column| bytes(column)).sum()
}
