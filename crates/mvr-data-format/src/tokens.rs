//! What each vector of an object stands for.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::builder::StringBuilder;
use arrow_array::{ArrayRef, FixedSizeListArray, Float32Array, Int64Array, RecordBatch, UInt32Array};

use super::item;
use crate::error::{Error, Result, RuleCode};
use crate::text::counted;

/// Far above any model's context, and far below what a batch's 32-bit offsets can hold.
const MOST_TEXT_BYTES: usize = 256 << 20;

/// The tokens of one object. Each list that is there has an entry for each of the object's vectors.
///
/// A vector that has no place in the text or picture, as that of a marker or a prompt, has a span or box of zeros.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Tokens {
    /// Each token's number in the model's vocabulary.
    pub token_ids: Option<Vec<i64>>,
    /// Each token as the model's tokenizer spells it.
    pub tokens: Option<Vec<String>>,
    /// Where each token starts and ends in the object's text, in Unicode code points.
    pub spans: Option<Vec<[u32; 2]>>,
    /// Each token's left, top, right and bottom, as fractions of the object's picture.
    pub boxes: Option<Vec<[f32; 4]>>,
}

fn kept<T: Clone>(entries: &Option<Vec<T>>, keep: &[bool]) -> Option<Vec<T>> {
    let marked = entries.as_ref()?.iter().zip(keep).filter(|(_, is_kept)| **is_kept);
    Some(marked.map(|(entry, _)| entry.clone()).collect())
}

fn taken<T: Clone>(entries: &Option<Vec<T>>, rows: &[usize]) -> Option<Vec<T>> {
    entries.as_ref().map(|entries| rows.iter().map(|&row| entries[row].clone()).collect())
}

fn append<T>(entries: &mut Option<Vec<T>>, more: Option<Vec<T>>) {
    if let Some(more) = more {
        entries.get_or_insert_default().extend(more);
    }
}

fn is_box([left, top, right, bottom]: [f32; 4]) -> bool {
    0.0 <= left && left <= right && right <= 1.0 && 0.0 <= top && top <= bottom && bottom <= 1.0
}

fn in_groups_of(size: i32, values: ArrayRef) -> ArrayRef {
    Arc::new(FixedSizeListArray::new(item(values.data_type().clone()), size, values, None))
}

impl Tokens {
    /// The names of the lists as columns, in order.
    pub const COLUMNS: [&str; 4] = ["token_id", "token", "span", "box"];

    /// The length of each list that is there.
    pub fn lengths(&self) -> [Option<usize>; 4] {
        [
            self.token_ids.as_ref().map(Vec::len),
            self.tokens.as_ref().map(Vec::len),
            self.spans.as_ref().map(Vec::len),
            self.boxes.as_ref().map(Vec::len),
        ]
    }

    /// Whether no list is there.
    pub fn is_empty(&self) -> bool {
        self.lengths() == [None; 4]
    }

    pub(crate) fn text_bytes(&self) -> usize {
        self.tokens.iter().flatten().map(String::len).sum()
    }

    /// Requires an entry for each of `vectors` in each list.
    pub fn check_lengths(&self, vectors: usize) -> Result<()> {
        for (length, noun) in self.lengths().into_iter().zip(["token ID", "token", "span", "box"]) {
            if let Some(length) = length.filter(|&length| length != vectors) {
                let message = format!("it has {} and {}", counted(vectors, "vector"), counted(length, noun));
                return Err(Error::refused(RuleCode::TokensInvalid, message));
            }
        }
        Ok(())
    }

    /// Checks the rules of the format, for an object of this many vectors.
    pub fn check(&self, vectors: usize) -> Result<()> {
        self.check_lengths(vectors)?;
        let refuse = |message: String| Err(Error::refused(RuleCode::TokensInvalid, message));
        if let Some(span) = self.spans.iter().flatten().find(|[start, end]| start > end) {
            return refuse(format!("the span {span:?} ends before it starts"));
        }
        if let Some(place) = self.boxes.iter().flatten().find(|&&place| !is_box(place)) {
            return refuse(format!("the box {place:?} must be left, top, right and bottom, as fractions from 0 to 1"));
        }
        if self.text_bytes() > MOST_TEXT_BYTES {
            return refuse(format!("its tokens have more than {MOST_TEXT_BYTES} bytes of text"));
        }
        Ok(())
    }

