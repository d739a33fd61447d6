//! Copies Raw objects. One thread reads and hashes their payloads, and another writes them.

use arrow_array::RecordBatch;
use arrow_buffer::Buffer;
use mvr_data::checksum::sha256_each;
use mvr_data::format::names::Digest;
use mvr_data::format::rows::{components, object_ids};
use mvr_data::{DataReader, DataTable, NewComponent, RawObject, Result, progress};

use crate::pipeline::{SendItem, pipeline};

/// The size of the payloads that are handed over together.
const CHUNK_BYTES: usize = 1 << 20;

/// Some rows of a batch, with the payloads of their components.
struct Chunk {
    batch: RecordBatch,
    rows: Vec<usize>,
    payloads: Vec<Buffer>,
    digests: Vec<Digest>,
}

/// Copies those objects of a Raw shard that are kept, and counts them.
pub(super) fn copy_raw_shard(
    reader: &DataReader,
    shard: &str,
    table: &DataTable,
    is_kept: impl Fn(&str) -> bool,
) -> Result<usize> {
    let mut copied = 0;
    let read = |send: SendItem<'_, Chunk>| {
        let mut batches = reader.scan_shards(table.role(), &[shard.into()])?;
        batches.try_for_each(|batch| read_batch(reader, &batch?, &is_kept, send))
    };
    pipeline(read, |Chunk { batch, rows, payloads, digests }| {
        let mut hashed = payloads.iter().zip(&digests);
        let mut parts = Vec::new();
        for &row in &rows {
            parts.clear();
            parts.extend(components(&batch, row).zip(&mut hashed).map(|(part, (bytes, digest))| {
                NewComponent::hashed(part.component_id, part.media_type, bytes, digest).with_modality(part.modality)
            }));
            table.append_object(object_ids(&batch).value(row), &parts)?;
        }
        copied += rows.len();
        Ok(())
    })?;
    Ok(copied)
}

fn read_batch(
    reader: &DataReader,
    batch: &RecordBatch,
    is_kept: impl Fn(&str) -> bool,
    send: SendItem<'_, Chunk>,
) -> Result<()> {
    let (mut rows, mut payloads, mut bytes) = (Vec::new(), Vec::new(), 0);
    let is_on_server = reader.files().reads_are_costly();
    for (row, id) in object_ids(batch).iter().flatten().enumerate() {
        progress::advance(1)?;
        if is_on_server {
            reader.read_payloads_ahead(batch, row..batch.num_rows());
        }
        if is_kept(id) {
            rows.push(row);
            for part in components(batch, row) {
                let payload = reader.read_payload(part.payload_uri)?;
                bytes += payload.len();
                payloads.push(payload);
            }
        }
        if bytes >= CHUNK_BYTES || row + 1 == batch.num_rows() {
            // Hashed again, since a source's checksum does not show that its payloads have the right names.
            let digests = sha256_each(&Vec::from_iter(payloads.iter().map(Buffer::as_slice)));
            let (rows, payloads) = (std::mem::take(&mut rows), std::mem::take(&mut payloads));
            send(Chunk { batch: batch.clone(), rows, payloads, digests })?;
            bytes = 0;
        }
    }
    Ok(())
}

/// Copies one object that has been looked up.
pub(super) fn copy_object(object: &RawObject, table: &DataTable) -> Result<()> {
    let payloads = object.components.iter().map(|part| part.read()).collect::<Result<Vec<_>>>()?;
    let parts = object.components.iter().zip(&payloads).map(|(part, bytes)| {
        NewComponent::bytes(&part.component_id, bytes).with_media_type(&part.media_type).with_modality(&part.modality)
    });
    table.append_object(&object.object_id, &parts.collect::<Vec<_>>())
}
