//! A hash of each row's content, so that two tables are compared in one pass over each.

use crate::checksum::Hasher;
use crate::error::Result;
use crate::format::names::Digest;
use crate::format::rows::{components, object_ids};
use crate::format::{PackageKind, TableRole, Tokens};
use crate::numbers::Matrix;
use crate::progress;
use crate::read::DataReader;

#[derive(Default)]
struct Fingerprint(Hasher);

impl Fingerprint {
    /// Adds a field with its length, so that no two fields run together.
    fn add(&mut self, field: &[u8]) {
        self.0.update(&field.len().to_le_bytes());
        self.0.update(field);
    }

    fn add_vectors(&mut self, vectors: Matrix<'_>, as_float64: bool) {
        self.add(&vectors.dimension().to_le_bytes());
        if !as_float64 {
            return self.add(vectors.bytes());
        }
        self.add(bytemuck::cast_slice(&vectors.to_float64()));
    }

    fn add_tokens(&mut self, tokens: &Tokens) {
        self.add(bytemuck::cast_slice(tokens.token_ids.as_deref().unwrap_or_default()));
        self.add(bytemuck::cast_slice(tokens.spans.as_deref().unwrap_or_default()));
        self.add(bytemuck::cast_slice(tokens.boxes.as_deref().unwrap_or_default()));
        for token in tokens.tokens.iter().flatten() {
            self.add(token.as_bytes());
        }
    }
}

/// Calls `visit` with each row's key, and the hash of the rest of it. With `as_float64`, equal values of different
/// dtypes give the same hash.
pub(super) fn visit_fingerprints(
    reader: &DataReader,
    role: TableRole,
    as_float64: bool,
    mut visit: impl FnMut(&[u8], Digest) -> Result<()>,
) -> Result<()> {
    reader.begin_pass(role, "comparing", "rows")?;
    let mut visit_row = |key: &[u8], fingerprint: Fingerprint| {
        progress::advance(1)?;
        visit(key, fingerprint.0.finish())
    };
    if role == TableRole::ground_truth() {
        return reader.visit_judgments(|judgment| {
            let mut fingerprint = Fingerprint::default();
            fingerprint.add(&judgment.relevance.to_le_bytes());
            fingerprint.add(judgment.judgment_source.as_bytes());
            visit_row(&judgment.key(), fingerprint)
        });
    }
    if reader.manifest().package_kind() == PackageKind::Embedded {
        return reader.visit_with_tokens(role, |id, vectors, tokens| {
            let mut fingerprint = Fingerprint::default();
            fingerprint.add_vectors(vectors, as_float64);
            fingerprint.add_tokens(&tokens);
            visit_row(id.as_bytes(), fingerprint)
        });
    }
    for batch in reader.get_batched_scanner(role)? {
        let batch = batch?;
        for (row, id) in object_ids(&batch).iter().flatten().enumerate() {
            let mut fingerprint = Fingerprint::default();
            // A payload's URI is the hash of its bytes.
            for part in components(&batch, row) {
                for field in [part.component_id, part.modality, part.media_type, part.payload_uri] {
                    fingerprint.add(field.as_bytes());
                }
            }
            visit_row(id.as_bytes(), fingerprint)?;
        }
    }
    Ok(())
}
