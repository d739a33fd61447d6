//! Tokens in a form that compresses to a few bytes for each vector.
//!
//! A token's text and the length of its span nearly always follow from its ID, so each batch stores every such triple
//! once, in its vocabulary. A span usually starts where the last one ends, so only the gap between them is stored.

use std::sync::Arc;

use arrow_array::builder::StringBuilder;
use arrow_array::cast::AsArray;
use arrow_array::types::{Int64Type, UInt32Type};
use arrow_array::{ArrayRef, BooleanArray, Int64Array, RecordBatch, StructArray, UInt32Array};
use arrow_schema::{DataType, Fields, Schema, SchemaRef};
use hashbrown::HashMap;

use super::halves::{Halves, numbers_at};
use super::lists::{boxes_at, lists_of};
use crate::error::{Error, Result};
use crate::schema::required;
use crate::{Tokens, item};

/// A longer token has an entry for each use, so that a small file cannot stand for a huge text.
const MOST_SHARED_BYTES: usize = 256;

fn vocabulary_fields() -> Fields {
    let fields = [("token_id", DataType::Int64), ("token", DataType::Utf8), ("length", DataType::UInt32)];
    fields.into_iter().map(|(name, data_type)| required(name, data_type)).collect()
}

/// The schema of a file of packed tokens.
pub fn schema() -> SchemaRef {
    let list = |name, entry| required(name, DataType::List(item(entry)));
    Arc::new(Schema::new(vec![
        required("object_id", DataType::Utf8),
        list("vocabulary", DataType::Struct(vocabulary_fields())),
        list("entry", DataType::Int16),
        list("entry_high", DataType::Int16),
        required("has_token_id", DataType::Boolean),
        required("has_token", DataType::Boolean),
        list("gap", DataType::Int16),
        list("gap_high", DataType::Int16),
        list("box", DataType::FixedSizeList(item(DataType::Float32), 4)),
    ]))
}

pub(super) fn is_packed(batch: &RecordBatch) -> bool {
    batch.column_by_name("vocabulary").is_some()
}

/// The distinct triples of a token ID, a token and a span's length, in the order of their first use.
#[derive(Default)]
struct Vocabulary {
    positions: HashMap<(i64, String, u32), u32>,
    token_ids: Vec<i64>,
    tokens: StringBuilder,
    lengths: Vec<u32>,
}

impl Vocabulary {
    /// The position of a triple, which is added if it is new.
    fn position_of(&mut self, triple: (i64, String, u32)) -> u32 {
        if let Some(&position) = self.positions.get(&triple) {
            return position;
        }
        let position = self.token_ids.len() as u32;
        self.token_ids.push(triple.0);
        self.tokens.append_value(&triple.1);
        self.lengths.push(triple.2);
        if triple.1.len() <= MOST_SHARED_BYTES {
            self.positions.insert(triple, position);
        }
        position
    }

    fn into_array(mut self) -> Result<ArrayRef> {
        let columns: Vec<ArrayRef> = vec![
            Arc::new(Int64Array::from(self.token_ids)),
            Arc::new(self.tokens.finish()),
            Arc::new(UInt32Array::from(self.lengths)),
        ];
        Ok(Arc::new(StructArray::try_new(vocabulary_fields(), columns, None)?))
    }
}

/// Collects objects' tokens into a batch. Its rows share a vocabulary, so the batch must never be cut.
#[derive(Default)]
pub struct PackedRows {
    ids: StringBuilder,
    vocabulary: Vocabulary,
    entries: Halves,
    has_token_id: Vec<bool>,
    has_token: Vec<bool>,
    gaps: Halves,
    boxes: Tokens,
    /// Each row's share of `vocabulary`, and of `boxes`.
    vocabulary_lengths: Vec<usize>,
    box_lengths: Vec<usize>,
}

impl PackedRows {
    /// The most that an object adds to a batch's bytes before compression.
    pub fn most_bytes(id: &str, tokens: &Tokens) -> usize {
        const ROW_BYTES: usize = 64;
        const ENTRY_BYTES: usize = 26;
        const BOX_BYTES: usize = 17;
        let [.., boxes] = tokens.lengths();
        ROW_BYTES + id.len() + tokens.text_bytes() + entry_count(tokens) * ENTRY_BYTES + boxes.unwrap_or(0) * BOX_BYTES
    }

    /// Adds an object's tokens, whose lists are of one length.
    pub fn push(&mut self, id: &str, tokens: Tokens) {
        let (count, known) = (entry_count(&tokens), self.vocabulary.token_ids.len());
        let [token_id_count, token_count, _, box_count] = tokens.lengths();
        self.ids.append_value(id);
        self.has_token_id.push(token_id_count.is_some());
        self.has_token.push(token_count.is_some());

        let mut token_ids = tokens.token_ids.into_iter().flatten();
        let mut texts = tokens.tokens.into_iter().flatten();
        let mut lengths = tokens.spans.iter().flatten().map(|[start, end]| end.wrapping_sub(*start));
        let entries = (0..count).map(|_| {
            let triple = (token_ids.next().unwrap_or(0), texts.next().unwrap_or_default(), lengths.next().unwrap_or(0));
            self.vocabulary.position_of(triple)
        });
        self.entries.push(&Vec::from_iter(entries));
        self.vocabulary_lengths.push(self.vocabulary.token_ids.len() - known);

        let mut last_end = 0;
        let gap_before = |&[start, end]: &[u32; 2]| start.wrapping_sub(std::mem::replace(&mut last_end, end));
        self.gaps.push(&Vec::from_iter(tokens.spans.iter().flatten().map(gap_before)));
        self.boxes.extend(Tokens { boxes: tokens.boxes, ..Tokens::default() });
        self.box_lengths.push(box_count.unwrap_or(0));
    }

