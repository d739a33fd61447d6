//! How one table's vectors change, and the work on a chunk of them.

use mvr_data::format::encoding::{ObjectValues, Traits};
use mvr_data::format::{Codec, Quantization, TableEncoding};
use mvr_data::numbers::{self, widen};
use mvr_data::{Matrix, Result, Tokens};

use super::chunk::Chunk;
use super::loss::Loss;
use super::source::{Exact, Source};

pub(super) struct Change {
    pub(super) source: Source,
    pub(super) encoding: TableEncoding,
    pub(super) codec: Codec,
}

/// One thread's room for recoding.
#[derive(Default)]
pub(super) struct Scratch {
    exact: Exact,
    /// The exact values of a whole chunk, for an encoding that takes them in bulk.
    gathered: Vec<f64>,
    /// The vectors that an object's new stored values stand for.
    decoded: Vec<f32>,
    widened: Vec<f64>,
}

impl Change {
    /// The traits of the new encoding. Plain vectors have none.
    pub(super) fn traits(&self) -> Traits {
        self.encoding.quantization().map(Quantization::traits).unwrap_or_default()
    }

    /// Whether the stored values stay as they are.
    pub(super) fn is_copy(&self) -> bool {
        self.source.only_decodes() && self.encoding == self.source.encoding && self.codec == self.source.codec
    }

    /// Whether the decoded vectors are sure to stay as they are.
    pub(super) fn is_lossless(&self) -> bool {
        let (before, after) = (self.source.encoding.decoded().dtype, self.encoding.stored().dtype);
        let holds_them = before == after || after.width() > before.width();
        self.is_copy() || (self.source.only_decodes() && self.codec.is_plain() && holds_them)
    }

    /// Fills `after` with the objects of `before`, whose tokens it takes.
    pub(super) fn apply(&self, before: &mut Chunk, after: &mut Chunk, scratch: &mut Scratch) -> Result<Loss> {
        let mut loss = Loss::default();
        let all_tokens = std::mem::take(&mut before.tokens);
        let is_copy = self.is_copy();
        let in_bulk = self.traits().encodes_in_bulk;
        scratch.gathered.clear();
        for ((id, stored), tokens) in before.objects().zip(all_tokens) {
            if is_copy {
                after.push(id, stored, tokens);
                continue;
            }
            let in_object = |error: mvr_data::Error| error.in_object(id);
            let tokens = self.source.load(stored, tokens, &mut scratch.exact).map_err(in_object)?;
            let (start, rows) = (after.matrix().rows(), scratch.exact.values.len() / self.source.dimension());
            if in_bulk {
                scratch.gathered.extend(&scratch.exact.values);
            } else {
                self.store(stored, &scratch.exact.values, &tokens, after).map_err(in_object)?;
                self.add_loss(id, stored, after.matrix().slice(start..start + rows), scratch, &mut loss)?;
            }
            after.ids.push(id.into());
            after.lengths.push(rows);
            after.tokens.push(tokens);
        }
        if in_bulk && !is_copy {
            self.encode_in_bulk(&scratch.gathered, after)?;
        }
        Ok(loss)
    }

    /// Appends the new stored values of one object.
    fn store(&self, stored: Matrix<'_>, exact: &[f64], tokens: &Tokens, after: &mut Chunk) -> Result<()> {
        if !self.codec.is_plain() {
            let object = ObjectValues { values: exact, token_ids: tokens.token_ids.as_deref() };
            return self.codec.encode(&[object], &mut after.values);
        }
        // Unchanged values do not go through float64, which cannot hold every integer.
        let is_unchanged = self.source.only_decodes() && self.source.codec.is_plain();
        let values = if is_unchanged { stored } else { Matrix::new(exact, self.source.dimension())? };
        numbers::convert(values, self.encoding.stored().dtype, &mut after.values)
    }

    /// Gives a chunk that lacks only its codes those of `exact`.
    fn encode_in_bulk(&self, mut exact: &[f64], after: &mut Chunk) -> Result<()> {
        let objects = after.lengths.iter().zip(&after.tokens).filter_map(|(length, tokens)| {
            let values = exact.split_off(..length * self.source.dimension())?;
            Some(ObjectValues { values, token_ids: tokens.token_ids.as_deref() })
        });
        self.codec.encode(&Vec::from_iter(objects), &mut after.values)
    }

    /// Compares an object's new stored values with the exact ones in `scratch`, if they are those rounded.
    fn add_loss(
        &self,
        id: &str,
        old: Matrix<'_>,
        new: Matrix<'_>,
        scratch: &mut Scratch,
        loss: &mut Loss,
    ) -> Result<()> {
        if !self.encoding.stores_values() {
            return Ok(());
        }
        let decoded = self.codec.decode(new, &mut scratch.decoded)?;
        scratch.widened.clear();
        widen(decoded.bytes(), decoded.dtype(), &mut scratch.widened);
        let dimension = self.source.dimension();
        let are_zeros = |values: &[f64]| values.iter().all(|&value| value == 0.0);
        // Shortening can make zeros too, which only the old values show.
        let has_old_values = self.source.encoding.stores_values() && self.source.pooling.is_none();
        let vectors = scratch.exact.values.chunks(dimension).zip(scratch.widened.chunks(dimension));
        for (row, (exact, after)) in vectors.enumerate() {
            loss.add(exact, after);
            let was_zeros = || if has_old_values { old.slice(row..row + 1).is_all_zero() } else { are_zeros(exact) };
            if are_zeros(after) && !was_zeros() {
                loss.zeroed.add(id);
            }
        }
        Ok(())
    }
}
