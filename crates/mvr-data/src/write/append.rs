//! Rows given one at a time, which the writer cuts into batches and shards.
//!
//! Each call checks all its rows before it writes any, so a refusal changes nothing.

use arrow_buffer::MutableBuffer;

use super::normalise::wrong_dimension;
use super::{NewComponent, Payload, Vectors, Writer};
use crate::error::{Error, ErrorKind, Notice, Result, RuleCode};
use crate::format::names::{SET_ASIDE, payload_uri};
use crate::format::rows::{ComponentRow, Judgment};
use crate::format::{GroundTruthSchema, TableRole, Tokens};
use crate::numbers::{Dtype, Matrix, Shape, convert};
use crate::progress;
use crate::text::quoted;
use crate::validate::{check_components, check_vectors};

/// Once its rows are checked, a call of up to this size is completed in spite of a cancellation. That takes a moment,
/// and keeps the writer usable.
const LARGEST_UNINTERRUPTED_BYTES: usize = 512 << 20;

fn wrong_table(message: &str) -> Error {
    Error::new(ErrorKind::WrongType, message)
}

impl Writer {
    fn flush_if_full(&mut self, role: TableRole) -> Result<()> {
        if self.tokens[role.index()].is_full() || self.builders[role.index()].bytes >= self.options.batch_bytes() {
            self.flush(role)?;
        }
        Ok(())
    }

    /// `tokens` has an element for each object, or none at all.
    pub(crate) fn append_vectors<S: AsRef<str>>(
        &mut self,
        role: TableRole,
        ids: &[S],
        vectors: Vectors<'_>,
        tokens: &[Tokens],
    ) -> Result<Vec<Notice>> {
        let no_vectors = || wrong_table("only base and query of an Embedded package take vectors");
        let Shape { dtype, dimension } = self.manifest.stored_shape(role).ok_or_else(no_vectors)?;
        let codec = self.codec_with_codebook(role)?.cloned();
        let mut tokens = vectors.kept_tokens(ids, tokens)?.into_iter();
        let of_padding =
            if self.options.validate { self.options.allow.settle(vectors.doubt_padding(ids)?)? } else { Vec::new() };
        let mut converted = MutableBuffer::new(0);
        let mut bytes = 0;
        let (_, warnings) = self.check_rows(role, |writer, findings| {
            vectors.visit(ids, |id, matrix| {
                // A binding of its own, whose lifetime can be as short as the borrow of `converted`.
                let mut matrix = matrix;
                progress::check_cancelled()?;
                let in_object = |error: Error| error.in_object(id);
                if matrix.dimension() != dimension {
                    return Err(in_object(wrong_dimension(matrix.dimension(), dimension)));
                }
                if matrix.dtype() != dtype {
                    converted.clear();
                    convert(matrix, dtype, &mut converted).map_err(in_object)?;
                    matrix = Matrix::from_parts(&converted, dtype, dimension);
                }
                writer.batch_limit.check_vectors(id, matrix).map_err(in_object)?;
                bytes += matrix.bytes().len();
                if writer.options.validate {
                    writer.ledger.enter_id(role, id, findings)?;
                    check_vectors(id, matrix, findings);
                    codec.iter().try_for_each(|codec| Self::check_codes(codec, id, matrix))?;
                }
                Ok(())
            })
        })?;
        let written = vectors.visit(ids, |id, matrix| {
            if bytes > LARGEST_UNINTERRUPTED_BYTES {
                progress::check_cancelled()?;
            }
            self.store_tokens(role, id, tokens.next().unwrap_or_default())?;
            self.store_vectors(role, id, matrix, dtype)
        });
        if let Err(error) = &written {
            self.poison(format!("append_vectors stopped after some of its objects ({error})"));
        }
        written?;
        Ok([of_padding, warnings].concat())
    }

