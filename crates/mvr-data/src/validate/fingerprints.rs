//! A hash of each row's content, so that two tables are compared in one pass over each.

use arrow_array::RecordBatch;
use rayon::prelude::*;

use crate::checksum::{Hasher, sha256, sha256_each};
use crate::error::Result;
use crate::format::names::Digest;
use crate::format::rows::{VectorColumn, components, object_ids};
use crate::format::{PackageKind, TableRole, Tokens};
use crate::numbers::Matrix;
use crate::progress;
use crate::read::DataReader;
use crate::threads::on_some_pool;

/// The objects that one thread hashes together.
const OBJECTS_AT_ONCE: usize = 32;

#[derive(Default)]
struct Fingerprint(Hasher);

impl Fingerprint {
    /// Adds a field with its length, so that no two fields run together.
    fn add(&mut self, field: &[u8]) {
        self.0.update(&field.len().to_le_bytes());
        self.0.update(field);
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

/// The hash of each object's values.
fn hash_values(objects: &[Matrix<'_>], as_float64: bool) -> Vec<Digest> {
    if as_float64 {
        return objects.iter().map(|vectors| sha256(bytemuck::cast_slice(&vectors.to_float64()))).collect();
    }
    sha256_each(&Vec::from_iter(objects.iter().map(Matrix::bytes)))
}

/// Calls `visit` with each row's key, and the hash of the rest of it. With `as_float64`, equal values of different
/// dtypes give the same hash.
pub(super) fn visit_fingerprints(
    reader: &DataReader,
    role: TableRole,
    as_float64: bool,
    mut visit: impl FnMut(&[u8], Digest) -> Result<()> + Send,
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
        let visit_batch = |batch: &RecordBatch, tokens: Vec<Tokens>| {
            let column = VectorColumn::of(batch)?;
            let objects = Vec::from_iter((0..batch.num_rows()).map(|row| column.matrix(row)));
            let hashes: Vec<_> =
                objects.par_chunks(OBJECTS_AT_ONCE).flat_map_iter(|some| hash_values(some, as_float64)).collect();
            object_ids(batch).iter().flatten().enumerate().try_for_each(|(row, id)| {
                let mut fingerprint = Fingerprint::default();
                fingerprint.add(&objects[row].dimension().to_le_bytes());
                fingerprint.add(&hashes[row]);
                fingerprint.add_tokens(&tokens[row]);
                visit_row(id.as_bytes(), fingerprint)
            })
        };
        return on_some_pool(usize::MAX, || reader.visit_batches_with_tokens(role, visit_batch));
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
