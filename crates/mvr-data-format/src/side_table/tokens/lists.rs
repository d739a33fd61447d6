//! Tokens as four plain lists for each object: the files of version 1, and the columns that Ray passes on.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{ArrowPrimitiveType, Float32Type, Int64Type, UInt32Type};
use arrow_array::{Array, ArrayRef, ListArray, RecordBatch, StringArray};
use arrow_buffer::OffsetBuffer;
use arrow_schema::{DataType, Schema, SchemaRef};

use crate::error::Result;
use crate::schema::required;
use crate::{Tokens, item};

/// An ID and four lists. Each list has an entry for each vector, or none.
pub fn schema() -> SchemaRef {
    let mut fields = vec![required("object_id", DataType::Utf8)];
    for (name, entries) in Tokens::COLUMNS.into_iter().zip(Tokens::default().to_arrays()) {
        fields.push(required(name, DataType::List(item(entries.data_type().clone()))));
    }
    Arc::new(Schema::new(fields))
}

/// Collects objects' tokens into a batch.
#[derive(Default)]
pub struct TokenRows {
    ids: Vec<String>,
    /// The entries of all objects, end to end.
    entries: Tokens,
    lengths: [Vec<usize>; 4],
}

impl TokenRows {
    /// Adds an object's tokens.
    pub fn push(&mut self, id: &str, tokens: Tokens) {
        for (column, length) in tokens.lengths().into_iter().enumerate() {
            self.lengths[column].push(length.unwrap_or(0));
        }
        self.ids.push(id.into());
        self.entries.extend(tokens);
    }

    /// The objects so far, as a batch with the [`schema`].
    pub fn into_batch(self) -> Result<RecordBatch> {
        let mut columns: Vec<ArrayRef> = vec![Arc::new(StringArray::from(self.ids))];
        for (entries, lengths) in self.entries.to_arrays().into_iter().zip(self.lengths) {
            columns.push(lists_of(entries, lengths)?);
        }
        Ok(RecordBatch::try_new(schema(), columns)?)
    }
}

/// Cuts `entries` into lists of these lengths.
pub(super) fn lists_of(entries: ArrayRef, lengths: Vec<usize>) -> Result<ArrayRef> {
    let field = item(entries.data_type().clone());
    Ok(Arc::new(ListArray::try_new(field, OffsetBuffer::from_lengths(lengths), entries, None)?))
}

/// All the entries in a column of lists, and the range of one row's. `None` if that row's list is empty.
pub(super) fn entries_at<'a>(batch: &'a RecordBatch, column: &str, row: usize) -> Option<(&'a ArrayRef, Range<usize>)> {
    let lists = batch[column].as_list::<i32>();
    let range = lists.offsets()[row] as usize..lists.offsets()[row + 1] as usize;
    (!range.is_empty()).then_some((lists.values(), range))
}

fn groups<T: ArrowPrimitiveType, const N: usize>((entries, range): (&ArrayRef, Range<usize>)) -> Vec<[T::Native; N]> {
    let values = entries.as_fixed_size_list().values().as_primitive::<T>().values();
    values.as_chunks().0[range].to_vec()
}

/// One row of the column `box`.
pub(super) fn boxes_at(batch: &RecordBatch, row: usize) -> Option<Vec<[f32; 4]>> {
    entries_at(batch, "box", row).map(groups::<Float32Type, 4>)
}

/// The tokens in one row of a batch that has the [`schema`].
pub(super) fn tokens_at(batch: &RecordBatch, row: usize) -> Tokens {
    let numbers =
        |(entries, range): (&ArrayRef, Range<usize>)| entries.as_primitive::<Int64Type>().values()[range].to_vec();
    let texts = |(entries, range): (&ArrayRef, Range<usize>)| {
        let texts = entries.as_string::<i32>();
        range.map(|at| texts.value(at).to_owned()).collect()
    };
    Tokens {
        token_ids: entries_at(batch, "token_id", row).map(numbers),
        tokens: entries_at(batch, "token", row).map(texts),
        spans: entries_at(batch, "span", row).map(groups::<UInt32Type, 2>),
        boxes: boxes_at(batch, row),
    }
}