    /// Takes the tokens of the object whose vectors come next.
    fn store_tokens(&mut self, role: TableRole, id: &str, tokens: Tokens) -> Result<()> {
        if !self.tokens[role.index()].is_started() {
            if tokens.is_empty() {
                return Ok(());
            }
            // The earlier objects have no rows of tokens, so they end their shard.
            self.flush_and_close(role)?;
        }
        self.tokens[role.index()].push(id, tokens)
    }

    /// Copies vectors that have been checked.
    fn store_vectors(&mut self, role: TableRole, id: &str, vectors: Matrix<'_>, dtype: Dtype) -> Result<()> {
        let stored = self.builders[role.index()].push_vectors(id, vectors, dtype)?;
        // In Python and C++, another thread can change the caller's array after it was checked.
        if self.options.validate && stored.value_faults().first_not_finite.is_some() {
            let message =
                format!("object {} changed while it was written, and now holds NaN or an infinity", quoted(id));
            return Err(Error::refused(RuleCode::VectorsNotFinite, message));
        }
        self.flush_if_full(role)
    }

    pub(crate) fn check_takes_payloads(&self) -> Result<()> {
        if self.manifest.vector_config().is_some() {
            return Err(wrong_table("only a Raw package takes content"));
        }
        Ok(())
    }

    pub(crate) fn loose_payloads(&self) -> u64 {
        self.payloads.loose_files
    }

    pub(crate) fn add_payload(&mut self, payload: &Payload<'_>) -> Result<()> {
        self.check_takes_payloads()?;
        self.poison_on_failure(|writer| writer.payloads.store(payload, &mut writer.sealer))
    }

    pub(crate) fn append_object(&mut self, role: TableRole, id: &str, parts: &[NewComponent<'_>]) -> Result<()> {
        self.check_takes_payloads()?;
        if role == TableRole::ground_truth() {
            return Err(wrong_table("ground_truth takes judgments, not objects"));
        }
        let payloads: Vec<_> =
            parts.iter().map(|part| Payload::read(part.content, || self.scratch_path())).collect::<Result<_>>()?;
        let uris: Vec<_> = payloads.iter().map(|payload| payload_uri(&payload.digest)).collect();
        let rows = parts.iter().zip(&uris).map(|(part, payload_uri)| ComponentRow {
            component_id: part.component_id,
            modality: part.modality(),
            media_type: part.media_type,
            payload_uri,
        });
        if self.options.validate {
            self.check_rows(role, |writer, findings| {
                check_components(id, rows.clone(), findings);
                writer.ledger.enter_id(role, id, findings)
            })?;
        }
        for payload in &payloads {
            self.add_payload(payload)?;
        }
        self.builders[role.index()].push_components(id, rows);
        self.flush_if_full(role)
    }

    pub(crate) fn append_judgments<'a>(&mut self, rows: impl Iterator<Item = Judgment<'a>> + Clone) -> Result<()> {
        let role = TableRole::ground_truth();
        if self.options.validate {
            self.check_rows(role, |writer, findings| {
                rows.clone().try_for_each(|row| writer.ledger.enter_judgment(&row, findings))
            })?;
        }
        for row in rows {
            self.builders[role.index()].push_judgment(&row);
            self.flush_if_full(role)?;
        }
        Ok(())
    }

    pub(crate) fn set_aside(&mut self, judgment: &Judgment<'_>) -> Result<()> {
        self.set_aside_rows.push_judgment(judgment);
        if self.set_aside_rows.bytes >= self.options.batch_bytes() {
            self.flush_set_aside()?;
        }
        Ok(())
    }

    pub(super) fn flush_set_aside(&mut self) -> Result<()> {
        self.poison_on_failure(|Self { set_aside_rows, set_aside_file, side_files, .. }| {
            set_aside_rows.drain(&GroundTruthSchema::make(), None, |batch, bytes| {
                let file = match set_aside_file {
                    Some(file) => file,
                    None => set_aside_file.insert(side_files.create(SET_ASIDE.into(), batch.schema_ref())?),
                };
                file.write(batch, bytes)
            })
        })
    }
}
