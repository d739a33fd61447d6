//! Collects single rows into a batch.

use std::sync::Arc;

use arrow_array::builder::{Int16Builder, StringBuilder};
use arrow_array::{ArrayRef, RecordBatch};
use arrow_buffer::MutableBuffer;
use arrow_schema::SchemaRef;

use super::normalise::{component_array, vector_array};
use crate::error::Result;
use crate::format::rows::{ComponentRow, Judgment};
use crate::numbers::{Dtype, Matrix, Shape, convert};

/// Holds the rows of one table, of whichever of the three schemas.
#[derive(Default)]
pub(super) struct BatchBuilder {
    /// About how large the batch would be.
    pub(super) bytes: usize,
    ids: StringBuilder,
    /// Each object's number of vectors or components.
    lengths: Vec<usize>,
    values: MutableBuffer,
    /// A component's fields, or a judgment's text fields after the first.
    texts: [StringBuilder; 4],
    labels: Int16Builder,
}

impl BatchBuilder {
    fn push_id(&mut self, id: &str) {
        self.ids.append_value(id);
        self.bytes += id.len() + 12;
    }

    fn push_texts(&mut self, texts: [&str; 4]) {
        for (column, text) in self.texts.iter_mut().zip(texts) {
            column.append_value(text);
            self.bytes += text.len() + 4;
        }
    }

    /// Returns the vectors as they are stored.
    pub(super) fn push_vectors(&mut self, id: &str, vectors: Matrix<'_>, dtype: Dtype) -> Result<Matrix<'_>> {
        let start = self.values.len();
        convert(vectors, dtype, &mut self.values)?;
        self.push_id(id);
        self.lengths.push(vectors.rows());
        self.bytes += vectors.rows() * vectors.dimension() * dtype.width();
        Ok(Matrix::from_parts(&self.values[start..], dtype, vectors.dimension()))
    }

    pub(super) fn push_components<'a>(&mut self, id: &str, parts: impl ExactSizeIterator<Item = ComponentRow<'a>>) {
        self.push_id(id);
        self.lengths.push(parts.len());
        for part in parts {
            self.push_texts([part.component_id, part.modality, part.media_type, part.payload_uri]);
        }
    }

    pub(super) fn push_judgment(&mut self, judgment: &Judgment<'_>) {
        self.push_id(judgment.query_id);
        self.push_texts([judgment.object_id, judgment.split_type, judgment.judgment_source, judgment.pool_id]);
        self.labels.append_value(judgment.relevance);
    }

    /// Calls `write` with the rows as a batch, and with its size, unless there are none. The builder is left empty.
    pub(super) fn drain(
        &mut self,
        schema: &SchemaRef,
        vector: Option<Shape>,
        write: impl FnOnce(&RecordBatch, usize) -> Result<()>,
    ) -> Result<()> {
        let bytes = std::mem::take(&mut self.bytes);
        if bytes == 0 {
            return Ok(());
        }
        let ids: ArrayRef = Arc::new(self.ids.finish());
        let lengths = std::mem::take(&mut self.lengths);
        let texts = self.texts.each_mut().map(|column| Arc::new(column.finish()) as ArrayRef);
        let values = arrow_buffer::Buffer::from(std::mem::take(&mut self.values));
        let holds_judgments = lengths.is_empty();
        let columns = match vector {
            _ if holds_judgments => {
                let [objects, splits, sources, pools] = texts;
                vec![ids, objects, Arc::new(self.labels.finish()), splits, sources, pools]
            }
            Some(shape) => vec![ids, vector_array(&lengths, values.clone(), shape)?],
            None => vec![ids, component_array(&lengths, texts.into())?],
        };
        write(&RecordBatch::try_new(schema.clone(), columns)?, bytes)?;
        // Reusing the memory saves faulting in fresh pages for every batch.
        self.values = values.into_mutable().unwrap_or_default();
        self.values.clear();
        Ok(())
    }
}