    /// The tokens of the vectors that `keep` marks.
    pub fn select(&self, keep: &[bool]) -> Self {
        Self {
            token_ids: kept(&self.token_ids, keep),
            tokens: kept(&self.tokens, keep),
            spans: kept(&self.spans, keep),
            boxes: kept(&self.boxes, keep),
        }
    }

    /// The tokens of the vectors at these positions.
    pub fn take(&self, rows: &[usize]) -> Self {
        Self {
            token_ids: taken(&self.token_ids, rows),
            tokens: taken(&self.tokens, rows),
            spans: taken(&self.spans, rows),
            boxes: taken(&self.boxes, rows),
        }
    }

    /// The tokens of a range of the vectors.
    pub fn slice(&self, rows: Range<usize>) -> Self {
        Self {
            token_ids: self.token_ids.as_ref().map(|entries| entries[rows.clone()].to_vec()),
            tokens: self.tokens.as_ref().map(|entries| entries[rows.clone()].to_vec()),
            spans: self.spans.as_ref().map(|entries| entries[rows.clone()].to_vec()),
            boxes: self.boxes.as_ref().map(|entries| entries[rows].to_vec()),
        }
    }

    /// Puts each of `more`'s lists at the end of its counterpart.
    pub fn extend(&mut self, more: Self) {
        append(&mut self.token_ids, more.token_ids);
        append(&mut self.tokens, more.tokens);
        append(&mut self.spans, more.spans);
        append(&mut self.boxes, more.boxes);
    }

    /// An array for each of [`Self::COLUMNS`], which is empty if its list is not there.
    pub(crate) fn to_arrays(&self) -> [ArrayRef; 4] {
        std::array::from_fn(|column| self.to_array(column))
    }

    /// The array for the column at this position among [`Self::COLUMNS`].
    fn to_array(&self, column: usize) -> ArrayRef {
        let spans = || self.spans.as_deref().unwrap_or_default().as_flattened().to_vec();
        let boxes = || self.boxes.as_deref().unwrap_or_default().as_flattened().to_vec();
        match column {
            0 => Arc::new(Int64Array::from(self.token_ids.clone().unwrap_or_default())),
            1 => {
                let tokens = self.tokens.as_deref().unwrap_or_default();
                let mut texts = StringBuilder::with_capacity(tokens.len(), self.text_bytes());
                tokens.iter().for_each(|token| texts.append_value(token));
                Arc::new(texts.finish())
            }
            2 => in_groups_of(2, Arc::new(UInt32Array::from(spans()))),
            _ => in_groups_of(4, Arc::new(Float32Array::from(boxes()))),
        }
    }

    /// A row for each vector, and a column for each list that is there.
    pub fn to_batch(&self) -> Result<RecordBatch> {
        let present = self.lengths().into_iter().enumerate().filter(|(_, length)| length.is_some());
        let columns = present.map(|(column, _)| (Self::COLUMNS[column], self.to_array(column), false));
        Ok(RecordBatch::try_from_iter_with_nullable(columns)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_rule_is_checked() {
        let with_span = |span| Tokens { spans: Some(vec![span]), ..Tokens::default() };
        let with_box = |place| Tokens { boxes: Some(vec![place]), ..Tokens::default() };
        for sound in [with_span([0, 0]), with_span([2, 5]), with_box([0.0; 4]), with_box([0.0, 0.5, 1.0, 1.0])] {
            sound.check(1).unwrap();
            assert_eq!(sound.check(2).unwrap_err().code(), Some(RuleCode::TokensInvalid));
        }
        let in_pixels = [0.0, 0.0, 14.0, 14.0];
        let upside_down = [0.0, 0.6, 1.0, 0.5];
        for faulty in [with_span([5, 2]), with_box(in_pixels), with_box(upside_down), with_box([f32::NAN; 4])] {
            assert_eq!(faulty.check(1).unwrap_err().code(), Some(RuleCode::TokensInvalid), "{faulty:?}");
        }
    }
}