    /// The objects so far, as a batch with the [`schema`].
    pub fn into_batch(mut self) -> Result<RecordBatch> {
        let ([entry, entry_high], [gap, gap_high]) = (self.entries.into_columns()?, self.gaps.into_columns()?);
        let [.., boxes] = self.boxes.to_arrays();
        let columns: Vec<ArrayRef> = vec![
            Arc::new(self.ids.finish()),
            lists_of(self.vocabulary.into_array()?, self.vocabulary_lengths)?,
            entry,
            entry_high,
            Arc::new(BooleanArray::from(self.has_token_id)),
            Arc::new(BooleanArray::from(self.has_token)),
            gap,
            gap_high,
            lists_of(boxes, self.box_lengths)?,
        ];
        Ok(RecordBatch::try_new(schema(), columns)?)
    }
}

/// The length of an object's list `entry`. Boxes alone need none.
fn entry_count(tokens: &Tokens) -> usize {
    let [token_ids, texts, spans, _] = tokens.lengths();
    token_ids.or(texts).or(spans).unwrap_or(0)
}

/// The tokens in one row of a batch that has the [`schema`].
pub(super) fn tokens_at(batch: &RecordBatch, row: usize) -> Result<Tokens> {
    let added = batch["vocabulary"].as_list::<i32>();
    let vocabulary = added.values().as_struct();
    let token_ids = vocabulary.column(0).as_primitive::<Int64Type>();
    let texts = vocabulary.column(1).as_string::<i32>();
    let lengths = vocabulary.column(2).as_primitive::<UInt32Type>();
    let [first, own_start, own_end] = [0, row, row + 1].map(|at| added.offsets()[at] as usize);

    let entries = numbers_at(batch, ["entry", "entry_high"], row)?;
    let places = || entries.iter().map(|&entry| first + entry as usize);
    if places().any(|place| place >= own_end) {
        return Err(Error::invalid("it has an entry that the vocabulary lacks"));
    }
    let own_bytes = (texts.offsets()[own_end] - texts.offsets()[own_start]) as usize;
    let text_bytes: usize = places().map(|place| texts.value(place).len()).sum();
    if text_bytes > own_bytes + entries.len() * MOST_SHARED_BYTES {
        return Err(Error::invalid(format!("it repeats a token of more than {MOST_SHARED_BYTES} bytes")));
    }
    let gaps = numbers_at(batch, ["gap", "gap_high"], row)?;
    if !gaps.is_empty() && gaps.len() != entries.len() {
        return Err(Error::invalid("it does not have a gap for each entry"));
    }
    let mut end = 0u32;
    let spans = gaps.iter().zip(places()).map(|(&gap, place)| {
        let start = end.wrapping_add(gap);
        end = start.wrapping_add(lengths.value(place));
        [start, end]
    });
    let has = |column: &str| batch[column].as_boolean().value(row);
    Ok(Tokens {
        token_ids: has("has_token_id").then(|| places().map(|place| token_ids.value(place)).collect()),
        tokens: has("has_token").then(|| places().map(|place| texts.value(place).to_owned()).collect()),
        spans: (!gaps.is_empty()).then(|| spans.collect()),
        boxes: boxes_at(batch, row),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn packed(objects: &[Tokens]) -> RecordBatch {
        let mut rows = PackedRows::default();
        objects.iter().for_each(|tokens| rows.push("id", tokens.clone()));
        rows.into_batch().unwrap()
    }

    fn with_entries(batch: &RecordBatch, entries: &[u32]) -> RecordBatch {
        let mut columns = batch.columns().to_vec();
        let mut halves = Halves::default();
        halves.push(entries);
        columns[2..4].clone_from_slice(&halves.into_columns().unwrap());
        RecordBatch::try_new(schema(), columns).unwrap()
    }

    #[test]
    fn every_choice_of_lists_reads_back() {
        let long = "é".repeat(300);
        let objects = Vec::from_iter((0..16).map(|lists| {
            Tokens {
                // One ID has two spellings, and spans go back and reach the largest position.
                token_ids: (lists & 1 != 0).then(|| vec![7, 7, i64::MIN, 7, 9, 9]),
                tokens: (lists & 2 != 0).then(|| ["a", "b", "", "a", &long, &long].map(String::from).into()),
                spans: (lists & 4 != 0)
                    .then(|| vec![[0, 0], [5, 9], [0, u32::MAX], [u32::MAX; 2], [32_767, 32_768], [70_000, 70_001]]),
                boxes: (lists & 8 != 0).then(|| vec![[0.0, 0.25, 0.5, 1.0]; 6]),
            }
        }));
        let batch = packed(&objects);
        for (row, tokens) in objects.iter().enumerate() {
            assert_eq!(&tokens_at(&batch, row).unwrap(), tokens);
        }
    }

    #[test]
    fn entries_that_are_absent_too_few_or_huge_are_refused() {
        let tokens = Some(vec!["a".into(), "x".repeat(10_000)]);
        let batch = packed(&[Tokens { tokens, spans: Some(vec![[0, 1]; 2]), ..Tokens::default() }]);
        for (entries, cause) in
            [(&[0, 2][..], "lacks"), (&[0, u32::MAX], "lacks"), (&[0], "a gap for each"), (&[1, 1], "repeats")]
        {
            let error = tokens_at(&with_entries(&batch, entries), 0).unwrap_err();
            assert!(error.message().contains(cause), "{error}");
        }
    }
}
